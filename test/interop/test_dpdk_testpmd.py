# SPDX-License-Identifier: BSD-3-Clause
"""Debian's own dpdk-testpmd forwards through our driver with -d, and the stock one without."""

import random
import re

import pytest
from app_support import read_capture, totals, write_capture
from harness import PORTS, eal
from releases import by_dpdk

PORT_ADDRESS = bytes.fromhex("020000000800")


@pytest.mark.parametrize("driver", ["mlxk_pci", "mlx5_pci"])
def test_forwards_a_capture(mlxk, driver):
    generator = random.Random(2)
    frames = [PORT_ADDRESS + generator.randbytes(generator.randint(54, 1508)) for _ in range(3000)]
    write_capture(mlxk.scratch / "in.pcap", frames)
    load = mlxk.load_drivers() if driver == "mlxk_pci" else []
    # It drops what a full Tx ring refuses, so the ring holds the whole capture.
    process = mlxk.start_sim("dpdk-testpmd", *load, *eal(PORTS[0]), "--", "-i", "--txd=4096",
                             "--total-num-mbufs=8192", "--no-flush-rx", "--no-mlockall",
                             options=["--wire", "pcap:in=in.pcap,out=out.pcap"],
                             strict=driver == "mlxk_pci")
    process.send("show port summary 0\nstart\n")
    size = (mlxk.scratch / "in.pcap").stat().st_size
    output = mlxk.scratch / "out.pcap"
    process.wait_until(lambda: output.exists() and output.stat().st_size >= size, "all frames")
    process.send("stop\nquit\n")
    text = process.finish().stdout
    assert re.search(rf"{PORTS[0]} +{driver} ", text)
    assert totals(text)["RX-packets"] == totals(text)["TX-packets"] == len(frames)
    assert read_capture(output) == frames


def test_an_lacp_bond_with_dedicated_queues_restarts_with_fewer_queues(mlxk):
    """The bond keeps its rule for the member's last queue while it takes that queue away."""
    # The member must be configured before the bond validates that rule. testpmd's start does it.
    script = ["port stop all", "create bonded device 4 0", "add bonding slave 0 1",
              "set bonding lacp dedicated_queues 1 enable", "port start 1", "show port info 0",
              "port stop 1", "port config all rxq 2", "port config all txq 2", "port start 1",
              "show port info 0", "quit"]
    script = [by_dpdk({"22.11": line, "24.11": line.replace("bonded", "bonding").replace(
        "slave", "member")}) for line in script]
    done = mlxk.sim("dpdk-testpmd", *mlxk.load_drivers(), *eal(PORTS[0]), "--", "-i", "--rxq=4",
                    "--txq=4", "--rxd=64", "--total-num-mbufs=8192", "--no-mlockall",
                    input="\n".join(script) + "\n", options=["--wire", "loopback"])
    assert "queues for LACP control packets enabled" in done.stdout, done
    # The member has one queue more than the bond, for LACP.
    assert re.findall(r"Current number of RX queues: (\d+)", done.stdout) == ["5", "3"], done
    assert not re.search(r"(?i)fail|busy", done.output), done

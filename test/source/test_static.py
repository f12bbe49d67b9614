# SPDX-License-Identifier: BSD-3-Clause
"""Programs that link DPDK statically get our drivers through dpdkpcdir."""

import json

import pytest
from app_support import read_capture, write_capture
from harness import PORTS, eal

FRAMES = [bytes.fromhex("ffffffffffff 020000000001 88b5") + bytes([n]) * (50 + n)
          for n in range(100)]


def link(mlxk, installed, name, *more):
    """One of our programs, from its objects and what pkg-config says of DPDK."""
    flags = mlxk.run("pkg-config", "--static", "--libs", "libdpdk",
                     env=installed.static_env(mlxk.env)).stdout.split()
    objects = sorted((mlxk.build / f"app/{name}.p").glob("*.o"))
    program = installed.bin / f"{name}-static"
    mlxk.run("cc", "-o", program, *objects, *flags, *more)
    needs = mlxk.run("readelf", "--dynamic", program).stdout
    assert "libc.so" in needs and "librte_" not in needs and "libmlxk" not in needs
    return program


def forward(mlxk, program, *devices, **env):
    """Sends the frames through the first port, and returns the log."""
    write_capture(mlxk.scratch / "in.pcap", FRAMES)
    run = mlxk.sim(program, *eal(*devices), "--", f"--exit-after={len(FRAMES)}",
                   options=["--wire", "pcap:in=in.pcap,out=out.pcap"], env=env)
    assert read_capture(mlxk.scratch / "out.pcap") == FRAMES
    return run.stderr


def driver_of_port(mlxk, program, **env):
    return mlxk.sim(program, *eal(PORTS[0]), "--", "-i", input="show port info 0\nquit\n",
                    env=env).stdout.split(", driver ")[1].split(",")[0]


def test_a_testpmd_forwards_on_either_driver(mlxk, installed):
    # Its place must not matter, and no variable may be needed.
    program = link(mlxk, installed, "mlxk-testpmd").rename(mlxk.scratch / "testpmd")
    mlxk.env = {"PATH": mlxk.env["PATH"]}
    log = forward(mlxk, program, PORTS[0])
    assert "mlxk_pci" in log and "mlx5_pci" not in log
    assert driver_of_port(mlxk, program) == "mlxk_pci"
    assert driver_of_port(mlxk, program, MLXK_SKIP=PORTS[0]) == "mlx5_pci"

    for name in "mlx5_pci", "net_mlx5":
        assert driver_of_port(mlxk, program, MLXK_DRIVER_NAME=name) == name
        # The stock driver would refuse this argument.
        forward(mlxk, program, f"{PORTS[0]},class=eth:dma", MLXK_DRIVER_NAME=name)

    (mlxk.scratch / "elsewhere").mkdir()
    installed.glue.rename(mlxk.scratch / "elsewhere" / installed.glue.name)
    log = forward(mlxk, program, PORTS[0])
    assert f"the glue library {installed.glue.name} is missing" in log
    assert driver_of_port(mlxk, program) == "mlx5_pci"
    assert driver_of_port(mlxk, program, MLXK_GLUE_PATH="elsewhere") == "mlxk_pci"


@pytest.mark.parametrize("query", ["--cflags", "--libs", "--modversion"])
def test_all_but_a_static_link_is_as_dpdk_says(mlxk, installed, query):
    ours = mlxk.run("pkg-config", query, "libdpdk", env=installed.static_env(mlxk.env)).stdout
    assert ours == mlxk.run("pkg-config", query, "libdpdk").stdout


def test_the_headline_costs_no_more_than_in_a_shared_program(mlxk, installed):
    def instructions(bench):
        run = mlxk.run(bench, "--json", "--only=instructions", "headline", timeout=600)
        ours = json.loads(run.stdout)["scenarios"][0]["ours"]
        assert ours["ran"]["instructions"]["driver"] == "mlxk_pci"
        return ours["total"]["instructions"]

    static = link(mlxk, installed, "mlxk-bench", "-ljansson", "-lcrypto", "-lisal")
    assert instructions(static) <= instructions(installed.bin / "mlxk-bench")

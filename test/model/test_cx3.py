# SPDX-License-Identifier: BSD-3-Clause
"""The ConnectX-3's model. test_adapter_rules.py runs the cases for its rules and error answers."""

import re

import pytest
from harness import PORTS, eal

CX3 = ["--model", "cx3"]


def run(mlxk, case, *options, **how):
    process = mlxk.sim(mlxk.build / "test/model/sim-cases", f"{case}/cx3", options=[*CX3, *options],
                       **how)
    assert process.returncode or process.stdout.endswith("done\n"), process
    return process


@pytest.mark.parametrize("options, device_id", [([], 0x1003), (["--set=vf=1"], 0x1004)])
def test_ibv_devinfo(mlxk, options, device_id):
    process = mlxk.sim("ibv_devinfo", "-v", options=CX3 + options)
    assert process.stderr == ""
    assert sorted(re.findall(r"hca_id:\s+(\S+)", process.stdout)) == ["mlx4_0", "mlx4_1"]
    assert re.findall(r"vendor_part_id:\s+(\d+)", process.stdout) == [str(device_id)] * 2
    assert len(set(re.findall(r"GID\[  0\]:\s+(fe80\S+)", process.stdout))) == 2


def test_traffic_and_events_between_two_ports(mlxk):
    assert run(mlxk, "across-ports").stderr == ""


def test_entries_of_32_bytes(mlxk):
    run(mlxk, "good/sends", "--set", "mlx4_cqe_bytes=32")


def test_refusals_leave_the_queues_usable(mlxk):
    run(mlxk, "refusals", strict=False)


def test_the_trace_decodes_wqes_and_cqes(mlxk):
    run(mlxk, "good/writes-and-reads", "--trace", "trace")
    trace = (mlxk.scratch / "trace").read_text()
    assert re.findall(r"^send .* op=(\w+)", trace, re.M) == \
        ["RDMA_WRITE", "RDMA_WRITE", "RDMA_WRITE_IMM", "RDMA_READ"]
    assert re.search(r"op=RDMA_READ .*ctrl.size=0x3 .*remote.key=0x\w+ data\[0\].byte_count=0xbb8 ",
                     trace)
    assert re.search(r"^cqe .* op=RX .*byte_count=0x4000", trace, re.M)
    assert "@" not in trace


def test_a_fault_in_any_command_is_answered_with_an_error(mlxk):
    run(mlxk, "good/send-waits", "--trace", "trace")
    commands = len(re.findall("^cmd ", (mlxk.scratch / "trace").read_text(), re.M))
    assert commands > 20
    for nth in range(1, commands + 1):
        errors = run(mlxk, "good/send-waits", "--fault", f"cmd={nth}", status=1).stderr
        assert "--fault chose it" in errors and "failed: " in errors


def test_the_ethernet_driver_leaves_it_alone(mlxk):
    def probe(model):
        return mlxk.sim(mlxk.testpmd, *eal(PORTS[0]), "--log-level=lib.eal:debug", "--", "-i",
                        options=["--model", model], strict=False, status=None).output

    assert "mlxk_pci" in probe("cx5")
    output = probe("cx3")
    assert PORTS[0] in output and "mlxk_pci" not in output and "mlxk: " not in output

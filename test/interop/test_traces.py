# SPDX-License-Identifier: BSD-3-Clause
"""We ask of the adapter what the stock driver asks, when dpdk-testpmd gives both the same job.

What differs between the two traces must be in trace_differences.py.
"""

import copy

import pytest
from harness import PORTS, Tree, eal
from releases import by_dpdk
from trace_comparison import trace_jobs, unexplained, unused
from trace_differences import DIFFERENCES
from trace_reader import read_trace

QUEUES, BURST = 2, 32
# By default the later stock driver packs all Tx rings into one umem, which moves every offset.
STOCK_ARGUMENTS = by_dpdk({"22.11": "", "25.11": ",txq_mem_algn=0"})

# No job needs these, but the stock driver would try them at its probe.
NO_SOFTWARE_STEERING = "--set", "sw_steering=none", "--set", "flow_counter_dump=0"

# Name: the model's options, and testpmd's.
JOBS = {
    "cx6dx": ([], []),
    "cx5": (["--model", "cx5"], []),
    "cx4lx": (["--model", "cx4lx"], []),
    "long frames": ([], ["--txpkts=1000"]),
    "chains": ([], ["--txpkts=64,100,200", "--tx-offloads=0x8000"]),
    "VLAN insertion": ([], ["--tx-offloads=0x1"]),
    "scatter": ([], ["--enable-scatter", "--max-pkt-len=6000"]),
    "Rx offloads": ([], ["--enable-hw-vlan-strip", "--disable-crc-strip", "--enable-rx-cksum",
                         "--enable-rx-timestamp"]),
    "RSS by port": ([], ["--rss-udp"]),
}


def run_job(mlxk, job, ours):
    model_options, testpmd_options = JOBS[job]
    trace = mlxk.scratch / f"{job}-{'ours' if ours else 'stock'}.trace"
    run = mlxk.start_sim(
        "dpdk-testpmd", *eal(PORTS[0] + ("" if ours else STOCK_ARGUMENTS)),
        *(mlxk.load_drivers() if ours else []), "--", "-i",
        "--total-num-mbufs=4096", "--no-mlockall", "--forward-mode=rxonly", f"--burst={BURST}",
        f"--rxq={QUEUES}", f"--txq={QUEUES}", "--rxd=512", "--txd=512", *testpmd_options,
        options=["--wire", "loopback", "--trace", trace, *model_options, *NO_SOFTWARE_STEERING])
    run.send("start tx_first\n")
    run.wait_until(lambda: sum(line.kind == "recv" for line in read_trace(trace)) == QUEUES * BURST,
                   "all frames came back")
    run.send("stop\nquit\n")
    assert f"Probe PCI driver: {'mlxk_pci' if ours else 'mlx5_pci'}" in run.finish().stderr
    return read_trace(trace)


@pytest.fixture(scope="module")
def traces(build, tmp_path_factory):
    return trace_jobs(Tree(build, tmp_path_factory.mktemp("traces")), JOBS, run_job)


@pytest.mark.parametrize("job", JOBS)
def test_every_difference_has_a_reason(traces, job):
    found = unexplained(*traces[job], DIFFERENCES)
    assert not found, "(subject, field, ours, stock)\n" + "\n".join(map(str, found))


def test_every_listed_difference_still_occurs(traces):
    assert unused(traces, DIFFERENCES) == []


@pytest.mark.parametrize("op, field, value", [
    ("CREATE_RQ", "ctx.vsd", 0),
    ("CREATE_SQ", "ctx.tis_num_0", 1),
    ("CREATE_CQ", "cq_context.@0x180", 1),
    ("EMPW", "eth.cs_flags", 0xc0),
    ("EMPW", "data[1].byte_count", 63),
])
def test_one_wrong_field_in_one_entry_is_found(traces, op, field, value):
    ours, stock = copy.deepcopy(traces["cx6dx"])
    next(line for line in ours if line.fields.get("op") == op).fields[field] = value
    new = (set(unexplained(ours, stock, DIFFERENCES)) -
           set(unexplained(*traces["cx6dx"], DIFFERENCES)))
    assert [difference[1] for difference in new] == [field.replace("[1]", "[]")]

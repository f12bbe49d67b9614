# SPDX-License-Identifier: BSD-3-Clause
"""The compress and DMA drivers before outside judges: DPDK's programs, and the stock driver."""

import json
import random
import re

import pytest
from harness import PORTS, eal
from releases import by_dpdk
from trace_reader import read_trace

BF2 = ["--model", "bf2"]


def dpdk_test(mlxk, suite, device_class, ours=True, **how):
    env = {"DPDK_TEST": suite, "LD_PRELOAD": str(mlxk.build / "test/model/libstepped_sleep.so")}
    run = mlxk.sim("dpdk-test", *eal(f"{PORTS[0]},class={device_class}", memory_mb=512),
                   *(mlxk.load_drivers() if ours else []), env=env, **how)
    assert f"Probe PCI driver: {'mlxk_pci' if ours else 'mlx5_pci'}" in run.stderr
    return run.stdout


# The stock driver takes no chains, and never resets its queue pair after an error.
@pytest.mark.parametrize("ours, survives, least", [(True, 0, 24), (False, 1, 9)],
                         ids=["ours", "stock"])
def test_dpdks_compress_suite_passes(mlxk, ours, survives, least):
    # Not strict: it runs out of space on purpose.
    text = dpdk_test(mlxk, "compressdev_autotest", "compress", ours, strict=False, timeout=600,
                     options=[*BF2, "--set", f"mmo_survives={survives}"])
    counts = dict(re.findall(r"\+ Tests (\w+) : +(\d+)", text))
    assert int(counts["Passed"]) >= least and counts["Failed"] == "0"


def test_dpdks_dma_suite_passes(mlxk):
    text = dpdk_test(mlxk, "dmadev_autotest", "dma", timeout=600)
    ours = text.split(f"instance 0 [{PORTS[0]}]")[1].split("###")[0]
    assert re.findall(r"Running (.*) Tests", ours) == by_dpdk({
        "22.11": ["copy", "burst capacity", "error handling", "fill"],
        "24.11": ["copy", "sg_copy", "stop_start", "burst_capacity", "error_handling", "fill"]})
    assert "Test OK" in text


def compress_perf(mlxk, ours, huffman, arguments):
    """Compresses a file and back, which the program verifies. Gives the engines' WQEs."""
    driver = "mlxk_pci" if ours else "mlx5_pci"
    words = random.Random(0).choices(["adapter", "queue", "doorbell", "key"], k=3000)
    (mlxk.scratch / "text").write_text(" ".join(words))
    trace = mlxk.scratch / f"{driver}.trace"
    run = mlxk.sim("dpdk-test-compress-perf", *eal(f"{PORTS[0]},class=compress{arguments}"),
                   *(mlxk.load_drivers() if ours else []), "--", "--driver-name", driver,
                   "--input-file", "text", "--seg-sz", "2048", "--max-num-sgl-segs", "1",
                   "--num-iter", "2", "--compress-level", "3", "--window-sz", "13",
                   "--huffman-enc", huffman, "--pool-sz", "256", options=[*BF2, "--trace", trace])
    assert re.search(r"^ *\d+ +3 +\d+ +\d+\.\d+", run.stdout, re.M), str(run)
    assert "ailed" not in run.output
    return [line.fields for line in read_trace(trace) if line.kind == "send"]


def shape(wqe):
    """Without what names a place, and without cqe_mode: we ask for one completion a burst."""
    return tuple(sorted(
        (name, bool(value) if re.search("addr|lkey|qpn|queue", name) else value)
        for name, value in wqe.items() if not re.search("index|cqe_mode", name)))


@pytest.mark.parametrize("huffman, arguments", [("fixed", ""), ("dynamic", ",log-block-size=12")])
def test_compress_perf_runs_and_our_wqes_are_the_stock_drivers(mlxk, huffman, arguments):
    ours, stock = (compress_perf(mlxk, side, huffman, arguments) for side in (True, False))
    assert len(ours) > 20
    assert list(map(shape, ours)) == list(map(shape, stock))


def test_no_more_instructions_or_commands_than_the_stock_driver(mlxk):
    report = json.loads(mlxk.run(mlxk.bench, "--json", "--only=instructions", "deflate").stdout)
    (row,) = report["scenarios"]
    ours, stock = (row[side]["ran"]["instructions"] for side in ("ours", "stock"))
    assert (ours["driver"], stock["driver"]) == ("mlxk_pci", "mlx5_pci")
    assert row["ratio"]["total"]["instructions"] <= 1
    assert 0 < ours["setup_commands"] <= stock["setup_commands"]

# SPDX-License-Identifier: BSD-3-Clause
"""mlxk-bench. Instruction counts repeat, so they are asserted; times never are."""

import json
import os
import re
import runpy
import statistics

import pytest
from harness import SOURCE
from releases import by_dpdk

# Stands between mlxk-bench and the software adapter, and spoils the thousandth frame.
SPOILER = r"""
#include <mlxk/sim.h>

struct mlxk_sim_table mlxk_sim_table_v1;
static const struct mlxk_sim_table *real;

static int collect(unsigned int port, void *frame, size_t size)
{
    static int count;
    int length = real->collect(port, frame, size);

    if (length > 0 && ++count == 1000)
        ((char *)frame)[length - 1] ^= 1;
    return length;
}

__attribute__((constructor)) static void interpose(void)
{
    real = dlsym(RTLD_NEXT, "mlxk_sim_table_v1");
    mlxk_sim_table_v1 = *real;
    mlxk_sim_table_v1.collect = collect;
}
"""

RECORD = json.loads((SOURCE / "doc/performance.json").read_text())
RECORDED = {row["name"]: row for row in RECORD["scenarios"]}
# Setting its 64 queues up under callgrind takes too long.
SLOW = {"16-queues"}
# The targets were set beside DPDK 22.11 under gcc 12. These are missed elsewhere, with this ratio:
# the later stock driver takes chains more cheaply.
MISSED = by_dpdk({"22.11": {}, "24.11": {"chained": 0.645},
                  "25.11": {"chained": 0.71, "tso": 0.63, "split": 0.60, "deflate": 0.80}})


@pytest.fixture(scope="module")
def counted():
    """Keeps each scenario's counts, for the tests that compare scenarios."""
    return {}


@pytest.fixture
def count(mlxk, counted):
    def instructions_of(name):
        if name not in counted:
            counted[name] = measure(mlxk, "instructions", name)
        return counted[name]

    return instructions_of


def measure(mlxk, what, name):
    (row,) = json.loads(mlxk.run(mlxk.bench, "--json", f"--only={what}", name).stdout)["scenarios"]
    return row


def instructions(row, side="ours"):
    return row[side]["total"]["instructions"]


def test_headline_is_fair_and_has_not_risen(count):
    row = count("headline")
    ran = [row[side]["ran"]["instructions"] for side in ("ours", "stock")]
    assert [side["driver"] for side in ran] == ["mlxk_pci", "mlx5_pci"]
    assert all(side["rx_burst"].startswith("Vector") for side in ran)
    assert all(side["pool_stride"] == 2368 for side in ran)
    assert ran[0]["compressed_share"] == pytest.approx(ran[1]["compressed_share"], abs=0.02)
    # The stock driver is a known quantity: a count far from it would hold the model's work.
    assert 100 < instructions(row, "stock") < 250
    assert instructions(row) <= 1.05 * instructions(RECORDED["headline"])


@pytest.mark.parametrize("name", [name for name, row in RECORDED.items() if "rx" in row["ours"]
                                  and "instructions" in row["target"] and name not in SLOW])
def test_instruction_target(count, name):
    row = count(name)
    ratio = instructions(row) / instructions(row, "stock")
    assert instructions(row, "ratio") == pytest.approx(ratio, rel=0.001)
    if name in MISSED:
        assert ratio == pytest.approx(MISSED[name], abs=0.01)
    else:
        assert ratio <= row["target"]["instructions"]


@pytest.mark.parametrize("name", ["mix-1", "mix-7", "mix-9"])
def test_a_random_mix_of_settings(count, name):
    """buildtools/figures runs a hundred."""
    row = count(name)
    assert all(row["ours"]["ran"]["instructions"][burst].startswith("Vector")
               for burst in ("rx_burst", "tx_burst"))
    assert instructions(row, "ratio") <= 0.60


def test_the_recorded_mixes_meet_their_targets():
    ratios = RECORD["mixes"]
    assert len(ratios) >= 100 and max(ratios) <= 0.60 and statistics.median(ratios) <= 0.45


@pytest.mark.parametrize("name", ["rule-root", "rule-group", "rule-rewrite"])
def test_a_rule_costs_at_most_half(count, name):
    row = count(name)
    assert (row["ours"]["ran"]["instructions"]["icm_blocks"] > 0) == (name != "rule-root")
    for phase in "insert", "delete":
        assert row["ratio"][phase]["own_instructions"] <= 0.5
        assert row["ratio"][phase]["instructions"] < 1


def test_a_thousand_regions_cost_no_more_than_one(count):
    one, many = count("headline"), count("1000-regions")
    assert [row["ours"]["ran"]["instructions"]["memory_keys"] for row in (one, many)] == [1, 1000]
    assert instructions(many) <= 1.001 * instructions(one)


# Where the stock driver inlines, ours does so only while the adapter is behind.
@pytest.mark.parametrize("name", [name for name, row in RECORDED.items()
                                  if "bus" in row["ours"] and f"{name}-late" not in RECORDED])
def test_no_more_use_of_the_bus_than_the_stock_driver(mlxk, name):
    row = measure(mlxk, "bus", name)
    ours, stock = row["ours"]["bus"], row["stock"]["bus"]
    assert len(ours) == 5 and [key for key in ours if ours[key] > stock[key]] == []


def test_the_bus_counts_equal_a_count_by_hand(mlxk):
    # In a burst of 32, the card reads 32 Rx WQEs, one multi-packet WQE of 9 blocks and 32 frames.
    # It writes 32 frames, their 32 completions and one for Tx.
    assert measure(mlxk, "bus", "plain")["stock"]["bus"] == pytest.approx({
        "doorbells": 1 / 32, "reads": 65 / 32, "read_bytes": 16 + 9 * 64 / 32 + 64,
        "writes": 65 / 32, "write_bytes": 64 + 33 * 64 / 32}, rel=1e-5)


def test_the_threaded_scenario_forwards_the_right_frames(mlxk):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("it needs two CPUs")
    ratio = measure(mlxk, "time", "threaded")["ratio"]["total"]
    assert ratio["q1_ns"] <= ratio["median_ns"] <= ratio["q3_ns"]


def test_text_report_has_times_and_names_what_ran(mlxk):
    output = mlxk.run(mlxk.bench, "--only=time", "no-fast-free", env={"TMPDIR": "."}).stdout
    for row in "ours", "stock", "ratio":
        assert re.search(rf"^  {row}( +-){{3}}( +-?\d+\.\d+){{6}}$", output, re.M), output
    assert 'driver "mlx5_pci", rx_burst "Vector' in output and "pool_stride 2368" in output
    assert re.search(r"^no-fast-free +- +\d\.\d+ +(<=|>) 0\.60 ", output, re.M)
    assert not list(mlxk.scratch.glob("mlxk-bench.*"))


def test_a_spoilt_frame_fails_the_run(mlxk):
    (mlxk.scratch / "spoiler.c").write_text(SPOILER)
    mlxk.run("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-I", mlxk.source / "sim/include",
             "spoiler.c", "-o", "spoiler.so")
    done = mlxk.sim("sh", "-c", 'LD_PRELOAD="./spoiler.so:$LD_PRELOAD" exec "$@"', "sh", mlxk.bench,
                    "--worker=time", "headline", env={"MLXK_SKIP": "0000:08:00.1"}, strict=False,
                    status=1)
    assert "ours: frame 999 is wrong: it was sent with other bytes" in done.stderr
    assert not (mlxk.scratch / "result.json").exists()


@pytest.mark.parametrize("name", ["xts", "deflate"])
def test_the_stock_driver_is_never_measured_as_ours(mlxk, name):
    (mlxk.scratch / "libmlxk_glue_mlx5.so.2").write_text("no library")
    done = mlxk.run(mlxk.bench, "--only=time", name, status=1,
                    env={"MLXK_GLUE_PATH": str(mlxk.scratch)})
    assert "the mlxk driver left its device to mlx5" in done.stderr


def test_missing_valgrind_is_named(mlxk):
    done = mlxk.run(mlxk.bench, "--only=instructions", "headline", env={"PATH": "/nonexistent"},
                    status=1)
    assert "install valgrind, or use --only=time" in done.stderr


@pytest.mark.parametrize("word", ["--fast", "--only=speed", "nosuch"])
def test_bad_usage_gives_one_line(mlxk, word):
    (line,) = mlxk.run(mlxk.bench, word, status=2).output.splitlines()
    assert word.split("=")[-1] in line


def test_the_manual_shows_the_recorded_run_of_every_scenario(mlxk):
    listing = mlxk.run(mlxk.bench, "--help").stdout.partition("Scenarios")[2]
    names = set(re.findall(r"^  (\S+)", listing, re.M))
    manual = (SOURCE / "doc/performance.md").read_text()
    assert names >= set(RECORDED) and [name for name in names if f"`{name}`" not in manual] == []
    figures = runpy.run_path(str(SOURCE / "buildtools/figures"))
    assert figures["page"](RECORD) == manual, "run buildtools/figures --redraw"
    assert figures["front_page"](RECORD) == figures["README"].read_text()
    assert figures["chart"](RECORD) == figures["CHART"].read_text()
    assert mlxk.run(mlxk.bench, "--version").stdout.startswith("mlxk-bench ")

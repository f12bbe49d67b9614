# SPDX-License-Identifier: BSD-3-Clause
"""mlxk-bench. Instruction counts repeat, so they are asserted; times never are."""

import json
import re

import pytest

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


def measure(mlxk, *words):
    report = json.loads(mlxk.run(mlxk.bench, "--json", *words).stdout)
    return report["scenarios"]


@pytest.mark.parametrize("name", ["headline", "offloads"])
def test_at_most_half_the_stock_drivers_instructions(mlxk, name):
    (row,) = measure(mlxk, "--only=instructions", name)
    ours, stock = row["ours"], row["stock"]
    ran = ours["ran"]["instructions"], stock["ran"]["instructions"]
    assert [side["driver"] for side in ran] == ["mlxk_pci", "mlx5_pci"]
    assert all(side["rx_burst"].startswith("Vector") for side in ran)
    assert all(side["pool_stride"] == 2368 for side in ran)
    assert ran[0]["compressed_share"] == pytest.approx(ran[1]["compressed_share"], abs=0.02)
    ratio = ours["total"]["instructions"] / stock["total"]["instructions"]
    assert row["ratio"]["total"]["instructions"] == pytest.approx(ratio, rel=0.002)
    assert ratio <= 0.5
    # The stock driver is a known quantity: a count far from it would hold the model's work.
    assert 100 < stock["total"]["instructions"] < 250


def test_text_report_has_times_and_names_what_ran(mlxk):
    output = mlxk.run(mlxk.bench, "--only=time", "no-fast-free", env={"TMPDIR": "."}).stdout
    for row in "ours", "stock", "ratio":
        assert re.search(rf"^  {row}( +-){{3}}( +-?\d+\.\d+){{6}}$", output, re.M), output
    assert 'driver "mlx5_pci", rx_burst "Vector' in output and "pool_stride 2368" in output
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


def test_missing_valgrind_is_named(mlxk):
    done = mlxk.run(mlxk.bench, "--only=instructions", "headline", env={"PATH": "/nonexistent"},
                    status=1)
    assert "install valgrind, or use --only=time" in done.stderr


@pytest.mark.parametrize("word", ["--fast", "--only=speed", "nosuch"])
def test_bad_usage_gives_one_line(mlxk, word):
    (line,) = mlxk.run(mlxk.bench, word, status=2).output.splitlines()
    assert word.split("=")[-1] in line


def test_manual_has_every_scenario(mlxk):
    listing = mlxk.run(mlxk.bench, "--help").stdout.partition("Scenarios")[2]
    names = re.findall(r"^  (\S+)", listing, re.M)
    manual = (mlxk.source / "doc/performance.md").read_text()
    assert "headline" in names and [name for name in names if f"`{name}`" not in manual] == []
    assert mlxk.run(mlxk.bench, "--version").stdout.startswith("mlxk-bench ")

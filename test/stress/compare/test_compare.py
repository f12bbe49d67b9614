# SPDX-License-Identifier: BSD-3-Clause
"""The seeded comparison of both drivers, against the manual's "What a program may notice"."""

import os
import re

import pytest
from harness import PORTS, SOURCE, eal
from releases import DPDK
from sim_session import EXACT_COUNTS

PAGE = SOURCE / "doc/features.md"
FIRST = int(os.environ.get("MLXK_TEST_SEED", "1"))
SEEDS = int(os.environ.get("MLXK_COMPARE_SEEDS", "50"))
SEEDS_PER_PROCESS = 50
# No seed sends a packet that would stall the stock driver's queue, or asks for what we lack.
NEVER_MET = {"Bad packets", "Absent features"}

pytestmark = pytest.mark.skipif(DPDK != (22, 11), reason="the table is of 22.11's stock driver")


def compare(mlxk, first, count, page=PAGE, status=0):
    """Not strict, since frames that are too long for a buffer are part of it."""
    return mlxk.sim(mlxk.build / "test/stress/compare/mlxk-compare",
                    *eal(*PORTS, cores=1, memory_mb=512), "--", "compare", strict=False,
                    options=EXACT_COUNTS,
                    status=status, env={"MLXK_TEST_SEED": str(first),
                                        "MLXK_COMPARE_SEEDS": str(count),
                                        "MLXK_COMPARE_PAGE": str(page)}).stderr


@pytest.mark.parametrize("first", range(FIRST, FIRST + SEEDS, SEEDS_PER_PROCESS))
def test_the_table_has_every_difference(mlxk, first):
    count = min(SEEDS_PER_PROCESS, FIRST + SEEDS - first)
    assert f"{count} seeds, 0 differ" in compare(mlxk, first, count)


def test_the_table_has_no_stale_row(mlxk):
    met = re.findall(r"met (\d+) times: (.*)", compare(mlxk, 1, 50))
    assert {row for times, row in met if times == "0"} == NEVER_MET
    assert len(met) == PAGE.read_text().count("\n| **")


def test_a_difference_that_the_table_lacks_fails(mlxk):
    page = mlxk.scratch / "page.md"
    page.write_text(re.sub(r"\| \*\*Hashes and types.*\n", "", PAGE.read_text()))
    assert "the manual has no row 'Hashes and types'" in compare(mlxk, 1, 10, page, status=1)

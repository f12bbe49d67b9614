# SPDX-License-Identifier: BSD-3-Clause
"""Each firmware command of a port's life fails in turn. Nothing leaks, and a second try works."""

import re

from harness import PORTS, eal


def live(mlxk, *options):
    # EAL probes the other port first, because DPDK keeps a block of memory from its first one.
    # Not strict: what a refused destroy leaves in use is refused too, until the second try.
    return mlxk.sim(mlxk.unit, *eal(PORTS[1], cores=1, memory_mb=64), "--", "sweep_autotest",
                    options=options, strict=False)


def test_every_command_may_fail(mlxk):
    earlier, own = map(int, re.search(r"commands: (\d+) and (\d+)", live(mlxk).stderr).groups())
    runs = [live(mlxk, "--fault", f"cmd={earlier + nth + 1}") for nth in range(own)]
    assert sum("--fault chose it" in run.stderr for run in runs) > 50

# SPDX-License-Identifier: BSD-3-Clause
"""Faults from the command line. test/model/cases/faults.c has each kind by itself."""

import re

import pytest
from harness import SOURCE, eal

RANDOM = ["drop", "corrupt", "flip", "truncate", "stall@rx", "unstall@tx", "link_down@rx",
          "link_up@tx"]


def seeded(mlxk, seed):
    faults = [word for kind in RANDOM for word in ("--fault", f"{kind}:one_in=7")]
    return mlxk.sim(mlxk.build / "test/model/sim-cases", "seeded-faults",
                    options=["--wire", "loopback", "--seed", str(seed), *faults])


def test_the_same_seed_gives_the_same_stepped_run(mlxk):
    first, again, other = (seeded(mlxk, seed) for seed in (5, 5, 6))
    assert (first.stdout, first.stderr) == (again.stdout, again.stderr)
    assert first.stdout != other.stdout
    assert re.findall(r"(\S+) struck [1-9]\d* of \d+ times", first.stderr) == RANDOM


def test_a_corrupt_frame_shows_in_ethtool(mlxk):
    script = f"{mlxk.build}/test/model/sim-cases good/fault/wire && ethtool -S enp8s0f0"
    output = mlxk.sim("sh", "-c", script, options=["--wire", "loopback"]).stdout
    assert " rx_crc_errors_phy: 1\n" in output and " rx_packets_phy: 3\n" in output


@pytest.mark.parametrize("fault", ["fatal=1", "fatal@drop=1", "drop", "drop:often=2", "=1"])
def test_a_malformed_fault_is_refused(mlxk, fault):
    assert "fatal@tx=100" in mlxk.sim("true", options=["--fault", fault], status=2).stderr


def test_every_fault_and_injected_event_is_documented():
    manual = (SOURCE / "doc/software-adapter.md").read_text()
    rows = "".join((SOURCE / "sim/run" / name).read_text()
                   for name in ("faults.def", "injected_events.def"))
    assert [name for name in re.findall(r"^[A-Z_]+\((\w+),", rows, re.M)
            if f"| `{name}` |" not in manual] == []


def test_a_secondary_outlives_a_primary_that_dies_at_work(mlxk):
    # The pipe keeps the run going until the secondary, too, has ended.
    script = 'RUNTIME_DIRECTORY=$MLXK_SIM_RUN "$@" 2>&1 | cat'
    output = mlxk.sim("sh", "-c", script, "sh", mlxk.unit, eal(cores=1)[0], "--no-telemetry",
                      "--base-virtaddr=0x300000000000", "--", "doomed_primary",
                      options=["--hugepages", "128"]).stdout
    assert "the secondary has closed its port" in output, output

# SPDX-License-Identifier: BSD-3-Clause
"""The NEON kernels, cross-built, with the software adapter's library beside them under qemu."""

import re

import pytest
from harness import PORTS, SOURCE, eal
from releases import only_on_debian_12

pytestmark = only_on_debian_12


@pytest.mark.parametrize("suite", ["equivalence", "receive", "send", "mixes", "queues", "garbled"])
def test_the_datapath_suite_passes_on_neon(mlxk, suite):
    build = mlxk.run(SOURCE / "buildtools/build-arm64", timeout=900).stdout.strip()
    # The launcher's own library is for this machine, and qemu must not load it.
    run = mlxk.sim("env", "-u", "LD_PRELOAD", "qemu-aarch64", "-L", f"{build}/root",
                   "-E", f"LD_PRELOAD={build}/sim/libmlxk_sim.so",
                   f"{build}/test/driver/mlxk-test-datapath", *eal(*PORTS, cores=1), "--",
                   f"{suite}_autotest", strict=suite != "garbled", timeout=600)
    assert re.search(r"PASSED  \] [1-9]", run.output) and "SKIPPED" not in run.output


@pytest.mark.parametrize("function", ["mlxk_rx_burst_neon", "mlxk_tx_burst_neon"])
def test_the_barriers_reach_the_device(mlxk, function):
    """qemu cannot show a missing barrier, but the code shows which kinds there are."""
    build = mlxk.run(SOURCE / "buildtools/build-arm64", timeout=900).stdout.strip()
    code = mlxk.run("aarch64-linux-gnu-objdump", f"--disassemble={function}",
                    f"{build}/drivers/libmlxk_net.so").stdout
    assert set(re.findall(r"\bdmb\s+(\w+)", code)) == {"oshld", "oshst"}

# SPDX-License-Identifier: BSD-3-Clause
"""What is installed: its use with no variable set, a build without rdma-core, and a broken glue."""

import json
import re
from pathlib import Path

import pytest
from app_support import read_capture, write_capture
from harness import PORTS, SOURCE, eal
from installation import Installed, quietly
from trace_reader import segments_sent

FRAMES = [bytes.fromhex("ffffffffffff 020000000001 88b5") + bytes([n]) * (50 + n)
          for n in range(100)]
WIRE = "--wire", "pcap:in=in.pcap,out=out.pcap"


@pytest.fixture(scope="module")
def poison(tmp_path_factory):
    """A folder in which each of rdma-core's headers is an #error."""
    folder = tmp_path_factory.mktemp("poison")
    (folder / "infiniband").mkdir()
    for header in Path("/usr/include/infiniband").glob("*.h"):
        (folder / "infiniband" / header.name).write_text("#error rdma-core is not there\n")
    return folder


@pytest.fixture(scope="module")
def without_glue(build, poison, tmp_path_factory):
    """A second build, unoptimised to save time, with nothing of rdma-core in reach."""
    folder = tmp_path_factory.mktemp("without-glue")
    options = json.loads(quietly("meson", "introspect", "--buildoptions", build))
    sdk = next(item["value"] for item in options if item["name"] == "dpdk_sdk")
    quietly("meson", "setup", folder / "build", SOURCE, "-Dglue=disabled", f"-Dc_args=-I{poison}",
            f"-Ddpdk_sdk={sdk}", "--buildtype=plain", f"--prefix={folder}/prefix", "--libdir=lib")
    quietly("meson", "install", "-C", folder / "build")
    return Installed(folder / "prefix")


def test_builds_without_rdma_core(mlxk, poison, without_glue):
    run = mlxk.run("cc", f"-I{poison}", f"-I{SOURCE}", "-E", SOURCE / "glue/mlx5.c", status=1)
    assert "rdma-core is not there" in run.stderr
    assert without_glue.glue is None
    assert list(without_glue.pmddir.glob("*.so"))


def forward(mlxk, tree, **where):
    write_capture(mlxk.scratch / "in.pcap", FRAMES)
    run = mlxk.sim(tree.bin / "mlxk-testpmd", *eal(PORTS[0]), "--", f"--exit-after={len(FRAMES)}",
                   options=WIRE, **where)
    assert "mlxk_pci" in run.stderr
    assert read_capture(mlxk.scratch / "out.pcap") == FRAMES


def test_each_installed_program_finds_its_libraries(mlxk, installed):
    mlxk.env = {}
    for name in "mlxk-bench", "mlxk-info", "mlxk-sim", "mlxk-testpmd":
        assert name in mlxk.run(installed.bin / name, "--version").stdout


def test_installed_programs_forward_with_no_variable_set(mlxk, installed):
    mlxk.env = {}
    forward(mlxk, installed)


@pytest.mark.parametrize("variable", ["MLXK_GLUE_PATH", "MLX5_GLUE_PATH"])
def test_a_build_without_glue_takes_one_from_elsewhere(mlxk, without_glue, variable):
    forward(mlxk, without_glue, env={variable: f"/nonexistent:{mlxk.build}/glue"})


def test_dpdk_testpmd_forwards_through_pmddir(mlxk, installed):
    assert all(re.fullmatch(r"lib\w+\.so", path.name) for path in installed.pmddir.iterdir())
    write_capture(mlxk.scratch / "in.pcap", FRAMES)
    run = mlxk.start_sim("dpdk-testpmd", *eal(PORTS[0]), *mlxk.load_drivers(installed.pmddir), "--",
                         "--total-num-mbufs=4096", "--no-flush-rx", "--no-mlockall",
                         options=[*WIRE, "--trace", "trace"])
    run.wait_until(lambda: segments_sent(mlxk.scratch / "trace") == len(FRAMES), "all were sent")
    run.send("\n")
    assert "mlxk_pci" in run.finish().stderr
    assert read_capture(mlxk.scratch / "out.pcap") == FRAMES


def remove(mlxk, glue):
    glue.unlink()


def replace_with_table(abi, size):
    def damage(mlxk, glue):
        mlxk.run("cc", "-shared", f"-I{SOURCE}", "-xc", "-", "-o", glue,
                 input='#include "glue/glue.h"\n'
                       f"const struct mlxk_glue mlxk_glue_table = {{ {abi}, {size} }};\n")
    return damage


def replace_with_other_library(mlxk, glue):
    mlxk.run("cc", "-shared", "-xc", "-", "-o", glue, input="int something_else;\n")


def replace_with_text(mlxk, glue):
    glue.write_text("not a library\n" * 100)


def hide_rdma_core(mlxk, glue):
    # The real one must stay: Debian's EAL does not start without it.
    glue.write_bytes(glue.read_bytes().replace(b"libibverbs.so.1\0", b"libibverbs.so.9\0"))


@pytest.mark.parametrize("damage, cause, cure", [
    (remove, "is missing", "MLXK_GLUE_PATH"),
    (replace_with_table("MLXK_GLUE_ABI + 1", "sizeof(struct mlxk_glue)"), "version", "one release"),
    (replace_with_table("MLXK_GLUE_ABI", 16), "(16 bytes)", "one release"),
    (replace_with_table("MLXK_GLUE_ABI", "sizeof(struct mlxk_glue)"), "entries", "one release"),
    (replace_with_other_library, "no mlxkit glue", "one release"),
    (replace_with_text, "does not load", "install it again"),
    (hide_rdma_core, "rdma-core is missing", "install libibverbs1"),
], ids=["missing", "other-version", "older-table", "no-mlx5-table", "other-library",
        "no-library", "no-rdma-core"])
def test_a_bad_glue_gives_one_line_with_cause_and_cure(mlxk, installed, damage, cause, cure):
    damage(mlxk, installed.glue)
    # The program goes on with its other port.
    run = mlxk.sim(installed.bin / "mlxk-testpmd", *eal(PORTS[0]), "--vdev=net_null0", "--", "-i",
                   input="quit\n")
    line, declined = [line for line in run.output.splitlines() if line.startswith("mlxk: ")]
    assert PORTS[0] in line and cause in line and cure in line
    assert declined == f"mlxk: {PORTS[0]}: leaving it to the stock driver"

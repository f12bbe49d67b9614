# SPDX-License-Identifier: BSD-3-Clause
"""The interfaces keep their recorded ABI, and buildtools/abi tells growth from a break."""

import platform
import re
import shutil

import pytest
from harness import SOURCE

pytestmark = pytest.mark.skipif(
    platform.freedesktop_os_release().get("VERSION_CODENAME") != "bookworm",
    reason="the record is that of Debian 12's libabigail, and holds nothing of DPDK")

RECORD = "test/source/abi/mlxk.abi"
GLUE, SIM, MAP = "glue/glue.h", "sim/include/mlxk/sim.h", "common/public.map"
CQ, DIRECT = "common/include/mlxk/cq.h", "common/include/mlxk/direct_cq.h"


def append(path, kind, text):
    return path, rf"(?s)(\n{kind} \{{.*?\n)\}};", rf"\1{text}\n}};"


ADDITIONS = [
    append(GLUE, "struct mlxk_glue", "int (*added)(void);"),
    append(GLUE, "struct mlxk_glue_mlx5", "int (*added)(void);"),
    append(SIM, "struct mlxk_sim_table", "int (*added)(void);"),
    append(DIRECT, "struct mlxk_direct_cq", "void *added;"),
    append(CQ, "enum mlxk_result", "MLXK_RESULT_ADDED,"),
    append(CQ, "struct mlxk_cq_attr", "uint64_t added;"),
    (CQ, "uint32_t reserved;", "uint16_t flags; uint16_t reserved;"),
    (CQ, "MLXK_END_DECLS", "#define MLXK_ADDED 1\nint mlxk_added(void);"),
    (MAP, r"\Z", "MLXK_99 { global: mlxk_added; };"),
]

# What the report must name, and the edits.
BREAKS = {
    "entry-moved": ("'int ()* fork_init' offset changed",
                    (GLUE, r"(\tint \(\*fork_init\).*\n)(.*\n)", r"\2\1")),
    "entry-removed": ("fork_init", (GLUE, r"\tint \(\*fork_init\).*\n", "")),
    "entry-changed-beside-growth": ("read_clock", ADDITIONS[0],
                                    (GLUE, r"uint64_t \*ticks", "uint32_t *ticks")),
    "entry-inserted": ("inserted", (GLUE, r"\tint \(\*fork_init\)", r"void *inserted;\g<0>")),
    "glue-attr-grown": ("mlxk_glue_cq_attr", append(GLUE, "struct mlxk_glue_cq_attr", "long x;")),
    "like-entries-swapped": ("resume", (SIM, r"(\tint \(\*park\).*\n)(.*\n)", r"\2\1")),
    "inline-only-structure": ("wqe_index", (DIRECT, "uint16_t wqe_index", "uint32_t wqe_index")),
    "fixed-structure-grown": ("mlxk_completion", append(CQ, "struct mlxk_completion", "long x;")),
    "enumerator-moved": ("MLXK_RESULT_SIGNATURE", (CQ, "MLXK_RESULT_OK,", r"\g<0> MLXK_NEW,")),
    "constant-changed": ("MLXK_DIRECT_CQ_UAR", (DIRECT, r"_C\(0x1\)", "_C(0x2)")),
    "function-changed": ("mlxk_cq_poll", (CQ, r"unsigned int max\)", "size_t max)")),
    "function-removed": ("mlxk_cq_arm", (MAP, "mlxk_cq_arm;", "")),
    "function-in-another-node": ("MLXK_1_mlxk_cq_arm", (MAP, "mlxk_cq_arm;", ""),
                                 (MAP, r"\Z", "MLXK_99 { global: mlxk_cq_arm; };")),
}


def edited_copy(top, edits):
    for folder in "common/include", "sim/include", "test/source/abi":
        shutil.copytree(SOURCE / folder, top / folder)
    for name in "buildtools/abi", GLUE, MAP:
        (top / name).parent.mkdir(exist_ok=True)
        shutil.copy(SOURCE / name, top / name)
    for name, pattern, replacement in edits:
        text, count = re.subn(pattern, replacement, (top / name).read_text(), count=1)
        assert count, pattern
        (top / name).write_text(text)
    return top / "buildtools/abi"


def test_the_promise_is_kept(mlxk):
    mlxk.run(SOURCE / "buildtools/abi")


def test_additions_pass_and_are_held_once_recorded(mlxk, tmp_path):
    mlxk.run(edited_copy(tmp_path, ADDITIONS), "--renew")
    record = (tmp_path / RECORD).read_text()
    assert "MLXK_99_mlxk_added" in record and not re.search("='/", record)
    shutil.copy(SOURCE / GLUE, tmp_path / GLUE)
    assert "added" in mlxk.run(tmp_path / "buildtools/abi", status=1).stdout


@pytest.mark.parametrize("case", BREAKS)
def test_a_break_fails_and_is_not_recorded(mlxk, tmp_path, case):
    named, *edits = BREAKS[case]
    run = mlxk.run(edited_copy(tmp_path, edits), "--renew", status=1)
    assert named in run.stdout and "this breaks programs" in run.stderr
    assert (tmp_path / RECORD).read_bytes() == (SOURCE / RECORD).read_bytes()

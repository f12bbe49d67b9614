# SPDX-License-Identifier: BSD-3-Clause
"""The checks themselves can fail, and the build refuses the wrong driver headers."""

import json
import shutil

import pytest
from harness import SOURCE
from releases import only_on_debian_12

TWO_CASES = "1..2\nok 1 - a\nok 2 - b\n"


@pytest.mark.parametrize("result, output, total", [
    ("OK", TWO_CASES, "2 passed, 0 failed"),
    ("OK", "", "1 passed, 0 failed"),
    ("OK", "ok 1 - a\nok 2 - b # SKIP why\n1..2\n", "1 passed, 0 failed, 1 skipped"),
    ("FAIL", "1..2\nok 1 - a\nnot ok 2 - b\n", "1 passed, 1 failed"),
    ("ERROR", TWO_CASES, "2 passed, 1 failed"),
    ("TIMEOUT", "ok 1 - a\n", "1 passed, 1 failed"),
    ("OK", "1..2\nok 1 - a\n", "1 passed, 1 failed"),
    ("SKIP", "", "0 passed, 1 failed, 1 skipped"),
], ids=["pass", "no-tap", "skip", "fail", "crash-at-exit", "hang", "stops-short", "nothing-ran"])
def test_counting(mlxk, tmp_path, result, output, total):
    log = tmp_path / "testlog.json"
    log.write_text(json.dumps({"name": "suite", "result": result, "stdout": output}) + "\n")
    run = mlxk.run(SOURCE / "buildtools/count-tests", log, status=int(" 0 failed" not in total))
    assert run.stdout.splitlines()[-1] == total


@only_on_debian_12
def test_each_linter_finds_a_planted_fault(mlxk, tmp_path):
    tree = tmp_path / "tree"
    (tree / "buildtools").mkdir(parents=True)
    for name in "buildtools/lint", ".clang-format", ".clang-tidy", "setup.cfg":
        shutil.copy(SOURCE / name, tree / name)
    faults = {"null.c": "int main(void)\n{\n\tint *p = 0;\n\n\treturn *p;\n}\n",
              "spaces.h": "int  x;\n",
              "script": "#!/bin/bash\necho $1\n",
              "tool.py": "import os\n\n\ndef untyped(x):\n    return x\n"}
    for name, text in faults.items():
        (tree / name).write_text(text)
    run = mlxk.run(tree / "buildtools/lint", *faults, cwd=tree, status=1)
    for finding in "NullDereference", "clang-format-violations", "SC2086", "F401", "no-untyped-def":
        assert finding in run.stdout


@pytest.mark.parametrize("version, words", [("22.11.0", "are those of DPDK 22.11.0, but"),
                                            (None, "bus_pci_driver.h is not in")])
def test_wrong_driver_headers_are_refused(mlxk, tmp_path, version, words):
    tree = tmp_path / "dpdk"
    if version:
        for header in (SOURCE / "buildtools/dpdk-sdk-headers").read_text().split():
            (tree / header).parent.mkdir(parents=True, exist_ok=True)
            (tree / header).touch()
        (tree / "VERSION").write_text(version + "\n")
    run = mlxk.run("meson", "setup", tmp_path / "b", SOURCE, f"-Ddpdk_sdk={tree}", status=1)
    assert words in run.stdout and "run buildtools/setup" in run.stdout

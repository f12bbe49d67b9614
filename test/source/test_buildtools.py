# SPDX-License-Identifier: BSD-3-Clause
"""The checks themselves can fail, and the build refuses the wrong driver headers."""

import json
import re
import shutil

import pytest
from harness import SOURCE
from releases import only_on_debian_12
from source_tree import write_tree

TWO_CASES = "1..2\nok 1 - a\nok 2 - b\n"


def count(mlxk, folder, status, **test):
    log = folder / "testlog.json"
    log.write_text(json.dumps({"name": "suite", "returncode": 0, **test}) + "\n")
    return mlxk.run(SOURCE / "buildtools/count-tests", log, status=status).stdout.splitlines()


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
    lines = count(mlxk, tmp_path, int(" 0 failed" not in total), result=result, stdout=output)
    assert lines[-1] == total


@pytest.mark.parametrize("cause, chatter", [(["mlxk-sim: broken rule ring-overrun"], 100),
                                            (["Segmentation fault"], 0)])
def test_a_failure_outside_any_case_is_explained_at_the_end(mlxk, tmp_path, cause, chatter):
    errors = "\n".join(["before"] * 100 + cause + ["after"] * chatter)
    lines = count(mlxk, tmp_path, 1, result="ERROR", stdout=TWO_CASES, stderr=errors, returncode=70)
    assert lines[0] == "suite ended with status 70:"
    assert lines[-3].strip() == cause[0] and len(lines) < 12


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


@only_on_debian_12
def test_lint_of_changes_takes_edited_staged_and_untracked_files_only(mlxk, tmp_path):
    tree, unused_import = tmp_path / "tree", "import os\n"
    write_tree(tree, {f"test/{name}.py": unused_import for name in ("old", "edited", "deleted")})
    write_tree(tree, {".gitignore": "ignored.py\n"})
    (tree / "buildtools").mkdir()
    lint = shutil.copy(SOURCE / "buildtools/lint", tree / "buildtools")
    assert "needs git" in mlxk.run(lint, "--changed", status=1,
                                   env={"GIT_CEILING_DIRECTORIES": str(tmp_path)}).stderr
    mlxk.run("sh", "-ec", "git init; git add .; git -c user.name=t -c user.email=t commit -m t",
             cwd=tree)
    assert mlxk.run(lint, "--changed").stdout == "lint: 0 files are clean\n"
    write_tree(tree, {f"test/{name}.py": "import re\n"
                      for name in ("edited", "staged", "not tracked", "ignored")})
    (tree / "test/deleted.py").unlink()
    mlxk.run("git", "add", "test/staged.py", cwd=tree)
    found = re.findall(r"(?m)^test/(.*)\.py:", mlxk.run(lint, "--changed", status=1).stdout)
    assert sorted(found) == ["edited", "not tracked", "staged"]


def test_running_sets_up_little_and_a_later_build_finds_what_was_missing(mlxk, tmp_path):
    """On a toy project, whose only test needs a program that the whole set-up installs."""
    tree = tmp_path / "tree"
    write_tree(tree, {
        "buildtools/setup": '#!/bin/sh\n[ "$1" = --run ] || ln -sf /bin/true judge\n',
        "meson.build": "project('toy')\njudge = find_program('judge', required: false)\n"
                       "if judge.found()\n  test('judged', judge)\nendif\n"})
    (tree / "buildtools/setup").chmod(0o755)
    for name in "build", "common.sh":
        shutil.copy(SOURCE / "buildtools" / name, tree / "buildtools")
    for words, tests in (["--run"], []), ([], ["judged"]), (["--run"], ["judged"]):
        mlxk.run(tree / "buildtools/build", *words, cwd=tree, env={"MLXK_BUILD": "build"})
        listed = json.loads((tree / "build/meson-info/intro-tests.json").read_text())
        assert [test["name"] for test in listed] == tests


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

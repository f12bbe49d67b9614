# SPDX-License-Identifier: BSD-3-Clause
"""What buildtools/add-to-dpdk does to a tree. buildtools/check-dpdk-tree builds a real one."""

import re

import pytest
from harness import SOURCE
from source_tree import write_tree

SCRIPT = SOURCE / "buildtools/add-to-dpdk"
DPDK = {"VERSION": "25.11.2\n",
        "lib/ethdev/ethdev_driver.h": "",
        "drivers/meson.build": "dpdk_drivers += static_lib",
        "app/meson.build": "executable(name,\n    install_rpath: path,\n    install: true)\n"}


def contents(tree):
    return {str(path.relative_to(tree)): path.read_bytes()
            for path in tree.rglob("*") if path.is_file()}


@pytest.fixture
def tree(mlxk):
    write_tree(mlxk.scratch / "my dpdk", DPDK)
    return mlxk.scratch / "my dpdk"


def test_it_copies_our_folders_and_adds_two_lines(mlxk, tree):
    mlxk.run(SCRIPT, tree.name)
    copy = tree / "drivers/mlxk"
    for folder in "glue", "common", "drivers":
        assert contents(copy / folder) == contents(SOURCE / folder)
    assert (copy / "VERSION").read_text().strip() in mlxk.run(mlxk.launcher, "--version").stdout
    added = [line.strip() for name, text in DPDK.items()
             for line in (tree / name).read_text().splitlines() if line not in text.splitlines()]
    assert added == ["subdir('mlxk')", "build_rpath: get_variable('mlxk_build_rpath', ''),"]


def test_the_copy_has_each_folder_and_script_that_its_build_names(mlxk, tree):
    mlxk.run(SCRIPT, tree)
    named = [path.parent / name for path in (tree / "drivers/mlxk").rglob("meson.build")
             for name in re.findall(r"(?:subdir|find_program)\('(.*?)'", path.read_text())]
    assert named and [path for path in named if not path.exists()] == []


def test_a_second_run_only_renews_the_copy(mlxk, tree):
    mlxk.run(SCRIPT, tree)
    once = contents(tree)
    write_tree(tree / "drivers/mlxk", {"common/gone.c": "", "common/log.h": "old"})
    mlxk.run(SCRIPT, tree)
    assert contents(tree) == once


@pytest.mark.parametrize("name, text, complaint", [
    ("VERSION", None, "not a source tree of DPDK"),
    ("lib/ethdev/ethdev_driver.h", None, "not a source tree of DPDK"),
    ("VERSION", "21.11.9\n", "is DPDK 21.11.9"),
    ("VERSION", "26.07.0\n", "is DPDK 26.07.0"),
    ("VERSION", "", "releases that we know"),
    ("drivers/meson.build", "", "drivers/meson.build is not as in DPDK"),
    ("app/meson.build", None, "app/meson.build is not as in DPDK"),
    ("drivers/mlxk/notes", "another's", "is not ours"),
])
def test_an_unknown_tree_is_refused_unchanged(mlxk, tree, name, text, complaint):
    if text is None:
        (tree / name).unlink()
    else:
        write_tree(tree, {name: text})
    before = contents(tree)
    assert complaint in mlxk.run(SCRIPT, tree, status=1).stderr
    assert contents(tree) == before

# SPDX-License-Identifier: BSD-3-Clause
"""Holds the manual to the product: its links lead somewhere, its C compiles, and its scripts run.

A block that is fenced as `c` is a whole translation unit. Those fenced as `sh` run against an
installed tree, in a folder that has `in.pcap` and the examples.
"""

import json
import re
import tempfile
from pathlib import Path

import pytest
from app_support import write_capture
from harness import SOURCE, under_world_writable

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "doc").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text())


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text())


def anchors(page):
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"(?m)^#+ (.*)", prose(page))}


def links(page):
    """Each link that stays within the project, as a file and an anchor."""
    return [((page.parent / file).resolve() if file else page, anchor)
            for file, anchor in re.findall(r"\]\(([^:)#]*)(?:#([^)]*))?\)", prose(page))]


def test_links_lead_somewhere():
    assert [f"{page.name}: {file.name}#{anchor}" for page in PAGES for file, anchor in links(page)
            if not file.exists() or anchor and anchor not in anchors(file)] == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) - {file for file, _ in links(PAGES[0])} == set()


def test_the_manual_stays_short():
    assert len(PAGES) <= 18
    assert sum(len(page.read_text().split()) for page in PAGES) < 30_000


def test_named_files_exist():
    folders = "|".join(path.name for path in SOURCE.iterdir()
                       if path.is_dir() and not re.match(r"\.|build($|-)", path.name))
    names = [(page.name, name) for page in PAGES
             for name in re.findall(rf"`((?:{folders})/[\w./-]*)[` ]", prose(page))]
    assert names and [each for each in names if not (SOURCE / each[1]).exists()] == []


@pytest.mark.parametrize("page", pages_with("c"))
def test_c_compiles(mlxk, page):
    for block in blocks(page, "c"):
        mlxk.run("cc", "-Wall", "-Wextra", "-Werror", f"-I{SOURCE}/common/include",
                 f"-I{SOURCE}/sim/include", "-c", "-o", "/dev/null", "-xc", "-", input=block)


@pytest.fixture
def user_env(mlxk):
    """The environment of a user who has installed the build."""
    # EAL loads no driver from under a world-writable folder.
    parent = Path.home() if under_world_writable(mlxk.build) else mlxk.build
    with tempfile.TemporaryDirectory(dir=parent) as stage:
        mlxk.run("meson", "install", "-C", mlxk.build, "--no-rebuild", "--destdir", stage)
        options = json.loads(mlxk.run("meson", "introspect", "--buildoptions", mlxk.build).stdout)
        prefix = stage + next(item["value"] for item in options if item["name"] == "prefix")
        pc_file, = Path(prefix).rglob("mlxk.pc")
        pc_file.write_text(re.sub(r"(?m)^prefix=.*", f"prefix={prefix}", pc_file.read_text()))
        yield {"PATH": f"{prefix}/bin:{mlxk.env['PATH']}", "PKG_CONFIG_PATH": str(pc_file.parent),
               "LD_LIBRARY_PATH": str(pc_file.parents[1]), "RUNTIME_DIRECTORY": str(mlxk.scratch)}


@pytest.mark.parametrize("page", pages_with("sh"))
def test_scripts_run(mlxk, user_env, page):
    (mlxk.scratch / "examples").symlink_to(SOURCE / "examples")
    header = bytes.fromhex("ffffffffffff 020000000001 88b5")
    write_capture(mlxk.scratch / "in.pcap", [header + bytes([n]) * (50 + n) for n in range(100)])
    for block in blocks(page, "sh"):
        mlxk.run("bash", "-euo", "pipefail", "-c", block, env=user_env)

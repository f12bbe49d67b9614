# SPDX-License-Identifier: BSD-3-Clause
"""The fixtures that all pytest files share."""

import os
from pathlib import Path

import pytest
from harness import SOURCE, Tree

# With MLXK_TEST_SHARE=K/N, a run of the whole folder takes every Nth file, from the Kth on.
SHARE, SHARES = map(int, os.environ.get("MLXK_TEST_SHARE", "1/1").split("/"))
FILES = sorted(Path(__file__).parent.rglob("test_*.py"), key=lambda path: path.name)
collect_ignore = [str(path) for path in FILES if path not in FILES[SHARE - 1::SHARES]]


@pytest.fixture(scope="session")
def build():
    """The build folder: MLXK_BUILD, or build/."""
    folder = Path(os.environ.get("MLXK_BUILD", SOURCE / "build")).resolve()
    assert (folder / "build.ninja").exists(), f"{folder} is no build folder: set MLXK_BUILD"
    return folder


@pytest.fixture
def mlxk(build, tmp_path):
    """Runs commands, in tmp_path."""
    tree = Tree(build, tmp_path)
    yield tree
    tree.close()


@pytest.fixture(scope="session")
def captures():
    """The folder of real captures."""
    if not os.environ.get("MLXK_CAPTURES"):
        pytest.skip("MLXK_CAPTURES names no folder of captures")
    folder = Path(os.environ["MLXK_CAPTURES"]).resolve()
    assert folder.is_dir(), f"MLXK_CAPTURES: {folder} is no folder"
    return folder


@pytest.fixture
def tap_devices(mlxk):
    """For a test that makes TAP devices under `unshare -Urn`."""
    if mlxk.run("unshare", "-Urn", "ip", "tuntap", "add", "mode", "tap", status=None).returncode:
        pytest.skip("this user cannot make TAP devices in a network namespace")

# SPDX-License-Identifier: BSD-3-Clause
"""The fixtures that all pytest files share."""

import json
import os
import shutil
from pathlib import Path

import pytest
from harness import SOURCE, Tree
from installation import Installed, quietly

TESTS = Path(__file__).parent
FILES = sorted(TESTS.rglob("test_*.py"), key=lambda path: path.name)
# What buildtools/check --quick runs. Each takes seconds.
QUICK = [TESTS / name for name in """
    model/test_adapter_rules.py interop/test_traces.py interop/test_layout.py
    interop/test_dpdk_testpmd.py driver/net/test_device_arguments.py
    driver/direct_cq/test_direct_cq.py driver/app/test_testpmd_adapter.py source/test_debian.py
    source/test_includes.py source/test_linking.py source/test_maintainers.py""".split()]
assert set(QUICK) <= set(FILES), "QUICK names a file that is gone"

# With MLXK_TEST_SHARE=K/N, a run of the whole folder takes every Nth file, from the Kth on.
SHARE, SHARES = map(int, os.environ.get("MLXK_TEST_SHARE", "1/1").split("/"))
CHOSEN = (QUICK if os.environ.get("MLXK_TEST_QUICK") else FILES)[SHARE - 1::SHARES]
collect_ignore = [str(path) for path in FILES if path not in CHOSEN]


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
def staged_prefix(build, tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    quietly("meson", "install", "-C", build, "--no-rebuild", "--destdir", stage)
    options = json.loads(quietly("meson", "introspect", "--buildoptions", build))
    return stage / next(item["value"] for item in options if item["name"] == "prefix")[1:]


@pytest.fixture
def installed(staged_prefix, mlxk):
    """The build under test, installed and then moved, so that a test may damage it."""
    tree = Installed(shutil.copytree(staged_prefix, mlxk.scratch / "prefix", symlinks=True))
    mlxk.launcher = tree.bin / "mlxk-sim"
    return tree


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

# SPDX-License-Identifier: BSD-3-Clause
"""The tests that judge common/, drivers/ and glue/: meson's by name, and pytest's by path."""

import json
import sys
from pathlib import Path


def list_tests(top: Path, build: Path) -> list[str]:
    suites = json.loads((build / "meson-info/intro-tests.json").read_text())
    files = (top / "test/stress/driver_tests.txt").read_text().splitlines()
    return ([suite["name"] for suite in suites if not suite["name"].startswith("e2e.")] +
            [f"test/{file}" for file in files if file and not file.startswith("#")])


def commands_for(tests: list[str], build: Path) -> list[list[str]]:
    """To be run from the top of the tree, with MLXK_BUILD set."""
    files = [test for test in tests if test.startswith("test/")]
    suites = [test for test in tests if test not in files]
    meson = ["meson", "test", "-C", str(build), "--no-rebuild", "--quiet", "--print-errorlogs"]
    # A count of instructions changes with any change of the code.
    pytest = [sys.executable, "-B", "-m", "pytest", "-q", "-k", "not instructions"]
    return [runner + names for runner, names in ((meson, suites), (pytest, files)) if names]

# SPDX-License-Identifier: BSD-3-Clause
"""debian/ keeps up with the build. buildtools/check-install builds and tries the packages."""

import json
import re
import shutil
from fnmatch import fnmatchcase

import pytest
from harness import SOURCE


def introspect(build, topic):
    return json.loads((build / f"meson-info/intro-{topic}.json").read_text())


def test_the_versions_agree(build):
    version = introspect(build, "projectinfo")["version"]
    assert (SOURCE / "debian/changelog").read_text().startswith(f"mlxkit ({version}) ")


def test_no_package_holds_an_upgrade_of_dpdk_back():
    lines = "".join((SOURCE / "debian" / name).read_text() for name in ("control", "rules"))
    assert not re.search(r"(librte|dpdk).*\((<<|<=|=) ", lines)


def test_each_installed_file_is_in_one_package(build):
    options = {each["name"]: each["value"] for each in introspect(build, "buildoptions")}
    files = [path.removeprefix(options["prefix"] + "/")
             for path in introspect(build, "installed").values()]
    files = ["usr/" + path.replace(options["libdir"] + "/", "lib/triplet/", 1) for path in files]
    patterns = [word for path in SOURCE.glob("debian/*.install")
                for word in path.read_text().split()]
    pairs = [(path, each) for path in files for each in patterns if fnmatchcase(path, each)]
    assert sorted(path for path, _ in pairs) == sorted(files)
    assert {each for _, each in pairs} == set(patterns)


@pytest.mark.parametrize("stage", ["build", "packages", "prefix"])
def test_a_stage_of_the_check_refuses_a_real_machine(mlxk, stage):
    # Without the guard it would find no command to do harm with, but the one that finds common.sh.
    (mlxk.scratch / "dirname").symlink_to(shutil.which("dirname"))
    run = mlxk.run(SOURCE / "test/source/install" / stage, env={"PATH": str(mlxk.scratch)},
                   status=1)
    assert "run buildtools/check-install" in run.stderr and run.stdout == ""

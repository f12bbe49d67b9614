# SPDX-License-Identifier: BSD-3-Clause
"""The planted bugs fit today's source, and buildtools/plant and coverage can fail, on a toy."""

import platform
import re
import shutil

import pytest
from harness import SOURCE

TOY = {
    "buildtools/setup": "#!/bin/sh\n",
    "test/stress/driver_tests.txt": "",
    "common/twice.c": "int twice(int x)\n{\n\treturn x * 2;\n}\n",
    "drivers/half.c": "int half(int x)\n{\n\treturn x / 2;\n}\n",
    "glue/same.c": "int same(int x)\n{\n\treturn x;\n}\n",
    "test/main.c": "int twice(int), half(int), same(int);\n"
                   "int main(int argc, char **argv)\n"
                   "{ return argc == 1 ? twice(3) != 6 : half(same(6)) != 3; }\n",
    "common/meson.build": "libs = [static_library('twice', 'twice.c')]\n",
    "drivers/meson.build": "libs += static_library('half', 'half.c')\n",
    "glue/meson.build": "libs += static_library('same', 'same.c')\n",
    "meson.build": "project('toy', 'c')\nsubdir('common')\nsubdir('drivers')\nsubdir('glue')\n"
                   "toy = executable('toy', 'test/main.c', link_with: libs)\n"
                   "test('twice', toy)\ntest('half', toy, args: 'half')\n",
}


@pytest.fixture
def toy(tmp_path):
    top = tmp_path / "toy"
    for name, text in TOY.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    (top / "buildtools/setup").chmod(0o755)
    for tool in "build", "common.sh", "coverage", "coverage-cc", "driver_tests.py", "plant":
        shutil.copy(SOURCE / "buildtools" / tool, top / "buildtools")
    (top / "test/stress/planted").mkdir()
    # Open vSwitch's packages have such links, and setup unpacks them there.
    (top / ".deps").mkdir()
    (top / ".deps/dangling").symlink_to(tmp_path / "nowhere")
    return top


def write_bugs(top, **bugs):
    (top / "test/stress/planted/toy.toml").write_text("".join(
        f"[{name}]\nmistake = 'm'\nfile = '{file}'\nold = '{old}'\nnew = '{new}'\ntest = 'twice'\n"
        for name, (file, old, new) in bugs.items()))


def test_each_bug_fits_its_file_and_names_a_test(mlxk):
    assert len(mlxk.run(SOURCE / "buildtools/plant", "--list").stdout.splitlines()) >= 40
    suites = (mlxk.build / "meson-info/intro-tests.json").read_text()
    for file in (SOURCE / "test/stress/planted").iterdir():
        for test in re.findall(r'(?m)^test = "(.*)"', file.read_text()):
            assert f'"name": "{test}"' in suites or (SOURCE / test).is_file()
    for line in (SOURCE / "test/stress/driver_tests.txt").read_text().splitlines():
        assert line.startswith("#") or (SOURCE / "test" / line.split("::")[0]).is_file()


def test_only_a_failing_test_is_a_catch(mlxk, toy):
    write_bugs(toy, named=("common/twice.c", "* 2", "* 3"), other=("drivers/half.c", "/ 2", "/ 3"),
               harmless=("common/twice.c", "x * 2", "x + x"), typo=("glue/same.c", "x;", "y;"),
               stale=("glue/same.c", "gone", ""), ambiguous=("glue/same.c", "int", "long"))
    before = {path: path.read_bytes() for path in toy.glob("*/*.c")}
    run = mlxk.run(toy / "buildtools/plant", status=1)
    assert re.findall(r"(?m)^(caught|SURVIVED|ERROR) +(\w+) +(.*)", run.stdout) == [
        ("caught", "named", "by twice"), ("caught", "other", "by half"),
        ("SURVIVED", "harmless", "m"), ("ERROR", "typo", "it does not build"),
        ("ERROR", "stale", "glue/same.c has its old text 0 times, not once"),
        ("ERROR", "ambiguous", "glue/same.c has its old text 2 times, not once")]
    assert run.stdout.endswith("2 caught, 1 survived, 3 in error\n")
    assert before == {path: path.read_bytes() for path in before}
    assert "stale: glue/same.c" in mlxk.run(toy / "buildtools/plant", "--list", status=1).stderr


@pytest.mark.parametrize("broken, words", [
    (False, "1 caught, 1 survived, 0 in error"),
    (True, "a test fails with no bug planted"),
], ids=["survivor", "test-fails-anyway"])
def test_a_run_fails_for(mlxk, toy, broken, words):
    write_bugs(toy, named=("common/twice.c", "* 2", "* 3"), harmless=("glue/same.c", "x;", "+x;"))
    if broken:
        (toy / "drivers/half.c").write_text(TOY["drivers/half.c"].replace("/ 2", "/ 3"))
    assert words in mlxk.run(toy / "buildtools/plant", status=1).stdout


@pytest.mark.parametrize("text, cause", [
    ("", "has no bugs"), ("[a", "toy.toml"), ("[a]\nfile = 'x'\n", "a must have"),
    ("[a]\nmistake = ''\nfile = '../x'\nold = ''\nnew = ''\ntest = ''\n", "from the top"),
])
def test_a_bad_list_gives_one_line(mlxk, toy, text, cause):
    (toy / "test/stress/planted/toy.toml").write_text(text)
    line, = mlxk.run(toy / "buildtools/plant", status=1).stderr.splitlines()
    assert cause in line


@pytest.mark.skipif(platform.freedesktop_os_release().get("VERSION_CODENAME") != "bookworm",
                    reason="setup installs gcovr only on Debian 12")
def test_coverage_fails_under_its_limit(mlxk, toy):
    run = mlxk.run(toy / "buildtools/coverage", "twice", status=1)
    assert re.search(r"(?m)^all +2 of +6 +33.3 %", run.stdout) and "under 95 %" in run.stderr
    run = mlxk.run(toy / "buildtools/coverage", "half")
    assert re.search(r"(?m)^all +6 of +6 100.0 %", run.stdout)

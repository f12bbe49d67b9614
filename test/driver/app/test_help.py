# SPDX-License-Identifier: BSD-3-Clause
"""--help, --version and man pages, and that progress shows on a terminal only."""

import os
import re
import sys

import pytest
from app_support import write_capture
from harness import SOURCE

PROGRAMS = ["app/mlxk-bench", "app/mlxk-info", "app/mlxk-testpmd", "sim/mlxk-sim"]
SCRIPTS = sorted(path.name for path in (SOURCE / "buildtools").iterdir()
                 if path.is_file() and os.access(path, os.X_OK))
ON_A_TERMINAL = [sys.executable, "-c", "import os, pty, sys; "
                 "sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))"]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_program_has_help_a_version_and_a_page_with_every_option(mlxk, program):
    name = program.split("/")[1]
    version = re.search(r" version: '(.*)'", (SOURCE / "meson.build").read_text())[1]
    assert mlxk.run(mlxk.build / program, "--version").stdout.split()[:2] == [name, version]
    run = mlxk.run(mlxk.build / program, "--help")
    assert run.stdout.startswith(f"Usage: {name} ") and run.stderr == ""
    page = re.sub(r"\\f.|\\[,/]|\\(?=-)", "", (mlxk.build / f"app/man/{name}.1").read_text())
    options = re.findall(r"--[a-z][-a-z]*", run.stdout)
    assert "--version" in options and [option for option in options if option not in page] == []
    assert f"\n.SH NAME\n{name} - " in page


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_script_has_help(mlxk, script):
    run = mlxk.run(SOURCE / "buildtools" / script, "--help")
    assert len(run.stdout.split()) > 10 and run.stderr == ""


def assert_progress(mlxk, text, *command):
    shown = mlxk.run(*ON_A_TERMINAL, *command).stdout
    assert text in shown and "\033[K" in shown.split(text)[1]
    piped = mlxk.run(*command).output
    assert text not in piped and "\033" not in piped


def test_the_benchmark_shows_progress(mlxk):
    assert_progress(mlxk, "1 of 1: headline, bus", mlxk.bench, "--only=bus", "headline")


def test_checking_a_big_capture_shows_progress(mlxk):
    write_capture(mlxk.scratch / "in.pcap", [bytes(60000)] * 400)
    assert_progress(mlxk, "checking the capture: 70%", mlxk.launcher, "--wire", "pcap:in=in.pcap",
                    "--", "true")

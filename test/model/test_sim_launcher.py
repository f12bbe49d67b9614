# SPDX-License-Identifier: BSD-3-Clause
"""mlxk-sim as a wrapper: what it passes on, what it refuses, and what it leaves behind."""

import json
import os
import re
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from harness import PORTS, wait_for
from sim_session import capture, frame, frames_in

GOOD = capture([frame(1), frame(2, 200)])


def refused(mlxk, options, status, *words):
    """The run must end with one line that has those words, and COMMAND must not start."""
    run = mlxk.sim("touch", "started", options=options, status=status)
    assert run.stdout == "" and not (mlxk.scratch / "started").exists()
    assert re.fullmatch(r"mlxk-sim: [^\n]+\n", run.stderr), run.stderr
    assert all(word in run.stderr for word in words), run.stderr


def test_streams_and_status_are_the_commands(mlxk):
    run = mlxk.sim("sh", "-c", "cat; echo oops >&2; exit 7", input="hello\n", status=7)
    assert (run.stdout, run.stderr) == ("hello\n", "oops\n")


def test_help_and_version(mlxk):
    text = mlxk.run(mlxk.launcher, "--help").stdout
    assert all(word in text for word in ("--wire", "cx6dx", "vf=0|1", "mtu=", "cmd=N"))
    assert re.fullmatch(r"mlxk-sim \d+\.\d+\.\d+\n", mlxk.run(mlxk.launcher, "--version").stdout)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_signals_reach_the_command(mlxk, number):
    script = f"trap 'exit 9' {number.value}; echo ready; while :; do sleep 0.05; done"
    run = mlxk.start_sim("env", "--default-signal", "sh", "-c", script)
    run.wait_until(lambda: run.stdout, "the trap")
    run.signal(number)
    run.finish(9)


@pytest.mark.parametrize("script, status", [("true", 0), ("kill -TERM $$", -signal.SIGTERM),
                                            ("kill -KILL $$", -signal.SIGKILL)])
def test_run_folder_is_removed(mlxk, tmp_path, script, status):
    (tmp_path / "tmp").mkdir()
    run = mlxk.sim("sh", "-c", f'ls "$TMPDIR"; {script}', status=status,
                   env={"TMPDIR": str(tmp_path / "tmp")})
    assert run.stdout.startswith("mlxk-sim.") and not list((tmp_path / "tmp").iterdir())


def test_command_ends_with_a_killed_launcher(mlxk, tmp_path):
    run = mlxk.start_sim("sh", "-c", "echo $$; exec sleep 600", env={"TMPDIR": str(tmp_path)})
    pid = int(run.wait_until(lambda: run.stdout, "the pid"))
    run.signal(signal.SIGKILL)

    def gone():
        try:
            return ") Z" in Path(f"/proc/{pid}/stat").read_text()
        except OSError:
            return True

    wait_for(gone, "the command's end")


def test_existing_preload_is_kept(mlxk):
    run = mlxk.sim("cat", "/proc/self/maps", env={"LD_PRELOAD": "libresolv.so.2"})
    assert "libresolv" in run.stdout and "libmlxk_sim.so" in run.stdout


def test_moved_copy_works_for_an_ordinary_user(mlxk):
    nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    with tempfile.TemporaryDirectory(prefix="mlxk with: spaces") as folder:
        os.chmod(folder, 0o755)
        for name in ("mlxk-sim", "libmlxk_sim.so"):
            shutil.copy(mlxk.launcher.parent / name, folder)
        run = mlxk.run(*(nobody if os.getuid() == 0 else []), f"{folder}/mlxk-sim", "--strict",
                       "ibv_devinfo", cwd=folder)
    assert run.stdout.count("PORT_ACTIVE") == 2


def test_installed_launcher_finds_its_library(mlxk, tmp_path):
    installed = json.loads((mlxk.build / "meson-info/intro-installed.json").read_text())
    copies = {}
    for name in ("mlxk-sim", "libmlxk_sim.so"):
        built = mlxk.launcher.with_name(name)
        copies[name] = tmp_path / installed[str(built)].lstrip("/")
        copies[name].parent.mkdir(parents=True)
        shutil.copy(built, copies[name])
    maps = mlxk.run(copies["mlxk-sim"], "cat", "/proc/self/maps").stdout
    assert str(copies["libmlxk_sim.so"]) in maps


def test_memory_does_not_grow_with_the_capture(mlxk, tmp_path):
    def peak_kb(frames):
        (tmp_path / "in").write_bytes(capture([frame(1, 1500)] * frames))
        status = mlxk.sim("sh", "-c", "cat /proc/$PPID/status", options=["--wire=pcap:in=in"])
        return int(re.search(r"VmHWM:\s+(\d+)", status.stdout)[1])

    assert peak_kb(30000) < peak_kb(1) + 8000


def test_under_valgrind(mlxk):
    run = mlxk.sim("valgrind", "-q", "--error-exitcode=9", "--leak-check=full",
                   "--show-leak-kinds=definite", "--errors-for-leak-kinds=definite",
                   "ibv_devinfo", "-v")
    assert run.stdout.count("LINK_UP") == 2


def test_program_with_address_sanitizer(mlxk, tmp_path):
    (tmp_path / "open.c").write_text("""
        #include <infiniband/verbs.h>
        int main(void) {
            struct ibv_device **list = ibv_get_device_list(0);
            struct ibv_context *context = ibv_open_device(list[1]);
            ibv_free_device_list(list);
            return ibv_dealloc_pd(ibv_alloc_pd(context)) || ibv_close_device(context);
        }""")
    mlxk.run("cc", "-fsanitize=address", "open.c", "-libverbs")
    assert mlxk.sim("./a.out").stderr == ""


@pytest.mark.parametrize("options, word", [
    (["--frobnicate"], "--frobnicate"),
    (["--model", "cx99"], "cx6dx"),
    (["--set", "colour=red"], "colour"),
    (["--set", "vf=2"], "0|1"),
    (["--set", "mtu=67"], "68"),
    (["--set", "link=sideways"], "unplugged"),
    (["--set", "missing_counter=x"], "ethtool -S"),
    (["--wire", "string"], "loopback"),
    (["--wire", "loopback:1"], "loopback"),
    (["--wire", "cable"], "twice"),
    (["--wire", "loopback"] * 9, "8 ports"),
    (["--fault", "cmd=0"], "from 1"),
    (["--fault", "gremlin=1"], "cmd="),
    (["--seed", "-1"], "--seed"),
    (["--hugepages", "lots"], "--hugepages"),
])
def test_bad_option(mlxk, options, word):
    refused(mlxk, options, 2, word)


def test_bad_command(mlxk):
    assert "no command" in mlxk.sim(status=2).stderr
    assert "needs a value" in mlxk.run(mlxk.launcher, "--model", status=2).stderr
    assert "no-such-program" in mlxk.sim("no-such-program", status=127).stderr
    assert "Permission denied" in mlxk.sim(mlxk.scratch, status=126).stderr


@pytest.mark.parametrize("options, word", [
    (["--wire", "pcap:input=x"], "pcap:in=FILE"),
    (["--wire", "pcap:in=missing"], "No such file"),
    (["--wire", "pcap:in=."], "regular file"),
    (["--wire", "pcap:out=missing/out"], "cannot write"),
    (["--wire", "pcap:out=."], "directory"),
    (["--wire", "pcap:out=x", "--wire", "pcap:out=x"], "two wires"),
    (["--wire", "tap:"], "tap:NAME"),
    (["--wire", "socket:missing/s"], "missing/s"),
    (["--trace", "missing/trace"], "--trace"),
])
def test_unusable_file(mlxk, options, word):
    refused(mlxk, options, 1, word)


@pytest.mark.parametrize("content, word", [
    (b"", "empty"),
    (capture([]), "empty"),
    (GOOD[:10], "truncated"),
    (GOOD[:-1], "truncated"),
    (GOOD + b"\0" * 7, "truncated"),
    (capture([frame(1), frame(2, 200)], snap=96), "snap length"),
    (capture([frame(1)], link_type=113), "not Ethernet"),
    (capture([b"short"]), "5 bytes"),
    (b"This is a letter, and not a capture.", "not a capture"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_capture_leaves_the_output_alone(mlxk, tmp_path, content, word):
    (tmp_path / "in").write_bytes(content)
    (tmp_path / "out").write_text("precious")
    refused(mlxk, ["--wire", "pcap:in=in,out=out"], 1, word, ";")
    assert (tmp_path / "out").read_text() == "precious"


@pytest.mark.parametrize("wires", [["pcap:in=a,out=a"], ["pcap:in=a,out=link"],
                                   ["pcap:in=a", "pcap:out=./a"], ["pcap:out=link", "pcap:in=a"]])
def test_input_is_never_an_output(mlxk, tmp_path, wires):
    (tmp_path / "a").write_bytes(GOOD)
    os.link(tmp_path / "a", tmp_path / "link")
    refused(mlxk, [f"--wire={wire}" for wire in wires], 1, "both an input and an output")
    assert (tmp_path / "a").read_bytes() == GOOD


def test_trace_does_not_replace_a_capture(mlxk, tmp_path):
    (tmp_path / "a").write_bytes(GOOD)
    refused(mlxk, ["--wire", "pcap:in=a", "--trace", "./a"], 1, "--trace")
    assert (tmp_path / "a").read_bytes() == GOOD


@pytest.mark.parametrize("command, status", [("false", 1), ("no-such-program", 127),
                                             ("ibv_devinfo", 0)])
def test_output_survives_a_port_that_never_ran(mlxk, tmp_path, command, status):
    (tmp_path / "out").write_text("precious")
    mlxk.sim(command, options=["--wire", "pcap:out=out"], status=status)
    assert (tmp_path / "out").read_text() == "precious"


def test_names_may_hold_commas(mlxk, tmp_path):
    (tmp_path / "a,b").write_bytes(GOOD)
    mlxk.sim("true", options=["--wire", r"pcap:in=a\,b,out=c\\\,d"])
    assert (tmp_path / r"c\,d").stat().st_size == 24 and not frames_in(tmp_path / r"c\,d")


def test_socket_wire_spares_an_ordinary_file(mlxk, tmp_path):
    (tmp_path / "file").write_text("precious")
    refused(mlxk, ["--wire", "socket:file"], 1, "name a new file")
    assert (tmp_path / "file").read_text() == "precious"


def test_a_child_without_the_preload_leads_eal_to_no_device_of_the_host(mlxk):
    run = mlxk.sim("env", "-u", "LD_PRELOAD", "sh", "-c", 'ls "$SYSFS_PCI_DEVICES"',
                   env={"SYSFS_PCI_DEVICES": "/sys/bus/pci/devices"})
    assert run.stdout.split() == list(PORTS)

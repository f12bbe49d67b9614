# SPDX-License-Identifier: BSD-3-Clause
"""Runs the project's programs, and outside ones, on the software adapter.

Tests get a Tree from the `mlxk` fixture.
"""

import contextlib
import os
import shlex
import signal
import stat
import subprocess
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PORTS = ("0000:08:00.0", "0000:08:00.1")
VIOLATION = 70
# DPDK 22.11 says by itself which driver probes a device. Later releases do so only when asked.
SHOW_PROBES = "--log-level=bus.pci:info"

# Only a hang should reach it, however loaded the machine is.
TIMEOUT_S = 120


def eal(*devices, cores=2, memory_mb=256):
    """EAL's arguments for no root and no hugepages. A device may carry ",key=value"."""
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))))
    args = [f"--lcores=({','.join(map(str, range(cores)))})@({cpus})", "--no-huge",
            "-m", str(memory_mb), "--no-shconf", "--no-telemetry", SHOW_PROBES]
    for device in devices:
        args += ["-a", device]
    return args if devices else args + ["--no-pci"]


def wait_for(condition, what, timeout=TIMEOUT_S):
    """Polls until condition() is true, and returns that value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)
    return value


def under_world_writable(path):
    path = path.resolve()
    return any(folder.stat().st_mode & stat.S_IWOTH for folder in (path, *path.parents))


class Process:
    """A running command in a process group of its own. Its output goes to files."""

    def __init__(self, command, log, env, cwd):
        self.command = [str(word) for word in command]
        self.returncode = None
        self._logs = log.with_suffix(".out"), log.with_suffix(".err")
        with open(self._logs[0], "wb") as out, open(self._logs[1], "wb") as err:
            self._popen = subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=out,
                                           stderr=err, env=env, cwd=cwd, start_new_session=True)

    @property
    def stdout(self):
        return self._logs[0].read_text(errors="replace")

    @property
    def stderr(self):
        return self._logs[1].read_text(errors="replace")

    @property
    def output(self):
        return self.stdout + self.stderr

    def __str__(self):
        return f"$ {shlex.join(self.command)}\n{self.stdout[-4000:]}{self.stderr[-4000:]}"

    def send(self, text):
        with contextlib.suppress(BrokenPipeError):
            os.write(self._popen.stdin.fileno(), text.encode())

    def signal(self, number):
        self._popen.send_signal(number)

    def wait_until(self, condition, what, timeout=TIMEOUT_S):
        """As wait_for, but fails at once if the command ends first."""
        def check():
            ended = self._popen.poll() is not None
            value = condition()
            assert value or not ended, f"ended before {what}\n{self}"
            return value

        return wait_for(check, what, timeout)

    def finish(self, status=0, timeout=TIMEOUT_S):
        """Closes standard input and waits for that exit status; None takes any."""
        self._popen.stdin.close()
        try:
            self.returncode = self._popen.wait(timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            raise AssertionError(f"still running after {timeout} s\n{self}") from None
        assert status in (None, self.returncode), \
            f"exit status {self.returncode}, not {status}\n{self}"
        return self

    def kill(self):
        if self._popen.poll() is None:
            os.killpg(self._popen.pid, signal.SIGKILL)
            self._popen.wait()
        self._popen.stdin.close()


class Tree:
    """A build folder, and the commands that one test starts from it."""

    def __init__(self, build, scratch):
        self.source = SOURCE
        self.build = build
        self.launcher = build / "sim/mlxk-sim"
        self.testpmd = build / "app/mlxk-testpmd"
        self.bench = build / "app/mlxk-bench"
        self.unit = build / "test/driver/mlxk-test"
        self.pmddir = build / "drivers"
        self.crypto_perf_env = {"LD_PRELOAD": str(build / "test/model/libno_data_unit.so")}
        self.scratch = scratch
        self.env = {name: value for name, value in os.environ.items()
                    if not name.startswith(("MLXK_", "MLX5_", "LD_LIBRARY_PATH"))}
        self.env["MLXK_BUILD"] = str(build)
        # Where Debian keeps ethtool and bridge, which an ordinary user's PATH lacks.
        self.env["PATH"] += ":/usr/sbin"
        self._processes = []

    def load_drivers(self, pmddir=None):
        """EAL's arguments that load our drivers into a stock program."""
        pmddir = pmddir or self.pmddir
        if not under_world_writable(pmddir):
            return ["-d", pmddir]
        # EAL refuses such a path, but hands a bare name to the dynamic loader.
        self.env["LD_LIBRARY_PATH"] = str(pmddir)
        libraries = sorted(pmddir.glob("*.so"))
        assert libraries, f"no driver in {pmddir}"
        return [word for library in libraries for word in ("-d", library.name)]

    def start(self, *command, env=None, cwd=None):
        """Starts a command; whatever still runs when the test ends is killed."""
        log = self.scratch / f"command{len(self._processes)}"
        process = Process(command, log, {**self.env, **(env or {})}, cwd or self.scratch)
        self._processes.append(process)
        return process

    def run(self, *command, input="", status=0, timeout=TIMEOUT_S, **where):
        """Runs a command to its end, and asserts its exit status unless that is None."""
        process = self.start(*command, **where)
        process.send(input)
        return process.finish(status, timeout)

    def start_sim(self, *command, options=(), strict=True, **where):
        """As start, under mlxk-sim with those options."""
        return self.start(*self._sim(options, strict), *command, **where)

    def sim(self, *command, options=(), strict=True, **how):
        """As run, under mlxk-sim with those options."""
        return self.run(*self._sim(options, strict), *command, **how)

    def _sim(self, options, strict):
        return [self.launcher, *(["--strict"] if strict else []), *options, "--"]

    def close(self):
        for process in self._processes:
            process.kill()

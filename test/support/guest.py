# SPDX-License-Identifier: BSD-3-Clause
"""A shell in a guest of mlxk-sim --guest, so that many tests share one boot."""

import os
import re
import shlex

from harness import SOURCE, Tree

# buildtools/check-guest names each kernel in turn.
KERNEL = os.environ.get("MLXK_TEST_KERNEL")
GUEST = f"--guest={KERNEL}" if KERNEL else "--guest"
# An emulated CPU on a loaded machine.
PATIENCE_S = 600
POOL = ["--total-num-mbufs=4096", "--no-mlockall"]
SEND = """
import socket, sys
with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as raw:
    for frame in sys.argv[2:]:
        raw.sendto(bytes.fromhex(frame), (sys.argv[1], 0))
"""


def quoted(*words):
    return shlex.join(map(str, words))


class Guest:
    """Its commands run as root, in `tree.scratch` unless `folder` names another."""

    def __init__(self, build, scratch, *options, folder=None):
        self.tree = Tree(build, scratch)
        self.tree.env["SOURCE"] = str(SOURCE)
        self.drivers = self.tree.load_drivers()
        self.process = self.tree.start(self.tree.launcher, GUEST, "--guest-timeout", PATIENCE_S,
                                       *options, "--", "bash", cwd=folder)
        self._count = 0

    def sh(self, script, status=0, timeout=PATIENCE_S):
        """Returns what it prints. A status of None takes any."""
        self._count += 1
        start = len(self.process.stdout)
        self.process.send(f"{{ {script}\n}} </dev/null 2>&1; echo \"END {self._count}: $?\"\n")
        end = self.process.wait_until(
            lambda: re.match(rf"(?s)(.*)END {self._count}: (\d+)\n", self.process.stdout[start:]),
            script, timeout)
        assert status in (None, int(end[2])), f"$ {script}\n{end[1]}{self.process.stderr}"
        return end[1]

    @property
    def series(self):
        return re.match(r"\d+\.\d+", self.sh("uname -r"))[0]

    def send(self, interface, frames):
        self.sh(quoted("/usr/bin/python3", "-ISc", SEND, interface, *map(bytes.hex, frames)))

    def wait_for(self, condition):
        self.sh(f"until {condition}; do sleep 1; done")

    def shut_down(self):
        """A kernel warning, a broken rule or an object that is left fails this."""
        try:
            self.process.finish(0, PATIENCE_S)
        finally:
            self.tree.close()


class Testpmd:
    """Either testpmd, at its prompt. The shell reads its answers: a new process is dear there."""

    __test__ = False

    def __init__(self, guest, name, *command):
        self.guest, self.name, self.output = guest, name, ""
        pipes = f"/tmp/{name}.in /tmp/{name}.out"
        guest.sh(f"rm -f {pipes}; mkfifo {pipes}; exec {{{name}_in}}<>/tmp/{name}.in; "
                 f"stdbuf -oL {quoted(*command)} </tmp/{name}.in &>/tmp/{name}.out & "
                 f"{name}_pid=$!; exec {{{name}_out}}</tmp/{name}.out")
        self.ask()

    def _read(self, script, status=0):
        answer = self.guest.sh(script, status)
        self.output += answer
        return answer

    def ask(self, *lines, port=0):
        """The answer ends with that port's statistics."""
        return self._read(
            f"printf '%s\\n' {quoted(*lines)} 'show port stats {port}' >&${self.name}_in; "
            f'while read -ru ${self.name}_out line && echo "$line" && [[ $line != *Tx-bps* ]]; '
            "do :; done; [[ $line == *Tx-bps* ]]")

    def received(self, port=0):
        return int(re.findall(r"RX-packets: *(\d+)", self.ask(port=port))[-1])

    def _end(self, how, status):
        self._read(f"{how}; cat <&${self.name}_out; "
                   f"exec {{{self.name}_in}}>&- {{{self.name}_out}}<&-; wait ${self.name}_pid",
                   status)
        return self.output

    def quit(self, status=0):
        return self._end(f"echo quit >&${self.name}_in", status)

    def kill(self):
        return self._end(f"kill -9 ${self.name}_pid", 128 + 9)

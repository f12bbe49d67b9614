# SPDX-License-Identifier: BSD-3-Clause
"""Captures, and a run of mlxk-sim that a test can talk to while it lasts."""

import re
import struct
import tempfile
from pathlib import Path

from harness import PORTS, eal

INTERFACES = ("enp8s0f0", "enp8s0f1")
MACS = ("02:00:00:00:08:00", "02:00:00:00:08:01")
PROMPT = "testpmd> "
# With dumps, the stock driver answers a query with what it read up to a second ago.
EXACT_COUNTS = ["--set", "flow_counter_dump=0"]


def frame(number, size=64, to=MACS[0]):
    """A frame of a local ethertype that carries its number."""
    head = bytes.fromhex(to.replace(":", "")) + b"\x02\0\0\0\0\x99\x88\xb5"
    return (head + struct.pack("!I", number) * (size // 4))[:size]


def capture(frames, order="<", link_type=1, snap=65535):
    """The bytes of a pcap file."""
    parts = [struct.pack(order + "IHHiIII", 0xa1b2c3d4, 2, 4, 0, 0, snap, link_type)]
    for data in frames:
        parts += [struct.pack(order + "4I", 0, 0, len(data[:snap]), len(data)), data[:snap]]
    return b"".join(parts)


def frames_in(path):
    """The whole frames of a pcap file that mlxk-sim wrote, or is writing."""
    data = path.read_bytes() if path.exists() else b""
    frames, at = [], 24
    while at + 16 <= len(data):
        end = at + 16 + struct.unpack_from("=I", data, at + 8)[0]
        if end <= len(data):
            frames.append(data[at + 16:end])
        at = end
    return frames


class Session:
    """A command under mlxk-sim. More commands can join its run."""

    def __init__(self, mlxk, *command, options=(), strict=True):
        self.mlxk = mlxk
        self.folder = Path(tempfile.mkdtemp(dir=mlxk.scratch))
        # DPDK puts root's sockets there too if asked, which keeps tests apart.
        self.env = {"TMPDIR": str(self.folder), "RUNTIME_DIRECTORY": str(self.folder)}
        script = 'env > "$TMPDIR/env"; echo >&2 "pid $$"; exec "$@"'
        self.process = mlxk.start_sim("sh", "-c", script, "sh", *command, options=options,
                                      strict=strict, env=self.env)
        self.pid = int(self.process.wait_until(
            lambda: re.match(r"pid (\d+)\n", self.process.stderr), "the start")[1])
        for line in (self.folder / "env").read_text().splitlines():
            if line.startswith(("MLXK_SIM_RUN=", "LD_PRELOAD=")):
                self.env.update([line.split("=", 1)])

    def run(self, *command, **how):
        return self.mlxk.run(*command, env=self.env, **how)


class Prompt:
    """Talks to an interactive testpmd."""

    def __init__(self, process):
        self.process = process
        process.wait_until(lambda: PROMPT in process.stdout, "the prompt")

    def ask(self, line):
        seen = len(self.process.stdout)
        self.process.send(line + "\n")

        # Another thread announces events, even between two letters of the answer or the prompt.
        def answer():
            return re.sub(r"\nPort \d+: .* event\n", "", self.process.stdout[seen:])

        self.process.wait_until(lambda: PROMPT in answer(), f"the end of {line}")
        return answer()

    def number(self, line, label):
        answer = self.ask(line)
        found = re.search(rf"\b{label}:\s*(\d+)", answer)
        assert found, f"no {label} in\n{answer}"
        return int(found[1])

    def wait_for(self, line, label, value):
        self.process.wait_until(lambda: self.number(line, label) == value, f"{label}: {value}")

    def quit(self, status=0):
        self.process.send("quit\n")
        return self.process.finish(status)


def stock_command(eal_args, *args):
    return ["stdbuf", "-o0", "dpdk-testpmd", *eal_args, "--", "-i", "--no-mlockall",
            "--no-flush-rx", "--total-num-mbufs=4096", *args]


class Stock(Prompt):
    """DPDK's testpmd and mlx5 driver on the given wires, or on a cable."""

    def __init__(self, mlxk, *args, wires=(), options=(), eal_args=None, strict=True):
        devices = PORTS[:len(wires) or 2]
        options = [*options, *(word for wire in wires for word in ("--wire", wire))]
        self.session = Session(mlxk, *stock_command(eal_args or eal(*devices), *args),
                               options=options, strict=strict)
        super().__init__(self.session.process)
        assert self.process.stderr.count("Probe PCI driver: mlx5_pci") == len(devices)
        assert len(re.findall(r"^Port \d: 02:", self.process.stdout, re.M)) == len(devices), \
            str(self.process)

    def plug(self, port=0):
        """Lets a capture flow that `--set link=unplugged` has held back."""
        self.session.run("ip", "link", "set", INTERFACES[port], "carrier", "on")

# SPDX-License-Identifier: BSD-3-Clause
"""An e-switch or a bond under dpdk-testpmd, with a socket of the test's on every wire."""

import re
import socket
import struct

from control_support import OURS, STOCK
from harness import PORTS, TIMEOUT_S, eal, wait_for
from sim_session import Prompt, Session, stock_command

# The drivers that serve e-switches, bonds and subfunctions.
DRIVERS = [STOCK, OURS]
SWITCHDEV = ["--set", "eswitch=switchdev"]
FIRST_VF = "0000:08:01.0"
DESTINATION, SOURCE = bytes.fromhex("020000000077"), bytes.fromhex("020000000099")


def checksum(header):
    total = sum(struct.unpack(f"!{len(header) // 2}H", header)) % 0xffff
    return struct.pack("!H", 0xffff - total if total else 0)


def udp(port, number=0, to=DESTINATION, address=(10, 0, 0, 2), payload=None):
    """A frame to that UDP port, with no UDP checksum. Its number is also its source port."""
    payload = payload or struct.pack("!I", number) * 6
    head = struct.pack("!BBHIBB", 0x45, 0, 28 + len(payload), 0, 64, 17)
    addresses = bytes([10, 0, 0, 1, *address])
    return (to + SOURCE + b"\x08\x00" + head + checksum(head + addresses) + addresses +
            struct.pack("!4H", 1024 + number, port, 8 + len(payload), 0) + payload)


def some(port, count=5, **how):
    return [udp(port, number, **how) for number in range(count)]


def tagged(frames, vlan):
    return [frame[:12] + struct.pack("!HH", 0x8100, vlan) + frame[12:] for frame in frames]


def swapped(frames):
    return [frame[6:12] + frame[:6] + frame[12:] for frame in frames]


class Wire:
    def __init__(self, path):
        self.name = path.name
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.socket.settimeout(TIMEOUT_S)
        self.socket.connect(str(path))

    def send(self, frames):
        for frame in frames:
            self.socket.send(frame)

    def take(self, count):
        return [self.socket.recv(65536) for _ in range(count)]

    def expect(self, frames):
        assert self.take(len(frames)) == frames, f"on {self.name}"

    def rest(self):
        """All that is left when the run has ended."""
        with self.socket:
            return list(iter(lambda: self.socket.recv(65536), b""))


class Bench:
    """A run of mlxk-sim. `wires` is like "wire:uplink vf:a", and each name becomes a Wire."""

    def __init__(self, mlxk, wires, *options):
        self.mlxk = mlxk
        pairs = [word.split(":") for word in wires.split()]
        for option, name in pairs:
            options += (f"--{option}", f"socket:{name}")
        self.session = Session(mlxk, "cat", options=options)
        self.wires = [Wire(mlxk.scratch / name) for _, name in pairs]
        for wire in self.wires:
            setattr(self, wire.name, wire)

    def testpmd(self, driver, device, *args):
        """Starts one on that device, and asserts that `driver` has it."""
        load = self.mlxk.load_drivers() if driver == OURS else []
        # A bus that no -a names is probed whole. The auxiliary bus takes an empty name for none.
        devices = [*eal(), "-a", device] if "auxiliary" in device else eal(device, "auxiliary:")
        command = stock_command([*load, *devices], "--no-lsc-interrupt", *args)
        prompt = Prompt(self.mlxk.start(*command, env=self.session.env))
        names = re.findall(r" (mlx[5k])_(?:pci|auxiliary) ", prompt.ask("show port summary all"))
        assert set(names) == {driver[:4]}, str(prompt.process)
        return prompt

    def ip(self, words):
        return self.session.run("ip", *words.split()).stdout

    def statistic(self, interface, name):
        shown = self.session.run("ethtool", "-S", interface).stdout
        return int(re.search(rf" {name}: (\d+)", shown)[1])

    def expect_in_kernel(self, interface, count):
        wait_for(lambda: self.statistic(interface, "rx_packets") >= count, f"frames on {interface}")
        assert self.statistic(interface, "rx_packets") == count

    def finish(self):
        """Asserts that no rule was broken, and that no frame came but those that were taken."""
        self.session.process.finish()
        assert {wire.name: wire.rest() for wire in self.wires} == {
            wire.name: [] for wire in self.wires}


def with_representors(names):
    return f"{PORTS[0]},representor={names}"


def add_rule(prompt, port, pattern, actions, group=0):
    """Returns the id of a new transfer rule."""
    answer = prompt.ask(f"flow create {port} group {group} transfer pattern {pattern} / end "
                        f"actions {actions} / end")
    found = re.search(r"Flow rule #(\d+) created", answer)
    assert found, answer
    return int(found[1])


def received(prompt, ports):
    return [prompt.number(f"show port stats {port}", "RX-packets") for port in range(ports)]

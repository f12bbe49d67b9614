# SPDX-License-Identifier: BSD-3-Clause
"""Drives DPDK's stock mlx5 driver through test/model/script, and builds frames for it."""

import json
import random

from harness import PORTS, eal
from scapy.contrib.geneve import GENEVE
from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import GRE, Ether
from scapy.layers.vxlan import VXLAN

PORT_MAC = "02:00:00:00:08:00"
MODELS = ("cx4lx", "cx5", "cx6dx", "cx7", "bf2", "bf3")
TUNNELS = ("vxlan", "gre", "geneve")


def ether(dst=PORT_MAC):
    return Ether(dst=dst, src="02:00:00:00:00:99")


def ip(version=4, host=1, **fields):
    if version == 4:
        return IP(src=f"10.1.2.{host}", dst="10.200.3.4", **fields)
    return IPv6(src=f"2001:db8::{host}", dst="2001:db8:77::4", **fields)


def tunnel(kind, version=4, vni=0x123456):
    """The headers up to the inner IP header. GRE carries `vni` in its key field."""
    outer = ether() / ip(version, host=9)
    if kind == "gre":
        return outer / GRE(key_present=1, key=vni)
    if kind == "vxlan":
        return outer / UDP(sport=5000, dport=4789, chksum=0) / VXLAN(flags=8, vni=vni) / ether()
    return outer / UDP(sport=5000, dport=6081, chksum=0) / GENEVE(vni=vni, proto=0x6558) / ether()


def noise(length):
    return random.Random(length).randbytes(length)


def padded(frame):
    return bytes(frame).ljust(60, b"\0")


def word(value):
    if isinstance(value, (list, tuple)):
        return ",".join(map(str, value))
    return value if isinstance(value, (str, int)) else bytes(value).hex()


class Script:
    """Each method call adds a line: script.inject(frame=...) and so on."""

    def __init__(self, **start):
        self.lines = []
        self.start(**start)

    def __getattr__(self, verb):
        def add(**values):
            self.lines.append(" ".join([verb, *(f"{k}={word(v)}" for k, v in values.items())]))
        return add

    def deliver(self, frames):
        for frame in frames:
            self.inject(frame=frame)
        self.receive()

    def run(self, mlxk, devargs="", options=(), strict=True):
        """Returns the results after that of `start`, which goes to self.rx_path."""
        device = ",".join(filter(None, [PORTS[0], devargs]))
        self.process = mlxk.sim(mlxk.build / "test/model/sim-script", *eal(device, cores=1),
                                options=["--wire", "loopback", *options], strict=strict,
                                input="".join(line + "\n" for line in self.lines))
        assert "driver: mlx5_pci" in self.process.stderr
        started, *results = [json.loads(line) for line in self.process.stdout.splitlines()]
        self.rx_path = started["rx_path"]
        return results


def frames_of(mbufs):
    return [bytes.fromhex(mbuf["frame"]) for mbuf in mbufs]


def has(mbuf, flag):
    return f"RTE_MBUF_F_RX_{flag}" in mbuf["flags"].split()

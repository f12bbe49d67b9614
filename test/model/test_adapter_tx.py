# SPDX-License-Identifier: BSD-3-Clause
"""The stock driver sends through the software adapter; scapy says what must reach the wire."""

import re

import pytest
from adapter_script import MODELS, TUNNELS, Script, ether, ip, noise, padded, tunnel
from harness import PORTS, eal
from scapy.layers.inet import IP, TCP, UDP, IPOption_NOP
from scapy.layers.l2 import Dot1Q

CHECKSUMS = ["ipv4_cksum", "udp_cksum", "tcp_cksum", "multi_segs"]
TUNNEL_OFFLOADS = [*CHECKSUMS, "outer_ipv4_cksum", "tcp_tso"]


class Sender(Script):
    """Keeps each packet's expected frames beside it."""

    def __init__(self, **start):
        super().__init__(**start)
        self.expected = []

    def add(self, frame, *expected, **how):
        self.send(frame=frame, **how)
        self.expected += [padded(one).hex() for one in expected]

    def check(self, mlxk, devargs="", options=()):
        self.flush()
        assert self.run(mlxk, devargs, options) == [self.expected]


def spoiled(frame):
    """The same frame with wrong checksums, apart from a tunnel's UDP checksum of 0."""
    frame = frame.copy()
    for layer in frame.iterpayloads():
        if type(layer) in (IP, TCP, UDP) and layer.chksum is None:
            layer.chksum = 0x1234
    return frame


def offload_words(outer, l3, kind=None):
    """The mbuf's fields for a frame made of the headers `outer`, then the IP packet `l3`."""
    l4 = l3.payload
    flags = [f"IPV{l3.version}", f"{l4.name}_CKSUM", *(["IP_CKSUM"] if l3.version == 4 else [])]
    words = dict(l2=len(outer), l3=len(l3) - len(l4), l4=len(l4) - len(l4.payload))
    if kind:
        version = outer.payload.version
        outer_l3 = len(outer.payload) - len(outer.payload.payload)
        flags += [f"TUNNEL_{kind.upper()}", f"OUTER_IPV{version}"]
        flags += ["OUTER_IP_CKSUM"] if version == 4 else []
        words.update(outer_l2=14, outer_l3=outer_l3, l2=len(outer) - 14 - outer_l3)
    return dict(words, flags=flags)


def add_tso(sender, outer, l3, size, mss, kind=None, **how):
    payload = noise(size)
    whole = l3 / TCP(seq=0xfffffc00, flags="APFC") / payload
    segments = []
    for number, at in enumerate(range(0, size, mss)):
        flags = "A" + ("C" if not at else "") + ("PF" if at + mss >= size else "")
        tcp = TCP(seq=(0xfffffc00 + at) % 2**32, flags=flags)
        segment = outer / l3 / tcp / payload[at:at + mss]
        for layer in segment.iterpayloads():
            if type(layer) is IP:
                layer.id += number
        segments.append(segment)
    words = offload_words(outer, whole, kind)
    words["flags"].append("TCP_SEG")
    sender.add(spoiled(outer / whole), *segments, mss=mss, **words, **how)


def unknown_tunnel(version):
    return ether() / ip(version) / UDP(sport=1, dport=2, chksum=0) / noise(12)


@pytest.mark.parametrize("devargs, options", [
    *[("", ["--model", model]) for model in MODELS],
    ("txq_mpw_en=0", []),
    ("txqs_min_inline=0", []),
    ("txqs_min_inline=0,txq_mpw_en=0,txq_inline_max=700", []),
    ("sq_db_nc=1", []),
    ("", ["--set", "blueflame=0"]),
    ("", ["--set", "min_inline=l2"]),
    ("", ["--set", "min_inline=l4"])])
def test_plain_multi_segment_and_tagged_frames(mlxk, devargs, options):
    sender = Sender(tx=["multi_segs", "vlan_insert"], descriptors=64)
    header = bytes(ether() / ip() / UDP())
    for i, size in enumerate([0, 18, 22, 60, 200, 246, 900, 1472] * 40):
        frame = header + noise(size)
        if i % 7 == 3:
            sender.add(frame, frame[:12] + b"\x81\x00\xa0\x07" + frame[12:], flags=["VLAN"],
                       vlan=0xa007)
        else:
            sender.add(frame, frame, **(dict(pieces=[30, 5, 121]) if i % 11 == 5 else {}))
    sender.check(mlxk, devargs, options)


@pytest.mark.parametrize("model", ["cx4lx", "cx6dx"])
def test_checksums_and_tso(mlxk, model):
    sender = Sender(tx=[*CHECKSUMS, "tcp_tso"])
    for outer in (ether(), ether() / Dot1Q(vlan=4)):
        for l3 in (ip(), ip(6), ip(options=[IPOption_NOP()] * 12)):
            for packet in (l3 / l4 / noise(size) for l4 in (TCP(), UDP()) for size in (0, 333)):
                sender.add(spoiled(outer / packet), outer / packet, **offload_words(outer, packet))
            add_tso(sender, outer, l3, 1000, 1000)
            add_tso(sender, outer, l3, 4001, 1000, pieces=[100, 1500])
    add_tso(sender, ether(), ip(), 60000, 1448)
    untouched = spoiled(ether() / ip() / UDP())
    sender.add(untouched, untouched)
    sender.check(mlxk, options=["--model", model])


@pytest.mark.parametrize("kind", [*TUNNELS, "udp"])
def test_checksums_and_tso_in_tunnels(mlxk, kind):
    """The card does not know the last kind, so the driver tells it where the headers are."""
    sender = Sender(tx=[*TUNNEL_OFFLOADS, f"{kind}_tnl_tso"])
    for version in (4, 6):
        outer = unknown_tunnel(version) if kind == "udp" else tunnel(kind, version)
        for l3 in (ip(id=0xfff0), ip(6)):
            for packet in (l3 / l4 / noise(101) for l4 in (TCP(), UDP())):
                sender.add(spoiled(outer / packet), outer / packet,
                           **offload_words(outer, packet, kind))
            add_tso(sender, outer, l3, 3500, 1000, kind)
    sender.check(mlxk)


def test_the_driver_recovers_from_a_failed_queue(mlxk):
    frames = [padded(ether() / noise(50 + i)) for i in range(8)]
    script = Script()
    for _ in range(3):
        for frame in frames:
            script.send(frame=frame)
        script.flush()
    script.stats()
    first, _, last, stats = script.run(mlxk, "txq_mpw_en=0,max_dump_files_num=0",
                                       options=["--fault", "tx=3"])
    assert first == [frame.hex() for frame in frames[:2]]
    assert last == [frame.hex() for frame in frames]
    assert stats["tx_errors"] == 6


@pytest.mark.parametrize("devargs", ["", ",rx_vec_en=0"])
def test_stock_testpmd_forwards_past_the_16_bit_indexes(mlxk, devargs):
    """Here the adapter's own thread serves the queues."""
    def forwarded():
        counts = re.findall(r"RX-packets: (\d+)", testpmd.stdout)
        return len(counts) > 1 and min(map(int, counts[-2:])) > 1 << 17

    testpmd = mlxk.start_sim("stdbuf", "-oL", "dpdk-testpmd",
                             *eal(*(port + devargs for port in PORTS)), "--", "--tx-first",
                             "--burst=128", "--total-num-mbufs=4096", "--stats-period=1")
    testpmd.wait_until(forwarded, "forwarding")
    testpmd.signal(2)
    testpmd.finish(status=None)
    assert testpmd.returncode in (0, 128 + 2, -2), testpmd
    assert "broken rule" not in testpmd.stderr

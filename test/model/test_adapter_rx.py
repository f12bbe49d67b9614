# SPDX-License-Identifier: BSD-3-Clause
"""The stock driver judges what the software adapter does with the frames that it receives."""

import random
import socket
import struct
import time
import zlib

import pytest
from adapter_script import (MODELS, TUNNELS, Script, ether, frames_of, has, ip, noise, padded,
                            tunnel)
from releases import FILTERING, by_dpdk
from scapy.layers.inet import ICMP, TCP, UDP, IPOption_NOP
from scapy.layers.inet6 import ICMPv6EchoRequest, IPv6ExtHdrFragment, IPv6ExtHdrHopByHop
from scapy.layers.l2 import ARP, Dot1Q
from sim_session import EXACT_COUNTS

RSS_KEY, OTHER_RSS_KEY = noise(40), noise(41)[:40]
MPRQ = "mprq_en=1,rxqs_min_mprq=1"
PATHS = {"Vector": "", "Scalar": "rx_vec_en=0"}


def udp(length, port=7):
    return bytes(ether() / ip() / UDP(sport=port, dport=port) / noise(length - 42))


def hash_input(l3):
    family = socket.AF_INET if l3.version == 4 else socket.AF_INET6
    addresses = socket.inet_pton(family, l3.src) + socket.inet_pton(family, l3.dst)
    l4 = l3.payload
    return addresses + (struct.pack("!HH", l4.sport, l4.dport) if type(l4) in (TCP, UDP) else b"")


def ip_packets():
    return [ip(version, host) / l4 for version in (4, 6) for host in range(1, 6)
            for l4 in (TCP(sport=host, dport=80), UDP(sport=900 + host, dport=9), b"no ports")]


def check_hashes(mbufs, frames, hashes, table):
    got = {bytes.fromhex(mbuf["frame"]): (mbuf["hash"], mbuf["queue"]) for mbuf in mbufs}
    assert got == {padded(f): (h, table[h % len(table)]) for f, h in zip(frames, hashes)}


@pytest.mark.parametrize("devargs, path", [
    ("", "Vector"), ("rx_vec_en=0", "Scalar"), ("rxq_cqe_comp_en=0", "Vector"),
    (f"{MPRQ},rx_vec_en=0,mprq_log_stride_size=8,mprq_log_stride_num=6", "Multi-Packet"),
    (f"{MPRQ},rx_vec_en=0,mprq_log_stride_size=8,rxq_cqe_comp_en=2", "Multi-Packet"),
    (MPRQ, "MPRQ Vector")])
def test_ragged_traffic_arrives_whole_and_in_order(mlxk, devargs, path):
    choice = random.Random(1)
    sizes = [udp(size) for size in (60, 64, 65, 200, 257, 700, 1514)]
    bursts = [choice.choices(sizes, k=choice.randint(1, 100)) for _ in range(30)]
    script = Script(descriptors=1024 if "mprq" in devargs else 256)
    for burst in bursts:
        script.deliver(burst)
    script.stats()
    *received, stats = script.run(mlxk, devargs)
    assert path in script.rx_path
    assert [frames_of(mbufs) for mbufs in received] == bursts
    total = sum(map(len, bursts))
    if "comp_en=0" in devargs:
        assert stats["compressed"] == 0
    else:
        assert total / 2 < stats["compressed"] < total


@pytest.mark.parametrize("path", PATHS)
def test_types_and_checksums(mlxk, path):
    v4, v6 = "L3_IPV4_EXT_UNKNOWN", "L3_IPV6_EXT_UNKNOWN"
    cases = [
        (ARP(psrc="10.0.0.1", hwsrc="02:00:00:00:00:99"), None, None, False, False),
        (ip() / TCP(flags="S"), v4, "L4_TCP", True, True),
        (ip() / TCP(flags="A"), v4, "L4_TCP", True, True),
        (ip() / TCP(flags="A") / noise(301), v4, "L4_TCP", True, True),
        (ip() / TCP(chksum=1), v4, "L4_TCP", True, False),
        (ip(chksum=1) / UDP(), v4, "L4_UDP", False, True),
        (ip() / UDP(chksum=0), v4, "L4_UDP", True, True),
        (ip(options=[IPOption_NOP()] * 8) / UDP() / b"odd", v4, "L4_UDP", True, True),
        (Dot1Q(vlan=3) / ip() / UDP(), v4, "L4_UDP", True, True),
        (ip() / ICMP(), v4, "L4_NONFRAG", True, False),
        (ip(flags="MF") / UDP(), v4, "L4_FRAG", True, False),
        (ip(6) / UDP() / noise(33), v6, "L4_UDP", True, True),
        (ip(6) / IPv6ExtHdrHopByHop() / TCP(), v6, "L4_TCP", True, True),
        (ip(6) / IPv6ExtHdrFragment(m=1) / UDP(), v6, "L4_FRAG", True, False),
    ]
    script = Script(rx=["ipv4_cksum", "udp_cksum", "tcp_cksum"])
    script.deliver(ether() / case[0] for case in cases for _ in range(3))
    mbufs, = script.run(mlxk, PATHS[path])
    assert path in script.rx_path
    got = [(*[None if "UNKNOWN" == name[3:] else name for name in mbuf["type"].split()[1:3]],
            has(mbuf, "IP_CKSUM_GOOD"), has(mbuf, "L4_CKSUM_GOOD")) for mbuf in mbufs]
    assert [g[-2:] for g in got] == [case[3:] for case in cases for _ in range(3)]
    assert got[3:] == [case[1:] for case in cases[1:] for _ in range(3)]


@pytest.mark.parametrize("model", MODELS)
def test_rss_equals_dpdks_toeplitz_and_changes_live(mlxk, model):
    packets = ip_packets()
    frames = [ether() / packet for packet in packets]
    script = Script(queues=4, key=RSS_KEY, rx=["rss_hash"])
    script.deliver(frames)
    script.rss(key=OTHER_RSS_KEY)
    script.rss(table=[3, 3, 1, 0])
    script.deliver(frames)
    for rss_key in (RSS_KEY, OTHER_RSS_KEY):
        for packet in packets:
            script.softrss(key=rss_key, input=hash_input(packet))
    before, after, *hashes = script.run(mlxk, options=["--model", model])
    check_hashes(before, frames, hashes[:len(frames)], [0, 1, 2, 3])
    check_hashes(after, frames, hashes[len(frames):], [3, 3, 1, 0])


@pytest.mark.parametrize("kind", TUNNELS)
def test_inner_rss_types_and_checksums(mlxk, kind):
    packets = ip_packets() + [ip(host=77) / UDP(chksum=1)]
    frames = [tunnel(kind) / packet for packet in packets]
    script = Script(queues=4, key=OTHER_RSS_KEY, rx=["rss_hash", "ipv4_cksum", "udp_cksum"])
    script.flow(items=["eth", "ipv4", *([] if kind == "gre" else ["udp"]), kind], key=RSS_KEY,
                level=2)
    script.deliver(frames)
    for packet in packets:
        script.softrss(key=RSS_KEY, input=hash_input(packet))
    mbufs, *hashes = script.run(mlxk)
    check_hashes(mbufs, frames, hashes, [0, 1, 2, 3])
    by_frame = dict(zip(frames_of(mbufs), mbufs))
    for frame, packet in zip(frames, packets):
        mbuf = by_frame[padded(frame)]
        l4 = {TCP: "TCP", UDP: "UDP"}.get(type(packet.payload), "NONFRAG")
        assert {"L3_IPV4_EXT_UNKNOWN", f"INNER_L3_IPV{packet.version}_EXT_UNKNOWN",
                f"INNER_L4_{l4}"} <= set(mbuf["type"].split())
        assert has(mbuf, "L4_CKSUM_GOOD") == (l4 != "NONFRAG" and packet is not packets[-1])


@pytest.mark.parametrize("path", PATHS)
def test_vlan_strip_changes_live(mlxk, path):
    tags = [None, 5, 5, 5, 0xa009, None, None, 5] * 4
    inner = ip() / UDP() / noise(30)
    frames = [ether() / (Dot1Q(prio=t >> 13, vlan=t & 0xfff) / inner if t else inner) for t in tags]
    script = Script(rx=["vlan_strip"])
    script.deliver(frames)
    script.strip(on=0)
    script.deliver(frames)
    stripped, kept = script.run(mlxk, PATHS[path])
    assert frames_of(stripped) == [bytes(ether() / inner)] * len(tags)
    assert [m["vlan"] if has(m, "VLAN_STRIPPED") else None for m in stripped] == tags
    assert frames_of(kept) == [bytes(frame) for frame in frames]


@pytest.mark.parametrize("mini_cqe_format, path", [
    (1, "Vector"), (3, "Vector"), (1, "Scalar"), (2, "Scalar"), (3, "Scalar"), (4, "Vector"),
    *by_dpdk({"22.11": [], "24.11": [(4, "Scalar")]})])
def test_marks_and_types_in_each_mini_cqe_format(mlxk, mini_cqe_format, path):
    """The stock vector code cannot judge format 2, nor the scalar code of 22.11.11 format 4.

    The first carries a packet's flags over to the one four places on. The second reads the headers
    from byte 1 of a mini-CQE: later releases have mended that to byte 0.
    """
    marks = {1: 7, 2: 0xabcdef}
    script = Script()
    for port, mark in marks.items():
        script.flow(items=["eth", "ipv4", f"udp:0000{port:04x}:0000ffff"], mark=mark, queue=0)
    choice = random.Random(2)
    ports = [port for _ in range(40) for port in [choice.randint(0, 3)] * choice.randint(1, 5)]
    frames = [udp(60 + i, port) if port else padded(ether() / ip() / TCP() / noise(i))
              for i, port in enumerate(ports)]
    script.deliver(frames)
    script.stats()
    mbufs, stats = script.run(mlxk, f"rxq_cqe_comp_en={mini_cqe_format},{PATHS[path]}".strip(","),
                              options=["--set", "compression=full"])
    assert frames_of(mbufs) == frames
    assert [m["mark"] if has(m, "FDIR_ID") else None for m in mbufs] == list(map(marks.get, ports))
    assert ["L4_UDP" in m["type"] for m in mbufs] == list(map(bool, ports))
    assert stats["compressed"] > len(frames) / 2


def test_rules_match_each_kind_of_header(mlxk):
    def ipv4(at, value):
        return f"ipv4:{'00' * at}{value}:{'00' * at}{'ff' * (len(value) // 2)}"

    inner = ip() / UDP()
    cases = [  # Items, a frame that they match, and one that they nearly match.
        (["eth:020000000a01:ffffffffffff"], ether("02:00:00:00:0a:01") / inner, ether() / inner),
        (["eth", "vlan:0005:0fff"], ether() / Dot1Q(vlan=5) / inner,
         ether() / Dot1Q(vlan=6) / inner),
        (["eth", ipv4(12, "0a010221")], ether() / ip(host=0x21), ether() / ip(host=0x22)),
        (["eth", ipv4(1, "b9")], ether() / ip(tos=0xb9), ether() / ip(tos=0xb8)),
        (["eth", ipv4(8, "03")], ether() / ip(ttl=3), ether() / ip(ttl=4)),
        (["eth", "ipv6:00012345:000fffff"], ether() / ip(6, fl=0x12345), ether() / ip(6, fl=1)),
        (["eth", f"ipv6:{'00' * 23}42:{'00' * 23}ff"], ether() / ip(6, 42), ether() / ip(6, 43)),
        (["eth", "ipv4", f"tcp:0016{'00' * 11}02:ffff{'00' * 11}12"],
         ether() / ip() / TCP(sport=22, flags="S"), ether() / ip() / TCP(sport=22, flags="SA")),
        (["eth", "ipv4", "icmp:0301:ffff"], ether() / ip() / ICMP(type=3, code=1),
         ether() / ip() / ICMP(type=3, code=2)),
        (["eth", "ipv6", "icmp6:8000:ffff"], ether() / ip(6) / ICMPv6EchoRequest(),
         ether() / ip(6) / ICMPv6EchoRequest(code=1)),
        (["eth", "ipv4", "udp", "vxlan:0000000000000700:00000000ffffff00"],
         tunnel("vxlan", vni=7) / inner, tunnel("vxlan", vni=8) / inner),
        (["eth", "ipv4", "udp", "geneve:0000000000000700:00000000ffffff00"],
         tunnel("geneve", vni=7) / inner, tunnel("geneve", vni=8) / inner),
        (["eth", "ipv4", "gre", "gre_key:00000007:ffffffff"],
         tunnel("gre", vni=7) / inner, tunnel("gre", vni=8) / inner),
        (["eth", "ipv4", "udp", "vxlan", "eth", "ipv6", "tcp:000001bb:0000ffff"],
         tunnel("vxlan") / ip(6) / TCP(dport=443), tunnel("vxlan") / ip(6) / UDP(dport=443)),
    ]
    script = Script()
    for mark, (items, _, _) in enumerate(cases):
        script.flow(items=items, mark=mark, queue=0)
    script.deliver(frame for case in cases for frame in case[1:])
    mbufs, = script.run(mlxk)
    assert [m["mark"] if has(m, "FDIR_ID") else None for m in mbufs] == \
        [mark for number in range(len(cases)) for mark in (number, None)]


def test_priorities_drops_and_counters(mlxk):
    script = Script(queues=2)
    script.flow(items=["eth", "ipv4", "udp"], queue=1, priority=1)
    script.flow(items=["eth", "ipv4", "udp:00000035:0000ffff"], count=1, priority=0)
    script.deliver([udp(100, 53), udp(70, 54), udp(200, 53)])
    script.count()
    mbufs, count = script.run(mlxk, options=EXACT_COUNTS)
    assert [(m["queue"], bytes.fromhex(m["frame"])) for m in mbufs] == [(1, udp(70, 54))]
    assert count == [2, 300]


@pytest.mark.parametrize("settings, promiscuous, stranger_arrives", [
    (FILTERING, 0, False), ([], 1, True), (["vf=1"], 1, False), (["vf=1", "trusted=1"], 1, True)])
def test_who_may_be_promiscuous(mlxk, settings, promiscuous, stranger_arrives):
    frames = [padded(ether(*mac) / ip())
              for mac in ([], ["ff:ff:ff:ff:ff:ff"], ["02:00:00:00:0a:01"])]
    script = Script(promiscuous=promiscuous)
    script.deliver(frames)
    mbufs, = script.run(mlxk, options=[word for s in settings for word in ("--set", s)])
    assert frames_of(mbufs) == frames[:3 if stranger_arrives else 2]


def test_scatter_and_the_mtu(mlxk):
    frames = [udp(size) for size in (64, 2048, 2049, 8000, 9018)]
    script = Script(rx=["scatter"], mtu=9000)
    script.deliver([udp(9019), *frames])
    mbufs, = script.run(mlxk)
    assert frames_of(mbufs) == frames
    assert [mbuf["segments"] for mbuf in mbufs] == [1, 1, 2, 4, 5]


def test_a_frame_too_long_for_its_buffer_spares_the_queue(mlxk):
    script = Script()
    script.mtu(bytes=4000)
    script.deliver([udp(64), udp(3000), udp(65), udp(66)])
    script.deliver([udp(67)])
    first, second = script.run(mlxk, "rx_vec_en=0", strict=False)
    assert "length error" in script.process.stderr
    assert frames_of(first + second) == [udp(64), udp(65), udp(66), udp(67)]


def test_the_kept_fcs_is_the_frames_crc(mlxk):
    frames = [udp(60), udp(333)]
    script = Script(rx=["keep_crc"])
    script.deliver(frames)
    mbufs, = script.run(mlxk)
    assert frames_of(mbufs) == frames
    assert [m["after"] for m in mbufs] == [struct.pack("<I", zlib.crc32(f)).hex() for f in frames]


@pytest.mark.parametrize("options", [[], ["--model", "cx5"]])
def test_timestamps_lie_between_readings_of_the_clock(mlxk, options):
    script = Script(rx=["timestamp"])
    script.stats()
    script.deliver([udp(64)])
    script.stats()
    before, (mbuf,), after = script.run(mlxk, options=options)
    assert 0 < before["clock"] < mbuf["timestamp"] < after["clock"]


def test_real_time_stamps_tell_the_time(mlxk):
    script = Script(rx=["timestamp"])
    script.deliver([udp(64)])
    start = time.time()
    (mbuf,), = script.run(mlxk, options=["--set", "timestamps=real"])
    assert start <= mbuf["timestamp"] / 1e9 <= time.time()


def test_frames_that_find_no_buffer_are_missed(mlxk):
    script = Script(descriptors=64)
    script.deliver([udp(64)] * 100)
    script.stats()
    mbufs, stats = script.run(mlxk, "rx_vec_en=0")
    assert (len(mbufs), stats["missed"]) == (64, 36)


@pytest.mark.parametrize("path", PATHS)
def test_the_driver_recovers_from_a_failed_queue(mlxk, path):
    frames = [udp(60 + i) for i in range(8)]
    script = Script()
    script.deliver(frames)
    for _ in range(3):
        script.receive()
    script.deliver(frames)
    *before, after = script.run(mlxk, f"max_dump_files_num=0,{PATHS[path]}".strip(","),
                                options=["--fault", "rx=3"])
    assert frames_of(sum(before, [])) == frames[:2]
    assert frames_of(after) == frames


def test_queues_restart(mlxk):
    frames = [udp(60 + i) for i in range(40)]
    script = Script()
    for _ in range(2):
        script.deliver(frames)
        for frame in frames:
            script.send(frame=frame)
        script.flush()
        script.restart_queues()
    rx1, tx1, rx2, tx2 = script.run(mlxk, "rx_vec_en=0")
    assert frames_of(rx1) == frames_of(rx2) == frames
    assert tx1 == tx2 == [frame.hex() for frame in frames]

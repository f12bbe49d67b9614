# SPDX-License-Identifier: BSD-3-Clause
"""What rdma-core writes for the stock driver's groups finds the right rule on the software adapter.

Each kind of pattern has a group with enough rules to be hashed. A rule writes its number into the
frame's source address, and a frame that matches none stays as it is.
"""

import pytest
from adapter_script import PORT_MAC, Script, ether, has, ip, padded, tunnel
from flow_cases import TUNNEL_ITEMS, mac
from flow_script import forwarded, rule
from scapy.layers.inet import ICMP, IP, TCP, UDP
from scapy.layers.inet6 import ICMPv6EchoRequest, IPv6
from scapy.layers.l2 import Dot1AD, Dot1Q, Ether

RULES, MISSES = 20, 8
MANY = 10000
VXLAN = "eth / ipv4 / udp / vxlan / "


def eth(**fields):
    return Ether(**{"dst": PORT_MAC, "src": "02:01:00:00:00:00", **fields})


def v4(**fields):
    return IP(**{"src": "10.0.0.1", "dst": "10.0.0.2", **fields})


def v6(**fields):
    return IPv6(**{"src": "1::1", "dst": "2::2", **fields})


# A pattern and its frame, for each value. These also serve inside a tunnel.
HEADERS = [
    lambda v: (f"eth dst is {mac(v)}", eth(dst=mac(v)) / v4()),
    lambda v: (f"eth src is {mac(v)}", eth(src=mac(v)) / v4()),
    lambda v: (f"eth dst is {mac(v % 7)} src is {mac(v // 7)} / ipv6",
               eth(dst=mac(v % 7), src=mac(v // 7)) / v6()),
    lambda v: (f"eth type is {0x9000 + v}", eth(type=0x9000 + v)),
    lambda v: (f"eth / vlan tci is {v * 1021}",
               eth() / Dot1Q(prio=v * 1021 >> 13, id=v * 1021 >> 12 & 1, vlan=v * 1021 & 0xfff)),
    lambda v: (f"eth / ipv4 src is 10.{v % 7}.0.1 dst is 10.0.{v // 7}.2",
               eth() / v4(src=f"10.{v % 7}.0.1", dst=f"10.0.{v // 7}.2")),
    lambda v: (f"eth / ipv4 dst spec 10.{v}.0.0 dst mask 255.255.240.0",
               eth() / v4(dst=f"10.{v}.15.{v}")),
    lambda v: (f"eth / ipv4 tos is {v * 5}", eth() / v4(tos=v * 5)),
    lambda v: (f"eth / ipv4 ttl is {v}", eth() / v4(ttl=v)),
    lambda v: (f"eth / ipv4 proto is {140 + v}", eth() / v4(proto=140 + v)),
    lambda v: (f"eth / ipv4 / udp src is {v % 7} dst is {v // 7}",
               eth() / v4() / UDP(sport=v % 7, dport=v // 7)),
    lambda v: (f"eth / ipv4 / tcp flags is {v * 5}", eth() / v4() / TCP(flags=v * 5)),
    lambda v: (f"eth / ipv6 src is {v % 7}::1 dst is 2::{v // 7}",
               eth() / v6(src=f"{v % 7}::1", dst=f"2::{v // 7}")),
    lambda v: (f"eth / ipv6 tc is {v % 7 * 37} hop is {v // 7}",
               eth() / v6(tc=v % 7 * 37, hlim=v // 7)),
    lambda v: (f"eth / ipv6 flow is {v * 20000}", eth() / v6(fl=v * 20000)),
    lambda v: (f"eth / ipv6 / tcp src is {v % 7} dst is {v // 7} flags is 2",
               eth() / v6() / TCP(sport=v % 7, dport=v // 7)),
]
OTHERS = [
    lambda v: (f"eth / vlan vid is {v} has_more_vlan is 1", eth() / Dot1AD(vlan=v) / Dot1Q()),
    lambda v: (f"eth / ipv4 / icmp type is 8 code is {v % 7} ident is {v // 7}",
               eth() / v4() / ICMP(code=v % 7, id=v // 7)),
    lambda v: (f"eth / ipv6 / icmp6 type is 128 code is {v}",
               eth() / v6() / ICMPv6EchoRequest(code=v)),
    lambda v: (f"eth / ipv4 / udp / vxlan vni is {v << 9}", tunnel("vxlan", vni=v << 9) / ip()),
    lambda v: (f"eth / ipv4 / udp / geneve vni is {v << 9}", tunnel("geneve", vni=v << 9) / ip()),
    lambda v: (f"eth / ipv4 / gre / gre_key value is {v << 9}", tunnel("gre", vni=v << 9) / ip()),
]


def in_vxlan(kind):
    def inner(value):
        pattern, frame = kind(value)
        outer = tunnel("vxlan")
        outer["VXLAN"].remove_payload()
        return VXLAN + pattern, outer / frame
    return inner


def numbering(group, pattern, number):
    return rule(f"group {group} ingress", pattern,
                f"set_mac_src mac_addr 06:00:00:00:00:{number:02x} / queue index 0")


def numbered(frame, number):
    return frame[:6] + b"\6\0\0\0" + number.to_bytes(2, "big") + frame[12:]


def test_each_lookup_type_is_hashed_and_compared(mlxk):
    """The root tells the groups apart by the first two bytes of the frame's source."""
    commands, frames, expected = [], [], []
    for group, kind in enumerate([*HEADERS, *OTHERS, *TUNNEL_ITEMS, *map(in_vxlan, HEADERS)], 1):
        prefix = f"02:{group:02x}"
        commands += [rule("ingress", f"eth src spec {prefix}:00:00:00:00 "
                          "src mask ff:ff:00:00:00:00", f"jump group {group}"),
                     rule(f"group {group} priority 1 ingress", "eth", "queue index 0")]
        for value in range(1, 1 + RULES + MISSES):
            pattern, frame = kind(value)
            if not pattern.startswith(VXLAN):
                pattern = pattern.replace("src is 02:01", f"src is {prefix}")
            frame.src = prefix + frame.src[len(prefix):]
            frames.append(padded(frame))
            commands += [numbering(group, pattern, value)] * (value <= RULES)
            expected.append((pattern,
                             numbered(frames[-1], value) if value <= RULES else frames[-1]))
    stock, seen = forwarded(mlxk, commands, frames)
    stock.quit()
    assert [pattern for (pattern, frame), one in zip(expected, seen, strict=True)
            if frame != one] == []


@pytest.mark.parametrize("writes", ["prompt", "late"])
def test_late_writes_wait_until_later_ones_ask_for_a_completion(mlxk, writes):
    """The stock driver does not sync. Each rule is followed by its frame, and at last by all."""
    script = Script()
    script.flow(items="eth,ipv4", jump=1)
    script.flow(group=1, priority=1, items="eth", queue=0)
    for port in range(1, 2 * RULES + 1):
        script.flow(group=1, items=f"eth,ipv4,udp:0000{port:04x}:0000ffff", mark=port, queue=0)
        script.deliver([padded(ether() / ip() / UDP(dport=port))])
    script.deliver(padded(ether() / ip() / UDP(dport=port)) for port in range(1, RULES + 1))
    *each, at_last = script.run(mlxk, options=["--set", f"ste_writes={writes}"])
    at_once = [bool(mbufs) and has(mbufs[0], "FDIR_ID") for mbufs in each]
    assert all(at_once) == (writes == "prompt") and any(at_once)
    assert [mbuf["mark"] for mbuf in at_last] == list(range(1, RULES + 1))


def test_a_table_grows_to_ten_thousand_rules(mlxk):
    script = Script()
    script.flow(items="eth,ipv4", jump=1)
    for port in range(1, MANY + 1):
        script.flow(group=1, items=f"eth,ipv4,udp:0000{port:04x}:0000ffff", mark=port, queue=0)
    frame = padded(ether() / ip() / UDP(chksum=0))
    for first in range(0, MANY + 100, 100):
        script.deliver(frame[:36] + port.to_bytes(2, "big") + frame[38:]
                       for port in range(first, first + 100))
    marks = [mbuf["mark"] for mbufs in script.run(mlxk) for mbuf in mbufs]
    assert marks == list(range(1, MANY + 1))

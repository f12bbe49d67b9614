# SPDX-License-Identifier: BSD-3-Clause
"""The stock driver's rules change frames on the software adapter just as scapy builds them."""

from collections import namedtuple

import pytest
from adapter_script import PORT_MAC, noise
from scapy.contrib.geneve import GENEVE
from scapy.layers.inet import IP, TCP, UDP, IPOption_NOP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import GRE, Dot1AD, Dot1Q, Ether
from scapy.layers.vxlan import VXLAN
from sim_session import Stock
from stock_rules import forwarded, rule

# The pattern follows `eth src is SOURCE`. `after` is None if the frame is dropped.
Case = namedtuple("Case", "way pattern actions before after setup in_root", defaults=[(), True])
SOURCE, OTHER, THIRD = "02:01:00:00:00:{:02x}", "06:05:04:03:02:01", "08:09:0a:0b:0c:0d"
DATA = noise(41)
OUTER_MACS = f"eth dst is {PORT_MAC} src is {OTHER}"
OUTER_V4 = "ipv4 src is 1.1.1.1 dst is 2.2.2.2 ttl is 64"


def eth(**fields):
    """The test gives each case a source address in place of this one."""
    return Ether(**{"dst": PORT_MAC, "src": SOURCE.format(0), **fields})


def v4(**fields):
    return IP(**{"src": "10.1.2.3", "dst": "10.200.3.4", "tos": 0x0d, **fields})


def v6(**fields):
    return IPv6(**{"src": "2001:db8::1", "dst": "2001:db8:7::4", "tc": 0x0d, "fl": 77, **fields})


def tcp(**fields):
    return TCP(**{"sport": 1000, "dport": 2000, "seq": 2**32 - 2, "ack": 3, **fields}) / DATA


def udp(**fields):
    return UDP(**{"sport": 1000, "dport": 2000, **fields}) / DATA


def copy(to, source, width):
    return f"modify_field op set dst_type {to} src_type {source} width {width}"


def rewrites():
    def changed(l3, l4, actions, l3_fields, l4_fields=(), in_root=True):
        pattern = f"/ ip{l3.__name__} / {l4.__name__}"
        return [Case(way, pattern, actions, eth() / l3() / l4(),
                     eth() / l3(**l3_fields) / l4(**dict(l4_fields)), in_root=in_root)
                for way in ("ingress", "egress")]

    for l4 in tcp, udp:
        yield from changed(v4, l4, "set_ipv4_src ipv4_addr 9.8.7.6 / set_tp_dst port 65535 / "
                           "set_ipv4_dst ipv4_addr 5.4.3.2", {"src": "9.8.7.6", "dst": "5.4.3.2"},
                           {"dport": 65535})
        yield from changed(v6, l4, "set_ipv6_src ipv6_addr 1:2:3:4:5:6:7:8 / set_tp_src port 7 / "
                           "set_ipv6_dst ipv6_addr 9:a:b:c:d:e:f:10",
                           {"src": "1:2:3:4:5:6:7:8", "dst": "9:a:b:c:d:e:f:10"}, {"sport": 7})
    yield from changed(v4, udp, "dec_ttl / set_ipv4_dscp dscp_value 42", {"ttl": 63, "tos": 0xa9})
    yield from changed(v6, udp, "dec_ttl / set_ipv6_dscp dscp_value 42", {"hlim": 63, "tc": 0xa9})
    yield from changed(v4, tcp, "set_ttl ttl_value 200", {"ttl": 200})
    yield from changed(v6, tcp, "set_ttl ttl_value 200", {"hlim": 200})
    yield from changed(v4, tcp, "inc_tcp_seq value 5 / dec_tcp_ack value 4", {},
                       {"seq": 3, "ack": 2**32 - 1})
    yield from changed(v4, tcp, copy("tcp_port_src", "tcp_port_dst", 16), {}, {"sport": 2000},
                       in_root=False)
    # The driver counts these offsets from the top bit.
    yield from changed(v4, udp, copy("ipv4_dst dst_offset 8", "ipv4_src src_offset 16", 8),
                       {"dst": "10.2.3.4"}, in_root=False)
    yield Case("ingress", "", f"set_mac_src mac_addr {OTHER} / set_mac_dst mac_addr {THIRD}",
               eth() / v4() / udp(), eth(src=OTHER, dst=THIRD) / v4() / udp())
    # UDP's "no checksum" stays; a VLAN tag and IP options move the fields.
    options = {"options": [IPOption_NOP()] * 4}
    yield Case("ingress", "/ vlan / ipv4 / udp", "set_tp_src port 7",
               eth() / Dot1Q() / v4(**options) / udp(chksum=0),
               eth() / Dot1Q() / v4(**options) / udp(chksum=0, sport=7))


def vlans():
    inner = v4() / udp()
    tagged = eth() / Dot1Q(vlan=5, prio=3) / inner
    push = "of_push_vlan ethertype {:#x} / of_set_vlan_vid vlan_vid 9 / of_set_vlan_pcp vlan_pcp 6"
    for way in "ingress", "egress":
        yield Case(way, "/ vlan vid is 5", "of_set_vlan_vid vlan_vid 4000", tagged,
                   eth() / Dot1Q(vlan=4000, prio=3) / inner)
    yield Case("ingress", "/ vlan", "of_pop_vlan", tagged, eth() / inner, in_root=False)
    yield Case("egress", "", push.format(0x8100), eth() / inner,
               eth() / Dot1Q(vlan=9, prio=6) / inner, in_root=False)
    yield Case("egress", "/ vlan", push.format(0x88a8), tagged,
               eth() / Dot1AD(vlan=9, prio=6) / tagged.payload, in_root=False)


def tunnels():
    packet = v4() / tcp()
    frame, bridged = eth() / packet, eth(src=OTHER) / packet
    outer_v4 = eth(src=OTHER) / IP(src="1.1.1.1", dst="2.2.2.2")
    vxlan = UDP(dport=4789, chksum=0) / VXLAN(flags=8, vni=77)
    yield Case("ingress", "/ ipv4 / udp / vxlan vni is 77", "vxlan_decap",
               eth() / v4() / vxlan / bridged, bridged)
    yield Case("ingress", "/ ipv6 / udp / vxlan / eth / ipv4", "vxlan_decap / dec_ttl",
               eth() / v6() / vxlan / bridged, eth(src=OTHER) / v4(ttl=63) / tcp())
    geneve = ["set raw_decap 0 eth / ipv4 / udp / geneve / end_set"]
    yield Case("ingress", "/ ipv4 / udp / geneve", "raw_decap index 0",
               eth() / v4() / UDP(dport=6081) / GENEVE(proto=0x6558) / bridged, bridged, geneve)
    yield Case("ingress", "/ ipv4 / udp", "raw_decap index 0", eth() / v4() / udp(), None, geneve)
    for tag, header in ("", Ether), ("/ vlan tci is 5 inner_type is 0x800", Dot1Q):
        yield Case("ingress", "/ ipv4 / gre", "raw_decap index 0 / raw_encap index 0",
                   eth() / v4() / GRE() / packet,
                   bridged if header is Ether else eth(src=OTHER) / Dot1Q(vlan=5) / packet,
                   ["set raw_decap 0 eth / ipv4 / gre / end_set",
                    f"set raw_encap 0 {OUTER_MACS} type is {0x8100 if tag else 0x800} {tag} "
                    "/ end_set"])
    set_vxlan = "set vxlan ip-version {} vni 77 udp-src 1 udp-dst 4789 ip-src {} ip-dst {} " \
        f"eth-src {OTHER} eth-dst {PORT_MAC}"
    yield Case("egress", "/ ipv4", "dec_ttl / vxlan_encap", frame,
               outer_v4 / vxlan / eth() / v4(ttl=63) / tcp(),
               [set_vxlan.format("ipv4", "1.1.1.1", "2.2.2.2")])
    yield Case("egress", "", "vxlan_encap", frame,
               eth(src=OTHER) / IPv6(src="1::1", dst="2::2", hlim=255) / vxlan / frame,
               [set_vxlan.format("ipv6", "1::1", "2::2")])
    # For nvgre_encap, the driver of 22.11 leaves the key out.
    yield Case("egress", "", "raw_encap index 0", frame, outer_v4 / GRE(proto=0x6558) / frame,
               [f"set raw_encap 0 {OUTER_MACS} / {OUTER_V4} / gre protocol is 0x6558 / end_set"])
    yield Case("egress", "", "raw_decap index 0 / raw_encap index 0", frame,
               outer_v4 / GRE() / packet,
               ["set raw_decap 0 eth / end_set", f"set raw_encap 0 {OUTER_MACS} / {OUTER_V4} / "
                "gre protocol is 0x800 / end_set"])


def numbered(frame, number):
    frame = frame.copy()
    layer = frame
    while layer:
        if isinstance(layer, Ether) and layer.src == SOURCE.format(0):
            layer.src = SOURCE.format(number)
        layer = layer.payload
    return frame


def adopt_what_the_card_chooses(expected, seen):
    """An encap's IPv4 id and UDP source port."""
    if isinstance(expected.payload, IP):
        expected.payload.id = seen.payload.id
    if isinstance(expected.payload.payload, UDP):
        assert seen.payload.payload.sport >= 0xc000
        expected.payload.payload.sport = seen.payload.payload.sport


@pytest.mark.parametrize("model, group", [("cx5", 0), ("cx6dx", 0), ("cx6dx", 1), ("cx7", 1)])
def test_each_action_gives_the_frame_that_scapy_builds(mlxk, model, group):
    cases = [case for case in [*rewrites(), *vlans(), *tunnels()] if group or case.in_root]
    commands = []
    for number, case in enumerate(cases, 1):
        source = f"eth src is {SOURCE.format(number)}"
        fate = " / queue index 0" if case.way == "ingress" else ""
        commands += [*case.setup, *[rule(case.way, source, "jump group 1")] * group,
                     rule(f"group {group} {case.way}", f"{source} {case.pattern}",
                          case.actions + fate)]
    stock, frames = forwarded(mlxk, commands, [numbered(case.before, number) for number, case in
                                               enumerate(cases, 1)], "--model", model)
    stock.quit()
    kept = [(number, case) for number, case in enumerate(cases, 1) if case.after]
    for (number, case), frame in zip(kept, frames, strict=True):
        expected = numbered(case.after, number)
        if case.way == "egress" and "encap" in case.actions:
            adopt_what_the_card_chooses(expected, Ether(frame))
        assert frame.hex() == bytes(expected).hex(), f"{case.way} {case.pattern} {case.actions}"


@pytest.mark.parametrize("model", ["cx6dx", "cx7"])
def test_registers_lead_from_rule_to_rule_and_through_the_mbuf(mlxk, model):
    """reg_c carries a port to the next group; reg_b carries it to the mbuf, and reg_a back."""
    ports = range(1, 41)
    # The driver looks for the mbuf's field when it starts, and testpmd makes it for this action.
    make_field = "flow validate 0 ingress pattern end actions " \
        "set_meta data 1 mask 1 / jump group 1 / end"
    commands = [rule(f"priority 1 {way}", "eth / ipv4", "jump group 1")
                for way in ("ingress", "egress")]
    for port in ports:
        index = port % 4
        commands += [
            rule("group 1 ingress", f"eth / ipv4 / udp dst is {port}",
                 f"set_tag index {index} data {port << 20} mask 0xffffffff / jump group 2"),
            rule("group 2 ingress", f"tag index is {index} data is {port << 20}",
                 f"set_meta data {port * 0x01020304} mask 0xffffffff / queue index 0"),
            rule(f"group {port % 2} priority 0 egress",
                 f"meta data is {port * 0x01020304} / eth / ipv4", f"set_ttl ttl_value {port}")]
    stock, frames = forwarded(mlxk, commands, [eth() / v4() / udp(dport=port) for port in ports],
                              "--model", model, "--set", "compression=full",
                              before_start=[make_field])
    stock.quit()
    assert frames == [bytes(eth() / v4(ttl=port) / udp(dport=port)) for port in ports]


@pytest.mark.parametrize("setting, has_groups, has_edits", [
    ("sw_steering=v1", True, True), ("sw_steering=none", False, True), ("sys_rawio=0", False, True),
    ("vf=1", False, True), ("force_loopback=0", False, True), ("flow_edits=0", False, False)])
def test_a_property_takes_groups_or_edits_away(mlxk, setting, has_groups, has_edits):
    stock = Stock(mlxk, wires=["loopback"], options=["--set", setting])
    rules = [rule("group 1 ingress", "eth / ipv4", "queue index 0"),
             rule("ingress", "eth / ipv4", "dec_ttl / queue index 0")]
    assert ["created" in stock.ask(line) for line in rules] == [has_groups, has_edits]
    stock.quit()

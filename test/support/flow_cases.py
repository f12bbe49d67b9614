# SPDX-License-Identifier: BSD-3-Clause
"""Each item and action of a rule, in testpmd's words, with frames that scapy builds."""

from collections import namedtuple

from adapter_script import PORT_MAC, noise, padded
from flow_script import rule
from scapy.contrib.geneve import GENEVE
from scapy.contrib.gtp import GTP_U_Header, GTPPDUSessionContainer
from scapy.contrib.mpls import MPLS
from scapy.layers.inet import IP, TCP, UDP, IPOption_NOP
from scapy.layers.inet6 import IPv6
from scapy.layers.ipsec import ESP
from scapy.layers.l2 import GRE, Dot1AD, Dot1Q, Ether
from scapy.layers.vxlan import VXLAN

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


def put(to, value, width):
    return copy(to, f"value src_value {value}", width)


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
    yield from changed(v4, tcp, "dec_tcp_seq value 5 / inc_tcp_ack value 4", {},
                       {"seq": 2**32 - 7, "ack": 7})
    yield from changed(v4, udp, put("ipv4_src", "09080706", 32) + " / " +
                       put("udp_port_dst", "1234", 16), {"src": "9.8.7.6"}, {"dport": 0x1234})
    yield from changed(v6, tcp, put("ipv6_dst", "0009000a000b000c000d000e000f0010", 128) + " / " +
                       put("ipv6_hoplimit", "07", 8), {"dst": "9:a:b:c:d:e:f:10", "hlim": 7})
    yield from changed(v4, tcp, put("tcp_seq_num", "01020304", 32) + " / " +
                       put("ipv4_ttl", "05", 8), {"ttl": 5}, {"seq": 0x01020304})
    yield from changed(v4, tcp, copy("tcp_port_src", "tcp_port_dst", 16), {}, {"sport": 2000},
                       in_root=False)
    # The driver counts these offsets from the top bit.
    yield from changed(v4, udp, copy("ipv4_dst dst_offset 8", "ipv4_src src_offset 16", 8),
                       {"dst": "10.2.3.4"}, in_root=False)
    yield Case("ingress", "", f"set_mac_src mac_addr {OTHER} / set_mac_dst mac_addr {THIRD}",
               eth() / v4() / udp(), eth(src=OTHER, dst=THIRD) / v4() / udp())
    yield Case("egress", "", put("mac_dst", THIRD.replace(":", ""), 48),
               eth() / v4() / udp(), eth(dst=THIRD) / v4() / udp())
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
    nvgre = GRE(key_present=1, key=77 << 8, proto=0x6558)
    yield Case("ingress", "/ ipv4 / nvgre tni is 77", "nvgre_decap", eth() / v4() / nvgre / bridged,
               bridged)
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


def action_cases(in_root=False):
    return [case for case in [*rewrites(), *vlans(), *tunnels()] if case.in_root or not in_root]


def nvgre_encap():
    """The stock driver of 22.11 leaves the key out, and so sends no NVGRE."""
    frame = eth() / v4() / tcp()
    return Case("egress", "", "nvgre_encap", frame,
                eth(src=OTHER) / IP(src="1.1.1.1", dst="2.2.2.2") /
                GRE(key_present=1, key=77 << 8, proto=0x6558) / frame,
                ["set nvgre ip-version ipv4 tni 77 ip-src 1.1.1.1 ip-dst 2.2.2.2 "
                 f"eth-src {OTHER} eth-dst {PORT_MAC}"])


def action_script(cases, group, make=rule):
    """The commands, and the frames to send."""
    commands = []
    for number, case in enumerate(cases, 1):
        source = f"eth src is {SOURCE.format(number)}"
        fate = " / queue index 0" if case.way == "ingress" else ""
        commands += case.setup
        if group:
            commands.append(make(case.way, source, f"jump group {group}"))
        commands.append(make(f"group {group} {case.way}", f"{source} {case.pattern}",
                             case.actions + fate))
    return commands, [numbered(case.before, number) for number, case in enumerate(cases, 1)]


def check_actions(cases, frames):
    kept = [(number, case) for number, case in enumerate(cases, 1) if case.after]
    wrong = []
    for (number, case), frame in zip(kept, frames, strict=True):
        expected = numbered(case.after, number)
        if case.way == "egress" and "encap" in case.actions:
            adopt_what_the_card_chooses(expected, Ether(frame))
        if frame != bytes(expected):
            wrong.append(f"{case.way} {case.pattern} {case.actions}\n"
                         f"  is        {frame.hex()}\n  should be {bytes(expected).hex()}")
    assert not wrong, "\n".join(wrong)


def mac(value):
    return f"02:01:00:00:01:{value:02x}"


def over_udp(port):
    return eth() / v4() / UDP(sport=5000, dport=port)


def gpe(protocol, vni=1):
    return over_udp(4790) / VXLAN(flags=0xc, NextProtocol=protocol, vni=vni)


def gtp(**fields):
    return over_udp(2152) / GTP_U_Header(**{"gtp_type": 255, **fields})


def over_gre(**fields):
    return eth() / v4() / GRE(**fields)


UDP4, GRE4 = "eth / ipv4 / udp", "eth / ipv4 / gre"
# A pattern and its frame, for each value.
TUNNEL_ITEMS = [
    lambda v: (f"{UDP4} / vxlan-gpe vni is {v << 9}", gpe(1, v << 9) / v4()),
    lambda v: (f"{UDP4} / vxlan-gpe / ipv6 hop is {v}", gpe(2) / v6(hlim=v)),
    lambda v: (f"{UDP4} / vxlan-gpe / eth dst is {mac(v)}", gpe(3) / eth(dst=mac(v))),
    lambda v: (f"{UDP4} / gtp teid is {v << 20}", gtp(teid=v << 20) / v4()),
    lambda v: (f"{UDP4} / gtp msg_type is {v + 100}", gtp(gtp_type=v + 100)),
    lambda v: (f"{UDP4} / gtp / ipv4 ttl is {v}",
               gtp(E=1, next_ex=0x85) / GTPPDUSessionContainer(QFI=3) / v4(ttl=v)),
    lambda v: (f"{UDP4} / gtp v_pt_rsv_flags spec 2 v_pt_rsv_flags mask 7 / ipv6 hop is {v}",
               gtp(S=1) / v6(hlim=v)),
    lambda v: (f"{UDP4} / mpls label is {v << 12}", over_udp(6635) / MPLS(label=v << 12) / v4()),
    lambda v: (f"{GRE4} / mpls label is {v << 12}",
               over_gre(proto=0x8847) / MPLS(label=v << 12) / v4()),
    lambda v: (f"{UDP4} / mpls / ipv6 hop is {v}",
               over_udp(6635) / MPLS(s=0) / MPLS() / v6(hlim=v)),
    lambda v: (f"{GRE4} protocol is 0x8847 / mpls / eth dst is {mac(v)}",
               over_gre(proto=0x8847) / MPLS() / bytes(4) / eth(dst=mac(v))),
    lambda v: (f"eth / ipv4 / nvgre tni is {v << 9}",
               over_gre(key_present=1, key=v << 17 | 5, proto=0x6558) / eth()),
    lambda v: (f"{GRE4} / gre_option key is {v << 9}", over_gre(key_present=1, key=v << 9) / v4()),
    lambda v: (f"{GRE4} / gre_option sequence is {v << 9}",
               over_gre(seqnum_present=1, sequence_number=v << 9) / v4()),
    lambda v: (f"{GRE4} / gre_option checksum is {v << 9} key is 7",
               over_gre(chksum_present=1, chksum=v << 9, key_present=1, key=7) / v4()),
]
# rdma-core leaves the SPI out of its STEs.
ESP_ITEMS = [
    lambda v: (f"eth / ipv4 / esp spi is {v << 20}", eth() / v4() / ESP(spi=v << 20, data=b"x")),
    lambda v: (f"eth / ipv6 / esp spi is {v}", eth() / v6() / ESP(spi=v, data=b"x")),
]


def item_script(kinds, group, make=rule):
    """The commands, the frames to send, and those that no rule drops."""
    commands, frames, kept = [], [], []
    if group:
        commands.append(make(f"group {group} priority 1 ingress", "eth", "queue index 0"))
    for number, kind in enumerate(kinds, 1):
        source = f"02:02:00:00:00:{number:02x}"
        if group:
            commands.append(make("ingress", f"eth src is {source}", f"jump group {group}"))
        for value in 1, 2, 3:
            pattern, frame = kind(value)
            frame.src = source
            frames.append(padded(frame))
            if value == 2:
                kept.append(frames[-1])
            else:
                commands.append(make(f"group {group} ingress",
                                     pattern.replace("eth", f"eth src is {source}", 1), "drop"))
    return commands, frames, kept


# A driver looks for the mbuf's field when it starts, and testpmd makes it for this action.
MAKE_METADATA_FIELD = "flow validate 0 ingress pattern end actions " \
    "set_meta data 1 mask 1 / jump group 1 / end"


def register_script(make=rule):
    """A tag carries a port to the next group. Metadata carries it to the mbuf, and back."""
    ports = range(1, 41)
    commands = [make(f"priority 1 {way}", "eth / ipv4", "jump group 1")
                for way in ("ingress", "egress")]
    for port in ports:
        index = port % 4
        commands += [
            make("group 1 ingress", f"eth / ipv4 / udp dst is {port}",
                 f"set_tag index {index} data {port << 20} mask 0xffffffff / jump group 2"),
            make("group 2 ingress", f"tag index is {index} data is {port << 20}",
                 f"set_meta data {port * 0x01020304} mask 0xffffffff / queue index 0"),
            make(f"group {port % 2} priority 0 egress",
                 f"meta data is {port * 0x01020304} / eth / ipv4", f"set_ttl ttl_value {port}")]
    return (commands, [eth() / v4() / udp(dport=port) for port in ports],
            [bytes(eth() / v4(ttl=port) / udp(dport=port)) for port in ports])

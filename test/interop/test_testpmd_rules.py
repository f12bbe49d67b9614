# SPDX-License-Identifier: BSD-3-Clause
"""mlxk-testpmd and dpdk-testpmd turn the same text into the same flow rule, byte for byte."""

import re

from harness import eal
from releases import by_dpdk

# Prints each rule. DPDK's deep copy goes to a fixed address, so that its pointers compare equal.
RECORDER = r"""
#include <sys/mman.h>
#include <rte_flow.h>

int rte_flow_validate(uint16_t port, const struct rte_flow_attr *attr,
                      const struct rte_flow_item *items, const struct rte_flow_action *actions,
                      struct rte_flow_error *error)
{
    struct rte_flow_conv_rule rule = { .attr_ro = attr, .pattern_ro = items,
                                       .actions_ro = actions };
    uint8_t *copy = mmap((void *)0x10000000, 65536, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    int size = rte_flow_conv(RTE_FLOW_CONV_OP_RULE, copy, 65536, &rule, error);

    fprintf(stderr, "RULE ");
    for (int i = 0; i < size; i++)
        fprintf(stderr, "%02x", copy[i]);
    fprintf(stderr, "\n");
    return munmap(copy, 65536);
}
"""

PATTERNS = """
eth
eth dst is 02:00:00:aa:bb:cc src spec 01:02:03:04:05:06 src mask ff:ff:ff:00:00:00 type is 0x8809
eth has_vlan is 1 / vlan pcp is 5 dei is 1 vid is 0x123 inner_type is 0x800 has_more_vlan is 1
vlan tci spec 0x1234 tci mask 0x0fff / void / vlan vid spec 77
ipv4 src spec 10.1.2.0 src prefix 23 dst is 192.0.2.9 tos spec 2 tos mask 2 ttl is 9 proto is 17
ipv4 version_ihl is 0x46 packet_id is 513 fragment_offset spec 1 fragment_offset last 0x3fff
ipv4 dst spec 10.0.0.0 dst mask 255.0.0.0 src spec 1.2.3.4 src prefix 0
ipv6 src spec 2001:db8::1 src prefix 70 dst is ::1 tc is 0xa5 flow is 0xabcde proto is 6 hop is 3
ipv6 has_frag_ext is 1
tcp src is 1 dst spec 0x1200 dst prefix 7 flags spec 0x12 flags mask 0x17
udp src spec 53 dst spec 1000 dst last 2000
icmp type is 8 code is 1 ident is 258 seq is 772
icmp6 type is 135 code is 2
udp / vxlan vni is 0x123456 / eth / ipv4 / tcp dst is 80
gre protocol is 0x6558 c_rsvd0_ver is 0x2000 / gre_key value is 0x01020304
gre c_bit is 1 k_bit is 0 s_bit is 1
geneve vni spec 0xabcdef vni prefix 12 protocol is 0x6558 optlen is 5
""".strip().splitlines()

RSS_KEY = bytes(range(40)).hex()
ACTIONS = f"""
queue index 1
mark id 0xfffff / flag / count / drop
count identifier 9 / jump group 3
void / passthru
rss
rss func symmetric_toeplitz level 2 types ipv4-tcp udp l3-src-only end queues 1 0 1 end
rss key {RSS_KEY} key_len 40 types ip end
""".strip().splitlines()

RULES = [f"ingress pattern {pattern} / end actions drop / end" for pattern in PATTERNS] + \
    [f"ingress pattern end actions {actions} / end" for actions in ACTIONS] + \
    ["group 2 priority 7 egress transfer pattern end actions end"]

# Any `prefix` crashes the dpdk-testpmd of 25.11.4, so that one gets the masks spelled out.
SPELLED_OUT = by_dpdk({"22.11": {}, "25.11": {
    "prefix 23": "mask 255.255.254.0", "prefix 0": "mask 0.0.0.0", "prefix 7": "mask 0xfe00",
    "prefix 70": "mask ffff:ffff:ffff:ffff:fc00::", "prefix 12": "mask 0xfff000"}})


def test_rules_equal_dpdk_testpmds(mlxk):
    (mlxk.scratch / "recorder.c").write_text(RECORDER)
    flags = mlxk.run("pkg-config", "--cflags", "libdpdk").stdout.split()
    mlxk.run("cc", "-shared", "-fPIC", "-w", *flags, "recorder.c", "-o", "recorder.so")
    text = "".join(f"flow validate 0 {rule}\n" for rule in RULES)

    def record(program, replacements):
        (mlxk.scratch / "rules").write_text(
            re.sub(r"prefix \d+", lambda found: replacements.get(found[0], found[0]), text))
        done = mlxk.run(program, *eal(), "--vdev=net_null0", "--", "-i", "--rxq=2", "--txq=2",
                        "--total-num-mbufs=4096", "--cmdline-file=rules", "--no-mlockall",
                        env={"LD_PRELOAD": "./recorder.so"})
        found = re.findall(r"^RULE (\w+)$", done.stderr, re.M)
        assert len(set(found)) == len(RULES), done
        return dict(zip(RULES, found))

    assert record(mlxk.testpmd, {}) == record("dpdk-testpmd", SPELLED_OUT)

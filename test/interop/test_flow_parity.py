# SPDX-License-Identifier: BSD-3-Clause
"""One dpdk-testpmd script, two drivers: each frame gets the same queue, hash and mark."""

import random
import re

import pytest
from adapter_script import TUNNELS, ether, ip, tunnel
from app_support import write_capture
from harness import PORTS, eal
from releases import FILTERING, by_dpdk
from scapy.layers.inet import ICMP, TCP, UDP
from scapy.layers.l2 import Dot1Q
from sim_session import EXACT_COUNTS, INTERFACES, MACS, Prompt, Session, stock_command

ADDED, GROUP, STRANGER = "02:00:00:00:00:07", "01:00:5e:00:00:05", "02:00:00:00:00:08"
DESTINATIONS = [MACS[0], MACS[0], ADDED, STRANGER, GROUP, "01:00:5e:00:00:06",
                "ff:ff:ff:ff:ff:ff", "33:33:00:00:00:01"]
FRAMES = 300
LAST_MARK = 999
RSS_KEY = bytes(range(7, 47)).hex()


def traffic(tagged):
    """Each frame has its number in its source address."""
    generator = random.Random(1)
    for number in range(FRAMES):
        version = generator.choice([4, 6])
        if tagged or number % 3:
            head = ether(generator.choice(DESTINATIONS))
            if tagged or number % 2:
                head /= Dot1Q(vlan=generator.choice([5, 9]))
        else:
            head = tunnel(generator.choice(TUNNELS), vni=generator.choice([1, 2]))
        ports = {"sport": generator.randint(20000, 30000), "dport": generator.choice([53, 80])}
        l4 = generator.choice([TCP(**ports), UDP(**ports), *[ICMP()] * (version == 4)])
        frame = head / ip(version, host=generator.randint(1, 200)) / l4 / bytes(20)
        frame.src = f"02:01:00:00:{number >> 8:02x}:{number & 0xff:02x}"
        yield frame


def rule(priority, pattern, actions):
    return f"flow create 0 priority {priority} ingress pattern {pattern} / end " \
           f"actions {actions} / end"


FILTERS = ["set promisc 0 off", f"mac_addr add 0 {ADDED}", f"mcast_addr add 0 {GROUP}"]
# Since 24.11 the stock driver applies a new VLAN to unicast at once, and to the rest at a start.
APPLY_VLANS = by_dpdk({"22.11": [], "24.11": ["port stop 0", "port start 0"]})
RULES = [
    rule(1, "eth / ipv4 / udp dst is 53", "mark id 7 / count / queue index 1"),
    rule(1, "eth / ipv6 / tcp dst is 80", "count / drop"),
    rule(1, "eth / ipv4 / icmp type is 8", "flag / count / queue index 2"),
    rule(2, "eth / vlan vid is 5", "mark id 0 / count / rss types ipv4-tcp ipv6 end "
         f"queues 3 1 2 end key {RSS_KEY} key_len 40"),
    rule(3, "eth / ipv4 src spec 10.1.2.0 src mask 255.255.255.192",
         "mark id 8 / count / queue index 3"),
]
IN_TUNNELS = [
    rule(1, "eth / ipv4 / udp / vxlan vni is 1", "count / rss level 2 types ip tcp udp end "
         "queues 0 1 2 3 end"),
    rule(1, "eth / ipv4 / gre / gre_key value is 2 / ipv6", "mark id 1 / count / queue index 1"),
    rule(1, "eth / ipv4 / udp / geneve vni is 2 / eth / ipv4", "count / drop"),
]
# Each job: testpmd's options, its commands, and whether some frames must stay away.
JOBS = {
    "rss": ([], [], False),
    "rss-l4": (["--rss-udp"], [], False),
    "rss-changed": ([], ["port config all rss tcp",
                         f"port config 0 rss-hash-key ipv4-tcp {RSS_KEY}",
                         "port config 0 rss reta (0,2),(1,2),(5,0),(510,1)"], False),
    "addresses": (["--rss-udp"], FILTERS, True),
    "default-address": ([], ["set promisc 0 off", f"mac_addr set 0 {STRANGER}"], True),
    "all-multicast": ([], ["set promisc 0 off", "set allmulti 0 on"], True),
    "vlan-filter": ([], [*FILTERS, "vlan set filter on 0", "rx_vlan add 5 0", *APPLY_VLANS], True),
    "rules": ([], RULES, True),
    "isolated": (["--flow-isolate-all"], RULES, True),
    "tunnels": ([], IN_TUNNELS, True),
}


def fates(output):
    """Each frame's queue, hash and mark, by its number."""
    found = {}
    for line in re.findall(r"src=02:01:00:00:.*", output):
        number = int(line[16:21].replace(":", ""), 16)
        assert number not in found
        queue, hash_value, mark = (re.search(pattern, line) for pattern in (
            r"Receive queue=(\w+)", r"RSS hash=(\w+)", r"FDIR matched (\S+)"))
        found[number] = (queue[1], hash_value[1] if hash_value else "0x0",
                         mark and (mark[1] if "ID=" in mark[1] else "flag"))
    return found


def run(mlxk, driver, queues, options, commands):
    load = mlxk.load_drivers() if driver == "mlxk_pci" else []
    command = stock_command([*load, *eal(PORTS[0])], "--forward-mode=rxonly", f"--rxq={queues}",
                            f"--txq={queues}", "--rxd=512", "--total-num-mbufs=8192", *options)
    settings = ["link=unplugged", *(FILTERING if "set promisc 0 off" in commands else [])]
    session = Session(mlxk, *command, options=["--wire", "pcap:in=in.pcap", *EXACT_COUNTS,
                                               *(f"--set={each}" for each in settings)])
    prompt = Prompt(session.process)
    assert driver in prompt.ask("show port summary 0")
    closers = [rule(0, f"eth type is {0x9000 + queue}",
                    f"mark id {LAST_MARK} / queue index {queue}") for queue in range(queues)]
    for line in [*commands, *closers, "set verbose 1", "start"]:
        assert not re.search("Bad arguments|[Ff]ail|error|Invalid", prompt.ask(line)), line
    session.run("ip", "link", "set", INTERFACES[0], "carrier", "on")
    session.process.wait_until(
        lambda: session.process.stdout.count(f"ID={LAST_MARK:#x}") == queues, "the last frames")
    prompt.ask("stop")
    rules = sum(line.startswith("flow create") for line in commands)
    counters = [prompt.number(f"flow query 0 {number} count", name)
                for number in range(rules) for name in ("hits", "bytes")]
    counters += [prompt.number("show port stats 0", name) for name in ("RX-packets", "RX-bytes")]
    return fates(prompt.quit().stdout), counters


@pytest.mark.parametrize("job", JOBS)
def test_both_drivers_steer_alike(mlxk, job):
    options, commands, loses = JOBS[job]
    # With three queues, the stock driver's redirection table also has 512 entries.
    queues = 3 if job == "rss-changed" else 4
    # The stock driver's VLAN filter also keeps untagged frames out.
    frames = list(traffic(tagged=job == "vlan-filter"))
    for queue in range(queues):
        frames.append(ether())
        frames[-1].type = 0x9000 + queue
    write_capture(mlxk.scratch / "in.pcap", frames)
    ours, counters = run(mlxk, "mlxk_pci", queues, options, commands)
    assert (ours, counters) == run(mlxk, "mlx5_pci", queues, options, commands)
    assert (len(ours) < FRAMES) == loses
    assert len({queue for queue, _, _ in ours.values()}) >= 3
    assert all(counters)

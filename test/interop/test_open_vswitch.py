# SPDX-License-Identifier: BSD-3-Clause
"""Debian's Open vSwitch, unmodified, on two of our ports."""

import os
import re
import shlex

import pytest
from app_support import read_capture, write_capture
from harness import PORTS, SOURCE
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether
from scapy.layers.vxlan import VXLAN

PROGRAMS = SOURCE / ".deps/programs/usr"
PINGS = 20

START = """
    trap 'kill $(jobs -p); wait' EXIT
    ovsdb-tool create conf.db {programs}/share/openvswitch/vswitch.ovsschema
    ovsdb-server conf.db --remote=punix:db.sock &
    ovs-vsctl --retry --no-wait init -- set Open_vSwitch . other_config:dpdk-init=true \\
        other_config:hw-offload=true other_config:per-port-memory=true \\
        other_config:pmd-cpu-mask={cpu_mask:x} other_config:dpdk-extra={eal} \\
        other_config:max-idle=600000
    (exec -a ovs-vswitchd ovs-vswitchd-dpdk --pidfile --log-file=switch.log -vconsole:off) &
    switch=$!"""

STOP = """
    ovs-appctl exit --cleanup
    wait $switch"""

# The switch's network namespace and one more are the two hosts.
PING = """
    unshare -n sleep 600 & holder=$!
    ovs-vsctl add-br br0 -- set bridge br0 datapath_type=netdev \\
        -- add-port br0 p0 -- set Interface p0 type=dpdk options:dpdk-devargs={ports[0]} \\
        -- add-port br0 p1 -- set Interface p1 type=dpdk options:dpdk-devargs={ports[1]}
    ovs-vsctl get Interface p0 status:driver_name -- get Interface p1 status:driver_name >drivers

    while [ /proc/$holder/ns/net -ef /proc/$$/ns/net ]; do sleep .05; done
    ip link set right netns $holder
    printf 'address add 192.0.2.2/24 dev right\\nlink set right up' |
        nsenter -t $holder -n ip -batch -
    printf 'address add 192.0.2.1/24 dev left\\nlink set left up' | ip -batch -

    flows() {{ ovs-appctl dpctl/dump-flows -m | grep 'eth_type(0x0800)'; }}
    until ping -c 1 -W 1 192.0.2.2 && [ $(flows | grep -c offloaded:partial) = 2 ]; do
        kill -0 $switch
        sleep .1
    done
    ovs-appctl dpif-netdev/pmd-stats-clear
    for _ in $(seq {pings}); do ping -c 1 -W 60 192.0.2.2; done
    ovs-appctl dpif-netdev/pmd-stats-show >statistics
    ovs-vsctl del-br br0"""

# The capture waits while the link is down. The switch keeps the order of its frames.
TUNNEL_ENDPOINT = """
    ovs-vsctl add-br outer -- set bridge outer datapath_type=netdev other_config:hwaddr={mac} \\
        -- add-br inner -- set bridge inner datapath_type=netdev \\
        -- add-port inner p1 -- set Interface p1 type=dpdk options:dpdk-devargs={ports[1]} \\
        -- add-port inner vx -- set Interface vx type=vxlan options:remote_ip=192.0.2.2 \\
        options:key=5
    printf 'address add 192.0.2.1/24 dev outer\\nlink set outer up' | ip -batch -
    ovs-ofctl del-flows inner
    ovs-ofctl add-flow inner in_port=vx,actions=p1
    ovs-ofctl del-flows outer
    ovs-ofctl add-flow outer udp,actions=local
    until ovs-appctl ovs/route/show | grep -q 192.0.2.0/24; do sleep .1; done
    ip link set enp8s0f0 carrier off
    ovs-vsctl add-port outer p0 -- set Interface p0 type=dpdk options:dpdk-devargs={ports[0]}
    ovs-vsctl get Interface p0 status:driver_name >drivers
    ip link set enp8s0f0 carrier on
    until grep -qsa 'the end' out.pcap; do kill -0 $switch; sleep .1; done
    ovs-vsctl del-br inner -- del-br outer"""
ENDPOINT_MAC = "02:00:00:00:01:01"


def run_switch(mlxk, script, wires, ours=True):
    assert PROGRAMS.is_dir(), "Open vSwitch is missing: run buildtools/setup"
    eal = " ".join(map(str, [*(mlxk.load_drivers() if ours else []), "--no-telemetry"]))
    script = (START + script + STOP).format(
        programs=shlex.quote(str(PROGRAMS)), eal=shlex.quote(f'"{eal}"'), ports=PORTS, pings=PINGS,
        cpu_mask=1 << max(os.sched_getaffinity(0)), mac=ENDPOINT_MAC)
    folders = ("bin", "sbin", "lib/openvswitch-switch-dpdk")
    env = {f"OVS_{name}DIR": str(mlxk.scratch) for name in ("RUN", "LOG", "DB", "SYSCONF")}
    env["PATH"] = ":".join([*(str(PROGRAMS / folder) for folder in folders), mlxk.env["PATH"]])
    env["RUNTIME_DIRECTORY"] = str(mlxk.scratch)
    mlxk.run("unshare", "-Urn", mlxk.launcher, *(["--strict"] if ours else []), "--hugepages",
             "512", "--wire", wires[0], "--wire", wires[1], "--", "bash", "-ec", script, env=env)


def test_namespaces_ping_through_offloaded_flows(mlxk, tap_devices):
    run_switch(mlxk, PING, ("tap:left", "tap:right"))
    assert (mlxk.scratch / "drivers").read_text().split() == ["mlxk_pci"] * 2
    # The switch finds a flow by this count only through the mark that our rule put on the packet.
    marked = re.findall(r"(?i)phwol hits: +(\d+)", (mlxk.scratch / "statistics").read_text())
    assert sum(map(int, marked)) >= 2 * PINGS
    assert not re.findall(r".*\|(?:ERR|EMER)\|.*", (mlxk.scratch / "switch.log").read_text())


@pytest.mark.parametrize("driver", ["mlxk_pci", "mlx5_pci"])
def test_a_tunnel_endpoint_drops_frames_with_a_wrong_outer_checksum(mlxk, tap_devices, driver):
    def inner(text):
        return bytes(Ether(src="02:00:00:00:02:01", dst="02:00:00:00:02:02")
                     / IP(src="198.51.100.1", dst="198.51.100.2") / UDP(sport=9, dport=9)
                     / text.ljust(40))

    def wrapped(text, ip_sum=None, udp_sum=None):
        return (Ether(src="02:00:00:00:01:02", dst=ENDPOINT_MAC)
                / IP(src="192.0.2.2", dst="192.0.2.1", chksum=ip_sum)
                / UDP(sport=50000, dport=4789, chksum=udp_sum) / VXLAN(flags=8, vni=5)
                / inner(text))

    sound = [f"sound {number}" for number in range(10)] + ["the end"]
    write_capture(mlxk.scratch / "in.pcap", [
        frame for text in sound
        for frame in (wrapped("wrong", ip_sum=1), wrapped("wrong", udp_sum=1), wrapped(text))])
    run_switch(mlxk, TUNNEL_ENDPOINT, ("pcap:in=in.pcap", "pcap:out=out.pcap"),
               ours=driver == "mlxk_pci")
    assert (mlxk.scratch / "drivers").read_text().split() == [driver]
    assert read_capture(mlxk.scratch / "out.pcap") == [inner(text) for text in sound]

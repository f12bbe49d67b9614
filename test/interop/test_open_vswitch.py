# SPDX-License-Identifier: BSD-3-Clause
"""Debian's Open vSwitch, unmodified, on two of our ports and on an e-switch."""

import os
import re
import shlex
import sys

import pytest
from app_support import read_capture, write_capture
from control_support import OURS
from eswitch_support import DRIVERS, SWITCHDEV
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
    measure() {{
        ovs-appctl dpif-netdev/pmd-stats-clear
        for _ in $(seq {pings}); do ping -c 1 -W 60 192.0.2.2; done
        ovs-appctl dpif-netdev/pmd-stats-show >statistics
    }}
    # The switch shows a flow as offloaded a moment before it can find that flow by its mark.
    until measure && [ $(grep -iom 1 'phwol hits:.*' statistics | tr -dc 0-9) -ge $((2 * {pings})) ]
    do kill -0 $switch; done
    measure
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

# Hosts a and b are behind two VFs. Port 1 goes straight, port 2 is translated, and port 3 goes out
# in a VLAN and returns by the uplink's loopback. Port 4 does so in VXLAN, which host b takes off.
# Neither host sends anything but TCP.
VIRTUAL_FUNCTIONS = """
    # After a dump that took half of this, the switch deletes new flows and loses their counts.
    ovs-vsctl set Open_vSwitch . other_config:max-revalidator=3000
    ovs-vsctl add-br br0 -- set bridge br0 datapath_type=netdev fail_mode=secure
    add() {{ ovs-vsctl add-port br0 $1 -- set Interface $1 type=dpdk options:dpdk-devargs=$2; }}
    add up {ports[0]}
    add ra {ports[0]},representor=vf0
    add rb {ports[0]},representor=vf1
    ovs-vsctl add-port br0 vx -- set Interface vx type=vxlan options:remote_ip=192.0.2.2 \\
        options:key=5
    printf 'link set br0 addrgenmode none\\naddress add 192.0.2.7/24 dev br0\\nlink set br0 up' |
        ip -batch -
    until ovs-appctl ovs/route/show | grep -q 192.0.2.0/24; do sleep .1; done
    ovs-appctl tnl/neigh/set br0 192.0.2.2 02:00:00:00:01:02
    ovs-vsctl get Interface ra status:driver_name >drivers
    ovs-ofctl add-flows br0 - <<END
        in_port=ra,tcp,tp_dst=1,actions=rb
        in_port=rb,tcp,tp_src=1,actions=ra
        in_port=ra,tcp,tp_dst=2,actions=mod_nw_dst:192.0.2.2,rb
        in_port=rb,tcp,tp_src=2,actions=mod_nw_src:192.0.2.9,ra
        in_port=ra,tcp,tp_dst=3,actions=mod_vlan_vid:5,up
        in_port=rb,tcp,tp_src=3,actions=mod_vlan_vid:6,up
        in_port=up,dl_vlan=5,actions=strip_vlan,rb
        in_port=up,dl_vlan=6,actions=strip_vlan,ra
        in_port=ra,tcp,tp_dst=4,actions=vx
        in_port=local,udp,actions=up
        in_port=up,udp,actions=rb
        in_port=rb,tcp,tp_src=4,actions=ra
END
    unshare -n sleep 600 & a=$!
    unshare -n sleep 600 & b=$!
    host() {{
        while [ /proc/$1/ns/net -ef /proc/$$/ns/net ]; do sleep .05; done
        ip link set $2 netns $1
        {{
            echo link set $2 address 02:00:00:00:01:0$3 addrgenmode none mtu $5
            echo link set lo up
            echo address add 192.0.2.$3/24 dev $2
            echo link set $2 up
            for other in $4 9; do
                echo neighbour add 192.0.2.$other lladdr 02:00:00:00:01:0$4 dev $2
            done
        }} | nsenter -t $1 -n ip -batch -
    }}
    host $a left 1 2 1450
    host $b right 2 1 1500
    nsenter -t $b -n "$PYTHON" tcp.py serve &
    until [ -e listening ]; do sleep .05; done

    talk() {{ nsenter -t $a -n "$PYTHON" tcp.py; }}
    offloaded() {{ ovs-appctl dpctl/dump-flows -m | tee flows | grep -c offloaded:yes; }}
    sent() {{ nsenter -t $a -n awk '$1 == "left:" {{ print $11 }}' /proc/net/dev; }}
    counted() {{
        ovs-ofctl dump-flows br0 in_port=ra | grep -o 'n_packets=[0-9]*' |
            awk -F = '{{ sum += $2 }} END {{ print sum }}'
    }}
    await_counts() {{ until [ $(counted) = $(sent) ]; do kill -0 $switch; sleep .2; done; }}
    until talk && [ $(offloaded) -ge 11 ]; do kill -0 $switch; done
    await_counts
    ovs-appctl dpif-netdev/pmd-stats-clear
    talk
    ovs-appctl dpif-netdev/pmd-stats-show >statistics
    await_counts
    ovs-vsctl del-br br0"""
TCP = """
import select, socket, sys, threading
def unwrap(tunnel, raw):
    while True:
        frame = tunnel.recv(2000)
        if frame[:8] == bytes([8, 0, 0, 0, 0, 0, 5, 0]):
            raw.sendto(frame[8 + 14:], ("192.0.2.2", 0))
if sys.argv[1:]:
    tunnel = socket.socket(type=socket.SOCK_DGRAM)
    tunnel.bind(("", 4789))
    raw = socket.socket(type=socket.SOCK_RAW, proto=socket.IPPROTO_RAW)
    threading.Thread(target=unwrap, args=(tunnel, raw), daemon=True).start()
    listeners = [socket.create_server(("", port)) for port in (1, 2, 3, 4)]
    open("listening", "w").close()
    while True:
        with select.select(listeners, [], [])[0][0].accept()[0] as peer:
            peer.sendall(peer.makefile("rb").read())
for port, host in (1, 2), (2, 9), (3, 2), (4, 2):
    with socket.create_connection((f"192.0.2.{host}", port)) as peer:
        peer.sendall(data := bytes(range(256)) * 100)
        peer.shutdown(socket.SHUT_WR)
        assert peer.makefile("rb").read() == data
"""


def run_switch(mlxk, script, wires, ours=True, options=(), devices=()):
    assert PROGRAMS.is_dir(), "Open vSwitch is missing: run buildtools/setup"
    eal = " ".join(map(str, [*(mlxk.load_drivers() if ours else []), "--no-telemetry",
                             *(word for device in devices for word in ("-a", device))]))
    script = (START + script + STOP).format(
        programs=shlex.quote(str(PROGRAMS)), eal=shlex.quote(f'"{eal}"'), ports=PORTS, pings=PINGS,
        cpu_mask=1 << max(os.sched_getaffinity(0)), mac=ENDPOINT_MAC)
    folders = ("bin", "sbin", "lib/openvswitch-switch-dpdk")
    env = {f"OVS_{name}DIR": str(mlxk.scratch) for name in ("RUN", "LOG", "DB", "SYSCONF")}
    env["PATH"] = ":".join([*(str(PROGRAMS / folder) for folder in folders), mlxk.env["PATH"]])
    env["RUNTIME_DIRECTORY"] = str(mlxk.scratch)
    env["PYTHON"] = sys.executable
    mlxk.run("unshare", "-Urn", mlxk.launcher, *(["--strict"] if ours else []), "--hugepages",
             "512", *(word for wire in wires for word in ("--wire", wire)), *options, "--",
             "bash", "-ec", script, env=env)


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


@pytest.mark.parametrize("driver", DRIVERS)
def test_tcp_between_two_virtual_functions_is_fully_offloaded(mlxk, tap_devices, driver):
    (mlxk.scratch / "tcp.py").write_text(TCP)
    run_switch(mlxk, VIRTUAL_FUNCTIONS, ["loopback"], ours=driver == OURS, devices=PORTS[:1],
               options=[*SWITCHDEV, "--vf", "tap:left", "--vf", "tap:right"])
    assert (mlxk.scratch / "drivers").read_text().split() == [driver]
    flows = (mlxk.scratch / "flows").read_text()
    assert set(re.findall(r"offloaded:(\w+)", flows)) == {"yes"}
    assert all(action in flows for action in ("push_vlan", "pop_vlan", "set(ipv4(", "tnl_push"))
    seen = re.findall(r"packets received: +(\d+)", (mlxk.scratch / "statistics").read_text())
    assert set(seen) == {"0"}

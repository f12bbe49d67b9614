# SPDX-License-Identifier: BSD-3-Clause
"""An e-switch, a bond and a subfunction under dpdk-testpmd. Each script fits either driver."""

import re
import select
import signal
import struct

import pytest
from control_support import OURS, STOCK, DpdkTestpmd
from eswitch_support import (DESTINATION, DRIVERS, FIRST_VF, SOURCE, SWITCHDEV, Bench, add_rule,
                             received, some, swapped, tagged, udp, with_representors)
from harness import PORTS, TIMEOUT_S, eal, wait_for
from sim_session import capture, frames_in

each_driver = pytest.mark.parametrize("driver", DRIVERS)
TWO_VFS = "wire:uplink vf:a vf:b"
CHAINED = "--port-topology=chained"
VXLAN_BYTES = 50
LACP = bytes.fromhex("0180c2000002") + SOURCE + b"\x88\x09\x01\x01" + bytes(108)


def to_port(number):
    return f"eth / ipv4 / udp dst is {number}"


def leave_by(port):
    return f"represented_port ethdev_port_id {port}"


def come_by(port):
    return f"represented_port ethdev_port_id is {port}"


@each_driver
@pytest.mark.parametrize("options", [
    "--seed 1", "--seed 2 --model cx7 --set spare_vfs=300", "--set port_metadata=0",
])
def test_an_uplink_and_two_representors_forward(mlxk, driver, options):
    bench = Bench(mlxk, TWO_VFS, *SWITCHDEV, *options.split())
    pmd = bench.testpmd(driver, with_representors("vf[0-1]"), CHAINED)
    pmd.ask("start")
    for number, (source, to) in enumerate(zip(bench.wires, [bench.a, bench.b, bench.uplink])):
        source.send(some(7, 3 + number))
        to.expect(some(7, 3 + number))
    assert received(pmd, 3) == [3, 4, 5]

    rules = [(0, add_rule(pmd, 0, f"{come_by(0)} / {to_port(1)}", f"count / {leave_by(2)}")),
             (0, add_rule(pmd, 0, f"{come_by(1)} / {to_port(1)}", f"count / {leave_by(0)}")),
             # As Open vSwitch does: the port on which a rule is made is its source.
             (2, add_rule(pmd, 2, to_port(1), "count / port_id id 1"))]
    for source, to, (port, rule) in zip(bench.wires, [bench.b, bench.uplink, bench.a], rules):
        source.send(some(1, 6))
        to.expect(some(1, 6))
        pmd.wait_for(f"flow query {port} {rule} count", "hits", 6)
        assert pmd.number(f"flow query {port} {rule} count", "bytes") == 6 * len(udp(1))
    assert received(pmd, 3) == [3, 4, 5]

    pmd.ask("flow flush 2")
    bench.b.send(some(1))
    bench.uplink.expect(some(1))
    assert received(pmd, 3) == [3, 4, 10]
    pmd.quit()
    for interface in "enp8s0f0", "enp8s0f0r0", "enp8s0f0r1":
        assert bench.statistic(interface, "rx_packets") == 0
    assert bench.statistic("enp8s0f0r1", "vport_rx_packets") == 5 + 6 + 5
    assert bench.statistic("enp8s0f0r1", "vport_tx_packets") == 4 + 6
    assert bench.statistic("enp8s0f0", "tx_packets_phy") == 5 + 6 + 5
    bench.finish()


@each_driver
def test_transfer_rules_change_frames(mlxk, driver):
    bench = Bench(mlxk, TWO_VFS, *SWITCHDEV)
    pmd = bench.testpmd(driver, with_representors("vf[0-1]"))

    add_rule(pmd, 1, to_port(1), "of_push_vlan ethertype 0x8100 / of_set_vlan_vid vlan_vid 5 / "
             + leave_by(0))
    add_rule(pmd, 0, "eth / vlan vid is 5", f"of_pop_vlan / {leave_by(1)}")
    bench.a.send(some(1))
    bench.uplink.expect(tagged(some(1), 5))
    bench.uplink.send(tagged(some(1), 5))
    bench.a.expect(some(1))

    add_rule(pmd, 1, to_port(2), "set_mac_dst mac_addr 02:00:00:00:00:99 / "
             f"set_ipv4_dst ipv4_addr 10.9.8.7 / {leave_by(2)}")
    bench.a.send(some(2))
    bench.b.expect(some(2, to=SOURCE, address=(10, 9, 8, 7)))

    pmd.ask("set vxlan ip-version ipv4 vni 9 udp-src 0 udp-dst 4789 ip-src 1.1.1.1 ip-dst 2.2.2.2 "
            "eth-src 02:00:00:00:00:01 eth-dst 02:00:00:00:00:02")
    add_rule(pmd, 2, to_port(3), f"vxlan_encap / {leave_by(0)}")
    add_rule(pmd, 0, f"{to_port(4789)} / vxlan vni is 9", f"vxlan_decap / {leave_by(1)}")
    bench.b.send(some(3))
    wrapped = bench.uplink.take(5)
    assert [frame[VXLAN_BYTES:] for frame in wrapped] == some(3)
    assert {frame[42:VXLAN_BYTES] for frame in wrapped} == {struct.pack("!II", 8 << 24, 9 << 8)}
    bench.uplink.send(wrapped)
    bench.a.expect(some(3))

    add_rule(pmd, 2, to_port(4), "jump group 3")
    add_rule(pmd, 2, f"{to_port(4)} src is 1025", leave_by(1), group=3)
    dropping = add_rule(pmd, 2, f"{to_port(4)} src is 1024", "count / drop", group=3)
    bench.b.send(some(4, 2))
    bench.a.expect([udp(4, 1)])
    pmd.wait_for(f"flow query 2 {dropping} count", "hits", 1)
    pmd.quit()
    bench.finish()


@each_driver
def test_the_kernel_gets_what_no_port_takes(mlxk, driver):
    bench = Bench(mlxk, TWO_VFS, *SWITCHDEV)
    bench.a.send(some(1, 1))
    bench.expect_in_kernel("enp8s0f0r0", 1)

    pmd = bench.testpmd(driver, with_representors("vf0"))
    bench.b.send(some(1, 2))
    bench.expect_in_kernel("enp8s0f0r1", 2)
    pmd.ask("port stop 1")
    bench.a.send(some(1, 3))
    bench.expect_in_kernel("enp8s0f0r0", 4)
    assert received(pmd, 2) == [0, 0]

    add_rule(pmd, 0, "eth", "drop")
    pmd.process.signal(signal.SIGKILL)
    pmd.process.finish(-signal.SIGKILL)
    wait_for(lambda: bench.uplink.send([udp(1)]) or bench.statistic("enp8s0f0", "rx_packets"),
             "the kernel's first frame")
    bench.b.send(some(1, 4))
    bench.expect_in_kernel("enp8s0f0r1", 6)
    bench.finish()


@each_driver
def test_vports_need_no_cable_but_their_representors(mlxk, driver):
    bench = Bench(mlxk, TWO_VFS, *SWITCHDEV, "--set", "link=unplugged")
    pmd = bench.testpmd(driver, with_representors("vf[0-1]"), "--portlist=1,2")
    pmd.ask("start")
    bench.a.send(some(1))
    bench.b.expect(some(1))
    bench.ip("link set enp8s0f0r1 down")
    assert "NO-CARRIER" in bench.ip("link show enp8s0f0v1")
    assert re.search(r"Link status: down", pmd.ask("show port info 2"))

    pmd.ask("mac_addr set 1 02:00:00:00:00:55")
    assert "02:00:00:00:00:55" in bench.ip("link show enp8s0f0v0")
    pmd.quit()
    bench.finish()


@each_driver
@pytest.mark.parametrize("wires, options, representors", [
    ("wire:uplink vf:other sf:it", "", "sf0"),
    ("wire:uplink host-pf:it vf:other", "--model bf2", "vf65535"),
])
def test_other_kinds_of_representor(mlxk, driver, wires, options, representors):
    bench = Bench(mlxk, wires, *SWITCHDEV, *options.split())
    pmd = bench.testpmd(driver, with_representors(representors))
    shown = pmd.ask("show port info all")
    first, second = re.findall(r"Switch domain Id: (\d+)", shown)
    assert first == second
    pmd.ask("start")
    for source, to in (bench.it, bench.uplink), (bench.uplink, bench.it):
        source.send(some(1))
        to.expect(some(1))
    pmd.quit()
    bench.finish()


@each_driver
@pytest.mark.parametrize("option, device, inner_driver", [
    ("vf", FIRST_VF, STOCK), ("vf", FIRST_VF, OURS),
    *(("sf", "auxiliary:mlx5_core.sf.1", driver) for driver in DRIVERS),
])
def test_one_process_switches_while_another_drives_a_function(mlxk, driver, option, device,
                                                              inner_driver):
    bench = Bench(mlxk, f"wire:uplink {option}:kernel", *SWITCHDEV)
    switch = bench.testpmd(driver, with_representors(f"{option}0"))
    add_rule(switch, 0, "eth", leave_by(1))
    add_rule(switch, 1, "eth", leave_by(0))
    inner = bench.testpmd(inner_driver, device, "--forward-mode=macswap", "--port-topology=loop")
    inner.ask("start")
    bench.uplink.send(some(1, 100))
    bench.uplink.expect(swapped(some(1, 100)))

    inner.ask("stop")
    inner.ask("set promisc 0 off")
    for stage in "unclaimed", "closed":
        if stage == "closed":
            inner.quit()
        bench.uplink.send(some(2))
        bench.kernel.expect(some(2))
        bench.kernel.send(some(3))
        bench.uplink.expect(some(3))
    assert received(switch, 2) == [0, 0]
    switch.quit()
    bench.finish()


def take_from_either(wires, count):
    """The frames that came on each, once there are `count` in all."""
    taken = {wire.socket: [] for wire in wires}
    while sum(map(len, taken.values())) < count:
        ready, _, _ = select.select(list(taken), [], [], TIMEOUT_S)
        assert ready, "frames are missing"
        taken[ready[0]].append(ready[0].recv(65536))
    return list(taken.values())


@each_driver
@pytest.mark.parametrize("options", ["", "--set lag_select=hash", "--set eswitch=switchdev"])
def test_a_bond_outlives_either_cable_and_leaves_lacp_to_the_kernel(mlxk, driver, options):
    bench = Bench(mlxk, "wire:first wire:second", "--set", "lag=1", *options.split())
    pmd = bench.testpmd(driver, PORTS[0], "--port-topology=loop", "--rxq=2", "--txq=2", "--rss-udp")
    pmd.ask("start")
    frames = some(1, 32)
    for member in bench.wires:
        member.send(frames)
        first, second = take_from_either(bench.wires, len(frames))
        assert first and second and sorted(first + second) == frames

    for pulled, left in (0, bench.second), (1, bench.first):
        bench.ip(f"link set enp8s0f{pulled} carrier off")
        left.send(frames)
        assert sorted(left.take(len(frames))) == frames
        assert "LOWER_UP" in bench.ip("link show bond0")
        bench.ip(f"link set enp8s0f{pulled} carrier on")

    assert "Promiscuous mode: enabled" in pmd.ask("show port info 0")
    for number, member in enumerate(bench.wires):
        member.send([LACP] * (3 + number))
        # The stock driver guards LACP only where it manages the e-switch.
        if driver == STOCK and "switchdev" not in options:
            assert sum(take_from_either(bench.wires, 3 + number), []) == [LACP] * (3 + number)
        else:
            bench.expect_in_kernel(f"enp8s0f{number}", 3 + number)
    pmd.quit()
    bench.finish()


@each_driver
def test_a_bond_shares_one_fdb(mlxk, driver):
    bench = Bench(mlxk, "wire:first vf:a wire:second vf:b", *SWITCHDEV, "--set", "lag=1")
    pmd = bench.testpmd(driver, with_representors("pf[0-1]vf0"), "--portlist=1,2")
    assert "Link speed: 200 Gbps" in pmd.ask("show port info 0")
    pmd.ask("start")
    for source, to in (bench.a, bench.b), (bench.b, bench.a):
        source.send(some(1))
        to.expect(some(1))

    add_rule(pmd, 0, to_port(2), leave_by(2))
    add_rule(pmd, 2, to_port(2), leave_by(0))
    for member in bench.first, bench.second:
        member.send(some(2))
        bench.b.expect(some(2))
    bench.b.send(some(2, 32))
    first, second = take_from_either([bench.first, bench.second], 32)
    assert first and second and sorted(first + second) == some(2, 32)

    pmd.ask("stop")
    pmd.ask("port stop all")
    pmd.ask("port config mtu 0 4000")
    assert "mtu 4000" in bench.ip("link show enp8s0f1")
    pmd.quit()
    bench.finish()


@each_driver
def test_captures_lose_no_frame_in_the_switch(mlxk, driver):
    """Each is larger than a wire's ring."""
    frames = [udp(1, number, payload=DESTINATION * 200) for number in range(2500)]
    (mlxk.scratch / "in.pcap").write_bytes(capture(frames))
    options = [*SWITCHDEV, "--set", "link=unplugged", "--wire", "pcap:in=in.pcap,out=uplink.pcap",
               "--vf", "pcap:in=in.pcap,out=vf.pcap"]
    load = mlxk.load_drivers() if driver == OURS else []
    pmd = DpdkTestpmd(mlxk, "-a", driver=driver, options=options,
                      eal_args=[*load, *eal(with_representors("vf0"))])
    pmd.shell("ip link set $IF carrier on")
    for port in 0, 1:
        pmd.wait_for(f"show port stats {port}", "TX-packets", len(frames))
    pmd.quit()
    assert frames_in(mlxk.scratch / "uplink.pcap") == frames_in(mlxk.scratch / "vf.pcap") == frames


@each_driver
def test_thirty_representors_each_have_their_own_function(mlxk, driver):
    bench = Bench(mlxk, "wire:uplink " + " ".join(f"vf:vf{n}" for n in range(30)), *SWITCHDEV)
    pmd = bench.testpmd(driver, with_representors("vf[0-29]"), CHAINED, "--rxd=64", "--txd=64")
    pmd.ask("start")
    for number, source in enumerate(bench.wires):
        source.send([udp(1, number)])
    for number, to in enumerate(bench.wires[1:] + bench.wires[:1]):
        to.expect([udp(1, number)])
    pmd.quit()
    bench.finish()

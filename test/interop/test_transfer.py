# SPDX-License-Identifier: BSD-3-Clause
"""The scripts of test_flow_actions.py as transfer rules, between the uplink and a VF."""

import re

import pytest
from control_support import OURS
from eswitch_support import (DRIVERS, SOURCE, SWITCHDEV, Bench, add_rule, received, some,
                             with_representors)
from flow_cases import TUNNEL_ITEMS, action_cases, action_script, check_actions, item_script

each_driver = pytest.mark.parametrize("driver", DRIVERS)
LACP = bytes.fromhex("0180c2000002") + SOURCE + b"\x88\x09\x01\x01" + bytes(108)


def as_transfer(attributes, pattern, actions):
    """What was ingress goes from the uplink to the VF, and what was egress the other way."""
    source = int("egress" in attributes)
    actions = re.sub(r"( / )?queue index 0", "", actions)
    if not re.search("drop|jump", actions):
        actions = f"{actions} / represented_port ethdev_port_id {1 - source}".lstrip(" /")
    return (f"flow create {source} {re.sub('ingress|egress', 'transfer', attributes)} "
            f"pattern {pattern} / end actions {actions} / end")


def run(pmd, commands):
    for command in commands:
        answer = pmd.ask(command)
        assert "created" in answer or not command.startswith("flow create"), answer


@pytest.mark.parametrize("group", [0, 1])
def test_each_action_changes_the_frame(mlxk, group):
    seen = []
    for driver in DRIVERS:
        bench = Bench(mlxk, f"wire:{driver}_uplink vf:{driver}_vf", *SWITCHDEV)
        pmd = bench.testpmd(driver, with_representors("vf0"))
        cases = action_cases()
        commands, frames = action_script(cases, group, as_transfer)
        run(pmd, commands)
        seen.append([])
        for case, frame in zip(cases, frames):
            source, to = bench.wires[::-1] if case.way == "egress" else bench.wires
            source.send([bytes(frame)])
            seen[-1] += to.take(bool(case.after))
        check_actions(cases, seen[-1])
        pmd.quit()
        bench.finish()
    assert seen[0] == seen[1]


@pytest.mark.parametrize("driver, has_rights", [*((driver, 1) for driver in DRIVERS), (OURS, 0)])
def test_each_item_finds_its_frames(mlxk, driver, has_rights):
    bench = Bench(mlxk, "wire:uplink vf:a", *SWITCHDEV, "--set", f"sys_rawio={has_rights}")
    pmd = bench.testpmd(driver, with_representors("vf0,l3_vxlan_en=1"))
    commands, frames, kept = item_script(TUNNEL_ITEMS, 1, as_transfer)
    run(pmd, commands)
    bench.uplink.send([*frames, kept[0]])
    bench.a.expect([*kept, kept[0]])
    pmd.quit()
    bench.finish()


@each_driver
def test_a_rule_on_a_representor_takes_what_its_port_sends(mlxk, driver):
    bench = Bench(mlxk, "wire:uplink vf:a vf:b", *SWITCHDEV)
    pmd = bench.testpmd(driver, with_representors("vf[0-1]"), "--portlist=0,1")
    rule = add_rule(pmd, 0, "port_representor port_id is 1 / eth / ipv4 / udp dst is 1",
                    "count / represented_port ethdev_port_id 2")
    pmd.ask("start")
    for port, to in (1, bench.b), (2, bench.a):
        bench.uplink.send(some(port))
        to.expect(some(port))
    pmd.wait_for(f"flow query 0 {rule} count", "hits", 5)
    pmd.quit()
    bench.finish()


@pytest.mark.parametrize("options", ["", "--set sys_rawio=0"])
@pytest.mark.parametrize("by_user", [0, 1])
def test_no_rule_takes_a_bonds_lacp_frames_unless_the_user_asks(mlxk, options, by_user):
    bench = Bench(mlxk, "wire:first vf:a wire:second vf:b", *SWITCHDEV, "--set", "lag=1",
                  *options.split())
    pmd = bench.testpmd(OURS, with_representors(f"pf[0-1]vf0,lacp_by_user={by_user}"))
    add_rule(pmd, 0, "eth", "represented_port ethdev_port_id 2")
    run(pmd, ["flow create 0 ingress pattern eth type is 0x8809 / end actions drop / end"])
    for number, member in enumerate([bench.first, bench.second]):
        member.send([LACP, *some(1)])
        bench.b.expect([LACP] * by_user + some(1))
        bench.expect_in_kernel(f"enp8s0f{number}", 1 - by_user)
    # A VF's are not the bond's.
    pmd.ask("set fwd rxonly")
    pmd.ask("start")
    bench.a.send([LACP])
    pmd.wait_for("show port stats 1", "RX-packets", 1)
    assert received(pmd, 3) == [0, 1, 0]
    pmd.quit()
    bench.finish()

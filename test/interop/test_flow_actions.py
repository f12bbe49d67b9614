# SPDX-License-Identifier: BSD-3-Clause
"""One dpdk-testpmd script for each item and action: both drivers give what scapy builds."""

import re

import pytest
from flow_cases import (ESP_ITEMS, MAKE_METADATA_FIELD, TUNNEL_ITEMS, action_cases, action_script,
                        check_actions, eth, item_script, nvgre_encap, register_script, udp, v4)
from flow_script import OURS, STOCK, forwarded, prepared, rule

DRIVERS = [STOCK, OURS]


def frames_of(mlxk, driver, commands, frames, *options, **how):
    prompt, seen = forwarded(mlxk, commands, frames, *options, driver=driver, **how)
    prompt.quit()
    return seen


@pytest.mark.parametrize("group", [0, 1])
def test_each_action_changes_the_frame(mlxk, group):
    cases = action_cases(in_root=not group)
    seen = [frames_of(mlxk, driver, *action_script(cases, group)) for driver in DRIVERS]
    check_actions(cases, seen[0])
    check_actions(cases, seen[-1])
    assert seen[0] == seen[-1]


def test_ours_also_does_what_the_stock_driver_cannot_in_group_0(mlxk):
    cases = [*(case for case in action_cases() if not case.in_root), nvgre_encap()]
    check_actions(cases, frames_of(mlxk, OURS, *action_script(cases, 0)))


# rdma-core leaves the SPI out of its STEs, and the stock driver has no firmware tables.
@pytest.mark.parametrize("driver, group, has_rights", [
    *((driver, group, 1) for driver in DRIVERS for group in (0, 1)), (OURS, 1, 0)])
def test_each_item_finds_its_frames(mlxk, driver, group, has_rights):
    kinds = TUNNEL_ITEMS if group and has_rights else TUNNEL_ITEMS + ESP_ITEMS
    commands, frames, kept = item_script(kinds, group)
    assert frames_of(mlxk, driver, commands, frames, "--set", f"sys_rawio={has_rights}") == kept


@pytest.mark.parametrize("driver", DRIVERS)
def test_tags_and_metadata_lead_from_rule_to_rule_and_through_the_mbuf(mlxk, driver):
    commands, frames, expected = register_script()
    assert frames_of(mlxk, driver, commands, frames, "--set", "compression=full",
                     before_start=[MAKE_METADATA_FIELD]) == expected


def by_port(group, port, actions):
    return rule(f"group {group} ingress", f"eth / ipv4 / udp dst is {port}", actions)


def queues_by_source(prompt):
    return {int(source, 16): int(queue, 16) for source, queue in re.findall(
        r"src=02:03:00:00:00:(\w\w).*Receive queue=(\w+)", prompt.process.stdout)}


@pytest.mark.parametrize("group", [0, 1])
def test_indirect_actions_are_shared_and_idle_rules_age(mlxk, group):
    """Ports 1 and 2 share a counter. Ports 3 and 4 share an RSS action, whose queues change."""
    rss = "rss types ipv4-udp end queues {} end"
    commands = [
        "flow indirect_action 0 create ingress action_id 1 action count / end",
        f"flow indirect_action 0 create ingress action_id 2 action {rss.format('0 1')} / end",
        *(by_port(group, port, "indirect 1 / queue index 0") for port in (1, 2)),
        *(by_port(group, port, "indirect 2") for port in (3, 4)),
        by_port(group, 5, "age timeout 10000 / count / queue index 1"),
        by_port(group, 6, "age timeout 1 / queue index 1"),
        *[rule("ingress", "eth / ipv4", "jump group 1")] * group,
        f"flow indirect_action 0 update 2 action {rss.format('2 3')} / end", "set verbose 1"]
    ports = [1, 2, 2, 5, *[3, 4] * 16]
    frames = [eth(src=f"02:03:00:00:00:{number:02x}") / v4() / udp(sport=number, dport=port)
              for number, port in enumerate(ports)]
    queues = []
    for driver in DRIVERS:
        prompt = prepared(mlxk, commands, frames, driver=driver, testpmd_options=[
            "--rxq=4", "--txq=4", "--rxd=256", "--forward-mode=rxonly", "--print-event=flow_aged"])
        prompt.plug()
        prompt.process.wait_until(lambda: len(queues_by_source(prompt)) == len(frames), "frames")
        prompt.ask("stop")
        queues.append(queues_by_source(prompt))
        prompt.wait_for("flow indirect_action 0 query 1", "hits", 3)
        assert prompt.number("flow indirect_action 0 query 1", "bytes") == 3 * len(frames[0])
        prompt.wait_for("flow query 0 4 count", "hits", 1)
        prompt.process.wait_until(lambda: "flow aged event" in prompt.process.stdout, "the event")
        assert re.findall(r"^Flow\s+(\d+)\s", prompt.ask("flow aged 0"), re.M) == ["5"]
        assert [prompt.number(f"flow query 0 {number} age", "aged") for number in (4, 5)] == [0, 1]
        prompt.quit()
    assert queues[0] == queues[-1]
    assert [queues[0][number] for number in range(4)] == [0, 0, 0, 1]
    assert {queues[0][number] for number in range(4, len(frames))} == {2, 3}

# SPDX-License-Identifier: BSD-3-Clause
"""The stock driver's rules change frames on the software adapter just as scapy builds them.

The ConnectX-6 Dx has its turn in test/interop/test_flow_actions.py.
"""

import pytest
from flow_cases import (MAKE_METADATA_FIELD, action_cases, action_script, check_actions,
                        register_script)
from flow_script import forwarded, rule
from sim_session import Stock


@pytest.mark.parametrize("model, group", [("cx5", 0), ("cx7", 1)])
def test_each_action_gives_the_frame_that_scapy_builds(mlxk, model, group):
    cases = action_cases(in_root=not group)
    stock, frames = forwarded(mlxk, *action_script(cases, group), "--model", model)
    stock.quit()
    check_actions(cases, frames)


def test_registers_work_in_the_second_ste_format(mlxk):
    commands, frames, expected = register_script()
    stock, seen = forwarded(mlxk, commands, frames, "--model", "cx7",
                            before_start=[MAKE_METADATA_FIELD])
    stock.quit()
    assert seen == expected


@pytest.mark.parametrize("setting, has_groups, has_edits", [
    ("sw_steering=v1", True, True), ("sw_steering=none", False, True), ("sys_rawio=0", False, True),
    ("vf=1", False, True), ("force_loopback=0", False, True), ("flow_edits=0", False, False)])
def test_a_property_takes_groups_or_edits_away(mlxk, setting, has_groups, has_edits):
    stock = Stock(mlxk, wires=["loopback"], options=["--set", setting])
    rules = [rule("group 1 ingress", "eth / ipv4", "queue index 0"),
             rule("ingress", "eth / ipv4", "dec_ttl / queue index 0")]
    assert ["created" in stock.ask(line) for line in rules] == [has_groups, has_edits]
    stock.quit()

# SPDX-License-Identifier: BSD-3-Clause
"""The rules of test_flow_actions.py give the same frames through testpmd's templates and queues."""

import re

import pytest
from flow_cases import (MAKE_METADATA_FIELD, TUNNEL_ITEMS, action_cases, action_script,
                        check_actions, item_script, nvgre_encap, register_script)
from flow_script import OURS, forwarded

QUEUES = 4
# In testpmd, the masks of these are never empty.
ALWAYS_FIXED = "raw_", "vxlan_encap", "nvgre_encap"


def without_values(actions):
    def bare(action):
        if action.startswith(("modify_field", "raw_")):
            return re.sub(r"src_value \w+ ", "", action)
        return action.split()[0]
    return " / ".join(map(bare, actions.split(" / ")))


class Templates:
    """Rules that differ only in their values share a table, whose templates are the first's."""

    def __init__(self, fixed):
        self.fixed = fixed
        self.tables = {}
        self.rules = 0

    def rule(self, attributes, pattern, actions):
        unique = self.fixed or any(word in actions for word in (*ALWAYS_FIXED, "modify_field"))
        key = (attributes, re.sub(r"(?<!index) is \S+", "", pattern),
               self.rules if unique else without_values(actions))
        lines = []
        if key not in self.tables:
            number = self.tables[key] = len(self.tables)
            masks = actions if self.fixed else without_values(actions)
            lines = [f"flow pattern_template 0 create pattern_template_id {number} "
                     f"{attributes.split()[-1]} template {pattern} / end",
                     f"flow actions_template 0 create actions_template_id {number} "
                     f"template {actions} / end mask {masks} / end",
                     f"flow template_table 0 create table_id {number} {attributes} "
                     f"rules_number 64 pattern_template {number} actions_template {number}"]
        self.rules += 1
        given = without_values(actions) if self.fixed else actions
        return "\n".join([*lines, f"flow queue 0 create {self.rules % QUEUES} template_table "
                          f"{self.tables[key]} pattern_template 0 actions_template 0 postpone yes "
                          f"pattern {pattern} / end actions {given} / end"])

    def frames(self, mlxk, commands, frames):
        """With late writes, the last rules act only because a pull has waited for them."""
        finish = [f"flow {word} 0 queue {queue}" for word in ("push", "pull")
                  for queue in range(QUEUES)]
        prompt, seen = forwarded(
            mlxk, [*commands, *finish], frames, "--set", "ste_writes=late", driver=OURS,
            arguments=",dv_flow_en=2", before_start=[
                MAKE_METADATA_FIELD, "port start 0", "port stop 0",
                f"flow configure 0 queues_number {QUEUES} queues_size 64"])
        pulled = re.findall(r"\(0 failed, (\d+) succeeded\)", prompt.process.stdout)
        assert sum(map(int, pulled)) == self.rules
        assert "Caught" not in prompt.quit().output
        return seen


@pytest.mark.parametrize("group, fixed", [(0, False), (1, False), (1, True)])
def test_each_action(mlxk, group, fixed):
    templates, cases = Templates(fixed), [*action_cases(), nvgre_encap()]
    check_actions(cases, templates.frames(mlxk, *action_script(cases, group, templates.rule)))


def test_each_item(mlxk):
    templates = Templates(fixed=False)
    commands, frames, kept = item_script(TUNNEL_ITEMS, 1, templates.rule)
    assert templates.frames(mlxk, commands, frames) == kept
    assert len(templates.tables) < templates.rules / 2


def test_tags_and_metadata(mlxk):
    templates = Templates(fixed=False)
    commands, frames, expected = register_script(templates.rule)
    assert templates.frames(mlxk, commands, frames) == expected

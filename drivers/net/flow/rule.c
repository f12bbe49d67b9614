/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns a rule into entries. */

#include "drivers/net/flow/state.h"

static uint32_t hashed_side(const struct mlxk_rule *rule)
{
	return rule->target && rule->target->rss.inner ? MLXK_INNER : MLXK_OUTER;
}

/* At equal priority, programs expect a rule on IP to win over one that takes everything. */
static enum mlxk_rank rank_of(const struct mlxk_rule *rule)
{
	if (mlxk_match_mask(rule->match, MLXK_HEADERS(ip_protocol) + hashed_side(rule)))
		return MLXK_RANK_L4;
	if (mlxk_match_mask(rule->match, MLXK_HEADERS(ethertype) + hashed_side(rule)))
		return MLXK_RANK_L3;
	return MLXK_RANK_L2;
}

/* Where the adapter has ip_version, that is what Linux and the stock driver match on. */
static void adapt(const struct mlxk_steering *steering, struct mlxk_match *match)
{
	if (steering->port->caps.flow.outer_ip_version)
		mlxk_match_use_ip_version(match, MLXK_OUTER);
	if (steering->port->caps.flow.inner_ip_version)
		mlxk_match_use_ip_version(match, MLXK_INNER);
}

static unsigned int root_priority(const struct mlxk_rule *rule)
{
	if (rule->priority == MLXK_FILTER_PRIORITY)
		return MLXK_ROOT_FILTER_PRIORITY;
	return RTE_MIN(rule->priority, MLXK_ROOT_PRIORITIES - 1u);
}

/* `alone`: no other entry of the rule has to come before or after this one. */
static int add_entry(struct mlxk_steering *steering, struct mlxk_rule *rule,
		     enum mlxk_packet_kind kind, bool alone, struct mlxk_match *match)
{
	struct mlxk_devx_flow_action action = { .counter = rule->counter };
	struct mlxk_group *group = rule->group ? rule->group : rule->front;
	enum mlxk_rank rank = alone ? rank_of(rule) : mlxk_packet_kind_rank(kind);

	if (rule->target) {
		int err = mlxk_target_tir(steering, rule->target, kind, &action.destination);

		if (err)
			return err;
		action.type = MLXK_DESTINATION_TIR;
	} else if (rule->jump) {
		action.destination = &rule->jump->door;
		action.type = MLXK_DESTINATION_TABLE;
	}
	action.tag = action.destination ? rule->tag : 0;
	adapt(steering, match);
	if (group)
		return mlxk_table_add(&group->table, rule->priority * MLXK_RANKS + rank, match,
				      &action, &rule->entries);
	return mlxk_root_add(&steering->root, root_priority(rule), rank, alone, match, &action,
			     &rule->entries);
}

/* Narrow before wide: in the kernel's multicast table, only the order of creation counts. */
static int add_entries(struct mlxk_steering *steering, struct mlxk_rule *rule)
{
	bool covered = false;
	int err = 0;

	for (int kind = rule->target ? 0 : MLXK_PACKET_ANY; !err && !covered; kind++) {
		struct mlxk_match match;

		if (rule->target && !mlxk_target_tells_apart(rule->target, kind))
			continue;
		mlxk_match_copy(&match, rule->match);
		if (!mlxk_packet_kind_narrow(kind, hashed_side(rule), &match))
			continue;
		covered = mlxk_match_compare(&match, rule->match) == 0;
		err = add_entry(steering, rule, kind, covered && !rule->entries, &match);
	}
	return err;
}

static int add_gate(struct mlxk_steering *steering, struct mlxk_rule *rule)
{
	const struct mlxk_devx_flow_action action = { &rule->front->door,
						      .type = MLXK_DESTINATION_TABLE };
	/*
	 * When a multicast filter moves back, its widest entry must not find its mask in the
	 * kernel's table, before all narrower ones. So its gate has another, and comes in halves.
	 */
	const bool halved =
		rule->target && rule->target->all_kinds && mlxk_match_is_multicast(rule->match);
	int err = 0;

	for (uint32_t half = 0; !err && half <= halved; half++) {
		struct mlxk_match match;

		mlxk_match_copy(&match, rule->match);
		if (halved)
			mlxk_match_put(&match, MLXK_HEADERS(smac_15_0), half, 1);
		adapt(steering, &match);
		err = mlxk_root_add(&steering->root, root_priority(rule), rank_of(rule), true,
				    &match, &action, &rule->entries);
	}
	return err;
}

int mlxk_rule_place(struct mlxk_steering *steering, struct mlxk_rule *rule)
{
	struct mlxk_rule moved = *rule;
	int err;

	moved.entries = moved.copies = NULL;
	moved.front = rule->group ? NULL : steering->front;
	if (!steering->started || (rule->entries && rule->front == moved.front))
		return 0;
	if (moved.front)
		moved.front->users++;
	err = rule->copies ? 0 : add_entries(steering, &moved);
	if (!err && moved.front)
		err = add_gate(steering, &moved);
	if (!err) {
		RTE_SWAP(rule->copies, moved.copies);
		RTE_SWAP(*rule, moved);
	}
	mlxk_rule_unplace(&moved);
	return err;
}

int mlxk_rule_copy(struct mlxk_steering *steering, struct mlxk_rule *rule, struct mlxk_group *front)
{
	struct mlxk_rule copy = *rule;
	int err;

	if (!steering->started || rule->group)
		return 0;
	copy.entries = NULL;
	copy.front = front;
	err = add_entries(steering, &copy);
	rule->copies = copy.entries;
	return err;
}

void mlxk_rule_unplace(struct mlxk_rule *rule)
{
	mlxk_table_remove(&rule->entries);
	mlxk_table_remove(&rule->copies);
	mlxk_group_put(&rule->front);
}

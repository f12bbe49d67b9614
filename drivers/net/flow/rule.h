/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A rule: a filter of the port's, or an application's flow rule. While the port is started it is
 * placed, as entries in a table.
 *
 * Group 0 lives in the root table for as long as that keeps its order. For a rule that it would
 * misplace, all of group 0 moves to a firmware table, the `front`. Each rule then leaves a gate in
 * the root table: its own match, leading to the front. Which gate a frame takes does not matter,
 * and a frame that finds none still stays the kernel's.
 */
#ifndef MLXK_NET_FLOW_RULE_H
#define MLXK_NET_FLOW_RULE_H

#include "drivers/net/flow/group.h"
#include "drivers/net/flow/target.h"

/* After any flow rule. */
#define MLXK_FILTER_PRIORITY (UINT32_MAX + UINT64_C(1))

struct mlxk_rule {
	struct mlxk_match *match;
	uint64_t priority;
	struct mlxk_group *group; /* NULL for group 0. */
	/* With neither a target nor a jump, it drops. */
	struct mlxk_target *target;
	struct mlxk_group *jump;
	const struct mlxk_devx_object *counter;
	uint32_t tag;

	struct mlxk_entry *entries;
	struct mlxk_entry *copies; /* Those in the front, if they were made ahead of the move. */
	struct mlxk_group *front; /* Held while the entries are in it. */
};

/* Places a rule, or moves it to where its group now is. A failure leaves it as it was. */
int mlxk_rule_place(struct mlxk_steering *steering, struct mlxk_rule *rule);
/* Makes its entries in a front that no frame reaches yet. The move then only adds the gate. */
int mlxk_rule_copy(struct mlxk_steering *steering, struct mlxk_rule *rule,
		   struct mlxk_group *front);
void mlxk_rule_unplace(struct mlxk_rule *rule);

#endif

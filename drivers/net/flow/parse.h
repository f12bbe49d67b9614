/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Reads an rte_flow rule. It touches neither the adapter nor any state, so a refusal is cheap. A
 * failure fills in `error`, with the item or action at fault as its cause.
 */
#ifndef MLXK_NET_FLOW_PARSE_H
#define MLXK_NET_FLOW_PARSE_H

#include <rte_flow.h>

#include "drivers/net/flow/state.h"

struct mlxk_pattern {
	struct mlxk_match match;
	bool tunnel;
};

struct mlxk_actions {
	const struct rte_flow_action *fate; /* Queue, RSS, drop or jump. */
	struct mlxk_rss rss; /* With no queues unless it delivers. */
	uint32_t jump; /* 0: it does not. */
	uint32_t tag;
	bool count;
};

int mlxk_parse_pattern(const struct mlxk_steering *steering, const struct rte_flow_item *items,
		       struct mlxk_pattern *pattern, struct rte_flow_error *error);

int mlxk_parse_actions(const struct mlxk_steering *steering, uint32_t group,
		       const struct mlxk_pattern *pattern, const struct rte_flow_action *list,
		       struct mlxk_actions *actions, struct rte_flow_error *error);

#endif

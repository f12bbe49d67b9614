/* SPDX-License-Identifier: BSD-3-Clause */
/* Flow rules in dpdk-testpmd's syntax: their grammar, and each port's list of them. */
#ifndef MLXK_TESTPMD_FLOW_H
#define MLXK_TESTPMD_FLOW_H

#include <rte_flow.h>

#include "app/testpmd/command.h"

/* Both lists end in an END entry. */
struct flow_rule {
	struct rte_flow_attr attr;
	const struct rte_flow_item *items;
	const struct rte_flow_action *actions;
};

/* Gives a struct flow_rule as the value's data, valid until the next call. */
bool flow_parse_rule(struct parser *parser, struct value *value);

/* Takes "rule N [rule N]...", and leaves the reading of the numbers to the command. */
bool flow_parse_rule_ids(struct parser *parser, struct value *value);

/* Takes items up to "end". The list is valid until the next call. */
bool flow_parse_pattern(struct parser *parser, const struct rte_flow_item **items);

int flow_flush(struct port *port);
int flow_isolate(struct port *port, bool on);

#endif

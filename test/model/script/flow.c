/* SPDX-License-Identifier: BSD-3-Clause */
/* The verbs that make flow rules and read their counters. */
#include <inttypes.h>
#include <rte_flow.h>

#include "test/model/script/script.h"

#define MAX_ITEMS 12

static struct rte_flow *counted;

static enum rte_flow_item_type item_named(const char *wanted)
{
	for (uintptr_t type = 0;; type++) {
		const char *name;

		MUST(rte_flow_conv(RTE_FLOW_CONV_OP_ITEM_NAME_PTR, &name, sizeof(name),
				   (void *)type, NULL));
		if (name && !strcasecmp(name, wanted))
			return type;
	}
}

/* items= lists NAME or NAME:SPEC:MASK, the last two being the item's structure in hex. */
static void read_items(struct rte_flow_item *item)
{
	static uint64_t structures[MAX_ITEMS][2][8];
	char *rest = text("items");

	memset(structures, 0, sizeof(structures));
	for (int i = 0; rest && i < MAX_ITEMS - 1; i++, item++) {
		char *parts = strsep(&rest, ",");

		item->type = item_named(strsep(&parts, ":"));
		if (!parts)
			continue;
		from_hex(strsep(&parts, ":"), structures[i][0], sizeof(structures[i][0]));
		from_hex(parts, structures[i][1], sizeof(structures[i][1]));
		item->spec = structures[i][0];
		item->mask = structures[i][1];
	}
}

/*
 * The rule is in group=, at priority=. Its actions are mark=, count=, and one of jump=, queue=,
 * key= (RSS, at level=) and drop, the default.
 */
void do_flow(void)
{
	const struct rte_flow_attr attr = { .ingress = 1,
					    .group = number("group", 0),
					    .priority = number("priority", 0) };
	const struct rte_flow_action_queue queue = { .index = number("queue", 0) };
	const struct rte_flow_action_jump jump = { .group = number("jump", 0) };
	const struct rte_flow_action_mark mark = { .id = number("mark", 0) };
	const struct rte_flow_action_count count = { 0 };
	uint8_t rss_key[40];
	const struct rte_flow_action_rss rss = {
		.level = number("level", 0),
		.types = RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP,
		.key_len = from_hex(text("key"), rss_key, sizeof(rss_key)),
		.key = rss_key,
		.queue_num = queue_count,
		.queue = (const uint16_t[]){ 0, 1, 2, 3 },
	};
	struct rte_flow_item items[MAX_ITEMS] = { 0 };
	struct rte_flow_action actions[4] = { 0 }, *action = actions;
	struct rte_flow_error error = { 0 };
	struct rte_flow *flow;

	read_items(items);
	if (text("mark"))
		*action++ = (struct rte_flow_action){ RTE_FLOW_ACTION_TYPE_MARK, &mark };
	if (text("count"))
		*action++ = (struct rte_flow_action){ RTE_FLOW_ACTION_TYPE_COUNT, &count };
	if (text("jump"))
		*action = (struct rte_flow_action){ RTE_FLOW_ACTION_TYPE_JUMP, &jump };
	else if (text("queue"))
		*action = (struct rte_flow_action){ RTE_FLOW_ACTION_TYPE_QUEUE, &queue };
	else if (text("key"))
		*action = (struct rte_flow_action){ RTE_FLOW_ACTION_TYPE_RSS, &rss };
	else
		action->type = RTE_FLOW_ACTION_TYPE_DROP;
	flow = rte_flow_create(PORT, &attr, items, actions, &error);
	if (!flow)
		rte_exit(EXIT_FAILURE, "the rule is refused: %s\n", error.message);
	if (text("count"))
		counted = flow;
}

/* Prints the counter of the last rule that has one. */
void do_count(void)
{
	const struct rte_flow_action actions[2] = { { .type = RTE_FLOW_ACTION_TYPE_COUNT } };
	struct rte_flow_query_count count = { 0 };
	struct rte_flow_error error;

	MUST(rte_flow_query(PORT, counted, actions, &count, &error));
	printf("[%" PRIu64 ", %" PRIu64 "]\n", count.hits, count.bytes);
}

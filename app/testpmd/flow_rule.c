/* SPDX-License-Identifier: BSD-3-Clause */
/* The attributes and actions of a flow rule, with one table row for each action. */
#include "app/testpmd/flow.h"
#include "app/testpmd/options.h"
#include "app/testpmd/rss.h"

#define MAX_ACTIONS 16

struct rss_settings {
	struct rte_flow_action_rss conf;
	uint8_t key[RSS_MAX_KEY];
	uint16_t queues[RTE_MAX_QUEUES_PER_PORT];
};

union settings {
	struct rte_flow_action_queue queue;
	struct rte_flow_action_mark mark;
	struct rte_flow_action_count count;
	struct rte_flow_action_jump jump;
	struct rss_settings rss;
};

static bool parse_u32(struct parser *parser, uint32_t *target)
{
	uint64_t number;

	if (!parser_number(parser, 0, UINT32_MAX, &number))
		return false;
	*target = number;
	return true;
}

static bool parse_queue(struct parser *parser, union settings *settings)
{
	uint64_t index = 0;
	bool good = parser_keyword(parser, "index") && parser_number(parser, 0, UINT16_MAX, &index);

	settings->queue.index = index;
	return good;
}

static bool parse_mark(struct parser *parser, union settings *settings)
{
	return !parser_keyword(parser, "id") || parse_u32(parser, &settings->mark.id);
}

static bool parse_count(struct parser *parser, union settings *settings)
{
	return !parser_keyword(parser, "identifier") || parse_u32(parser, &settings->count.id);
}

static bool parse_jump(struct parser *parser, union settings *settings)
{
	return parser_keyword(parser, "group") && parse_u32(parser, &settings->jump.group);
}

static bool parse_rss_function(struct parser *parser, struct rss_settings *rss)
{
	static const char *const names[] = {
		[RTE_ETH_HASH_FUNCTION_DEFAULT] = "default",
		[RTE_ETH_HASH_FUNCTION_TOEPLITZ] = "toeplitz",
		[RTE_ETH_HASH_FUNCTION_SIMPLE_XOR] = "simple_xor",
		[RTE_ETH_HASH_FUNCTION_SYMMETRIC_TOEPLITZ] = "symmetric_toeplitz",
	};

	for (rss->conf.func = 0; rss->conf.func < RTE_DIM(names); rss->conf.func++)
		if (parser_keyword(parser, names[rss->conf.func]))
			return true;
	return false;
}

static bool parse_rss_types(struct parser *parser, struct rss_settings *rss)
{
	struct value type;

	for (rss->conf.types = 0; rss_parse_type(parser, &type);)
		rss->conf.types |= type.number;
	return parser_keyword(parser, "end");
}

static bool parse_rss_key(struct parser *parser, struct rss_settings *rss)
{
	size_t length = sizeof(rss->key);
	bool good = parser_hex(parser, rss->key, &length);

	rss->conf.key = rss->key;
	rss->conf.key_len = length;
	return good;
}

static bool parse_rss_queues(struct parser *parser, struct rss_settings *rss)
{
	uint64_t queue;

	rss->conf.queue_num = 0;
	while (rss->conf.queue_num < RTE_DIM(rss->queues) &&
	       parser_number(parser, 0, UINT16_MAX, &queue))
		rss->queues[rss->conf.queue_num++] = queue;
	return parser_keyword(parser, "end");
}

static bool parse_rss(struct parser *parser, union settings *settings)
{
	struct rss_settings *rss = &settings->rss;
	uint64_t length = 0;
	bool good = true;

	rss->conf.types = options.rss_types;
	rss->conf.queue = rss->queues;
	for (; rss->conf.queue_num < options.rx_queues; rss->conf.queue_num++)
		rss->queues[rss->conf.queue_num] = rss->conf.queue_num;
	while (good) {
		if (parser_keyword(parser, "func")) {
			good = parse_rss_function(parser, rss);
		} else if (parser_keyword(parser, "level")) {
			good = parse_u32(parser, &rss->conf.level);
		} else if (parser_keyword(parser, "types")) {
			good = parse_rss_types(parser, rss);
		} else if (parser_keyword(parser, "key")) {
			good = parse_rss_key(parser, rss);
		} else if (parser_keyword(parser, "key_len")) {
			good = parser_number(parser, 0, sizeof(rss->key), &length);
			rss->conf.key_len = length;
		} else if (parser_keyword(parser, "queues")) {
			good = parse_rss_queues(parser, rss);
		} else {
			break;
		}
	}
	return good;
}

static const struct action {
	const char *name;
	enum rte_flow_action_type type;
	bool (*parse)(struct parser *parser, union settings *settings);
} known_actions[] = {
	{ "void", RTE_FLOW_ACTION_TYPE_VOID, NULL },
	{ "passthru", RTE_FLOW_ACTION_TYPE_PASSTHRU, NULL },
	{ "queue", RTE_FLOW_ACTION_TYPE_QUEUE, parse_queue },
	{ "rss", RTE_FLOW_ACTION_TYPE_RSS, parse_rss },
	{ "drop", RTE_FLOW_ACTION_TYPE_DROP, NULL },
	{ "mark", RTE_FLOW_ACTION_TYPE_MARK, parse_mark },
	{ "flag", RTE_FLOW_ACTION_TYPE_FLAG, NULL },
	{ "count", RTE_FLOW_ACTION_TYPE_COUNT, parse_count },
	{ "jump", RTE_FLOW_ACTION_TYPE_JUMP, parse_jump },
};

static bool parse_action(struct parser *parser, struct rte_flow_action *action,
			 union settings *settings)
{
	for (unsigned int i = 0; i < RTE_DIM(known_actions); i++) {
		const struct action *known = &known_actions[i];

		if (!parser_keyword(parser, known->name))
			continue;
		memset(settings, 0, sizeof(*settings));
		*action = (struct rte_flow_action){ known->type, known->parse ? settings : NULL };
		return (!known->parse || known->parse(parser, settings)) &&
		       parser_keyword(parser, "/");
	}
	return false;
}

static bool parse_actions(struct parser *parser, const struct rte_flow_action **actions)
{
	static struct rte_flow_action list[MAX_ACTIONS + 1];
	static union settings settings[MAX_ACTIONS];
	unsigned int count = 0;

	while (!parser_keyword(parser, "end")) {
		if (count == MAX_ACTIONS || !parse_action(parser, &list[count], &settings[count]))
			return false;
		count++;
	}
	list[count] = (struct rte_flow_action){ .type = RTE_FLOW_ACTION_TYPE_END };
	*actions = list;
	return true;
}

static bool parse_attributes(struct parser *parser, struct rte_flow_attr *attr)
{
	bool good = true;

	*attr = (struct rte_flow_attr){ 0 };
	while (good && !parser_keyword(parser, "pattern")) {
		if (parser_keyword(parser, "group"))
			good = parse_u32(parser, &attr->group);
		else if (parser_keyword(parser, "priority"))
			good = parse_u32(parser, &attr->priority);
		else if (parser_keyword(parser, "ingress"))
			attr->ingress = 1;
		else if (parser_keyword(parser, "egress"))
			attr->egress = 1;
		else if (parser_keyword(parser, "transfer"))
			attr->transfer = 1;
		else
			good = false;
	}
	return good;
}

bool flow_parse_rule(struct parser *parser, struct value *value)
{
	static struct flow_rule rule;

	value->data = &rule;
	return parse_attributes(parser, &rule.attr) && flow_parse_pattern(parser, &rule.items) &&
	       parser_keyword(parser, "actions") && parse_actions(parser, &rule.actions);
}

bool flow_parse_rule_ids(struct parser *parser, struct value *value __rte_unused)
{
	bool any = false;
	uint32_t id;

	for (; parser_keyword(parser, "rule"); any = true)
		if (!parse_u32(parser, &id))
			return false;
	return any;
}

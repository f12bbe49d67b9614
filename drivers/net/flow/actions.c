/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads an rte_flow rule's actions. Each kind of action is one row of `rows`. */

#include "drivers/net/flow/parse.h"
#include "drivers/net/rx/rxq.h"

struct parser {
	const struct mlxk_steering *steering;
	uint32_t group;
	const struct mlxk_pattern *pattern;
	struct mlxk_actions *actions;
	const struct rte_flow_action *action;
	struct rte_flow_error *error;
};

/* A rule has at most one action for each role. */
enum role {
	FATE = 0x1,
	TAG = 0x2,
	COUNT = 0x4,
};

static int refuse(const struct parser *parser, int code, const char *message)
{
	return rte_flow_error_set(parser->error, code, RTE_FLOW_ERROR_TYPE_ACTION, parser->action,
				  message);
}

static int refuse_conf(const struct parser *parser, int code, const char *message)
{
	return rte_flow_error_set(parser->error, code, RTE_FLOW_ERROR_TYPE_ACTION_CONF,
				  parser->action->conf, message);
}

static int take_queues(const struct parser *parser, const uint16_t *queues, uint32_t count)
{
	const struct mlxk_port *port = parser->steering->port;

	if (!count || !queues)
		return refuse_conf(parser, EINVAL, "RSS needs at least one queue");
	if (count > mlxk_reta_size(port))
		return refuse_conf(parser, ENOTSUP,
				   "RSS takes at most reta_size queues, usually 512");
	for (uint32_t i = 0; i < count; i++) {
		if (queues[i] >= port->data->nb_rx_queues)
			return refuse_conf(parser, EINVAL, "the port has no such Rx queue");
		parser->actions->rss.queues[i] = queues[i];
	}
	parser->actions->rss.count = count;
	/* A tunnel endpoint trusts the flags for the outer headers, unless its rule looks inside.
	 */
	parser->actions->rss.tunnel = parser->pattern->tunnel;
	return 0;
}

static int parse_queue(const struct parser *parser)
{
	const struct rte_flow_action_queue *conf = parser->action->conf;

	return take_queues(parser, &conf->index, 1);
}

static int parse_rss(const struct parser *parser)
{
	const struct rte_flow_action_rss *conf = parser->action->conf;
	struct mlxk_rss *rss = &parser->actions->rss;
	bool has_key = conf->key && conf->key_len;

	rss->symmetric = conf->func == RTE_ETH_HASH_FUNCTION_SYMMETRIC_TOEPLITZ;
	rss->inner = conf->level == 2;
	rss->types = conf->types ? rte_eth_rss_hf_refine(conf->types) : RTE_ETH_RSS_IP;
	if (conf->func != RTE_ETH_HASH_FUNCTION_DEFAULT &&
	    conf->func != RTE_ETH_HASH_FUNCTION_TOEPLITZ && !rss->symmetric)
		return refuse_conf(parser, ENOTSUP, "the hash is Toeplitz, plain or symmetric");
	if (conf->level > 2)
		return refuse_conf(parser, ENOTSUP, "the RSS level is at most 2");
	if (rss->inner && !parser->pattern->tunnel)
		return refuse_conf(parser, EINVAL, "RSS level 2 needs a tunnel in the pattern");
	if (rss->types & ~MLXK_RSS_TYPES)
		return refuse_conf(parser, ENOTSUP,
				   "the RSS types are those of IP, TCP, UDP and ESP");
	if (has_key && conf->key_len != sizeof(rss->key))
		return refuse_conf(parser, EINVAL, "an RSS key has 40 bytes");
	memcpy(rss->key, has_key ? conf->key : mlxk_default_rss_key, sizeof(rss->key));
	return take_queues(parser, conf->queue, conf->queue_num);
}

static int parse_drop(const struct parser *parser __rte_unused)
{
	return 0;
}

static int parse_jump(const struct parser *parser)
{
	const struct rte_flow_action_jump *conf = parser->action->conf;

	if (conf->group <= parser->group)
		return refuse_conf(parser, ENOTSUP, "a jump must lead to a higher group");
	parser->actions->jump = conf->group;
	return 0;
}

static int parse_mark(const struct parser *parser)
{
	const struct rte_flow_action_mark *conf = parser->action->conf;

	_Static_assert(MLXK_MARK_MAX == 0xfffffd, "the message names the limit");
	if (conf->id > MLXK_MARK_MAX)
		return refuse_conf(parser, EINVAL, "a mark is at most 0xfffffd");
	parser->actions->tag = conf->id + 1;
	return 0;
}

static int parse_flag(const struct parser *parser)
{
	parser->actions->tag = MLXK_TAG_FLAG;
	return 0;
}

static int parse_count(const struct parser *parser)
{
	if (!parser->steering->port->caps.flow.counters)
		return refuse(parser, ENOTSUP, "this adapter has no flow counters");
	parser->actions->count = true;
	return 0;
}

static const struct row {
	int (*parse)(const struct parser *parser);
	enum role role;
	bool needs_conf;
} rows[] = {
	[RTE_FLOW_ACTION_TYPE_QUEUE] = { parse_queue, FATE, true },
	[RTE_FLOW_ACTION_TYPE_RSS] = { parse_rss, FATE, true },
	[RTE_FLOW_ACTION_TYPE_DROP] = { parse_drop, FATE, false },
	[RTE_FLOW_ACTION_TYPE_JUMP] = { parse_jump, FATE, true },
	[RTE_FLOW_ACTION_TYPE_MARK] = { parse_mark, TAG, true },
	[RTE_FLOW_ACTION_TYPE_FLAG] = { parse_flag, TAG, false },
	[RTE_FLOW_ACTION_TYPE_COUNT] = { parse_count, COUNT, false },
};

static int parse_action(const struct parser *parser, unsigned int *roles)
{
	unsigned int type = parser->action->type;
	const struct row *row = type < RTE_DIM(rows) ? &rows[type] : NULL;

	if (!row || !row->parse)
		return refuse(parser, ENOTSUP, "this action is not supported");
	if (*roles & row->role)
		return refuse(
			parser, ENOTSUP,
			"a rule takes one of queue, rss, drop and jump, one of mark and flag, and one count");
	if (row->needs_conf && !parser->action->conf)
		return refuse(parser, EINVAL, "this action needs a configuration");
	*roles |= row->role;
	if (row->role == FATE)
		parser->actions->fate = parser->action;
	return row->parse(parser);
}

int mlxk_parse_actions(const struct mlxk_steering *steering, uint32_t group,
		       const struct mlxk_pattern *pattern, const struct rte_flow_action *list,
		       struct mlxk_actions *actions, struct rte_flow_error *error)
{
	struct parser parser = { steering, group, pattern, actions, list, error };
	unsigned int roles = 0;

	if (!list)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ACTION_NUM, NULL,
					  "the actions are missing");
	memset(actions, 0, sizeof(*actions));
	for (; parser.action->type != RTE_FLOW_ACTION_TYPE_END; parser.action++) {
		int err = parser.action->type == RTE_FLOW_ACTION_TYPE_VOID ?
				  0 :
				  parse_action(&parser, &roles);

		if (err)
			return err;
	}
	return actions->fate ?
		       0 :
		       refuse(&parser, EINVAL, "a rule needs one of queue, rss, drop and jump");
}

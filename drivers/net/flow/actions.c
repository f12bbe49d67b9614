/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Turns rte_flow's actions into a rule's. To add one, give it a row in `rows` below, and a case in
 * translate_actions() of each file in backend/.
 */

#include <inttypes.h>
#include <stdlib.h>

#include "drivers/net/flow/flow.h"
#include "drivers/net/rx/rxq.h"

/* A rule has at most one action for each role. The dump prints them in this order. */
enum role {
	COUNT,
	MARK,
	FATE,
	ROLES,
};
_Static_assert(ROLES < MLXK_MAX_ACTIONS, "a request has room for each role, and the END");

/* Any function may be missing. */
struct row {
	const char *name; /* For the dump. */
	enum role role;
	bool needs_conf;
	uint32_t value; /* The initial action->value. */
	unsigned int needs; /* An MLXK_CAP(). */
	const char *unsupported; /* The error, if the adapter lacks it. */
	/* Checks the application's action->conf, and sets action->value. It creates nothing. */
	int (*parse)(struct mlxk_request *request, struct mlxk_action *action);
	/* These take and release action->rss or action->resource. */
	int (*get)(struct mlxk_domain *domain, struct mlxk_action *action);
	void (*put)(struct mlxk_domain *domain, const struct mlxk_action *action);
	void (*print)(const struct mlxk_action *action, FILE *file); /* What follows the name. */
};

static int refuse(const struct mlxk_request *request, const void *conf, int code,
		  const char *message)
{
	return rte_flow_error_set(request->error, code, RTE_FLOW_ERROR_TYPE_ACTION_CONF, conf,
				  message);
}

/* Adds the queues to request->rss, which the caller has set, and makes that the action's conf. */
static int parse_queues(struct mlxk_request *request, struct mlxk_action *action,
			const uint16_t *queues, uint32_t count)
{
	const struct mlxk_port *port = request->port;

	if (!count || !queues)
		return refuse(request, action->conf, EINVAL, "RSS needs at least one queue");
	if (count > mlxk_reta_size(port))
		return refuse(request, action->conf, ENOTSUP,
			      "RSS takes at most reta_size queues, usually 512");
	for (uint32_t i = 0; i < count; i++)
		if (queues[i] >= port->data->nb_rx_queues ||
		    (__atomic_load_n(&port->running, __ATOMIC_RELAXED) &&
		     !port->data->rx_queues[queues[i]]))
			return refuse(request, action->conf, EINVAL,
				      "the port has no such Rx queue");
	/* Checksum flags describe the outer headers, unless the rule looks inside the tunnel. */
	request->rss.hash.tunnels = request->tunnel;
	request->rss.count = count;
	memcpy(request->rss.queues, queues, count * sizeof(*queues));
	action->conf = &request->rss;
	return 0;
}

static int parse_queue(struct mlxk_request *request, struct mlxk_action *action)
{
	const struct rte_flow_action_queue *conf = action->conf;

	request->rss = (struct mlxk_rss){ 0 };
	return parse_queues(request, action, &conf->index, 1);
}

static int parse_rss(struct mlxk_request *request, struct mlxk_action *action)
{
	const struct rte_flow_action_rss *conf = action->conf;
	const bool has_rss_key = conf->key && conf->key_len;
	const bool symmetric = conf->func == RTE_ETH_HASH_FUNCTION_SYMMETRIC_TOEPLITZ;

	if (conf->func != RTE_ETH_HASH_FUNCTION_DEFAULT &&
	    conf->func != RTE_ETH_HASH_FUNCTION_TOEPLITZ && !symmetric)
		return refuse(request, conf, ENOTSUP, "the hash is Toeplitz, plain or symmetric");
	if (conf->level > 2)
		return refuse(request, conf, ENOTSUP, "the RSS level is at most 2");
	if (conf->level == 2 && !request->tunnel)
		return refuse(request, conf, EINVAL, "RSS level 2 needs a tunnel in the pattern");
	if (conf->types & ~MLXK_RSS_TYPES)
		return refuse(request, conf, ENOTSUP,
			      "the RSS types are those of IP, TCP, UDP and ESP");
	if (has_rss_key && conf->key_len != MLXK_RSS_KEY_BYTES)
		return refuse(request, conf, EINVAL, "an RSS key has 40 bytes");
	request->rss = (struct mlxk_rss){
		.types = conf->types ? rte_eth_rss_hf_refine(conf->types) : RTE_ETH_RSS_IP,
		.hash = { .inner = conf->level == 2, .symmetric = symmetric },
	};
	request->rss.types |=
		mlxk_rss_implied_types(request->rss.types, request->ip_items[conf->level == 2]);
	memcpy(request->rss.hash.rss_key, has_rss_key ? conf->key : mlxk_default_rss_key,
	       MLXK_RSS_KEY_BYTES);
	return parse_queues(request, action, conf->queue, conf->queue_num);
}

static int get_rss(struct mlxk_domain *domain, struct mlxk_action *action)
{
	return mlxk_rss_context_get(domain->resources, action->conf, &action->rss);
}

static void put_rss(struct mlxk_domain *domain, const struct mlxk_action *action)
{
	mlxk_rss_context_put(domain->resources, action->rss);
}

static void print_queues(const struct mlxk_action *action, FILE *file)
{
	for (unsigned int i = 0; i < action->rss->rss.count; i++)
		fprintf(file, " %u", action->rss->rss.queues[i]);
}

static void print_rss(const struct mlxk_action *action, FILE *file)
{
	const struct mlxk_rss *rss = &action->rss->rss;

	fprintf(file, "%s%s types 0x%" PRIx64 " queues", rss->hash.inner ? " inner" : "",
		rss->hash.symmetric ? " symmetric" : "", rss->types);
	print_queues(action, file);
}

/* The value is the group. */
static int parse_jump(struct mlxk_request *request, struct mlxk_action *action)
{
	const struct rte_flow_action_jump *conf = action->conf;

	if (conf->group <= request->attr->group)
		return refuse(request, conf, ENOTSUP, "a jump must lead to a higher group");
	action->value = conf->group;
	return 0;
}

static int get_jump(struct mlxk_domain *domain, struct mlxk_action *action)
{
	return mlxk_table_get(domain, domain->backend, action->value, &action->table);
}

static void put_jump(struct mlxk_domain *domain __rte_unused, const struct mlxk_action *action)
{
	mlxk_table_put(action->table);
}

static void print_jump(const struct mlxk_action *action, FILE *file)
{
	fprintf(file, " %u", action->value);
}

/* The value of a mark or flag is the PRM's flow_tag, in which 0 means none. */
static int parse_mark(struct mlxk_request *request, struct mlxk_action *action)
{
	const struct rte_flow_action_mark *conf = action->conf;

	_Static_assert(MLXK_MARK_MAX == 0xfffffd, "the message names the limit");
	if (conf->id > MLXK_MARK_MAX)
		return refuse(request, conf, EINVAL, "a mark is at most 0xfffffd");
	action->value = conf->id + 1;
	return 0;
}

static void print_mark(const struct mlxk_action *action, FILE *file)
{
	fprintf(file, " %u", action->value - 1);
}

static int get_count(struct mlxk_domain *domain, struct mlxk_action *action)
{
	action->counter = calloc(1, sizeof(*action->counter));
	if (!action->counter)
		return -ENOMEM;
	return mlxk_devx_flow_counter_create(domain->port->dev, &action->counter->object);
}

static void put_count(struct mlxk_domain *domain, const struct mlxk_action *action)
{
	mlxk_destroy_or_defer(domain->resources, &action->counter->object);
	free(action->counter);
}

/* clang-format off */
static const struct row rows[] = {
	[RTE_FLOW_ACTION_TYPE_QUEUE] = { "queue", FATE, .needs_conf = true, .parse = parse_queue,
					 .get = get_rss, .put = put_rss, .print = print_queues },
	[RTE_FLOW_ACTION_TYPE_RSS] = { "rss", FATE, .needs_conf = true, .parse = parse_rss,
				       .get = get_rss, .put = put_rss, .print = print_rss },
	[RTE_FLOW_ACTION_TYPE_DROP] = { "drop", .role = FATE },
	[RTE_FLOW_ACTION_TYPE_JUMP] = { "jump", FATE, .needs_conf = true, .parse = parse_jump,
					.get = get_jump, .put = put_jump, .print = print_jump },
	[RTE_FLOW_ACTION_TYPE_MARK] = { "mark", MARK, .needs_conf = true, .parse = parse_mark,
					.print = print_mark },
	[RTE_FLOW_ACTION_TYPE_FLAG] = { "flag", MARK, .value = MLXK_TAG_FLAG },
	[RTE_FLOW_ACTION_TYPE_COUNT] = { "count", COUNT, .get = get_count, .put = put_count,
					 .needs = MLXK_CAP(flow.counters),
					 .unsupported = "this adapter has no flow counters" },
};
/* clang-format on */

static int refuse_action(const struct mlxk_request *request, const struct rte_flow_action *given,
			 int code, const char *message)
{
	return rte_flow_error_set(request->error, code, RTE_FLOW_ERROR_TYPE_ACTION, given, message);
}

static int parse_action(struct mlxk_request *request, const struct rte_flow_action *given,
			unsigned int *roles)
{
	const struct row *row =
		(unsigned int)given->type < RTE_DIM(rows) ? &rows[given->type] : NULL;
	struct mlxk_action *action = &request->actions[request->action_count];

	if (!row || !row->name)
		return refuse_action(request, given, ENOTSUP, "this action is not supported");
	if (*roles & RTE_BIT32(row->role))
		return refuse_action(
			request, given, ENOTSUP,
			"a rule takes one of queue, rss, drop and jump, one of mark and flag, and one count");
	if (row->needs_conf && !given->conf)
		return refuse_action(request, given, EINVAL, "this action needs a configuration");
	if (!mlxk_has_cap(&request->port->caps, row->needs))
		return refuse_action(request, given, ENOTSUP, row->unsupported);
	/* rte_flow lets actions follow the fate. They keep their order, and the fate stays last. */
	if (*roles & RTE_BIT32(FATE)) {
		action[0] = action[-1];
		action--;
	}
	request->action_count++;
	*roles |= RTE_BIT32(row->role);
	*action = (struct mlxk_action){ given->type, row->value, .conf = given->conf };
	return row->parse ? row->parse(request, action) : 0;
}

int mlxk_actions_parse(struct mlxk_request *request, const struct rte_flow_action *list)
{
	unsigned int roles = 0;
	int err = 0;

	if (!list)
		return rte_flow_error_set(request->error, EINVAL, RTE_FLOW_ERROR_TYPE_ACTION_NUM,
					  NULL, "the actions are missing");
	request->action_count = 0;
	for (; !err && list->type != RTE_FLOW_ACTION_TYPE_END; list++)
		if (list->type != RTE_FLOW_ACTION_TYPE_VOID)
			err = parse_action(request, list, &roles);
	request->actions[request->action_count++] = (struct mlxk_action){ 0 };
	if (err || roles & RTE_BIT32(FATE))
		return err;
	return refuse_action(request, list, EINVAL,
			     "a rule needs one of queue, rss, drop and jump");
}

int mlxk_actions_get(struct mlxk_domain *domain, struct mlxk_action *actions)
{
	int err = 0;

	for (; !err && actions->type != RTE_FLOW_ACTION_TYPE_END; actions++)
		if (rows[actions->type].get)
			err = rows[actions->type].get(domain, actions);
	return err;
}

void mlxk_actions_put(struct mlxk_domain *domain, const struct mlxk_action *actions)
{
	for (; actions->type != RTE_FLOW_ACTION_TYPE_END; actions++)
		if (actions->rss || actions->resource)
			rows[actions->type].put(domain, actions);
}

void mlxk_actions_print(const struct mlxk_action *actions, FILE *file)
{
	fputs("  ->", file);
	for (enum role role = 0; role < ROLES; role++) {
		for (size_t i = 0; actions[i].type != RTE_FLOW_ACTION_TYPE_END; i++) {
			const struct row *row = &rows[actions[i].type];

			if (row->role != role)
				continue;
			fprintf(file, " %s", row->name);
			if (row->print)
				row->print(&actions[i], file);
		}
	}
	fputc('\n', file);
}

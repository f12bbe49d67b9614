/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Turns rte_flow's actions into a rule's. To add one, give it a row in `rows` below, and a case in
 * each file of backend/. Those that change the frame are left to edits.c.
 */

#include <inttypes.h>

#include "drivers/net/flow/flow.h"
#include "drivers/net/rx/rxq.h"

/* A rule has at most one action for each role. They follow its edits, in this order. */
enum role {
	COUNT,
	AGE,
	MARK,
	FATE,
	ROLES,
};
_Static_assert(MLXK_STAGES + ROLES < MLXK_MAX_ACTIONS,
	       "a request has room for each role, and the END");

/* Any function may be missing. */
struct row {
	const char *name; /* For the dump. */
	enum role role;
	bool needs_conf;
	bool rx_only;
	bool fdb_only;
	bool may_be_indirect;
	uint32_t value; /* The initial action->value. */
	unsigned int needs; /* An MLXK_CAP(). */
	const char *unsupported; /* The error, if the adapter lacks it. */
	/* Checks the application's action->conf, and sets action->value. It creates nothing. */
	int (*parse)(struct mlxk_request *request, struct mlxk_action *action);
	/* These take and release action->rss or action->resource. */
	int (*get)(const struct mlxk_owner *owner, struct mlxk_action *action);
	void (*put)(struct mlxk_steering *steering, const struct mlxk_action *action);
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
	request->rss.hash.tunnels = request->tunnel && MLXK_REQUEST_SIDE(request) == MLXK_OUTER;
	action->value = request->rss.hash.inner ? MLXK_INNER : MLXK_REQUEST_SIDE(request);
	request->rss.count = count;
	if (count == 1)
		request->rss.queues[0] = queues[0];
	else
		memcpy(request->rss.queues, queues, count * sizeof(*queues));
	action->conf = &request->rss;
	return 0;
}

static int parse_queue(struct mlxk_request *request, struct mlxk_action *action)
{
	const struct rte_flow_action_queue *conf = action->conf;

	memset(&request->rss, 0, offsetof(struct mlxk_rss, queues));
	return parse_queues(request, action, &conf->index, 1);
}

static int check_level_2(const struct mlxk_request *request, const void *conf)
{
	if (!request->tunnel)
		return refuse(request, conf, EINVAL, "RSS level 2 needs a tunnel in the pattern");
	if (MLXK_REQUEST_SIDE(request) == MLXK_INNER)
		return refuse(request, conf, ENOTSUP, "after a decap, RSS has only level 1");
	return 0;
}

static int parse_rss(struct mlxk_request *request, struct mlxk_action *action)
{
	const struct rte_flow_action_rss *conf = action->conf;
	const bool decapped = MLXK_REQUEST_SIDE(request) == MLXK_INNER;
	const bool has_rss_key = conf->key && conf->key_len;
	const bool symmetric = conf->func == RTE_ETH_HASH_FUNCTION_SYMMETRIC_TOEPLITZ;

	if (conf->func != RTE_ETH_HASH_FUNCTION_DEFAULT &&
	    conf->func != RTE_ETH_HASH_FUNCTION_TOEPLITZ && !symmetric)
		return refuse(request, conf, ENOTSUP, "the hash is Toeplitz, plain or symmetric");
	if (conf->level > 2)
		return refuse(request, conf, ENOTSUP, "the RSS level is at most 2");
	if (conf->level == 2 && check_level_2(request, conf))
		return -rte_errno;
	if (conf->types & ~MLXK_RSS_TYPES)
		return refuse(request, conf, ENOTSUP,
			      "the RSS types are those of IP, TCP, UDP and ESP");
	if (has_rss_key && conf->key_len != MLXK_RSS_KEY_BYTES)
		return refuse(request, conf, EINVAL, "an RSS key has 40 bytes");
	request->rss.types = conf->types ? rte_eth_rss_hf_refine(conf->types) : RTE_ETH_RSS_IP;
	request->rss.hash =
		(struct mlxk_devx_hash){ .inner = conf->level == 2, .symmetric = symmetric };
	request->rss.types |= mlxk_rss_implied_types(
		request->rss.types, request->ip_items[conf->level == 2 || decapped]);
	memcpy(request->rss.hash.rss_key, has_rss_key ? conf->key : mlxk_default_rss_key,
	       MLXK_RSS_KEY_BYTES);
	return parse_queues(request, action, conf->queue, conf->queue_num);
}

static int get_rss(const struct mlxk_owner *owner, struct mlxk_action *action)
{
	return mlxk_rss_context_get(owner->domain->resources, action->conf, owner->indirect,
				    &action->rss);
}

static void put_rss(struct mlxk_steering *steering, const struct mlxk_action *action)
{
	mlxk_rss_context_put(&steering->shared->resources, action->rss);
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

static int get_jump(const struct mlxk_owner *owner, struct mlxk_action *action)
{
	return mlxk_table_get(owner->domain, owner->domain->backend, action->value, &action->table);
}

static void put_jump(struct mlxk_steering *steering __rte_unused, const struct mlxk_action *action)
{
	mlxk_table_put(action->table);
}

static void print_value(const struct mlxk_action *action, FILE *file)
{
	fprintf(file, " %u", action->value);
}

/* The value is the port's id. What goes to a representor goes to the manager, as a miss does. */
static int parse_port(struct mlxk_request *request, struct mlxk_action *action)
{
	const struct rte_flow_action_port_id *old = action->conf;
	const bool to_manager = action->type == RTE_FLOW_ACTION_TYPE_PORT_REPRESENTOR;

	if (action->type == RTE_FLOW_ACTION_TYPE_PORT_ID)
		action->value = old->original ? request->port->data->port_id : old->id;
	else
		action->value = ((const struct rte_flow_action_ethdev *)action->conf)->port_id;
	if (!mlxk_vport_find(request->domain->resources, action->value) &&
	    !(to_manager && action->value == MLXK_NO_PORT))
		return refuse(request, action->conf, EINVAL, MLXK_NO_SUCH_PORT);
	request->destination = action->value;
	action->type = to_manager ? MLXK_ACTION_MANAGER : MLXK_ACTION_VPORT;
	return 0;
}

/* The manager's NIC Rx tables choose the port by the frame's source. */
static int lead_to_representor(struct mlxk_request *request, const struct rte_flow_action *given)
{
	const struct rte_flow_action_ethdev *conf = given->conf;
	const struct mlxk_vport *to =
		conf ? mlxk_vport_find(request->domain->resources, conf->port_id) : NULL;

	if (!to || (conf->port_id == request->source && !request->from_queues))
		return 0;
	if (!to->port->vport.mask)
		return mlxk_refuse_action(
			request, given, ENOTSUP,
			"only the source's own representor can be reached; turn esw_port_metadata on with devlink");
	request->dr_action = request->dr_action ?: given;
	return mlxk_rewrite_source(request, given, &to->port->vport);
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

static int get_count(const struct mlxk_owner *owner, struct mlxk_action *action)
{
	return mlxk_counter_get(owner->domain->counters, owner->has_bulks, &action->counter);
}

static void put_count(struct mlxk_steering *steering, const struct mlxk_action *action)
{
	mlxk_counter_put(&steering->shared->counters, action->counter);
}

static int parse_age(struct mlxk_request *request, struct mlxk_action *action)
{
	const struct rte_flow_action_age *conf = action->conf;

	return conf->timeout ? 0 : refuse(request, conf, EINVAL, "an age's timeout cannot be 0");
}

static int get_age(const struct mlxk_owner *owner, struct mlxk_action *action)
{
	const struct rte_flow_action_age *conf = action->conf;

	return mlxk_age_get(owner->domain->port->steering, conf->timeout,
			    conf->context ?: owner->handle, &action->age);
}

static void put_age(struct mlxk_steering *steering, const struct mlxk_action *action)
{
	mlxk_age_put(steering, action->age);
}

static void print_age(const struct mlxk_action *action, FILE *file)
{
	fprintf(file, " %u", action->age->timeout_s);
}

static int get_edit(const struct mlxk_owner *owner, struct mlxk_action *action)
{
	return mlxk_edit_get(owner->domain->resources, action->conf, &action->edit);
}

static void put_edit(struct mlxk_steering *steering, const struct mlxk_action *action)
{
	mlxk_edit_put(&steering->shared->resources, action->edit);
}

/* The value is the stage. */
static void print_edit(const struct mlxk_action *action, FILE *file)
{
	static const char *const names[MLXK_STAGES] = { "decap",   "pop_vlan",	"pop_vlan",
							"rewrite", "push_vlan", "push_vlan",
							"encap" };

	fprintf(file, " %s", names[action->value]);
}

#define TO_PORT \
	FATE, .needs_conf = true, .fdb_only = true, .parse = parse_port, .print = print_value
#define COUNTS .needs = MLXK_CAP(flow.counters), .unsupported = "this adapter has no flow counters"

/* clang-format off */
static const struct row rows[] = {
	[RTE_FLOW_ACTION_TYPE_QUEUE] = { "queue", FATE, .needs_conf = true, .rx_only = true,
					 .parse = parse_queue,
					 .get = get_rss, .put = put_rss, .print = print_queues },
	[RTE_FLOW_ACTION_TYPE_RSS] = { "rss", FATE, .needs_conf = true, .rx_only = true,
				       .may_be_indirect = true, .parse = parse_rss,
				       .get = get_rss, .put = put_rss, .print = print_rss },
	[RTE_FLOW_ACTION_TYPE_DROP] = { "drop", .role = FATE },
	[RTE_FLOW_ACTION_TYPE_JUMP] = { "jump", FATE, .needs_conf = true, .parse = parse_jump,
					.get = get_jump, .put = put_jump, .print = print_value },
	[RTE_FLOW_ACTION_TYPE_PORT_ID] = { "port_id", TO_PORT },
	[RTE_FLOW_ACTION_TYPE_PORT_REPRESENTOR] = { "port_representor", TO_PORT },
	[RTE_FLOW_ACTION_TYPE_REPRESENTED_PORT] = { "represented_port", TO_PORT },
	[RTE_FLOW_ACTION_TYPE_MARK] = { "mark", MARK, .needs_conf = true, .rx_only = true,
					.parse = parse_mark, .print = print_mark },
	[RTE_FLOW_ACTION_TYPE_FLAG] = { "flag", MARK, .rx_only = true, .value = MLXK_TAG_FLAG },
	[RTE_FLOW_ACTION_TYPE_COUNT] = { "count", COUNT, .may_be_indirect = true, COUNTS,
					 .get = get_count, .put = put_count },
	[RTE_FLOW_ACTION_TYPE_AGE] = { "age", AGE, .needs_conf = true, .may_be_indirect = true, COUNTS,
				       .parse = parse_age,
				       .get = get_age, .put = put_age, .print = print_age },
	[MLXK_ACTION_SEND] = { "send", .role = FATE },
	[MLXK_ACTION_EDIT] = { .get = get_edit, .put = put_edit, .print = print_edit },
};
/* clang-format on */

static const struct row *row_of(enum rte_flow_action_type type)
{
	return (unsigned int)type < RTE_DIM(rows) && rows[type].name ? &rows[type] : NULL;
}

bool mlxk_action_is_known(enum rte_flow_action_type type)
{
	/* The VLAN actions are adjacent in DPDK's list, as are those of tunnels. */
	return row_of(type) || mlxk_is_rewrite(type) || type == RTE_FLOW_ACTION_TYPE_INDIRECT ||
	       (type >= RTE_FLOW_ACTION_TYPE_OF_POP_VLAN &&
		type <= RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_PCP) ||
	       (type >= RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP && type <= RTE_FLOW_ACTION_TYPE_RAW_DECAP);
}

/* What an indirect action stands for, and NULL for any other. */
static const struct mlxk_action *behind(const struct rte_flow_action *given)
{
	const struct rte_flow_action_handle *handle = given->conf;

	return given->type == RTE_FLOW_ACTION_TYPE_INDIRECT ? handle->actions : NULL;
}

static int append(struct mlxk_request *request, const struct rte_flow_action *given)
{
	struct mlxk_action *action = &request->actions[request->action_count++];
	const struct mlxk_action *indirect = behind(given);
	const struct row *row = &rows[indirect ? indirect->type : given->type];

	if (row->rx_only && request->domain->type != MLXK_GLUE_NIC_RX)
		return mlxk_refuse_action(request, given, ENOTSUP,
					  "this action is for ingress only");
	if (row->fdb_only && request->domain->type != MLXK_GLUE_FDB)
		return mlxk_refuse_action(request, given, ENOTSUP,
					  "this action is for transfer only");
	if (indirect) {
		*action = *indirect;
		if (action->rss && action->rss->rss.hash.inner)
			return check_level_2(request, given->conf);
		action->value = action->rss ? MLXK_REQUEST_SIDE(request) : 0;
		return 0;
	}
	if (row->needs_conf && !given->conf)
		return mlxk_refuse_action(request, given, EINVAL,
					  "this action needs a configuration");
	if (!mlxk_has_cap(&request->port->caps, row->needs))
		return mlxk_refuse_action(request, given, ENOTSUP, row->unsupported);
	*action = (struct mlxk_action){ given->type, row->value, .conf = given->conf };
	return row->parse ? row->parse(request, action) : 0;
}

/* Parses the edits, and sorts the other actions by role. rte_flow lets actions follow the fate. */
static int sort(struct mlxk_request *request, const struct rte_flow_action **at,
		const struct rte_flow_action **by_role)
{
	const struct rte_flow_action *given = *at;
	const struct row *row;

	if (given->type == RTE_FLOW_ACTION_TYPE_INDIRECT &&
	    !mlxk_handles_has(&request->port->steering->indirect, given->conf))
		return mlxk_refuse_action(request, given, EINVAL,
					  "this port has no such indirect action");
	row = row_of(behind(given) ? behind(given)->type : given->type);
	if (!row)
		return mlxk_edit_parse(request, at);
	if (by_role[row->role])
		return mlxk_refuse_action(
			request, given, ENOTSUP,
			"a rule takes one of queue, rss, drop, jump and a port, one of mark "
			"and flag, one count and one age");
	by_role[row->role] = given;
	if (given->type == RTE_FLOW_ACTION_TYPE_PORT_REPRESENTOR && request->attr->transfer)
		return lead_to_representor(request, given);
	return 0;
}

/* Nobody sees the edits or the mark of a dropped frame, and software steering refuses them. */
static int list_actions(struct mlxk_request *request, const struct rte_flow_action **by_role)
{
	const bool drops = by_role[FATE] && by_role[FATE]->type == RTE_FLOW_ACTION_TYPE_DROP;
	int err = 0;

	for (unsigned int left = drops ? 0 : request->stages; left; left &= left - 1) {
		const enum mlxk_stage stage = rte_bsf32(left);

		request->actions[request->action_count++] =
			(struct mlxk_action){ MLXK_ACTION_EDIT, stage,
					      .conf = &request->edits[stage] };
	}
	for (enum role role = 0; !err && role < ROLES; role++) {
		if (!by_role[role])
			continue;
		err = append(request, by_role[role]);
		request->action_count -= drops && role == MARK;
	}
	request->actions[request->action_count++] = (struct mlxk_action){ 0 };
	return err;
}

static void begin(struct mlxk_request *request)
{
	request->action_count = 0;
	request->stages = 0;
	request->rewritten = 0;
	request->dr_action = NULL;
	request->destination = MLXK_NO_PORT;
}

int mlxk_actions_parse(struct mlxk_request *request, const struct rte_flow_action *list)
{
	static const struct rte_flow_action count = { RTE_FLOW_ACTION_TYPE_COUNT, NULL };
	static const struct rte_flow_action send = { MLXK_ACTION_SEND, NULL };
	const struct rte_flow_action *by_role[ROLES] = { NULL };
	int err = 0;

	if (!list)
		return rte_flow_error_set(request->error, EINVAL, RTE_FLOW_ERROR_TYPE_ACTION_NUM,
					  NULL, "the actions are missing");
	begin(request);
	for (; !err && list->type != RTE_FLOW_ACTION_TYPE_END; list++)
		if (list->type != RTE_FLOW_ACTION_TYPE_VOID)
			err = sort(request, &list, by_role);
	if (err)
		return err;
	/* An entry has one counter, and an age must watch the rule's own. */
	if (by_role[AGE] && by_role[COUNT] && behind(by_role[COUNT]))
		return mlxk_refuse_action(request, by_role[AGE], ENOTSUP,
					  "a rule with an indirect count cannot age");
	if (by_role[AGE] && !by_role[COUNT] && request->port->caps.flow.counters)
		by_role[COUNT] = &count;
	if (!by_role[FATE] && request->domain->type == MLXK_GLUE_NIC_TX)
		by_role[FATE] = &send;
	err = list_actions(request, by_role);
	if (err || by_role[FATE])
		return err;
	return mlxk_refuse_action(request, list, EINVAL,
				  "a rule needs one of queue, rss, drop, jump and a port");
}

int mlxk_actions_parse_one(struct mlxk_request *request, const struct rte_flow_action *given)
{
	const struct row *row = row_of(given->type);

	if (!row || !row->may_be_indirect)
		return mlxk_refuse_action(request, given, ENOTSUP,
					  "only count, age and rss can be indirect");
	begin(request);
	return append(request, given);
}

uint32_t *mlxk_action_users(const struct mlxk_action *action)
{
	if (action->rss)
		return &action->rss->users;
	return action->type == RTE_FLOW_ACTION_TYPE_AGE ? &action->age->users :
							  &action->counter->users;
}

/* An indirect action's resource is there already, and is held even after a failure. */
int mlxk_actions_get(const struct mlxk_owner *owner, struct mlxk_action *actions)
{
	int err = 0;

	for (; actions->type != RTE_FLOW_ACTION_TYPE_END; actions++) {
		if (actions->rss || actions->resource)
			++*mlxk_action_users(actions);
		else if (!err && rows[actions->type].get)
			err = rows[actions->type].get(owner, actions);
		if (!err && actions->type == RTE_FLOW_ACTION_TYPE_AGE && !owner->indirect)
			mlxk_counter_watch(actions[-1].counter, actions->age);
	}
	return err;
}

void mlxk_actions_put(struct mlxk_steering *steering, const struct mlxk_action *actions)
{
	for (; actions->type != RTE_FLOW_ACTION_TYPE_END; actions++)
		if (actions->rss || actions->resource)
			rows[actions->type].put(steering, actions);
}

int mlxk_actions_query(struct mlxk_steering *steering, const struct mlxk_action *actions,
		       enum rte_flow_action_type type, void *result, const void *cause,
		       struct rte_flow_error *error)
{
	while (actions->type != type && actions->type != RTE_FLOW_ACTION_TYPE_END)
		actions++;
	if (actions->type != RTE_FLOW_ACTION_TYPE_COUNT &&
	    actions->type != RTE_FLOW_ACTION_TYPE_AGE)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ACTION, cause,
					  "only a count or an age that is there can be queried");
	if (!result)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
					  "the query has nowhere to put its result");
	if (type == RTE_FLOW_ACTION_TYPE_COUNT)
		return mlxk_flow_report(error, mlxk_counter_query(&steering->shared->counters,
								  actions->counter, result));
	mlxk_age_query(actions->age, result);
	return 0;
}

void mlxk_actions_print(const struct mlxk_action *actions, FILE *file)
{
	fputs("  ->", file);
	for (; actions->type != RTE_FLOW_ACTION_TYPE_END; actions++) {
		const struct row *row = &rows[actions->type];

		if (row->name)
			fprintf(file, " %s", row->name);
		if (row->print)
			row->print(actions, file);
	}
	fputc('\n', file);
}

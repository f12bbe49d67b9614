/* SPDX-License-Identifier: BSD-3-Clause */
/* rte_flow's calls. Any thread may make them, at any time before close. */

#include <search.h>
#include <stdlib.h>

#include <rte_flow_driver.h>

#include "drivers/net/flow/parse.h"

#define ROOT_ONLY "this function has only the root table (an untrusted VF?), "

struct request {
	const struct rte_flow_attr *attr;
	const struct rte_flow_item *items;
	struct mlxk_pattern pattern;
	struct mlxk_actions actions;
	struct rte_flow_error *error;
};

/* For a failure that the rule itself is not at fault for. The log has the details. */
static int fail(struct rte_flow_error *error, int err)
{
	const char *message = "the adapter or the kernel refused; see the log";

	if (err == -ENOSPC)
		message = "the rule's table is full";
	else if (err == -ENOMEM)
		message = "out of memory, here or on the adapter";
	return rte_flow_error_set(error, -err, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL, message);
}

static int check_attr(const struct rte_flow_attr *attr, struct rte_flow_error *error)
{
	if (!attr)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ATTR, NULL,
					  "the attributes are missing");
	if (attr->transfer)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR_TRANSFER, attr,
					  "transfer rules are not supported");
	if (attr->egress)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR_EGRESS, attr,
					  "egress rules are not supported");
	if (!attr->ingress)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ATTR_INGRESS, attr,
					  "a rule must be an ingress rule");
	return 0;
}

static int parse(const struct rte_eth_dev *eth, struct request *request,
		 const struct rte_flow_attr *attr, const struct rte_flow_item *items,
		 const struct rte_flow_action *actions, struct rte_flow_error *error)
{
	const struct mlxk_steering *steering = mlxk_port_of(eth)->steering;
	int err = check_attr(attr, error);

	request->attr = attr;
	request->items = items;
	request->error = error;
	if (!err)
		err = mlxk_parse_pattern(steering, items, &request->pattern, error);
	if (!err)
		err = mlxk_parse_actions(steering, attr->group, &request->pattern, actions,
					 &request->actions, error);
	return err;
}

static int get_group(struct mlxk_steering *steering, uint32_t number, struct mlxk_group **group,
		     struct rte_flow_error *error, enum rte_flow_error_type type, const void *cause)
{
	int err = number ? mlxk_group_get(steering, number, group) : 0;
	uint32_t limit = mlxk_group_limit(steering);

	if (!err || number < limit)
		return err ? fail(error, err) : 0;
	if (!limit)
		return rte_flow_error_set(error, ENOTSUP, type, cause,
					  ROOT_ONLY "which is group 0");
	MLXK_PORT_LOG(ERR, steering->port, "the highest flow group is %u, not %u", limit - 1,
		      number);
	return rte_flow_error_set(error, ENOTSUP, type, cause,
				  "the group is too high; the log has the limit");
}

static bool is_root_multicast(const struct mlxk_rule *rule)
{
	return !rule->group && mlxk_match_is_multicast(rule->match);
}

/* Whether the kernel would let `b` take frames that belong to `a`, or the other way round. */
static bool would_swap(const struct mlxk_rule *a, const struct mlxk_rule *b)
{
	return a->priority != b->priority && is_root_multicast(a->priority < b->priority ? a : b) &&
	       mlxk_match_overlaps(a->match, b->match);
}

bool mlxk_flows_would_lose_to(const struct mlxk_steering *steering, const struct mlxk_rule *rule)
{
	const struct rte_flow *flow;

	LIST_FOREACH (flow, &steering->misplaced_flows, misplaced_link) {
		/* A filter of one entry waits behind the rule that it duplicates. */
		bool waits = rule->target && !rule->target->all_kinds &&
			     !mlxk_match_compare(rule->match, flow->rule.match);

		if (!waits && would_swap(rule, &flow->rule))
			return true;
	}
	return false;
}

/* With no front to move to, a rule is accepted only if the root table keeps its order. */
static int check_root_order(const struct mlxk_steering *steering, const struct mlxk_rule *rule,
			    const struct request *request)
{
	const struct rte_flow *other;
	bool swaps = mlxk_flows_would_lose_to(steering, rule);

	if (rule->priority >= MLXK_ROOT_PRIORITIES)
		return rte_flow_error_set(request->error, ENOTSUP,
					  RTE_FLOW_ERROR_TYPE_ATTR_PRIORITY, request->attr,
					  ROOT_ONLY "whose priorities are 0 to 3");
	if (is_root_multicast(rule)) {
		for (size_t i = 0; !swaps && i < steering->filters.count; i++)
			swaps = would_swap(rule, &steering->filters.list[i].rule);
		TAILQ_FOREACH (other, &steering->flows, link)
			swaps = swaps || would_swap(rule, &other->rule);
	}
	if (!swaps)
		return 0;
	return rte_flow_error_set(
		request->error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM, request->items,
		ROOT_ONLY
		"where a rule on a multicast address loses to any rule or filter that it overlaps");
}

/* Holds the front for a rule that the root table would misplace. */
static int get_front(struct mlxk_steering *steering, const struct mlxk_rule *rule,
		     const struct request *request, struct mlxk_group **front)
{
	int err;

	if (rule->group)
		return 0;
	if (rule->priority < MLXK_ROOT_PRIORITIES && !is_root_multicast(rule))
		return check_root_order(steering, rule, request);
	err = mlxk_group_get(steering, 0, front);
	if (err && !mlxk_group_limit(steering))
		return check_root_order(steering, rule, request);
	return err ? fail(request->error, err) : 0;
}

/* Gets the tables that the rule needs. Whatever happens, release() must follow. */
static int prepare(struct mlxk_steering *steering, struct request *request, struct rte_flow *flow,
		   struct mlxk_group **front)
{
	const struct rte_flow_attr *attr = request->attr;
	struct mlxk_rule *rule = &flow->rule;
	int err;

	rule->match = mlxk_match_clone(&request->pattern.match);
	rule->priority = attr->priority;
	rule->tag = request->actions.tag;
	if (!rule->match)
		return fail(request->error, -ENOMEM);
	err = get_group(steering, attr->group, &rule->group, request->error,
			RTE_FLOW_ERROR_TYPE_ATTR_GROUP, attr);
	if (!err)
		err = get_group(steering, request->actions.jump, &rule->jump, request->error,
				RTE_FLOW_ERROR_TYPE_ACTION_CONF, request->actions.fate->conf);
	return err ? err : get_front(steering, rule, request, front);
}

static void release(struct mlxk_steering *steering, struct rte_flow *flow)
{
	mlxk_rule_unplace(&flow->rule);
	mlxk_trash_object(&steering->trash, &flow->counter);
	mlxk_target_put(steering, flow->rule.target);
	mlxk_group_put(&flow->rule.jump);
	mlxk_group_put(&flow->rule.group);
	free(flow->rule.match);
}

static int validate(struct rte_eth_dev *eth, const struct rte_flow_attr *attr,
		    const struct rte_flow_item items[], const struct rte_flow_action actions[],
		    struct rte_flow_error *error)
{
	struct mlxk_steering *steering;
	struct mlxk_group *front = NULL;
	struct rte_flow flow = { 0 };
	struct request request;
	int err = parse(eth, &request, attr, items, actions, error);

	if (err)
		return err;
	steering = mlxk_steering_lock(eth);
	err = prepare(steering, &request, &flow, &front);
	mlxk_group_put(&front);
	release(steering, &flow);
	mlxk_steering_unlock(steering);
	return err;
}

/* Oldest first, which is the order of twins. A failure leaves nothing there. */
static int fill_front(struct mlxk_steering *steering, struct mlxk_group *front)
{
	struct rte_flow *flow;
	int err = 0;

	TAILQ_FOREACH (flow, &steering->flows, link)
		err = err ? err : mlxk_rule_copy(steering, &flow->rule, front);
	if (err) {
		TAILQ_FOREACH (flow, &steering->flows, link)
			mlxk_table_remove(&flow->rule.copies);
		return err;
	}
	front->users++;
	steering->front = front;
	return 0;
}

/*
 * The front has every flow before the first gate leads there, and the newest leaves the root table
 * first, so that no twin takes over. A move that fails half way therefore changes no frame's fate.
 */
static int move_to_front(struct mlxk_steering *steering, struct mlxk_group *front)
{
	struct rte_flow *flow = TAILQ_LAST(&steering->flows, mlxk_flows);
	int err;

	if (steering->all_in_front)
		return 0;
	err = steering->front ? 0 : fill_front(steering, front);
	for (; !err && flow; flow = TAILQ_PREV(flow, mlxk_flows, link))
		err = mlxk_rule_place(steering, &flow->rule);
	if (!err)
		err = mlxk_filters_place(steering);
	steering->all_in_front = !err;
	return err;
}

/* Moving costs as much as making every rule again, so the way back waits until none is left. */
static void leave_front(struct mlxk_steering *steering)
{
	if (!steering->front || !TAILQ_EMPTY(&steering->flows))
		return;
	mlxk_group_put(&steering->front);
	steering->all_in_front = false;
	mlxk_filters_place(steering);
}

static int compare_handles(const void *a, const void *b)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static int enter(struct mlxk_steering *steering, struct rte_flow *flow,
		 const struct mlxk_actions *actions)
{
	int err = 0;

	if (actions->rss.count) {
		flow->rule.target = mlxk_target_get(steering, &actions->rss);
		if (!flow->rule.target)
			return -ENOMEM;
	}
	if (actions->count) {
		flow->rule.counter = &flow->counter;
		err = mlxk_devx_flow_counter_create(steering->port->dev, &flow->counter);
	}
	if (!err)
		err = mlxk_rule_place(steering, &flow->rule);
	if (err)
		return err;
	if (!tsearch(flow, &steering->handles, compare_handles))
		return -ENOMEM;
	TAILQ_INSERT_TAIL(&steering->flows, flow, link);
	flow->misplaced = !steering->front && is_root_multicast(&flow->rule);
	if (flow->misplaced)
		LIST_INSERT_HEAD(&steering->misplaced_flows, flow, misplaced_link);
	return 0;
}

static struct rte_flow *create(struct rte_eth_dev *eth, const struct rte_flow_attr *attr,
			       const struct rte_flow_item items[],
			       const struct rte_flow_action actions[], struct rte_flow_error *error)
{
	struct mlxk_steering *steering;
	struct mlxk_group *front = NULL;
	struct request request;
	struct rte_flow *flow;
	int err = parse(eth, &request, attr, items, actions, error);

	if (err)
		return NULL;
	flow = calloc(1, sizeof(*flow));
	if (!flow) {
		fail(error, -ENOMEM);
		return NULL;
	}
	steering = mlxk_steering_lock(eth);
	err = prepare(steering, &request, flow, &front);
	if (!err) {
		err = front ? move_to_front(steering, front) : 0;
		if (!err)
			err = enter(steering, flow, &request.actions);
		if (err)
			fail(error, err);
	}
	mlxk_group_put(&front);
	if (err) {
		release(steering, flow);
		free(flow);
		leave_front(steering);
	}
	mlxk_steering_unlock(steering);
	return err ? NULL : flow;
}

static void remove_flow(struct mlxk_steering *steering, struct rte_flow *flow)
{
	if (flow->misplaced)
		LIST_REMOVE(flow, misplaced_link);
	TAILQ_REMOVE(&steering->flows, flow, link);
	tdelete(flow, &steering->handles, compare_handles);
	release(steering, flow);
	free(flow);
}

/* Newest first, so that no twin takes over just to be removed. */
void mlxk_flows_destroy(struct mlxk_steering *steering)
{
	struct rte_flow *flow = TAILQ_LAST(&steering->flows, mlxk_flows);

	while (flow) {
		struct rte_flow *older = TAILQ_PREV(flow, mlxk_flows, link);

		remove_flow(steering, flow);
		flow = older;
	}
	leave_front(steering);
}

static int check_handle(const struct mlxk_steering *steering, const struct rte_flow *flow,
			struct rte_flow_error *error)
{
	if (tfind(flow, &steering->handles, compare_handles))
		return 0;
	return rte_flow_error_set(error, ENOENT, RTE_FLOW_ERROR_TYPE_HANDLE, flow,
				  "this port has no such rule");
}

static int destroy(struct rte_eth_dev *eth, struct rte_flow *flow, struct rte_flow_error *error)
{
	struct mlxk_steering *steering = mlxk_steering_lock(eth);
	int err = check_handle(steering, flow, error);

	if (!err) {
		remove_flow(steering, flow);
		leave_front(steering);
	}
	mlxk_steering_unlock(steering);
	return err;
}

static int flush(struct rte_eth_dev *eth, struct rte_flow_error *error __rte_unused)
{
	struct mlxk_steering *steering = mlxk_steering_lock(eth);

	mlxk_flows_destroy(steering);
	mlxk_steering_unlock(steering);
	return 0;
}

/* A reset only moves the base, so no frame is lost between reading and clearing. */
static int query_count(struct rte_flow *flow, const struct rte_flow_action *action,
		       struct rte_flow_query_count *result, struct rte_flow_error *error)
{
	struct mlxk_devx_flow_count now;
	int err;

	while (action && action->type == RTE_FLOW_ACTION_TYPE_VOID)
		action++;
	if (!action || action->type != RTE_FLOW_ACTION_TYPE_COUNT || !flow->rule.counter)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ACTION, action,
					  "only a count action that the rule has can be queried");
	if (!result)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
					  "the query has nowhere to put its result");
	err = mlxk_devx_flow_counter_query(&flow->counter, &now);
	if (err)
		return fail(error, err);
	result->hits_set = 1;
	result->bytes_set = 1;
	result->hits = now.packets - flow->count_at_reset.packets;
	result->bytes = now.bytes - flow->count_at_reset.bytes;
	if (result->reset)
		flow->count_at_reset = now;
	return 0;
}

static int query(struct rte_eth_dev *eth, struct rte_flow *flow,
		 const struct rte_flow_action *action, void *result, struct rte_flow_error *error)
{
	struct mlxk_steering *steering = mlxk_steering_lock(eth);
	int err = check_handle(steering, flow, error);

	if (!err)
		err = query_count(flow, action, result, error);
	mlxk_steering_unlock(steering);
	return err;
}

static int isolate(struct rte_eth_dev *eth, int on, struct rte_flow_error *error)
{
	struct mlxk_steering *steering = mlxk_steering_lock(eth);
	struct mlxk_filter_settings settings = steering->filters.settings;
	int err;

	settings.isolated = on;
	err = mlxk_filters_apply(steering, &settings);
	mlxk_steering_unlock(steering);
	return err ? fail(error, err) : 0;
}

static int dump(struct rte_eth_dev *eth, struct rte_flow *flow, FILE *file,
		struct rte_flow_error *error)
{
	struct mlxk_steering *steering;
	int err = 0;

	if (!file)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
					  "the dump has no file to go to");
	steering = mlxk_steering_lock(eth);
	if (flow) {
		err = check_handle(steering, flow, error);
		if (!err)
			mlxk_flow_dump(flow, file);
	} else {
		TAILQ_FOREACH (flow, &steering->flows, link)
			mlxk_flow_dump(flow, file);
	}
	mlxk_steering_unlock(steering);
	if (!err && fflush(file))
		err = rte_flow_error_set(error, errno, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
					 "cannot write the dump");
	return err;
}

int mlxk_flow_ops_get(struct rte_eth_dev *eth __rte_unused, const struct rte_flow_ops **ops)
{
	static const struct rte_flow_ops ours = {
		.validate = validate,
		.create = create,
		.destroy = destroy,
		.flush = flush,
		.query = query,
		.isolate = isolate,
		.dev_dump = dump,
	};

	*ops = &ours;
	return 0;
}

/* Marks and flags cost nothing until a rule sets one, so they are always delivered. */
int mlxk_rx_metadata_negotiate(struct rte_eth_dev *eth __rte_unused, uint64_t *features)
{
	*features &= RTE_ETH_RX_METADATA_USER_FLAG | RTE_ETH_RX_METADATA_USER_MARK;
	return 0;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* rte_flow's calls. Any thread may make them, at any time before close. */

#include "drivers/net/flow/flow.h"

#include <search.h>
#include <stdlib.h>

#include <rte_flow_driver.h>

#define ROOT_ONLY "this function has only the root table (an untrusted VF?), "

/* The rule's match follows the actions. */
struct rte_flow {
	struct mlxk_rule rule;
	struct mlxk_action actions[];
};

struct mlxk_steering *mlxk_flow_lock(const struct mlxk_port *port)
{
	pthread_mutex_lock(&port->steering->lock);
	return port->steering;
}

void mlxk_flow_unlock(struct mlxk_steering *steering)
{
	if (!mlxk_destroy_deferred(&steering->resources))
		mlxk_tables_retry(&steering->rx);
	pthread_mutex_unlock(&steering->lock);
}

/* Reports a failure, if any, that the rule itself is not at fault for. The log has the details. */
static int report(struct rte_flow_error *error, int err)
{
	const char *message = "the adapter or the kernel refused; see the log";

	if (!err)
		return 0;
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

static int check_group(const struct mlxk_request *request, uint32_t group,
		       enum rte_flow_error_type type, const void *cause)
{
	const uint32_t limit = request->port->steering->rx.max_groups;

	if (!group || group < limit)
		return 0;
	if (!limit)
		return rte_flow_error_set(request->error, ENOTSUP, type, cause,
					  ROOT_ONLY "which is group 0");
	MLXK_PORT_LOG(ERR, request->port, "the highest flow group is %u, not %u", limit - 1, group);
	return rte_flow_error_set(request->error, ENOTSUP, type, cause,
				  "the group is too high; the log has the limit");
}

/* That the domain has tables for the rule, or else that the root table keeps its order. */
static int check_tables(const struct mlxk_request *request, const struct mlxk_rule *rule)
{
	const struct mlxk_domain *domain = &request->port->steering->rx;
	const struct mlxk_action *fate = mlxk_rule_fate(rule);
	int err = check_group(request, rule->group, RTE_FLOW_ERROR_TYPE_ATTR_GROUP, request->attr);

	if (!err && fate->type == RTE_FLOW_ACTION_TYPE_JUMP)
		err = check_group(request, fate->value, RTE_FLOW_ERROR_TYPE_ACTION_CONF,
				  fate->conf);
	if (err || domain->max_groups)
		return err;
	if (rule->priority >= MLXK_ROOT_PRIORITIES)
		return rte_flow_error_set(request->error, ENOTSUP,
					  RTE_FLOW_ERROR_TYPE_ATTR_PRIORITY, request->attr,
					  ROOT_ONLY "whose priorities are 0 to 3");
	if (!mlxk_domain_would_reorder(domain, rule))
		return 0;
	return rte_flow_error_set(
		request->error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM, request->items,
		ROOT_ONLY
		"where a rule on a multicast address loses to any rule or filter that it overlaps");
}

static int compare_handles(const void *a, const void *b)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void free_flow(struct mlxk_steering *steering, struct rte_flow *flow)
{
	tdelete(flow, &steering->flows, compare_handles);
	mlxk_actions_put(&steering->rx, flow->actions);
	free(flow);
}

static int add_flow(struct mlxk_steering *steering, const struct mlxk_rule *rule,
		    unsigned int action_count, struct rte_flow **result)
{
	const size_t action_bytes = action_count * sizeof(*rule->actions);
	struct rte_flow *flow =
		malloc(sizeof(*flow) + action_bytes + mlxk_match_bytes(rule->match));
	int err = -ENOMEM;

	if (!flow)
		return err;
	flow->rule = *rule;
	flow->rule.actions = memcpy(flow->actions, rule->actions, action_bytes);
	flow->rule.match = mlxk_match_copy(flow->actions + action_count, rule->match);
	if (tsearch(flow, &steering->flows, compare_handles))
		err = mlxk_actions_get(&steering->rx, flow->actions);
	if (!err)
		err = mlxk_domain_insert(&steering->rx, &flow->rule);
	if (err)
		free_flow(steering, flow);
	else
		*result = flow;
	return err;
}

/* Parses and checks a rule. With a `result`, it also creates the rule. */
static int submit(const struct rte_eth_dev *eth, const struct rte_flow_attr *attr,
		  const struct rte_flow_item *items, const struct rte_flow_action *actions,
		  struct rte_flow_error *error, struct rte_flow **result)
{
	struct mlxk_request request; /* Too large to clear for each rule. */
	struct mlxk_rule rule = { .match = &request.match, .actions = request.actions };
	struct mlxk_steering *steering;
	int err = check_attr(attr, error);

	request.port = mlxk_port_of(eth);
	request.attr = attr;
	request.items = items;
	request.error = error;
	if (!err)
		err = mlxk_items_parse(&request);
	if (!err)
		err = mlxk_actions_parse(&request, actions);
	if (err)
		return err;
	rule.group = attr->group;
	rule.rank = request.rank;
	rule.priority = attr->priority;
	steering = mlxk_flow_lock(request.port);
	err = check_tables(&request, &rule);
	if (!err) {
		err = mlxk_domain_probe(&steering->rx, &rule);
		/* If the adapter allows no tables, the rule may still fit the root table. */
		err = err == -ENOTSUP ? check_tables(&request, &rule) : report(error, err);
	}
	if (!err && result)
		err = report(error, add_flow(steering, &rule, request.action_count, result));
	mlxk_flow_unlock(steering);
	return err;
}

static int validate(struct rte_eth_dev *eth, const struct rte_flow_attr *attr,
		    const struct rte_flow_item items[], const struct rte_flow_action actions[],
		    struct rte_flow_error *error)
{
	return submit(eth, attr, items, actions, error, NULL);
}

static struct rte_flow *create(struct rte_eth_dev *eth, const struct rte_flow_attr *attr,
			       const struct rte_flow_item items[],
			       const struct rte_flow_action actions[], struct rte_flow_error *error)
{
	struct rte_flow *flow = NULL;

	submit(eth, attr, items, actions, error, &flow);
	return flow;
}

static void remove_flow(struct mlxk_steering *steering, struct mlxk_rule *rule)
{
	mlxk_domain_remove(&steering->rx, rule);
	free_flow(steering, container_of(rule, struct rte_flow, rule));
}

/* Destroy in reverse order, so that no duplicate rule is installed only to be destroyed. */
void mlxk_flow_destroy_all(struct mlxk_steering *steering)
{
	while (!TAILQ_EMPTY(&steering->rx.flows))
		remove_flow(steering, TAILQ_LAST(&steering->rx.flows, mlxk_rules));
}

static int check_handle(const struct mlxk_steering *steering, const struct rte_flow *flow,
			struct rte_flow_error *error)
{
	if (tfind(flow, &steering->flows, compare_handles))
		return 0;
	return rte_flow_error_set(error, ENOENT, RTE_FLOW_ERROR_TYPE_HANDLE, flow,
				  "this port has no such rule");
}

static int destroy(struct rte_eth_dev *eth, struct rte_flow *flow, struct rte_flow_error *error)
{
	struct mlxk_steering *steering = mlxk_flow_lock(mlxk_port_of(eth));
	int err = check_handle(steering, flow, error);

	if (!err)
		remove_flow(steering, &flow->rule);
	mlxk_flow_unlock(steering);
	return err;
}

static int flush(struct rte_eth_dev *eth, struct rte_flow_error *error __rte_unused)
{
	struct mlxk_steering *steering = mlxk_flow_lock(mlxk_port_of(eth));

	mlxk_flow_destroy_all(steering);
	mlxk_flow_unlock(steering);
	return 0;
}

/* A reset only moves the base, so no frame is lost between reading and clearing. */
static int query_count(struct rte_flow *flow, const struct rte_flow_action *action,
		       struct rte_flow_query_count *result, struct rte_flow_error *error)
{
	const struct mlxk_action *count = flow->actions;
	struct mlxk_devx_flow_count now;
	int err;

	while (count->type != RTE_FLOW_ACTION_TYPE_COUNT && count->type != RTE_FLOW_ACTION_TYPE_END)
		count++;
	while (action && action->type == RTE_FLOW_ACTION_TYPE_VOID)
		action++;
	if (!action || action->type != RTE_FLOW_ACTION_TYPE_COUNT || count->type != action->type)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ACTION, action,
					  "only a count action that the rule has can be queried");
	if (!result)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
					  "the query has nowhere to put its result");
	err = mlxk_devx_flow_counter_query(&count->counter->object, &now);
	if (err)
		return report(error, err);
	result->hits_set = 1;
	result->bytes_set = 1;
	result->hits = now.packets - count->counter->at_reset.packets;
	result->bytes = now.bytes - count->counter->at_reset.bytes;
	if (result->reset)
		count->counter->at_reset = now;
	return 0;
}

static int query(struct rte_eth_dev *eth, struct rte_flow *flow,
		 const struct rte_flow_action *action, void *result, struct rte_flow_error *error)
{
	struct mlxk_steering *steering = mlxk_flow_lock(mlxk_port_of(eth));
	int err = check_handle(steering, flow, error);

	if (!err)
		err = query_count(flow, action, result, error);
	mlxk_flow_unlock(steering);
	return err;
}

static int isolate(struct rte_eth_dev *eth, int on, struct rte_flow_error *error)
{
	struct mlxk_steering *steering = mlxk_flow_lock(mlxk_port_of(eth));
	struct mlxk_filter_settings settings = steering->settings;
	int err;

	settings.modes[MLXK_ISOLATED] = on;
	err = mlxk_filters_apply(steering, &settings);
	mlxk_flow_unlock(steering);
	return report(error, err);
}

static int dump(struct rte_eth_dev *eth, struct rte_flow *flow, FILE *file,
		struct rte_flow_error *error)
{
	struct mlxk_steering *steering;
	struct mlxk_rule *rule;
	int err = 0;

	if (!file)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
					  "the dump has no file to go to");
	steering = mlxk_flow_lock(mlxk_port_of(eth));
	if (flow)
		err = check_handle(steering, flow, error);
	rule = flow ? &flow->rule : TAILQ_FIRST(&steering->rx.flows);
	for (; !err && rule; rule = flow ? NULL : TAILQ_NEXT(rule, link)) {
		fprintf(file, "rule %p: ", (void *)container_of(rule, struct rte_flow, rule));
		mlxk_domain_print(&steering->rx, rule, file);
		mlxk_actions_print(rule->actions, file);
	}
	mlxk_flow_unlock(steering);
	if (!err && fflush(file))
		err = rte_flow_error_set(error, errno, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
					 "cannot write the dump");
	return err;
}

const struct rte_flow_ops mlxk_flow_ops = {
	.validate = validate,
	.create = create,
	.destroy = destroy,
	.flush = flush,
	.query = query,
	.isolate = isolate,
	.dev_dump = dump,
};

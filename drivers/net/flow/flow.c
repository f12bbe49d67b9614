/* SPDX-License-Identifier: BSD-3-Clause */
/* rte_flow's calls. Any thread may make them, at any time before close. */

#include "drivers/net/flow/flow.h"

#include <stdlib.h>

#include <rte_flow_driver.h>

#define ROOT_ONLY "this function has only the root table (an untrusted VF?), "

/* The rule's match follows the actions. */
struct rte_flow {
	struct mlxk_hash_node node;
	struct mlxk_domain *domain;
	uint32_t *table_rules;
	struct mlxk_rule rule;
	struct mlxk_action actions[];
};

_Static_assert(sizeof(struct rte_flow) + MLXK_MAX_ACTIONS * sizeof(struct mlxk_action) +
			       sizeof(struct mlxk_match) <=
		       MLXK_SLAB_MAX_BYTES,
	       "the largest rule, and so any entry, fits a slab");

/* Older programs set `ingress` too. */
static int check_transfer(const struct mlxk_port *port, const struct rte_flow_attr *attr,
			  struct rte_flow_error *error)
{
	const char *message = "a rule is for transfer or egress, not both";

	if (!mlxk_port_is_in_switch(port))
		message = "transfer rules need an e-switch in switchdev mode";
	else if (!port->args.esw)
		message = "dv_esw_en=0 forbids transfer rules";
	else if (!attr || !attr->egress)
		return 0;
	return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR_TRANSFER, attr, message);
}

static int check_attr(const struct mlxk_port *port, const struct rte_flow_attr *attr,
		      struct rte_flow_error *error)
{
	if (!attr)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ATTR, NULL,
					  "the attributes are missing");
	if (attr->transfer)
		return check_transfer(port, attr, error);
	if (attr->egress && (attr->ingress || !port->caps.flow.egress))
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR_EGRESS, attr,
					  attr->ingress ?
						  "a rule is for ingress or egress, not both" :
						  "this adapter has no egress tables");
	if (!attr->ingress && !attr->egress)
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ATTR_INGRESS, attr,
					  "a rule must be for ingress or egress");
	return 0;
}

static int check_group(const struct mlxk_request *request, uint32_t group,
		       enum rte_flow_error_type type, const void *cause)
{
	const uint32_t limit = request->domain->max_groups;

	if (!group || group < limit)
		return 0;
	if (!limit)
		return rte_flow_error_set(request->error, ENOTSUP, type, cause,
					  ROOT_ONLY "which is group 0");
	MLXK_PORT_LOG(ERR, request->port, "the highest flow group is %u, not %u", limit - 1, group);
	return rte_flow_error_set(request->error, ENOTSUP, type, cause,
				  "the group is too high; the log has the limit");
}

static int check_backend(const struct mlxk_request *request, const struct mlxk_rule *rule)
{
	const struct mlxk_domain *domain = request->domain;

	if (domain->no_dr && request->dr_item)
		return rte_flow_error_set(request->error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM,
					  request->dr_item, domain->no_dr);
	if (domain->no_dr && request->dr_action)
		return mlxk_refuse_action(request, request->dr_action, ENOTSUP, domain->no_dr);
	if (rule->matches_spi && mlxk_domain_cannot_match(domain, rule)) {
		const struct rte_flow_item *item = request->items;

		while (item->type != RTE_FLOW_ITEM_TYPE_ESP)
			item++;
		return rte_flow_error_set(
			request->error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM_MASK, item,
			"software steering cannot match an SPI; do that on ingress, in group 0 with "
			"priority 0 to 3 and no multicast address, and jump to change the frame");
	}
	return 0;
}

/* That the domain has tables for the rule, or else that the root table keeps its order. */
static int check_tables(const struct mlxk_request *request, const struct mlxk_rule *rule)
{
	const struct mlxk_domain *domain = request->domain;
	const struct mlxk_action *fate = &request->actions[request->action_count - 2];
	int err = check_group(request, rule->group, RTE_FLOW_ERROR_TYPE_ATTR_GROUP, request->attr);

	if (!err && fate->type == RTE_FLOW_ACTION_TYPE_JUMP)
		err = check_group(request, fate->value, RTE_FLOW_ERROR_TYPE_ACTION_CONF,
				  fate->conf);
	err = err ?: check_backend(request, rule);
	if (err)
		return err;
	if (!domain->max_groups && domain->type != MLXK_GLUE_NIC_RX)
		return rte_flow_error_set(request->error, ENOTSUP,
					  domain->by_queue ? RTE_FLOW_ERROR_TYPE_ATTR_EGRESS :
							     RTE_FLOW_ERROR_TYPE_ATTR_TRANSFER,
					  request->attr, ROOT_ONLY "which is for ingress");
	if (!domain->max_groups && rule->priority >= MLXK_ROOT_PRIORITIES)
		return rte_flow_error_set(request->error, ENOTSUP,
					  RTE_FLOW_ERROR_TYPE_ATTR_PRIORITY, request->attr,
					  ROOT_ONLY "whose priorities are 0 to 3");
	if (rule->group || (domain->max_groups && !domain->pinned_rules && !rule->matches_spi) ||
	    !mlxk_domain_would_reorder(domain, rule))
		return 0;
	return rte_flow_error_set(
		request->error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM, request->items,
		domain->max_groups ?
			"a rule on a multicast address would lose to one on an SPI that it overlaps" :
			ROOT_ONLY
			"where a rule on a multicast address loses to any rule or filter that it overlaps");
}

static struct rte_flow *flow_of(struct mlxk_rule *rule)
{
	return container_of(rule, struct rte_flow, rule);
}

static int add_flow(const struct mlxk_request *request, const struct mlxk_rule *rule,
		    struct rte_flow **result)
{
	const size_t action_bytes = request->action_count * sizeof(*rule->actions);
	struct mlxk_steering *steering = request->port->steering;
	struct mlxk_domain *domain = request->domain;
	struct rte_flow *flow =
		mlxk_slab_alloc(&steering->shared->resources.slabs,
				sizeof(*flow) + action_bytes + mlxk_match_bytes(rule->match));
	const struct mlxk_owner owner = { domain, flow,
					  .has_bulks =
						  rule->group || mlxk_domain_has_bulks(domain) };
	int err;

	if (!flow)
		return -ENOMEM;
	flow->domain = domain;
	flow->table_rules = request->origin ? request->origin->table_rules : NULL;
	flow->rule = *rule;
	flow->rule.actions = memcpy(flow->actions, rule->actions, action_bytes);
	flow->rule.match = mlxk_match_copy(flow->actions + request->action_count, rule->match);
	if (domain->type == MLXK_GLUE_FDB) {
		flow->rule.owner = request->port->data->port_id;
		flow->rule.source = request->source;
		flow->rule.destination = request->destination;
		flow->rule.from_queues = request->from_queues;
		flow->rule.idle = mlxk_eswitch_is_idle(domain->resources, &flow->rule);
	}
	err = mlxk_actions_get(&owner, flow->actions) ?: mlxk_domain_insert(domain, &flow->rule);
	if (err) {
		mlxk_actions_put(steering, flow->actions);
		mlxk_slab_free(flow);
		return err;
	}
	mlxk_handles_add(&steering->flows, flow);
	*result = flow;
	return 0;
}

static int check_and_add(const struct mlxk_request *request, struct rte_flow **result)
{
	struct mlxk_domain *domain = request->domain;
	const struct mlxk_rule rule = { .group = request->attr->group,
					.rank = request->rank,
					.needs_dr = request->dr_item || request->dr_action,
					.matches_spi = request->matches_spi,
					.multicast = !request->attr->group &&
						     mlxk_match_is_multicast(&request->match),
					.priority = request->attr->priority,
					.match = &request->match,
					.actions = request->actions };
	int err = check_tables(request, &rule);

	/* The probe may find less than the capabilities promised. */
	if (!err && !domain->probed &&
	    (mlxk_domain_wants_bulks(domain) || mlxk_domain_needs_tables(domain, &rule)))
		err = mlxk_flow_report(request->error, mlxk_domain_probe(domain)) ?:
			      check_tables(request, &rule);
	if (err || !result)
		return err;
	return mlxk_flow_report(request->error, add_flow(request, &rule, result));
}

int mlxk_flow_submit(const struct rte_eth_dev *eth, const struct rte_flow_attr *attr,
		     const struct rte_flow_item *items, const struct rte_flow_action *actions,
		     const struct mlxk_origin *origin, struct rte_flow_error *error,
		     struct rte_flow **result)
{
	struct mlxk_request request; /* Too large to clear for each rule. */
	const struct mlxk_port *port = mlxk_port_of(eth);
	struct mlxk_steering *steering = port->steering;
	int err = check_attr(port, attr, error);

	if (err)
		return err;
	request.port = port;
	request.domain = attr->transfer ? &steering->shared->fdb :
			 attr->egress	? &steering->tx :
					  &steering->rx;
	request.origin = origin;
	request.attr = attr;
	request.items = items;
	request.error = error;
	mlxk_flow_lock(port);
	err = mlxk_items_parse(&request);
	if (err || (origin && origin->masks_only)) {
		mlxk_flow_unlock(steering);
		return err;
	}
	err = mlxk_actions_parse(&request, actions);
	if (!err && origin && origin->matched) {
		request.items = origin->matched;
		err = mlxk_items_parse(&request);
	}
	err = err ?: check_and_add(&request, result);
	mlxk_flow_unlock(steering);
	return err;
}

static int validate(struct rte_eth_dev *eth, const struct rte_flow_attr *attr,
		    const struct rte_flow_item items[], const struct rte_flow_action actions[],
		    struct rte_flow_error *error)
{
	return mlxk_flow_submit(eth, attr, items, actions, NULL, error, NULL);
}

static struct rte_flow *create(struct rte_eth_dev *eth, const struct rte_flow_attr *attr,
			       const struct rte_flow_item items[],
			       const struct rte_flow_action actions[], struct rte_flow_error *error)
{
	struct rte_flow *flow = NULL;

	mlxk_flow_submit(eth, attr, items, actions, NULL, error, &flow);
	return flow;
}

static void remove_flow(struct mlxk_steering *steering, struct rte_flow *flow)
{
	mlxk_domain_remove(flow->domain, &flow->rule);
	if (flow->table_rules)
		--*flow->table_rules;
	mlxk_hash_remove(&steering->flows, &flow->node);
	mlxk_actions_put(steering, flow->actions);
	mlxk_slab_free(flow);
}

static bool is_own(const struct mlxk_steering *steering, struct mlxk_rule *rule)
{
	return flow_of(rule)->domain->type != MLXK_GLUE_FDB ||
	       rule->owner == steering->port->data->port_id;
}

/* Destroy in reverse order, so that no duplicate rule is installed only to be destroyed. */
static void remove_flows(struct mlxk_steering *steering, struct mlxk_domain *domain)
{
	struct mlxk_rule *rule = TAILQ_LAST(&domain->flows, mlxk_rules), *older;

	for (; rule; rule = older) {
		older = TAILQ_PREV(rule, mlxk_rules, link);
		if (is_own(steering, rule))
			remove_flow(steering, flow_of(rule));
	}
}

void mlxk_flow_destroy_all(struct mlxk_steering *steering)
{
	remove_flows(steering, &steering->rx);
	remove_flows(steering, &steering->tx);
	remove_flows(steering, &steering->shared->fdb);
}

static int check_handle(struct mlxk_steering *steering, const struct rte_flow *flow,
			struct rte_flow_error *error)
{
	if (mlxk_handles_has(&steering->flows, flow))
		return 0;
	return rte_flow_error_set(error, ENOENT, RTE_FLOW_ERROR_TYPE_HANDLE, flow,
				  "this port has no such rule");
}

static int destroy(struct rte_eth_dev *eth, struct rte_flow *flow, struct rte_flow_error *error)
{
	struct mlxk_steering *steering = mlxk_flow_lock(mlxk_port_of(eth));
	int err = check_handle(steering, flow, error);

	if (!err)
		remove_flow(steering, flow);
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

static int query(struct rte_eth_dev *eth, struct rte_flow *flow,
		 const struct rte_flow_action *action, void *result, struct rte_flow_error *error)
{
	struct mlxk_steering *steering = mlxk_flow_lock(mlxk_port_of(eth));
	int err = check_handle(steering, flow, error);

	while (action && action->type == RTE_FLOW_ACTION_TYPE_VOID)
		action++;
	if (!err)
		err = mlxk_actions_query(steering, flow->actions,
					 action ? action->type : RTE_FLOW_ACTION_TYPE_END, result,
					 action, error);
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
	return mlxk_flow_report(error, err);
}

static void print_flow(const struct rte_flow *flow, FILE *file)
{
	static const char *const names[] = { "", "egress, ", "transfer, " };

	fprintf(file, "rule %p: %s%s", (const void *)flow, names[flow->domain->type],
		flow->rule.orphaned ? "names a closed port, " : "");
	mlxk_domain_print(flow->domain, &flow->rule, file);
	mlxk_actions_print(flow->actions, file);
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
	if (flow && !err)
		print_flow(flow, file);
	if (!flow) {
		TAILQ_FOREACH (rule, &steering->rx.flows, link)
			print_flow(flow_of(rule), file);
		TAILQ_FOREACH (rule, &steering->tx.flows, link)
			print_flow(flow_of(rule), file);
		TAILQ_FOREACH (rule, &steering->shared->fdb.flows, link)
			if (is_own(steering, rule))
				print_flow(flow_of(rule), file);
	}
	mlxk_flow_unlock(steering);
	if (!err && fflush(file))
		err = rte_flow_error_set(error, errno, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
					 "cannot write the dump");
	return err;
}

/* Any port of the e-switch takes transfer rules. Programs expect the uplink, while it is open. */
static int pick_proxy(struct rte_eth_dev *eth, uint16_t *proxy, struct rte_flow_error *error)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	struct mlxk_steering *steering = mlxk_flow_lock(port);

	*proxy = eth->data->port_id;
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
		const struct mlxk_vport *vport = steering->shared->resources.vports[id];

		if (vport && !mlxk_port_is_representor(vport->port))
			*proxy = id;
	}
	mlxk_flow_unlock(steering);
	return mlxk_port_is_in_switch(port) ? check_transfer(port, NULL, error) : 0;
}

struct rte_flow_ops mlxk_flow_ops = {
	.validate = validate,
	.create = create,
	.destroy = destroy,
	.flush = flush,
	.query = query,
	.isolate = isolate,
	.dev_dump = dump,
	.get_aged_flows = mlxk_ages_list,
	.action_handle_create = mlxk_indirect_create,
	.action_handle_destroy = mlxk_indirect_destroy,
	.action_handle_update = mlxk_indirect_update,
	.action_handle_query = mlxk_indirect_query,
	.pick_transfer_proxy = pick_proxy,
};

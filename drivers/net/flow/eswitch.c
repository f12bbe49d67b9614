/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A port's own entries in the FDB and on a bond, and the transfer rules that depend on the port.
 *
 * The kernel ties nothing that is made by DevX to a vport (Linux: hw/mlx5/ib_rep.c), and the FDB's
 * root table cannot name one. So root jump rules lead a started port's SQs to group 0's table,
 * whose last entries send them to the port's vport. One more leads that vport's frames there. A
 * miss goes to the manager, whose NIC Rx tables tell the ports apart by the frame's source.
 */

#include "drivers/net/flow/backend/backend.h"
#include "drivers/net/flow/flow.h"

bool mlxk_eswitch_is_idle(const struct mlxk_resources *resources, const struct mlxk_rule *rule)
{
	return rule->orphaned || !resources->vports[rule->owner]->started ||
	       (rule->source != MLXK_NO_PORT && !resources->vports[rule->source]->started);
}

/* In reverse order, so that no duplicate is installed only to be destroyed. */
static void withdraw_idle_rules(struct mlxk_domain *fdb)
{
	struct mlxk_rule *rule = TAILQ_LAST(&fdb->flows, mlxk_rules);

	for (; rule; rule = TAILQ_PREV(rule, mlxk_rules, link))
		if (mlxk_eswitch_is_idle(fdb->resources, rule))
			mlxk_domain_set_idle(fdb, rule, true);
}

/*
 * By EtherType alone: the kernel would put a rule on LACP's multicast address last. No flow rule of
 * this first level can match it, since they all ask for IP.
 */
static int leave_lacp(struct mlxk_steering *steering, struct mlxk_table *table)
{
	static const struct mlxk_action to_kernel[2] = { { .type = MLXK_ACTION_SEND } };
	static const struct mlxk_action to_manager[2] = { { .type = MLXK_ACTION_MANAGER } };
	const struct mlxk_port *port = steering->port;
	struct mlxk_match match = { 0 };
	const struct mlxk_entry entry = { .match = &match,
					  .actions = table == steering->rx.root ? to_kernel :
										  to_manager };

	if (!port->bond.count || port->args.lacp_by_user)
		return 0;
	mlxk_match_demand(&match, MLXK_HEADERS(ethertype), RTE_ETHER_TYPE_SLOW);
	if (mlxk_port_is_in_switch(port))
		mlxk_match_source(&match, &port->vport);
	return mlxk_table_add(table, &entry, &steering->vport.entries);
}

static int fill_group0(struct mlxk_steering *steering, struct mlxk_domain *fdb)
{
	const struct mlxk_entry entry = { MLXK_FILTER_PRIORITY, .actions = steering->to_vport };
	const struct mlxk_port *port = steering->port;
	struct mlxk_rule *rule;
	int err;

	steering->to_vport[0].type = MLXK_ACTION_VPORT;
	steering->to_vport[0].value = port->data->port_id;
	steering->vport.started = true;
	steering->shared->starts++;
	err = leave_lacp(steering, fdb->group0);
	TAILQ_FOREACH (rule, &fdb->flows, link) {
		if (err || mlxk_eswitch_is_idle(fdb->resources, rule))
			continue;
		err = rule->idle ? mlxk_domain_set_idle(fdb, rule, false) :
				   mlxk_domain_add_source(fdb, rule, port);
		/* Another port's newer duplicate may have taken over meanwhile. */
		mlxk_table_sort(rule->entries, steering->shared->starts);
	}
	return err ?: mlxk_table_add_per_sq(fdb->group0, port, entry, &steering->vport.entries);
}

/* Without the vport's jump, what no rule of group 0 matches goes on to the kernel's tc rules. */
static int lead_to_group0(struct mlxk_steering *steering, struct mlxk_domain *fdb)
{
	const struct mlxk_port *port = steering->port;
	struct mlxk_match match = { 0 };
	const struct mlxk_entry entry = { .any_rank = true,
					  .match = &match,
					  .actions = fdb->group0->jump };
	int err = mlxk_table_add_per_sq(fdb->root, port, entry, &steering->vport.entries);

	if (err || !port->args.esw || !port->args.fdb_default_rule)
		return err;
	mlxk_match_source(&match, &port->vport);
	return mlxk_table_add(fdb->root, &entry, &steering->vport.entries);
}

int mlxk_eswitch_start(struct mlxk_steering *steering)
{
	struct mlxk_domain *fdb = &steering->shared->fdb;
	int err = leave_lacp(steering, steering->rx.root);

	if (err || !mlxk_port_is_in_switch(steering->port))
		return err;
	/* An entry that is left over may lead an SQ's number, now this port's, to another vport. */
	err = mlxk_destroy_deferred(fdb->resources) ?: mlxk_domain_open_group0(fdb);
	err = err ?: fill_group0(steering, fdb);
	err = err ?: mlxk_resources_sync(fdb->resources);
	return err ?: lead_to_group0(steering, fdb);
}

/* The root jump rules are the newest, and so go first. */
void mlxk_eswitch_stop(struct mlxk_steering *steering)
{
	struct mlxk_domain *fdb = &steering->shared->fdb;
	struct mlxk_rule *rule;

	mlxk_table_remove(&steering->vport.entries);
	if (!steering->vport.started)
		return;
	steering->vport.started = false;
	withdraw_idle_rules(fdb);
	TAILQ_FOREACH (rule, &fdb->flows, link)
		mlxk_domain_remove_source(fdb, rule, steering->port);
	mlxk_resources_sync(fdb->resources);
}

/* The port's id, and even its vport, may go to another function. So its rules never come back. */
void mlxk_eswitch_leave(struct mlxk_steering *steering)
{
	struct mlxk_domain *fdb = &steering->shared->fdb;
	const uint16_t id = steering->port->data->port_id;
	struct mlxk_rule *rule;

	TAILQ_FOREACH (rule, &fdb->flows, link)
		rule->orphaned |= rule->source == id || rule->destination == id;
	withdraw_idle_rules(fdb);
	mlxk_resources_sync(fdb->resources);
	mlxk_destroy_handle(fdb->resources, MLXK_DR_ACTION, steering->vport.dr_action);
	fdb->resources->vports[id] = NULL;
}

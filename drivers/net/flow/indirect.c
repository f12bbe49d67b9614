/* SPDX-License-Identifier: BSD-3-Clause */
/* Indirect actions: a counter, an age or an RSS context that the program holds, and rules share. */

#include <stdlib.h>

#include "drivers/net/flow/flow.h"

/* With no pattern to go by, RSS looks into tunnels only at level 2. */
static int parse(const struct mlxk_port *port, const struct rte_flow_action *action,
		 struct mlxk_request *request, struct rte_flow_error *error)
{
	const struct rte_flow_action_rss *rss = action->conf;

	request->port = port;
	request->domain = &port->steering->rx;
	request->error = error;
	request->tunnel = action->type == RTE_FLOW_ACTION_TYPE_RSS && rss && rss->level == 2;
	memset(request->ip_items, 0, sizeof(request->ip_items));
	return mlxk_actions_parse_one(request, action);
}

static int add(struct mlxk_steering *steering, const struct mlxk_action *action,
	       struct rte_flow_action_handle **result)
{
	struct rte_flow_action_handle *handle = calloc(1, sizeof(*handle));
	struct mlxk_owner owner = { &steering->rx, handle, .indirect = true };
	int err = handle ? 0 : -ENOMEM;

	if (!err && mlxk_domain_wants_bulks(owner.domain))
		err = mlxk_domain_probe(owner.domain);
	if (!err) {
		owner.has_bulks = mlxk_domain_has_bulks(owner.domain);
		handle->actions[0] = *action;
		err = mlxk_actions_get(&owner, handle->actions);
	}
	if (err) {
		free(handle);
		return err;
	}
	mlxk_handles_add(&steering->indirect, handle);
	LIST_INSERT_HEAD(&steering->indirect_list, handle, link);
	*result = handle;
	return 0;
}

struct rte_flow_action_handle *mlxk_indirect_create(struct rte_eth_dev *eth,
						    const struct rte_flow_indir_action_conf *conf,
						    const struct rte_flow_action *action,
						    struct rte_flow_error *error)
{
	struct rte_flow_action_handle *handle = NULL;
	struct mlxk_steering *steering;
	struct mlxk_request request;

	if (!conf || !action) {
		rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
				   "the action or its configuration is missing");
		return NULL;
	}
	if (parse(mlxk_port_of(eth), action, &request, error))
		return NULL;
	steering = mlxk_flow_lock(request.port);
	mlxk_flow_report(error, add(steering, request.actions, &handle));
	mlxk_flow_unlock(steering);
	return handle;
}

static int check_handle(struct mlxk_steering *steering, const struct rte_flow_action_handle *handle,
			struct rte_flow_error *error)
{
	if (mlxk_handles_has(&steering->indirect, handle))
		return 0;
	return rte_flow_error_set(error, ENOENT, RTE_FLOW_ERROR_TYPE_HANDLE, handle,
				  "this port has no such indirect action");
}

static void free_handle(struct mlxk_steering *steering, struct rte_flow_action_handle *handle)
{
	mlxk_actions_put(steering, handle->actions);
	mlxk_hash_remove(&steering->indirect, &handle->node);
	LIST_REMOVE(handle, link);
	free(handle);
}

int mlxk_indirect_destroy(struct rte_eth_dev *eth, struct rte_flow_action_handle *handle,
			  struct rte_flow_error *error)
{
	struct mlxk_steering *steering = mlxk_flow_lock(mlxk_port_of(eth));
	int err = check_handle(steering, handle, error);

	if (!err && *mlxk_action_users(handle->actions) > 1)
		err = rte_flow_error_set(error, EBUSY, RTE_FLOW_ERROR_TYPE_HANDLE, handle,
					 "a rule still uses this indirect action");
	if (!err)
		free_handle(steering, handle);
	mlxk_flow_unlock(steering);
	return err;
}

void mlxk_indirect_destroy_all(struct mlxk_steering *steering)
{
	struct rte_flow_action_handle *handle, *next;

	for (handle = LIST_FIRST(&steering->indirect_list); handle; handle = next) {
		next = LIST_NEXT(handle, link);
		free_handle(steering, handle);
	}
}

/* As with the stock driver, only the queues change: each rule has entries for the hash's types. */
static int update_rss(const struct mlxk_port *port, struct mlxk_rss_context *context,
		      const struct rte_flow_action *update, struct rte_flow_error *error)
{
	const struct rte_flow_action action = { RTE_FLOW_ACTION_TYPE_RSS, update->conf };
	struct mlxk_request request;
	int err = parse(port, &action, &request, error);

	if (err && error && error->cause == &action)
		error->cause = update;
	if (err)
		return err;
	request.rss.types = context->rss.types;
	request.rss.hash = context->rss.hash;
	return mlxk_flow_report(error, mlxk_rss_context_set_queues(port, context, &request.rss));
}

static int update_action(struct mlxk_steering *steering, const struct mlxk_action *action,
			 const void *update, struct rte_flow_error *error)
{
	const struct rte_flow_update_age *age = update;

	if (action->type == RTE_FLOW_ACTION_TYPE_COUNT)
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ACTION, update,
					  "a count has nothing to update");
	if (update && action->rss)
		return update_rss(steering->port, action->rss, update, error);
	if (!update || (age->timeout_valid && !age->timeout))
		return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ACTION_CONF, update,
					  "the update is missing, or its timeout is 0");
	return mlxk_flow_report(error, mlxk_age_update(steering, action->age, age));
}

int mlxk_indirect_update(struct rte_eth_dev *eth, struct rte_flow_action_handle *handle,
			 const void *update, struct rte_flow_error *error)
{
	struct mlxk_steering *steering = mlxk_flow_lock(mlxk_port_of(eth));
	int err = check_handle(steering, handle, error);

	if (!err)
		err = update_action(steering, handle->actions, update, error);
	mlxk_flow_unlock(steering);
	return err;
}

int mlxk_indirect_query(struct rte_eth_dev *eth, const struct rte_flow_action_handle *handle,
			void *result, struct rte_flow_error *error)
{
	struct mlxk_steering *steering = mlxk_flow_lock(mlxk_port_of(eth));
	int err = check_handle(steering, handle, error);

	if (!err)
		err = mlxk_actions_query(steering, handle->actions, handle->actions->type, result,
					 handle, error);
	mlxk_flow_unlock(steering);
	return err;
}

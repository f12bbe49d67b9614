/* SPDX-License-Identifier: BSD-3-Clause */
/* What each call into a port's steering begins and ends with: the lock, and the error. */

#include "drivers/net/flow/flow.h"

struct mlxk_steering *mlxk_flow_lock(const struct mlxk_port *port)
{
	struct mlxk_steering *steering = port->steering;
	struct mlxk_shared_steering *shared = steering->shared;

	pthread_mutex_lock(&shared->lock);
	shared->resources.port = shared->fdb.port = steering->port;
	return steering;
}

void mlxk_flow_unlock(struct mlxk_steering *steering)
{
	if (TAILQ_EMPTY(&steering->shared->resources.deferred) ||
	    !mlxk_destroy_deferred(&steering->shared->resources)) {
		if (!LIST_EMPTY(&steering->rx.waiting))
			mlxk_tables_retry(&steering->rx);
		if (!LIST_EMPTY(&steering->tx.waiting))
			mlxk_tables_retry(&steering->tx);
		if (!LIST_EMPTY(&steering->shared->fdb.waiting))
			mlxk_tables_retry(&steering->shared->fdb);
	}
	pthread_mutex_unlock(&steering->shared->lock);
}

int mlxk_flow_report(struct rte_flow_error *error, int err)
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

int mlxk_refuse_action(const struct mlxk_request *request, const struct rte_flow_action *action,
		       int code, const char *message)
{
	return rte_flow_error_set(request->error, code, RTE_FLOW_ERROR_TYPE_ACTION, action,
				  message);
}

void mlxk_warn_of_late_metadata(const struct mlxk_port *port)
{
	if (__atomic_load_n(&port->running, __ATOMIC_RELAXED) && rte_flow_dynf_metadata_avail() &&
	    __atomic_exchange_n(&port->steering->lacks_metadata, false, __ATOMIC_RELAXED))
		MLXK_PORT_LOG(
			WARNING, port,
			"the metadata field was registered after the start, so mbufs carry none; restart the port");
}

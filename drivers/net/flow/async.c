/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * rte_flow's queues. An operation is carried out when it is enqueued, and fails there if it does.
 * So a queue holds only user data, which pull returns once the adapter has the changes. As rte_flow
 * demands, one thread at a time uses a queue, and none while the queues are configured.
 */

#include <stdlib.h>

#include <rte_flow_driver.h>

#include "drivers/net/flow/flow.h"

#define MAX_QUEUE_SIZE RTE_BIT32(24)

struct mlxk_flow_queue {
	void **ring;
	uint32_t size, first, count;
	uint32_t synced; /* The adapter has the first so many. */
} __attribute__((aligned(RTE_CACHE_LINE_SIZE)));

static MLXK_ASYNC_OPS_TYPE async_ops;

static int info_get(struct rte_eth_dev *eth __rte_unused, struct rte_flow_port_info *port,
		    struct rte_flow_queue_info *queue, struct rte_flow_error *error __rte_unused)
{
	/* Counters and ages are made as rules need them. */
	*port = (struct rte_flow_port_info){ .max_nb_queues = UINT16_MAX,
					     .max_nb_counters = UINT32_MAX,
					     .max_nb_aging_objects = UINT32_MAX };
	if (queue)
		queue->max_size = MAX_QUEUE_SIZE;
	return 0;
}

static int configure(struct rte_eth_dev *eth, const struct rte_flow_port_attr *attr, uint16_t count,
		     const struct rte_flow_queue_attr *queue_attrs[], struct rte_flow_error *error)
{
	struct mlxk_steering *steering = mlxk_port_of(eth)->steering;
	const bool ages_by_queue = attr->nb_aging_objects && count > 1;
	struct mlxk_flow_queue *queues;
	size_t bytes = count * sizeof(*queues);
	void **ring;

	if (attr->nb_meters || attr->nb_conn_tracks ||
	    attr->flags & ~(ages_by_queue ? 0 : RTE_FLOW_PORT_FLAG_STRICT_QUEUE))
		return rte_flow_error_set(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR, attr,
					  "there are no meters, connection tracking, objects of "
					  "another port, or lists of aged rules for each queue");
	for (uint16_t i = 0; i < count || !i; i++) {
		if (!count || !queue_attrs[i] || queue_attrs[i]->size - 1 >= MAX_QUEUE_SIZE)
			return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ATTR, attr,
						  "there must be queues, of 1 to 2^24 operations");
		bytes += RTE_CACHE_LINE_ROUNDUP(queue_attrs[i]->size * sizeof(*ring));
	}
	for (uint16_t i = 0; i < steering->queue_count; i++)
		if (steering->queues[i].count)
			return rte_flow_error_set(error, EBUSY, RTE_FLOW_ERROR_TYPE_STATE, NULL,
						  "a flow queue still has results to pull");
	queues = aligned_alloc(RTE_CACHE_LINE_SIZE, bytes);
	if (!queues)
		return mlxk_flow_report(error, -ENOMEM);
	ring = (void **)(queues + count);
	for (uint16_t i = 0; i < count; i++) {
		queues[i] = (struct mlxk_flow_queue){ ring, .size = queue_attrs[i]->size };
		ring += RTE_CACHE_LINE_ROUNDUP(queues[i].size * sizeof(*ring)) / sizeof(*ring);
	}
	free(steering->queues);
	steering->queues = queues;
	steering->queue_count = count;
	MLXK_USE_ASYNC_OPS(eth, &async_ops);
	return 0;
}

static struct mlxk_flow_queue *find(const struct rte_eth_dev *eth, uint32_t id, bool needs_room,
				    struct rte_flow_error *error)
{
	const struct mlxk_steering *steering = mlxk_port_of(eth)->steering;

	if (id >= steering->queue_count)
		rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_UNSPECIFIED, NULL,
				   "rte_flow_configure() has made no such queue");
	else if (needs_room && steering->queues[id].count == steering->queues[id].size)
		rte_flow_error_set(error, EAGAIN, RTE_FLOW_ERROR_TYPE_STATE, NULL,
				   "the flow queue is full; pull its results");
	else
		return &steering->queues[id];
	return NULL;
}

/* Records the operation unless it has failed, and returns `err`. */
static int done(struct mlxk_flow_queue *queue, void *user_data, int err)
{
	if (!err)
		queue->ring[(queue->first + queue->count++) % queue->size] = user_data;
	return err;
}

#define OPERATION \
	struct rte_eth_dev *eth, uint32_t id, const struct rte_flow_op_attr *attr __rte_unused
#define RESULT void *user_data, struct rte_flow_error *error

static struct rte_flow *create(OPERATION, struct rte_flow_template_table *table,
			       const struct rte_flow_item items[], uint8_t pattern_index,
			       const struct rte_flow_action actions[], uint8_t actions_index,
			       RESULT)
{
	struct mlxk_flow_queue *queue = find(eth, id, true, error);
	struct rte_flow *flow = queue ? mlxk_template_rule(eth, table, items, pattern_index,
							   actions, actions_index, error) :
					NULL;

	done(queue, user_data, !flow);
	return flow;
}

static int destroy(OPERATION, struct rte_flow *flow, RESULT)
{
	struct mlxk_flow_queue *queue = find(eth, id, true, error);

	return queue ? done(queue, user_data, mlxk_flow_ops.destroy(eth, flow, error)) : -rte_errno;
}

static struct rte_flow_action_handle *create_indirect(OPERATION,
						      const struct rte_flow_indir_action_conf *conf,
						      const struct rte_flow_action *action, RESULT)
{
	struct mlxk_flow_queue *queue = find(eth, id, true, error);
	struct rte_flow_action_handle *handle =
		queue ? mlxk_indirect_create(eth, conf, action, error) : NULL;

	done(queue, user_data, !handle);
	return handle;
}

static int destroy_indirect(OPERATION, struct rte_flow_action_handle *handle, RESULT)
{
	struct mlxk_flow_queue *queue = find(eth, id, true, error);

	return queue ? done(queue, user_data, mlxk_indirect_destroy(eth, handle, error)) :
		       -rte_errno;
}

static int update_indirect(OPERATION, struct rte_flow_action_handle *handle, const void *update,
			   RESULT)
{
	struct mlxk_flow_queue *queue = find(eth, id, true, error);

	return queue ? done(queue, user_data, mlxk_indirect_update(eth, handle, update, error)) :
		       -rte_errno;
}

static int query_indirect(OPERATION, const struct rte_flow_action_handle *handle, void *data,
			  RESULT)
{
	struct mlxk_flow_queue *queue = find(eth, id, true, error);

	return queue ? done(queue, user_data, mlxk_indirect_query(eth, handle, data, error)) :
		       -rte_errno;
}

static int push(struct rte_eth_dev *eth, uint32_t id, struct rte_flow_error *error)
{
	return find(eth, id, false, error) ? 0 : -rte_errno;
}

static int pull(struct rte_eth_dev *eth, uint32_t id, struct rte_flow_op_result results[],
		uint16_t room, struct rte_flow_error *error)
{
	struct mlxk_flow_queue *queue = find(eth, id, false, error);
	uint32_t count;

	if (!queue)
		return -rte_errno;
	count = RTE_MIN(queue->count, (uint32_t)room);
	if (count > queue->synced) {
		struct mlxk_steering *steering = mlxk_flow_lock(mlxk_port_of(eth));
		const int err = mlxk_resources_sync(&steering->shared->resources);

		mlxk_flow_unlock(steering);
		if (err)
			return mlxk_flow_report(error, err);
		queue->synced = queue->count;
	}
	for (uint32_t i = 0; i < count; i++, queue->first = (queue->first + 1) % queue->size)
		results[i] = (struct rte_flow_op_result){ RTE_FLOW_OP_SUCCESS,
							  queue->ring[queue->first] };
	queue->count -= count;
	queue->synced -= count;
	return (int)count;
}

static int list_aged(struct rte_eth_dev *eth, uint32_t id, void **contexts, uint32_t room,
		     struct rte_flow_error *error)
{
	return find(eth, id, false, error) ? mlxk_ages_list(eth, contexts, room, error) :
					     -rte_errno;
}

RTE_INIT(add_async_ops)
{
	MLXK_ASYNC_OPS_TYPE *ops = MLXK_ASYNC_OPS(&mlxk_flow_ops, &async_ops);

	mlxk_flow_ops.info_get = info_get;
	mlxk_flow_ops.configure = configure;
	mlxk_flow_ops.get_q_aged_flows = list_aged;
	ops->async_create = create;
	ops->async_destroy = destroy;
	ops->async_action_handle_create = create_indirect;
	ops->async_action_handle_destroy = destroy_indirect;
	ops->async_action_handle_update = update_indirect;
	ops->async_action_handle_query = query_indirect;
	ops->push = push;
	ops->pull = pull;
}

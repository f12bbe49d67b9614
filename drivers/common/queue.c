/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates the offload drivers' queues, and keeps their statistics. */

#include "drivers/common/queue.h"

#include "common/log.h"

#define RETRY_MS 100

int mlxk_op_queue_create(struct mlxk_device *dev, struct mlxk_mr_table *mr_table,
			 struct mlxk_ring_attr attr, struct mlxk_op_queue *queue)
{
	attr.signaling = MLXK_SIGNALING_LAST;
	attr.retry_ms = RETRY_MS;
	queue->src_mrs.mr_table = queue->dst_mrs.mr_table = mr_table;
	return mlxk_ring_create(dev, &attr, &queue->ring);
}

int mlxk_op_queues_check(const char *subject, const char *class, void *const *queues,
			 uint16_t count)
{
	for (uint16_t i = 0; i < count; i++)
		if (queues[i] && ((const struct mlxk_op_queue *)queues[i])->half_released)
			return MLXK_FAIL(-EIO, subject,
					 "%s queue %u is half released; set it up again", class, i);
	return 0;
}

void mlxk_op_queues_add_stats(void *const *queues, uint16_t count, uint64_t *enqueued,
			      uint64_t *dequeued, uint64_t *errors)
{
	for (uint16_t i = 0; i < count; i++) {
		const struct mlxk_op_queue *queue = queues[i];

		if (!queue)
			continue;
		*enqueued += queue->enqueued;
		*dequeued += queue->dequeued;
		*errors += queue->errors;
	}
}

void mlxk_op_queues_reset_stats(void *const *queues, uint16_t count)
{
	for (uint16_t i = 0; i < count; i++) {
		struct mlxk_op_queue *queue = queues[i];

		if (queue)
			queue->enqueued = queue->dequeued = queue->errors = 0;
	}
}

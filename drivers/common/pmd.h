/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The calls that a cryptodev and a compressdev answer alike. DPDK gives the two the same fields
 * under different types, so a PMD defines MLXK_PMD_DEV and MLXK_PMD_STATS as its structures, and
 * includes this in the file with its table of calls. The device's private data starts with a
 * struct mlxk_op_device.
 */
#ifndef MLXK_COMMON_PMD_H
#define MLXK_COMMON_PMD_H

#include <rte_malloc.h>

#include "common/log.h"
#include "drivers/common/queue.h"

static int pmd_queue_release(MLXK_PMD_DEV *pmd, uint16_t id)
{
	struct mlxk_op_queue *queue = pmd->data->queue_pairs[id];
	int err;

	if (!queue)
		return 0;
	queue->half_released = true;
	err = mlxk_ring_destroy(&queue->ring);
	if (!err)
		err = mlxk_bounce_pool_destroy(&queue->pool);
	if (!err && queue->device->class->close)
		err = queue->device->class->close(queue);
	if (err)
		return err;
	rte_free(queue);
	pmd->data->queue_pairs[id] = NULL;
	return 0;
}

/* Replaces the queue. `operations` is a power of 2. */
static int pmd_queue_setup(MLXK_PMD_DEV *pmd, uint16_t id, uint32_t operations, int socket)
{
	const struct mlxk_op_device *device = pmd->data->dev_private;
	const struct mlxk_op_class *class = device->class;
	size_t bytes = class->queue_bytes + operations * (sizeof(void *) + class->slot_bytes);
	int err = pmd_queue_release(pmd, id);
	struct mlxk_op_queue *queue;

	if (err)
		return err;
	pmd->data->queue_pairs[id] = queue = rte_zmalloc_socket("mlxk", bytes, 0, socket);
	if (!queue)
		return MLXK_FAIL(-ENOMEM, device->adapter->dev->name,
				 "no memory on socket %d for a %s queue", socket, class->name);
	queue->device = device;
	queue->locks = device->locks_queues;
	queue->ops = RTE_PTR_ADD(queue, class->queue_bytes);
	queue->slots = queue->ops + operations;
	err = class->open(queue, operations);
	if (err)
		pmd_queue_release(pmd, id);
	return err;
}

static int pmd_start(MLXK_PMD_DEV *pmd)
{
	for (uint16_t i = 0; i < pmd->data->nb_queue_pairs; i++) {
		const struct mlxk_op_queue *queue = pmd->data->queue_pairs[i];

		if (queue && queue->half_released)
			return MLXK_FAIL(-EIO, queue->device->adapter->dev->name,
					 "%s queue %u is half released; set it up again",
					 queue->device->class->name, i);
	}
	return 0;
}

/* Operations stay in their queues, and can be dequeued after the next start. */
static void pmd_stop(MLXK_PMD_DEV *pmd __rte_unused)
{
}

static void pmd_stats_get(MLXK_PMD_DEV *pmd, MLXK_PMD_STATS *stats)
{
	for (uint16_t i = 0; i < pmd->data->nb_queue_pairs; i++) {
		const struct mlxk_op_queue *queue = pmd->data->queue_pairs[i];

		if (!queue)
			continue;
		stats->enqueued_count += queue->enqueued;
		stats->dequeued_count += queue->dequeued;
		stats->dequeue_err_count += queue->errors;
	}
}

static void pmd_stats_reset(MLXK_PMD_DEV *pmd)
{
	for (uint16_t i = 0; i < pmd->data->nb_queue_pairs; i++)
		if (pmd->data->queue_pairs[i])
			mlxk_op_queue_reset_stats(pmd->data->queue_pairs[i]);
}

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The calls that a cryptodev and a compressdev answer alike. DPDK gives the two the same fields
 * under different types, so a PMD defines MLXK_PMD_DEV, MLXK_PMD_STATS and MLXK_PMD_OP as its
 * structures, and includes this in the file with its table of calls. The device's private data
 * starts with a struct mlxk_op_device.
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
	queue->ops = RTE_PTR_ADD(queue, class->queue_bytes);
	queue->slots = queue->ops + operations;
	err = class->open(queue, operations);
	if (err)
		pmd_queue_release(pmd, id);
	return err;
}

static uint16_t pmd_enqueue(void *opaque, MLXK_PMD_OP **ops, uint16_t offered)
{
	struct mlxk_op_queue *queue = opaque;
	struct mlxk_ring *ring = &queue->ring;
	uint32_t count, at, before_end;

	if (queue->device->locks_queues)
		rte_spinlock_lock(&queue->lock);
	count = RTE_MIN((uint32_t)offered, mlxk_ring_room(ring));
	at = ring->head & ring->mask;
	before_end = RTE_MIN(count, ring->mask + 1 - at);
	if (likely(count)) /* With nothing to enqueue, dpdk-test-crypto-perf passes no array. */
		memcpy(queue->ops + at, ops, before_end * sizeof(void *));
	if (unlikely(before_end != count))
		memcpy(queue->ops, ops + before_end, (count - before_end) * sizeof(void *));
	ring->head += count;
	queue->enqueued += count;
	queue->device->class->post(queue);
	if (queue->device->locks_queues)
		rte_spinlock_unlock(&queue->lock);
	return count;
}

static void pmd_take(struct mlxk_op_queue *queue, MLXK_PMD_OP **ops, uint32_t count)
{
	const struct mlxk_op_class *class = queue->device->class;
	struct mlxk_ring *ring = &queue->ring;
	uint32_t index = ring->tail & ring->mask;

	if (likely(!ring->failures && index + count <= ring->mask + 1 && class->finish_run &&
		   class->finish_run(queue, index, (void **)ops, count))) {
		ring->tail += count;
		return;
	}
	for (; count--; index = ring->tail & ring->mask) {
		*ops++ = queue->ops[index];
		queue->errors += !class->finish(queue, index, mlxk_ring_take(ring));
	}
}

static uint16_t pmd_dequeue(void *opaque, MLXK_PMD_OP **ops, uint16_t room)
{
	struct mlxk_op_queue *queue = opaque;
	uint32_t count;

	if (queue->device->locks_queues)
		rte_spinlock_lock(&queue->lock);
	if (queue->ring.done != queue->ring.head)
		mlxk_ring_poll(&queue->ring);
	count = RTE_MIN((uint32_t)room, mlxk_ring_finished(&queue->ring));
	queue->dequeued += count;
	pmd_take(queue, ops, count);
	if (mlxk_ring_has_backlog(&queue->ring))
		queue->device->class->post(queue);
	if (queue->device->locks_queues)
		rte_spinlock_unlock(&queue->lock);
	return count;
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

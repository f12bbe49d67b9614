/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the queues of the crypto, compress and DMA drivers add to a ring of operations.
 *
 * Every operation that fits is accepted, and comes back in its turn: a bad one with its status.
 */
#ifndef MLXK_COMMON_QUEUE_H
#define MLXK_COMMON_QUEUE_H

#include "common/offload/ring.h"
#include "drivers/bus/adapter.h"
#include "drivers/common/bounce.h"

#define MLXK_RETRY_MS 100

/* What differs between the queues of XTS, GCM and compress. pmd.h and burst.c do the rest. */
struct mlxk_op_class {
	const char *name;
	size_t queue_bytes; /* Of a structure that starts with a struct mlxk_op_queue. */
	size_t slot_bytes; /* Of its state for each operation. */
	/* Calls mlxk_op_queue_create(). close(), unless NULL, follows a failure too. */
	int (*open)(void *queue, uint32_t operations);
	int (*close)(void *queue);
	void (*post)(void *queue); /* Calls mlxk_op_queue_post(). */
	/* Sets the status of the operation at `index`, and says whether it is a success. */
	bool (*finish)(void *queue, uint32_t index, struct mlxk_outcome outcome);
	/*
	 * An optional fast path. It moves 1 or more that the adapter has done, from `index` on, to
	 * `ops`, and stops before the first that is unusual. It returns how many it moved.
	 */
	size_t (*finish_run)(void *queue, size_t index, void **ops, size_t count);
};

struct mlxk_op_device {
	const struct mlxk_op_class *class;
	const struct mlxk_adapter *adapter;
	/*
	 * DPDK lets one lcore enqueue on a queue pair while another dequeues. Our dequeues post
	 * too, and recover from errors, so both take a lock. qp_lock_en=0 spares a program that
	 * does not.
	 */
	bool locks_queues;
};

struct mlxk_op_queue {
	struct mlxk_ring ring;
	/* An MR cache for each side, since the two are often in different mempools. */
	struct mlxk_mr_cache src_mrs;
	struct mlxk_mr_cache dst_mrs;
	uint64_t enqueued;
	uint64_t dequeued;
	uint64_t errors;

	/* A dmadev, whose jobs are no objects, does not use the rest. */
	void **ops;
	bool locks;
	bool locked;
	bool half_released; /* A release failed, and must be repeated. */
	const struct mlxk_op_device *device;
	void *slots;
	struct mlxk_bounce_pool pool;
};

/* What a driver's post_one() returns, if not the status with which it refuses the operation. */
#define MLXK_POSTED (-1)
#define MLXK_NOT_YET (-2)

static inline int mlxk_op_queue_create(const struct mlxk_adapter *adapter,
				       struct mlxk_ring_attr attr, struct mlxk_op_queue *queue)
{
	attr.signaling = MLXK_SIGNALING_LAST;
	attr.retry_ms = MLXK_RETRY_MS;
	queue->src_mrs.mr_table = queue->dst_mrs.mr_table = adapter->mr_table;
	queue->pool.dev = adapter->dev;
	return mlxk_ring_create(adapter->dev, &attr, &queue->ring);
}

static inline void mlxk_op_queue_reset_stats(struct mlxk_op_queue *queue)
{
	queue->enqueued = queue->dequeued = queue->errors = 0;
}

/* mlxk_mr_cache_sync() of both caches, which have one table. */
static __rte_always_inline void mlxk_op_queue_sync(struct mlxk_op_queue *queue)
{
	uint32_t version = __atomic_load_n(&queue->src_mrs.mr_table->version, __ATOMIC_RELAXED);

	if (unlikely(queue->src_mrs.version != version))
		queue->src_mrs.range.end = 0;
	if (unlikely(queue->dst_mrs.version != version))
		queue->dst_mrs.range.end = 0;
}

/*
 * Posts the backlog while there are `wqes` free slots. post_run(), unless NULL, posts up to `most`
 * operations by a fast path, advances `posted`, and returns how many. post_one() takes any
 * operation.
 */
static __rte_always_inline void mlxk_op_queue_post(void *opaque, uint32_t wqes,
						   uint32_t (*post_run)(void *queue, uint32_t most),
						   int (*post_one)(void *queue, uint32_t index))
{
	struct mlxk_op_queue *queue = opaque;
	struct mlxk_ring *ring = &queue->ring;
	uint32_t most;

	mlxk_op_queue_sync(queue);
	while ((most = RTE_MIN(ring->head - ring->posted, mlxk_qp_free_slots(ring->qp) / wqes))) {
		int result;

		if (post_run && likely(post_run(queue, most) == most))
			break;
		result = post_one(queue, ring->posted & ring->mask);
		if (result == MLXK_NOT_YET)
			break;
		if (unlikely(result != MLXK_POSTED))
			mlxk_ring_refuse(ring, result);
		ring->posted++;
	}
	mlxk_qp_ring(ring->qp);
}

#endif

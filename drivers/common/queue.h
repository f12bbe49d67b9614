/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the queues of the crypto, compress and DMA drivers add to a ring of operations.
 *
 * Every operation that fits is accepted, and comes back in its turn: a bad one with its status.
 */
#ifndef MLXK_COMMON_QUEUE_H
#define MLXK_COMMON_QUEUE_H

#include <rte_spinlock.h>

#include "common/mr/cache.h"
#include "common/offload/ring.h"

struct mlxk_op_queue {
	struct mlxk_ring ring;
	/* An MR cache for each side, since the two are often in different mempools. */
	struct mlxk_mr_cache src_mrs;
	struct mlxk_mr_cache dst_mrs;
	void **ops; /* NULL in a dmadev, whose jobs are no objects. */
	uint64_t enqueued;
	uint64_t dequeued;
	uint64_t errors;
	bool half_released; /* A release failed, and must be repeated. */
	/*
	 * DPDK lets one lcore enqueue on a queue pair while another dequeues. Our dequeues post
	 * too, and recover from errors, so both take the lock. qp_lock_en=0 spares a program that
	 * does not.
	 */
	bool locks;
	rte_spinlock_t lock;
};

/* What a driver's post_one() returns, if not the status with which it refuses the operation. */
#define MLXK_POSTED (-1)
#define MLXK_NOT_YET (-2)

/* It chooses the signaling and the retries itself. `ops` is the caller's to set. */
int mlxk_op_queue_create(struct mlxk_device *dev, struct mlxk_mr_table *mr_table,
			 struct mlxk_ring_attr attr, struct mlxk_op_queue *queue);

/* For a device's queues, of which each is NULL or starts with a struct mlxk_op_queue. */
int mlxk_op_queues_check(const char *subject, const char *class, void *const *queues,
			 uint16_t count);
void mlxk_op_queues_add_stats(void *const *queues, uint16_t count, uint64_t *enqueued,
			      uint64_t *dequeued, uint64_t *errors);
void mlxk_op_queues_reset_stats(void *const *queues, uint16_t count);

/*
 * Posts the backlog while there are `wqes` free slots. post_run(), unless NULL, posts up to `most`
 * operations by a fast path, and returns how many. post_one() takes any operation.
 */
static __rte_always_inline void mlxk_op_queue_post(void *opaque, uint32_t wqes,
						   uint32_t (*post_run)(void *queue, uint32_t most),
						   int (*post_one)(void *queue, uint32_t index))
{
	struct mlxk_op_queue *queue = opaque;
	struct mlxk_ring *ring = &queue->ring;
	uint32_t most;

	mlxk_mr_cache_sync(&queue->src_mrs);
	mlxk_mr_cache_sync(&queue->dst_mrs);
	while ((most = RTE_MIN(ring->head - ring->posted, mlxk_qp_free_slots(ring->qp) / wqes))) {
		uint32_t count = post_run ? post_run(queue, most) : 0;
		int result;

		ring->posted += count;
		if (likely(count == most))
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

/* An enqueue burst. post() is the driver's call of mlxk_op_queue_post(). */
static __rte_always_inline uint16_t mlxk_op_queue_enqueue(struct mlxk_op_queue *queue, void *ops,
							  uint16_t offered,
							  void (*post)(void *queue))
{
	struct mlxk_ring *ring = &queue->ring;
	uint32_t count, at, before_end;

	if (queue->locks)
		rte_spinlock_lock(&queue->lock);
	count = RTE_MIN((uint32_t)offered, mlxk_ring_room(ring));
	at = ring->head & ring->mask;
	before_end = RTE_MIN(count, ring->mask + 1 - at);
	if (likely(count)) /* With nothing to enqueue, dpdk-test-crypto-perf passes no array. */
		memcpy(queue->ops + at, ops, before_end * sizeof(void *));
	if (unlikely(before_end != count))
		memcpy(queue->ops, (void **)ops + before_end,
		       (count - before_end) * sizeof(void *));
	ring->head += count;
	queue->enqueued += count;
	post(queue);
	if (queue->locks)
		rte_spinlock_unlock(&queue->lock);
	return count;
}

/* A dequeue burst. take() moves `count` finished operations from the ring to `ops`. */
static __rte_always_inline uint16_t mlxk_op_queue_dequeue(
	struct mlxk_op_queue *queue, void *ops, uint16_t room,
	void (*take)(void *queue, void *ops, uint32_t count), void (*post)(void *queue))
{
	uint32_t count;

	if (queue->locks)
		rte_spinlock_lock(&queue->lock);
	if (queue->ring.done != queue->ring.head)
		mlxk_ring_poll(&queue->ring);
	count = RTE_MIN((uint32_t)room, mlxk_ring_finished(&queue->ring));
	queue->dequeued += count;
	take(queue, ops, count);
	if (mlxk_ring_has_backlog(&queue->ring))
		post(queue);
	if (queue->locks)
		rte_spinlock_unlock(&queue->lock);
	return count;
}

/* A WQE's segment, in a vector register. */
typedef uint32_t mlxk_seg_value __attribute__((vector_size(MLXK_SEG_BYTES), may_alias));

/* A struct mlxk_qp_slot, in a vector register. Its id has 32 bits. */
typedef uint32_t mlxk_slot_value __attribute__((vector_size(16), may_alias, aligned(8)));

_Static_assert(sizeof(struct mlxk_qp_slot) == 16 && offsetof(struct mlxk_qp_slot, posted) == 8,
	       "a slot is an id, then a count");

static __rte_always_inline mlxk_slot_value mlxk_slot_of(uint32_t id, uint32_t posted)
{
	return RTE_BYTE_ORDER == RTE_LITTLE_ENDIAN ? (mlxk_slot_value){ id, 0, posted } :
						     (mlxk_slot_value){ 0, id, posted };
}

/*
 * A fast path may post a run of operations whose WQEs have known sizes. It writes them whole from
 * mlxk_wqe_begin() on, sets the slot of each one's first block, and calls mlxk_qp_posted_run().
 * This gives how many of `most`, of `blocks` each, lie before the ends of both rings.
 */
static __rte_always_inline uint32_t mlxk_ring_longest_run(const struct mlxk_ring *ring,
							  uint32_t most, uint32_t blocks)
{
	const struct mlxk_qp *qp = ring->qp;
	uint32_t in_a_row = qp->limit ? qp->mask + 1 - (qp->head & qp->mask) : 0;

	most = RTE_MIN(most, ring->mask + 1 - (ring->posted & ring->mask));
	return RTE_MIN(most, in_a_row / blocks);
}

static __rte_always_inline void mlxk_qp_posted_run(struct mlxk_qp *qp, uint32_t wqes,
						   uint32_t blocks, uint32_t last_wqe_blocks)
{
	qp->posted += wqes;
	qp->head += blocks;
	qp->newest = qp->head - last_wqe_blocks;
	qp->next += (size_t)blocks * MLXK_BLOCK_BYTES;
	if (unlikely((uintptr_t)qp->next > qp->limit))
		mlxk_offload_qp_wrap(qp);
}

#endif

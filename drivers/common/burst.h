/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The bursts of a cryptodev or compressdev. Each has a fast path, which a class inlines around its
 * own loop, and leaves the rest to burst.c. A short burst would otherwise spend most of its time in
 * calls, and on the cache lines of their code.
 */
#ifndef MLXK_COMMON_BURST_H
#define MLXK_COMMON_BURST_H

#include <rte_pause.h>
#include <rte_prefetch.h>

#include "common/offload/cq.h"
#include "drivers/common/queue.h"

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

/* How a class posts a run: usual operations, whose WQEs have known sizes and lie in a row. */
struct mlxk_run_class {
	uint32_t wqes; /* Of one operation. */
	uint32_t blocks;
	uint32_t last_wqe_blocks;
	/*
	 * Writes whole WQEs from mlxk_wqe_begin() on, and the slot of each one's first block. Their
	 * flags ask for no CQE but on an error. It keeps each operation from `index` on, and stops
	 * before the first that is unusual. `count` is not 0. Returns how many it wrote.
	 */
	size_t (*write)(void *queue, size_t index, void *const *ops, size_t count);
};

/* Not rte_spinlock_t, whose release on x86 is a second locked instruction. */
static __rte_always_inline void mlxk_op_queue_lock(struct mlxk_op_queue *queue)
{
	if (!queue->locks)
		return;
	while (unlikely(__atomic_exchange_n(&queue->locked, true, __ATOMIC_ACQUIRE)))
		while (__atomic_load_n(&queue->locked, __ATOMIC_RELAXED))
			rte_pause();
}

static __rte_always_inline void mlxk_op_queue_unlock(struct mlxk_op_queue *queue)
{
	__atomic_store_n(&queue->locked, false, __ATOMIC_RELEASE);
}

/* For any operations, from ops[taken] on. They unlock, and their result includes `taken`. */
uint16_t mlxk_enqueue_rest(struct mlxk_op_queue *queue, void **ops, uint32_t offered,
			   uint32_t taken);
uint16_t mlxk_dequeue_rest(struct mlxk_op_queue *queue, void **ops, uint32_t room, uint32_t taken);

/* Counts the operations that write() wrote as posted. The queue pair may then need to wrap. */
static __rte_always_inline void mlxk_run_posted(struct mlxk_ring *ring, struct mlxk_run_class run,
						size_t count)
{
	struct mlxk_qp *qp = ring->qp;

	ring->posted += count;
	qp->posted += count * run.wqes;
	qp->head += count * run.blocks;
	qp->newest = qp->head - run.last_wqe_blocks;
	qp->next += count * run.blocks * MLXK_BLOCK_BYTES;
}

/* Posts up to `most` of the backlog, as far as the ends of both rings. Returns how many. */
static __rte_always_inline uint32_t mlxk_run_post(struct mlxk_op_queue *queue,
						  struct mlxk_run_class run, uint32_t most)
{
	struct mlxk_ring *ring = &queue->ring;
	struct mlxk_qp *qp = ring->qp;
	uint32_t in_a_row = qp->limit ? qp->mask + 1 - (qp->head & qp->mask) : 0;
	uint32_t index = ring->posted & ring->mask, count;

	most = RTE_MIN(most, ring->mask + 1 - index);
	most = RTE_MIN(most, in_a_row / run.blocks);
	count = most ? run.write(queue, index, queue->ops + index, most) : 0;
	if (count)
		mlxk_run_posted(ring, run, count);
	if (count && (uintptr_t)qp->next > qp->limit)
		mlxk_offload_qp_wrap(qp);
	return count;
}

/* Whether `count` new operations can be posted at once, short of the ends of both rings. */
static __rte_always_inline bool mlxk_run_fits(const struct mlxk_ring *ring,
					      struct mlxk_run_class run, size_t count)
{
	const struct mlxk_qp *qp = ring->qp;

	/* With a count of 0, the first test fails. */
	return count - 1 <= (~ring->head & ring->mask) &&
	       count - 1 + (ring->head - ring->tail) <= ring->mask &&
	       !mlxk_ring_has_backlog(ring) && count * run.wqes <= mlxk_qp_free_slots(qp) &&
	       (uintptr_t)qp->next + count * run.blocks * MLXK_BLOCK_BYTES <= qp->limit &&
	       !mlxk_dev_is_removed(ring->dev);
}

static __rte_always_inline uint16_t mlxk_enqueue(struct mlxk_op_queue *queue,
						 struct mlxk_run_class run, void **ops,
						 size_t offered)
{
	struct mlxk_ring *ring = &queue->ring;
	struct mlxk_ctrl_seg *newest;
	struct mlxk_qp *qp;
	size_t count;

	mlxk_op_queue_lock(queue);
	if (unlikely(!mlxk_run_fits(ring, run, offered)))
		return mlxk_enqueue_rest(queue, ops, offered, 0);
	mlxk_op_queue_sync(queue);
	count = run.write(queue, ring->head & ring->mask, ops, offered);
	if (unlikely(count != offered)) {
		if (count)
			mlxk_run_posted(ring, run, count);
		return mlxk_enqueue_rest(queue, ops, offered, count);
	}
	mlxk_run_posted(ring, run, offered);
	ring->head += offered;
	queue->enqueued += offered;
	qp = ring->qp;
	qp->rung += offered * run.wqes;
	newest = RTE_PTR_SUB(qp->next, (size_t)run.last_wqe_blocks * MLXK_BLOCK_BYTES);
	newest->flags |= MLXK_CTRL_CQE_ALWAYS;
	mlxk_doorbell_send(qp->send_register, qp->record, qp->head, newest);
	mlxk_op_queue_unlock(queue);
	/* The next doorbell waits for stores to these lines, which are a whole lap old. */
#pragma GCC unroll 8
	for (size_t i = 0; i < run.blocks; i++)
		rte_prefetch0(RTE_PTR_ADD(newest, (run.last_wqe_blocks + i) * MLXK_BLOCK_BYTES));
	return offered;
}

_Static_assert(MLXK_RING_READY == 0, "one test serves for the state and the failures");

/*
 * Takes the next CQE if it is the newest WQE's success, and nothing has failed or waits. Then every
 * operation is done.
 */
static __rte_always_inline bool mlxk_poll_newest(struct mlxk_ring *ring)
{
	struct mlxk_cq *cq = ring->cq;
	struct mlxk_qp *qp = ring->qp;
	uint32_t consumer = cq->consumer;
	const struct mlxk_cqe *cqe =
		mlxk_cqe_after((struct mlxk_cqe *)cq->first, consumer & (cq->count - 1));

	if (mlxk_cqe_op_own(cqe) !=
	    (MLXK_CQE_TX << MLXK_CQE_OPCODE_SHIFT | mlxk_cq_lap(cq, consumer)))
		return false;
	rte_io_rmb(); /* The owner, before the rest of the entry and the data. */
	if (rte_be_to_cpu_16(cqe->wqe_counter) != (uint16_t)qp->newest ||
	    unlikely(ring->state | ring->failures) || unlikely(mlxk_ring_has_backlog(ring)))
		return false;
	qp->ceiling = qp->posted + qp->depth;
	ring->done = ring->posted;
	cq->consumer = ++consumer;
	mlxk_cq_release(cq->record, consumer);
	return true;
}

/* finish_run() is the class's own, to be inlined. */
static __rte_always_inline uint16_t mlxk_dequeue(struct mlxk_op_queue *queue,
						 size_t (*finish_run)(void *queue, size_t index,
								      void **ops, size_t count),
						 void **ops, uint32_t room)
{
	struct mlxk_ring *ring = &queue->ring;
	uint32_t index, count, taken;

	mlxk_op_queue_lock(queue);
	if (!mlxk_poll_newest(ring))
		return mlxk_dequeue_rest(queue, ops, room, 0);
	index = ring->tail & ring->mask;
	count = RTE_MIN(room, mlxk_ring_finished(ring));
	if (unlikely(count - 1 > ring->mask - index))
		return mlxk_dequeue_rest(queue, ops, room, 0);
	taken = finish_run(queue, index, ops, count);
	ring->tail += taken;
	queue->dequeued += taken;
	if (unlikely(taken != count))
		return mlxk_dequeue_rest(queue, ops, room, taken);
	mlxk_op_queue_unlock(queue);
	return count;
}

#endif

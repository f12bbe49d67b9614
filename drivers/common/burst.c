/* SPDX-License-Identifier: BSD-3-Clause */
/* The part of a cryptodev's or compressdev's burst that its fast path leaves. */

#include "drivers/common/burst.h"

uint16_t mlxk_enqueue_rest(struct mlxk_op_queue *queue, void **ops, uint32_t offered,
			   uint32_t taken)
{
	struct mlxk_ring *ring = &queue->ring;
	uint32_t count, at, before_end;

	ring->head += taken;
	count = RTE_MIN(offered - taken, mlxk_ring_room(ring));
	at = ring->head & ring->mask;
	before_end = RTE_MIN(count, ring->mask + 1 - at);
	if (likely(count)) /* With nothing to enqueue, dpdk-test-crypto-perf passes no array. */
		memcpy(queue->ops + at, ops + taken, before_end * sizeof(void *));
	if (unlikely(before_end != count))
		memcpy(queue->ops, ops + taken + before_end, (count - before_end) * sizeof(void *));
	ring->head += count;
	queue->enqueued += taken + count;
	queue->device->class->post(queue);
	mlxk_op_queue_unlock(queue);
	return taken + count;
}

/* Moves 1 or more of `most` finished operations to `ops`, and returns how many. */
static uint32_t take(struct mlxk_op_queue *queue, void **ops, uint32_t most)
{
	const struct mlxk_op_class *class = queue->device->class;
	struct mlxk_ring *ring = &queue->ring;
	uint32_t index = ring->tail & ring->mask, count = 0;

	if (likely(!ring->failures && class->finish_run))
		count = class->finish_run(queue, index, ops, RTE_MIN(most, ring->mask + 1 - index));
	if (likely(count)) {
		ring->tail += count;
		return count;
	}
	*ops = queue->ops[index];
	queue->errors += !class->finish(queue, index, mlxk_ring_take(ring));
	return 1;
}

uint16_t mlxk_dequeue_rest(struct mlxk_op_queue *queue, void **ops, uint32_t room, uint32_t taken)
{
	struct mlxk_ring *ring = &queue->ring;
	uint32_t count;

	if (ring->done != ring->head)
		mlxk_ring_poll(ring);
	count = RTE_MIN(room, taken + mlxk_ring_finished(ring));
	queue->dequeued += count - taken;
	while (taken != count)
		taken += take(queue, ops + taken, count - taken);
	if (mlxk_ring_has_backlog(ring))
		queue->device->class->post(queue);
	mlxk_op_queue_unlock(queue);
	return count;
}

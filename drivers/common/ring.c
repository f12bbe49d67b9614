/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns completions into the outcomes of operations, and recovers from errors. */

#include "drivers/common/ring.h"

#include <rte_cycles.h>

#include "common/log.h"
#include "common/offload/device.h"

#define POLL_BATCH 16
#define RETRIES_PER_SECOND 10

int mlxk_ring_create(struct mlxk_device *dev, struct mlxk_mem *mem,
		     const struct mlxk_ring_attr *attr, struct mlxk_ring *ring)
{
	const struct mlxk_cq_attr cq = { .depth = attr->requests };
	const struct mlxk_qp_attr qp = { attr->requests, attr->max_sges, MLXK_SIGNALING_LAST };
	uint32_t size = rte_align32pow2(attr->operations);
	int err;

	*ring = (struct mlxk_ring){ .mask = size - 1, .keys.mem = mem };
	err = mlxk_cq_create(dev, &cq, &ring->cq);
	if (!err)
		err = attr->engines ? mlxk_offload_qp_create_for_engines(ring->cq, &qp, &ring->qp) :
				      mlxk_qp_create(ring->cq, &qp, &ring->qp);
	if (!err) {
		ring->outcomes = mlxk_dev_alloc(dev, size * sizeof(*ring->outcomes));
		if (!ring->outcomes)
			err = MLXK_FAIL(-ENOMEM, dev->name, "no memory for %u operations", size);
	}
	if (err) {
		mlxk_ring_destroy(ring);
		*ring = (struct mlxk_ring){ 0 };
	}
	return err;
}

int mlxk_ring_destroy(struct mlxk_ring *ring)
{
	struct mlxk_device *dev = ring->qp ? ring->qp->devx.dev : NULL;
	int err = mlxk_qp_destroy(ring->qp);

	if (err)
		return err;
	if (dev)
		mlxk_dev_free(dev, ring->outcomes);
	ring->qp = NULL;
	ring->outcomes = NULL;
	err = mlxk_cq_destroy(ring->cq);
	if (!err)
		ring->cq = NULL;
	return err;
}

/* An operation keeps its first failure. */
static void record(struct mlxk_ring *ring, uint32_t index, struct mlxk_outcome outcome)
{
	struct mlxk_outcome *kept = &ring->outcomes[index & ring->mask];

	if (kept->fate == MLXK_FATE_DONE) {
		*kept = outcome;
		ring->failures++;
	}
}

void mlxk_ring_refuse(struct mlxk_ring *ring, uint32_t reason)
{
	record(ring, ring->posted, (struct mlxk_outcome){ MLXK_FATE_REFUSED, .reason = reason });
}

static void fail_up_to(struct mlxk_ring *ring, uint32_t end)
{
	for (; ring->done != end; ring->done++)
		record(ring, ring->done,
		       (struct mlxk_outcome){ .fate = MLXK_FATE_FAILED,
					      .result = MLXK_RESULT_FLUSHED });
}

static __rte_noinline void note_error(struct mlxk_ring *ring, const struct mlxk_completion *error)
{
	bool flushed = error->result == MLXK_RESULT_FLUSHED;
	uint32_t index = error->id;

	if (ring->state == MLXK_RING_FLUSHING || ring->state == MLXK_RING_LOST)
		return;
	if (flushed && ring->state == MLXK_RING_FAILED) {
		ring->state = MLXK_RING_FLUSHING;
		return;
	}
	if (flushed || error->result == MLXK_RESULT_RETRIES_EXCEEDED) {
		/* To repeat an operation that was done in place would corrupt its data. */
		MLXK_LOG(ERR, ring->qp->devx.dev->name,
			 "a queue stopped (%s); its operations in flight fail",
			 mlxk_result_text(error->result));
		ring->state = MLXK_RING_LOST;
		ring->done = index;
		return;
	}
	/* Not louder: whoever supplies the data can cause these, as often as they like. */
	MLXK_LOG(INFO, ring->qp->devx.dev->name, "an operation failed: %s (syndromes 0x%08x)",
		 mlxk_result_text(error->result), error->syndromes);
	record(ring, index,
	       (struct mlxk_outcome){ MLXK_FATE_FAILED, error->result,
				      .syndromes = error->syndromes });
	ring->state = MLXK_RING_FAILED;
	ring->done = index + 1;
}

static bool is_idle(const struct mlxk_ring *ring)
{
	return mlxk_qp_free_slots(ring->qp) == ring->qp->depth;
}

/* Makes backlog of all that is not done. The driver will refuse again what it refused before. */
static void rewind_posts(struct mlxk_ring *ring)
{
	while (ring->posted != ring->done) {
		struct mlxk_outcome *kept = &ring->outcomes[--ring->posted & ring->mask];

		ring->failures -= kept->fate != MLXK_FATE_DONE;
		kept->fate = MLXK_FATE_DONE;
	}
}

static void reconnect(struct mlxk_ring *ring)
{
	if (!mlxk_dev_is_removed(ring->qp->devx.dev) && !mlxk_qp_reconnect(ring->qp)) {
		ring->state = MLXK_RING_WELL;
		ring->recoveries++;
		return;
	}
	ring->qp->ceiling = ring->qp->posted; /* No free slot, whichever step failed. */
	ring->state = MLXK_RING_DOWN;
	ring->retry_at = rte_get_timer_cycles() + rte_get_timer_hz() / RETRIES_PER_SECOND;
}

static __rte_noinline void recover(struct mlxk_ring *ring)
{
	if (ring->state == MLXK_RING_DOWN) {
		if (rte_get_timer_cycles() >= ring->retry_at)
			reconnect(ring);
	} else {
		/* The adapter answers only what it was told of. */
		mlxk_qp_ring(ring->qp);
		if (!is_idle(ring))
			return;
		if (ring->state == MLXK_RING_LOST)
			fail_up_to(ring, ring->posted);
		rewind_posts(ring);
		reconnect(ring);
	}
	if (ring->state == MLXK_RING_DOWN) {
		ring->posted = ring->head;
		fail_up_to(ring, ring->head);
	}
}

void mlxk_ring_poll(struct mlxk_ring *ring)
{
	struct mlxk_completion batch[POLL_BATCH];
	unsigned int count;

	do {
		count = mlxk_cq_poll(ring->cq, batch, POLL_BATCH);
		for (const struct mlxk_completion *next = batch; next != batch + count; next++) {
			if (unlikely(next->result != MLXK_RESULT_OK)) {
				note_error(ring, next);
				continue;
			}
			ring->outcomes[next->id & ring->mask].length = next->length;
			ring->done = next->id + 1;
			ring->state = MLXK_RING_WELL;
		}
	} while (count == POLL_BATCH);
	if (unlikely(ring->state != MLXK_RING_WELL))
		recover(ring);
	else if (is_idle(ring))
		ring->done = ring->posted; /* Refused operations have no completion. */
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns completions into the outcomes of operations, and recovers from errors. */

#include "common/offload/ring.h"

#include <rte_bitops.h>

#include "common/log.h"
#include "common/offload/cq.h"

#define LOG_INTERVAL_MS 1000

int mlxk_ring_create(struct mlxk_device *dev, const struct mlxk_ring_attr *attr,
		     struct mlxk_ring *ring)
{
	const struct mlxk_cq_attr cq = { .channel = attr->channel, .depth = attr->requests };
	const struct mlxk_qp_attr qp = { attr->requests, attr->max_sges, attr->signaling };
	uint32_t size = rte_align32pow2(attr->operations);
	int err;

	*ring = (struct mlxk_ring){ .mask = size - 1, .dev = dev, .retry_ms = attr->retry_ms };
	err = mlxk_cq_create(dev, &cq, &ring->cq);
	if (!err) {
		ring->cq->of_ring = true;
		err = mlxk_offload_qp_create(ring->cq, qp, attr->engines, &ring->qp);
	}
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
	int err = mlxk_qp_destroy(ring->qp);

	if (err)
		return err;
	if (ring->outcomes)
		mlxk_dev_free(ring->dev, ring->outcomes);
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

	if (kept->state == MLXK_OP_DONE) {
		*kept = outcome;
		ring->failures++;
	}
}

void mlxk_ring_refuse(struct mlxk_ring *ring, uint32_t reason)
{
	record(ring, ring->posted, (struct mlxk_outcome){ MLXK_OP_REFUSED, .reason = reason });
}

static void fail_up_to(struct mlxk_ring *ring, uint32_t end)
{
	const struct mlxk_outcome flushed = { MLXK_OP_FAILED, .result = MLXK_RESULT_FLUSHED };

	for (; ring->done != end; ring->done++)
		record(ring, ring->done, flushed);
}

static bool may_log(uint64_t *next_ms)
{
	uint64_t now_ms = mlxk_now_ms();

	if (now_ms < *next_ms)
		return false;
	*next_ms = now_ms + LOG_INTERVAL_MS;
	return true;
}

/* None is posted again: to repeat an operation that was done in place would corrupt its data. */
static void stop(struct mlxk_ring *ring, enum mlxk_ring_state state, const char *why)
{
	if (may_log(&ring->log_stop_at))
		MLXK_LOG(ERR, ring->dev->name,
			 "a queue stopped (%s); its operations in flight fail", why);
	ring->state = state;
}

static uint32_t first_untouched(const struct mlxk_ring *ring)
{
	return ring->posted + (ring->partial != 0);
}

static bool is_in_flight(const struct mlxk_ring *ring, uint32_t index)
{
	return index - ring->done < first_untouched(ring) - ring->done;
}

static void note_error(struct mlxk_ring *ring, const struct mlxk_completion *error)
{
	bool flushed = error->result == MLXK_RESULT_FLUSHED;
	bool stopped = ring->state == MLXK_RING_FLUSHING || ring->state == MLXK_RING_LOST;
	const struct mlxk_outcome failure = { MLXK_OP_FAILED, error->result,
					      .syndromes = error->syndromes };
	uint32_t index = error->id;

	if (flushed && ring->state == MLXK_RING_FAILED) {
		ring->state = MLXK_RING_FLUSHING;
		return;
	}
	if (!error->syndromes || (!stopped && !is_in_flight(ring, index))) {
		stop(ring, MLXK_RING_UNMATCHED, "a completion names no request");
		return;
	}
	if (stopped)
		return;
	record(ring, index, failure);
	if (flushed || error->result == MLXK_RESULT_RETRIES_EXCEEDED ||
	    error->result == MLXK_RESULT_OTHER) {
		stop(ring, MLXK_RING_LOST, mlxk_result_text(error->result));
		ring->done = index;
		return;
	}
	/* Only INFO: whoever supplies the data can cause these at will. */
	if (may_log(&ring->log_error_at))
		MLXK_LOG(INFO, ring->dev->name, "an operation failed: %s (syndromes 0x%08x)",
			 mlxk_result_text(error->result), error->syndromes);
	if (index == ring->posted) { /* The rest of it is never posted. */
		ring->posted++;
		ring->partial = 0;
	}
	ring->state = MLXK_RING_FAILED;
	ring->done = index + 1;
}

static bool is_idle(const struct mlxk_ring *ring)
{
	return mlxk_qp_free_slots(ring->qp) == ring->qp->depth;
}

/* Returns all that is not done to the backlog, refused operations included. */
static void rewind_posts(struct mlxk_ring *ring)
{
	ring->posted = first_untouched(ring);
	ring->partial = 0;
	while (ring->posted != ring->done) {
		struct mlxk_outcome *kept = &ring->outcomes[--ring->posted & ring->mask];

		ring->failures -= kept->state != MLXK_OP_DONE;
		kept->state = MLXK_OP_DONE;
	}
}

/* Whether the adapter has finished with all that was posted. */
static bool is_drained(struct mlxk_ring *ring)
{
	if (mlxk_dev_is_removed(ring->dev))
		return true;
	if (ring->state != MLXK_RING_UNMATCHED) {
		/* The adapter answers only what it was told of. */
		mlxk_qp_ring(ring->qp);
		return is_idle(ring);
	}
	if (mlxk_now_ms() < ring->retry_at)
		return false;
	if (!mlxk_devx_qp_to_reset(&ring->qp->devx))
		return true;
	ring->retry_at = mlxk_now_ms() + ring->retry_ms;
	return false;
}

static void reconnect(struct mlxk_ring *ring)
{
	if (!mlxk_dev_is_removed(ring->dev) && !mlxk_qp_reconnect(ring->qp)) {
		ring->state = MLXK_RING_READY;
		return;
	}
	ring->qp->ceiling = ring->qp->posted; /* No free slot, whichever step failed. */
	ring->state = MLXK_RING_DOWN;
	ring->retry_at = mlxk_now_ms() + ring->retry_ms;
}

static void recover(struct mlxk_ring *ring)
{
	if (ring->state == MLXK_RING_DOWN) {
		if (mlxk_now_ms() >= ring->retry_at)
			reconnect(ring);
	} else {
		if (!is_drained(ring))
			return;
		if (ring->state == MLXK_RING_LOST || ring->state == MLXK_RING_UNMATCHED)
			fail_up_to(ring, first_untouched(ring));
		rewind_posts(ring);
		reconnect(ring);
	}
	if (ring->state == MLXK_RING_DOWN) {
		ring->posted = ring->head;
		fail_up_to(ring, ring->head);
	}
}

static __rte_always_inline void note_success(struct mlxk_ring *ring, uint64_t id)
{
	ring->done = (uint32_t)id + !(id & MLXK_RING_MORE);
}

/* While the ring is not ready, and from the first error on. */
static __rte_noinline void poll_slow(struct mlxk_ring *ring)
{
	struct mlxk_completion completion;

	while (ring->state < MLXK_RING_UNMATCHED && mlxk_cq_poll(ring->cq, &completion, 1)) {
		if (completion.result != MLXK_RESULT_OK) {
			note_error(ring, &completion);
		} else if (ring->state == MLXK_RING_READY || !(completion.id & MLXK_RING_MORE)) {
			note_success(ring, completion.id);
			ring->state = MLXK_RING_READY;
		}
	}
	if (ring->state < MLXK_RING_UNMATCHED && mlxk_dev_is_removed(ring->dev))
		ring->state = MLXK_RING_LOST;
	if (ring->state != MLXK_RING_READY)
		recover(ring);
}

/* Cheaper than mlxk_cq_poll(), as the CQ has one queue pair. False if it stopped at an error. */
static __rte_always_inline bool poll_successes(struct mlxk_ring *ring)
{
	struct mlxk_cq *cq = ring->cq;
	struct mlxk_qp *qp = ring->qp;
	struct mlxk_flight flight = mlxk_qp_flight(qp);
	uint32_t consumer = cq->consumer;
	bool ours;

	for (;; consumer++) {
		const struct mlxk_cqe *cqe = mlxk_cq_entry(cq, consumer);
		uint8_t op_own = mlxk_cqe_op_own(cqe);
		const struct mlxk_qp_slot *slot;

		ours = mlxk_cqe_is_ours(op_own, mlxk_cq_lap(cq, consumer));
		if (!ours || unlikely(op_own >> MLXK_CQE_OPCODE_SHIFT != MLXK_CQE_TX))
			break;
		rte_io_rmb(); /* The owner, before the rest of the entry and the data. */
		slot = mlxk_qp_answer(qp, &flight, rte_be_to_cpu_16(cqe->wqe_counter));
		if (unlikely(!slot))
			break;
		note_success(ring, slot->id);
	}
	if (consumer != cq->consumer) {
		mlxk_qp_keep_flight(qp, flight);
		cq->consumer = consumer;
		mlxk_cq_release(cq->record, consumer);
	}
	return !ours;
}

void mlxk_ring_poll(struct mlxk_ring *ring)
{
	if (unlikely(ring->state != MLXK_RING_READY || !poll_successes(ring) ||
		     mlxk_dev_is_removed(ring->dev)))
		poll_slow(ring);
	if (is_idle(ring) && ring->state != MLXK_RING_UNMATCHED)
		ring->done = ring->posted; /* Refused operations have no completion. */
}

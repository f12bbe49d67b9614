/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns completions into the outcomes of operations, and recovers from errors. */

#include "drivers/common/ring.h"

#include <rte_bitops.h>
#include <rte_cycles.h>

#include "common/log.h"
#include "common/offload/cq.h"
#include "common/offload/device.h"

#define RETRIES_PER_SECOND 10

int mlxk_ring_create(struct mlxk_device *dev, struct mlxk_mr_table *mr_table,
		     const struct mlxk_ring_attr *attr, struct mlxk_ring *ring)
{
	const struct mlxk_cq_attr cq = { .depth = attr->requests };
	const struct mlxk_qp_attr qp = { attr->requests, attr->max_sges, MLXK_SIGNALING_LAST };
	uint32_t size = rte_align32pow2(attr->operations);
	int err;

	*ring = (struct mlxk_ring){ .mask = size - 1, .dev = dev, .keys.mr_table = mr_table };
	err = mlxk_cq_create(dev, &cq, &ring->cq);
	if (!err) {
		ring->cq->of_driver = true;
		err = attr->engines ? mlxk_offload_qp_create_for_engines(ring->cq, &qp, &ring->qp) :
				      mlxk_qp_create(ring->cq, &qp, &ring->qp);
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

/* At most one line a second. */
static bool may_log(struct mlxk_ring *ring)
{
	uint64_t now = rte_get_timer_cycles();

	if (now < ring->next_log)
		return false;
	ring->next_log = now + rte_get_timer_hz();
	return true;
}

/* To repeat an operation that was done in place would corrupt its data. */
static void lose_all(struct mlxk_ring *ring, enum mlxk_ring_state state, const char *why)
{
	if (may_log(ring))
		MLXK_LOG(ERR, ring->dev->name,
			 "a queue stopped (%s); its operations in flight fail", why);
	ring->state = state;
}

static __rte_always_inline bool is_in_flight(const struct mlxk_ring *ring, uint32_t index)
{
	return index - ring->done < ring->posted - ring->done;
}

static void note_error(struct mlxk_ring *ring, const struct mlxk_completion *error)
{
	bool flushed = error->result == MLXK_RESULT_FLUSHED;
	bool stopped = ring->state == MLXK_RING_FLUSHING || ring->state == MLXK_RING_LOST;
	uint32_t index = error->id;

	if (flushed && ring->state == MLXK_RING_FAILED) {
		ring->state = MLXK_RING_FLUSHING;
		return;
	}
	if (!error->syndromes || (!stopped && !is_in_flight(ring, index))) {
		lose_all(ring, MLXK_RING_ASTRAY, "a completion names no request");
		return;
	}
	if (stopped)
		return;
	if (flushed || error->result == MLXK_RESULT_RETRIES_EXCEEDED) {
		lose_all(ring, MLXK_RING_LOST, mlxk_result_text(error->result));
		ring->done = index;
		return;
	}
	/* Not louder: whoever supplies the data can cause these, as often as they like. */
	if (rte_log_can_log(mlxk_log_type(), RTE_LOG_INFO) && may_log(ring))
		MLXK_LOG(INFO, ring->dev->name, "an operation failed: %s (syndromes 0x%08x)",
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

/* Makes backlog of all that is not done. Refusals are forgotten too. */
static void rewind_posts(struct mlxk_ring *ring)
{
	while (ring->posted != ring->done) {
		struct mlxk_outcome *kept = &ring->outcomes[--ring->posted & ring->mask];

		ring->failures -= kept->fate != MLXK_FATE_DONE;
		kept->fate = MLXK_FATE_DONE;
	}
}

static void retry_later(struct mlxk_ring *ring)
{
	ring->retry_at = rte_get_timer_cycles() + rte_get_timer_hz() / RETRIES_PER_SECOND;
}

/* Whether the adapter has finished with all that was posted. */
static bool has_let_go(struct mlxk_ring *ring)
{
	if (mlxk_dev_is_removed(ring->dev))
		return true;
	if (ring->state != MLXK_RING_ASTRAY) {
		/* The adapter answers only what it was told of. */
		mlxk_qp_ring(ring->qp);
		return is_idle(ring);
	}
	if (rte_get_timer_cycles() < ring->retry_at)
		return false;
	if (!mlxk_devx_qp_to_reset(&ring->qp->devx))
		return true;
	retry_later(ring);
	return false;
}

static void reconnect(struct mlxk_ring *ring)
{
	if (!mlxk_dev_is_removed(ring->dev) && !mlxk_qp_reconnect(ring->qp)) {
		ring->state = MLXK_RING_WELL;
		ring->recoveries++;
		return;
	}
	ring->qp->ceiling = ring->qp->posted; /* No free slot, whichever step failed. */
	ring->state = MLXK_RING_DOWN;
	retry_later(ring);
}

static void recover(struct mlxk_ring *ring)
{
	if (ring->state == MLXK_RING_DOWN) {
		if (rte_get_timer_cycles() >= ring->retry_at)
			reconnect(ring);
	} else {
		if (!has_let_go(ring))
			return;
		if (ring->state == MLXK_RING_LOST || ring->state == MLXK_RING_ASTRAY)
			fail_up_to(ring, ring->posted);
		rewind_posts(ring);
		reconnect(ring);
	}
	if (ring->state == MLXK_RING_DOWN) {
		ring->posted = ring->head;
		fail_up_to(ring, ring->head);
	}
}

static __rte_always_inline void note_success(struct mlxk_ring *ring, uint32_t index,
					     uint32_t length)
{
	ring->outcomes[index & ring->mask].length = length;
	ring->done = index + 1;
}

/* While the ring is not well, and from the first error on. */
static __rte_noinline void poll_with_care(struct mlxk_ring *ring)
{
	struct mlxk_completion completion;

	while (ring->state < MLXK_RING_ASTRAY && mlxk_cq_poll(ring->cq, &completion, 1)) {
		if (completion.result != MLXK_RESULT_OK) {
			note_error(ring, &completion);
			continue;
		}
		note_success(ring, completion.id, completion.length);
		ring->state = MLXK_RING_WELL;
	}
	if (ring->state < MLXK_RING_ASTRAY && mlxk_dev_is_removed(ring->dev))
		ring->state = MLXK_RING_LOST;
	if (ring->state != MLXK_RING_WELL)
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
		note_success(ring, slot->id, rte_be_to_cpu_32(cqe->byte_cnt));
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
	if (unlikely(ring->state != MLXK_RING_WELL || !poll_successes(ring) ||
		     mlxk_dev_is_removed(ring->dev)))
		poll_with_care(ring);
	if (is_idle(ring) && ring->state != MLXK_RING_ASTRAY)
		ring->done = ring->posted; /* Refused operations have no completion. */
}

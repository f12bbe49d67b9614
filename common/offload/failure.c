/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Completes the requests of an adapter that has failed or been removed. It writes no completions,
 * and the context's events are the program's to read, so an idle poll asks the kernel.
 */

#include <time.h>

#include "common/offload/cq.h"
#include "common/offload/qp.h"

#define PATIENCE_MS 100

static bool has_requests(const struct mlxk_cq *cq)
{
	for (size_t i = 0; i < RTE_DIM(cq->buckets); i++)
		for (const struct mlxk_qp *qp = cq->buckets[i]; qp; qp = qp->in_bucket)
			if (mlxk_qp_flight(qp).pending)
				return true;
	return false;
}

static void check_removal_if_idle(struct mlxk_cq *cq)
{
	struct timespec now;
	uint64_t now_ms;
	bool idle = cq->ask_at_ms && cq->idle_at == cq->consumer;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	now_ms = (uint64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
	if (idle && now_ms < cq->ask_at_ms)
		return;
	if (idle && has_requests(cq))
		mlxk_dev_has_gone(cq->dev);
	cq->idle_at = cq->consumer;
	cq->ask_at_ms = now_ms + PATIENCE_MS;
}

/* Does what the adapter does for a queue pair in error. */
static unsigned int flush(struct mlxk_qp *qp, struct mlxk_completion *completions, unsigned int max)
{
	struct mlxk_flight flight = mlxk_qp_flight(qp);
	unsigned int count = 0;

	if (!qp->connection) /* It has no room, and no requests either. */
		return 0;
	for (; flight.pending && count < max; qp->flushed++) {
		const uint32_t block = qp->flushed & qp->mask;
		const struct mlxk_ctrl_seg *ctrl =
			RTE_PTR_ADD(qp->ring, (size_t)block * MLXK_BLOCK_BYTES);

		/* Only the oldest request's first block has this count. */
		if (flight.posted - qp->slots[block].posted != flight.pending - 1)
			continue;
		flight.pending--;
		if ((ctrl->flags & MLXK_CTRL_CQE_MASK) != MLXK_CTRL_CQE_ON_FIRST_ERROR)
			completions[count++] =
				(struct mlxk_completion){ .id = qp->slots[block].id,
							  .qp = qp,
							  .result = MLXK_RESULT_FLUSHED,
							  .syndromes = MLXK_SYNDROME_FLUSHED };
	}
	mlxk_qp_keep_flight(qp, flight);
	return count;
}

unsigned int mlxk_cq_poll_idle(struct mlxk_cq *cq, struct mlxk_completion *completions,
			       unsigned int max)
{
	unsigned int count = 0;

	if (cq->of_driver)
		return 0;
	/* The next poll first takes what the adapter wrote before it failed. */
	if (!mlxk_dev_is_removed(cq->dev)) {
		check_removal_if_idle(cq);
		return 0;
	}
	for (size_t i = 0; i < RTE_DIM(cq->buckets); i++)
		for (struct mlxk_qp *qp = cq->buckets[i]; qp; qp = qp->in_bucket)
			count += flush(qp, completions + count, max - count);
	return count;
}

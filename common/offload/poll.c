/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads completions, and finds the queue pair and the request of each. */

#include "common/offload/cq.h"
#include "common/offload/mkey.h"
#include "common/offload/qp.h"

static const struct {
	uint8_t syndrome;
	const char *text;
} results[] = {
	[MLXK_RESULT_OK] = { 0, "done" },
	[MLXK_RESULT_SIGNATURE] = { 0, "wrong checksum" },
	[MLXK_RESULT_FLUSHED] = { MLXK_SYNDROME_FLUSHED, "flushed" },
	[MLXK_RESULT_LOCAL_LENGTH] = { MLXK_SYNDROME_LOCAL_LENGTH, "local length error" },
	[MLXK_RESULT_LOCAL_OPERATION] = { MLXK_SYNDROME_LOCAL_QP_OPERATION,
					  "local operation error" },
	[MLXK_RESULT_LOCAL_PROTECTION] = { MLXK_SYNDROME_LOCAL_PROTECTION,
					   "local protection error" },
	[MLXK_RESULT_BIND] = { MLXK_SYNDROME_BIND, "UMR refused" },
	[MLXK_RESULT_REMOTE_REQUEST] = { MLXK_SYNDROME_REMOTE_INVALID_REQUEST,
					 "invalid remote request" },
	[MLXK_RESULT_REMOTE_ACCESS] = { MLXK_SYNDROME_REMOTE_ACCESS, "remote access error" },
	[MLXK_RESULT_REMOTE_OPERATION] = { MLXK_SYNDROME_REMOTE_OPERATION,
					   "remote operation error" },
	[MLXK_RESULT_RETRIES_EXCEEDED] = { MLXK_SYNDROME_RETRIES_EXCEEDED, "retries exceeded" },
	[MLXK_RESULT_OTHER] = { 0, "other error" },
};

const char *mlxk_result_text(enum mlxk_result result)
{
	return results[(unsigned int)result < RTE_DIM(results) ? result : MLXK_RESULT_OTHER].text;
}

static __rte_always_inline uint32_t qp_number(const struct mlxk_cqe *cqe)
{
	return rte_be_to_cpu_32(cqe->sop_drop_qpn) & MLXK_CQE_TAG_MASK;
}

void mlxk_cq_attach(struct mlxk_cq *cq, struct mlxk_qp *qp)
{
	struct mlxk_qp **bucket = &cq->buckets[qp->devx.number % MLXK_CQ_BUCKETS];

	qp->in_bucket = *bucket;
	*bucket = qp;
	cq->taken += qp->depth;
}

void mlxk_cq_detach(struct mlxk_cq *cq, struct mlxk_qp *qp)
{
	struct mlxk_qp **at = &cq->buckets[qp->devx.number % MLXK_CQ_BUCKETS];

	while (*at != qp)
		at = &(*at)->in_bucket;
	*at = qp->in_bucket;
	cq->taken -= qp->depth;
}

static __rte_always_inline struct mlxk_qp *find_qp(const struct mlxk_cq *cq,
						   const struct mlxk_cqe *cqe)
{
	uint32_t number = qp_number(cqe);
	struct mlxk_qp *qp = cq->buckets[number % MLXK_CQ_BUCKETS];

	while (qp && unlikely(qp->devx.number != number))
		qp = qp->in_bucket;
	return qp;
}

/*
 * Reads the good completion at `consumer`, and those like it that follow in the same lap: up to
 * `max`, of the same queue pair. Returns how many, which is 0 if the first names no request.
 */
static __rte_always_inline unsigned int read_run(const struct mlxk_cq *cq, uint32_t consumer,
						 struct mlxk_qp *qp,
						 struct mlxk_completion *completion,
						 unsigned int max)
{
	const uint8_t good = MLXK_CQE_TX << MLXK_CQE_OPCODE_SHIFT | mlxk_cq_lap(cq, consumer);
	const uint32_t run = RTE_MIN(max, cq->count - (consumer & (cq->count - 1)));
	const struct mlxk_cqe *cqe = mlxk_cq_entry(cq, consumer);
	const rte_be32_t qpn = cqe->sop_drop_qpn;
	const size_t stride = cq->entry_bytes;
	struct mlxk_flight flight = mlxk_qp_flight(qp);
	uint32_t left = run;

	do {
		const struct mlxk_qp_slot *slot =
			mlxk_qp_answer(qp, &flight, rte_be_to_cpu_16(cqe->wqe_counter));

		if (unlikely(!slot))
			break;
		completion->id = slot->id;
		completion->qp = qp;
		completion->result = MLXK_RESULT_OK;
		completion->length = rte_be_to_cpu_32(cqe->byte_cnt);
		completion++;
		cqe = RTE_PTR_ADD(cqe, stride);
		if (!--left || mlxk_cqe_op_own(cqe) != good)
			break;
		rte_io_rmb(); /* The owner, before the rest of the entry and the data. */
	} while (((cqe->sop_drop_qpn ^ qpn) & RTE_BE32(MLXK_CQE_TAG_MASK)) == 0);
	mlxk_qp_keep_flight(qp, flight);
	return run - left;
}

/* Any part of what is in flight may have been done, so the oldest request fails, and the queue
 * stops. */
static bool read_nonsense(struct mlxk_qp *qp, struct mlxk_completion *completion)
{
	struct mlxk_flight flight = mlxk_qp_flight(qp);
	const struct mlxk_qp_slot *oldest = NULL;

	for (const struct mlxk_qp_slot *slot = qp->slots; slot <= qp->slots + qp->mask; slot++)
		if (qp->posted - slot->posted < flight.pending &&
		    (!oldest || (int32_t)(slot->posted - oldest->posted) < 0))
			oldest = slot;
	if (!oldest)
		return false;
	mlxk_devx_qp_to_error(&qp->devx);
	mlxk_qp_answer(qp, &flight, oldest - qp->slots);
	mlxk_qp_keep_flight(qp, flight);
	*completion =
		(struct mlxk_completion){ .id = oldest->id, .qp = qp, .result = MLXK_RESULT_OTHER };
	return true;
}

/* WQEs may share a slot's count, so that the failure of the first answers for the others. */
static bool is_answered_already(const struct mlxk_qp *qp, const struct mlxk_error_cqe *error)
{
	return error->op_own >> MLXK_CQE_OPCODE_SHIFT == MLXK_CQE_TX_ERROR &&
	       error->syndrome == MLXK_SYNDROME_FLUSHED &&
	       qp->slots[rte_be_to_cpu_16(error->wqe_counter) & qp->mask].posted ==
		       qp->ceiling - qp->depth;
}

/* False if there is nothing to report. */
static __rte_noinline bool read_error(const struct mlxk_cq *cq, const struct mlxk_cqe *cqe,
				      struct mlxk_completion *completion)
{
	struct mlxk_sigerr_cqe signature;
	struct mlxk_error_cqe error;
	const struct mlxk_qp_slot *slot;
	struct mlxk_qp *qp;
	struct mlxk_flight flight;

	if (cqe->op_own >> MLXK_CQE_OPCODE_SHIFT == MLXK_CQE_SIGNATURE_ERROR) {
		memcpy(&signature, cqe, sizeof(signature));
		*completion = (struct mlxk_completion){ .result = MLXK_RESULT_SIGNATURE,
							.mkey = rte_be_to_cpu_32(signature.mkey) };
		mlxk_offload_count_signature_error(cq->dev, completion->mkey);
		return true;
	}
	qp = find_qp(cq, cqe);
	if (!qp)
		return false;
	memcpy(&error, cqe, sizeof(error));
	flight = mlxk_qp_flight(qp);
	slot = mlxk_qp_answer(qp, &flight, rte_be_to_cpu_16(cqe->wqe_counter));
	if (!slot)
		return !is_answered_already(qp, &error) && read_nonsense(qp, completion);
	mlxk_qp_keep_flight(qp, flight);
	completion->id = slot->id;
	completion->qp = qp;
	completion->syndromes = (uint32_t)error.hw_syndrome << 24 | error.hw_syndrome_type << 16 |
				error.vendor_syndrome << 8 | error.syndrome;
	completion->result = MLXK_RESULT_FLUSHED;
	while (completion->result < MLXK_RESULT_OTHER &&
	       results[completion->result].syndrome != error.syndrome)
		completion->result++;
	return true;
}

unsigned int mlxk_cq_poll(struct mlxk_cq *cq, struct mlxk_completion *completions, unsigned int max)
{
	uint32_t consumer = cq->consumer;
	unsigned int count = 0;

	while (count < max) {
		const struct mlxk_cqe *cqe = mlxk_cq_entry(cq, consumer);
		uint8_t op_own = mlxk_cqe_op_own(cqe);
		struct mlxk_qp *qp;
		unsigned int run;

		if (!mlxk_cqe_is_ours(op_own, mlxk_cq_lap(cq, consumer)))
			break;
		rte_io_rmb(); /* The owner, before the rest of the entry and the data. */
		qp = op_own >> MLXK_CQE_OPCODE_SHIFT == MLXK_CQE_TX ? find_qp(cq, cqe) : NULL;
		run = likely(qp) ? read_run(cq, consumer, qp, completions + count, max - count) : 0;
		if (likely(run)) {
			count += run;
			consumer += run;
		} else {
			count += read_error(cq, cqe, completions + count);
			consumer++;
		}
	}
	if (consumer == cq->consumer)
		return mlxk_cq_poll_idle(cq, completions, max);
	cq->consumer = consumer;
	mlxk_cq_release(cq->record, consumer);
	return count;
}

/* The others close up towards the newest, so that the freed entries are the oldest. */
void mlxk_cq_purge(struct mlxk_cq *cq, const struct mlxk_qp *qp)
{
	uint32_t from = cq->consumer, to;

	while (from - cq->consumer < cq->count &&
	       mlxk_cqe_is_ours(mlxk_cqe_op_own(mlxk_cq_entry(cq, from)), mlxk_cq_lap(cq, from)))
		from++;
	rte_io_rmb(); /* The owners, before the rest of the entries. */
	for (to = from; from != cq->consumer;) {
		struct mlxk_cqe cqe = *mlxk_cq_entry(cq, --from);

		if (qp_number(&cqe) == qp->devx.number) {
			/* Reading it counts it, and a key's count must follow the adapter's. */
			if (cqe.op_own >> MLXK_CQE_OPCODE_SHIFT == MLXK_CQE_SIGNATURE_ERROR)
				read_error(cq, &cqe, &(struct mlxk_completion){ 0 });
			continue;
		}
		to--;
		cqe.op_own = (cqe.op_own & ~MLXK_CQE_OWNER) | mlxk_cq_lap(cq, to);
		*mlxk_cq_entry(cq, to) = cqe;
	}
	cq->consumer = to;
	mlxk_cq_release(cq->record, to);
}

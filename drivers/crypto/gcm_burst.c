/* SPDX-License-Identifier: BSD-3-Clause */
/* The bursts of AES-GCM. */

#include "drivers/common/chain.h"
#include "drivers/crypto/gcm.h"

/* One WQE's part of a loan. */
struct area {
	uint8_t opaque[MLXK_BLOCK_BYTES];
	uint8_t data[]; /* AAD, text, tag. */
};

/* For a job of an empty operation. */
#define SMALL_AREA_BYTES (sizeof(struct area) + MLXK_BLOCK_BYTES)

struct job {
	struct area *area;
	const uint8_t *input; /* The area's own data, unless the operation's is one piece. */
	rte_be32_t input_key;
	uint32_t aad_bytes;
	uint32_t text_bytes;
	bool decrypts;
};

static void put_length(uint8_t *to, uint32_t bytes)
{
	const rte_be32_t value = rte_cpu_to_be_32(bytes);

	memcpy(to, &value, sizeof(value));
}

/* No source says that an error completion always goes with it. Each job starts with 0 there. */
static bool has_syndrome(const struct area *area)
{
	uint32_t syndrome;

	memcpy(&syndrome, area->opaque + offsetof(struct mlxk_mmo_opaque, syndrome),
	       sizeof(syndrome));
	return syndrome;
}

static void post_job(struct mlxk_gcm_queue *gcm, const struct rte_crypto_op *op,
		     const struct mlxk_crypto_session *session, const struct job *job)
{
	uint32_t bare = job->aad_bytes + job->text_bytes, tagged = bare + session->gcm.tag_bytes;
	const struct mlxk_ring *ring = &gcm->queue.ring;
	struct mlxk_mmo_wqe *wqe = mlxk_wqe_begin(ring->qp);
	uint8_t *opaque = job->area->opaque;

	memset(opaque, 0, sizeof(job->area->opaque));
	memcpy(opaque + MLXK_OPAQUE_GCM_IV, RTE_PTR_ADD(op, session->iv_offset), MLXK_GCM_IV_BYTES);
	put_length(opaque + MLXK_OPAQUE_GCM_TAG_BYTES, session->gcm.tag_bytes);
	put_length(opaque + MLXK_OPAQUE_GCM_AAD_BYTES, job->aad_bytes);
	wqe->control2 = rte_cpu_to_be_32(session->gcm.dek);
	wqe->opaque_lkey = gcm->stage.key;
	wqe->opaque_addr = rte_cpu_to_be_64((uintptr_t)opaque);
	mlxk_data_seg_set(&wqe->gather, (uintptr_t)job->input, job->decrypts ? tagged : bare,
			  job->input_key);
	mlxk_data_seg_set(&wqe->scatter, (uintptr_t)job->area->data, job->decrypts ? bare : tagged,
			  gcm->stage.key);
	mlxk_mmo_post(ring->qp, MLXK_MMO_CRYPTO, MLXK_GCM | (job->decrypts ? MLXK_GCM_DECRYPT : 0),
		      MLXK_CTRL_CQE_ON_ERROR, ring->posted);
}

static bool is_empty(const struct rte_crypto_sym_op *sym, const struct mlxk_crypto_session *session)
{
	return !session->gcm.aad_bytes && !sym->aead.data.length;
}

static struct area *small_area(const struct mlxk_loan *loan, unsigned int index)
{
	return (struct area *)(loan->memory + index * SMALL_AREA_BYTES);
}

/*
 * A segment of 0 bytes stands for 2 GiB, so the engine is never given an empty message. With n zero
 * bytes of AAD and no text, the tag is the empty message's plus a term that is linear in n's bits.
 * Since 1 ^ 2 ^ 3 is 0, the XOR of those three tags is the one wanted.
 */
static void post_empty(struct mlxk_gcm_queue *gcm, const struct rte_crypto_op *op,
		       const struct mlxk_crypto_session *session, const struct mlxk_loan *loan)
{
	for (unsigned int i = 0; i < MLXK_GCM_EMPTY_WQES; i++) {
		struct area *area = small_area(loan, i);
		const struct job job = { area, area->data, gcm->stage.key, .aad_bytes = i + 1 };

		memset(area->data, 0, job.aad_bytes);
		post_job(gcm, op, session, &job);
	}
}

static enum rte_crypto_op_status finish_empty(const struct rte_crypto_sym_op *sym,
					      const struct mlxk_crypto_session *session,
					      const struct mlxk_loan *loan)
{
	uint8_t difference = 0;

	for (unsigned int i = 0; i < MLXK_GCM_EMPTY_WQES; i++)
		if (has_syndrome(small_area(loan, i)))
			return RTE_CRYPTO_OP_STATUS_ERROR;
	for (unsigned int at = 0; at < session->gcm.tag_bytes; at++) {
		uint8_t byte = 0;

		for (unsigned int i = 0; i < MLXK_GCM_EMPTY_WQES; i++)
			byte ^= small_area(loan, i)->data[i + 1 + at];
		if (session->gcm.decrypts)
			difference |= sym->aead.digest.data[at] ^ byte;
		else
			sym->aead.digest.data[at] = byte;
	}
	/* Two tags under one IV give away the hash key. */
	explicit_bzero(loan->memory, MLXK_GCM_EMPTY_WQES * SMALL_AREA_BYTES);
	return difference ? RTE_CRYPTO_OP_STATUS_AUTH_FAILED : RTE_CRYPTO_OP_STATUS_SUCCESS;
}

/* True if the engine can read the operation where it lies. */
static bool point_at_input(struct mlxk_mr_cache *keys, const struct rte_crypto_sym_op *sym,
			   uint32_t tag_bytes, struct job *job)
{
	const uint8_t *text;

	if (!job->text_bytes ||
	    !mlxk_chain_is_flat(sym->m_src, sym->aead.data.offset, job->text_bytes))
		return false;
	text = rte_pktmbuf_mtod_offset(sym->m_src, const uint8_t *, sym->aead.data.offset);
	if ((job->aad_bytes && sym->aead.aad.data + job->aad_bytes != text) ||
	    (tag_bytes && sym->aead.digest.data != text + job->text_bytes) ||
	    mlxk_mr_cache_get(keys, (uintptr_t)text - job->aad_bytes,
			      job->aad_bytes + job->text_bytes + tag_bytes, sym->m_src))
		return false;
	job->input = text - job->aad_bytes;
	job->input_key = keys->range.lkey;
	return true;
}

static void post_message(struct mlxk_gcm_queue *gcm, const struct rte_crypto_op *op,
			 const struct mlxk_crypto_session *session, const struct mlxk_loan *loan)
{
	const struct rte_crypto_sym_op *sym = op->sym;
	struct area *area = (struct area *)loan->memory;
	struct job job = { .area = area,
			   .input = area->data,
			   .input_key = gcm->stage.key,
			   .aad_bytes = session->gcm.aad_bytes,
			   .text_bytes = sym->aead.data.length,
			   .decrypts = session->gcm.decrypts };
	uint32_t tag_bytes = job.decrypts ? session->gcm.tag_bytes : 0;
	uint8_t *text = area->data + job.aad_bytes;

	if (!point_at_input(&gcm->queue.ring.keys, sym, tag_bytes, &job)) {
		if (job.aad_bytes)
			memcpy(area->data, sym->aead.aad.data, job.aad_bytes);
		mlxk_chain_read(sym->m_src, sym->aead.data.offset, job.text_bytes, text);
		memcpy(text + job.text_bytes, sym->aead.digest.data, tag_bytes);
	}
	post_job(gcm, op, session, &job);
}

static uint64_t message_bytes(const struct rte_crypto_sym_op *sym,
			      const struct mlxk_crypto_session *session)
{
	return (uint64_t)sym->aead.data.length + session->gcm.aad_bytes + session->gcm.tag_bytes;
}

static bool is_valid(const struct mlxk_gcm_queue *gcm, const struct rte_crypto_sym_op *sym,
		     const struct mlxk_crypto_session *session)
{
	uint32_t offset = sym->aead.data.offset, bytes = sym->aead.data.length;

	return sym->aead.digest.data && (sym->aead.aad.data || !session->gcm.aad_bytes) &&
	       message_bytes(sym, session) <= gcm->queue.device->max_bytes &&
	       mlxk_chain_holds(sym->m_src, offset, bytes) &&
	       (!sym->m_dst || mlxk_chain_holds(sym->m_dst, offset, bytes));
}

/* NOT_PROCESSED: it must wait for room on the stage. */
static enum rte_crypto_op_status post_one(struct mlxk_gcm_queue *gcm,
					  const struct rte_crypto_op *op, struct mlxk_loan *loan)
{
	const struct mlxk_crypto_session *session = mlxk_crypto_session_of(&gcm->queue, op);
	size_t bytes = MLXK_GCM_EMPTY_WQES * SMALL_AREA_BYTES;
	int err;

	if (!session)
		return RTE_CRYPTO_OP_STATUS_INVALID_SESSION;
	if (!is_valid(gcm, op->sym, session))
		return RTE_CRYPTO_OP_STATUS_INVALID_ARGS;
	if (!is_empty(op->sym, session))
		bytes = sizeof(struct area) +
			RTE_ALIGN_CEIL(message_bytes(op->sym, session), MLXK_BLOCK_BYTES);
	err = loan->memory ? 0 : mlxk_stage_borrow(&gcm->stage, bytes, loan);
	if (err)
		return err == -EAGAIN ? RTE_CRYPTO_OP_STATUS_NOT_PROCESSED :
					RTE_CRYPTO_OP_STATUS_ERROR;
	if (is_empty(op->sym, session))
		post_empty(gcm, op, session, loan);
	else
		post_message(gcm, op, session, loan);
	return RTE_CRYPTO_OP_STATUS_SUCCESS;
}

static void post_backlog(struct mlxk_gcm_queue *gcm)
{
	struct mlxk_ring *ring = &gcm->queue.ring;

	mlxk_mr_cache_sync(&ring->keys);
	while (mlxk_ring_has_backlog(ring) && mlxk_qp_free_slots(ring->qp) >= MLXK_GCM_EMPTY_WQES) {
		uint32_t at = ring->posted & ring->mask;
		enum rte_crypto_op_status status =
			post_one(gcm, gcm->queue.ops[at], &gcm->loans[at]);

		if (status == RTE_CRYPTO_OP_STATUS_NOT_PROCESSED)
			break;
		if (status != RTE_CRYPTO_OP_STATUS_SUCCESS)
			mlxk_ring_refuse(ring, status);
		ring->posted++;
	}
	mlxk_qp_ring(ring->qp);
}

uint16_t mlxk_gcm_enqueue(void *queue, struct rte_crypto_op **ops, uint16_t count)
{
	count = mlxk_crypto_accept(queue, ops, count);
	post_backlog(queue);
	return count;
}

static enum rte_crypto_op_status finish(const struct mlxk_gcm_queue *gcm,
					const struct rte_crypto_op *op,
					const struct mlxk_loan *loan, struct mlxk_outcome outcome)
{
	const struct mlxk_crypto_session *session = mlxk_crypto_session_of(&gcm->queue, op);
	const struct rte_crypto_sym_op *sym = op->sym;
	const struct area *area = (const struct area *)loan->memory;
	const uint8_t *text;

	if (!session)
		return RTE_CRYPTO_OP_STATUS_INVALID_SESSION;
	/* We have checked all else that the engine itself could object to. */
	if (outcome.fate == MLXK_FATE_FAILED && outcome.result == MLXK_RESULT_LOCAL_OPERATION &&
	    session->gcm.decrypts)
		return RTE_CRYPTO_OP_STATUS_AUTH_FAILED;
	if (outcome.fate != MLXK_FATE_DONE)
		return mlxk_crypto_status(outcome);
	if (is_empty(sym, session))
		return finish_empty(sym, session, loan);
	if (has_syndrome(area))
		return session->gcm.decrypts ? RTE_CRYPTO_OP_STATUS_AUTH_FAILED :
					       RTE_CRYPTO_OP_STATUS_ERROR;
	text = area->data + session->gcm.aad_bytes;
	mlxk_chain_write(mlxk_crypto_target(sym), sym->aead.data.offset, sym->aead.data.length,
			 text);
	if (!session->gcm.decrypts)
		memcpy(sym->aead.digest.data, text + sym->aead.data.length, session->gcm.tag_bytes);
	return RTE_CRYPTO_OP_STATUS_SUCCESS;
}

uint16_t mlxk_gcm_dequeue(void *given, struct rte_crypto_op **ops, uint16_t room)
{
	struct mlxk_gcm_queue *gcm = given;
	struct mlxk_crypto_queue *queue = &gcm->queue;
	struct mlxk_ring *ring = &queue->ring;
	uint32_t count;

	if (ring->done != ring->head)
		mlxk_ring_poll(ring);
	count = RTE_MIN((uint32_t)room, mlxk_ring_finished(ring));
	for (uint32_t i = 0; i < count; i++) {
		struct mlxk_loan *loan = &gcm->loans[ring->tail & ring->mask];

		ops[i] = queue->ops[ring->tail & ring->mask];
		ops[i]->status = finish(gcm, ops[i], loan, mlxk_ring_take(ring));
		queue->stats.dequeue_err_count += ops[i]->status != RTE_CRYPTO_OP_STATUS_SUCCESS;
		if (loan->memory)
			mlxk_stage_return(&gcm->stage, loan);
		loan->memory = NULL;
	}
	queue->stats.dequeued_count += count;
	if (mlxk_ring_has_backlog(ring))
		post_backlog(gcm);
	return count;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * AES-GCM: its capabilities, sessions, queues and bursts. The MMO engine reads AAD, text and any
 * tag as one piece, and writes another.
 *
 * It always writes to a bounce buffer, which the CPU copies on success. So the copy of the AAD that
 * it emits overwrites nothing of the program's, text with a wrong tag is never shown, and a job
 * that was flushed can be repeated whether or not it had run.
 */

#include "common/log.h"
#include "common/offload/engines.h"
#include "drivers/common/chain.h"
#include "drivers/crypto/crypto.h"

#define IV_BYTES 12
#define MAX_TAG_BYTES 16
/* An operation with no AAD and no text takes this many WQEs; any other takes one. */
#define EMPTY_WQES 3
#define BOUNCE_POOL_BYTES ((size_t)256 << 10)

/* The sizes that the adapter has of these two, of which it has at least one. */
static struct rte_crypto_param_range range_of(bool has_short, uint16_t short_bytes, bool has_long,
					      uint16_t long_bytes)
{
	uint16_t min = has_short ? short_bytes : long_bytes;
	uint16_t max = has_long ? long_bytes : short_bytes;

	return (struct rte_crypto_param_range){ min, max, max - min };
}

static int describe(struct mlxk_crypto_device *device)
{
	struct rte_cryptodev_symmetric_capability *sym = &device->capabilities[0].sym;
	struct mlxk_gcm_engine engine;
	int err = mlxk_offload_find_gcm(device->dev, &engine);

	if (err)
		return err;
	device->capabilities[0].op = RTE_CRYPTO_OP_TYPE_SYMMETRIC;
	sym->xform_type = RTE_CRYPTO_SYM_XFORM_AEAD;
	sym->aead.algo = RTE_CRYPTO_AEAD_AES_GCM;
	sym->aead.block_size = MLXK_AES_BYTES;
	sym->aead.key_size = range_of(engine.aes_128, 16, engine.aes_256, 32);
	sym->aead.digest_size = range_of(engine.tags_12, 12, engine.tags_16, MAX_TAG_BYTES);
	sym->aead.aad_size = (struct rte_crypto_param_range){ 0, UINT16_MAX, 1 };
	sym->aead.iv_size = (struct rte_crypto_param_range){ IV_BYTES, IV_BYTES, 0 };
	device->max_bytes = engine.max_bytes;
	return 0;
}

static int check_size(const char *subject, const char *what, uint16_t bytes,
		      const struct rte_crypto_param_range *range)
{
	if (bytes == range->min || bytes == range->max)
		return 0;
	if (range->min == range->max)
		return MLXK_FAIL(-ENOTSUP, subject, "its AES-GCM %s has %u bytes, not %u", what,
				 range->min, bytes);
	return MLXK_FAIL(-ENOTSUP, subject, "its AES-GCM %s has %u or %u bytes, not %u", what,
			 range->min, range->max, bytes);
}

static int check_xform(const struct mlxk_crypto_device *device,
		       const struct rte_crypto_sym_xform *xform)
{
	const struct rte_cryptodev_symmetric_capability *sym = &device->capabilities[0].sym;
	const struct rte_crypto_aead_xform *aead = &xform->aead;
	const char *subject = device->dev->name;
	int err;

	if (xform->type != RTE_CRYPTO_SYM_XFORM_AEAD || aead->algo != RTE_CRYPTO_AEAD_AES_GCM)
		return MLXK_FAIL(-ENOTSUP, subject,
				 "this device does only AES-GCM; algo=0 makes it one for AES-XTS");
	if (!aead->key.data || (unsigned int)aead->op > RTE_CRYPTO_AEAD_OP_DECRYPT)
		return MLXK_FAIL(-EINVAL, subject, "the transform has no key, or no direction");
	err = check_size(subject, "key", aead->key.length, &sym->aead.key_size);
	if (!err)
		err = check_size(subject, "tag", aead->digest_length, &sym->aead.digest_size);
	return err ? err : check_size(subject, "IV", aead->iv.length, &sym->aead.iv_size);
}

static int session_configure(struct mlxk_crypto_device *device,
			     const struct rte_crypto_sym_xform *xform,
			     struct mlxk_crypto_session *session)
{
	const struct rte_crypto_aead_xform *aead = &xform->aead;
	const struct mlxk_devx_dek_attr dek = { aead->key.data, aead->key.length, .gcm = true };
	int err = check_xform(device, xform);

	if (err)
		return err;
	session->iv_offset = aead->iv.offset;
	session->gcm.aad_bytes = aead->aad_length;
	session->gcm.tag_bytes = aead->digest_length;
	session->gcm.decrypts = aead->op == RTE_CRYPTO_AEAD_OP_DECRYPT;
	return mlxk_crypto_dek_load(device, &dek, session);
}

static int queue_open(void *opaque, uint32_t operations)
{
	const struct mlxk_ring_attr attr = { operations, MLXK_CRYPTO_IN_FLIGHT, .engines = true };
	struct mlxk_op_queue *queue = opaque;
	int err = mlxk_op_queue_create(queue->device->adapter, attr, queue);

	return err ? err :
		     mlxk_bounce_pool_create(queue->pool.dev, BOUNCE_POOL_BYTES, &queue->pool);
}

/* One WQE's part of a bounce buffer. */
struct area {
	rte_be32_t opaque[MLXK_BLOCK_BYTES / sizeof(rte_be32_t)];
	uint8_t data[]; /* AAD, text, tag. */
};

/* For a job of an empty operation. */
#define SMALL_AREA_BYTES (sizeof(struct area) + MLXK_BLOCK_BYTES)

struct job {
	struct area *area;
	const uint8_t *input; /* The area's own data, unless the operation's is one piece. */
	rte_be32_t input_lkey;
	uint32_t aad_bytes;
	uint32_t text_bytes;
	bool decrypts;
};

/* No source promises an error CQE with each syndrome, so look. Each job starts with 0 there. */
static bool has_syndrome(const struct area *area)
{
	return area->opaque[offsetof(struct mlxk_mmo_opaque, syndrome) / sizeof(rte_be32_t)];
}

static void post_job(struct mlxk_op_queue *queue, const struct rte_crypto_op *op,
		     const struct mlxk_crypto_session *session, const struct job *job)
{
	uint32_t bare = job->aad_bytes + job->text_bytes, tagged = bare + session->gcm.tag_bytes;
	struct mlxk_mmo_wqe *wqe = mlxk_wqe_begin(queue->ring.qp);
	rte_be32_t *opaque = job->area->opaque;

	memset(opaque, 0, sizeof(job->area->opaque));
	memcpy(&opaque[MLXK_OPAQUE_GCM_IV / sizeof(*opaque)], RTE_PTR_ADD(op, session->iv_offset),
	       IV_BYTES);
	opaque[MLXK_OPAQUE_GCM_TAG_BYTES / sizeof(*opaque)] =
		rte_cpu_to_be_32(session->gcm.tag_bytes);
	opaque[MLXK_OPAQUE_GCM_AAD_BYTES / sizeof(*opaque)] = rte_cpu_to_be_32(job->aad_bytes);
	wqe->control2 = rte_cpu_to_be_32(session->dek_id);
	wqe->opaque_lkey = queue->pool.lkey;
	wqe->opaque_addr = rte_cpu_to_be_64((uintptr_t)opaque);
	mlxk_data_seg_set(&wqe->gather, (uintptr_t)job->input, job->decrypts ? tagged : bare,
			  job->input_lkey);
	mlxk_data_seg_set(&wqe->scatter, (uintptr_t)job->area->data, job->decrypts ? bare : tagged,
			  queue->pool.lkey);
	mlxk_mmo_post(queue->ring.qp, MLXK_MMO_CRYPTO,
		      MLXK_GCM | (job->decrypts ? MLXK_GCM_DECRYPT : 0), MLXK_CTRL_CQE_ON_ERROR,
		      queue->ring.posted);
}

static bool is_empty(const struct rte_crypto_sym_op *sym, const struct mlxk_crypto_session *session)
{
	return !session->gcm.aad_bytes && !sym->aead.data.length;
}

static struct area *small_area(const struct mlxk_bounce *bounce, unsigned int index)
{
	return (struct area *)(bounce->memory + index * SMALL_AREA_BYTES);
}

/*
 * A segment of 0 bytes stands for 2 GiB, so the engine is never given an empty message. With n zero
 * bytes of AAD and no text, the tag is the empty message's plus a term that is linear in n's bits.
 * Since 1 ^ 2 ^ 3 is 0, the XOR of those three tags is the one wanted.
 */
static void post_empty(struct mlxk_op_queue *queue, const struct rte_crypto_op *op,
		       const struct mlxk_crypto_session *session, const struct mlxk_bounce *bounce)
{
	for (unsigned int i = 0; i < EMPTY_WQES; i++) {
		struct area *area = small_area(bounce, i);
		const struct job job = { area, area->data, queue->pool.lkey, .aad_bytes = i + 1 };

		memset(area->data, 0, job.aad_bytes);
		post_job(queue, op, session, &job);
	}
}

static enum rte_crypto_op_status finish_empty(const struct rte_crypto_sym_op *sym,
					      const struct mlxk_crypto_session *session,
					      const struct mlxk_bounce *bounce)
{
	uint8_t difference = 0;

	for (unsigned int i = 0; i < EMPTY_WQES; i++)
		if (has_syndrome(small_area(bounce, i)))
			return RTE_CRYPTO_OP_STATUS_ERROR;
	for (unsigned int at = 0; at < session->gcm.tag_bytes; at++) {
		uint8_t byte = 0;

		for (unsigned int i = 0; i < EMPTY_WQES; i++)
			byte ^= small_area(bounce, i)->data[i + 1 + at];
		if (session->gcm.decrypts)
			difference |= sym->aead.digest.data[at] ^ byte;
		else
			sym->aead.digest.data[at] = byte;
	}
	/* Two tags under one IV give away the GHASH key. */
	explicit_bzero(bounce->memory, EMPTY_WQES * SMALL_AREA_BYTES);
	return difference ? RTE_CRYPTO_OP_STATUS_AUTH_FAILED : RTE_CRYPTO_OP_STATUS_SUCCESS;
}

/* True if the engine can read the operation where it lies. */
static bool point_at_input(struct mlxk_mr_cache *mrs, const struct rte_crypto_sym_op *sym,
			   uint32_t tag_bytes, struct job *job)
{
	const uint8_t *text;

	if (!job->text_bytes ||
	    !mlxk_chain_in_first(sym->m_src, sym->aead.data.offset, job->text_bytes))
		return false;
	text = rte_pktmbuf_mtod_offset(sym->m_src, const uint8_t *, sym->aead.data.offset);
	if ((job->aad_bytes && sym->aead.aad.data + job->aad_bytes != text) ||
	    (tag_bytes && sym->aead.digest.data != text + job->text_bytes) ||
	    mlxk_mr_cache_get(mrs, (uintptr_t)text - job->aad_bytes,
			      job->aad_bytes + job->text_bytes + tag_bytes, sym->m_src))
		return false;
	job->input = text - job->aad_bytes;
	job->input_lkey = mrs->range.lkey;
	return true;
}

static void post_message(struct mlxk_op_queue *queue, const struct rte_crypto_op *op,
			 const struct mlxk_crypto_session *session,
			 const struct mlxk_bounce *bounce)
{
	const struct rte_crypto_sym_op *sym = op->sym;
	struct area *area = (struct area *)bounce->memory;
	struct job job = { .area = area,
			   .input = area->data,
			   .input_lkey = queue->pool.lkey,
			   .aad_bytes = session->gcm.aad_bytes,
			   .text_bytes = sym->aead.data.length,
			   .decrypts = session->gcm.decrypts };
	uint32_t tag_bytes = job.decrypts ? session->gcm.tag_bytes : 0;
	uint8_t *text = area->data + job.aad_bytes;

	if (!point_at_input(&queue->src_mrs, sym, tag_bytes, &job)) {
		if (job.aad_bytes)
			memcpy(area->data, sym->aead.aad.data, job.aad_bytes);
		mlxk_chain_read(sym->m_src, sym->aead.data.offset, job.text_bytes, text);
		memcpy(text + job.text_bytes, sym->aead.digest.data, tag_bytes);
	}
	post_job(queue, op, session, &job);
}

static uint64_t message_bytes(const struct rte_crypto_sym_op *sym,
			      const struct mlxk_crypto_session *session)
{
	return (uint64_t)sym->aead.data.length + session->gcm.aad_bytes + session->gcm.tag_bytes;
}

static bool is_valid(const struct mlxk_op_queue *queue, const struct rte_crypto_sym_op *sym,
		     const struct mlxk_crypto_session *session)
{
	uint32_t offset = sym->aead.data.offset, bytes = sym->aead.data.length;

	return sym->aead.digest.data && (sym->aead.aad.data || !session->gcm.aad_bytes) &&
	       message_bytes(sym, session) <= mlxk_crypto_device_of(queue)->max_bytes &&
	       mlxk_chain_holds(sym->m_src, offset, bytes) &&
	       (!sym->m_dst || mlxk_chain_holds(sym->m_dst, offset, bytes));
}

static int post_one(void *opaque, uint32_t index)
{
	struct mlxk_op_queue *queue = opaque;
	const struct rte_crypto_op *op = queue->ops[index];
	struct mlxk_bounce *bounce = (struct mlxk_bounce *)queue->slots + index;
	const struct mlxk_crypto_session *session = mlxk_crypto_session_of(queue, op);
	size_t bytes = EMPTY_WQES * SMALL_AREA_BYTES;
	int err;

	if (!session)
		return RTE_CRYPTO_OP_STATUS_INVALID_SESSION;
	if (!is_valid(queue, op->sym, session))
		return RTE_CRYPTO_OP_STATUS_INVALID_ARGS;
	if (!is_empty(op->sym, session))
		bytes = sizeof(struct area) +
			RTE_ALIGN_CEIL(message_bytes(op->sym, session), MLXK_BLOCK_BYTES);
	err = mlxk_bounce_get(&queue->pool, bytes, bounce);
	if (err)
		return err == -EAGAIN ? MLXK_NOT_YET : RTE_CRYPTO_OP_STATUS_ERROR;
	if (is_empty(op->sym, session))
		post_empty(queue, op, session, bounce);
	else
		post_message(queue, op, session, bounce);
	return MLXK_POSTED;
}

static void post_backlog(void *queue)
{
	mlxk_op_queue_post(queue, EMPTY_WQES, NULL, post_one);
}

static enum rte_crypto_op_status deliver(const struct mlxk_op_queue *queue,
					 const struct rte_crypto_op *op,
					 const struct mlxk_bounce *bounce,
					 struct mlxk_outcome outcome)
{
	const struct mlxk_crypto_session *session = mlxk_crypto_session_of(queue, op);
	const struct rte_crypto_sym_op *sym = op->sym;
	const struct area *area = (const struct area *)bounce->memory;
	const uint8_t *text;

	if (!session)
		return RTE_CRYPTO_OP_STATUS_INVALID_SESSION;
	/* We have checked all else that the engine itself could object to. */
	if (outcome.state == MLXK_OP_FAILED && outcome.result == MLXK_RESULT_LOCAL_OPERATION &&
	    session->gcm.decrypts)
		return RTE_CRYPTO_OP_STATUS_AUTH_FAILED;
	if (outcome.state != MLXK_OP_DONE)
		return mlxk_crypto_status(outcome);
	if (is_empty(sym, session))
		return finish_empty(sym, session, bounce);
	if (has_syndrome(area))
		return session->gcm.decrypts ? RTE_CRYPTO_OP_STATUS_AUTH_FAILED :
					       RTE_CRYPTO_OP_STATUS_ERROR;
	text = area->data + session->gcm.aad_bytes;
	mlxk_chain_write(mlxk_crypto_destination(sym), sym->aead.data.offset, sym->aead.data.length,
			 text);
	if (!session->gcm.decrypts)
		memcpy(sym->aead.digest.data, text + sym->aead.data.length, session->gcm.tag_bytes);
	return RTE_CRYPTO_OP_STATUS_SUCCESS;
}

static bool finish(void *opaque, uint32_t index, struct mlxk_outcome outcome)
{
	struct mlxk_op_queue *queue = opaque;
	struct mlxk_bounce *bounce = (struct mlxk_bounce *)queue->slots + index;
	struct rte_crypto_op *op = queue->ops[index];

	op->status = deliver(queue, op, bounce, outcome);
	mlxk_bounce_put(&queue->pool, bounce);
	return op->status == RTE_CRYPTO_OP_STATUS_SUCCESS;
}

static uint16_t enqueue(void *queue, struct rte_crypto_op **ops, uint16_t offered)
{
	mlxk_op_queue_lock(queue);
	return mlxk_enqueue_rest(queue, (void **)ops, offered, 0);
}

static uint16_t dequeue(void *queue, struct rte_crypto_op **ops, uint16_t room)
{
	mlxk_op_queue_lock(queue);
	return mlxk_dequeue_rest(queue, (void **)ops, room, 0);
}

const struct mlxk_crypto_algorithm mlxk_crypto_gcm = {
	.describe = describe,
	.session_configure = session_configure,
	.queues = { .name = "crypto",
		    .queue_bytes = sizeof(struct mlxk_op_queue),
		    .slot_bytes = sizeof(struct mlxk_bounce),
		    .open = queue_open,
		    .post = post_backlog,
		    .finish = finish },
	.enqueue = enqueue,
	.dequeue = dequeue,
};

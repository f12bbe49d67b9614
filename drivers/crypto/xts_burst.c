/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The bursts of AES-XTS. post_one() takes any operation. post_run() writes the same WQEs at a
 * fraction of the cost, for as long as each buffer is one piece in the memory that was used last.
 */

#include "common/offload/overlap.h"
#include "drivers/common/chain.h"
#include "drivers/common/run.h"
#include "drivers/crypto/xts.h"

/* Only the WRITE says what became of an operation. */
#define UMR_FLAGS MLXK_CTRL_CQE_ON_FIRST_ERROR

/* A WQE's segment, in a vector register. */
typedef uint32_t words __attribute__((vector_size(MLXK_SEG_BYTES), may_alias));

/* The WQEs of an operation with one piece each way. */
struct pair {
	struct mlxk_ctrl_seg umr_ctrl;
	struct mlxk_umr_ctrl_seg umr;
	struct mlxk_mkey_seg context;
	struct mlxk_data_seg target;
	struct mlxk_data_seg padding[MLXK_SEGS_PER_BLOCK - 1];
	struct mlxk_crypto_bsf bsf;
	struct mlxk_ctrl_seg write_ctrl;
	struct mlxk_remote_seg remote;
	struct mlxk_data_seg source;
} __rte_aligned(MLXK_BLOCK_BYTES);

#define PAIR_BLOCKS ((uint32_t)(sizeof(struct pair) / MLXK_BLOCK_BYTES))
#define UMR_BLOCKS ((uint32_t)(offsetof(struct pair, write_ctrl) / MLXK_BLOCK_BYTES))
#define WRITE_SEGS 3

/* What a pair takes from an operation's session and length. Neighbours mostly share both. */
struct shape {
	const void *session;
	uint32_t bytes;
	uintptr_t iv_offset;
	words length; /* The key context's start and length. */
	words source; /* But for its address. */
	words format; /* The BSF's segments before and after the tweak. */
	words dek;
};

static __rte_always_inline bool length_is_valid(const struct mlxk_xts_queue *xts, uint32_t unit,
						uint32_t bytes)
{
	if (!unit) /* It goes as the short last piece of a larger unit, if it is not one. */
		return bytes - 1 < RTE_MIN(xts->max_bytes, MLXK_XTS_1M) &&
		       bytes % MLXK_AES_BYTES == 0;
	if (unlikely(xts->max_bytes != MLXK_MAX_LENGTH))
		return bytes == unit; /* The adapter does not step the tweak. */
	return bytes - 1 < MLXK_MAX_LENGTH && !(bytes & (unit - 1));
}

static __rte_always_inline rte_be32_t selector_of(const struct mlxk_crypto_session *session,
						  uint32_t bytes)
{
	return rte_cpu_to_be_32(mlxk_xts_selector(session->xts.unit ? session->xts.unit : bytes)
				<< MLXK_CRYPTO_SELECTOR_SHIFT);
}

static __rte_always_inline void set_tweak(struct mlxk_crypto_bsf *bsf, const void *iv,
					  bool reversed)
{
	uint64_t halves[2], turned[2];

	if (!reversed) {
		memcpy(bsf->tweak, iv, sizeof(bsf->tweak));
		return;
	}
	memcpy(halves, iv, sizeof(halves));
	turned[0] = rte_bswap64(halves[1]);
	turned[1] = rte_bswap64(halves[0]);
	memcpy(bsf->tweak, turned, sizeof(bsf->tweak));
}

static __rte_always_inline uint32_t next_key(const struct mlxk_xts_queue *xts)
{
	return xts->queue.ring.qp->posted / MLXK_XTS_WQES & (xts->key_count - 1);
}

static enum rte_crypto_op_status refusal_for(int err)
{
	return err == -ERANGE || err == -E2BIG ? RTE_CRYPTO_OP_STATUS_INVALID_ARGS :
						 RTE_CRYPTO_OP_STATUS_ERROR;
}

static struct mlxk_sgl list_of(const struct mlxk_data_seg *segs, size_t count,
			       struct mlxk_sge *sges)
{
	for (size_t i = 0; i < count; i++)
		sges[i] = (struct mlxk_sge){ .address = rte_be_to_cpu_64(segs[i].addr),
					     .length = rte_be_to_cpu_32(segs[i].byte_count) };
	return (struct mlxk_sgl){ sges, count };
}

/* Two mbufs may share their bytes, as clones or through an external buffer. */
static bool lists_overlap(const struct mlxk_data_seg *target, size_t targets,
			  const struct mlxk_data_seg *source, size_t sources)
{
	struct mlxk_sge to[MLXK_WQE_MAX_SEGS], from[MLXK_WQE_MAX_SEGS];

	return mlxk_offload_check_overlap(list_of(target, targets, to),
					  list_of(source, sources, from));
}

/* Posts both WQEs, or neither. */
static __rte_noinline enum rte_crypto_op_status post_one(struct mlxk_xts_queue *xts,
							 const struct rte_crypto_op *op)
{
	const struct mlxk_crypto_session *session = mlxk_crypto_session_of(&xts->queue, op);
	const struct rte_crypto_sym_op *sym = op->sym;
	struct mlxk_ring *ring = &xts->queue.ring;
	struct mlxk_data_seg source[MLXK_WQE_MAX_SEGS];
	uint32_t key = next_key(xts), offset, bytes;
	struct mlxk_qp *qp = ring->qp;
	struct mlxk_crypto_bsf *bsf;
	int sources, targets;

	if (!session)
		return RTE_CRYPTO_OP_STATUS_INVALID_SESSION;
	offset = sym->cipher.data.offset;
	bytes = sym->cipher.data.length;
	if (!length_is_valid(xts, session->xts.unit, bytes))
		return RTE_CRYPTO_OP_STATUS_INVALID_ARGS;
	sources = mlxk_chain_list(&ring->keys, sym->m_src, offset, bytes, source, qp->max_sges);
	if (sources < 0)
		return refusal_for(sources);
	targets = mlxk_chain_list(&xts->target_keys, mlxk_crypto_target(sym), offset, bytes,
				  mlxk_umr_list(qp), qp->max_sges);
	if (targets < 0)
		return refusal_for(targets);
	if (lists_overlap(mlxk_umr_list(qp), targets, source, sources))
		return RTE_CRYPTO_OP_STATUS_INVALID_ARGS;

	bsf = mlxk_umr_close_list(qp, targets, bytes, true);
	*bsf = session->xts.bsf;
	bsf->raw_data_size = rte_cpu_to_be_32(bytes);
	bsf->selector = selector_of(session, bytes);
	set_tweak(bsf, RTE_PTR_ADD(op, session->iv_offset), xts->reverses_tweak);
	mlxk_umr_post(qp, &xts->keys[key], targets, true, UMR_FLAGS, ring->posted);
	memcpy(mlxk_transfer_list(qp), source, sources * sizeof(*source));
	mlxk_transfer_post(qp, MLXK_OPCODE_WRITE, sources, 0, xts->key_values[key],
			   rte_be_to_cpu_32(xts->write_flags), ring->posted);
	return RTE_CRYPTO_OP_STATUS_SUCCESS;
}

static __rte_always_inline bool reshape(const struct mlxk_xts_queue *xts,
					const struct rte_crypto_op *op, struct shape *shape)
{
	const struct mlxk_crypto_session *session = mlxk_crypto_session_of(&xts->queue, op);
	uint32_t bytes = op->sym->cipher.data.length;
	rte_be32_t count = rte_cpu_to_be_32(bytes);

	if (unlikely(!session || !length_is_valid(xts, session->xts.unit, bytes)))
		return false;
	shape->session = op->sym->session;
	shape->bytes = bytes;
	shape->iv_offset = session->iv_offset;
	shape->length = (words){ 0, 0, 0, count };
	shape->source = (words){ count, xts->queue.ring.keys.range.lkey };
	shape->format = (words){ session->xts.bsf.format, count, selector_of(session, bytes) };
	memcpy(&shape->dek, RTE_PTR_ADD(&session->xts.bsf, offsetof(struct mlxk_crypto_bsf, dek)),
	       sizeof(shape->dek));
	return true;
}

/* False unless the bytes are one piece, within the range. */
static __rte_always_inline bool locate(const struct rte_mbuf *mbuf, uint32_t offset, uint32_t bytes,
				       const struct mlxk_mr_range *range, uintptr_t *address)
{
	if (unlikely(!mbuf || !mlxk_chain_is_flat(mbuf, offset, bytes)))
		return false;
	*address = rte_pktmbuf_mtod_offset(mbuf, uintptr_t, offset);
	return likely(mlxk_mr_range_holds(range, *address, bytes));
}

static __rte_always_inline bool set_buffers(const struct mlxk_xts_queue *xts,
					    const struct rte_crypto_sym_op *sym,
					    const struct shape *shape, struct pair *pair)
{
	uint32_t offset = sym->cipher.data.offset;
	uintptr_t address;

	if (unlikely(!locate(sym->m_src, offset, shape->bytes, &xts->queue.ring.keys.range,
			     &address)))
		return false;
	*(words *)&pair->source = *(words *)&pair->target = shape->source;
	pair->source.addr = rte_cpu_to_be_64(address);
	if (sym->m_dst) {
		uintptr_t source = address;

		if (unlikely(!locate(sym->m_dst, offset, shape->bytes, &xts->target_keys.range,
				     &address) ||
			     mlxk_overlaps_in_part(address, source, shape->bytes)))
			return false;
		pair->target.lkey = xts->target_keys.range.lkey;
	}
	pair->target.addr = rte_cpu_to_be_64(address);
	return true;
}

static __rte_always_inline void set_key(const struct shape *shape, struct pair *pair)
{
	const struct mlxk_umr_ctrl_seg umr = {
		.flags = MLXK_UMR_INLINE,
		.klm_octwords = RTE_BE16(MLXK_SEGS_PER_BLOCK),
		.bsf_octwords = RTE_BE16(MLXK_BSF_OCTWORDS),
		.mkey_mask = RTE_BE64(MLXK_UMR_SET_LENGTH | MLXK_UMR_SET_FREE),
	};
	words *control = (words *)&pair->umr, *context = (words *)&pair->context;
	words *padding = (words *)pair->padding, *bsf = (words *)&pair->bsf;
	const words zero = { 0 };

	memcpy(control, &umr, sizeof(*control));
	control[1] = control[2] = zero;
	context[0] = context[2] = context[3] = zero;
	context[1] = shape->length;
	padding[0] = padding[1] = padding[2] = zero;
	bsf[0] = shape->format;
	bsf[2] = shape->dek;
	bsf[3] = *(words *)&pair->remote = zero;
}

/* As many operations as lie in a row both in the ring and in the queue pair. */
static __rte_always_inline uint32_t longest_run(const struct mlxk_ring *ring, uint32_t most)
{
	uint32_t before_end = ring->mask + 1 - (ring->posted & ring->mask);
	uint32_t pairs = mlxk_qp_blocks_in_a_row(ring->qp) / PAIR_BLOCKS;

	most = RTE_MIN(most, before_end);
	return RTE_MIN(most, pairs);
}

/* Returns how many it posted. It leaves whatever is unusual to post_one(). */
static __rte_always_inline uint32_t post_run(struct mlxk_xts_queue *xts, uint32_t most,
					     bool reversed)
{
	const struct mlxk_ring *ring = &xts->queue.ring;
	struct mlxk_qp *qp = ring->qp;
	struct rte_crypto_op *const *ops = xts->queue.ops + (ring->posted & ring->mask);
	const rte_be32_t *keys = xts->key_values + next_key(xts);
	const words umr_ctrl = { 0, qp->qpn_ds | RTE_BE32(UMR_BLOCKS * MLXK_SEGS_PER_BLOCK),
				 RTE_BE32(UMR_FLAGS) };
	const words write_ctrl = { 0, qp->qpn_ds | RTE_BE32(WRITE_SEGS), xts->write_flags };
	uint32_t opcode = (uint32_t)(uint16_t)qp->head << 8 | MLXK_OPCODE_UMR;
	struct mlxk_qp_slot *slots = &qp->slots[qp->head & qp->mask];
	mlxk_slot_value slot = mlxk_slot_of(ring->posted, qp->posted + MLXK_XTS_WQES);
	struct pair *pair = mlxk_wqe_begin(qp);
	size_t count = 0, limit = longest_run(ring, most);
	struct shape shape;

	if (unlikely(!limit || !reshape(xts, ops[0], &shape)))
		return 0;
	do {
		const struct rte_crypto_op *op = ops[count];
		rte_be32_t key = keys[count];

		if (unlikely(op->sess_type != RTE_CRYPTO_OP_WITH_SESSION ||
			     op->sym->session != shape.session ||
			     op->sym->cipher.data.length != shape.bytes) &&
		    !reshape(xts, op, &shape))
			break;
		if (unlikely(!set_buffers(xts, op->sym, &shape, pair)))
			break;
		set_key(&shape, pair);
		set_tweak(&pair->bsf, RTE_PTR_ADD(op, shape.iv_offset), reversed);
		*(words *)&pair->umr_ctrl = umr_ctrl;
		*(words *)&pair->write_ctrl = write_ctrl;
		pair->umr_ctrl.opmod_idx_opcode = rte_cpu_to_be_32(opcode);
		pair->write_ctrl.opmod_idx_opcode = rte_cpu_to_be_32(
			opcode + (UMR_BLOCKS << 8) - MLXK_OPCODE_UMR + MLXK_OPCODE_WRITE);
		pair->umr_ctrl.imm = pair->remote.rkey = key;
		/* If the UMR fails, the WRITE is as good as answered too. */
		*(mlxk_slot_value *)&slots[0] = *(mlxk_slot_value *)&slots[UMR_BLOCKS] = slot;
		slot += mlxk_slot_of(1, MLXK_XTS_WQES);
		slots += PAIR_BLOCKS;
		opcode += PAIR_BLOCKS << 8;
		pair++;
	} while (++count != limit);
	if (likely(count))
		mlxk_qp_posted_run(qp, count * MLXK_XTS_WQES, count * PAIR_BLOCKS,
				   PAIR_BLOCKS - UMR_BLOCKS);
	return count;
}

static void post_backlog(struct mlxk_xts_queue *xts)
{
	struct mlxk_ring *ring = &xts->queue.ring;
	uint32_t most;

	mlxk_mr_cache_sync(&ring->keys);
	mlxk_mr_cache_sync(&xts->target_keys);
	while ((most = RTE_MIN(ring->head - ring->posted,
			       mlxk_qp_free_slots(ring->qp) / MLXK_XTS_WQES))) {
		uint32_t count = xts->reverses_tweak ? post_run(xts, most, true) :
						       post_run(xts, most, false);
		enum rte_crypto_op_status status;

		ring->posted += count;
		if (likely(count == most))
			break;
		status = post_one(xts, xts->queue.ops[ring->posted & ring->mask]);
		if (status != RTE_CRYPTO_OP_STATUS_SUCCESS)
			mlxk_ring_refuse(ring, status);
		ring->posted++;
	}
	mlxk_qp_ring(ring->qp);
}

uint16_t mlxk_xts_enqueue(void *queue, struct rte_crypto_op **ops, uint16_t count)
{
	count = mlxk_crypto_accept(queue, ops, count);
	post_backlog(queue);
	return count;
}

static __rte_noinline void return_with_failures(struct mlxk_crypto_queue *queue,
						struct rte_crypto_op **ops, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		ops[i] = queue->ops[queue->ring.tail & queue->ring.mask];
		ops[i]->status = mlxk_crypto_status(mlxk_ring_take(&queue->ring));
		queue->stats.dequeue_err_count += ops[i]->status != RTE_CRYPTO_OP_STATUS_SUCCESS;
	}
}

static __rte_always_inline void return_successes(struct rte_crypto_op **to,
						 struct rte_crypto_op *const *from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		(to[i] = from[i])->status = RTE_CRYPTO_OP_STATUS_SUCCESS;
}

uint16_t mlxk_xts_dequeue(void *given, struct rte_crypto_op **ops, uint16_t room)
{
	struct mlxk_crypto_queue *queue = given;
	struct mlxk_ring *ring = &queue->ring;
	uint32_t count, at = ring->tail & ring->mask, before_end;

	if (ring->done != ring->head)
		mlxk_ring_poll(ring);
	if (mlxk_ring_has_backlog(ring))
		post_backlog(given);
	count = RTE_MIN((uint32_t)room, mlxk_ring_finished(ring));
	queue->stats.dequeued_count += count;
	if (unlikely(ring->failures)) {
		return_with_failures(queue, ops, count);
		return count;
	}
	ring->tail += count;
	before_end = RTE_MIN(count, ring->mask + 1 - at);
	return_successes(ops, queue->ops + at, before_end);
	if (unlikely(before_end != count))
		return_successes(ops + before_end, queue->ops, count - before_end);
	return count;
}

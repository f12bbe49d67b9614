/* SPDX-License-Identifier: BSD-3-Clause */
/* Posts operations to the engines, and hands back their results. */

#include "drivers/common/chain.h"
#include "drivers/compress/compress.h"

/* A result of the posting functions beside the operation's status: try again later. */
#define NOT_YET (-1)
#define POSTED (-2)

#define FIRST_STAGE_BYTES ((size_t)1 << 20)

/* What deflate makes of nothing: one final block, with only its end. */
static const uint8_t empty_stream[] = { 0x03, 0x00 };

static __rte_always_inline struct mlxk_mmo_opaque *
report_of(const struct mlxk_compress_queue *queue, uint32_t index)
{
	return (struct mlxk_mmo_opaque *)queue->reports.memory + (index & queue->ring.mask);
}

static __rte_always_inline bool point(struct mlxk_key_cache *keys, struct rte_mbuf *mbuf,
				      uint32_t offset, uint32_t bytes, struct mlxk_data_seg *seg)
{
	uintptr_t address = rte_pktmbuf_mtod_offset(mbuf, uintptr_t, offset);

	if (unlikely(mlxk_key_cache_get(keys, address, bytes, mbuf)))
		return false;
	mlxk_data_seg_set(seg, address, bytes, keys->range.key);
	return true;
}

/* Only deflate's engines are known to stop at the destination's end. */
static __rte_always_inline bool overfills(const struct mlxk_compress_xform *xform, uint32_t length,
					  uint32_t room)
{
	return unlikely(length > room) && xform->opmod == MLXK_MMO_DMA;
}

/* To an engine, a length of 0 is 2 GiB. So the driver answers these itself. */
static int finish_empty(struct rte_comp_op *op, uint32_t room)
{
	const struct mlxk_compress_xform *xform = op->private_xform;
	uint32_t needed = xform->opmod == MLXK_MMO_COMPRESS ? sizeof(empty_stream) : 0;

	if (op->src.length || room < needed)
		return RTE_COMP_OP_STATUS_OUT_OF_SPACE_TERMINATED;
	if (xform->opmod == MLXK_MMO_DECOMPRESS)
		return RTE_COMP_OP_STATUS_ERROR;
	if (needed)
		mlxk_chain_write(op->m_dst, op->dst.offset, needed, empty_stream);
	op->produced = needed;
	return RTE_COMP_OP_STATUS_SUCCESS;
}

/* A loan outlasts a failure of the queue pair, after which the operation is posted again. */
static int borrow(struct mlxk_compress_queue *queue, struct mlxk_compress_slot *slot, size_t bytes)
{
	int err;

	if (slot->loan.memory || !bytes)
		return 0;
	/* Only a queue that meets a chain registers memory for one. It grows to what one needs. */
	err = queue->stage.memory ?
		      0 :
		      mlxk_stage_create(queue->device->dev, FIRST_STAGE_BYTES, &queue->stage);
	if (!err)
		err = mlxk_stage_borrow(&queue->stage, RTE_CACHE_LINE_ROUNDUP(bytes), &slot->loan);
	queue->loans += !err;
	return err;
}

/* Fills both segments for an operation that is empty, out of range, or has a chain. */
static __rte_noinline int point_unusual(struct mlxk_compress_queue *queue, struct rte_comp_op *op,
					uint32_t index, struct mlxk_mmo_wqe *wqe)
{
	const struct mlxk_compress_xform *xform = op->private_xform;
	struct mlxk_compress_slot *slot = &queue->slots[index & queue->ring.mask];
	uint32_t length = op->src.length, room = op->m_dst->pkt_len - op->dst.offset;
	bool flat_in = mlxk_chain_is_flat(op->m_src, op->src.offset, length), flat_out;
	size_t output_at = flat_in ? 0 : RTE_CACHE_LINE_ROUNDUP((size_t)length);
	int err;

	if (length > xform->max_bytes || op->dst.offset > op->m_dst->pkt_len ||
	    !mlxk_chain_holds(op->m_src, op->src.offset, length) ||
	    !mlxk_chain_holds(op->m_dst, op->dst.offset, room))
		return RTE_COMP_OP_STATUS_INVALID_ARGS;
	if (!length || !room)
		return finish_empty(op, room);
	if (overfills(xform, length, room))
		return RTE_COMP_OP_STATUS_OUT_OF_SPACE_TERMINATED;
	if (slot->lacked_memory)
		return RTE_COMP_OP_STATUS_ERROR;
	room = RTE_MIN(room, (uint32_t)INT32_MAX);
	flat_out = mlxk_chain_is_flat(op->m_dst, op->dst.offset, room);
	if ((flat_in &&
	     !point(&queue->ring.keys, op->m_src, op->src.offset, length, &wqe->gather)) ||
	    (flat_out &&
	     !point(&queue->output_keys, op->m_dst, op->dst.offset, room, &wqe->scatter)))
		err = -EFAULT;
	else
		err = borrow(queue, slot, output_at + (flat_out ? 0 : room));
	if (err) {
		slot->lacked_memory = err != -EAGAIN;
		return slot->lacked_memory ? RTE_COMP_OP_STATUS_ERROR : NOT_YET;
	}
	if (!flat_in) {
		mlxk_chain_read(op->m_src, op->src.offset, length, slot->loan.memory);
		mlxk_data_seg_set(&wqe->gather, (uintptr_t)slot->loan.memory, length,
				  queue->stage.key);
	}
	if (!flat_out) {
		slot->output = slot->loan.memory + output_at;
		mlxk_data_seg_set(&wqe->scatter, (uintptr_t)slot->output, room, queue->stage.key);
	}
	return POSTED;
}

static __rte_always_inline int post(struct mlxk_compress_queue *queue, struct mlxk_qp *qp,
				    uint32_t index)
{
	struct rte_comp_op *op = queue->ops[index & queue->ring.mask];
	struct mlxk_mmo_opaque *report = report_of(queue, index);
	const struct mlxk_compress_xform *xform = op->private_xform;
	struct mlxk_mmo_wqe *wqe = mlxk_wqe_begin(qp);
	struct rte_mbuf *from = op->m_src, *to = op->m_dst;
	uint32_t length = op->src.length;

	if (unlikely(op->op_type != RTE_COMP_OP_STATELESS || !to ||
		     op->flush_flag < xform->least_flush))
		return RTE_COMP_OP_STATUS_INVALID_ARGS;
	if (likely(length - 1 < xform->max_bytes &&
		   mlxk_chain_is_flat(from, op->src.offset, length) &&
		   to->pkt_len == to->data_len && op->dst.offset < to->data_len &&
		   !overfills(xform, length, to->data_len - op->dst.offset))) {
		if (!point(&queue->ring.keys, from, op->src.offset, length, &wqe->gather) ||
		    !point(&queue->output_keys, to, op->dst.offset, to->data_len - op->dst.offset,
			   &wqe->scatter))
			return RTE_COMP_OP_STATUS_ERROR;
	} else {
		int result = point_unusual(queue, op, index, wqe);

		if (result != POSTED)
			return result;
	}
	wqe->control2 = 0;
	wqe->opaque_lkey = queue->reports.key;
	wqe->opaque_addr = rte_cpu_to_be_64((uintptr_t)report);
	/* The report holds the length too, so one completion serves a whole burst. */
	mlxk_mmo_post(qp, xform->opmod, xform->control, MLXK_CTRL_CQE_ON_ERROR, index);
	return POSTED;
}

static void post_backlog(struct mlxk_compress_queue *queue)
{
	struct mlxk_ring *ring = &queue->ring;
	struct mlxk_qp *qp = ring->qp;
	uint32_t index = ring->posted,
		 end = index + RTE_MIN(ring->head - ring->posted, mlxk_qp_free_slots(qp));

	mlxk_key_cache_sync(&ring->keys);
	mlxk_key_cache_sync(&queue->output_keys);
	for (; index != end; index++) {
		int result = post(queue, qp, index);

		if (likely(result == POSTED))
			continue;
		if (result == NOT_YET)
			break;
		ring->posted = index;
		mlxk_ring_refuse(ring, result);
	}
	ring->posted = index;
	mlxk_qp_ring(qp);
}

uint16_t mlxk_compress_enqueue(void *opaque, struct rte_comp_op **ops, uint16_t count)
{
	struct mlxk_compress_queue *queue = opaque;
	struct mlxk_ring *ring = &queue->ring;
	uint32_t position = ring->head & ring->mask, before_end;

	count = RTE_MIN((uint32_t)count, mlxk_ring_room(ring));
	before_end = RTE_MIN((uint32_t)count, ring->mask + 1 - position);
	if (likely(count)) /* With nothing to enqueue, a program may pass no array. */
		memcpy(queue->ops + position, ops, before_end * sizeof(void *));
	if (unlikely(before_end < count))
		memcpy(queue->ops, ops + before_end, (count - before_end) * sizeof(void *));
	ring->head += count;
	queue->stats.enqueued_count += count;
	post_backlog(queue);
	return count;
}

static __rte_always_inline uint32_t word_of(const struct mlxk_mmo_opaque *report, size_t offset)
{
	return rte_be_to_cpu_32(*(const rte_be32_t *)RTE_PTR_ADD(report, offset));
}

/* The engine claims more than it had room for, so none of it can be trusted. */
static __rte_noinline void disbelieve(struct mlxk_compress_queue *queue, struct rte_comp_op *op)
{
	op->status = RTE_COMP_OP_STATUS_ERROR;
	op->consumed = 0;
	op->produced = 0;
	queue->stats.dequeue_err_count++;
}

static __rte_always_inline void succeed(struct mlxk_compress_queue *queue,
					const struct mlxk_mmo_opaque *report,
					struct rte_comp_op *op)
{
	const struct mlxk_compress_xform *xform = op->private_xform;

	op->status = RTE_COMP_OP_STATUS_SUCCESS;
	op->consumed = op->src.length;
	op->produced = rte_be_to_cpu_32(report->scattered);
	op->output_chksum =
		((uint64_t)word_of(report, xform->high_at) << 32 | word_of(report, xform->low_at)) &
		xform->checksum_mask;
	if (unlikely(op->produced > op->m_dst->pkt_len - op->dst.offset))
		disbelieve(queue, op);
}

static void fail(struct mlxk_compress_queue *queue, struct rte_comp_op *op,
		 struct mlxk_outcome outcome)
{
	const uint32_t out_of_space = (uint32_t)MLXK_MMO_OUT_OF_SPACE << 24 |
				      MLXK_VENDOR_SYNDROME_MMO << 8 |
				      MLXK_SYNDROME_LOCAL_QP_OPERATION;

	op->consumed = 0;
	if (outcome.fate == MLXK_FATE_REFUSED) {
		op->status = outcome.reason;
	} else {
		op->status = outcome.syndromes == out_of_space ?
				     RTE_COMP_OP_STATUS_OUT_OF_SPACE_TERMINATED :
				     RTE_COMP_OP_STATUS_ERROR;
		op->debug_status = outcome.syndromes;
	}
	if (op->status == RTE_COMP_OP_STATUS_SUCCESS) {
		op->output_chksum =
			((const struct mlxk_compress_xform *)op->private_xform)->empty_checksum;
		return;
	}
	op->produced = 0;
	queue->stats.dequeue_err_count++;
}

/* The operation at `tail`, while any of those in the ring has failed or has a loan. */
static struct rte_comp_op *take_unusual(struct mlxk_compress_queue *queue)
{
	uint32_t index = queue->ring.tail;
	struct mlxk_compress_slot *slot = &queue->slots[index & queue->ring.mask];
	struct rte_comp_op *op = queue->ops[index & queue->ring.mask];
	struct mlxk_outcome outcome = mlxk_ring_take(&queue->ring);

	if (outcome.fate == MLXK_FATE_DONE) {
		succeed(queue, report_of(queue, index), op);
		if (slot->output && op->produced)
			mlxk_chain_write(op->m_dst, op->dst.offset, op->produced, slot->output);
	} else {
		fail(queue, op, outcome);
	}
	if (slot->loan.memory) {
		mlxk_stage_return(&queue->stage, &slot->loan);
		queue->loans--;
	}
	*slot = (struct mlxk_compress_slot){ 0 };
	return op;
}

uint16_t mlxk_compress_dequeue(void *opaque, struct rte_comp_op **ops, uint16_t count)
{
	struct mlxk_compress_queue *queue = opaque;
	struct mlxk_ring *ring = &queue->ring;

	mlxk_ring_poll(ring);
	count = RTE_MIN((uint32_t)count, mlxk_ring_finished(ring));
	if (likely(!ring->failures && !queue->loans)) {
		const struct mlxk_mmo_opaque *reports = report_of(queue, 0);
		struct rte_comp_op *const *kept = queue->ops;
		const uint32_t tail = ring->tail, mask = ring->mask;

		for (uint32_t i = 0; i < count; i++) {
			size_t position = (tail + i) & mask;

			ops[i] = kept[position];
			succeed(queue, reports + position, ops[i]);
		}
		ring->tail += count;
	} else {
		for (uint32_t i = 0; i < count; i++)
			ops[i] = take_unusual(queue);
	}
	queue->stats.dequeued_count += count;
	if (unlikely(mlxk_ring_has_backlog(ring)))
		post_backlog(queue);
	return count;
}

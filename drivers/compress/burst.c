/* SPDX-License-Identifier: BSD-3-Clause */
/* Posts operations to the engines, and hands back their results. */

#include "common/offload/sgl.h"
#include "drivers/common/chain.h"
#include "drivers/compress/compress.h"

#define FIRST_POOL_BYTES ((size_t)1 << 20)

/* What deflate makes of nothing: one final block, with only its end. */
static const uint8_t empty_stream[] = { 0x03, 0x00 };
/* The same with a full flush: one stored block. */
static const uint8_t empty_piece[] = { 0x00, 0x00, 0x00, 0xff, 0xff };

static __rte_always_inline struct mlxk_mmo_opaque *
report_of(const struct mlxk_compress_queue *queue, uint32_t index)
{
	return (struct mlxk_mmo_opaque *)queue->reports.memory + (index & queue->base.ring.mask);
}

static bool point(struct mlxk_mr_cache *mrs, struct rte_mbuf *mbuf, uint32_t offset, uint32_t bytes,
		  struct mlxk_data_seg *seg)
{
	uintptr_t address = rte_pktmbuf_mtod_offset(mbuf, uintptr_t, offset);

	if (unlikely(mlxk_mr_cache_get(mrs, address, bytes, mbuf)))
		return false;
	mlxk_data_seg_set(seg, address, bytes, mrs->range.lkey);
	return true;
}

/* Only deflate's engines are known to stop at the destination's end. */
static __rte_always_inline bool overfills(const struct mlxk_compress_xform *xform, uint32_t length,
					  uint32_t room)
{
	return unlikely(length > room) && xform->opmod == MLXK_MMO_DMA;
}

/* Of a source and a destination that each lie in their first mbuf. */
static bool overlaps(const struct rte_comp_op *op, uint32_t room)
{
	return mlxk_ranges_overlap(
		rte_pktmbuf_mtod_offset(op->m_src, uintptr_t, op->src.offset), op->src.length,
		rte_pktmbuf_mtod_offset(op->m_dst, uintptr_t, op->dst.offset), room);
}

/* To an engine, a length of 0 is 2 GiB. So the driver answers these itself. */
static int finish_empty(struct rte_comp_op *op, uint32_t room)
{
	const struct mlxk_compress_xform *xform = op->private_xform;
	bool is_piece = op->flush_flag == RTE_COMP_FLUSH_FULL;
	uint32_t needed = 0;

	if (xform->opmod == MLXK_MMO_COMPRESS)
		needed = is_piece ? sizeof(empty_piece) : sizeof(empty_stream);
	if (op->src.length || room < needed)
		return RTE_COMP_OP_STATUS_OUT_OF_SPACE_TERMINATED;
	if (xform->opmod == MLXK_MMO_DECOMPRESS)
		return RTE_COMP_OP_STATUS_ERROR;
	if (needed)
		mlxk_chain_write(op->m_dst, op->dst.offset, needed,
				 is_piece ? empty_piece : empty_stream);
	op->produced = needed;
	return RTE_COMP_OP_STATUS_SUCCESS;
}

static int get_bounce(struct mlxk_compress_queue *queue, struct mlxk_compress_slot *slot,
		      size_t bytes)
{
	int err;

	if (slot->bounce.memory || !bytes)
		return 0;
	/* Only a queue that meets a chain registers memory for one. It grows to what one needs. */
	err = queue->pool.memory ?
		      0 :
		      mlxk_bounce_pool_create(queue->device->dev, FIRST_POOL_BYTES, &queue->pool);
	if (!err)
		err = mlxk_bounce_get(&queue->pool, RTE_CACHE_LINE_ROUNDUP(bytes), &slot->bounce);
	queue->unusual += !err;
	return err;
}

/* MLXK_POSTED if the engine is needed; otherwise the operation's status. */
static int check_op(struct rte_comp_op *op, uint32_t room)
{
	const struct mlxk_compress_xform *xform = op->private_xform;
	uint32_t length = op->src.length;

	if (length > xform->max_bytes || op->dst.offset > op->m_dst->pkt_len ||
	    !mlxk_chain_holds(op->m_src, op->src.offset, length) ||
	    !mlxk_chain_holds(op->m_dst, op->dst.offset, room))
		return RTE_COMP_OP_STATUS_INVALID_ARGS;
	if (xform->opmod == MLXK_MMO_COMPRESS && op->flush_flag != RTE_COMP_FLUSH_FULL &&
	    op->flush_flag != RTE_COMP_FLUSH_FINAL)
		return RTE_COMP_OP_STATUS_INVALID_ARGS;
	if (!length || !room)
		return finish_empty(op, room);
	return overfills(xform, length, room) ? RTE_COMP_OP_STATUS_OUT_OF_SPACE_TERMINATED :
						MLXK_POSTED;
}

/* Fills both segments, with a bounce buffer where the engine cannot use the mbufs. */
static int point_or_bounce(struct mlxk_compress_queue *queue, const struct rte_comp_op *op,
			   uint32_t room, struct mlxk_compress_slot *slot, struct mlxk_mmo_wqe *wqe)
{
	const struct mlxk_compress_xform *xform = op->private_xform;
	/* The engine takes only a stream that ends. */
	bool needs_end = slot->is_piece && xform->opmod == MLXK_MMO_DECOMPRESS &&
			 mlxk_compress_ends_in_flush(op);
	uint32_t length = op->src.length,
		 gathered = length + (needs_end ? sizeof(empty_stream) : 0);
	bool direct_in = !needs_end && mlxk_chain_in_first(op->m_src, op->src.offset, length);
	bool direct_out = mlxk_chain_in_first(op->m_dst, op->dst.offset, room) &&
			  !(direct_in && overlaps(op, room)) &&
			  !(slot->is_piece && xform->opmod == MLXK_MMO_COMPRESS);
	size_t output_at = direct_in ? 0 : RTE_CACHE_LINE_ROUNDUP((size_t)gathered);
	int err;

	if (gathered > xform->max_bytes)
		return RTE_COMP_OP_STATUS_INVALID_ARGS;
	if ((direct_in &&
	     !point(&queue->base.src_mrs, op->m_src, op->src.offset, length, &wqe->gather)) ||
	    (direct_out &&
	     !point(&queue->base.dst_mrs, op->m_dst, op->dst.offset, room, &wqe->scatter)))
		err = -EFAULT;
	else
		err = get_bounce(queue, slot, output_at + (direct_out ? 0 : room));
	if (err) {
		slot->lacked_memory = err != -EAGAIN;
		return slot->lacked_memory ? RTE_COMP_OP_STATUS_ERROR : MLXK_NOT_YET;
	}
	if (!direct_in) {
		mlxk_chain_read(op->m_src, op->src.offset, length, slot->bounce.memory);
		memcpy(slot->bounce.memory + length, empty_stream, gathered - length);
		mlxk_data_seg_set(&wqe->gather, (uintptr_t)slot->bounce.memory, gathered,
				  queue->pool.lkey);
	}
	if (!direct_out) {
		slot->output = slot->bounce.memory + output_at;
		mlxk_data_seg_set(&wqe->scatter, (uintptr_t)slot->output, room, queue->pool.lkey);
	}
	return MLXK_POSTED;
}

static __rte_always_inline void set_report(struct mlxk_mmo_wqe *wqe, rte_be32_t lkey,
					   const struct mlxk_mmo_opaque *report)
{
	wqe->control2 = 0;
	wqe->opaque_lkey = lkey;
	wqe->opaque_addr = rte_cpu_to_be_64((uintptr_t)report);
}

/* Takes any operation. */
static __rte_noinline int post_one(void *opaque, uint32_t index)
{
	struct mlxk_compress_queue *queue = opaque;
	const struct mlxk_ring *ring = &queue->base.ring;
	struct mlxk_compress_slot *slot = &queue->slots[index];
	struct rte_comp_op *op = queue->base.ops[index];
	const struct mlxk_compress_xform *xform = op->private_xform;
	struct mlxk_mmo_wqe *wqe = mlxk_wqe_begin(ring->qp);
	uint32_t room;
	int result;

	if (op->op_type != RTE_COMP_OP_STATELESS || !op->m_dst)
		return RTE_COMP_OP_STATUS_INVALID_ARGS;
	room = op->m_dst->pkt_len - op->dst.offset;
	result = check_op(op, room);
	if (result != MLXK_POSTED)
		return result;
	if (slot->lacked_memory)
		return RTE_COMP_OP_STATUS_ERROR;
	if (op->flush_flag == RTE_COMP_FLUSH_FULL && !slot->is_piece) {
		slot->is_piece = true;
		queue->unusual++;
	}
	result = point_or_bounce(queue, op, RTE_MIN(room, (uint32_t)INT32_MAX), slot, wqe);
	if (result != MLXK_POSTED)
		return result;
	set_report(wqe, queue->reports.lkey, report_of(queue, ring->posted));
	/* The report holds the length too, so one completion serves a whole burst. */
	mlxk_mmo_post(ring->qp, xform->opmod, xform->control, MLXK_CTRL_CQE_ON_ERROR, ring->posted);
	return MLXK_POSTED;
}

/* Fills both segments if each side is one mbuf, apart from the other, in the memory last used. */
static __rte_always_inline bool point_usual(const struct mlxk_compress_queue *queue,
					    const struct rte_comp_op *op, struct mlxk_mmo_wqe *wqe)
{
	const struct mlxk_compress_xform *xform = op->private_xform;
	const struct rte_mbuf *from = op->m_src, *to = op->m_dst;
	uint32_t length = op->src.length, room = to->data_len - op->dst.offset;
	uintptr_t input, output;

	if (unlikely(!(xform->usual_flushes >> (op->flush_flag % 32) & 1) ||
		     length - 1 >= xform->max_bytes ||
		     !mlxk_chain_in_first(from, op->src.offset, length) ||
		     to->pkt_len != to->data_len || op->dst.offset >= to->data_len ||
		     overfills(xform, length, room)))
		return false;
	input = rte_pktmbuf_mtod_offset(from, uintptr_t, op->src.offset);
	output = rte_pktmbuf_mtod_offset(to, uintptr_t, op->dst.offset);
	if (unlikely(!mlxk_mr_range_holds(&queue->base.src_mrs.range, input, length) ||
		     !mlxk_mr_range_holds(&queue->base.dst_mrs.range, output, room) ||
		     (input < output + room && output < input + length)))
		return false;
	mlxk_data_seg_set(&wqe->gather, input, length, queue->base.src_mrs.range.lkey);
	mlxk_data_seg_set(&wqe->scatter, output, room, queue->base.dst_mrs.range.lkey);
	return true;
}

/* Writes the same WQEs for less, up to the first operation that is unusual. Returns how many. */
static uint32_t post_run(void *opaque, uint32_t most)
{
	struct mlxk_compress_queue *queue = opaque;
	const struct mlxk_ring *ring = &queue->base.ring;
	struct mlxk_qp *qp = ring->qp;
	void *const *ops = queue->base.ops + (ring->posted & ring->mask);
	const struct mlxk_mmo_opaque *report = report_of(queue, ring->posted);
	const mlxk_seg_value ctrl = { 0, qp->qpn_ds | RTE_BE32(MLXK_SEGS_PER_BLOCK),
				      RTE_BE32(MLXK_CTRL_CQE_ON_ERROR) };
	mlxk_slot_value *slots = (mlxk_slot_value *)&qp->slots[qp->head & qp->mask];
	mlxk_slot_value slot = mlxk_slot_of(ring->posted, qp->posted + 1);
	uint32_t opcode = (uint32_t)(uint16_t)qp->head << 8 | MLXK_OPCODE_MMO;
	struct mlxk_mmo_wqe *wqe = mlxk_wqe_begin(qp);
	size_t count = 0, limit = mlxk_ring_longest_run(ring, most, 1);

	for (; count != limit; count++, wqe++, report++, opcode += 1 << 8) {
		const struct rte_comp_op *op = ops[count];
		const struct mlxk_compress_xform *xform = op->private_xform;

		if (unlikely(op->op_type != RTE_COMP_OP_STATELESS || !op->m_dst ||
			     !point_usual(queue, op, wqe)))
			break;
		set_report(wqe, queue->reports.lkey, report);
		*(mlxk_seg_value *)&wqe->ctrl = ctrl;
		wqe->ctrl.opmod_idx_opcode =
			rte_cpu_to_be_32(opcode) | rte_cpu_to_be_32((uint32_t)xform->opmod << 24);
		wqe->ctrl.imm = rte_cpu_to_be_32(xform->control);
		slots[count] = slot;
		slot += mlxk_slot_of(1, 1);
	}
	if (likely(count))
		mlxk_qp_posted_run(qp, count, count, 1);
	return count;
}

static void post_backlog(void *queue)
{
	mlxk_op_queue_post(queue, 1, post_run, post_one);
}

static __rte_always_inline uint32_t word_of(const struct mlxk_mmo_opaque *report, size_t offset)
{
	return rte_be_to_cpu_32(*(const rte_be32_t *)RTE_PTR_ADD(report, offset));
}

static __rte_noinline void set_failed(struct mlxk_compress_queue *queue, struct rte_comp_op *op,
				      enum rte_comp_op_status status)
{
	op->status = status;
	op->consumed = 0;
	op->produced = 0;
	queue->base.errors++;
}

static __rte_always_inline void succeed(struct mlxk_compress_queue *queue,
					const struct mlxk_mmo_opaque *report,
					struct rte_comp_op *op, bool is_piece)
{
	const struct mlxk_compress_xform *xform = op->private_xform;

	op->status = RTE_COMP_OP_STATUS_SUCCESS;
	op->consumed = op->src.length;
	op->produced = rte_be_to_cpu_32(report->scattered);
	op->output_chksum =
		((uint64_t)word_of(report, xform->high_at) << 32 | word_of(report, xform->low_at)) &
		xform->checksum_mask;
	/* If the engine claims more than it had room for, none of it can be trusted. */
	if (unlikely(op->produced > op->m_dst->pkt_len - op->dst.offset))
		set_failed(queue, op, RTE_COMP_OP_STATUS_ERROR);
	else if (unlikely(op->input_chksum) || is_piece)
		mlxk_compress_carry_checksum(op);
}

static void copy_output(struct mlxk_compress_queue *queue, const struct mlxk_compress_slot *slot,
			struct rte_comp_op *op)
{
	const struct mlxk_compress_xform *xform = op->private_xform;
	uint32_t room = RTE_MIN(op->m_dst->pkt_len - op->dst.offset, (uint32_t)INT32_MAX);
	enum rte_comp_op_status status = RTE_COMP_OP_STATUS_SUCCESS;

	if (slot->is_piece && xform->opmod == MLXK_MMO_COMPRESS)
		status = mlxk_compress_reopen(slot->output, &op->produced, room);
	if (status == RTE_COMP_OP_STATUS_SUCCESS)
		mlxk_chain_write(op->m_dst, op->dst.offset, op->produced, slot->output);
	else
		set_failed(queue, op, status);
}

static void fail(struct mlxk_compress_queue *queue, struct rte_comp_op *op,
		 struct mlxk_outcome outcome)
{
	const uint32_t out_of_space = (uint32_t)MLXK_MMO_OUT_OF_SPACE << 24 |
				      MLXK_VENDOR_SYNDROME_MMO << 8 |
				      MLXK_SYNDROME_LOCAL_QP_OPERATION;

	op->consumed = 0;
	if (outcome.state == MLXK_OP_REFUSED) {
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
		mlxk_compress_carry_checksum(op);
		return;
	}
	op->produced = 0;
	queue->base.errors++;
}

/* The operation at `tail`, while any of those in the ring has failed or is unusual. */
static struct rte_comp_op *take_unusual(struct mlxk_compress_queue *queue)
{
	uint32_t index = queue->base.ring.tail;
	struct mlxk_compress_slot *slot = &queue->slots[index & queue->base.ring.mask];
	struct rte_comp_op *op = queue->base.ops[index & queue->base.ring.mask];
	struct mlxk_outcome outcome = mlxk_ring_take(&queue->base.ring);

	if (outcome.state == MLXK_OP_DONE) {
		succeed(queue, report_of(queue, index), op, slot->is_piece);
		if (slot->output && op->status == RTE_COMP_OP_STATUS_SUCCESS)
			copy_output(queue, slot, op);
	} else {
		fail(queue, op, outcome);
	}
	queue->unusual -= slot->is_piece + (slot->bounce.memory != NULL);
	mlxk_bounce_put(&queue->pool, &slot->bounce);
	*slot = (struct mlxk_compress_slot){ 0 };
	return op;
}

static void take(void *opaque, void *taken, uint32_t count)
{
	struct mlxk_compress_queue *queue = opaque;
	struct mlxk_ring *ring = &queue->base.ring;
	struct rte_comp_op **ops = taken;

	if (likely(!ring->failures && !queue->unusual)) {
		const struct mlxk_mmo_opaque *reports = report_of(queue, 0);
		void *const *kept = queue->base.ops;
		const uint32_t tail = ring->tail, mask = ring->mask;

		for (uint32_t i = 0; i < count; i++) {
			size_t position = (tail + i) & mask;

			ops[i] = kept[position];
			succeed(queue, reports + position, ops[i], false);
		}
		ring->tail += count;
	} else {
		for (uint32_t i = 0; i < count; i++)
			ops[i] = take_unusual(queue);
	}
}

uint16_t mlxk_compress_enqueue(void *queue, struct rte_comp_op **ops, uint16_t count)
{
	return mlxk_op_queue_enqueue(queue, ops, count, post_backlog);
}

uint16_t mlxk_compress_dequeue(void *queue, struct rte_comp_op **ops, uint16_t room)
{
	return mlxk_op_queue_dequeue(queue, ops, room, take, post_backlog);
}

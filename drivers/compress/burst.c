/* SPDX-License-Identifier: BSD-3-Clause */
/* Posts operations to the engines, and hands back their results. */

#include "common/offload/sgl.h"
#include "drivers/common/chain.h"
#include "drivers/compress/compress.h"

/* More operations than this wait in the ring. A deeper queue pair would not stay in the cache. */
#define MAX_REQUESTS 256u
#define PREFETCHED_WQES 8
#define OUT_OF_SPACE_SYNDROMES                                                   \
	((uint32_t)MLXK_MMO_OUT_OF_SPACE << 24 | MLXK_VENDOR_SYNDROME_MMO << 8 | \
	 MLXK_SYNDROME_LOCAL_QP_OPERATION)

struct slot {
	struct mlxk_bounce bounce;
	uint8_t *output; /* In the bounce buffer, unless the engine writes to the destination. */
	/* If it is posted again it may take no bounce buffer: later operations have theirs. */
	bool lacked_memory;
	uint32_t lacked_at; /* Which operation that was: finish_run() clears no slot. */
};

struct queue {
	struct mlxk_op_queue base; /* Only one that meets a chain registers bounce buffers. */
	struct mlxk_bounce_pool reports; /* One for each slot. */
};

/* What deflate makes of nothing: one final block, with only its end. */
static const uint8_t empty_stream[] = { 0x03, 0x00 };
/* The same with a full flush: one stored block. */
static const uint8_t empty_piece[] = { 0x00, 0x00, 0x00, 0xff, 0xff };

static int queue_open(void *opaque, uint32_t operations)
{
	const struct mlxk_ring_attr attr = { operations, RTE_MIN(operations, MAX_REQUESTS),
					     .engines = true };
	struct queue *queue = opaque;
	const struct mlxk_adapter *adapter = queue->base.device->adapter;
	int err = mlxk_op_queue_create(adapter, attr, &queue->base);

	if (err)
		return err;
	return mlxk_bounce_pool_create(adapter->dev, operations * sizeof(struct mlxk_mmo_opaque),
				       &queue->reports);
}

static int queue_close(void *queue)
{
	return mlxk_bounce_pool_destroy(&((struct queue *)queue)->reports);
}

static __rte_always_inline bool is_piece(const struct rte_comp_op *op)
{
	return op->flush_flag == RTE_COMP_FLUSH_FULL;
}

static __rte_always_inline struct mlxk_mmo_opaque *report_of(const struct queue *queue,
							     uint32_t index)
{
	return (struct mlxk_mmo_opaque *)queue->reports.memory + index;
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

/* The copy engine is not known to stop at the destination's end. */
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
	uint32_t needed = 0;

	if (xform->opmod == MLXK_MMO_COMPRESS)
		needed = is_piece(op) ? sizeof(empty_piece) : sizeof(empty_stream);
	if (op->src.length || room < needed)
		return RTE_COMP_OP_STATUS_OUT_OF_SPACE_TERMINATED;
	if (xform->opmod == MLXK_MMO_DECOMPRESS)
		return RTE_COMP_OP_STATUS_ERROR;
	if (needed)
		mlxk_chain_write(op->m_dst, op->dst.offset, needed,
				 is_piece(op) ? empty_piece : empty_stream);
	op->consumed = 0;
	op->produced = needed;
	op->output_chksum = xform->empty_checksum;
	mlxk_compress_carry_checksum(op);
	return RTE_COMP_OP_STATUS_SUCCESS;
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
static int point_or_bounce(struct mlxk_op_queue *queue, const struct rte_comp_op *op, uint32_t room,
			   struct slot *slot, struct mlxk_mmo_wqe *wqe)
{
	const struct mlxk_compress_xform *xform = op->private_xform;
	/* The engine takes only a deflate stream that ends. */
	bool needs_end = is_piece(op) && xform->opmod == MLXK_MMO_DECOMPRESS &&
			 !(xform->control & MLXK_LZ4) && mlxk_compress_ends_in_flush(op);
	uint32_t length = op->src.length,
		 gathered = length + (needs_end ? sizeof(empty_stream) : 0);
	bool direct_in = !needs_end && mlxk_chain_in_first(op->m_src, op->src.offset, length);
	bool direct_out = mlxk_chain_in_first(op->m_dst, op->dst.offset, room) &&
			  !(direct_in && overlaps(op, room)) &&
			  !(is_piece(op) && xform->opmod == MLXK_MMO_COMPRESS);
	size_t output_at = direct_in ? 0 : RTE_CACHE_LINE_ROUNDUP((size_t)gathered);
	int err;

	if (gathered > xform->max_bytes)
		return RTE_COMP_OP_STATUS_INVALID_ARGS;
	if ((direct_in &&
	     !point(&queue->src_mrs, op->m_src, op->src.offset, length, &wqe->gather)) ||
	    (direct_out && !point(&queue->dst_mrs, op->m_dst, op->dst.offset, room, &wqe->scatter)))
		err = -EFAULT;
	else
		err = mlxk_bounce_get(&queue->pool,
				      RTE_CACHE_LINE_ROUNDUP(output_at + (direct_out ? 0 : room)),
				      &slot->bounce);
	if (err) {
		slot->lacked_memory = err != -EAGAIN;
		slot->lacked_at = queue->ring.posted;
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

/* Takes any operation. */
static __rte_noinline int post_one(void *opaque, uint32_t index)
{
	struct queue *queue = opaque;
	const struct mlxk_ring *ring = &queue->base.ring;
	struct slot *slot = (struct slot *)queue->base.slots + index;
	struct rte_comp_op *op = queue->base.ops[index];
	const struct mlxk_compress_xform *xform = op->private_xform;
	struct mlxk_mmo_wqe *wqe = mlxk_wqe_begin(ring->qp);
	uint32_t room;
	int result;

	op->produced = 0; /* Not for finish_run(). */
	if (op->op_type != RTE_COMP_OP_STATELESS || !op->m_dst)
		return RTE_COMP_OP_STATUS_INVALID_ARGS;
	room = op->m_dst->pkt_len - op->dst.offset;
	result = check_op(op, room);
	if (result != MLXK_POSTED)
		return result;
	if (slot->lacked_memory && slot->lacked_at == ring->posted)
		return RTE_COMP_OP_STATUS_ERROR;
	result = point_or_bounce(&queue->base, op, RTE_MIN(room, (uint32_t)INT32_MAX), slot, wqe);
	if (result != MLXK_POSTED)
		return result;
	wqe->control2 = 0;
	wqe->opaque_lkey = queue->reports.lkey;
	wqe->opaque_addr = rte_cpu_to_be_64((uintptr_t)report_of(queue, index));
	/* The report holds the length too, so one completion serves a whole burst. */
	mlxk_mmo_post(ring->qp, xform->opmod, xform->control, MLXK_CTRL_CQE_ON_ERROR, ring->posted);
	return MLXK_POSTED;
}

/* A segment as two numbers, which can be counted up. */
typedef uint64_t halves __attribute__((vector_size(MLXK_SEG_BYTES)));

static __rte_always_inline mlxk_seg_value big_endian(halves value)
{
	typedef uint8_t bytes __attribute__((vector_size(MLXK_SEG_BYTES)));

	if (RTE_BYTE_ORDER == RTE_BIG_ENDIAN)
		return (mlxk_seg_value)value;
	return (mlxk_seg_value)__builtin_shufflevector((bytes)value, (bytes)value, 7, 6, 5, 4, 3, 2,
						       1, 0, 15, 14, 13, 12, 11, 10, 9, 8);
}

struct span {
	uintptr_t start;
	uintptr_t end;
};

static __rte_always_inline struct span span_of(const struct rte_mbuf *mbuf, uint32_t offset,
					       size_t bytes)
{
	uintptr_t start = rte_pktmbuf_mtod_offset(mbuf, uintptr_t, offset);

	return (struct span){ start, start + bytes };
}

static __rte_always_inline bool is_within(struct span span, const struct mlxk_mr_range *range)
{
	return likely(span.start >= range->start) && likely(span.end <= range->end);
}

/*
 * Points both segments at the buffers, if each is one mbuf, apart from the other, in the memory
 * last used. Until the operation is finished, `produced` is then the most that it may become.
 */
static __rte_always_inline bool point_usual(const struct queue *queue, struct rte_comp_op *op,
					    const struct mlxk_compress_xform *xform,
					    struct mlxk_mmo_wqe *wqe)
{
	const struct rte_mbuf *to = op->m_dst;
	struct span input, output;
	size_t length, room;

	if (unlikely(!to) || unlikely(!(xform->usual_flushes >> (op->flush_flag % 32) & 1)))
		return false;
	op->consumed = length = op->src.length;
	if (unlikely(!length) || unlikely(!mlxk_chain_in_first(op->m_src, op->src.offset, length)))
		return false;
	input = span_of(op->m_src, op->src.offset, length);
	wqe->gather.addr = rte_cpu_to_be_64(input.start);
	if (unlikely(!is_within(input, &queue->base.src_mrs.range)) ||
	    unlikely(to->pkt_len != to->data_len) || unlikely(op->dst.offset >= to->pkt_len))
		return false;
	op->produced = room = to->pkt_len - op->dst.offset;
	if (overfills(xform, length, room))
		return false;
	wqe->gather.byte_count = rte_cpu_to_be_32(length);
	output = span_of(to, op->dst.offset, room);
	if (unlikely(!is_within(output, &queue->base.dst_mrs.range)) ||
	    unlikely(input.start < output.end && output.start < input.end))
		return false;
	wqe->scatter.byte_count = rte_cpu_to_be_32(room);
	wqe->scatter.addr = rte_cpu_to_be_64(output.start);
	return true;
}

/* Writes the same WQEs as post_one(), for less. What counts from one to the next is in vectors. */
static __rte_always_inline size_t write_wqes(void *opaque, size_t index, void *const *ops,
					     size_t limit)
{
	struct queue *queue = opaque;
	struct mlxk_qp *qp = queue->base.ring.qp;
	const mlxk_seg_value gather = { 0, queue->base.src_mrs.range.lkey };
	const mlxk_seg_value scatter = { 0, queue->base.dst_mrs.range.lkey };
	halves ctrl = { (uint64_t)(uint16_t)qp->head << 40 | rte_be_to_cpu_32(qp->qpn_ds) |
				MLXK_SEGS_PER_BLOCK,
			(uint64_t)MLXK_CTRL_CQE_ON_ERROR << 32 };
	halves report = { rte_be_to_cpu_32(queue->reports.lkey),
			  (uintptr_t)report_of(queue, index) };
	mlxk_slot_value *slots = (mlxk_slot_value *)&qp->slots[qp->head & qp->mask];
	mlxk_slot_value slot = mlxk_slot_of(queue->base.ring.posted, qp->posted + 1);
	mlxk_seg_value *segs = mlxk_wqe_begin(qp);
	void *const *next = ops;

	do {
		struct rte_comp_op *op = *next;
		const struct mlxk_compress_xform *xform = op->private_xform;

		if (unlikely(op->op_type != RTE_COMP_OP_STATELESS))
			break;
		/* The doorbell waits for the stores to these lines, which are a whole lap old. */
		rte_prefetch0_write(segs + (size_t)PREFETCHED_WQES * MLXK_SEGS_PER_BLOCK);
		segs[0] = big_endian(ctrl) | xform->ctrl;
		segs[1] = big_endian(report);
		segs[2] = gather;
		segs[3] = scatter;
		if (unlikely(!point_usual(queue, op, xform, (struct mlxk_mmo_wqe *)segs)))
			break;
		*slots++ = slot;
		slot += mlxk_slot_of(1, 1);
		ctrl += (halves){ UINT64_C(1) << 40 };
		report += (halves){ 0, sizeof(struct mlxk_mmo_opaque) };
		segs += MLXK_SEGS_PER_BLOCK;
	} while (++next != ops + limit);
	memmove(queue->base.ops + index, ops, (next - ops) * sizeof(*ops));
	return next - ops;
}

static const struct mlxk_run_class run = { 1, 1, 1, write_wqes };

static uint32_t post_run(void *queue, uint32_t most)
{
	return mlxk_run_post(queue, run, most);
}

static void post_backlog(void *queue)
{
	mlxk_op_queue_post(queue, 1, post_run, post_one);
}

static __rte_always_inline void take_results(const struct mlxk_mmo_opaque *report,
					     uint32_t produced, struct rte_comp_op *op)
{
	const struct mlxk_compress_xform *xform = op->private_xform;
	uint64_t words;

	memcpy(&words, RTE_PTR_ADD(report, xform->checksum_at), sizeof(words));
	words = rte_be_to_cpu_64(words);
	op->output_chksum = (words << 32 | words >> 32) & xform->checksum_mask;
	op->produced = produced;
}

static enum rte_comp_op_status read_report(const struct mlxk_mmo_opaque *report,
					   struct rte_comp_op *op)
{
	op->consumed = op->src.length;
	take_results(report, rte_be_to_cpu_32(report->scattered), op);
	/* If the engine claims more than it had room for, none of it can be trusted. */
	if (op->produced > op->m_dst->pkt_len - op->dst.offset)
		return RTE_COMP_OP_STATUS_ERROR;
	if (op->input_chksum || is_piece(op))
		mlxk_compress_carry_checksum(op);
	return RTE_COMP_OP_STATUS_SUCCESS;
}

static enum rte_comp_op_status copy_output(uint8_t *output, struct rte_comp_op *op)
{
	const struct mlxk_compress_xform *xform = op->private_xform;
	uint32_t room = RTE_MIN(op->m_dst->pkt_len - op->dst.offset, (uint32_t)INT32_MAX);
	enum rte_comp_op_status status = RTE_COMP_OP_STATUS_SUCCESS;

	if (is_piece(op) && xform->opmod == MLXK_MMO_COMPRESS)
		status = mlxk_compress_reopen(output, &op->produced, room);
	if (status == RTE_COMP_OP_STATUS_SUCCESS)
		mlxk_chain_write(op->m_dst, op->dst.offset, op->produced, output);
	return status;
}

static bool finish(void *opaque, uint32_t index, struct mlxk_outcome outcome)
{
	struct queue *queue = opaque;
	struct slot *slot = (struct slot *)queue->base.slots + index;
	struct rte_comp_op *op = queue->base.ops[index];
	enum rte_comp_op_status status;

	if (outcome.state == MLXK_OP_DONE) {
		status = read_report(report_of(queue, index), op);
		if (slot->output && status == RTE_COMP_OP_STATUS_SUCCESS)
			status = copy_output(slot->output, op);
	} else if (outcome.state == MLXK_OP_REFUSED) {
		status = outcome.reason;
	} else {
		status = outcome.syndromes == OUT_OF_SPACE_SYNDROMES ?
				 RTE_COMP_OP_STATUS_OUT_OF_SPACE_TERMINATED :
				 RTE_COMP_OP_STATUS_ERROR;
		op->debug_status = outcome.syndromes;
	}
	mlxk_bounce_put(&queue->base.pool, &slot->bounce);
	*slot = (struct slot){ 0 };
	op->status = status;
	if (status != RTE_COMP_OP_STATUS_SUCCESS)
		op->consumed = op->produced = 0;
	return status == RTE_COMP_OP_STATUS_SUCCESS;
}

static __rte_always_inline size_t finish_run(void *opaque, size_t index, void **ops, size_t limit)
{
	const struct queue *queue = opaque;
	const struct mlxk_mmo_opaque *report = report_of(queue, index);
	void *const *kept = queue->base.ops + index;
	size_t count = 0;

	do {
		struct rte_comp_op *op = ops[count] = kept[count];
		uint32_t produced = rte_be_to_cpu_32(report->scattered);

		if (unlikely(produced - 1 >= op->produced || op->input_chksum))
			break;
		take_results(report++, produced, op);
		op->status = RTE_COMP_OP_STATUS_SUCCESS;
	} while (++count != limit);
	return count;
}

uint16_t mlxk_compress_enqueue(void *queue, struct rte_comp_op **ops, uint16_t offered)
{
	return mlxk_enqueue(queue, run, (void **)ops, offered);
}

uint16_t mlxk_compress_dequeue(void *queue, struct rte_comp_op **ops, uint16_t room)
{
	return mlxk_dequeue(queue, finish_run, (void **)ops, room);
}

const struct mlxk_op_class mlxk_compress_queues = {
	.name = "compress",
	.queue_bytes = sizeof(struct queue),
	.slot_bytes = sizeof(struct slot),
	.open = queue_open,
	.close = queue_close,
	.post = post_backlog,
	.finish = finish,
	.finish_run = finish_run,
};

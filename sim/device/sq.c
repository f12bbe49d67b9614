/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates and modifies SQs, checks their doorbells and walks their rings. */
#include "sim/device/sq.h"

#include <time.h>

#include "sim/device/bus.h"
#include "sim/device/port.h"

/* Frames that a queue may send before the others get their turn. */
#define TURN_FRAMES 128
#define DOORBELL_GRACE_MS 2000
#define SIZE_MASK 0x3f
/* Fence, completion mode and solicited event. */
#define CTRL_KNOWN_FLAGS 0xee

static uint16_t read_record(const struct sim_sq *sq)
{
	return be32toh(__atomic_load_n(&sim_wq_record(&sq->wq)->tx_blocks, __ATOMIC_ACQUIRE));
}

/*
 * A doorbell may name a WQE that is already done: a doorbell for another SQ on this UAR also makes
 * us read this SQ's record.
 */
static void check_doorbell(const struct sim_sq *sq, const uint32_t *value)
{
	const struct sim_wq *wq = &sq->wq;
	uint16_t index = be32toh(value[0]) >> 8;
	uint16_t age = wq->done - index;

	if ((uint16_t)(index - wq->done) < (uint16_t)(wq->posted - wq->done)) {
		if (memcmp(value, sim_wq_entry(wq, index), 2 * sizeof(*value)) != 0)
			sim_violation(SIM_RULE_DOORBELL_VALUE, &wq->object, NULL,
				      "its doorbell %08x %08x is not what block %#x starts with",
				      be32toh(value[0]), be32toh(value[1]), index);
	} else if (!age || age > wq->size + SIM_MAX_WQE_BLOCKS) {
		sim_violation(SIM_RULE_DOORBELL_EARLY, &wq->object, NULL,
			      "its doorbell names block %#x while its record stands at %#x", index,
			      wq->posted);
	}
}

void sim_sq_rung(struct sim_object *object, const uint32_t *value)
{
	struct sim_sq *sq = (struct sim_sq *)object;
	struct sim_wq *wq = &sq->wq;
	uint16_t record;

	if (wq->state == MLXK_QUEUE_RESET && value)
		sim_violation(SIM_RULE_DOORBELL_QUEUE, object, NULL, "it was rung while in reset");
	if (wq->state == MLXK_QUEUE_RESET || !sim_ring_is_mapped(&wq->ring))
		return;
	/* After a fatal event, rdma-core posts STEs without waiting for room (dr_send.c). */
	if (object->type == SIM_TYPE_qp && object->adapter->live[SIM_TYPE_sw_icm] &&
	    !sim_adapter_is_alive(object->adapter))
		return;
	record = read_record(sq);
	/* A WQEBB counts as free only once a CQE has told the driver so, even if it was sent. */
	if ((uint16_t)(record - sq->reported) > wq->size ||
	    (uint16_t)(record - sq->reported) < (uint16_t)(wq->posted - sq->reported)) {
		sim_violation(SIM_RULE_RING_OVERRUN, object, NULL,
			      "its record went from %#x to %#x, with %u blocks and %#x completed",
			      wq->posted, record, wq->size, sq->reported);
		sq->unrung = record;
		return;
	}
	sq->unrung = wq->posted = record;
	if (value)
		check_doorbell(sq, value);
}

void sim_sq_check_rung(struct sim_sq *sq)
{
	uint16_t record = read_record(sq);

	/* Another thread may stand between its two stores, as when rdma-core writes a rule. */
	for (int ms = 0; record != sq->unrung && ms < DOORBELL_GRACE_MS; ms++) {
		nanosleep(&(struct timespec){ .tv_nsec = SIM_NS_PER_S / 1000 }, NULL);
		sim_uars_poll(sq->wq.object.adapter);
		record = read_record(sq);
	}
	if (record == sq->unrung)
		return;
	sq->unrung = record;
	sim_violation(SIM_RULE_DOORBELL_MISSING, &sq->wq.object, NULL,
		      "its record went from %#x to %#x with no store to the UAR", sq->wq.posted,
		      record);
}

unsigned int sim_sq_fetch(struct sim_sq *sq, struct sim_send *send)
{
	const struct sim_wq *wq = &sq->wq;
	unsigned int pending = (uint16_t)(wq->posted - wq->done);
	unsigned int blocks;

	memcpy(send->bytes, sim_wq_entry(wq, wq->done), MLXK_BLOCK_BYTES);
	send->sq = sq;
	send->frames = 0;
	send->frame_bytes = 0;
	send->opcode = be32toh(send->ctrl.opmod_idx_opcode) & UINT8_MAX;
	send->size = (size_t)(be32toh(send->ctrl.qpn_ds) & SIZE_MASK) * MLXK_SEG_BYTES;
	blocks = howmany(MIN(send->size, sizeof(send->bytes)), MLXK_BLOCK_BYTES);
	blocks = MAX(MIN(blocks, pending), 1);
	for (size_t i = 1; i < blocks; i++)
		memcpy(send->bytes + i * MLXK_BLOCK_BYTES, sim_wq_entry(wq, wq->done + i),
		       MLXK_BLOCK_BYTES);
	send->entry = sim_entry(
		&wq->object, wq->object.type == SIM_TYPE_qp ? SIM_TRACE_QP_WQE : SIM_TRACE_SEND_WQE,
		wq->done, send->bytes,
		MAX(MIN(send->size, (size_t)blocks * MLXK_BLOCK_BYTES), MLXK_SEG_BYTES));
	sim_trace(&send->entry);
	sim_bus_read(wq->object.adapter, (size_t)blocks * MLXK_BLOCK_BYTES);
	return blocks;
}

int sim_sq_check_control(struct sim_send *send, size_t max_segments, bool has_operands)
{
	const struct sim_wq *wq = &send->sq->wq;
	const struct mlxk_ctrl_seg *ctrl = &send->ctrl;
	size_t limit = MIN(max_segments * MLXK_SEG_BYTES, wq->object.adapter->model.max_wqe_sz_sq);
	uint32_t first = be32toh(ctrl->opmod_idx_opcode);
	uint32_t second = be32toh(ctrl->qpn_ds);

	if ((uint16_t)(first >> 8) != wq->done)
		return sim_send_violation(send, WQE_INDEX, "the WQE at %#x says %#x", wq->done,
					  (uint16_t)(first >> 8));
	if (second >> 8 != wq->object.id)
		return sim_send_violation(send, WQE_QUEUE, "the WQE names queue %#x", second >> 8);
	if ((!has_operands && (first >> 24 || ctrl->imm)) || second & UINT8_MAX & ~SIZE_MASK ||
	    ctrl->signature || ctrl->reserved[0] || ctrl->reserved[1] ||
	    ctrl->flags & ~CTRL_KNOWN_FLAGS)
		return sim_send_violation(send, WQE_RESERVED, "one is set in the control segment");
	if (!send->size || send->size > limit)
		return sim_send_violation(send, WQE_SIZE, "it has %zu bytes; the limit is %zu",
					  send->size, limit);
	if (send->size > send->entry.size)
		return sim_send_violation(send, DOORBELL_EARLY,
					  "the record, %#x, ends inside the WQE", wq->posted);
	return 0;
}

static void complete(struct sim_sq *sq, unsigned int opcode, uint16_t index)
{
	struct sim_wq *wq = &sq->wq;
	const struct mlxk_cqe cqe = {
		.user_index = wq->user_index,
		.timestamp = htobe64(sim_clock_stamp(wq->object.adapter, wq->real_time)),
		.sop_drop_qpn = htobe32(opcode << 24 | wq->object.id),
		.wqe_counter = htobe16(index),
		.op_own = MLXK_CQE_TX << MLXK_CQE_OPCODE_SHIFT,
	};

	sim_cq_complete(wq->cq, &cqe);
}

/* For late_completions: each waits until the queue has sent SIM_LATE_FRAMES more. */
static void complete_late(struct sim_sq *sq, const struct sim_send *send, bool signalled)
{
	const bool waits = sq->wq.object.adapter->completes_late;

	sq->late_frames += send->frames;
	if (signalled)
		sq->late[sq->late_count++] =
			(struct sim_late){ sq->late_frames, sq->wq.done, send->opcode };
	while (sq->late_count && (!waits || sq->late_count == SIM_COUNT(sq->late) ||
				  sq->late_frames - sq->late->frames >= SIM_LATE_FRAMES)) {
		complete(sq, sq->late->opcode, sq->late->index);
		memmove(sq->late, sq->late + 1, --sq->late_count * sizeof(*sq->late));
	}
}

/* Returns whether the WQE got a completion. */
static bool run(struct sim_sq *sq, struct sim_send *send)
{
	unsigned int mode = send->ctrl.flags & MLXK_CTRL_CQE_MASK;
	int syndrome;

	if (sq->wq.state == MLXK_QUEUE_ERROR) {
		if (!sq->wq.flushes || mode == MLXK_CTRL_CQE_ON_FIRST_ERROR)
			return false;
		sim_wq_complete_error(&sq->wq, MLXK_SYNDROME_FLUSHED, send->opcode);
		return true;
	}
	syndrome =
		sim_sq_check_control(send, MLXK_ETH_WQE_MAX_SEGS, send->opcode == MLXK_OPCODE_WAIT);
	if (!syndrome && sim_fault_hits(SIM_FAULT_tx))
		syndrome = MLXK_SYNDROME_LOCAL_PROTECTION;
	if (!syndrome)
		syndrome = sim_send_execute(send);
	if (syndrome) {
		sim_wq_fail(&sq->wq);
		sim_wq_complete_error(&sq->wq, syndrome, send->opcode);
	} else if (sq->wq.object.adapter->completes_late || sq->late_count) {
		complete_late(sq, send, mode & MLXK_CTRL_CQE_ALWAYS);
	} else if (mode & MLXK_CTRL_CQE_ALWAYS) {
		complete(sq, send->opcode, sq->wq.done);
	}
	return syndrome || mode & MLXK_CTRL_CQE_ALWAYS;
}

/* A queue in error is flushed at once. */
static bool is_held(struct sim_sq *sq)
{
	return (sq->wait_mask || sq->kbps) && sq->wq.state == MLXK_QUEUE_READY &&
	       sim_sq_is_held(sq);
}

static unsigned int serve(struct sim_object *object)
{
	struct sim_sq *sq = (struct sim_sq *)object;
	struct sim_wq *wq = &sq->wq;
	unsigned int wqes = 0, frames = 0;
	struct sim_send send;

	if (wq->state == MLXK_QUEUE_RESET || !sim_ring_is_mapped(&wq->ring))
		return 0;
	if (sim_engine_is_stepping())
		sim_sq_check_rung(sq);
	while (wq->done != wq->posted && frames < TURN_FRAMES && !is_held(sq) &&
	       sim_queue_moves(object, wq->state == MLXK_QUEUE_ERROR) &&
	       sim_port_can_send(object->adapter)) {
		unsigned int blocks = sim_sq_fetch(sq, &send);
		bool flushed = wq->state == MLXK_QUEUE_ERROR;

		if (run(sq, &send))
			sq->reported = wq->done + blocks;
		wq->done += blocks;
		frames += send.frames;
		if (sq->kbps)
			sim_sq_charge(sq, send.frame_bytes);
		wqes++;
		if (!flushed)
			sim_inject_due_events(object->adapter, object, SIM_FAULT_tx);
	}
	return wqes;
}

static int set_features(struct sim_command *command, struct sim_sq *sq)
{
	const struct sim_model *model = &command->adapter->model;
	const uint8_t *wq = MLXK_ADDR(sqc, sq->context, wq);
	unsigned int min_inline = MLXK_GET(sqc, sq->context, min_wqe_inline_mode);

	if (!sim_uid_has_raw_tx(command->uid)) {
		command->excused = true;
		return sim_bad_parameter(command, "the context was opened without CAP_NET_RAW");
	}
	if (MLXK_GET(wq, wq, wq_type) != MLXK_WQ_CYCLIC ||
	    MLXK_GET(wq, wq, log_wq_stride) != MLXK_LOG_BLOCK_BYTES)
		return sim_bad_parameter(command, "an SQ is a cyclic ring of 64-byte blocks");
	if (MLXK_GET(sqc, sq->context, tis_lst_sz) != 1)
		return sim_bad_parameter(command, "an SQ has one TIS");
	if (min_inline > MLXK_INLINE_TCP_UDP)
		return sim_bad_parameter(command, "inline mode %u is not offered", min_inline);
	sq->min_inline = MAX(min_inline, model->min_inline);
	sq->allows_swp = MLXK_GET(sqc, sq->context, allow_swp);
	if (sq->allows_swp && !model->swp)
		return sim_bad_parameter(command, "the software parser is not offered");
	return 0;
}

static int create_sq(struct sim_command *command)
{
	const uint8_t *sqc = MLXK_ADDR(create_sq_in, command->in, ctx);
	struct sim_sq *sq = sim_object_new(command, SIM_TYPE_sq);

	if (!sq)
		return command->status;
	sim_object_keep_context(&sq->wq.object, sq->context, sqc, sizeof(sq->context));
	if (set_features(command, sq) || sim_sq_set_rate(command, sq, sqc) ||
	    sim_wq_init(command, &sq->wq, SIM_WQ_SETTINGS(sqc, sqc, SIM_LOCAL_READ)) ||
	    !sim_object_use(command, SIM_TYPE_tis, MLXK_GET(sqc, sqc, tis_num_0)) ||
	    sim_doorbell_attach(command, MLXK_GET(wq, MLXK_ADDR(sqc, sqc, wq), uar_page),
				SIM_DOORBELL_SEND, &sq->doorbell, sim_sq_rung))
		return command->status;
	MLXK_SET(create_sq_out, command->out, sqn, sq->wq.object.id);
	return 0;
}

static int modify_sq(struct sim_command *command)
{
	const uint8_t *in = command->in;
	struct sim_sq *sq = sim_object_get(command, SIM_TYPE_sq, MLXK_GET(modify_sq_in, in, sqn));
	const uint8_t *sqc = MLXK_ADDR(modify_sq_in, in, ctx);
	uint64_t fields = MLXK_GET(modify_sq_in, in, modify_bitmask);
	unsigned int to = MLXK_GET(sqc, sqc, state);

	if (!sq || sim_wq_check_change(command, &sq->wq, MLXK_GET(modify_sq_in, in, sq_state), to))
		return command->status;
	if (fields & ~(uint64_t)MLXK_MODIFY_SQ_RATE_LIMIT || (fields && to != MLXK_QUEUE_READY))
		return sim_bad_parameter(command, "modify_bitmask names what cannot be changed");
	if (fields && sim_sq_set_rate(command, sq, sqc))
		return command->status;
	if (sq->wq.state == MLXK_QUEUE_RESET) {
		sq->wait_mask = 0;
		sq->late_count = sq->reported = sq->unrung = 0;
		/*
		 * Drivers may leave a stale doorbell record, which a card reads only when this SQ
		 * is rung. We also read it when another SQ of the UAR is rung, so clear it.
		 */
		if (sim_ring_is_mapped(&sq->wq.ring))
			sim_wq_record(&sq->wq)->tx_blocks = 0;
	}
	sim_wq_enter(&sq->wq, to);
	return 0;
}

static int query_sq(struct sim_command *command)
{
	return sim_object_query(command, SIM_TYPE_sq,
				MLXK_ADDR(query_sq_out, command->out, sq_context));
}

static void refresh_sq(struct sim_object *object)
{
	struct sim_sq *sq = (struct sim_sq *)object;

	MLXK_SET(sqc, sq->context, state, sq->wq.state);
	sim_wq_refresh(&sq->wq, MLXK_ADDR(sqc, sq->context, wq));
}

static void destroy_sq(struct sim_object *object)
{
	sim_doorbell_detach(&((struct sim_sq *)object)->doorbell);
}

static const struct sim_handler handlers[] = {
	{ MLXK_CMD_CREATE_SQ, create_sq, 0 },
	{ MLXK_CMD_MODIFY_SQ, modify_sq, 0 },
	{ MLXK_CMD_QUERY_SQ, query_sq, SIM_READS },
	{ 0 },
};

const struct sim_object_type sim_sq_class = {
	.name = "sq",
	.size = sizeof(struct sim_sq),
	.id_bits = 24,
	.log_max = 23,
	.handlers = handlers,
	.destroy_opcode = MLXK_CMD_DESTROY_SQ,
	.destroy = destroy_sq,
	.refresh = refresh_sq,
	.serve = serve,
};

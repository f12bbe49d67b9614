/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Walks a QP's send ring, and reorders its WQEs as far as a card may.
 *
 * Between two fences, sources are read before earlier WQEs have written their destinations, so a
 * driver that forgets a fence gets stale data. Mkeys and PSVs change immediately, so for them a
 * missing fence is reported as a broken rule. The fence modes are those of Linux's
 * include/linux/mlx5/qp.h.
 */
#include <stdlib.h>

#include "sim/device/rdma/qp.h"

/* WQEs that a queue pair may issue before the others get their turn. */
#define TURN_WQES 256
/* No WQE is issued while a longer message is in flight, which bounds the memory held. */
#define LONG_MESSAGE (4u << 20)

#define CLASS(name) (1u << SIM_CLASS_##name)
#define ALL_CLASSES ((1u << SIM_CLASS_COUNT) - 1)

static const struct sim_operation operations[] = {
	{ MLXK_OPCODE_NOP, SIM_CLASS_LOCAL, 1, NULL, NULL },
	{ MLXK_OPCODE_SEND, SIM_CLASS_OUTBOUND, 1, sim_send_issue, sim_respond_to_send },
	{ MLXK_OPCODE_SEND_IMMEDIATE, SIM_CLASS_OUTBOUND, 1, sim_send_issue, sim_respond_to_send },
	{ MLXK_OPCODE_SEND_INVALIDATE, SIM_CLASS_OUTBOUND, 1, sim_send_issue, sim_respond_to_send },
	{ MLXK_OPCODE_WRITE, SIM_CLASS_OUTBOUND, 2, sim_write_issue, sim_respond_to_write },
	{ MLXK_OPCODE_WRITE_IMMEDIATE, SIM_CLASS_OUTBOUND, 2, sim_write_issue,
	  sim_respond_to_write },
	{ MLXK_OPCODE_READ, SIM_CLASS_READ, 2, sim_read_issue, sim_read_retire },
	{ MLXK_OPCODE_UMR, SIM_CLASS_LOCAL, 8, sim_umr_issue, NULL },
	{ MLXK_OPCODE_SET_PSV, SIM_CLASS_LOCAL, 2, sim_set_psv_issue, NULL },
	{ MLXK_OPCODE_MMO, SIM_CLASS_MMO, 4, sim_mmo_issue, sim_mmo_retire },
};

static const struct sim_operation datagram_operations[] = {
	{ MLXK_OPCODE_NOP, SIM_CLASS_LOCAL, 1, NULL, NULL },
	{ MLXK_OPCODE_SEND, SIM_CLASS_OUTBOUND, SIM_DATAGRAM_SEGS, sim_send_issue,
	  sim_respond_to_datagram },
	{ MLXK_OPCODE_SEND_IMMEDIATE, SIM_CLASS_OUTBOUND, SIM_DATAGRAM_SEGS, sim_send_issue,
	  sim_respond_to_datagram },
};

static uint64_t last_serial;

/* 0 for no fence, and for the reserved values. */
static unsigned int classes_fenced(const struct mlxk_ctrl_seg *ctrl)
{
	switch (ctrl->flags & MLXK_CTRL_FENCE_MASK) {
	case MLXK_CTRL_FENCE_SMALL:
		return CLASS(LOCAL);
	case MLXK_CTRL_FENCE_READS:
		return CLASS(READ);
	case MLXK_CTRL_FENCE_STRONG:
		return ALL_CLASSES;
	case MLXK_CTRL_FENCE_SMALL_AND_READS: /* rdma-core's fence, also after a DMA WQE. */
		return CLASS(LOCAL) | CLASS(READ) | CLASS(MMO);
	default:
		return 0;
	}
}

/* With umr_fence=strong, only the strong fence waits for a UMR (Linux: hw/mlx5/wr.c). */
static unsigned int classes_awaited(const struct sim_qp *qp, const struct mlxk_ctrl_seg *ctrl)
{
	unsigned int classes = classes_fenced(ctrl);

	return sim_qp_model(qp)->umr_fence && classes != ALL_CLASSES ? classes & ~CLASS(LOCAL) :
								       classes;
}

static unsigned int opcode_of(const struct mlxk_ctrl_seg *ctrl)
{
	return be32toh(ctrl->opmod_idx_opcode) & UINT8_MAX;
}

/*
 * An unfenced NOP is padding. DPDK reuses its WQEBBs as soon as the WQE before it completes
 * (crypto/mlx5/mlx5_crypto.c), so a card must have read it by then.
 */
static bool is_padding(const struct mlxk_ctrl_seg *ctrl)
{
	return opcode_of(ctrl) == MLXK_OPCODE_NOP && !classes_fenced(ctrl);
}

static void settle(struct sim_qp *qp, unsigned int classes, uint64_t serial)
{
	for (int class = 0; class < SIM_CLASS_COUNT; class ++)
		if (classes & 1u << class)
			qp->settled[class] = MAX(qp->settled[class], serial);
}

void sim_work_check_after(const struct sim_work *work, const struct sim_mark *earlier,
			  const char *did, uint32_t number)
{
	if (earlier->qpn == work->mark.qpn && earlier->serial != work->mark.serial &&
	    earlier->serial > work->qp->settled[earlier->class])
		sim_violation(SIM_RULE_MISSING_FENCE, sim_qp_object(work->qp), &work->wqe.entry,
			      "it may overtake the WQE that %s %#x", did, number);
}

/* A CQE written before this doorbell counts as a fence, since the driver may have seen it. */
void sim_requester_rung(struct sim_object *object, const uint32_t *value)
{
	struct sim_qp *qp = (struct sim_qp *)object;
	uint16_t before = qp->sq.wq.posted;

	sim_sq_rung(object, value);
	if (qp->sq.wq.posted != before)
		settle(qp, ALL_CLASSES, qp->reported);
}

void sim_work_reserve(struct sim_work *work, uint32_t length)
{
	work->data = sim_resize(work->data, length);
	work->length = length;
}

static struct sim_work *work_at(struct sim_qp *qp, unsigned int index)
{
	return &qp->in_flight[index % SIM_MAX_IN_FLIGHT];
}

static void drop_oldest(struct sim_qp *qp)
{
	struct sim_work *work = work_at(qp, qp->retired++);

	free(work->data);
	work->data = NULL;
}

void sim_requester_reset(struct sim_qp *qp)
{
	while (qp->retired != qp->issued)
		drop_oldest(qp);
	sim_wq_enter(&qp->sq.wq, MLXK_QUEUE_RESET);
	qp->sq.reported = qp->sq.unrung = 0;
	settle(qp, ALL_CLASSES, last_serial);
}

static const struct sim_operation *operation_of(const struct sim_qp *qp, unsigned int opcode)
{
	const struct sim_operation *table = sim_qp_is_ud(qp) ? datagram_operations : operations;
	size_t count = sim_qp_is_ud(qp) ? SIM_COUNT(datagram_operations) : SIM_COUNT(operations);

	for (size_t i = 0; i < count; i++)
		if (table[i].opcode == opcode)
			return &table[i];
	return NULL;
}

static int start(struct sim_work *work)
{
	const struct sim_send *wqe = &work->wqe;
	int syndrome = sim_sq_check_control(&work->wqe, MLXK_WQE_MAX_SEGS, true);

	if (syndrome)
		return syndrome;
	work->operation = operation_of(work->qp, wqe->opcode);
	if (!work->operation)
		return sim_work_violation(work, WQE_CAPABILITY, "opcode %#x is not offered",
					  wqe->opcode);
	if ((wqe->ctrl.flags & MLXK_CTRL_FENCE_MASK && !classes_fenced(&wqe->ctrl)) ||
	    (be32toh(wqe->ctrl.opmod_idx_opcode) >> 24 && wqe->opcode != MLXK_OPCODE_MMO))
		return sim_work_violation(work, WQE_RESERVED, "its fence or its opmod is reserved");
	if (wqe->size < (size_t)work->operation->least_segments * MLXK_SEG_BYTES)
		return sim_work_violation(work, WQE_SIZE, "it needs at least %u segments",
					  work->operation->least_segments);
	work->mark.class = work->operation->class;
	if (sim_fault_hits(SIM_FAULT_qp))
		return MLXK_SYNDROME_LOCAL_PROTECTION;
	return work->operation->issue ? work->operation->issue(work) : 0;
}

static void issue(struct sim_qp *qp)
{
	struct sim_work *work = work_at(qp, qp->issued++);

	*work = (struct sim_work){ .qp = qp, .mark.qpn = sim_qp_object(qp)->id };
	work->blocks = sim_sq_fetch(&qp->sq, &work->wqe);
	settle(qp, classes_awaited(qp, &work->wqe.ctrl), last_serial);
	work->mark.serial = ++last_serial;
	work->status = qp->state == MLXK_QP_ERROR ? MLXK_SYNDROME_FLUSHED : start(work);
	qp->sq.wq.done += work->blocks;
	qp->has_sent = true;
}

static void enter_error(const struct sim_work *work, int syndrome)
{
	struct sim_qp *peer = sim_qp_peer(work->qp);

	if (work->engine_error && sim_qp_model(work->qp)->mmo_survives)
		return;
	if (peer && syndrome >= MLXK_SYNDROME_REMOTE_INVALID_REQUEST &&
	    syndrome <= MLXK_SYNDROME_REMOTE_OPERATION)
		sim_qp_fail(peer);
	sim_qp_fail(work->qp);
}

/* Returns whether the WQE got a completion. */
static bool conclude(const struct sim_work *work, int syndrome)
{
	unsigned int mode = work->wqe.ctrl.flags & MLXK_CTRL_CQE_MASK;

	if (!syndrome) {
		if (mode & MLXK_CTRL_CQE_ALWAYS)
			sim_qp_complete_send(work);
		return mode & MLXK_CTRL_CQE_ALWAYS;
	}
	if (syndrome != MLXK_SYNDROME_FLUSHED)
		enter_error(work, syndrome);
	else if (mode == MLXK_CTRL_CQE_ON_FIRST_ERROR)
		return false;
	sim_qp_fail_send(work, syndrome);
	return true;
}

static bool moves(struct sim_qp *qp)
{
	return sim_queue_moves(sim_qp_object(qp), qp->state == MLXK_QP_ERROR);
}

/* False if the oldest WQE must go on waiting. */
static bool retire(struct sim_qp *qp)
{
	struct sim_work *work = work_at(qp, qp->retired);
	int syndrome = qp->state == MLXK_QP_ERROR ? MLXK_SYNDROME_FLUSHED : work->status;

	if (syndrome <= 0 && work->operation->retire)
		syndrome = work->operation->retire(work);
	if (syndrome == SIM_WAIT)
		return false;
	if (conclude(work, syndrome)) {
		qp->sq.reported = work->wqe.entry.index + work->blocks;
		qp->reported = work->mark.serial;
	} else if (is_padding(&work->wqe.ctrl) && qp->sq.reported == work->wqe.entry.index) {
		qp->sq.reported += work->blocks;
	}
	drop_oldest(qp);
	if (syndrome != MLXK_SYNDROME_FLUSHED)
		sim_inject_due_events(sim_qp_object(qp)->adapter, sim_qp_object(qp), SIM_FAULT_qp);
	return true;
}

static bool is_held_back(struct sim_qp *qp, const struct mlxk_ctrl_seg *next)
{
	unsigned int awaited = classes_awaited(qp, next);

	if (is_padding(next))
		return qp->issued - qp->retired == SIM_MAX_IN_FLIGHT;
	/* The responder executes requests in order, so a READ sees what earlier ones wrote. */
	if (opcode_of(next) == MLXK_OPCODE_READ)
		awaited |= CLASS(OUTBOUND);
	for (unsigned int i = qp->retired; i != qp->issued; i++) {
		const struct sim_work *work = work_at(qp, i);

		if (work->status || work->length > LONG_MESSAGE || awaited & 1u << work->mark.class)
			return true;
	}
	/* Keep one in-flight slot for the NOP that may pad this WQE. */
	return qp->issued - qp->retired >= SIM_MAX_IN_FLIGHT - 1;
}

unsigned int sim_requester_serve(struct sim_qp *qp)
{
	struct sim_wq *wq = &qp->sq.wq;
	unsigned int first_issued = qp->issued, first_retired = qp->retired;

	if (wq->size && sim_engine_is_stepping())
		sim_sq_check_rung(&qp->sq);
	while (wq->done != wq->posted && moves(qp)) {
		const struct mlxk_ctrl_seg *next = (const void *)sim_wq_entry(wq, wq->done);

		if (qp->issued - first_issued >= TURN_WQES && !is_padding(next))
			break;
		if (!is_held_back(qp, next))
			issue(qp);
		else if (!retire(qp))
			break;
	}
	while (qp->retired != qp->issued && moves(qp) && retire(qp))
		continue;
	return qp->retired - first_retired;
}

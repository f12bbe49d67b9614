/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds the completions of a queue pair's send and receive WQEs. */
#include "sim/device/rdma/qp.h"

/* In op_own: the CQE's first 32 bytes hold the message (scatter to CQE). */
#define CQE_HOLDS_DATA 0x04
/* Where a receive completion names the sender. */
#define CQE_SENDER_OFFSET 24
#define SENDER_HAS_GRH 0x10000000

static struct mlxk_cqe good_entry(struct sim_qp *qp, const struct sim_work *work, uint8_t opcode)
{
	const struct sim_wq *wq = &qp->sq.wq;

	return (struct mlxk_cqe){
		.user_index = wq->user_index,
		.byte_cnt = htobe32(work->length),
		.timestamp = htobe64(sim_clock_stamp(wq->object.adapter, wq->real_time)),
		.sop_drop_qpn = htobe32(wq->object.id),
		.op_own = opcode << MLXK_CQE_OPCODE_SHIFT,
	};
}

static void add_data(struct mlxk_cqe *cqe, const struct sim_work *work)
{
	memcpy(cqe, work->data, work->length);
	cqe->op_own |= CQE_HOLDS_DATA;
}

void sim_qp_complete_send(const struct sim_work *work)
{
	struct mlxk_cqe cqe = good_entry(work->qp, work, MLXK_CQE_TX);
	struct sim_cq *cq = work->qp->sq.wq.cq;

	cqe.sop_drop_qpn |= htobe32(work->wqe.opcode << 24);
	cqe.wqe_counter = htobe16(work->wqe.entry.index);
	if (work->mark.class == SIM_CLASS_OUTBOUND)
		cqe.byte_cnt = 0;
	if (work->in_cqe) {
		add_data(&cqe, work);
		sim_cq_complete_exactly(cq, &cqe);
	} else {
		sim_cq_complete(cq, &cqe);
	}
	if ((work->wqe.ctrl.flags & MLXK_CTRL_CQE_MASK) == MLXK_CTRL_CQE_AND_EVENT)
		sim_cq_notify(cq, true);
}

static uint8_t receive_opcode(unsigned int wqe_opcode)
{
	switch (wqe_opcode) {
	case MLXK_OPCODE_SEND_IMMEDIATE:
		return MLXK_CQE_RX_IMMEDIATE;
	case MLXK_OPCODE_SEND_INVALIDATE:
		return MLXK_CQE_RX_INVALIDATE;
	case MLXK_OPCODE_WRITE_IMMEDIATE:
		return MLXK_CQE_RX_WRITE_IMMEDIATE;
	default:
		return MLXK_CQE_RX;
	}
}

void sim_qp_complete_receive(struct sim_qp *qp, const struct sim_work *from, bool with_data)
{
	struct mlxk_cqe cqe = good_entry(qp, from, receive_opcode(from->wqe.opcode));
	uint32_t sender = htobe32(from->mark.qpn | (sim_qp_is_ud(qp) ? SENDER_HAS_GRH : 0));

	memcpy((uint8_t *)&cqe + CQE_SENDER_OFFSET, &sender, sizeof(sender));
	cqe.wqe_counter = htobe16(sim_qp_take_receive(qp));
	if (from->wqe.opcode != MLXK_OPCODE_SEND)
		cqe.metadata = from->wqe.ctrl.imm;
	if (from->wqe.ctrl.flags & MLXK_CTRL_SOLICITED)
		cqe.op_own |= MLXK_CQE_SOLICITED;
	if (with_data)
		add_data(&cqe, from);
	sim_cq_complete_exactly(qp->rq.cq, &cqe);
}

static struct mlxk_error_cqe error_entry(const struct sim_qp *qp, uint8_t opcode, uint8_t syndrome,
					 uint16_t index)
{
	return (struct mlxk_error_cqe){
		.user_index = qp->sq.wq.user_index,
		.syndrome = syndrome,
		.opcode_qpn = htobe32(qp->sq.wq.object.id),
		.wqe_counter = htobe16(index),
		.op_own = opcode << MLXK_CQE_OPCODE_SHIFT,
	};
}

void sim_qp_fail_send(const struct sim_work *work, uint8_t syndrome)
{
	struct mlxk_error_cqe cqe =
		error_entry(work->qp, MLXK_CQE_TX_ERROR, syndrome, work->wqe.entry.index);

	cqe.opcode_qpn |= htobe32(work->wqe.opcode << 24);
	if (work->engine_error && syndrome == MLXK_SYNDROME_LOCAL_QP_OPERATION) {
		cqe.hw_syndrome = work->engine_error;
		cqe.vendor_syndrome = MLXK_VENDOR_SYNDROME_MMO;
	}
	sim_cq_complete_error(work->qp->sq.wq.cq, &cqe);
}

void sim_qp_fail_receive(struct sim_qp *qp, uint8_t syndrome)
{
	struct mlxk_error_cqe cqe =
		error_entry(qp, MLXK_CQE_RX_ERROR, syndrome, sim_qp_take_receive(qp));

	sim_cq_complete_error(qp->rq.cq, &cqe);
}

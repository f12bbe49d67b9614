/* SPDX-License-Identifier: BSD-3-Clause */
/* The responder, which is always a QP of the same port and process. */
#include "sim/device/rdma/access.h"

/* The timers are not modelled. This is long enough for a peer that is merely slow. */
#define RETRY_NS 100000000ull
#define RNR_RETRY_FOREVER 7

/* In the link with which an SRQ's WQE starts. */
#define NEXT_INDEX_OFFSET 2

bool sim_qp_receives(const struct sim_qp *qp)
{
	return qp && (qp->state == MLXK_QP_RTR || qp->state == MLXK_QP_RTS) &&
	       sim_ring_is_mapped(&qp->sq.wq.ring) &&
	       (!qp->srq || sim_ring_is_mapped(&qp->srq->ring));
}

struct sim_qp *sim_qp_peer(struct sim_qp *qp)
{
	struct sim_object *object = sim_qp_object(qp);
	const uint8_t *path = MLXK_ADDR(qpc, &qp->context[0], primary_address_path);
	struct sim_qp *peer =
		sim_object_find(object->adapter, SIM_TYPE_qp, 0, SIM_QPC(qp, remote_qpn));
	uint8_t gid[SIM_GID_BYTES];

	sim_adapter_gid(object->adapter, gid);
	if (!SIM_PATH(qp, fl) && memcmp(MLXK_ADDR(ads, path, rgid_rip), gid, sizeof(gid)) != 0)
		return NULL;
	if (!sim_qp_receives(peer) || sim_qp_is_ud(peer))
		return NULL;
	return SIM_QPC(peer, remote_qpn) == object->id &&
			       SIM_QPC(peer, next_rcv_psn) == SIM_QPC(qp, next_send_psn) ?
		       peer :
		       NULL;
}

static bool has_retries_left(struct sim_work *work, unsigned int retries)
{
	if (!work->deadline_ns)
		work->deadline_ns = sim_clock_now_ns() + retries * RETRY_NS;
	return sim_clock_now_ns() < work->deadline_ns;
}

static int wait_for_peer(struct sim_work *work)
{
	if (!SIM_PATH(work->qp, ack_timeout) ||
	    has_retries_left(work, SIM_QPC(work->qp, retry_count)))
		return SIM_WAIT;
	return sim_work_error(
		work, RETRIES_EXCEEDED,
		"no ready queue pair has this one's address, number and PSN as its peer");
}

static int wait_for_receive(struct sim_work *work)
{
	unsigned int retries = SIM_QPC(work->qp, rnr_retry);

	if (retries == RNR_RETRY_FOREVER || has_retries_left(work, retries))
		return SIM_WAIT;
	return sim_work_error(work, RNR_RETRIES_EXCEEDED, "the far side has no receive WQE");
}

bool sim_qp_has_receive(struct sim_qp *qp)
{
	const struct mlxk_wq_record *record =
		qp->srq ? qp->srq->ring.record : sim_wq_record(&qp->sq.wq);
	struct sim_receive_ring *rq = qp->srq ? &qp->srq->list : &qp->rq;
	uint16_t posted = be32toh(__atomic_load_n(&record->rx_wqes, __ATOMIC_ACQUIRE));

	if (!rq->size)
		return false;
	if ((uint16_t)(posted - rq->done) <= rq->size)
		return posted != rq->done;
	sim_violation(SIM_RULE_RING_OVERRUN, sim_qp_object(qp), NULL,
		      "its receive record says %#x, with %u WQEs and %#x used", posted, rq->size,
		      rq->done);
	rq->done = posted;
	return false;
}

static const uint8_t *wqe_at(const struct sim_receive_ring *rq, uint16_t index)
{
	return rq->entries + ((size_t)(index & (rq->size - 1)) << rq->log_stride);
}

uint16_t sim_qp_take_receive(struct sim_qp *qp)
{
	struct sim_srq *srq = qp->srq;
	uint16_t index, next;

	if (!srq)
		return qp->rq.done++;
	index = srq->next;
	memcpy(&next, wqe_at(&srq->list, index) + NEXT_INDEX_OFFSET, sizeof(next));
	srq->next = srq->cyclic ? index + 1 : be16toh(next);
	srq->list.done++;
	return index;
}

unsigned int sim_responder_flush(struct sim_qp *qp)
{
	unsigned int count = 0;

	for (; !qp->srq && sim_qp_has_receive(qp); count++)
		sim_qp_fail_receive(qp, MLXK_SYNDROME_FLUSHED);
	return count;
}

static int copy_remote(struct sim_work *work, struct sim_qp *peer, bool writes)
{
	const struct mlxk_remote_seg *remote = sim_work_remote(work);
	struct sim_access access = {
		.work = work, .qp = peer, .cq = peer->rq.cq, .remote = true, .writes = writes
	};

	if (!(writes ? SIM_QPC(peer, rwe) : SIM_QPC(peer, rre)))
		return sim_work_error(work, REMOTE_INVALID_REQUEST, "the far queue pair lacks %s",
				      writes ? "rwe" : "rre");
	if (work->length)
		sim_access_copy(&access, be32toh(remote->rkey), be64toh(remote->addr), work->data,
				work->length);
	return access.syndrome;
}

int sim_respond_to_read(struct sim_work *work)
{
	struct sim_qp *peer = sim_qp_peer(work->qp);

	return peer ? copy_remote(work, peer, false) : wait_for_peer(work);
}

int sim_respond_to_write(struct sim_work *work)
{
	bool notifies = work->wqe.opcode == MLXK_OPCODE_WRITE_IMMEDIATE;
	struct sim_qp *peer = sim_qp_peer(work->qp);
	int syndrome;

	if (!peer)
		return wait_for_peer(work);
	if (notifies && !sim_qp_has_receive(peer))
		return wait_for_receive(work);
	syndrome = copy_remote(work, peer, true);
	if (notifies && syndrome)
		sim_qp_fail_receive(peer, MLXK_SYNDROME_LOCAL_ACCESS);
	else if (notifies)
		sim_qp_complete_receive(peer, work, false);
	return syndrome;
}

/* Returns the syndrome of the receive WQE. Without `writes` it only checks the room. */
static int scatter(struct sim_work *work, struct sim_qp *peer, bool writes)
{
	const struct sim_srq *srq = peer->srq;
	const struct sim_receive_ring *rq = srq ? &srq->list : &peer->rq;
	uint16_t index = srq ? srq->next : rq->done;
	const struct mlxk_data_seg *list = (const struct mlxk_data_seg *)wqe_at(rq, index) + !!srq;
	size_t count = ((size_t)1 << (rq->log_stride - MLXK_LOG_SEG_BYTES)) - !!srq;
	struct sim_trace_entry entry = sim_entry(sim_qp_object(peer), SIM_TRACE_RECV_WQE, index,
						 list, count * sizeof(*list));
	struct sim_access access = { .work = work,
				     .qp = peer,
				     .pd = srq ? srq->pd : NULL,
				     .cq = peer->rq.cq,
				     .writes = true };
	uint32_t done = 0;

	sim_trace(&entry);
	for (size_t i = 0; i < count && done < work->length; i++) {
		uint32_t part = MIN(work->length - done, be32toh(list[i].byte_count));

		if (!part && be32toh(list[i].lkey) == MLXK_LKEY_END_OF_LIST)
			break;
		if (part && writes &&
		    !sim_access_copy(&access, be32toh(list[i].lkey), be64toh(list[i].addr),
				     work->data + done, part))
			return access.syndrome;
		done += part;
	}
	return done < work->length ?
		       sim_work_error(work, LOCAL_LENGTH, "the receive WQE is too short") :
		       0;
}

int sim_qp_receive(struct sim_qp *peer, struct sim_work *work)
{
	bool in_cqe = SIM_QPC(peer, cs_res) && work->length && work->length <= SIM_CQE_DATA_BYTES;
	int syndrome;

	syndrome = sim_fault_hits(SIM_FAULT_rx) ? MLXK_SYNDROME_LOCAL_PROTECTION :
						  scatter(work, peer, !in_cqe);
	if (!syndrome && work->wqe.opcode == MLXK_OPCODE_SEND_INVALIDATE &&
	    !sim_mkey_invalidate(peer, be32toh(work->wqe.ctrl.imm)))
		syndrome = sim_work_error(work, LOCAL_PROTECTION,
					  "the mkey cannot be invalidated from afar");
	sim_inject_due_events(sim_qp_object(peer)->adapter, sim_qp_object(peer), SIM_FAULT_rx);
	if (syndrome)
		sim_qp_fail_receive(peer, syndrome);
	else
		sim_qp_complete_receive(peer, work, in_cqe);
	return syndrome;
}

int sim_respond_to_send(struct sim_work *work)
{
	struct sim_qp *peer = sim_qp_peer(work->qp);
	int syndrome;

	if (!peer)
		return wait_for_peer(work);
	if (!sim_qp_has_receive(peer))
		return wait_for_receive(work);
	syndrome = sim_qp_receive(peer, work);
	if (!syndrome)
		return 0;
	return syndrome == MLXK_SYNDROME_LOCAL_LENGTH ? MLXK_SYNDROME_REMOTE_INVALID_REQUEST :
							MLXK_SYNDROME_REMOTE_OPERATION;
}

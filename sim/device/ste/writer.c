/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Serves the queue pairs that write STEs, ahead of all other queues. A card has taken a rule long
 * before the next frame comes, and programs rely on that. But it promises nothing before a
 * completion, and with ste_writes=late it does no more than that.
 */
#include "sim/device/rdma/qp.h"
#include "sim/device/ste/ste.h"
#include "sim/device/uar.h"

#define SEGMENTS_MASK 0x3f

static struct sim_object *uar_of(const struct sim_object *qp)
{
	for (uint32_t i = 0; i < qp->held_count; i++)
		if (qp->held[i]->type == SIM_TYPE_uar)
			return qp->held[i];
	return NULL;
}

static bool writes_stes(const struct sim_qp *qp)
{
	return sim_icm_has_mr_in(qp->sq.wq.object.adapter, qp->sq.wq.window.pd);
}

bool sim_ste_writes_wait(const struct sim_qp *qp)
{
	const struct sim_wq *wq = &qp->sq.wq;

	if (sim_qp_model(qp)->ste_writes != SIM_MODEL_STE_WRITES_LATE || !writes_stes(qp) ||
	    qp->state == MLXK_QP_ERROR || qp->issued != qp->retired)
		return false;
	for (uint16_t ahead = 0; ahead < (uint16_t)(wq->posted - wq->done);) {
		const struct mlxk_ctrl_seg *ctrl = (const void *)sim_wq_entry(wq, wq->done + ahead);

		if (ctrl->flags & MLXK_CTRL_CQE_ALWAYS)
			return false;
		ahead +=
			MAX(howmany(be32toh(ctrl->qpn_ds) & SEGMENTS_MASK, MLXK_SEGS_PER_BLOCK), 1);
	}
	return true;
}

unsigned int sim_ste_write(struct sim_adapter *adapter)
{
	struct sim_object *qp, *polled = NULL;
	unsigned int work = 0, more;

	TAILQ_FOREACH (qp, &adapter->objects[SIM_TYPE_qp], link) {
		struct sim_object *uar = uar_of(qp);

		if (!uar || !writes_stes((struct sim_qp *)qp))
			continue;
		/* Its doorbell may have come after the last poll, and yet before an SQ's that was
		 * seen. */
		if (uar != polled)
			sim_uar_poll(uar);
		polled = uar;
		while ((more = sim_qp_class.serve(qp)))
			work += more;
	}
	return work;
}

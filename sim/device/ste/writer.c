/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Serves the queue pairs that write STEs, ahead of all other queues. A card has taken a rule long
 * before the next frame comes, and programs rely on that.
 */
#include "sim/device/rdma/qp.h"
#include "sim/device/ste/ste.h"
#include "sim/device/uar.h"

static struct sim_object *uar_of(const struct sim_object *qp)
{
	for (uint32_t i = 0; i < qp->held_count; i++)
		if (qp->held[i]->type == SIM_TYPE_uar)
			return qp->held[i];
	return NULL;
}

unsigned int sim_ste_write(struct sim_adapter *adapter)
{
	struct sim_object *qp, *polled = NULL;
	unsigned int work = 0, more;

	TAILQ_FOREACH (qp, &adapter->objects[SIM_TYPE_qp], link) {
		struct sim_object *uar = uar_of(qp);

		if (!uar || !sim_icm_has_mr_in(adapter, ((struct sim_qp *)qp)->sq.wq.window.pd))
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

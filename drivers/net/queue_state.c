/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs a queue's state changes in the primary process, which holds its handle. */

#include "drivers/net/queue_state.h"

#include <errno.h>

#include <rte_cycles.h>

#include "common/devx/queue.h"
#include "common/log.h"
#include "common/prm/cqe.h"
#include "drivers/bus/mp.h"
#include "drivers/net/mp/mp.h"

static int strip_vlan(const struct mlxk_devx_wq *rq)
{
	return mlxk_devx_rq_strip_vlan(rq, true);
}

static int keep_vlan(const struct mlxk_devx_wq *rq)
{
	return mlxk_devx_rq_strip_vlan(rq, false);
}

int mlxk_queue_change(enum mlxk_queue_change change, const struct mlxk_devx_wq *wq)
{
	static int (*const changes[])(const struct mlxk_devx_wq *) = {
		[MLXK_RQ_START] = mlxk_devx_rq_start, [MLXK_RQ_RESET] = mlxk_devx_rq_reset,
		[MLXK_RQ_STRIP_VLAN] = strip_vlan,    [MLXK_RQ_KEEP_VLAN] = keep_vlan,
		[MLXK_SQ_START] = mlxk_devx_sq_start, [MLXK_SQ_RESET] = mlxk_devx_sq_reset,
	};

	if (mlxk_is_secondary()) {
		struct mlxk_mp_request request = { MLXK_MP_CHANGE_QUEUE, .change = change,
						   .wq = wq };

		return mlxk_mp_ask(&request, NULL);
	}
	if (!wq->object.handle || mlxk_dev_has_failed(wq->object.dev))
		return -ENODEV;
	return changes[change](wq);
}

void mlxk_recovery_begin(struct mlxk_recovery *recovery, const char *subject, const char *kind,
			 unsigned int index, const void *error_cqe)
{
	const struct mlxk_error_cqe *error = error_cqe;
	uint64_t now = rte_get_timer_cycles();

	/* The wait after a failed try is not for an error that comes after a restart by hand. */
	if (!recovery->needed)
		recovery->next_try = 0;
	recovery->needed = true;
	if (now < recovery->next_log)
		return;
	recovery->next_log = now + rte_get_timer_hz();
	MLXK_LOG(
		WARNING, subject,
		"%s queue %u failed (opcode %#x, syndrome %#x, vendor's %#x) and is being restarted",
		kind, index, error->op_own >> MLXK_CQE_OPCODE_SHIFT, error->syndrome,
		error->vendor_syndrome);
}

void mlxk_recovery_try(struct mlxk_recovery *recovery, int (*restart)(void *queue), void *queue)
{
	if (rte_get_timer_cycles() < recovery->next_try)
		return;
	recovery->needed = restart(queue) != 0;
	if (recovery->needed)
		recovery->next_try = rte_get_timer_cycles() + rte_get_timer_hz();
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Looks at a receive queue's completions without taking them. */

#include <rte_power_intrinsics.h>

#include "drivers/net/rx/next.h"

static uint32_t capacity(const struct mlxk_rxq *rxq)
{
	return rxq->layout == MLXK_RX_STRIDED ? rxq->cq_mask + 1 :
						(rxq->wqe_mask + 1) << rxq->log_segments;
}

/* Counts descriptors: a chained packet takes all of its WQE's, and a strided one counts as one. */
static uint32_t in_descriptors(const struct mlxk_rxq *rxq, uint32_t packets)
{
	return rxq->layout == MLXK_RX_CHAINED ? packets << rxq->log_segments : packets;
}

mlxk_queue_count mlxk_rxq_count(void *queue)
{
	const struct mlxk_rxq *rxq = queue;
	uint32_t waiting = rxq->session.left;

	if (rxq->posted == rxq->taken)
		return 0;
	while (waiting <= rxq->cq_mask) {
		uint32_t index = rxq->cq_index + waiting;
		const struct mlxk_cqe *cqe = mlxk_rx_slot(rxq, index);
		uint8_t op_own = mlxk_cqe_op_own(cqe);

		if (!mlxk_cqe_is_ours(op_own, mlxk_rx_lap(rxq, index)))
			break;
		rte_io_rmb(); /* The owner, before a title's count. */
		if ((op_own & MLXK_CQE_FORMAT_MASK) == MLXK_CQE_COMPRESSED)
			waiting += RTE_MAX(
				RTE_MIN(rte_be_to_cpu_32(cqe->byte_cnt), rxq->cq_mask + 1), 1u);
		else
			waiting++;
	}
	return RTE_MIN(in_descriptors(rxq, waiting), capacity(rxq));
}

int mlxk_rxq_descriptor_status(void *queue, uint16_t offset)
{
	const struct mlxk_rxq *rxq = queue;

	if (offset >= RTE_MAX(capacity(rxq), rxq->descriptors))
		return -EINVAL;
	if (offset < mlxk_rxq_count(queue))
		return RTE_ETH_RX_DESC_DONE;
	if (rxq->posted == rxq->taken ||
	    (rxq->layout == MLXK_RX_FLAT && offset >= rxq->posted - rxq->taken))
		return RTE_ETH_RX_DESC_UNAVAIL;
	return RTE_ETH_RX_DESC_AVAIL;
}

enum {
	OPAQUE_LAP,
	OPAQUE_IN_SESSION
};

/* -1 keeps the core awake. */
static int has_packets(uint64_t op_own, const uint64_t opaque[RTE_POWER_MONITOR_OPAQUE_SZ])
{
	return opaque[OPAQUE_IN_SESSION] || mlxk_cqe_is_ours(op_own, opaque[OPAQUE_LAP]) ? -1 : 0;
}

int mlxk_rxq_monitor(void *queue, struct rte_power_monitor_cond *condition)
{
	/* The power library asks before the port starts, only to learn whether this is supported.
	 */
	static uint8_t never_written = MLXK_CQE_EMPTY;
	const struct mlxk_rxq *rxq = queue;

	if (!rxq)
		return -EINVAL;
	condition->addr =
		rxq->cq.object.handle ? &mlxk_rx_slot(rxq, rxq->cq_index)->op_own : &never_written;
	condition->size = sizeof(uint8_t);
	condition->fn = has_packets;
	condition->opaque[OPAQUE_LAP] = mlxk_rx_lap(rxq, rxq->cq_index);
	condition->opaque[OPAQUE_IN_SESSION] = rxq->session.left;
	return 0;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The Tx fast path, written once. It posts the common case: packets of one mbuf each, with equal
 * flags, from the range of memory used last. The rest of a burst goes to the scalar path.
 *
 * A file for each instruction set defines this, includes this file, and calls tx_burst():
 *
 *   int32_t tx_point(txq, packets, count, kept, segs)
 *
 * It copies the packets to `kept` and writes a data segment for each. It returns their bytes, or
 * less than 0 if one of them is outside the queue's window or has other flags than the first.
 */
#ifndef MLXK_NET_TX_BURST_H
#define MLXK_NET_TX_BURST_H

#include "drivers/net/tx/complete.h"
#include "drivers/net/tx/wqe.h"

/* One multi-packet WQE. False if the packets are not the common case. */
static __rte_always_inline bool tx_post_wqe(struct mlxk_txq *txq, struct rte_mbuf **packets,
					    uint32_t count)
{
	struct mlxk_tx_wqe *wqe = mlxk_tx_next_wqe(txq);
	int32_t bytes;

	if (unlikely(packets[0]->nb_segs != 1))
		return false;
	wqe->eth = (struct mlxk_eth_seg){ 0 };
	if (txq->flags) {
		uint64_t flags = packets[0]->ol_flags & txq->flags;

		if (!mlxk_tx_can_share_wqe(flags))
			return false;
		wqe->eth.cs_flags = mlxk_tx_checksums(flags);
	}
	bytes = tx_point(txq, packets, count, txq->packets + (txq->head & txq->mask), wqe->data);
	if (unlikely(bytes < 0))
		return false;
	txq->base.counters.packets += count;
	txq->base.counters.bytes += bytes;
	mlxk_tx_commit(txq, MLXK_OPCODE_EMPW, MLXK_TX_HEAD_SEGS + count, count);
	return true;
}

/* How many packets the next WQE can take: they lie in a row in the ring. */
static __rte_always_inline uint32_t tx_wqe_room(const struct mlxk_txq *txq)
{
	uint32_t before_end = txq->mask + 1 - (txq->head & txq->mask);

	return mlxk_mr_cache_is_current(&txq->base.mr_cache) ?
		       RTE_MIN(mlxk_tx_room(txq), before_end) :
		       0;
}

/* Any burst, WQE by WQE. */
static __rte_noinline uint16_t tx_post_all(struct mlxk_txq *txq, struct rte_mbuf **packets,
					   uint32_t count)
{
	uint32_t taken = 0;

	while (taken < count) {
		uint32_t next = RTE_MIN(RTE_MIN(count - taken, (uint32_t)MLXK_TX_PACKETS_PER_WQE),
					tx_wqe_room(txq));

		if (!next || !tx_post_wqe(txq, packets + taken, next))
			return taken + mlxk_tx_post_any(txq, packets + taken, count - taken);
		taken += next;
	}
	return taken;
}

static __rte_always_inline uint16_t tx_burst(struct mlxk_txq *txq, struct rte_mbuf **packets,
					     uint16_t count)
{
	mlxk_tx_poll(txq);
	mlxk_tx_free_done(txq);
	/* Most bursts make exactly one WQE. */
	if (unlikely(count - 1u >= RTE_MIN(tx_wqe_room(txq), (uint32_t)MLXK_TX_PACKETS_PER_WQE)))
		count = tx_post_all(txq, packets, count);
	else if (unlikely(!tx_post_wqe(txq, packets, count)))
		count = mlxk_tx_post_any(txq, packets, count);
	mlxk_tx_ring(txq);
	return count;
}

#endif

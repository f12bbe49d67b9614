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
#include "drivers/net/tx/offload.h"
#include "drivers/net/tx/post.h"

/* One multi-packet WQE. Returns its number of packets, or 0 if they are not the common case. */
static __rte_always_inline uint32_t tx_post_wqe(struct mlxk_txq *txq, struct rte_mbuf **packets,
						uint32_t count)
{
	uint32_t position = txq->head & txq->mask;
	uint64_t flags = packets[0]->ol_flags & txq->flags;
	struct mlxk_tx_wqe *wqe = mlxk_tx_next_wqe(txq);
	int32_t bytes;

	wqe->eth = (struct mlxk_eth_seg){ 0 };
	if (flags) {
		if (!mlxk_tx_can_share_wqe(flags))
			return 0;
		wqe->eth.cs_flags = mlxk_tx_checksums(flags);
	}
	count = RTE_MIN(count,
			RTE_MIN(txq->mask + 1u - position, (uint32_t)MLXK_TX_PACKETS_PER_WQE));
	bytes = tx_point(txq, packets, count, txq->packets + position, wqe->data);
	if (unlikely(bytes < 0))
		return 0;
	txq->stats.now.packets += count;
	txq->stats.now.bytes += bytes;
	mlxk_tx_commit(txq, MLXK_OPCODE_EMPW, MLXK_TX_HEAD_SEGS + count, count);
	return count;
}

static __rte_always_inline uint16_t tx_burst(struct mlxk_txq *txq, struct rte_mbuf **packets,
					     uint16_t count)
{
	uint32_t taken = 0, fit;

	if (mlxk_tx_poll(txq))
		mlxk_tx_free_done(txq);
	fit = RTE_MIN((uint32_t)count, mlxk_tx_room(txq));
	if (likely(mlxk_key_cache_is_current(&txq->keys))) {
		while (taken < fit) {
			uint32_t posted = tx_post_wqe(txq, packets + taken, fit - taken);

			if (unlikely(!posted))
				break;
			taken += posted;
		}
	}
	if (unlikely(taken < count))
		taken += mlxk_tx_post_any(txq, packets + taken, count - taken);
	mlxk_tx_ring(txq);
	return taken;
}

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The Tx burst, written once over the kernels that vector.h lists.
 *
 * Most batches are plain: packets of one mbuf each, with equal checksum flags, from the range of
 * memory used last. They make one multi-packet WQE, and are checked while it is written. Any other
 * batch goes to mixed.h, and so do the next ones, until one is plain again.
 */
#ifndef MLXK_NET_TX_BURST_H
#define MLXK_NET_TX_BURST_H

#include "drivers/net/tx/complete.h"
#include "drivers/net/tx/mixed.h"

struct tx_pass {
	tx_vector key, low, span, first_flags;
	tx_vector outside, other_flags, sums;
};

static __rte_always_inline tx_vector tx_point(struct tx_pass *pass, struct rte_mbuf *const *packets,
					      size_t lanes, struct mlxk_data_seg *segs)
{
	struct tx_view view = tx_gather(packets[0], packets[lanes - 1], pass->key);

	pass->outside = tx_now(pass->outside | tx_outside(view.buffers, pass->low, pass->span));
	pass->other_flags |= view.flags ^ pass->first_flags;
	/* A spare lane's segment is padding: an odd number of them never fills a block. */
	*(tx_vector *)segs = tx_segments(view.buffers);
	return view.buffers;
}

/* Writes a data segment for each packet, and keeps the packets. Below 0 if they are not plain. */
static __rte_always_inline int32_t tx_point_all(const struct mlxk_txq *txq,
						struct rte_mbuf *const *packets, size_t count,
						struct mlxk_data_seg *segs, bool has_flags)
{
	struct rte_mbuf **kept = txq->packets + (txq->head & txq->mask);
	struct tx_pass pass = {
		.key = tx_spread(txq->window.key),
		.low = tx_spread(txq->window.low),
		.span = tx_spread(txq->window.span),
		.first_flags = (tx_vector){ 0 } + packets[0]->ol_flags,
	};
	uint32_t sum;

	if (likely(count == MLXK_TX_PACKETS_PER_WQE)) {
#pragma GCC unroll 16
		for (size_t i = 0; i < MLXK_TX_PACKETS_PER_WQE; i += TX_LANES)
			pass.sums = tx_now(pass.sums +
					   tx_point(&pass, packets + i, TX_LANES, segs + i));
		mlxk_copy_wide(kept, packets, MLXK_TX_PACKETS_PER_WQE * sizeof(void *));
		sum = tx_fold(pass.sums, 1);
	} else {
		size_t i;

		for (i = 0; i + TX_LANES <= count; i += TX_LANES) {
			pass.sums += tx_point(&pass, packets + i, TX_LANES, segs + i);
			memcpy(kept + i, packets + i, TX_LANES * sizeof(void *));
		}
		sum = i ? tx_fold(pass.sums, 1) : 0;
		if (i < count) {
			sum += tx_point(&pass, packets + i, 1, segs + i)[1];
			kept[i] = packets[i];
		}
	}
	if (has_flags)
		pass.outside |= pass.other_flags & tx_spread(txq->compared);
	return tx_is_zero(pass.outside) ? (int32_t)(sum - count * MLXK_TX_ONE_SEGMENT) : -1;
}

/* The packets must fit in a row. False if they are not plain. */
static __rte_always_inline bool tx_post_plain(struct mlxk_txq *txq, struct rte_mbuf **packets,
					      uint32_t count)
{
	struct mlxk_tx_wqe *wqe = mlxk_tx_next_wqe(txq);
	int32_t bytes;

	wqe->eth = (struct mlxk_eth_seg){ 0 };
	if (txq->compared[1]) {
		uint64_t flags = packets[0]->ol_flags & txq->compared[1];

		if (unlikely(flags & ~MLXK_TX_PLAIN_FLAGS))
			return false;
		wqe->eth.cs_flags = mlxk_tx_checksums(flags);
		bytes = tx_point_all(txq, packets, count, wqe->data, true);
	} else {
		bytes = tx_point_all(txq, packets, count, wqe->data, false);
	}
	if (unlikely(bytes < 0))
		return false;
	txq->base.counters.packets += count;
	txq->base.counters.bytes += (uint32_t)bytes;
	mlxk_tx_commit(txq, wqe, MLXK_OPCODE_EMPW, MLXK_TX_HEAD_SEGS + count, count);
	return true;
}

/* These three make any burst, on a queue in any state. False if it cannot send. */
static __rte_always_inline bool tx_begin(struct mlxk_txq *txq)
{
	if (txq->capacity)
		mlxk_tx_complete_quickly(txq);
	if (unlikely(!mlxk_tx_begin(txq)))
		return false;
	txq->last = NULL;
	return true;
}

static __rte_always_inline uint32_t tx_post_any(struct mlxk_txq *txq, struct rte_mbuf **packets,
						uint32_t count)
{
	uint32_t taken = 0, posted;

	for (; taken < count; taken += posted) {
		uint32_t batch = RTE_MIN(count - taken, (uint32_t)MLXK_TX_PACKETS_PER_WQE);

		if (mlxk_tx_goes_alone(txq, packets[taken])) {
			posted = mlxk_tx_post_alone(txq, packets + taken, count - taken);
			mlxk_tx_update_window(txq);
			txq->mixed = true;
		} else {
			posted = txq->mixed ? 0 : RTE_MIN(batch, mlxk_tx_room(txq));
			if (!posted || !tx_post_plain(txq, packets + taken, posted))
				posted = tx_post_mixed(txq, packets + taken, batch);
		}
		if (!posted)
			break;
	}
	return taken;
}

static __rte_always_inline void tx_end(struct mlxk_txq *txq)
{
	if (txq->last)
		mlxk_tx_ring_any(txq);
	txq->plain_room = txq->mixed ? 0 : RTE_MIN(mlxk_tx_room(txq), txq->inline_from);
}

static __rte_noinline uint16_t tx_burst_any(struct mlxk_txq *txq, struct rte_mbuf **packets,
					    uint16_t count)
{
	if (unlikely(!tx_begin(txq)))
		return 0;
	count = tx_post_any(txq, packets, count);
	tx_end(txq);
	return count;
}

/* The usual burst calls nothing, so it need save no register. */
static __rte_always_inline uint16_t tx_burst_usual(struct mlxk_txq *txq, struct rte_mbuf **packets,
						   uint16_t count)
{
	if (unlikely(count > txq->plain_room) || unlikely(count - 1u >= MLXK_TX_PACKETS_PER_WQE) ||
	    unlikely(!mlxk_mr_cache_is_current(&txq->base.mr_cache)) ||
	    unlikely(!mlxk_tx_complete_quickly(txq)))
		return tx_burst_any(txq, packets, count);
	if (unlikely(!tx_post_plain(txq, packets, count))) {
		txq->mixed = true;
		return tx_burst_any(txq, packets, count);
	}
	txq->plain_room -= count;
	mlxk_tx_ring(txq, false);
	return count;
}

/* Compiled for one packet, it lies in a few cache lines. A lone packet finds the code cold. */
static __rte_noinline uint16_t tx_burst_one(struct mlxk_txq *txq, struct rte_mbuf **packets)
{
	return tx_burst_usual(txq, packets, 1);
}

static __rte_always_inline uint16_t tx_burst(struct mlxk_txq *txq, struct rte_mbuf **packets,
					     uint16_t count)
{
	return count == 1 ? tx_burst_one(txq, packets) : tx_burst_usual(txq, packets, count);
}

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* The burst of the layout that posts mbufs, in which packets use up slots and WQEs one for one. */
#ifndef MLXK_NET_RX_BURST_H
#define MLXK_NET_RX_BURST_H

#include "drivers/net/rx/single.h"
#include "drivers/net/rx/span.h"

/* Posts whole batches from the mempool's cache. False leaves the rest to single.c. */
static __rte_always_inline bool rx_refill(struct mlxk_rxq *rxq)
{
	while (rxq->posted - rxq->taken < rxq->refill_below) {
		const size_t position = rxq->posted & rxq->wqe_mask;
		struct rte_mbuf *const *fresh =
			rxq->posts_batches ? mlxk_batch_get(rxq->pool) : NULL;

		if (unlikely(!fresh))
			return false;
		rx_post(rxq, fresh, rxq->mbufs + position, rxq->wqes + position);
		rxq->posted += MLXK_RX_BATCH;
		mlxk_rx_ring(rxq);
	}
	return true;
}

/*
 * It takes one span, and calls nothing but at its end, so it need save few registers. `self` is
 * the function that it is in: single.c calls that again for each further span.
 */
static __rte_always_inline uint16_t rx_burst(struct mlxk_rxq *rxq, struct rte_mbuf **packets,
					     uint16_t wanted, eth_rx_burst_t self)
{
	struct mlxk_rx_cursor at = rxq->next;
	struct rte_mbuf **end;
	rx_totals totals = rx_totals_start(rxq);
	unsigned int pending;
	size_t count;

	if (unlikely(wanted > rxq->span))
		return mlxk_rx_single_spans(rxq, packets, wanted, self);
	end = at.mbuf + wanted;
	pending = rx_take_span(rxq, &at, end, &totals);
	count = at.mbuf - rxq->next.mbuf;
	if (count) {
		const uint32_t bytes = rx_totals_bytes(totals);

		mlxk_copy_pointers(packets, rxq->next.mbuf, count);
		rxq->next = at;
		rxq->base.counters.bytes += bytes;
		pending |= rx_pending(rxq, count, totals);
		if (unlikely(pending) || unlikely(bytes >= rxq->finish_from))
			return mlxk_rx_single_finish(rxq, packets, count, end - at.mbuf, pending,
						     self);
		mlxk_rx_single_advance(rxq, count);
	} else if (unlikely(pending)) {
		return mlxk_rx_single_finish(rxq, packets, 0, end - at.mbuf, pending, self);
	}
	return likely(rx_refill(rxq)) ? count : mlxk_rx_single_refill(rxq, count);
}

#endif

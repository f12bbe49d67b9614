/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The burst of the multi-packet layout. The kernels fill spare mbufs from a span of completions, as
 * they do posted ones. A second pass then copies each packet out of its strides.
 */
#ifndef MLXK_NET_RX_MPRQ_H
#define MLXK_NET_RX_MPRQ_H

#include "drivers/net/rx/span.h"

static __rte_always_inline void rx_mprq_copy_short(struct rte_mbuf *mbuf, const uint8_t *data,
						   size_t bytes)
{
	uint8_t *to = RTE_PTR_ADD(mbuf->buf_addr, RTE_PKTMBUF_HEADROOM);

	/* Whole blocks, with no look at the length: strides are made of them, and there is room. */
	mlxk_copy_wide(to, data, MLXK_MPRQ_BLOCK);
	for (size_t at = MLXK_MPRQ_BLOCK; at < bytes; at += MLXK_MPRQ_BLOCK)
		mlxk_copy_wide(to + at, data + at, MLXK_MPRQ_BLOCK);
}

/*
 * Copies packets while they are short, of one stride, and not the last of their WQE. Their pkt_len
 * has the completion's whole byte count. Returns how many it took.
 */
static __rte_always_inline size_t rx_mprq_copy(struct mlxk_rxq *rxq, struct rte_mbuf **mbufs,
					       size_t count)
{
	struct mlxk_rx_strides *strides = rxq->strides;
	const uint32_t fcs = rxq->fcs_bytes, least = RTE_BIT32(MLXK_CQE_STRIDES_SHIFT) + fcs;
	const size_t stride = RTE_BIT64(strides->log_bytes), max_short = strides->max_short;
	const uint8_t *data = strides->next;
	uint64_t bytes = 0;
	size_t i;

	count = RTE_MIN(count, (size_t)strides->left - 1);
	for (i = 0; i < count; i++, data += stride) {
		struct rte_mbuf *mbuf = mbufs[i];
		const uint32_t length = mbuf->pkt_len - least;

		if (unlikely(length > max_short))
			break;
		mbuf->pkt_len = length;
		mbuf->data_len = length;
		bytes += length;
		rx_mprq_copy_short(mbuf, data, length + fcs);
	}
	strides->next = data;
	strides->left -= i;
	rxq->base.counters.bytes += bytes;
	return i;
}

/* Returns how many packets the completions gave: fillers give none. */
static __rte_always_inline size_t rx_mprq_finish(struct mlxk_rxq *rxq, struct rte_mbuf **mbufs,
						 size_t count, struct rte_mbuf **packets)
{
	struct rte_mbuf **to = packets;

	for (size_t at = 0; at < count;) {
		size_t copied = rxq->base.recovery.needed || *mbufs == &rxq->strides->scratch ?
					0 :
					rx_mprq_copy(rxq, mbufs + at, count - at);

		mlxk_copy_pointers(to, mbufs + at, copied);
		to += copied;
		at += copied;
		if (at < count && mlxk_rx_mprq_take(rxq, mbufs[at++]))
			*to++ = mbufs[at - 1];
	}
	return to - packets;
}

static __rte_always_inline uint16_t rx_burst_mprq(struct mlxk_rxq *rxq, struct rte_mbuf **packets,
						  uint16_t wanted)
{
	struct mlxk_rx_strides *strides = rxq->strides;
	const uint32_t posted = rxq->posted;
	size_t got = 0;

	if (unlikely(rxq->base.recovery.needed)) {
		mlxk_queue_recover(&rxq->base);
		return 0;
	}
	while (got < wanted && rxq->taken != rxq->posted && !rxq->base.recovery.needed) {
		const uint32_t slots = mlxk_rx_begin_span(rxq);
		struct mlxk_rx_cursor at;
		struct rte_mbuf **mbufs;
		rx_totals totals = rx_totals_start(rxq);
		unsigned int pending;
		size_t span, count;

		if (!strides->spares && unlikely(!mlxk_rx_mprq_get_spares(rxq)))
			break;
		mbufs = strides->spare + MLXK_RX_BATCH - strides->spares;
		at = (struct mlxk_rx_cursor){ rxq->next.cqe, mbufs };
		span = RTE_MIN(strides->spares, slots);
		span = RTE_MIN(span, wanted - got);
		pending = rx_take_span(rxq, &at, mbufs + span, &totals);
		count = at.mbuf - mbufs;
		if (count) {
			mlxk_rx_add_extras(rxq, mbufs, count, rx_pending(rxq, count, totals));
			strides->spares -= count;
			got += rx_mprq_finish(rxq, mbufs, count, packets + got);
			rxq->cq_index += count;
		} else if (unlikely(*mbufs == &strides->scratch)) {
			strides->spares = 0;
		}
		if (unlikely(pending) ? !mlxk_rx_unusual(rxq) : count < span)
			break;
	}
	rxq->base.counters.packets += got;
	if (rxq->posted != posted)
		mlxk_rx_ring(rxq);
	return got;
}

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* Frames that need several mbufs, or end in a kept CRC. Each WQE holds a power of two of buffers.
 */

#include "drivers/net/rx/lro.h"
#include "drivers/net/rx/single.h"
#include "drivers/net/rx/split.h"

#define MIN_WQES 16

/* How many buffers a frame takes. Only the first has headroom. */
static uint32_t segments_for(const struct mlxk_rxq *rxq, uint32_t bytes)
{
	if (rxq->split)
		return mlxk_rx_split_segments_for(rxq->split, bytes);
	return (RTE_PKTMBUF_HEADROOM + bytes - 1) / rxq->buffer_bytes + 1;
}

uint32_t mlxk_rx_max_segments(const struct mlxk_port *port)
{
	return RTE_MIN(MLXK_RX_MAX_SEGMENTS,
		       rte_align32prevpow2(port->caps.max_receive_wqe_bytes / MLXK_SEG_BYTES));
}

static bool scatters(const struct mlxk_rxq *rxq)
{
	return mlxk_queue_offloads(&rxq->base) & RTE_ETH_RX_OFFLOAD_SCATTER;
}

static uint32_t max_segments(const struct mlxk_rxq *rxq)
{
	if (scatters(rxq))
		return mlxk_rx_max_segments(rxq->base.port);
	return rxq->split ? rxq->split->described : 1;
}

int mlxk_rx_check_buffers(const struct mlxk_rxq *rxq)
{
	const struct mlxk_queue *queue = &rxq->base;
	const uint32_t frame = mlxk_rx_longest(queue, queue->port->data->mtu);
	const uint32_t segments = segments_for(rxq, frame), limit = max_segments(rxq);
	const char *cause = frame > mlxk_rx_longest(queue, 0) ? "the MTU" : "max_lro_pkt_size";

	if (segments <= limit)
		return 0;
	if (!scatters(rxq))
		return MLXK_PORT_FAIL(
			-ENOSPC, queue->port,
			"frames of %u bytes do not fit the %u of Rx queue %u's mbufs; turn on RTE_ETH_RX_OFFLOAD_SCATTER, or lower %s",
			frame,
			rxq->split ? mlxk_rx_split_bytes(rxq->split, limit) :
				     rxq->buffer_bytes - rxq->headroom,
			queue->index, cause);
	return MLXK_PORT_FAIL(
		-ENOTSUP, queue->port,
		"frames of %u bytes take %u of Rx queue %u's mbufs, and the limit is %u; use larger mbufs, or lower %s",
		frame, segments, queue->index, limit, cause);
}

void mlxk_rx_scatter_shape(struct mlxk_rxq *rxq, struct mlxk_devx_rq_attr *attr)
{
	const uint32_t wanted = segments_for(rxq, rxq->frame_bytes + rxq->fcs_bytes);
	const uint32_t segments = RTE_MIN(wanted, max_segments(rxq));
	uint32_t bytes = rxq->buffer_bytes * rte_align32pow2(segments) - rxq->headroom;

	if (rxq->split) {
		rxq->split->count = segments;
		bytes = mlxk_rx_split_bytes(rxq->split, segments);
	}
	rxq->base.port->data->scattered_rx |= segments > 1;
	attr->log_segments = rte_log2_u32(segments);
	attr->log_wqes =
		rte_log2_u32(RTE_MAX(rxq->base.descriptors >> attr->log_segments, MIN_WQES));
	rxq->max_frame = RTE_MIN(bytes, UINT16_MAX - 1u) - rxq->fcs_bytes;
	rxq->ceiling.data_len = rxq->buffer_bytes - rxq->headroom + rxq->fcs_bytes;
	if (rxq->fcs_bytes || rxq->lro || rxq->timestamp_offset || rxq->metadata_flag)
		rxq->finish_from = 0;
	else
		rxq->finish_from = segments > 1 ? rxq->ceiling.data_len + 1u : UINT32_MAX;
	/* Where a pass sees the long packets anyway, it can tell a length that is false. */
	rxq->ceiling.pkt_len = rxq->max_frame + rxq->fcs_bytes + (rxq->finish_from != UINT32_MAX);
}

/* A length below the CRC's comes out as too long. */
static void take_fcs_off(struct mlxk_rxq *rxq, struct rte_mbuf **packets, size_t count)
{
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++) {
		packets[i]->pkt_len -= RTE_ETHER_CRC_LEN;
		packets[i]->data_len -= RTE_ETHER_CRC_LEN;
	}
	rxq->base.counters.bytes -= count * RTE_ETHER_CRC_LEN;
}

/* Moves the rest of a long packet into a chain. `seg` and `tail` are its WQE's. */
static __rte_always_inline void take_tails(struct mlxk_rxq *rxq, struct rte_mempool_cache *cache,
					   struct mlxk_data_seg *seg, struct rte_mbuf **tail,
					   struct rte_mbuf *head)
{
	const uint32_t room = rxq->buffer_bytes;
	struct rte_mbuf *last = head;

	for (uint32_t left = head->pkt_len - head->data_len;; left -= room) {
		struct rte_mbuf *fresh = mlxk_batch_take_one(rxq->pool, cache);

		last = last->next = *tail;
		*tail++ = fresh;
		seg++;
		if (likely(fresh))
			mlxk_rx_post_mbuf(rxq, seg, fresh, 0);
		else
			rxq->missing_tails++;
		head->nb_segs++;
		last->data_off = 0;
		last->ol_flags = head->ol_flags & RTE_MBUF_F_EXTERNAL;
		last->data_len = RTE_MIN(left, room);
		if (left <= room)
			return;
	}
}

static __rte_always_inline size_t chain_from(struct mlxk_rxq *restrict rxq,
					     struct rte_mbuf **packets, size_t first, size_t count,
					     bool split)
{
	const size_t position = (rxq->taken & rxq->wqe_mask) + first;
	const size_t segments = RTE_BIT64(rxq->log_segments);
	struct rte_mempool_cache *cache = mlxk_batch_cache(rxq->pool);
	struct mlxk_data_seg *wqe = mlxk_rx_wqe(rxq, position);
	struct rte_mbuf **tails = mlxk_rx_tails(rxq, position), **to = packets + first;

	mlxk_mr_cache_sync(&rxq->base.mr_cache);
	for (struct rte_mbuf **from = to; from < packets + count;
	     from++, wqe += segments, tails += segments - 1) {
		struct rte_mbuf *head = *from;

		if (unlikely(head->pkt_len > rxq->max_frame)) {
			rxq->base.counters.bytes -= (int32_t)head->pkt_len;
			rxq->base.counters.errors++;
			rte_pktmbuf_free(head);
			continue;
		}
		if (head->pkt_len != head->data_len && split)
			mlxk_rx_split_take_tails(rxq, wqe, tails, head);
		else if (head->pkt_len != head->data_len)
			take_tails(rxq, cache, wqe, tails, head);
		*to++ = head;
	}
	return to - packets;
}

static __rte_noinline size_t chain(struct mlxk_rxq *rxq, struct rte_mbuf **packets, size_t first,
				   size_t count)
{
	if (likely(!rxq->split))
		return chain_from(rxq, packets, first, count, false);
	mlxk_rx_split_begin(rxq->split);
	return chain_from(rxq, packets, first, count, true);
}

size_t mlxk_rx_scatter_post_tails(struct mlxk_rxq *rxq, size_t position, size_t count)
{
	if (rxq->split)
		return mlxk_rx_split_post_tails(rxq, position, count);
	for (size_t wqe = 0; wqe < count; wqe++) {
		struct rte_mbuf **tails = mlxk_rx_tails(rxq, position + wqe);

		for (size_t i = 0; i + 1 < RTE_BIT64(rxq->log_segments); i++) {
			if (tails[i])
				continue;
			tails[i] = mlxk_batch_take_slowly(rxq->pool);
			if (!tails[i])
				return wqe;
			rxq->missing_tails--;
			mlxk_rx_post_mbuf(rxq, mlxk_rx_wqe(rxq, position + wqe) + i + 1, tails[i],
					  0);
		}
	}
	return count;
}

size_t mlxk_rx_scatter_finish(struct mlxk_rxq *rxq, struct rte_mbuf **packets, size_t count)
{
	const uint32_t room =
		RTE_MIN((uint32_t)rxq->ceiling.data_len - rxq->fcs_bytes, rxq->max_frame);
	uint32_t bits = 0;

	if (rxq->fcs_bytes)
		take_fcs_off(rxq, packets, count);
	if (count && packets[0]->pkt_len > room)
		return chain(rxq, packets, 0, count);
		/* No length is above the OR of them all, which is cheaper to find than the longest.
		 */
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		bits |= packets[i]->pkt_len;
	for (size_t i = 0; bits > room && i < count; i++)
		if (packets[i]->pkt_len > room)
			return chain(rxq, packets, i, count);
	return count;
}

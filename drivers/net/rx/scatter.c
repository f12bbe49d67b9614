/* SPDX-License-Identifier: BSD-3-Clause */
/* Frames that need several mbufs, or end in a kept CRC. Each WQE holds a power of two of buffers.
 */

#include "drivers/net/rx/single.h"

#define LOG_MAX_SEGMENTS 5
#define MIN_WQES 16

/* How many buffers a frame takes. Only the first has headroom. */
static uint32_t segments_for(uint32_t buffer_bytes, uint32_t bytes)
{
	return (RTE_PKTMBUF_HEADROOM + bytes - 1) / buffer_bytes + 1;
}

static uint32_t max_segments(const struct mlxk_queue *queue)
{
	const bool scatter = mlxk_queue_offloads(queue) & RTE_ETH_RX_OFFLOAD_SCATTER;
	const uint32_t per_wqe = queue->port->caps.max_receive_wqe_bytes / MLXK_SEG_BYTES;

	return scatter ? RTE_MIN(RTE_BIT32(LOG_MAX_SEGMENTS), rte_align32prevpow2(per_wqe)) : 1;
}

int mlxk_rx_check_buffers(const struct mlxk_queue *queue, uint32_t buffer_bytes)
{
	const uint32_t frame = queue->port->data->mtu + MLXK_FRAME_OVERHEAD;
	const uint32_t segments = segments_for(buffer_bytes, frame), limit = max_segments(queue);

	if (segments <= limit)
		return 0;
	if (limit == 1)
		return MLXK_PORT_FAIL(
			-ENOSPC, queue->port,
			"frames of %u bytes do not fit the %u of Rx queue %u's mbufs; turn on RTE_ETH_RX_OFFLOAD_SCATTER, or lower the MTU",
			frame, buffer_bytes - RTE_PKTMBUF_HEADROOM, queue->index);
	return MLXK_PORT_FAIL(
		-ENOTSUP, queue->port,
		"frames of %u bytes take %u of Rx queue %u's mbufs, and the limit is %u; use larger mbufs",
		frame, segments, queue->index, limit);
}

void mlxk_rx_scatter_shape(struct mlxk_rxq *rxq, struct mlxk_devx_rq_attr *attr)
{
	const uint32_t wanted = segments_for(rxq->buffer_bytes, rxq->frame_bytes + rxq->fcs_bytes);
	const uint32_t segments = RTE_MIN(wanted, max_segments(&rxq->base));

	rxq->base.port->data->scattered_rx |= segments > 1;
	attr->log_segments = rte_log2_u32(segments);
	attr->log_wqes =
		rte_log2_u32(RTE_MAX(rxq->base.descriptors >> attr->log_segments, MIN_WQES));
	rxq->max_frame = RTE_MIN((rxq->buffer_bytes << attr->log_segments) - RTE_PKTMBUF_HEADROOM,
				 UINT16_MAX - 1u) -
			 rxq->fcs_bytes;
	rxq->ceiling.data_len = rxq->buffer_bytes - RTE_PKTMBUF_HEADROOM;
	if (rxq->fcs_bytes || rxq->timestamp_offset || rxq->metadata_flag)
		rxq->finish_from = 0;
	else
		rxq->finish_from = segments > 1 ? rxq->ceiling.data_len + 1u : UINT32_MAX;
	/* Where a pass sees the long packets anyway, it can tell a length that is false. */
	rxq->ceiling.pkt_len = rxq->max_frame + rxq->fcs_bytes + (rxq->finish_from != UINT32_MAX);
}

static void take_fcs_off(struct mlxk_rxq *rxq, struct rte_mbuf **packets, size_t count)
{
	const uint32_t room = rxq->ceiling.data_len;
	uint64_t bytes = 0;

	for (size_t i = 0; i < count; i++) {
		struct rte_mbuf *mbuf = packets[i];
		const uint32_t fcs = RTE_MIN(mbuf->pkt_len, (uint32_t)RTE_ETHER_CRC_LEN);

		bytes += fcs;
		mbuf->pkt_len -= fcs;
		mbuf->data_len = RTE_MIN(mbuf->pkt_len, room);
	}
	rxq->base.counters.bytes -= bytes;
}

/* Moves the rest of a long packet into a chain, and returns how many of its WQE's tails that took.
 */
static __rte_always_inline uint32_t take_tails(struct rte_mbuf **tail, struct rte_mbuf *head,
					       uint32_t room)
{
	const uint64_t flags = head->ol_flags & RTE_MBUF_F_EXTERNAL;
	uint32_t left = head->pkt_len - head->data_len, count = 0;

	for (struct rte_mbuf *last = head; left; left -= last->data_len) {
		last = last->next = tail[count];
		tail[count++] = NULL;
		last->data_off = 0;
		last->ol_flags = flags;
		last->data_len = RTE_MIN(left, room);
	}
	head->nb_segs = 1 + count;
	return count;
}

static __rte_noinline size_t chain(struct mlxk_rxq *restrict rxq, struct rte_mbuf **packets,
				   size_t first, size_t count)
{
	const size_t per_wqe = RTE_BIT64(rxq->log_segments) - 1;
	struct rte_mbuf **tails = mlxk_rx_tails(rxq, (rxq->taken & rxq->wqe_mask) + first);
	struct rte_mbuf **to = packets + first;

	for (struct rte_mbuf **from = to; from < packets + count; from++, tails += per_wqe) {
		struct rte_mbuf *head = *from;

		if (likely(head->pkt_len <= rxq->max_frame)) {
			rxq->missing_tails += take_tails(tails, head, rxq->buffer_bytes);
			*to++ = head;
			continue;
		}
		rxq->base.counters.bytes -= head->pkt_len;
		rxq->base.counters.errors++;
		rte_pktmbuf_free(head);
	}
	return to - packets;
}

size_t mlxk_rx_scatter_post_tails(struct mlxk_rxq *restrict rxq, size_t position, size_t count)
{
	const size_t per_wqe = RTE_BIT64(rxq->log_segments) - 1;
	struct rte_mempool_cache *cache = mlxk_batch_cache(rxq->pool);
	struct rte_mbuf **tails = mlxk_rx_tails(rxq, position);
	struct mlxk_data_seg *segs = mlxk_rx_wqe(rxq, position) + 1;

	for (size_t wqe = 0; wqe < count; wqe++, tails += per_wqe, segs += per_wqe + 1) {
		size_t missing = 0;

		while (missing < per_wqe && !tails[missing])
			missing++;
		/* From the last, so that those still missing are always the first. */
		while (missing--) {
			struct rte_mbuf *fresh = mlxk_batch_take_one(rxq->pool, cache);

			if (unlikely(!fresh))
				return wqe;
			tails[missing] = fresh;
			rxq->missing_tails--;
			mlxk_rx_post_mbuf(rxq, segs + missing, fresh, 0);
		}
	}
	return count;
}

size_t mlxk_rx_scatter_finish(struct mlxk_rxq *rxq, struct rte_mbuf **packets, size_t count)
{
	const uint32_t room = RTE_MIN((uint32_t)rxq->ceiling.data_len, rxq->max_frame);

	if (rxq->fcs_bytes)
		take_fcs_off(rxq, packets, count);
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		if (packets[i]->pkt_len > room)
			return chain(rxq, packets, i, count);
	return count;
}

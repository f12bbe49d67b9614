/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The layout for frames that need several mbufs, and for the rare offloads: timestamps and a kept
 * CRC. Each WQE holds a power of two of buffers. Those that a packet fills are replaced at once,
 * so the RQ is always full.
 */

#include "drivers/net/rx/buffers.h"

#define LOG_MAX_SEGMENTS 5
#define MIN_WQES 16

/* How many buffers a frame takes. Only the first has headroom. */
static uint32_t segments_for(const struct mlxk_rxq *rxq, uint32_t bytes)
{
	bytes += RTE_PKTMBUF_HEADROOM;
	return likely(bytes <= rxq->buffer_bytes) ? 1 : (bytes - 1) / rxq->buffer_bytes + 1;
}

static int create(struct mlxk_rxq *rxq, struct mlxk_devx_rq_attr *attr)
{
	struct mlxk_port *port = rxq->port;
	uint32_t frame = port->data->mtu + MLXK_FRAME_OVERHEAD + rxq->fcs_bytes;
	uint32_t segments = segments_for(rxq, frame);
	uint32_t limit =
		RTE_MIN(RTE_BIT32(LOG_MAX_SEGMENTS),
			rte_align32prevpow2(port->caps.max_receive_wqe_bytes / MLXK_SEG_BYTES));

	if (segments > 1 && !(mlxk_rxq_offloads(rxq) & RTE_ETH_RX_OFFLOAD_SCATTER))
		return MLXK_PORT_FAIL(
			-EINVAL, port,
			"frames of %u bytes do not fit the %u of Rx queue %u's mbufs; turn on RTE_ETH_RX_OFFLOAD_SCATTER, or lower the MTU",
			frame, rxq->buffer_bytes - RTE_PKTMBUF_HEADROOM, rxq->index);
	if (segments > limit)
		return MLXK_PORT_FAIL(
			-EINVAL, port,
			"frames of %u bytes take %u of Rx queue %u's mbufs, and the limit is %u; use larger mbufs",
			frame, segments, rxq->index, limit);
	port->data->scattered_rx |= segments > 1;
	attr->log_segments = rte_log2_u32(segments);
	attr->log_wqes = rte_log2_u32(RTE_MAX(rxq->descriptors >> attr->log_segments, MIN_WQES));
	rxq->max_frame =
		(rxq->buffer_bytes << attr->log_segments) - RTE_PKTMBUF_HEADROOM - rxq->fcs_bytes;
	return mlxk_rx_buffers_create(rxq, attr);
}

const struct mlxk_rx_layout mlxk_rx_chained = {
	.create = create,
	.destroy = mlxk_rx_buffers_destroy,
	.post = mlxk_rx_buffers_post,
	.reclaim = mlxk_rx_buffers_reclaim,
};

/* Hangs the WQE's later buffers behind its first, which holds the packet's whole length so far. */
static void link_chain(const struct mlxk_rxq *rxq, struct rte_mbuf **chain, uint32_t segments)
{
	struct rte_mbuf *head = chain[0];
	uint32_t left;

	head->data_len = rxq->buffer_bytes - RTE_PKTMBUF_HEADROOM;
	head->nb_segs = segments;
	left = head->pkt_len - head->data_len;
	for (uint32_t i = 1; i < segments; i++) {
		chain[i - 1]->next = chain[i];
		chain[i]->data_off = 0;
		chain[i]->ol_flags = head->ol_flags & RTE_MBUF_F_EXTERNAL;
		chain[i]->data_len = RTE_MIN(left, rxq->buffer_bytes);
		left -= chain[i]->data_len;
	}
}

/* With no mbufs to replace its own, the packet is dropped and its buffers are used again. */
static struct rte_mbuf *take(struct mlxk_rxq *rxq, const struct mlxk_rx_completion *completion)
{
	uint32_t position = (rxq->taken & rxq->wqe_mask) << rxq->log_segments;
	uint32_t length = completion->byte_count - rxq->fcs_bytes;
	struct rte_mbuf *fresh[1 << LOG_MAX_SEGMENTS], *head = rxq->mbufs[position];
	uint32_t segments = segments_for(rxq, length);

	if (unlikely(length > rxq->max_frame)) {
		rxq->stats.now.errors++;
		return NULL;
	}
	if (unlikely(rte_mempool_get_bulk(rxq->pool, (void **)fresh, segments))) {
		rxq->stats.now.no_mbuf++;
		return NULL;
	}
	mlxk_rx_describe_packet(rxq, completion, length, head);
	if (segments > 1)
		link_chain(rxq, rxq->mbufs + position, segments);
	for (uint32_t i = 0; i < segments; i++)
		mlxk_rx_post_mbuf(rxq, position + i, fresh[i], i ? 0 : RTE_PKTMBUF_HEADROOM);
	rxq->stats.now.bytes += length;
	return head;
}

uint16_t mlxk_rx_burst_chained(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	struct mlxk_rxq *rxq = queue;
	uint32_t before;
	uint16_t got = 0;

	if (unlikely(rxq->recovery.needed)) {
		mlxk_rxq_recover(rxq);
		return 0;
	}
	mlxk_key_cache_sync(&rxq->keys);
	for (before = rxq->taken; got < count && rxq->taken != rxq->posted; rxq->taken++) {
		struct mlxk_rx_completion completion;
		enum mlxk_rx_outcome outcome = mlxk_rx_next(rxq, &completion);

		if (likely(outcome == MLXK_RX_PACKET)) {
			packets[got] = take(rxq, &completion);
			got += !!packets[got];
		} else if (outcome == MLXK_RX_TOO_LONG) {
			rxq->stats.now.errors++;
		} else {
			if (outcome == MLXK_RX_FAILED)
				mlxk_rx_fail(rxq, completion.cqe);
			break;
		}
	}
	if (rxq->taken != before) {
		rxq->posted += rxq->taken - before;
		rxq->stats.now.packets += got;
		mlxk_rx_ring(rxq);
	}
	return got;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The layout for frames that need several mbufs, and for the rare offloads: timestamps and a kept
 * CRC. Each WQE holds a power of two of buffers. Those that a packet fills are replaced at once,
 * so the RQ is always full.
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

static int create(struct mlxk_rxq *rxq, struct mlxk_devx_rq_attr *attr)
{
	uint32_t wanted = segments_for(rxq->buffer_bytes, rxq->frame_bytes + rxq->fcs_bytes);
	uint32_t segments = RTE_MIN(wanted, max_segments(&rxq->base));

	rxq->base.port->data->scattered_rx |= segments > 1;
	attr->log_segments = rte_log2_u32(segments);
	attr->log_wqes =
		rte_log2_u32(RTE_MAX(rxq->base.descriptors >> attr->log_segments, MIN_WQES));
	rxq->max_frame =
		(rxq->buffer_bytes << attr->log_segments) - RTE_PKTMBUF_HEADROOM - rxq->fcs_bytes;
	return mlxk_rx_buffers_create(rxq, attr);
}

/* Every WQE still has its buffers. */
static void repost(struct mlxk_rxq *rxq)
{
	rxq->taken = 0;
	rxq->posted = rxq->wqe_mask + 1;
	mlxk_rx_ring(rxq);
}

const struct mlxk_rx_layout mlxk_rx_scatter = {
	.create = create,
	.destroy = mlxk_rx_buffers_destroy,
	.post = mlxk_rx_buffers_post,
	.repost = repost,
	.reclaim = mlxk_rx_buffers_reclaim,
};

/* Moves the rest of a long packet into a chain. False: there were not enough mbufs to post. */
static __rte_always_inline bool take_rest(struct mlxk_rxq *rxq, struct rte_mempool_cache *cache,
					  uint32_t position, struct rte_mbuf *head)
{
	const uint32_t room = rxq->buffer_bytes;
	struct rte_mbuf *last = head;

	head->data_len = room - RTE_PKTMBUF_HEADROOM;
	for (uint32_t left = head->pkt_len - head->data_len; left; left -= last->data_len) {
		struct rte_mbuf *fresh = mlxk_batch_take_one(rxq->pool, cache);

		if (unlikely(!fresh))
			return false;
		last->next = rxq->mbufs[++position];
		last = last->next;
		last->data_off = 0;
		last->ol_flags = head->ol_flags & RTE_MBUF_F_EXTERNAL;
		last->data_len = RTE_MIN(left, room);
		head->nb_segs++;
		mlxk_rx_post_mbuf(rxq, position, fresh, 0);
	}
	return true;
}

/* With no mbufs to replace its own, the packet is dropped, and the RQ stays full. */
static __rte_always_inline struct rte_mbuf *take(struct mlxk_rxq *rxq,
						 struct rte_mempool_cache *cache,
						 const struct mlxk_rx_completion *completion)
{
	uint32_t position = (rxq->taken & rxq->wqe_mask) << rxq->log_segments;
	uint32_t length = completion->byte_count - rxq->fcs_bytes;
	struct rte_mbuf *head = rxq->mbufs[position], *fresh;

	if (unlikely(length > rxq->max_frame)) {
		rxq->base.counters.errors++;
		return NULL;
	}
	fresh = mlxk_batch_take_one(rxq->pool, cache);
	if (likely(fresh)) {
		mlxk_rx_describe_packet(rxq, completion, length, head);
		mlxk_rx_post_mbuf(rxq, position, fresh, RTE_PKTMBUF_HEADROOM);
		if (RTE_PKTMBUF_HEADROOM + length <= rxq->buffer_bytes ||
		    likely(take_rest(rxq, cache, position, head))) {
			rxq->base.counters.bytes += length;
			return head;
		}
		rte_pktmbuf_free(head);
	}
	rxq->base.counters.no_mbuf++;
	return NULL;
}

uint16_t mlxk_rx_burst_scatter(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	struct mlxk_rxq *rxq = queue;
	struct rte_mempool_cache *cache = mlxk_batch_cache(rxq->pool);
	uint32_t before;
	uint16_t got = 0;

	if (unlikely(rxq->base.recovery.needed)) {
		mlxk_queue_recover(&rxq->base);
		return 0;
	}
	mlxk_mr_cache_sync(&rxq->base.mr_cache);
	for (before = rxq->taken; got < count && rxq->taken != rxq->posted; rxq->taken++) {
		struct mlxk_rx_completion completion;
		enum mlxk_rx_outcome outcome = mlxk_rx_next(rxq, &completion);

		if (likely(outcome == MLXK_RX_PACKET)) {
			packets[got] = take(rxq, cache, &completion);
			got += !!packets[got];
		} else if (outcome == MLXK_RX_TOO_LONG) {
			rxq->base.counters.errors++;
		} else {
			if (outcome == MLXK_RX_FAILED)
				mlxk_rx_fail(rxq, completion.cqe);
			break;
		}
	}
	if (rxq->taken != before) {
		rxq->posted += rxq->taken - before;
		rxq->base.counters.packets += got;
		mlxk_rx_ring(rxq);
	}
	return got;
}

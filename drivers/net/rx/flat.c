/* SPDX-License-Identifier: BSD-3-Clause */
/* The fast path's layout, with one buffer a packet, and the rare cases of its bursts. */

#include "drivers/net/rx/flat.h"

#include "drivers/net/rx/buffers.h"

static int create(struct mlxk_rxq *rxq, struct mlxk_devx_rq_attr *attr)
{
	attr->log_wqes = rte_log2_u32(rxq->descriptors);
	rxq->max_frame = rxq->buffer_bytes - RTE_PKTMBUF_HEADROOM;
	memset(&rxq->ceiling, UINT8_MAX, sizeof(rxq->ceiling));
	rxq->ceiling.rearm = MLXK_RX_ONE_HASH;
	rxq->ceiling.pkt_len = rxq->max_frame;
	rxq->ceiling.data_len = rxq->max_frame;
	return mlxk_rx_buffers_create(rxq, attr);
}

/* Refill need not touch an mbuf if its data follows it, and the whole pool has one key. */
static void look_for_shortcut(struct mlxk_rxq *rxq)
{
	uint32_t offset = sizeof(struct rte_mbuf) + rte_pktmbuf_priv_size(rxq->pool);
	const struct rte_mempool_memhdr *chunk;
	uintptr_t start = UINTPTR_MAX, end = 0;

	STAILQ_FOREACH (chunk, &rxq->pool->mem_list, next) {
		start = RTE_MIN(start, (uintptr_t)chunk->addr);
		end = RTE_MAX(end, (uintptr_t)chunk->addr + chunk->len);
	}
	rxq->buffer_offset = 0;
	if (rxq->mbufs[0]->buf_addr != RTE_PTR_ADD(rxq->mbufs[0], offset) ||
	    !mlxk_mr_cache_find(&rxq->keys, start, end - start))
		return;
	rxq->buffer_offset = offset + RTE_PKTMBUF_HEADROOM;
	rxq->segment = (struct mlxk_data_seg){
		.byte_count = rte_cpu_to_be_32(rxq->max_frame),
		.lkey = rxq->keys.range.lkey,
	};
}

static int post(struct mlxk_rxq *rxq)
{
	int err = mlxk_rx_buffers_post(rxq);

	if (err)
		return err;
	look_for_shortcut(rxq);
	rxq->refill_below = rxq->descriptors - MLXK_RX_BATCH + 1;
	return 0;
}

/* As many as the pool has. Bursts post the rest when it has more. */
static void repost(struct mlxk_rxq *rxq)
{
	mlxk_rx_buffers_reclaim(rxq);
	rxq->taken = 0;
	for (rxq->posted = 0; rxq->posted < rxq->descriptors; rxq->posted += MLXK_RX_BATCH) {
		struct rte_mbuf **batch = rxq->mbufs + rxq->posted;

		if (!mlxk_rx_flat_allocate(rxq->pool, batch))
			break;
		mlxk_rx_flat_post_each(rxq, rxq->posted, batch);
	}
	rxq->refill_below = rxq->descriptors - MLXK_RX_BATCH + 1;
	mlxk_rx_ring(rxq);
}

const struct mlxk_rx_layout mlxk_rx_flat = {
	.create = create,
	.destroy = mlxk_rx_buffers_destroy,
	.post = post,
	.repost = repost,
	.reclaim = mlxk_rx_buffers_reclaim,
};

struct rte_mbuf *const *mlxk_rx_flat_allocate(struct rte_mempool *pool, struct rte_mbuf **room)
{
	return rte_mempool_get_bulk(pool, (void **)room, MLXK_RX_BATCH) ? NULL : room;
}

void mlxk_rx_flat_post_each(struct mlxk_rxq *rxq, uint32_t position, struct rte_mbuf *const *fresh)
{
	mlxk_mr_cache_sync(&rxq->keys);
	for (uint32_t i = 0; i < MLXK_RX_BATCH; i++)
		mlxk_rx_post_mbuf(rxq, position + i, fresh[i], RTE_PKTMBUF_HEADROOM);
}

static bool next_is_too_long(const struct mlxk_rxq *rxq)
{
	const struct mlxk_cqe *cqe = mlxk_rx_slot(rxq, rxq->cq_index);

	if (!mlxk_cqe_is_ours(mlxk_cqe_op_own(cqe), mlxk_rx_lap(rxq, rxq->cq_index)))
		return false;
	rte_io_rmb(); /* The owner, before the rest. */
	return mlxk_rx_is_too_long(cqe);
}

bool mlxk_rx_flat_unusual(struct mlxk_rxq *rxq)
{
	struct mlxk_cqe *cqe = mlxk_rx_slot(rxq, rxq->cq_index);

	rte_io_rmb(); /* The owner, before the rest. */
	/* It means nothing on Ethernet, so the fast path need not look for it. */
	if (cqe->op_own & MLXK_CQE_SOLICITED) {
		cqe->op_own &= ~MLXK_CQE_SOLICITED;
		return true;
	}
	/* The entry stays for the restart, so that no later one is paired with its buffer. */
	if (!mlxk_rx_is_too_long(cqe)) {
		mlxk_rx_fail(rxq, cqe);
		return false;
	}
	/* All in a row, so that the burst calls itself at most once for each packet that it
	 * returns. */
	do {
		rxq->cq_index++;
		rte_mempool_put(rxq->pool, rxq->mbufs[rxq->taken++ & rxq->wqe_mask]);
		rxq->stats.now.errors++;
	} while (rxq->taken != rxq->posted && next_is_too_long(rxq));
	return true;
}

void mlxk_rx_flat_add_extras(struct mlxk_cqe *cqe, struct rte_mbuf **packets, size_t count)
{
	/* The slots of sessions are empty by now; their packets have what their titles said. */
	for (size_t i = 0; i < count; i++, cqe = mlxk_cqe_after(cqe, 1))
		if (cqe->op_own != MLXK_CQE_EMPTY)
			mlxk_rx_add_extras(cqe, packets[i]);
}

void mlxk_rx_flat_check_hashes(struct rte_mbuf **packets, size_t count)
{
	for (size_t i = 0; i < count; i++)
		mlxk_rx_check_hash(packets[i]->hash.rss, packets[i]);
}

void mlxk_rx_flat_title_extras(struct mlxk_rxq *rxq, const struct mlxk_cqe *title)
{
	struct mlxk_rx_session *session = &rxq->session;

	if (title->pkt_info & MLXK_CQE_TUNNELLED)
		session->shared.packet_type =
			mlxk_rx_tunnel_type(title->pkt_info, session->shared.packet_type);
	if (session->tag)
		session->shared.ol_flags |= mlxk_rx_tag_flags(rte_be_to_cpu_32(session->tag));
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* The single-buffer layout, for the fast path: fills an RQ with mbufs, and takes them back. */

#include <rte_malloc.h>

#include "drivers/net/rx/single.h"

int mlxk_rx_buffers_create(struct mlxk_rxq *rxq, const struct mlxk_devx_rq_attr *attr)
{
	size_t segments = RTE_BIT64(attr->log_wqes + attr->log_segments);
	int err = mlxk_mr_add_pool(rxq->base.mr_cache.mr_table, rxq->pool);

	if (err)
		return err;
	rxq->mbufs = rte_calloc_socket("mlxk", segments, sizeof(void *), 0, rxq->base.socket);
	if (!rxq->mbufs)
		return MLXK_PORT_FAIL(-ENOMEM, rxq->base.port, "no memory for Rx queue %u",
				      rxq->base.index);
	return 0;
}

void mlxk_rx_buffers_destroy(struct mlxk_rxq *rxq)
{
	rte_free(rxq->mbufs);
	rxq->mbufs = NULL;
}

int mlxk_rx_buffers_post(struct mlxk_rxq *rxq)
{
	uint32_t segments = (rxq->wqe_mask + 1) << rxq->log_segments;

	if (rte_mempool_get_bulk(rxq->pool, (void **)rxq->mbufs, segments))
		return -ENOBUFS;
	mlxk_mr_cache_sync(&rxq->base.mr_cache);
	for (uint32_t i = 0; i < segments; i++)
		mlxk_rx_post_mbuf(rxq, i, rxq->mbufs[i],
				  i % RTE_BIT32(rxq->log_segments) ? 0 : RTE_PKTMBUF_HEADROOM);
	rxq->posted = rxq->wqe_mask + 1;
	mlxk_rx_ring(rxq);
	return 0;
}

void mlxk_rx_buffers_reclaim(struct mlxk_rxq *rxq)
{
	for (uint32_t wqe = rxq->taken; wqe != rxq->posted; wqe++)
		rte_mempool_put_bulk(
			rxq->pool, (void **)&rxq->mbufs[(wqe & rxq->wqe_mask) << rxq->log_segments],
			RTE_BIT32(rxq->log_segments));
}

static int create(struct mlxk_rxq *rxq, struct mlxk_devx_rq_attr *attr)
{
	attr->log_wqes = rte_log2_u32(rxq->base.descriptors);
	rxq->max_frame = rxq->buffer_bytes - RTE_PKTMBUF_HEADROOM;
	memset(&rxq->ceiling, UINT8_MAX, sizeof(rxq->ceiling));
	rxq->ceiling.rearm = MLXK_RX_ONE_HASH;
	rxq->ceiling.pkt_len = rxq->max_frame;
	rxq->ceiling.data_len = rxq->max_frame;
	return mlxk_rx_buffers_create(rxq, attr);
}

/* Refill need not touch an mbuf if its data follows it, and the whole pool has one lkey. */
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
	    !mlxk_mr_cache_find(&rxq->base.mr_cache, start, end - start))
		return;
	rxq->buffer_offset = offset + RTE_PKTMBUF_HEADROOM;
	rxq->segment = (struct mlxk_data_seg){
		.byte_count = rte_cpu_to_be_32(rxq->max_frame),
		.lkey = rxq->base.mr_cache.range.lkey,
	};
}

static int post(struct mlxk_rxq *rxq)
{
	int err = mlxk_rx_buffers_post(rxq);

	if (err)
		return err;
	look_for_shortcut(rxq);
	rxq->refill_below = rxq->base.descriptors - MLXK_RX_BATCH + 1;
	return 0;
}

/* As many as the pool has. Bursts post the rest when it has more. */
static void repost(struct mlxk_rxq *rxq)
{
	mlxk_rx_buffers_reclaim(rxq);
	rxq->taken = 0;
	for (rxq->posted = 0; rxq->posted < rxq->base.descriptors; rxq->posted += MLXK_RX_BATCH) {
		struct rte_mbuf **batch = rxq->mbufs + rxq->posted;

		if (!mlxk_rx_single_allocate(rxq->pool, batch))
			break;
		mlxk_rx_single_post_each(rxq, rxq->posted, batch);
	}
	rxq->refill_below = rxq->base.descriptors - MLXK_RX_BATCH + 1;
	mlxk_rx_ring(rxq);
}

const struct mlxk_rx_layout mlxk_rx_single = {
	.create = create,
	.destroy = mlxk_rx_buffers_destroy,
	.post = post,
	.repost = repost,
	.reclaim = mlxk_rx_buffers_reclaim,
};

struct rte_mbuf *const *mlxk_rx_single_allocate(struct rte_mempool *pool, struct rte_mbuf **room)
{
	return rte_mempool_get_bulk(pool, (void **)room, MLXK_RX_BATCH) ? NULL : room;
}

void mlxk_rx_single_post_each(struct mlxk_rxq *rxq, uint32_t position,
			      struct rte_mbuf *const *fresh)
{
	mlxk_mr_cache_sync(&rxq->base.mr_cache);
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

bool mlxk_rx_single_unusual(struct mlxk_rxq *rxq)
{
	struct mlxk_cqe *cqe = mlxk_rx_slot(rxq, rxq->cq_index);

	rte_io_rmb(); /* The owner, before the rest. */
	/* The solicited bit means nothing on Ethernet, so the fast path does not mask it. */
	if (cqe->op_own & MLXK_CQE_SOLICITED) {
		cqe->op_own &= ~MLXK_CQE_SOLICITED;
		return true;
	}
	/* The entry stays for the restart, so that no later one is paired with its buffer. */
	if (!mlxk_rx_is_too_long(cqe)) {
		mlxk_rx_fail(rxq, cqe);
		return false;
	}
	/* All in a row, which bounds how deeply the burst calls itself. */
	do {
		rxq->cq_index++;
		rte_mempool_put(rxq->pool, rxq->mbufs[rxq->taken++ & rxq->wqe_mask]);
		rxq->base.counters.errors++;
	} while (rxq->taken != rxq->posted && next_is_too_long(rxq));
	return true;
}

void mlxk_rx_single_add_extras(struct mlxk_cqe *cqe, struct rte_mbuf **packets, size_t count)
{
	/* Slots of compressed runs are empty by now; their packets have these already. */
	for (size_t i = 0; i < count; i++, cqe = mlxk_cqe_after(cqe, 1))
		if (cqe->op_own != MLXK_CQE_EMPTY)
			mlxk_rx_add_extras(cqe, packets[i]);
}

void mlxk_rx_single_check_hashes(struct rte_mbuf **packets, size_t count)
{
	for (size_t i = 0; i < count; i++)
		mlxk_rx_check_hash(packets[i]->hash.rss, packets[i]);
}

void mlxk_rx_single_title_cqe_extras(struct mlxk_rxq *rxq, const struct mlxk_cqe *title_cqe)
{
	struct mlxk_rx_run *run = &rxq->run;

	if (title_cqe->pkt_info & MLXK_CQE_TUNNELLED)
		run->shared.packet_type =
			mlxk_rx_tunnel_type(title_cqe->pkt_info, run->shared.packet_type);
	if (run->tag)
		run->shared.ol_flags |= mlxk_rx_tag_flags(rte_be_to_cpu_32(run->tag));
}

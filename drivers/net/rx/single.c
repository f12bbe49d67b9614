/* SPDX-License-Identifier: BSD-3-Clause */
/* The layout with a WQE for each packet: fills an RQ with mbufs, and takes them back. */

#include <rte_malloc.h>

#include "drivers/net/rx/single.h"
#include "drivers/net/rx/split.h"

static uint32_t all_segments(const struct mlxk_rxq *rxq)
{
	return (rxq->wqe_mask + 1) << rxq->log_segments;
}

static int create(struct mlxk_rxq *rxq, struct mlxk_devx_rq_attr *attr)
{
	int err = mlxk_mr_add_pool(rxq->base.mr_cache.mr_table, rxq->pool);

	if (!err && rxq->split)
		err = mlxk_rx_split_register(rxq);
	if (err)
		return err;
	mlxk_rx_scatter_shape(rxq, attr);
	rxq->mbufs = rte_calloc_socket("mlxk", RTE_BIT64(attr->log_wqes + attr->log_segments),
				       sizeof(void *), 0, rxq->base.socket);
	if (!rxq->mbufs)
		return MLXK_PORT_FAIL(-ENOMEM, rxq->base.port, "no memory for Rx queue %u",
				      rxq->base.index);
	rxq->next.mbuf = rxq->mbufs; /* A burst of none may come before the first span. */
	return 0;
}

static void destroy(struct mlxk_rxq *rxq)
{
	rte_free(rxq->mbufs);
	rxq->mbufs = NULL;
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
	if (rxq->mbufs[0]->buf_addr != RTE_PTR_ADD(rxq->mbufs[0], offset) ||
	    !mlxk_mr_cache_find(&rxq->base.mr_cache, start, end - start))
		return;
	rxq->buffer_offset = offset + rxq->headroom;
	rxq->posts_batches = !rxq->log_segments;
	for (uint32_t i = 0; i < all_segments(rxq); i++)
		rxq->wqes[i].lkey = rxq->base.mr_cache.range.lkey;
	rxq->segment = rxq->wqes[0];
}

/* A ring of wide WQEs holds few packets, so it waits for no batch. */
static void begin_refills(struct mlxk_rxq *rxq)
{
	rxq->refill_below = rxq->wqe_mask + 1 - (rxq->log_segments ? 0 : MLXK_RX_BATCH - 1);
}

static void reclaim_heads(struct mlxk_rxq *rxq)
{
	for (uint32_t wqe = rxq->taken; wqe != rxq->posted; wqe++)
		rte_mempool_put(rxq->pool, rxq->mbufs[wqe & rxq->wqe_mask]);
}

static void reclaim(struct mlxk_rxq *rxq)
{
	reclaim_heads(rxq);
	for (uint32_t i = rxq->wqe_mask + 1; rxq->mbufs && i < all_segments(rxq); i++) {
		if (rxq->mbufs[i])
			rte_mempool_put(rxq->mbufs[i]->pool, rxq->mbufs[i]);
		rxq->mbufs[i] = NULL;
	}
	rxq->missing_tails = 0;
}

static int post(struct mlxk_rxq *rxq)
{
	const uint32_t wqes = rxq->wqe_mask + 1;
	const uint32_t from_pool = rxq->split ? 1 : RTE_BIT32(rxq->log_segments);

	if (rte_mempool_get_bulk(rxq->pool, (void **)rxq->mbufs, wqes * from_pool)) {
		/* It has listed the cache's mbufs, which reclaim() would take for tails. */
		memset(rxq->mbufs, 0, all_segments(rxq) * sizeof(void *));
		return -ENOBUFS;
	}
	rxq->buffer_offset = 0;
	rxq->posts_batches = false;
	mlxk_mr_cache_sync(&rxq->base.mr_cache);
	for (; rxq->posted <= rxq->wqe_mask; rxq->posted++) {
		struct mlxk_data_seg *wqe = mlxk_rx_wqe(rxq, rxq->posted);

		mlxk_rx_post_mbuf(rxq, wqe, rxq->mbufs[rxq->posted], rxq->headroom);
		for (uint32_t i = 1; i < from_pool; i++)
			mlxk_rx_post_mbuf(rxq, wqe + i, mlxk_rx_tails(rxq, rxq->posted)[i - 1], 0);
	}
	look_for_shortcut(rxq);
	if (rxq->split)
		mlxk_rx_split_lay_out(rxq);
	if (rxq->split && mlxk_rx_scatter_post_tails(rxq, 0, wqes) < wqes) {
		reclaim(rxq);
		rxq->posted = 0;
		return -ENOBUFS;
	}
	begin_refills(rxq);
	mlxk_rx_ring(rxq);
	return 0;
}

/* As many as the pool has. Bursts post the rest when it has more. */
static void repost(struct mlxk_rxq *rxq)
{
	reclaim_heads(rxq);
	rxq->taken = 0;
	rxq->posted = 0;
	begin_refills(rxq);
	mlxk_rx_single_refill(rxq, 0);
}

const struct mlxk_rx_layout mlxk_rx_single = {
	.create = create,
	.destroy = destroy,
	.post = post,
	.repost = repost,
	.reclaim = reclaim,
};

uint16_t mlxk_rx_single_refill(struct mlxk_rxq *rxq, uint16_t got)
{
	mlxk_mr_cache_sync(&rxq->base.mr_cache);
	while (rxq->posted - rxq->taken < rxq->refill_below) {
		const uint32_t position = rxq->posted & rxq->wqe_mask;
		const uint32_t used = RTE_MAX(position, rxq->posted - rxq->taken);
		const size_t due = RTE_MIN(rxq->wqe_mask + 1 - used, (uint32_t)MLXK_RX_BATCH);
		const size_t stride = RTE_BIT64(rxq->log_segments), offset = rxq->buffer_offset;
		struct mlxk_data_seg *wqe = mlxk_rx_wqe(rxq, position);
		struct rte_mbuf **mbufs = rxq->mbufs + position;
		const size_t count =
			rxq->missing_tails ? mlxk_rx_scatter_post_tails(rxq, position, due) : due;

		if (unlikely(!count || !mlxk_batch_take(rxq->pool, mbufs, count))) {
			rxq->base.counters.no_mbuf += due;
			break;
		}
		if (likely(offset)) {
#pragma GCC unroll 4
			for (size_t i = 0; i < count; i++)
				wqe[i * stride].addr =
					rte_cpu_to_be_64((uintptr_t)mbufs[i] + offset);
		} else {
			for (size_t i = 0; i < count; i++)
				mlxk_rx_post_mbuf(rxq, wqe + i * stride, mbufs[i], rxq->headroom);
		}
		rxq->posted += count;
		mlxk_rx_ring(rxq);
	}
	return got;
}

uint16_t mlxk_rx_single_spans(struct mlxk_rxq *rxq, struct rte_mbuf **packets, uint16_t wanted,
			      eth_rx_burst_t burst)
{
	uint16_t got = 0, span, count;

	if (unlikely(rxq->base.recovery.needed))
		mlxk_queue_recover(&rxq->base);
	do {
		const uint32_t position = rxq->taken & rxq->wqe_mask;
		/* Whatever the adapter says, only posted buffers are handed out. */
		const uint32_t posted =
			RTE_MIN(rxq->posted - rxq->taken, rxq->wqe_mask + 1 - position);

		if (!posted || rxq->base.recovery.needed)
			return mlxk_rx_single_refill(rxq, got);
		rxq->next.mbuf = rxq->mbufs + position;
		rxq->span = RTE_MIN(mlxk_rx_begin_span(rxq), posted);
		span = RTE_MIN(rxq->span, (uint32_t)wanted - got);
		count = burst(rxq, packets + got, span);
		got += count;
	} while (count == span && got < wanted);
	return got;
}

static bool next_is_too_long(const struct mlxk_rxq *rxq)
{
	const struct mlxk_cqe *cqe = mlxk_rx_slot(rxq, rxq->cq_index);
	const struct mlxk_error_cqe *error = (const void *)cqe;

	if (!mlxk_cqe_is_ours(mlxk_cqe_op_own(cqe), mlxk_rx_lap(rxq, rxq->cq_index)))
		return false;
	rte_io_rmb(); /* The owner, before the rest. */
	return cqe->op_own >> MLXK_CQE_OPCODE_SHIFT == MLXK_CQE_RX_ERROR &&
	       error->syndrome == MLXK_SYNDROME_LOCAL_LENGTH;
}

/* True: read on. */
static bool take_unusual(struct mlxk_rxq *rxq)
{
	rxq->span = 0;
	if (!next_is_too_long(rxq))
		return mlxk_rx_unusual(rxq);
	/* Each used up its WQE. All in a row, which bounds how deeply the burst calls itself. */
	do {
		rxq->cq_index++;
		rte_mempool_put(rxq->pool, rxq->mbufs[rxq->taken++ & rxq->wqe_mask]);
		rxq->base.counters.errors++;
	} while (rxq->taken != rxq->posted && next_is_too_long(rxq));
	return true;
}

uint16_t mlxk_rx_single_finish(struct mlxk_rxq *rxq, struct rte_mbuf **packets, size_t count,
			       size_t more, unsigned int pending, eth_rx_burst_t burst)
{
	size_t got = count;

	mlxk_rx_add_extras(rxq, packets, count, pending);
	if (rxq->finish_from != UINT32_MAX)
		got = mlxk_rx_scatter_finish(rxq, packets, count);
	mlxk_rx_single_advance(rxq, count);
	rxq->base.counters.packets -= count - got;
	if (likely(!(pending & MLXK_RX_UNUSUAL))) {
		/* A burst of none only refills. */
		burst(rxq, NULL, 0);
		return got;
	}
	return got + mlxk_rx_single_spans(rxq, packets + got, take_unusual(rxq) ? more : 0, burst);
}

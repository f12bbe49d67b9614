/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds the segments of an RQ that posts mbufs, and points them at their buffers. */
#ifndef MLXK_NET_RX_SEGMENTS_H
#define MLXK_NET_RX_SEGMENTS_H

#include "drivers/bus/memory.h"
#include "drivers/net/rx/rxq.h"

static __rte_always_inline struct mlxk_data_seg *mlxk_rx_wqe(const struct mlxk_rxq *rxq,
							     size_t position)
{
	return rxq->wqes + (position << rxq->log_segments);
}

/* The mbufs of a WQE's second and later segments. They stay posted until a packet fills them. */
static __rte_always_inline struct rte_mbuf **mlxk_rx_tails(const struct mlxk_rxq *rxq,
							   size_t position)
{
	return rxq->mbufs + rxq->wqe_mask + 1 + (position << rxq->log_segments) - position;
}

/* Points a segment of the RQ at `mbuf`. Call mlxk_mr_cache_sync() once before. */
static __rte_always_inline void mlxk_rx_post_mbuf(struct mlxk_rxq *rxq, struct mlxk_data_seg *seg,
						  struct rte_mbuf *mbuf, uint32_t headroom)
{
	uint32_t bytes = rxq->buffer_bytes - headroom;
	uintptr_t address;
	int err;

	/* The segment keeps its count and its lkey. */
	if (likely(rxq->buffer_offset)) {
		seg->addr = rte_cpu_to_be_64((uintptr_t)mbuf + rxq->buffer_offset -
					     RTE_PKTMBUF_HEADROOM + headroom);
		return;
	}
	address = (uintptr_t)mbuf->buf_addr + headroom;
	/* The pool is registered. If it has been unmapped since, a bad lkey fails the queue. */
	err = mlxk_mr_cache_get(&rxq->base.mr_cache, address, bytes, mbuf);
	*seg = (struct mlxk_data_seg){
		.byte_count = rte_cpu_to_be_32(bytes),
		.lkey = err ? UINT32_MAX : rxq->base.mr_cache.range.lkey,
		.addr = rte_cpu_to_be_64(address),
	};
}

#endif

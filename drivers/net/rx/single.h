/* SPDX-License-Identifier: BSD-3-Clause */
/* The layout that posts mbufs: the bursts' calls for all but its usual case. */
#ifndef MLXK_NET_RX_SINGLE_H
#define MLXK_NET_RX_SINGLE_H

#include "drivers/bus/memory.h"
#include "drivers/net/rx/cqe.h"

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

static __rte_always_inline void mlxk_rx_single_advance(struct mlxk_rxq *rxq, size_t count)
{
	rxq->span -= count;
	rxq->cq_index += count;
	rxq->taken += count;
	rxq->base.counters.packets += count;
}

/* These three end a burst, and return its count. The first cuts it into spans, for `burst`. */
uint16_t mlxk_rx_single_spans(struct mlxk_rxq *rxq, struct rte_mbuf **packets, uint16_t wanted,
			      eth_rx_burst_t burst);
/* Does what the kernels left undone in a span of `count` packets, and may take `more`. */
uint16_t mlxk_rx_single_finish(struct mlxk_rxq *rxq, struct rte_mbuf **packets, size_t count,
			       size_t more, unsigned int pending, eth_rx_burst_t burst);
/* Posts what is missing, as far as the pool has mbufs. */
uint16_t mlxk_rx_single_refill(struct mlxk_rxq *rxq, uint16_t got);

/* scatter.c: sizes the WQEs for the port's frames. */
void mlxk_rx_scatter_shape(struct mlxk_rxq *rxq, struct mlxk_devx_rq_attr *attr);

/*
 * Takes the CRC off the packets of the next WQEs, and chains their tails to the long ones. Returns
 * how many are left: one whose length is false is dropped.
 */
size_t mlxk_rx_scatter_finish(struct mlxk_rxq *rxq, struct rte_mbuf **packets, size_t count);

/* Gives so many WQEs the tails that the pool lacked. Returns how many of those are whole. */
size_t mlxk_rx_scatter_post_tails(struct mlxk_rxq *rxq, size_t position, size_t count);

#endif

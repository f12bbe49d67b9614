/* SPDX-License-Identifier: BSD-3-Clause */
/* What the layouts that post mbufs share. */
#ifndef MLXK_NET_RX_BUFFERS_H
#define MLXK_NET_RX_BUFFERS_H

#include "drivers/bus/memory.h"
#include "drivers/net/rx/next.h"

/* Registers the pool, and allocates room for an mbuf for each data segment of the RQ. */
int mlxk_rx_buffers_create(struct mlxk_rxq *rxq, const struct mlxk_devx_rq_attr *attr);
void mlxk_rx_buffers_destroy(struct mlxk_rxq *rxq);
void mlxk_rx_buffers_reclaim(struct mlxk_rxq *rxq);

/* Puts `mbuf` into a segment of the RQ. Call mlxk_mr_cache_sync() once before. */
static __rte_always_inline void mlxk_rx_post_mbuf(struct mlxk_rxq *rxq, uint32_t position,
						  struct rte_mbuf *mbuf, uint32_t headroom)
{
	uintptr_t address = (uintptr_t)mbuf->buf_addr + headroom;
	uint32_t bytes = rxq->buffer_bytes - headroom;
	/* The pool is registered. If its memory has been unmapped since, the adapter will say so.
	 */
	int err = mlxk_mr_cache_get(&rxq->keys, address, bytes, mbuf);

	rxq->mbufs[position] = mbuf;
	rxq->wqes[position] = (struct mlxk_data_seg){
		.byte_count = rte_cpu_to_be_32(bytes),
		.lkey = err ? UINT32_MAX : rxq->keys.range.lkey,
		.addr = rte_cpu_to_be_64(address),
	};
}

/* Fills every segment of the RQ. Only a WQE's first has headroom. */
int mlxk_rx_buffers_post(struct mlxk_rxq *rxq);

#endif

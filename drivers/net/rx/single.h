/* SPDX-License-Identifier: BSD-3-Clause */
/* Posting mbufs, for the single-buffer and scatter layouts, and the rare cases of the fast path. */
#ifndef MLXK_NET_RX_SINGLE_H
#define MLXK_NET_RX_SINGLE_H

#include "drivers/bus/memory.h"
#include "drivers/net/rx/cqe.h"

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
	/* The pool is registered. If it has been unmapped since, a bad lkey fails the queue. */
	int err = mlxk_mr_cache_get(&rxq->base.mr_cache, address, bytes, mbuf);

	rxq->mbufs[position] = mbuf;
	rxq->wqes[position] = (struct mlxk_data_seg){
		.byte_count = rte_cpu_to_be_32(bytes),
		.lkey = err ? UINT32_MAX : rxq->base.mr_cache.range.lkey,
		.addr = rte_cpu_to_be_64(address),
	};
}

/* Fills every segment of the RQ. Only a WQE's first has headroom. */
int mlxk_rx_buffers_post(struct mlxk_rxq *rxq);

/* Takes a batch of mbufs from the pool. Returns `room`, which holds them, or NULL. */
struct rte_mbuf *const *mlxk_rx_single_allocate(struct rte_mempool *pool, struct rte_mbuf **room);

/* Posts a batch whose addresses and lkeys must be read one by one. */
void mlxk_rx_single_post_each(struct mlxk_rxq *rxq, uint32_t position,
			      struct rte_mbuf *const *fresh);

/* Deals with a completion that is ours, but neither plain nor a title CQE. True: read on. */
bool mlxk_rx_single_unusual(struct mlxk_rxq *rxq);

/* Adds tunnels and marks: to packets from consecutive slots, and to an open compressed run. */
void mlxk_rx_single_add_extras(struct mlxk_cqe *cqe, struct rte_mbuf **packets, size_t count);
void mlxk_rx_single_title_cqe_extras(struct mlxk_rxq *rxq, const struct mlxk_cqe *title_cqe);

void mlxk_rx_single_check_hashes(struct rte_mbuf **packets, size_t count);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* The layout that posts mbufs: the bursts' calls for all but its usual case. */
#ifndef MLXK_NET_RX_SINGLE_H
#define MLXK_NET_RX_SINGLE_H

#include "drivers/net/rx/cqe.h"
#include "drivers/net/rx/segments.h"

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

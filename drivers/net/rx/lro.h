/* SPDX-License-Identifier: BSD-3-Clause */
/* What LRO asks of a queue's buffers. */
#ifndef MLXK_NET_RX_LRO_H
#define MLXK_NET_RX_LRO_H

#include "drivers/net/rx/rxq.h"

static inline bool mlxk_rx_has_lro(const struct mlxk_queue *queue)
{
	return mlxk_queue_offloads(queue) & RTE_ETH_RX_OFFLOAD_TCP_LRO;
}

/* The longest packet that the queue must hold at that MTU. */
static inline uint32_t mlxk_rx_longest(const struct mlxk_queue *queue, uint32_t mtu)
{
	const uint32_t merged = queue->port->data->dev_conf.rxmode.max_lro_pkt_size;

	return RTE_MAX(mtu + MLXK_FRAME_OVERHEAD, mlxk_rx_has_lro(queue) ? merged : 0);
}

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* What Rx offers, and the software half of a queue. */

#include <rte_malloc.h>

#include "drivers/net/rx/rxq.h"

#define MIN_DESCRIPTORS (2 * MLXK_RX_BATCH)

void mlxk_rx_describe(const struct mlxk_port *port, struct rte_eth_dev_info *info)
{
	const struct mlxk_dev_caps *caps = &port->caps;
	uint64_t offloads = RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_TIMESTAMP |
			    RTE_ETH_RX_OFFLOAD_RSS_HASH;

	if (caps->eth.checksum)
		offloads |= RTE_ETH_RX_OFFLOAD_CHECKSUM;
	if (caps->eth.vlan_strip)
		offloads |= RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	if (caps->eth.keep_fcs)
		offloads |= RTE_ETH_RX_OFFLOAD_KEEP_CRC;
	info->rx_queue_offload_capa |= offloads;
	info->rx_offload_capa |= offloads;
	info->max_rx_queues =
		RTE_MIN(UINT64_C(1) << caps->log_max_rqs, (uint64_t)RTE_MAX_QUEUES_PER_PORT);
	info->min_rx_bufsize = RTE_ETHER_MIN_LEN;
	info->rx_desc_lim.nb_max = 1 << RTE_MIN(caps->log_max_wq_size, MLXK_LOG_MAX_WQ_SIZE);
	info->default_rxportconf.ring_size = mlxk_default_descriptors(port->data);
	info->default_rxportconf.burst_size = MLXK_RX_BATCH;
}

static void reset_strip(struct mlxk_rxq *rxq)
{
	rxq->wants_strip = (rxq->conf.offloads | rxq->port->data->dev_conf.rxmode.offloads) &
			   RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
}

void mlxk_rx_configure(const struct mlxk_port *port)
{
	MLXK_FOREACH_RXQ (rxq, port->data)
		reset_strip(rxq);
}

int mlxk_rxq_setup(struct rte_eth_dev *eth, uint16_t index, uint16_t descriptors,
		   unsigned int socket, const struct rte_eth_rxconf *conf, struct rte_mempool *pool)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	struct mlxk_rxq *rxq;

	if (!pool || conf->rx_nmempool)
		return MLXK_PORT_FAIL(-ENOTSUP, port, "Rx queue %u takes exactly one mempool",
				      index);
	rxq = rte_zmalloc_socket("mlxk", sizeof(*rxq), RTE_CACHE_LINE_SIZE, (int)socket);
	if (!rxq)
		return MLXK_PORT_FAIL(-ENOMEM, port, "no memory for Rx queue %u on socket %d",
				      index, (int)socket);
	rxq->port = port;
	rxq->index = index;
	rxq->socket = (int)socket;
	rxq->descriptors = rte_align32pow2(RTE_MAX(descriptors, MIN_DESCRIPTORS));
	rxq->conf = *conf;
	rxq->pool = pool;
	rxq->buffer_bytes = rte_pktmbuf_data_room_size(pool);
	rxq->keys.mr_table = port->mr_table;
	reset_strip(rxq);
	eth->data->rx_queues[index] = rxq;
	return 0;
}

void mlxk_rxq_release(struct rte_eth_dev *eth, uint16_t index)
{
	struct mlxk_rxq *rxq = eth->data->rx_queues[index];

	if (!rxq)
		return;
	mlxk_stats_keep_rx(rxq->port, index, &rxq->stats);
	mlxk_rxq_destroy(rxq);
	rte_free(rxq);
	eth->data->rx_queues[index] = NULL;
}

void mlxk_rxq_info(struct rte_eth_dev *eth, uint16_t index, struct rte_eth_rxq_info *info)
{
	const struct mlxk_rxq *rxq = eth->data->rx_queues[index];

	info->mp = rxq->pool;
	info->conf = rxq->conf;
	info->conf.offloads = mlxk_rxq_offloads(rxq);
	info->conf.rx_free_thresh = MLXK_RX_BATCH;
	info->conf.rx_drop_en = 1;
	info->scattered_rx = eth->data->scattered_rx;
	info->nb_desc = rxq->descriptors;
	info->rx_buf_size = rxq->buffer_bytes - RTE_PKTMBUF_HEADROOM;
}

int mlxk_rx_check_mtu(const struct mlxk_port *port, uint16_t mtu)
{
	MLXK_FOREACH_RXQ (rxq, port->data) {
		if (mtu + (uint32_t)MLXK_FRAME_OVERHEAD > rxq->max_frame)
			return MLXK_PORT_FAIL(
				-EBUSY, port,
				"Rx queue %u has room for an MTU of %u, not %u; stop the port first",
				rxq->index, rxq->max_frame - MLXK_FRAME_OVERHEAD, mtu);
	}
	return 0;
}

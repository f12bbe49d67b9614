/* SPDX-License-Identifier: BSD-3-Clause */
/* What Tx offers, and the software half of a queue. */

#include <rte_malloc.h>

#include "drivers/net/tx/txq.h"

/* Room for the packets and blocks that wait for a signal, and for the longest WQE beside them. */
#define MIN_DESCRIPTORS (4 * MLXK_TX_SIGNAL_EVERY)

#define CHECKSUMS                                                       \
	(RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM | \
	 RTE_ETH_TX_OFFLOAD_TCP_CKSUM)
#define GENERIC_TUNNEL_TSO (RTE_ETH_TX_OFFLOAD_IP_TNL_TSO | RTE_ETH_TX_OFFLOAD_UDP_TNL_TSO)
#define ANY_TSO                                                          \
	(RTE_ETH_TX_OFFLOAD_TCP_TSO | RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO | \
	 RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO | RTE_ETH_TX_OFFLOAD_GENEVE_TNL_TSO | GENERIC_TUNNEL_TSO)

static uint64_t offered(const struct mlxk_port *port)
{
	const struct mlxk_dev_eth_caps *eth = &port->caps.eth;
	uint64_t offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_VLAN_INSERT |
			    RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;

	if (!eth->checksum)
		return offloads;
	offloads |= CHECKSUMS;
	if (eth->vxlan || eth->gre || eth->geneve_tx || eth->software_parser_checksum)
		offloads |= RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM;
	if (!eth->log_max_tso)
		return offloads;
	return offloads | RTE_ETH_TX_OFFLOAD_TCP_TSO |
	       (eth->vxlan ? RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO : 0) |
	       (eth->gre ? RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO : 0) |
	       (eth->geneve_tx ? RTE_ETH_TX_OFFLOAD_GENEVE_TNL_TSO : 0) |
	       (eth->software_parser_tso && !eth->software_parser_partial ? GENERIC_TUNNEL_TSO : 0);
}

static unsigned int log_max_ring(const struct mlxk_port *port)
{
	return RTE_MIN(port->caps.log_max_wq_size, MLXK_LOG_MAX_WQ_SIZE);
}

static unsigned int max_segs(const struct mlxk_port *port)
{
	return RTE_MIN(port->caps.max_send_wqe_bytes / MLXK_SEG_BYTES, MLXK_ETH_WQE_MAX_SEGS);
}

static unsigned int max_chain(const struct mlxk_port *port)
{
	return MLXK_TX_MAX_CHAIN - (MLXK_ETH_WQE_MAX_SEGS - max_segs(port));
}

void mlxk_tx_describe(const struct mlxk_port *port, struct rte_eth_dev_info *info)
{
	info->tx_queue_offload_capa |= offered(port);
	info->tx_offload_capa |= offered(port);
	info->max_tx_queues =
		RTE_MIN(RTE_BIT64(port->caps.log_max_sqs), (uint64_t)RTE_MAX_QUEUES_PER_PORT);
	info->tx_desc_lim.nb_max = RTE_BIT32(log_max_ring(port));
	info->tx_desc_lim.nb_seg_max = max_chain(port);
	info->tx_desc_lim.nb_mtu_seg_max = info->tx_desc_lim.nb_seg_max;
	info->default_txportconf.ring_size = mlxk_default_descriptors(port->data);
	info->default_txportconf.burst_size = MLXK_TX_PACKETS_PER_WQE;
}

static uint64_t offloads_of(const struct mlxk_txq *txq)
{
	return txq->conf.offloads | txq->port->data->dev_conf.txmode.offloads;
}

static void tune_inlining(struct mlxk_txq *txq)
{
	const struct mlxk_port *port = txq->port;
	const struct mlxk_net_args *args = &port->args;
	/* One segment stays free for what is not inline. */
	uint64_t limit = (txq->max_segs - MLXK_TX_HEAD_SEGS - 1) * MLXK_SEG_BYTES - RTE_VLAN_HLEN;
	/* What every packet copies must leave room for the longest chain. */
	const uint64_t beside_chain =
		(MLXK_ETH_WQE_MAX_SEGS - MLXK_TX_HEAD_SEGS - MLXK_TX_MAX_CHAIN) * MLXK_SEG_BYTES -
		RTE_VLAN_HLEN;
	/* Copying costs the CPU more, but with many queues it is the PCIe reads that set the pace.
	 */
	bool copies = port->data->nb_tx_queues >= args->tx_inline_min_queues;

	txq->inline_mode = port->caps.eth.min_inline;
	txq->min_inline = RTE_MIN(args->tx_inline_min, beside_chain);
	txq->inline_single = copies ? RTE_MIN(args->tx_inline_max, limit) : 0;
	txq->inline_packed = copies ? RTE_MIN(args->tx_inline_multi_packet, limit) : 0;
	txq->inlines =
		txq->min_inline || txq->inline_single || txq->inline_mode != MLXK_INLINE_NONE;
	/* A multi-packet WQE has no place for headers beside a pointer. */
	txq->multi_packet = port->caps.eth.empw && args->tx_multi_packet && !txq->min_inline &&
			    txq->inline_mode == MLXK_INLINE_NONE &&
			    txq->max_segs >= MLXK_TX_HEAD_SEGS + MLXK_TX_PACKETS_PER_WQE;
}

unsigned int mlxk_txq_tune(struct mlxk_txq *txq)
{
	const struct mlxk_port *port = txq->port;
	const struct mlxk_dev_eth_caps *eth = &port->caps.eth;
	uint64_t offloads = offloads_of(txq);
	unsigned int log_blocks = rte_log2_u32(txq->descriptors);

	txq->max_segs = max_segs(port);
	txq->max_chain = max_chain(port);
	txq->max_frame = port->data->mtu + MLXK_FRAME_OVERHEAD;
	txq->max_tso_payload = offloads & ANY_TSO ? RTE_BIT32(RTE_MIN(eth->log_max_tso, 30)) : 0;
	txq->fast_free = offloads & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	txq->inserts_vlan = eth->vlan_insert;
	txq->software_parser =
		eth->software_parser &&
		offloads & (GENERIC_TUNNEL_TSO | RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM);
	txq->flags = offloads & RTE_ETH_TX_OFFLOAD_VLAN_INSERT ? RTE_MBUF_F_TX_VLAN : 0;
	if (offloads & (CHECKSUMS | RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM | ANY_TSO))
		txq->flags |= MLXK_TX_FLAGS & ~RTE_MBUF_F_TX_VLAN;
	tune_inlining(txq);

	/* A plain packet takes at most one block. Others take more, and may fill the SQ first. */
	if (txq->inline_single || txq->inline_packed || txq->min_inline)
		log_blocks += 2;
	else if (offloads & (ANY_TSO | RTE_ETH_TX_OFFLOAD_MULTI_SEGS))
		log_blocks += 1;
	return RTE_MIN(log_blocks, log_max_ring(port));
}

void mlxk_txq_set_mtu(struct mlxk_txq *txq, uint16_t mtu)
{
	__atomic_store_n(&txq->max_frame, mtu + MLXK_FRAME_OVERHEAD, __ATOMIC_RELAXED);
	/* No table stays at an odd version, so the next burst works out its window again. */
	__atomic_store_n(&txq->keys.version, 1, __ATOMIC_RELEASE);
}

int mlxk_txq_setup(struct rte_eth_dev *eth, uint16_t index, uint16_t descriptors,
		   unsigned int socket, const struct rte_eth_txconf *conf)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	struct mlxk_txq *txq =
		rte_zmalloc_socket("mlxk", sizeof(*txq), RTE_CACHE_LINE_SIZE, (int)socket);

	if (!txq)
		return MLXK_PORT_FAIL(-ENOMEM, port, "no memory for Tx queue %u on socket %d",
				      index, (int)socket);
	txq->port = port;
	txq->port_id = eth->data->port_id;
	txq->index = index;
	txq->socket = (int)socket;
	txq->descriptors = rte_align32pow2(RTE_MAX(descriptors, MIN_DESCRIPTORS));
	txq->conf = *conf;
	txq->keys.mr_table = port->mr_table;
	mlxk_txq_tune(txq);
	eth->data->tx_queues[index] = txq;
	return 0;
}

void mlxk_txq_release(struct rte_eth_dev *eth, uint16_t index)
{
	struct mlxk_txq *txq = eth->data->tx_queues[index];

	if (!txq)
		return;
	mlxk_stats_keep_tx(txq->port, index, &txq->stats);
	mlxk_txq_destroy(txq);
	rte_free(txq);
	eth->data->tx_queues[index] = NULL;
}

void mlxk_txq_info(struct rte_eth_dev *eth, uint16_t index, struct rte_eth_txq_info *info)
{
	const struct mlxk_txq *txq = eth->data->tx_queues[index];

	info->conf = txq->conf;
	info->conf.offloads = offloads_of(txq);
	info->conf.tx_rs_thresh = MLXK_TX_SIGNAL_EVERY;
	info->nb_desc = txq->descriptors;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* From an mbuf's flags to an Ethernet segment, and which packets cannot be sent at all. */
#ifndef MLXK_NET_TX_OFFLOAD_H
#define MLXK_NET_TX_OFFLOAD_H

#include "drivers/net/tx/queue.h"

static __rte_always_inline uint8_t mlxk_tx_checksums(uint64_t flags)
{
	bool l3 = flags & RTE_MBUF_F_TX_IP_CKSUM;
	bool l4 = flags & (RTE_MBUF_F_TX_L4_MASK | RTE_MBUF_F_TX_TCP_SEG);
	uint8_t outer = flags & RTE_MBUF_F_TX_OUTER_IP_CKSUM ? MLXK_CSUM_L3 : 0;

	if (flags & RTE_MBUF_F_TX_TUNNEL_MASK)
		return outer | (l3 ? MLXK_CSUM_INNER_L3 : 0) | (l4 ? MLXK_CSUM_INNER_L4 : 0);
	return outer | (l3 ? MLXK_CSUM_L3 : 0) | (l4 ? MLXK_CSUM_L4 : 0);
}

/* A tunnel that the adapter does not know, and must be told the offsets of. */
static __rte_always_inline bool mlxk_tx_is_generic_tunnel(uint64_t flags)
{
	flags &= RTE_MBUF_F_TX_TUNNEL_MASK;
	return flags == RTE_MBUF_F_TX_TUNNEL_UDP || flags == RTE_MBUF_F_TX_TUNNEL_IP;
}

/* Whether a packet with these flags needs no more of its WQE than checksum flags. */
static __rte_always_inline bool mlxk_tx_can_share_wqe(uint64_t flags)
{
	return !(flags & (RTE_MBUF_F_TX_TCP_SEG | RTE_MBUF_F_TX_VLAN)) &&
	       !mlxk_tx_is_generic_tunnel(flags);
}

/* The bytes that TSO repeats before each segment's payload. */
static inline uint32_t mlxk_tx_tso_header(const struct rte_mbuf *packet)
{
	uint32_t bytes = packet->l2_len + packet->l3_len + packet->l4_len;

	if (packet->ol_flags & RTE_MBUF_F_TX_TUNNEL_MASK)
		bytes += packet->outer_l2_len + packet->outer_l3_len;
	return bytes;
}

/* 0, or why the packet cannot be sent. Its memory is not looked at. */
int mlxk_tx_check(const struct mlxk_txq *txq, const struct rte_mbuf *packet);

/* The segment's offsets, checksum flags and MSS, for a packet that passed the check. */
void mlxk_tx_fill_offloads(const struct mlxk_txq *txq, const struct rte_mbuf *packet,
			   struct mlxk_eth_seg *eth);

#endif

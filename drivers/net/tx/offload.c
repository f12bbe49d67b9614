/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks packets, and works out their offloads. The adapter needs no sums prepared for it. */

#include "drivers/net/tx/offload.h"

#include <rte_errno.h>
#include <rte_ip.h>
#include <rte_tcp.h>

/* The software parser's offsets count 2-byte words in one byte. */
#define MAX_PARSER_OFFSET (2 * UINT8_MAX)

static uint32_t added_tag(uint64_t flags)
{
	return flags & RTE_MBUF_F_TX_VLAN ? RTE_VLAN_HLEN : 0;
}

static bool tso_is_sound(const struct mlxk_txq *txq, const struct rte_mbuf *packet, uint32_t tag)
{
	uint32_t header = mlxk_tx_tso_header(packet);

	return packet->l3_len >= sizeof(struct rte_ipv4_hdr) &&
	       packet->l4_len >= sizeof(struct rte_tcp_hdr) &&
	       header >= RTE_ETHER_HDR_LEN + (uint32_t)packet->l3_len + packet->l4_len &&
	       header + tag <= MLXK_TX_MAX_TSO_HEADER && packet->tso_segsz &&
	       packet->pkt_len > header && packet->pkt_len - header <= txq->max_tso_payload &&
	       header + tag + RTE_MIN(packet->tso_segsz + 0u, packet->pkt_len - header) <=
		       txq->max_frame;
}

/* The WQE is built from the segments and sized by the head, so the two must agree. */
static bool chain_is_sound(const struct rte_mbuf *packet)
{
	uint32_t segments = 0, bytes = 0;

	for (const struct rte_mbuf *mbuf = packet; mbuf && segments <= packet->nb_segs;
	     mbuf = mbuf->next) {
		bytes += mbuf->data_len;
		segments++;
	}
	return segments == packet->nb_segs && bytes == packet->pkt_len;
}

int mlxk_tx_check(const struct mlxk_txq *txq, const struct rte_mbuf *packet)
{
	uint64_t flags = packet->ol_flags & txq->flags;
	uint32_t tag = added_tag(flags), length = packet->data_len;

	if (packet->nb_segs != 1 || flags & RTE_MBUF_F_TX_TCP_SEG) {
		length = packet->pkt_len;
		if (packet->nb_segs > txq->max_segs - (MLXK_ETH_WQE_MAX_SEGS - MLXK_TX_MAX_CHAIN) ||
		    !chain_is_sound(packet))
			return -EINVAL;
	}
	if (mlxk_tx_is_generic_tunnel(flags)) {
		if (!txq->software_parser)
			return -ENOTSUP;
		if (tag + packet->outer_l2_len + packet->outer_l3_len + packet->l2_len +
			    packet->l3_len >
		    RTE_MIN(length + tag, (uint32_t)MAX_PARSER_OFFSET))
			return -EINVAL;
	}
	if (flags & RTE_MBUF_F_TX_TCP_SEG) {
		if (!txq->max_tso_payload)
			return -ENOTSUP;
		return tso_is_sound(txq, packet, tag) ? 0 : -EINVAL;
	}
	return length >= RTE_ETHER_HDR_LEN && length + tag <= txq->max_frame ? 0 : -EINVAL;
}

static void fill_parser(const struct rte_mbuf *packet, uint64_t flags, struct mlxk_eth_seg *eth)
{
	uint64_t l4 = flags & RTE_MBUF_F_TX_L4_MASK;
	uint32_t offset = packet->outer_l2_len + added_tag(flags);

	eth->swp_outer_l3 = offset / 2;
	offset += packet->outer_l3_len;
	if (packet->ol_flags & RTE_MBUF_F_TX_OUTER_IPV6)
		eth->swp_flags |= MLXK_SWP_OUTER_IPV6;
	if ((flags & RTE_MBUF_F_TX_TUNNEL_MASK) == RTE_MBUF_F_TX_TUNNEL_UDP) {
		eth->swp_outer_l4 = offset / 2;
		eth->swp_flags |= MLXK_SWP_OUTER_UDP;
	}
	if (!(packet->ol_flags & (RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IPV6)))
		return;
	offset += packet->l2_len;
	eth->swp_inner_l3 = offset / 2;
	if (packet->ol_flags & RTE_MBUF_F_TX_IPV6)
		eth->swp_flags |= MLXK_SWP_INNER_IPV6;
	if (l4 || flags & RTE_MBUF_F_TX_TCP_SEG)
		eth->swp_inner_l4 = (offset + packet->l3_len) / 2;
	if (l4 == RTE_MBUF_F_TX_UDP_CKSUM)
		eth->swp_flags |= MLXK_SWP_INNER_UDP;
}

void mlxk_tx_fill_offloads(const struct mlxk_txq *txq, const struct rte_mbuf *packet,
			   struct mlxk_eth_seg *eth)
{
	uint64_t flags = packet->ol_flags & txq->flags;

	if (flags & RTE_MBUF_F_TX_TCP_SEG) {
		/* Each segment has its own IPv4 length and id, so its own checksum, asked for or
		 * not. */
		if (packet->ol_flags & RTE_MBUF_F_TX_IPV4)
			flags |= RTE_MBUF_F_TX_IP_CKSUM;
		if (packet->ol_flags & RTE_MBUF_F_TX_OUTER_IPV4 &&
		    flags & RTE_MBUF_F_TX_TUNNEL_MASK)
			flags |= RTE_MBUF_F_TX_OUTER_IP_CKSUM;
	}
	*eth = (struct mlxk_eth_seg){
		.cs_flags = mlxk_tx_checksums(flags),
		.mss = flags & RTE_MBUF_F_TX_TCP_SEG ? rte_cpu_to_be_16(packet->tso_segsz) : 0,
	};
	if (mlxk_tx_is_generic_tunnel(flags))
		fill_parser(packet, flags, eth);
}

uint16_t mlxk_tx_prepare(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	const uint64_t never = RTE_MBUF_F_TX_UDP_SEG | RTE_MBUF_F_TX_OUTER_UDP_CKSUM |
			       RTE_MBUF_F_TX_QINQ | RTE_MBUF_F_TX_MACSEC |
			       RTE_MBUF_F_TX_SEC_OFFLOAD;
	const struct mlxk_txq *txq = queue;
	const uint64_t off = MLXK_TX_FLAGS & ~RTE_MBUF_F_TX_TUNNEL_MASK & ~txq->flags;

	for (uint16_t i = 0; i < count; i++) {
		uint64_t flags = packets[i]->ol_flags;
		bool sctp = (flags & RTE_MBUF_F_TX_L4_MASK) == RTE_MBUF_F_TX_SCTP_CKSUM;
		int err = flags & (never | off) || sctp ? -ENOTSUP : mlxk_tx_check(txq, packets[i]);

		if (err) {
			rte_errno = -err;
			return i;
		}
	}
	return count;
}

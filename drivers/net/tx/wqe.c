/* SPDX-License-Identifier: BSD-3-Clause */
/* Checks packets, and works out their offloads. The adapter needs no sums prepared for it. */

#include "drivers/net/tx/wqe.h"

#include <rte_errno.h>

/* The software parser's offsets count 2-byte words in one byte. */
#define MAX_PARSER_OFFSET (2 * UINT8_MAX)

bool mlxk_tx_chain_is_sound(const struct rte_mbuf *packet, uint32_t length)
{
	uint32_t left = packet->nb_segs;

	for (; packet && left; packet = packet->next, left--)
		length -= packet->data_len;
	return !packet && !left && !length;
}

int mlxk_tx_check_parser(const struct mlxk_txq *txq, const struct rte_mbuf *packet, uint64_t flags,
			 uint32_t length)
{
	uint32_t furthest =
		packet->outer_l2_len + packet->outer_l3_len + packet->l2_len + packet->l3_len;

	if (!txq->software_parser || (txq->base.port->caps.eth.software_parser_partial &&
				      flags & (RTE_MBUF_F_TX_L4_MASK | RTE_MBUF_F_TX_TCP_SEG)))
		return -ENOTSUP;
	if (furthest > length || furthest + mlxk_tx_added_tag(flags) > MAX_PARSER_OFFSET)
		return -EINVAL;
	return 0;
}

/* The interface's MTU may have been raised so lately that its link event has not come yet. */
static void follow_interface(struct mlxk_txq *txq)
{
	uint16_t mtu;

	if (!mlxk_netdev_get_mtu(&txq->base.port->netdev, &mtu) && mlxk_txq_set_mtu(txq, mtu))
		mlxk_tx_forget_window(txq);
	mlxk_tx_load_mtu(txq);
}

int mlxk_tx_check_again(struct mlxk_txq *txq, const struct rte_mbuf *packet, uint64_t *flags)
{
	uint32_t length = mlxk_tx_length(packet), frame = length;

	if (*flags & RTE_MBUF_F_TX_TCP_SEG && txq->max_tso_payload) {
		uint32_t header = mlxk_tx_tso_header(packet);

		frame = RTE_MIN(length, header + packet->tso_segsz);
		/* A TSO WQE needs a payload, so a bare ACK goes as the one frame that it is. */
		if (length == header)
			*flags = RTE_MBUF_F_TX_TCP_CKSUM |
				 (mlxk_tx_tso_ip_checksums(packet, *flags) &
				  ~(RTE_MBUF_F_TX_TCP_SEG | RTE_MBUF_F_TX_L4_MASK));
	}
	frame += mlxk_tx_added_tag(*flags);
	if (frame > txq->max_frame &&
	    frame <= txq->base.port->max_mtu + (uint32_t)MLXK_FRAME_OVERHEAD)
		follow_interface(txq);
	return mlxk_tx_check(txq, packet, *flags, length);
}

void mlxk_tx_fill_parser(const struct rte_mbuf *packet, uint64_t flags, struct mlxk_eth_seg *eth)
{
	uint64_t l4 = flags & RTE_MBUF_F_TX_L4_MASK;
	uint32_t offset = packet->outer_l2_len + mlxk_tx_added_tag(flags);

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

uint16_t mlxk_tx_prepare(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	const uint64_t never = RTE_MBUF_F_TX_UDP_SEG | RTE_MBUF_F_TX_OUTER_UDP_CKSUM |
			       RTE_MBUF_F_TX_QINQ | RTE_MBUF_F_TX_MACSEC |
			       RTE_MBUF_F_TX_SEC_OFFLOAD;
	struct mlxk_txq *txq = queue;
	uint64_t off;

	if (!txq) /* ethdev passes on a queue that is not set up. */
		return count;
	off = MLXK_TX_FLAGS & ~RTE_MBUF_F_TX_TUNNEL_MASK & ~txq->flags;
	mlxk_tx_load_mtu(txq);
	for (uint16_t i = 0; i < count; i++) {
		uint64_t flags = packets[i]->ol_flags;
		bool sctp = (flags & RTE_MBUF_F_TX_L4_MASK) == RTE_MBUF_F_TX_SCTP_CKSUM;
		uint32_t length = mlxk_tx_length(packets[i]);
		int err = flags & (never | off) || sctp ? -ENOTSUP : 0;

		flags &= txq->flags;
		if (!err && mlxk_tx_check(txq, packets[i], flags, length))
			err = mlxk_tx_check_again(txq, packets[i], &flags);
		if (!err && !mlxk_tx_chain_is_sound(packets[i], length))
			err = -EINVAL;
		if (err) {
			rte_errno = -err;
			return i;
		}
	}
	return count;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds a WQE from an mbuf's flags, puts it on the SQ, and rings the doorbell. */
#ifndef MLXK_NET_TX_WQE_H
#define MLXK_NET_TX_WQE_H

#include <rte_ip.h>
#include <rte_tcp.h>

#include "drivers/net/tx/txq.h"

struct mlxk_tx_wqe {
	struct mlxk_ctrl_seg ctrl;
	struct mlxk_eth_seg eth;
	struct mlxk_data_seg data[];
};

/* Any packets, in WQEs of their own or shared with their neighbours. Returns how many it took. */
uint16_t mlxk_tx_post_any(struct mlxk_txq *txq, struct rte_mbuf **packets, uint16_t count);

/* One packet, or it drops and counts it. False only if the queue has no room for it yet. */
bool mlxk_tx_post_single(struct mlxk_txq *txq, struct rte_mbuf *packet);

/* No MR table stays at an odd version, so the next burst works out its window again. */
static inline void mlxk_tx_forget_window(struct mlxk_txq *txq)
{
	txq->base.mr_cache.version = 1;
}

/* From any thread. True if it has changed, which outdates the queue's window. */
static inline bool mlxk_txq_set_mtu(struct mlxk_txq *txq, uint16_t mtu)
{
	return __atomic_exchange_n(&txq->interface_mtu, mtu, __ATOMIC_RELAXED) != mtu;
}

static __rte_always_inline void mlxk_tx_load_mtu(struct mlxk_txq *txq)
{
	txq->max_frame =
		__atomic_load_n(&txq->interface_mtu, __ATOMIC_RELAXED) + MLXK_FRAME_OVERHEAD;
}

static __rte_always_inline uint32_t mlxk_tx_free_blocks(const struct mlxk_txq *txq)
{
	return txq->blocks_mask + 1u - (txq->blocks_head - txq->blocks_tail);
}

static __rte_always_inline uint32_t mlxk_tx_free_slots(const struct mlxk_txq *txq)
{
	return RTE_MAX((int32_t)(txq->capacity - (txq->head - txq->tail)), 0);
}

/* How many packets of one mbuf and at most one block each still fit. */
static __rte_always_inline uint32_t mlxk_tx_room(const struct mlxk_txq *txq)
{
	return RTE_MIN(mlxk_tx_free_slots(txq), mlxk_tx_free_blocks(txq));
}

/* Where the next WQE is built. It may run past the ring's end. */
static __rte_always_inline struct mlxk_tx_wqe *mlxk_tx_next_wqe(const struct mlxk_txq *txq)
{
	return (void *)(txq->blocks +
			(size_t)(txq->blocks_head & txq->blocks_mask) * MLXK_BLOCK_BYTES);
}

/* Finishes the WQE at mlxk_tx_next_wqe(), whose packets stand in the ring from `head` on. */
static __rte_always_inline void mlxk_tx_commit(struct mlxk_txq *txq, enum mlxk_wqe_opcode opcode,
					       uint32_t segs, uint32_t slots)
{
	uint32_t block = txq->blocks_head & txq->blocks_mask, size = txq->blocks_mask + 1u;
	uint32_t blocks = (segs + MLXK_SEGS_PER_BLOCK - 1) / MLXK_SEGS_PER_BLOCK;
	struct mlxk_tx_wqe *wqe = mlxk_tx_next_wqe(txq);

	/* After an error only the first WQE completes; one entry for each would overrun the CQ. */
	wqe->ctrl = (struct mlxk_ctrl_seg){
		.opmod_idx_opcode =
			rte_cpu_to_be_32((uint32_t)(uint16_t)txq->blocks_head << 8 | opcode),
		.qpn_ds = rte_cpu_to_be_32(txq->sqn_shifted | segs),
		.flags = MLXK_CTRL_CQE_ON_FIRST_ERROR,
	};
	if (unlikely(block + blocks > size))
		memcpy(txq->blocks, txq->blocks + (size_t)size * MLXK_BLOCK_BYTES,
		       (size_t)(block + segs / MLXK_SEGS_PER_BLOCK - size) * MLXK_BLOCK_BYTES +
			       (size_t)segs % MLXK_SEGS_PER_BLOCK * MLXK_SEG_BYTES);
	txq->notes[block] = (struct mlxk_tx_note){ txq->head, txq->head + slots };
	txq->head += slots;
	txq->blocks_head += blocks;
	txq->last = &wqe->ctrl;
}

static __rte_always_inline void mlxk_tx_signal(struct mlxk_txq *txq)
{
	txq->last->flags = MLXK_CTRL_CQE_ALWAYS;
	txq->signalled = txq->head;
	txq->blocks_signalled = txq->blocks_head;
}

/* Hands the adapter what has been committed, if anything has. */
static __rte_always_inline void mlxk_tx_ring(struct mlxk_txq *txq)
{
	if (unlikely(!txq->last))
		return;
	if (txq->head - txq->signalled >= MLXK_TX_SIGNAL_EVERY ||
	    txq->blocks_head - txq->blocks_signalled >= MLXK_TX_SIGNAL_EVERY)
		mlxk_tx_signal(txq);
	mlxk_doorbell_send(mlxk_send_registers[txq->port_id], txq->sq_record, txq->blocks_head,
			   txq->last);
	txq->last = NULL;
}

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

/* For speed's sake. An external buffer may be a GPU's, which the CPU cannot read. */
static __rte_always_inline bool mlxk_tx_may_copy(const struct rte_mbuf *packet)
{
	for (uint16_t left = packet->nb_segs; packet && left--; packet = packet->next)
		if (RTE_MBUF_HAS_EXTBUF(packet))
			return false;
	return true;
}

/* The bytes that TSO repeats before each segment's payload. */
static inline uint32_t mlxk_tx_tso_header(const struct rte_mbuf *packet)
{
	uint32_t bytes = packet->l2_len + packet->l3_len + packet->l4_len;

	if (packet->ol_flags & RTE_MBUF_F_TX_TUNNEL_MASK)
		bytes += packet->outer_l2_len + packet->outer_l3_len;
	return bytes;
}

static __rte_always_inline uint32_t mlxk_tx_added_tag(uint64_t flags)
{
	return flags & RTE_MBUF_F_TX_VLAN ? RTE_VLAN_HLEN : 0;
}

static __rte_always_inline bool mlxk_tx_tso_is_sound(const struct mlxk_txq *txq,
						     const struct rte_mbuf *packet, uint32_t length,
						     uint32_t tag)
{
	uint32_t header = mlxk_tx_tso_header(packet), payload = length - header;
	uint32_t l3 = packet->l3_len, l4 = packet->l4_len, mss = packet->tso_segsz;

	return l3 >= sizeof(struct rte_ipv4_hdr) && l4 >= sizeof(struct rte_tcp_hdr) &&
	       header >= RTE_ETHER_HDR_LEN + l3 + l4 && header + tag <= MLXK_TX_MAX_TSO_HEADER &&
	       mss && payload - 1 < txq->max_tso_payload &&
	       header + tag + RTE_MIN(mss, payload) <= txq->max_frame;
}

int mlxk_tx_check_parser(const struct mlxk_txq *txq, const struct rte_mbuf *packet, uint64_t flags,
			 uint32_t length);

/* The WQE is built from the segments and sized by the head, so the two must agree. */
bool mlxk_tx_chain_is_sound(const struct rte_mbuf *packet, uint32_t length);

static __rte_always_inline uint32_t mlxk_tx_length(const struct rte_mbuf *packet)
{
	return packet->nb_segs == 1 ? packet->data_len : packet->pkt_len;
}

/* 0, or why the packet cannot be sent. It looks only at the first mbuf. */
static __rte_always_inline int mlxk_tx_check(const struct mlxk_txq *txq,
					     const struct rte_mbuf *packet, uint64_t flags,
					     uint32_t length)
{
	uint32_t tag = mlxk_tx_added_tag(flags);

	if (unlikely(packet->nb_segs - 1u >= txq->max_chain))
		return -EINVAL;
	if (unlikely(mlxk_tx_is_generic_tunnel(flags))) {
		int err = mlxk_tx_check_parser(txq, packet, flags, length);

		if (err)
			return err;
	}
	if (!(flags & RTE_MBUF_F_TX_TCP_SEG))
		return length >= RTE_ETHER_HDR_LEN && length <= txq->max_frame - tag ? 0 : -EINVAL;
	if (likely(mlxk_tx_tso_is_sound(txq, packet, length, tag)))
		return 0;
	return txq->max_tso_payload ? -EINVAL : -ENOTSUP;
}

/* The same for a packet that has failed it once. It may change the flags to ones that pass. */
int mlxk_tx_check_again(struct mlxk_txq *txq, const struct rte_mbuf *packet, uint64_t *flags);

/* Each TSO segment has its own IPv4 length and id, so needs those checksums anyway. */
static __rte_always_inline uint64_t mlxk_tx_tso_ip_checksums(const struct rte_mbuf *packet,
							     uint64_t flags)
{
	if (packet->ol_flags & RTE_MBUF_F_TX_IPV4)
		flags |= RTE_MBUF_F_TX_IP_CKSUM;
	if (flags & RTE_MBUF_F_TX_TUNNEL_MASK && packet->ol_flags & RTE_MBUF_F_TX_OUTER_IPV4)
		flags |= RTE_MBUF_F_TX_OUTER_IP_CKSUM;
	return flags;
}

void mlxk_tx_fill_parser(const struct rte_mbuf *packet, uint64_t flags, struct mlxk_eth_seg *eth);

/* The segment's offsets, checksum flags and MSS, for a packet that passed the check. */
static __rte_always_inline void mlxk_tx_fill_offloads(const struct rte_mbuf *packet, uint64_t flags,
						      struct mlxk_eth_seg *eth)
{
	*eth = (struct mlxk_eth_seg){ 0 };
	if (flags & RTE_MBUF_F_TX_TCP_SEG) {
		flags = mlxk_tx_tso_ip_checksums(packet, flags);
		eth->mss = rte_cpu_to_be_16(packet->tso_segsz);
	}
	eth->cs_flags = mlxk_tx_checksums(flags);
	if (unlikely(mlxk_tx_is_generic_tunnel(flags)))
		mlxk_tx_fill_parser(packet, flags, eth);
}

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds a WQE from an mbuf's flags, puts it on the SQ, and rings the doorbell. */
#ifndef MLXK_NET_TX_WQE_H
#define MLXK_NET_TX_WQE_H

#include <rte_ip.h>
#include <rte_tcp.h>

#include "drivers/net/tx/txq.h"

#define MLXK_TX_TOP_BIT RTE_BIT64(63)
#define MLXK_TX_CHECKSUM_FLAGS (RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_L4_MASK)

struct mlxk_tx_wqe {
	struct mlxk_ctrl_seg ctrl;
	struct mlxk_eth_seg eth;
	struct mlxk_data_seg data[];
};

/* Packets of one mbuf each, with an lkey, that ask the same of their WQE. */
struct mlxk_tx_run {
	struct rte_mbuf *const *packets;
	const struct mlxk_tx_buffer *buffers;
	const struct mlxk_data_seg *segs;
	size_t count;
	rte_be32_t metadata;
	uint8_t tag; /* In bytes. */
	uint8_t checksums;
};

/*
 * Gives the first packet a WQE of its own, and also those that follow while they need one. It drops
 * and counts a bad one. Returns how many it took: 0 only if the queue has no room yet.
 */
size_t mlxk_tx_post_alone(struct mlxk_txq *txq, struct rte_mbuf **packets, size_t count);

/*
 * schedule.c. `earliest` is the stamp of a packet that is due now. The first takes the usual
 * stamped packets, until one is not. The second is false if the packet might not fit after its
 * WAIT.
 */
size_t mlxk_tx_post_stamped(struct mlxk_txq *txq, struct rte_mbuf **packets, size_t count,
			    uint64_t earliest);
bool mlxk_tx_post_wait(struct mlxk_txq *txq, const struct rte_mbuf *packet, uint64_t earliest);

static __rte_always_inline bool mlxk_tx_goes_alone(const struct mlxk_txq *txq,
						   const struct rte_mbuf *packet)
{
	return packet->nb_segs != 1 || packet->ol_flags & txq->alone_flags || txq->all_alone;
}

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

static __rte_always_inline uint32_t mlxk_tx_added_tag(uint64_t flags)
{
	return flags & RTE_MBUF_F_TX_VLAN ? RTE_VLAN_HLEN : 0;
}

/* For the MR cache's range. It admits no packet that could reach past that. */
static __rte_always_inline struct mlxk_tx_window mlxk_tx_window(const struct mlxk_txq *txq)
{
	const struct mlxk_mr_range *range = &txq->base.mr_cache.range;
	const uint64_t lkey = (uint64_t)range->lkey << 32;
	const uint32_t max_frame = txq->max_frame;
	/* A longer frame may have no room for a tag, which single.c finds out. */
	const uint32_t longest = max_frame - mlxk_tx_added_tag(txq->flags);
	const bool usable = range->end >= range->start + max_frame;

	return (struct mlxk_tx_window){
		.low = { MLXK_TX_TOP_BIT ^ (usable ? range->start : UINT64_MAX),
			 MLXK_TX_TOP_BIT ^ (lkey + MLXK_TX_ONE_SEGMENT + RTE_ETHER_HDR_LEN) },
		.span = { MLXK_TX_TOP_BIT ^ (usable ? range->end - range->start - max_frame : 0),
			  MLXK_TX_TOP_BIT ^ (longest - RTE_ETHER_HDR_LEN) },
		.key = { 0, lkey },
	};
}

/* After each search of the MR table: the MTU too may have changed with the table's version. */
static inline void mlxk_tx_update_window(struct mlxk_txq *txq)
{
	mlxk_tx_load_mtu(txq);
	txq->window = mlxk_tx_window(txq);
}

static __rte_always_inline uint32_t mlxk_tx_free_blocks(const struct mlxk_txq *txq)
{
	return txq->blocks_mask + 1u - (txq->blocks_head - txq->blocks_tail);
}

static __rte_always_inline uint32_t mlxk_tx_free_slots(const struct mlxk_txq *txq)
{
	return RTE_MAX((int32_t)(txq->capacity - (txq->head - txq->tail)), 0);
}

/* How many packets of one mbuf and at most one block each still fit, in a row. */
static __rte_always_inline uint32_t mlxk_tx_room(const struct mlxk_txq *txq)
{
	uint32_t room = RTE_MIN(mlxk_tx_free_slots(txq), mlxk_tx_free_blocks(txq));

	return RTE_MIN(room, txq->mask + 1 - (txq->head & txq->mask));
}

/* Where the next WQE is built. It may run past the ring's end. */
static __rte_always_inline struct mlxk_tx_wqe *mlxk_tx_next_wqe(const struct mlxk_txq *txq)
{
	return (void *)(txq->blocks +
			(size_t)(txq->blocks_head & txq->blocks_mask) * MLXK_BLOCK_BYTES);
}

/* `index` counts the blocks before it, and `sqn_and_segs` is as in the control segment. */
static __rte_always_inline void mlxk_tx_fill_control(struct mlxk_tx_wqe *wqe, uint16_t index,
						     enum mlxk_wqe_opcode opcode,
						     uint32_t sqn_and_segs)
{
	const rte_be64_t first =
		rte_cpu_to_be_64((uint64_t)index << 40 | ((uint64_t)opcode << 32 | sqn_and_segs));
	/* After an error only the first WQE completes; one entry for each would overrun the CQ. */
	const rte_be64_t second = RTE_BE64((uint64_t)MLXK_CTRL_CQE_ON_FIRST_ERROR << 32);

	memcpy(&wqe->ctrl, &first, sizeof(first));
	memcpy(RTE_PTR_ADD(&wqe->ctrl, sizeof(first)), &second, sizeof(second));
}

static __rte_always_inline void mlxk_tx_fill_ethernet(struct mlxk_tx_wqe *wqe, uint8_t checksums,
						      rte_be32_t metadata)
{
	wqe->eth = (struct mlxk_eth_seg){ .cs_flags = checksums, .metadata = metadata };
}

/* Finishes the WQE at mlxk_tx_next_wqe(), whose packets stand in the ring from `head` on. */
static __rte_always_inline void mlxk_tx_commit(struct mlxk_txq *txq, struct mlxk_tx_wqe *wqe,
					       enum mlxk_wqe_opcode opcode, uint32_t segs,
					       uint32_t slots)
{
	const uint32_t head = txq->head, index = txq->blocks_head, mask = txq->blocks_mask;
	const uint32_t blocks = (segs + MLXK_SEGS_PER_BLOCK - 1) / MLXK_SEGS_PER_BLOCK;
	const uint32_t block = index & mask;

	txq->notes[block] = (struct mlxk_tx_note){ head, head + slots };
	mlxk_tx_fill_control(wqe, index, opcode, txq->sqn_shifted + segs);
	/* What was written past the ring's end belongs at its start. */
	if (unlikely(block + blocks - 1 > mask))
		for (size_t i = mask + 1; i < block + blocks; i++)
			mlxk_copy_wide(txq->blocks + (i & mask) * MLXK_BLOCK_BYTES,
				       txq->blocks + i * MLXK_BLOCK_BYTES, MLXK_BLOCK_BYTES);
	txq->head = head + slots;
	txq->blocks_head = index + blocks;
	txq->last = &wqe->ctrl;
}

/* Hands the adapter what has been committed. It asks for a completion if one is due, or `now`. */
static __rte_always_inline void mlxk_tx_ring(struct mlxk_txq *txq, bool now)
{
	struct mlxk_ctrl_seg *last = txq->last;
	const uint32_t head = txq->head, blocks_head = txq->blocks_head;

	if (now || head - txq->signalled >= MLXK_TX_SIGNAL_EVERY) {
		txq->signals++;
		txq->signalled = head;
		txq->blocks_signalled = blocks_head;
		last->flags = MLXK_CTRL_CQE_ALWAYS;
	}
	mlxk_doorbell_send(mlxk_send_registers[txq->port_id], txq->sq_record, blocks_head, last);
}

/* Blocks need a signal too. Inline packets fill many and hold no mbuf, so theirs is rare. */
static __rte_always_inline void mlxk_tx_ring_any(struct mlxk_txq *txq)
{
	const uint32_t most = txq->inlines ? (txq->blocks_mask + 1) / 2 : MLXK_TX_SIGNAL_EVERY;
	const uint32_t signals = txq->signals;

	mlxk_tx_ring(txq, txq->blocks_head - txq->blocks_signalled >= most);
	if (txq->signals != signals)
		txq->packets_signalled = txq->base.counters.packets;
}

/* It reads no byte beyond the packet, whose buffer may end with a page. */
static __rte_always_inline void mlxk_tx_copy(uint8_t *to, const uint8_t *from, size_t bytes)
{
	const size_t step = 32;

	if (unlikely(bytes < step)) {
		memcpy(to, from, bytes);
		return;
	}
	mlxk_copy_wide(to, from, step);
	for (size_t at = step; at + step < bytes; at += step)
		mlxk_copy_wide(to + at, from + at, step);
	mlxk_copy_wide(to + bytes - step, from + bytes - step, step);
}

/* What the packet gives egress rules to match. */
static __rte_always_inline rte_be32_t mlxk_tx_metadata(const struct mlxk_txq *txq,
						       const struct rte_mbuf *packet,
						       uint64_t flags)
{
	if (likely(!(flags & txq->metadata_flag)))
		return 0;
	return rte_cpu_to_be_32(*RTE_MBUF_DYNFIELD(packet, txq->metadata_offset, const uint32_t *));
}

static __rte_always_inline uint8_t mlxk_tx_checksums(uint64_t flags)
{
	/* TCP's flag is also a part of UDP's. */
	uint8_t sums = (flags & RTE_MBUF_F_TX_IP_CKSUM ? MLXK_CSUM_L3 : 0) |
		       (flags & RTE_MBUF_F_TX_TCP_CKSUM ? MLXK_CSUM_L4 : 0);

	if (likely(!(flags & (RTE_MBUF_F_TX_TUNNEL_MASK | RTE_MBUF_F_TX_OUTER_IP_CKSUM))))
		return sums;
	if (flags & RTE_MBUF_F_TX_TUNNEL_MASK)
		sums /= MLXK_CSUM_L3 / MLXK_CSUM_INNER_L3;
	return sums | (flags & RTE_MBUF_F_TX_OUTER_IP_CKSUM ? MLXK_CSUM_L3 : 0);
}

/* A tunnel that the adapter does not know, and must be told the offsets of. */
static __rte_always_inline bool mlxk_tx_is_generic_tunnel(uint64_t flags)
{
	flags &= RTE_MBUF_F_TX_TUNNEL_MASK;
	return flags == RTE_MBUF_F_TX_TUNNEL_UDP || flags == RTE_MBUF_F_TX_TUNNEL_IP;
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

static __rte_always_inline bool mlxk_tx_tso_is_sound(const struct mlxk_txq *txq,
						     const struct rte_mbuf *packet, uint32_t header,
						     uint32_t length, uint32_t tag)
{
	uint32_t payload = length - header;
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
	if (likely(mlxk_tx_tso_is_sound(txq, packet, mlxk_tx_tso_header(packet), length, tag)))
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
static __rte_always_inline void mlxk_tx_fill_offloads(const struct mlxk_txq *txq,
						      const struct rte_mbuf *packet, uint64_t flags,
						      struct mlxk_eth_seg *eth)
{
	*eth = (struct mlxk_eth_seg){ .metadata = mlxk_tx_metadata(txq, packet, flags) };
	if (flags & RTE_MBUF_F_TX_TCP_SEG) {
		flags = mlxk_tx_tso_ip_checksums(packet, flags) | RTE_MBUF_F_TX_TCP_CKSUM;
		eth->mss = rte_cpu_to_be_16(packet->tso_segsz);
	}
	eth->cs_flags = mlxk_tx_checksums(flags);
	if (unlikely(mlxk_tx_is_generic_tunnel(flags)))
		mlxk_tx_fill_parser(packet, flags, eth);
}

#endif

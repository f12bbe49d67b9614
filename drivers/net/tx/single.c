/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds the WQE of one packet: its first bytes inline, and a pointer to each part of the rest. */

#include "drivers/net/tx/single.h"

#include "common/memory/dpdk.h"
#include "drivers/net/tx/offload.h"
#include "drivers/net/tx/post.h"

#define ADDRESSES_BYTES (2 * (size_t)RTE_ETHER_ADDR_LEN)
/* The least that the adapter takes as an inline header: Ethernet and one tag. */
#define MIN_INLINE (RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN)
#define MAX_TAGS 4

/* A place in a chain. */
struct reader {
	struct rte_mbuf *mbuf;
	uint32_t offset;
};

static uint8_t *copy_out(struct reader *from, uint8_t *to, uint32_t bytes)
{
	while (bytes) {
		uint32_t part = RTE_MIN(bytes, from->mbuf->data_len - from->offset);

		memcpy(to, rte_pktmbuf_mtod_offset(from->mbuf, void *, from->offset), part);
		to += part;
		bytes -= part;
		from->offset += part;
		if (bytes)
			*from = (struct reader){ from->mbuf->next, 0 };
	}
	return to;
}

/* In L2 mode the adapter wants every tag inline, or the packet may never leave. */
static uint32_t l2_bytes(const struct rte_mbuf *packet)
{
	uint32_t bytes = RTE_ETHER_HDR_LEN;

	for (unsigned int tags = 0; tags < MAX_TAGS; tags++) {
		rte_be16_t room;
		const void *at =
			rte_pktmbuf_read(packet, bytes - sizeof(room), sizeof(room), &room);
		uint16_t type = at ? rte_be_to_cpu_16(*(const unaligned_uint16_t *)at) : 0;

		if (type != RTE_ETHER_TYPE_VLAN && type != RTE_ETHER_TYPE_QINQ)
			break;
		bytes += RTE_VLAN_HLEN;
	}
	return bytes;
}

/* How many of the packet's own bytes go into the WQE. */
static uint32_t inline_bytes(const struct mlxk_txq *txq, const struct rte_mbuf *packet,
			     uint64_t flags, uint32_t length)
{
	uint32_t bytes = txq->min_inline;

	/* The adapter takes all that is inline for the header to repeat. */
	if (flags & RTE_MBUF_F_TX_TCP_SEG)
		return mlxk_tx_tso_header(packet);
	if (length <= txq->inline_single && length >= MIN_INLINE)
		return length;
	if (txq->inline_mode == MLXK_INLINE_L2)
		bytes = RTE_MAX(bytes, l2_bytes(packet));
	else if (txq->inline_mode != MLXK_INLINE_NONE)
		bytes = RTE_MAX(bytes, (uint32_t)MLXK_TX_MAX_TSO_HEADER - RTE_VLAN_HLEN);
	/*
	 * A tag that the adapter cannot insert is written among the inline bytes. So is one beside
	 * the parser's offsets: Linux and DPDK disagree on whether those count a tag that it
	 * inserts.
	 */
	if (bytes || (flags & RTE_MBUF_F_TX_VLAN &&
		      (!txq->inserts_vlan || mlxk_tx_is_generic_tunnel(flags))))
		bytes = RTE_MAX(bytes, (uint32_t)MIN_INLINE);
	return RTE_MIN(bytes, length);
}

/* The Ethernet segment holds the first two bytes itself. */
static uint32_t inline_segs(uint32_t bytes)
{
	return (bytes + MLXK_SEG_BYTES - 3) / MLXK_SEG_BYTES;
}

static void fill_inline(struct mlxk_eth_seg *eth, struct reader *from, uint32_t bytes, bool tagged)
{
	const rte_be16_t tag[2] = { RTE_BE16(RTE_ETHER_TYPE_VLAN),
				    rte_cpu_to_be_16(from->mbuf->vlan_tci) };
	uint8_t *to = RTE_PTR_ADD(eth, offsetof(struct mlxk_eth_seg, inline_hdr_start));

	if (!bytes && tagged) {
		eth->inline_hdr_sz = RTE_BE16(MLXK_ETH_INSERT_VLAN);
		memcpy(to, &tag[1], sizeof(tag[1]));
		return;
	}
	eth->inline_hdr_sz = rte_cpu_to_be_16(bytes + (tagged ? sizeof(tag) : 0));
	if (tagged) {
		to = mempcpy(copy_out(from, to, ADDRESSES_BYTES), tag, sizeof(tag));
		bytes -= ADDRESSES_BYTES;
	}
	copy_out(from, to, bytes);
}

/* Returns the segment after the last, or NULL for memory that cannot be registered. */
static struct mlxk_data_seg *fill_pointers(struct mlxk_txq *txq, struct mlxk_data_seg *seg,
					   struct reader from, uint32_t left)
{
	for (; left; from = (struct reader){ from.mbuf->next, 0 }) {
		uintptr_t address = rte_pktmbuf_mtod_offset(from.mbuf, uintptr_t, from.offset);
		uint32_t bytes = from.mbuf->data_len - from.offset;

		/* To the adapter, a count of 0 is not an empty segment. */
		if (!bytes)
			continue;
		if (mlxk_key_cache_get(&txq->keys, address, bytes, from.mbuf))
			return NULL;
		*seg++ = (struct mlxk_data_seg){ rte_cpu_to_be_32(bytes), txq->keys.range.key,
						 rte_cpu_to_be_64(address) };
		left -= bytes;
	}
	return seg;
}

static bool drop(struct mlxk_txq *txq, struct rte_mbuf *packet)
{
	txq->stats.now.errors++;
	rte_pktmbuf_free(packet);
	return true;
}

/* Statistics count what is on the wire: each of TSO's frames, with its own header. */
static void count(struct mlxk_txq *txq, const struct rte_mbuf *packet, uint64_t flags,
		  uint32_t length)
{
	uint32_t tag = flags & RTE_MBUF_F_TX_VLAN ? RTE_VLAN_HLEN : 0;

	txq->stats.now.packets++;
	txq->stats.now.bytes += length + tag;
	if (flags & RTE_MBUF_F_TX_TCP_SEG) {
		uint32_t header = mlxk_tx_tso_header(packet);
		uint32_t more = (length - header - 1) / packet->tso_segsz;

		txq->stats.now.packets += more;
		txq->stats.now.bytes += (uint64_t)more * (header + tag);
	}
}

static void keep(struct mlxk_txq *txq, struct rte_mbuf *packet)
{
	uint16_t slot = txq->head;

	for (uint16_t i = 1; i < packet->nb_segs; i++) {
		txq->packets[slot++ & txq->mask] = &txq->filler;
		txq->fast_free = false; /* That would lose the rest of the chain. */
	}
	txq->packets[slot & txq->mask] = packet;
}

bool mlxk_tx_post_single(struct mlxk_txq *txq, struct rte_mbuf *packet)
{
	uint64_t flags = packet->ol_flags & txq->flags;
	uint32_t length = packet->nb_segs == 1 ? packet->data_len : packet->pkt_len;
	bool tagged = flags & RTE_MBUF_F_TX_VLAN;
	struct mlxk_tx_wqe *wqe = mlxk_tx_next_wqe(txq);
	struct reader from = { packet, 0 };
	uint32_t copied, head_segs, most_segs;
	struct mlxk_data_seg *end;

	if (unlikely(mlxk_tx_check(txq, packet)))
		return drop(txq, packet);
	copied = inline_bytes(txq, packet, flags, length);
	head_segs = inline_segs(copied + (copied && tagged ? RTE_VLAN_HLEN : 0));
	most_segs = MLXK_TX_HEAD_SEGS + head_segs + (copied < length ? packet->nb_segs : 0);
	if (unlikely(most_segs > txq->max_segs))
		return drop(txq, packet);
	if (most_segs > mlxk_tx_free_blocks(txq) * MLXK_SEGS_PER_BLOCK ||
	    packet->nb_segs > mlxk_tx_free_slots(txq))
		return false;

	mlxk_tx_fill_offloads(txq, packet, &wqe->eth);
	fill_inline(&wqe->eth, &from, copied, tagged);
	end = fill_pointers(txq, wqe->data + head_segs, from, length - copied);
	if (unlikely(!end))
		return drop(txq, packet);
	keep(txq, packet);
	count(txq, packet, flags, length);
	mlxk_tx_commit(txq, flags & RTE_MBUF_F_TX_TCP_SEG ? MLXK_OPCODE_TSO : MLXK_OPCODE_SEND,
		       MLXK_TX_HEAD_SEGS + (end - wqe->data), packet->nb_segs);
	return true;
}

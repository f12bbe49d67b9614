/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds the WQE of one packet: its first bytes inline, and a pointer to each part of the rest. */

#include "drivers/bus/memory.h"
#include "drivers/net/tx/wqe.h"

#define ADDRESSES_BYTES (2 * (size_t)RTE_ETHER_ADDR_LEN)
/* The least that the adapter takes as an inline header: Ethernet and one tag. */
#define MIN_INLINE (RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN)
#define MAX_INLINE (MLXK_ETH_WQE_MAX_SEGS * MLXK_SEG_BYTES)
#define MAX_TAGS 4

/* The chain is sound, and holds these bytes. */
static void copy_out(const struct rte_mbuf *packet, uint32_t offset, uint32_t bytes, void *to)
{
	const void *from = rte_pktmbuf_read(packet, offset, bytes, to);

	if (from && from != to)
		memcpy(to, from, bytes);
}

/* In L2 mode the adapter wants every tag inline, or the packet may never leave. */
static uint32_t l2_bytes(const struct rte_mbuf *packet)
{
	uint32_t bytes = RTE_ETHER_HDR_LEN;

	for (unsigned int tags = 0; tags < MAX_TAGS; tags++) {
		rte_be16_t room;
		const uint8_t *at =
			rte_pktmbuf_read(packet, bytes - sizeof(room), sizeof(room), &room);
		uint16_t type = at ? at[0] << 8 | at[1] : 0;

		if (type != RTE_ETHER_TYPE_VLAN && type != RTE_ETHER_TYPE_QINQ)
			break;
		bytes += RTE_VLAN_HLEN;
	}
	return bytes;
}

/* How many of the packet's own bytes go into its WQE, unless that is TSO's. */
static uint32_t inline_bytes(const struct mlxk_txq *txq, const struct rte_mbuf *packet,
			     uint64_t flags, uint32_t length)
{
	uint32_t bytes = txq->min_inline;

	if (length <= txq->inline_single && length >= MIN_INLINE && mlxk_tx_may_copy(packet))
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

/* With a tag to insert, or with bytes from several mbufs. */
static __rte_noinline void fill_inline(struct mlxk_eth_seg *eth, const struct rte_mbuf *packet,
				       uint32_t bytes, uint32_t tag_bytes)
{
	const rte_be16_t tag[2] = { RTE_BE16(RTE_ETHER_TYPE_VLAN),
				    rte_cpu_to_be_16(packet->vlan_tci) };
	uint8_t *to = RTE_PTR_ADD(eth, offsetof(struct mlxk_eth_seg, inline_hdr_start));

	if (!bytes) {
		eth->inline_hdr_sz = RTE_BE16(MLXK_ETH_INSERT_VLAN);
		memcpy(to, &tag[1], sizeof(tag[1]));
		return;
	}
	eth->inline_hdr_sz = rte_cpu_to_be_16(bytes + tag_bytes);
	copy_out(packet, 0, ADDRESSES_BYTES, to);
	memcpy(to + ADDRESSES_BYTES, tag, tag_bytes);
	copy_out(packet, ADDRESSES_BYTES, bytes - ADDRESSES_BYTES,
		 to + ADDRESSES_BYTES + tag_bytes);
}

/*
 * Gives each mbuf a slot, and points to its bytes beyond the first `skip` of the packet. Returns
 * the segment after the last, or NULL: the chain is not sound, or cannot be registered.
 */
static __rte_always_inline struct mlxk_data_seg *fill_pointers(struct mlxk_txq *txq,
							       struct mlxk_data_seg *seg,
							       struct rte_mbuf *mbuf, uint32_t skip,
							       uint32_t length)
{
	uint32_t slot = txq->head, end = slot + mbuf->nb_segs;

	do {
		uintptr_t address = rte_pktmbuf_mtod(mbuf, uintptr_t) + skip;
		uint32_t bytes = mbuf->data_len;

		txq->packets[slot++ & txq->mask] = mbuf;
		length -= bytes;
		/* To the adapter, a count of 0 is not an empty segment. */
		if (unlikely(bytes <= skip)) {
			skip -= bytes;
		} else {
			bytes -= skip;
			skip = 0;
			if (unlikely(mlxk_mr_cache_get(&txq->base.mr_cache, address, bytes, mbuf)))
				return NULL;
			*seg++ = (struct mlxk_data_seg){ rte_cpu_to_be_32(bytes),
							 txq->base.mr_cache.range.lkey,
							 rte_cpu_to_be_64(address) };
		}
		mbuf = mbuf->next;
	} while (mbuf && slot != end);
	return likely(!mbuf && slot == end && !length) ? seg : NULL;
}

static __rte_noinline bool drop(struct mlxk_txq *txq, struct rte_mbuf *packet)
{
	txq->base.counters.errors++;
	rte_pktmbuf_free(packet);
	return true;
}

/* The compiler makes one of these for TSO, one for plain chains, and one for all else. */
static __rte_always_inline bool post(struct mlxk_txq *txq, struct rte_mbuf *packet, uint64_t flags,
				     bool tso, bool plain)
{
	uint32_t length = mlxk_tx_length(packet), tag = mlxk_tx_added_tag(flags),
		 slots = packet->nb_segs;
	struct mlxk_tx_wqe *wqe = mlxk_tx_next_wqe(txq);
	uint32_t copied, head_segs, most_segs, more_frames;
	struct mlxk_data_seg *end;

	/* fill_pointers() checks a chain, but too late if the inline bytes come from it. */
	if (!plain && slots > 1 &&
	    unlikely(RTE_MIN((uint32_t)packet->data_len, length) <= MAX_INLINE) &&
	    !mlxk_tx_chain_is_sound(packet, length))
		return drop(txq, packet);
	/* With TSO, the adapter takes all that is inline for the header to repeat. */
	copied = tso   ? mlxk_tx_tso_header(packet) :
		 plain ? 0 :
			 inline_bytes(txq, packet, flags, length);
	head_segs = copied ? inline_segs(copied + tag) : 0;
	most_segs = MLXK_TX_HEAD_SEGS + head_segs + (copied < length ? slots : 0);
	if (unlikely(most_segs > txq->max_segs))
		return drop(txq, packet);
	if (unlikely(most_segs > mlxk_tx_free_blocks(txq) * MLXK_SEGS_PER_BLOCK ||
		     slots > mlxk_tx_free_slots(txq)))
		return false;

	mlxk_tx_fill_offloads(packet, flags, &wqe->eth);
	if (unlikely(tag || copied > packet->data_len)) {
		fill_inline(&wqe->eth, packet, copied, tag);
	} else if (copied) {
		wqe->eth.inline_hdr_sz = rte_cpu_to_be_16(copied);
		memcpy(RTE_PTR_ADD(&wqe->eth, offsetof(struct mlxk_eth_seg, inline_hdr_start)),
		       rte_pktmbuf_mtod(packet, void *), copied);
	}
	end = fill_pointers(txq, wqe->data + head_segs, packet, copied, length);
	if (unlikely(!end))
		return drop(txq, packet);
	/* Statistics count what is on the wire: each of TSO's frames, with its own header. */
	more_frames = tso ? (length - copied - 1) / packet->tso_segsz : 0;
	txq->base.counters.packets += 1 + more_frames;
	txq->base.counters.bytes += length + tag + (uint64_t)more_frames * (copied + tag);
	mlxk_tx_commit(txq, tso ? MLXK_OPCODE_TSO : MLXK_OPCODE_SEND,
		       MLXK_TX_HEAD_SEGS + (end - wqe->data), slots);
	if (slots > 1)
		txq->chains_end = txq->head;
	return true;
}

static __rte_noinline bool post_again(struct mlxk_txq *txq, struct rte_mbuf *packet, uint64_t flags)
{
	if (mlxk_tx_check_again(txq, packet, &flags))
		return drop(txq, packet);
	return post(txq, packet, flags, flags & RTE_MBUF_F_TX_TCP_SEG, false);
}

static __rte_always_inline bool check_and_post(struct mlxk_txq *txq, struct rte_mbuf *packet,
					       uint64_t flags, bool tso, bool plain)
{
	if (unlikely(mlxk_tx_check(txq, packet, flags, mlxk_tx_length(packet))))
		return post_again(txq, packet, flags);
	return post(txq, packet, flags, tso, plain);
}

bool mlxk_tx_post_single(struct mlxk_txq *txq, struct rte_mbuf *packet)
{
	uint64_t flags = packet->ol_flags & txq->flags;

	if (flags & RTE_MBUF_F_TX_TCP_SEG)
		return check_and_post(txq, packet, flags, true, false);
	if (!flags && !txq->inlines)
		return check_and_post(txq, packet, 0, false, true);
	return check_and_post(txq, packet, flags, false, false);
}

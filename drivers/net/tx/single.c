/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds the WQE of one packet: its first bytes inline, and a pointer to each part of the rest. */

#include "drivers/bus/memory.h"
#include "drivers/net/tx/wqe.h"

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

	if (txq->inlines && length <= txq->inline_single && length >= MIN_INLINE &&
	    mlxk_tx_may_copy(packet))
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
	copy_out(packet, 0, MLXK_TX_ADDRESSES_BYTES, to);
	memcpy(to + MLXK_TX_ADDRESSES_BYTES, tag, tag_bytes);
	copy_out(packet, MLXK_TX_ADDRESSES_BYTES, bytes - MLXK_TX_ADDRESSES_BYTES,
		 to + MLXK_TX_ADDRESSES_BYTES + tag_bytes);
}

/*
 * Gives each mbuf a slot, and points to its bytes beyond the first `skip` of the packet. Returns
 * the segment after the last, or NULL: the chain is not sound, or cannot be registered.
 */
static __rte_always_inline struct mlxk_data_seg *
fill_pointers(struct mlxk_txq *txq, struct mlxk_data_seg *seg, struct rte_mbuf *mbuf, size_t skip,
	      uint32_t length, struct mlxk_mr_cache *for_tails)
{
	struct mlxk_mr_cache *cache = &txq->base.mr_cache;
	uint32_t slot = txq->head;

	for (uint32_t left = mbuf->nb_segs;; cache = for_tails) {
		const uintptr_t address = rte_pktmbuf_mtod(mbuf, uintptr_t) + skip;
		const size_t bytes = mbuf->data_len;

		txq->packets[slot++ & txq->mask] = mbuf;
		length -= bytes;
		/* To the adapter, a count of 0 is not an empty segment. */
		if (unlikely(bytes <= skip)) {
			skip -= bytes;
		} else {
			if (unlikely(mlxk_mr_cache_get(cache, address, bytes - skip, mbuf)))
				return NULL;
			*seg++ = (struct mlxk_data_seg){ rte_cpu_to_be_32(bytes - skip),
							 cache->range.lkey,
							 rte_cpu_to_be_64(address) };
			skip = 0;
		}
		mbuf = mbuf->next;
		if (!--left)
			return likely(!mbuf) && likely(!length) ? seg : NULL;
		if (unlikely(!mbuf))
			return NULL;
	}
}

static __rte_noinline bool drop(struct mlxk_txq *txq, struct rte_mbuf *packet)
{
	txq->base.counters.errors++;
	rte_pktmbuf_free(packet);
	return true;
}

/* Adds the pointers after `copied` inline bytes and a tag, and counts the packet. */
static __rte_always_inline bool finish(struct mlxk_txq *txq, struct mlxk_tx_wqe *wqe,
				       struct rte_mbuf *packet, uint32_t length, uint32_t copied,
				       uint32_t tag, bool tso, struct mlxk_mr_cache *for_tails)
{
	const struct mlxk_data_seg *end =
		fill_pointers(txq, wqe->data + (copied ? inline_segs(copied + tag) : 0), packet,
			      copied, length, for_tails);
	uint32_t more_frames;

	if (unlikely(!end))
		return drop(txq, packet);
	/* Statistics count what is on the wire: each of TSO's frames, with its own header. */
	more_frames = tso ? (length - copied - 1) / packet->tso_segsz : 0;
	txq->base.counters.packets += 1 + more_frames;
	txq->base.counters.bytes += length + tag + more_frames * (copied + tag);
	mlxk_tx_commit(txq, wqe, tso ? MLXK_OPCODE_TSO : MLXK_OPCODE_SEND,
		       RTE_PTR_DIFF(end, wqe) / MLXK_SEG_BYTES, packet->nb_segs);
	if (packet->nb_segs > 1)
		txq->chains_end = txq->head;
	return true;
}

static __rte_always_inline void copy_head(struct mlxk_eth_seg *eth, const struct rte_mbuf *packet,
					  uint32_t bytes)
{
	eth->inline_hdr_sz = rte_cpu_to_be_16(bytes);
	mlxk_tx_copy(RTE_PTR_ADD(eth, offsetof(struct mlxk_eth_seg, inline_hdr_start)),
		     rte_pktmbuf_mtod(packet, void *), bytes);
}

static __rte_noinline bool post_any(struct mlxk_txq *txq, struct rte_mbuf *packet)
{
	const uint32_t length = mlxk_tx_length(packet), slots = packet->nb_segs;
	struct mlxk_tx_wqe *wqe = mlxk_tx_next_wqe(txq);
	uint64_t flags = packet->ol_flags & txq->flags;
	const uint32_t tag = mlxk_tx_added_tag(flags);
	uint32_t copied, most_segs;

	if (unlikely(mlxk_tx_check(txq, packet, flags, length)) &&
	    mlxk_tx_check_again(txq, packet, &flags))
		return drop(txq, packet);
	/* fill_pointers() checks a chain, but too late if the inline bytes come from it. */
	if (slots > 1 && RTE_MIN((uint32_t)packet->data_len, length) <= MAX_INLINE &&
	    !mlxk_tx_chain_is_sound(packet, length))
		return drop(txq, packet);
	/* With TSO, the adapter takes all that is inline for the header to repeat. */
	copied = flags & RTE_MBUF_F_TX_TCP_SEG ? mlxk_tx_tso_header(packet) :
						 inline_bytes(txq, packet, flags, length);
	most_segs = MLXK_TX_HEAD_SEGS + (copied ? inline_segs(copied + tag) : 0) +
		    (copied < length ? slots : 0);
	if (unlikely(most_segs > txq->max_segs))
		return drop(txq, packet);
	if (unlikely(most_segs > mlxk_tx_free_blocks(txq) * MLXK_SEGS_PER_BLOCK ||
		     slots > mlxk_tx_free_slots(txq)))
		return false;
	mlxk_tx_fill_offloads(txq, packet, flags, &wqe->eth);
	if (tag || copied > packet->data_len)
		fill_inline(&wqe->eth, packet, copied, tag);
	else if (copied)
		copy_head(&wqe->eth, packet, copied);
	return finish(txq, wqe, packet, length, copied, tag, flags & RTE_MBUF_F_TX_TCP_SEG,
		      &txq->base.mr_cache);
}

/* Whether the queue has room for that many mbufs, in a WQE of any size. */
static __rte_always_inline bool has_ample_room(const struct mlxk_txq *txq, uint32_t slots)
{
	return slots - 1 < txq->max_chain && txq->head + slots - txq->tail <= txq->capacity &&
	       mlxk_tx_free_blocks(txq) >= MLXK_ETH_WQE_MAX_SEGS / MLXK_SEGS_PER_BLOCK;
}

/* These two take the usual packets, with no tunnel, tag or metadata, until one is not. */
static __rte_noinline size_t post_chains(struct mlxk_txq *restrict txq, struct rte_mbuf **packets,
					 size_t count)
{
	struct rte_mbuf **next = packets;

	mlxk_mr_cache_sync(&txq->tails_mr_cache);
	for (; next < packets + count; next++) {
		struct rte_mbuf *packet = *next;
		const uint64_t flags = packet->ol_flags & txq->flags;
		struct mlxk_tx_wqe *wqe = mlxk_tx_next_wqe(txq);

		if (packet->nb_segs == 1 || flags & ~MLXK_TX_CHECKSUM_FLAGS ||
		    !has_ample_room(txq, packet->nb_segs) ||
		    packet->pkt_len - RTE_ETHER_HDR_LEN > txq->max_frame - RTE_ETHER_HDR_LEN)
			break;
		mlxk_tx_fill_ethernet(wqe, mlxk_tx_checksums(flags & MLXK_TX_CHECKSUM_FLAGS), 0);
		finish(txq, wqe, packet, packet->pkt_len, 0, 0, false, &txq->tails_mr_cache);
	}
	return next - packets;
}

static __rte_noinline size_t post_tso(struct mlxk_txq *restrict txq, struct rte_mbuf **packets,
				      size_t count)
{
	const uint64_t shape = (txq->flags & ~MLXK_TX_CHECKSUM_FLAGS) | RTE_MBUF_F_TX_TUNNEL_MASK;
	struct rte_mbuf **next = packets;

	for (; next < packets + count; next++) {
		struct rte_mbuf *packet = *next;
		const uint64_t flags = packet->ol_flags;
		const uint32_t header = packet->l2_len + packet->l3_len + packet->l4_len;
		struct mlxk_tx_wqe *wqe = mlxk_tx_next_wqe(txq);

		if ((flags & shape) != RTE_MBUF_F_TX_TCP_SEG || header > packet->data_len ||
		    !has_ample_room(txq, packet->nb_segs) ||
		    !mlxk_tx_tso_is_sound(txq, packet, header, mlxk_tx_length(packet), 0))
			break;
		mlxk_tx_fill_ethernet(
			wqe,
			MLXK_CSUM_L4 | (flags & (RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM) ?
						MLXK_CSUM_L3 :
						0),
			0);
		wqe->eth.mss = rte_cpu_to_be_16(packet->tso_segsz);
		copy_head(&wqe->eth, packet, header);
		finish(txq, wqe, packet, mlxk_tx_length(packet), header, 0, true,
		       &txq->base.mr_cache);
	}
	return next - packets;
}

size_t mlxk_tx_post_alone(struct mlxk_txq *txq, struct rte_mbuf **packets, size_t count)
{
	size_t taken = 0, posted;

	do {
		if (packets[taken]->ol_flags & txq->flags & RTE_MBUF_F_TX_TCP_SEG)
			posted = post_tso(txq, packets + taken, count - taken);
		else
			posted = txq->inlines || txq->inlines_headers ?
					 0 :
					 post_chains(txq, packets + taken, count - taken);
		if (!posted && !post_any(txq, packets[taken]))
			break;
		taken += posted ? posted : 1;
	} while (taken < count && mlxk_tx_goes_alone(txq, packets[taken]));
	return taken;
}

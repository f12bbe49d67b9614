/* SPDX-License-Identifier: BSD-3-Clause */
/* The Tx path that takes any packet. A vector path leaves it whatever is not the common case. */

#include "drivers/bus/memory.h"
#include "drivers/net/tx/complete.h"
#include "drivers/net/tx/wqe.h"

#define TOP_BIT RTE_BIT64(63)

/* Appends the packet to a multi-packet WQE, whole or as a pointer. Returns the new end, or NULL. */
static __rte_always_inline struct mlxk_data_seg *append(struct mlxk_txq *txq,
							struct rte_mbuf *packet,
							struct mlxk_data_seg *seg,
							const struct mlxk_data_seg *limit)
{
	uintptr_t address = rte_pktmbuf_mtod(packet, uintptr_t);
	uint32_t length = packet->data_len;

	if (length <= txq->inline_packed && mlxk_tx_may_copy(packet)) {
		size_t segs =
			(sizeof(seg->byte_count) + length + MLXK_SEG_BYTES - 1) / MLXK_SEG_BYTES;

		if (seg + segs > limit)
			return NULL;
		seg->byte_count = rte_cpu_to_be_32(MLXK_DATA_INLINE | length);
		rte_memcpy(RTE_PTR_ADD(seg, sizeof(seg->byte_count)), (const void *)address,
			   length);
		return seg + segs;
	}
	if (seg == limit || mlxk_mr_cache_get(&txq->base.mr_cache, address, length, packet))
		return NULL;
	*seg = (struct mlxk_data_seg){ rte_cpu_to_be_32(length), txq->base.mr_cache.range.lkey,
				       rte_cpu_to_be_64(address) };
	return seg + 1;
}

/* Posts the leading packets that can share one WQE, and returns how many those are. */
static uint32_t post_packed(struct mlxk_txq *txq, struct rte_mbuf **packets, uint32_t count)
{
	const uint64_t heeded = txq->flags, first = packets[0]->ol_flags & heeded;
	const uint8_t checksums = mlxk_tx_checksums(first);
	const uint32_t segs =
		RTE_MIN((uint32_t)txq->max_segs, mlxk_tx_free_blocks(txq) * MLXK_SEGS_PER_BLOCK);
	const uint32_t length_span = txq->max_frame - RTE_ETHER_HDR_LEN;
	struct rte_mbuf **kept = txq->packets + (txq->head & txq->mask);
	struct mlxk_tx_wqe *wqe = mlxk_tx_next_wqe(txq);
	struct mlxk_data_seg *seg = wqe->data, *limit = seg + segs - MLXK_TX_HEAD_SEGS;
	uint32_t taken, bytes = 0;

	if (!mlxk_tx_can_share_wqe(first))
		return 0;
	count = RTE_MIN(count, mlxk_tx_room(txq));
	count = RTE_MIN(count, txq->mask + 1u - (txq->head & txq->mask));
	count = RTE_MIN(count, (uint32_t)MLXK_TX_PACKETS_PER_WQE);
	for (taken = 0; taken < count; taken++) {
		struct rte_mbuf *packet = packets[taken];
		uint64_t flags = packet->ol_flags & heeded;
		struct mlxk_data_seg *next;

		if (packet->nb_segs != 1 ||
		    (uint32_t)(packet->data_len - RTE_ETHER_HDR_LEN) > length_span)
			break;
		if (flags != first &&
		    (!mlxk_tx_can_share_wqe(flags) || mlxk_tx_checksums(flags) != checksums))
			break;
		next = append(txq, packet, seg, limit);
		if (!next)
			break;
		seg = next;
		kept[taken] = packet;
		bytes += packet->data_len;
	}
	if (taken) {
		wqe->eth = (struct mlxk_eth_seg){ .cs_flags = checksums };
		txq->base.counters.packets += taken;
		txq->base.counters.bytes += bytes;
		mlxk_tx_commit(txq, MLXK_OPCODE_EMPW, MLXK_TX_HEAD_SEGS + (seg - wqe->data), taken);
	}
	return taken;
}

/* Lets a vector kernel take packets of the range used last, and none that could reach past it. */
static void update_window(struct mlxk_txq *txq)
{
	const struct mlxk_mr_range *range = &txq->base.mr_cache.range;
	uint32_t max_frame = txq->max_frame;
	bool usable = range->end >= range->start + max_frame;

	txq->window = (struct mlxk_tx_window){
		.low = { TOP_BIT ^ (usable ? range->start : UINT64_MAX),
			 TOP_BIT ^ (MLXK_TX_ONE_SEGMENT + RTE_ETHER_HDR_LEN) },
		.span = { TOP_BIT ^ (usable ? range->end - range->start - max_frame : 0),
			  TOP_BIT ^ (max_frame - RTE_ETHER_HDR_LEN) },
		.segment.lkey = range->lkey,
	};
}

uint16_t mlxk_tx_post_any(struct mlxk_txq *txq, struct rte_mbuf **packets, uint16_t count)
{
	uint32_t taken = 0;

	if (unlikely(txq->base.recovery.needed))
		mlxk_queue_recover(&txq->base);
	if (unlikely(!txq->capacity))
		return 0;
	mlxk_tx_free_done(txq);
	mlxk_tx_load_mtu(txq);
	if (unlikely(!mlxk_mr_cache_is_current(&txq->base.mr_cache))) {
		/* The fast path comes here too once the adapter has gone, so it need not look. */
		if (mlxk_mr_is_abandoned(txq->base.mr_cache.mr_table))
			return 0;
		mlxk_mr_cache_sync(&txq->base.mr_cache);
	}
	while (taken < count) {
		uint32_t packed = 0;

		if (packets[taken]->nb_segs == 1 && txq->multi_packet)
			packed = post_packed(txq, packets + taken, count - taken);
		if (!packed && !mlxk_tx_post_single(txq, packets[taken]))
			break;
		taken += packed ? packed : 1;
	}
	mlxk_tx_load_mtu(txq); /* It may have changed with an MR table that was searched above. */
	update_window(txq);
	return taken;
}

uint16_t mlxk_tx_burst_scalar(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	struct mlxk_txq *txq = queue;

	mlxk_tx_poll(txq);
	count = mlxk_tx_post_any(txq, packets, count);
	mlxk_tx_ring(txq);
	return count;
}

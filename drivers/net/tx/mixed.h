/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Posts a batch of any packets. The kernels first survey it: they build every data segment, and
 * find the packets that differ from the one before. Each run of alike packets is then one WQE.
 */
#ifndef MLXK_NET_TX_MIXED_H
#define MLXK_NET_TX_MIXED_H

#include "drivers/bus/memory.h"
#include "drivers/net/tx/inline.h"

/* In a mask, bit N stands for packet N. */
struct tx_survey {
	struct mlxk_tx_buffer buffers[MLXK_TX_PACKETS_PER_WQE];
	struct mlxk_data_seg segs[MLXK_TX_PACKETS_PER_WQE + MLXK_SEGS_PER_BLOCK];
	uint64_t starts; /* Of runs. */
	uint32_t alone; /* Chains and bad lengths, which single.c takes. */
	uint32_t unkeyed; /* Outside the window's range. */
	uint32_t sum; /* Of the shapes. */
} __rte_aligned(32);

static __rte_always_inline tx_vector tx_first_bits(void)
{
	tx_vector bits;

	for (unsigned int word = 0; word < 2 * TX_LANES; word++)
		bits[word] = RTE_BIT64(word / 2);
	return bits;
}

/* What the vectors of a survey add up to. */
struct tx_tally {
	tx_vector bits, flags, outside, same, sums;
};

static __rte_always_inline void tx_survey_lanes(const struct mlxk_txq *txq, struct tx_view view,
						size_t at, struct tx_survey *restrict survey,
						struct tx_tally *tally)
{
	const tx_vector flags = view.flags & tx_spread(txq->compared);

	*(tx_vector *)&survey->buffers[at] = view.buffers;
	*(tx_vector *)&survey->segs[at] = tx_segments(view.buffers);
	tally->outside |= tally->bits & tx_outside(view.buffers, tx_spread(txq->window.low),
						   tx_spread(txq->window.span));
	tally->same |= tally->bits & (tx_vector)(flags == tx_previous(tally->flags, flags));
	tally->sums += view.buffers;
	tally->flags = flags;
	tally->bits <<= TX_LANES;
}

static __rte_always_inline void tx_survey(const struct mlxk_txq *txq, struct rte_mbuf **packets,
					  size_t count, struct tx_survey *restrict survey)
{
	const tx_vector key = tx_spread(txq->window.key);
	const uint32_t all = RTE_BIT64(count) - 1;
	struct tx_tally tally = { .bits = tx_first_bits() };
	size_t i;

#pragma GCC unroll 2
	for (i = 0; i + TX_LANES <= count; i += TX_LANES)
		tx_survey_lanes(txq, tx_gather(packets[i], packets[i + TX_LANES - 1], key), i,
				survey, &tally);
	if (i < count)
		tx_survey_lanes(txq, tx_gather(packets[i], packets[i], key), i, survey, &tally);
	survey->sum = tx_fold(tally.sums, 1) - (i < count ? survey->buffers[i].shape : 0);
	survey->alone = tx_fold(tally.outside, 1) & all;
	survey->unkeyed = tx_fold(tally.outside, 0) & all & ~survey->alone;
	survey->starts = ~tx_fold(tally.same, 1) & all;
}

/* Which packets lie in the MR cache's range. */
static __rte_always_inline uint32_t tx_in_range(const struct mlxk_txq *txq,
						const struct tx_survey *survey, size_t count)
{
	const struct mlxk_tx_window window = mlxk_tx_window(txq);
	const tx_vector low = (tx_vector){ 0 } + window.low[0];
	const tx_vector span = (tx_vector){ 0 } + window.span[0];
	tx_vector bits = tx_first_bits(), outside = { 0 };

#pragma GCC unroll 4
	for (size_t i = 0; i < count; i += TX_LANES, bits <<= TX_LANES)
		outside |= tx_outside(*(const tx_vector *)&survey->buffers[i], low, span) & bits;
	return ~tx_fold(outside, 0);
}

/* Searches the MR table once for each range, however the packets alternate. */
static __rte_always_inline void tx_find_keys(struct mlxk_txq *txq, struct rte_mbuf **packets,
					     size_t count, struct tx_survey *survey)
{
	for (uint32_t left = survey->unkeyed, found; left; left &= ~found) {
		const struct mlxk_tx_buffer *buffer = &survey->buffers[rte_bsf32(left)];
		rte_be32_t lkey;

		found = left & -left;
		if (unlikely(mlxk_mr_cache_get(&txq->base.mr_cache, buffer->address,
					       (uint16_t)buffer->shape,
					       packets[rte_bsf32(left)]))) {
			survey->alone |= found;
			continue;
		}
		if (found != left)
			found |= left & tx_in_range(txq, survey, count);
		lkey = txq->base.mr_cache.range.lkey;
		for (uint32_t each = found; each; each &= each - 1)
			survey->segs[rte_bsf32(each)].lkey = lkey;
	}
}

/* Where the run of packet `at` ends, if it has metadata: a WQE has only one value. */
static __rte_noinline size_t tx_same_metadata(const struct mlxk_txq *txq, struct rte_mbuf **packets,
					      size_t at, size_t end)
{
	const rte_be32_t first = mlxk_tx_metadata(txq, packets[at], txq->metadata_flag);

	while (++at < end && mlxk_tx_metadata(txq, packets[at], txq->metadata_flag) == first)
		;
	return at;
}

/* Whole blocks, so that the number of steps varies little. */
static __rte_always_inline void tx_post_run(struct mlxk_txq *txq, const struct mlxk_data_seg *segs,
					    size_t count, uint8_t checksums, rte_be32_t metadata)
{
	struct mlxk_tx_wqe *wqe = mlxk_tx_next_wqe(txq);
	const size_t first = MLXK_SEGS_PER_BLOCK - MLXK_TX_HEAD_SEGS;

	mlxk_tx_fill_ethernet(wqe, checksums, metadata);
	mlxk_copy_wide(wqe->data, segs, first * MLXK_SEG_BYTES);
	for (size_t i = first; i < count; i += MLXK_SEGS_PER_BLOCK)
		mlxk_copy_wide(wqe->data + i, segs + i, MLXK_BLOCK_BYTES);
	mlxk_tx_commit(txq, wqe, MLXK_OPCODE_EMPW, MLXK_TX_HEAD_SEGS + count, count);
}

/*
 * A WQE of one block for each packet, as an adapter needs to insert a tag. So it goes on over runs
 * that differ only in their checksum flags. Returns how many packets it took.
 */
static __rte_always_inline size_t tx_post_each(struct mlxk_txq *restrict txq,
					       const struct mlxk_tx_run *restrict run,
					       uint64_t starts, uint32_t tag)
{
	const uint32_t index = txq->blocks_head, head = txq->head, block = index & txq->blocks_mask;
	const size_t count = RTE_MIN(run->count, (size_t)txq->blocks_mask + 1 - block);
	const uint64_t others = txq->flags & ~MLXK_TX_CHECKSUM_FLAGS;
	const struct mlxk_data_seg *segs = run->segs;
	struct rte_mbuf *const *packets = run->packets;
	struct mlxk_tx_wqe *const first = mlxk_tx_next_wqe(txq), *wqe = first;
	struct mlxk_tx_note *notes = txq->notes + block;
	uint16_t __attribute__((vector_size(sizeof(*notes)))) note = { head, head + 1 };
	size_t i = 0;

	mlxk_tx_fill_control(first, index, MLXK_OPCODE_SEND,
			     txq->sqn_shifted + MLXK_TX_HEAD_SEGS + 1);
	mlxk_tx_fill_ethernet(first, 0, run->metadata);
	first->eth.inline_hdr_sz = tag ? RTE_BE16(MLXK_ETH_INSERT_VLAN) : 0;
	while (i < count && !((packets[i]->ol_flags ^ packets[0]->ol_flags) & others)) {
		const uint8_t checksums = mlxk_tx_checksums(packets[i]->ol_flags & txq->flags);
		const size_t end = i + 1 + rte_bsf64((starts | RTE_BIT64(count)) >> i >> 1);

#pragma GCC unroll 2
		for (; i < end; i++, note += 1, wqe = RTE_PTR_ADD(wqe, MLXK_BLOCK_BYTES)) {
			const rte_be16_t tci = tag ? rte_cpu_to_be_16(packets[i]->vlan_tci) : 0;
			const rte_be16_t own_index = rte_cpu_to_be_16(index + i);

			memcpy(&notes[i], &note, sizeof(note));
			mlxk_copy_wide(wqe, first, sizeof(*wqe));
			memcpy(RTE_PTR_ADD(wqe, 1), &own_index, sizeof(own_index));
			wqe->eth.cs_flags = checksums;
			memcpy(wqe->eth.inline_hdr_start, &tci, sizeof(tci));
			wqe->data[0] = segs[i];
		}
	}
	if (i)
		txq->last = RTE_PTR_SUB(wqe, MLXK_BLOCK_BYTES);
	txq->head = head + i;
	txq->blocks_head = index + i;
	return i;
}

static __rte_noinline size_t tx_post_singly(struct mlxk_txq *txq, const struct mlxk_tx_run *run,
					    uint64_t starts)
{
	return run->tag ? tx_post_each(txq, run, starts, RTE_VLAN_HLEN) :
			  tx_post_each(txq, run, starts, 0);
}

/* A run with a tag or metadata, or on a queue that inlines or lacks multi-packet WQEs. */
static __rte_noinline size_t tx_post_other(struct mlxk_txq *txq, struct rte_mbuf **packets,
					   const struct tx_survey *survey, size_t at, size_t end,
					   size_t limit)
{
	const uint64_t flags = packets[at]->ol_flags & txq->flags;
	const bool singly = flags & RTE_MBUF_F_TX_VLAN || !txq->multi_packet;
	struct mlxk_tx_run run = {
		.packets = packets + at,
		.buffers = survey->buffers + at,
		.segs = survey->segs + at,
		.count = (flags & txq->metadata_flag ? tx_same_metadata(txq, packets, at, end) :
						       end) -
			 at,
		.metadata = mlxk_tx_metadata(txq, packets[at], flags),
		.tag = mlxk_tx_added_tag(flags),
		.checksums = mlxk_tx_checksums(flags),
	};
	size_t taken = 0;

	if (singly && !txq->inlines && !(flags & txq->metadata_flag))
		run.count = limit - at;
	/* Inline WQEs may have used more blocks than the batch's room counted on. */
	run.count = RTE_MIN(run.count, (size_t)mlxk_tx_free_blocks(txq));
	if (flags & txq->alone_flags || !run.count)
		return 0;
	if (txq->inlines) {
		taken = mlxk_tx_post_inline(txq, &run);
		run.count = 1;
		if (!taken)
			txq->packets[txq->head & txq->mask] = packets[at];
	}
	if (!taken && singly)
		taken = tx_post_singly(txq, &run, survey->starts >> at);
	else if (!taken)
		tx_post_run(txq, run.segs, taken = run.count, run.checksums, run.metadata);
	txq->base.counters.bytes += taken * run.tag;
	return taken;
}

/* Posts runs from packet `at` on, until a packet must go alone or there is no room. */
static __rte_always_inline size_t tx_post_runs(struct mlxk_txq *restrict txq,
					       struct rte_mbuf **packets,
					       const struct tx_survey *survey, size_t at,
					       size_t limit)
{
	const uint64_t others = txq->compared[1] & ~MLXK_TX_PLAIN_FLAGS;
	const bool plain = txq->multi_packet && !txq->inlines;
	uint64_t starts;

	limit = at + RTE_MIN(limit - at, (size_t)mlxk_tx_room(txq));
	starts = (survey->starts | RTE_BIT64(limit)) >> 1;
	if (!txq->inlines)
		mlxk_copy_pointers(txq->packets + (txq->head & txq->mask), packets + at,
				   limit - at);
	while (at < limit) {
		const uint64_t flags = packets[at]->ol_flags;
		size_t count = rte_bsf64(starts >> at) + 1;

		if (likely(plain && !(flags & others)))
			tx_post_run(txq, survey->segs + at, count,
				    mlxk_tx_checksums(flags & txq->flags), 0);
		else if (!(count = tx_post_other(txq, packets, survey, at, at + count, limit)))
			break;
		at += count;
	}
	return at;
}

/* Takes up to a WQE's worth of packets, and returns how many. */
static __rte_noinline uint32_t tx_post_mixed(struct mlxk_txq *txq, struct rte_mbuf **packets,
					     uint32_t count)
{
	struct tx_survey survey;
	size_t at = 0, in_runs = 0;

	/* The doorbell's fence will wait for these lines, which can arrive during the survey. */
#pragma GCC unroll 4
	for (size_t block = 0; block < RTE_ALIGN_CEIL(count, 8) / 2; block++)
		rte_prefetch0_write(RTE_PTR_ADD(mlxk_tx_next_wqe(txq), block * MLXK_BLOCK_BYTES));
	tx_survey(txq, packets, count, &survey);
	txq->mixed = survey.starts > 1 || survey.alone || survey.unkeyed || txq->inlines ||
		     !txq->multi_packet ||
		     packets[0]->ol_flags & txq->compared[1] & ~MLXK_TX_PLAIN_FLAGS;
	tx_find_keys(txq, packets, count, &survey);
	while (at < count) {
		const size_t limit = at + rte_bsf64((survey.alone | RTE_BIT64(count)) >> at);
		size_t next = limit > at ? tx_post_runs(txq, packets, &survey, at, limit) : at;

		if (next > at) {
			in_runs += next - at;
			at = next;
			continue;
		}
		next += mlxk_tx_post_alone(txq, packets + at, count - at);
		if (next == at)
			break;
		while (at < next)
			survey.sum -= survey.buffers[at++].shape;
	}
	/* single.c counts its own packets. */
	for (size_t i = at; i < count; i++)
		survey.sum -= survey.buffers[i].shape;
	txq->base.counters.packets += in_runs;
	txq->base.counters.bytes += (uint32_t)(survey.sum - in_runs * MLXK_TX_ONE_SEGMENT);
	if (survey.unkeyed || in_runs != count)
		mlxk_tx_update_window(txq);
	return at;
}

#endif

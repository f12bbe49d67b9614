/* SPDX-License-Identifier: BSD-3-Clause */
/* Tx completion in general, and the calls by which a program asks about it. */

#include "drivers/net/tx/complete.h"

#include "drivers/net/tx/wqe.h"

/* Only a chain needs the mbuf's second cache line. */
static __rte_always_inline void unchain(struct rte_mbuf *mbuf)
{
	mbuf->next = NULL;
	mbuf->nb_segs = 1;
}

/* Puts mbufs into their own pools' caches, while those have room. Returns how many. */
static size_t put_in_caches(struct rte_mbuf **mbufs, size_t count)
{
	const unsigned int lcore = mlxk_batch_note_lcore();
	size_t i;

	if (lcore >= RTE_MAX_LCORE)
		return 0;
#pragma GCC unroll 4
	for (i = 0; i < count; i++) {
		struct rte_mbuf *mbuf = mbufs[i];
		struct rte_mempool_cache *cache = mlxk_batch_cache_of(mbuf->pool, lcore);

		if (unlikely(!cache || cache->len >= cache->flushthresh))
			break;
		cache->objs[cache->len++] = mbuf;
	}
	return i;
}

/* Mbufs of any pools. Where a cache is full or missing, all of that pool go back together. */
static void put_each(struct rte_mbuf **mbufs, size_t count)
{
	for (size_t done = 0; (done += put_in_caches(mbufs + done, count - done)) < count;) {
		struct rte_mempool *pool = mbufs[done]->pool;
		const size_t first = done;

		for (size_t i = done; i < count; i++) {
			struct rte_mbuf *mbuf = mbufs[i];

			if (mbuf->pool == pool) {
				mbufs[i] = mbufs[done];
				mbufs[done++] = mbuf;
			}
		}
		rte_mempool_put_bulk(pool, (void **)mbufs + first, done - first);
	}
}

/* Gives up our reference to each. Keeps in the list those that nobody else uses, and counts them.
 */
static size_t release_each(struct rte_mbuf **mbufs, size_t count)
{
	size_t ours = 0;

	for (size_t i = 0; i < count; i++)
		if (rte_pktmbuf_prefree_seg(mbufs[i]))
			mbufs[ours++] = mbufs[i];
	return ours;
}

static __rte_always_inline void free_mbufs(const struct mlxk_txq *txq, struct rte_mbuf **mbufs,
					   size_t count, bool chained)
{
	const bool one_pool = (txq->fast_free && !chained) || mlxk_tx_are_plain(mbufs, count, true);
	const size_t unchained = chained ? count : 0;

	if (!one_pool && !mlxk_tx_are_plain(mbufs, count, false)) {
		put_each(mbufs, release_each(mbufs, count));
		return;
	}
#pragma GCC unroll 4
	for (size_t i = 0; i < unchained; i++)
		unchain(mbufs[i]);
	if (one_pool)
		mlxk_batch_give(mbufs[0]->pool, mbufs, count);
	else
		put_each(mbufs, count);
}

void mlxk_tx_free_copied(const struct mlxk_txq *txq, struct rte_mbuf **mbufs, size_t count)
{
	free_mbufs(txq, mbufs, count, false);
}

void mlxk_tx_free(struct mlxk_txq *txq, uint32_t count)
{
	while (count) {
		uint32_t position = txq->tail & txq->mask, chained = txq->chains_end - txq->tail;
		uint32_t run = RTE_MIN(count, txq->mask + 1 - position);
		struct rte_mbuf **mbufs = txq->packets + position;

		/* First, so that a process that is killed here leaves no mbuf to be freed again. */
		txq->tail += run;
		if (chained < run)
			txq->chains_end = txq->tail;
		rte_compiler_barrier();
		free_mbufs(txq, mbufs, run, chained);
		count -= run;
	}
}

static uint32_t packets_in(const struct mlxk_txq *txq, uint16_t first, uint16_t slots)
{
	uint32_t count = 0;

	while (slots--)
		count += !txq->packets[first++ & txq->mask]->next;
	return count;
}

/* The packets that were copied into the multi-packet WQEs from that block on. */
static uint32_t copied_from(const struct mlxk_txq *txq, uint16_t first)
{
	const uint32_t seg_mask = (txq->blocks_mask + 1) * MLXK_SEGS_PER_BLOCK - 1;
	const struct mlxk_data_seg *ring = (const void *)txq->blocks;
	uint32_t left = (uint16_t)(txq->blocks_head - first), count = 0;

	for (left = RTE_MIN(left, txq->blocks_head - txq->blocks_tail); left;) {
		const uint32_t start = (txq->blocks_head - left) * MLXK_SEGS_PER_BLOCK & seg_mask;
		const struct mlxk_ctrl_seg *ctrl = (const void *)&ring[start];
		const uint8_t segs = rte_be_to_cpu_32(ctrl->qpn_ds);
		const uint8_t opcode = rte_be_to_cpu_32(ctrl->opmod_idx_opcode);

		for (uint32_t i = MLXK_TX_HEAD_SEGS; opcode == MLXK_OPCODE_EMPW && i < segs; i++) {
			const uint32_t word =
				rte_be_to_cpu_32(ring[(start + i) & seg_mask].byte_count);

			if (word & MLXK_DATA_INLINE) {
				i += ((uint16_t)word + sizeof(word) - 1) / MLXK_SEG_BYTES;
				count++;
			}
		}
		left -= RTE_MIN(left, (uint8_t)(segs - 1u) / MLXK_SEGS_PER_BLOCK + 1u);
	}
	return count;
}

/* Stops the queue at an error completion, and counts what is lost. */
static void fail(struct mlxk_txq *txq)
{
	const struct mlxk_cqe *cqe = txq->cqe;
	uint16_t block, lost, pending = txq->head - txq->done;

	if (!txq->capacity)
		return;
	rte_io_rmb(); /* The owner, before the rest. */
	/* The failed WQE, and all after it, which the adapter flushes. */
	block = rte_be_to_cpu_16(cqe->wqe_counter);
	lost = txq->head - txq->notes[block & txq->blocks_mask].first;
	lost = RTE_MIN(lost, pending);
	txq->base.counters.errors +=
		packets_in(txq, txq->head - lost, lost) + copied_from(txq, block);
	txq->capacity = txq->plain_room = 0;
	mlxk_queue_fail(&txq->base, cqe);
}

void mlxk_tx_poll(struct mlxk_txq *txq)
{
	do {
		uint8_t op_own = mlxk_cqe_op_own(txq->cqe);

		if (op_own != txq->cqe_due && !mlxk_tx_cqe_is_ours(txq, op_own))
			return;
		if (unlikely(op_own != txq->cqe_due || !mlxk_tx_take_cqe(txq))) {
			fail(txq);
			return;
		}
	} while (txq->cq_index != txq->signals);
}

/*
 * Inlining costs CPU time, and pays only while PCIe reads set the pace. Like Linux's XDP, the queue
 * takes an adapter that has fallen behind for the sign of that. Unsignalled slots say nothing.
 * It has caught up once a completion comes before many more packets have gone.
 */
static void follow_load(struct mlxk_txq *txq)
{
	const uint32_t since_signal = txq->base.counters.packets - txq->packets_signalled;

	if (txq->signalled - txq->done >= txq->inline_from)
		txq->inlines = txq->mixed = true;
	else if (txq->cq_index == txq->signals && since_signal <= txq->inline_from / 4)
		txq->inlines = false;
	txq->all_alone = txq->inlines_headers || (txq->inlines && !txq->multi_packet);
}

bool mlxk_tx_begin(struct mlxk_txq *txq)
{
	txq->plain_room = 0;
	if (likely(txq->capacity))
		mlxk_tx_poll(txq);
	if (unlikely(txq->base.recovery.needed))
		mlxk_queue_recover(&txq->base);
	if (unlikely(!txq->capacity))
		return false;
	if (txq->done != txq->tail)
		mlxk_tx_free(txq, txq->done - txq->tail);
	follow_load(txq);
	if (likely(mlxk_mr_cache_is_current(&txq->base.mr_cache)))
		return true;
	mlxk_mr_cache_sync(&txq->base.mr_cache);
	mlxk_tx_update_window(txq);
	/* The usual burst comes here too once the adapter has gone, so it need not look. */
	return !mlxk_mr_is_abandoned(txq->base.mr_cache.mr_table);
}

/* The last few packets have asked for no completion. An empty WQE asks for them. */
static void flush(struct mlxk_txq *txq)
{
	/* With no other signal under way, the CQ has room for this one. */
	if (!txq->capacity || txq->blocks_signalled == txq->blocks_head ||
	    txq->cq_index != txq->signals || !mlxk_tx_free_blocks(txq))
		return;
	mlxk_tx_commit(txq, mlxk_tx_next_wqe(txq), MLXK_OPCODE_NOP, 1, 0);
	mlxk_tx_ring(txq, true);
}

int mlxk_txq_cleanup(void *queue, uint32_t wanted)
{
	struct mlxk_txq *txq = queue;
	uint32_t count = 0;
	uint16_t slots = 0;

	if (!txq) /* ethdev passes on a queue that is not set up. */
		return -EINVAL;
	if (!txq->packets)
		return 0;
	txq->plain_room = 0; /* The next burst frees what this leaves. */
	mlxk_tx_poll(txq);
	while (slots < txq->done - txq->tail && (!wanted || count < wanted))
		count += packets_in(txq, txq->tail + slots++, 1);
	mlxk_tx_free(txq, slots);
	if (txq->base.recovery.needed)
		mlxk_queue_recover(&txq->base);
	else if (!wanted || count < wanted)
		flush(txq);
	return (int)count;
}

int mlxk_txq_descriptor_status(void *queue, uint16_t offset)
{
	struct mlxk_txq *txq = queue;
	uint32_t busy;

	if (offset >= txq->base.descriptors)
		return -EINVAL;
	if (!txq->capacity)
		return RTE_ETH_TX_DESC_UNAVAIL;
	txq->plain_room = 0; /* The next burst frees what this completes. */
	mlxk_tx_poll(txq);
	busy = txq->head - txq->done;
	/* Inlined packets take no slot, so they count by their share of the SQ. */
	if (txq->inlines && txq->cq_index != txq->signals)
		busy = RTE_MAX(busy, (txq->blocks_signalled - txq->blocks_tail) *
					     txq->base.descriptors / (txq->blocks_mask + 1));
	/* The offset counts from where the next packet goes, so the last ones are the newest. */
	return offset >= txq->base.descriptors - busy ? RTE_ETH_TX_DESC_FULL : RTE_ETH_TX_DESC_DONE;
}

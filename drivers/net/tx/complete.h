/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads a send queue's completions, and frees the packets that they cover. */
#ifndef MLXK_NET_TX_COMPLETE_H
#define MLXK_NET_TX_COMPLETE_H

#include "drivers/net/tx/txq.h"

static __rte_always_inline bool mlxk_tx_cqe_is_ours(const struct mlxk_txq *txq, uint8_t op_own)
{
	return mlxk_cqe_is_ours(op_own, txq->cqe_due & MLXK_CQE_OWNER);
}

static __rte_always_inline void mlxk_tx_release_cqe(struct mlxk_txq *txq)
{
	const uint32_t index = ++txq->cq_index;

	txq->cqe = mlxk_cqe_after(txq->cqes, index & txq->cq_mask);
	if (unlikely(!(index & txq->cq_mask)))
		txq->cqe_due ^= MLXK_CQE_OWNER;
	mlxk_cq_release(txq->cq_record, index);
}

/* Takes a good completion, and moves `done` on. False if it names no posted WQE. */
static __rte_always_inline bool mlxk_tx_take_cqe(struct mlxk_txq *txq)
{
	uint16_t block, blocks, slots;

	rte_io_rmb(); /* The owner, before the rest. */
	/* It covers all WQEs before its own. */
	block = rte_be_to_cpu_16(txq->cqe->wqe_counter);
	slots = txq->notes[block & txq->blocks_mask].end - txq->done;
	blocks = block - txq->blocks_tail;
	if (unlikely(slots > txq->head - txq->done) ||
	    unlikely(blocks >= txq->blocks_head - txq->blocks_tail))
		return false;
	txq->done += slots;
	txq->blocks_tail += blocks;
	mlxk_tx_release_cqe(txq);
	return true;
}

/* Whether each mbuf is the only user of its own buffer, and if asked, of the first one's pool. */
static __rte_always_inline bool mlxk_tx_are_plain(struct rte_mbuf *const *packets, size_t count,
						  bool one_pool)
{
	const struct rte_mempool *pool = packets[0]->pool;
	union {
		uint64_t __attribute__((vector_size(16))) all;
		struct {
			uint16_t data_off, refcnt, nb_segs, port;
			uint64_t ol_flags;
		};
	} any = { 0 }, one;

#pragma GCC unroll 32
	for (size_t i = 0; i < count; i++) {
		memcpy(&one, RTE_PTR_ADD(packets[i], offsetof(struct rte_mbuf, rearm_data)),
		       sizeof(one));
		any.all |= one.all;
		if (one_pool && unlikely(packets[i]->pool != pool))
			return false;
	}
	/* No count is ever 0, so their bits add up to 1 only if each is 1. */
	return any.refcnt == 1 && !(any.ol_flags & (RTE_MBUF_F_INDIRECT | RTE_MBUF_F_EXTERNAL));
}

/* Frees the next batch into the mempool's cache. False if it is not that simple. */
static __rte_always_inline bool mlxk_tx_free_batch(struct mlxk_txq *txq)
{
	const uint32_t tail = txq->tail, position = tail & txq->mask;
	struct rte_mbuf **packets = txq->packets + position;
	struct rte_mempool_cache *cache;

	if (unlikely(position + MLXK_BATCH - 1 > txq->mask) || unlikely(txq->chains_end != tail))
		return false;
	cache = mlxk_batch_cache(packets[0]->pool);
	if (unlikely(!mlxk_batch_fits(cache, MLXK_BATCH)) ||
	    unlikely(!txq->fast_free && !mlxk_tx_are_plain(packets, MLXK_BATCH, true)))
		return false;
	txq->tail = txq->chains_end = tail + MLXK_BATCH;
	rte_compiler_barrier(); /* As in mlxk_tx_free(). */
	mlxk_batch_put(cache, packets);
	return true;
}

/* Takes the usual completions, of one batch each. False leaves the rest to mlxk_tx_begin(). */
static __rte_always_inline bool mlxk_tx_complete_quickly(struct mlxk_txq *txq)
{
	/* After the last signal, only an error could follow, and the next call will find that. */
	do {
		uint8_t op_own = mlxk_cqe_op_own(txq->cqe);

		if (op_own != txq->cqe_due)
			return !mlxk_tx_cqe_is_ours(txq, op_own);
		if (!mlxk_tx_take_cqe(txq) || txq->done - txq->tail != MLXK_BATCH ||
		    !mlxk_tx_free_batch(txq))
			return false;
	} while (unlikely(txq->cq_index != txq->signals));
	return true;
}

/* Takes all completions. An error stops the queue. */
void mlxk_tx_poll(struct mlxk_txq *txq);

/* Frees the mbufs in the next `count` slots. */
void mlxk_tx_free(struct mlxk_txq *txq, uint32_t count);

/* Frees mbufs that are part of no chain. It overwrites the list. */
void mlxk_tx_free_copied(const struct mlxk_txq *txq, struct rte_mbuf **mbufs, size_t count);

/* Whether the adapter has reported all that was posted. */
static inline bool mlxk_tx_is_idle(const struct mlxk_txq *txq)
{
	return txq->cq_index == txq->signals && txq->blocks_signalled == txq->blocks_head;
}

/* Brings the queue up to date for a burst. False if it cannot send. */
bool mlxk_tx_begin(struct mlxk_txq *txq);

#endif

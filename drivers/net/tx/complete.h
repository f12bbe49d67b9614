/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads a send queue's completions, and frees the packets that they cover. */
#ifndef MLXK_NET_TX_COMPLETE_H
#define MLXK_NET_TX_COMPLETE_H

#include "drivers/net/tx/txq.h"

static __rte_always_inline struct mlxk_cqe *mlxk_tx_slot(const struct mlxk_txq *txq)
{
	return mlxk_cqe_after(txq->cqes, txq->cq_index & txq->cq_mask);
}

static __rte_always_inline unsigned int mlxk_tx_lap(const struct mlxk_txq *txq)
{
	return txq->cq_index >> txq->log_cq_size & 1;
}

/* Stops the queue at an error completion, and counts what is lost. */
void mlxk_tx_fail(struct mlxk_txq *txq, const struct mlxk_cqe *cqe);

/* Takes one completion, and moves `done` on. False if the adapter has said nothing new. */
static __rte_always_inline bool mlxk_tx_poll_one(struct mlxk_txq *txq)
{
	const struct mlxk_cqe *cqe = mlxk_tx_slot(txq);
	uint8_t op_own = mlxk_cqe_op_own(cqe);
	uint16_t block, blocks, slots;

	if (op_own != (MLXK_CQE_TX << MLXK_CQE_OPCODE_SHIFT | mlxk_tx_lap(txq))) {
		if (unlikely(mlxk_cqe_is_ours(op_own, mlxk_tx_lap(txq))))
			mlxk_tx_fail(txq, cqe);
		return false;
	}
	rte_io_rmb(); /* The owner, before the rest. */
	/* It covers all WQEs before its own. */
	block = rte_be_to_cpu_16(cqe->wqe_counter);
	slots = txq->notes[block & txq->blocks_mask].end - txq->done;
	blocks = block - txq->blocks_tail;
	if (unlikely(slots > txq->head - txq->done) ||
	    unlikely(blocks >= txq->blocks_head - txq->blocks_tail)) {
		mlxk_tx_fail(txq, cqe);
		return false;
	}
	txq->done += slots;
	txq->blocks_tail += blocks;
	mlxk_cq_release(txq->cq_record, ++txq->cq_index);
	return true;
}

static __rte_always_inline void mlxk_tx_poll(struct mlxk_txq *txq)
{
	/* After the last signal, only an error could follow, and the next call will find that. */
	while (mlxk_tx_poll_one(txq) && txq->done != txq->signalled)
		;
}

/* Whether each mbuf is the only user of its own buffer, with nothing chained, in `pool`. */
static __rte_always_inline bool mlxk_tx_are_plain(struct rte_mbuf *const *packets, size_t count,
						  const struct rte_mempool *pool)
{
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
		if (unlikely(packets[i]->pool != pool))
			return false;
	}
	/* Neither count is ever 0, so their bits add up to 1 only if each is 1. */
	return any.refcnt == 1 && any.nb_segs == 1 &&
	       !(any.ol_flags & (RTE_MBUF_F_INDIRECT | RTE_MBUF_F_EXTERNAL));
}

void mlxk_tx_put_batch(struct rte_mempool *pool, struct rte_mbuf **batch);

/* Frees the mbufs in the next `count` slots. */
void mlxk_tx_free(struct mlxk_txq *txq, uint32_t count);

static __rte_always_inline void mlxk_tx_free_done(struct mlxk_txq *txq)
{
	while (txq->done != txq->tail) {
		uint32_t position = txq->tail & txq->mask;
		struct rte_mbuf **packets = txq->packets + position;
		struct rte_mempool *pool = packets[0]->pool;

		if (unlikely(txq->done - txq->tail < MLXK_BATCH ||
			     position + MLXK_BATCH - 1 > txq->mask) ||
		    unlikely(txq->chains_end != txq->tail) ||
		    unlikely(!txq->fast_free && !mlxk_tx_are_plain(packets, MLXK_BATCH, pool))) {
			mlxk_tx_free(txq, txq->done - txq->tail);
			return;
		}
		txq->tail += MLXK_BATCH;
		txq->chains_end = txq->tail;
		rte_compiler_barrier(); /* As in mlxk_tx_free(). */
		if (unlikely(!mlxk_batch_put(pool, packets)))
			mlxk_tx_put_batch(pool, packets);
	}
}

#endif

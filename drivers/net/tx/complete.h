/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads a send queue's completions, and frees the packets that they cover. */
#ifndef MLXK_NET_TX_COMPLETE_H
#define MLXK_NET_TX_COMPLETE_H

#include "drivers/net/tx/queue.h"

static __rte_always_inline struct mlxk_cqe *mlxk_tx_slot(const struct mlxk_txq *txq)
{
	return mlxk_cqe_after(txq->cqes, txq->cq_index & (RTE_BIT32(txq->log_cq_size) - 1));
}

static __rte_always_inline unsigned int mlxk_tx_lap(const struct mlxk_txq *txq)
{
	return txq->cq_index >> txq->log_cq_size & 1;
}

/* Stops the queue at an error completion, and counts what is lost. */
void mlxk_tx_fail(struct mlxk_txq *txq, const struct mlxk_cqe *cqe);

/* Moves `done` on. False if the adapter has said nothing new. */
static __rte_always_inline bool mlxk_tx_poll(struct mlxk_txq *txq)
{
	const struct mlxk_cqe *cqe = mlxk_tx_slot(txq), *newest = NULL;
	uint16_t block, end;

	/* A completion covers all WQEs before its own, so only the newest matters. */
	while (mlxk_cqe_op_own(cqe) == (MLXK_CQE_TX << MLXK_CQE_OPCODE_SHIFT | mlxk_tx_lap(txq))) {
		newest = cqe;
		txq->cq_index++;
		cqe = mlxk_tx_slot(txq);
	}
	if (!newest) {
		uint8_t op_own = mlxk_cqe_op_own(cqe);

		/* A good one may have arrived just now. */
		if (unlikely(mlxk_cqe_is_ours(op_own, mlxk_tx_lap(txq))) &&
		    op_own != (MLXK_CQE_TX << MLXK_CQE_OPCODE_SHIFT | mlxk_tx_lap(txq)))
			mlxk_tx_fail(txq, cqe);
		return false;
	}
	rte_io_rmb(); /* The owner, before the rest. */
	block = rte_be_to_cpu_16(newest->wqe_counter);
	end = txq->notes[block & txq->blocks_mask].end;
	if (unlikely((uint16_t)(end - txq->done) > (uint16_t)(txq->head - txq->done))) {
		mlxk_tx_fail(txq, newest);
		return false;
	}
	mlxk_cq_release(txq->cq_record, txq->cq_index);
	txq->blocks_tail = block;
	txq->done = end;
	return true;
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

#pragma GCC unroll 8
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

void mlxk_tx_free_run(const struct mlxk_txq *txq, struct rte_mbuf **packets, uint32_t count);

/* Frees the packets in the next `count` slots. */
static __rte_always_inline void mlxk_tx_free(struct mlxk_txq *txq, uint32_t count)
{
	while (count) {
		uint32_t position = txq->tail & txq->mask;
		uint32_t run = RTE_MIN(count, txq->mask + 1u - position);
		struct rte_mbuf **packets = txq->packets + position;
		struct rte_mempool *pool = packets[0]->pool;

		/* With the usual size known to the compiler, it leaves no loop. */
		if (likely(run >= MLXK_TX_SIGNAL_EVERY) &&
		    (txq->fast_free || mlxk_tx_are_plain(packets, MLXK_TX_SIGNAL_EVERY, pool))) {
			run = MLXK_TX_SIGNAL_EVERY;
			rte_mempool_put_bulk(pool, (void **)packets, MLXK_TX_SIGNAL_EVERY);
		} else {
			mlxk_tx_free_run(txq, packets, run);
		}
		txq->tail += run;
		count -= run;
	}
}

static __rte_always_inline void mlxk_tx_free_done(struct mlxk_txq *txq)
{
	mlxk_tx_free(txq, (uint16_t)(txq->done - txq->tail));
}

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* The rare cases of Tx completion, and the calls by which a program asks about it. */

#include "drivers/net/tx/complete.h"

#include "drivers/net/tx/wqe.h"

/* Any mbufs, each by itself. Those of the first one's pool go back together. */
static void free_each(struct rte_mbuf **mbufs, uint32_t count)
{
	struct rte_mempool *pool = mbufs[0]->pool;
	uint32_t held = 0;

	for (uint32_t i = 0; i < count; i++) {
		struct rte_mbuf *mbuf = rte_pktmbuf_prefree_seg(mbufs[i]);

		if (unlikely(!mbuf))
			continue;
		if (likely(mbuf->pool == pool))
			mbufs[held++] = mbuf;
		else
			rte_mempool_put(mbuf->pool, mbuf);
	}
	if (held)
		rte_mempool_put_bulk(pool, (void **)mbufs, held);
}

void mlxk_tx_put_batch(struct rte_mempool *pool, struct rte_mbuf **batch)
{
	rte_mempool_put_bulk(pool, (void **)batch, MLXK_BATCH);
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
		/* Inside a chain, an mbuf may look plain although another hangs on it. */
		if (!chained && (txq->fast_free || mlxk_tx_are_plain(mbufs, run, mbufs[0]->pool)))
			rte_mempool_put_bulk(mbufs[0]->pool, (void **)mbufs, run);
		else
			free_each(mbufs, run);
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

void mlxk_tx_fail(struct mlxk_txq *txq, const struct mlxk_cqe *cqe)
{
	uint16_t lost, pending = txq->head - txq->done;

	if (!txq->capacity)
		return;
	rte_io_rmb(); /* The owner, before the rest. */
	/* The failed WQE, and all after it, which the adapter flushes. */
	lost = txq->head - txq->notes[rte_be_to_cpu_16(cqe->wqe_counter) & txq->blocks_mask].first;
	lost = RTE_MIN(lost, pending);
	txq->base.counters.errors += packets_in(txq, txq->head - lost, lost);
	txq->capacity = 0;
	mlxk_queue_fail(&txq->base, cqe);
}

/* The last few packets have asked for no completion. An empty WQE asks for them. */
static void flush(struct mlxk_txq *txq)
{
	/* With no other signal under way, the CQ has room for this one. */
	if (!txq->capacity || txq->signalled == txq->head || txq->signalled != txq->done ||
	    !mlxk_tx_free_blocks(txq))
		return;
	mlxk_tx_commit(txq, MLXK_OPCODE_NOP, 1, 0);
	mlxk_tx_signal(txq);
	mlxk_tx_ring(txq);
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

	if (offset >= txq->base.descriptors)
		return -EINVAL;
	if (!txq->capacity)
		return RTE_ETH_TX_DESC_UNAVAIL;
	mlxk_tx_poll(txq);
	/* The offset counts from where the next packet goes, so the last ones are the newest. */
	return offset >= txq->base.descriptors - (txq->head - txq->done) ? RTE_ETH_TX_DESC_FULL :
									   RTE_ETH_TX_DESC_DONE;
}

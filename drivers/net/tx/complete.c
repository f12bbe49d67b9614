/* SPDX-License-Identifier: BSD-3-Clause */
/* The rare cases of Tx completion, and the calls by which a program asks about it. */

#include "drivers/net/tx/complete.h"

#include "drivers/net/tx/post.h"

static void free_run(const struct mlxk_txq *txq, struct rte_mbuf **packets, uint32_t count)
{
	struct rte_mempool *pool = packets[0]->pool;

	if (txq->fast_free || mlxk_tx_are_plain(packets, count, pool)) {
		rte_mempool_put_bulk(pool, (void **)packets, count);
		return;
	}
	for (uint32_t i = 0; i < count; i++)
		if (packets[i] == &txq->filler)
			packets[i] = NULL;
	rte_pktmbuf_free_bulk(packets, count);
}

void mlxk_tx_free(struct mlxk_txq *txq, uint32_t count)
{
	while (count) {
		uint32_t position = txq->tail & txq->mask;
		uint32_t run = RTE_MIN(count, txq->mask + 1 - position);

		free_run(txq, txq->packets + position, run);
		txq->tail += run;
		count -= run;
	}
}

static uint32_t packets_in(const struct mlxk_txq *txq, uint16_t first, uint16_t slots)
{
	uint32_t count = 0;

	while (slots--)
		count += txq->packets[first++ & txq->mask] != &txq->filler;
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
	txq->stats.now.errors += packets_in(txq, txq->head - lost, lost);
	txq->capacity = 0;
	mlxk_recovery_begin(&txq->recovery, txq->port->data->name, "Tx", txq->index, cqe);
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

	if (!txq->packets)
		return 0;
	mlxk_tx_poll(txq);
	while (slots < txq->done - txq->tail && (!wanted || count < wanted))
		count += packets_in(txq, txq->tail + slots++, 1);
	mlxk_tx_free(txq, slots);
	if (txq->recovery.needed)
		mlxk_txq_recover(txq);
	else if (!wanted || count < wanted)
		flush(txq);
	return (int)count;
}

int mlxk_txq_descriptor_status(void *queue, uint16_t offset)
{
	struct mlxk_txq *txq = queue;

	if (offset >= txq->descriptors)
		return -EINVAL;
	if (!txq->capacity)
		return RTE_ETH_TX_DESC_UNAVAIL;
	mlxk_tx_poll(txq);
	/* The offset counts from where the next packet goes, so the last ones are the newest. */
	return offset >= txq->descriptors - (txq->head - txq->done) ? RTE_ETH_TX_DESC_FULL :
								      RTE_ETH_TX_DESC_DONE;
}

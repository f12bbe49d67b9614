/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates a send queue on the adapter, starts it, stops it and destroys it. */

#include <rte_cycles.h>
#include <rte_malloc.h>

#include "drivers/net/tx/complete.h"

#define DRAIN_MS 100
#define DRAIN_PAUSE_US 50

static int create_cq(struct mlxk_txq *txq, uint32_t blocks, struct mlxk_devx_ring_batch *batch)
{
	/* Each signal stands for a batch of packets or of blocks. Two more: a flush and an error.
	 */
	uint32_t signals = (txq->descriptors + blocks) / MLXK_TX_SIGNAL_EVERY + 2;
	const struct mlxk_devx_cq_attr attr = {
		.log_size = rte_log2_u32(signals),
		.entry_bytes = MLXK_CQE_BYTES,
		.uar_page = txq->port->uar.page_id,
		.batch = batch,
	};
	int err = mlxk_devx_cq_create(txq->port->dev, &attr, &txq->cq);

	txq->cqes = txq->cq.first;
	txq->cq_record = txq->cq.record;
	txq->log_cq_size = attr.log_size;
	txq->cq_mask = RTE_BIT32(attr.log_size) - 1;
	txq->cq_index = 0;
	return err;
}

static int create(struct mlxk_txq *txq, struct mlxk_devx_ring_batch *cqs,
		  struct mlxk_devx_ring_batch *sqs)
{
	struct mlxk_port *port = txq->port;
	struct mlxk_devx_sq_attr attr = { .tisn = port->tis[txq->index % port->physical_ports].id,
					  .uar_page = port->uar.page_id,
					  .batch = sqs };
	size_t blocks;
	int err = mlxk_txq_destroy(txq); /* What an earlier stop could not. */

	if (err)
		return err;
	attr.log_blocks = mlxk_txq_tune(txq);
	attr.multi_packet = txq->multi_packet;
	attr.software_parser = txq->software_parser;
	blocks = RTE_BIT64(attr.log_blocks);
	txq->packets = rte_zmalloc_socket(
		"mlxk", txq->descriptors * sizeof(void *) + blocks * sizeof(*txq->notes),
		RTE_CACHE_LINE_SIZE, txq->socket);
	if (!txq->packets)
		return MLXK_PORT_FAIL(-ENOMEM, port, "no memory for Tx queue %u", txq->index);
	txq->notes = (struct mlxk_tx_note *)(txq->packets + txq->descriptors);
	txq->mask = txq->descriptors - 1;
	txq->blocks_mask = blocks - 1;
	txq->keys.version = 1;
	err = create_cq(txq, blocks, cqs);
	attr.cqn = txq->cq.object.id;
	if (!err)
		err = mlxk_port_suggest_net_raw(port,
						mlxk_devx_sq_create(port->dev, &attr, &txq->sq));
	txq->blocks = txq->sq.wqes;
	txq->sq_record = txq->sq.record;
	txq->sqn_shifted = txq->sq.object.id << 8;
	return err;
}

/* Once the adapter has let go. It will start again at block 0. */
static void free_all(struct mlxk_txq *txq)
{
	txq->capacity = 0;
	txq->done = txq->head;
	mlxk_tx_free_done(txq);
	txq->signalled = txq->head;
	txq->blocks_head = 0;
	txq->blocks_tail = 0;
	txq->blocks_signalled = 0;
}

static int stop(struct mlxk_txq *txq)
{
	int err = mlxk_queue_change(MLXK_SQ_RESET, &txq->sq);

	if (err)
		return err;
	/* The CQ's index outlives the reset, so catch up with the adapter's. */
	for (uint32_t i = 0; i <= txq->cq_mask; i++) {
		if (!mlxk_cqe_is_ours(mlxk_cqe_op_own(mlxk_tx_slot(txq)), mlxk_tx_lap(txq)))
			break;
		txq->cq_index++;
	}
	mlxk_cq_release(txq->cq_record, txq->cq_index);
	free_all(txq);
	return 0;
}

static int start(struct mlxk_txq *txq)
{
	int err = mlxk_queue_change(MLXK_SQ_START, &txq->sq);

	if (!err)
		txq->capacity = txq->descriptors;
	return err;
}

static int restart(void *queue)
{
	int err = stop(queue);

	return err ? err : start(queue);
}

void mlxk_txq_recover(struct mlxk_txq *txq)
{
	mlxk_recovery_try(&txq->recovery, restart, txq);
}

int mlxk_txq_destroy(struct mlxk_txq *txq)
{
	/* While the SQ exists, the adapter may read its packets. */
	int err = mlxk_devx_destroy(&txq->sq.object);

	if (err)
		return err;
	free_all(txq);
	txq->recovery.needed = false;
	rte_free(txq->packets);
	txq->packets = NULL;
	return mlxk_devx_destroy(&txq->cq.object);
}

int mlxk_txq_start(struct rte_eth_dev *eth, uint16_t index)
{
	int err = start(eth->data->tx_queues[index]);

	if (!err)
		eth->data->tx_queue_state[index] = RTE_ETH_QUEUE_STATE_STARTED;
	return err;
}

static uint64_t drain_deadline(void)
{
	return rte_get_timer_cycles() + rte_get_timer_hz() * DRAIN_MS / MS_PER_S;
}

/* Gives the adapter a moment to send what was posted: the caller was told that it had gone. */
static void drain(struct mlxk_txq *txq, uint64_t deadline)
{
	bool late = false;

	while (txq->capacity && txq->tail != txq->head &&
	       !mlxk_mr_is_abandoned(txq->keys.mr_table)) {
		if (mlxk_txq_cleanup(txq, 0))
			continue;
		if (late)
			return;
		/* One pause and one more look, even if the time went before this queue's turn. */
		late = rte_get_timer_cycles() >= deadline;
		rte_delay_us_sleep(DRAIN_PAUSE_US);
	}
}

int mlxk_txq_stop(struct rte_eth_dev *eth, uint16_t index)
{
	struct mlxk_txq *txq = eth->data->tx_queues[index];
	int err;

	drain(txq, drain_deadline());
	err = stop(txq);
	if (err)
		return err;
	txq->recovery.needed = false;
	eth->data->tx_queue_state[index] = RTE_ETH_QUEUE_STATE_STOPPED;
	return 0;
}

int mlxk_tx_start(struct rte_eth_dev *eth)
{
	struct mlxk_devx_ring_batch cqs = { .left = eth->data->nb_tx_queues }, sqs = cqs;

	for (uint16_t i = 0; i < eth->data->nb_tx_queues; i++) {
		struct mlxk_txq *txq = eth->data->tx_queues[i];
		int err;

		if (!txq)
			return MLXK_PORT_FAIL(-EINVAL, mlxk_port_of(eth),
					      "Tx queue %u is not set up", i);
		err = create(txq, &cqs, &sqs);
		if (!err && !txq->conf.tx_deferred_start)
			err = mlxk_txq_start(eth, i);
		if (err)
			return err;
	}
	mlxk_tx_choose_path(eth);
	return 0;
}

int mlxk_tx_stop(struct rte_eth_dev *eth)
{
	uint64_t deadline = drain_deadline();
	int first_err = 0;

	MLXK_FOREACH_TXQ (txq, eth->data) {
		int err;

		drain(txq, deadline);
		err = mlxk_txq_destroy(txq);
		first_err = first_err ? first_err : err;
		eth->data->tx_queue_state[txq->index] = RTE_ETH_QUEUE_STATE_STOPPED;
	}
	return first_err;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Sums the queues' counters and the adapter's count of missed frames. */

#include "drivers/net/stats.h"

#include "common/devx/rq.h"
#include "drivers/net/port.h"
#include "drivers/net/rx/queue.h"
#include "drivers/net/tx/queue.h"

static struct mlxk_counters snapshot(const volatile struct mlxk_counters *now)
{
	return (struct mlxk_counters){ now->packets, now->bytes, now->errors, now->no_mbuf };
}

void mlxk_stats_add(struct mlxk_counters *sum, const struct mlxk_queue_stats *queue)
{
	/* The baseline first: one that is newer than the counters would exceed them. */
	struct mlxk_counters base = snapshot(&queue->at_reset), now;

	rte_smp_rmb();
	now = snapshot(&queue->now);
	sum->packets += now.packets - base.packets;
	sum->bytes += now.bytes - base.bytes;
	sum->errors += now.errors - base.errors;
	sum->no_mbuf += now.no_mbuf - base.no_mbuf;
}

static void read_missed(struct mlxk_port *port)
{
	uint32_t missed;

	if (!port->counter_set.handle || mlxk_devx_counter_set_missed(&port->counter_set, &missed))
		return;
	port->stats.missed += missed - port->stats.adapter_missed;
	port->stats.adapter_missed = missed;
}

static void add_queue(struct mlxk_counters *sum, const struct mlxk_queue_stats *queue,
		      unsigned int index, uint64_t *packets, uint64_t *bytes, uint64_t *errors)
{
	const struct mlxk_counters before = *sum;

	mlxk_stats_add(sum, queue);
	if (index >= RTE_ETHDEV_QUEUE_STAT_CNTRS)
		return;
	packets[index] = sum->packets - before.packets;
	bytes[index] = sum->bytes - before.bytes;
	if (errors)
		errors[index] = sum->errors - before.errors;
}

int mlxk_stats_get(struct rte_eth_dev *eth, struct rte_eth_stats *stats)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	struct mlxk_counters rx = port->stats.released_rx, tx = port->stats.released_tx;

	MLXK_FOREACH_RXQ (rxq, eth->data)
		add_queue(&rx, &rxq->stats, rxq->index, stats->q_ipackets, stats->q_ibytes,
			  stats->q_errors);
	MLXK_FOREACH_TXQ (txq, eth->data)
		add_queue(&tx, &txq->stats, txq->index, stats->q_opackets, stats->q_obytes, NULL);
	read_missed(port);
	stats->ipackets = rx.packets;
	stats->ibytes = rx.bytes;
	stats->ierrors = rx.errors;
	stats->rx_nombuf = rx.no_mbuf;
	stats->imissed = port->stats.missed;
	stats->opackets = tx.packets;
	stats->obytes = tx.bytes;
	stats->oerrors = tx.errors;
	return 0;
}

int mlxk_stats_reset(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);

	MLXK_FOREACH_RXQ (rxq, eth->data)
		rxq->stats.at_reset = snapshot(&rxq->stats.now);
	MLXK_FOREACH_TXQ (txq, eth->data)
		txq->stats.at_reset = snapshot(&txq->stats.now);
	read_missed(port);
	port->stats = (struct mlxk_port_stats){ .adapter_missed = port->stats.adapter_missed };
	return 0;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Sums the queues' counters and the adapter's count of missed frames. */

#include "drivers/net/stats.h"

#include <pthread.h>

#include "common/device/primary.h"
#include "common/devx/rq.h"
#include "drivers/net/rx/queue.h"
#include "drivers/net/share.h"
#include "drivers/net/tx/queue.h"

static struct mlxk_counters snapshot(const volatile struct mlxk_counters *now)
{
	return (struct mlxk_counters){ now->packets, now->bytes, now->errors, now->no_mbuf };
}

/* Adds what the queue has counted since the last reset to `sum`. */
static void add(struct mlxk_counters *sum, const struct mlxk_queue_stats *queue)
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

/* Reads the queue once, so that its own figures and the sum agree. Returns the former. */
static struct mlxk_counters add_queue(struct mlxk_counters *sum,
				      const struct mlxk_queue_stats *queue,
				      const struct mlxk_counters *released)
{
	struct mlxk_queue_stats once = { 0 };
	struct mlxk_counters own = *released;

	add(&once.now, queue);
	add(sum, &once);
	add(&own, &once);
	return own;
}

void mlxk_stats_keep_rx(struct mlxk_port *port, uint16_t index,
			const struct mlxk_queue_stats *queue)
{
	add(&port->stats.released_rx, queue);
	if (index < RTE_ETHDEV_QUEUE_STAT_CNTRS)
		add(&port->stats.released_rxqs[index], queue);
}

void mlxk_stats_keep_tx(struct mlxk_port *port, uint16_t index,
			const struct mlxk_queue_stats *queue)
{
	add(&port->stats.released_tx, queue);
	if (index < RTE_ETHDEV_QUEUE_STAT_CNTRS)
		add(&port->stats.released_txqs[index], queue);
}

static int refresh_missed(struct mlxk_port *port)
{
	/* An older reading after a newer one would pass for a wrap. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct mlxk_share_request request = { MLXK_SHARE_READ_MISSED, .address = port->address };
	uint64_t *total = &port->stats.missed;
	uint32_t count;
	int err = 0;

	if (mlxk_is_secondary()) {
		mlxk_share_ask(&request, NULL);
	} else if (port->counter_set.handle && !mlxk_port_was_removed(port)) {
		pthread_mutex_lock(&lock);
		err = mlxk_devx_counter_set_missed(&port->counter_set, &count);
		if (!err)
			__atomic_store_n(total, *total + (uint32_t)(count - *total),
					 __ATOMIC_RELEASE);
		pthread_mutex_unlock(&lock);
	}
	return err;
}

uint64_t mlxk_stats_read_missed(struct mlxk_port *port)
{
	refresh_missed(port);
	return __atomic_load_n(&port->stats.missed, __ATOMIC_ACQUIRE);
}

static void sum_rx(const struct mlxk_port *port, struct rte_eth_stats *stats,
		   mlxk_eth_queue_stats *queues)
{
	struct mlxk_counters sum = port->stats.released_rx;

	MLXK_FOREACH_RXQ (rxq, port->data) {
		uint16_t i = rxq->index;
		struct mlxk_counters own;

		if (!queues || i >= RTE_ETHDEV_QUEUE_STAT_CNTRS) {
			add(&sum, &rxq->stats);
			continue;
		}
		own = add_queue(&sum, &rxq->stats, &port->stats.released_rxqs[i]);
		queues->q_ipackets[i] = own.packets;
		queues->q_ibytes[i] = own.bytes;
		queues->q_errors[i] = own.errors;
	}
	stats->ipackets = sum.packets;
	stats->ibytes = sum.bytes;
	stats->ierrors = sum.errors;
	stats->rx_nombuf = sum.no_mbuf;
}

static void sum_tx(const struct mlxk_port *port, struct rte_eth_stats *stats,
		   mlxk_eth_queue_stats *queues)
{
	struct mlxk_counters sum = port->stats.released_tx;

	MLXK_FOREACH_TXQ (txq, port->data) {
		uint16_t i = txq->index;
		struct mlxk_counters own;

		if (!queues || i >= RTE_ETHDEV_QUEUE_STAT_CNTRS) {
			add(&sum, &txq->stats);
			continue;
		}
		own = add_queue(&sum, &txq->stats, &port->stats.released_txqs[i]);
		queues->q_opackets[i] = own.packets;
		queues->q_obytes[i] = own.bytes;
	}
	stats->opackets = sum.packets;
	stats->obytes = sum.bytes;
	stats->oerrors = sum.errors;
}

int mlxk_stats_get(struct rte_eth_dev *eth, MLXK_STATS_PARAMETERS(stats, queues))
{
	struct mlxk_port *port = mlxk_port_of(eth);
	uint64_t missed_at_reset = __atomic_load_n(&port->stats.missed_at_reset, __ATOMIC_ACQUIRE);

	stats->imissed = mlxk_stats_read_missed(port) - missed_at_reset;
	sum_rx(port, stats, MLXK_QUEUE_STATS(stats, queues));
	sum_tx(port, stats, MLXK_QUEUE_STATS(stats, queues));
	return 0;
}

int mlxk_stats_reset(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	/* With an older count as the baseline, frames from before the reset would show after it. */
	int err = refresh_missed(port);

	if (err)
		return err;
	MLXK_FOREACH_RXQ (rxq, eth->data)
		rxq->stats.at_reset = snapshot(&rxq->stats.now);
	MLXK_FOREACH_TXQ (txq, eth->data)
		txq->stats.at_reset = snapshot(&txq->stats.now);
	memset(&port->stats, 0, offsetof(struct mlxk_port_stats, missed));
	__atomic_store_n(&port->stats.missed_at_reset,
			 __atomic_load_n(&port->stats.missed, __ATOMIC_ACQUIRE), __ATOMIC_RELEASE);
	return 0;
}

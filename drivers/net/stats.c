/* SPDX-License-Identifier: BSD-3-Clause */
/* Sums the queues' counters and the adapter's count of missed frames. */

#include "drivers/net/stats.h"

#include <pthread.h>

#include "common/devx/queue.h"
#include "drivers/bus/mp.h"
#include "drivers/net/mp/mp.h"
#include "drivers/net/rx/rxq.h"
#include "drivers/net/tx/txq.h"

/* For each port's struct mlxk_port_stats. Only the primary process takes it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct mlxk_counters snapshot(const volatile struct mlxk_counters *now)
{
	return (struct mlxk_counters){ now->packets, now->bytes, now->errors, now->no_mbuf };
}

static void add(struct mlxk_counters *sum, const struct mlxk_counters *more)
{
	sum->packets += more->packets;
	sum->bytes += more->bytes;
	sum->errors += more->errors;
	sum->no_mbuf += more->no_mbuf;
}

static void subtract(struct mlxk_counters *sum, const struct mlxk_counters *less)
{
	sum->packets -= less->packets;
	sum->bytes -= less->bytes;
	sum->errors -= less->errors;
	sum->no_mbuf -= less->no_mbuf;
}

/* Adds what the queue has counted since the last reset. */
static void add_queue(struct mlxk_stats_sums *sums, uint16_t index,
		      const struct mlxk_queue_stats *queue)
{
	/* One reading, so that the queue's own figures and the sum agree. */
	struct mlxk_counters counted = snapshot(&queue->now);

	subtract(&counted, &queue->at_reset);
	add(&sums->all, &counted);
	if (index < RTE_DIM(sums->queues))
		add(&sums->queues[index], &counted);
}

static void enlist(struct mlxk_stats_queues *queues, uint16_t index, struct mlxk_queue_stats *queue)
{
	queues->list[index] = queue;
	queues->end = RTE_MAX(queues->end, index + 1u);
}

void mlxk_stats_start(struct mlxk_port *port)
{
	pthread_mutex_lock(&lock);
	MLXK_FOREACH_RXQ (rxq, port->data)
		enlist(&port->stats.rx, rxq->index, &rxq->stats);
	MLXK_FOREACH_TXQ (txq, port->data)
		enlist(&port->stats.tx, txq->index, &txq->stats);
	pthread_mutex_unlock(&lock);
}

static void keep(struct mlxk_stats_queues *queues, uint16_t index,
		 const struct mlxk_queue_stats *queue)
{
	pthread_mutex_lock(&lock);
	add_queue(&queues->released, index, queue);
	queues->list[index] = NULL;
	pthread_mutex_unlock(&lock);
}

void mlxk_stats_keep_rx(struct mlxk_port *port, uint16_t index,
			const struct mlxk_queue_stats *queue)
{
	keep(&port->stats.rx, index, queue);
}

void mlxk_stats_keep_tx(struct mlxk_port *port, uint16_t index,
			const struct mlxk_queue_stats *queue)
{
	keep(&port->stats.tx, index, queue);
}

/* Under the lock: an older reading after a newer one would pass for a wrap. */
static int refresh_missed(struct mlxk_port *port)
{
	uint64_t *total = &port->stats.missed;
	uint32_t count;
	int err;

	if (!port->counter_set.handle || mlxk_port_was_removed(port))
		return 0;
	err = mlxk_devx_counter_set_missed(&port->counter_set, &count);
	if (!err)
		__atomic_store_n(total, *total + (uint32_t)(count - *total), __ATOMIC_RELEASE);
	return err;
}

static int ask(enum mlxk_mp_question question, uint16_t port_id)
{
	return mlxk_mp_ask(&(struct mlxk_mp_request){ question, .port_id = port_id }, NULL);
}

uint64_t mlxk_stats_read_missed(struct mlxk_port *port)
{
	if (mlxk_is_secondary()) {
		ask(MLXK_MP_READ_MISSED, port->data->port_id);
	} else {
		pthread_mutex_lock(&lock);
		refresh_missed(port);
		pthread_mutex_unlock(&lock);
	}
	return __atomic_load_n(&port->stats.missed, __ATOMIC_ACQUIRE);
}

static void sum_queues(const struct mlxk_stats_queues *queues, struct mlxk_stats_sums *sums)
{
	*sums = queues->released;
	for (unsigned int i = 0; i < queues->end; i++)
		if (queues->list[i])
			add_queue(sums, i, queues->list[i]);
}

void mlxk_stats_sum(const struct mlxk_port *port, struct mlxk_stats_reading *reading)
{
	sum_queues(&port->stats.rx, &reading->rx);
	sum_queues(&port->stats.tx, &reading->tx);
	reading->missed = port->stats.missed - port->stats.missed_at_reset;
}

void mlxk_stats_read(struct mlxk_port *port, struct mlxk_stats_reading *reading)
{
	pthread_mutex_lock(&lock);
	refresh_missed(port);
	mlxk_stats_sum(port, reading);
	pthread_mutex_unlock(&lock);
}

void mlxk_stats_report(const struct mlxk_stats_reading *reading, struct rte_eth_stats *stats,
		       mlxk_eth_queue_stats *queues)
{
	stats->ipackets = reading->rx.all.packets;
	stats->ibytes = reading->rx.all.bytes;
	stats->ierrors = reading->rx.all.errors;
	stats->rx_nombuf = reading->rx.all.no_mbuf;
	stats->imissed = reading->missed;
	stats->opackets = reading->tx.all.packets;
	stats->obytes = reading->tx.all.bytes;
	stats->oerrors = reading->tx.all.errors;
	for (unsigned int i = 0; queues && i < RTE_ETHDEV_QUEUE_STAT_CNTRS; i++) {
		queues->q_ipackets[i] = reading->rx.queues[i].packets;
		queues->q_ibytes[i] = reading->rx.queues[i].bytes;
		queues->q_errors[i] = reading->rx.queues[i].errors;
		queues->q_opackets[i] = reading->tx.queues[i].packets;
		queues->q_obytes[i] = reading->tx.queues[i].bytes;
	}
}

int mlxk_stats_get(struct rte_eth_dev *eth, MLXK_STATS_PARAMETERS(stats, queues))
{
	struct mlxk_stats_reading reading;

	mlxk_stats_read(mlxk_port_of(eth), &reading);
	mlxk_stats_report(&reading, stats, MLXK_QUEUE_STATS(stats, queues));
	return 0;
}

static void reset_queues(struct mlxk_stats_queues *queues)
{
	queues->released = (struct mlxk_stats_sums){ 0 };
	for (unsigned int i = 0; i < queues->end; i++)
		if (queues->list[i])
			queues->list[i]->at_reset = snapshot(&queues->list[i]->now);
}

int mlxk_stats_reset(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	int err;

	if (mlxk_is_secondary())
		return ask(MLXK_MP_RESET_STATS, eth - rte_eth_devices);
	pthread_mutex_lock(&lock);
	/* With an older count as the baseline, frames from before the reset would show after it. */
	err = refresh_missed(port);
	if (!err) {
		reset_queues(&port->stats.rx);
		reset_queues(&port->stats.tx);
		port->stats.missed_at_reset = port->stats.missed;
	}
	pthread_mutex_unlock(&lock);
	return err;
}

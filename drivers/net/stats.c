/* SPDX-License-Identifier: BSD-3-Clause */
/* Sums the queues' counters and the adapter's count of missed frames. */

#include "drivers/net/stats.h"

#include "drivers/bus/mp.h"
#include "drivers/net/mp/mp.h"
#include "drivers/net/queue.h"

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
		mlxk_queues_lock();
		refresh_missed(port);
		mlxk_queues_unlock();
	}
	return __atomic_load_n(&port->stats.missed, __ATOMIC_ACQUIRE);
}

void mlxk_stats_sum(const struct mlxk_port *port, struct mlxk_stats_reading *reading)
{
	for (int direction = 0; direction < MLXK_DIRECTIONS; direction++) {
		reading->sums[direction] = port->queues[direction].released;
		MLXK_FOREACH_QUEUE (const struct mlxk_queue, queue, port, direction)
			mlxk_queue_add_counts(queue, &reading->sums[direction]);
	}
	reading->missed = port->stats.missed - port->stats.missed_at_reset;
}

void mlxk_stats_read(struct mlxk_port *port, struct mlxk_stats_reading *reading)
{
	mlxk_queues_lock();
	refresh_missed(port);
	mlxk_stats_sum(port, reading);
	mlxk_queues_unlock();
}

void mlxk_stats_report(const struct mlxk_stats_reading *reading, struct rte_eth_stats *stats,
		       mlxk_eth_queue_stats *queues)
{
	const struct mlxk_stats_sums *rx = &reading->sums[MLXK_RX], *tx = &reading->sums[MLXK_TX];

	stats->ipackets = rx->all.packets;
	stats->ibytes = rx->all.bytes;
	stats->ierrors = rx->all.errors;
	stats->rx_nombuf = rx->all.no_mbuf;
	stats->imissed = reading->missed;
	stats->opackets = tx->all.packets;
	stats->obytes = tx->all.bytes;
	stats->oerrors = tx->all.errors;
	for (unsigned int i = 0; queues && i < RTE_ETHDEV_QUEUE_STAT_CNTRS; i++) {
		queues->q_ipackets[i] = rx->queues[i].packets;
		queues->q_ibytes[i] = rx->queues[i].bytes;
		queues->q_errors[i] = rx->queues[i].errors;
		queues->q_opackets[i] = tx->queues[i].packets;
		queues->q_obytes[i] = tx->queues[i].bytes;
	}
}

int mlxk_stats_get(struct rte_eth_dev *eth, MLXK_STATS_PARAMETERS(stats, queues))
{
	struct mlxk_stats_reading reading;

	mlxk_stats_read(mlxk_port_of(eth), &reading);
	mlxk_stats_report(&reading, stats, MLXK_QUEUE_STATS(stats, queues));
	return 0;
}

int mlxk_stats_reset(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	int err;

	if (mlxk_is_secondary())
		return ask(MLXK_MP_RESET_STATS, eth - rte_eth_devices);
	mlxk_queues_lock();
	/* With an older count as the baseline, frames from before the reset would show after it. */
	err = refresh_missed(port);
	if (!err)
		port->stats.missed_at_reset = port->stats.missed;
	for (int direction = 0; !err && direction < MLXK_DIRECTIONS; direction++) {
		port->queues[direction].released = (struct mlxk_stats_sums){ 0 };
		MLXK_FOREACH_QUEUE (struct mlxk_queue, queue, port, direction)
			queue->at_reset = mlxk_counters_snapshot(&queue->counters);
	}
	mlxk_queues_unlock();
	return err;
}

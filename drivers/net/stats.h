/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Statistics, for any thread. Only a queue's own thread writes its counters, so a reset moves a
 * baseline instead. The primary process reads and resets for the secondaries, which hold no lock.
 */
#ifndef MLXK_NET_STATS_H
#define MLXK_NET_STATS_H

#include <ethdev_driver.h>

#include "common/compat.h"

#define MLXK_MAX_XSTATS 64

struct mlxk_port;

struct mlxk_counters {
	uint64_t packets;
	uint64_t bytes;
	uint64_t errors;
	uint64_t no_mbuf;
};

struct mlxk_queue_stats {
	struct mlxk_counters now;
	struct mlxk_counters at_reset;
};

struct mlxk_stats_sums {
	struct mlxk_counters all;
	struct mlxk_counters queues[RTE_ETHDEV_QUEUE_STAT_CNTRS];
};

struct mlxk_stats_reading {
	struct mlxk_stats_sums rx;
	struct mlxk_stats_sums tx;
	uint64_t missed;
};

/* The queues of one direction. ethdev changes its own array of them under no lock. */
struct mlxk_stats_queues {
	struct mlxk_queue_stats *list[RTE_MAX_QUEUES_PER_PORT];
	unsigned int end;
	struct mlxk_stats_sums released; /* What queues had counted when they were released. */
};

struct mlxk_port_stats {
	struct mlxk_stats_queues rx;
	struct mlxk_stats_queues tx;
	/* Since the probe. Its low half is the adapter's own count, which wraps. */
	uint64_t missed;
	uint64_t missed_at_reset;
	uint64_t xstats_shown; /* A bit for each row of their table. */
	uint64_t xstats_at_reset[MLXK_MAX_XSTATS];
};

/* Counts the port's queues from now on, until each is released. */
void mlxk_stats_start(struct mlxk_port *port);

/* Keeps the counts of a queue that is being released, for the next one with its index. */
void mlxk_stats_keep_rx(struct mlxk_port *port, uint16_t index,
			const struct mlxk_queue_stats *queue);
void mlxk_stats_keep_tx(struct mlxk_port *port, uint16_t index,
			const struct mlxk_queue_stats *queue);

/* The frames that found no buffer since the probe: the last count, if there is no newer. */
uint64_t mlxk_stats_read_missed(struct mlxk_port *port);

/* In the primary: the counts since the last reset. */
void mlxk_stats_read(struct mlxk_port *port, struct mlxk_stats_reading *reading);
/* The same with the last count of missed frames and no lock, for a secondary left alone. */
void mlxk_stats_sum(const struct mlxk_port *port, struct mlxk_stats_reading *reading);
void mlxk_stats_report(const struct mlxk_stats_reading *reading, struct rte_eth_stats *stats,
		       mlxk_eth_queue_stats *queues);

int mlxk_stats_get(struct rte_eth_dev *eth, MLXK_STATS_PARAMETERS(stats, queues));
int mlxk_stats_reset(struct rte_eth_dev *eth);

/* xstats.c. The probe fixes which counters the port shows, and starts them at 0. */
void mlxk_xstats_choose(struct mlxk_port *port);
int mlxk_xstats_names(struct rte_eth_dev *eth, struct rte_eth_xstat_name *names, unsigned int size);
int mlxk_xstats_get(struct rte_eth_dev *eth, struct rte_eth_xstat *xstats, unsigned int size);
int mlxk_xstats_reset(struct rte_eth_dev *eth);

/* clang-format off */
#define MLXK_STATS_OPS \
	.stats_get = mlxk_stats_get, \
	.stats_reset = mlxk_stats_reset, \
	.xstats_get_names = mlxk_xstats_names, \
	.xstats_get = mlxk_xstats_get, \
	.xstats_reset = mlxk_xstats_reset
/* clang-format on */

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Statistics, for any thread of any process. Only a queue's own thread writes its counters, so a
 * reset moves a baseline instead.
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

struct mlxk_port_stats {
	struct mlxk_counters released_rx; /* What queues had counted when they were released, */
	struct mlxk_counters released_tx;
	struct mlxk_counters released_rxqs[RTE_ETHDEV_QUEUE_STAT_CNTRS]; /* and the first apart. */
	struct mlxk_counters released_txqs[RTE_ETHDEV_QUEUE_STAT_CNTRS];
	uint64_t
		missed; /* Since the probe. Its low half is the adapter's own count, which wraps. */
	uint64_t missed_at_reset;
	uint64_t xstats_shown; /* A bit for each row of their table. */
	uint64_t xstats_at_reset[MLXK_MAX_XSTATS];
};

/* Keeps the counts of a queue that is being released, for the next one with its index. */
void mlxk_stats_keep_rx(struct mlxk_port *port, uint16_t index,
			const struct mlxk_queue_stats *queue);
void mlxk_stats_keep_tx(struct mlxk_port *port, uint16_t index,
			const struct mlxk_queue_stats *queue);

/* The frames that found no buffer since the probe: the last count, if there is no newer. */
uint64_t mlxk_stats_read_missed(struct mlxk_port *port);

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

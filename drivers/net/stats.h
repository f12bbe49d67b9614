/* SPDX-License-Identifier: BSD-3-Clause */
/* Statistics, for any thread. The primary reads and resets for secondaries, which hold no lock. */
#ifndef MLXK_NET_STATS_H
#define MLXK_NET_STATS_H

#include "drivers/net/port.h"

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

/* The probe fixes which counters the port shows, and starts them at 0. */
void mlxk_xstats_choose(struct mlxk_port *port);
int mlxk_xstats_names(struct rte_eth_dev *eth, struct rte_eth_xstat_name *names, unsigned int size);
int mlxk_xstats_get(struct rte_eth_dev *eth, struct rte_eth_xstat *xstats, unsigned int size);
int mlxk_xstats_reset(struct rte_eth_dev *eth);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* Statistics. Only a queue's own thread writes its counters, so a reset moves a baseline instead.
 */
#ifndef MLXK_NET_STATS_H
#define MLXK_NET_STATS_H

#include <ethdev_driver.h>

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
	struct mlxk_counters released_rx; /* What queues had counted when they were released. */
	struct mlxk_counters released_tx;
	uint64_t missed;
	uint32_t adapter_missed; /* The adapter's own count, when last read. It wraps. */
};

/* Adds what the queue has counted since the last reset to `sum`. */
void mlxk_stats_add(struct mlxk_counters *sum, const struct mlxk_queue_stats *queue);

int mlxk_stats_get(struct rte_eth_dev *eth, struct rte_eth_stats *stats);
int mlxk_stats_reset(struct rte_eth_dev *eth);

#endif

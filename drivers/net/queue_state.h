/* SPDX-License-Identifier: BSD-3-Clause */
/* What Rx and Tx queues share: their default size, changes of state from any process, recovery. */
#ifndef MLXK_NET_QUEUE_STATE_H
#define MLXK_NET_QUEUE_STATE_H

#include <ethdev_driver.h>

#include "common/devx/queue.h"

/* The stock driver's, because command lines size their pools by it. */
static inline uint16_t mlxk_default_descriptors(const struct rte_eth_dev_data *data)
{
	return data->nb_rx_queues > 2 || data->nb_tx_queues > 2 ? 2048 : 256;
}

enum mlxk_queue_change {
	MLXK_RQ_START,
	MLXK_RQ_RESET,
	MLXK_RQ_STRIP_VLAN,
	MLXK_RQ_KEEP_VLAN,
	MLXK_SQ_START,
	MLXK_SQ_RESET,
};

int mlxk_queue_change(enum mlxk_queue_change change, const struct mlxk_devx_wq *wq);

/* A queue that met an error completion, until it runs again. */
struct mlxk_recovery {
	bool needed;
	uint64_t next_try; /* In timer cycles. */
	uint64_t next_log;
};

/* Notes the error, and logs at most one a second. */
void mlxk_recovery_begin(struct mlxk_recovery *recovery, const char *subject, const char *kind,
			 unsigned int index, const void *error_cqe);

/* Calls `restart` if a try is due. A dead adapter is asked once a second, not at every poll. */
void mlxk_recovery_try(struct mlxk_recovery *recovery, int (*restart)(void *queue), void *queue);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The secondary queue guard. The primary may stop a port while a secondary polls it, so each call
 * counts itself into its queue, in memory that the primary reads, and looks whether the port runs.
 */
#ifndef MLXK_NET_MP_QUEUE_GUARD_H
#define MLXK_NET_MP_QUEUE_GUARD_H

#include "drivers/net/mp/mp.h"

/* The file of this process's guards, which it makes at the first call, or -errno. */
int mlxk_guards_file(void);
struct mlxk_mp_shared *mlxk_guards_of(uint16_t port_id);

/* Points ethdev's fast calls at the guards of an attached port. */
void mlxk_guards_install(struct rte_eth_dev *eth);

/* Once it returns, no thread of this process is in one of the port's queues. */
void mlxk_guards_close(uint16_t port_id);

/* Runs a queue's start or stop under its guard. -EINVAL if the port does not run. */
int mlxk_guard_change(struct rte_eth_dev *eth, enum mlxk_direction direction, uint16_t index,
		      int (*change)(struct rte_eth_dev *eth, uint16_t index));

/* ethdev gives this call the queue itself, although it belongs with the bursts. */
int mlxk_guard_tx_cleanup(void *unguarded, uint32_t wanted);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A secondary's way to its queues. The primary may stop a port while a secondary polls it, so each
 * call goes through a lane that can be closed, and that knows when it is empty. The calls here come
 * from one thread at a time.
 */
#ifndef MLXK_NET_LANES_H
#define MLXK_NET_LANES_H

#include <ethdev_driver.h>

/* Points ethdev's fast calls at the port's lanes, open or not. */
void mlxk_lanes_install(struct rte_eth_dev *eth);

/* Leads them to the queues of a port that runs. */
void mlxk_lanes_open(struct rte_eth_dev *eth);

/* Once it returns, no thread of this process is in one of the port's queues. */
void mlxk_lanes_close(uint16_t port_id);

/* For any thread. ethdev gives this call the queue itself, although it belongs with the bursts. */
int mlxk_lanes_tx_cleanup(void *queue, uint32_t wanted);

#endif

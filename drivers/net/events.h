/* SPDX-License-Identifier: BSD-3-Clause */
/* Link changes and the adapter's removal. The primary process follows them from probe to close. */
#ifndef MLXK_NET_EVENTS_H
#define MLXK_NET_EVENTS_H

#include "drivers/net/port.h"

int mlxk_events_start(struct rte_eth_dev *eth);

/* No callback runs once it returns, other than one that called it. It undoes a failed start. */
void mlxk_events_stop(struct rte_eth_dev *eth);

void mlxk_events_link_changed(struct rte_eth_dev *eth);

/* Takes the adapter's waiting events, from any thread. True if it has been removed. */
int mlxk_events_check_removal(struct rte_eth_dev *eth);

#endif

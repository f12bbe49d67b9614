/* SPDX-License-Identifier: BSD-3-Clause */
/* The calls on a port as a whole. They come from one control thread at a time. */
#ifndef MLXK_NET_CONTROL_H
#define MLXK_NET_CONTROL_H

#include "drivers/net/port.h"

/* config.c */
int mlxk_port_info(struct rte_eth_dev *eth, struct rte_eth_dev_info *info);
int mlxk_port_firmware(struct rte_eth_dev *eth, char *text, size_t size);
int mlxk_port_configure(struct rte_eth_dev *eth);
int mlxk_port_set_mtu(struct rte_eth_dev *eth, uint16_t mtu);
int mlxk_port_add_tunnel(struct rte_eth_dev *eth, struct rte_eth_udp_tunnel *tunnel);

/* start.c */
int mlxk_port_start(struct rte_eth_dev *eth);
int mlxk_port_stop(struct rte_eth_dev *eth);

/* events.c. The primary follows link events and the adapter's removal from probe to close. */
int mlxk_events_start(struct rte_eth_dev *eth);

/* No callback runs once it returns, other than one that called it. It undoes a failed start. */
void mlxk_events_stop(struct rte_eth_dev *eth);

/* Takes the adapter's waiting events, from any thread. True if it has been removed. */
int mlxk_events_check_removal(struct rte_eth_dev *eth);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* The link and what is plugged into it. The kernel runs both, and any process may ask it. */
#ifndef MLXK_NET_KERNEL_LINK_H
#define MLXK_NET_KERNEL_LINK_H

#include "drivers/net/port.h"

/* Reads the link anew, and tells the program of a change. A failure keeps the last reading. */
int mlxk_link_update(struct rte_eth_dev *eth, int wait);
/* Drops a link event that has not been delivered, and waits for one that is under way. */
void mlxk_link_cancel_event(struct rte_eth_dev *eth);

/* Applies link_speeds, or refuses it. The speeds hold until mlxk_link_restore(). */
int mlxk_link_configure(struct rte_eth_dev *eth);
int mlxk_link_restore(struct mlxk_port *port);

int mlxk_link_set_up(struct rte_eth_dev *eth);
int mlxk_link_set_down(struct rte_eth_dev *eth);
int mlxk_link_get_pause(struct rte_eth_dev *eth, struct rte_eth_fc_conf *conf);
int mlxk_link_set_pause(struct rte_eth_dev *eth, struct rte_eth_fc_conf *conf);
int mlxk_link_module_info(struct rte_eth_dev *eth, struct rte_eth_dev_module_info *info);
int mlxk_link_module_eeprom(struct rte_eth_dev *eth, struct rte_dev_eeprom_info *info);

#endif

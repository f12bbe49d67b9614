/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Which received frames the port takes from the kernel, and which queue gets each. A queue gets
 * nothing until a rule leads to it, so even the port's own address is a rule.
 */
#ifndef MLXK_NET_STEERING_STEERING_H
#define MLXK_NET_STEERING_STEERING_H

#include "drivers/net/port.h"

#define MLXK_MAX_MAC_ADDRS 1

int mlxk_steering_create(struct mlxk_port *port);
void mlxk_steering_destroy(struct mlxk_port *port);
void mlxk_steering_describe(const struct mlxk_port *port, struct rte_eth_dev_info *info);
int mlxk_steering_configure(struct mlxk_port *port);

/* The Rx queues exist from before start until after stop. Stop also undoes a failed start. */
int mlxk_steering_start(struct mlxk_port *port);
int mlxk_steering_stop(struct mlxk_port *port);

int mlxk_promiscuous_enable(struct rte_eth_dev *eth);
int mlxk_promiscuous_disable(struct rte_eth_dev *eth);

#define MLXK_STEERING_OPS                              \
	.promiscuous_enable = mlxk_promiscuous_enable, \
	.promiscuous_disable = mlxk_promiscuous_disable

#endif

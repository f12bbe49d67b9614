/* SPDX-License-Identifier: BSD-3-Clause */
/* The link's state. */

#include "drivers/net/port.h"

int mlxk_port_update_link(struct rte_eth_dev *eth, int wait __rte_unused)
{
	struct mlxk_netdev_link state;
	struct rte_eth_link link = { 0 };
	int err = mlxk_netdev_get_link(&mlxk_port_of(eth)->netdev, &state);

	if (err)
		return err;
	if (state.up) {
		link.link_status = RTE_ETH_LINK_UP;
		link.link_speed = state.mbps ? state.mbps : RTE_ETH_SPEED_NUM_UNKNOWN;
		link.link_duplex = state.full_duplex;
	}
	link.link_autoneg = state.autonegotiated;
	return rte_eth_linkstatus_set(eth, &link);
}

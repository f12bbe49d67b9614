/* SPDX-License-Identifier: BSD-3-Clause */
/* What the port offers, and the settings that belong to it as a whole. */

#include "drivers/net/port.h"
#include "drivers/net/rx/queue.h"
#include "drivers/net/steering/steering.h"
#include "drivers/net/tx/queue.h"

#define MAX_MTU 9978

int mlxk_port_info(struct rte_eth_dev *eth, struct rte_eth_dev_info *info)
{
	const struct mlxk_port *port = mlxk_port_of(eth);

	info->if_index = port->netdev.index;
	info->min_mtu = RTE_ETHER_MIN_MTU;
	info->max_mtu = MAX_MTU;
	info->max_rx_pktlen = MAX_MTU + RTE_ETHER_HDR_LEN + RTE_ETHER_CRC_LEN;
	mlxk_rx_describe(port, info);
	mlxk_tx_describe(port, info);
	mlxk_steering_describe(port, info);
	return 0;
}

int mlxk_port_set_mtu(struct rte_eth_dev *eth, uint16_t mtu)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	int err = eth->data->dev_started ? mlxk_rx_check_mtu(port, mtu) : 0;

	if (err)
		return err;
	err = mlxk_netdev_set_mtu(&port->netdev, mtu);
	if (err)
		return MLXK_PORT_FAIL(err, port,
				      "cannot set the MTU to %u (%s); that takes CAP_NET_ADMIN",
				      mtu, strerror(-err));
	mlxk_tx_set_mtu(port, mtu);
	return 0;
}

int mlxk_port_configure(struct rte_eth_dev *eth)
{
	int err = mlxk_steering_configure(mlxk_port_of(eth));

	return err ? err : mlxk_port_set_mtu(eth, eth->data->mtu);
}

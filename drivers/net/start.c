/* SPDX-License-Identifier: BSD-3-Clause */
/* Starts and stops a port. */

#include "drivers/net/port.h"
#include "drivers/net/rx/queue.h"
#include "drivers/net/steering/steering.h"
#include "drivers/net/tx/queue.h"

int mlxk_port_start(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	int err = mlxk_tx_start(eth);

	if (!err)
		err = mlxk_rx_start(eth);
	if (!err)
		err = mlxk_steering_start(port);
	if (err)
		mlxk_port_stop(eth);
	return err;
}

/* Each step passes over what does not exist, so this also undoes a start that failed. */
int mlxk_port_stop(struct rte_eth_dev *eth)
{
	int steering, rx, tx;

	eth->rx_pkt_burst = rte_eth_pkt_burst_dummy;
	eth->tx_pkt_burst = rte_eth_pkt_burst_dummy;
	steering = mlxk_steering_stop(mlxk_port_of(eth));
	rx = mlxk_rx_stop(eth);
	tx = mlxk_tx_stop(eth);
	return steering ? steering : rx ? rx : tx;
}

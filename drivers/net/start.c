/* SPDX-License-Identifier: BSD-3-Clause */
/* Starts and stops a port. */

#include "drivers/net/control.h"
#include "drivers/net/flow/steering.h"
#include "drivers/net/kernel/link.h"
#include "drivers/net/mp/mp.h"
#include "drivers/net/rx/rxq.h"
#include "drivers/net/tx/txq.h"

static void check_interface(const struct mlxk_port *port)
{
	uint16_t mtu;

	if (mlxk_netdev_get_mtu(&port->netdev, &mtu) == 0 && mtu < port->data->mtu)
		MLXK_PORT_LOG(
			WARNING, port,
			"its interface's MTU has been lowered from %u to %u, and longer frames are dropped",
			port->data->mtu, mtu);
}

int mlxk_port_start(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	int err = mlxk_events_check_removal(eth) ? -ENODEV : mlxk_queues_create(port, MLXK_TX);

	eth->data->scattered_rx = 0;
	if (!err)
		err = mlxk_queues_create(port, MLXK_RX);
	if (!err)
		err = mlxk_rx_interrupts_start(eth);
	if (!err)
		err = mlxk_steering_start(port);
	if (err) {
		mlxk_port_stop(eth);
		return err;
	}
	check_interface(port);
	mlxk_rx_check_mtu(port, port->data->mtu);
	mlxk_tx_follow_mtu(port);
	/* With link interrupts, ethdev goes by this reading until the next change. */
	mlxk_link_update(eth, 0);
	eth->rx_pkt_burst = mlxk_queue_datapath(mlxk_queue_first(port, MLXK_RX))->burst;
	eth->tx_pkt_burst = mlxk_queue_datapath(mlxk_queue_first(port, MLXK_TX))->burst;
	__atomic_store_n(&port->running, true, __ATOMIC_RELEASE);
	mlxk_mp_start(port);
	return 0;
}

/* Each step passes over what does not exist. */
static int destroy_queues(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	int steering = mlxk_steering_stop(port), rx, tx;

	mlxk_rx_interrupts_stop(eth);
	rx = mlxk_queues_destroy(port, MLXK_RX);
	mlxk_tx_drain(port);
	mlxk_steering_stop_egress(port);
	tx = mlxk_queues_destroy(port, MLXK_TX);
	return steering ? steering : rx ? rx : tx;
}

/* ethdev takes the fast calls away before a stop, and does not put them back if it is refused. */
static void restore_fast_calls(struct rte_eth_dev *eth)
{
	struct rte_eth_fp_ops *fast = &rte_eth_fp_ops[eth->data->port_id];

	fast->rxq.data = eth->data->rx_queues;
	fast->txq.data = eth->data->tx_queues;
	fast->rxq.clbk = (void **)eth->post_rx_burst_cbs;
	fast->txq.clbk = (void **)eth->pre_tx_burst_cbs;
	fast->rx_pkt_burst = eth->rx_pkt_burst;
	fast->tx_pkt_burst = eth->tx_pkt_burst;
	fast->tx_pkt_prepare = eth->tx_pkt_prepare;
	fast->rx_queue_count = eth->rx_queue_count;
	fast->rx_descriptor_status = eth->rx_descriptor_status;
	fast->tx_descriptor_status = eth->tx_descriptor_status;
}

/* This also undoes a start that failed. */
int mlxk_port_stop(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	int err = mlxk_mp_stop(port);

	if (err) {
		restore_fast_calls(eth);
		return err;
	}
	__atomic_store_n(&port->running, false, __ATOMIC_RELEASE);
	eth->rx_pkt_burst = rte_eth_pkt_burst_dummy;
	eth->tx_pkt_burst = rte_eth_pkt_burst_dummy;
	/* The objects of an adapter that has gone count as destroyed, and it may go meanwhile. */
	mlxk_events_check_removal(eth);
	err = destroy_queues(eth);
	return err && mlxk_events_check_removal(eth) ? destroy_queues(eth) : err;
}

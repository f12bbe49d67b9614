/* SPDX-License-Identifier: BSD-3-Clause */
/* The Ethernet class: creates a port at probe, and takes it apart at close. */

#include <ethdev_pci.h>

#include "common/device/obstacle.h"
#include "common/device/primary.h"
#include "common/devx/rq.h"
#include "common/devx/tis.h"
#include "drivers/net/events.h"
#include "drivers/net/link.h"
#include "drivers/net/mp.h"
#include "drivers/net/netlink.h"
#include "drivers/net/rx/queue.h"
#include "drivers/net/steering/steering.h"
#include "drivers/net/tx/queue.h"

/* For a kernel too old to tell: what Linux's mlx5 driver allows on most adapters. */
#define USUAL_MAX_MTU 9978

MLXK_LOG_DEFINE("pmd.net.mlxk")

void *mlxk_send_registers[RTE_MAX_ETHPORTS];

/* Passes over what does not exist, so it also undoes a probe that failed. */
static void release_adapter(struct mlxk_port *port)
{
	mlxk_steering_destroy(port);
	mlxk_netdev_withdraw(&port->netdev);
	mlxk_link_restore(port);
	mlxk_devx_destroy(&port->counter_set);
	mlxk_devx_destroy(&port->tis);
	mlxk_devx_destroy(&port->domain);
	mlxk_devx_uar_free(&port->uar);
}

/* ethdev raises RTE_ETH_EVENT_DESTROY after the close, and takes the port for valid until then. */
static const struct eth_dev_ops closed_ops = { .dev_infos_get = mlxk_port_info };

/* After a failure, a callback and another thread may both stop and close the port. */
static pthread_mutex_t stop_locks[RTE_MAX_ETHPORTS] = { [0 ... RTE_MAX_ETHPORTS - 1] =
								PTHREAD_MUTEX_INITIALIZER };

static int stop_port(struct rte_eth_dev *eth)
{
	pthread_mutex_t *lock = &stop_locks[eth - rte_eth_devices];
	const struct eth_dev_ops *now;
	int err;

	pthread_mutex_lock(lock);
	now = __atomic_load_n(&eth->dev_ops, __ATOMIC_RELAXED);
	err = now && now != &closed_ops ? mlxk_port_stop(eth) : -ENODEV;
	pthread_mutex_unlock(lock);
	return err;
}

static int close_port(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	int err;

	/* First: ethdev frees the port after each close that reaches us, whatever we return. */
	__atomic_store_n(&eth->dev_ops, &closed_ops, __ATOMIC_SEQ_CST);
	mlxk_events_stop(eth);
	pthread_mutex_lock(&stop_locks[eth - rte_eth_devices]);
	err = mlxk_port_stop(eth);
	pthread_mutex_unlock(&stop_locks[eth - rte_eth_devices]);
	mlxk_mp_withdraw(port);
	for (uint16_t i = 0; i < eth->data->nb_rx_queues; i++)
		mlxk_rxq_release(eth, i);
	for (uint16_t i = 0; i < eth->data->nb_tx_queues; i++)
		mlxk_txq_release(eth, i);
	release_adapter(port);
	mlxk_pci_class_closed(port->function, MLXK_CLASS_ETH);
	return err;
}

static const struct eth_dev_ops ops = {
	.dev_configure = mlxk_port_configure,
	.dev_start = mlxk_port_start,
	.dev_stop = stop_port,
	.dev_close = close_port,
	.mtu_set = mlxk_port_set_mtu,
	.is_removed = mlxk_events_check_removal,
	MLXK_PORT_QUERY_OPS,
	MLXK_LINK_OPS,
	MLXK_STATS_OPS,
	MLXK_RX_OPS,
	MLXK_TX_OPS,
	MLXK_STEERING_OPS,
};

static int attach_netdev(struct mlxk_port *port)
{
	struct rte_eth_dev_data *data = port->data;
	int err;

	port->netdev.subject = data->name;
	if (port->args.vf_netlink)
		port->netdev.filter = mlxk_pci_is_virtual(port->function->pci) ?
					      MLXK_NETDEV_VIRTUAL :
					      MLXK_NETDEV_PHYSICAL;
	data->mac_addrs = rte_calloc("mlxk", MLXK_MAX_MAC_ADDRS, sizeof(*data->mac_addrs), 0);
	if (!data->mac_addrs)
		return MLXK_PORT_FAIL(-ENOMEM, port, "out of memory");
	err = mlxk_netdev_get_address(&port->netdev, data->mac_addrs);
	if (!err)
		err = mlxk_netdev_get_mtu(&port->netdev, &data->mtu);
	if (err)
		return MLXK_PORT_FAIL(err, port, "cannot read its network interface (%s)",
				      strerror(-err));
	err = mlxk_netlink_get_mtu_limits(port->netdev.index, &port->min_mtu, &port->max_mtu);
	if (mlxk_netlink_is_shortage(err))
		return MLXK_PORT_FAIL(err, port, "cannot use netlink (%s)", strerror(-err));
	mlxk_xstats_choose(port);
	/* While the interface is down, so is the port. */
	err = mlxk_netdev_set_flag(&port->netdev, IFF_UP, true);
	if (err)
		MLXK_PORT_LOG(WARNING, port,
			      "cannot bring its network interface up (%s); do so with ip link set",
			      strerror(-err));
	return 0;
}

static int claim_adapter(struct mlxk_port *port)
{
	int err = mlxk_devx_uar_alloc(port->dev, &port->uar);

	if (!err)
		err = mlxk_devx_domain_create(port->dev, &port->domain);
	if (!err)
		err = mlxk_port_suggest_net_raw(port,
						mlxk_devx_tis_create(&port->domain, &port->tis));
	if (!err)
		err = mlxk_steering_create(port);
	if (!err && mlxk_devx_counter_set_create(port->dev, &port->counter_set))
		MLXK_PORT_LOG(WARNING, port, "going on without a count of missed frames");
	return err;
}

/* The last step lets secondaries in, so the port is whole before it. */
static int open_port(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	int err = attach_netdev(port);

	eth->data->dev_flags |= RTE_ETH_DEV_AUTOFILL_QUEUE_XSTATS;
	if (!err)
		err = claim_adapter(port);
	if (!err)
		err = mlxk_events_start(eth);
	if (err)
		return err;
	mlxk_send_registers[eth->data->port_id] = port->uar.page.send_register;
	eth->dev_ops = &ops;
	mlxk_rx_install(eth);
	mlxk_tx_install(eth);
	return mlxk_mp_offer(port);
}

static int probe(struct mlxk_pci_function *function, const void *args)
{
	const char *name = function->pci->name;
	struct rte_eth_dev *eth;
	struct mlxk_port *port;
	unsigned int interface;
	int err = mlxk_netdev_prepare();

	if (err)
		return MLXK_FAIL(err, name, "cannot open a socket (%s)", strerror(-err));
	if (mlxk_is_secondary())
		return mlxk_secondary_probe(function);
	err = mlxk_dev_check_ethernet(function->dev, &interface);
	if (!err && ((const struct mlxk_net_args *)args)->vf_netlink)
		err = mlxk_dev_check_hypervisor(function->dev);
	if (err)
		return err;
	eth = rte_eth_dev_pci_allocate(function->pci, sizeof(*port));
	if (!eth)
		return MLXK_FAIL(-ENOMEM, name, "cannot create a port");
	port = mlxk_port_of(eth);
	*port = (struct mlxk_port){
		.data = eth->data,
		.caps = function->dev->caps,
		.args = *(const struct mlxk_net_args *)args,
		.mem = function->mem,
		.address = function->pci->addr,
		.netdev.index = interface,
		.min_mtu = RTE_ETHER_MIN_MTU,
		.max_mtu = USUAL_MAX_MTU,
		.function = function,
		.dev = function->dev,
	};
	memcpy(port->firmware, port->dev->attr.firmware, sizeof(port->firmware));
	/* The host's switch may decapsulate a VF's frames, and this firmware then loses their CRC.
	 */
	if (port->caps.eth.decap_loses_fcs && port->args.decap &&
	    mlxk_pci_is_virtual(function->pci))
		port->caps.eth.keep_fcs = false;
	if (port->args.mprq && !port->caps.striding_rq)
		MLXK_PORT_LOG(NOTICE, port, "mprq_en=1 is ignored: the adapter has no such queues");
	err = open_port(eth);
	if (err) {
		mlxk_events_stop(eth);
		release_adapter(port);
		rte_eth_dev_release_port(eth);
		return err;
	}
	rte_eth_dev_probing_finish(eth);
	return 0;
}

static int remove_port(struct mlxk_pci_function *function)
{
	struct rte_eth_dev *eth;
	uint16_t port_id;

	if (mlxk_is_secondary())
		return mlxk_secondary_remove(function);
	port_id = rte_eth_find_next_of(0, &function->pci->device);
	if (port_id == RTE_MAX_ETHPORTS)
		return -ENODEV;
	eth = &rte_eth_devices[port_id];
	/* ethdev closes only a stopped port. Close tries again what stop could not do. */
	if (eth->data->dev_started) {
		int err = rte_eth_dev_stop(port_id);

		/* A secondary is inside a queue, and must find it there when it goes on. */
		if (err == -EBUSY && __atomic_load_n(&mlxk_port_of(eth)->running, __ATOMIC_RELAXED))
			return err;
		eth->data->dev_started = 0;
	}
	return rte_eth_dev_close(port_id);
}

static const struct mlxk_class eth_class = {
	.id = MLXK_CLASS_ETH,
	.args = mlxk_net_devargs,
	.args_bytes = sizeof(struct mlxk_net_args),
	.probe = probe,
	.remove = remove_port,
};

RTE_INIT(register_class)
{
	mlxk_pci_class_register(&eth_class);
}

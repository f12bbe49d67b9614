/* SPDX-License-Identifier: BSD-3-Clause */
/* The Ethernet class: creates an adapter's ports at probe, and takes each apart at its close. */

#include <rte_interrupts.h>
#include <rte_malloc.h>

#include "common/core/diagnosis.h"
#include "common/devx/queue.h"
#include "drivers/bus/mp.h"
#include "drivers/bus/removal.h"
#include "drivers/net/clock.h"
#include "drivers/net/control.h"
#include "drivers/net/flow/steering.h"
#include "drivers/net/kernel/link.h"
#include "drivers/net/mp/mp.h"
#include "drivers/net/representor.h"
#include "drivers/net/rx/rxq.h"
#include "drivers/net/stats.h"
#include "drivers/net/tx/txq.h"

/* For a kernel too old to tell: what Linux's mlx5 driver allows on most adapters. */
#define USUAL_MAX_MTU 9978

MLXK_LOG_DEFINE("pmd.net.mlxk")

/* Passes over what does not exist, so it also undoes a probe that failed. */
static void release_port(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);

	rte_intr_instance_free(eth->intr_handle);
	eth->intr_handle = NULL;
	mlxk_clock_unmap(eth->data->port_id);
	mlxk_steering_destroy(port);
	mlxk_netdev_withdraw(&port->netdev);
	mlxk_link_restore(port);
	mlxk_devx_destroy(&port->counter_set);
	for (unsigned int i = 0; i < port->tis_count; i++)
		mlxk_devx_destroy(&port->tis[i]);
	mlxk_devx_destroy(&port->domain);
}

/* What an adapter's ports share exists from before the first of them until after the last. */
static void release_shared(struct mlxk_adapter *adapter)
{
	mlxk_devx_uar_free(&adapter->uar);
	rte_eth_switch_domain_free(adapter->switch_domain);
}

static int create_shared(struct mlxk_adapter *adapter)
{
	int err = rte_eth_switch_domain_alloc(&adapter->switch_domain);

	if (err)
		return MLXK_FAIL(err, adapter->device->name, "DPDK has no switch domain left");
	err = mlxk_dev_query_clock_mode(adapter->dev);
	if (!err)
		err = mlxk_devx_uar_alloc(adapter->dev, &adapter->uar);
	if (err)
		release_shared(adapter);
	return err;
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
	for (int direction = 0; direction < MLXK_DIRECTIONS; direction++)
		MLXK_FOREACH_QUEUE (struct mlxk_queue, queue, port, direction)
			mlxk_queue_release(queue);
	release_port(eth);
	mlxk_bus_lock();
	LIST_REMOVE(port, link);
	if (LIST_EMPTY(&port->adapter->ports)) {
		release_shared(port->adapter);
		mlxk_class_closed(port->adapter, MLXK_CLASS_ETH);
	}
	mlxk_bus_unlock();
	return err;
}

static void release_rx_queue(struct rte_eth_dev *eth, uint16_t index)
{
	mlxk_queue_release(eth->data->rx_queues[index]);
}

static int start_rx_queue(struct rte_eth_dev *eth, uint16_t index)
{
	return mlxk_queue_start(eth->data->rx_queues[index]);
}

static int stop_rx_queue(struct rte_eth_dev *eth, uint16_t index)
{
	return mlxk_queue_stop(eth->data->rx_queues[index]);
}

static void release_tx_queue(struct rte_eth_dev *eth, uint16_t index)
{
	mlxk_queue_release(eth->data->tx_queues[index]);
}

static int start_tx_queue(struct rte_eth_dev *eth, uint16_t index)
{
	return mlxk_queue_start(eth->data->tx_queues[index]);
}

static int stop_tx_queue(struct rte_eth_dev *eth, uint16_t index)
{
	return mlxk_queue_stop(eth->data->tx_queues[index]);
}

static const struct eth_dev_ops ops = {
	.dev_configure = mlxk_port_configure,
	.dev_start = mlxk_port_start,
	.dev_stop = stop_port,
	.dev_close = close_port,
	.mtu_set = mlxk_port_set_mtu,
	.mac_addr_set = mlxk_port_set_address,
	.representor_info_get = mlxk_representor_info,
	.udp_tunnel_port_add = mlxk_port_add_tunnel,
	.is_removed = mlxk_events_check_removal,
	.dev_infos_get = mlxk_port_info,
	.fw_version_get = mlxk_port_firmware,
	.read_clock = mlxk_port_read_clock,
	.link_update = mlxk_link_update,
	.dev_set_link_up = mlxk_link_set_up,
	.dev_set_link_down = mlxk_link_set_down,
	.flow_ctrl_get = mlxk_link_get_pause,
	.flow_ctrl_set = mlxk_link_set_pause,
	.get_module_info = mlxk_link_module_info,
	.get_module_eeprom = mlxk_link_module_eeprom,
	.stats_get = mlxk_stats_get,
	.stats_reset = mlxk_stats_reset,
	.xstats_get_names = mlxk_xstats_names,
	.xstats_get = mlxk_xstats_get,
	.xstats_reset = mlxk_xstats_reset,
	.rx_queue_setup = mlxk_rxq_setup,
	.rx_queue_release = release_rx_queue,
	.rx_queue_start = start_rx_queue,
	.rx_queue_stop = stop_rx_queue,
	.rx_queue_intr_enable = mlxk_rxq_interrupt_enable,
	.rx_queue_intr_disable = mlxk_rxq_interrupt_disable,
	.vlan_strip_queue_set = mlxk_rxq_strip_vlan,
	.tx_queue_setup = mlxk_txq_setup,
	.tx_queue_release = release_tx_queue,
	.tx_queue_start = start_tx_queue,
	.tx_queue_stop = stop_tx_queue,
	.tx_done_cleanup = mlxk_txq_cleanup,
	.set_queue_rate_limit = mlxk_rate_set,
	.rx_queue_avail_thresh_set = mlxk_threshold_set,
	.rx_queue_avail_thresh_query = mlxk_threshold_query,
	MLXK_RX_QUERY_OPS,
	MLXK_TX_QUERY_OPS,
	MLXK_STEERING_OPS,
};

static int attach_netdev(struct mlxk_port *port)
{
	struct rte_eth_dev_data *data = port->data;
	int err;

	port->netdev.subject = data->name;
	/* In switchdev mode the manager gets all that the FDB misses, whatever its address. */
	if (port->args.vf_netlink && !mlxk_port_is_in_switch(port))
		port->netdev.filter =
			port->adapter->is_virtual ? MLXK_NETDEV_VIRTUAL : MLXK_NETDEV_PHYSICAL;
	data->mac_addrs = rte_calloc("mlxk", MLXK_MAX_MAC_ADDRS, sizeof(*data->mac_addrs), 0);
	if (!data->mac_addrs)
		return MLXK_PORT_FAIL(-ENOMEM, port, "out of memory");
	err = mlxk_netdev_get_address(&port->netdev, data->mac_addrs);
	if (!err)
		err = mlxk_netdev_get_mtu(&port->netdev, &data->mtu);
	if (err)
		return MLXK_PORT_FAIL(err, port, "cannot read its network interface (%s)",
				      strerror(-err));
	/* A bond tells limits that its members do not have. */
	err = mlxk_netlink_get_mtu_limits(port->bond.members[0] ?: port->netdev.index,
					  &port->min_mtu, &port->max_mtu);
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

static int create_objects(struct mlxk_port *port)
{
	bool by_hash = true;
	int err = port->bond.count ? mlxk_dev_query_bond_hash(port->dev, &by_hash) : 0;

	/* An affinity would override the hash on later adapters (port_select_flow_table_bypass). */
	port->tis_count = by_hash ? 1 : port->bond.count;
	if (!err)
		err = mlxk_devx_domain_create(port->dev, &port->domain);
	for (unsigned int i = 0; !err && i < port->tis_count; i++)
		err = mlxk_port_suggest_net_raw(
			port,
			mlxk_devx_tis_create(&port->domain, by_hash ? 0 : i + 1, &port->tis[i]));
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

	if (!err)
		err = mlxk_clock_map(port, port->dev->command_fd);
	if (!err)
		err = create_objects(port);
	if (!err)
		err = mlxk_events_start(eth);
	if (err)
		return err;
	mlxk_send_registers[eth->data->port_id] = port->uar.send_register;
	eth->dev_ops = &ops;
	eth->rx_pkt_burst = rte_eth_pkt_burst_dummy;
	eth->tx_pkt_burst = rte_eth_pkt_burst_dummy;
	eth->tx_pkt_prepare = mlxk_tx_prepare;
	eth->rx_queue_count = mlxk_rxq_count;
	eth->rx_descriptor_status = mlxk_rxq_descriptor_status;
	eth->tx_descriptor_status = mlxk_txq_descriptor_status;
	return mlxk_mp_offer(port);
}

static struct mlxk_port *find_port(const struct mlxk_adapter *adapter,
				   const struct mlxk_port_plan *plan)
{
	struct mlxk_port *port;

	LIST_FOREACH (port, &adapter->ports, link)
		if (port->vport.verbs_port == plan->vport.verbs_port)
			break;
	return port;
}

/* The uplink may have been closed and probed again, while its representors stayed. */
static void join_switch(struct mlxk_port *port, const struct mlxk_port_plans *plans)
{
	const struct mlxk_port *uplink = find_port(port->adapter, plans->list) ?: port;
	struct mlxk_port *other;

	memcpy(port->switch_name, plans->list[0].name, sizeof(port->switch_name));
	if (mlxk_port_is_representor(port)) {
		port->data->dev_flags |= RTE_ETH_DEV_REPRESENTOR;
		port->data->backer_port_id = uplink->data->port_id;
		return;
	}
	port->bond = plans->own.bond;
	LIST_FOREACH (other, &port->adapter->ports, link)
		other->data->backer_port_id = port->data->port_id;
}

static int create_port(struct mlxk_adapter *adapter, const struct mlxk_net_args *args,
		       const struct mlxk_port_plans *plans, const struct mlxk_port_plan *plan)
{
	struct mlxk_port *port =
		rte_malloc_socket("mlxk", sizeof(*port), 0, adapter->device->numa_node) ?:
			rte_malloc("mlxk", sizeof(*port), 0);
	struct rte_eth_dev *eth = port ? rte_eth_dev_allocate(plan->name) : NULL;
	int err;

	if (!eth) {
		rte_free(port);
		return MLXK_FAIL(-ENOMEM, plan->name, "cannot create a port");
	}
	*port = (struct mlxk_port){
		.data = eth->data,
		.caps = adapter->dev->caps,
		.args = *args,
		.mr_table = adapter->mr_table,
		.adapter_name = adapter->name,
		.uar = adapter->uar.page,
		.netdev.index = plan->interface,
		.wire.index = plans->own.interface,
		.vport = plan->vport,
		.switch_domain = adapter->switch_domain,
		.min_mtu = RTE_ETHER_MIN_MTU,
		.max_mtu = USUAL_MAX_MTU,
		.adapter = adapter,
		.dev = adapter->dev,
	};
	mlxk_decoy_init(&port->decoy);
	memcpy(port->firmware, port->dev->attr.firmware, sizeof(port->firmware));
	/* This firmware loses the CRC of a VF's frames that the host's switch decapsulates. */
	if (port->caps.eth.decap_loses_fcs && args->decap && adapter->is_virtual)
		port->caps.eth.keep_fcs = false;
	if (args->mprq && !port->caps.striding_rq)
		MLXK_PORT_LOG(NOTICE, port, "mprq_en=1 is ignored: the adapter has no such queues");
	eth->device = adapter->device;
	eth->data->dev_private = port;
	eth->data->numa_node = adapter->device->numa_node;
	eth->data->dev_flags = RTE_ETH_DEV_INTR_LSC | RTE_ETH_DEV_INTR_RMV |
			       RTE_ETH_DEV_AUTOFILL_QUEUE_XSTATS | RTE_ETH_DEV_FLOW_OPS_THREAD_SAFE;
	eth->data->representor_id = plan->representor_id;
	join_switch(port, plans);
	eth->intr_handle = rte_intr_instance_alloc(RTE_INTR_INSTANCE_F_PRIVATE);
	err = eth->intr_handle ? open_port(eth) : -ENOMEM;
	if (err) {
		mlxk_events_stop(eth);
		release_port(eth);
		rte_eth_dev_release_port(eth);
		return err;
	}
	LIST_INSERT_HEAD(&adapter->ports, port, link);
	rte_eth_dev_probing_finish(eth);
	return 0;
}

/* Creates those that do not exist yet: all of them, or none. */
static int create_ports(struct mlxk_adapter *adapter, const struct mlxk_net_args *args,
			const struct mlxk_port_plans *plans)
{
	bool created[RTE_DIM(plans->list)] = { false }, any = false;
	int err = LIST_EMPTY(&adapter->ports) ? create_shared(adapter) : 0;

	if (err)
		return err;
	adapter->uplink = plans->own.uplink;
	adapter->is_bonded = plans->own.bond.count;
	for (unsigned int i = 0; !err && i < plans->count; i++) {
		if (!find_port(adapter, &plans->list[i])) {
			err = create_port(adapter, args, plans, &plans->list[i]);
			any |= created[i] = !err;
		}
	}
	if (!err)
		return any ? 0 : -EEXIST;
	if (!any && LIST_EMPTY(&adapter->ports))
		release_shared(adapter);
	for (unsigned int i = plans->count; i-- > 0;)
		if (created[i] && find_port(adapter, &plans->list[i]))
			rte_eth_dev_close(find_port(adapter, &plans->list[i])->data->port_id);
	return err;
}

static int check_switch_args(const struct mlxk_adapter *adapter, const struct mlxk_net_args *args)
{
	const struct mlxk_port *other = LIST_FIRST(&adapter->ports);

	if (args->esw && !args->match_vport)
		return MLXK_DECLINE(
			NULL, -ENOTSUP, adapter->device->name,
			"the device argument repr_matching_en=0 is not supported: a port's rules see only its own vport's frames; remove it, or use DPDK's mlx5 driver");
	if (!other || (!args->esw == !other->args.esw &&
		       !args->fdb_default_rule == !other->args.fdb_default_rule &&
		       !args->lacp_by_user == !other->args.lacp_by_user))
		return 0;
	return MLXK_FAIL(
		-EINVAL, adapter->device->name,
		"its ports share dv_esw_en, fdb_def_rule_en and lacp_by_user; give them as in its first probe");
}

static int probe(struct mlxk_adapter *adapter, const void *given)
{
	const struct mlxk_net_args *args = given;
	struct mlxk_port_plans plans = { .count = 0 };
	int err = mlxk_netdev_prepare();

	if (err)
		return MLXK_FAIL(err, adapter->device->name, "cannot open a socket (%s)",
				 strerror(-err));
	if (mlxk_is_secondary())
		return mlxk_secondary_probe(adapter, &mlxk_secondary_ops);
	if (mlxk_removal_check(adapter))
		return MLXK_FAIL(-ENODEV, adapter->device->name,
				 "it has failed; remove it before a probe");
	err = mlxk_dev_check_ethernet(adapter->dev, &plans.own);
	if (!err && args->vf_netlink)
		err = mlxk_dev_check_hypervisor(adapter->dev);
	if (!err)
		err = mlxk_clock_check(adapter->dev, args);
	if (!err)
		err = mlxk_plan_ports(adapter, args, &plans);
	if (!err && plans.own.uplink.verbs_port)
		err = check_switch_args(adapter, args);
	return err ? err : create_ports(adapter, args, &plans);
}

static int remove_port(uint16_t port_id)
{
	struct rte_eth_dev *eth = &rte_eth_devices[port_id];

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

static int remove_ports(struct mlxk_adapter *adapter)
{
	int first_err = 0;
	uint16_t port_id;

	if (mlxk_is_secondary())
		return mlxk_secondary_remove(adapter);
	RTE_ETH_FOREACH_DEV_OF (port_id, adapter->device) {
		int err = remove_port(port_id);

		first_err = first_err ? first_err : err;
	}
	return first_err;
}

static const struct mlxk_class eth_class = {
	.id = MLXK_CLASS_ETH,
	.args = mlxk_net_devargs,
	.args_bytes = sizeof(struct mlxk_net_args),
	.probes_again = true,
	.probe = probe,
	.remove = remove_ports,
};

RTE_INIT(register_class)
{
	mlxk_class_register(&eth_class);
}

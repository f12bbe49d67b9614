/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * ethdev's calls about addresses, modes and VLANs. It repeats them at each start, so one that
 * changes nothing must succeed with no privilege.
 */

#include "drivers/net/flow/state.h"
#include "drivers/net/rx/rxq.h"

/* The port also has to ask the adapter's switch, through the kernel. */
static int admit(struct mlxk_port *port, const struct mlxk_filter_settings *settings)
{
	struct mlxk_netdev *netdev = &port->netdev;
	int err =
		mlxk_netdev_filter_addresses(netdev, settings->addresses, settings->address_count);

	return err   ?:
		       mlxk_netdev_filter_modes(netdev, settings->promiscuous,
						settings->all_multicast);
}

/* Locks the port's steering, and returns its settings for `commit`. */
static struct mlxk_filter_settings begin(const struct rte_eth_dev *eth)
{
	return mlxk_steering_lock(eth)->filters.settings;
}

static int commit(const struct rte_eth_dev *eth, const struct mlxk_filter_settings *settings)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	int err = admit(port, settings);

	if (!err)
		err = mlxk_filters_apply(port->steering, settings);
	if (err)
		admit(port, &port->steering->filters.settings);
	mlxk_steering_unlock(port->steering);
	return err;
}

static int set_promiscuous(const struct rte_eth_dev *eth, bool on)
{
	struct mlxk_filter_settings settings = begin(eth);

	settings.promiscuous = on;
	return commit(eth, &settings);
}

int mlxk_promiscuous_enable(struct rte_eth_dev *eth)
{
	return set_promiscuous(eth, true);
}

int mlxk_promiscuous_disable(struct rte_eth_dev *eth)
{
	return set_promiscuous(eth, false);
}

static int set_all_multicast(const struct rte_eth_dev *eth, bool on)
{
	struct mlxk_filter_settings settings = begin(eth);

	settings.all_multicast = on;
	return commit(eth, &settings);
}

int mlxk_all_multicast_enable(struct rte_eth_dev *eth)
{
	return set_all_multicast(eth, true);
}

int mlxk_all_multicast_disable(struct rte_eth_dev *eth)
{
	return set_all_multicast(eth, false);
}

int mlxk_mac_add(struct rte_eth_dev *eth, struct rte_ether_addr *address, uint32_t index,
		 uint32_t pool __rte_unused)
{
	struct mlxk_filter_settings settings = begin(eth);

	settings.addresses[index] = *address;
	return commit(eth, &settings);
}

void mlxk_mac_remove(struct rte_eth_dev *eth, uint32_t index)
{
	struct mlxk_steering *steering = mlxk_steering_lock(eth);

	mlxk_filters_remove(steering, index);
	admit(steering->port, &steering->filters.settings);
	mlxk_steering_unlock(steering);
}

/* The kernel's interface keeps its own address, whose frames are the kernel's again. */
int mlxk_mac_set(struct rte_eth_dev *eth, struct rte_ether_addr *address)
{
	return mlxk_mac_add(eth, address, 0, 0);
}

int mlxk_multicast_list_set(struct rte_eth_dev *eth, struct rte_ether_addr *list, uint32_t count)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	struct mlxk_filter_settings settings;

	if (count > MLXK_MAX_MULTICAST)
		return MLXK_PORT_FAIL(
			-ENOSPC, port,
			"the multicast list takes at most %u addresses, not %u; turn all-multicast on",
			MLXK_MAX_MULTICAST, count);
	if (count && !list)
		return MLXK_PORT_FAIL(-EINVAL, port, "the multicast list is missing");
	for (uint32_t i = 0; i < count; i++)
		if (!rte_is_multicast_ether_addr(&list[i]))
			return MLXK_PORT_FAIL(-EINVAL, port,
					      RTE_ETHER_ADDR_PRT_FMT " is not a multicast address",
					      RTE_ETHER_ADDR_BYTES(&list[i]));
	settings = begin(eth);
	settings.address_count = MLXK_MAX_MAC_ADDRS;
	for (uint32_t i = 0; i < count; i++)
		settings.addresses[settings.address_count++] = list[i];
	return commit(eth, &settings);
}

int mlxk_vlan_filter_set(struct rte_eth_dev *eth, uint16_t id, int on)
{
	struct mlxk_filter_settings settings = begin(eth);

	settings.vlans[id / 64] &= ~RTE_BIT64(id % 64);
	settings.vlans[id / 64] |= on ? RTE_BIT64(id % 64) : 0;
	return commit(eth, &settings);
}

static int set_vlan_filter(const struct rte_eth_dev *eth, bool on)
{
	struct mlxk_filter_settings settings = begin(eth);

	settings.vlan_filter = on;
	return commit(eth, &settings);
}

/* ethdev has already changed the offloads, and changes them back after a failure. */
int mlxk_vlan_offload_set(struct rte_eth_dev *eth, int changed)
{
	const bool on = eth->data->dev_conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	int err = changed & RTE_ETH_VLAN_FILTER_MASK ? set_vlan_filter(eth, on) : 0;

	if (err || !(changed & RTE_ETH_VLAN_STRIP_MASK))
		return err;
	err = mlxk_rx_update_vlan_strip(mlxk_port_of(eth));
	if (err && changed & RTE_ETH_VLAN_FILTER_MASK)
		set_vlan_filter(eth, !on);
	return err;
}

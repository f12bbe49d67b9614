/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Asks the kernel to let the port's frames through the adapter's switch. What the kernel is told
 * outlives the process, so this remembers what to take back, and takes back only that.
 *
 * A physical function needs it too. It misses the groups that a VF has joined (esw_add_mc_addr() in
 * Linux's eswitch.c), and on a port of several PFs, the addresses that are not in the MPFS
 * (en_fs.c).
 */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "drivers/net/kernel/netdev.h"

static bool holds(const struct rte_ether_addr *list, unsigned int count,
		  const struct rte_ether_addr *address)
{
	for (unsigned int i = 0; i < count; i++)
		if (rte_is_same_ether_addr(&list[i], address))
			return true;
	return false;
}

static int warn(struct mlxk_netdev *netdev, int err)
{
	if (!netdev->warned)
		MLXK_LOG(
			WARNING, netdev->subject,
			"cannot add its addresses and modes to its interface (%s)%s; it needs them only if other functions share the port",
			strerror(-err), mlxk_netdev_cure(err));
	netdev->warned = true;
	return err;
}

static void withdraw(struct mlxk_netdev *netdev, unsigned int position)
{
	/* It fails only if the address, or the interface, has gone already. */
	mlxk_netlink_change_address(netdev->index, &netdev->added[position], false);
	netdev->added[position] = netdev->added[--netdev->added_count];
}

static int add_address(struct mlxk_netdev *netdev, const struct rte_ether_addr *address,
		       const struct rte_ether_addr *own)
{
	int err;

	if (rte_is_zero_ether_addr(address) || rte_is_broadcast_ether_addr(address) ||
	    rte_is_same_ether_addr(address, own) ||
	    holds(netdev->added, netdev->added_count, address))
		return 0;
	err = mlxk_netlink_change_address(netdev->index, address, true);
	if (!err)
		netdev->added[netdev->added_count++] = *address;
	if (!err || err == -EEXIST)
		return 0;
	if (netdev->filter == MLXK_NETDEV_PHYSICAL)
		return warn(netdev, err);
	return MLXK_FAIL(err, netdev->subject,
			 "cannot add " RTE_ETHER_ADDR_PRT_FMT " to the virtual function (%s)%s",
			 RTE_ETHER_ADDR_BYTES(address), strerror(-err), mlxk_netdev_cure(err));
}

int mlxk_netdev_filter_addresses(struct mlxk_netdev *netdev, const struct rte_ether_addr *addresses,
				 unsigned int count)
{
	unsigned int before = netdev->added_count;
	struct rte_ether_addr own = { { 0 } }, *room;
	int err = 0;

	if (netdev->filter == MLXK_NETDEV_LEFT_ALONE)
		return 0;
	if (count) {
		room = reallocarray(netdev->added, before + count, sizeof(*room));
		if (!room)
			return -ENOMEM;
		netdev->added = room;
		err = mlxk_netdev_get_address(netdev, &own);
	}
	for (unsigned int i = 0; !err && i < count; i++)
		err = add_address(netdev, &addresses[i], &own);
	if (netdev->filter == MLXK_NETDEV_PHYSICAL)
		err = 0;
	for (unsigned int i = netdev->added_count; i-- > 0;)
		if (err ? i >= before : !holds(addresses, count, &netdev->added[i]))
			withdraw(netdev, i);
	return err;
}

static int set_mode(struct mlxk_netdev *netdev, unsigned int flag, bool on)
{
	unsigned int flags;
	int err;

	if (netdev->filter == MLXK_NETDEV_LEFT_ALONE || (!on && !(netdev->raised_flags & flag)))
		return 0;
	err = mlxk_netdev_get_flags(netdev, &flags);
	if (!err && on && flags & flag)
		return 0;
	if (!err)
		err = mlxk_netdev_set_flag(netdev, flag, on);
	if (!err)
		netdev->raised_flags =
			on ? netdev->raised_flags | flag : netdev->raised_flags & ~flag;
	if (!err || (err == -ENODEV && !on))
		return 0;
	if (netdev->filter == MLXK_NETDEV_PHYSICAL) {
		warn(netdev, err);
		return 0;
	}
	return MLXK_FAIL(err, netdev->subject,
			 "cannot turn the virtual function's %s mode %s (%s)%s",
			 flag == IFF_PROMISC ? "promiscuous" : "all-multicast", on ? "on" : "off",
			 strerror(-err), mlxk_netdev_cure(err));
}

int mlxk_netdev_filter_modes(struct mlxk_netdev *netdev, bool promiscuous, bool all_multicast)
{
	/* The switch gives a physical function the unicast that is no VF's, unasked. */
	if (netdev->filter == MLXK_NETDEV_PHYSICAL)
		return set_mode(netdev, IFF_ALLMULTI, promiscuous || all_multicast);
	return set_mode(netdev, IFF_PROMISC, promiscuous) ?:
		       set_mode(netdev, IFF_ALLMULTI, all_multicast);
}

void mlxk_netdev_withdraw(struct mlxk_netdev *netdev)
{
	mlxk_netdev_filter_modes(netdev, false, false);
	mlxk_netdev_filter_addresses(netdev, NULL, 0);
	free(netdev->added);
	netdev->added = NULL;
}

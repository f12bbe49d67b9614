/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads and changes the kernel's network interface by ioctl. */

#include "drivers/net/kernel/netdev.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <linux/sockios.h>

static int ioctl_socket = -1;

int mlxk_netdev_prepare(void)
{
	if (ioctl_socket < 0)
		ioctl_socket = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	return ioctl_socket < 0 ? -errno : 0;
}

static int request(const struct mlxk_netdev *netdev, unsigned long command, struct ifreq *ifr)
{
	/* Not if_indextoname(), which opens a socket of its own. */
	struct ifreq named = { .ifr_ifindex = (int)netdev->index };

	if (ioctl(ioctl_socket, SIOCGIFNAME, &named))
		return -errno;
	memcpy(ifr->ifr_name, named.ifr_name, sizeof(ifr->ifr_name));
	return ioctl(ioctl_socket, command, ifr) ? -errno : 0;
}

int mlxk_netdev_get_address(const struct mlxk_netdev *netdev, struct rte_ether_addr *address)
{
	struct ifreq ifr = { 0 };
	int err = request(netdev, SIOCGIFHWADDR, &ifr);

	if (!err)
		memcpy(address, ifr.ifr_hwaddr.sa_data, sizeof(*address));
	return err;
}

int mlxk_netdev_get_mtu(const struct mlxk_netdev *netdev, uint16_t *mtu)
{
	struct ifreq ifr = { 0 };
	int err = request(netdev, SIOCGIFMTU, &ifr);

	if (!err)
		*mtu = ifr.ifr_mtu;
	return err;
}

int mlxk_netdev_set_mtu(const struct mlxk_netdev *netdev, uint16_t mtu)
{
	struct ifreq ifr = { .ifr_mtu = mtu };

	return request(netdev, SIOCSIFMTU, &ifr);
}

int mlxk_netdev_get_flags(const struct mlxk_netdev *netdev, unsigned int *flags)
{
	struct ifreq ifr = { 0 };
	int err = request(netdev, SIOCGIFFLAGS, &ifr);

	*flags = (uint16_t)ifr.ifr_flags;
	return err;
}

int mlxk_netdev_set_flag(const struct mlxk_netdev *netdev, unsigned int flag, bool on)
{
	struct ifreq ifr = { 0 };
	int err = request(netdev, SIOCGIFFLAGS, &ifr);

	if (err || !!(ifr.ifr_flags & flag) == on)
		return err;
	ifr.ifr_flags = (short)(ifr.ifr_flags ^ flag);
	return request(netdev, SIOCSIFFLAGS, &ifr);
}

int mlxk_netdev_ethtool(const struct mlxk_netdev *netdev, void *command)
{
	struct ifreq ifr = { .ifr_data = command };

	return request(netdev, SIOCETHTOOL, &ifr);
}

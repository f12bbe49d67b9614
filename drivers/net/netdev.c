/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads and changes the kernel's network interface by ioctl. */

#include "drivers/net/netdev.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/ethtool.h>
#include <linux/sockios.h>

int mlxk_netdev_find(const char *verbs_name, struct mlxk_netdev *netdev)
{
	const struct dirent *entry;
	char path[PATH_MAX];
	DIR *folder;

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/device/net", verbs_name);
	folder = opendir(path);
	if (!folder)
		return -ENODEV;
	netdev->index = 0;
	while (!netdev->index && (entry = readdir(folder)))
		if (entry->d_name[0] != '.')
			netdev->index = if_nametoindex(entry->d_name);
	closedir(folder);
	return netdev->index ? 0 : -ENODEV;
}

static int request(const struct mlxk_netdev *netdev, unsigned long command, struct ifreq *ifr)
{
	int fd, err;

	if (!if_indextoname(netdev->index, ifr->ifr_name))
		return -ENODEV;
	fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	err = ioctl(fd, command, ifr) ? -errno : 0;
	close(fd);
	return err;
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
	uint16_t present;
	int err = mlxk_netdev_get_mtu(netdev, &present);

	return err || present == mtu ? err : request(netdev, SIOCSIFMTU, &ifr);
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

int mlxk_netdev_get_link(const struct mlxk_netdev *netdev, struct mlxk_netdev_link *link)
{
	union {
		struct ethtool_link_settings settings;
		uint32_t room[sizeof(struct ethtool_link_settings) / 4 + 3 * (size_t)SCHAR_MAX];
	} query = { .room = { ETHTOOL_GLINKSETTINGS } };
	struct ifreq ifr = { 0 };
	int err = request(netdev, SIOCGIFFLAGS, &ifr);

	if (err)
		return err;
	*link = (struct mlxk_netdev_link){
		.up = (ifr.ifr_flags & IFF_UP) && (ifr.ifr_flags & IFF_RUNNING),
	};
	/* The first answer gives only the size of the masks, negated. */
	ifr.ifr_data = (void *)&query;
	if (request(netdev, SIOCETHTOOL, &ifr))
		return 0;
	query.settings.link_mode_masks_nwords = (int8_t)-query.settings.link_mode_masks_nwords;
	if (request(netdev, SIOCETHTOOL, &ifr))
		return 0;
	link->mbps = query.settings.speed == (uint32_t)SPEED_UNKNOWN ? 0 : query.settings.speed;
	link->full_duplex = query.settings.duplex == DUPLEX_FULL;
	link->autonegotiated = query.settings.autoneg == AUTONEG_ENABLE;
	return 0;
}

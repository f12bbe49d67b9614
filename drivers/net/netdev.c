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

#include <linux/sockios.h>

/* In switchdev mode a function also has an interface for each that it represents: pf0vf1, c1pf0. */
static bool is_representor(const char *folder, const char *interface)
{
	char path[2 * PATH_MAX], name[IFNAMSIZ] = "";
	FILE *file;
	bool found;

	snprintf(path, sizeof(path), "%s/%s/phys_port_name", folder, interface);
	file = fopen(path, "re");
	if (!file)
		return false;
	found = fgets(name, sizeof(name), file) && strstr(name, "pf");
	fclose(file);
	return found;
}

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
		if (entry->d_name[0] != '.' && !is_representor(path, entry->d_name))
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

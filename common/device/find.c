/* SPDX-License-Identifier: BSD-3-Clause */
/* Matches verbs devices to PCI addresses, and says why an address has none. */

#include "common/device/find.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/log.h"

/* The last part of where the link `folder`/`link` points. */
static int link_name(const char *folder, const char *link, char *name, size_t size)
{
	char path[PATH_MAX], target[PATH_MAX];
	ssize_t length;

	snprintf(path, sizeof(path), "%s/%s", folder, link);
	length = readlink(path, target, sizeof(target) - 1);
	if (length < 0)
		return -errno;
	target[length] = '\0';
	return (size_t)snprintf(name, size, "%s", basename(target)) < size ? 0 : -ENAMETOOLONG;
}

int mlxk_dev_address_of(const struct mlxk_glue_device *info, char *address, size_t size)
{
	return link_name(info->sysfs_path, "device", address, size);
}

int mlxk_dev_socket_of(const struct mlxk_glue_device *info)
{
	char path[PATH_MAX], text[16];
	int socket = -1;
	FILE *file;

	snprintf(path, sizeof(path), "%s/device/numa_node", info->sysfs_path);
	file = fopen(path, "re");
	if (!file)
		return -1;
	if (fgets(text, sizeof(text), file))
		socket = (int)strtol(text, NULL, 10);
	fclose(file);
	return socket;
}

struct ibv_device *mlxk_dev_find(const struct mlxk_glue *glue, struct ibv_device **list,
				 const char *name)
{
	for (; *list; list++) {
		struct mlxk_glue_device info;
		char address[NAME_MAX];

		glue->device_describe(*list, &info);
		if (!info.supported)
			continue;
		if (strcmp(info.name, name) == 0)
			return *list;
		if (mlxk_dev_address_of(&info, address, sizeof(address)) == 0 &&
		    strcasecmp(address, name) == 0)
			return *list;
	}
	return NULL;
}

static bool is_bound_to_mlx4(const char *folder)
{
	char driver[NAME_MAX];

	return link_name(folder, "driver", driver, sizeof(driver)) == 0 &&
	       strcmp(driver, "mlx4_core") == 0;
}

int mlxk_dev_explain_absence(const char *name)
{
	char folder[NAME_MAX], driver[NAME_MAX];
	bool older;

	snprintf(folder, sizeof(folder), "/sys/class/infiniband/%s/device", name);
	older = is_bound_to_mlx4(folder);
	snprintf(folder, sizeof(folder), "/sys/bus/pci/devices/%s", name);
	if (older || is_bound_to_mlx4(folder))
		return MLXK_FAIL(
			-ENODEV, name,
			"it is a ConnectX-3 or older, for which mlxkit has only <mlxk/direct_cq.h>");
	if (access(folder, F_OK))
		return MLXK_FAIL(-ENODEV, name,
				 "there is no such adapter; list them with: lspci -D -d 15b3:");
	if (link_name(folder, "driver", driver, sizeof(driver)))
		strcpy(driver, "no driver");
	if (strcmp(driver, "mlx5_core") != 0)
		return MLXK_FAIL(
			-ENODEV, name,
			"it is bound to %s, but mlxkit works through the kernel's driver; run: dpdk-devbind.py -b mlx5_core %s",
			driver, name);
	return MLXK_FAIL(
		-ENODEV, name,
		"it has no verbs device; run: modprobe -a ib_uverbs mlx5_ib (in a container, pass /dev/infiniband)");
}

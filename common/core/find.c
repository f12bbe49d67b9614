/* SPDX-License-Identifier: BSD-3-Clause */
/* Matches verbs devices to PCI addresses. */

#include "common/core/find.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/core/sysfs.h"

int mlxk_dev_address_of(const struct mlxk_glue_device *info, char *address, size_t size)
{
	char name[MLXK_SYSFS_NAME_BYTES];

	mlxk_sysfs_link(info->sysfs_path, "device", name);
	if (!name[0])
		return -ENOENT;
	return (size_t)snprintf(address, size, "%s", name) < size ? 0 : -ENAMETOOLONG;
}

int mlxk_dev_socket_of(const struct mlxk_glue_device *info)
{
	char line[MLXK_SYSFS_NAME_BYTES];

	mlxk_sysfs_line(info->sysfs_path, "device/numa_node", line);
	return line[0] ? (int)strtol(line, NULL, 10) : -1;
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

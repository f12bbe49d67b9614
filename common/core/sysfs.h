/* SPDX-License-Identifier: BSD-3-Clause */
/* What sysfs says of a PCI function or a subfunction. None of it needs rdma-core or any right. */
#ifndef MLXK_CORE_SYSFS_H
#define MLXK_CORE_SYSFS_H

#include <limits.h>
#include <string.h>

#include "glue/glue.h"

#define MLXK_VENDOR_ID 0x15b3
#define MLXK_SYSFS_PCI "/sys/bus/pci/devices"
#define MLXK_SYSFS_AUXILIARY "/sys/bus/auxiliary/devices"
#define MLXK_SF_DRIVER "mlx5_core.sf"
#define MLXK_SYSFS_NET "/sys/class/net"
#define MLXK_SYSFS_NAME_BYTES (NAME_MAX + 1)

/* A name is empty if the function has no such thing, or none in this network namespace. */
struct mlxk_dev_sysfs {
	bool is_adapter; /* A network function of our vendor. Bridges and the like are not. */
	bool is_mlx4;
	bool is_virtual;
	uint16_t device_id;
	const char *model; /* NULL for an id that mlxkit does not know. */
	char address[MLXK_SYSFS_NAME_BYTES];
	char physical[MLXK_SYSFS_NAME_BYTES]; /* A virtual machine does not show a VF's. */
	char driver[MLXK_SYSFS_NAME_BYTES];
	char verbs[MLXK_SYSFS_NAME_BYTES];
	char node[MLXK_SYSFS_NAME_BYTES]; /* In /dev/infiniband. */
	char firmware[MLXK_SYSFS_NAME_BYTES];
	char interface[MLXK_SYSFS_NAME_BYTES];
	char bond[MLXK_SYSFS_NAME_BYTES]; /* The kernel's bond of which that is a member. */
};

static inline bool mlxk_is_subfunction(const char *name)
{
	return strncmp(name, MLXK_SF_DRIVER ".", strlen(MLXK_SF_DRIVER ".")) == 0;
}

/* The NUMA node of a PCI address or a subfunction, or -1. */
int mlxk_dev_socket_of(const char *address);

/* `name` is a PCI address, a subfunction or a verbs name. False if there is no such device. */
bool mlxk_dev_read_sysfs(const char *name, struct mlxk_dev_sysfs *function);

/* A verbs device's PCI address, in `address` of `size` bytes. */
int mlxk_dev_address_of(const struct mlxk_glue_device *info, char *address, size_t size);

/* The last part of where the link `folder`/`link` points, or the first line of a file, or "". */
void mlxk_sysfs_link(const char *folder, const char *link, char name[MLXK_SYSFS_NAME_BYTES]);
void mlxk_sysfs_line(const char *folder, const char *file, char line[MLXK_SYSFS_NAME_BYTES]);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds an adapter among rdma-core's devices, through sysfs. */
#ifndef MLXK_CORE_FIND_H
#define MLXK_CORE_FIND_H

#include "glue/glue.h"

/* The device of `list` with that PCI address or verbs name, if `glue` can drive it. */
struct ibv_device *mlxk_dev_find(const struct mlxk_glue *glue, struct ibv_device **list,
				 const char *name);

/* The device's PCI address, in `address` of `size` bytes. */
int mlxk_dev_address_of(const struct mlxk_glue_device *info, char *address, size_t size);

/* The device's NUMA node, or -1. */
int mlxk_dev_socket_of(const struct mlxk_glue_device *info);

#endif

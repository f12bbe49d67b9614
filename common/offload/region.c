/* SPDX-License-Identifier: BSD-3-Clause */
/* Registers a program's own memory. */

#include <stdlib.h>

#include <mlxk/region.h>

#include "common/core/diagnosis.h"
#include "common/offload/device.h"

struct mlxk_region {
	struct mlxk_device *dev;
	struct mlxk_glue_mr mr;
};

int mlxk_region_register(struct mlxk_device *device, void *start, size_t length,
			 enum mlxk_access access, struct mlxk_region **registered)
{
	unsigned int rights = MLXK_GLUE_REMOTE_READ;
	struct mlxk_region *region;
	int err;

	if (!length || length > UINTPTR_MAX - (uintptr_t)start)
		return MLXK_FAIL(-EINVAL, device->name,
				 "invalid memory range: address %p, length %zu", start, length);
	if (access == MLXK_ACCESS_READ_WRITE)
		rights |= MLXK_GLUE_LOCAL_WRITE | MLXK_GLUE_REMOTE_WRITE;
	else if (access != MLXK_ACCESS_READ_ONLY)
		return MLXK_FAIL(-EINVAL, device->name, "invalid access mode %d", access);
	if (device->offload.relaxed_order_only)
		rights |= MLXK_GLUE_RELAXED_ORDERING;
	region = malloc(sizeof(*region));
	if (!region)
		return -ENOMEM;
	err = device->glue->mr_register(device->pd, start, length, rights, &region->mr);
	if (err) {
		free(region);
		return mlxk_dev_explain_pinning(device->name, length, err);
	}
	region->dev = device;
	mlxk_offload_hold(device);
	*registered = region;
	return 0;
}

int mlxk_region_deregister(struct mlxk_region *region)
{
	int err;

	if (!region)
		return 0;
	err = region->dev->glue->mr_deregister(region->mr.handle);
	if (err && !mlxk_dev_has_gone(region->dev))
		return MLXK_FAIL(err, region->dev->name, "cannot deregister a region (%s)",
				 strerror(-err));
	mlxk_offload_drop(region->dev);
	free(region);
	return 0;
}

uint32_t mlxk_region_local_key(const struct mlxk_region *region)
{
	return region->mr.lkey;
}

uint32_t mlxk_region_remote_key(const struct mlxk_region *region)
{
	return region->mr.rkey;
}

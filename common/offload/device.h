/* SPDX-License-Identifier: BSD-3-Clause */
/* How the offload library's objects find and hold their device. */
#ifndef MLXK_OFFLOAD_DEVICE_H
#define MLXK_OFFLOAD_DEVICE_H

#include <errno.h>
#include <string.h>

#include "common/offload/engines.h"

/* Each object holds its device open. */
void mlxk_offload_hold(struct mlxk_device *dev);
void mlxk_offload_drop(struct mlxk_device *dev);

/* All mlx5 adapters. The caller frees the array. */
int mlxk_offload_list(struct mlxk_device_id **ids, size_t *count);

/* The devices that are adopted now, for which `wanted` is true: holds up to `room`, counts all. */
size_t mlxk_offload_hold_adopted(bool (*wanted)(const struct mlxk_device *dev),
				 struct mlxk_device **held, size_t room);

/* Whether `name` is either name of the adapter. */
bool mlxk_offload_is_named(const struct mlxk_device_id *id, const char *name);

/* Copies a caller's attributes, which may be of an older or a newer release, into ours. */
static inline int mlxk_attr_read(void *ours, size_t our_size, const void *theirs, size_t their_size)
{
	if (!theirs)
		return -EINVAL;
	for (size_t at = our_size; at < their_size; at++)
		if (((const uint8_t *)theirs)[at])
			return -ENOTSUP;
	memset(ours, 0, our_size);
	memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
	return 0;
}

#endif

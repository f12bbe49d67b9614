/* SPDX-License-Identifier: BSD-3-Clause */
/* A device, as the offload library's objects and the class drivers use it. */
#ifndef MLXK_OFFLOAD_DEVICE_H
#define MLXK_OFFLOAD_DEVICE_H

#include <errno.h>
#include <string.h>

#include "common/core/device.h"

/*
 * Fills dev->offload's capabilities, once. A driver calls it on its own device, which it may then
 * pass to the public functions, except mlxk_device_close() and those of <mlxk/key.h>.
 */
int mlxk_offload_prepare(struct mlxk_device *dev);

/* 0, or -ENOTSUP with the cure. A driver's probe asks, so as not to offer what cannot work. */
int mlxk_offload_check_loopback(const struct mlxk_device *dev);

/* Each object holds its device open. */
void mlxk_offload_hold(struct mlxk_device *dev);
void mlxk_offload_drop(struct mlxk_device *dev);

/* Holds each device that a new key belongs on. The caller drops them, and frees the array. */
int mlxk_offload_hold_crypto_devices(struct mlxk_device ***devices, size_t *count);

/* The devices that are adopted now, for which `wanted` is true: holds up to `room`, counts all. */
size_t mlxk_offload_hold_adopted(bool (*wanted)(const struct mlxk_device *dev),
				 struct mlxk_device **held, size_t room);

/* Whether `name` is either name of the adapter. */
bool mlxk_offload_is_named(const struct mlxk_device_id *id, const char *name);
void mlxk_offload_identify(const struct mlxk_glue_device *info, struct mlxk_device_id *id);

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

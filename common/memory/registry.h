/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The registered regions of each device, in the primary process. Any thread may call these.
 *
 * A region pins pages, not addresses. When part of it is freed, that part leaves the table at
 * once, but the region stays until all of it has gone: posted WQEs may still carry its key.
 */
#ifndef MLXK_MEMORY_REGISTRY_H
#define MLXK_MEMORY_REGISTRY_H

#include "common/device/device.h"
#include "common/memory/keys.h"

int mlxk_mem_create(struct mlxk_device *dev, struct mlxk_mem **mem);
void mlxk_mem_destroy(struct mlxk_mem *mem);

/* For an adapter that has gone. Every queue finds its cached range out of date, in any process. */
void mlxk_mem_abandon(struct mlxk_mem *mem);

/* Registers a range for `owner`, any pointer or NULL, unless it has one that holds this. */
int mlxk_mem_add(struct mlxk_mem *mem, uintptr_t start, size_t bytes, const void *owner);

/* Says that the range is no longer that memory. -ENOENT if none of it was registered. */
int mlxk_mem_forget(struct mlxk_mem *mem, uintptr_t start, size_t bytes);

/* The same on every device, for a range and for all that one owner added. */
void mlxk_mem_forget_everywhere(uintptr_t start, size_t bytes);
void mlxk_mem_forget_owner(const void *owner);

#endif

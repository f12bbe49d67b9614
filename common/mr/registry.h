/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The registered regions of each device, in the primary process. Any thread may call these.
 *
 * A region pins pages, not addresses. When part of it is freed, that part leaves the table at
 * once, but the region stays until all of it has gone: posted WQEs may still carry its key.
 *
 * Nobody says when a heap buffer is no longer sent, so its region is *evictable*. As locked memory
 * runs low, such regions are *retired*: they leave the table, and come back when asked for. At a
 * shortage, those that nobody has asked for during MLXK_MR_GRACE_MS are deregistered.
 */
#ifndef MLXK_MR_REGISTRY_H
#define MLXK_MR_REGISTRY_H

#include "common/core/device.h"
#include "common/mr/cache.h"

/* As long as a Tx queue that stops gives its last WQEs. */
#define MLXK_MR_GRACE_MS 100

struct mlxk_mr_request {
	uintptr_t start;
	uintptr_t end;
	const void *owner; /* Any pointer, or NULL. */
	/* NULL, or a word that becomes 0 when the memory goes. The registry writes a stamp there.
	 */
	volatile uint32_t *stamp_at;
	bool check_each_burst; /* That word is the only sign. */
	bool evictable; /* With an owner, only once that is forgotten. */
	bool tentative; /* The caller has another way, so a failure is neither logged nor cured. */
	bool may_wait; /* For room. Not in a burst, whose own WQEs would wait too. */
};

int mlxk_mr_table_create(struct mlxk_device *dev, struct mlxk_mr_table **mr_table);
void mlxk_mr_table_destroy(struct mlxk_mr_table *mr_table);

/* For an adapter that has gone. Every queue finds its cached range out of date, in any process. */
void mlxk_mr_abandon(struct mlxk_mr_table *mr_table);

/* Registers a range, unless its owner has one that holds it. */
int mlxk_mr_register(struct mlxk_mr_table *mr_table, const struct mlxk_mr_request *request);

/* The same, outside a burst, for memory that stays until it is forgotten. */
int mlxk_mr_add(struct mlxk_mr_table *mr_table, uintptr_t start, size_t bytes, const void *owner);

/* How many bytes, a power of two, are worth pinning around a heap buffer. */
size_t mlxk_mr_window(void);

/* Outside a burst, after Linux refused to pin `bytes`. True if it is worth asking again. */
bool mlxk_mr_make_room(size_t bytes);

/* Says that the range is no longer that memory. -ENOENT if none of it was registered. */
int mlxk_mr_forget(struct mlxk_mr_table *mr_table, uintptr_t start, size_t bytes);

/* The same on every device, for a range and for all that one owner added. */
void mlxk_mr_forget_everywhere(uintptr_t start, size_t bytes);
void mlxk_mr_forget_owner(const void *owner);

/* The same for each range whose stamp has gone. Registering does this too. */
void mlxk_mr_forget_stale(void);

#endif

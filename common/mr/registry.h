/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Registers memory regions (MRs) and keeps each device's MR table. Any thread of the process that
 * opened the device may call these.
 *
 * An MR lasts until its memory is freed or its owner forgets it, never less: nothing tells when
 * the last WQE that carries its lkey has completed. When only part of it is freed, that part
 * leaves the table at once, and the MR is deregistered with its last part.
 */
#ifndef MLXK_MR_REGISTRY_H
#define MLXK_MR_REGISTRY_H

#include "common/core/device.h"
#include "common/mr/cache.h"

struct mlxk_mr_request {
	uintptr_t start;
	uintptr_t end;
	const void *owner; /* Any pointer, or NULL. */
	/* NULL, or a word that becomes 0 when the memory is freed. A stamp is written there. */
	volatile uint32_t *stamp_at;
	bool check_each_burst; /* No event comes when that word is zeroed. */
	bool tentative; /* The caller has a fallback, so a failure is not logged. */
};

int mlxk_mr_table_create(struct mlxk_device *dev, struct mlxk_mr_table **mr_table);
void mlxk_mr_table_destroy(struct mlxk_mr_table *mr_table);

/* For an adapter that has gone. Every queue finds its cached range out of date, in any process. */
void mlxk_mr_abandon(struct mlxk_mr_table *mr_table);

/* Registers a range, unless its owner has one that holds it. */
int mlxk_mr_register(struct mlxk_mr_table *mr_table, const struct mlxk_mr_request *request);

/* The same, for memory that stays until it is forgotten. */
int mlxk_mr_add(struct mlxk_mr_table *mr_table, uintptr_t start, size_t bytes, const void *owner);

/* How many bytes, a power of two, are worth pinning around a heap buffer. */
size_t mlxk_mr_window(void);

/* Gives the table a new version, with the same ranges, if it has any. */
void mlxk_mr_republish(struct mlxk_mr_table *mr_table);

/* Takes a range out of the table. -ENOENT if none of it was registered. */
int mlxk_mr_forget(struct mlxk_mr_table *mr_table, uintptr_t start, size_t bytes);

/* The same on every device. */
void mlxk_mr_forget_everywhere(uintptr_t start, size_t bytes);

/* The same for all that `owner` added, if not NULL, and for each range whose stamp is zeroed. */
void mlxk_mr_forget_owner(const void *owner);
#define mlxk_mr_forget_stale() mlxk_mr_forget_owner(NULL)

#endif

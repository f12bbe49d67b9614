/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An rte_flow group in the firmware's tables, which keep any order and hold millions of entries.
 *
 * A firmware table cannot grow, nor a range of indexes move. So jumps lead to a `door`, a table
 * whose one entry leads on to the `body`. When the body has no room where an entry belongs, a new
 * body is filled, and the door turned to it in one step.
 */
#ifndef MLXK_NET_FLOW_GROUP_H
#define MLXK_NET_FLOW_GROUP_H

#include "drivers/net/flow/table.h"

struct mlxk_group {
	struct mlxk_table table;
	LIST_ENTRY(mlxk_group) link;
	uint32_t number;
	uint32_t users;
	struct mlxk_devx_object door, door_group, door_entry;
	struct mlxk_devx_object body;
	uint32_t capacity;
	TAILQ_HEAD(mlxk_spans, mlxk_span) spans; /* By level, and so by index. */
	void *span_index; /* The newest span of each level and mask, for tsearch(). */
};

/* How many groups the adapter's levels of tables are enough for. 0 if it has only the root. */
uint32_t mlxk_group_limit(const struct mlxk_steering *steering);

/* Finds or creates a group, and holds it. -ENOTSUP: the firmware allows only the root table. */
int mlxk_group_get(struct mlxk_steering *steering, uint32_t number, struct mlxk_group **result);

/* Lets go of a group, if there is one, and clears the pointer. */
void mlxk_group_put(struct mlxk_group **held);

#endif

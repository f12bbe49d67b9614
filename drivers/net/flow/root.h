/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The root table, which Linux keeps and searches before its own interface's rules. A frame that
 * matches nothing here stays the kernel's. It needs only CAP_NET_RAW, but keeps little order:
 *
 * - It has 16 levels of 65536 entries. Inside a level, the order of different masks is chance.
 * - An entry that names a multicast destination goes to one more level, after all the others.
 */
#ifndef MLXK_NET_FLOW_ROOT_H
#define MLXK_NET_FLOW_ROOT_H

#include "drivers/net/flow/table.h"

/* Each priority takes one level for each rank. The filters come after the rules' priorities. */
#define MLXK_RANKS 3
#define MLXK_ROOT_PRIORITIES 4
#define MLXK_ROOT_FILTER_PRIORITY MLXK_ROOT_PRIORITIES

struct mlxk_root {
	struct mlxk_table table;
	void *matchers; /* For tsearch(). */
	uint32_t full_levels; /* A bit each. */
	bool spilled;
};

void mlxk_root_init(struct mlxk_root *root, struct mlxk_steering *steering);

/* With `any_rank`, an entry whose level is full takes another of the same priority. */
int mlxk_root_add(struct mlxk_root *root, unsigned int priority, unsigned int rank, bool any_rank,
		  const struct mlxk_match *match, const struct mlxk_devx_flow_action *action,
		  struct mlxk_entry **list);

#endif

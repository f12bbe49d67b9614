/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A table of entries, each a match and an action. The lowest level that matches wins. root.c keeps
 * a table in the kernel's care, and group.c one in the firmware's.
 *
 * Entries of equal level and match are twins. The kernel would copy a frame to each, and the
 * firmware refuse them, so only the oldest is on the adapter: it leads, and the others wait.
 */
#ifndef MLXK_NET_FLOW_TABLE_H
#define MLXK_NET_FLOW_TABLE_H

#include <sys/queue.h>

#include "drivers/net/flow/match.h"

struct mlxk_steering;
struct mlxk_table;

/* Where an entry is on the adapter. */
struct mlxk_seat {
	bool taken;
	union {
		struct {
			struct mlxk_matcher *matcher;
			struct ibv_flow *flow;
		};
		struct {
			struct mlxk_span *span;
			struct mlxk_devx_object object;
		};
	};
};

struct mlxk_entry {
	uint64_t level;
	const struct mlxk_match *match;
	struct mlxk_devx_flow_action action;
	struct mlxk_table *table;
	struct mlxk_entry *older, *newer; /* A ring of twins. */
	bool leads;
	LIST_ENTRY(mlxk_entry) link; /* While it leads. */
	struct mlxk_seat seat;
	struct mlxk_entry *next; /* In its owner's list. */
};

struct mlxk_table {
	/* Fills entry->seat, or fails and leaves nothing behind. */
	int (*install)(struct mlxk_table *table, struct mlxk_entry *entry);
	void (*uninstall)(struct mlxk_table *table, struct mlxk_entry *entry);
	struct mlxk_steering *steering;
	void *index; /* The leaders, for tsearch(). */
	LIST_HEAD(, mlxk_entry) leaders;
	bool unsettled; /* A twin could not take over from the one that left. */
};

bool mlxk_table_has(const struct mlxk_table *table, uint64_t level, const struct mlxk_match *match);

/* Puts the new entry at the head of `list`. */
int mlxk_table_add(struct mlxk_table *table, uint64_t level, const struct mlxk_match *match,
		   const struct mlxk_devx_flow_action *action, struct mlxk_entry **list);

/* Removes each entry of a list from its table, and empties the list. */
void mlxk_table_remove(struct mlxk_entry **list);

/* Tries again to install the twins that could not take over. */
void mlxk_table_settle(struct mlxk_table *table);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Tables, matchers and entries, which table.c keeps and a backend puts on the adapter.
 *
 * In a table, the entry of the lowest level that matches wins. Entries of equal level and match are
 * duplicates. The kernel would copy a frame to each (add_rule_fg in Linux's fs_core.c), and the
 * firmware refuse them. So a backend gets only the oldest, the active entry; the others wait.
 */
#ifndef MLXK_NET_FLOW_BACKEND_H
#define MLXK_NET_FLOW_BACKEND_H

#include "drivers/net/flow/domain.h"

struct mlxk_table {
	const struct mlxk_backend *backend;
	struct mlxk_domain *domain;
	LIST_ENTRY(mlxk_table) link;
	uint32_t group;
	uint32_t users;
	/* What a jump names. The backend sets one of the two. */
	const struct mlxk_devx_object *destination;
	struct mlx5dv_dr_action *dr_action;
	struct mlxk_action jump[2]; /* The actions of a rule that only leads here. */
	void *matchers; /* For tsearch(). */
	struct mlxk_matcher *last_matcher; /* The next entry is likely to want it too. */
	struct mlxk_hash index; /* The active entries. */
	bool overflowed; /* An entry has found a level full. */
};

/* A level and a mask, which the entries on the adapter share. */
struct mlxk_matcher {
	struct mlxk_table *table;
	uint64_t level;
	const struct mlxk_match *mask;
	bool by_dr; /* Its entries are made through software steering, even in the root table. */
	LIST_HEAD(, mlxk_entry) entries;
	void *handle; /* The backend's, as is `priority`. */
	uint16_t priority;
	struct mlxk_matcher *previous, *next; /* In the table's order. */
	struct mlxk_matcher **neighbours; /* In a search: gets what those two would be. */
};

/* A flow table entry. A rule has one for each kind of packet that it hashes. */
struct mlxk_entry {
	uint64_t priority;
	enum mlxk_rank rank : 8;
	bool any_rank; /* No other entry of the rule has to come before or after this one. */
	bool multicast; /* As its rule. */
	enum mlxk_packet_kind kind : 8; /* It chooses the TIR of an RSS context. */
	const struct mlxk_match *match;
	const struct mlxk_action *actions;

	/* The rest is table.c's. */
	struct mlxk_hash_node node;
	bool active;
	uint32_t pass; /* The last mlxk_table_sort() that met it. */
	uint64_t level;
	struct mlxk_table *table;
	struct mlxk_entry *next; /* In its rule's list. */
	struct mlxk_entry *older, *newer; /* A ring of duplicates. */
	LIST_ENTRY(mlxk_entry) link; /* While it is active: its matcher's, or the waiting ones. */
	struct mlxk_matcher *matcher;
	void *handle; /* The hardware handle, which the backend sets. NULL: not on the adapter. */
	struct mlx5dv_dr_action *tag; /* It goes with the handle. */
};

/*
 * A failed matcher or entry leaves nothing behind. A destroy cannot fail: it defers (resources.h).
 * The backend of the root table has no domain or table operations, since the kernel owns both.
 */
struct mlxk_backend {
	const char *name;
	size_t table_bytes; /* Of its own structure, which starts with struct mlxk_table. */
	const char *no_room; /* Logged if no level has room, unless the backend logs that itself. */

	uint32_t (*domain_max_groups)(const struct mlxk_domain *domain);
	int (*domain_probe)(struct mlxk_domain *domain); /* -ENOTSUP: it may have no table. */
	int (*table_create)(struct mlxk_table *table); /* Destroy follows, even if this fails. */
	void (*table_destroy)(struct mlxk_table *table);

	/*
	 * Lists the levels to try for an entry, at most MLXK_RANKS, and returns their number.
	 * Without it, each rank of each priority is a level.
	 */
	unsigned int (*levels)(const struct mlxk_entry *entry, uint64_t *levels);
	int (*matcher_create)(struct mlxk_matcher *matcher);
	void (*matcher_destroy)(struct mlxk_matcher *matcher);
	/* -ENOSPC, here or for the matcher: the level is full. */
	int (*entry_create)(struct mlxk_entry *entry);
	void (*entry_destroy)(struct mlxk_entry *entry);
};

extern const struct mlxk_backend mlxk_root_backend, mlxk_firmware_backend, mlxk_dr_backend;

/*
 * dr.c: only software steering can lead to its own tables, or name a counter inside a bulk. So the
 * root backend makes such entries through it. These leave a refusal of the kernel's unexplained.
 */
bool mlxk_dr_is_needed(const struct mlxk_entry *entry);
int mlxk_dr_matcher_create(struct mlxk_matcher *matcher, struct mlx5dv_dr_table *table,
			   uint16_t priority);
int mlxk_dr_entry_create(struct mlxk_entry *entry);
void mlxk_dr_entry_destroy(struct mlxk_entry *entry);

/* watchdog.c */
int mlxk_watchdog_start(struct mlxk_device *dev, struct mlxk_watchdog **result);
void mlxk_watchdog_stop(struct mlxk_watchdog *watchdog);

/* Adds a copy of `wanted` to the table, and to the head of `list`. */
int mlxk_table_add(struct mlxk_table *table, const struct mlxk_entry *wanted,
		   struct mlxk_entry **list);
/* Adds one for each of the port's SQs, narrowed to that SQ. The match may be NULL. */
int mlxk_table_add_per_sq(struct mlxk_table *table, const struct mlxk_port *port,
			  struct mlxk_entry wanted, struct mlxk_entry **list);
/* Given each rule's list in turn, with a new `pass`, it puts duplicates into that order. */
void mlxk_table_sort(struct mlxk_entry *list, uint32_t pass);
/* Removes each entry of a list from its table, and empties the list. */
void mlxk_table_remove(struct mlxk_entry **list);

#endif

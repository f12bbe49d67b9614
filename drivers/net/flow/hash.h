/* SPDX-License-Identifier: BSD-3-Clause */
/* A chained hash table of nodes that lie in their owners. Zeroed, it is empty. Adding cannot fail.
 */
#ifndef MLXK_NET_FLOW_HASH_H
#define MLXK_NET_FLOW_HASH_H

#include <stddef.h>
#include <stdint.h>

struct mlxk_hash_node {
	struct mlxk_hash_node *next;
	uint32_t hash;
};

struct mlxk_hash {
	struct mlxk_hash_node **buckets; /* NULL: there is only `first`. */
	struct mlxk_hash_node *first;
	uint32_t mask;
	uint32_t count;
};

/* Fold each part of a key into a state that starts at 0. Its low half is the hash. */
static inline uint64_t mlxk_hash_mix(uint64_t state, uint64_t part)
{
	state = (state ^ part) * UINT64_C(0x9e3779b97f4a7c15);
	return state ^ state >> 32;
}

uint32_t mlxk_hash_bytes(const void *data, size_t bytes);

static inline struct mlxk_hash_node **mlxk_hash_bucket(struct mlxk_hash *table, uint32_t hash)
{
	return table->buckets ? &table->buckets[hash & table->mask] : &table->first;
}

/* Visits the nodes that have this hash. */
#define MLXK_HASH_FOREACH(node, table, wanted)                                     \
	for (struct mlxk_hash_node *node = *mlxk_hash_bucket(table, wanted); node; \
	     (node) = (node)->next)                                                \
		if ((node)->hash == (wanted))

void mlxk_hash_add(struct mlxk_hash *table, struct mlxk_hash_node *node, uint32_t hash);
void mlxk_hash_remove(struct mlxk_hash *table, struct mlxk_hash_node *node);

/* A set of the application's handles, each of which starts with its node. None is read by `has`. */
static inline void mlxk_handles_add(struct mlxk_hash *table, void *handle)
{
	mlxk_hash_add(table, handle, mlxk_hash_mix(0, (uintptr_t)handle));
}

static inline int mlxk_handles_has(struct mlxk_hash *table, const void *handle)
{
	struct mlxk_hash_node *node = *mlxk_hash_bucket(table, mlxk_hash_mix(0, (uintptr_t)handle));

	while (node && node != handle)
		node = node->next;
	return node != NULL;
}

#endif

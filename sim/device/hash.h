/* SPDX-License-Identifier: BSD-3-Clause */
/* An intrusive hash table with chaining. It grows as needed, and a zeroed one is empty. */
#ifndef SIM_DEVICE_HASH_H
#define SIM_DEVICE_HASH_H

#include <stddef.h>
#include <stdint.h>

struct sim_hash_node {
	struct sim_hash_node *next;
	uint64_t hash;
};

struct sim_hash {
	struct sim_hash_node **buckets;
	size_t size; /* 0 or a power of 2 */
	size_t count;
};

/* A bijective 64-bit mixing function. */
static inline uint64_t sim_mix(uint64_t x)
{
	x = (x ^ x >> 32) * 0x9e3779b97f4a7c15ull;
	x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9ull;
	return x ^ x >> 32;
}

/* The bucket for this hash. It may also hold nodes with other hashes. */
static inline struct sim_hash_node *sim_hash_chain(const struct sim_hash *table, uint64_t hash)
{
	return table->size ? table->buckets[hash & (table->size - 1)] : NULL;
}

void sim_hash_add(struct sim_hash *table, struct sim_hash_node *node, uint64_t hash);
/* Removing the last node frees the buckets. */
void sim_hash_remove(struct sim_hash *table, struct sim_hash_node *node);

#endif

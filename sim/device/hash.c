/* SPDX-License-Identifier: BSD-3-Clause */
/* Adds to and removes from a hash table. */
#include "sim/device/hash.h"

#include <stdlib.h>

#include "sim/device/card.h"

static void link_node(struct sim_hash *table, struct sim_hash_node *node)
{
	struct sim_hash_node **bucket = &table->buckets[node->hash & (table->size - 1)];

	node->next = *bucket;
	*bucket = node;
}

static void grow(struct sim_hash *table)
{
	struct sim_hash old = *table;

	table->size = old.size ? 2 * old.size : 8;
	table->buckets = sim_zalloc(table->size * sizeof(*table->buckets));
	for (size_t i = 0; i < old.size; i++) {
		while (old.buckets[i]) {
			struct sim_hash_node *node = old.buckets[i];

			old.buckets[i] = node->next;
			link_node(table, node);
		}
	}
	free(old.buckets);
}

void sim_hash_add(struct sim_hash *table, struct sim_hash_node *node, uint64_t hash)
{
	if (table->count++ == table->size)
		grow(table);
	node->hash = hash;
	link_node(table, node);
}

void sim_hash_remove(struct sim_hash *table, struct sim_hash_node *node)
{
	struct sim_hash_node **link = &table->buckets[node->hash & (table->size - 1)];

	while (*link != node)
		link = &(*link)->next;
	*link = node->next;
	if (!--table->count) {
		free(table->buckets);
		*table = (struct sim_hash){ 0 };
	}
}

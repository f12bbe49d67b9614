/* SPDX-License-Identifier: BSD-3-Clause */
/* Grows a hash table with its nodes, and frees it with the last. */

#include "drivers/net/flow/hash.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_SINGLE_CHAIN 8
#define GROWTH 4

uint32_t mlxk_hash_bytes(const void *data, size_t bytes)
{
	const uint8_t *at = data;
	uint64_t state = 0, part;

	for (; bytes >= sizeof(part); bytes -= sizeof(part), at += sizeof(part)) {
		memcpy(&part, at, sizeof(part));
		state = mlxk_hash_mix(state, part);
	}
	for (part = 0; bytes; bytes--)
		part = part << 8 | *at++;
	return mlxk_hash_mix(state, part);
}

static void link_node(struct mlxk_hash *table, struct mlxk_hash_node *node)
{
	struct mlxk_hash_node **bucket = mlxk_hash_bucket(table, node->hash);

	node->next = *bucket;
	*bucket = node;
}

/* Without memory the chains only get longer. */
static void grow(struct mlxk_hash *table)
{
	const uint32_t size = (table->buckets ? table->mask + 1 : LONGEST_SINGLE_CHAIN) * GROWTH;
	struct mlxk_hash grown = { calloc(size, sizeof(void *)), NULL, size - 1, table->count };

	if (!grown.buckets)
		return;
	for (uint32_t i = 0; i <= table->mask; i++) {
		for (struct mlxk_hash_node *node = *mlxk_hash_bucket(table, i), *next; node;
		     node = next) {
			next = node->next;
			link_node(&grown, node);
		}
	}
	free(table->buckets);
	*table = grown;
}

void mlxk_hash_add(struct mlxk_hash *table, struct mlxk_hash_node *node, uint32_t hash)
{
	if (table->count > table->mask && table->count >= LONGEST_SINGLE_CHAIN)
		grow(table);
	table->count++;
	node->hash = hash;
	link_node(table, node);
}

void mlxk_hash_remove(struct mlxk_hash *table, struct mlxk_hash_node *node)
{
	struct mlxk_hash_node **at = mlxk_hash_bucket(table, node->hash);

	while (*at != node)
		at = &(*at)->next;
	*at = node->next;
	if (--table->count)
		return;
	free(table->buckets);
	*table = (struct mlxk_hash){ 0 };
}

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Turns an address into the key of a registered region.
 *
 * A device has one table of ranges, which every thread of every process reads without a lock.
 * Each queue remembers the range it used last, so a hit costs two comparisons.
 */
#ifndef MLXK_MEMORY_KEYS_H
#define MLXK_MEMORY_KEYS_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_branch_prediction.h>
#include <rte_byteorder.h>

#define MLXK_MEM_MAX_RANGES 4096

struct mlxk_mem_range {
	uintptr_t start;
	uintptr_t end;
	rte_be32_t key;
};

/* In a row's stamp: nothing will tell us when the memory goes, so each burst has to look. */
#define MLXK_MEM_CHECK_EACH_BURST 1u

struct mlxk_mem_row {
	uintptr_t start;
	uintptr_t end;
	rte_be32_t key;
	uint32_t stamp; /* Unless 0, the row holds only while *stamp_at is this, less that flag. */
	const volatile uint32_t *stamp_at;
};

struct mlxk_mem {
	uint32_t version; /* Grows with each change, and is odd during one. */
	uint32_t count;
	bool abandoned; /* The adapter has gone: the table is empty, and stays so. */
	struct mlxk_mem_registry *registry; /* Only the primary process may follow this. */
	/* None lies inside another, so they are in order of both start and end. */
	struct mlxk_mem_row ranges[MLXK_MEM_MAX_RANGES];
};

struct mlxk_key_cache {
	struct mlxk_mem_range range;
	struct mlxk_mem *mem;
	uint32_t version;
};

static __rte_always_inline bool mlxk_key_cache_is_current(const struct mlxk_key_cache *cache)
{
	return cache->version == __atomic_load_n(&cache->mem->version, __ATOMIC_RELAXED);
}

static inline bool mlxk_mem_is_abandoned(const struct mlxk_mem *mem)
{
	return __atomic_load_n(&mem->abandoned, __ATOMIC_RELAXED);
}

/* Forgets the range if memory may have been freed since. Once in a burst is enough. */
static __rte_always_inline void mlxk_key_cache_sync(struct mlxk_key_cache *cache)
{
	if (unlikely(!mlxk_key_cache_is_current(cache)))
		cache->range.end = 0;
}

static __rte_always_inline bool mlxk_mem_range_holds(const struct mlxk_mem_range *range,
						     uintptr_t address, size_t bytes)
{
	return address >= range->start && address + bytes <= range->end;
}

/* Searches the table. False if the bytes are in no range, or the table is being rewritten. */
bool mlxk_key_cache_find(struct mlxk_key_cache *cache, uintptr_t address, size_t bytes);

#endif

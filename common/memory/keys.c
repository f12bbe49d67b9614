/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads the table of ranges while it may be changing. */

#include "common/memory/keys.h"

#include <rte_common.h>

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)

bool mlxk_key_cache_find(struct mlxk_key_cache *cache, uintptr_t address, size_t bytes)
{
	const struct mlxk_mem *mem = cache->mem;
	uint32_t version = __atomic_load_n(&mem->version, __ATOMIC_ACQUIRE);
	const struct mlxk_mem_range *last = mem->ranges;
	uint32_t count = LOAD(mem->count);
	struct mlxk_mem_range found;

	if (version & 1 || !count)
		return false;
	/* Of the ranges that start at or before the address, the last reaches furthest. */
	while (count > 1) {
		uint32_t half = count / 2;

		if (LOAD(last[half].start) <= address)
			last += half;
		count -= half;
	}
	found = (struct mlxk_mem_range){ LOAD(last->start), LOAD(last->end), LOAD(last->key) };
	__atomic_thread_fence(__ATOMIC_ACQUIRE); /* The range, before the version again. */
	if (LOAD(mem->version) != version || !mlxk_mem_range_holds(&found, address, bytes))
		return false;
	cache->range = found;
	cache->version = version;
	return true;
}

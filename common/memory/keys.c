/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads the table of ranges while it may be changing. */

#include "common/memory/keys.h"

#include <rte_common.h>

#include "common/memory/dpdk.h"

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)

static __rte_always_inline bool search(struct mlxk_key_cache *cache, uintptr_t address,
				       size_t bytes)
{
	const struct mlxk_mem *mem = cache->mem;
	uint32_t version = __atomic_load_n(&mem->version, __ATOMIC_ACQUIRE);
	const struct mlxk_mem_row *last = mem->ranges;
	uint32_t count = LOAD(mem->count);
	const volatile uint32_t *stamp_at;
	struct mlxk_mem_range found;
	uint32_t stamp;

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
	stamp = LOAD(last->stamp);
	stamp_at = unlikely(stamp) ? LOAD(last->stamp_at) : NULL;
	__atomic_thread_fence(__ATOMIC_ACQUIRE); /* The range, before the version again. */
	if (LOAD(mem->version) != version || !mlxk_mem_range_holds(&found, address, bytes))
		return false;
	if (unlikely(stamp)) {
		if (*stamp_at != (stamp & ~MLXK_MEM_CHECK_EACH_BURST))
			return false;
		/* A version that is past, so that the next burst comes here again. */
		version -= stamp & MLXK_MEM_CHECK_EACH_BURST;
	}
	cache->range = found;
	cache->version = version;
	return true;
}

bool mlxk_key_cache_find(struct mlxk_key_cache *cache, uintptr_t address, size_t bytes)
{
	return search(cache, address, bytes);
}

/* A burst that mixes pools comes here for each packet, so a hit makes no further call. */
int mlxk_key_cache_load(struct mlxk_key_cache *cache, uintptr_t address, size_t bytes,
			struct rte_mbuf *mbuf)
{
	if (likely(search(cache, address, bytes)))
		return 0;
	return mlxk_key_cache_miss(cache, address, bytes, mbuf);
}

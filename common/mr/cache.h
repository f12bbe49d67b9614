/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The MR cache: turns an address into the lkey of a memory region (MR).
 *
 * A device has one table of ranges, which every thread of every process reads without a lock.
 * Each queue remembers the range it used last, so a hit costs two comparisons.
 */
#ifndef MLXK_MR_CACHE_H
#define MLXK_MR_CACHE_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_branch_prediction.h>
#include <rte_byteorder.h>

#define MLXK_MR_MAX_RANGES 4096

struct mlxk_mr_range {
	uintptr_t start;
	uintptr_t end;
	rte_be32_t lkey;
};

/* In a row's stamp: no event tells when the memory is freed, so each burst checks the stamp. */
#define MLXK_MR_CHECK_EACH_BURST 1u

struct mlxk_mr_row {
	uintptr_t start;
	uintptr_t end;
	rte_be32_t lkey;
	uint32_t stamp; /* If not 0, valid only while *stamp_at equals this (flag aside). */
	const volatile uint32_t *stamp_at;
};

struct mlxk_mr_table {
	uint32_t version; /* Grows with each change, and is odd during one. */
	uint32_t count;
	bool abandoned; /* The adapter has gone: the table is empty, and stays so. */
	struct mlxk_mr_registry *registry; /* Only the primary process may follow this. */
	/* None lies inside another, so they are in order of both start and end. */
	struct mlxk_mr_row ranges[MLXK_MR_MAX_RANGES];
};

struct mlxk_mr_cache {
	struct mlxk_mr_range range;
	struct mlxk_mr_table *mr_table;
	uint32_t version;
};

static __rte_always_inline bool mlxk_mr_cache_is_current(const struct mlxk_mr_cache *cache)
{
	return cache->version == __atomic_load_n(&cache->mr_table->version, __ATOMIC_RELAXED);
}

static inline bool mlxk_mr_is_abandoned(const struct mlxk_mr_table *mr_table)
{
	return __atomic_load_n(&mr_table->abandoned, __ATOMIC_RELAXED);
}

/* Forgets the range if memory may have been freed since. Once in a burst is enough. */
static __rte_always_inline void mlxk_mr_cache_sync(struct mlxk_mr_cache *cache)
{
	if (unlikely(!mlxk_mr_cache_is_current(cache)))
		cache->range.end = 0;
}

static __rte_always_inline bool mlxk_mr_range_holds(const struct mlxk_mr_range *range,
						    uintptr_t address, size_t bytes)
{
	return address >= range->start && address + bytes <= range->end;
}

#define MLXK_MR_LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)

/* Searches the table. False if the bytes are in no range, or the table is being rewritten. */
static __rte_always_inline bool mlxk_mr_cache_find(struct mlxk_mr_cache *cache, uintptr_t address,
						   size_t bytes)
{
	const struct mlxk_mr_table *mr_table = cache->mr_table;
	uint32_t version = __atomic_load_n(&mr_table->version, __ATOMIC_ACQUIRE);
	const struct mlxk_mr_row *last = mr_table->ranges;
	uint32_t count = MLXK_MR_LOAD(mr_table->count);
	const volatile uint32_t *stamp_at;
	struct mlxk_mr_range found;
	uint32_t stamp;

	if (version & 1 || !count)
		return false;
	/* Of the ranges that start at or before the address, the last reaches furthest. */
	while (count > 1) {
		uint32_t half = count / 2;

		if (MLXK_MR_LOAD(last[half].start) <= address)
			last += half;
		count -= half;
	}
	found = (struct mlxk_mr_range){ MLXK_MR_LOAD(last->start), MLXK_MR_LOAD(last->end),
					MLXK_MR_LOAD(last->lkey) };
	stamp = MLXK_MR_LOAD(last->stamp);
	stamp_at = unlikely(stamp) ? MLXK_MR_LOAD(last->stamp_at) : NULL;
	__atomic_thread_fence(__ATOMIC_ACQUIRE); /* The range, before the version again. */
	if (MLXK_MR_LOAD(mr_table->version) != version ||
	    !mlxk_mr_range_holds(&found, address, bytes))
		return false;
	if (unlikely(stamp)) {
		if (*stamp_at != (stamp & ~MLXK_MR_CHECK_EACH_BURST))
			return false;
		/* An outdated version makes the next burst search, and check, again. */
		version -= stamp & MLXK_MR_CHECK_EACH_BURST;
	}
	cache->range = found;
	cache->version = version;
	return true;
}

#endif

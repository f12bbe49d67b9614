/* SPDX-License-Identifier: BSD-3-Clause */
/* Registers DPDK's mempools and heap buffers as MRs, from any process. */
#ifndef MLXK_BUS_MEMORY_H
#define MLXK_BUS_MEMORY_H

#include <rte_mbuf.h>

#include "common/mr/cache.h"

/* In the primary: starts to follow freed memory and destroyed pools, and to serve secondaries. */
int mlxk_mr_watch_dpdk(void);

/* In a secondary: reports the pools that it frees. DPDK tells no other process. */
int mlxk_mr_report_freed_pools(void);

/*
 * In the primary: whether the range is memory of DPDK's that this process has attached. If not, a
 * secondary's address names other pages here.
 */
bool mlxk_mr_is_shared(uintptr_t start, size_t bytes);

/* In the primary: registers a range until it is forgotten, or leaves DPDK's external memory. */
int mlxk_mr_map(struct mlxk_mr_table *mr_table, uintptr_t start, size_t bytes);

/* In the primary: registers a queue's own heap buffer, at least until mlxk_mr_forget_owner(). */
int mlxk_mr_hold_heap(struct mlxk_mr_table *mr_table, const void *start, size_t bytes,
		      const void *owner);

/* Registers every buffer of a pool of mbufs, until the pool is destroyed. Not in a burst. */
int mlxk_mr_add_pool(struct mlxk_mr_table *mr_table, struct rte_mempool *pool);

/*
 * Points the cache at a range that holds the bytes, registering memory if it must. `mbuf`, whose
 * buffer they lie in, may be NULL. -EFAULT: DPDK does not know that memory.
 */
int mlxk_mr_cache_load(struct mlxk_mr_cache *cache, uintptr_t address, size_t bytes,
		       struct rte_mbuf *mbuf);

/* After it returns 0, the lkey is cache->range.lkey. */
static __rte_always_inline int mlxk_mr_cache_get(struct mlxk_mr_cache *cache, uintptr_t address,
						 size_t bytes, struct rte_mbuf *mbuf)
{
	if (likely(mlxk_mr_range_holds(&cache->range, address, bytes)))
		return 0;
	return mlxk_mr_cache_load(cache, address, bytes, mbuf);
}

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Moves mbufs to and from this lcore's mempool cache a batch at a time. DPDK's own calls go one by
 * one, or through a copy of any size. Where these decline, the caller uses those.
 */
#ifndef MLXK_NET_BATCH_H
#define MLXK_NET_BATCH_H

#include <rte_mbuf.h>

#define MLXK_BATCH 32

/* Copies as widely as the instruction set allows; memcpy() stops at 16 bytes. */
static __rte_always_inline void mlxk_copy_wide(void *to, const void *from, size_t bytes)
{
	typedef uint8_t wide __attribute__((vector_size(32), aligned(1), may_alias));

#pragma GCC unroll 8
	for (size_t i = 0; i < bytes / sizeof(wide); i++)
		((wide *)to)[i] = ((const wide *)from)[i];
}

static __rte_always_inline struct rte_mempool_cache *mlxk_batch_cache(struct rte_mempool *pool)
{
#if defined(RTE_LIBRTE_MEMPOOL_DEBUG) || defined(RTE_LIBRTE_MEMPOOL_STATS)
	RTE_SET_USED(pool);
	return NULL;
#else
	unsigned int lcore = rte_lcore_id();

	return likely(pool->cache_size && lcore < RTE_MAX_LCORE) ? &pool->local_cache[lcore] : NULL;
#endif
}

static __rte_noinline __rte_unused struct rte_mbuf *mlxk_batch_take_slowly(struct rte_mempool *pool)
{
	return rte_mbuf_raw_alloc(pool);
}

/* One mbuf, or NULL. `cache` is the pool's, or NULL: a burst looks it up once. */
static __rte_always_inline struct rte_mbuf *mlxk_batch_take_one(struct rte_mempool *pool,
								struct rte_mempool_cache *cache)
{
	return likely(cache && cache->len) ? cache->objs[--cache->len] :
					     mlxk_batch_take_slowly(pool);
}

/* The batch lies in the cache, until the next call on the pool. */
static __rte_always_inline struct rte_mbuf *const *mlxk_batch_get(struct rte_mempool *pool)
{
	struct rte_mempool_cache *cache = mlxk_batch_cache(pool);

	if (unlikely(!cache || cache->len < MLXK_BATCH))
		return NULL;
	cache->len -= MLXK_BATCH;
	return (struct rte_mbuf *const *)&cache->objs[cache->len];
}

static __rte_always_inline bool mlxk_batch_put(struct rte_mempool *pool,
					       struct rte_mbuf *const *batch)
{
	struct rte_mempool_cache *cache = mlxk_batch_cache(pool);
	void **to;

	if (unlikely(!cache || cache->len + MLXK_BATCH > cache->flushthresh))
		return false;
	to = &cache->objs[cache->len];
	cache->len += MLXK_BATCH;
	mlxk_copy_wide(to, batch, MLXK_BATCH * sizeof(void *));
	return true;
}

#endif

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

/* It touches no pointer beyond `count`. */
static __rte_always_inline void mlxk_copy_pointers(struct rte_mbuf **to,
						   struct rte_mbuf *const *from, size_t count)
{
	const size_t four = 4 * sizeof(void *);

	if (likely(count == MLXK_BATCH)) {
		mlxk_copy_wide(to, from, MLXK_BATCH * sizeof(void *));
	} else if (count >= 4) {
		for (size_t i = 0; i + 4 < count; i += 4)
			mlxk_copy_wide(to + i, from + i, four);
		mlxk_copy_wide(to + count - 4, from + count - 4, four);
	} else if (count == 1) {
		to[0] = from[0];
	} else if (count) {
		to[0] = from[0];
		to[1] = from[1];
		to[count - 1] = from[count - 1];
	}
}

static __rte_always_inline struct rte_mempool_cache *mlxk_batch_cache_of(struct rte_mempool *pool,
									 unsigned int lcore)
{
#if defined(RTE_LIBRTE_MEMPOOL_DEBUG) || defined(RTE_LIBRTE_MEMPOOL_STATS)
	RTE_SET_USED(pool);
	RTE_SET_USED(lcore);
	return NULL;
#else
	return likely(pool->cache_size && lcore < RTE_MAX_LCORE) ? &pool->local_cache[lcore] : NULL;
#endif
}

/*
 * In a shared library rte_lcore_id() is a call, around which a burst would have to save its
 * registers. So each thread notes where its id lies. Until then it finds LCORE_ID_ANY.
 */
extern __thread const unsigned int *mlxk_lcore_id __attribute__((tls_model("initial-exec")));

static __rte_always_inline unsigned int mlxk_batch_note_lcore(void)
{
	mlxk_lcore_id = &RTE_PER_LCORE(_lcore_id);
	return *mlxk_lcore_id;
}

static __rte_always_inline struct rte_mempool_cache *mlxk_batch_cache(struct rte_mempool *pool)
{
	return mlxk_batch_cache_of(pool, *mlxk_lcore_id);
}

static __rte_noinline __rte_cold __rte_unused struct rte_mbuf *
mlxk_batch_take_slowly(struct rte_mempool *pool)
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

/* All of them, or none. */
static __rte_always_inline bool mlxk_batch_take(struct rte_mempool *pool, struct rte_mbuf **mbufs,
						size_t count)
{
	struct rte_mempool_cache *cache = mlxk_batch_cache(pool);

	if (unlikely(!cache || cache->len < count)) {
		mlxk_batch_note_lcore();
		return !rte_mempool_get_bulk(pool, (void **)mbufs, count);
	}
	cache->len -= count;
	mlxk_copy_pointers(mbufs, (struct rte_mbuf *const *)&cache->objs[cache->len], count);
	return true;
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

static __rte_always_inline bool mlxk_batch_fits(const struct rte_mempool_cache *cache,
						uint32_t count)
{
	return cache && cache->len + count <= cache->flushthresh;
}

static __rte_always_inline void mlxk_batch_give(struct rte_mempool *pool, struct rte_mbuf **mbufs,
						size_t count)
{
	struct rte_mempool_cache *cache = mlxk_batch_cache(pool);

	if (unlikely(!mlxk_batch_fits(cache, count))) {
		mlxk_batch_note_lcore();
		rte_mempool_put_bulk(pool, (void **)mbufs, count);
		return;
	}
	mlxk_copy_pointers((struct rte_mbuf **)&cache->objs[cache->len], mbufs, count);
	cache->len += count;
}

static __rte_always_inline void mlxk_batch_put(struct rte_mempool_cache *cache,
					       struct rte_mbuf *const *batch)
{
	void **to = &cache->objs[cache->len];

	cache->len += MLXK_BATCH;
	mlxk_copy_wide(to, batch, MLXK_BATCH * sizeof(void *));
}

#endif

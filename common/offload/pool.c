/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Pools of keys for UMRs.
 *
 * A free key lies on its pool's stack, under the pool's lock, or in one thread's cache. Only its
 * thread frees a cache: a pool that goes first just disowns it. `lock` is taken before a pool's.
 */

#include <pthread.h>
#include <stdlib.h>

#include <rte_common.h>

#include "common/log.h"
#include "common/offload/device.h"
#include "common/offload/mkey.h"

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

struct stack {
	uint32_t count;
	struct mlxk_mkey **keys;
};

struct cache {
	struct mlxk_mkey_pool *pool; /* NULL once disowned. */
	struct cache *next; /* Of the same thread. */
	LIST_ENTRY(cache) link; /* Of the same pool. */
	struct stack free;
	struct mlxk_mkey *room[];
};

struct mlxk_mkey_pool {
	struct mlxk_device *dev;
	uint32_t cache_size;
	uint32_t count;
	unsigned int references;
	unsigned int holds; /* On its memory: its own, and those of queue pairs. */
	LIST_HEAD(, cache) caches;
	pthread_mutex_t stack_lock;
	struct stack free;
	struct mlxk_mkey keys[]; /* In order of value. */
};

/* Guards each device's pools, their references and their lists of caches. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t thread_end;
static bool has_thread_end;
static __thread struct cache *own_caches;

static void push(struct stack *stack, struct mlxk_mkey *const *keys, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		stack->keys[stack->count + i] = keys[i];
	stack->count += count;
}

static void move(struct stack *to, struct stack *from, uint32_t count)
{
	from->count -= count;
	push(to, from->keys + from->count, count);
}

static void return_caches(void *unused __rte_unused)
{
	pthread_mutex_lock(&lock);
	while (own_caches) {
		struct cache *cache = own_caches;
		struct mlxk_mkey_pool *pool = cache->pool;

		own_caches = cache->next;
		if (pool) {
			LIST_REMOVE(cache, link);
			pthread_mutex_lock(&pool->stack_lock);
			move(&pool->free, &cache->free, cache->free.count);
			pthread_mutex_unlock(&pool->stack_lock);
		}
		free(cache);
	}
	pthread_mutex_unlock(&lock);
}

static struct cache *add_cache(struct mlxk_mkey_pool *pool)
{
	struct cache *cache = NULL;

	pthread_mutex_lock(&lock);
	for (struct cache **at = &own_caches; *at;) {
		struct cache *old = *at;

		if (old->pool) {
			at = &old->next;
		} else {
			*at = old->next;
			free(old);
		}
	}
	if (!has_thread_end)
		has_thread_end = pthread_key_create(&thread_end, return_caches) == 0;
	if (has_thread_end && pthread_setspecific(thread_end, &own_caches) == 0)
		cache = malloc(sizeof(*cache) + pool->cache_size * sizeof(cache->room[0]));
	if (cache) {
		*cache = (struct cache){ .pool = pool,
					 .next = own_caches,
					 .free.keys = cache->room };
		own_caches = cache;
		LIST_INSERT_HEAD(&pool->caches, cache, link);
	}
	pthread_mutex_unlock(&lock);
	return cache;
}

/* NULL if the thread has to do without. */
static struct cache *own_cache(struct mlxk_mkey_pool *pool)
{
	for (struct cache *cache = own_caches; cache; cache = cache->next)
		if (LOAD(cache->pool) == pool)
			return cache;
	return pool->cache_size ? add_cache(pool) : NULL;
}

/* Takes the cache's keys and the rest from the pool, then half fills the cache. */
static int get_shared(struct mlxk_mkey_pool *pool, struct cache *cache, struct stack *got,
		      uint32_t count)
{
	uint32_t cached = cache ? cache->free.count : 0;
	int err = -ENOBUFS;

	pthread_mutex_lock(&pool->stack_lock);
	if (pool->free.count >= count - cached) {
		move(got, &pool->free, count - cached);
		if (cache) {
			move(got, &cache->free, cached);
			move(&cache->free, &pool->free,
			     RTE_MIN(pool->cache_size / 2, pool->free.count));
		}
		err = 0;
	}
	pthread_mutex_unlock(&pool->stack_lock);
	return err;
}

int mlxk_mkey_pool_get(struct mlxk_mkey_pool *pool, struct mlxk_mkey **mkeys, unsigned int count)
{
	struct cache *cache = own_cache(pool);
	struct stack got = { .keys = mkeys };

	if (cache && cache->free.count >= count)
		move(&got, &cache->free, count);
	else if (get_shared(pool, cache, &got, count))
		return -ENOBUFS;
	for (uint32_t i = 0; i < got.count; i++)
		mkeys[i]->out = true;
	return 0;
}

static bool take_back(const struct mlxk_mkey_pool *pool, struct mlxk_mkey *const *mkeys,
		      unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		if ((uintptr_t)mkeys[i] - (uintptr_t)pool->keys >= pool->count * sizeof(**mkeys) ||
		    !mkeys[i]->out) {
			while (i--)
				mkeys[i]->out = true;
			return false;
		}
		mkeys[i]->out = false;
	}
	return true;
}

int mlxk_mkey_pool_put(struct mlxk_mkey_pool *pool, struct mlxk_mkey *const *mkeys,
		       unsigned int count)
{
	struct cache *cache = own_cache(pool);

	if (!take_back(pool, mkeys, count))
		return -EINVAL;
	if (cache && count <= pool->cache_size - cache->free.count) {
		push(&cache->free, mkeys, count);
		return 0;
	}
	pthread_mutex_lock(&pool->stack_lock);
	push(&pool->free, mkeys, count);
	if (cache)
		move(&pool->free, &cache->free, cache->free.count / 2);
	pthread_mutex_unlock(&pool->stack_lock);
	return 0;
}

static int compare_value(const void *value, const void *mkey)
{
	uint32_t a = *(const uint32_t *)value, b = ((const struct mlxk_mkey *)mkey)->devx.key;

	return (a > b) - (a < b);
}

static int compare_keys(const void *left, const void *right)
{
	return compare_value(&((const struct mlxk_mkey *)left)->devx.key, right);
}

int mlxk_mkey_pool_find(const struct mlxk_mkey_pool *pool, uint32_t value, struct mlxk_mkey **mkey)
{
	struct mlxk_mkey *found = bsearch(&value, (void *)pool->keys, LOAD(pool->count),
					  sizeof(*found), compare_value);

	if (!found)
		return -ENOENT;
	*mkey = found;
	return 0;
}

void mlxk_offload_count_signature_error(struct mlxk_device *dev, uint32_t value)
{
	struct mlxk_mkey_pool *pool;
	struct mlxk_mkey *mkey;

	pthread_mutex_lock(&lock);
	pool = dev->offload.pools[MLXK_KIND_SIGNATURE];
	if (pool && mlxk_mkey_pool_find(pool, value, &mkey) == 0)
		__atomic_add_fetch(&mkey->signature_errors, 1, __ATOMIC_RELAXED);
	pthread_mutex_unlock(&lock);
}

void mlxk_offload_pool_hold(struct mlxk_mkey_pool *pool)
{
	__atomic_add_fetch(&pool->holds, 1, __ATOMIC_RELAXED);
}

void mlxk_offload_pool_drop(struct mlxk_mkey_pool *pool)
{
	if (pool && !__atomic_sub_fetch(&pool->holds, 1, __ATOMIC_ACQ_REL))
		free(pool);
}

/* A key that the firmware will not destroy stays until the device closes. It holds no memory. */
static void free_pool(struct mlxk_mkey_pool *pool)
{
	uint32_t count = pool->count;

	STORE(pool->count, 0);
	for (uint32_t i = 0; i < count; i++)
		mlxk_devx_destroy(&pool->keys[i].devx.object);
	pthread_mutex_destroy(&pool->stack_lock);
	mlxk_offload_drop(pool->dev);
	free(pool->free.keys);
	mlxk_offload_pool_drop(pool);
}

static int make_pool(struct mlxk_device *dev, enum mlxk_mkey_kind kind,
		     const struct mlxk_mkey_pool_attr *attr, struct mlxk_mkey_pool **made)
{
	struct mlxk_mkey_pool *pool =
		calloc(1, sizeof(*pool) + attr->count * sizeof(pool->keys[0]));
	int err;

	if (!pool)
		return -ENOMEM;
	pool->dev = dev;
	pool->holds = 1;
	mlxk_offload_hold(dev);
	pool->cache_size = attr->cache;
	pthread_mutex_init(&pool->stack_lock, NULL);
	pool->free.keys = calloc(attr->count, sizeof(*pool->free.keys));
	err = pool->free.keys ? 0 : -ENOMEM;
	for (; !err && pool->count < attr->count; pool->count++) {
		pool->free.keys[pool->free.count++] = &pool->keys[pool->count];
		err = mlxk_offload_mkey_create(dev, kind, &pool->keys[pool->count]);
		pool->keys[pool->count].pool = pool;
	}
	if (err) {
		free_pool(pool);
		return err;
	}
	qsort(pool->keys, pool->count, sizeof(pool->keys[0]), compare_keys);
	*made = pool;
	return 0;
}

static bool is_kind(enum mlxk_mkey_kind kind)
{
	return (unsigned int)kind < MLXK_KINDS;
}

int mlxk_mkey_pool_create_sized(struct mlxk_device *device, enum mlxk_mkey_kind kind,
				const struct mlxk_mkey_pool_attr *given, size_t attr_size)
{
	struct mlxk_mkey_pool_attr attr;
	struct mlxk_mkey_pool *pool;
	int err = mlxk_attr_read(&attr, sizeof(attr), given, attr_size);

	if (err || !is_kind(kind))
		return err ? err : -EINVAL;
	if (!attr.count || attr.cache > attr.count)
		return MLXK_FAIL(-EINVAL, device->name,
				 "a pool needs keys, and no fewer than its cache: not %u and %u",
				 attr.count, attr.cache);
	if (LOAD(device->offload.pools[kind]))
		return -EEXIST;
	/* Outside the lock, which a polling thread may want. */
	err = make_pool(device, kind, &attr, &pool);
	if (err)
		return err;
	pthread_mutex_lock(&lock);
	if (device->offload.pools[kind])
		err = -EEXIST;
	else
		STORE(device->offload.pools[kind], pool);
	pthread_mutex_unlock(&lock);
	if (err)
		free_pool(pool);
	return err;
}

static bool is_idle(const struct mlxk_mkey_pool *pool)
{
	if (pool->references)
		return false;
	for (uint32_t i = 0; i < pool->count; i++)
		if (pool->keys[i].out)
			return false;
	return true;
}

int mlxk_mkey_pool_destroy(struct mlxk_device *device, enum mlxk_mkey_kind kind)
{
	struct mlxk_mkey_pool *pool;
	struct cache *cache;
	int err = 0;

	if (!is_kind(kind))
		return -EINVAL;
	pthread_mutex_lock(&lock);
	pool = device->offload.pools[kind];
	if (!pool) {
		err = -ENOENT;
	} else if (!is_idle(pool)) {
		err = -EBUSY;
	} else {
		STORE(device->offload.pools[kind], NULL);
		LIST_FOREACH (cache, &pool->caches, link)
			STORE(cache->pool, NULL);
	}
	pthread_mutex_unlock(&lock);
	if (!err)
		free_pool(pool);
	return err;
}

int mlxk_mkey_pool_acquire(struct mlxk_device *device, enum mlxk_mkey_kind kind,
			   struct mlxk_mkey_pool **acquired)
{
	struct mlxk_mkey_pool *pool;

	if (!is_kind(kind))
		return -EINVAL;
	pthread_mutex_lock(&lock);
	pool = device->offload.pools[kind];
	if (pool) {
		pool->references++;
		*acquired = pool;
	}
	pthread_mutex_unlock(&lock);
	return pool ? 0 : -ENOENT;
}

void mlxk_mkey_pool_release(struct mlxk_mkey_pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&lock);
	if (pool->references)
		pool->references--;
	else
		MLXK_LOG(ERR, pool->dev->name, "a key pool was released more often than acquired");
	pthread_mutex_unlock(&lock);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The objects that a UMR names: mkeys, their pools, and PSVs.
 *
 * A free mkey lies on its pool's stack, under the pool's lock, or in one thread's cache. Only its
 * thread frees a cache: a pool that is destroyed first just unlinks it. Take `lock` before a
 * pool's.
 */

#include "common/offload/mkey.h"

#include <pthread.h>
#include <stdlib.h>

#include <mlxk/umr.h>
#include <rte_common.h>

#include "common/log.h"
#include "common/offload/device.h"

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)

struct stack {
	uint32_t count;
	struct mlxk_mkey **mkeys;
};

struct cache {
	struct mlxk_mkey_pool *pool; /* NULL once the pool is destroyed. */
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
	struct mlxk_mkey mkeys[]; /* In order of value. The stack follows. */
};

/* Guards each device's pools, their references and their lists of caches. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t thread_end;
static bool has_thread_end;
static __thread struct cache *own_caches;

int mlxk_offload_mkey_create(struct mlxk_device *dev, enum mlxk_mkey_kind kind,
			     struct mlxk_mkey *mkey)
{
	bool crypto = kind == MLXK_KIND_CRYPTO;
	int err = mlxk_offload_check_umr(dev);

	*mkey = (struct mlxk_mkey){ .kind = kind };
	if (err)
		return err;
	if (!mlxk_offload_has_mkeys(dev, kind))
		return MLXK_FAIL(-ENOTSUP, dev->name, "this adapter has no mkeys for %s",
				 crypto ? "AES-XTS" : "CRC32C");
	return mlxk_devx_mkey_create_free(dev, dev->offload.caps.max_sges, kind != MLXK_KIND_PLAIN,
					  crypto, &mkey->devx);
}

uint32_t mlxk_mkey_value(const struct mlxk_mkey *mkey)
{
	return mkey->devx.value;
}

enum mlxk_mkey_kind mlxk_mkey_get_kind(const struct mlxk_mkey *mkey)
{
	return mkey->kind;
}

uint32_t mlxk_mkey_signature_errors(const struct mlxk_mkey *mkey)
{
	return __atomic_load_n(&mkey->signature_errors, __ATOMIC_RELAXED);
}

static void drop_psv(struct mlxk_psv *psv)
{
	if (psv && !__atomic_sub_fetch(&psv->holds, 1, __ATOMIC_ACQ_REL))
		free(psv);
}

void mlxk_offload_mkey_set_psv(struct mlxk_mkey *mkey, struct mlxk_psv *psv)
{
	__atomic_add_fetch(&psv->holds, 1, __ATOMIC_RELAXED);
	drop_psv(mkey->check.psv);
	mkey->check.psv = psv;
}

int mlxk_psv_create(struct mlxk_device *device, struct mlxk_psv **created)
{
	struct mlxk_psv *psv;
	int err;

	if (!device->offload.caps.crc32c)
		return MLXK_FAIL(-ENOTSUP, device->name, "this adapter has no CRC32C");
	psv = calloc(1, sizeof(*psv));
	err = psv ? mlxk_devx_psv_create(device, &psv->object) : -ENOMEM;
	if (err) {
		free(psv);
		return err;
	}
	mlxk_offload_hold(device);
	psv->holds = 1;
	*created = psv;
	return 0;
}

int mlxk_psv_destroy(struct mlxk_psv *psv)
{
	int err = psv ? mlxk_devx_destroy(&psv->object) : 0;

	if (!psv || err)
		return err;
	mlxk_offload_drop(psv->object.dev);
	drop_psv(psv);
	return 0;
}

static void push(struct stack *stack, struct mlxk_mkey *const *mkeys, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		stack->mkeys[stack->count + i] = mkeys[i];
	stack->count += count;
}

static void move(struct stack *to, struct stack *from, uint32_t count)
{
	from->count -= count;
	push(to, from->mkeys + from->count, count);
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
					 .free.mkeys = cache->room };
		own_caches = cache;
		LIST_INSERT_HEAD(&pool->caches, cache, link);
	}
	pthread_mutex_unlock(&lock);
	return cache;
}

/* NULL if the pool has no caches, or there is no memory for one. */
static struct cache *own_cache(struct mlxk_mkey_pool *pool)
{
	for (struct cache *cache = own_caches; cache; cache = cache->next)
		if (LOAD(cache->pool) == pool)
			return cache;
	return pool->cache_size ? add_cache(pool) : NULL;
}

/* Takes the cache's mkeys and the rest from the pool, then half fills the cache. */
static int get_shared(struct mlxk_mkey_pool *pool, struct cache *cache, struct stack *got,
		      uint32_t count)
{
	uint32_t cached = cache ? cache->free.count : 0;
	bool enough;

	pthread_mutex_lock(&pool->stack_lock);
	enough = pool->free.count >= count - cached;
	if (enough)
		move(got, &pool->free, count - cached);
	if (enough && cache) {
		move(got, &cache->free, cached);
		move(&cache->free, &pool->free, RTE_MIN(pool->cache_size / 2, pool->free.count));
	}
	pthread_mutex_unlock(&pool->stack_lock);
	return enough ? 0 : -ENOBUFS;
}

int mlxk_mkey_pool_get(struct mlxk_mkey_pool *pool, struct mlxk_mkey **mkeys, unsigned int count)
{
	struct cache *cache = own_cache(pool);
	struct stack got = { .mkeys = mkeys };

	if (cache && cache->free.count >= count)
		move(&got, &cache->free, count);
	else if (get_shared(pool, cache, &got, count))
		return -ENOBUFS;
	for (uint32_t i = 0; i < got.count; i++)
		mkeys[i]->out = true;
	return 0;
}

static bool mark_returned(const struct mlxk_mkey_pool *pool, struct mlxk_mkey *const *mkeys,
			  unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		if ((uintptr_t)mkeys[i] - (uintptr_t)pool->mkeys >= pool->count * sizeof(**mkeys) ||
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

	if (!mark_returned(pool, mkeys, count))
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
	uint32_t a = *(const uint32_t *)value, b = ((const struct mlxk_mkey *)mkey)->devx.value;

	return (a > b) - (a < b);
}

static int compare_mkeys(const void *left, const void *right)
{
	return compare_value(&((const struct mlxk_mkey *)left)->devx.value, right);
}

int mlxk_mkey_pool_find(const struct mlxk_mkey_pool *pool, uint32_t value, struct mlxk_mkey **mkey)
{
	struct mlxk_mkey *found = bsearch(&value, (void *)pool->mkeys, LOAD(pool->count),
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

void mlxk_offload_pool_set(struct mlxk_mkey_pool **held, struct mlxk_mkey_pool *pool)
{
	if (pool)
		__atomic_add_fetch(&pool->holds, 1, __ATOMIC_RELAXED);
	if (*held && !__atomic_sub_fetch(&(*held)->holds, 1, __ATOMIC_ACQ_REL))
		free(*held);
	*held = pool;
}

/* An mkey that the firmware will not destroy stays until the device closes. It holds no memory. */
static void free_pool(struct mlxk_mkey_pool *pool)
{
	uint32_t count = pool->count;

	STORE(pool->count, 0);
	for (uint32_t i = 0; i < count; i++) {
		mlxk_devx_destroy(&pool->mkeys[i].devx.object);
		drop_psv(pool->mkeys[i].check.psv);
	}
	pthread_mutex_destroy(&pool->stack_lock);
	mlxk_offload_drop(pool->dev);
	mlxk_offload_pool_set(&pool, NULL);
}

static int make_pool(struct mlxk_device *dev, enum mlxk_mkey_kind kind,
		     const struct mlxk_mkey_pool_attr *attr, struct mlxk_mkey_pool **made)
{
	struct mlxk_mkey_pool *pool =
		calloc(1, sizeof(*pool) + attr->count * (sizeof(pool->mkeys[0]) + sizeof(void *)));
	int err = 0;

	if (!pool)
		return -ENOMEM;
	pool->dev = dev;
	pool->holds = 1;
	mlxk_offload_hold(dev);
	pool->cache_size = attr->cache;
	pthread_mutex_init(&pool->stack_lock, NULL);
	pool->free.mkeys = (struct mlxk_mkey **)(pool->mkeys + attr->count);
	for (; !err && pool->count < attr->count; pool->count++) {
		pool->free.mkeys[pool->free.count++] = &pool->mkeys[pool->count];
		err = mlxk_offload_mkey_create(dev, kind, &pool->mkeys[pool->count]);
		pool->mkeys[pool->count].pool = pool;
	}
	if (err) {
		free_pool(pool);
		return err;
	}
	qsort(pool->mkeys, pool->count, sizeof(pool->mkeys[0]), compare_mkeys);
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
				 "a pool needs mkeys, and no fewer than its cache: not %u and %u",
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
		if (pool->mkeys[i].out)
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
		MLXK_LOG(ERR, pool->dev->name,
			 "an mkey pool was released more often than acquired");
	pthread_mutex_unlock(&lock);
}

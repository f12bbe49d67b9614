/* SPDX-License-Identifier: BSD-3-Clause */
/* Pools of mkeys: their life, their references, and each thread's cache. */

#include <pthread.h>

#include "test/driver/offload/rig.h"

#define COUNT 16
#define CACHE 6

static struct mlxk_mkey_pool *make(enum mlxk_mkey_kind kind, uint32_t cache)
{
	struct mlxk_mkey_pool *pool;

	OK(mlxk_mkey_pool_create(rig.device, kind, &(struct mlxk_mkey_pool_attr){ COUNT, cache }));
	OK(mlxk_mkey_pool_acquire(rig.device, kind, &pool));
	return pool;
}

static void end(struct mlxk_mkey_pool *pool, enum mlxk_mkey_kind kind)
{
	mlxk_mkey_pool_release(pool);
	OK(mlxk_mkey_pool_destroy(rig.device, kind));
}

TEST(a_device_has_one_pool_of_each_kind)
{
	const struct mlxk_mkey_pool_attr attr = { .count = 1 };
	struct mlxk_mkey_pool *pools[RIG_KINDS], *again;
	struct mlxk_mkey *mkeys[RIG_KINDS], *found;
	int before = rig_objects("mkey");

	for (enum mlxk_mkey_kind kind = 0; kind < RIG_KINDS; kind++) {
		assert_int_equal(mlxk_mkey_pool_acquire(rig.device, kind, &again), -ENOENT);
		assert_int_equal(mlxk_mkey_pool_destroy(rig.device, kind), -ENOENT);
		pools[kind] = make(kind, CACHE);
		assert_int_equal(mlxk_mkey_pool_create(rig.device, kind, &attr), -EEXIST);
		OK(mlxk_mkey_pool_get(pools[kind], &mkeys[kind], 1));
		assert_int_equal(mlxk_mkey_get_kind(mkeys[kind]), kind);
	}
	assert_int_equal(mlxk_mkey_pool_find(pools[0], mlxk_mkey_value(mkeys[1]), &found), -ENOENT);
	assert_int_equal(mlxk_mkey_pool_put(pools[0], mkeys, 2), -EINVAL);
	for (enum mlxk_mkey_kind kind = 0; kind < RIG_KINDS; kind++) {
		OK(mlxk_mkey_pool_put(pools[kind], &mkeys[kind], 1));
		assert_int_equal(mlxk_mkey_pool_put(pools[kind], &mkeys[kind], 1), -EINVAL);
		end(pools[kind], kind);
	}
	assert_int_equal(rig_objects("mkey"), before);
}

TEST(bad_pools_are_refused)
{
	const struct mlxk_mkey_pool_attr empty = { 0 }, lopsided = { 4, 5 }, good = { 4, 4 };
	struct mlxk_mkey_pool *pool;

	assert_int_equal(mlxk_mkey_pool_create(rig.device, MLXK_KIND_PLAIN, &empty), -EINVAL);
	assert_int_equal(mlxk_mkey_pool_create(rig.device, MLXK_KIND_PLAIN, &lopsided), -EINVAL);
	assert_int_equal(mlxk_mkey_pool_create(rig.device, RIG_KINDS, &good), -EINVAL);
	assert_int_equal(mlxk_mkey_pool_acquire(rig.device, RIG_KINDS, &pool), -EINVAL);
	assert_int_equal(mlxk_mkey_pool_destroy(rig.device, RIG_KINDS), -EINVAL);
}

TEST(a_pool_in_use_stays)
{
	struct mlxk_mkey_pool *pool = make(MLXK_KIND_PLAIN, CACHE), *again;
	struct mlxk_mkey *mkey;

	OK(mlxk_mkey_pool_acquire(rig.device, MLXK_KIND_PLAIN, &again));
	assert_ptr_equal(again, pool);
	mlxk_mkey_pool_release(again);
	assert_int_equal(mlxk_mkey_pool_destroy(rig.device, MLXK_KIND_PLAIN), -EBUSY);
	OK(mlxk_mkey_pool_get(pool, &mkey, 1));
	mlxk_mkey_pool_release(pool);
	assert_int_equal(mlxk_mkey_pool_destroy(rig.device, MLXK_KIND_PLAIN), -EBUSY);
	OK(mlxk_mkey_pool_acquire(rig.device, MLXK_KIND_PLAIN, &pool));
	OK(mlxk_mkey_pool_put(pool, &mkey, 1));
	end(pool, MLXK_KIND_PLAIN);
}

TEST(a_release_too_many_does_not_hold_the_pool)
{
	struct mlxk_mkey_pool *pool = make(MLXK_KIND_PLAIN, CACHE);

	mlxk_mkey_pool_release(pool);
	end(pool, MLXK_KIND_PLAIN);
}

TEST(a_bulk_is_all_or_nothing)
{
	for (uint32_t cache = 0; cache <= COUNT; cache++) {
		struct mlxk_mkey_pool *pool = make(MLXK_KIND_PLAIN, cache);
		struct mlxk_mkey *mkeys[2 * COUNT], *found;
		uint32_t held = 0;

		for (unsigned int i = 0; i < 300; i++) {
			uint32_t more = test_random_in(&rig.seed, 0, COUNT), fewer;
			int err = mlxk_mkey_pool_get(pool, mkeys + held, more);

			assert_int_equal(err, held + more > COUNT ? -ENOBUFS : 0);
			held += err ? 0 : more;
			for (uint32_t at = 0; at < held; at++) {
				OK(mlxk_mkey_pool_find(pool, mlxk_mkey_value(mkeys[at]), &found));
				assert_ptr_equal(found, mkeys[at]);
			}
			/* An mkey that was handed out twice is refused here. */
			fewer = test_random_in(&rig.seed, 0, held);
			held -= fewer;
			OK(mlxk_mkey_pool_put(pool, mkeys + held, fewer));
		}
		OK(mlxk_mkey_pool_put(pool, mkeys, held));
		end(pool, MLXK_KIND_PLAIN);
	}
}

struct other {
	struct mlxk_mkey_pool *pool;
	pthread_barrier_t turn;
	pthread_t thread;
	int err;
};

static void *fill_cache_and_wait(void *argument)
{
	struct other *other = argument;
	struct mlxk_mkey *mkey;

	other->err = mlxk_mkey_pool_get(other->pool, &mkey, 1) ||
		     mlxk_mkey_pool_put(other->pool, &mkey, 1);
	pthread_barrier_wait(&other->turn);
	pthread_barrier_wait(&other->turn);
	return NULL;
}

static void start_other(struct other *other)
{
	other->pool = make(MLXK_KIND_PLAIN, CACHE);
	OK(pthread_barrier_init(&other->turn, NULL, 2));
	OK(pthread_create(&other->thread, NULL, fill_cache_and_wait, other));
	pthread_barrier_wait(&other->turn);
}

static void end_other(struct other *other)
{
	pthread_barrier_wait(&other->turn);
	OK(pthread_join(other->thread, NULL));
	OK(pthread_barrier_destroy(&other->turn));
	OK(other->err);
}

TEST(a_cache_ends_with_its_thread_or_its_pool)
{
	struct mlxk_mkey *mkeys[COUNT];
	struct other other;

	start_other(&other);
	assert_int_equal(mlxk_mkey_pool_get(other.pool, mkeys, COUNT), -ENOBUFS);
	OK(mlxk_mkey_pool_get(other.pool, mkeys, COUNT - CACHE));
	end_other(&other);
	OK(mlxk_mkey_pool_get(other.pool, mkeys + COUNT - CACHE, CACHE));
	OK(mlxk_mkey_pool_put(other.pool, mkeys, COUNT));
	end(other.pool, MLXK_KIND_PLAIN);

	start_other(&other);
	end(other.pool, MLXK_KIND_PLAIN);
	end_other(&other);
}

MLXK_TEST_SUITE(offload_pool_autotest, RIG_TEST(a_device_has_one_pool_of_each_kind),
		RIG_TEST(bad_pools_are_refused), RIG_TEST(a_pool_in_use_stays),
		RIG_TEST(bad_pools_are_refused),
		RIG_TEST(a_release_too_many_does_not_hold_the_pool),
		RIG_TEST(a_bulk_is_all_or_nothing),
		RIG_TEST(a_cache_ends_with_its_thread_or_its_pool))

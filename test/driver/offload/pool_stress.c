/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Two threads race over one pool, for ThreadSanitizer. Only this file and common/offload/mkey.c are
 * built with it; the mkeys are the adapter's, through libmlxk.
 */

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/log.h"
#include "common/offload/mkey.h"
#include "test/support/random.h"

#define KIND MLXK_KIND_SIGNATURE
#define COUNT 24
#define MAX_BULK 10
#define LIVES 40
#define TURNS 1000

#define REQUIRE(condition)                                                      \
	do {                                                                    \
		if (!(condition)) {                                             \
			fprintf(stderr, "line %d: " #condition "\n", __LINE__); \
			exit(EXIT_FAILURE);                                     \
		}                                                               \
	} while (0)

MLXK_LOG_DEFINE("test")

static struct mlxk_device *device;
static unsigned long turns_taken;

static void use(struct mlxk_mkey_pool *pool, struct mlxk_mkey **mkeys, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		struct mlxk_mkey *found;

		REQUIRE(mlxk_mkey_pool_find(pool, mlxk_mkey_value(mkeys[i]), &found) == 0);
		REQUIRE(found == mkeys[i]);
		/* A plain store: a race, unless the pool ordered this owner after the last. */
		mkeys[i]->devx.object.ring.bytes++;
	}
	mlxk_offload_count_signature_error(device, mlxk_mkey_value(mkeys[0]));
}

/* Either thread creates and destroys the pool, whenever it may. */
static void *work(void *seed)
{
	for (unsigned int life = 0; life < 4; life++) {
		const struct mlxk_mkey_pool_attr attr = { COUNT, test_random_in(seed, 0, 8) };
		struct mlxk_mkey *mkeys[MAX_BULK];
		struct mlxk_mkey_pool *pool;
		int err;

		while (mlxk_mkey_pool_acquire(device, KIND, &pool)) {
			err = mlxk_mkey_pool_create(device, KIND, &attr);
			REQUIRE(err == 0 || err == -EEXIST);
		}
		for (unsigned int turn = 0; turn < TURNS; turn++) {
			unsigned int count = test_random_in(seed, 1, MAX_BULK);

			if (mlxk_mkey_pool_get(pool, mkeys, count))
				continue;
			use(pool, mkeys, count);
			REQUIRE(mlxk_mkey_pool_put(pool, mkeys, count) == 0);
			__atomic_add_fetch(&turns_taken, 1, __ATOMIC_RELAXED);
		}
		mlxk_mkey_pool_release(pool);
		err = mlxk_mkey_pool_destroy(device, KIND);
		REQUIRE(err == 0 || err == -EBUSY || err == -ENOENT);
	}
	return NULL;
}

/* Its threads end while the other works, so their caches meet live and dying pools. */
static void *work_in_new_threads(void *seed)
{
	for (unsigned int i = 0; i < LIVES / 4; i++) {
		pthread_t thread;

		REQUIRE(pthread_create(&thread, NULL, work, seed) == 0);
		REQUIRE(pthread_join(thread, NULL) == 0);
	}
	return NULL;
}

int main(void)
{
	uint64_t seeds[] = { 1, 2 };
	pthread_t other;

	REQUIRE(mlxk_device_open("mlx5_0", &device) == 0);
	REQUIRE(pthread_create(&other, NULL, work_in_new_threads, &seeds[0]) == 0);
	for (unsigned int i = 0; i < LIVES / 4; i++)
		work(&seeds[1]);
	REQUIRE(pthread_join(other, NULL) == 0);
	REQUIRE(turns_taken > (unsigned long)LIVES * TURNS);
	REQUIRE(mlxk_mkey_pool_destroy(device, KIND) == -ENOENT);
	return mlxk_device_close(device) ? EXIT_FAILURE : 0;
}

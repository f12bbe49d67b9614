/* SPDX-License-Identifier: BSD-3-Clause */
/* The life cycle of a program that uses the offload library. */

#include <mlxk/mlxk.h>

#include "test/support/random.h"
#include "test/support/sweep.h"

#define SECTOR 512
#define MAX_STEPS 16

static struct {
	uint8_t plain[SECTOR], sealed[SECTOR], opened[SECTOR], protected[SECTOR + MLXK_DIF_BYTES];
} buffers;
static struct mlxk_device *device;
static struct mlxk_accel *accel;

static uint32_t finish(enum mlxk_result result)
{
	struct mlxk_accel_done done;

	for (unsigned int steps = 0; !mlxk_accel_poll(accel, &done, 1); steps++) {
		assert_true(steps < MAX_STEPS);
		assert_int_equal(mlxk_accel_arm(accel), 0);
		test_step();
	}
	assert_int_equal(done.result, result);
	return done.crc32c;
}

static void seal_and_open(const struct mlxk_region *region, const struct mlxk_key *key)
{
	const struct mlxk_cipher cipher = { .key = key, .block = MLXK_XTS_BLOCK_512 };
	const struct mlxk_sge sges[] = { mlxk_region_sge(region, buffers.plain, SECTOR),
					 mlxk_region_sge(region, buffers.sealed, SECTOR),
					 mlxk_region_sge(region, buffers.opened, SECTOR),
					 mlxk_region_sge(region, buffers.protected,
							 sizeof(buffers.protected)) };
	const struct mlxk_sgl plain = { sges, 1 }, sealed = { sges + 1, 1 },
			      opened = { sges + 2, 1 }, protected = { sges + 3, 1 };
	const struct mlxk_dif dif = { .block_bytes = SECTOR, .type = MLXK_DIF_TYPE_1 };
	uint32_t crc;

	memset(&buffers, 0, sizeof(buffers));
	test_random_fill(&(uint64_t){ 1 }, buffers.plain, SECTOR);
	assert_int_equal(mlxk_accel_encrypt_crc32c(accel, 0, &cipher, MLXK_CHECKSUM_OF_CIPHERTEXT,
						   0, sealed, plain),
			 0);
	crc = finish(MLXK_RESULT_OK);
	assert_int_equal(mlxk_accel_copy_crc32c(accel, 0, 0, opened, sealed), 0);
	assert_int_equal(finish(MLXK_RESULT_OK), crc);
	assert_int_equal(mlxk_accel_dif_insert(accel, 0, &dif, protected, opened), 0);
	finish(MLXK_RESULT_OK);
	assert_int_equal(mlxk_accel_dif_strip(accel, 0, &dif, sealed, protected, NULL), 0);
	finish(MLXK_RESULT_OK);
	buffers.protected[0] ^= 1;
	assert_int_equal(mlxk_accel_dif_verify(accel, 0, &dif, protected, NULL), 0);
	finish(MLXK_RESULT_SIGNATURE);
	assert_int_equal(mlxk_accel_decrypt(accel, 0, &cipher, opened, sealed), 0);
	finish(MLXK_RESULT_OK);
	assert_memory_not_equal(buffers.sealed, buffers.plain, SECTOR);
	assert_memory_equal(buffers.opened, buffers.plain, SECTOR);
}

static int open_accel(void)
{
	TWICE(mlxk_device_open("mlx5_0", &device));
	return FAILS_TWICE(
		mlxk_accel_create(device, &(struct mlxk_accel_attr){ .depth = 2 }, &accel));
}

static void close_device(void)
{
	TWICE(mlxk_device_close(device));
}

static void life_cycle(void)
{
	const struct mlxk_key_attr key_attr = { .bytes = "one half of a key, and the other",
						.length = 32 };
	struct mlxk_mkey_pool *pool;
	struct mlxk_region *region;
	struct mlxk_mkey *mkey;
	struct mlxk_key *key;

	sweep_open(open_accel, close_device);
	TWICE(mlxk_key_create(&key_attr, &key));
	TWICE(mlxk_region_register(device, &buffers, sizeof(buffers), MLXK_ACCESS_READ_WRITE,
				   &region));
	seal_and_open(region, key);
	TWICE(mlxk_mkey_pool_create(device, MLXK_KIND_PLAIN,
				    &(struct mlxk_mkey_pool_attr){ 4, 2 }));
	TWICE(mlxk_mkey_pool_acquire(device, MLXK_KIND_PLAIN, &pool));
	TWICE(mlxk_mkey_pool_get(pool, &mkey, 1));
	assert_int_equal(mlxk_mkey_pool_put(pool, &mkey, 1), 0);
	mlxk_mkey_pool_release(pool);
	TWICE(mlxk_mkey_pool_destroy(device, MLXK_KIND_PLAIN));
	TWICE(mlxk_accel_destroy(accel));
	TWICE(mlxk_region_deregister(region));
	TWICE(mlxk_key_destroy(key));
	close_device();
}

TEST(the_library_outlives_any_one_fault)
{
	sweep(life_cycle);
}

MLXK_TEST_SUITE(library_sweep, cmocka_unit_test(the_library_outlives_any_one_fault))

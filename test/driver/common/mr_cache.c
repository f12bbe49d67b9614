/* SPDX-License-Identifier: BSD-3-Clause */
/* The MR table, against a plain list of which pages each region still holds. */

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

#include <mlxk/sim.h>

#include "common/mr/registry.h"
#include "test/support/random.h"
#include "test/support/suite.h"

#define PAGE ((size_t)4096)
#define PAGES 64
#define STEPS 400

static struct mlxk_device *dev;
static struct mlxk_mr_table *mr_table;
static uintptr_t area;

static void open_table(size_t pages)
{
	test_needs_model();
	area = (uintptr_t)mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_int_equal(mlxk_dev_open("0000:08:00.0", &dev), 0);
	assert_int_equal(mlxk_mr_table_create(dev, &mr_table), 0);
}

static void close_table(size_t pages)
{
	mlxk_mr_table_destroy(mr_table);
	assert_int_equal(mlxk_sim_objects(0, "mkey", NULL, 0), 0);
	mlxk_dev_close(dev);
	munmap((void *)area, pages * PAGE);
}

static uint64_t bits(unsigned int first, unsigned int count)
{
	return UINT64_MAX >> (PAGES - count) << first;
}

static void assert_lookups(const uint64_t *regions, unsigned int count)
{
	struct mlxk_mr_cache cache = { .mr_table = mr_table };
	int alive = 0;

	for (unsigned int first = 0; first < PAGES; first++) {
		for (unsigned int pages = 1; pages <= 4 && first + pages <= PAGES; pages++) {
			bool held = false;

			for (unsigned int i = 0; i < count; i++)
				held |= (regions[i] & bits(first, pages)) == bits(first, pages);
			assert_int_equal(
				mlxk_mr_cache_find(&cache, area + first * PAGE, pages * PAGE),
				held);
		}
	}
	for (unsigned int i = 0; i < count; i++)
		alive += !!regions[i];
	assert_int_equal(mlxk_sim_objects(0, "mkey", NULL, 0), alive);
}

TEST(overlapping_regions_come_and_go)
{
	static uint64_t regions[STEPS];
	unsigned int count = 0;
	uint64_t seed = 1;

	open_table(PAGES);
	for (unsigned int step = 0; step < STEPS; step++) {
		unsigned int pages = test_random_in(&seed, 1, 16),
			     first = test_random_in(&seed, 0, PAGES - pages);
		unsigned int action = test_random_in(&seed, 0, 4);

		if (action < 2) {
			assert_int_equal(mlxk_mr_add(mr_table, area + first * PAGE, pages * PAGE,
						     &regions[count]),
					 0);
			regions[count++] = bits(first, pages);
		} else if (action == 2 && count) {
			uint64_t *region = &regions[test_random_in(&seed, 0, count - 1)];

			mlxk_mr_forget_owner(region);
			*region = 0;
		} else {
			mlxk_mr_forget_everywhere(area + first * PAGE, pages * PAGE);
			for (unsigned int i = 0; i < count; i++)
				regions[i] &= ~bits(first, pages);
		}
		assert_lookups(regions, count);
	}
	close_table(PAGES);
}

TEST(a_cache_drops_its_range_when_the_table_changes)
{
	struct mlxk_mr_cache cache;
	uint32_t old_lkey;

	open_table(1);
	cache = (struct mlxk_mr_cache){ .mr_table = mr_table };
	assert_int_equal(mlxk_mr_add(mr_table, area, PAGE, NULL), 0);
	assert_true(mlxk_mr_cache_find(&cache, area, PAGE));
	old_lkey = cache.range.lkey;
	mlxk_mr_cache_sync(&cache);
	assert_true(mlxk_mr_range_holds(&cache.range, area, PAGE));
	assert_int_equal(mlxk_mr_forget(mr_table, area, PAGE), 0);
	assert_int_equal(mlxk_mr_add(mr_table, area, PAGE, NULL), 0);
	mlxk_mr_cache_sync(&cache);
	assert_false(mlxk_mr_range_holds(&cache.range, area, 1));
	assert_true(mlxk_mr_cache_find(&cache, area, PAGE));
	assert_int_not_equal(cache.range.lkey, old_lkey);
	close_table(1);
}

struct reader {
	struct mlxk_mr_range wanted;
	bool stop;
	unsigned int found, wrong;
};

static void *look_up_until_stopped(void *argument)
{
	struct reader *reader = argument;
	const struct mlxk_mr_range *wanted = &reader->wanted;

	while (!__atomic_load_n(&reader->stop, __ATOMIC_RELAXED)) {
		struct mlxk_mr_cache cache = { .mr_table = mr_table };

		if (!mlxk_mr_cache_find(&cache, wanted->start, 1))
			continue;
		reader->wrong += cache.range.start != wanted->start ||
				 cache.range.end != wanted->end || cache.range.lkey != wanted->lkey;
		__atomic_add_fetch(&reader->found, 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

/* Each change below the reader's range moves that range to another row. */
TEST(a_reader_never_sees_half_a_change)
{
	struct mlxk_mr_cache cache;
	struct reader reader;
	pthread_t thread;

	open_table(2);
	cache = (struct mlxk_mr_cache){ .mr_table = mr_table };
	assert_int_equal(mlxk_mr_add(mr_table, area + PAGE, PAGE, NULL), 0);
	assert_true(mlxk_mr_cache_find(&cache, area + PAGE, 1));
	reader = (struct reader){ .wanted = cache.range };
	assert_int_equal(pthread_create(&thread, NULL, look_up_until_stopped, &reader), 0);
	while (!__atomic_load_n(&reader.found, __ATOMIC_RELAXED))
		sched_yield();
	for (unsigned int step = 0; step < STEPS; step++) {
		assert_int_equal(mlxk_mr_add(mr_table, area, PAGE, NULL), 0);
		assert_int_equal(mlxk_mr_forget(mr_table, area, PAGE), 0);
	}
	__atomic_store_n(&reader.stop, true, __ATOMIC_RELAXED);
	assert_int_equal(pthread_join(thread, NULL), 0);
	assert_int_equal(reader.wrong, 0);
	close_table(2);
}

TEST(the_table_works_at_its_limit_and_refuses_past_it)
{
	struct mlxk_mr_cache cache;

	open_table(MLXK_MR_MAX_RANGES + 1);
	cache = (struct mlxk_mr_cache){ .mr_table = mr_table };
	for (size_t i = 0; i < MLXK_MR_MAX_RANGES; i++)
		assert_int_equal(mlxk_mr_add(mr_table, area + i * PAGE, 100, NULL), 0);
	for (size_t i = 0; i < MLXK_MR_MAX_RANGES; i++) {
		assert_true(mlxk_mr_cache_find(&cache, area + i * PAGE, 100));
		assert_false(mlxk_mr_cache_find(&cache, area + i * PAGE + 1, 100));
	}
	test_log_begin();
	assert_int_equal(mlxk_mr_add(mr_table, area + MLXK_MR_MAX_RANGES * PAGE, 100, NULL),
			 -ENOSPC);
	test_assert_logged("all 4096 ranges");
	close_table(MLXK_MR_MAX_RANGES + 1);
}

static bool is_found(size_t page)
{
	struct mlxk_mr_cache cache = { .mr_table = mr_table };

	return mlxk_mr_cache_find(&cache, area + page * PAGE, PAGE);
}

/* Each class looks its lkeys up in this way. */
TEST(a_range_ends_with_its_stamp)
{
	struct mlxk_mr_cache cache;
	uint32_t word = 0, old_lkey;
	struct mlxk_mr_request request = { .stamp_at = &word, .check_each_burst = true };

	open_table(1);
	cache = (struct mlxk_mr_cache){ .mr_table = mr_table };
	request.start = area;
	request.end = area + PAGE;
	assert_int_equal(mlxk_mr_register(mr_table, &request), 0);
	assert_true(mlxk_mr_cache_find(&cache, area, PAGE));
	old_lkey = cache.range.lkey;
	word = 0;
	mlxk_mr_cache_sync(&cache);
	assert_false(mlxk_mr_range_holds(&cache.range, area, 1));
	assert_false(is_found(0));
	assert_int_equal(mlxk_mr_register(mr_table, &request), 0);
	assert_true(mlxk_mr_cache_find(&cache, area, PAGE));
	assert_int_not_equal(cache.range.lkey, old_lkey);
	assert_int_equal(mlxk_sim_objects(0, "mkey", NULL, 0), 1);
	close_table(1);
}

TEST(a_full_table_gives_up_no_range_and_takes_one_after_a_free)
{
	const size_t pages = MLXK_MR_MAX_RANGES + 1;

	open_table(pages);
	for (size_t i = 0; i < pages; i++)
		assert_int_equal(mlxk_mr_add(mr_table, area + i * PAGE, PAGE, NULL),
				 i < MLXK_MR_MAX_RANGES ? 0 : -ENOSPC);
	assert_int_equal(mlxk_mr_forget(mr_table, area + PAGE, PAGE), 0);
	assert_int_equal(mlxk_mr_add(mr_table, area + (pages - 1) * PAGE, PAGE, NULL), 0);
	for (size_t i = 0; i < pages; i++)
		assert_int_equal(is_found(i), i != 1);
	close_table(pages);
}

TEST(a_range_that_fails_at_every_packet_does_not_flood_the_log)
{
	unsigned int lines = 0;

	open_table(1);
	assert_int_equal(mprotect((void *)area, PAGE, PROT_NONE), 0);
	test_log_begin();
	for (unsigned int i = 0; i < 1000; i++)
		assert_int_equal(mlxk_mr_add(mr_table, area, PAGE, NULL), -EFAULT);
	for (const char *at = test_log_end(); (at = strstr(at, "cannot register")); at++)
		lines++;
	assert_int_equal(lines, 10);
	close_table(1);
}

TEST(a_region_that_the_firmware_keeps_is_deregistered_later)
{
	open_table(2);
	assert_int_equal(mlxk_mr_add(mr_table, area, PAGE, NULL), 0);
	assert_int_equal(mlxk_sim_fault("cmd", 1), 0);
	assert_int_equal(mlxk_mr_forget(mr_table, area, PAGE), 0);
	assert_false(is_found(0));
	assert_int_equal(mlxk_sim_objects(0, "mkey", NULL, 0), 1);
	assert_int_equal(mlxk_mr_add(mr_table, area + PAGE, PAGE, NULL), 0);
	assert_int_equal(mlxk_sim_objects(0, "mkey", NULL, 0), 1);
	close_table(2);
}

MLXK_TEST_SUITE(refused_mr_autotest,
		cmocka_unit_test(a_region_that_the_firmware_keeps_is_deregistered_later),
		cmocka_unit_test(a_range_that_fails_at_every_packet_does_not_flood_the_log))
MLXK_TEST_SUITE(mr_cache_autotest, cmocka_unit_test(overlapping_regions_come_and_go),
		cmocka_unit_test(a_cache_drops_its_range_when_the_table_changes),
		cmocka_unit_test(a_reader_never_sees_half_a_change),
		cmocka_unit_test(a_range_ends_with_its_stamp),
		cmocka_unit_test(a_full_table_gives_up_no_range_and_takes_one_after_a_free),
		cmocka_unit_test(the_table_works_at_its_limit_and_refuses_past_it))

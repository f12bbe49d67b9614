/* SPDX-License-Identifier: BSD-3-Clause */
/* The DMA driver against memcpy(). */

#include <mlxk/mlxk.h>
#include <rte_dmadev.h>
#include <rte_malloc.h>

#include "test/support/port.h"
#include "test/support/random.h"

#define AREA ((size_t)1 << 20)
#define JOBS 32
#define SLICE (AREA / JOBS)
#define PIECES 16

static int16_t device;
static uint8_t *from, *to, expected[AREA];

static void open_device(void)
{
	const struct rte_dma_vchan_conf channel = { .direction = RTE_DMA_DIR_MEM_TO_MEM,
						    .nb_desc = JOBS };
	uint64_t seed = 1;

	test_park();
	assert_int_equal(test_device_probe(0, "class=dma"), 0);
	device = (int16_t)rte_dma_get_dev_id_by_name(test_device_address(0));
	assert_int_equal(rte_dma_configure(device, &(struct rte_dma_conf){ .nb_vchans = 1 }), 0);
	assert_int_equal(rte_dma_vchan_setup(device, 0, &channel), 0);
	assert_int_equal(rte_dma_start(device), 0);
	from = rte_malloc(NULL, AREA, 0);
	to = rte_zmalloc(NULL, AREA, 0);
	test_random_fill(&seed, from, AREA);
	memset(expected, 0, AREA);
}

static void close_device(void)
{
	assert_true(memcmp(to, expected, AREA) == 0);
	assert_int_equal(rte_dma_stop(device), 0);
	assert_int_equal(rte_dma_close(device), 0);
	assert_int_equal(test_objects(NULL), 0);
	rte_free(from);
	rte_free(to);
}

static int copy(const void *source, void *destination, uint32_t bytes, uint64_t flags)
{
	return rte_dma_copy(device, 0, (uintptr_t)source, (uintptr_t)destination, bytes, flags);
}

static void copy_slice(size_t slice)
{
	assert_true(copy(from + slice * SLICE, to + slice * SLICE, SLICE, 0) >= 0);
	memcpy(expected + slice * SLICE, from + slice * SLICE, SLICE);
}

/* Submits, and gives each job's status. Returns the last one's index. */
static uint16_t finish(unsigned int count, enum rte_dma_status_code *statuses)
{
	unsigned int back = 0;
	uint16_t last = 0;

	assert_int_equal(rte_dma_submit(device, 0), 0);
	for (unsigned int steps = 0; back < count; steps++) {
		assert_in_range(steps, 0, test_patience(4 * JOBS));
		test_step();
		back += rte_dma_completed_status(device, 0, JOBS, &last, statuses + back);
	}
	assert_int_equal(back, count);
	return last;
}

static uint16_t finish_well(unsigned int count)
{
	enum rte_dma_status_code statuses[2 * JOBS];
	uint16_t last = finish(count, statuses);

	for (unsigned int i = 0; i < count; i++)
		assert_int_equal(statuses[i], RTE_DMA_STATUS_SUCCESSFUL);
	return last;
}

/* Cuts `bytes` into pieces, some empty, with gaps between them. */
static uint16_t scatter(uint64_t *seed, const uint8_t *base, uint32_t bytes,
			struct rte_dma_sge *pieces)
{
	uint16_t count = test_random_in(seed, 1, PIECES);

	for (uint16_t i = 0; i < count; i++) {
		uint32_t length = i + 1 < count ? test_random_in(seed, 0, 2) * bytes / 4 : bytes;

		base += test_random_in(seed, 0, 500);
		pieces[i] = (struct rte_dma_sge){ (uintptr_t)base, length };
		base += length;
		bytes -= length;
	}
	return count;
}

static int copy_lists(uint64_t *seed, size_t slice)
{
	struct rte_dma_sge source[PIECES], destination[PIECES];
	uint32_t bytes = test_random_in(seed, 1, SLICE / 2);
	uint16_t sources =
		scatter(seed, from + test_random_in(seed, 0, AREA - SLICE), bytes, source);
	uint16_t destinations = scatter(seed, to + slice * SLICE, bytes, destination);
	uint8_t joined[SLICE], *at = joined;

	for (uint16_t i = 0; i < sources; i++)
		at = mempcpy(at, (const void *)source[i].addr, source[i].length);
	at = joined;
	for (uint16_t i = 0; i < destinations; at += destination[i++].length)
		memcpy(expected + (destination[i].addr - (uintptr_t)to), at, destination[i].length);
	return rte_dma_copy_sg(device, 0, source, destination, sources, destinations, 0);
}

TEST(random_copies_and_lists_equal_memcpy)
{
	struct rte_dma_stats stats;
	unsigned int total = 0;
	uint64_t seed = 2;

	open_device();
	for (unsigned int round = 0; round < 200; round++) {
		unsigned int count = test_random_in(&seed, 1, JOBS);

		for (size_t i = 0; i < count; i++, total++) {
			uint32_t bytes = test_random_in(&seed, 1, SLICE),
				 at = test_random_in(&seed, 0, AREA - SLICE);

			if (test_random_in(&seed, 0, 1)) {
				assert_int_equal(copy_lists(&seed, i), total);
				continue;
			}
			assert_int_equal(copy(from + at, to + i * SLICE, bytes, 0), total);
			memcpy(expected + i * SLICE, from + at, bytes);
		}
		assert_int_equal(rte_dma_burst_capacity(device, 0), JOBS - count);
		assert_int_equal(finish_well(count), total - 1);
		assert_true(memcmp(to, expected, AREA) == 0);
	}
	assert_int_equal(rte_dma_stats_get(device, 0, &stats), 0);
	assert_true(stats.submitted == total && stats.completed == total && !stats.errors);
	close_device();
}

TEST(nothing_is_copied_before_the_submit_and_a_full_ring_says_so)
{
	open_device();
	for (size_t slice = 0; slice < JOBS; slice++)
		copy_slice(slice);
	assert_int_equal(copy(from, to, 1, 0), -ENOSPC);
	test_step();
	assert_int_equal(rte_dma_completed(device, 0, JOBS, NULL, NULL), 0);
	assert_false(memcmp(to, from, SLICE) == 0);
	finish_well(JOBS);
	assert_int_equal(rte_dma_stop(device), 0);
	assert_int_equal(rte_dma_start(device), 0);
	assert_int_equal(copy(from, to, 1, RTE_DMA_OP_FLAG_SUBMIT), 0);
	assert_int_equal(finish_well(1), 0);
	close_device();
}

TEST(a_fenced_copy_reads_what_the_last_one_wrote)
{
	open_device();
	copy_slice(0);
	for (size_t slice = 1; slice < JOBS; slice++) {
		assert_true(copy(to + (slice - 1) * SLICE, to + slice * SLICE, SLICE,
				 RTE_DMA_OP_FLAG_FENCE) > 0);
		memcpy(expected + slice * SLICE, from, SLICE);
	}
	finish_well(JOBS);
	close_device();
}

TEST(a_fenced_list_reads_what_the_last_copy_wrote)
{
	open_device();
	copy_slice(0);
	for (size_t slice = 1; slice < JOBS; slice++) {
		uintptr_t at = (uintptr_t)to + slice * SLICE;
		struct rte_dma_sge source = { at - SLICE, SLICE };
		struct rte_dma_sge halves[] = { { at, SLICE / 2 }, { at + SLICE / 2, SLICE / 2 } };

		assert_int_equal(
			rte_dma_copy_sg(device, 0, &source, halves, 1, 2, RTE_DMA_OP_FLAG_FENCE),
			slice);
		memcpy(expected + slice * SLICE, from, SLICE);
	}
	finish_well(JOBS);
	close_device();
}

TEST(a_list_with_one_piece_outside_dpdks_memory_copies_nothing)
{
	enum rte_dma_status_code statuses[JOBS];
	struct rte_dma_sge bad[2], good;

	open_device();
	good = (struct rte_dma_sge){ (uintptr_t)to, 200 };
	bad[0] = (struct rte_dma_sge){ (uintptr_t)from, 100 };
	bad[1] = (struct rte_dma_sge){ (uintptr_t)expected, 100 };
	assert_int_equal(rte_dma_copy_sg(device, 0, bad, &good, 2, 1, 0), 0);
	RTE_SWAP(good.addr, bad[0].addr);
	assert_int_equal(rte_dma_copy_sg(device, 0, &good, bad, 1, 2, 0), 1);
	finish(2, statuses);
	assert_int_equal(statuses[0], RTE_DMA_STATUS_INVALID_SRC_ADDR);
	assert_int_equal(statuses[1], RTE_DMA_STATUS_INVALID_DST_ADDR);
	close_device();
}

TEST(a_stop_waits_for_what_was_submitted_and_forgets_the_rest)
{
	open_device();
	copy_slice(0);
	assert_int_equal(rte_dma_submit(device, 0), 0);
	assert_int_equal(copy(from, to + SLICE, SLICE, 0), 1);
	if (!test_card())
		assert_int_equal(mlxk_sim_resume(), 0);
	assert_int_equal(rte_dma_stop(device), 0);
	assert_memory_equal(to, from, SLICE);
	test_park();
	assert_int_equal(rte_dma_start(device), 0);
	assert_int_equal(rte_dma_burst_capacity(device, 0), JOBS);
	copy_slice(2);
	assert_int_equal(finish_well(1), 0);
	close_device();
}

static void fill(uint64_t pattern, size_t offset, uint32_t bytes, uint64_t flags)
{
	assert_true(rte_dma_fill(device, 0, pattern, (uintptr_t)to + offset, bytes, flags) >= 0);
	for (uint32_t i = 0; i < bytes; i++)
		expected[offset + i] = ((const uint8_t *)&pattern)[i % sizeof(pattern)];
}

TEST(fills_of_any_length_and_alignment_repeat_their_pattern)
{
	uint64_t seed = 1, pattern;

	open_device();
	for (uint32_t round = 0; round < 40; round++) {
		for (uint32_t slice = 0; slice < JOBS; slice++) {
			uint32_t bytes = round < 10 ? round * JOBS + slice + 1 :
						      test_random_in(&seed, 1, SLICE - 100);

			test_random_fill(&seed, &pattern, sizeof(pattern));
			fill(pattern, slice * SLICE + test_random_in(&seed, 0, 99), bytes, 0);
		}
		assert_int_equal(rte_dma_fill(device, 0, 0, (uintptr_t)to, 1, 0), -ENOSPC);
		finish_well(JOBS);
		assert_true(memcmp(to, expected, AREA) == 0);
	}
	fill(pattern, 1, AREA - 2, 0);
	finish_well(1);
	close_device();
}

TEST(fences_order_fills_and_copies)
{
	open_device();
	fill(0x0123456789abcdef, 0, SLICE, 0);
	assert_true(copy(to, to + SLICE, SLICE, RTE_DMA_OP_FLAG_FENCE) > 0);
	memcpy(expected + SLICE, expected, SLICE);
	fill(0xfedcba9876543210, 0, SLICE, RTE_DMA_OP_FLAG_FENCE);
	finish_well(3);
	close_device();
}

TEST(a_bad_fill_fails_alone)
{
	static const enum rte_dma_status_code wanted[] = {
		RTE_DMA_STATUS_SUCCESSFUL,	 RTE_DMA_STATUS_INVALID_DST_ADDR,
		RTE_DMA_STATUS_INVALID_DST_ADDR, RTE_DMA_STATUS_INVALID_LENGTH,
		RTE_DMA_STATUS_INVALID_LENGTH,	 RTE_DMA_STATUS_SUCCESSFUL
	};
	enum rte_dma_status_code statuses[JOBS];

	open_device();
	fill(1, 0, SLICE, 0);
	rte_dma_fill(device, 0, 2, (uintptr_t)expected, 100, 0);
	rte_dma_fill(device, 0, 3, UINTPTR_MAX, 100, 0);
	rte_dma_fill(device, 0, 4, (uintptr_t)to, 0, 0);
	rte_dma_fill(device, 0, 5, (uintptr_t)to, MLXK_MAX_LENGTH + 1, 0);
	fill(6, SLICE, SLICE, 0);
	finish(RTE_DIM(wanted), statuses);
	assert_memory_equal(statuses, wanted, sizeof(wanted));
	close_device();
}

/* The adapter fails the second write, which is in the middle of the first fill. */
TEST(a_fill_that_the_adapter_fails_spares_the_others)
{
	enum rte_dma_status_code statuses[JOBS];

	open_device();
	for (size_t slice = 0; slice < 4; slice++)
		fill(slice + 1, slice * SLICE, SLICE, 0);
	assert_int_equal(finish(4, statuses), 3);
	for (unsigned int i = 0; i < 4; i++)
		assert_int_equal(statuses[i] == RTE_DMA_STATUS_SUCCESSFUL, i != 0);
	memcpy(expected, to, SLICE);
	close_device();
}

TEST(a_bad_copy_fails_alone)
{
	static const enum rte_dma_status_code wanted[] = {
		RTE_DMA_STATUS_INVALID_SRC_ADDR, RTE_DMA_STATUS_INVALID_DST_ADDR,
		RTE_DMA_STATUS_INVALID_SRC_ADDR, RTE_DMA_STATUS_INVALID_LENGTH,
		RTE_DMA_STATUS_INVALID_LENGTH,	 RTE_DMA_STATUS_SUCCESSFUL
	};
	struct rte_dma_sge source[PIECES + 1] = { 0 }, destination;
	enum rte_dma_status_code statuses[JOBS];
	struct rte_dma_stats stats;
	bool has_error = false;

	open_device();
	source[0] = (struct rte_dma_sge){ (uintptr_t)from, 100 };
	destination = (struct rte_dma_sge){ (uintptr_t)to + 5 * SLICE, 99 };
	copy_slice(0);
	copy(expected, to + 5 * SLICE, 100, 0);
	copy(from, expected, 100, 0);
	copy((void *)UINTPTR_MAX, to + 5 * SLICE, 100, 0);
	copy(from, to + 5 * SLICE, 0, 0);
	rte_dma_copy_sg(device, 0, source, &destination, 1, 1, 0);
	assert_int_equal(rte_dma_copy_sg(device, 0, source, &destination, PIECES + 1, 1, 0),
			 -EINVAL);
	copy_slice(1);
	rte_dma_submit(device, 0);
	test_step();
	assert_int_equal(rte_dma_completed(device, 0, JOBS, NULL, &has_error), 1);
	assert_true(has_error);
	assert_int_equal(finish(RTE_DIM(wanted), statuses), RTE_DIM(wanted));
	assert_memory_equal(statuses, wanted, sizeof(wanted));
	assert_int_equal(rte_dma_stats_get(device, 0, &stats), 0);
	assert_int_equal(stats.errors, RTE_DIM(wanted) - 1);
	close_device();
}

TEST(a_copy_that_overlaps_in_part_copies_nothing)
{
	static const enum rte_dma_status_code wanted[] = {
		RTE_DMA_STATUS_INVALID_ADDR, RTE_DMA_STATUS_INVALID_ADDR,
		RTE_DMA_STATUS_INVALID_ADDR, RTE_DMA_STATUS_INVALID_ADDR,
		RTE_DMA_STATUS_SUCCESSFUL,   RTE_DMA_STATUS_SUCCESSFUL
	};
	enum rte_dma_status_code statuses[JOBS];
	struct rte_dma_sge whole, swapped[2], twice[2];

	open_device();
	copy_slice(0);
	finish_well(1);
	whole = (struct rte_dma_sge){ (uintptr_t)to, 200 };
	swapped[0] = twice[0] = twice[1] = (struct rte_dma_sge){ (uintptr_t)to + 100, 100 };
	swapped[1] = (struct rte_dma_sge){ (uintptr_t)to, 100 };
	copy(to, to + 99, 100, 0);
	copy(to + 99, to, 100, 0);
	rte_dma_copy_sg(device, 0, &whole, swapped, 1, 2, 0);
	rte_dma_copy_sg(device, 0, twice, twice, 2, 2, 0);
	copy(to, to, 100, 0);
	copy(to + 300, to + 400, 100, 0);
	memcpy(expected + 400, expected + 300, 100);
	finish(RTE_DIM(wanted), statuses);
	assert_memory_equal(statuses, wanted, sizeof(wanted));
	close_device();
}

/* With hugepages, a free unmaps the pages, and the next buffer gets new ones at that address. */
TEST(a_heap_buffer_that_is_freed_and_allocated_again)
{
	uint64_t seed = 5;

	open_device();
	for (unsigned int round = 0; round < 3; round++) {
		uint8_t *buffer = rte_malloc(NULL, 8 * AREA, 0), *middle = buffer + 4 * AREA;

		test_random_fill(&seed, expected, SLICE);
		copy(memcpy(middle, expected, SLICE), middle + AREA, SLICE, 0);
		copy(middle + AREA, to, SLICE, RTE_DMA_OP_FLAG_FENCE);
		finish_well(2);
		assert_memory_equal(to, expected, SLICE);
		rte_free(buffer);
	}
	close_device();
}

TEST(a_copy_that_the_adapter_fails_spares_the_others)
{
	enum rte_dma_status_code statuses[JOBS];

	open_device();
	for (size_t slice = 0; slice < 4; slice++)
		copy_slice(slice);
	memset(expected + SLICE, 0, SLICE);
	assert_int_equal(finish(4, statuses), 3);
	for (unsigned int i = 0; i < 4; i++)
		assert_int_equal(statuses[i] == RTE_DMA_STATUS_SUCCESSFUL, i != 1);
	for (size_t slice = 4; slice < 8; slice++)
		copy_slice(slice);
	assert_int_equal(finish_well(4), 7);
	close_device();
}

TEST(without_loopback_no_offload_class_probes)
{
	static const char *const classes[] = { "class=dma", "class=compress", "class=crypto" };

	test_needs_model();
	for (size_t i = 0; i < RTE_DIM(classes); i++) {
		test_log_begin();
		assert_true(test_device_probe(0, classes[i]) < 0);
		test_assert_logged("cannot loop a queue pair back");
		assert_int_equal(mlxk_sim_objects(0, NULL, NULL, 0), 0);
	}
	assert_int_equal(rte_dma_count_avail(), 0);
}

/* A second context shows the reset: from then on it can create nothing. */
TEST(a_close_waits_until_the_failed_adapter_is_reset)
{
	struct mlxk_device *witness;
	struct mlxk_cq *cq;

	test_needs_model();
	open_device();
	assert_int_equal(mlxk_device_open(test_device_address(0), &witness), 0);
	assert_int_equal(mlxk_sim_cause(0, "fatal"), 0);
	assert_int_equal(rte_dma_stop(device), 0);
	assert_int_equal(rte_dma_close(device), 0);
	assert_int_equal(mlxk_cq_create(witness, &(struct mlxk_cq_attr){ .depth = 1 }, &cq), -EIO);
	assert_int_equal(mlxk_device_close(witness), 0);
	rte_free(from);
	rte_free(to);
}

MLXK_TEST_SUITE(dma_late_reset_autotest,
		cmocka_unit_test(a_close_waits_until_the_failed_adapter_is_reset))
MLXK_TEST_SUITE(no_loopback_autotest, cmocka_unit_test(without_loopback_no_offload_class_probes))
MLXK_TEST_SUITE(dma_autotest, cmocka_unit_test(random_copies_and_lists_equal_memcpy),
		cmocka_unit_test(nothing_is_copied_before_the_submit_and_a_full_ring_says_so),
		cmocka_unit_test(a_fenced_copy_reads_what_the_last_one_wrote),
		cmocka_unit_test(a_fenced_list_reads_what_the_last_copy_wrote),
		cmocka_unit_test(a_list_with_one_piece_outside_dpdks_memory_copies_nothing),
		cmocka_unit_test(a_stop_waits_for_what_was_submitted_and_forgets_the_rest),
		cmocka_unit_test(a_bad_copy_fails_alone),
		cmocka_unit_test(fills_of_any_length_and_alignment_repeat_their_pattern),
		cmocka_unit_test(fences_order_fills_and_copies),
		cmocka_unit_test(a_bad_fill_fails_alone),
		cmocka_unit_test(a_copy_that_overlaps_in_part_copies_nothing),
		cmocka_unit_test(a_heap_buffer_that_is_freed_and_allocated_again))
MLXK_TEST_SUITE(dma_fault_autotest,
		cmocka_unit_test(a_copy_that_the_adapter_fails_spares_the_others))
MLXK_TEST_SUITE(dma_fill_fault_autotest,
		cmocka_unit_test(a_fill_that_the_adapter_fails_spares_the_others))

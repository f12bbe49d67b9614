/* SPDX-License-Identifier: BSD-3-Clause */
/* The figures of doc/features.md for a dmadev: each works, and one more is refused. */

#include <rte_dmadev.h>
#include <rte_malloc.h>

#include "test/support/port.h"
#include "test/support/random.h"

#define DESCRIPTORS 32768
#define PIECES 16
#define PIECE_BYTES ((1 << 30) / PIECES)

static int16_t device;
static uint8_t *from, *to;

static int set_up(uint16_t descriptors)
{
	return rte_dma_vchan_setup(
		device, 0,
		&(struct rte_dma_vchan_conf){ .direction = RTE_DMA_DIR_MEM_TO_MEM,
					      .nb_desc = descriptors });
}

static void open_device(size_t bytes)
{
	test_needs_model();
	assert_int_equal(mlxk_sim_park(), 0);
	assert_int_equal(test_device_probe(0, "class=dma"), 0);
	device = (int16_t)rte_dma_get_dev_id_by_name(test_device_address(0));
	assert_int_equal(rte_dma_configure(device, &(struct rte_dma_conf){ .nb_vchans = 1 }), 0);
	assert_int_equal(set_up(DESCRIPTORS + 1), -EINVAL);
	assert_int_equal(set_up(DESCRIPTORS), 0);
	assert_int_equal(rte_dma_start(device), 0);
	from = rte_malloc(NULL, bytes + 1, 0);
	to = rte_zmalloc(NULL, bytes + 1, 0);
	assert_true(from && to);
	test_random_fill(&(uint64_t){ 1 }, from, bytes);
}

static void close_device(size_t bytes)
{
	assert_int_equal(memcmp(to, from, bytes), 0);
	test_device_remove(0);
	rte_free(from);
	rte_free(to);
}

static enum rte_dma_status_code finish_one(void)
{
	enum rte_dma_status_code status;

	assert_int_equal(rte_dma_submit(device, 0), 0);
	for (unsigned int steps = 0; !rte_dma_completed_status(device, 0, 1, NULL, &status);
	     steps++) {
		assert_in_range(steps, 0, PIECES);
		test_step();
	}
	return status;
}

TEST(descriptors)
{
	open_device(DESCRIPTORS);
	for (int i = 0; i <= DESCRIPTORS; i++)
		assert_int_equal(
			rte_dma_copy(device, 0, (uintptr_t)from + i, (uintptr_t)to + i, 1, 0),
			i < DESCRIPTORS ? i : -ENOSPC);
	for (int i = 0; i < DESCRIPTORS; i++)
		assert_int_equal(finish_one(), RTE_DMA_STATUS_SUCCESSFUL);
	close_device(DESCRIPTORS);
}

/* All pieces lie on the same bytes. */
TEST(the_longest_copy_in_the_most_pieces)
{
	struct rte_dma_sge sources[PIECES], targets[PIECES];

	open_device(PIECE_BYTES);
	for (int i = 0; i < PIECES; i++) {
		sources[i] = (struct rte_dma_sge){ (uintptr_t)from, PIECE_BYTES };
		targets[i] = (struct rte_dma_sge){ (uintptr_t)to, PIECE_BYTES };
	}
	assert_int_equal(rte_dma_copy_sg(device, 0, sources, targets, PIECES, PIECES, 0), 0);
	assert_int_equal(finish_one(), RTE_DMA_STATUS_SUCCESSFUL);
	sources->length++;
	targets->length++;
	assert_int_equal(rte_dma_copy_sg(device, 0, sources, targets, PIECES, PIECES, 0), 1);
	assert_int_equal(finish_one(), RTE_DMA_STATUS_INVALID_LENGTH);
	close_device(PIECE_BYTES);
}

MLXK_TEST_SUITE(dma_limits, cmocka_unit_test(descriptors),
		cmocka_unit_test(the_longest_copy_in_the_most_pieces))

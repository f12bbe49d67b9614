/* SPDX-License-Identifier: BSD-3-Clause */
/* The figures of doc/features.md for a compressdev: each works, and one more is refused. */

#include <rte_compressdev.h>

#include "test/support/port.h"
#include "test/support/random.h"

#define QUEUES 1024
#define OPERATIONS 65536
#define COPY_BYTES (2 << 20)
#define BUFFER_BYTES 60000

static uint8_t device, data[COPY_BYTES + 1], blank[COPY_BYTES + 1];
static struct rte_mempool *pool;
static void *xform;

static int configure(uint16_t queues)
{
	return rte_compressdev_configure(
		device, &(struct rte_compressdev_config){ .nb_queue_pairs = queues });
}

static void open_device(uint16_t queues, uint32_t operations)
{
	const struct rte_comp_xform copying = { RTE_COMP_DECOMPRESS,
						.decompress.algo = RTE_COMP_ALGO_NULL };

	test_needs_model();
	assert_int_equal(mlxk_sim_park(), 0);
	assert_int_equal(test_device_probe(0, "class=compress"), 0);
	device = rte_compressdev_get_dev_id("mlx5_0");
	assert_int_equal(configure(queues), 0);
	for (uint16_t i = 0; i < queues; i++)
		assert_int_equal(rte_compressdev_queue_pair_setup(device, i, operations, 0), 0);
	assert_int_equal(rte_compressdev_private_xform_create(device, &copying, &xform), 0);
	assert_int_equal(rte_compressdev_start(device), 0);
	pool = test_pool_create(100, BUFFER_BYTES);
	test_random_fill(&(uint64_t){ 1 }, data, sizeof(data));
}

static void close_device(void)
{
	rte_compressdev_private_xform_free(device, xform);
	test_device_remove(0);
	assert_int_equal(mlxk_sim_objects(0, NULL, NULL, 0), 0);
	test_pool_free(pool);
}

/* Enqueues one copy as often as the queue takes it, which must be `times`. */
static enum rte_comp_op_status copy(uint16_t queue, uint32_t bytes, unsigned int times)
{
	struct rte_comp_op op = { .op_type = RTE_COMP_OP_STATELESS,
				  .private_xform = xform,
				  .m_src = test_mbuf_of(pool, data, bytes, 0),
				  .m_dst = test_mbuf_of(pool, blank, bytes, 0),
				  .src.length = bytes,
				  .flush_flag = RTE_COMP_FLUSH_FINAL };
	struct rte_comp_op *given = &op;

	for (unsigned int i = 0; i <= times; i++)
		assert_int_equal(rte_compressdev_enqueue_burst(device, queue, &given, 1),
				 i < times);
	for (unsigned int idle = 0; times; idle++) {
		assert_in_range(idle, 0, 4);
		test_step();
		for (; rte_compressdev_dequeue_burst(device, queue, &given, 1); idle = 0)
			times--;
	}
	if (op.status == RTE_COMP_OP_STATUS_SUCCESS)
		test_assert_mbuf(op.m_dst, data, bytes);
	rte_pktmbuf_free(op.m_src);
	rte_pktmbuf_free(op.m_dst);
	return op.status;
}

TEST(queues)
{
	open_device(QUEUES, 1);
	assert_int_equal(copy(QUEUES - 1, 100, 1), RTE_COMP_OP_STATUS_SUCCESS);
	rte_compressdev_stop(device);
	assert_int_equal(configure(QUEUES + 1), -EINVAL);
	close_device();
}

TEST(operations)
{
	open_device(1, OPERATIONS);
	assert_int_equal(copy(0, 16, OPERATIONS), RTE_COMP_OP_STATUS_SUCCESS);
	rte_compressdev_stop(device);
	test_log_begin();
	assert_int_equal(rte_compressdev_queue_pair_setup(device, 0, OPERATIONS + 1, 0), -EINVAL);
	test_assert_logged("up to 65536 operations");
	close_device();
}

TEST(the_longest_input)
{
	open_device(1, 1);
	assert_int_equal(copy(0, COPY_BYTES, 1), RTE_COMP_OP_STATUS_SUCCESS);
	assert_int_equal(copy(0, COPY_BYTES + 1, 1), RTE_COMP_OP_STATUS_INVALID_ARGS);
	close_device();
}

MLXK_TEST_SUITE(compress_limits, cmocka_unit_test(queues), cmocka_unit_test(operations),
		cmocka_unit_test(the_longest_input))

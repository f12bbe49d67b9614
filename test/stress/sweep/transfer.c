/* SPDX-License-Identifier: BSD-3-Clause */
/* An uplink and two representors, with transfer rules. One closes while the others have rules. */

#include <rte_dev.h>

#include "test/driver/flow/switch.h"
#include "test/support/sweep.h"

#define PORTS 3
#define DESCRIPTORS 64

static struct rte_mempool *pool;

static void start(uint16_t port)
{
	TWICE(rte_eth_dev_configure(port, 1, 1, &(struct rte_eth_conf){ 0 }));
	TWICE(rte_eth_rx_queue_setup(port, 0, DESCRIPTORS, SOCKET_ID_ANY, NULL, pool));
	TWICE(rte_eth_tx_queue_setup(port, 0, DESCRIPTORS, SOCKET_ID_ANY, NULL));
	/* The filters are another sweep's. */
	TWICE(rte_flow_isolate(port, 1, NULL));
	TWICE(rte_eth_dev_start(port));
}

static void assert_arrives(unsigned int from, unsigned int at)
{
	static struct test_frame frame;

	test_frame_build(FRAME(.destination_port = 7), &frame);
	assert_int_equal(mlxk_sim_inject(from, frame.bytes, frame.length), 0);
	test_step();
	for (unsigned int vport = 0; vport < PORTS; vport++)
		assert_int_equal(mlxk_sim_collect(vport, frame.bytes, sizeof(frame.bytes)),
				 vport == at ? frame.length : 0);
}

/* The ports get their ids in the order of the adapter's numbers. */
static void switch_frames(void)
{
	assert_int_equal(rte_eth_dev_count_avail(), PORTS);
	TWICE(!rte_flow_create(1, TRANSFER(), UDP_PATTERN(7), ACTIONS(DO(COUNT), TO_VPORT(2)),
			       NULL));
	start(1);
	TWICE(!rte_flow_create(0, TRANSFER(), PATTERN(ANY(ETH)), ACTIONS(JUMP(1)), NULL));
	TWICE(!rte_flow_create(0, TRANSFER(.group = 1), UDP_PATTERN(7), ACTIONS(TO_VPORT(1)),
			       NULL));
	TWICE(!rte_flow_create(0, TRANSFER(), PATTERN(FROM_PORT(1)), ACTIONS(DO(DROP)), NULL));
	assert_arrives(1, 2);
	assert_arrives(0, 1);
	rte_eth_dev_close(2);
	assert_arrives(1, PORTS);
	assert_arrives(0, 1);
	TWICE(rte_eth_dev_stop(1));
}

static void life_cycle(void)
{
	sweep_probe("representor=vf[0-1]");
	start(0);
	switch_frames();
	sweep_remove();
}

static void begin(void)
{
	test_park();
	pool = test_pool_create(1024, RTE_MBUF_DEFAULT_BUF_SIZE);
	for (unsigned int vport = 0; vport < PORTS; vport++)
		assert_int_equal(mlxk_sim_route(vport, MLXK_SIM_COLLECT), 0);
}

TEST(an_eswitch_survives_each_fault_and_leaves_nothing)
{
	begin();
	sweep(life_cycle);
	test_pool_free(pool);
}

/* A destroy that was refused is tried again in the next call. */
static void representors_come_and_go(void)
{
	char words[64];

	snprintf(words, sizeof(words), "%s,representor=vf[0-1]", test_device_address(0));
	TWICE(rte_dev_probe(words));
	switch_frames();
	rte_eth_dev_close(1);
	assert_int_equal(rte_flow_flush(0, NULL), 0);
	assert_int_equal(rte_flow_flush(0, NULL), 0);
}

/* A closing port leaves any other object that it cannot destroy to the device's close. */
static int steering_objects(void)
{
	return test_objects("root_rule") + test_objects("flow_table") +
	       test_objects("flow_counter");
}

/* rdma-core's domains are slow to make, and hide a failed destroy. So the uplink stays open. */
TEST(software_steering_in_the_fdb_outlives_any_one_fault)
{
	static const char *const kinds[] = { "allocation", "cmd", "call" };
	struct sweep_holdings before, after;
	int objects;

	begin();
	test_device_remove(0);
	sweep_begin();
	sweep_probe("");
	start(0);
	representors_come_and_go();
	before = sweep_holdings();
	objects = steering_objects();
	for (size_t kind = 0; kind < RTE_DIM(kinds); kind++) {
		uint64_t nth = 0;

		do {
			fprintf(stderr, "failing %s %" PRIu64 "\n", kinds[kind], ++nth);
			sweep_arm(kinds[kind], nth);
			representors_come_and_go();
			after = sweep_holdings();
			assert_int_equal(after.libc_blocks, before.libc_blocks);
			assert_int_equal(after.dpdk_blocks, before.dpdk_blocks);
			assert_int_equal(steering_objects(), objects);
		} while (!sweep_arm(kinds[kind], 0));
		assert_true(nth > 3);
	}
	sweep_remove();
	assert_int_equal(test_objects(NULL), 0);
	test_pool_free(pool);
}

MLXK_TEST_SUITE(transfer_sweep, cmocka_unit_test(an_eswitch_survives_each_fault_and_leaves_nothing))
MLXK_TEST_SUITE(transfer_steering_sweep,
		cmocka_unit_test(software_steering_in_the_fdb_outlives_any_one_fault))

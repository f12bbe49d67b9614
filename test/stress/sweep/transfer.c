/* SPDX-License-Identifier: BSD-3-Clause */
/* An uplink and two representors, with transfer rules. One closes while the others have rules. */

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
static void life_cycle(void)
{
	sweep_probe("representor=vf[0-1]");
	assert_int_equal(rte_eth_dev_count_avail(), PORTS);
	TWICE(!rte_flow_create(1, TRANSFER(), UDP_PATTERN(7), ACTIONS(DO(COUNT), TO_VPORT(2)),
			       NULL));
	start(0);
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
	sweep_remove();
}

TEST(an_eswitch_survives_each_fault_and_leaves_nothing)
{
	pool = test_pool_create(1024, RTE_MBUF_DEFAULT_BUF_SIZE);
	for (unsigned int vport = 0; vport < PORTS; vport++)
		assert_int_equal(mlxk_sim_route(vport, MLXK_SIM_COLLECT), 0);
	sweep(life_cycle);
	test_pool_free(pool);
}

MLXK_TEST_SUITE(transfer_sweep, cmocka_unit_test(an_eswitch_survives_each_fault_and_leaves_nothing))

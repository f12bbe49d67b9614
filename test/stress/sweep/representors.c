/* SPDX-License-Identifier: BSD-3-Clause */
/* The life cycle of a bond's uplink and its representors, of which one comes and goes alone. */

#include "test/support/sweep.h"

#define DESCRIPTORS 64

static struct rte_mempool *pool;

static void forward(const struct test_port *port)
{
	static struct test_frame frame;
	struct rte_mbuf *packet;

	test_frame_build(&(struct test_spec){ 0 }, &frame);
	packet = test_receive_one(port, 0, &frame);
	test_send(port, 0, &packet, 1);
	test_assert_sent(port, frame.bytes, frame.length);
}

static struct test_port start(const char *suffix, unsigned int wire)
{
	struct test_port port = { .wire = wire };
	char name[2 * RTE_ETH_NAME_MAX_LEN];

	snprintf(name, sizeof(name), "%s_mlx5_bond_0%s", test_device_address(0), suffix);
	assert_int_equal(rte_eth_dev_get_port_by_name(name, &port.id), 0);
	assert_int_equal(mlxk_sim_route(wire, MLXK_SIM_COLLECT), 0);
	TWICE(rte_eth_dev_configure(port.id, 1, 1, &(struct rte_eth_conf){ 0 }));
	TWICE(rte_eth_rx_queue_setup(port.id, 0, DESCRIPTORS, SOCKET_ID_ANY, NULL, pool));
	TWICE(rte_eth_tx_queue_setup(port.id, 0, DESCRIPTORS, SOCKET_ID_ANY, NULL));
	TWICE(rte_eth_promiscuous_enable(port.id));
	TWICE(rte_eth_dev_start(port.id));
	return port;
}

static void stop_and_close(const struct test_port *port)
{
	TWICE(rte_eth_dev_stop(port->id));
	assert_int_equal(rte_eth_dev_close(port->id), 0);
}

static void life_cycle(void)
{
	struct test_port uplink, first, second;

	sweep_probe("representor=pf0vf0");
	uplink = start("", 0);
	first = start("_representor_c0pf0vf0", 2);
	sweep_probe("representor=pf1vf0");
	second = start("_representor_c0pf1vf0", 3);
	forward(&uplink);
	forward(&first);
	stop_and_close(&first);
	stop_and_close(&uplink);
	forward(&second);
	stop_and_close(&second);
	sweep_remove();
	assert_true(rte_mempool_full(pool));
}

TEST(representors_outlive_any_one_fault)
{
	pool = test_pool_create(1024, RTE_MBUF_DEFAULT_BUF_SIZE);
	sweep(life_cycle);
	test_pool_free(pool);
}

MLXK_TEST_SUITE(representor_sweep, cmocka_unit_test(representors_outlive_any_one_fault))

/* SPDX-License-Identifier: BSD-3-Clause */
/* From probe to close: what a port leaves behind, its basic settings, and failed starts. */

#include <stdlib.h>

#include <rte_malloc.h>

#include "test/support/port.h"

static struct test_frame frame;

struct holdings {
	unsigned int blocks;
	unsigned int descriptors;
};

static struct holdings holdings(void)
{
	struct rte_malloc_socket_stats heap;
	struct holdings held = { .descriptors = test_open_files() };

	for (unsigned int i = 0; i < rte_socket_count(); i++) {
		assert_int_equal(rte_malloc_get_socket_stats(rte_socket_id_by_idx(i), &heap), 0);
		held.blocks += heap.alloc_count;
	}
	return held;
}

static void forward_some(const struct test_port *port)
{
	struct rte_mbuf *packet;

	test_frame_build(&(struct test_spec){ .length = 300 }, &frame);
	for (unsigned int i = 0; i < 70; i++) {
		packet = test_receive_one(port, 0, &frame);
		test_send(port, i % 2, &packet, 1);
		test_assert_sent(port, frame.bytes, frame.length);
	}
	/* It stops with this one unread. */
	test_inject(port, &frame);
	test_step();
}

/* Up to close, and no further: a program need not remove its devices. */
static void live(const struct test_setup *setup)
{
	struct test_port port;

	test_port_open(&port, setup);
	for (unsigned int start = 0; start < 2; start++) {
		forward_some(&port);
		assert_int_equal(rte_eth_dev_stop(port.id), 0);
		if (!start)
			test_port_start(&port);
	}
	assert_true(mlxk_sim_objects(port.wire, NULL, NULL, 0) > 0);
	assert_int_equal(rte_eth_dev_close(port.id), 0);
	assert_int_equal(mlxk_sim_objects(port.wire, NULL, NULL, 0), 0);
	test_pool_free(port.pool);
}

TEST(close_leaves_no_object_block_mbuf_or_descriptor)
{
	static const struct test_setup setups[] = {
		{ .tx_queues = 2, .rx_queues = 4 },
		{ .tx_queues = 2, .rx_interrupts = true },
		{ .tx_queues = 2, .args = "mprq_en=1,rxqs_min_mprq=1" },
		{ .tx_queues = 2, .rx_offloads = RTE_ETH_RX_OFFLOAD_KEEP_CRC },
	};
	struct holdings before;

	live(&setups[0]); /* DPDK keeps a block from its first port. */
	before = holdings();
	for (unsigned int i = 0; i < RTE_DIM(setups); i++) {
		live(&setups[i]);
		assert_int_equal(holdings().blocks, before.blocks);
		assert_int_equal(holdings().descriptors, before.descriptors);
	}
}

TEST(removing_a_running_port_leaves_nothing)
{
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .tx_queues = 2 });
	forward_some(&port);
	test_device_remove(0);
	assert_false(rte_eth_dev_is_valid_port(port.id));
	assert_int_equal(mlxk_sim_objects(port.wire, NULL, NULL, 0), 0);
	test_pool_free(port.pool);
}

static bool arrives(const struct test_port *port, const struct rte_ether_addr *to)
{
	struct rte_mbuf *packet;

	test_frame_build(&(struct test_spec){ .destination = *to }, &frame);
	test_inject(port, &frame);
	if (!test_receive(port, 0, &packet, 1))
		return false;
	rte_pktmbuf_free(packet);
	return true;
}

TEST(the_port_takes_its_own_frames_and_others_only_when_promiscuous)
{
	const struct rte_ether_addr broadcast = { { 255, 255, 255, 255, 255, 255 } },
				    other = { { 2, 9, 9, 9, 9, 9 } };
	const struct rte_ether_addr expected = { { 2, 0, 0, 0, 8, 0 } };
	struct rte_ether_addr own;
	struct rte_eth_link link;
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .not_promiscuous = true });
	assert_int_equal(rte_eth_macaddr_get(port.id, &own), 0);
	assert_memory_equal(&own, &expected, sizeof(own));
	assert_int_equal(rte_eth_link_get_nowait(port.id, &link), 0);
	assert_int_equal(link.link_status, RTE_ETH_LINK_UP);
	assert_int_equal(link.link_speed, RTE_ETH_SPEED_NUM_100G);
	assert_true(arrives(&port, &own) && arrives(&port, &broadcast) && !arrives(&port, &other));
	assert_int_equal(rte_eth_promiscuous_enable(port.id), 0);
	assert_true(arrives(&port, &own) && arrives(&port, &broadcast) && arrives(&port, &other));
	assert_int_equal(rte_eth_promiscuous_disable(port.id), 0);
	assert_false(arrives(&port, &other));
	assert_int_equal(test_stats(&port).ipackets, 5);
	test_port_close(&port);
}

TEST(a_bad_argument_is_named_with_its_cure)
{
	static const char *const cases[][2] = {
		{ "mprq_enn=1", "unknown device argument mprq_enn; check" },
		{ "mprq_en=abc", "mprq_en=abc; give a number from 0 to 65535" },
		{ "rxq_cqe_comp_en=5", "rxq_cqe_comp_en=5; give a number from 0 to 4" },
		{ "mprq_en=-1", "mprq_en=-1; give" },
		{ "mprq_en", "mprq_en=; give" },
		{ "txq_inline_max=99999999999999999999999", "give a number from" },
		{ "class=vdpa", "class=vdpa; give eth" },
		{ "class=eth:", "class=; give eth" },
		{ "cmd_fd=3", "cmd_fd=3 is not supported" },
	};

	test_needs_model();
	for (unsigned int i = 0; i < RTE_DIM(cases); i++) {
		test_log_begin();
		assert_true(test_device_probe(0, cases[i][0]) < 0);
		test_assert_logged(cases[i][1]);
		assert_int_equal(mlxk_sim_objects(0, NULL, NULL, 0), 0);
	}
	assert_int_equal(test_device_probe(0, "class=eth,mprq_en=0x1"), 0);
	test_device_remove(0);
}

TEST(a_start_that_fails_can_be_mended_and_repeated)
{
	struct rte_mbuf *hoard[200];
	struct test_port port;
	const struct test_setup setup = {
		.rx_queues = 2, .tx_queues = 2, .descriptors = 256, .mbufs = 700
	};

	test_port_probe(&port, &setup);
	test_port_configure(&port, &setup);
	assert_int_equal(rte_pktmbuf_alloc_bulk(port.pool, hoard, RTE_DIM(hoard)), 0);
	for (unsigned int i = 0; i < 2; i++) {
		test_log_begin();
		assert_int_equal(rte_eth_dev_start(port.id), -ENOBUFS);
		test_assert_logged("cannot fill Rx queue 1");
		assert_int_equal(mlxk_sim_objects(port.wire, "cq", NULL, 0), 0);
		assert_int_equal(rte_mempool_avail_count(port.pool), 500);
	}
	rte_pktmbuf_free_bulk(hoard, RTE_DIM(hoard));
	test_port_start(&port);
	forward_some(&port);
	test_port_close(&port);
}

/* The pool's cache holds more mbufs than the ring has WQEs, but the pool fewer than it needs. */
TEST(a_scattering_queue_that_cannot_be_filled_frees_no_mbuf_twice)
{
	const struct test_setup setup = { .descriptors = 256,
					  .mbufs = 200,
					  .mtu = 9000,
					  .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER };
	struct test_port port;

	test_port_probe(&port, &setup);
	test_port_configure(&port, &setup);
	rte_pktmbuf_free(rte_pktmbuf_alloc(port.pool));
	assert_int_equal(rte_eth_dev_start(port.id), -ENOBUFS);
	assert_int_equal(rte_eth_dev_set_mtu(port.id, RTE_ETHER_MTU), 0);
	test_port_close(&port);
}

TEST(frames_that_cannot_fit_refuse_the_setup)
{
	struct test_port port;

	test_port_probe(&port, &(struct test_setup){ 0 });
	port.pool = test_pool_create(200, 1024);
	assert_int_equal(rte_eth_dev_configure(port.id, 1, 1, &(struct rte_eth_conf){ 0 }), 0);
	test_log_begin();
	assert_int_equal(rte_eth_rx_queue_setup(port.id, 0, 64, SOCKET_ID_ANY, NULL, port.pool),
			 -ENOSPC);
	test_assert_logged("RTE_ETH_RX_OFFLOAD_SCATTER");
	test_port_close(&port);
}

MLXK_TEST_SUITE(lifecycle_autotest,
		cmocka_unit_test(close_leaves_no_object_block_mbuf_or_descriptor),
		cmocka_unit_test(removing_a_running_port_leaves_nothing),
		cmocka_unit_test(the_port_takes_its_own_frames_and_others_only_when_promiscuous),
		cmocka_unit_test(a_bad_argument_is_named_with_its_cure),
		cmocka_unit_test(a_start_that_fails_can_be_mended_and_repeated),
		cmocka_unit_test(a_scattering_queue_that_cannot_be_filled_frees_no_mbuf_twice),
		cmocka_unit_test(frames_that_cannot_fit_refuse_the_setup))

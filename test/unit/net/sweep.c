/* SPDX-License-Identifier: BSD-3-Clause */
/* A port's life while one firmware command fails. test_command_sweep.py runs it for each in turn.
 */

#include <stdlib.h>

#include <rte_malloc.h>

#include "test/unit/support/port.h"

/* The fault strikes once, so the second try must succeed. */
#define TWICE(call) assert_true((call) == 0 || (call) == 0)

static struct test_frame frame;

static unsigned int heap_blocks(void)
{
	struct rte_malloc_socket_stats heap;

	assert_int_equal(rte_malloc_get_socket_stats((int)rte_socket_id(), &heap), 0);
	return heap.alloc_count;
}

static void forward(const struct test_port *port)
{
	struct rte_mbuf *packet = test_receive_one(port, 0, &frame);

	test_send(port, 0, &packet, 1);
	test_assert_sent(port, frame.bytes, frame.length);
}

static void run(struct test_port *port)
{
	const struct test_setup setup = { .rx_queues = 2, .tx_queues = 2, .not_promiscuous = true };
	struct test_spec spec = { 0 };

	assert_int_equal(rte_eth_macaddr_get(port->id, &spec.destination), 0);
	test_frame_build(&spec, &frame);
	test_port_configure(port, &setup);
	TWICE(rte_eth_dev_start(port->id));
	forward(port);
	TWICE(rte_eth_promiscuous_enable(port->id));
	TWICE(rte_eth_dev_rx_queue_stop(port->id, 0));
	TWICE(rte_eth_dev_rx_queue_start(port->id, 0));
	TWICE(rte_eth_dev_tx_queue_stop(port->id, 1));
	TWICE(rte_eth_dev_tx_queue_start(port->id, 1));
	forward(port);
	assert_int_equal(test_stats(port).ipackets, 2);
	assert_int_equal(mlxk_sim_resume(), 0);
	TWICE(rte_eth_dev_stop(port->id));
	assert_int_equal(rte_eth_dev_close(port->id), 0);
	assert_int_equal(mlxk_sim_objects(0, NULL, NULL, 0), 0);
	test_pool_free(port->pool);
}

TEST(a_port_outlives_one_failed_command)
{
	const char *address = "0000:08:00.0";
	struct test_port port = { 0 };
	unsigned int before = heap_blocks();
	uint64_t earlier;

	test_needs_model();
	earlier = test_adapter_counter(&(struct test_port){ .wire = 1 }, "commands");
	assert_int_equal(mlxk_sim_park(), 0);
	assert_int_equal(mlxk_sim_route(0, MLXK_SIM_COLLECT), 0);
	TWICE(rte_eal_hotplug_add("pci", address, ""));
	assert_int_equal(rte_eth_dev_get_port_by_name(address, &port.id), 0);
	run(&port);
	assert_int_equal(rte_eal_hotplug_remove("pci", address), 0);
	assert_int_equal(heap_blocks(), before);
	fprintf(stderr, "commands: %" PRIu64 " and %" PRIu64 "\n", earlier,
		test_adapter_counter(&port, "commands"));
}

MLXK_TEST_SUITE(sweep_autotest, cmocka_unit_test(a_port_outlives_one_failed_command))

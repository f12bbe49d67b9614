/* SPDX-License-Identifier: BSD-3-Clause */
/* An adapter that fails or is unplugged. Each test uses up one port of the run. */

#include <rte_dev.h>

#include "test/driver/control/outside.h"

static void open_with_events(struct test_port *port, unsigned int device)
{
	test_port_probe(port, &(struct test_setup){ .device = device });
	test_configure_with_events(port);
	test_port_start(port);
	test_forward(port, NULL, 60);
	assert_int_equal(rte_eth_dev_is_removed(port->id), 0);
}

TEST(two_fatal_events_give_one_callback_and_every_call_returns)
{
	static unsigned int events;
	struct rte_eth_link link;
	struct rte_mbuf *packet;
	struct test_port port;

	open_with_events(&port, 0);
	test_count_events(&port, RTE_ETH_EVENT_INTR_RMV, &events);
	assert_true(test_shell(0, "ip link delete $IF"));
	WAIT_UNTIL(test_load(&events));
	assert_int_equal(rte_eth_dev_is_removed(port.id), 1);
	assert_int_equal(rte_eth_link_get_nowait(port.id, &link), 0);
	assert_int_equal(link.link_status, RTE_ETH_LINK_DOWN);
	assert_int_equal(rte_eth_rx_burst(port.id, 0, &packet, 1), 0);
	packet = test_mbuf_of(port.pool, (char[60]){ 2 }, 60, 0);
	assert_int_equal(rte_eth_tx_burst(port.id, 0, &packet, 1), 0);
	rte_pktmbuf_free(packet);
	assert_int_equal(test_stats(&port).ipackets, 1);
	assert_int_equal(rte_eth_dev_set_mtu(port.id, 1400), -EIO);
	assert_int_equal(rte_eth_read_clock(port.id, &(uint64_t){ 0 }), -EIO);
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_int_equal(rte_eth_dev_start(port.id), -EIO);
	test_settle();
	assert_int_equal(events, 1);
	test_stop_counting(&port, RTE_ETH_EVENT_INTR_RMV);
	assert_int_equal(rte_eth_dev_close(port.id), 0);
	test_device_remove(0);
	test_pool_free(port.pool);
}

struct unplug {
	struct rte_device *device;
	int result;
	unsigned int calls;
};

static int unplug_at_once(uint16_t port __rte_unused, enum rte_eth_event_type type __rte_unused,
			  void *argument, void *result __rte_unused)
{
	struct unplug *unplug = argument;

	unplug->result = rte_dev_remove(unplug->device);
	__atomic_add_fetch(&unplug->calls, 1, __ATOMIC_RELEASE);
	return 0;
}

TEST(the_callback_may_remove_the_device)
{
	static struct unplug unplug;
	struct test_port port;

	open_with_events(&port, 1);
	unplug.device = port.info.device;
	assert_int_equal(rte_eth_dev_callback_register(port.id, RTE_ETH_EVENT_INTR_RMV,
						       unplug_at_once, &unplug),
			 0);
	assert_true(test_shell(1, "ip link delete $IF"));
	WAIT_UNTIL(test_load(&unplug.calls));
	test_settle();
	assert_int_equal(unplug.calls, 1);
	assert_int_equal(unplug.result, 0);
	assert_false(rte_eth_dev_is_valid_port(port.id));
	assert_int_equal(rte_eth_dev_callback_unregister(RTE_ETH_ALL, RTE_ETH_EVENT_INTR_RMV,
							 unplug_at_once, &unplug),
			 0);
	test_pool_free(port.pool);
}

TEST(a_program_without_the_interrupt_can_stop_and_close_at_once)
{
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .device = 2 });
	test_forward(&port, NULL, 60);
	assert_true(test_shell(2, "ip link delete $IF"));
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_int_equal(rte_eth_dev_close(port.id), 0);
	test_pool_free(port.pool);
}

#define LATE_BYTE 0xee

static void count_and_clear(struct rte_mempool *pool __rte_unused, void *count, void *object,
			    unsigned int index __rte_unused)
{
	uint8_t *data = RTE_PTR_ADD(((struct rte_mbuf *)object)->buf_addr, RTE_PKTMBUF_HEADROOM);

	*(unsigned int *)count += *data == LATE_BYTE;
	*data = 0;
}

static unsigned int take_late_frames(const struct test_port *port)
{
	unsigned int count = 0;

	rte_mempool_obj_iter(port->pool, count_and_clear, &count);
	return count;
}

TEST(a_stop_keeps_the_mbufs_until_the_failed_adapter_has_written_its_last)
{
	static unsigned int events;
	struct test_port port;

	open_with_events(&port, 0);
	test_count_events(&port, RTE_ETH_EVENT_INTR_RMV, &events);
	take_late_frames(&port);
	assert_int_equal(mlxk_sim_cause(port.wire, "fatal"), 0);
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_int_equal(take_late_frames(&port), 1);
	assert_int_equal(rte_mempool_in_use_count(port.pool), 0);
	WAIT_UNTIL(test_load(&events));
	test_settle();
	assert_int_equal(events, 1);
	test_stop_counting(&port, RTE_ETH_EVENT_INTR_RMV);
	test_port_close(&port);
}

MLXK_TEST_SUITE(
	late_reset_autotest,
	cmocka_unit_test(a_stop_keeps_the_mbufs_until_the_failed_adapter_has_written_its_last))

MLXK_TEST_SUITE(removal_autotest,
		cmocka_unit_test(two_fatal_events_give_one_callback_and_every_call_returns),
		cmocka_unit_test(the_callback_may_remove_the_device),
		cmocka_unit_test(a_program_without_the_interrupt_can_stop_and_close_at_once))

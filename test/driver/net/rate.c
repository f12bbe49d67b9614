/* SPDX-License-Identifier: BSD-3-Clause */
/* A Tx queue's rate limit, by the adapter's clock. */

#include "test/support/port.h"

#define FRAME_BYTES 1000
#define BURST 8
#define TICK_NS 100000
#define TICKS 2000

static void open_port(struct test_port *port, uint16_t queues)
{
	test_port_open(port, &(struct test_setup){ .tx_queues = queues, .mbufs = 2048 });
	assert_int_equal(mlxk_sim_advance(0), 0);
}

/* Each tick offers every queue a burst, 640 Mbit/s in all. A frame's last byte names its queue. */
static void measure(const struct test_port *port, uint16_t queues, unsigned int kbps[])
{
	static struct test_frame frame, sent;
	uint64_t bytes[2] = { 0 };

	test_frame_build(&(struct test_spec){ .length = FRAME_BYTES }, &frame);
	for (int tick = -TICKS / 10; tick < TICKS; tick++) {
		for (uint16_t queue = 0; queue < queues; queue++) {
			struct rte_mbuf *packets[BURST];
			uint16_t taken;

			frame.bytes[FRAME_BYTES - 1] = queue;
			for (int i = 0; i < BURST; i++)
				packets[i] = test_mbuf_of(port->pool, frame.bytes, FRAME_BYTES, 0);
			taken = rte_eth_tx_burst(port->id, queue, packets, BURST);
			rte_pktmbuf_free_bulk(packets + taken, BURST - taken);
		}
		assert_int_equal(mlxk_sim_advance(TICK_NS), 0);
		test_step();
		while (test_collect(port, &sent))
			bytes[sent.bytes[FRAME_BYTES - 1]] += tick >= 0 ? sent.length : 0;
	}
	for (uint16_t queue = 0; queue < queues; queue++)
		kbps[queue] = bytes[queue] * 8 * 1000000 / ((uint64_t)TICKS * TICK_NS);
}

static void assert_rates(const struct test_port *port, unsigned int mbps)
{
	const unsigned int offered = (uint64_t)BURST * FRAME_BYTES * 8 * 1000000 / TICK_NS;
	unsigned int kbps[2];

	measure(port, 2, kbps);
	if (mbps)
		assert_in_range(kbps[0], mbps * 980, mbps * 1020);
	else
		assert_int_equal(kbps[0], offered);
	assert_int_equal(kbps[1], offered);
}

TEST(a_limited_queue_keeps_its_rate_and_slows_no_other)
{
	static const unsigned int rates[] = { 100, 333, 25, 0 };
	struct test_port port;

	open_port(&port, 2);
	for (size_t i = 0; i < RTE_DIM(rates); i++) {
		assert_int_equal(rte_eth_set_queue_rate_limit(port.id, 0, rates[i]), 0);
		assert_int_equal(mlxk_sim_objects(port.wire, "rate_limit", NULL, 0), !!rates[i]);
		assert_rates(&port, rates[i]);
	}
	test_port_close(&port);
}

TEST(a_limit_outlasts_stops_and_errors_but_not_a_new_setup)
{
	struct test_port port;

	open_port(&port, 2);
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_int_equal(rte_eth_set_queue_rate_limit(port.id, 0, 200), 0);
	test_port_start(&port);
	assert_int_equal(rte_eth_dev_tx_queue_stop(port.id, 0), 0);
	assert_int_equal(rte_eth_set_queue_rate_limit(port.id, 0, 300), 0);
	assert_int_equal(rte_eth_dev_tx_queue_start(port.id, 0), 0);
	assert_int_equal(mlxk_sim_fault("tx", 1), 0);
	assert_rates(&port, 300);
	assert_true(test_stats(&port).oerrors > 0);
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_int_equal(rte_eth_tx_queue_setup(port.id, 0, 256, SOCKET_ID_ANY, NULL), 0);
	assert_int_equal(mlxk_sim_objects(port.wire, "rate_limit", NULL, 0), 0);
	test_port_start(&port);
	assert_rates(&port, 0);
	test_port_close(&port);
}

TEST(equal_rates_share_an_entry_but_not_a_budget)
{
	struct test_port port;
	unsigned int kbps[2];
	uint32_t entries[2] = { 0, 1 };

	open_port(&port, 2);
	assert_int_equal(rte_eth_set_queue_rate_limit(port.id, 0, 100), 0);
	assert_int_equal(rte_eth_set_queue_rate_limit(port.id, 1, 100), 0);
	assert_int_equal(mlxk_sim_objects(port.wire, "rate_limit", entries, 2), 2);
	assert_int_equal(entries[0], entries[1]);
	measure(&port, 2, kbps);
	assert_in_range(kbps[0], 98000, 102000);
	assert_in_range(kbps[1], 98000, 102000);
	assert_int_equal(rte_eth_set_queue_rate_limit(port.id, 1, 0), 0);
	assert_rates(&port, 100);
	test_port_close(&port);
}

TEST(a_full_table_and_a_missing_queue_are_refused)
{
	const uint16_t entries = 127;
	struct test_port port;

	open_port(&port, entries + 1);
	for (uint16_t i = 0; i < entries; i++)
		assert_int_equal(rte_eth_set_queue_rate_limit(port.id, i, i + 1), 0);
	test_log_begin();
	assert_int_equal(rte_eth_set_queue_rate_limit(port.id, entries, 1000), -ENOSPC);
	test_assert_logged("use fewer different rates");
	assert_int_equal(rte_eth_set_queue_rate_limit(port.id, entries, 1), 0);
	assert_int_equal(rte_eth_set_queue_rate_limit(port.id, entries + 1, 1), -EINVAL);
	test_port_close(&port);
}

TEST(an_adapter_without_pacing_refuses_a_limit)
{
	struct test_port port;

	open_port(&port, 1);
	assert_int_equal(rte_eth_set_queue_rate_limit(port.id, 0, 100), -ENOTSUP);
	assert_int_equal(rte_eth_set_queue_rate_limit(port.id, 0, 0), 0);
	test_port_close(&port);
}

MLXK_TEST_SUITE(rate_autotest, cmocka_unit_test(a_limited_queue_keeps_its_rate_and_slows_no_other),
		cmocka_unit_test(a_limit_outlasts_stops_and_errors_but_not_a_new_setup),
		cmocka_unit_test(equal_rates_share_an_entry_but_not_a_budget),
		cmocka_unit_test(a_full_table_and_a_missing_queue_are_refused))
MLXK_TEST_SUITE(no_rate_autotest, cmocka_unit_test(an_adapter_without_pacing_refuses_a_limit))

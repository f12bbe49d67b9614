/* SPDX-License-Identifier: BSD-3-Clause */
/* The Rx threshold event, on both drivers. */

#include <sched.h>

#include "common/prm/layout.h"
#include "test/support/port.h"

#define DESCRIPTORS 256

static unsigned int events;

static int on_threshold(uint16_t port_id __rte_unused, enum rte_eth_event_type type __rte_unused,
			void *argument __rte_unused, void *result __rte_unused)
{
	__atomic_fetch_add(&events, 1, __ATOMIC_RELEASE);
	return 0;
}

static void open_port(struct test_port *port, const struct test_setup *setup)
{
	test_port_open(port, setup);
	assert_int_equal(rte_eth_dev_callback_register(port->id, RTE_ETH_EVENT_RX_AVAIL_THRESH,
						       on_threshold, NULL),
			 0);
}

static void close_port(struct test_port *port)
{
	while (rte_eth_dev_callback_unregister(port->id, RTE_ETH_EVENT_RX_AVAIL_THRESH,
					       on_threshold, NULL) == -EAGAIN)
		sched_yield();
	test_port_close(port);
}

/* The event comes by another thread, so only the adapter can say that it has not fired. */
static bool is_armed(const struct test_port *port)
{
	uint8_t context[MLXK_SIZE(rqc)];
	uint32_t ids[8];
	int count = mlxk_sim_objects(port->wire, "rq", ids, RTE_DIM(ids));
	bool armed = false;

	assert_in_range(count, 1, RTE_DIM(ids));
	for (int i = 0; i < count; i++) {
		assert_true(mlxk_sim_context(port->wire, "rq", ids[i], context, sizeof(context)) >
			    0);
		armed |= MLXK_GET(wq, MLXK_ADDR(rqc, context, wq), lwm) != 0;
	}
	return armed;
}

static void add_frame(const struct test_port *port)
{
	static struct test_frame frame;

	test_frame_build(&(struct test_spec){ 0 }, &frame);
	test_inject(port, &frame);
	test_step();
}

static void drain(const struct test_port *port)
{
	struct rte_mbuf *packets[DESCRIPTORS];

	rte_pktmbuf_free_bulk(packets, test_receive(port, 0, packets, RTE_DIM(packets)));
}

/* How many frames it takes. */
static unsigned int fill_until_event(const struct test_port *port, uint8_t percent)
{
	const unsigned int before = __atomic_load_n(&events, __ATOMIC_ACQUIRE);
	uint16_t queue = port->info.max_rx_queues;
	unsigned int frames = 0;
	uint8_t reported = 0;

	for (; is_armed(port); frames++) {
		assert_in_range(frames, 0, DESCRIPTORS);
		assert_int_equal(rte_eth_rx_avail_thresh_query(port->id, &queue, NULL), 0);
		add_frame(port);
	}
	assert_true(frames > 0);
	while (__atomic_load_n(&events, __ATOMIC_ACQUIRE) == before)
		sched_yield();
	assert_int_equal(events, before + 1);
	assert_int_equal(rte_eth_rx_avail_thresh_query(port->id, &queue, &reported), 1);
	assert_int_equal(queue, 0);
	assert_int_equal(reported, percent);
	assert_int_equal(rte_eth_rx_avail_thresh_query(port->id, &queue, NULL), 0);
	return frames;
}

static unsigned int fill_at(bool stock, uint8_t percent)
{
	struct rte_eth_rxq_info info;
	struct test_port port;
	unsigned int frames;

	open_port(&port, &(struct test_setup){ .stock = stock, .descriptors = DESCRIPTORS });
	assert_int_equal(rte_eth_rx_avail_thresh_set(port.id, 0, percent), 0);
	assert_int_equal(rte_eth_rx_queue_info_get(port.id, 0, &info), 0);
	assert_int_equal(info.avail_thresh, percent);
	frames = fill_until_event(&port, percent);
	drain(&port);
	assert_false(is_armed(&port));
	assert_int_equal(rte_eth_rx_avail_thresh_set(port.id, 0, percent), 0);
	fill_until_event(&port, percent);
	close_port(&port);
	return frames;
}

TEST(it_fires_at_the_same_fill_on_both_drivers)
{
	static const uint8_t percents[] = { 1, 30, 50, 75 };

	for (size_t i = 0; i < RTE_DIM(percents); i++) {
		const unsigned int left = (percents[i] * DESCRIPTORS + 99) / 100;

		assert_int_equal(fill_at(true, percents[i]), DESCRIPTORS - left + 1);
		assert_int_equal(fill_at(false, percents[i]), DESCRIPTORS - left + 1);
	}
}

TEST(it_outlasts_a_stop_until_it_is_set_to_0)
{
	struct test_port port;

	open_port(&port, &(struct test_setup){ .descriptors = DESCRIPTORS });
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_int_equal(rte_eth_rx_avail_thresh_set(port.id, 0, 50), 0);
	for (int round = 0; round < 2; round++) {
		test_port_start(&port);
		assert_int_equal(fill_until_event(&port, 50), DESCRIPTORS / 2 + 1);
		assert_int_equal(rte_eth_dev_rx_queue_stop(port.id, 0), 0);
		assert_int_equal(rte_eth_dev_rx_queue_start(port.id, 0), 0);
		assert_int_equal(fill_until_event(&port, 50), DESCRIPTORS / 2 + 1);
		assert_int_equal(rte_eth_dev_stop(port.id), 0);
	}
	test_port_start(&port);
	assert_true(is_armed(&port));
	assert_int_equal(rte_eth_rx_avail_thresh_set(port.id, 0, 0), 0);
	assert_false(is_armed(&port));
	close_port(&port);
}

TEST(a_port_with_a_threshold_closes_after_a_fatal_error)
{
	const unsigned int files = (test_device_remove(0), test_open_files());
	struct test_port port;

	open_port(&port, &(struct test_setup){ 0 });
	assert_int_equal(rte_eth_rx_avail_thresh_set(port.id, 0, 50), 0);
	assert_int_equal(mlxk_sim_cause(port.wire, "fatal"), 0);
	test_step();
	assert_int_equal(rte_eth_rx_avail_thresh_set(port.id, 0, 60), -EIO);
	close_port(&port);
	assert_int_equal(test_open_files(), files);
}

MLXK_TEST_SUITE(threshold_autotest, cmocka_unit_test(it_fires_at_the_same_fill_on_both_drivers),
		cmocka_unit_test(it_outlasts_a_stop_until_it_is_set_to_0),
		cmocka_unit_test(a_port_with_a_threshold_closes_after_a_fatal_error))

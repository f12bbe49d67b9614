/* SPDX-License-Identifier: BSD-3-Clause */
/* What the Ethernet driver does when the adapter errs, stalls or dies. */

#include <rte_alarm.h>

#include "test/driver/control/outside.h"
#include "test/driver/failure/watch.h"
#include "test/driver/flow/rig.h"
#include "test/driver/net/paths.h"

#define BURST 8
#define ROUNDS 100
#define LENGTH 100

static struct test_port port;
static struct test_frame frame;

static const struct test_frame *numbered(unsigned int number)
{
	test_frame_build(&(struct test_spec){ .length = LENGTH, .payload_seed = number }, &frame);
	return &frame;
}

/* One call of rte_eth_tx_burst(), with the frames from `first` on. */
static uint16_t offer(uint16_t queue, unsigned int first)
{
	struct rte_mbuf *packets[BURST];
	uint16_t taken;

	for (unsigned int i = 0; i < BURST; i++)
		packets[i] = test_mbuf_of(port.pool, numbered(first + i)->bytes, LENGTH, 0);
	taken = rte_eth_tx_burst(port.id, queue, packets, BURST);
	rte_pktmbuf_free_bulk(packets + taken, BURST - taken);
	return taken;
}

static void assert_sent(unsigned int first, unsigned int count)
{
	test_step();
	for (unsigned int i = 0; i < count; i++)
		test_assert_sent(&port, numbered(first + i)->bytes, LENGTH);
	test_assert_nothing_sent(&port);
}

TEST(one_send_fails_in_a_burst_of_8_and_the_queue_recovers)
{
	/* A multi-packet WQE fails as a whole, and the other kind at the fourth packet. */
	for (unsigned int good = 0; good <= 3; good += 3) {
		test_port_open(&port, &(struct test_setup){ .args = good ? "txq_mpw_en=0" : "" });
		assert_int_equal(mlxk_sim_fault("tx", good + 1), 0);
		assert_int_equal(offer(0, 0), BURST);
		assert_sent(0, good);
		for (unsigned int round = 1; round < ROUNDS; round++) {
			assert_int_equal(offer(0, round * BURST), BURST);
			assert_sent(round * BURST, BURST);
		}
		assert_int_equal(test_stats(&port).oerrors, BURST - good);
		test_port_close(&port);
	}
}

TEST(a_send_queue_that_keeps_failing_counts_all_and_spares_its_neighbour)
{
	FOREACH_TX_PATH (path) {
		uint64_t taken = 0, before;

		open_tx_path(&port, path, (struct test_setup){ .tx_queues = 2 });
		before = test_adapter_counter(&port, "tx_frames");
		log_watch_begin();
		for (unsigned int round = 0; round < ROUNDS; round++) {
			assert_int_equal(mlxk_sim_fault("tx", 1), 0);
			taken += offer(0, 0);
			assert_sent(0, 0);
			assert_int_equal(mlxk_sim_fault("tx", 0), 0);
			assert_int_equal(offer(1, round), BURST);
			assert_sent(round, BURST);
		}
		assert_int_equal(rte_eth_tx_done_cleanup(port.id, 0, 0), 0);
		log_watch_end("mlxk: ");
		assert_int_equal(test_stats(&port).oerrors, taken);
		assert_int_equal(test_adapter_counter(&port, "tx_frames") - before, ROUNDS * BURST);
		test_port_close(&port);
	}
}

/* The burst after the one that meets an error restarts the queue at the latest. */
static unsigned int receive_all(uint16_t queue)
{
	struct rte_mbuf *packets[BURST];
	unsigned int got = test_receive(&port, queue, packets, BURST);

	for (unsigned int i = 0; i < got; i++)
		test_assert_mbuf(packets[i], frame.bytes, frame.length);
	rte_pktmbuf_free_bulk(packets, got);
	return got;
}

TEST(a_receive_queue_that_keeps_failing_counts_all_and_spares_its_neighbour)
{
	FOREACH_RX_PATH (path) {
		uint64_t discarded;

		open_rx_path(&port, path, (struct test_setup){ .rx_queues = 2 });
		steer_rule(&port, ATTR(), UDP_PATTERN(53), ACTIONS(QUEUE(1)));
		discarded = test_adapter_counter(&port, "rx_discarded");
		log_watch_begin();
		for (unsigned int round = 0; round < ROUNDS; round++) {
			assert_int_equal(mlxk_sim_fault("rx", 3), 0);
			for (int i = 0; i < 5; i++)
				test_inject(&port, numbered(round));
			test_frame_build(&(struct test_spec){ .destination_port = 53 }, &frame);
			test_inject(&port, &frame);
			assert_int_equal(receive_all(1), 1);
			numbered(round);
			assert_int_equal(receive_all(0), 2);
		}
		log_watch_end("mlxk: ");
		assert_int_equal(test_stats(&port).ierrors, ROUNDS);
		assert_int_equal(test_adapter_counter(&port, "rx_discarded") - discarded,
				 2 * ROUNDS);
		test_port_close(&port);
	}
}

TEST(a_command_that_keeps_failing_does_not_flood_the_log)
{
	test_port_open(&port, &(struct test_setup){ 0 });
	assert_int_equal(mlxk_sim_fault("cmd:one_in", 1), 0);
	test_log_begin();
	for (int i = 0; i < 20; i++)
		test_stats(&port);
	assert_int_equal(log_count("refused QUERY_Q_COUNTER"), 5);
	assert_int_equal(mlxk_sim_fault("cmd", 0), 0);
	test_port_close(&port);
}

TEST(stalled_queues_stop_and_close_and_are_not_heard_of_again)
{
	uint64_t received;

	test_port_open(&port, &(struct test_setup){ .tx_queues = 2 });
	assert_int_equal(mlxk_sim_fault("stall@tx", 1), 0);
	assert_int_equal(offer(0, 0), BURST);
	assert_sent(0, BURST);
	while (offer(0, 0))
		assert_sent(0, 0);
	assert_int_equal(offer(1, 0), BURST);
	assert_sent(0, BURST);
	assert_int_equal(rte_eth_dev_tx_queue_stop(port.id, 0), 0);
	assert_int_equal(rte_eth_dev_tx_queue_start(port.id, 0), 0);
	test_forward(&port, NULL, LENGTH);

	assert_int_equal(mlxk_sim_cause(port.wire, "stall"), 0);
	assert_int_equal(offer(0, 0), BURST);
	test_inject(&port, numbered(0));
	assert_int_equal(receive_all(0), 0);
	assert_int_equal(test_stats(&port).imissed, 1);
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_true(rte_mempool_full(port.pool));
	received = test_adapter_counter(&port, "rx_frames");
	assert_int_equal(mlxk_sim_cause(port.wire, "unstall"), 0);
	test_inject(&port, numbered(0));
	assert_sent(0, 0);
	assert_int_equal(test_adapter_counter(&port, "rx_frames"), received);
	test_port_close(&port);
}

static void die_twice_over(const struct path *path, const char *death)
{
	const struct rte_eth_conf conf = { .intr_conf.rmv = 1, .txmode.offloads = path->offloads };
	static unsigned int events;

	open_tx_path(&port, path, (struct test_setup){ 0 });
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_int_equal(rte_eth_dev_configure(port.id, 1, 1, &conf), 0);
	test_port_start(&port);
	test_forward(&port, NULL, LENGTH);
	assert_int_equal(offer(0, 0), BURST);
	test_count_events(&port, RTE_ETH_EVENT_INTR_RMV, &events);
	assert_int_equal(mlxk_sim_cause(port.wire, death), 0);
	WAIT_UNTIL(test_load(&events));
	test_inject(&port, numbered(0));
	assert_int_equal(receive_all(0), 0);
	assert_int_equal(offer(0, 0), 0);
	assert_int_equal(rte_eth_dev_is_removed(port.id), 1);
	test_settle();
	assert_int_equal(events, 1);
	test_stop_counting(&port, RTE_ETH_EVENT_INTR_RMV);
	test_port_close(&port);
	assert_int_equal(mlxk_sim_cause(port.wire, "restore"), 0);
}

TEST(two_fatal_events_give_one_callback_and_a_new_probe_works)
{
	struct sweep_holdings before;

	test_device_remove(0);
	sweep_fail_allocation(0); /* Blocks are counted from here on. */
	before = sweep_holdings();
	FOREACH_TX_PATH (path) {
		die_twice_over(path, "fatal");
		die_twice_over(path, "remove");
	}
	sweep_assert_holdings(&before);
}

TEST(a_wait_for_an_rx_interrupt_ends_when_the_adapter_dies)
{
	struct rte_epoll_event event;

	test_port_open(&port, &(struct test_setup){ .rx_interrupts = true });
	assert_int_equal(rte_eth_dev_rx_intr_ctl_q(port.id, 0, RTE_EPOLL_PER_THREAD,
						   RTE_INTR_EVENT_ADD, NULL),
			 0);
	assert_int_equal(rte_eth_dev_rx_intr_enable(port.id, 0), 0);
	test_step();
	assert_int_equal(rte_epoll_wait(RTE_EPOLL_PER_THREAD, &event, 1, 0), 0);
	assert_int_equal(mlxk_sim_cause(0, "fatal"), 0);
	test_step();
	assert_int_equal(rte_epoll_wait(RTE_EPOLL_PER_THREAD, &event, 1, 0), 1);
	rte_eth_dev_rx_intr_disable(port.id, 0); /* It reads the channel, and must return. */
	test_port_close(&port);
}

/* Any call may fail, but stop and close. */
static void live_warily(void)
{
	const struct rte_eth_conf conf = { .intr_conf = { .lsc = 1, .rmv = 1, .rxq = 1 } };
	struct rte_flow_error error;

	if (test_device_probe(0, ""))
		return;
	assert_int_equal(rte_eth_dev_get_port_by_name(test_device_address(0), &port.id), 0);
	if (!rte_eth_dev_configure(port.id, 1, 1, &conf) &&
	    !rte_eth_rx_queue_setup(port.id, 0, 64, SOCKET_ID_ANY, NULL, port.pool) &&
	    !rte_eth_tx_queue_setup(port.id, 0, 128, SOCKET_ID_ANY, NULL) &&
	    !rte_eth_dev_start(port.id)) {
		rte_flow_create(port.id, ATTR(.group = 1), UDP_PATTERN(53),
				ACTIONS(DO(COUNT), QUEUE(0)), &error);
		rte_eth_promiscuous_enable(port.id);
		assert_true(mlxk_sim_fault("tx", 1) >= 0 && mlxk_sim_fault("rx", 1) >= 0);
		for (int i = 0; i < 2; i++) {
			offer(0, 0);
			test_inject(&port, numbered(0));
			receive_all(0);
		}
		assert_int_equal(rte_eth_dev_stop(port.id), 0);
	}
	assert_int_equal(rte_eth_dev_close(port.id), 0);
	test_device_remove(0);
	assert_true(rte_mempool_full(port.pool));
}

TEST(the_adapter_may_die_after_any_command)
{
	port.pool = test_pool_create(512, RTE_MBUF_DEFAULT_BUF_SIZE);
	assert_int_equal(mlxk_sim_route(0, MLXK_SIM_DISCARD), 0);
	sweep_deaths(live_warily);
	test_pool_free(port.pool);
}

static unsigned int inserted, done;

/* On EAL's interrupt thread, which so cannot read the fatal event that rdma-core waits for. */
static void insert_until_refused(void *unused __rte_unused)
{
	for (uint16_t number = 0; number < UINT16_MAX; number++, inserted++) {
		if (number == ROUNDS)
			mlxk_sim_cause(0, "fatal");
		if (!rte_flow_create(port.id, ATTR(.group = 1), UDP_PATTERN(number),
				     ACTIONS(WITH(SET_TP_SRC, set_tp, number), DO(COUNT), QUEUE(0)),
				     NULL))
			break;
	}
	__atomic_store_n(&done, 1, __ATOMIC_RELEASE);
}

TEST(an_insertion_by_software_steering_ends_when_the_adapter_dies)
{
	test_port_open(&port, &(struct test_setup){ 0 });
	assert_int_equal(rte_eal_alarm_set(1, insert_until_refused, NULL), 0);
	WAIT_UNTIL(test_load(&done));
	assert_in_range(inserted, ROUNDS, 512); /* The next bulk of counters takes a command. */
	assert_int_equal(rte_flow_flush(port.id, NULL), 0);
	test_port_close(&port);
}

MLXK_TEST_SUITE(steering_failure_autotest,
		cmocka_unit_test(an_insertion_by_software_steering_ends_when_the_adapter_dies),
		cmocka_unit_test(the_adapter_may_die_after_any_command))

MLXK_TEST_SUITE(
	port_failure_autotest,
	cmocka_unit_test(one_send_fails_in_a_burst_of_8_and_the_queue_recovers),
	cmocka_unit_test(a_send_queue_that_keeps_failing_counts_all_and_spares_its_neighbour),
	cmocka_unit_test(a_receive_queue_that_keeps_failing_counts_all_and_spares_its_neighbour),
	cmocka_unit_test(a_command_that_keeps_failing_does_not_flood_the_log),
	cmocka_unit_test(stalled_queues_stop_and_close_and_are_not_heard_of_again),
	cmocka_unit_test(a_wait_for_an_rx_interrupt_ends_when_the_adapter_dies),
	cmocka_unit_test(two_fatal_events_give_one_callback_and_a_new_probe_works),
	cmocka_unit_test(the_adapter_may_die_after_any_command))

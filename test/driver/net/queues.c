/* SPDX-License-Identifier: BSD-3-Clause */
/* The queues' life while the port runs: stopping, starving, counting and interrupts. */

#include <rte_interrupts.h>
#include <rte_power_intrinsics.h>

#include "test/driver/net/paths.h"

static struct test_frame frame;

static const struct test_frame *numbered(unsigned int number, uint32_t length)
{
	test_frame_build(&(struct test_spec){ .length = length, .payload_seed = number }, &frame);
	return &frame;
}

static void inject(const struct test_port *port, unsigned int first, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		test_inject(port, numbered(first + i, 200));
	test_step();
}

static void expect(const struct test_port *port, unsigned int first, unsigned int count,
		   uint16_t burst)
{
	struct rte_mbuf *packets[512];

	for (unsigned int done = 0; done < count;) {
		uint16_t wanted = RTE_MIN(burst, count - done);

		assert_int_equal(rte_eth_rx_burst(port->id, 0, packets, wanted), wanted);
		for (unsigned int i = 0; i < wanted; i++)
			test_assert_mbuf(packets[i], numbered(first + done++, 200)->bytes, 200);
		rte_pktmbuf_free_bulk(packets, wanted);
	}
}

static void expect_nothing(const struct test_port *port)
{
	struct rte_mbuf *packet;

	assert_int_equal(test_receive(port, 0, &packet, 1), 0);
}

static uint16_t try_send(const struct test_port *port, unsigned int first, uint16_t count,
			 uint32_t segment_bytes)
{
	struct rte_mbuf *packets[512];
	uint16_t sent;

	for (uint16_t i = 0; i < count; i++)
		packets[i] = test_mbuf_of(port->pool, numbered(first + i, 200)->bytes, 200,
					  segment_bytes);
	sent = rte_eth_tx_burst(port->id, 0, packets, count);
	rte_pktmbuf_free_bulk(packets + sent, count - sent);
	return sent;
}

static void expect_sent(const struct test_port *port, unsigned int first, unsigned int count)
{
	test_step();
	for (unsigned int i = 0; i < count; i++)
		test_assert_sent(port, numbered(first + i, 200)->bytes, 200);
	test_assert_nothing_sent(port);
}

TEST(any_burst_size_is_received)
{
	static const uint16_t bursts[] = { 1, 2, 3, 4, 5, 7, 8, 9, 31, 32, 33, 64, 65, 150 };
	struct rte_mbuf *none;
	struct test_port port;

	FOREACH_RX_PATH (path) {
		open_rx_path(&port, path, (struct test_setup){ 0 });
		for (unsigned int i = 0; i < RTE_DIM(bursts); i++) {
			inject(&port, i, 150);
			assert_int_equal(rte_eth_rx_burst(port.id, 0, &none, 0), 0);
			expect(&port, i, 150, bursts[i]);
			expect_nothing(&port);
		}
		test_port_close(&port);
	}
}

TEST(any_burst_size_is_sent)
{
	struct test_port port;

	FOREACH_TX_PATH (path) {
		open_tx_path(&port, path, (struct test_setup){ .descriptors = 512 });
		for (uint16_t burst = 0; burst < 140; burst++) {
			assert_int_equal(try_send(&port, burst, burst, 0), burst);
			expect_sent(&port, burst, burst);
		}
		test_port_close(&port);
	}
}

TEST(a_full_send_queue_holds_no_more_mbufs_than_descriptors)
{
	struct test_port port;

	FOREACH_TX_PATH (path) {
		open_tx_path(&port, path,
			     (struct test_setup){ .descriptors = 128,
						  .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS });
		for (uint32_t round = 0; round < 20; round++) {
			unsigned int idle = rte_mempool_avail_count(port.pool);
			uint16_t sent = try_send(&port, round, 200, round % 2 * 70);

			/* An inlined packet takes no descriptor, but the SQ still fills. */
			assert_in_range(sent, 20, strstr(path->args, "min_inline") ? 199 : 128);
			assert_true(idle <= rte_mempool_avail_count(port.pool) + 128);
			assert_int_equal(try_send(&port, 0, 1, round % 2 * 70), 0);
			assert_int_equal(rte_eth_tx_descriptor_status(port.id, 0, 127),
					 RTE_ETH_TX_DESC_FULL);
			expect_sent(&port, round, sent);
			assert_int_equal(rte_eth_tx_descriptor_status(port.id, 0, 127),
					 RTE_ETH_TX_DESC_DONE);
		}
		assert_int_equal(rte_eth_tx_descriptor_status(port.id, 0, 128), -EINVAL);
		test_port_close(&port);
	}
}

TEST(cleanup_frees_as_many_as_asked_and_at_last_all)
{
	struct test_port port;
	unsigned int idle;

	test_port_open(&port, &(struct test_setup){ .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS });
	idle = rte_mempool_avail_count(port.pool);
	assert_int_equal(try_send(&port, 0, 40, 100), 40);
	assert_int_equal(try_send(&port, 40, 3, 0), 3);
	assert_int_equal(rte_eth_tx_done_cleanup(port.id, 0, 0), 0);
	expect_sent(&port, 0, 43);
	assert_int_equal(rte_eth_tx_done_cleanup(port.id, 0, 5), 5);
	assert_int_equal(rte_mempool_avail_count(port.pool), idle - 35 * 2 - 3);
	assert_int_equal(rte_eth_tx_done_cleanup(port.id, 0, 0), 35);
	test_step();
	assert_int_equal(rte_eth_tx_done_cleanup(port.id, 0, 0), 3);
	assert_int_equal(rte_mempool_avail_count(port.pool), idle);
	assert_int_equal(rte_eth_tx_done_cleanup(port.id, 1, 0), -EINVAL);
	test_port_close(&port);
}

TEST(a_send_queue_stops_with_completions_unread)
{
	struct rte_eth_txq_info info;
	struct test_port port;

	FOREACH_TX_PATH (path) {
		open_tx_path(&port, path, (struct test_setup){ 0 });
		assert_int_equal(try_send(&port, 0, 40, 0), 40);
		expect_sent(&port, 0, 40);
		assert_int_equal(rte_eth_dev_tx_queue_stop(port.id, 0), 0);
		assert_int_equal(rte_eth_tx_queue_info_get(port.id, 0, &info), 0);
		assert_int_equal(info.queue_state, RTE_ETH_QUEUE_STATE_STOPPED);
		assert_int_equal(try_send(&port, 0, 1, 0), 0);
		assert_int_equal(rte_eth_dev_tx_queue_start(port.id, 0), 0);
		assert_int_equal(rte_eth_tx_queue_info_get(port.id, 0, &info), 0);
		assert_int_equal(info.queue_state, RTE_ETH_QUEUE_STATE_STARTED);
		assert_int_equal(try_send(&port, 40, 200, 0), 200);
		expect_sent(&port, 40, 200);
		test_port_close(&port);
	}
}

/* Afterwards the CQ and the RQ are at different places, and wrap at different times. */
TEST(a_receive_queue_stops_in_the_middle_of_a_compressed_run)
{
	struct test_port port;

	FOREACH_RX_PATH (path) {
		open_rx_path(&port, path, (struct test_setup){ 0 });
		for (unsigned int round = 0; round < 12; round++) {
			inject(&port, 0, 37 + round);
			expect(&port, 0, 11, 32);
			assert_int_equal(rte_eth_dev_rx_queue_stop(port.id, 0), 0);
			assert_int_equal(rte_mempool_avail_count(port.pool), port.pool->size);
			inject(&port, 0, 3);
			expect_nothing(&port);
			assert_int_equal(rte_eth_dev_rx_queue_start(port.id, 0), 0);
			for (unsigned int i = 0; i < round; i++) {
				inject(&port, i, 100);
				expect(&port, i, 100, 32);
			}
			expect_nothing(&port);
		}
		test_port_close(&port);
	}
}

TEST(deferred_queues_wait_for_their_start)
{
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .deferred_start = true });
	inject(&port, 0, 1);
	expect_nothing(&port);
	assert_int_equal(try_send(&port, 0, 1, 0), 0);
	assert_int_equal(rte_eth_dev_rx_queue_start(port.id, 0), 0);
	assert_int_equal(rte_eth_dev_tx_queue_start(port.id, 0), 0);
	inject(&port, 1, 1);
	expect(&port, 1, 1, 1);
	assert_int_equal(try_send(&port, 2, 1, 0), 1);
	expect_sent(&port, 2, 1);
	test_port_close(&port);
}

/* Each umem may cost rdma-core a reading of /proc/self/smaps, which each makes longer. */
TEST(many_queues_share_a_few_umems)
{
	enum {
		QUEUES = 100
	};
	struct test_port port;
	struct test_frame sent;

	test_port_open(&port, &(struct test_setup){ .rx_queues = QUEUES,
						    .tx_queues = QUEUES,
						    .descriptors = 64,
						    .mbufs = 8000,
						    .rss_types = RTE_ETH_RSS_UDP });
	assert_in_range(mlxk_sim_objects(port.wire, "umem", NULL, 0), 4,
			4 * rte_log2_u32(QUEUES + 1));
	for (int i = 0, received = 0; i < 10 * QUEUES; i++) {
		struct rte_mbuf *packet;

		test_frame_build(&(struct test_spec){ .source_port = i + 1 }, &sent);
		test_inject(&port, &sent);
		test_step();
		for (int queue = 0; queue < QUEUES; queue++)
			received += rte_eth_rx_burst(port.id, queue, &packet, 1);
		assert_int_equal(received, i + 1);
		test_send(&port, i % QUEUES, &packet, 1);
		test_assert_sent(&port, sent.bytes, sent.length);
	}
	test_port_close(&port);
}

TEST(a_port_may_have_no_receive_queue)
{
	const struct rte_eth_conf conf = { 0 };
	struct test_port port;

	test_port_probe(&port, &(struct test_setup){ 0 });
	port.pool = test_pool_create(100, RTE_MBUF_DEFAULT_BUF_SIZE);
	assert_int_equal(rte_eth_dev_configure(port.id, 0, 1, &conf), 0);
	assert_int_equal(rte_eth_tx_queue_setup(port.id, 0, 0, SOCKET_ID_ANY, NULL), 0);
	test_port_start(&port);
	assert_int_equal(try_send(&port, 0, 10, 0), 10);
	expect_sent(&port, 0, 10);
	test_port_close(&port);
}

TEST(a_starved_queue_runs_again_when_mbufs_return)
{
	static struct rte_mbuf *hoard[2048];
	struct rte_mbuf *packets[256];
	struct test_port port;

	FOREACH_RX_PATH (path) {
		unsigned int hoarded = 0, got;

		open_rx_path(&port, path, (struct test_setup){ .descriptors = 64 });
		while ((hoard[hoarded] = rte_pktmbuf_alloc(port.pool)))
			hoarded++;
		inject(&port, 0, 100);
		got = test_receive(&port, 0, packets, RTE_DIM(packets));
		assert_in_range(got, 0, 64);
		assert_true(test_stats(&port).rx_nombuf > 0);
		rte_pktmbuf_free_bulk(packets, got);
		rte_pktmbuf_free_bulk(hoard, hoarded);
		expect_nothing(&port);
		inject(&port, 7, 60);
		expect(&port, 7, 60, 32);
		test_port_close(&port);
	}
}

static bool monitor_sees_packets(const struct test_port *port)
{
	struct rte_power_monitor_cond condition;

	assert_int_equal(rte_eth_get_monitor_addr(port->id, 0, &condition), 0);
	assert_int_equal(condition.size, 1);
	return condition.fn(*(volatile uint8_t *)condition.addr, condition.opaque) != 0;
}

TEST(waiting_packets_are_counted_without_being_taken)
{
	struct test_port port;

	FOREACH_RX_PATH (path) {
		open_rx_path(&port, path, (struct test_setup){ 0 });
		for (unsigned int round = 0; round < 10; round++) {
			assert_false(monitor_sees_packets(&port));
			inject(&port, 0, 75);
			for (unsigned int left = 75; left; left -= 5) {
				assert_int_equal(rte_eth_rx_queue_count(port.id, 0), left);
				assert_int_equal(rte_eth_rx_descriptor_status(port.id, 0, left - 1),
						 RTE_ETH_RX_DESC_DONE);
				assert_int_equal(rte_eth_rx_descriptor_status(port.id, 0, left),
						 RTE_ETH_RX_DESC_AVAIL);
				assert_true(monitor_sees_packets(&port));
				expect(&port, 75 - left, 5, 5);
			}
			assert_int_equal(rte_eth_rx_queue_count(port.id, 0), 0);
		}
		assert_int_equal(rte_eth_rx_descriptor_status(port.id, 0, UINT16_MAX), -EINVAL);
		test_port_close(&port);
	}
}

/* The stepped adapter raises the event before the step returns, so there is no need to wait. */
static bool interrupted(void)
{
	struct rte_epoll_event event;

	test_step();
	return rte_epoll_wait(RTE_EPOLL_PER_THREAD, &event, 1, 0) == 1;
}

TEST(each_arming_gives_one_interrupt)
{
	struct test_port port;

	FOREACH_RX_PATH (path) {
		open_rx_path(&port, path, (struct test_setup){ .rx_interrupts = true });
		assert_true(rte_eth_dev_rx_intr_ctl_q_get_fd(port.id, 0) >= 0);
		assert_int_equal(rte_eth_dev_rx_intr_ctl_q(port.id, 0, RTE_EPOLL_PER_THREAD,
							   RTE_INTR_EVENT_ADD, NULL),
				 0);
		for (unsigned int round = 1; round < 20; round++) {
			assert_int_equal(rte_eth_dev_rx_intr_enable(port.id, 0), 0);
			assert_false(interrupted());
			inject(&port, 0, round);
			assert_true(interrupted());
			assert_int_equal(rte_eth_dev_rx_intr_disable(port.id, 0), 0);
			inject(&port, round, 1);
			assert_false(interrupted());
			/* What arrived while it was off must not be slept through. */
			expect(&port, 0, round, 32);
			assert_int_equal(rte_eth_dev_rx_intr_enable(port.id, 0), 0);
			assert_true(interrupted());
			expect(&port, round, 1, 32);
		}
		test_port_close(&port);
	}
}

TEST(queue_information_tells_the_real_sizes)
{
	struct rte_eth_rxq_info rx;
	struct rte_eth_txq_info tx;
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .rx_queues = 3,
						    .tx_queues = 2,
						    .descriptors = 300,
						    .mbufs = 2000,
						    .rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM });
	assert_int_equal(rte_eth_rx_queue_info_get(port.id, 2, &rx), 0);
	assert_int_equal(rte_eth_tx_queue_info_get(port.id, 1, &tx), 0);
	assert_ptr_equal(rx.mp, port.pool);
	assert_int_equal(rx.nb_desc, 512);
	assert_int_equal(rx.rx_buf_size, RTE_MBUF_DEFAULT_DATAROOM);
	assert_int_equal(rx.conf.offloads & RTE_ETH_RX_OFFLOAD_CHECKSUM,
			 RTE_ETH_RX_OFFLOAD_CHECKSUM);
	assert_int_equal(tx.nb_desc, 512);
	assert_int_equal(mlxk_sim_objects(port.wire, "rq", NULL, 0), 3);
	assert_int_equal(mlxk_sim_objects(port.wire, "sq", NULL, 0), 2);
	test_port_close(&port);
}

TEST(a_stop_counts_an_error_behind_a_queue_that_does_not_move)
{
	struct test_port two;
	struct rte_mbuf *packet;

	test_port_open(&two, &(struct test_setup){ .tx_queues = 2 });
	packet = test_mbuf_of(two.pool, (char[60]){ 2 }, 60, 0);
	assert_int_equal(mlxk_sim_fault("tx", 1), 0);
	test_send(&two, 1, &packet, 1);
	packet = test_mbuf_of(two.pool, (char[60]){ 2 }, 60, 0);
	assert_int_equal(rte_eth_tx_burst(two.id, 0, &packet, 1), 1);
	assert_int_equal(rte_eth_dev_stop(two.id), 0);
	assert_int_equal(test_stats(&two).oerrors, 1);
	test_port_close(&two);
}

MLXK_TEST_SUITE(queues_autotest,
		cmocka_unit_test(a_stop_counts_an_error_behind_a_queue_that_does_not_move),
		cmocka_unit_test(any_burst_size_is_received),
		cmocka_unit_test(any_burst_size_is_sent),
		cmocka_unit_test(a_full_send_queue_holds_no_more_mbufs_than_descriptors),
		cmocka_unit_test(cleanup_frees_as_many_as_asked_and_at_last_all),
		cmocka_unit_test(a_send_queue_stops_with_completions_unread),
		cmocka_unit_test(a_receive_queue_stops_in_the_middle_of_a_compressed_run),
		cmocka_unit_test(deferred_queues_wait_for_their_start),
		cmocka_unit_test(many_queues_share_a_few_umems),
		cmocka_unit_test(a_port_may_have_no_receive_queue),
		cmocka_unit_test(a_starved_queue_runs_again_when_mbufs_return),
		cmocka_unit_test(waiting_packets_are_counted_without_being_taken),
		cmocka_unit_test(each_arming_gives_one_interrupt),
		cmocka_unit_test(queue_information_tells_the_real_sizes))

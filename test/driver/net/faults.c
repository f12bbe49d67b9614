/* SPDX-License-Identifier: BSD-3-Clause */
/* Error completions. meson.build has the adapter inject the fatal ones, at fixed counts. */

#include <net/if.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "test/driver/net/paths.h"

/* Each Rx path gets this many frames, and the fifth of them fails. */
#define FRAMES_PER_PATH 1000
#define BURST 8

static struct test_frame frame;

static const struct test_frame *numbered(unsigned int number, uint32_t length)
{
	test_frame_build(&(struct test_spec){ .length = length, .payload_seed = number }, &frame);
	return &frame;
}

TEST(a_send_queue_recovers_by_itself_and_counts_its_loss)
{
	unsigned int lost = 0;
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ 0 });
	test_log_begin();
	for (unsigned int round = 0; round < 200; round++) {
		uint64_t before = test_adapter_counter(&port, "tx_frames");
		struct rte_mbuf *packets[BURST];

		for (unsigned int i = 0; i < BURST; i++)
			packets[i] = test_mbuf_of(port.pool,
						  numbered(round * BURST + i, 100)->bytes, 100, 0);
		test_send(&port, 0, packets, BURST);
		if (test_adapter_counter(&port, "tx_frames") == before) {
			lost += BURST;
			continue;
		}
		for (unsigned int i = 0; i < BURST; i++)
			test_assert_sent(&port, numbered(round * BURST + i, 100)->bytes, 100);
	}
	test_assert_logged("Tx queue 0 failed");
	/* A failure may hide behind a good completion for one more burst. */
	assert_in_range(lost, 2 * BURST, 4 * BURST);
	assert_int_equal(test_stats(&port).oerrors, lost);
	test_port_close(&port);
}

/* Short packets are inlined on some paths, and then only their WQEs tell how many were lost. */
TEST(every_path_counts_each_packet_that_an_error_loses)
{
	struct test_port port;

	FOREACH_TX_PATH (path) {
		uint64_t missing = 0;

		open_tx_path(&port, path, (struct test_setup){ .descriptors = 128 });
		for (unsigned int round = 0; round < 100; round++) {
			const bool fails = round % 10 == 9;

			assert_true(mlxk_sim_fault("tx", fails ? 1 + round % 3 : 0) >= 0);
			for (unsigned int burst = 0; burst < 3; burst++) {
				struct rte_mbuf *packets[BURST];

				for (unsigned int i = 0; i < BURST; i++, missing++) {
					numbered(i, 60 + (round + 67 * i + burst) % 300);
					packets[i] = test_mbuf_of(port.pool, frame.bytes,
								  frame.length, 0);
				}
				assert_int_equal(rte_eth_tx_burst(port.id, 0, packets, BURST),
						 BURST);
			}
			test_step();
			while (test_collect(&port, &frame))
				missing--;
			/* The first may take only a good completion. */
			for (int poll = 0; poll < 2; poll++)
				assert_int_equal(rte_eth_tx_burst(port.id, 0, NULL, 0), 0);
			assert_int_equal(test_stats(&port).oerrors, missing);
		}
		assert_true(missing > 0);
		test_port_close(&port);
	}
}

TEST(a_receive_queue_recovers_by_itself_in_every_path)
{
	struct rte_mbuf *packets[BURST];
	struct test_port port;

	FOREACH_RX_PATH (path) {
		open_rx_path(&port, path, (struct test_setup){ 0 });
		for (unsigned int first = 0; first < FRAMES_PER_PATH;) {
			unsigned int count =
				first ? RTE_MIN(FRAMES_PER_PATH - first, BURST + 0u) : 5;
			unsigned int intact = first ? count : 4;

			for (unsigned int i = 0; i < count; i++)
				test_inject(&port, numbered(first + i, 100));
			assert_int_equal(test_receive(&port, 0, packets, BURST), intact);
			for (unsigned int i = 0; i < intact; i++)
				test_assert_mbuf(packets[i], numbered(first + i, 100)->bytes, 100);
			rte_pktmbuf_free_bulk(packets, intact);
			first += count;
		}
		assert_int_equal(test_stats(&port).ierrors, 1);
		test_port_close(&port);
	}
}

/* The interface's MTU can be raised behind the driver's back. */
TEST(a_frame_too_long_for_its_buffer_is_counted_alone)
{
	static const uint32_t lengths[] = { 64, 3000, 64, 64, 2500, 2500, 2500 };
	struct rte_mbuf *packets[8];
	struct test_port port;
	struct ifreq request = { .ifr_mtu = 4000 };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	FOREACH_RX_PATH (path) {
		open_rx_path(&port, path, (struct test_setup){ .mtu = 1500 });
		assert_non_null(if_indextoname(port.info.if_index, request.ifr_name));
		assert_int_equal(ioctl(fd, SIOCSIFMTU, &request), 0);
		for (unsigned int i = 0; i < RTE_DIM(lengths); i++)
			test_inject(&port, numbered(i, lengths[i]));
		assert_int_equal(test_receive(&port, 0, packets, RTE_DIM(packets)), 3);
		for (unsigned int i = 0; i < 3; i++)
			test_assert_mbuf(packets[i], numbered(i ? i + 1 : 0, 64)->bytes, 64);
		assert_int_equal(test_stats(&port).ierrors, 4);
		rte_pktmbuf_free_bulk(packets, 3);
		assert_int_equal(rte_eth_dev_set_mtu(port.id, 1500), 0);
		test_port_close(&port);
	}
	close(fd);
}

TEST(a_long_frame_leaves_once_the_interface_allows_it)
{
	struct ifreq request = { .ifr_mtu = 9000 };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	struct test_port port;

	FOREACH_TX_PATH (path) {
		struct rte_mbuf *packet;

		open_tx_path(&port, path,
			     (struct test_setup){
				     .buffer_bytes = 10000, .mbufs = 1200, .descriptors = 128 });
		packet = test_mbuf_of(port.pool, numbered(0, 5000)->bytes, 5000, 0);
		assert_int_equal(rte_eth_tx_prepare(port.id, 0, &packet, 1), 0);
		assert_non_null(if_indextoname(port.info.if_index, request.ifr_name));
		assert_int_equal(ioctl(fd, SIOCSIFMTU, &request), 0);
		test_send(&port, 0, &packet, 1);
		test_assert_sent(&port, frame.bytes, 5000);
		packet = test_mbuf_of(port.pool, numbered(0, 9019)->bytes, 9019, 0);
		test_send(&port, 0, &packet, 1);
		assert_int_equal(test_stats(&port).oerrors, 1);
		assert_int_equal(rte_eth_dev_set_mtu(port.id, 1500), 0);
		test_port_close(&port);
	}
	close(fd);
}

/* The program holds so many mbufs that the pool could not fill a ring from empty. */
TEST(a_receive_queue_recovers_with_a_short_pool)
{
	enum {
		RING = 256,
		HELD = 300
	};
	struct rte_mbuf *held[2 * RING];
	struct test_port port;

	FOREACH_RX_PATH (path) {
		unsigned int count = 0;

		open_rx_path(&port, path,
			     (struct test_setup){ .descriptors = RING, .mbufs = 2 * RING - 1 });
		for (unsigned int i = 0; i < HELD; i++) {
			test_inject(&port, numbered(i, 100));
			count += test_receive(&port, 0, held + count, 1);
		}
		for (unsigned int i = 0; i < BURST; i++)
			rte_pktmbuf_free(held[--count]);
		assert_int_equal(mlxk_sim_fault("rx", 1), 0);
		test_inject(&port, numbered(0, 100));
		assert_int_equal(test_receive(&port, 0, held + count, 1), 0);
		assert_int_equal(test_receive(&port, 0, held + count, 1), 0);
		assert_int_equal(test_stats(&port).ierrors, 1);
		for (unsigned int i = 0; i < 2 * RING; i++) {
			struct rte_mbuf *packet = test_receive_one(&port, 0, numbered(i, 100));

			test_assert_mbuf(packet, frame.bytes, 100);
			rte_pktmbuf_free(packet);
		}
		rte_pktmbuf_free_bulk(held, count);
		test_port_close(&port);
	}
}

TEST(arming_a_failed_queue_restarts_it)
{
	struct rte_mbuf *packet;
	struct test_port port;

	FOREACH_RX_PATH (path) {
		open_rx_path(&port, path, (struct test_setup){ .rx_interrupts = true });
		assert_int_equal(mlxk_sim_fault("rx", 1), 0);
		test_inject(&port, numbered(0, 100));
		test_step();
		assert_int_equal(rte_eth_rx_burst(port.id, 0, &packet, 1), 0);
		assert_int_equal(rte_eth_dev_rx_intr_enable(port.id, 0), 0);
		rte_pktmbuf_free(test_receive_one(&port, 0, numbered(1, 100)));
		test_port_close(&port);
	}
}

MLXK_TEST_SUITE(shortage_autotest, cmocka_unit_test(a_receive_queue_recovers_with_a_short_pool),
		cmocka_unit_test(arming_a_failed_queue_restarts_it))
MLXK_TEST_SUITE(long_frame_autotest,
		cmocka_unit_test(a_long_frame_leaves_once_the_interface_allows_it),
		cmocka_unit_test(a_frame_too_long_for_its_buffer_is_counted_alone))
MLXK_TEST_SUITE(tx_fault_autotest,
		cmocka_unit_test(a_send_queue_recovers_by_itself_and_counts_its_loss),
		cmocka_unit_test(every_path_counts_each_packet_that_an_error_loses))
MLXK_TEST_SUITE(rx_fault_autotest,
		cmocka_unit_test(a_receive_queue_recovers_by_itself_in_every_path))

/* SPDX-License-Identifier: BSD-3-Clause */
/* The figures of doc/features.md for a port: each works, and one more is refused. */

#include <sys/resource.h>

#include <ethdev_driver.h>

#include "test/driver/flow/rig.h"

#define QUEUES 1024
#define INTERRUPTS 512
#define DESCRIPTORS 32768
#define RX_CHAIN 32
#define TX_CHAIN 40
#define TSO_HEADER 192
#define TSO_PAYLOAD (256 * 1024)
#define MSS 1024
#define MTU 9978
#define FRAME_OVERHEAD 18
#define SMALL_BUFFER 256

static struct test_port port;
static struct test_frame frame;

static void build(uint32_t length)
{
	test_frame_build(FRAME(.length = length, .payload_seed = length), &frame);
}

static struct rte_mbuf *packet_of(uint32_t segment_bytes)
{
	return test_mbuf_of(port.pool, frame.bytes, frame.length, segment_bytes);
}

static void assert_refused(struct rte_mbuf *packet)
{
	uint64_t errors = test_stats(&port).oerrors;

	assert_int_equal(rte_eth_tx_prepare(port.id, 0, &packet, 1), 0);
	assert_int_equal(rte_errno, EINVAL);
	test_send(&port, 0, &packet, 1);
	test_assert_nothing_sent(&port);
	assert_int_equal(test_stats(&port).oerrors, errors + 1);
}

static void assert_sends(uint16_t queue, struct rte_mbuf *packet)
{
	assert_int_equal(rte_eth_tx_prepare(port.id, queue, &packet, 1), 1);
	test_send(&port, queue, &packet, 1);
	test_assert_sent(&port, frame.bytes, frame.length);
}

static void assert_start_refused(const char *why)
{
	test_log_begin();
	assert_int_equal(rte_eth_dev_start(port.id), -EINVAL);
	test_assert_logged(why);
}

static struct test_setup small_queues(uint16_t rx, uint16_t tx)
{
	return (struct test_setup){ .rx_queues = rx,
				    .tx_queues = tx,
				    .descriptors = 64,
				    .mtu = 100,
				    .buffer_bytes = SMALL_BUFFER };
}

TEST(queues)
{
	const struct test_setup setup = small_queues(QUEUES, QUEUES);

	test_port_open(&port, &setup);
	steer_rule(&port, ATTR(), PATTERN(ANY(ETH)), ACTIONS(QUEUE(QUEUES - 1)));
	build(100);
	assert_sends(QUEUES - 1, test_receive_one(&port, QUEUES - 1, &frame));
	test_port_close(&port);
}

TEST(queues_with_interrupts)
{
	struct test_setup setup = small_queues(INTERRUPTS + 1, 1);
	struct rte_epoll_event event;
	struct rlimit files;

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &files), 0);
	files.rlim_cur = files.rlim_max;
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &files), 0);
	setup.rx_interrupts = true;
	test_port_probe(&port, &setup);
	test_port_configure(&port, &setup);
	assert_start_refused("interrupts for 512 queues, not 513");
	setup.rx_queues = INTERRUPTS;
	test_port_configure(&port, &setup);
	test_port_start(&port);
	steer_rule(&port, ATTR(), PATTERN(ANY(ETH)), ACTIONS(QUEUE(INTERRUPTS - 1)));
	assert_int_equal(rte_eth_dev_rx_intr_ctl_q(port.id, INTERRUPTS - 1, RTE_EPOLL_PER_THREAD,
						   RTE_INTR_EVENT_ADD, NULL),
			 0);
	assert_int_equal(rte_eth_dev_rx_intr_enable(port.id, INTERRUPTS - 1), 0);
	build(100);
	rte_pktmbuf_free(test_receive_one(&port, INTERRUPTS - 1, &frame));
	assert_int_equal(rte_epoll_wait(RTE_EPOLL_PER_THREAD, &event, 1, 0), 1);
	test_port_close(&port);
}

TEST(full_rings)
{
	static struct rte_mbuf *packets[DESCRIPTORS + 1];
	struct test_setup setup = small_queues(1, 1);

	setup.descriptors = DESCRIPTORS;
	test_port_open(&port, &setup);
	build(100);
	for (unsigned int i = 0; i <= DESCRIPTORS; i++)
		test_inject(&port, &frame);
	assert_int_equal(test_receive(&port, 0, packets, DESCRIPTORS + 1), DESCRIPTORS);
	assert_int_equal(test_stats(&port).imissed, 1);
	packets[DESCRIPTORS] = packet_of(0);
	assert_int_equal(rte_eth_tx_burst(port.id, 0, packets, DESCRIPTORS + 1), DESCRIPTORS);
	rte_pktmbuf_free(packets[DESCRIPTORS]);
	test_step();
	for (unsigned int i = 0; i < DESCRIPTORS; i++)
		test_assert_sent(&port, frame.bytes, frame.length);
	test_port_close(&port);
}

TEST(the_longest_frame)
{
	struct rte_mbuf *packet;

	test_port_open(&port, &(struct test_setup){ .mtu = MTU,
						    .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER,
						    .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS });
	test_frame_build(FRAME(.length = MTU + FRAME_OVERHEAD, .vlan_tci = 1), &frame);
	assert_sends(0, test_receive_one(&port, 0, &frame));
	build(MTU + FRAME_OVERHEAD + 1);
	assert_refused(packet_of(0));
	test_inject(&port, &frame);
	assert_int_equal(test_receive(&port, 0, &packet, 1), 0);
	test_port_close(&port);
}

TEST(mbufs_in_a_received_frame)
{
	const uint16_t longest = RX_CHAIN * SMALL_BUFFER - RTE_PKTMBUF_HEADROOM;
	const struct test_setup setup = { .mtu = longest - FRAME_OVERHEAD,
					  .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER,
					  .buffer_bytes = SMALL_BUFFER };
	struct rte_mbuf *packet;

	test_port_probe(&port, &setup);
	test_port_configure(&port, &setup);
	assert_int_equal(rte_eth_dev_set_mtu(port.id, setup.mtu + 1), 0);
	test_log_begin();
	assert_int_equal(rte_eth_rx_queue_setup(port.id, 0, 0, SOCKET_ID_ANY, NULL, port.pool),
			 -ENOTSUP);
	test_assert_logged("take 33 of Rx queue 0's mbufs, and the limit is 32");
	test_port_configure(&port, &setup);
	test_port_start(&port);
	build(longest);
	packet = test_receive_one(&port, 0, &frame);
	assert_int_equal(packet->nb_segs, RX_CHAIN);
	test_assert_mbuf(packet, frame.bytes, frame.length);
	rte_pktmbuf_free(packet);
	test_port_close(&port);
}

TEST(mbufs_in_a_sent_packet)
{
	test_port_open(&port, &(struct test_setup){ .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS });
	build(TX_CHAIN * 30);
	assert_sends(0, packet_of(30));
	build(TX_CHAIN * 30 + 1);
	assert_refused(packet_of(30));
	test_port_close(&port);
}

/* Two tags, VXLAN, and IPv4 with all the options that it can have on either side. */
static struct rte_mbuf *tso_packet(uint32_t payload, uint64_t more_flags)
{
	static uint8_t bytes[TSO_HEADER + TSO_PAYLOAD + 1];
	struct rte_mbuf *packet;

	test_frame_build(FRAME(.outer_vlan_tci = 1, .vlan_tci = 1, .tunnel = TEST_VXLAN,
			       .outer.option_words = 10, .ip.option_words = 10, .l4 = TEST_TCP),
			 &frame);
	assert_int_equal(test_frame_headers(&frame), TSO_HEADER);
	memcpy(bytes, frame.bytes, TSO_HEADER);
	packet = test_mbuf_of(port.pool, bytes, TSO_HEADER + payload, 0);
	packet->ol_flags = RTE_MBUF_F_TX_TUNNEL_VXLAN | RTE_MBUF_F_TX_OUTER_IPV4 |
			   RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_TCP_SEG | more_flags;
	packet->tx_offload = rte_mbuf_tx_offload(frame.l2_len, frame.l3_len, frame.l4_len, MSS,
						 frame.outer_l3_len, frame.outer_l2_len, 0);
	return packet;
}

TEST(tso)
{
	struct rte_mbuf *packet;

	test_port_open(&port, &(struct test_setup){ .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS |
								   RTE_ETH_TX_OFFLOAD_VLAN_INSERT |
								   RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO,
						    .buffer_bytes = RTE_PKTMBUF_HEADROOM + 6560 });
	packet = tso_packet(TSO_PAYLOAD, 0);
	assert_int_equal(packet->nb_segs, TX_CHAIN);
	test_send(&port, 0, &packet, 1);
	for (uint32_t sent = 0; sent < TSO_PAYLOAD; sent += MSS) {
		assert_true(test_collect(&port, &frame));
		assert_int_equal(frame.length, TSO_HEADER + MSS);
	}
	assert_refused(tso_packet(TSO_PAYLOAD + 1, 0));
	assert_refused(tso_packet(MSS, RTE_MBUF_F_TX_VLAN));
	test_port_close(&port);
}

TEST(ports)
{
	struct rte_eth_dev *others[RTE_MAX_ETHPORTS];

	test_device_remove(0);
	for (int i = 0; i < RTE_MAX_ETHPORTS; i++) {
		char name[RTE_ETH_NAME_MAX_LEN];

		snprintf(name, sizeof(name), "other_%d", i);
		others[i] = rte_eth_dev_allocate(name);
		assert_non_null(others[i]);
	}
	test_log_begin();
	assert_int_not_equal(test_device_probe(0, NULL), 0);
	test_assert_logged("maximum number of Ethernet ports");
	assert_int_equal(mlxk_sim_objects(0, NULL, NULL, 0), 0);
	rte_eth_dev_release_port(others[RTE_MAX_ETHPORTS - 1]);
	test_port_open(&port, &(struct test_setup){ 0 });
	assert_int_equal(port.id, RTE_MAX_ETHPORTS - 1);
	build(100);
	assert_sends(0, test_receive_one(&port, 0, &frame));
	test_port_close(&port);
	for (int i = 0; i < RTE_MAX_ETHPORTS - 1; i++)
		rte_eth_dev_release_port(others[i]);
}

MLXK_TEST_SUITE(ethernet_limits, cmocka_unit_test(queues), cmocka_unit_test(queues_with_interrupts),
		cmocka_unit_test(full_rings), cmocka_unit_test(the_longest_frame),
		cmocka_unit_test(mbufs_in_a_received_frame),
		cmocka_unit_test(mbufs_in_a_sent_packet), cmocka_unit_test(tso),
		cmocka_unit_test(ports))

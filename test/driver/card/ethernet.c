/* SPDX-License-Identifier: BSD-3-Clause */
/* The assumptions of doc/hardware.md, put to an adapter. That page names these cases. */

#include <stdalign.h>

#include <mlxk/device.h>
#include <rte_cycles.h>
#include <rte_epoll.h>
#include <rte_flow.h>
#include <rte_ip.h>
#include <rte_mbuf_dyn.h>
#include <rte_tcp.h>

#include "common/core/sysfs.h"
#include "test/driver/card/link.h"

#define RING 512
#define WINDOW 256
#define SMALL_RING 64
#define SMALL_WINDOW 16
#define WAKE_MS 60000
#define MPRQ "mprq_en=1,rxqs_min_mprq=1"

static uint16_t receiver(void)
{
	return the_link.receiver.id;
}

static void restart_queue(void)
{
	assert_int_equal(rte_eth_dev_rx_queue_stop(receiver(), 0), 0);
	assert_int_equal(rte_eth_dev_rx_queue_start(receiver(), 0), 0);
}

/* With no queue started, not even other people's frames can be missed. */
TEST(counters_start_at_zero)
{
	struct rte_eth_stats stats;

	link_open((struct test_setup){ .deferred_start = true });
	stats = test_stats(&the_link.receiver);
	assert_int_equal(stats.imissed + stats.ierrors + stats.oerrors + stats.ipackets, 0);
	assert_true(rte_eth_xstats_get(receiver(), NULL, 0) > 0);
}

TEST(a_port_restarts)
{
	link_open((struct test_setup){ .rx_queues = 4, .rss_types = RTE_ETH_RSS_IP });
	for (int i = 0; i < 3; i++) {
		link_send(SMALL_WINDOW);
		assert_int_equal(rte_eth_dev_stop(receiver()), 0);
		test_port_start(&the_link.receiver);
	}
	assert_int_equal(test_stats(the_link.sender).oerrors, 0);
}

/* Many laps of the ring, which needs completions but no cable. */
TEST(bursts_of_one_complete)
{
	link_open((struct test_setup){ 0 });
	the_link.tx_burst = 1;
	link_send(LINK_FRAMES);
	assert_int_equal(test_stats(the_link.sender).oerrors, 0);
}

TEST(a_port_starts_with_a_deferred_queue)
{
	link_open((struct test_setup){ .deferred_start = true });
	assert_int_equal(rte_eth_dev_rx_queue_start(receiver(), 0), 0);
	assert_int_equal(rte_eth_dev_tx_queue_start(receiver(), 0), 0);
}

TEST(bursts_of_one_arrive)
{
	link_needs_return();
	link_open((struct test_setup){ .descriptors = RING });
	the_link.tx_burst = the_link.rx_burst = 1;
	link_carry(WINDOW, WINDOW);
}

TEST(mixed_sizes_in_bursts_of_five)
{
	link_needs_return();
	link_open((struct test_setup){ .descriptors = RING });
	the_link.rx_burst = 5;
	link_carry(LINK_FRAMES, WINDOW);
}

TEST(mixed_sizes_with_mprq)
{
	link_needs_return();
	link_open((struct test_setup){ .args = MPRQ,
				       .descriptors = 2 * RING,
				       .rss_types = RTE_ETH_RSS_IP,
				       .rx_offloads = RTE_ETH_RX_OFFLOAD_RSS_HASH });
	link_carry(LINK_FRAMES, WINDOW);
}

static void check_checksums(const struct rte_mbuf *packet, uint16_t number __rte_unused)
{
	assert_int_equal(packet->ol_flags &
				 (RTE_MBUF_F_RX_IP_CKSUM_MASK | RTE_MBUF_F_RX_L4_CKSUM_MASK),
			 RTE_MBUF_F_RX_IP_CKSUM_GOOD | RTE_MBUF_F_RX_L4_CKSUM_GOOD);
}

TEST(checksums_are_made_and_checked)
{
	link_needs_return();
	link_open((struct test_setup){ .descriptors = RING,
				       .rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM });
	the_link.offload_checksums = true;
	the_link.check = check_checksums;
	link_carry(WINDOW, WINDOW);
}

TEST(a_queue_restarts_under_load)
{
	link_needs_return();
	link_open((struct test_setup){ .descriptors = RING });
	for (int i = 0; i < 8; i++) {
		link_send(WINDOW);
		restart_queue();
		link_settle();
		link_carry(WINDOW, WINDOW);
	}
}

TEST(an_interrupt_wakes_the_receiver)
{
	struct rte_epoll_event event;

	link_needs_return();
	link_open((struct test_setup){ .descriptors = RING, .rx_interrupts = true });
	assert_int_equal(rte_eth_dev_rx_intr_ctl_q(receiver(), 0, RTE_EPOLL_PER_THREAD,
						   RTE_INTR_EVENT_ADD, NULL),
			 0);
	/* More than the four sequence numbers of an arming. */
	for (int i = 0; i < 6; i++) {
		assert_int_equal(rte_eth_dev_rx_intr_enable(receiver(), 0), 0);
		link_send(1);
		assert_int_equal(rte_epoll_wait(RTE_EPOLL_PER_THREAD, &event, 1, WAKE_MS), 1);
		assert_int_equal(rte_eth_dev_rx_intr_disable(receiver(), 0), 0);
		link_settle();
	}
	assert_int_equal(rte_eth_dev_rx_intr_ctl_q(receiver(), 0, RTE_EPOLL_PER_THREAD,
						   RTE_INTR_EVENT_DEL, NULL),
			 0);
}

static void flood(struct test_setup setup)
{
	link_needs_return();
	setup.descriptors = SMALL_RING;
	link_open(setup);
	for (int i = 0; i < 4; i++) {
		link_send(2 * WINDOW);
		link_settle();
		link_carry(SMALL_RING, SMALL_WINDOW);
	}
	assert_int_equal(test_stats(&the_link.receiver).ierrors, 0);
}

TEST(a_small_ring_survives_a_flood)
{
	flood((struct test_setup){ 0 });
}

TEST(a_small_ring_survives_a_flood_with_crcs)
{
	flood((struct test_setup){ .rx_offloads = RTE_ETH_RX_OFFLOAD_KEEP_CRC });
}

TEST(a_small_ring_survives_a_flood_with_mprq)
{
	flood((struct test_setup){ .args = MPRQ });
}

static void check_tag(const struct rte_mbuf *packet, uint16_t number)
{
	assert_true(packet->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED);
	assert_int_equal(packet->vlan_tci, link_tag_of(number));
}

TEST(two_tags_stay_apart_and_stripped)
{
	link_needs_return();
	link_open((struct test_setup){ .descriptors = RING });
	assert_int_equal(rte_eth_dev_set_vlan_offload(receiver(), RTE_ETH_VLAN_STRIP_OFFLOAD), 0);
	the_link.tagged = true;
	the_link.check = check_tag;
	link_carry(LINK_FRAMES / 2, WINDOW);
	restart_queue();
	link_carry(WINDOW, WINDOW);
}

static void add_rule(uint32_t group, uint16_t udp_port, const struct rte_flow_action *actions)
{
	const struct rte_flow_item_udp spec = { .hdr.dst_port = rte_cpu_to_be_16(udp_port) };
	const struct rte_flow_item_udp mask = { .hdr.dst_port = udp_port ? UINT16_MAX : 0 };
	const struct rte_flow_item pattern[] = {
		{ .type = RTE_FLOW_ITEM_TYPE_ETH },
		{ .type = RTE_FLOW_ITEM_TYPE_IPV4 },
		{ .type = RTE_FLOW_ITEM_TYPE_UDP, .spec = &spec, .mask = &mask },
		{ .type = RTE_FLOW_ITEM_TYPE_END },
	};
	struct rte_flow_error error = { 0 };
	struct mlxk_dev_sysfs function;

	if (rte_flow_create(receiver(), &(struct rte_flow_attr){ .group = group, .ingress = 1 },
			    pattern, actions, &error))
		return;
	/* One that its host does not trust has only the root table. */
	if (group && mlxk_dev_read_sysfs(test_card(), &function) && function.is_virtual)
		skip();
	fail_msg("a rule of group %u is refused: %s", group, error.message);
}

static void check_mark(const struct rte_mbuf *packet, uint16_t number)
{
	assert_true(packet->ol_flags & RTE_MBUF_F_RX_FDIR_ID);
	assert_int_equal(packet->hash.fdir.hi, 1 + number % 2);
}

static void mark_two_flows(uint32_t group)
{
	const struct rte_flow_action jump[] = {
		{ RTE_FLOW_ACTION_TYPE_JUMP, &(struct rte_flow_action_jump){ group } },
		{ .type = RTE_FLOW_ACTION_TYPE_END },
	};

	link_open((struct test_setup){ .descriptors = RING });
	for (uint32_t i = 0; i < 2; i++) {
		const struct rte_flow_action mark[] = {
			{ RTE_FLOW_ACTION_TYPE_MARK, &(struct rte_flow_action_mark){ 1 + i } },
			{ RTE_FLOW_ACTION_TYPE_QUEUE, &(struct rte_flow_action_queue){ 0 } },
			{ .type = RTE_FLOW_ACTION_TYPE_END },
		};

		add_rule(group, LINK_UDP_PORT + i, mark);
	}
	if (group)
		add_rule(0, 0, jump);
	the_link.check = check_mark;
}

TEST(two_marks_stay_apart)
{
	link_needs_return();
	mark_two_flows(0);
	link_carry(LINK_FRAMES / 2, WINDOW);
}

TEST(a_jump_to_a_table_is_accepted)
{
	mark_two_flows(1);
}

TEST(a_jump_to_a_table_is_followed)
{
	link_needs_return();
	mark_two_flows(1);
	link_carry(WINDOW, WINDOW);
}

/* A plug would bring them back by right. Linux loops frames back only for a second context. */
TEST(broadcasts_do_not_come_back)
{
	struct mlxk_device *second;
	unsigned int returned;

	if (!link_has_peer())
		skip();
	link_open((struct test_setup){ .descriptors = RING });
	assert_int_equal(mlxk_device_open(getenv("MLXK_TEST_PEER"), &second), 0);
	the_link.broadcast = true;
	link_carry(SMALL_WINDOW, SMALL_WINDOW);
	returned = link_poll(the_link.sender);
	assert_int_equal(mlxk_device_close(second), 0);
	assert_int_equal(returned, 0);
}

static void restart_receiver(const struct rte_eth_conf *conf, const struct rte_eth_rxconf *rx)
{
	assert_int_equal(rte_eth_dev_stop(receiver()), 0);
	assert_int_equal(rte_eth_dev_configure(receiver(), 1, 1, conf), 0);
	assert_int_equal(rte_eth_rx_queue_setup(receiver(), 0, RING, SOCKET_ID_ANY, rx,
						rx ? NULL : the_link.receiver.pool),
			 0);
	test_port_start(&the_link.receiver);
}

TEST(three_segments_end_their_list)
{
	union rte_eth_rxseg parts[3] = { { .split.length = 64 }, { .split.length = 100 } };

	link_needs_return();
	link_open((struct test_setup){ .descriptors = RING });
	for (size_t i = 0; i < RTE_DIM(parts); i++)
		parts[i].split.mp = the_link.receiver.pool;
	restart_receiver(
		&(struct rte_eth_conf){ .rxmode.offloads = RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT },
		&(struct rte_eth_rxconf){ .rx_seg = parts, .rx_nseg = RTE_DIM(parts) });
	link_carry(WINDOW, SMALL_RING);
}

/* Returns the bytes of its payload, or 0 for somebody else's packet. */
static uint32_t check_merged(const struct rte_mbuf *packet, uint32_t sequence)
{
	static alignas(uint32_t) uint8_t copy[TEST_FRAME_MAX_BYTES];
	const uint32_t length = packet->pkt_len - RTE_ETHER_HDR_LEN;
	const struct rte_ipv4_hdr *ip = rte_pktmbuf_read(packet, RTE_ETHER_HDR_LEN, length, copy);
	const struct rte_tcp_hdr *tcp = (const void *)(ip + 1);

	if (ip->next_proto_id != IPPROTO_TCP || tcp->dst_port != RTE_BE16(LINK_UDP_PORT))
		return 0;
	assert_int_equal(rte_be_to_cpu_16(ip->total_length), length);
	assert_int_equal(rte_raw_cksum(ip, sizeof(*ip)), UINT16_MAX);
	assert_int_equal(rte_ipv4_udptcp_cksum_verify(ip, tcp), 0);
	assert_int_equal(rte_be_to_cpu_32(tcp->sent_seq), sequence);
	return length - sizeof(*ip) - sizeof(*tcp);
}

TEST(merged_packets_have_right_sums)
{
	const struct rte_eth_conf conf = { .rxmode = { .offloads = RTE_ETH_RX_OFFLOAD_TCP_LRO |
								   RTE_ETH_RX_OFFLOAD_SCATTER,
						       .max_lro_pkt_size = 8000 } };
	struct test_spec spec = { .l4 = TEST_TCP,
				  .destination_port = LINK_UDP_PORT,
				  .tcp_flags = RTE_TCP_ACK_FLAG,
				  .length = 1054 };
	struct rte_mbuf *packets[SMALL_WINDOW];
	unsigned int merged = 0;

	link_needs_return();
	link_open((struct test_setup){ .descriptors = RING,
				       .rx_offloads = RTE_ETH_RX_OFFLOAD_TCP_LRO });
	restart_receiver(&conf, NULL);
	link_settle();
	for (size_t i = 0; i < RTE_DIM(packets); i++, spec.sequence += 1000, spec.payload_seed++)
		packets[i] = link_packet(spec);
	assert_int_equal(rte_eth_tx_burst(the_link.sender->id, 0, packets, SMALL_WINDOW),
			 SMALL_WINDOW);
	for (time_t start = time(NULL), bytes = 0; bytes < spec.sequence; link_pause(start)) {
		if (!rte_eth_rx_burst(receiver(), 0, packets, 1))
			continue;
		bytes += check_merged(packets[0], bytes);
		merged += !!(packets[0]->ol_flags & RTE_MBUF_F_RX_LRO);
		rte_pktmbuf_free(packets[0]);
	}
	assert_true(merged > 0);
}

static uint64_t clock_of(uint16_t port_id)
{
	uint64_t now = 0;
	int err = rte_eth_read_clock(port_id, &now);

	if (err == -ENOTSUP)
		skip();
	assert_int_equal(err, 0);
	return now;
}

static uint64_t newest_stamp;

static void note_stamp(const struct rte_mbuf *packet, uint16_t number __rte_unused)
{
	int offset;

	assert_int_equal(rte_mbuf_dyn_rx_timestamp_register(&offset, NULL), 0);
	newest_stamp = *RTE_MBUF_DYNFIELD(packet, offset, const uint64_t *);
}

TEST(timestamps_are_of_the_clock)
{
	uint64_t before;

	link_needs_return();
	link_open((struct test_setup){ .rx_offloads = RTE_ETH_RX_OFFLOAD_TIMESTAMP });
	the_link.check = note_stamp;
	before = clock_of(receiver());
	link_carry(1, 1);
	assert_in_range(newest_stamp, before, clock_of(receiver()));
}

static void send_at(uint64_t stamp)
{
	struct rte_mbuf *packet =
		link_packet((struct test_spec){ .destination_port = LINK_UDP_PORT });
	uint64_t flag;
	int offset;

	assert_int_equal(rte_mbuf_dyn_tx_timestamp_register(&offset, &flag), 0);
	packet->ol_flags |= flag;
	*RTE_MBUF_DYNFIELD(packet, offset, uint64_t *) = stamp;
	assert_int_equal(rte_eth_tx_burst(receiver(), 0, &packet, 1), 1);
}

/* The first wait is cut short by a reset. */
TEST(a_stamped_packet_waits)
{
	uint64_t due;

	link_open((struct test_setup){ 0 });
	if (!(the_link.receiver.info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP))
		skip();
	restart_receiver(
		&(struct rte_eth_conf){ .txmode.offloads = RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP },
		NULL);
	send_at(clock_of(receiver()) + 600000000);
	assert_int_equal(rte_eth_dev_tx_queue_stop(receiver(), 0), 0);
	assert_int_equal(rte_eth_dev_tx_queue_start(receiver(), 0), 0);
	due = clock_of(receiver()) + 50000000;
	send_at(due);
	for (time_t start = time(NULL); !rte_eth_tx_done_cleanup(receiver(), 0, 0);)
		link_pause(start);
	assert_true(clock_of(receiver()) >= due);
	assert_int_equal(test_stats(&the_link.receiver).oerrors, 0);
}

/* At 1 Mbit/s these take over 0.4 s. A busy machine can only make that longer. */
TEST(a_rate_limit_outlasts_a_restart)
{
	uint64_t start;
	int err;

	link_needs_return(); /* ethdev holds the rate to the link's speed. */
	link_open((struct test_setup){ 0 });
	the_link.tx_burst = 1;
	err = rte_eth_set_queue_rate_limit(the_link.sender->id, 0, 1);
	if (err == -ENOTSUP)
		skip();
	assert_int_equal(err, 0);
	assert_int_equal(rte_eth_dev_tx_queue_stop(the_link.sender->id, 0), 0);
	assert_int_equal(rte_eth_dev_tx_queue_start(the_link.sender->id, 0), 0);
	start = rte_get_timer_cycles();
	link_send(WINDOW);
	for (time_t begun = time(NULL);
	     rte_eth_tx_descriptor_status(the_link.sender->id, 0, WINDOW - 1) !=
	     RTE_ETH_TX_DESC_DONE;
	     link_pause(begun))
		rte_eth_tx_done_cleanup(the_link.sender->id, 0, 0);
	assert_true(rte_get_timer_cycles() - start > rte_get_timer_hz() / 5);
}

TEST(a_threshold_fires_after_a_restart)
{
	uint16_t queue = 0;

	link_needs_return();
	link_open((struct test_setup){ .descriptors = RING });
	assert_int_equal(rte_eth_rx_avail_thresh_set(receiver(), 0, 75), 0);
	restart_queue();
	assert_int_equal(rte_eth_rx_avail_thresh_query(receiver(), &queue, NULL), 0);
	link_send(WINDOW);
	for (time_t start = time(NULL); !rte_eth_rx_avail_thresh_query(receiver(), &queue, NULL);)
		link_pause(start);
}

MLXK_TEST_SUITE(card_autotest, LINK_TEST(counters_start_at_zero), LINK_TEST(a_port_restarts),
		LINK_TEST(bursts_of_one_complete), LINK_TEST(a_port_starts_with_a_deferred_queue),
		LINK_TEST(a_jump_to_a_table_is_accepted), LINK_TEST(bursts_of_one_arrive),
		LINK_TEST(mixed_sizes_in_bursts_of_five), LINK_TEST(mixed_sizes_with_mprq),
		LINK_TEST(checksums_are_made_and_checked), LINK_TEST(a_queue_restarts_under_load),
		LINK_TEST(an_interrupt_wakes_the_receiver),
		LINK_TEST(a_small_ring_survives_a_flood),
		LINK_TEST(a_small_ring_survives_a_flood_with_crcs),
		LINK_TEST(a_small_ring_survives_a_flood_with_mprq),
		LINK_TEST(two_tags_stay_apart_and_stripped), LINK_TEST(two_marks_stay_apart),
		LINK_TEST(a_jump_to_a_table_is_followed), LINK_TEST(broadcasts_do_not_come_back),
		LINK_TEST(three_segments_end_their_list), LINK_TEST(merged_packets_have_right_sums),
		LINK_TEST(timestamps_are_of_the_clock), LINK_TEST(a_stamped_packet_waits),
		LINK_TEST(a_rate_limit_outlasts_a_restart),
		LINK_TEST(a_threshold_fires_after_a_restart))

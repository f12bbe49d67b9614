/* SPDX-License-Identifier: BSD-3-Clause */
/* Calls at an odd moment, counts at their limits, and pools or adapters that lack something. */

#include <rte_errno.h>
#include <rte_power_intrinsics.h>

#include "drivers/net/port.h"
#include "test/driver/net/paths.h"

static struct test_frame frame;
static struct test_port port;

static const struct test_frame *numbered(unsigned int number, uint32_t length)
{
	test_frame_build(&(struct test_spec){ .length = length, .payload_seed = number }, &frame);
	return &frame;
}

TEST(missed_frames_are_counted_past_32_bits)
{
	struct mlxk_port_stats *stats;

	test_port_open(&port, &(struct test_setup){ .descriptors = 64 });
	/* As if the adapter's counter had stood 5 short of its wrap at the last reading. */
	stats = &mlxk_port_of(&rte_eth_devices[port.id])->stats;
	stats->missed = UINT32_MAX - 4;
	for (unsigned int i = 0; i < 64 + 3; i++)
		test_inject(&port, numbered(i, 60));
	test_step();
	assert_int_equal(test_stats(&port).imissed, RTE_BIT64(32) + 3);
	test_port_close(&port);
}

TEST(a_refused_query_or_change_gives_the_firmwares_reason)
{
	static const char *const refusals[] = { "the firmware refused QUERY_SQ",
						"the firmware refused MODIFY_SQ" };

	test_port_open(&port, &(struct test_setup){ 0 });
	for (unsigned int i = 0; i < RTE_DIM(refusals); i++) {
		test_log_begin();
		assert_int_equal(mlxk_sim_fault("cmd", i + 1), 0);
		assert_true(rte_eth_dev_tx_queue_stop(port.id, 0) < 0);
		test_assert_logged(refusals[i]);
	}
	assert_int_equal(rte_eth_dev_tx_queue_stop(port.id, 0), 0);
	test_port_close(&port);
}

static uint64_t queue_packets(const char *way, unsigned int queue)
{
	char name[RTE_ETH_XSTATS_NAME_SIZE];
	uint64_t id, value;

	snprintf(name, sizeof(name), "%s_q%u_packets", way, queue);
	assert_int_equal(rte_eth_xstats_get_id_by_name(port.id, name, &id), 0);
	assert_int_equal(rte_eth_xstats_get_by_id(port.id, &id, &value, 1), 1);
	return value;
}

TEST(queues_without_counters_of_their_own_count_in_the_totals)
{
	const uint16_t last = RTE_ETHDEV_QUEUE_STAT_CNTRS;
	struct rte_eth_rss_reta_entry64 table = { .mask = 1, .reta = { last } };
	struct rte_eth_stats stats;
	struct rte_mbuf *packet;

	test_port_open(&port, &(struct test_setup){ .rx_queues = last + 1,
						    .tx_queues = last + 1,
						    .descriptors = 64,
						    .rss_types = RTE_ETH_RSS_IP });
	assert_int_equal(rte_eth_dev_rss_reta_update(port.id, &table, 1), 0);
	packet = test_receive_one(&port, last, numbered(0, 100));
	test_send(&port, last, &packet, 1);
	stats = test_stats(&port);
	assert_true(stats.ipackets == 1 && stats.ibytes == 100);
	assert_true(stats.opackets == 1 && stats.obytes == 100);
	for (unsigned int i = 0; i < last; i++)
		assert_int_equal(queue_packets("rx", i) + queue_packets("tx", i), 0);
	test_port_close(&port);
}

static bool is_announced(uint32_t mask, uint32_t type)
{
	uint32_t types[32];
	int count = rte_eth_dev_get_supported_ptypes(port.id, mask, types, RTE_DIM(types));

	for (int i = 0; i < count; i++)
		if (types[i] == type)
			return true;
	return false;
}

TEST(every_packet_type_that_arrives_was_announced)
{
	uint64_t seed = 1;

	test_port_open(&port, &(struct test_setup){ 0 });
	for (unsigned int i = 0; i < 300; i++) {
		struct test_spec spec = test_spec_random(&seed, 200);
		struct rte_mbuf *packet;

		spec.tunnel = i % 2 ? TEST_VXLAN : TEST_NO_TUNNEL;
		test_frame_build(&spec, &frame);
		packet = test_receive_one(&port, 0, &frame);
		assert_int_not_equal(packet->packet_type, RTE_PTYPE_UNKNOWN);
		for (uint32_t mask = RTE_PTYPE_L2_MASK; mask; mask <<= 4)
			assert_true(!(packet->packet_type & mask) ||
				    is_announced(mask, packet->packet_type & mask));
		rte_pktmbuf_free(packet);
	}
	test_port_close(&port);
}

TEST(a_start_names_the_queue_that_is_not_set_up)
{
	test_port_probe(&port, &(struct test_setup){ 0 });
	port.pool = test_pool_create(200, RTE_MBUF_DEFAULT_BUF_SIZE);
	assert_int_equal(rte_eth_dev_configure(port.id, 1, 1, &(struct rte_eth_conf){ 0 }), 0);
	test_log_begin();
	test_port_start(&port);
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	test_assert_logged("Tx queue 0 is not set up");
	test_assert_logged("Rx queue 0 is not set up");
	assert_int_equal(rte_eth_rx_queue_setup(port.id, 0, 64, SOCKET_ID_ANY, NULL, port.pool), 0);
	test_port_start(&port);
	test_port_close(&port);
}

TEST(queues_that_do_not_run_have_nothing_to_offer)
{
	const struct test_setup setup = { .deferred_start = true };
	struct rte_power_monitor_cond condition;

	test_port_probe(&port, &setup);
	test_port_configure(&port, &setup);
	assert_int_equal(rte_eth_tx_done_cleanup(port.id, 0, 0), 0);
	assert_int_equal(rte_eth_get_monitor_addr(port.id, 0, &condition), 0);
	assert_int_equal(condition.fn(*(volatile uint8_t *)condition.addr, condition.opaque), 0);
	test_port_start(&port);
	assert_int_equal(rte_eth_rx_queue_count(port.id, 0), 0);
	assert_int_equal(rte_eth_rx_descriptor_status(port.id, 0, 0), RTE_ETH_RX_DESC_UNAVAIL);
	assert_int_equal(rte_eth_tx_descriptor_status(port.id, 0, 0), RTE_ETH_TX_DESC_UNAVAIL);
	assert_int_equal(rte_eth_dev_rx_intr_enable(port.id, 0), -EINVAL);
	assert_int_equal(rte_eth_dev_rx_intr_disable(port.id, 0), -EINVAL);
	test_port_close(&port);
}

/* Posted mbufs already hold the chain. An MPRQ must allocate them, and drops it whole. */
TEST(a_chain_that_meets_a_short_pool_is_never_cut)
{
	static const char *const args[] = { "", MPRQ };
	static struct rte_mbuf *held[2000];

	for (unsigned int mprq = 0; mprq < RTE_DIM(args); mprq++) {
		struct rte_mbuf *packet;
		unsigned int count = 0;

		test_port_open(&port,
			       &(struct test_setup){ .args = args[mprq],
						     .mtu = 8000,
						     .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER });
		while ((held[count] = rte_pktmbuf_alloc(port.pool)))
			count++;
		rte_pktmbuf_free_bulk(held, 2);
		test_inject(&port, numbered(1, 7000));
		assert_int_equal(test_receive(&port, 0, &packet, 1), !mprq);
		assert_int_equal(test_stats(&port).rx_nombuf, 1);
		assert_int_equal(rte_mempool_avail_count(port.pool), mprq ? 2 : 0);
		if (!mprq) {
			test_assert_mbuf(packet, frame.bytes, frame.length);
			rte_pktmbuf_free(packet);
		}
		rte_pktmbuf_free_bulk(held + 2, count - 2);
		/* Round the ring, to the WQE that was left half filled. */
		for (unsigned int i = 2; i < 300; i++) {
			packet = test_receive_one(&port, 0, numbered(i, 7000));
			test_assert_mbuf(packet, frame.bytes, frame.length);
			rte_pktmbuf_free(packet);
		}
		test_port_close(&port);
	}
}

TEST(without_tso_or_a_parser_neither_is_offered_or_sent)
{
	struct rte_mbuf *packet;

	test_port_open(&port, &(struct test_setup){ .tx_offloads = RTE_ETH_TX_OFFLOAD_UDP_CKSUM });
	assert_int_equal(port.info.tx_offload_capa &
				 (RTE_ETH_TX_OFFLOAD_TCP_TSO | RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO |
				  RTE_ETH_TX_OFFLOAD_UDP_TNL_TSO),
			 0);
	packet = test_mbuf_of(port.pool, numbered(0, 200)->bytes, 200, 0);
	packet->ol_flags = RTE_MBUF_F_TX_TUNNEL_UDP | RTE_MBUF_F_TX_UDP_CKSUM;
	assert_int_equal(rte_eth_tx_prepare(port.id, 0, &packet, 1), 0);
	assert_int_equal(rte_errno, ENOTSUP);
	test_send(&port, 0, &packet, 1);
	test_assert_nothing_sent(&port);
	assert_int_equal(test_stats(&port).oerrors, 1);
	test_port_close(&port);
}

TEST(missed_frames_are_read_though_nobody_asks)
{
	const struct mlxk_port *inside;
	struct test_frame sent;

	test_port_open(&port, &(struct test_setup){ .descriptors = 64 });
	inside = mlxk_port_of(&rte_eth_devices[port.id]);
	test_frame_build(&(struct test_spec){ 0 }, &sent);
	for (unsigned int i = 0; i < 70; i++)
		test_inject(&port, &sent);
	test_step();
	for (int waits = 0; __atomic_load_n(&inside->stats.missed, __ATOMIC_ACQUIRE) != 6;
	     waits++) {
		assert_in_range(waits, 0, 6000);
		rte_delay_us_sleep(10000);
	}
	test_port_close(&port);
}

TEST(a_vf_keeps_no_crc_that_decapsulation_could_lose)
{
	for (unsigned int i = 0; i < 4; i++) {
		const bool decap = i & 1;

		test_port_probe(&port, &(struct test_setup){ .args = decap ? "" : "decap_en=0",
							     .stock = i & 2 });
		assert_int_equal(!(port.info.rx_offload_capa & RTE_ETH_RX_OFFLOAD_KEEP_CRC), decap);
		test_port_close(&port);
	}
}

MLXK_TEST_SUITE(missed_wrap_autotest, cmocka_unit_test(missed_frames_are_read_though_nobody_asks))
MLXK_TEST_SUITE(decap_crc_autotest,
		cmocka_unit_test(a_vf_keeps_no_crc_that_decapsulation_could_lose))
MLXK_TEST_SUITE(edges_autotest, cmocka_unit_test(missed_frames_are_counted_past_32_bits),
		cmocka_unit_test(a_refused_query_or_change_gives_the_firmwares_reason),
		cmocka_unit_test(queues_without_counters_of_their_own_count_in_the_totals),
		cmocka_unit_test(every_packet_type_that_arrives_was_announced),
		cmocka_unit_test(a_start_names_the_queue_that_is_not_set_up),
		cmocka_unit_test(queues_that_do_not_run_have_nothing_to_offer),
		cmocka_unit_test(a_chain_that_meets_a_short_pool_is_never_cut))
MLXK_TEST_SUITE(few_offloads_autotest,
		cmocka_unit_test(without_tso_or_a_parser_neither_is_offered_or_sent))

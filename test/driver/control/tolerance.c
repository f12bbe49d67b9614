/* SPDX-License-Identifier: BSD-3-Clause */
/* Calls that programs make because the stock driver takes them. Both drivers run each test. */

#include "test/driver/flow/rig.h"

static struct test_port port;
static int stock;

static void probe(const char *args)
{
	test_port_probe(&port, &(struct test_setup){ .stock = stock, .args = args });
	port.pool = test_pool_create(2047, RTE_MBUF_DEFAULT_BUF_SIZE);
}

static void set_up(uint16_t rx, uint16_t tx)
{
	assert_int_equal(rte_eth_rx_queue_setup(port.id, rx, 256, SOCKET_ID_ANY, NULL, port.pool),
			 0);
	assert_int_equal(rte_eth_tx_queue_setup(port.id, tx, 256, SOCKET_ID_ANY, NULL), 0);
	assert_int_equal(rte_eth_promiscuous_enable(port.id), 0);
}

static void assert_echoes(uint16_t rx, uint16_t tx, uint16_t source_port)
{
	static struct test_frame frame;
	struct rte_mbuf *packet;

	test_frame_build(FRAME(.length = 80, .source_port = source_port), &frame);
	packet = test_receive_one(&port, rx, &frame);
	test_send(&port, tx, &packet, 1);
	test_assert_sent(&port, frame.bytes, frame.length);
}

static void assert_we_logged(const char *text)
{
	if (!stock)
		test_assert_logged(text);
	test_log_end();
}

TEST(modes_of_other_adapters_are_taken_and_logged)
{
	static const struct rte_eth_conf modes[] = {
		{ .lpbk_mode = 1 },
		{ .rxmode.mq_mode = RTE_ETH_MQ_RX_VMDQ_RSS },
		{ .rxmode.mq_mode = RTE_ETH_MQ_RX_DCB_RSS },
		{ .txmode.mq_mode = RTE_ETH_MQ_TX_DCB },
		{ .dcb_capability_en = 1 },
	};

	for (stock = 0; stock <= 1; stock++) {
		probe(NULL);
		for (size_t i = 0; i < RTE_DIM(modes); i++) {
			test_log_begin();
			assert_int_equal(rte_eth_dev_configure(port.id, 1, 1, &modes[i]), 0);
			assert_we_logged("no effect");
			/* The model lacks the raw queue pair that the stock driver starts that mode
			 * with. */
			if (stock && modes[i].lpbk_mode)
				continue;
			set_up(0, 0);
			test_port_start(&port);
			assert_echoes(0, 0, 1);
			assert_int_equal(rte_eth_dev_stop(port.id), 0);
		}
		test_port_close(&port);
	}
}

TEST(the_usual_tunnel_port_is_taken_and_flow_calls_need_no_lock)
{
	for (stock = 0; stock <= 1; stock++) {
		struct rte_eth_udp_tunnel tunnel = { 4789, RTE_ETH_TUNNEL_TYPE_VXLAN };

		probe(NULL);
		assert_true(*port.info.dev_flags & RTE_ETH_DEV_FLOW_OPS_THREAD_SAFE);
		assert_int_equal(rte_eth_dev_udp_tunnel_port_add(port.id, &tunnel), 0);
		tunnel.udp_port = 8472;
		assert_int_equal(rte_eth_dev_udp_tunnel_port_add(port.id, &tunnel), -ENOTSUP);
		test_port_close(&port);
	}
}

TEST(arguments_past_their_range_are_taken)
{
	static const char *const cases[][2] = {
		{ "rx_vec_en=2,txq_mpw_en=2", "" },
		{ "mprq_en=2,rxqs_min_mprq=1,mprq_log_stride_num=0", "out of range" },
		{ "mprq_en=1,rxqs_min_mprq=1,mprq_log_stride_size=99", "out of range" },
	};

	for (stock = 0; stock <= 1; stock++) {
		for (size_t i = 0; i < RTE_DIM(cases); i++) {
			test_log_begin();
			test_port_open(&port,
				       &(struct test_setup){ .stock = stock, .args = cases[i][0] });
			assert_we_logged(cases[i][1]);
			assert_echoes(0, 0, 1);
			test_port_close(&port);
		}
	}
}

TEST(a_port_runs_on_the_queues_that_are_set_up)
{
	const struct rte_eth_conf conf = { .rxmode.mq_mode = RTE_ETH_MQ_RX_RSS,
					   .rx_adv_conf.rss_conf.rss_hf = RSS_PLAIN_TYPES };
	struct rte_mbuf *none = NULL;

	for (stock = 0; stock <= 1; stock++) {
		for (uint16_t queue = 0; queue < 2; queue++) {
			probe(NULL);
			assert_int_equal(rte_eth_dev_configure(port.id, 2, 2, &conf), 0);
			set_up(queue, queue);
			test_port_start(&port);
			for (uint16_t flow = 0; flow < 20; flow++)
				assert_echoes(queue, queue, flow);
			assert_int_equal(rte_eth_rx_queue_count(port.id, !queue), -EINVAL);
			assert_int_equal(rte_eth_tx_prepare(port.id, !queue, &none, 0), 0);
			assert_int_equal(rte_flow_validate(port.id, ATTR(), PATTERN(ANY(ETH)),
							   ACTIONS(QUEUE(!queue)), NULL),
					 -EINVAL);
			test_port_close(&port);
		}
	}
}

TEST(mbufs_with_42_bytes_of_room_make_chains)
{
	static struct test_frame frame;

	test_frame_build(FRAME(.length = 82), &frame);
	for (stock = 0; stock <= 1; stock++) {
		struct rte_mbuf *packet;

		test_port_open(&port,
			       &(struct test_setup){ .stock = stock,
						     .mtu = 68,
						     .rx_offloads = RTE_ETH_RX_OFFLOAD_SCATTER,
						     .buffer_bytes = RTE_PKTMBUF_HEADROOM + 42 });
		packet = test_receive_one(&port, 0, &frame);
		test_assert_mbuf(packet, frame.bytes, frame.length);
		assert_int_equal(packet->data_len, 42);
		rte_pktmbuf_free(packet);
		test_port_close(&port);
	}
}

static void open_for_rules(void)
{
	test_port_open(&port, &(struct test_setup){ .stock = stock,
						    .rx_queues = RIG_QUEUES,
						    .rss_types = RTE_ETH_RSS_IP });
}

TEST(a_udp_rule_with_tcp_types_hashes_the_addresses)
{
	const struct test_spec *spec = FRAME(.ip.source = { 10, 1, 2, 3 }, .destination_port = 53);
	uint8_t rss_key[RSS_KEY_BYTES];

	for (stock = 0; stock <= 1; stock++) {
		open_for_rules();
		steer_read_rss_key(&port, rss_key);
		steer_rule(&port, ATTR(), UDP_PATTERN(53),
			   ACTIONS(RSS(.types = RTE_ETH_RSS_TCP, ALL_QUEUES)));
		assert_int_equal(steer_fate(&port, spec).hash,
				 steer_hash(spec, RTE_ETH_RSS_IP, rss_key, false));
		test_port_close(&port);
	}
}

TEST(a_protocol_in_the_ip_item_does_not_raise_a_rule)
{
	for (stock = 0; stock <= 1; stock++) {
		open_for_rules();
		steer_rule(&port, ATTR(),
			   PATTERN(ANY(ETH), ITEM(IPV4, ipv4, hdr.dst_addr, RTE_BE32(0x0a000001),
						  UINT32_MAX)),
			   ACTIONS(QUEUE(1)));
		steer_rule(&port, ATTR(),
			   PATTERN(ANY(ETH),
				   ITEM(IPV4, ipv4, hdr.next_proto_id, IPPROTO_UDP, UINT8_MAX)),
			   ACTIONS(QUEUE(2)));
		assert_queue(&port, 1, .ip.destination = { 10, 0, 0, 1 });
		assert_queue(&port, 2, .ip.destination = { 10, 0, 0, 2 });
		test_port_close(&port);
	}
}

TEST(later_items_overrule_the_eth_item)
{
	for (stock = 0; stock <= 1; stock++) {
		open_for_rules();
		test_log_begin();
		steer_rule(&port, ATTR(),
			   PATTERN(ITEM(ETH, eth, hdr.ether_type, RTE_BE16(RTE_ETHER_TYPE_IPV6),
					UINT16_MAX),
				   ANY(VOID),
				   ITEM(VLAN, vlan, hdr.vlan_tci, RTE_BE16(5), RTE_BE16(0xfff)),
				   ANY(VOID), ANY(IPV4)),
			   ACTIONS(MARK(7), QUEUE(1)));
		assert_we_logged("overrule");
		assert_mark(&port, 7, .vlan_tci = 5);
		assert_mark(&port, UNMARKED, .vlan_tci = 5, .ip.l3 = TEST_IPV6);
		test_port_close(&port);
	}
}

MLXK_TEST_SUITE(tolerance_autotest, cmocka_unit_test(later_items_overrule_the_eth_item),
		cmocka_unit_test(modes_of_other_adapters_are_taken_and_logged),
		cmocka_unit_test(the_usual_tunnel_port_is_taken_and_flow_calls_need_no_lock),
		cmocka_unit_test(arguments_past_their_range_are_taken),
		cmocka_unit_test(a_port_runs_on_the_queues_that_are_set_up),
		cmocka_unit_test(mbufs_with_42_bytes_of_room_make_chains),
		cmocka_unit_test(a_udp_rule_with_tcp_types_hashes_the_addresses),
		cmocka_unit_test(a_protocol_in_the_ip_item_does_not_raise_a_rule))

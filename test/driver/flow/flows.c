/* SPDX-License-Identifier: BSD-3-Clause */
/* rte_flow, as applications use it. */

#include <pthread.h>
#include <stdlib.h>

#include "test/driver/flow/rig.h"

#define THREADS 4
#define RULES_PER_THREAD 500

static struct test_port port;

TEST(vlan_with_no_id_takes_every_tagged_frame)
{
	steer_open(&port, 0);
	steer_rule(&port, ATTR(), PATTERN(ANY(ETH), ANY(VLAN)), ACTIONS(QUEUE(1)));
	assert_queue(&port, 1, .destination = OWN_MAC, .vlan_tci = 5);
	assert_queue(&port, 1, .destination = OWN_MAC, .vlan_tci = 9);
	assert_queue(&port, 0, .destination = OWN_MAC);
	test_port_close(&port);
}

TEST(the_flags_for_tags_and_fragments)
{
	const struct rte_flow_item any_fragment = {
		RTE_FLOW_ITEM_TYPE_IPV4,
		&(struct rte_flow_item_ipv4){ .hdr.fragment_offset = RTE_BE16(1) },
		&(struct rte_flow_item_ipv4){ .hdr.fragment_offset = RTE_BE16(0x3fff) },
		&(struct rte_flow_item_ipv4){ .hdr.fragment_offset = RTE_BE16(0x3fff) },
	};

	steer_open(&port, 0);
	steer_rule(&port, ATTR(), PATTERN(any_fragment), ACTIONS(MARK(1), QUEUE(0)));
	steer_rule(&port, ATTR(), PATTERN(ANY(IPV6), ANY(IPV6_FRAG_EXT), ANY(TCP)),
		   ACTIONS(MARK(2), QUEUE(0)));
	steer_rule(&port, ATTR(.priority = 1), PATTERN(ITEM(IPV6, ipv6, has_frag_ext, 1, 1)),
		   ACTIONS(MARK(3), QUEUE(0)));
	steer_rule(&port, ATTR(.priority = 2), PATTERN(ITEM(VLAN, vlan, has_more_vlan, 1, 1)),
		   ACTIONS(MARK(4), QUEUE(0)));
	steer_rule(&port, ATTR(.priority = 3), PATTERN(ITEM(ETH, eth, has_vlan, 1, 1)),
		   ACTIONS(MARK(5), QUEUE(0)));
	steer_rule(&port, ATTR(.priority = 1), PATTERN(ITEM(ETH, eth, has_vlan, 0, 1), ANY(IPV4)),
		   ACTIONS(DO(FLAG), QUEUE(0)));
	assert_mark(&port, 1, .fragment = true);
	assert_mark(&port, 2, .fragment = true, .ip.l3 = TEST_IPV6, .l4 = TEST_TCP);
	assert_mark(&port, 3, .fragment = true, .ip.l3 = TEST_IPV6);
	assert_mark(&port, 4, .outer_vlan_tci = 1, .vlan_tci = 2);
	assert_mark(&port, 5, .vlan_tci = 2);
	assert_mark(&port, FLAGGED, .length = 60);
	assert_queue(&port, TO_KERNEL, .ip.l3 = TEST_IPV6);
	test_port_close(&port);
}

/* TRex gives its rules on one bit of the TOS the same priority as the one that drops the rest. */
TEST(the_rules_of_trex_work)
{
	for (int drop_first = 0; drop_first < 2; drop_first++) {
		steer_open(&port, 0);
		if (drop_first)
			steer_rule(&port, ATTR(), PATTERN(ANY(ETH)), ACTIONS(DO(DROP)));
		steer_rule(&port, ATTR(),
			   PATTERN(ANY(ETH), ITEM(IPV4, ipv4, hdr.type_of_service, 1, 1)),
			   ACTIONS(QUEUE(1)));
		steer_rule(&port, ATTR(),
			   PATTERN(ANY(ETH), ITEM(IPV6, ipv6, hdr.vtc_flow, RTE_BE32(1 << 20),
						  RTE_BE32(1 << 20))),
			   ACTIONS(QUEUE(1)));
		if (!drop_first)
			steer_rule(&port, ATTR(), PATTERN(ANY(ETH)), ACTIONS(DO(DROP)));
		assert_queue(&port, 1, .ip.tos = 0x41);
		assert_queue(&port, 1, .ip.tos = 3, .ip.l3 = TEST_IPV6, .vlan_tci = 7);
		assert_queue(&port, DROPPED, .ip.tos = 2, .destination = OWN_MAC);
		assert_queue(&port, DROPPED, .ip.l3 = TEST_NOT_IP, .destination = BROADCAST);
		test_port_close(&port);
	}
}

TEST(the_rules_of_ovs_work)
{
	const struct test_setup setup = { .rx_queues = RIG_QUEUES, .rss_types = RSS_PLAIN_TYPES };
	const struct test_spec *spec = FRAME(.ip.source = { 10, 0, 0, 1 }, .l4 = TEST_TCP,
					     .vlan_tci = 3, .destination_port = 80);
	uint64_t features = RTE_ETH_RX_METADATA_USER_MARK | RTE_ETH_RX_METADATA_TUNNEL_ID;
	uint8_t rss_key[RSS_KEY_BYTES];
	struct fate fate;

	test_port_probe(&port, &setup);
	assert_int_equal(rte_eth_rx_metadata_negotiate(port.id, &features), 0);
	assert_int_equal(features, RTE_ETH_RX_METADATA_USER_MARK);
	test_port_configure(&port, &setup);
	test_port_start(&port);
	steer_rule(&port, ATTR(),
		   PATTERN(ITEM(ETH, eth, type, RTE_BE16(RTE_ETHER_TYPE_VLAN), UINT16_MAX),
			   ITEM(VLAN, vlan, inner_type, RTE_BE16(RTE_ETHER_TYPE_IPV4), UINT16_MAX),
			   ITEM(IPV4, ipv4, hdr.fragment_offset, 0, RTE_BE16(0x3fff)),
			   ITEM(TCP, tcp, hdr.dst_port, RTE_BE16(80), UINT16_MAX)),
		   ACTIONS(MARK(0), RSS(.types = RSS_PLAIN_TYPES, ALL_QUEUES)));
	/* Its steering of control traffic, here with the EtherType of the test's frames. */
	steer_rule(&port, ATTR(), PATTERN(ITEM(ETH, eth, type, RTE_BE16(0x88b5), UINT16_MAX)),
		   ACTIONS(QUEUE(3)));
	steer_read_rss_key(&port, rss_key);
	fate = steer_fate(&port, spec);
	assert_int_equal(fate.mark, 0);
	assert_int_equal(fate.hash, steer_hash(spec, RSS_PLAIN_TYPES, rss_key, false));
	assert_int_equal(fate.queue, fate.hash % RIG_QUEUES);
	assert_queue(&port, 3, .ip.l3 = TEST_NOT_IP, .destination = MAC(1, 0x80, 0xc2, 0, 0, 2));
	test_port_close(&port);
}

/* F-Stack isolates the port before it configures it, and spreads IP in IP by the inner packet. */
TEST(the_rules_of_f_stack_work)
{
	const struct test_setup setup = { .rx_queues = RIG_QUEUES, .rss_types = RSS_PLAIN_TYPES };
	const struct test_spec *inner =
		FRAME(.ip.source = { 10, 0, 0, 1 }, .l4 = TEST_TCP, .source_port = 9);
	static struct test_frame frame, plain;
	uint8_t rss_key[RSS_KEY_BYTES];

	test_port_probe(&port, &setup);
	assert_int_equal(rte_flow_isolate(port.id, 1, NULL), 0);
	test_port_configure(&port, &setup);
	test_port_start(&port);
	steer_rule(&port, ATTR(),
		   PATTERN(ANY(IPV4), ITEM(TCP, tcp, hdr.dst_port, RTE_BE16(80), UINT16_MAX)),
		   ACTIONS(QUEUE(2)));
	assert_queue(&port, 2, .l4 = TEST_TCP, .destination_port = 80);
	assert_queue(&port, TO_KERNEL, .l4 = TEST_TCP, .destination_port = 22,
		     .destination = OWN_MAC);
	assert_queue(&port, TO_KERNEL, .destination = BROADCAST);

	steer_rule(&port, ATTR(), PATTERN(ANY(ETH), ANY(IPV4), ANY(IPV4)),
		   ACTIONS(RSS(.level = 2, .types = RTE_ETH_RSS_NONFRAG_IPV4_TCP, ALL_QUEUES)));
	test_frame_build(inner, &plain);
	test_frame_build(FRAME(.l4 = TEST_OTHER_L4, .length = plain.length + plain.l3_len), &frame);
	frame.bytes[frame.l2_len + offsetof(struct rte_ipv4_hdr, next_proto_id)] = IPPROTO_IPIP;
	memcpy(frame.bytes + frame.l2_len + frame.l3_len, plain.bytes + plain.l2_len,
	       plain.length - plain.l2_len);
	steer_read_rss_key(&port, rss_key);
	assert_int_equal(steer_send(&port, &frame).hash,
			 steer_hash(inner, RSS_PLAIN_TYPES, rss_key, true));

	assert_int_equal(rte_flow_isolate(port.id, 0, NULL), 0);
	assert_queue(&port, 0, .destination = BROADCAST);
	test_port_close(&port);
}

TEST(a_multicast_rule_keeps_its_priority)
{
	struct rte_flow *flow;

	test_port_open(&port, &(struct test_setup){ .rx_queues = RIG_QUEUES });
	steer_rule(&port, ATTR(.priority = 1), UDP_PATTERN(53), ACTIONS(QUEUE(1)));
	assert_int_equal(steer_objects(&port, "flow_table"), 0);
	flow = steer_rule(&port, ATTR(), PATTERN(TO_MAC(GROUP_MAC(5))), ACTIONS(QUEUE(2)));
	assert_queue(&port, 2, .destination = GROUP_MAC(5), .destination_port = 53);
	assert_queue(&port, 1, .destination = GROUP_MAC(6), .destination_port = 53);
	assert_queue(&port, 0, .destination = GROUP_MAC(6));
	assert_int_equal(rte_eth_promiscuous_disable(port.id), 0);
	assert_queue(&port, TO_KERNEL, .destination = GROUP_MAC(6));
	assert_queue(&port, 2, .destination = GROUP_MAC(5));
	assert_int_equal(rte_flow_destroy(port.id, flow, NULL), 0);
	assert_queue(&port, TO_KERNEL, .destination = GROUP_MAC(5));
	assert_int_equal(rte_flow_flush(port.id, NULL), 0);
	assert_int_equal(steer_objects(&port, "flow_table"), 0);
	assert_queue(&port, 0, .destination = BROADCAST);
	test_port_close(&port);
}

TEST(of_duplicate_rules_the_oldest_acts)
{
	steer_open(&port, 0);
	for (uint32_t group = 0; group < 2; group++) {
		struct rte_flow *flows[3];

		for (int i = 0; i < 3; i++)
			flows[i] = steer_rule(&port, ATTR(.group = group), UDP_PATTERN(53),
					      ACTIONS(MARK(i), QUEUE(i)));
		assert_mark(&port, 0, .destination_port = 53);
		assert_int_equal(rte_flow_destroy(port.id, flows[0], NULL), 0);
		assert_mark(&port, 1, .destination_port = 53);
		assert_int_equal(rte_flow_destroy(port.id, flows[2], NULL), 0);
		assert_queue(&port, 1, .destination_port = 53);
		assert_int_equal(rte_flow_destroy(port.id, flows[1], NULL), 0);
		assert_true(steer_fate(&port, FRAME(.destination_port = 53)).queue < 0);
		steer_rule(&port, ATTR(.priority = 1), PATTERN(ANY(ETH)), ACTIONS(JUMP(1)));
	}
	test_port_close(&port);
}

TEST(rules_and_counts_outlive_a_stop)
{
	const struct test_setup setup = { .rx_queues = 2 };
	struct rte_flow_query_count count;
	struct rte_flow *flow;

	test_port_probe(&port, &setup);
	assert_true(port.info.dev_capa & RTE_ETH_DEV_CAPA_FLOW_RULE_KEEP);
	test_port_configure(&port, &setup);
	flow = steer_rule(&port, ATTR(), UDP_PATTERN(53),
			  ACTIONS(DO(COUNT), MARK(0xfffffd), JUMP(2)));
	steer_rule(&port, ATTR(.group = 2), PATTERN(ANY(ETH)), ACTIONS(QUEUE(1)));
	for (int round = 0; round < 2; round++) {
		test_port_start(&port);
		assert_queue(&port, 1, .destination_port = 53, .length = 100);
		assert_mark(&port, 0xfffffd, .destination_port = 53, .length = 100);
		assert_int_equal(rte_eth_dev_stop(port.id), 0);
		assert_int_equal(steer_objects(&port, "root_rule"), 0);
		test_port_configure(&port, &setup);
	}
	count = steer_count(&port, flow, true);
	assert_int_equal(count.hits, 4);
	assert_in_range(count.bytes, 4 * 100, 4 * (100 + RTE_ETHER_CRC_LEN));
	assert_int_equal(steer_count(&port, flow, false).hits, 0);
	/* The bonding driver takes the queue away before it destroys the rule. */
	assert_int_equal(rte_eth_dev_configure(port.id, 1, 1, &(struct rte_eth_conf){ 0 }), 0);
	test_log_begin();
	assert_int_equal(rte_eth_dev_start(port.id), -EBUSY);
	test_assert_logged("Rx queue 1");
	assert_int_equal(rte_flow_flush(port.id, NULL), 0);
	test_port_start(&port);
	test_port_close(&port);
}

TEST(the_dump_names_fields_and_actions)
{
	struct rte_flow *flow;
	size_t bytes;
	char *text;
	FILE *file = open_memstream(&text, &bytes);

	steer_open(&port, 0);
	flow = steer_rule(&port, ATTR(.priority = 2), UDP_PATTERN(53), ACTIONS(MARK(7), QUEUE(1)));
	steer_rule(&port, ATTR(.group = 3), PATTERN(ANY(IPV4), ANY(GRE), ANY(IPV6)),
		   ACTIONS(DO(COUNT), DO(DROP)));
	assert_int_equal(rte_flow_dev_dump(port.id, flow, file, NULL), 0);
	assert_non_null(strstr(text, "group 0, priority 2, root table, 1 of 1"));
	assert_non_null(strstr(text, "  udp_dport 0x35/0xffff\n  -> mark 7 queue 1\n"));
	assert_null(strstr(text, "drop"));
	steer_rule(&port, ATTR(), UDP_PATTERN(54), ACTIONS(JUMP(3)));
	steer_rule(&port, ATTR(), PATTERN(ITEM(IPV4, ipv4, hdr.dst_addr, RTE_BE32(9), UINT32_MAX)),
		   ACTIONS(DO(FLAG), RSS(.types = RTE_ETH_RSS_IPV4, ALL_QUEUES)));
	assert_int_equal(rte_flow_dev_dump(port.id, NULL, NULL, NULL), -EINVAL);
	assert_int_equal(rte_flow_dev_dump(port.id, NULL, file, NULL), 0);
	assert_non_null(strstr(text, "  -> jump 3\n"));
	assert_non_null(
		strstr(text, "[3] 0x9/0xffffffff\n  -> flag rss types 0x4 queues 0 1 2 3\n"));
	assert_non_null(strstr(text, "  inner_ethertype 0x86dd/0xffff\n  -> count drop\n"));
	fclose(file);
	free(text);
	test_port_close(&port);
}

/* Keeps the rules on even ports. Returns non-null if a call failed. */
static void *make_rules(void *first_port)
{
	for (int i = 0; i < RULES_PER_THREAD; i++) {
		uint16_t number = *(uint16_t *)first_port + i;
		struct rte_flow *flow =
			rte_flow_create(port.id, ATTR(.priority = i % 6), UDP_PATTERN(number),
					ACTIONS(MARK(number), QUEUE(i % RIG_QUEUES)), NULL);

		if (!flow || (number % 2 && rte_flow_destroy(port.id, flow, NULL)))
			return first_port;
	}
	return NULL;
}

TEST(several_threads_change_rules_while_filters_change)
{
	uint16_t first_ports[THREADS];
	pthread_t threads[THREADS];
	int failures = 0;

	steer_open(&port, 0);
	for (int i = 0; i < THREADS; i++) {
		first_ports[i] = i * RULES_PER_THREAD;
		assert_int_equal(pthread_create(&threads[i], NULL, make_rules, &first_ports[i]), 0);
	}
	for (int i = 0; i < 100; i++)
		failures +=
			rte_eth_promiscuous_enable(port.id) || rte_eth_promiscuous_disable(port.id);
	for (int i = 0; i < THREADS; i++) {
		void *failed;

		pthread_join(threads[i], &failed);
		failures += failed != NULL;
	}
	assert_int_equal(failures, 0);
	for (int number = 0; number < THREADS * RULES_PER_THREAD; number++)
		assert_mark(&port, number % 2 ? UNMARKED : number, .destination_port = number);
	test_port_close(&port);
}

MLXK_TEST_SUITE(flows_autotest, cmocka_unit_test(vlan_with_no_id_takes_every_tagged_frame),
		cmocka_unit_test(the_flags_for_tags_and_fragments),
		cmocka_unit_test(the_rules_of_trex_work), cmocka_unit_test(the_rules_of_ovs_work),
		cmocka_unit_test(the_rules_of_f_stack_work),
		cmocka_unit_test(a_multicast_rule_keeps_its_priority),
		cmocka_unit_test(of_duplicate_rules_the_oldest_acts),
		cmocka_unit_test(rules_and_counts_outlive_a_stop),
		cmocka_unit_test(the_dump_names_fields_and_actions),
		cmocka_unit_test(several_threads_change_rules_while_filters_change))

/* SPDX-License-Identifier: BSD-3-Clause */
/* Rules that change frames, and egress rules: what the random suite leaves out, and refusals. */

#include <stdlib.h>

#include "drivers/net/queue.h"
#include "test/driver/flow/rig.h"

#define LENGTH 100
#define VXLAN_BYTES 50
#define MODIFY(...) WITH(MODIFY_FIELD, modify_field, __VA_ARGS__)
#define PUSH(type) WITH(OF_PUSH_VLAN, of_push_vlan, RTE_BE16(RTE_ETHER_TYPE_##type))
#define VID(n) WITH(OF_SET_VLAN_VID, of_set_vlan_vid, RTE_BE16(n))
#define PCP(n) WITH(OF_SET_VLAN_PCP, of_set_vlan_pcp, n)
#define RAW_ENCAP(bytes, count) WITH(RAW_ENCAP, raw_encap, .data = (bytes), .size = (count))
#define RAW_DECAP(count) WITH(RAW_DECAP, raw_decap, .size = (count))

static struct test_port port;
static struct test_frame frame, wanted, got;

static void assert_got(const struct test_spec *spec)
{
	test_frame_build(spec, &wanted);
	assert_int_equal(got.length, wanted.length);
	assert_memory_equal(got.bytes, wanted.bytes, wanted.length);
}

static void receive(const struct test_spec *spec)
{
	test_frame_build(spec, &frame);
	assert_true(steer_receive(&port, &frame, &got).queue >= 0);
}

static bool transmit(uint16_t queue, const struct test_spec *spec)
{
	test_frame_build(spec, &frame);
	return steer_transmit(&port, queue, &frame, &got);
}

static void flush(void)
{
	assert_int_equal(rte_flow_flush(port.id, NULL), 0);
}

TEST(addresses_and_parts_of_fields_are_rewritten)
{
	const uint8_t port_bytes[] = { 0xab, 0xcd };

	steer_open(&port, 0);
	steer_rule(
		&port, ATTR(), UDP_PATTERN(53),
		ACTIONS(WITH(SET_MAC_DST, set_mac, { 2, 3, 4, 5, 6, 7 }),
			/* The middle two bytes of one address, into the last two of the other. */
			MODIFY(.dst = { RTE_FLOW_FIELD_IPV4_DST, .offset = 16 },
			       .src = { RTE_FLOW_FIELD_MAC_DST, .offset = 24 }, .width = 16),
			MODIFY(.dst = { RTE_FLOW_FIELD_UDP_PORT_SRC, .offset = 4 },
			       .src = { RTE_FLOW_FIELD_POINTER, .pvalue = (void *)port_bytes },
			       .width = 8),
			MODIFY(RTE_FLOW_MODIFY_SUB, .dst = { .field = RTE_FLOW_FIELD_IPV4_TTL },
			       .src = { RTE_FLOW_FIELD_VALUE, .value = { 3 } }, .width = 8),
			QUEUE(1)));
	receive(FRAME(.ip.destination = { 9, 9, 9, 9 }, .source_port = 0x1234,
		      .destination_port = 53));
	assert_got(FRAME(.destination = MAC(2, 3, 4, 5, 6, 7), .ip.destination = { 9, 9, 5, 6 },
			 .ip.hops = 3, .source_port = 0x1bc4, .destination_port = 53));
	/* The filters have moved with group 0. */
	assert_queue(&port, 0, .destination = OWN_MAC);
	assert_queue(&port, TO_KERNEL, .destination = MAC(2, 0, 0, 0, 0, 7));
	test_port_close(&port);
}

TEST(two_tags_are_pushed_and_popped_in_each_direction)
{
	const struct test_spec tagged = { .outer_vlan_tci = 9,
					  .vlan_tci = 0x6005,
					  .length = LENGTH + 8 };

	steer_open(&port, 0);
	for (int egress = 0; egress < 2; egress++) {
		const struct rte_flow_attr attr = { .ingress = !egress, .egress = egress };
		const struct rte_flow_action fate = QUEUE(0), none = DO(VOID);

		steer_rule(&port, &attr, PATTERN(ANY(ETH)),
			   ACTIONS(PUSH(VLAN), VID(5), PCP(3), PUSH(QINQ), VID(9),
				   egress ? none : fate));
		egress ? (void)transmit(0, FRAME(.length = LENGTH)) :
			 receive(FRAME(.length = LENGTH));
		assert_got(&tagged);
		flush();
		steer_rule(&port, &attr, PATTERN(ANY(ETH), ANY(VLAN), ANY(VLAN)),
			   ACTIONS(DO(OF_POP_VLAN), DO(OF_POP_VLAN), egress ? none : fate));
		egress ? (void)transmit(0, &tagged) : receive(&tagged);
		assert_got(FRAME(.length = LENGTH));
		flush();
	}
	test_port_close(&port);
}

/* The adapter chooses the outer IPv4 id and the UDP source port. */
static void assert_got_tunnel(struct test_spec spec)
{
	const uint8_t *ip = got.bytes + RTE_ETHER_HDR_LEN;

	spec.outer.id = ip[4] << 8 | ip[5];
	spec.tunnel_source_port = ip[20] << 8 | ip[21];
	assert_got(&spec);
}

TEST(tunnels_are_added_with_defaults_and_share_their_headers)
{
	static const struct rte_flow_item_eth eth = { .hdr.dst_addr = { { 2, 0, 0, 0, 0, 2 } },
						      .hdr.src_addr = { { 2, 0, 0, 0, 0, 1 } } };
	static const struct rte_flow_item_ipv4 ip = { .hdr.dst_addr = RTE_BE32(0x0a000001) };
	static const struct rte_flow_item_udp udp = { .hdr.dgram_cksum = 7 };
	static const struct rte_flow_item_vxlan vxlan = { .vni = { 0, 0, 5 } };
	static const struct rte_flow_item_nvgre nvgre = { .tni = { 0, 0, 5 }, .flow_id = 1 };
	struct rte_flow_item definition[] = { { RTE_FLOW_ITEM_TYPE_ETH, .spec = &eth },
					      { RTE_FLOW_ITEM_TYPE_IPV4, .spec = &ip },
					      { RTE_FLOW_ITEM_TYPE_UDP, .spec = &udp },
					      { RTE_FLOW_ITEM_TYPE_VXLAN, .spec = &vxlan },
					      ANY(END) };

	steer_open(&port, 0);
	for (uint16_t number = 53; number < 56; number++)
		steer_rule(&port, EGRESS(), UDP_PATTERN(number),
			   ACTIONS(WITH(VXLAN_ENCAP, vxlan_encap, definition)));
	assert_int_equal(steer_objects(&port, "packet_reformat"), 1);
	transmit(0, FRAME(.destination_port = 54, .length = LENGTH));
	assert_got_tunnel((struct test_spec){ .tunnel = TEST_VXLAN,
					      .tunnel_id = 5,
					      .outer.destination = { 10, 0, 0, 1 },
					      .destination_port = 54,
					      .length = LENGTH + VXLAN_BYTES });
	flush();
	assert_int_equal(steer_objects(&port, "packet_reformat"), 0);
	definition[2] = (struct rte_flow_item){ RTE_FLOW_ITEM_TYPE_NVGRE, .spec = &nvgre };
	definition[3].type = RTE_FLOW_ITEM_TYPE_VOID;
	steer_rule(&port, EGRESS(), PATTERN(ANY(ETH)),
		   ACTIONS(WITH(NVGRE_ENCAP, nvgre_encap, definition)));
	transmit(0, FRAME(.length = LENGTH));
	assert_got_tunnel((struct test_spec){ .tunnel = TEST_GRE,
					      .tunnel_id = 0x501,
					      .outer.destination = { 10, 0, 0, 1 },
					      .length = LENGTH + 42 });
	test_port_close(&port);
}

TEST(raw_pairs_add_and_remove_a_tunnel_that_carries_ip)
{
	const struct test_spec plain = { .length = LENGTH };
	const struct test_spec mpls = { .tunnel = TEST_MPLS_OVER_UDP,
					.tunnel_id = 3,
					.length = LENGTH + 32 };
	static struct test_frame header;

	steer_open(&port, 0);
	test_frame_build(&mpls, &header);
	steer_rule(&port, EGRESS(), PATTERN(ANY(ETH)),
		   ACTIONS(RAW_DECAP(14), RAW_ENCAP(header.bytes, 46)));
	transmit(0, &plain);
	assert_got_tunnel(mpls);
	steer_rule(&port, ATTR(), PATTERN(ANY(IPV4), ANY(UDP), ANY(MPLS), ANY(IPV4)),
		   ACTIONS(RAW_DECAP(46), RAW_ENCAP(header.bytes, 14), DO(DEC_TTL), QUEUE(1)));
	receive(&mpls);
	assert_got(FRAME(.ip.hops = 1, .length = LENGTH));
	test_port_close(&port);
}

TEST(egress_rules_name_each_queue_of_the_port_and_outlast_a_stop)
{
	struct rte_flow *flow;
	int root_rules;

	test_port_open(&port, &(struct test_setup){ .tx_queues = 3 });
	root_rules = steer_objects(&port, "root_rule");
	flow = steer_rule(&port, EGRESS(), UDP_PATTERN(53), ACTIONS(DO(COUNT), DO(DROP)));
	steer_rule(&port, EGRESS(.priority = 1), PATTERN(ANY(IPV4)), ACTIONS(DO(COUNT)));
	for (int round = 0; round < 2; round++) {
		assert_int_equal(steer_objects(&port, "root_rule"), root_rules + 3);
		for (uint16_t queue = 0; queue < 3; queue++) {
			assert_false(transmit(queue, FRAME(.destination_port = 53)));
			assert_true(transmit(queue, FRAME(.destination_port = 54)));
			assert_true(transmit(queue, FRAME(.ip.l3 = TEST_IPV6)));
		}
		assert_int_equal(rte_eth_dev_stop(port.id), 0);
		test_port_start(&port);
	}
	assert_int_equal(steer_count(&port, flow, false).hits, 6);
	flush();
	assert_int_equal(steer_objects(&port, "root_rule"), root_rules);
	test_port_close(&port);
}

/* The port's record of its second queue is hidden, so that queue stands for the kernel's. */
TEST(egress_rules_do_not_see_another_send_queue)
{
	struct mlxk_port_queues *queues;

	test_port_open(&port, &(struct test_setup){ .tx_queues = 2 });
	queues = &mlxk_port_of(&rte_eth_devices[port.id])->queues[MLXK_TX];
	queues->end = 1;
	steer_rule(&port, EGRESS(), PATTERN(ANY(ETH)), ACTIONS(DO(DROP)));
	queues->end = 2;
	assert_false(transmit(0, FRAME(.length = LENGTH)));
	assert_true(transmit(1, FRAME(.length = LENGTH)));
	test_port_close(&port);
}

static void refused(const struct rte_flow_attr *attr, const struct rte_flow_item *pattern,
		    const struct rte_flow_action *actions, int code, const void *cause,
		    const char *why)
{
	const int objects = steer_objects(&port, NULL);
	struct rte_flow_error error;

	assert_int_equal(rte_flow_validate(port.id, attr, pattern, actions, &error), -code);
	assert_null(rte_flow_create(port.id, attr, pattern, actions, &error));
	assert_ptr_equal(error.cause, cause);
	if (!strstr(error.message, why))
		fail_msg("it is refused with: %s", error.message);
	assert_int_equal(steer_objects(&port, NULL), objects);
}

/* The last action is at fault. */
static void refused_action(bool egress, const struct rte_flow_item *pattern, int code,
			   const char *why, const struct rte_flow_action *actions)
{
	const struct rte_flow_action *last = actions;

	while (last[1].type)
		last++;
	refused(egress ? EGRESS() : ATTR(), pattern, actions, code, last, why);
}

#define RX(...) refused_action(false, __VA_ARGS__)
#define TX(...) refused_action(true, __VA_ARGS__)

TEST(an_edit_that_the_adapter_would_make_otherwise_is_refused)
{
	const struct rte_flow_item *ip = PATTERN(ANY(ETH), ANY(IPV4)),
				   *vlan = PATTERN(ANY(ETH), ANY(VLAN));
	const struct rte_flow_item *vxlan = PATTERN(ANY(IPV4), ANY(UDP), ANY(VXLAN));
	static uint8_t header[256];

	steer_open(&port, 0);
	RX(vxlan, ENOTSUP, "order", ACTIONS(QUEUE(0), DO(DEC_TTL), DO(VXLAN_DECAP)));
	RX(vxlan, EINVAL, "must name", ACTIONS(QUEUE(0), DO(VXLAN_DECAP), DO(DEC_TTL)));
	RX(ip, ENOTSUP, "needs vxlan", ACTIONS(QUEUE(0), DO(VXLAN_DECAP)));
	RX(ip, ENOTSUP, "each VLAN tag", ACTIONS(QUEUE(0), DO(OF_POP_VLAN)));
	RX(vlan, ENOTSUP, "each VLAN tag", ACTIONS(QUEUE(0), DO(OF_POP_VLAN), DO(OF_POP_VLAN)));
	RX(vlan, ENOTSUP, "order", ACTIONS(QUEUE(0), VID(1), DO(OF_POP_VLAN)));
	RX(vlan, ENOTSUP, "both pop and push", ACTIONS(QUEUE(0), DO(OF_POP_VLAN), PUSH(VLAN)));
	RX(vlan, ENOTSUP, "follow of_push_vlan", ACTIONS(QUEUE(0), PCP(1)));
	RX(ip, ENOTSUP, "cannot encap", ACTIONS(QUEUE(0), RAW_ENCAP(header, 50)));
	RX(ip, ENOTSUP, "raw_encap", ACTIONS(QUEUE(0), RAW_DECAP(14)));
	RX(ip, EINVAL, "must name", ACTIONS(QUEUE(0), WITH(SET_TP_SRC, set_tp, 1)));
	RX(ip, EINVAL, "too large", ACTIONS(QUEUE(0), WITH(SET_IPV4_DSCP, set_dscp, 64)));
	RX(ip, EINVAL, "configuration", ACTIONS(QUEUE(0), DO(SET_TTL)));
	RX(ip, EINVAL, "index", ACTIONS(QUEUE(0), WITH(SET_TAG, set_tag, 1, 1, 4)));
	RX(ip, EINVAL, "empty", ACTIONS(QUEUE(0), WITH(SET_META, set_meta, 1, 0)));
	RX(ip, ENOTSUP, "32 rewrites",
	   ACTIONS(QUEUE(0), WITH(SET_META, set_meta, 1, 0x55555555), DO(DEC_TTL)));
	RX(ip, EINVAL, "different protocol",
	   ACTIONS(QUEUE(0), MODIFY(.dst = { .field = RTE_FLOW_FIELD_IPV6_SRC },
				    .src = { .field = RTE_FLOW_FIELD_VALUE }, .width = 8)));
	RX(ip, EINVAL, "within the field",
	   ACTIONS(QUEUE(0), MODIFY(.dst = { RTE_FLOW_FIELD_IPV4_SRC, .offset = UINT32_MAX },
				    .src = { .field = RTE_FLOW_FIELD_VALUE }, .width = 8)));
	RX(ip, ENOTSUP, "added",
	   ACTIONS(QUEUE(0),
		   MODIFY(RTE_FLOW_MODIFY_ADD, .dst = { .field = RTE_FLOW_FIELD_IPV4_SRC },
			  .src = { .field = RTE_FLOW_FIELD_VALUE }, .width = 32)));
	TX(vxlan, ENOTSUP, "cannot decap", ACTIONS(DO(VXLAN_DECAP)));
	TX(ip, ENOTSUP, "ingress only", ACTIONS(QUEUE(0)));
	TX(ip, ENOTSUP, "ingress only", ACTIONS(MARK(1)));
	TX(ip, ENOTSUP, "same rule adds", ACTIONS(RAW_ENCAP(header, 50), DO(DEC_TTL)));
	TX(ip, ENOTSUP, "order", ACTIONS(PUSH(VLAN), PUSH(VLAN), PUSH(VLAN)));
	TX(ip, ENOTSUP, "even number", ACTIONS(RAW_ENCAP(header, 51)));
	TX(ip, ENOTSUP, "even number", ACTIONS(RAW_ENCAP(header, 130)));
	TX(ip, EINVAL, "defined by", ACTIONS(WITH(VXLAN_ENCAP, vxlan_encap, (void *)ip)));
	steer_rule(&port, EGRESS(), ip, ACTIONS(RAW_ENCAP(header, 128)));
	test_port_close(&port);
}

/* rdma-core would take the mask and ignore it, so that the rule took every ESP packet. */
TEST(an_spi_is_matched_in_the_root_table_or_refused)
{
	const struct rte_flow_item *spi =
		PATTERN(ANY(ETH), ANY(IPV4), ITEM(ESP, esp, hdr.spi, RTE_BE32(7), UINT32_MAX));

	steer_open(&port, 0);
	steer_rule(&port, ATTR(.group = 1), PATTERN(ANY(ETH)), ACTIONS(DO(DROP)));
	refused(ATTR(.group = 1), spi, ACTIONS(QUEUE(1)), ENOTSUP, &spi[2], "SPI");
	refused(ATTR(), spi, ACTIONS(DO(DEC_TTL), QUEUE(1)), ENOTSUP, &spi[2], "SPI");
	steer_rule(&port, ATTR(.priority = 3), spi, ACTIONS(QUEUE(1)));
	steer_rule(&port, ATTR(.priority = 4), PATTERN(ANY(IPV4), ANY(ESP)),
		   ACTIONS(DO(DEC_TTL), QUEUE(2)));
	assert_queue(&port, 1, .l4 = TEST_ESP, .sequence = 7);
	assert_queue(&port, 2, .l4 = TEST_ESP, .sequence = 8);
	test_port_close(&port);
}

/* Each goes between the last two, so software steering's 16 bits soon have no gap left. */
TEST(high_priorities_hold_in_any_order_of_creation)
{
	steer_open(&port, 0);
	steer_rule(&port, ATTR(), PATTERN(ANY(ETH)), ACTIONS(JUMP(UINT32_MAX - 1)));
	for (uint32_t i = 0; i < 32; i++) {
		const uint32_t rank = i % 2 ? 31 - i / 2 : i / 2;

		for (uint32_t source = 0; source < 2; source++)
			steer_rule(&port,
				   ATTR(.group = UINT32_MAX - 1, .priority = (rank + 1) * 100000),
				   PATTERN(ITEM(IPV4, ipv4, hdr.src_addr,
						rte_cpu_to_be_32(source << 31),
						rte_cpu_to_be_32(UINT32_MAX << rank))),
				   ACTIONS(MARK(rank), QUEUE(source)));
	}
	for (uint32_t rank = 0; rank < 32; rank++) {
		const uint32_t source = 1u << 31 | 1u << rank >> 1;

		assert_mark(&port, rank,
			    .ip.source = { source >> 24, source >> 16, source >> 8, source });
	}
	test_port_close(&port);
}

/* The field cannot be unregistered, so this comes last. */
TEST(metadata_goes_to_and_comes_from_the_mbuf)
{
	struct rte_mbuf *packet;

	steer_open(&port, 0);
	assert_int_equal(rte_flow_dynf_metadata_register(), 0);
	test_log_begin();
	steer_rule(&port, ATTR(), PATTERN(ANY(ETH)),
		   ACTIONS(WITH(SET_META, set_meta, 0x12345678, 0xffff00ff), JUMP(1)));
	test_assert_logged("restart the port");
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	test_port_start(&port);
	test_log_begin();
	steer_rule(&port, ATTR(.group = 1), PATTERN(ITEM(META, meta, data, 0x12340078, UINT32_MAX)),
		   ACTIONS(QUEUE(1)));
	steer_rule(&port, EGRESS(),
		   PATTERN(ITEM(META, meta, data, 0x12340078, UINT32_MAX), ANY(IPV4)),
		   ACTIONS(DO(DEC_TTL)));
	assert_null(strstr(test_log_end(), "restart the port"));
	test_frame_build(FRAME(.length = LENGTH), &frame);
	packet = test_receive_one(&port, 1, &frame);
	assert_true(packet->ol_flags & RTE_MBUF_DYNFLAG_RX_METADATA);
	assert_int_equal(*RTE_FLOW_DYNF_METADATA(packet), 0x12340078);
	packet->ol_flags = RTE_MBUF_DYNFLAG_TX_METADATA;
	test_send(&port, 0, &packet, 1);
	assert_true(test_collect(&port, &got));
	assert_got(FRAME(.ip.hops = 1, .length = LENGTH));
	assert_true(transmit(0, FRAME(.length = LENGTH)));
	assert_got(FRAME(.length = LENGTH));
	test_port_close(&port);
}

MLXK_TEST_SUITE(flow_edits_autotest, cmocka_unit_test(addresses_and_parts_of_fields_are_rewritten),
		cmocka_unit_test(two_tags_are_pushed_and_popped_in_each_direction),
		cmocka_unit_test(tunnels_are_added_with_defaults_and_share_their_headers),
		cmocka_unit_test(raw_pairs_add_and_remove_a_tunnel_that_carries_ip),
		cmocka_unit_test(egress_rules_name_each_queue_of_the_port_and_outlast_a_stop),
		cmocka_unit_test(egress_rules_do_not_see_another_send_queue),
		cmocka_unit_test(an_edit_that_the_adapter_would_make_otherwise_is_refused),
		cmocka_unit_test(an_spi_is_matched_in_the_root_table_or_refused),
		cmocka_unit_test(high_priorities_hold_in_any_order_of_creation),
		cmocka_unit_test(metadata_goes_to_and_comes_from_the_mbuf))

TEST(what_needs_software_steering_is_refused_with_the_cure)
{
	const struct rte_flow_action *actions = ACTIONS(QUEUE(0), DO(DEC_TTL));
	const struct rte_flow_item *tag = PATTERN(ITEM(META, meta, data, 1, 1));
	const char *cure = getenv("MLXK_TEST_CURE");

	steer_open(&port, 0);
	refused(ATTR(), PATTERN(ANY(IPV4)), actions, ENOTSUP, &actions[1], cure);
	refused(ATTR(.group = 1), tag, ACTIONS(QUEUE(0)), ENOTSUP, tag, cure);
	steer_rule(&port, ATTR(), PATTERN(ANY(ETH)), ACTIONS(JUMP(1)));
	steer_rule(&port, ATTR(.group = 1), UDP_PATTERN(53), ACTIONS(MARK(3), DO(COUNT), QUEUE(1)));
	assert_mark(&port, 3, .destination_port = 53);
	test_port_close(&port);
}

MLXK_TEST_SUITE(firmware_tables_autotest,
		cmocka_unit_test(what_needs_software_steering_is_refused_with_the_cure),
		cmocka_unit_test(egress_rules_name_each_queue_of_the_port_and_outlast_a_stop))

/* The model holds back what software steering writes, for as long as a card may. */
TEST(no_frame_is_lost_when_group_0_moves_or_the_port_starts)
{
	steer_open(&port, 0);
	steer_rule(&port, ATTR(), UDP_PATTERN(53), ACTIONS(QUEUE(1)));
	steer_rule(&port, ATTR(), UDP_PATTERN(54), ACTIONS(DO(DEC_TTL), QUEUE(2)));
	assert_queue(&port, 1, .destination_port = 53);
	assert_queue(&port, 0, .destination = OWN_MAC);
	steer_rule(&port, EGRESS(), PATTERN(ANY(ETH)), ACTIONS(DO(DROP)));
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	test_port_start(&port);
	assert_queue(&port, 2, .destination_port = 54);
	assert_queue(&port, 0, .destination = OWN_MAC);
	assert_false(transmit(0, FRAME(.length = LENGTH)));
	test_port_close(&port);
}

/* The model is strict about an entry that names what has been destroyed. */
TEST(what_a_rule_named_outlasts_its_entry)
{
	static uint8_t header[VXLAN_BYTES];

	steer_open(&port, 0);
	steer_rule(&port, ATTR(), PATTERN(ANY(ETH)), ACTIONS(JUMP(1)));
	steer_rule(&port, EGRESS(.priority = 1), PATTERN(ANY(ETH)), ACTIONS(DO(VOID)));
	for (int i = 0; i < 3; i++) {
		struct rte_flow *flow =
			i == 0 ? steer_rule(&port, ATTR(.group = 1), PATTERN(ANY(ETH)),
					    ACTIONS(QUEUE(3))) :
			i == 1 ? steer_rule(&port, ATTR(.group = 1), PATTERN(ANY(ETH)),
					    ACTIONS(DO(COUNT), DO(DROP))) :
				 steer_rule(&port, EGRESS(), PATTERN(ANY(ETH)),
					    ACTIONS(RAW_ENCAP(header, VXLAN_BYTES)));

		assert_int_equal(rte_eth_dev_stop(port.id), 0);
		test_port_start(&port);
		assert_int_equal(rte_flow_destroy(port.id, flow, NULL), 0);
		assert_queue(&port, DROPPED, .length = LENGTH);
		assert_true(transmit(0, FRAME(.length = LENGTH)));
		assert_int_equal(got.length, LENGTH);
	}
	test_port_close(&port);
}

MLXK_TEST_SUITE(late_steering_autotest,
		cmocka_unit_test(no_frame_is_lost_when_group_0_moves_or_the_port_starts),
		cmocka_unit_test(what_a_rule_named_outlasts_its_entry))

/* SPDX-License-Identifier: BSD-3-Clause */
/* A rule that cannot be made costs no firmware command, and its error points at the cause. */

#include <rte_errno.h>

#include "test/driver/flow/rig.h"

static struct test_port port;

struct rule {
	const struct rte_flow_attr *attr;
	const struct rte_flow_item *pattern;
	const struct rte_flow_action *actions;
};

static void check(struct rule rule, int code, enum rte_flow_error_type type, const void *cause)
{
	uint64_t commands = test_adapter_counter(&port, "commands");
	struct rte_flow_error first = { 0 }, second = { 0 };

	assert_int_equal(rte_flow_validate(port.id, rule.attr, rule.pattern, rule.actions, &first),
			 -code);
	rte_errno = 0;
	assert_null(rte_flow_create(port.id, rule.attr, rule.pattern, rule.actions, &second));
	assert_int_equal(rte_errno, code);
	assert_int_equal(first.type, type);
	assert_ptr_equal(first.cause, cause);
	assert_string_equal(first.message, second.message);
	assert_int_equal(test_adapter_counter(&port, "commands"), commands);
}

static void check_attr(const struct rte_flow_attr *attr, int code, enum rte_flow_error_type type)
{
	check((struct rule){ attr, PATTERN(ANY(ETH)), ACTIONS(DO(DROP)) }, code, type, attr);
}

/* The last item is the one at fault. */
static void check_pattern(int code, enum rte_flow_error_type type,
			  const struct rte_flow_item *pattern)
{
	const struct rte_flow_item *last = pattern;

	while (last[1].type != RTE_FLOW_ITEM_TYPE_END)
		last++;
	check((struct rule){ ATTR(), pattern, ACTIONS(DO(DROP)) }, code, type, last);
}

static void check_action(int code, const struct rte_flow_action *actions, size_t culprit)
{
	check((struct rule){ ATTR(), PATTERN(ANY(ETH)), actions }, code, RTE_FLOW_ERROR_TYPE_ACTION,
	      &actions[culprit]);
}

static void check_conf(int code, const struct rte_flow_action *actions)
{
	check((struct rule){ ATTR(), PATTERN(ANY(ETH)), actions }, code,
	      RTE_FLOW_ERROR_TYPE_ACTION_CONF, actions->conf);
}

TEST(bad_attributes_are_refused)
{
	steer_open(&port, 0);
	check_attr(&(struct rte_flow_attr){ .transfer = 1 }, ENOTSUP,
		   RTE_FLOW_ERROR_TYPE_ATTR_TRANSFER);
	check_attr(ATTR(.egress = 1), ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR_EGRESS);
	check_attr(&(struct rte_flow_attr){ 0 }, EINVAL, RTE_FLOW_ERROR_TYPE_ATTR_INGRESS);
	check_attr(NULL, EINVAL, RTE_FLOW_ERROR_TYPE_ATTR);
	test_log_begin();
	check_attr(ATTR(.group = 107), ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR_GROUP);
	test_assert_logged("group is 106");
	steer_rule(&port, ATTR(.group = 106, .priority = UINT32_MAX), PATTERN(ANY(ETH)),
		   ACTIONS(DO(DROP)));
	test_port_close(&port);
}

TEST(bad_patterns_are_refused)
{
	const enum rte_flow_error_type item = RTE_FLOW_ERROR_TYPE_ITEM,
				       mask = RTE_FLOW_ERROR_TYPE_ITEM_MASK;
	const struct rte_flow_item_udp low = { .hdr.dst_port = 1 }, high = { .hdr.dst_port = 2 };
	struct rte_flow_item_ipv6 near = { 0 }, far = { 0 };

	memset(&near.hdr.src_addr, 1, 1);
	memset(&far.hdr.src_addr, 2, 1);
	steer_open(&port, 0);
	check((struct rule){ ATTR(), NULL, ACTIONS(DO(DROP)) }, EINVAL,
	      RTE_FLOW_ERROR_TYPE_ITEM_NUM, NULL);
	check_pattern(ENOTSUP, item, PATTERN(ANY(ETH), ANY(RAW)));
	check_pattern(ENOTSUP, item,
		      PATTERN(ANY(ETH), { (enum rte_flow_item_type)INT_MIN, NULL, NULL, NULL }));
	check_pattern(EINVAL, item, PATTERN(ANY(ETH), ANY(VOID), ANY(UDP)));
	check_pattern(EINVAL, item, PATTERN(ANY(IPV6), ANY(ICMP)));
	check_pattern(EINVAL, item,
		      PATTERN(ITEM(IPV4, ipv4, hdr.next_proto_id, IPPROTO_TCP, 0xff), ANY(UDP)));
	check_pattern(EINVAL, item,
		      PATTERN(ITEM(ETH, eth, type, RTE_BE16(0x0806), 0xffff), ANY(IPV4)));
	check_pattern(EINVAL, item, PATTERN(ANY(IPV4), TO_UDP_PORT(53), ANY(GENEVE)));
	check_pattern(ENOTSUP, item, PATTERN(ANY(IPV4), ANY(GRE), ANY(IPV4), ANY(GRE)));
	check_pattern(ENOTSUP, item, PATTERN(ANY(VLAN), ITEM(VLAN, vlan, has_more_vlan, 1, 1)));
	check_pattern(ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM_SPEC,
		      PATTERN(ITEM(IPV6, ipv6, hdr.proto, IPPROTO_ROUTING, 0xff)));
	check_pattern(ENOTSUP, mask, PATTERN(ITEM(IPV4, ipv4, hdr.packet_id, 1, 1)));
	check_pattern(ENOTSUP, mask,
		      PATTERN(ITEM(IPV4, ipv4, hdr.fragment_offset, 0, RTE_BE16(0x4000))));
	check_pattern(ENOTSUP, mask, PATTERN(ITEM(IPV6, ipv6, has_hop_ext, 1, 1)));
	check_pattern(ENOTSUP, mask, PATTERN(ANY(IPV4), ITEM(SCTP, sctp, hdr.dst_port, 1, 1)));
	check_pattern(ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM_LAST,
		      PATTERN(ANY(IPV4), { RTE_FLOW_ITEM_TYPE_UDP, &low, &high, NULL }));
	check_pattern(ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM_LAST,
		      PATTERN({ RTE_FLOW_ITEM_TYPE_IPV6, &near, &far, NULL }));
	check_pattern(EINVAL, RTE_FLOW_ERROR_TYPE_ITEM_SPEC,
		      PATTERN(ANY(IPV4), { RTE_FLOW_ITEM_TYPE_UDP, NULL, NULL, &low }));
	steer_rule(&port, ATTR(), PATTERN(ANY(IPV4), { RTE_FLOW_ITEM_TYPE_UDP, &low, &low, NULL }),
		   ACTIONS(DO(DROP)));
	test_port_close(&port);
}

TEST(bad_actions_are_refused)
{
	static const uint8_t rss_key[RSS_KEY_BYTES];

	steer_open(&port, 0);
	check((struct rule){ ATTR(), PATTERN(ANY(ETH)), NULL }, EINVAL,
	      RTE_FLOW_ERROR_TYPE_ACTION_NUM, NULL);
	check_action(ENOTSUP, ACTIONS(DO(COUNT), DO(PASSTHRU)), 1);
	check_action(ENOTSUP, ACTIONS(QUEUE(0), DO(DROP)), 1);
	check_action(ENOTSUP, ACTIONS(MARK(1), DO(FLAG), QUEUE(0)), 1);
	check_action(EINVAL, ACTIONS(DO(QUEUE)), 0);
	check_action(EINVAL, ACTIONS(MARK(1)), 1);
	check_conf(EINVAL, ACTIONS(QUEUE(RIG_QUEUES)));
	check_conf(EINVAL, ACTIONS(MARK(0xfffffe), QUEUE(0)));
	check_conf(ENOTSUP, ACTIONS(JUMP(0)));
	check_conf(EINVAL, ACTIONS(RSS(.queue_num = 2)));
	check_conf(EINVAL, ACTIONS(RSS(.key = rss_key, .key_len = 39, ALL_QUEUES)));
	check_conf(EINVAL, ACTIONS(RSS(.level = 2, ALL_QUEUES)));
	check_conf(ENOTSUP, ACTIONS(RSS(.level = 3, ALL_QUEUES)));
	check_conf(ENOTSUP, ACTIONS(RSS(.queue = (const uint16_t[513]){ 0 }, .queue_num = 513)));
	check_conf(ENOTSUP, ACTIONS(RSS(.types = RTE_ETH_RSS_GTPU, ALL_QUEUES)));
	check_conf(ENOTSUP, ACTIONS(RSS(.func = RTE_ETH_HASH_FUNCTION_SIMPLE_XOR, ALL_QUEUES)));
	test_port_close(&port);
}

TEST(bad_handles_are_refused)
{
	struct rte_flow_query_count count;
	struct rte_flow_error error;
	struct rte_flow *flow;

	steer_open(&port, 0);
	flow = steer_rule(&port, ATTR(), PATTERN(ANY(ETH)), ACTIONS(DO(DROP)));
	assert_int_equal(rte_flow_query(port.id, flow, ACTIONS(DO(COUNT)), &count, &error),
			 -ENOTSUP);
	assert_int_equal(rte_flow_destroy(port.id, flow, &error), 0);
	assert_int_equal(rte_flow_destroy(port.id, flow, &error), -ENOENT);
	assert_int_equal(error.type, RTE_FLOW_ERROR_TYPE_HANDLE);
	assert_int_equal(rte_flow_query(port.id, NULL, ACTIONS(DO(COUNT)), &count, &error),
			 -ENOENT);
	test_port_close(&port);
}

TEST(validation_costs_only_one_trial_table)
{
	uint64_t commands;

	steer_open(&port, 0);
	commands = test_adapter_counter(&port, "commands");
	assert_int_equal(rte_flow_validate(port.id, ATTR(.group = 1), UDP_PATTERN(53),
					   ACTIONS(DO(COUNT), JUMP(2)), NULL),
			 0);
	assert_int_equal(rte_flow_validate(port.id, ATTR(.priority = 4), UDP_PATTERN(53),
					   ACTIONS(RSS(ALL_QUEUES)), NULL),
			 0);
	assert_int_equal(test_adapter_counter(&port, "commands"), commands + 2);
	assert_int_equal(steer_objects(&port, "flow_table"), 0);
	test_port_close(&port);
}

MLXK_TEST_SUITE(flow_refusals_autotest, cmocka_unit_test(bad_attributes_are_refused),
		cmocka_unit_test(bad_patterns_are_refused),
		cmocka_unit_test(bad_actions_are_refused),
		cmocka_unit_test(bad_handles_are_refused),
		cmocka_unit_test(validation_costs_only_one_trial_table))

/* SPDX-License-Identifier: BSD-3-Clause */
/* The figures of doc/features.md for filters and rules: each works, and one more is refused. */

#include "test/driver/flow/rig.h"

#define MULTICAST_ADDRESSES 512
#define VLANS_WITH_RSS 3639
#define RSS_QUEUES 512
#define ROOT_RULES 196608
/* As meson.build sets it. */
#define GROUP_RULES 4096

static struct test_port port;

TEST(multicast_addresses)
{
	static struct rte_ether_addr list[MULTICAST_ADDRESSES];

	steer_open(&port, RSS_PLAIN_TYPES);
	for (unsigned int i = 0; i < MULTICAST_ADDRESSES; i++)
		list[i] = MAC(1, 0, 0x5e, 0, i >> 8, i);
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port.id, list, MULTICAST_ADDRESSES), 0);
	for (unsigned int i = 0; i < MULTICAST_ADDRESSES; i++)
		assert_true(steer_fate(&port, FRAME(.destination = list[i])).queue >= 0);
	test_port_close(&port);
}

static void open_with_vlans(uint64_t rss_types, uint16_t last)
{
	test_port_open(&port, &(struct test_setup){ .rx_offloads = RTE_ETH_RX_OFFLOAD_VLAN_FILTER,
						    .rss_types = rss_types });
	for (uint16_t id = 1; id <= last; id++)
		assert_int_equal(rte_eth_dev_vlan_filter(port.id, id, 1), 0);
	assert_int_equal(rte_eth_promiscuous_disable(port.id), 0);
	assert_queue(&port, 0, .destination = BROADCAST, .vlan_tci = last);
}

TEST(vlans)
{
	open_with_vlans(0, RTE_ETHER_MAX_VLAN_ID);
	assert_int_equal(rte_eth_dev_vlan_filter(port.id, RTE_ETHER_MAX_VLAN_ID + 1, 1), -EINVAL);
	test_port_close(&port);
}

TEST(vlans_with_rss)
{
	int objects;

	open_with_vlans(RSS_PLAIN_TYPES, VLANS_WITH_RSS);
	objects = steer_objects(&port, NULL);
	test_log_begin();
	assert_int_equal(rte_eth_dev_vlan_filter(port.id, VLANS_WITH_RSS + 1, 1), -ENOSPC);
	test_assert_logged("each of its tables holds 65536");
	assert_int_equal(steer_objects(&port, NULL), objects);
	assert_queue(&port, TO_KERNEL, .destination = OWN_MAC, .vlan_tci = VLANS_WITH_RSS + 1);
	test_port_close(&port);
}

TEST(queues_of_an_rss_action)
{
	static uint16_t queues[RSS_QUEUES + 1];
	struct rte_flow_error error;

	steer_open(&port, 0);
	for (unsigned int i = 0; i < RSS_QUEUES; i++)
		queues[i] = 1 + (i == RSS_QUEUES - 1);
	assert_null(rte_flow_create(port.id, ATTR(), PATTERN(ANY(ETH)),
				    ACTIONS(RSS(.queue = queues, .queue_num = RSS_QUEUES + 1)),
				    &error));
	assert_non_null(strstr(error.message, "512"));
	steer_rule(&port, ATTR(), PATTERN(ANY(ETH)),
		   ACTIONS(RSS(.queue = queues, .queue_num = RSS_QUEUES)));
	/* Some address hashes to the last. */
	for (uint32_t i = 0; steer_fate(&port, FRAME(.ip.source = { i, i >> 8 })).queue != 2; i++)
		assert_in_range(i, 0, UINT16_MAX);
	test_port_close(&port);
}

static struct rte_flow *add(uint32_t group, uint32_t source, struct rte_flow_error *error)
{
	return rte_flow_create(port.id, ATTR(.group = group),
			       PATTERN(ANY(ETH), ITEM(IPV4, ipv4, hdr.src_addr,
						      rte_cpu_to_be_32(source), UINT32_MAX)),
			       ACTIONS(MARK(source), QUEUE(1)), error);
}

static void fill(uint32_t group, uint32_t limit, const char *why)
{
	struct rte_flow *last = NULL;
	struct rte_flow_error error;
	uint64_t commands;

	for (uint32_t i = 0; i < limit; i++) {
		last = add(group, i, &error);
		if (!last)
			fail_msg("rule %u is refused: %s", i + 1, error.message);
	}
	commands = test_adapter_counter(&port, "commands");
	test_log_begin();
	assert_null(add(group, limit, &error));
	assert_int_equal(rte_errno, ENOSPC);
	assert_string_equal(error.message, "the rule's table is full");
	test_assert_logged(why);
	assert_in_range(test_adapter_counter(&port, "commands") - commands, 0, 10);
	assert_mark(&port, 1, .ip.source = { 0, 0, 0, 1 });
	assert_int_equal(rte_flow_destroy(port.id, last, &error), 0);
	assert_non_null(add(group, limit, &error));
	assert_mark(&port, limit, .ip.source = { 0, limit >> 16, limit >> 8, limit });
}

TEST(rules_in_group_0)
{
	steer_open(&port, 0);
	fill(0, ROOT_RULES, "groups above 0 hold more");
	test_port_close(&port);
}

TEST(rules_in_another_group)
{
	steer_open(&port, 0);
	steer_rule(&port, ATTR(), PATTERN(ANY(ETH)), ACTIONS(JUMP(1)));
	fill(1, GROUP_RULES, "flow group 1 is full");
	test_port_close(&port);
}

MLXK_TEST_SUITE(steering_limits, cmocka_unit_test(multicast_addresses), cmocka_unit_test(vlans),
		cmocka_unit_test(vlans_with_rss), cmocka_unit_test(queues_of_an_rss_action),
		cmocka_unit_test(rules_in_group_0))
MLXK_TEST_SUITE(group_limits, cmocka_unit_test(rules_in_another_group))

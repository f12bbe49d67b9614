/* SPDX-License-Identifier: BSD-3-Clause */
/* Many rules. Their cost is counted in firmware commands and in bytes, which no load can upset. */

#include "test/driver/flow/rig.h"

#define RULES 100000
#define SMALL_SET 10000
#define MILLION 1000000

static struct test_port port;

struct cost {
	uint64_t commands;
	size_t bytes;
};

static void add(uint32_t group, uint32_t priority, uint32_t source, uint32_t mask, uint32_t mark)
{
	assert_non_null(rte_flow_create(
		port.id, ATTR(.group = group, .priority = priority),
		PATTERN(ANY(ETH), ITEM(IPV4, ipv4, hdr.src_addr, rte_cpu_to_be_32(source),
				       rte_cpu_to_be_32(mask))),
		ACTIONS(MARK(mark), QUEUE(mark % RIG_QUEUES)), NULL));
}

static int mark_of(uint32_t source)
{
	return steer_fate(&port,
			  FRAME(.ip.source = { source >> 24, source >> 16, source >> 8, source }))
		.mark;
}

static void lead_to(uint32_t group)
{
	if (group)
		steer_rule(&port, ATTR(), PATTERN(ANY(ETH)), ACTIONS(JUMP(group)));
}

static struct cost make_and_flush(uint32_t group, uint32_t count)
{
	struct cost cost = { test_adapter_counter(&port, "commands"), test_libc_bytes() };
	int objects = steer_objects(&port, "root_rule") + steer_objects(&port, "tir");

	lead_to(group);
	for (uint32_t i = 0; i < count; i++)
		add(group, 0, i, UINT32_MAX, i);
	cost.bytes = test_libc_bytes() - cost.bytes;
	for (uint32_t i = 0; i < count; i += 97)
		assert_int_equal(mark_of(i), i);
	/* The first table has overflowed by now, and a duplicate must still find the older rule. */
	add(group, 0, count - 1, UINT32_MAX, 0);
	assert_int_equal(mark_of(count - 1), count - 1);
	assert_int_equal(mark_of(count), UNMARKED);
	assert_int_equal(rte_flow_flush(port.id, NULL), 0);
	assert_int_equal(steer_objects(&port, "flow_table") + steer_objects(&port, "flow_entry"),
			 0);
	assert_int_equal(steer_objects(&port, "root_rule") + steer_objects(&port, "tir"), objects);
	cost.commands = test_adapter_counter(&port, "commands") - cost.commands;
	return cost;
}

static void check_linear(uint32_t group, unsigned int commands_per_rule)
{
	struct cost small, large;

	steer_open(&port, 0);
	small = make_and_flush(group, SMALL_SET);
	large = make_and_flush(group, RULES);
	print_message(
		"# a rule takes %.2f commands and %zu bytes among %d, %.2f and %zu among %d\n",
		(double)small.commands / SMALL_SET, small.bytes / SMALL_SET, SMALL_SET,
		(double)large.commands / RULES, large.bytes / RULES, RULES);
	assert_in_range(large.commands, 2 * RULES, commands_per_rule * RULES + 100);
	assert_in_range(large.bytes, 0, small.bytes * (RULES / SMALL_SET) * 5 / 4);
	test_port_close(&port);
}

TEST(many_rules_fit_the_root_table)
{
	check_linear(0, 2);
}

/* The rules move once, to a larger table. */
TEST(many_rules_fit_a_group)
{
	check_linear(1, 4);
}

/* rdma-core takes its memory in large steps, so the small set is not so small. */
TEST(a_million_rules_go_in_and_out_of_software_steering)
{
	struct cost small, large;

	steer_open(&port, 0);
	small = make_and_flush(1, RULES);
	test_port_close(&port);
	steer_open(&port, 0);
	large = make_and_flush(1, MILLION);
	print_message("# %d rules take %" PRIu64 " commands and %zu bytes each; %d, %" PRIu64
		      " and %zu\n",
		      RULES, small.commands, small.bytes / RULES, MILLION, large.commands,
		      large.bytes / MILLION);
	assert_in_range(large.commands, 1, 999);
	assert_in_range(large.bytes, 0, small.bytes * (MILLION / RULES) * 5 / 4);
	test_port_close(&port);
}

/* Each rule has a priority of its own, and matches all that the one before it does. */
TEST(priorities_hold_in_any_order_of_creation)
{
	static const uint32_t strides[] = { 1, 9999, 6173 }, count = 10000;

	steer_open(&port, 0);
	for (size_t order = 0; order < RTE_DIM(strides); order++) {
		uint64_t commands = test_adapter_counter(&port, "commands");

		lead_to(1);
		for (uint32_t i = 0; i < count; i++) {
			uint32_t rank = i * strides[order] % count;

			add(1, rank, rank / 8 << 8, UINT32_MAX << rank % 8, rank);
		}
		for (uint32_t rank = 0; rank < count; rank += 7)
			assert_int_equal(mark_of(rank / 8 << 8 | 1u << rank % 8 >> 1), rank);
		assert_in_range(test_adapter_counter(&port, "commands") - commands, 2 * count,
				6 * count);
		assert_int_equal(rte_flow_flush(port.id, NULL), 0);
	}
	test_port_close(&port);
}

MLXK_TEST_SUITE(many_flows_autotest, cmocka_unit_test(many_rules_fit_the_root_table),
		cmocka_unit_test(a_million_rules_go_in_and_out_of_software_steering))
MLXK_TEST_SUITE(firmware_scale_autotest, cmocka_unit_test(many_rules_fit_a_group),
		cmocka_unit_test(priorities_hold_in_any_order_of_creation))

/* SPDX-License-Identifier: BSD-3-Clause */
/* Counters in bulks, ages, and indirect actions. */

#include <rte_errno.h>

#include "test/driver/control/outside.h"
#include "test/driver/flow/rig.h"

#define COUNTED 20000
#define AGE(seconds, pointer) WITH(AGE, age, .timeout = (seconds), .context = (pointer))

static struct test_port port;
static struct rte_flow *flows[COUNTED];

static uint64_t commands(void)
{
	return test_adapter_counter(&port, "commands");
}

static struct rte_flow *count_port(uint32_t group, uint16_t number)
{
	return steer_rule(&port, ATTR(.group = group), UDP_PATTERN(number),
			  ACTIONS(DO(COUNT), QUEUE(1)));
}

static void hit(uint16_t number)
{
	assert_true(steer_fate(&port, FRAME(.destination_port = number)).queue >= 0);
}

TEST(twenty_thousand_counted_rules_take_under_1000_commands_in_all)
{
	uint64_t before, made, read;

	steer_open(&port, 0);
	before = commands();
	steer_rule(&port, ATTR(), PATTERN(ANY(ETH)), ACTIONS(JUMP(1)));
	for (uint16_t i = 0; i < COUNTED; i++)
		flows[i] = count_port(1, i);
	made = commands();
	for (uint16_t i = 0; i < COUNTED; i += 7)
		hit(i);
	for (uint16_t i = 0; i < COUNTED; i++)
		assert_int_equal(steer_count(&port, flows[i], false).hits, i % 7 == 0);
	read = commands();
	/* A counter that is asked for again is read anew. */
	hit(COUNTED - 1);
	assert_int_equal(steer_count(&port, flows[COUNTED - 1], false).hits, 2);
	assert_int_equal(rte_flow_flush(port.id, NULL), 0);
	print_message("# %" PRIu64 " commands to create, %" PRIu64 " to query, %" PRIu64
		      " to destroy\n",
		      made - before, read - made, commands() - read);
	assert_in_range(commands() - before, 1, 999);
	assert_int_equal(steer_objects(&port, "flow_counter"), 0);
	test_port_close(&port);
}

TEST(a_counter_that_is_used_again_starts_at_zero)
{
	for (uint32_t group = 0; group < 2; group++) {
		steer_open(&port, 0);
		if (group)
			steer_rule(&port, ATTR(), PATTERN(ANY(ETH)), ACTIONS(JUMP(1)));
		for (uint16_t i = 0; i < 100; i++)
			flows[i] = count_port(group, i);
		for (unsigned int i = 0; i < 2000; i++) {
			const uint16_t number = 1 + i % 99;

			hit(number);
			assert_int_equal(steer_count(&port, flows[number], false).hits, 1);
			hit(number);
			assert_int_equal(rte_flow_destroy(port.id, flows[number], NULL), 0);
			flows[number] = count_port(group, number);
		}
		/* Group 0's first rule has kept its single counter. */
		assert_in_range(steer_objects(&port, "flow_counter"), 1, 3);
		test_port_close(&port);
	}
}

static struct rte_flow_action_handle *indirect(const struct rte_flow_action *action)
{
	const struct rte_flow_indir_action_conf conf = { .ingress = 1 };

	return rte_flow_action_handle_create(port.id, &conf, action, NULL);
}

static struct rte_flow_query_age age_of(struct rte_flow *flow)
{
	struct rte_flow_query_age age;

	assert_int_equal(rte_flow_query(port.id, flow, ACTIONS(DO(AGE)), &age, NULL), 0);
	return age;
}

TEST(idle_rules_age_with_one_event_until_the_list_is_read)
{
	struct rte_flow_action_handle *shared;
	struct rte_flow *idle, *patient, *member;
	struct rte_flow_query_age age;
	static unsigned int events;
	void *contexts[3];

	steer_open(&port, 0);
	test_count_events(&port, RTE_ETH_EVENT_FLOW_AGED, &events);
	assert_null(indirect(ACTIONS(AGE(0, NULL))));
	shared = indirect(ACTIONS(AGE(1000, &events)));
	member = steer_rule(&port, ATTR(.group = 1), UDP_PATTERN(1),
			    ACTIONS(INDIRECT(shared), DO(DROP)));
	patient = steer_rule(&port, ATTR(), UDP_PATTERN(2),
			     ACTIONS(AGE(1000, NULL), DO(COUNT), QUEUE(0)));
	idle = steer_rule(&port, ATTR(), UDP_PATTERN(3), ACTIONS(AGE(1, NULL), QUEUE(0)));
	WAIT_UNTIL(test_load(&events));
	assert_true(age_of(idle).aged && !age_of(patient).aged && !age_of(member).aged);
	assert_true(age_of(patient).sec_since_last_hit_valid && age_of(patient).sec_since_last_hit);
	/* A query reads the counter, as a poll does. */
	hit(2);
	assert_int_equal(steer_count(&port, patient, false).hits, 1);
	assert_true(age_of(patient).sec_since_last_hit < age_of(member).sec_since_last_hit);
	assert_int_equal(rte_flow_action_handle_update(
				 port.id, shared,
				 &(struct rte_flow_update_age){ .timeout_valid = 1, .timeout = 1 },
				 NULL),
			 0);
	WAIT_UNTIL(age_of(member).aged);
	assert_int_equal(test_load(&events), 1);
	assert_int_equal(rte_flow_get_aged_flows(port.id, NULL, 0, NULL), 2);
	assert_int_equal(rte_flow_get_aged_flows(port.id, contexts, 1, NULL), 1);
	assert_int_equal(rte_flow_get_aged_flows(port.id, contexts, 3, NULL), 2);
	assert_ptr_equal(contexts[0], idle);
	assert_ptr_equal(contexts[1], &events);
	assert_int_equal(rte_flow_destroy(port.id, idle, NULL), 0);
	assert_int_equal(rte_flow_action_handle_update(port.id, shared,
						       &(struct rte_flow_update_age){ .touch = 1 },
						       NULL),
			 0);
	WAIT_UNTIL(test_load(&events) == 2);
	assert_int_equal(rte_flow_action_handle_query(port.id, shared, &age, NULL), 0);
	assert_true(age.aged);
	assert_int_equal(rte_flow_get_aged_flows(port.id, NULL, 0, NULL), 1);
	test_stop_counting(&port, RTE_ETH_EVENT_FLOW_AGED);
	test_port_close(&port);
}

TEST(a_frame_to_any_of_its_rules_keeps_an_indirect_age_running)
{
	struct rte_flow_action_handle *shared;
	struct rte_flow *busy, *idle;

	steer_open(&port, 0);
	shared = indirect(ACTIONS(AGE(1000, NULL)));
	steer_rule(&port, ATTR(), UDP_PATTERN(1), ACTIONS(INDIRECT(shared), QUEUE(0)));
	busy = steer_rule(&port, ATTR(), UDP_PATTERN(2), ACTIONS(INDIRECT(shared), QUEUE(0)));
	idle = steer_rule(&port, ATTR(), UDP_PATTERN(3), ACTIONS(AGE(1000, NULL), QUEUE(0)));
	WAIT_UNTIL(age_of(idle).sec_since_last_hit);
	hit(1);
	WAIT_UNTIL(age_of(busy).sec_since_last_hit < age_of(idle).sec_since_last_hit);
	test_port_close(&port);
}

TEST(indirect_counts_and_rss_are_shared_and_outlast_a_stop)
{
	const struct rte_flow_action *to_2 =
		ACTIONS(RSS(.queue = (const uint16_t[]){ 2 }, .queue_num = 1));
	const struct rte_flow_action *to_3 =
		ACTIONS(RSS(.queue = (const uint16_t[]){ 3 }, .queue_num = 1));
	const struct rte_flow_action no_queues = { RTE_FLOW_ACTION_TYPE_RSS, NULL };
	struct rte_flow_action_handle *count, *rss;
	struct rte_flow_error error;
	struct rte_flow_query_count result = { 0 };

	steer_open(&port, 0);
	assert_true(port.info.dev_capa & RTE_ETH_DEV_CAPA_FLOW_SHARED_OBJECT_KEEP);
	assert_null(indirect(ACTIONS(DO(DROP))));
	count = indirect(ACTIONS(DO(COUNT)));
	rss = indirect(to_2);
	steer_rule(&port, ATTR(), UDP_PATTERN(1), ACTIONS(INDIRECT(count), INDIRECT(rss)));
	steer_rule(&port, ATTR(), UDP_PATTERN(2), ACTIONS(JUMP(1)));
	steer_rule(&port, ATTR(.group = 1), UDP_PATTERN(2),
		   ACTIONS(INDIRECT(rss), INDIRECT(count)));
	steer_rule(&port, ATTR(), UDP_PATTERN(3), to_2);
	assert_null(rte_flow_create(port.id, ATTR(), UDP_PATTERN(4),
				    ACTIONS(INDIRECT(count), AGE(1, NULL), DO(DROP)), NULL));
	assert_queue(&port, 2, .destination_port = 1);
	assert_true(rte_flow_action_handle_update(port.id, rss, &no_queues, &error) < 0);
	assert_ptr_equal(error.cause, &no_queues);
	assert_int_equal(rte_flow_action_handle_update(port.id, rss, to_3, NULL), 0);
	for (int round = 0; round < 2; round++) {
		assert_queue(&port, 3, .destination_port = 1);
		assert_queue(&port, 3, .destination_port = 2);
		assert_queue(&port, 2, .destination_port = 3);
		assert_int_equal(rte_eth_dev_stop(port.id), 0);
		test_port_start(&port);
	}
	assert_int_equal(rte_flow_action_handle_destroy(port.id, count, NULL), -EBUSY);
	assert_int_equal(rte_flow_flush(port.id, NULL), 0);
	assert_int_equal(rte_flow_action_handle_query(port.id, count, &result, NULL), 0);
	assert_int_equal(result.hits, 5);
	assert_int_equal(rte_flow_action_handle_destroy(port.id, count, NULL), 0);
	assert_int_equal(rte_flow_action_handle_destroy(port.id, count, NULL), -ENOENT);
	assert_null(rte_flow_create(port.id, ATTR(), UDP_PATTERN(1),
				    ACTIONS(INDIRECT(count), DO(DROP)), NULL));
	assert_int_equal(rte_errno, EINVAL);
	test_port_close(&port);
}

MLXK_TEST_SUITE(flow_counters_autotest,
		cmocka_unit_test(twenty_thousand_counted_rules_take_under_1000_commands_in_all),
		cmocka_unit_test(a_counter_that_is_used_again_starts_at_zero),
		cmocka_unit_test(idle_rules_age_with_one_event_until_the_list_is_read),
		cmocka_unit_test(a_frame_to_any_of_its_rules_keeps_an_indirect_age_running),
		cmocka_unit_test(indirect_counts_and_rss_are_shared_and_outlast_a_stop))

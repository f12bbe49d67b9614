/* SPDX-License-Identifier: BSD-3-Clause */
/* Templates, their tables, and flow queues. test_flow_templates.py tries each item and action. */

#include <pthread.h>

#include <rte_errno.h>

#include "test/driver/flow/rig.h"

#define FLOW_QUEUES 4
#define QUEUE_SIZE 8
#define RULES_A_THREAD 200
#define RULES (FLOW_QUEUES * RULES_A_THREAD)

#define ANY_UDP_PORT PATTERN(ANY(ETH), ANY(IPV4), TO_UDP_PORT(0))
#define ACTION(name, type, ...)                                                     \
	{                                                                           \
		RTE_FLOW_ACTION_TYPE_##name, &(const struct rte_flow_action_##type) \
		{                                                                   \
			__VA_ARGS__                                                 \
		}                                                                   \
	}
#define assert_refused(failed, code, culprit)           \
	do {                                            \
		assert_true(failed);                    \
		assert_int_equal(rte_errno, code);      \
		assert_ptr_equal(error.cause, culprit); \
	} while (0)

static const struct rte_flow_op_attr now;
static const struct rte_flow_pattern_template_attr strict = { .ingress = 1 };
static const struct rte_flow_actions_template_attr for_ingress = { .ingress = 1 };

static struct test_port port;
static struct rte_flow_error error;

struct table {
	struct rte_flow_pattern_template *pattern;
	struct rte_flow_actions_template *actions;
	struct rte_flow_template_table *handle;
};

static int configure(struct rte_flow_port_attr attr, uint16_t count, uint32_t size)
{
	const struct rte_flow_queue_attr one = { size }, *all[] = { &one, &one, &one, &one };

	return rte_flow_configure(port.id, &attr, count, all, &error);
}

static void open_port(void)
{
	const struct test_setup setup = { .args = "dv_flow_en=2",
					  .not_promiscuous = true,
					  .rx_queues = RIG_QUEUES };

	test_port_probe(&port, &setup);
	test_port_configure(&port, &setup);
	assert_int_equal(configure((struct rte_flow_port_attr){ 0 }, FLOW_QUEUES, QUEUE_SIZE), 0);
	test_port_start(&port);
}

static bool add_table(struct table *table, uint32_t group, uint32_t size)
{
	const struct rte_flow_template_table_attr attr = { *ATTR(.group = group),
							   .nb_flows = size };

	table->handle = rte_flow_template_table_create(port.id, &attr, &table->pattern, 1,
						       &table->actions, 1, &error);
	return table->handle;
}

static struct table make_table(uint32_t group, uint32_t size, bool relaxed,
			       const struct rte_flow_item *pattern,
			       const struct rte_flow_action *actions,
			       const struct rte_flow_action *masks)
{
	const struct rte_flow_pattern_template_attr attr = { relaxed, .ingress = 1 };
	struct table table = {
		rte_flow_pattern_template_create(port.id, &attr, pattern, &error),
		.actions = rte_flow_actions_template_create(port.id, &for_ingress, actions, masks,
							    &error),
	};

	if (!table.pattern || !table.actions || !add_table(&table, group, size))
		fail_msg("the table is refused: %s", error.message);
	return table;
}

/* Its rules give a UDP port, a mark and a queue. */
static struct table table_of_ports(uint32_t group, uint32_t size)
{
	return make_table(group, size, false, ANY_UDP_PORT, ACTIONS(DO(MARK), DO(QUEUE)),
			  ACTIONS(DO(MARK), DO(QUEUE)));
}

static struct rte_flow *enqueue(const struct table *table, const struct rte_flow_item *pattern,
				const struct rte_flow_action *actions)
{
	return rte_flow_async_create(port.id, 0, &now, table->handle, pattern, 0, actions, 0, NULL,
				     &error);
}

static void pull(int wanted)
{
	struct rte_flow_op_result results[QUEUE_SIZE];

	assert_int_equal(rte_flow_push(port.id, 0, &error), 0);
	assert_int_equal(rte_flow_pull(port.id, 0, results, QUEUE_SIZE, &error), wanted);
}

static struct rte_flow *add(const struct table *table, const struct rte_flow_item *pattern,
			    const struct rte_flow_action *actions)
{
	struct rte_flow *flow = enqueue(table, pattern, actions);

	if (!flow)
		fail_msg("the rule is refused: %s", error.message);
	pull(1);
	return flow;
}

static void jump_to_group_1(void)
{
	const struct table table = make_table(0, 1, false, PATTERN(ANY(ETH)), ACTIONS(JUMP(1)),
					      ACTIONS(JUMP(UINT32_MAX)));

	add(&table, NULL, NULL);
}

struct worker {
	pthread_t thread;
	const struct table *table;
	uint32_t queue;
	uintptr_t enqueued, pulled;
	bool wrong;
};

static void drain(struct worker *worker)
{
	while (!worker->wrong && worker->pulled < worker->enqueued) {
		struct rte_flow_op_result results[3];
		int count = rte_flow_pull(port.id, worker->queue, results, RTE_DIM(results), NULL);

		worker->wrong = count <= 0;
		for (int i = 0; i < count; i++)
			worker->wrong |= results[i].status != RTE_FLOW_OP_SUCCESS ||
					 (uintptr_t)results[i].user_data != ++worker->pulled;
	}
}

static void *next_operation(struct worker *worker)
{
	if (worker->enqueued - worker->pulled == QUEUE_SIZE)
		drain(worker);
	return (void *)++worker->enqueued; /* NOLINT(performance-no-int-to-ptr) */
}

/* Makes its share of the rules, and destroys every third again. */
static void *work(void *argument)
{
	struct worker *worker = argument;

	for (uint16_t number = worker->queue; number < RULES; number += FLOW_QUEUES) {
		struct rte_flow *flow = rte_flow_async_create(
			port.id, worker->queue, &now, worker->table->handle,
			UDP_PATTERN(number + 1), 0, ACTIONS(MARK(number), QUEUE(number % 7 % 4)), 0,
			next_operation(worker), NULL);

		worker->wrong |= !flow;
		if (flow && number % 3 == 0)
			worker->wrong |= rte_flow_async_destroy(port.id, worker->queue, &now, flow,
								next_operation(worker), NULL) != 0;
	}
	drain(worker);
	return NULL;
}

static void read_fates(struct fate *fates)
{
	for (uint16_t number = 0; number < RULES; number++)
		fates[number] = steer_fate(&port, FRAME(.destination_port = number + 1));
}

TEST(four_threads_make_the_rules_that_rte_flow_create_makes)
{
	static struct fate plain[RULES], queued[RULES];

	for (uint32_t group = 0; group < 2; group++) {
		struct worker workers[FLOW_QUEUES];
		struct table table;

		open_port();
		for (uint16_t number = 0; number < RULES; number++)
			if (number % 3)
				steer_rule(&port, ATTR(.group = group), UDP_PATTERN(number + 1),
					   ACTIONS(MARK(number), QUEUE(number % 7 % 4)));
		if (group)
			jump_to_group_1();
		read_fates(plain);
		assert_int_equal(rte_flow_flush(port.id, &error), 0);
		if (group)
			jump_to_group_1();
		table = table_of_ports(group, RULES);
		for (uint32_t i = 0; i < FLOW_QUEUES; i++) {
			workers[i] = (struct worker){ .table = &table, .queue = i };
			assert_int_equal(
				pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
		}
		for (uint32_t i = 0; i < FLOW_QUEUES; i++)
			pthread_join(workers[i].thread, NULL);
		for (uint32_t i = 0; i < FLOW_QUEUES; i++)
			assert_false(workers[i].wrong);
		read_fates(queued);
		assert_memory_equal(plain, queued, sizeof(plain));
		for (int number = 0; number < RULES; number++)
			assert_int_equal(queued[number].mark, number % 3 ? number : UNMARKED);
		test_port_close(&port);
	}
}

TEST(a_pulled_operation_is_in_force)
{
	struct table table;

	open_port();
	jump_to_group_1();
	table = table_of_ports(1, 64);
	for (uint16_t number = 1; number < 20; number++) {
		struct rte_flow *flow =
			add(&table, UDP_PATTERN(number), ACTIONS(MARK(number), QUEUE(1)));

		assert_mark(&port, number, .destination_port = number);
		if (number % 2)
			continue;
		assert_int_equal(rte_flow_async_destroy(port.id, 0, &now, flow, NULL, &error), 0);
		pull(1);
		assert_mark(&port, UNMARKED, .destination_port = number);
	}
	test_port_close(&port);
}

TEST(a_full_queue_or_table_takes_no_more)
{
	struct rte_flow *flow = NULL;
	struct table table;

	open_port();
	table = table_of_ports(0, QUEUE_SIZE - 1);
	for (uint16_t number = 1; number <= QUEUE_SIZE; number++)
		assert_non_null(flow = enqueue(&table, UDP_PATTERN(number),
					       ACTIONS(MARK(number), QUEUE(1))));
	assert_refused(rte_flow_async_destroy(port.id, 0, &now, flow, NULL, &error), EAGAIN, NULL);
	pull(QUEUE_SIZE);
	assert_refused(!enqueue(&table, UDP_PATTERN(99), ACTIONS(MARK(9), QUEUE(1))), ENOSPC, NULL);
	pull(0);
	assert_mark(&port, QUEUE_SIZE, .destination_port = QUEUE_SIZE);
	assert_mark(&port, UNMARKED, .destination_port = 99);
	assert_int_equal(rte_flow_destroy(port.id, flow, &error), 0);
	add(&table, UDP_PATTERN(99), ACTIONS(MARK(9), QUEUE(1)));
	assert_mark(&port, 9, .destination_port = 99);
	test_port_close(&port);
}

TEST(indirect_actions_go_through_a_queue)
{
	const struct rte_flow_indir_action_conf conf = { .ingress = 1 };
	struct rte_flow_query_count count = { 0 };
	struct rte_flow_action_handle *counter, *rss;
	struct rte_flow *flow;
	struct table table;

	open_port();
	counter = rte_flow_async_action_handle_create(port.id, 0, &now, &conf, ACTIONS(DO(COUNT)),
						      NULL, &error);
	rss = rte_flow_async_action_handle_create(
		port.id, 0, &now, &conf,
		ACTIONS(RSS(.queue = (const uint16_t[]){ 1 }, .queue_num = 1)), NULL, &error);
	pull(2);
	/* The counter is the template's, and the RSS action the rule's. */
	table = make_table(0, 4, false, ANY_UDP_PORT,
			   ACTIONS({ RTE_FLOW_ACTION_TYPE_INDIRECT, counter }, DO(INDIRECT)),
			   ACTIONS({ RTE_FLOW_ACTION_TYPE_COUNT, counter }, DO(RSS)));
	flow = add(&table, UDP_PATTERN(5),
		   ACTIONS(DO(INDIRECT), { RTE_FLOW_ACTION_TYPE_INDIRECT, rss }));
	assert_queue(&port, 1, .destination_port = 5);
	assert_int_equal(rte_flow_async_action_handle_update(
				 port.id, 0, &now, rss,
				 ACTIONS(RSS(.queue = (const uint16_t[]){ 3 }, .queue_num = 1)),
				 NULL, &error),
			 0);
	pull(1);
	assert_queue(&port, 3, .destination_port = 5);
	assert_int_equal(
		rte_flow_async_action_handle_query(port.id, 0, &now, counter, &count, NULL, &error),
		0);
	assert_refused(rte_flow_async_action_handle_destroy(port.id, 0, &now, rss, NULL, &error),
		       EBUSY, rss);
	assert_int_equal(rte_flow_async_destroy(port.id, 0, &now, flow, NULL, &error), 0);
	assert_int_equal(rte_flow_async_action_handle_destroy(port.id, 0, &now, rss, NULL, &error),
			 0);
	pull(3);
	assert_int_equal(count.hits, 2);
	test_port_close(&port);
}

MLXK_TEST_SUITE(flow_queues_autotest,
		cmocka_unit_test(four_threads_make_the_rules_that_rte_flow_create_makes),
		cmocka_unit_test(a_pulled_operation_is_in_force),
		cmocka_unit_test(a_full_queue_or_table_takes_no_more),
		cmocka_unit_test(indirect_actions_go_through_a_queue))

TEST(the_template_gives_the_mask_and_its_fixed_values)
{
	struct table table;

	open_port();
	table = make_table(0, 4, false,
			   PATTERN(ANY(ETH), ANY(IPV4),
				   ITEM(UDP, udp, hdr.dst_port, RTE_BE16(0x900), RTE_BE16(0xff00))),
			   ACTIONS(MARK(7), QUEUE(1)), ACTIONS(MARK(UINT32_MAX), QUEUE(0)));
	add(&table, PATTERN(TO_MAC(BROADCAST), ANY(IPV4), TO_UDP_PORT(0x123)),
	    ACTIONS(MARK(8), QUEUE(2)));
	assert_mark(&port, 7, .destination_port = 0x1ff);
	assert_queue(&port, 2, .destination_port = 0x100);
	assert_mark(&port, UNMARKED, .destination_port = 0x900);
	/* An item with no spec stands for zeros. */
	add(&table, PATTERN(ANY(ETH), ANY(IPV4), ANY(UDP)), ACTIONS(DO(MARK), QUEUE(3)));
	assert_queue(&port, 3, .destination_port = 0xff);
	test_port_close(&port);
}

TEST(relaxed_matching_skips_the_layers_after_the_last_mask)
{
	for (int relaxed = 0; relaxed < 2; relaxed++) {
		struct table table;

		open_port();
		table = make_table(0, 1, relaxed, PATTERN(TO_MAC(OWN_MAC), ANY(IPV4), ANY(UDP)),
				   ACTIONS(DO(DEC_TTL), MARK(7), DO(QUEUE)),
				   ACTIONS(DO(DEC_TTL), MARK(1), DO(QUEUE)));
		add(&table, PATTERN(TO_MAC(GROUP_MAC(1))),
		    ACTIONS(DO(DEC_TTL), DO(MARK), QUEUE(1)));
		assert_mark(&port, 7, .destination = GROUP_MAC(1));
		assert_mark(&port, relaxed ? 7 : UNMARKED, .destination = GROUP_MAC(1),
			    .ip.l3 = TEST_NOT_IP);
		assert_mark(&port, UNMARKED, .destination = GROUP_MAC(2));
		test_port_close(&port);
	}
}

TEST(a_value_behind_a_pointer_is_copied_with_the_template)
{
	struct rte_flow_action_modify_field set = { .dst.field = RTE_FLOW_FIELD_MAC_SRC,
						    .src.field = RTE_FLOW_FIELD_POINTER,
						    .width = 48 };
	const struct rte_flow_action actions[] = { { RTE_FLOW_ACTION_TYPE_MODIFY_FIELD, &set },
						   QUEUE(1),
						   DO(END) };
	const struct rte_ether_addr wanted = MAC(6, 5, 4, 3, 2, 1);
	static struct test_frame frame;
	struct rte_mbuf *packet;
	struct table table;

	open_port();
	set.src.pvalue = memcpy(test_malloc(sizeof(wanted)), &wanted, sizeof(wanted));
	table = make_table(0, 1, false, PATTERN(ANY(ETH)), actions, actions);
	test_free(set.src.pvalue);
	add(&table, NULL, NULL);
	test_frame_build(FRAME(0), &frame);
	packet = test_receive_one(&port, 1, &frame);
	assert_memory_equal(&rte_pktmbuf_mtod(packet, struct rte_ether_hdr *)->src_addr, &wanted,
			    sizeof(wanted));
	rte_pktmbuf_free(packet);
	test_port_close(&port);
}

TEST(an_age_has_the_timeout_of_its_template_and_the_context_of_its_rule)
{
	struct table table;
	void *context = NULL;

	open_port();
	table = make_table(0, 1, false, ANY_UDP_PORT,
			   ACTIONS(ACTION(AGE, age, .timeout = 1), DO(DROP)),
			   ACTIONS(ACTION(AGE, age, .timeout = 0xffffff), DO(DROP)));
	add(&table, UDP_PATTERN(5), ACTIONS(ACTION(AGE, age, .timeout = 9999, .context = &table)));
	for (int i = 0; i < 6000 && !rte_flow_get_q_aged_flows(port.id, 0, &context, 1, &error);
	     i++)
		rte_delay_us_sleep(10000);
	assert_ptr_equal(context, &table);
	test_port_close(&port);
}

TEST(a_refusal_names_the_item_or_action_and_leaves_no_result)
{
	const struct rte_flow_item *raw =
		PATTERN(ANY(ETH), { RTE_FLOW_ITEM_TYPE_RAW, .mask = &now });
	const struct rte_flow_item *checksum =
		PATTERN(ANY(IPV4), ITEM(UDP, udp, hdr.dgram_cksum, 0, UINT16_MAX));
	const struct rte_flow_item *tcp = PATTERN(ANY(ETH), ANY(IPV4), ANY(TCP));
	const struct rte_flow_action *meter = ACTIONS(DO(COUNT), DO(METER));
	const struct rte_flow_action *jump = ACTIONS(MARK(1), JUMP(1));
	const struct rte_flow_action *no_queue = ACTIONS(MARK(1), DO(QUEUE));
	const struct rte_flow_action *far_queue = ACTIONS(MARK(1), QUEUE(RIG_QUEUES));
	const struct rte_flow_action *counted = ACTIONS(MARK(1), QUEUE(1), DO(VOID), DO(COUNT));
	const struct rte_flow_item *tunnel =
		PATTERN(ANY(ETH), ANY(IPV4), TO_UDP_PORT(5), ANY(VXLAN));
	struct table table;

	open_port();
	assert_refused(!rte_flow_pattern_template_create(port.id, &strict, raw, &error), ENOTSUP,
		       &raw[1]);
	assert_refused(!rte_flow_pattern_template_create(port.id, &strict, checksum, &error),
		       ENOTSUP, &checksum[1]);
	assert_refused(
		!rte_flow_actions_template_create(port.id, &for_ingress, meter, meter, &error),
		ENOTSUP, &meter[1]);
	assert_refused(
		!rte_flow_actions_template_create(port.id, &for_ingress, jump, no_queue, &error),
		EINVAL, &jump[1]);
	table = table_of_ports(0, 1);
	assert_refused(!enqueue(&table, tcp, jump), EINVAL, &tcp[2]);
	assert_refused(!enqueue(&table, UDP_PATTERN(5), jump), EINVAL, &jump[1]);
	assert_refused(!enqueue(&table, UDP_PATTERN(5), no_queue), EINVAL, &no_queue[1]);
	assert_refused(!enqueue(&table, UDP_PATTERN(5), far_queue), EINVAL, far_queue[1].conf);
	assert_refused(!enqueue(&table, UDP_PATTERN(5), counted), EINVAL, &counted[3]);
	assert_refused(!enqueue(&table, tunnel, counted), EINVAL, &tunnel[3]);
	assert_refused(!rte_flow_async_create(port.id, 0, &now, table.handle, tcp, 1, jump, 0, NULL,
					      &error),
		       EINVAL, table.handle);
	assert_refused(!rte_flow_async_create(port.id, 0, &now, (void *)table.pattern, tcp, 0, jump,
					      0, NULL, &error),
		       ENOENT, table.pattern);
	assert_refused(rte_flow_push(port.id, FLOW_QUEUES, &error), EINVAL, NULL);
	pull(0);
	add(&table, UDP_PATTERN(5), ACTIONS(MARK(1), QUEUE(1)));
	test_port_close(&port);
}

TEST(what_is_in_use_cannot_be_destroyed)
{
	struct table table;

	open_port();
	table = table_of_ports(1, 1);
	add(&table, UDP_PATTERN(5), ACTIONS(MARK(1), QUEUE(1)));
	assert_refused(rte_flow_template_table_destroy(port.id, table.handle, &error), EBUSY,
		       table.handle);
	assert_int_equal(rte_flow_flush(port.id, &error), 0);
	assert_refused(rte_flow_pattern_template_destroy(port.id, table.pattern, &error), EBUSY,
		       table.pattern);
	assert_refused(rte_flow_actions_template_destroy(port.id, table.actions, &error), EBUSY,
		       table.actions);
	assert_int_equal(rte_flow_template_table_destroy(port.id, table.handle, &error), 0);
	assert_int_equal(rte_flow_pattern_template_destroy(port.id, table.pattern, &error), 0);
	assert_refused(!add_table(&table, 1, 1), ENOENT, table.pattern);
	assert_int_equal(rte_flow_actions_template_destroy(port.id, table.actions, &error), 0);
	test_port_close(&port);
}

TEST(queues_are_configured_within_the_reported_limits)
{
	const struct rte_flow_port_attr plain = { 0 };
	struct rte_flow_queue_info queue_info;
	struct rte_flow_port_info info;
	struct table table;

	open_port();
	table = table_of_ports(0, 1);
	assert_non_null(enqueue(&table, UDP_PATTERN(5), ACTIONS(MARK(1), QUEUE(1))));
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_int_equal(configure(plain, 1, 1), -EBUSY);
	pull(1);
	assert_int_equal(rte_flow_info_get(port.id, &info, &queue_info, &error), 0);
	assert_int_equal(configure(plain, 0, 1), -EINVAL);
	assert_int_equal(configure(plain, 1, 0), -EINVAL);
	assert_int_equal(configure(plain, 1, queue_info.max_size + 1), -EINVAL);
	assert_int_equal(
		configure((struct rte_flow_port_attr){ .nb_meters = info.max_nb_meters + 1 }, 1, 1),
		-ENOTSUP);
	assert_int_equal(configure(plain, 1, queue_info.max_size), 0);
	test_port_start(&port);
	assert_mark(&port, 1, .destination_port = 5);
	test_port_close(&port);
}

MLXK_TEST_SUITE(
	flow_templates_autotest, cmocka_unit_test(the_template_gives_the_mask_and_its_fixed_values),
	cmocka_unit_test(relaxed_matching_skips_the_layers_after_the_last_mask),
	cmocka_unit_test(a_value_behind_a_pointer_is_copied_with_the_template),
	cmocka_unit_test(an_age_has_the_timeout_of_its_template_and_the_context_of_its_rule),
	cmocka_unit_test(a_refusal_names_the_item_or_action_and_leaves_no_result),
	cmocka_unit_test(what_is_in_use_cannot_be_destroyed),
	cmocka_unit_test(queues_are_configured_within_the_reported_limits))

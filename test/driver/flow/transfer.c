/* SPDX-License-Identifier: BSD-3-Clause */
/* Transfer rules: what they refuse, share and outlive. isolation.c has where their frames go. */

#include <pthread.h>
#include <stdlib.h>

#include <rte_errno.h>

#include "test/driver/flow/switch.h"

#define ID(vport) sw.ports[vport].id
#define VXLAN_BYTES 50
#define ALL PATTERN(ANY(ETH))
#define TO_VXLAN ANY(ETH), ANY(IPV4), ANY(UDP), ANY(VXLAN)

static struct test_switch sw;
static struct test_frame frame;

static int from_vport(unsigned int vport, uint16_t udp_port)
{
	test_frame_build(FRAME(.destination_port = udp_port), &frame);
	return switch_inject(&sw, vport, &frame);
}

static void assert_refused(unsigned int vport, const struct rte_flow_attr *attr,
			   const struct rte_flow_item *items, const struct rte_flow_action *actions,
			   const char *reason)
{
	const int objects = test_objects(NULL);
	struct rte_flow_error error = { 0 };

	assert_null(rte_flow_create(ID(vport), attr, items, actions, &error));
	if (!strstr(error.message, reason))
		fail_msg("\"%s\" does not say \"%s\"", error.message, reason);
	assert_int_equal(test_objects(NULL), objects);
}

TEST(a_refusal_names_its_reason)
{
	const struct rte_flow_action *drop = ACTIONS(DO(DROP));

	switch_open(&sw, "");
	assert_refused(0, TRANSFER(), ALL, ACTIONS(QUEUE(0)), "ingress only");
	assert_refused(0, TRANSFER(), ALL, ACTIONS(MARK(1), TO_VPORT(ID(1))), "ingress only");
	assert_refused(0, TRANSFER(), ALL, ACTIONS(DO(COUNT)), "needs one of");
	assert_refused(0, TRANSFER(), ALL, ACTIONS(TO_VPORT(ID(1)), TO_VPORT(ID(2))),
		       "takes one of");
	assert_refused(0, TRANSFER(), ALL, ACTIONS(DO(REPRESENTED_PORT)), "configuration");
	assert_refused(0, TRANSFER(), ALL, ACTIONS(DO(PORT_REPRESENTOR)), "configuration");
	assert_refused(0, TRANSFER(), ALL, ACTIONS(TO_VPORT(VPORTS)), "not on this e-switch");
	assert_refused(0, TRANSFER(), ALL, ACTIONS(TO_VPORT(UINT16_MAX)), "not on this e-switch");
	assert_refused(0, TRANSFER(), ALL, ACTIONS(WITH(PORT_ID, port_id, .id = 1 << 16)),
		       "not on this e-switch");
	assert_refused(0, TRANSFER(), PATTERN(FROM_VPORT(VPORTS)), drop, "not on this e-switch");
	assert_refused(0, TRANSFER(), PATTERN(FROM_VPORT(ID(1)), FROM_PORT(ID(1))), drop,
		       "only one");
	assert_refused(0, TRANSFER(), PATTERN(ITEM(REPRESENTED_PORT, ethdev, port_id, 1, 1)), drop,
		       "mask");
	assert_refused(0, ATTR(), PATTERN(FROM_VPORT(ID(1))), drop, "only a transfer rule");
	assert_refused(0, ATTR(), ALL, ACTIONS(TO_VPORT(ID(1))), "transfer only");
	assert_refused(1, EGRESS(), ALL, ACTIONS(TO_PORT(ID(2))), "transfer only");
	assert_refused(1, TRANSFER(), PATTERN(TO_VXLAN), ACTIONS(DO(VXLAN_DECAP), TO_VPORT(ID(2))),
		       "uplink");
	assert_refused(0, TRANSFER(), PATTERN(ANY(REPRESENTED_PORT), TO_VXLAN),
		       ACTIONS(DO(VXLAN_DECAP), TO_VPORT(ID(2))), "uplink");
	switch_close(&sw);
}

static uint16_t proxy_of(unsigned int vport)
{
	uint16_t proxy;

	assert_int_equal(rte_flow_pick_transfer_proxy(ID(vport), &proxy, NULL), 0);
	return proxy;
}

TEST(the_proxy_is_the_uplink_while_that_is_open)
{
	switch_open(&sw, "");
	for (unsigned int vport = 0; vport < VPORTS; vport++)
		assert_int_equal(proxy_of(vport), ID(0));
	switch_remove(&sw, 0);
	assert_int_equal(proxy_of(2), ID(2));
	steer_rule(&sw.ports[2], TRANSFER(), PATTERN(FROM_VPORT(ID(1))), ACTIONS(TO_VPORT(ID(3))));
	assert_int_equal(from_vport(1, 1), AT_VPORT(3));
	switch_close(&sw);
}

TEST(dv_esw_en_0_forwards_without_software_steering_or_transfer_rules)
{
	uint16_t proxy;

	switch_open(&sw, ",dv_esw_en=0");
	assert_refused(0, TRANSFER(), ALL, ACTIONS(DO(DROP)), "dv_esw_en=0");
	assert_int_equal(rte_flow_pick_transfer_proxy(ID(1), &proxy, NULL), -ENOTSUP);
	for (unsigned int vport = 0; vport < VPORTS; vport++) {
		assert_int_equal(from_vport(vport, 1), AT_PORT(vport));
		assert_int_equal(switch_send(&sw, vport, 1, &frame), AT_VPORT(vport));
	}
	assert_int_equal(test_objects("sw_icm"), 0);
	switch_close(&sw);
}

TEST(fdb_def_rule_en_0_leaves_a_vport_to_the_kernels_rules)
{
	int with;

	switch_open(&sw, "");
	with = test_objects("root_rule");
	switch_close(&sw);
	switch_open(&sw, ",fdb_def_rule_en=0");
	assert_int_equal(test_objects("root_rule"), with - VPORTS);
	switch_close(&sw);
}

TEST(a_rule_does_not_follow_the_id_of_a_closed_port)
{
	struct rte_flow *to, *from;
	uint16_t id;
	char *text;
	size_t bytes;
	FILE *dump = open_memstream(&text, &bytes);

	switch_open(&sw, "");
	switch_remove(&sw, 3);
	id = ID(2);
	to = steer_rule(&sw.ports[1], TRANSFER(), ALL, ACTIONS(DO(COUNT), TO_VPORT(id)));
	from = steer_rule(&sw.ports[0], TRANSFER(), PATTERN(FROM_VPORT(id)), ACTIONS(DO(DROP)));
	switch_run(&sw, 2, false);
	switch_run(&sw, 1, false);
	switch_run(&sw, 1, true);
	assert_int_equal(from_vport(1, 1), AT_VPORT(2));
	switch_remove(&sw, 2);
	assert_int_equal(from_vport(1, 1), AT_PORT(1));

	switch_add(&sw, 3);
	assert_int_equal(ID(3), id);
	for (unsigned int vport = 0; vport < 2; vport++) {
		switch_run(&sw, vport, false);
		switch_run(&sw, vport, true);
	}
	switch_run(&sw, 3, true);
	assert_int_equal(from_vport(1, 1), AT_PORT(1));
	assert_int_equal(from_vport(3, 1), AT_PORT(3));
	assert_int_equal(steer_count(&sw.ports[1], to, false).hits, 1);
	assert_int_equal(rte_flow_dev_dump(ID(1), NULL, dump, NULL), 0);
	fclose(dump);
	assert_non_null(strstr(text, "transfer, names a closed port"));
	assert_null(strstr(text, "drop"));
	free(text);
	assert_int_equal(rte_flow_destroy(ID(1), from, NULL), -ENOENT);
	assert_int_equal(rte_flow_destroy(ID(0), from, NULL), 0);
	switch_close(&sw);
}

TEST(the_oldest_duplicate_acts_again_once_its_port_restarts)
{
	struct rte_flow *flows[VPORTS];

	switch_open(&sw, "");
	for (unsigned int vport = 1; vport < VPORTS; vport++)
		flows[vport] = steer_rule(&sw.ports[vport], TRANSFER(), PATTERN(FROM_VPORT(ID(0))),
					  ACTIONS(TO_VPORT(ID(vport))));
	switch_run(&sw, 1, false);
	assert_int_equal(from_vport(0, 1), AT_VPORT(2));
	switch_run(&sw, 1, true);
	assert_int_equal(from_vport(0, 1), AT_VPORT(1));
	switch_run(&sw, 2, false);
	switch_run(&sw, 2, true);
	for (unsigned int vport = 1; vport < VPORTS; vport++) {
		assert_int_equal(from_vport(0, 1), AT_VPORT(vport));
		assert_int_equal(rte_flow_destroy(ID(vport), flows[vport], NULL), 0);
		/* A start waits for software steering's writes. */
		switch_run(&sw, vport, false);
		switch_run(&sw, vport, true);
	}
	assert_int_equal(from_vport(0, 1), AT_PORT(0));
	switch_close(&sw);
}

TEST(templates_take_ports_from_each_rule)
{
	const struct rte_flow_action *masks = ACTIONS(DO(COUNT), DO(REPRESENTED_PORT));
	struct steer_table tables[2];
	struct rte_flow *flow;

	switch_open(&sw, "");
	flow = steer_template_rule(sw.ports, TRANSFER(), PATTERN(FROM_VPORT(ID(1)), ANY(ETH)),
				   ACTIONS(DO(COUNT), TO_VPORT(ID(2))), masks, &tables[0], NULL);
	assert_non_null(flow);
	assert_int_equal(from_vport(1, 1), AT_VPORT(2));
	assert_int_equal(from_vport(3, 1), AT_PORT(3));
	assert_int_equal(steer_count(sw.ports, flow, false).hits, 1);

	/* With no port in its pattern, a template is for all. */
	assert_non_null(steer_template_rule(sw.ports, TRANSFER(.priority = 1), UDP_PATTERN(7),
					    ACTIONS(TO_VPORT(ID(1))), ACTIONS(TO_VPORT(UINT16_MAX)),
					    &tables[1], NULL));
	assert_int_equal(from_vport(0, 7), AT_VPORT(1));
	assert_int_equal(from_vport(3, 7), AT_VPORT(1));
	switch_close(&sw);
}

TEST(an_indirect_count_serves_transfer_and_ingress_rules)
{
	const struct rte_flow_indir_action_conf conf = { .transfer = 1 };
	struct rte_flow_query_count count = { 0 };
	struct rte_flow_action_handle *handle;

	switch_open(&sw, "");
	handle = rte_flow_action_handle_create(ID(0), &conf, ACTIONS(DO(COUNT)), NULL);
	steer_rule(sw.ports, TRANSFER(), PATTERN(FROM_VPORT(ID(1))),
		   ACTIONS(INDIRECT(handle), TO_VPORT(ID(0))));
	steer_rule(sw.ports, ATTR(), ALL, ACTIONS(INDIRECT(handle), DO(DROP)));
	assert_refused(1, TRANSFER(), ALL, ACTIONS(INDIRECT(handle), DO(DROP)), "no such indirect");
	assert_int_equal(from_vport(1, 1), AT_VPORT(0));
	assert_int_equal(from_vport(0, 1), NOWHERE);
	assert_int_equal(from_vport(2, 1), AT_PORT(2));
	assert_int_equal(rte_flow_action_handle_query(ID(0), handle, &count, NULL), 0);
	assert_int_equal(count.hits, 2);
	switch_close(&sw);
}

TEST(a_transfer_rule_ages_on_its_own_port)
{
	struct rte_flow *flows[VPORTS];
	void *aged[VPORTS] = { NULL };

	switch_open(&sw, "");
	for (unsigned int vport = 1; vport < VPORTS; vport++)
		flows[vport] = steer_rule(&sw.ports[vport], TRANSFER(), ALL,
					  ACTIONS(WITH(AGE, age, .timeout = 1), TO_VPORT(ID(0))));
	for (unsigned int vport = 1; vport < VPORTS; vport++) {
		while (!rte_flow_get_aged_flows(ID(vport), NULL, 0, NULL))
			rte_delay_us_sleep(10000);
		assert_int_equal(rte_flow_get_aged_flows(ID(vport), aged, VPORTS, NULL), 1);
		assert_ptr_equal(aged[0], flows[vport]);
	}
	assert_int_equal(rte_flow_get_aged_flows(ID(0), NULL, 0, NULL), 0);
	switch_close(&sw);
}

TEST(egress_rules_and_groups_belong_to_one_port)
{
	switch_open(&sw, "");
	steer_rule(&sw.ports[1], EGRESS(), ALL, ACTIONS(WITH(SET_MAC_SRC, set_mac, { 2, 9 })));
	for (unsigned int vport = 1; vport < 3; vport++)
		steer_rule(&sw.ports[vport], ATTR(), ALL, ACTIONS(JUMP(1)));
	steer_rule(&sw.ports[1], ATTR(.group = 1), ALL, ACTIONS(QUEUE(0)));
	assert_int_equal(from_vport(1, 1), AT_PORT(1));
	assert_int_equal(from_vport(2, 1), NOWHERE);
	assert_int_equal(from_vport(3, 1), AT_PORT(3));
	for (unsigned int vport = 0; vport < VPORTS; vport++) {
		assert_int_equal(switch_send(&sw, vport, 0, &frame), AT_VPORT(vport));
		assert_int_equal(sw.got.bytes[7], vport == 1 ? 9 : frame.bytes[7]);
	}
	switch_close(&sw);
}

TEST(a_tag_lasts_through_a_jump_and_into_the_ports_rules)
{
	const struct rte_flow_item_tag tag = { 5, 1 };
	const struct rte_flow_item *tagged = PATTERN({ RTE_FLOW_ITEM_TYPE_TAG, &tag, NULL, NULL });

	switch_open(&sw, "");
	steer_rule(&sw.ports[1], TRANSFER(), UDP_PATTERN(7),
		   ACTIONS(WITH(SET_TAG, set_tag, 5, UINT32_MAX, 1), JUMP(1)));
	steer_rule(&sw.ports[1], TRANSFER(.group = 1), tagged, ACTIONS(TO_PORT(ID(2))));
	assert_int_equal(from_vport(1, 7), AT_PORT(2));
	steer_rule(&sw.ports[2], ATTR(.group = 1), tagged, ACTIONS(DO(DROP)));
	steer_rule(&sw.ports[2], ATTR(.group = 1, .priority = 1), ALL, ACTIONS(QUEUE(0)));
	steer_rule(&sw.ports[2], ATTR(), ALL, ACTIONS(JUMP(1)));
	assert_int_equal(from_vport(1, 7), NOWHERE);
	assert_int_equal(from_vport(2, 7), AT_PORT(2));
	switch_close(&sw);
}

TEST(one_rule_moves_a_frame_into_another_tunnel)
{
	static struct test_frame other;

	test_frame_build(FRAME(.tunnel = TEST_VXLAN, .tunnel_id = 5, .length = 200), &frame);
	test_frame_build(FRAME(.tunnel = TEST_VXLAN, .tunnel_id = 6, .length = 200), &other);
	switch_open(&sw, "");
	steer_rule(sw.ports, TRANSFER(), PATTERN(TO_VXLAN),
		   ACTIONS(DO(VXLAN_DECAP),
			   WITH(RAW_ENCAP, raw_encap, other.bytes, .size = VXLAN_BYTES),
			   TO_VPORT(ID(1))));
	assert_int_equal(switch_inject(&sw, 0, &frame), AT_VPORT(1));
	assert_int_equal(sw.got.length, other.length);
	assert_memory_equal(sw.got.bytes + VXLAN_BYTES - 8, other.bytes + VXLAN_BYTES - 8,
			    other.length - VXLAN_BYTES + 8);
	switch_close(&sw);
}

static pthread_barrier_t ready;

static void *close_port(void *port)
{
	pthread_barrier_wait(&ready);
	return rte_eth_dev_close(((struct test_port *)port)->id) ? NULL : port;
}

/* Whichever comes last frees what they share. ThreadSanitizer runs this too. */
TEST(ports_close_at_once_in_threads_of_their_own)
{
	pthread_t threads[VPORTS];
	void *closed;

	switch_open(&sw, "");
	pthread_barrier_init(&ready, NULL, VPORTS);
	for (unsigned int vport = 0; vport < VPORTS; vport++)
		switch_run(&sw, vport, false);
	for (unsigned int vport = 0; vport < VPORTS; vport++)
		assert_int_equal(
			pthread_create(&threads[vport], NULL, close_port, &sw.ports[vport]), 0);
	for (unsigned int vport = 0; vport < VPORTS; vport++) {
		assert_int_equal(pthread_join(threads[vport], &closed), 0);
		assert_non_null(closed);
		sw.open[vport] = false;
	}
	pthread_barrier_destroy(&ready);
	switch_close(&sw);
}

MLXK_TEST_SUITE(switch_threads_autotest,
		cmocka_unit_test(ports_close_at_once_in_threads_of_their_own))

MLXK_TEST_SUITE(transfer_autotest, cmocka_unit_test(a_refusal_names_its_reason),
		cmocka_unit_test(the_proxy_is_the_uplink_while_that_is_open),
		cmocka_unit_test(dv_esw_en_0_forwards_without_software_steering_or_transfer_rules),
		cmocka_unit_test(fdb_def_rule_en_0_leaves_a_vport_to_the_kernels_rules),
		cmocka_unit_test(an_indirect_count_serves_transfer_and_ingress_rules),
		cmocka_unit_test(a_transfer_rule_ages_on_its_own_port),
		cmocka_unit_test(egress_rules_and_groups_belong_to_one_port),
		cmocka_unit_test(a_tag_lasts_through_a_jump_and_into_the_ports_rules),
		cmocka_unit_test(one_rule_moves_a_frame_into_another_tunnel))

/* These also run where software steering's writes come late: each call must wait for its own. */
MLXK_TEST_SUITE(transfer_life_autotest,
		cmocka_unit_test(a_rule_does_not_follow_the_id_of_a_closed_port),
		cmocka_unit_test(the_oldest_duplicate_acts_again_once_its_port_restarts),
		cmocka_unit_test(templates_take_ports_from_each_rule))

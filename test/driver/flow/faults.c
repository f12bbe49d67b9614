/* SPDX-License-Identifier: BSD-3-Clause */
/* Each rdma-core call of a change fails in its turn, through a stand-in for the glue. */

#include <malloc.h>

#include "drivers/net/port.h"
#include "test/driver/flow/rig.h"

#define PROBES 8

static struct test_port port;
static const struct mlxk_glue *real;
static unsigned int countdown;
static bool crowded;
static struct rte_flow *older_duplicate;

static bool fails(void)
{
	return countdown && !--countdown;
}

#define FAILING(entry, parameters, arguments)                        \
	static int failing_##entry parameters                        \
	{                                                            \
		return fails() ? -EIO : real->mlx5->entry arguments; \
	}

/* clang-format off */
FAILING(matcher_create_in, (struct ibv_context *context, enum mlxk_glue_domain_type type,
			    uint16_t priority, uint8_t criteria, const void *mask, size_t bytes,
			    struct mlx5dv_flow_matcher **matcher),
	(context, type, priority, criteria, mask, bytes, matcher))
FAILING(matcher_destroy, (struct mlx5dv_flow_matcher *matcher), (matcher))
FAILING(flow_create, (struct mlx5dv_flow_matcher *matcher, const void *value, size_t bytes,
		      const struct mlxk_glue_actions *actions, struct ibv_flow **flow),
	(matcher, value, bytes, actions, flow))
FAILING(devx_create, (struct ibv_context *context, const void *in, size_t in_bytes, void *out,
		      size_t out_bytes, struct mlx5dv_devx_obj **object),
	(context, in, in_bytes, out, out_bytes, object))
FAILING(devx_modify, (struct mlx5dv_devx_obj *object, const void *in, size_t in_bytes, void *out,
		      size_t out_bytes),
	(object, in, in_bytes, out, out_bytes))
FAILING(dr_domain_sync, (struct mlx5dv_dr_domain *domain), (domain))
FAILING(dr_table_create, (struct mlx5dv_dr_domain *domain, uint32_t level,
			  struct mlx5dv_dr_table **table), (domain, level, table))
FAILING(dr_matcher_create, (struct mlx5dv_dr_table *table, uint16_t priority, uint8_t criteria,
			    const void *mask, size_t bytes, struct mlx5dv_dr_matcher **matcher),
	(table, priority, criteria, mask, bytes, matcher))
FAILING(dr_action_create, (const struct mlxk_glue_dr_action *attr, struct mlx5dv_dr_action **action),
	(attr, action))
FAILING(dr_rule_create, (struct mlx5dv_dr_matcher *matcher, const void *value, size_t bytes,
			 struct mlx5dv_dr_action **actions, size_t count, struct mlx5dv_dr_rule **rule),
	(matcher, value, bytes, actions, count, rule))
FAILING(dr_rule_destroy, (struct mlx5dv_dr_rule *rule), (rule))
FAILING(devx_destroy, (struct mlx5dv_devx_obj *object), (object))
/* clang-format on */

static int failing_flow_destroy(struct ibv_flow *flow)
{
	return fails() ? -EIO : real->flow_destroy(flow);
}

/* Software steering has no priority left between these, so one more makes it renew matchers. */
static void crowd_priorities(void)
{
	for (uint32_t i = 0; i < 32; i++)
		steer_rule(
			&port,
			ATTR(.group = 2, .priority = 100000 * (1 + (i % 2 ? 64 - i / 2 : i / 2))),
			UDP_PATTERN(i == 30 ? 56 :
				    i == 31 ? 57 :
					      58),
			ACTIONS(MARK(i), QUEUE(3)));
	steer_rule(&port, ATTR(.priority = 2),
		   PATTERN(ANY(IPV4), ITEM(UDP, udp, hdr.dst_port, RTE_BE16(56), RTE_BE16(0xfffe))),
		   ACTIONS(JUMP(2)));
}

static void open_port(void)
{
	static struct mlxk_glue_mlx5 mlx5;
	static struct mlxk_glue glue;
	struct mlxk_device *dev;

	steer_open(&port, RSS_PLAIN_TYPES);
	older_duplicate =
		steer_rule(&port, ATTR(.priority = 1), UDP_PATTERN(53), ACTIONS(MARK(1), QUEUE(1)));
	steer_rule(&port, ATTR(.priority = 1), UDP_PATTERN(53), ACTIONS(MARK(2), QUEUE(2)));
	/* A table so small that a priority between these two finds no room. */
	mlxk_port_of(&rte_eth_devices[port.id])->caps.flow.log_max_table_size = 6;
	steer_rule(&port, ATTR(.group = 1), UDP_PATTERN(55), ACTIONS(MARK(3), QUEUE(3)));
	steer_rule(&port, ATTR(.group = 1, .priority = 2), UDP_PATTERN(54),
		   ACTIONS(MARK(3), QUEUE(3)));
	steer_rule(&port, ATTR(.priority = 1), UDP_PATTERN(54), ACTIONS(JUMP(1)));
	mlxk_port_of(&rte_eth_devices[port.id])->caps.flow.log_max_table_size = 16;
	if (crowded)
		crowd_priorities();
	dev = mlxk_port_of(&rte_eth_devices[port.id])->dev;
	real = dev->glue;
	glue = *real;
	mlx5 = *real->mlx5;
	glue.mlx5 = &mlx5;
	mlx5.matcher_create_in = failing_matcher_create_in;
	mlx5.matcher_destroy = failing_matcher_destroy;
	mlx5.flow_create = failing_flow_create;
	glue.flow_destroy = failing_flow_destroy;
	mlx5.devx_create = failing_devx_create;
	mlx5.devx_modify = failing_devx_modify;
	mlx5.devx_destroy = failing_devx_destroy;
	mlx5.dr_domain_sync = failing_dr_domain_sync;
	mlx5.dr_table_create = failing_dr_table_create;
	mlx5.dr_matcher_create = failing_dr_matcher_create;
	mlx5.dr_action_create = failing_dr_action_create;
	mlx5.dr_rule_create = failing_dr_rule_create;
	mlx5.dr_rule_destroy = failing_dr_rule_destroy;
	dev->glue = &glue;
}

struct behaviour {
	struct fate fates[PROBES];
};

static struct behaviour observe(void)
{
	const struct test_spec probes[PROBES] = {
		{ .destination = OWN_MAC,
		  .ip.source = { 1, 2, 3, 4 },
		  .source_port = 5,
		  .l4 = TEST_TCP },
		{ .destination = OWN_MAC, .ip.source = { 6 }, .ip.l3 = TEST_IPV6, .vlan_tci = 9 },
		{ .destination = GROUP_MAC(5), .ip.source = { 7 } },
		{ .destination = BROADCAST, .ip.source = { 8 }, .source_port = 9 },
		{ .destination_port = 53 },
		{ .destination_port = 54 },
		{ .destination_port = 56 },
		{ .destination_port = 57 },
	};
	struct behaviour behaviour;

	for (int i = 0; i < PROBES; i++)
		behaviour.fates[i] = steer_fate(&port, &probes[i]);
	return behaviour;
}

/* Whichever call fails, the change is made whole or not at all, and close finds nothing lost. */
static void sweep(int (*change)(void))
{
	struct behaviour before, after, now;
	bool faulted = true;

	mallopt(M_MMAP_THRESHOLD, 1 << 20); /* Or rdma-core's large blocks are cleared each time. */
	open_port();
	before = observe();
	assert_int_equal(change(), 0);
	after = observe();
	assert_memory_not_equal(&before, &after, sizeof(before));
	test_port_close(&port);
	for (unsigned int nth = 1; faulted; nth++) {
		int err;

		open_port();
		test_log_begin();
		countdown = nth;
		err = change();
		faulted = !countdown;
		countdown = 0;
		assert_int_equal(strstr(test_log_end(), "mlxk:") != NULL, faulted);
		assert_true(faulted || nth > 1);
		now = observe();
		assert_memory_equal(&now, err ? &before : &after, sizeof(now));
		if (err) {
			assert_int_equal(change(), 0);
			now = observe();
			assert_memory_equal(&now, &after, sizeof(now));
		}
		test_port_close(&port);
	}
}

static int go_promiscuous(void)
{
	return rte_eth_promiscuous_enable(port.id);
}

static int change_hash(void)
{
	return rte_eth_dev_rss_hash_update(port.id,
					   &(struct rte_eth_rss_conf){ .rss_hf = RTE_ETH_RSS_IP });
}

static int change_reta(void)
{
	struct rte_eth_rss_reta_entry64 table = { .mask = 1, .reta = { 3 } };

	return rte_eth_dev_rss_reta_update(port.id, &table, 1);
}

static int add_rss_rule(void)
{
	return !rte_flow_create(port.id, ATTR(), PATTERN(ANY(ETH)),
				ACTIONS(DO(COUNT), MARK(4), RSS(ALL_QUEUES)), NULL);
}

static int add_multicast_rule(void)
{
	return !rte_flow_create(port.id, ATTR(), PATTERN(TO_MAC(BROADCAST)), ACTIONS(DO(DROP)),
				NULL);
}

static int destroy_duplicate(void)
{
	return rte_flow_destroy(port.id, older_duplicate, NULL);
}

static int flush(void)
{
	return rte_flow_flush(port.id, NULL);
}

static int outgrow_a_table(void)
{
	return !rte_flow_create(port.id, ATTR(.group = 1, .priority = 1), UDP_PATTERN(54),
				ACTIONS(DO(DROP)), NULL);
}

static int add_between_priorities(void)
{
	return !rte_flow_create(port.id, ATTR(.group = 2, .priority = 100000 * 32),
				PATTERN(ANY(ETH)), ACTIONS(DO(DROP)), NULL);
}

TEST(a_change_of_filters_or_rss_is_whole_or_undone)
{
	sweep(go_promiscuous);
	sweep(change_hash);
	sweep(change_reta);
}

TEST(a_change_of_rules_is_whole_or_undone)
{
	sweep(add_rss_rule);
	sweep(destroy_duplicate);
	sweep(flush);
}

TEST(a_move_to_another_table_is_whole_or_undone)
{
	sweep(add_multicast_rule);
	sweep(outgrow_a_table);
	crowded = true;
	sweep(add_between_priorities);
	crowded = false;
}

static void add_duplicate(uint32_t mark)
{
	steer_rule(&port, ATTR(), UDP_PATTERN(53), ACTIONS(MARK(mark), QUEUE(1)));
}

TEST(the_oldest_duplicate_acts_however_far_a_move_has_come)
{
	steer_open(&port, 0);
	for (uint64_t nth = 1, due = 0; !due; nth++) {
		add_duplicate(1);
		add_duplicate(2);
		assert_int_equal(mlxk_sim_fault("cmd", nth), 0);
		rte_flow_create(port.id, ATTR(.priority = 4), UDP_PATTERN(54), ACTIONS(QUEUE(2)),
				NULL);
		due = mlxk_sim_fault("cmd", 0);
		assert_mark(&port, 1, .destination_port = 53);
		add_duplicate(3);
		assert_mark(&port, 1, .destination_port = 53);
		steer_rule(&port, ATTR(.priority = 4), UDP_PATTERN(54), ACTIONS(QUEUE(2)));
		assert_mark(&port, 1, .destination_port = 53);
		assert_int_equal(rte_flow_flush(port.id, NULL), 0);
	}
	test_port_close(&port);
}

MLXK_TEST_SUITE(steering_faults_autotest,
		cmocka_unit_test(the_oldest_duplicate_acts_however_far_a_move_has_come),
		cmocka_unit_test(a_change_of_filters_or_rss_is_whole_or_undone),
		cmocka_unit_test(a_change_of_rules_is_whole_or_undone),
		cmocka_unit_test(a_move_to_another_table_is_whole_or_undone))

TEST(start_fails_alike_each_time)
{
	const struct test_setup setup = { .rx_queues = 2, .rss_types = RSS_PLAIN_TYPES };

	for (int isolated = 0; isolated < 2; isolated++) {
		int err;

		test_port_probe(&port, &setup);
		assert_int_equal(rte_flow_isolate(port.id, isolated, NULL), 0);
		test_port_configure(&port, &setup);
		steer_rule(&port, ATTR(), UDP_PATTERN(53), ACTIONS(DO(COUNT), QUEUE(1)));
		err = rte_eth_dev_start(port.id);
		assert_true(err < 0);
		assert_int_equal(rte_eth_dev_start(port.id), err);
		assert_int_equal(steer_objects(&port, "root_rule") + steer_objects(&port, "tir"),
				 0);
		test_port_close(&port);
	}
}

MLXK_TEST_SUITE(refused_queue_autotest, cmocka_unit_test(start_fails_alike_each_time))

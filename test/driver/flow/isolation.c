/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Sends from every vport and every Tx queue of an e-switch, while rules, modes and ports come and
 * go at random. A plain walk over the rules says where each frame must end, and what each counts.
 */

#include <stdlib.h>

#include "test/driver/flow/switch.h"
#include "test/support/random.h"

#define STEPS 1200
#define RULES 24 /* A rule's index is its priority. */
#define UDP_PORTS 3

enum source {
	IMPLIED,
	A_VPORT,
	A_PORT_ID,
	A_PORTS_QUEUES,
	ALL_QUEUES_OF_ALL,
	ANYWHERE,
	SOURCES,
};

enum target {
	DROP,
	NEXT_GROUP,
	VPORT,
	PORT_ID,
	PORT,
	TARGETS,
};

static struct rule {
	struct rte_flow *flow;
	bool transfer, orphaned;
	unsigned int owner, from, to, group;
	enum source source;
	enum target target;
	uint16_t udp_port; /* 0: any frame. */
	uint64_t hits;
} rules[RULES];

struct probe {
	unsigned int vport;
	bool sent, broadcast;
	uint16_t udp_port;
};

static struct test_switch sw;
static bool promiscuous[VPORTS], isolated[VPORTS];
static uint64_t seed, ends[NOWHERE + 1], orphans;

static uint32_t below(uint32_t limit)
{
	return test_random_in(&seed, 0, limit - 1);
}

static unsigned int any_open(void)
{
	unsigned int vport;

	do
		vport = below(VPORTS);
	while (!sw.open[vport]);
	return vport;
}

static bool names_source(const struct rule *rule)
{
	return rule->transfer && rule->source < ALL_QUEUES_OF_ALL;
}

static bool matches(const struct rule *rule, const struct probe *probe)
{
	if (!rule->flow || rule->orphaned || !sw.started[rule->owner] ||
	    (rule->udp_port && rule->udp_port != probe->udp_port))
		return false;
	if (!names_source(rule))
		return !rule->transfer || rule->source == ANYWHERE || probe->sent;
	return sw.started[rule->from] && rule->from == probe->vport &&
	       probe->sent == (rule->source == A_PORTS_QUEUES);
}

static int receive(unsigned int vport, const struct probe *probe)
{
	for (struct rule *rule = rules; rule < rules + RULES; rule++) {
		if (rule->transfer || rule->owner != vport || !matches(rule, probe))
			continue;
		rule->hits++;
		return rule->target == DROP ? NOWHERE : AT_PORT(vport);
	}
	return sw.started[vport] && !isolated[vport] && (promiscuous[vport] || probe->broadcast) ?
		       AT_PORT(vport) :
		       AT_KERNEL;
}

static int transfer(const struct probe *probe, unsigned int group)
{
	for (struct rule *rule = rules; rule < rules + RULES; rule++) {
		if (!rule->transfer || rule->group != group || !matches(rule, probe))
			continue;
		rule->hits++;
		if (rule->target == NEXT_GROUP)
			return transfer(probe, group + 1);
		if (rule->target == PORT)
			return receive(rule->to, probe);
		/* No frame returns to the wire that it came from. */
		if (rule->target == DROP || (!rule->to && !probe->vport && !probe->sent))
			return NOWHERE;
		return AT_VPORT(rule->to);
	}
	if (probe->sent)
		return group ? AT_KERNEL : (int)AT_VPORT(probe->vport);
	return receive(probe->vport, probe);
}

static void send_probe(unsigned int vport, bool sent)
{
	const struct probe probe = { vport, sent, below(2), 1 + below(UDP_PORTS) };
	const int wanted = sw.started[vport] ? transfer(&probe, 0) : AT_KERNEL;
	static struct test_frame frame;
	int end;

	test_frame_build(FRAME(.destination = probe.broadcast ? BROADCAST : MAC(6, 0, 0, 0, 0, 1),
			       .destination_port = probe.udp_port,
			       .payload_seed = test_random(&seed)),
			 &frame);
	end = sent ? switch_send(&sw, vport, below(SWITCH_TX_QUEUES), &frame) :
		     switch_inject(&sw, vport, &frame);
	if (end != wanted)
		fail_msg("a frame from %s %u ended at %d, not at %d", sent ? "port" : "vport",
			 vport, end, wanted);
	if (end < AT_KERNEL) {
		assert_int_equal(sw.got.length, frame.length);
		assert_memory_equal(sw.got.bytes, frame.bytes, frame.length);
	}
	ends[end]++;
}

static void check_count(const struct rule *rule)
{
	if (rule->flow)
		assert_int_equal(steer_count(&sw.ports[rule->owner], rule->flow, false).hits,
				 rule->hits);
}

static void create(struct rule *rule)
{
	const uint16_t from = sw.ports[rule->from].id, to = sw.ports[rule->to].id;
	const struct rte_flow_attr attr = { rule->group, rule - rules, .ingress = !rule->transfer,
					    .transfer = rule->transfer };
	const struct rte_flow_item sources[SOURCES] = {
		ANY(VOID),
		FROM_VPORT(from),
		ITEM(PORT_ID, port_id, id, from, UINT32_MAX),
		FROM_PORT(from),
		ANY(PORT_REPRESENTOR),
		ANY(REPRESENTED_PORT)
	};
	const struct rte_flow_action targets[TARGETS] = { DO(DROP), JUMP(1), TO_VPORT(to),
							  WITH(PORT_ID, port_id, .id = to),
							  TO_PORT(to) },
				     queue = QUEUE(0);
	const struct rte_flow_item source = sources[rule->source];
	/* Any other representor is reached by rewriting the port metadata. */
	const bool refused = getenv("MLXK_TEST_OWN_REPRESENTOR") && rule->transfer &&
			     rule->target == PORT &&
			     (rule->source >= A_PORTS_QUEUES || rule->from != rule->to);
	struct rte_flow_error error = { 0 };

	rule->flow = rte_flow_create(
		sw.ports[rule->owner].id, &attr,
		rule->udp_port ? PATTERN(source, ANY(ETH), ANY(IPV4), TO_UDP_PORT(rule->udp_port)) :
				 PATTERN(source),
		ACTIONS(DO(COUNT),
			rule->transfer || rule->target == DROP ? targets[rule->target] : queue),
		&error);
	if (!rule->flow != refused)
		fail_msg("%s", error.message ?: "the rule was not refused");
}

static void replace_rule(struct rule *rule)
{
	check_count(rule);
	if (rule->flow)
		assert_int_equal(rte_flow_destroy(sw.ports[rule->owner].id, rule->flow, NULL), 0);
	*rule = (struct rule){ .transfer = below(4), .owner = any_open(), .to = any_open() };
	rule->udp_port = below(8) ? 1 + below(UDP_PORTS) : 0;
	rule->source = rule->transfer ? below(SOURCES) : IMPLIED;
	rule->from = rule->source == IMPLIED ? rule->owner : any_open();
	rule->target = below(TARGETS);
	rule->group = rule->transfer && rule->target != NEXT_GROUP && !below(3);
	if (below(4))
		create(rule);
}

static void forget_rules(unsigned int vport, bool closes)
{
	for (struct rule *rule = rules; rule < rules + RULES; rule++) {
		if (rule->owner == vport) {
			check_count(rule);
			rule->flow = NULL;
		} else if (closes && rule->flow && rule->transfer) {
			rule->orphaned |= (names_source(rule) && rule->from == vport) ||
					  (rule->target >= VPORT && rule->to == vport);
			orphans += rule->orphaned;
		}
	}
}

/* One port stays, since the switch of a closed device takes no frames. */
static void close_or_add(unsigned int vport)
{
	unsigned int open = 0;

	for (unsigned int i = 0; i < VPORTS; i++) {
		open += sw.open[i];
		promiscuous[i] |= !sw.open[i];
		isolated[i] &= sw.open[i];
	}
	if (!sw.open[vport]) {
		switch_add(&sw, vport);
		switch_run(&sw, vport, true);
	} else if (open > 1 && !below(2)) {
		forget_rules(vport, true);
		switch_remove(&sw, vport);
	}
}

static void change(void)
{
	const unsigned int vport = any_open(), choice = below(20);
	const uint16_t id = sw.ports[vport].id;

	if (choice < 2) {
		close_or_add(below(VPORTS));
	} else if (choice < 6) {
		switch_run(&sw, vport, below(4));
	} else if (choice < 8) {
		promiscuous[vport] = below(2);
		assert_int_equal(promiscuous[vport] ? rte_eth_promiscuous_enable(id) :
						      rte_eth_promiscuous_disable(id),
				 0);
	} else if (choice == 8) {
		isolated[vport] = !below(3);
		assert_int_equal(rte_flow_isolate(id, isolated[vport], NULL), 0);
	} else if (choice == 9 && !below(3)) {
		forget_rules(vport, false);
		assert_int_equal(rte_flow_flush(id, NULL), 0);
	} else {
		replace_rule(&rules[below(RULES)]);
	}
}

static void walk(bool with_default_rule)
{
	const char *chosen = getenv("MLXK_TEST_SEED");

	seed = (chosen ? strtoull(chosen, NULL, 0) : 1) * 2 + with_default_rule;
	memset(rules, 0, sizeof(rules));
	memset(ends, 0, sizeof(ends));
	memset(promiscuous, true, sizeof(promiscuous));
	memset(isolated, false, sizeof(isolated));
	orphans = 0;
	switch_open(&sw, with_default_rule ? "" : ",fdb_def_rule_en=0");
	for (unsigned int step = 0; step < STEPS; step++) {
		change();
		for (unsigned int vport = 0; vport < VPORTS; vport++) {
			send_probe(vport, false);
			if (sw.started[vport])
				send_probe(vport, true);
		}
	}
	for (unsigned int i = 0; i < RULES; i++)
		check_count(&rules[i]);
	switch_close(&sw);
	for (unsigned int end = 0; end <= NOWHERE; end++)
		assert_true(ends[end] > 10);
	assert_true(orphans > 10);
}

TEST(every_frame_ends_where_the_rules_say)
{
	walk(true);
}

TEST(every_frame_ends_where_the_rules_say_without_the_default_rule)
{
	walk(false);
}

MLXK_TEST_SUITE(isolation_autotest, cmocka_unit_test(every_frame_ends_where_the_rules_say),
		cmocka_unit_test(every_frame_ends_where_the_rules_say_without_the_default_rule))

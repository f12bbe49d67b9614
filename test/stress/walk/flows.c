/* SPDX-License-Identifier: BSD-3-Clause */
/* The steps that make and destroy flow rules, and what those do with a frame. */

#include "drivers/net/port.h"
#include "test/stress/walk/walk.h"

#define MAX_RULES 24
#define GROUPS 3
#define PRIORITIES 6

/*
 * It matches a UDP port, and at an odd priority an address too. So two rules of one priority have
 * equal matches or no frame in common, and their order is never ambiguous.
 */
struct rule {
	struct rte_flow *handle;
	struct steer_table table; /* Empty unless templates have made the rule. */
	struct rte_flow_attr attr;
	struct rte_ether_addr address;
	uint16_t udp_port;
	enum rte_flow_action_type fate;
	uint32_t jump;
	uint16_t queues[WALK_QUEUES], queue_count;
	uint64_t types;
	int mark;
	bool counts, ages, tags; /* A tag is an edit that leaves the frame as it is. */
	uint64_t hits;
};

static struct rule rules[MAX_RULES]; /* Oldest first. */
static unsigned int rule_count;
static uint8_t rss_key[RSS_KEY_BYTES];
static bool has_queue;

/* Software steering waits for a stalled adapter, so a port has either stalls or more tables. */
static bool root_only;

bool walk_flows_allow_stalls(void)
{
	return root_only;
}

void walk_flows_reset(void)
{
	root_only = walk.stalled || ONE_IN(2);
	rule_count = 0;
	has_queue = false;
	test_random_fill(&walk.random, rss_key, sizeof(rss_key));
}

void walk_configure_flow_queue(void)
{
	has_queue = has_queue || ATTEMPT(true, steer_configure_queue(&walk.port));
}

unsigned int walk_flow_count(void)
{
	return rule_count;
}

static bool fits(const struct rule *rule, uint16_t queues)
{
	for (unsigned int i = 0; i < rule->queue_count; i++)
		if (rule->queues[i] >= queues)
			return false;
	return true;
}

bool walk_flows_fit(uint16_t queues)
{
	for (unsigned int i = 0; i < rule_count; i++)
		if (!fits(&rules[i], queues))
			return false;
	return true;
}

static bool has_software_steering(void)
{
	return mlxk_port_of(&rte_eth_devices[walk.port.id])->caps.flow.software_steering;
}

static struct rule any_rule(void)
{
	struct rule rule = { .attr.ingress = 1, .address = walk_any_address() };

	rule.attr.group = ONE_IN(2) ? 0 : PICK(1, GROUPS - 1);
	rule.attr.priority = PICK(0, ONE_IN(4) ? PRIORITIES - 1 : 2);
	rule.udp_port = WALK_FIRST_UDP_PORT + PICK(0, WALK_UDP_PORTS - 1);
	rule.fate = ONE_OF(RTE_FLOW_ACTION_TYPE_QUEUE, RTE_FLOW_ACTION_TYPE_RSS,
			   RTE_FLOW_ACTION_TYPE_JUMP, RTE_FLOW_ACTION_TYPE_DROP);
	rule.jump = PICK(1, GROUPS - 1);
	if (rule.fate == RTE_FLOW_ACTION_TYPE_RSS)
		rule.types = ONE_OF(RTE_ETH_RSS_IP, RSS_PLAIN_TYPES);
	rule.queue_count =
		rule.types ? PICK(1, WALK_QUEUES) : rule.fate == RTE_FLOW_ACTION_TYPE_QUEUE;
	for (unsigned int i = 0; i < rule.queue_count; i++)
		rule.queues[i] = PICK(0, walk.rx_count - (walk.rx_count && !ONE_IN(16)));
	rule.mark = ONE_IN(2) ? UNMARKED : (int)PICK(0, 0xfffffd);
	rule.counts = ONE_IN(2);
	rule.ages = rule.counts && ONE_IN(4);
	rule.tags = ONE_IN(8);
	if (ONE_IN(16)) { /* It lets every frame pass. */
		rule = (struct rule){ .attr = rule.attr,
				      .udp_port = rule.udp_port,
				      .tags = ONE_IN(2) };
		rule.attr.ingress = 0;
		rule.attr.egress = 1;
		rule.fate = RTE_FLOW_ACTION_TYPE_VOID;
		rule.mark = UNMARKED;
	}
	if (root_only && has_software_steering()) {
		rule.attr =
			(struct rte_flow_attr){ .priority = rule.attr.priority & 2, .ingress = 1 };
		rule.fate = rule.queue_count ? rule.fate : RTE_FLOW_ACTION_TYPE_DROP;
		rule.tags = false;
	}
	return rule;
}

static int create(struct rule *rule, bool only_validates)
{
	const struct rte_flow_item to_address = TO_MAC(rule->address), any = ANY(ETH);
	const struct rte_flow_item pattern[] = { rule->attr.priority % 2 ? to_address : any,
						 ANY(IPV4), TO_UDP_PORT(rule->udp_port), ANY(END) };
	const struct rte_flow_action fates[] = {
		QUEUE(rule->queues[0]),
		RSS(.types = rule->types, .key = rss_key, .key_len = sizeof(rss_key),
		    .queue = rule->queues, .queue_num = rule->queue_count),
		JUMP(rule->jump),
		DO(DROP),
	};
	struct rte_flow_action actions[] = { MARK(rule->mark),
					     DO(COUNT),
					     DO(VOID),
					     WITH(AGE, age, .timeout = 100000),
					     WITH(SET_TAG, set_tag, rule->udp_port, 0xf0f, 1),
					     DO(END) };

	if (rule->mark == UNMARKED)
		actions[0].type = RTE_FLOW_ACTION_TYPE_VOID;
	if (!rule->counts)
		actions[1].type = RTE_FLOW_ACTION_TYPE_VOID;
	if (!rule->ages)
		actions[3].type = RTE_FLOW_ACTION_TYPE_VOID;
	if (!rule->tags)
		actions[4].type = RTE_FLOW_ACTION_TYPE_VOID;
	for (size_t i = 0; i < RTE_DIM(fates); i++)
		if (fates[i].type == rule->fate)
			actions[2] = fates[i];
	if (only_validates)
		return rte_flow_validate(walk.port.id, &rule->attr, pattern, actions, NULL);
	if (has_queue && ONE_IN(3))
		rule->handle = steer_template_rule(&walk.port, &rule->attr, pattern, actions,
						   actions, &rule->table, NULL);
	else
		rule->handle = rte_flow_create(walk.port.id, &rule->attr, pattern, actions, NULL);
	return !rule->handle;
}

void walk_create_flow(void)
{
	struct rule rule = any_rule();
	bool only_validates = rule_count == MAX_RULES || ONE_IN(8);
	bool right = fits(&rule, walk.rx_count) && (!rule.tags || has_software_steering()) &&
		     (rule.fate != RTE_FLOW_ACTION_TYPE_JUMP || rule.jump > rule.attr.group);

	NOTE("  group %u, priority %u, UDP port %u, action %d", rule.attr.group, rule.attr.priority,
	     rule.udp_port, rule.fate);
	if (ATTEMPT(right, create(&rule, only_validates)) && !only_validates)
		rules[rule_count++] = rule;
}

void walk_destroy_flow(void)
{
	unsigned int i = PICK(0, rule_count);

	NOTE("  rule %u of %u", i, rule_count);
	if (ONE_IN(16)) {
		if (ATTEMPT(true, rte_flow_flush(walk.port.id, NULL)))
			while (rule_count)
				steer_table_destroy(&walk.port, &rules[--rule_count].table);
	} else if (i == rule_count) {
		ATTEMPT(false, rte_flow_destroy(walk.port.id, (struct rte_flow *)rules, NULL));
	} else if (ATTEMPT(true, rte_flow_destroy(walk.port.id, rules[i].handle, NULL))) {
		steer_table_destroy(&walk.port, &rules[i].table);
		memmove(&rules[i], &rules[i + 1], (--rule_count - i) * sizeof(*rules));
	}
	/* Only the rules keep these. */
	if (!rule_count && !walk.dead)
		assert_int_equal(steer_objects(&walk.port, "flow_counter"), 0);
}

void walk_query_flow(void)
{
	struct rte_flow_query_count count = { .reset = ONE_IN(2) };
	struct rule *rule = rule_count ? &rules[PICK(0, rule_count - 1)] : NULL;

	if (!rule || !ATTEMPT(rule->counts, rte_flow_query(walk.port.id, rule->handle,
							   ACTIONS(DO(COUNT)), &count, NULL)))
		return;
	assert_int_equal(count.hits, rule->hits);
	if (count.reset)
		rule->hits = 0;
}

static struct rule *first_match(uint32_t group, const struct test_spec *spec)
{
	struct rule *best = NULL;

	if (spec->ip.l3 != TEST_IPV4 || spec->l4 != TEST_UDP || spec->fragment)
		return NULL;
	for (struct rule *rule = rules; rule < rules + rule_count; rule++)
		if (rule->attr.ingress && rule->attr.group == group &&
		    rule->udp_port == spec->destination_port &&
		    (rule->attr.priority % 2 == 0 ||
		     rte_is_same_ether_addr(&rule->address, &spec->destination)) &&
		    (!best || rule->attr.priority < best->attr.priority))
			best = rule;
	return best;
}

struct fate walk_steer(const struct test_spec *spec)
{
	struct fate fate = { DROPPED, UNMARKED, 0 };
	struct rule *rule = first_match(0, spec);

	if (!rule)
		return walk_filter(spec);
	while (rule) {
		rule->hits++;
		/* The adapter counts a miss in a firmware table as rx_unclaimed, like a kernel
		 * frame. */
		fate.queue = rule->fate == RTE_FLOW_ACTION_TYPE_DROP || has_software_steering() ?
				     DROPPED :
				     TO_KERNEL;
		fate.mark = rule->mark == UNMARKED ? fate.mark : rule->mark;
		if (rule->queue_count) {
			fate.hash = steer_hash(spec, rule->types, rss_key, false);
			fate.queue = rule->queues[fate.hash % WALK_RETA_SIZE % rule->queue_count];
		}
		rule = rule->fate == RTE_FLOW_ACTION_TYPE_JUMP ? first_match(rule->jump, spec) :
								 NULL;
	}
	return fate;
}

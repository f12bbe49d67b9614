/* SPDX-License-Identifier: BSD-3-Clause */
/* Random sets of rules and frames. Each frame's fate must be the reference matcher's. */

#include <stdlib.h>

#include <rte_errno.h>
#include <rte_hexdump.h>

#include "test/driver/flow/reference.h"
#include "test/support/random.h"

#define SETS 3000
#define MAX_RULES 24
#define SAMPLES 6
#define FRAMES 24
#define GROUPS 4
#define RETA_SIZE 512

#define PICK(...)                                         \
	({                                                \
		const uint64_t from_[] = { __VA_ARGS__ }; \
		from_[below(RTE_DIM(from_))];             \
	})

struct rule {
	struct rte_flow *flow;
	struct rte_flow_attr attr;
	struct rte_flow_item pattern[MAX_LAYERS];
	struct rte_flow_item_ipv6 specs[MAX_LAYERS], masks[MAX_LAYERS]; /* The largest item. */
	enum rte_flow_action_type fate;
	struct rte_flow_action_rss rss;
	uint16_t queues[RIG_QUEUES];
	struct rte_flow_action_jump jump;
	int mark;
	bool counts;
	uint64_t sure_hits, possible_hits;
};

/* One frame on its way through the reference. */
struct trial {
	struct test_spec spec;
	struct dissection dissection;
	struct fate seen;
};

static struct test_port port;
static struct rule rules[MAX_RULES];
static uint8_t rss_key[RSS_KEY_BYTES];
static bool isolated;
static uint64_t seed, decided, tied, refused, made;

static uint32_t below(uint32_t limit)
{
	return test_random_in(&seed, 0, limit - 1);
}

/* Values come from small sets, so that rules overlap. */
static struct test_ip random_ip(enum test_l3 l3)
{
	return (struct test_ip){
		.l3 = l3,
		.source = { 10, below(2), 0, below(2), [15] = below(2) },
		.destination = { PICK(10, 224), 0, 0, below(2), [12] = PICK(0, 224) },
		.tos = PICK(0, 1, 0xb8),
		.option_words = !below(8),
	};
}

static struct test_spec random_frame(void)
{
	const struct rte_ether_addr addresses[] = { OWN_MAC, OWN_MAC, MAC(2, 0, 0, 0, 0, 7),
						    BROADCAST, GROUP_MAC(1) };
	struct test_spec spec = { .destination = addresses[below(RTE_DIM(addresses))] };

	spec.vlan_tci = PICK(0, 0, 5, 0xa005, 9);
	spec.outer_vlan_tci = spec.vlan_tci ? PICK(0, 0, 0, 5, 7) : 0;
	spec.tunnel = below(2) ? TEST_NO_TUNNEL : PICK(TEST_VXLAN, TEST_GRE, TEST_GENEVE);
	spec.tunnel_id = PICK(1, 0x800001);
	spec.outer = random_ip(PICK(TEST_IPV4, TEST_IPV6));
	spec.ip = random_ip(PICK(TEST_IPV4, TEST_IPV4, TEST_IPV6, TEST_IPV6, TEST_NOT_IP));
	spec.l4 = PICK(TEST_UDP, TEST_UDP, TEST_TCP, TEST_TCP, TEST_ICMP, TEST_OTHER_L4);
	spec.source_port = PICK(0, 1000);
	spec.destination_port = PICK(53, 80, 0x8050);
	spec.sequence = below(2);
	spec.tcp_flags = PICK(RTE_TCP_SYN_FLAG, RTE_TCP_ACK_FLAG);
	spec.fragment = !below(8);
	return spec;
}

/* Where the fields that can be matched are. One that is `whole` takes only those bits, all. */
static const struct field {
	enum rte_flow_item_type type;
	uint8_t at, bytes;
	uint8_t first_bits;
	bool whole;
} fields[] = {
/* clang-format off */
#define FIELD(name, at, bytes) { RTE_FLOW_ITEM_TYPE_##name, at, bytes, 0xff, false }
#define WHOLE(name, at, bytes, first_bits) { RTE_FLOW_ITEM_TYPE_##name, at, bytes, first_bits, true }
	FIELD(ETH, 0, 6), FIELD(ETH, 6, 6), WHOLE(ETH, 12, 2, 0xff),
	FIELD(VLAN, 0, 2), WHOLE(VLAN, 2, 2, 0xff),
	FIELD(IPV4, 1, 1), WHOLE(IPV4, 6, 2, 0x3f), FIELD(IPV4, 8, 1), FIELD(IPV4, 9, 1),
	FIELD(IPV4, 12, 4), FIELD(IPV4, 16, 4),
	WHOLE(IPV6, 0, 4, 0x0f), FIELD(IPV6, 1, 3), FIELD(IPV6, 6, 1), FIELD(IPV6, 7, 1),
	FIELD(IPV6, 8, 16), FIELD(IPV6, 24, 16),
	FIELD(TCP, 0, 2), FIELD(TCP, 2, 2), FIELD(TCP, 13, 1),
	FIELD(UDP, 0, 2), FIELD(UDP, 2, 2),
	FIELD(ICMP, 0, 2), FIELD(ICMP, 4, 4), FIELD(ICMP6, 0, 2),
	FIELD(VXLAN, 4, 3), WHOLE(GRE, 0, 1, 0xb0), FIELD(GRE, 2, 2), FIELD(GRE_KEY, 0, 4),
	WHOLE(GENEVE, 0, 1, 0x3f), WHOLE(GENEVE, 1, 1, 0x80), FIELD(GENEVE, 2, 2), FIELD(GENEVE, 4, 3),
	/* clang-format on */
};

static void random_mask(const struct layer *layer, uint8_t *mask)
{
	for (const struct field *field = fields; field < fields + RTE_DIM(fields); field++) {
		bool fragment_offset = field->type == RTE_FLOW_ITEM_TYPE_IPV4 && field->whole;

		if (field->type != layer->type || layer->in_fragment || below(5) ||
		    (fragment_offset && layer->header[field->at]))
			continue;
		memset(mask + field->at, 0xff, field->bytes);
		mask[field->at] = field->first_bits;
		if (!field->whole && !below(3))
			test_random_fill(&seed, mask + field->at, field->bytes);
	}
}

/* Some of the sample's headers, under random masks. Returns whether it has a tunnel. */
static bool random_pattern(struct rule *rule, const struct dissection *sample)
{
	bool with_tags = below(2), with_key = below(2), tunnel = false;
	size_t count = 0;

	for (const struct layer *layer = sample->layers; layer->type; layer++) {
		if ((layer->type == RTE_FLOW_ITEM_TYPE_VLAN && !with_tags) ||
		    (layer->type == RTE_FLOW_ITEM_TYPE_GRE_KEY && !with_key))
			continue;
		if (count && layer->type != RTE_FLOW_ITEM_TYPE_VLAN && !below(5))
			break;
		memcpy(&rule->specs[count], layer->header, layer->bytes);
		random_mask(layer, (uint8_t *)&rule->masks[count]);
		rule->pattern[count] = (struct rte_flow_item){ layer->type, &rule->specs[count],
							       NULL, &rule->masks[count] };
		count++;
		tunnel |= layer->type == RTE_FLOW_ITEM_TYPE_VXLAN ||
			  layer->type == RTE_FLOW_ITEM_TYPE_GRE ||
			  layer->type == RTE_FLOW_ITEM_TYPE_GENEVE;
	}
	return tunnel;
}

static void random_fate(struct rule *rule, bool tunnel, bool groups)
{
	rule->fate = PICK(RTE_FLOW_ACTION_TYPE_QUEUE, RTE_FLOW_ACTION_TYPE_RSS,
			  RTE_FLOW_ACTION_TYPE_RSS, RTE_FLOW_ACTION_TYPE_DROP);
	if (groups && rule->attr.group < GROUPS - 1 && below(2)) {
		rule->fate = RTE_FLOW_ACTION_TYPE_JUMP;
		rule->jump.group = test_random_in(&seed, rule->attr.group + 1, GROUPS - 1);
	}
	for (int i = 0; i < RIG_QUEUES; i++)
		rule->queues[i] = below(RIG_QUEUES);
	rule->rss = (struct rte_flow_action_rss){ .queue = rule->queues, .queue_num = 1 };
	if (rule->fate == RTE_FLOW_ACTION_TYPE_RSS) {
		rule->rss.queue_num = 1 + below(RIG_QUEUES);
		rule->rss.level = below(tunnel ? 3 : 2);
		rule->rss.types =
			PICK(RSS_PLAIN_TYPES, RTE_ETH_RSS_IP, RTE_ETH_RSS_UDP,
			     RTE_ETH_RSS_IPV6 | RTE_ETH_RSS_TCP | RTE_ETH_RSS_L3_SRC_ONLY);
	}
	rule->mark = below(4) ? (int)(rule - rules) : below(2) ? UNMARKED : FLAGGED;
	rule->counts = below(2);
}

static void create(struct rule *rule)
{
	const struct rte_flow_action_queue queue = { rule->queues[0] };
	struct rte_flow_action actions[] = {
		MARK(rule->mark), DO(COUNT), { rule->fate, NULL }, DO(END)
	};
	struct rte_flow_error error;
	int verdict;

	if (rule->mark < 0)
		actions[0].type = rule->mark == FLAGGED ? RTE_FLOW_ACTION_TYPE_FLAG :
							  RTE_FLOW_ACTION_TYPE_VOID;
	if (!rule->counts)
		actions[1].type = RTE_FLOW_ACTION_TYPE_VOID;
	actions[2].conf = rule->fate == RTE_FLOW_ACTION_TYPE_RSS  ? (const void *)&rule->rss :
			  rule->fate == RTE_FLOW_ACTION_TYPE_JUMP ? (const void *)&rule->jump :
								    &queue;
	verdict = rte_flow_validate(port.id, &rule->attr, rule->pattern, actions, &error);
	rule->flow = rte_flow_create(port.id, &rule->attr, rule->pattern, actions, &error);
	assert_int_equal(verdict, rule->flow ? 0 : -rte_errno);
	if (!rule->flow && (verdict != -ENOTSUP || !getenv("MLXK_TEST_LESSER_ADAPTER")))
		fail_msg("a rule is refused: %s", error.message);
	made += !!rule->flow;
	refused += !rule->flow;
}

static bool delivers_as_seen(const struct trial *trial, const struct rte_flow_action_rss *rss,
			     int mark)
{
	uint32_t hash = steer_hash(&trial->spec, rss->types, rss_key, rss->level == 2);

	return trial->seen.queue == rss->queue[hash % RETA_SIZE % rss->queue_num] &&
	       trial->seen.hash == hash && trial->seen.mark == mark;
}

/* A rule that names the hashed IP header hashes its addresses for any type of that IP version. */
static struct rte_flow_action_rss rss_of(const struct rule *rule)
{
	const uint64_t l4 = RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP;
	struct rte_flow_action_rss rss = rule->rss;
	bool inner = false;

	for (const struct rte_flow_item *item = rule->pattern; item->type; item++) {
		bool is_ip = item->type == RTE_FLOW_ITEM_TYPE_IPV4 ||
			     item->type == RTE_FLOW_ITEM_TYPE_IPV6;

		inner |= item->type == RTE_FLOW_ITEM_TYPE_VXLAN ||
			 item->type == RTE_FLOW_ITEM_TYPE_GRE ||
			 item->type == RTE_FLOW_ITEM_TYPE_GENEVE;
		if (is_ip && inner == (rss.level == 2) && rss.types & l4)
			rss.types |= RTE_ETH_RSS_IP;
	}
	return rss;
}

static bool misses_as_seen(const struct trial *trial, uint32_t group)
{
	const struct rte_ether_addr *to = &trial->spec.destination;
	bool wanted = rte_eth_promiscuous_get(port.id) || rte_is_broadcast_ether_addr(to) ||
		      rte_is_same_ether_addr(to, &OWN_MAC);

	/* The software adapter does not tell a miss in a firmware table from one in the root. */
	if (group)
		return trial->seen.queue < 0;
	if (isolated || !wanted)
		return trial->seen.queue == TO_KERNEL;
	return delivers_as_seen(
		trial, &(struct rte_flow_action_rss){ .types = RSS_PLAIN_TYPES, ALL_QUEUES },
		UNMARKED);
}

static size_t find_winners(const struct trial *trial, uint32_t group, struct rule **winners)
{
	size_t count = 0;

	for (struct rule *rule = rules; rule < rules + MAX_RULES; rule++) {
		if (!rule->flow || rule->attr.group != group ||
		    !reference_matches(rule->pattern, &trial->dissection))
			continue;
		if (count && rule->attr.priority < winners[0]->attr.priority)
			count = 0;
		if (!count || rule->attr.priority == winners[0]->attr.priority)
			winners[count++] = rule;
	}
	return count;
}

/* rte_flow leaves open which of several rules of one priority wins, so any of them may. */
/* NOLINTNEXTLINE(misc-no-recursion): each jump leads to a higher group. */
static bool is_allowed(const struct trial *trial, uint32_t group, int mark, bool sure)
{
	struct rule *winners[MAX_RULES];
	size_t count = find_winners(trial, group, winners);
	bool allowed = !count && misses_as_seen(trial, group);

	decided += count == 1;
	tied += count > 1;
	for (size_t i = 0; i < count; i++) {
		struct rule *rule = winners[i];
		const struct rte_flow_action_rss rss = rss_of(rule);
		int new_mark = rule->mark == UNMARKED ? mark : rule->mark;

		rule->possible_hits++;
		rule->sure_hits += sure && count == 1;
		if (rule->fate == RTE_FLOW_ACTION_TYPE_JUMP)
			allowed |=
				is_allowed(trial, rule->jump.group, new_mark, sure && count == 1);
		else if (rule->fate == RTE_FLOW_ACTION_TYPE_DROP)
			allowed |= trial->seen.queue == DROPPED;
		else
			allowed |= delivers_as_seen(trial, &rss, new_mark);
	}
	return allowed;
}

static void try_frame(const struct test_spec *spec, int set)
{
	static struct test_frame frame;
	struct trial trial = { .spec = *spec };

	test_frame_build(spec, &frame);
	reference_dissect(&frame, &trial.dissection);
	trial.seen = steer_send(&port, &frame);
	if (is_allowed(&trial, 0, UNMARKED, true))
		return;
	rte_flow_dev_dump(port.id, NULL, stderr, NULL);
	rte_hexdump(stderr, "frame", frame.bytes, frame.length);
	fail_msg("set %d: queue %d, mark %d and hash %#x are wrong", set, trial.seen.queue,
		 trial.seen.mark, trial.seen.hash);
}

static void make_rules(const struct test_spec *samples)
{
	uint32_t count = 1 + below(MAX_RULES), priorities = PICK(4, 4, 50, UINT32_MAX);
	static struct test_frame frame;
	bool groups = !below(3);

	memset(rules, 0, sizeof(rules));
	for (struct rule *rule = rules; rule < rules + count; rule++) {
		struct dissection sample;

		test_frame_build(&samples[below(SAMPLES)], &frame);
		reference_dissect(&frame, &sample);
		rule->attr.ingress = 1;
		rule->attr.group = groups ? below(GROUPS) : 0;
		rule->attr.priority = below(priorities);
		random_fate(rule, random_pattern(rule, &sample), groups);
		create(rule);
	}
}

static void destroy_some(void)
{
	for (struct rule *rule = rules; rule < rules + MAX_RULES; rule++) {
		if (rule->flow && rule->counts)
			assert_in_range(steer_count(&port, rule->flow, false).hits, rule->sure_hits,
					rule->possible_hits);
		if (rule->flow && !below(3)) {
			assert_int_equal(rte_flow_destroy(port.id, rule->flow, NULL), 0);
			rule->flow = NULL;
		}
	}
}

static void try_set(int set)
{
	struct test_spec samples[SAMPLES];

	isolated = !below(4);
	assert_int_equal(rte_flow_isolate(port.id, isolated, NULL), 0);
	assert_int_equal(below(2) ? rte_eth_promiscuous_enable(port.id) :
				    rte_eth_promiscuous_disable(port.id),
			 0);
	for (int i = 0; i < SAMPLES; i++)
		samples[i] = random_frame();
	make_rules(samples);
	if (!below(100)) {
		assert_int_equal(rte_eth_dev_stop(port.id), 0);
		test_port_start(&port);
	}
	for (int i = 1; i <= FRAMES; i++) {
		struct test_spec spec = below(2) ? samples[below(SAMPLES)] : random_frame();

		try_frame(&spec, set);
		if (i % (FRAMES / 2) == 0)
			destroy_some();
	}
	assert_int_equal(rte_flow_flush(port.id, NULL), 0);
	assert_int_equal(steer_objects(&port, "flow_table") + steer_objects(&port, "flow_counter"),
			 0);
	assert_in_range(steer_objects(&port, "rqt"), 0, 1);
}

TEST(fates_equal_the_reference)
{
	const char *chosen = getenv("MLXK_TEST_SEED");

	seed = chosen ? strtoull(chosen, NULL, 0) : 1;
	steer_open(&port, RSS_PLAIN_TYPES);
	steer_read_rss_key(&port, rss_key);
	for (int set = 0; set < SETS; set++)
		try_set(set);
	print_message("# %" PRIu64 " rules made, %" PRIu64 " refused; %" PRIu64
		      " lookups had one winner, %" PRIu64 " a tie\n",
		      made, refused, decided, tied);
	assert_true(made > (uint64_t)3 * SETS && decided > (uint64_t)SETS * FRAMES / 10 &&
		    decided > 2 * tied);
	test_port_close(&port);
}

MLXK_TEST_SUITE(random_flows_autotest, cmocka_unit_test(fates_equal_the_reference))

/* SPDX-License-Identifier: BSD-3-Clause */
/* Random sets of rules and frames. Each frame's fate and bytes must be the reference's. */

#include <stdlib.h>

#include <rte_errno.h>
#include <rte_hexdump.h>

#include "test/driver/flow/random_edits.h"
#include "test/support/random.h"

#define SETS 3000
#define MAX_RULES 24
#define LARGE_SET 10000
#define LARGE_SET_MASKS 8
#define LARGE_SET_FRAMES 1000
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
	int tested_register; /* -1: none. */
	uint32_t register_value;
	struct edits edits;
	enum rte_flow_action_type fate;
	struct rte_flow_action_rss rss;
	uint16_t queues[RIG_QUEUES];
	struct rte_flow_action_jump jump;
	int mark;
	bool counts;
	uint64_t sure_hits, possible_hits;
};

/* What became of one frame. */
struct trial {
	struct fate seen;
	struct test_frame got;
};

static struct test_port port;
static struct rule rules[LARGE_SET + 1], *rules_end;
static uint8_t rss_key[RSS_KEY_BYTES];
static bool isolated, egress;
static uint64_t seed, decided, tied, refused, made, edited;

static bool can_edit(void)
{
	return !getenv("MLXK_TEST_LESSER_ADAPTER") && !getenv("MLXK_TEST_FIRMWARE_TABLES");
}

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
	spec.tunnel = below(2) ? TEST_NO_TUNNEL :
				 PICK(TEST_VXLAN, TEST_VXLAN, TEST_GRE, TEST_GRE, TEST_GENEVE,
				      TEST_VXLAN_GPE, TEST_GRE_OPTIONS, TEST_GTP,
				      TEST_MPLS_OVER_UDP, TEST_MPLS_OVER_GRE);
	/* A lesser adapter knows GRE, but cannot look past a label in it. */
	if (spec.tunnel == TEST_MPLS_OVER_GRE && getenv("MLXK_TEST_LESSER_ADAPTER"))
		spec.tunnel = TEST_GRE;
	spec.tunnel_id = PICK(1, 0x800001);
	spec.outer = random_ip(PICK(TEST_IPV4, TEST_IPV6));
	spec.ip = random_ip(PICK(TEST_IPV4, TEST_IPV4, TEST_IPV6, TEST_IPV6, TEST_NOT_IP));
	if (spec.tunnel >= TEST_GTP && spec.ip.l3 == TEST_NOT_IP)
		spec.ip.l3 = TEST_IPV4;
	spec.l4 = PICK(TEST_UDP, TEST_UDP, TEST_TCP, TEST_TCP, TEST_ICMP, TEST_OTHER_L4, TEST_ESP);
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
	FIELD(VXLAN_GPE, 0, 1), FIELD(VXLAN_GPE, 3, 1), FIELD(VXLAN_GPE, 4, 3),
	FIELD(GRE_OPTION, 0, 2), FIELD(GRE_OPTION, 4, 4), FIELD(GRE_OPTION, 8, 4), FIELD(NVGRE, 4, 4),
	FIELD(GTP, 0, 1), FIELD(GTP, 1, 1), FIELD(GTP, 4, 4), FIELD(MPLS, 0, 4), FIELD(ESP, 0, 4),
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
		struct layer header = *layer;

		if ((layer->type == RTE_FLOW_ITEM_TYPE_VLAN && !with_tags) ||
		    (layer->type == RTE_FLOW_ITEM_TYPE_GRE_KEY && !with_key))
			continue;
		if (count && layer->type != RTE_FLOW_ITEM_TYPE_VLAN && !below(5))
			break;
		if (layer->type == RTE_FLOW_ITEM_TYPE_GRE &&
		    layer[1].type == RTE_FLOW_ITEM_TYPE_GRE_KEY && below(2)) {
			header = (struct layer){ RTE_FLOW_ITEM_TYPE_NVGRE, .bytes = 8 };
			memcpy(mempcpy(header.header, layer->header, 4), layer[1].header, 4);
			layer++;
		}
		memcpy(&rule->specs[count], header.header, header.bytes);
		random_mask(&header, (uint8_t *)&rule->masks[count]);
		rule->pattern[count] = (struct rte_flow_item){ header.type, &rule->specs[count],
							       NULL, &rule->masks[count] };
		count++;
		tunnel |= reference_is_tunnel(header.type);
	}
	return tunnel;
}

static void random_fate(struct rule *rule, bool tunnel, bool groups)
{
	rule->fate = PICK(RTE_FLOW_ACTION_TYPE_QUEUE, RTE_FLOW_ACTION_TYPE_RSS,
			  RTE_FLOW_ACTION_TYPE_RSS, RTE_FLOW_ACTION_TYPE_DROP);
	if (egress && rule->fate != RTE_FLOW_ACTION_TYPE_DROP)
		rule->fate = RTE_FLOW_ACTION_TYPE_VOID;
	if (groups && rule->attr.group < GROUPS - 1 && below(2)) {
		rule->fate = RTE_FLOW_ACTION_TYPE_JUMP;
		rule->jump.group = test_random_in(&seed, rule->attr.group + 1, GROUPS - 1);
	}
	for (int i = 0; i < RIG_QUEUES; i++)
		rule->queues[i] = below(RIG_QUEUES);
	rule->rss = (struct rte_flow_action_rss){ .queue = rule->queues, .queue_num = 1 };
	if (rule->fate == RTE_FLOW_ACTION_TYPE_RSS) {
		rule->rss.queue_num = 1 + below(RIG_QUEUES);
		rule->rss.level = below(tunnel && !rule->edits.decaps ? 3 : 2);
		rule->rss.types =
			PICK(RSS_PLAIN_TYPES, RTE_ETH_RSS_IP, RTE_ETH_RSS_UDP,
			     RTE_ETH_RSS_IPV6 | RTE_ETH_RSS_TCP | RTE_ETH_RSS_L3_SRC_ONLY);
	}
	rule->mark = below(4) ? (int)(rule - rules) : below(2) ? UNMARKED : FLAGGED;
	rule->mark = egress ? UNMARKED : rule->mark;
	rule->counts = below(2);
}

/* Each backend has its own gap, and only a lesser adapter may have more. */
static bool may_be_refused(const struct rule *rule, const char *why)
{
	if (getenv("MLXK_TEST_LESSER_ADAPTER"))
		return true;
	if (getenv("MLXK_TEST_FIRMWARE_TABLES") &&
	    (rule->edits.count || rule->tested_register >= 0))
		return strstr(why, "needs software steering");
	return strstr(why, "SPI");
}

static void create(struct rule *rule)
{
	const struct rte_flow_action_queue queue = { rule->queues[0] };
	const struct rte_flow_item_tag tag = { rule->register_value, rule->tested_register };
	struct rte_flow_action actions[4 + MAX_EDITS] = { MARK(rule->mark),
							  DO(COUNT),
							  { rule->fate, NULL } };
	struct rte_flow_item pattern[1 + MAX_LAYERS] = { { RTE_FLOW_ITEM_TYPE_TAG, .spec = &tag } };
	struct rte_flow_error error;
	int verdict;

	memcpy(pattern + 1, rule->pattern, sizeof(rule->pattern));
	if (rule->tested_register < 0 || rule->tested_register == REGISTERS - 1)
		pattern[0].type = rule->tested_register < 0 ? RTE_FLOW_ITEM_TYPE_VOID :
							      RTE_FLOW_ITEM_TYPE_META;
	if (rule->mark < 0)
		actions[0].type = rule->mark == FLAGGED ? RTE_FLOW_ACTION_TYPE_FLAG :
							  RTE_FLOW_ACTION_TYPE_VOID;
	if (!rule->counts)
		actions[1].type = RTE_FLOW_ACTION_TYPE_VOID;
	actions[2].conf = rule->fate == RTE_FLOW_ACTION_TYPE_RSS  ? (const void *)&rule->rss :
			  rule->fate == RTE_FLOW_ACTION_TYPE_JUMP ? (const void *)&rule->jump :
								    &queue;
	for (unsigned int i = 0; i < rule->edits.count; i++)
		actions[3 + i] = (struct rte_flow_action){ rule->edits.list[i].type,
							   &rule->edits.list[i].conf };
	verdict = rte_flow_validate(port.id, &rule->attr, pattern, actions, &error);
	rule->flow = rte_flow_create(port.id, &rule->attr, pattern, actions, &error);
	assert_int_equal(verdict, rule->flow ? 0 : -rte_errno);
	if (!rule->flow && (verdict != -ENOTSUP || !may_be_refused(rule, error.message)))
		fail_msg("a rule is refused: %s", error.message);
	made += !!rule->flow;
	refused += !rule->flow;
}

static bool has_bytes_as_seen(const struct trial *trial, const struct test_spec *spec)
{
	static struct test_frame frame;

	edits_build(spec, &frame);
	return frame.length == trial->got.length &&
	       !memcmp(frame.bytes, trial->got.bytes, frame.length);
}

static bool delivers_as_seen(const struct trial *trial, const struct test_spec *spec,
			     const struct rte_flow_action_rss *rss, int mark)
{
	uint32_t hash = steer_hash(spec, rss->types, rss_key, rss->level == 2);

	return trial->seen.queue == rss->queue[hash % RETA_SIZE % rss->queue_num] &&
	       trial->seen.hash == hash && trial->seen.mark == mark &&
	       has_bytes_as_seen(trial, spec);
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

		inner |= reference_is_tunnel(item->type);
		if (is_ip && inner == (rss.level == 2 || rule->edits.decaps) && rss.types & l4)
			rss.types |= RTE_ETH_RSS_IP;
	}
	return rss;
}

static bool misses_as_seen(const struct trial *trial, const struct test_spec *spec, uint32_t group)
{
	const struct rte_ether_addr *to = &spec->destination;
	bool wanted = rte_eth_promiscuous_get(port.id) || rte_is_broadcast_ether_addr(to) ||
		      rte_is_same_ether_addr(to, &OWN_MAC);

	if (egress)
		return has_bytes_as_seen(trial, spec);
	/* The software adapter does not tell a miss in a firmware table from one in the root. */
	if (group)
		return trial->seen.queue < 0;
	if (isolated || !wanted)
		return trial->seen.queue == TO_KERNEL;
	return delivers_as_seen(
		trial, spec, &(struct rte_flow_action_rss){ .types = RSS_PLAIN_TYPES, ALL_QUEUES },
		UNMARKED);
}

static size_t find_winners(const struct edited *frame, uint32_t group, struct rule **winners)
{
	static struct test_frame built;
	struct dissection dissection;
	size_t count = 0;

	edits_build(&frame->spec, &built);
	reference_dissect(&built, &dissection);
	for (struct rule *rule = rules; rule < rules_end; rule++) {
		if (!rule->flow || rule->attr.group != group ||
		    (rule->tested_register >= 0 &&
		     frame->registers[rule->tested_register] != rule->register_value) ||
		    !reference_matches(rule->pattern, &dissection))
			continue;
		if (count && rule->attr.priority < winners[0]->attr.priority)
			count = 0;
		if (!count || rule->attr.priority == winners[0]->attr.priority) {
			assert_in_range(count, 0, MAX_RULES - 1);
			winners[count++] = rule;
		}
	}
	return count;
}

/* rte_flow leaves open which of several rules of one priority wins, so any of them may. */
/* NOLINTNEXTLINE(misc-no-recursion): each jump leads to a higher group. */
static bool is_allowed(const struct trial *trial, const struct edited *frame, uint32_t group,
		       int mark, bool sure)
{
	struct rule *winners[MAX_RULES];
	size_t count = find_winners(frame, group, winners);
	bool allowed = !count && misses_as_seen(trial, &frame->spec, group);

	decided += count == 1;
	tied += count > 1;
	for (size_t i = 0; i < count; i++) {
		struct rule *rule = winners[i];
		const struct rte_flow_action_rss rss = rss_of(rule);
		int new_mark = rule->mark == UNMARKED ? mark : rule->mark;
		struct edited after = *frame;

		edits_apply(&rule->edits, &after);
		edited += count == 1 && rule->edits.count;
		rule->possible_hits++;
		rule->sure_hits += sure && count == 1;
		if (rule->fate == RTE_FLOW_ACTION_TYPE_JUMP)
			allowed |= is_allowed(trial, &after, rule->jump.group, new_mark,
					      sure && count == 1);
		else if (rule->fate == RTE_FLOW_ACTION_TYPE_DROP)
			allowed |= trial->seen.queue == DROPPED;
		else if (egress)
			allowed |= has_bytes_as_seen(trial, &after.spec);
		else
			allowed |= delivers_as_seen(trial, &after.spec, &rss, new_mark);
	}
	return allowed;
}

static void try_frame(const struct test_spec *spec, int set)
{
	static struct test_frame frame;
	static struct trial trial;

	edits_build(spec, &frame);
	trial.got.length = 0;
	if (egress)
		trial.seen.queue = steer_transmit(&port, 0, &frame, &trial.got) ? 0 : DROPPED;
	else
		trial.seen = steer_receive(&port, &frame, &trial.got);
	if (is_allowed(&trial, &(struct edited){ .spec = *spec }, 0, UNMARKED, true))
		return;
	if (rules_end <= rules + MAX_RULES)
		rte_flow_dev_dump(port.id, NULL, stderr, NULL);
	rte_hexdump(stderr, "frame", frame.bytes, frame.length);
	rte_hexdump(stderr, "result", trial.got.bytes, trial.got.length);
	fail_msg("set %d: queue %d, mark %d, hash %#x or the bytes are wrong", set,
		 trial.seen.queue, trial.seen.mark, trial.seen.hash);
}

static void dissect(const struct test_spec *spec, struct dissection *dissection)
{
	static struct test_frame frame;

	edits_build(spec, &frame);
	reference_dissect(&frame, dissection);
}

static void make_rules(const struct test_spec *samples)
{
	const uint32_t priorities = PICK(4, 4, 50, UINT32_MAX);
	const bool groups = !below(3), edits = !below(can_edit() ? 2 : 32);

	rules_end = rules + 1 + below(MAX_RULES);
	for (struct rule *rule = rules; rule < rules_end; rule++) {
		struct dissection sample;
		bool tunnel;

		*rule = (struct rule){ .attr = { .ingress = !egress, .egress = egress } };
		dissect(&samples[below(SAMPLES)], &sample);
		rule->attr.group = groups ? below(GROUPS) : 0;
		rule->attr.priority = below(priorities);
		rule->tested_register = edits && !below(4) ? (int)below(REGISTERS) : -1;
		rule->register_value = rule->attr.group ? below(4) : 0;
		tunnel = random_pattern(rule, &sample);
		if (edits)
			edits_choose(&rule->edits, rule->pattern, egress, &seed);
		random_fate(rule, tunnel, groups);
		create(rule);
	}
}

static void destroy_some(const struct rule *end)
{
	for (struct rule *rule = rules; rule < end; rule++) {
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

	egress = !below(getenv("MLXK_TEST_LESSER_ADAPTER") ? 32 : 8);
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
			destroy_some(rules_end);
	}
	assert_int_equal(rte_flow_flush(port.id, NULL), 0);
	assert_int_equal(steer_objects(&port, "flow_table") + steer_objects(&port, "flow_counter"),
			 0);
	assert_in_range(steer_objects(&port, "rqt"), 0, 1);
}

static void begin(void)
{
	const char *chosen = getenv("MLXK_TEST_SEED");

	seed = chosen ? strtoull(chosen, NULL, 0) : 1;
	made = refused = decided = tied = edited = 0;
	steer_open(&port, RSS_PLAIN_TYPES);
	steer_read_rss_key(&port, rss_key);
}

static void end(void)
{
	print_message("# %" PRIu64 " rules made, %" PRIu64 " refused; %" PRIu64
		      " lookups had one winner, %" PRIu64 " a tie; %" PRIu64 " edited a frame\n",
		      made, refused, decided, tied, edited);
	assert_true(decided > 2 * tied);
	if (can_edit())
		assert_true(edited > decided / 10);
	test_port_close(&port);
}

TEST(fates_equal_the_reference)
{
	begin();
	for (int set = 0; set < SETS; set++)
		try_set(set);
	assert_true(made > (uint64_t)3 * SETS && decided > (uint64_t)SETS * FRAMES / 10);
	end();
}

/* Each sample's rules differ in their addresses and tunnel ids. */
static struct test_spec vary(struct test_spec spec, uint32_t number)
{
	spec.ip.source[2] = spec.outer.source[2] = number >> 8;
	spec.ip.source[3] = spec.outer.source[3] = number;
	spec.tunnel_id = number % 100;
	return spec;
}

/* The sample's own seed gives each of its rules the same items and masks. */
static void make_one_of_many(struct rule *rule, const struct test_spec *spec, uint64_t mask_seed,
			     uint32_t group)
{
	struct dissection sample;
	bool tunnel;
	size_t ip;

	dissect(spec, &sample);
	RTE_SWAP(seed, mask_seed);
	do {
		*rule = (struct rule){ .attr = { .group = group, .ingress = 1 },
				       .tested_register = -1 };
		tunnel = random_pattern(rule, &sample);
		for (ip = 1; rule->pattern[ip].type == RTE_FLOW_ITEM_TYPE_VLAN;)
			ip++;
	} while (!rule->pattern[ip].type);
	rule->attr.priority = below(4);
	seed = mask_seed;
	memset((uint8_t *)&rule->masks[ip] +
		       (rule->pattern[ip].type == RTE_FLOW_ITEM_TYPE_IPV4 ? 12 : 8),
	       0xff, 4);
	if (can_edit())
		edits_choose(&rule->edits, rule->pattern, false, &seed);
	random_fate(rule, tunnel, false);
	create(rule);
}

/* So many under a few masks that hash tables collide and grow, and then shrink again. */
TEST(fates_equal_the_reference_with_10000_rules_in_a_table)
{
	const uint32_t group = getenv("MLXK_TEST_LESSER_ADAPTER") ? 0 : 1;
	struct test_spec samples[LARGE_SET_MASKS];
	uint64_t mask_seed;

	begin();
	egress = isolated = false;
	mask_seed = test_random(&seed);
	for (int i = 0; i < LARGE_SET_MASKS; i++) {
		do
			samples[i] = random_frame();
		while (samples[i].ip.l3 == TEST_NOT_IP || samples[i].l4 == TEST_ESP);
		samples[i].destination = OWN_MAC;
	}
	rules_end = rules + LARGE_SET;
	for (uint32_t i = 0; i < LARGE_SET; i++) {
		const struct test_spec spec = vary(samples[i % LARGE_SET_MASKS], i);

		make_one_of_many(&rules[i], &spec, mask_seed + i % LARGE_SET_MASKS, group);
	}
	if (group) {
		rules_end = rules + LARGE_SET + 1;
		rules[LARGE_SET] = (struct rule){ .attr.ingress = 1,
						  .tested_register = -1,
						  .fate = RTE_FLOW_ACTION_TYPE_JUMP,
						  .jump.group = group,
						  .mark = UNMARKED };
		create(&rules[LARGE_SET]);
		assert_int_equal(made, LARGE_SET + 1);
	}
	for (int i = 1; i <= LARGE_SET_FRAMES; i++) {
		const uint32_t number = below(LARGE_SET + LARGE_SET / 10);
		const struct test_spec spec = vary(samples[number % LARGE_SET_MASKS], number);

		try_frame(&spec, 0);
		if (i % (LARGE_SET_FRAMES / 2) == 0)
			destroy_some(rules + LARGE_SET);
	}
	assert_true(decided > LARGE_SET_FRAMES / 10);
	end();
}

MLXK_TEST_SUITE(random_flows_autotest, cmocka_unit_test(fates_equal_the_reference),
		cmocka_unit_test(fates_equal_the_reference_with_10000_rules_in_a_table))

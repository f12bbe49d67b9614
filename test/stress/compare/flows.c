/* SPDX-License-Identifier: BSD-3-Clause */
/* The steps that make, query and destroy rules. Their values are those of any_frame(). */

#include <rte_flow.h>

#include "test/stress/compare/compare.h"

#define MAX_RULES 8
#define MAX_ITEMS 10
#define PRIORITIES 4
#define ITEM(name) RTE_FLOW_ITEM_TYPE_##name
#define ACTION(name) RTE_FLOW_ACTION_TYPE_##name

union header {
	struct rte_flow_item_eth eth;
	struct rte_flow_item_vlan vlan;
	struct rte_flow_item_ipv4 ipv4;
	struct rte_flow_item_ipv6 ipv6;
	struct rte_flow_item_tcp tcp;
	struct rte_flow_item_udp udp;
	struct rte_flow_item_icmp icmp;
	struct rte_flow_item_vxlan vxlan;
	struct rte_flow_item_geneve geneve;
	rte_be32_t gre_key;
};

struct draft {
	struct rte_flow_attr attr;
	struct rte_flow_item items[MAX_ITEMS];
	union header specs[MAX_ITEMS], masks[MAX_ITEMS];
	unsigned int count;
	bool tunnel;
	enum rte_flow_item_type l3[2]; /* The outer and the inner IP item. */
	struct rte_flow_action actions[4];
	struct rte_flow_action_mark mark;
	struct rte_flow_action_queue queue;
	struct rte_flow_action_rss rss;
	uint16_t queues[QUEUES];
	uint8_t rss_key[RSS_KEY_BYTES];
};

static struct rule {
	struct rte_flow *handles[SIDES];
	uint32_t priority;
	struct rte_ether_addr destination, mask;
	bool counted_apart;
} rules[MAX_RULES];
static unsigned int rule_count;

static void add(struct draft *draft, enum rte_flow_item_type type)
{
	const char *name = NULL;

	draft->items[draft->count++].type = type;
	rte_flow_conv(RTE_FLOW_CONV_OP_ITEM_NAME_PTR, &name, sizeof(name), (void *)(uintptr_t)type,
		      NULL);
	note("  %s", name);
}

/* Has the newest item match on a member. */
#define MATCH(draft, member, value, bits)                                  \
	do {                                                               \
		const unsigned int at = (draft)->count - 1;                \
		(draft)->specs[at].member = (value);                       \
		(draft)->masks[at].member = (bits);                        \
		(draft)->items[at].spec = &(draft)->specs[at];             \
		(draft)->items[at].mask = &(draft)->masks[at];             \
		note("    %s %#x/%#x", #member, (draft)->specs[at].member, \
		     (draft)->masks[at].member);                           \
	} while (0)

static rte_be16_t be16(uint16_t value)
{
	return rte_cpu_to_be_16(value);
}

static void add_l2(struct draft *draft)
{
	add(draft, ITEM(ETH));
	if (draft->tunnel)
		return;
	if (ONE_IN(5)) {
		const struct rte_ether_addr address = any_address();

		for (int i = 0; i < RTE_ETHER_ADDR_LEN; i++)
			MATCH(draft, eth.hdr.dst_addr.addr_bytes[i], address.addr_bytes[i],
			      UINT8_MAX);
		/* Every frame has this. Without it, the stock driver's rule may collide with a
		 * filter. */
		MATCH(draft, eth.hdr.src_addr.addr_bytes[0], 2, UINT8_MAX);
	}
	if (ONE_IN(12))
		MATCH(draft, eth.hdr.ether_type,
		      be16(ONE_OF(RTE_ETHER_TYPE_IPV4, RTE_ETHER_TYPE_IPV6, RTE_ETHER_TYPE_VLAN,
				  0x88b5)),
		      UINT16_MAX);
	else if (ONE_IN(12))
		MATCH(draft, eth.has_vlan, ONE_IN(2), 1);
	if (!ONE_IN(5))
		return;
	add(draft, ITEM(VLAN));
	if (!ONE_IN(3))
		MATCH(draft, vlan.hdr.vlan_tci, be16(PICK(1, 3)), RTE_BE16(0xfff));
}

static void add_l3(struct draft *draft, bool v4)
{
	const uint8_t protocol = ONE_OF(IPPROTO_UDP, IPPROTO_TCP);

	draft->l3[draft->tunnel] = v4 ? ITEM(IPV4) : ITEM(IPV6);
	add(draft, draft->l3[draft->tunnel]);
	if (v4 && ONE_IN(3))
		MATCH(draft, ipv4.hdr.dst_addr,
		      rte_cpu_to_be_32(RTE_IPV4(10, 0, 0, 0) + PICK(0, 3)),
		      ONE_IN(2) ? UINT32_MAX : RTE_BE32(~1u));
	if (v4 && ONE_IN(8))
		MATCH(draft, ipv4.hdr.type_of_service, PICK(0, 7), ONE_OF(1, 4, UINT8_MAX));
	if (v4 && ONE_IN(8))
		MATCH(draft, ipv4.hdr.next_proto_id, protocol, UINT8_MAX);
	if (v4 && ONE_IN(16))
		MATCH(draft, ipv4.hdr.fragment_offset, 0, RTE_BE16(0x3fff));
	if (!v4 && ONE_IN(4))
		MATCH(draft, ipv6.hdr.vtc_flow, rte_cpu_to_be_32(PICK(0, 7) << 20),
		      RTE_BE32(5 << 20));
	if (!v4 && ONE_IN(8))
		MATCH(draft, ipv6.hdr.proto, protocol, UINT8_MAX);
	if (!v4 && ONE_IN(16))
		MATCH(draft, ipv6.has_frag_ext, ONE_IN(2), 1);
}

static void add_l4(struct draft *draft, bool v4)
{
	const enum rte_flow_item_type type =
		ONE_OF(ITEM(UDP), ITEM(UDP), ITEM(TCP), ITEM(TCP), v4 ? ITEM(ICMP) : ITEM(ICMP6));

	add(draft, type);
	if (type == ITEM(UDP) && ONE_IN(2))
		MATCH(draft, udp.hdr.dst_port, be16(PICK(80, 82)), UINT16_MAX);
	if (type == ITEM(TCP) && ONE_IN(2))
		MATCH(draft, tcp.hdr.dst_port, be16(PICK(80, 82)), RTE_BE16(0xfffe));
	if (type == ITEM(TCP) && ONE_IN(4))
		MATCH(draft, tcp.hdr.tcp_flags, RTE_TCP_SYN_FLAG, RTE_TCP_SYN_FLAG);
	if (type == ITEM(ICMP) && ONE_IN(2))
		MATCH(draft, icmp.hdr.icmp_type, ONE_OF(0, 8), UINT8_MAX);
}

static void add_tunnel(struct draft *draft)
{
	const enum rte_flow_item_type type = ONE_OF(ITEM(VXLAN), ITEM(GENEVE), ITEM(GRE));

	draft->tunnel = true;
	if (type != ITEM(GRE))
		add(draft, ITEM(UDP));
	add(draft, type);
	if (ONE_IN(2))
		return;
	if (type == ITEM(VXLAN)) {
		MATCH(draft, vxlan.vni[2], PICK(1, 2), UINT8_MAX);
	} else if (type == ITEM(GENEVE)) {
		MATCH(draft, geneve.vni[2], PICK(1, 2), UINT8_MAX);
	} else {
		add(draft, ITEM(GRE_KEY));
		MATCH(draft, gre_key, rte_cpu_to_be_32(PICK(1, 2)), UINT32_MAX);
	}
}

static void draft_pattern(struct draft *draft)
{
	for (;;) {
		const bool v4 = !ONE_IN(3);

		add_l2(draft);
		/* With no IP item, the stock driver would drop an EtherType before a vlan item. */
		if (ONE_IN(5) && !(draft->items[draft->count - 1].type == ITEM(VLAN) &&
				   draft->masks[0].eth.hdr.ether_type))
			return;
		add_l3(draft, v4);
		if (draft->tunnel || !ONE_IN(5)) {
			if (ONE_IN(2))
				add_l4(draft, v4);
			return;
		}
		add_tunnel(draft);
		if (ONE_IN(2))
			return;
	}
}

static uint16_t any_queue(void)
{
	return PICK(0, both.rx_count - !ONE_IN(40));
}

static void draft_rss(struct draft *draft)
{
	draft->rss =
		(struct rte_flow_action_rss){ .types = any_rss_types(), .queue = draft->queues };
	draft->rss.level = PICK(0, draft->tunnel || ONE_IN(20) ? 2 : 1);
	draft->rss.queue_num = PICK(1, QUEUES);
	for (uint32_t i = 0; i < draft->rss.queue_num; i++)
		draft->queues[i] = any_queue();
	if (ONE_IN(2)) {
		test_random_fill(&both.random, draft->rss_key, RSS_KEY_BYTES);
		draft->rss.key = draft->rss_key;
		draft->rss.key_len = RSS_KEY_BYTES;
	}
	note("  rss %#" PRIx64 " at level %u, over %u queues from %u", draft->rss.types,
	     draft->rss.level, draft->rss.queue_num, draft->queues[0]);
}

static void draft_actions(struct draft *draft)
{
	static const struct rte_flow_action_count count;
	const enum rte_flow_action_type fate = ONE_OF(ACTION(QUEUE), ACTION(QUEUE), ACTION(RSS),
						      ACTION(RSS), ACTION(RSS), ACTION(DROP));
	struct rte_flow_action *action = draft->actions;

	draft->mark.id = ONE_IN(8) ? ONE_OF(0, 0xffffef) : PICK(1, 999);
	if (ONE_IN(2))
		*action++ = ONE_IN(4) ? (struct rte_flow_action){ ACTION(FLAG), NULL } :
					(struct rte_flow_action){ ACTION(MARK), &draft->mark };
	if (ONE_IN(2))
		*action++ = (struct rte_flow_action){ ACTION(COUNT), &count };
	action->type = fate;
	if (fate == ACTION(RSS)) {
		draft_rss(draft);
		action->conf = &draft->rss;
	} else if (fate == ACTION(QUEUE)) {
		draft->queue.index = any_queue();
		action->conf = &draft->queue;
	}
	note("  actions %u %u %u, mark %#x, queue %u", draft->actions[0].type,
	     draft->actions[1].type, draft->actions[2].type, draft->mark.id, draft->queue.index);
}

/*
 * Types that make the stock driver hash as the draft's say. With none, it hashes only an IP header
 * that the pattern names. In a rule on TCP or UDP, it takes IPv4's L4 types for IPv6's and back.
 */
static uint64_t types_for_stock(const struct draft *draft)
{
	const uint64_t ipv4_l4 = RTE_ETH_RSS_NONFRAG_IPV4_TCP | RTE_ETH_RSS_NONFRAG_IPV4_UDP;
	const uint64_t ipv4 = ipv4_l4 | RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_FRAG_IPV4;
	const uint64_t l4 = RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP, all = l4 | RTE_ETH_RSS_IP;
	const enum rte_flow_item_type l3 = draft->l3[draft->rss.level == 2];
	const uint64_t own = l3 == ITEM(IPV4) ? ipv4 : all & ~ipv4;
	uint64_t types = draft->rss.types ?: RTE_ETH_RSS_IP;

	if (l3 && types & own && (types & l4) != l4)
		types &= own | ~l4;
	if (draft->rss.queue_num && types != draft->rss.types)
		notice("RSS");
	return types;
}

static int create(struct draft *draft, enum side side, struct rte_flow **handle)
{
	const uint64_t types = draft->rss.types;
	struct rte_flow_error error = { 0 };

	draft->rss.types = side == STOCK ? types_for_stock(draft) : types;
	*handle = rte_flow_create(ID(side), &draft->attr, draft->items, draft->actions, &error);
	draft->rss.types = types;
	if (*handle)
		return 0;
	note("  %s", error.message);
	return -rte_errno;
}

static bool is_taken(uint32_t priority)
{
	for (unsigned int i = 0; i < rule_count; i++)
		if (rules[i].priority == priority)
			return true;
	return false;
}

void step_rule(void)
{
	struct draft draft = { .attr = { .ingress = 1, .priority = PICK(0, PRIORITIES - 1) } };
	struct rule rule = { .priority = draft.attr.priority };
	struct results results;

	if (rule_count == MAX_RULES || is_taken(rule.priority)) {
		step_destroy();
		return;
	}
	note("a rule of priority %u", rule.priority);
	draft_pattern(&draft);
	draft_actions(&draft);
	rule.destination = draft.specs[0].eth.hdr.dst_addr;
	rule.mask = draft.masks[0].eth.hdr.dst_addr;
	both.had_tunnel_rule |= draft.tunnel;
	results = ON_BOTH(create(&draft, side, &rule.handles[side]));
	if (only_we_take(results))
		assert_int_equal(rte_flow_destroy(ID(OURS), rule.handles[OURS], NULL), 0);
	else if (agree_but_for_code(results, "rte_flow_create"))
		rules[rule_count++] = rule;
}

void step_destroy(void)
{
	struct rte_flow_error error;
	struct rule *rule;

	if (!rule_count || ONE_IN(8)) {
		AGREE(rte_flow_flush(id, &error));
		rule_count = 0;
		return;
	}
	rule = &rules[PICK(0, rule_count - 1)];
	note("the rule of priority %u", rule->priority);
	AGREE(rte_flow_destroy(id, rule->handles[side], &error));
	*rule = rules[--rule_count];
}

void step_count(void)
{
	static const struct rte_flow_action count[] = { { ACTION(COUNT), NULL },
							{ ACTION(END), NULL } };
	const bool reset = ONE_IN(2);

	for (const struct rule *rule = rules; rule < rules + rule_count; rule++) {
		struct rte_flow_query_count got[SIDES] = { { .reset = reset }, { .reset = reset } };
		struct rte_flow_error error;

		if (!agree_but_for_code(ON_BOTH(rte_flow_query(id, rule->handles[side], count,
							       &got[side], &error)),
					"rte_flow_query"))
			continue;
		if (rule->counted_apart)
			continue;
		SAME(got[side].hits);
		SAME(got[side].bytes);
	}
}

void step_isolate(void)
{
	const bool on = ONE_IN(3);
	struct rte_flow_error error;
	struct results results;

	note("isolated %u", on);
	results = ON_BOTH(rte_flow_isolate(id, on, &error));
	if (both.started && only_we_take(results))
		assert_int_equal(rte_flow_isolate(ID(OURS), both.isolated, NULL), 0);
	else if (agree(results, "rte_flow_isolate"))
		both.isolated = on;
}

static bool names_multicast(const struct rule *rule, const struct rte_ether_addr *destination)
{
	for (int i = 0; i < RTE_ETHER_ADDR_LEN; i++)
		if ((rule->destination.addr_bytes[i] ^ destination->addr_bytes[i]) &
		    rule->mask.addr_bytes[i])
			return false;
	return rte_is_multicast_ether_addr(&rule->destination);
}

bool flows_may_be_misplaced(const struct rte_ether_addr *destination)
{
	bool any = false;

	for (unsigned int i = 0; i < rule_count; i++)
		any |= names_multicast(&rules[i], destination);
	for (unsigned int i = 0; i < rule_count; i++)
		rules[i].counted_apart |= any;
	return any;
}

void flows_forget(void)
{
	rule_count = 0;
}

/* The stock driver has destroyed its rules. */
void flows_stopped(void)
{
	if (rule_count)
		notice("Rules outlast a stop");
	while (rule_count)
		assert_int_equal(
			rte_flow_destroy(ID(OURS), rules[--rule_count].handles[OURS], NULL), 0);
}

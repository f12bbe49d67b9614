/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Flow rules: patterns that start from a frame's own headers, and any attributes and actions. Each
 * part lies in a block of its own size, which is freed once the rule is made. The port is
 * an e-switch's uplink, beside one representor.
 */
#include <stdlib.h>

#include <rte_dev.h>
#include <rte_errno.h>

#include "test/driver/flow/reference.h"
#include "test/driver/flow/switch.h"
#include "test/stress/fuzz/eal.h"

#define MAX_RULES 6
#define MAX_ACTIONS 6
#define MAX_RSS_QUEUES 600
#define TYPES 128 /* More than DPDK has of items or actions. */

#define ITEM_SIZE(name, type) [RTE_FLOW_ITEM_TYPE_##name] = sizeof(struct rte_flow_item_##type)

/* Of any other item, the driver may read nothing. */
static const uint8_t item_sizes[TYPES] = {
	ITEM_SIZE(ETH, eth),
	ITEM_SIZE(VLAN, vlan),
	ITEM_SIZE(IPV4, ipv4),
	ITEM_SIZE(IPV6, ipv6),
	ITEM_SIZE(TCP, tcp),
	ITEM_SIZE(IPV6_FRAG_EXT, ipv6_frag_ext),
	ITEM_SIZE(UDP, udp),
	ITEM_SIZE(SCTP, sctp),
	ITEM_SIZE(ICMP, icmp),
	ITEM_SIZE(ICMP6, icmp6),
	ITEM_SIZE(VXLAN, vxlan),
	ITEM_SIZE(GRE, gre),
	ITEM_SIZE(GTP, gtp),
	ITEM_SIZE(ESP, esp),
	ITEM_SIZE(NVGRE, nvgre),
	ITEM_SIZE(MPLS, mpls),
	ITEM_SIZE(VXLAN_GPE, vxlan_gpe),
	ITEM_SIZE(GRE_OPTION, gre_opt),
	ITEM_SIZE(TAG, tag),
	ITEM_SIZE(META, meta),
	ITEM_SIZE(GENEVE, geneve),
	ITEM_SIZE(PORT_ID, port_id),
	ITEM_SIZE(PORT_REPRESENTOR, ethdev),
	ITEM_SIZE(REPRESENTED_PORT, ethdev),
	[RTE_FLOW_ITEM_TYPE_GRE_KEY] = sizeof(rte_be32_t),
};

#define ACTION_SIZE(name, type) \
	[RTE_FLOW_ACTION_TYPE_##name] = sizeof(struct rte_flow_action_##type)

/* The configurations that hold no pointer. */
static const uint8_t action_sizes[TYPES] = {
	ACTION_SIZE(SET_MAC_SRC, set_mac),
	ACTION_SIZE(SET_MAC_DST, set_mac),
	ACTION_SIZE(SET_IPV4_SRC, set_ipv4),
	ACTION_SIZE(SET_IPV4_DST, set_ipv4),
	ACTION_SIZE(SET_IPV6_SRC, set_ipv6),
	ACTION_SIZE(SET_IPV6_DST, set_ipv6),
	ACTION_SIZE(SET_IPV4_DSCP, set_dscp),
	ACTION_SIZE(SET_IPV6_DSCP, set_dscp),
	ACTION_SIZE(SET_TP_SRC, set_tp),
	ACTION_SIZE(SET_TP_DST, set_tp),
	ACTION_SIZE(SET_TTL, set_ttl),
	ACTION_SIZE(AGE, age),
	ACTION_SIZE(SET_TAG, set_tag),
	ACTION_SIZE(SET_META, set_meta),
	ACTION_SIZE(OF_SET_VLAN_VID, of_set_vlan_vid),
	ACTION_SIZE(OF_SET_VLAN_PCP, of_set_vlan_pcp),
	ACTION_SIZE(PORT_ID, port_id),
	ACTION_SIZE(PORT_REPRESENTOR, ethdev),
	ACTION_SIZE(REPRESENTED_PORT, ethdev),
	[RTE_FLOW_ACTION_TYPE_INC_TCP_SEQ] = 4,
	[RTE_FLOW_ACTION_TYPE_DEC_TCP_SEQ] = 4,
	[RTE_FLOW_ACTION_TYPE_INC_TCP_ACK] = 4,
	[RTE_FLOW_ACTION_TYPE_DEC_TCP_ACK] = 4,
};

static struct test_port port, representor = { .id = 1, .wire = 1 };
static struct rte_flow_action_handle *handles[3];
static struct steer_table tables[MAX_RULES];
static int objects_at_rest;
static struct test_frame frame, sent;
static struct dissection dissection;
static void *blocks[4 * (MAX_LAYERS + MAX_ACTIONS) * MAX_ACTIONS];
static size_t block_count;

static void *keep(const void *data, size_t size)
{
	assert(block_count < RTE_DIM(blocks));
	return blocks[block_count++] = fuzz_copy(data, size);
}

#define KEEP(...) keep(&(__VA_ARGS__), sizeof(__VA_ARGS__))

static void close_port(void)
{
	assert(!mlxk_sim_resume() && !rte_eth_dev_stop(representor.id) &&
	       !rte_eth_dev_close(representor.id));
	test_port_close(&port);
	test_pool_free(representor.pool);
}

void fuzz_prepare(void)
{
	char words[64];

	fuzz_start_eal();
	steer_open(&port, 0);
	assert(!rte_eth_dev_stop(port.id) && !steer_configure_queue(&port));
	test_port_start(&port);
	snprintf(words, sizeof(words), "%s,representor=vf0", test_device_address(0));
	assert(!rte_dev_probe(words) && !mlxk_sim_route(representor.wire, MLXK_SIM_DISCARD));
	test_port_configure(&representor, &(struct test_setup){ .not_promiscuous = true });
	assert(!rte_flow_isolate(representor.id, 1, NULL));
	test_port_start(&representor);
	/* rdma-core keeps the memory that it takes for the first list of rewrites. */
	for (int way = 0; way < 3; way++)
		steer_rule(&port,
			   !way	    ? ATTR() :
			   way == 1 ? EGRESS() :
				      TRANSFER(),
			   PATTERN(ANY(ETH)), ACTIONS(WITH(SET_TAG, set_tag, 0, 5, 0), JUMP(1)));
	rte_flow_flush(port.id, NULL);
	objects_at_rest = steer_objects(&port, NULL);
	atexit(close_port);
}

static void read_frame(struct input *input)
{
	struct test_spec spec = { .destination = OWN_MAC, .source_port = 1, .tunnel_id = 5 };

	if (input_below(input, 2))
		spec.destination = GROUP_MAC(1);
	spec.vlan_tci = input_below(input, 2) * 0xa005;
	spec.outer_vlan_tci = spec.vlan_tci ? input_below(input, 2) * 7 : 0;
	spec.tunnel = input_below(input, TEST_MPLS_OVER_GRE + 1);
	spec.outer.l3 = input_below(input, TEST_NOT_IP);
	spec.ip.l3 = input_below(input, TEST_NOT_IP + (spec.tunnel < TEST_GTP));
	spec.l4 = input_below(input, TEST_ESP + 1);
	spec.fragment = input_below(input, 2);
	test_frame_build(&spec, &frame);
	reference_dissect(&frame, &dissection);
}

/* Flips up to three runs of bytes. */
static void *read_part(struct input *input, const void *start, size_t start_bytes, size_t size)
{
	uint8_t part[UINT8_MAX] = { 0 };

	memcpy(part, start, start_bytes);
	for (unsigned int runs = size ? input_below(input, 4) : 0; runs; runs--) {
		size_t at = input_below(input, size), count = 1 + input_below(input, 16);

		for (uint8_t bits = ~input_byte(input); count-- && at < size; at++)
			part[at] ^= bits;
	}
	return keep(part, size);
}

static struct rte_flow_item read_any_item(struct input *input)
{
	struct rte_flow_item item = { .type = input_below(input, TYPES) };
	unsigned int parts = input_byte(input);
	size_t size = item_sizes[item.type];

	item.spec = parts & 1 ? read_part(input, "", 0, size) : NULL;
	item.last = parts & 2 ? read_part(input, "", 0, size) : NULL;
	item.mask = parts & 4 ? read_part(input, "", 0, size) : NULL;
	return item;
}

/* The reference knows no flags behind a header, and reads a type field only as it stands. */
static bool reference_reads(const struct rte_flow_item *item, const struct layer *layer)
{
	const uint8_t *mask = item->mask, *type = mask + layer->bytes - sizeof(rte_be16_t);

	for (size_t at = layer->bytes; at < item_sizes[item->type]; at++)
		if (mask[at])
			return false;
	return (item->type != RTE_FLOW_ITEM_TYPE_ETH && item->type != RTE_FLOW_ITEM_TYPE_VLAN) ||
	       !(type[0] | type[1]);
}

/* Returns whether the reference can judge the pattern. */
static bool read_pattern(struct input *input, struct rte_flow_item **pattern)
{
	struct rte_flow_item items[MAX_LAYERS] = { 0 };
	const struct layer *layer = dissection.layers;
	size_t count = 0, wanted = input_below(input, MAX_LAYERS);
	bool plain = true;

	for (; count < wanted; count++) {
		struct rte_flow_item *item = &items[count];
		size_t size = item_sizes[layer->type];

		if (input_below(input, 4) == 3) {
			*item = read_any_item(input);
			plain = false;
		} else if (layer->type != RTE_FLOW_ITEM_TYPE_END) {
			item->type = layer->type;
			item->mask = read_part(input, "", 0, size);
			item->spec = read_part(input, layer->header, layer->bytes, size);
			plain &= reference_reads(item, layer++);
		}
	}
	*pattern = keep(items, (count + 1) * sizeof(*items));
	return plain;
}

static void *read_rss(struct input *input)
{
	static const uint8_t key[UINT8_MAX] = { 0x6d, 0x5a };
	struct rte_flow_action_rss rss = { .func = input_below(input, 8) };
	uint16_t queues[MAX_RSS_QUEUES] = { 0 };

	rss.level = input_below(input, 4);
	rss.types = input_number(input, RSS_PLAIN_TYPES);
	rss.key_len = input_number(input, RSS_KEY_BYTES) % sizeof(key);
	rss.key = input_below(input, 2) ? keep(key, rss.key_len) : NULL;
	rss.queue_num = input_number(input, 2) % MAX_RSS_QUEUES;
	for (size_t i = 0; i < RIG_QUEUES; i++)
		queues[i] = input_below(input, RIG_QUEUES + 1);
	rss.queue = input_below(input, 2) ? NULL : keep(queues, rss.queue_num * sizeof(*queues));
	return KEEP(rss);
}

static void *read_modify_field(struct input *input)
{
	struct rte_flow_action_modify_field conf = { .operation = input_below(input, 4) };

	conf.dst.field = input_below(input, 40);
	conf.dst.level = input_number(input, 0);
	conf.dst.offset = input_number(input, 0);
	conf.width = input_number(input, 8);
	conf.src.field = (RTE_FLOW_FIELD_VALUE + input_byte(input)) % 40;
	conf.src.level = input_number(input, 0);
	conf.src.offset = input_number(input, 0);
	if (conf.src.field == RTE_FLOW_FIELD_POINTER)
		conf.src.pvalue = input_below(input, 2) ? NULL : read_part(input, "", 0, 16);
	return KEEP(conf);
}

/* A tunnel's headers start from the frame's own. */
static void *read_raw_encap(struct input *input)
{
	struct rte_flow_action_raw_encap conf = { .size = input_number(input, 50) % UINT8_MAX };

	conf.data = read_part(input, frame.bytes, conf.size, conf.size);
	return KEEP(conf);
}

static void *read_encap_items(struct input *input)
{
	struct rte_flow_action_vxlan_encap conf;

	read_pattern(input, &conf.definition);
	return KEEP(conf);
}

/* A handle that has gone is passed too. */
static void *read_indirect(struct input *input)
{
	static const struct rte_flow_indir_action_conf conf = { .ingress = 1 };
	const unsigned int i = input_below(input, RTE_DIM(handles));
	const struct rte_flow_action actions[] = { DO(COUNT),
						   WITH(AGE, age, .timeout = 1000),
						   { RTE_FLOW_ACTION_TYPE_RSS, read_rss(input) } };

	if (!handles[i])
		handles[i] = rte_flow_action_handle_create(port.id, &conf, &actions[i], NULL);
	else if (input_below(input, 2))
		rte_flow_action_handle_destroy(port.id, handles[i], NULL);
	else if (actions[i].type == RTE_FLOW_ACTION_TYPE_RSS)
		rte_flow_action_handle_update(port.id, handles[i], &actions[i], NULL);
	return handles[i];
}

static void *read_configuration(struct input *input, enum rte_flow_action_type type)
{
	switch (input_below(input, 8) == 7 ? RTE_FLOW_ACTION_TYPE_END : type) {
	case RTE_FLOW_ACTION_TYPE_QUEUE:
		return KEEP((struct rte_flow_action_queue){ input_number(input, 0) });
	case RTE_FLOW_ACTION_TYPE_MARK:
		return KEEP((struct rte_flow_action_mark){ input_number(input, 0) });
	case RTE_FLOW_ACTION_TYPE_JUMP:
		return KEEP((struct rte_flow_action_jump){ input_number(input, 1) });
	case RTE_FLOW_ACTION_TYPE_RSS:
		return read_rss(input);
	case RTE_FLOW_ACTION_TYPE_MODIFY_FIELD:
		return read_modify_field(input);
	case RTE_FLOW_ACTION_TYPE_RAW_ENCAP:
		return read_raw_encap(input);
	case RTE_FLOW_ACTION_TYPE_RAW_DECAP:
		return KEEP((struct rte_flow_action_raw_decap){ .size = input_number(input, 50) });
	case RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP:
	case RTE_FLOW_ACTION_TYPE_NVGRE_ENCAP:
		return read_encap_items(input);
	case RTE_FLOW_ACTION_TYPE_OF_PUSH_VLAN:
		return read_part(input, "\x81", 2, sizeof(struct rte_flow_action_of_push_vlan));
	case RTE_FLOW_ACTION_TYPE_INDIRECT:
		return read_indirect(input);
	case RTE_FLOW_ACTION_TYPE_END:
		return NULL;
	default:
		return action_sizes[type] ? read_part(input, "", 0, action_sizes[type]) : NULL;
	}
}

static struct rte_flow_action *read_actions(struct input *input)
{
	struct rte_flow_action actions[MAX_ACTIONS] = { 0 };
	size_t count = 0;

	do {
		actions[count].type = (RTE_FLOW_ACTION_TYPE_QUEUE + input_byte(input)) % TYPES;
		actions[count].conf = read_configuration(input, actions[count].type);
	} while (++count < MAX_ACTIONS - 1 && input_below(input, 2));
	return keep(actions, (count + 1) * sizeof(*actions));
}

static struct rte_flow *create(const struct rte_flow_attr *attr, const struct rte_flow_item *items,
			       const struct rte_flow_action *actions)
{
	struct rte_flow_error error = { 0 };
	int verdict = rte_flow_validate(port.id, attr, items, actions, &error);
	struct rte_flow *flow = rte_flow_create(port.id, attr, items, actions, &error);

	assert(verdict == (flow ? 0 : -rte_errno));
	assert(flow || (error.type != RTE_FLOW_ERROR_TYPE_NONE && *error.message));
	return flow;
}

/* With `fixes`, the template holds each value but a list of items, of which DPDK would read all. */
static struct rte_flow *create_by_template(const struct rte_flow_attr *attr,
					   const struct rte_flow_item *items,
					   const struct rte_flow_action *actions, bool fixes,
					   struct steer_table *table)
{
	struct rte_flow_action masks[MAX_ACTIONS] = { 0 };
	struct rte_flow_error error = { 0 };
	struct rte_flow *flow;

	for (size_t i = 0; actions[i].type != RTE_FLOW_ACTION_TYPE_END; i++) {
		masks[i].type = actions[i].type;
		if (fixes && masks[i].type != RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP &&
		    masks[i].type != RTE_FLOW_ACTION_TYPE_NVGRE_ENCAP)
			masks[i].conf = actions[i].conf;
	}
	flow = steer_template_rule(&port, attr, items, actions, masks, table, &error);
	assert(flow || (error.type != RTE_FLOW_ERROR_TYPE_NONE && *error.message));
	return flow;
}

static void compare_with_reference(const struct rte_flow_item *pattern)
{
	const struct rte_flow_action *actions = ACTIONS(MARK(1), QUEUE(0));
	struct rte_flow *flow = create(ATTR(), pattern, actions);
	struct steer_table table;
	bool matches;

	if (!flow)
		return;
	matches = reference_matches(pattern, &dissection);
	assert((steer_send(&port, &frame).mark == 1) == matches);
	assert(!rte_flow_destroy(port.id, flow, NULL));
	flow = create_by_template(ATTR(), pattern, actions, true, &table);
	assert(flow && (steer_send(&port, &frame).mark == 1) == matches);
	assert(!rte_flow_destroy(port.id, flow, NULL));
	steer_table_destroy(&port, &table);
	/* Only the root table matches an SPI. */
	flow = create(TRANSFER(), pattern, ACTIONS(DO(COUNT), TO_VPORT(representor.id)));
	if (!flow)
		return;
	steer_send(&port, &frame);
	assert(steer_count(&port, flow, false).hits == matches);
	assert(!rte_flow_destroy(port.id, flow, NULL));
}

static struct rte_flow *read_rule(struct input *input, bool is_first, struct steer_table *table)
{
	struct rte_flow_attr attr = { .group = input_number(input, 0) };
	unsigned int direction = input_below(input, 16);
	struct rte_flow_item *pattern;
	struct rte_flow *flow;

	attr.priority = input_number(input, 0);
	/* DPDK itself judges a transfer with a direction. */
	attr.transfer = direction == 15 || (direction >= 3 && direction <= 6);
	attr.ingress = (direction < 10 && !attr.transfer) || direction == 13;
	attr.egress = direction >= 10 && direction <= 13;
	if (read_pattern(input, &pattern) && is_first)
		compare_with_reference(pattern);
	if (direction >= 6 && direction <= 10)
		flow = create_by_template(KEEP(attr), pattern, read_actions(input), direction != 7,
					  table);
	else
		flow = create(KEEP(attr), pattern, read_actions(input));
	while (block_count)
		free(blocks[--block_count]);
	return flow;
}

void fuzz_run(struct input *input)
{
	struct rte_flow *flows[MAX_RULES] = { 0 };
	struct rte_mbuf *packets[4];

	read_frame(input);
	for (unsigned int i = 0; i < 2 * MAX_RULES && input->size; i++) {
		const unsigned int at = input_below(input, MAX_RULES);

		assert(!flows[at] || !rte_flow_destroy(port.id, flows[at], NULL));
		steer_table_destroy(&port, &tables[at]);
		flows[at] = read_rule(input, i == 0, &tables[at]);
	}
	steer_send(&port, &frame);
	steer_transmit(&port, 0, &frame, &sent);
	steer_transmit(&representor, 0, &frame, &sent);
	test_inject(&representor, &frame);
	/* Transfer rules may have led any of these to the port's queues, or to its wire. */
	for (uint16_t queue = 0; queue < RIG_QUEUES; queue++)
		rte_pktmbuf_free_bulk(packets,
				      test_receive(&port, queue, packets, RTE_DIM(packets)));
	while (test_collect(&port, &sent))
		;
	assert(!rte_flow_dev_dump(port.id, NULL, stdout, NULL) && !rte_flow_flush(port.id, NULL));
	for (size_t i = 0; i < RTE_DIM(tables); i++)
		steer_table_destroy(&port, &tables[i]);
	for (size_t i = 0; i < RTE_DIM(handles); i++) {
		if (handles[i])
			rte_flow_action_handle_destroy(port.id, handles[i], NULL);
		handles[i] = NULL;
	}
	assert(steer_objects(&port, NULL) == objects_at_rest && !fuzz_violations());
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Sends single frames through a port's steering, and works out their hashes in software. */

#include "test/driver/flow/rig.h"

#include <ethdev_driver.h>
#include <rte_thash.h>

#define TUNNEL_SOURCE_PORT 50000

#define FLOW_QUEUE_SIZE 64

void steer_open(struct test_port *port, uint64_t rss_types)
{
	test_port_open(port, &(struct test_setup){ .not_promiscuous = true,
						   .rx_queues = RIG_QUEUES,
						   .rss_types = rss_types });
}

static int mark_of(const struct rte_mbuf *packet)
{
	if (!(packet->ol_flags & RTE_MBUF_F_RX_FDIR_ID))
		return packet->ol_flags & RTE_MBUF_F_RX_FDIR ? FLAGGED : UNMARKED;
	assert_true(packet->ol_flags & RTE_MBUF_F_RX_FDIR);
	return (int)packet->hash.fdir.hi;
}

struct fate steer_receive(const struct test_port *port, const struct test_frame *frame,
			  struct test_frame *got)
{
	uint64_t unclaimed = test_adapter_counter(port, "rx_unclaimed");
	struct fate fate = { DROPPED, UNMARKED, 0 };

	test_inject(port, frame);
	got->length = 0;
	test_step();
	if (test_adapter_counter(port, "rx_unclaimed") != unclaimed)
		fate.queue = TO_KERNEL;
	for (uint16_t queue = 0; queue < rte_eth_devices[port->id].data->nb_rx_queues; queue++) {
		struct rte_mbuf *packets[8];
		uint16_t count = rte_eth_rx_burst(port->id, queue, packets, RTE_DIM(packets));

		if (!count)
			continue;
		/* No frame is ever copied. */
		assert_int_equal(count, 1);
		assert_int_equal(fate.queue, DROPPED);
		fate = (struct fate){ queue, mark_of(packets[0]), 0 };
		if (packets[0]->ol_flags & RTE_MBUF_F_RX_RSS_HASH)
			fate.hash = packets[0]->hash.rss;
		got->length = packets[0]->data_len;
		memcpy(got->bytes, rte_pktmbuf_mtod(packets[0], void *), got->length);
		rte_pktmbuf_free(packets[0]);
	}
	return fate;
}

struct fate steer_send(const struct test_port *port, const struct test_frame *frame)
{
	static struct test_frame got;

	return steer_receive(port, frame, &got);
}

bool steer_transmit(const struct test_port *port, uint16_t queue, const struct test_frame *frame,
		    struct test_frame *got)
{
	struct rte_mbuf *packet = test_mbuf_of(port->pool, frame->bytes, frame->length, 0);

	test_send(port, queue, &packet, 1);
	return test_collect(port, got);
}

struct fate steer_fate(const struct test_port *port, const struct test_spec *spec)
{
	static struct test_frame frame;

	test_frame_build(spec, &frame);
	return steer_send(port, &frame);
}

struct rte_flow *steer_rule(const struct test_port *port, const struct rte_flow_attr *attr,
			    const struct rte_flow_item *pattern,
			    const struct rte_flow_action *actions)
{
	struct rte_flow_error error = { 0 };
	struct rte_flow *flow = NULL;

	if (!rte_flow_validate(port->id, attr, pattern, actions, &error))
		flow = rte_flow_create(port->id, attr, pattern, actions, &error);
	if (!flow)
		fail_msg("the rule is refused: %s", error.message);
	return flow;
}

int steer_configure_queue(const struct test_port *port)
{
	const struct rte_flow_queue_attr *queues[] = { &(struct rte_flow_queue_attr){
		FLOW_QUEUE_SIZE } };

	return rte_flow_configure(port->id, &(struct rte_flow_port_attr){ 0 }, 1, queues, NULL);
}

struct rte_flow *steer_template_rule(const struct test_port *port, const struct rte_flow_attr *attr,
				     const struct rte_flow_item *pattern,
				     const struct rte_flow_action *actions,
				     const struct rte_flow_action *masks, struct steer_table *table,
				     struct rte_flow_error *error)
{
	const struct rte_flow_pattern_template_attr for_pattern = { .ingress = attr->ingress,
								    .egress = attr->egress,
								    .transfer = attr->transfer };
	const struct rte_flow_actions_template_attr for_actions = { .ingress = attr->ingress,
								    .egress = attr->egress,
								    .transfer = attr->transfer };
	const struct rte_flow_template_table_attr for_table = { *attr, .nb_flows = 1 };
	struct rte_flow_op_result results[FLOW_QUEUE_SIZE];
	struct rte_flow *flow = NULL;

	*table = (struct steer_table){ 0 };
	table->pattern = rte_flow_pattern_template_create(port->id, &for_pattern, pattern, error);
	if (table->pattern)
		table->actions = rte_flow_actions_template_create(port->id, &for_actions, actions,
								  masks, error);
	if (table->actions)
		table->handle = rte_flow_template_table_create(
			port->id, &for_table, &table->pattern, 1, &table->actions, 1, error);
	if (table->handle)
		flow = rte_flow_async_create(port->id, 0, &(struct rte_flow_op_attr){ 0 },
					     table->handle, pattern, 0, actions, 0, NULL, error);
	/* A pull that meets a fault leaves its results to the next. */
	if (flow)
		assert_int_not_equal(rte_flow_pull(port->id, 0, results, FLOW_QUEUE_SIZE, error),
				     0);
	else
		steer_table_destroy(port, table);
	return flow;
}

void steer_table_destroy(const struct test_port *port, struct steer_table *table)
{
	if (table->handle)
		assert_int_equal(rte_flow_template_table_destroy(port->id, table->handle, NULL), 0);
	if (table->actions)
		assert_int_equal(rte_flow_actions_template_destroy(port->id, table->actions, NULL),
				 0);
	if (table->pattern)
		assert_int_equal(rte_flow_pattern_template_destroy(port->id, table->pattern, NULL),
				 0);
	*table = (struct steer_table){ 0 };
}

struct rte_flow_query_count steer_count(const struct test_port *port, struct rte_flow *flow,
					bool reset)
{
	struct rte_flow_query_count count = { .reset = reset };

	assert_int_equal(rte_flow_query(port->id, flow, ACTIONS(DO(COUNT)), &count, NULL), 0);
	assert_true(count.hits_set && count.bytes_set);
	return count;
}

int steer_objects(const struct test_port *port, const char *type)
{
	int count = mlxk_sim_objects(port->wire, type, NULL, 0);

	assert_true(count >= 0);
	return count;
}

/* The frame as the hash sees it: without its tunnel's contents, unless those are wanted. */
static struct test_spec hashed_headers(const struct test_spec *spec, bool inner)
{
	if (!spec->tunnel || inner)
		return *spec;
	return (struct test_spec){
		.ip = spec->outer,
		.l4 = test_tunnel_port(spec->tunnel) ? TEST_UDP : TEST_OTHER_L4,
		.source_port = spec->tunnel_source_port ?: TUNNEL_SOURCE_PORT,
		.destination_port = test_tunnel_port(spec->tunnel),
	};
}

static uint64_t port_type(const struct test_spec *spec)
{
	bool v4 = spec->ip.l3 == TEST_IPV4;

	if (spec->fragment || spec->l4 > TEST_TCP)
		return 0;
	if (spec->l4 == TEST_TCP)
		return v4 ? RTE_ETH_RSS_NONFRAG_IPV4_TCP : RTE_ETH_RSS_NONFRAG_IPV6_TCP;
	return v4 ? RTE_ETH_RSS_NONFRAG_IPV4_UDP : RTE_ETH_RSS_NONFRAG_IPV6_UDP;
}

uint32_t steer_hash(const struct test_spec *spec, uint64_t types, const uint8_t *rss_key,
		    bool inner)
{
	const struct test_spec seen = hashed_headers(spec, inner);
	const rte_be16_t ports[] = { rte_cpu_to_be_16(seen.source_port),
				     rte_cpu_to_be_16(seen.destination_port) };
	bool v4 = seen.ip.l3 == TEST_IPV4, by_ports = types & port_type(&seen);
	uint32_t words[9] = { 0 }, aligned_rss_key[RSS_KEY_BYTES / sizeof(uint32_t)];
	uint8_t *at = (uint8_t *)words;

	if (seen.ip.l3 == TEST_NOT_IP ||
	    !(by_ports || types & (v4 ? RTE_ETH_RSS_IPV4 : RTE_ETH_RSS_IPV6)))
		return 0;
	if (!(types & RTE_ETH_RSS_L3_DST_ONLY))
		at = mempcpy(at, seen.ip.source, v4 ? 4 : 16);
	if (!(types & RTE_ETH_RSS_L3_SRC_ONLY))
		at = mempcpy(at, seen.ip.destination, v4 ? 4 : 16);
	if (by_ports && !(types & RTE_ETH_RSS_L4_DST_ONLY))
		at = mempcpy(at, &ports[0], sizeof(*ports));
	if (by_ports && !(types & RTE_ETH_RSS_L4_SRC_ONLY))
		memcpy(at, &ports[1], sizeof(*ports));
	/* Zeros at the end add nothing to a Toeplitz hash. */
	for (size_t i = 0; i < RTE_DIM(words); i++)
		words[i] = rte_be_to_cpu_32(words[i]);
	memcpy(aligned_rss_key, rss_key, sizeof(aligned_rss_key));
	return rte_softrss(words, RTE_DIM(words), (const uint8_t *)aligned_rss_key);
}

void steer_read_rss_key(const struct test_port *port, uint8_t *rss_key)
{
	struct rte_eth_rss_conf conf = { .rss_key = rss_key, .rss_key_len = RSS_KEY_BYTES };

	assert_int_equal(rte_eth_dev_rss_hash_conf_get(port->id, &conf), 0);
	assert_int_equal(conf.rss_key_len, RSS_KEY_BYTES);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* What the steering suites share: rules in few words, and what became of a frame. */
#ifndef MLXK_TEST_DRIVER_FLOW_RIG_H
#define MLXK_TEST_DRIVER_FLOW_RIG_H

#include <rte_flow.h>

#include "test/support/port.h"

#define RIG_QUEUES 4
#define RSS_KEY_BYTES 40
#define RSS_PLAIN_TYPES (RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_UDP)

/* A fate's `queue`, if no queue got the frame. A miss after a jump may be either. */
#define TO_KERNEL (-1)
#define DROPPED (-2)
/* Its `mark`, if the frame has no id. */
#define UNMARKED (-1)
#define FLAGGED (-2)

struct fate {
	int queue;
	int mark;
	uint32_t hash;
};

/* clang-format off */
#define MAC(...) ((struct rte_ether_addr){ { __VA_ARGS__ } })
#define OWN_MAC MAC(2, 0, 0, 0, 8, 0)
#define BROADCAST MAC(0xff, 0xff, 0xff, 0xff, 0xff, 0xff)
#define GROUP_MAC(last) MAC(1, 0, 0x5e, 0, 0, last)
#define FRAME(...) (&(const struct test_spec){ __VA_ARGS__ })

#define ATTR(...) (&(const struct rte_flow_attr){ .ingress = 1, __VA_ARGS__ })
#define EGRESS(...) (&(const struct rte_flow_attr){ .egress = 1, __VA_ARGS__ })
#define PATTERN(...) ((const struct rte_flow_item[]){ __VA_ARGS__, { RTE_FLOW_ITEM_TYPE_END, NULL, NULL, NULL } })
#define ANY(name) { RTE_FLOW_ITEM_TYPE_##name, NULL, NULL, NULL }
/* An item with one member under a mask. */
#define ITEM(name, type, member, value, mask) \
	{ RTE_FLOW_ITEM_TYPE_##name, &(const struct rte_flow_item_##type){ .member = value }, NULL, \
	  &(const struct rte_flow_item_##type){ .member = mask } }
#define TO_MAC(address) ITEM(ETH, eth, hdr.dst_addr, address, BROADCAST)
#define TO_UDP_PORT(number) ITEM(UDP, udp, hdr.dst_port, rte_cpu_to_be_16(number), UINT16_MAX)
#define UDP_PATTERN(number) PATTERN(ANY(ETH), ANY(IPV4), TO_UDP_PORT(number))

#define ACTIONS(...) ((const struct rte_flow_action[]){ __VA_ARGS__, { RTE_FLOW_ACTION_TYPE_END, NULL } })
#define DO(name) { RTE_FLOW_ACTION_TYPE_##name, NULL }
#define WITH(name, type, ...) { RTE_FLOW_ACTION_TYPE_##name, &(const struct rte_flow_action_##type){ __VA_ARGS__ } }
#define INDIRECT(handle) { RTE_FLOW_ACTION_TYPE_INDIRECT, handle }
#define QUEUE(n) { RTE_FLOW_ACTION_TYPE_QUEUE, &(const struct rte_flow_action_queue){ n } }
#define MARK(n) { RTE_FLOW_ACTION_TYPE_MARK, &(const struct rte_flow_action_mark){ n } }
#define JUMP(n) { RTE_FLOW_ACTION_TYPE_JUMP, &(const struct rte_flow_action_jump){ n } }
#define RSS(...) { RTE_FLOW_ACTION_TYPE_RSS, &(const struct rte_flow_action_rss){ __VA_ARGS__ } }
#define ALL_QUEUES .queue = (const uint16_t[]){ 0, 1, 2, 3 }, .queue_num = RIG_QUEUES
/* clang-format on */

/* A started port with RIG_QUEUES queues, not promiscuous, that reports hashes if it makes them. */
void steer_open(struct test_port *port, uint64_t rss_types);

/* Injects the frame. `got` becomes what a queue received, or keeps its bytes and gets no length. */
struct fate steer_receive(const struct test_port *port, const struct test_frame *frame,
			  struct test_frame *got);
/* Sends the frame on a Tx queue. Returns whether anything left the port. */
bool steer_transmit(const struct test_port *port, uint16_t queue, const struct test_frame *frame,
		    struct test_frame *got);
struct fate steer_send(const struct test_port *port, const struct test_frame *frame);
struct fate steer_fate(const struct test_port *port, const struct test_spec *spec);

#define assert_queue(port, wanted, ...) \
	assert_int_equal(steer_fate(port, FRAME(__VA_ARGS__)).queue, wanted)
#define assert_mark(port, wanted, ...) \
	assert_int_equal(steer_fate(port, FRAME(__VA_ARGS__)).mark, wanted)

/* Validates the rule and creates it. */
struct rte_flow *steer_rule(const struct test_port *port, const struct rte_flow_attr *attr,
			    const struct rte_flow_item *pattern,
			    const struct rte_flow_action *actions);

struct steer_table {
	struct rte_flow_pattern_template *pattern;
	struct rte_flow_actions_template *actions;
	struct rte_flow_template_table *handle;
};

/* Gives a stopped port its flow queue 0. */
int steer_configure_queue(const struct test_port *port);
/* Makes the rule through that queue and a table of its own. A refusal leaves `table` empty. */
struct rte_flow *steer_template_rule(const struct test_port *port, const struct rte_flow_attr *attr,
				     const struct rte_flow_item *pattern,
				     const struct rte_flow_action *actions,
				     const struct rte_flow_action *masks, struct steer_table *table,
				     struct rte_flow_error *error);
/* After its rule has gone. */
void steer_table_destroy(const struct test_port *port, struct steer_table *table);

struct rte_flow_query_count steer_count(const struct test_port *port, struct rte_flow *flow,
					bool reset);

int steer_objects(const struct test_port *port, const char *type);

/* What DPDK's software Toeplitz makes of the frame; 0 if those types leave it unhashed. */
uint32_t steer_hash(const struct test_spec *spec, uint64_t types, const uint8_t *rss_key,
		    bool inner);

void steer_read_rss_key(const struct test_port *port, uint8_t *rss_key);

#endif

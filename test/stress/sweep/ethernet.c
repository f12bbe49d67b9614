/* SPDX-License-Identifier: BSD-3-Clause */
/* An Ethernet port's life cycle, with each Rx layout. */

#include "test/driver/flow/rig.h"
#include "test/support/sweep.h"

#define QUEUES 2
#define DESCRIPTORS 64
#define UDP_PORT 4000

static struct test_port port;
static const char *args;
static uint64_t rx_offloads;
static bool steers;
static bool paces;

static int configure(void)
{
	const struct rte_eth_conf conf = {
		.rxmode = { .offloads = rx_offloads, .mq_mode = RTE_ETH_MQ_RX_RSS },
		.rx_adv_conf.rss_conf.rss_hf = steers ? RSS_PLAIN_TYPES : 0,
		.intr_conf.rxq = 1,
	};

	return rte_eth_dev_configure(port.id, QUEUES, QUEUES, &conf);
}

/* A frame that the rule below, or else RSS, puts on one of the queues. */
static void forward(uint16_t udp_port)
{
	struct test_spec spec = { .destination = OWN_MAC, .destination_port = udp_port };
	static struct test_frame frame;
	struct rte_mbuf *packets[2];
	unsigned int got = 0;

	test_frame_build(&spec, &frame);
	test_inject(&port, &frame);
	for (uint16_t queue = 0; queue < QUEUES; queue++)
		got += test_receive(&port, queue, packets + got, 1);
	assert_int_equal(got, 1);
	test_send(&port, 0, packets, 1);
	test_assert_sent(&port, frame.bytes, frame.length);
}

static struct rte_flow *rule(const struct rte_flow_attr *attr, const struct rte_flow_item *pattern,
			     const struct rte_flow_action *actions)
{
	struct rte_flow_error error;
	struct rte_flow *flow = rte_flow_create(port.id, attr, pattern, actions, &error);

	if (!flow)
		flow = rte_flow_create(port.id, attr, pattern, actions, &error);
	assert_non_null(flow);
	return flow;
}

static void steer(void)
{
	struct rte_flow *marking = rule(ATTR(.group = 1), UDP_PATTERN(UDP_PORT),
					ACTIONS(MARK(7), DO(COUNT), QUEUE(1)));
	struct rte_flow_error error;

	rule(ATTR(), UDP_PATTERN(UDP_PORT), ACTIONS(JUMP(1)));
	rule(ATTR(), UDP_PATTERN(UDP_PORT + 1),
	     ACTIONS(RSS(.types = RTE_ETH_RSS_UDP, .queue = (const uint16_t[]){ 1, 0 },
			 .queue_num = QUEUES)));
	forward(UDP_PORT);
	forward(UDP_PORT + 1);
	TWICE(rte_flow_destroy(port.id, marking, &error));
	TWICE(rte_flow_flush(port.id, &error));
	TWICE(rte_eth_promiscuous_enable(port.id));
	TWICE(rte_eth_dev_mac_addr_add(port.id, &MAC(2, 1, 2, 3, 4, 5), 0));
	TWICE(rte_eth_dev_set_mc_addr_list(port.id, &GROUP_MAC(1), 1));
	TWICE(rte_eth_promiscuous_disable(port.id));
	/* The driver cannot report a failure of this call. */
	assert_int_equal(rte_eth_dev_mac_addr_remove(port.id, &MAC(2, 1, 2, 3, 4, 5)), 0);
	assert_queue(&port, TO_KERNEL, .destination = MAC(2, 1, 2, 3, 4, 5));
}

static int set_up_rx(uint16_t queue)
{
	union rte_eth_rxseg segments[] = { { .split = { .mp = port.pool, .length = 128 } },
					   { .split.mp = port.pool } };
	const struct rte_eth_rxconf split = { .rx_seg = segments, .rx_nseg = RTE_DIM(segments) };
	const bool splits = rx_offloads & RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT;

	return rte_eth_rx_queue_setup(port.id, queue, DESCRIPTORS, SOCKET_ID_ANY,
				      splits ? &split : NULL, splits ? NULL : port.pool);
}

static void life_cycle(void)
{
	struct rte_eth_stats stats;

	sweep_probe(args);
	assert_int_equal(rte_eth_dev_get_port_by_name(test_device_address(0), &port.id), 0);
	TWICE(configure());
	for (uint16_t queue = 0; queue < QUEUES; queue++) {
		TWICE(set_up_rx(queue));
		TWICE(rte_eth_tx_queue_setup(port.id, queue, DESCRIPTORS, SOCKET_ID_ANY, NULL));
	}
	if (paces)
		TWICE(rte_eth_rx_avail_thresh_set(port.id, 0, 10));
	TWICE(rte_eth_dev_start(port.id));
	if (paces) {
		TWICE(rte_eth_rx_avail_thresh_set(port.id, 1, 10));
		TWICE(rte_eth_set_queue_rate_limit(port.id, 0, 10000));
	}
	forward(0);
	if (steers)
		steer();
	TWICE(rte_eth_dev_rx_queue_stop(port.id, 0));
	TWICE(rte_eth_dev_rx_queue_start(port.id, 0));
	TWICE(rte_eth_dev_tx_queue_stop(port.id, 0));
	TWICE(rte_eth_dev_tx_queue_start(port.id, 0));
	forward(0);
	TWICE(rte_eth_stats_get(port.id, &stats));
	assert_int_equal(stats.ipackets, steers ? 4 : 2);
	TWICE(rte_eth_dev_stop(port.id));
	assert_int_equal(rte_eth_dev_close(port.id), 0);
	sweep_remove();
	assert_true(rte_mempool_full(port.pool));
}

static void sweep_port(const char *with_args, uint64_t with_offloads)
{
	steers = !*with_args && !with_offloads; /* It is alike for all layouts. */
	paces = strstr(with_args, "tx_pp");
	args = with_args;
	rx_offloads = with_offloads;
	port.pool = test_pool_create(1024, RTE_MBUF_DEFAULT_BUF_SIZE);
	sweep(life_cycle);
	test_pool_free(port.pool);
}

TEST(a_port_outlives_any_one_fault)
{
	sweep_port("", 0);
}

TEST(a_port_with_timestamps_outlives_any_one_fault)
{
	sweep_port("", RTE_ETH_RX_OFFLOAD_TIMESTAMP);
}

TEST(a_port_with_mprq_outlives_any_one_fault)
{
	sweep_port("mprq_en=1,rxqs_min_mprq=1", 0);
}

TEST(a_port_that_merges_splits_and_paces_outlives_any_one_fault)
{
	sweep_port("tx_pp=500", RTE_ETH_RX_OFFLOAD_TCP_LRO | RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT);
}

MLXK_TEST_SUITE(pacing_sweep,
		cmocka_unit_test(a_port_that_merges_splits_and_paces_outlives_any_one_fault))
static struct rte_flow_action_handle *indirect(const struct rte_flow_action *action)
{
	const struct rte_flow_indir_action_conf conf = { .ingress = 1 };
	struct rte_flow_action_handle *handle =
		rte_flow_action_handle_create(port.id, &conf, action, NULL) ?:
			rte_flow_action_handle_create(port.id, &conf, action, NULL);

	assert_non_null(handle);
	return handle;
}

/* Each rule leaves the frame as it was, which shows that it was applied whole. */
static void steer_by_software(void)
{
	struct rte_flow_action_handle *age = indirect(ACTIONS(WITH(AGE, age, .timeout = 1000)));
	struct rte_flow_action_handle *rss =
		indirect(ACTIONS(RSS(.queue = (const uint16_t[]){ 1 }, .queue_num = 1)));
	struct rte_flow *counting = rule(
		ATTR(.group = 1), PATTERN(ANY(ETH), ANY(VLAN), ANY(IPV4), TO_UDP_PORT(UDP_PORT)),
		ACTIONS(DO(OF_POP_VLAN), WITH(SET_TTL, set_ttl, 64), WITH(SET_META, set_meta, 1, 1),
			MARK(7), DO(COUNT), INDIRECT(age), INDIRECT(rss)));
	struct rte_flow_query_count count = { 0 };

	rule(ATTR(), UDP_PATTERN(UDP_PORT),
	     ACTIONS(DO(DEC_TTL), WITH(OF_PUSH_VLAN, of_push_vlan, RTE_BE16(RTE_ETHER_TYPE_VLAN)),
		     JUMP(1)));
	forward(UDP_PORT);
	TWICE(rte_flow_query(port.id, counting, ACTIONS(DO(COUNT)), &count, NULL));
	assert_int_equal(count.hits, 1);
	TWICE(rte_flow_destroy(port.id, counting, NULL));
	TWICE(rte_flow_action_handle_destroy(port.id, rss, NULL));
	TWICE(rte_flow_action_handle_destroy(port.id, age, NULL));
}

static void steer_egress(void)
{
	static uint8_t header[50];

	rule(EGRESS(.group = 1), UDP_PATTERN(1),
	     ACTIONS(WITH(RAW_ENCAP, raw_encap, .data = header, .size = sizeof(header))));
	rule(EGRESS(), PATTERN(ANY(IPV4)), ACTIONS(DO(COUNT), JUMP(1)));
	forward(0);
}

static const char *const kinds[] = { "allocation", "cmd", "call" };

static void open_port(void)
{
	sweep_begin();
	test_port_open(&port, &(struct test_setup){ .rx_queues = QUEUES, .tx_queues = QUEUES });
}

/* A destroy that was refused is tried again in the next call. */
static void steer_and_flush(void)
{
	steer_by_software();
	steer_egress();
	assert_int_equal(rte_flow_flush(port.id, NULL), 0);
	assert_int_equal(rte_flow_flush(port.id, NULL), 0);
}

/* rdma-core's domains are slow to make, so one port serves for all faults. */
TEST(rules_of_software_steering_outlive_any_one_fault)
{
	struct sweep_holdings before, after;

	open_port();
	steer_and_flush();
	before = sweep_holdings();
	for (size_t kind = 0; kind < RTE_DIM(kinds); kind++) {
		uint64_t nth = 0;

		do {
			fprintf(stderr, "failing %s %" PRIu64 "\n", kinds[kind], ++nth);
			sweep_arm(kinds[kind], nth);
			steer_and_flush();
			after = sweep_holdings();
			assert_int_equal(after.libc_blocks, before.libc_blocks);
			/* rdma-core does not tell of a tunnel header that it could not destroy. */
			assert_int_equal(after.objects - steer_objects(&port, "packet_reformat"),
					 before.objects);
		} while (!sweep_arm(kinds[kind], 0));
		assert_true(nth > 3);
	}
	assert_in_range(steer_objects(&port, "packet_reformat"), 0, 2);
	test_port_close(&port);
}

/* Most of a domain is 14 alike rings, so the steps grow. */
TEST(software_steering_starts_after_a_fault)
{
	for (size_t kind = 0; kind < RTE_DIM(kinds); kind++) {
		bool due = false;

		for (uint64_t nth = 1; !due; nth += 1 + nth / 6) {
			fprintf(stderr, "failing %s %" PRIu64 "\n", kinds[kind], nth);
			open_port();
			sweep_arm(kinds[kind], nth);
			rule(ATTR(.group = 1), PATTERN(ANY(IPV4)), ACTIONS(DO(DEC_TTL), QUEUE(0)));
			due = sweep_arm(kinds[kind], 0);
			test_port_close(&port);
		}
	}
}

MLXK_TEST_SUITE(steering_sweep, cmocka_unit_test(rules_of_software_steering_outlive_any_one_fault),
		cmocka_unit_test(software_steering_starts_after_a_fault))

MLXK_TEST_SUITE(ethernet_sweep, cmocka_unit_test(a_port_outlives_any_one_fault),
		cmocka_unit_test(a_port_with_timestamps_outlives_any_one_fault),
		cmocka_unit_test(a_port_with_mprq_outlives_any_one_fault))

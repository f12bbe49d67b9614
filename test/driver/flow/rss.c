/* SPDX-License-Identifier: BSD-3-Clause */
/* RSS, held against DPDK's software Toeplitz hash. */

#include <pthread.h>

#include "test/driver/flow/rig.h"
#include "test/support/compat.h"
#include "test/support/random.h"

#define FRAMES 300
#define RETA_SIZE 512

static struct test_port port;
static uint64_t seed = 1;
static uint16_t reta[RETA_SIZE];

static void expect_even_spread(unsigned int queues)
{
	for (unsigned int i = 0; i < RETA_SIZE; i++)
		reta[i] = i % queues;
}

/* Multicast frames take another of the kernel's tables, which has no priorities. */
static struct test_spec any_frame(void)
{
	const struct rte_ether_addr addresses[] = { OWN_MAC, BROADCAST,
						    MAC(0x33, 0x33, 0, 0, 0, 1) };
	struct test_spec spec = test_spec_random(&seed, 128);

	spec.destination = addresses[test_random_in(&seed, 0, RTE_DIM(addresses) - 1)];
	return spec;
}

static void check_spread(uint64_t types, const uint8_t *rss_key)
{
	for (int i = 0; i < FRAMES; i++) {
		struct test_spec spec = any_frame();
		struct fate fate = steer_fate(&port, &spec);

		assert_int_equal(fate.hash, steer_hash(&spec, types, rss_key, false));
		assert_int_equal(fate.queue, reta[fate.hash % RETA_SIZE]);
	}
}

static int update_reta(const uint16_t *queues, uint16_t size, uint64_t mask)
{
	struct rte_eth_rss_reta_entry64 table[2 * RETA_SIZE / RTE_ETH_RETA_GROUP_SIZE] = { 0 };

	for (unsigned int i = 0; i < size; i++) {
		table[i / RTE_ETH_RETA_GROUP_SIZE].mask = mask;
		table[i / RTE_ETH_RETA_GROUP_SIZE].reta[i % RTE_ETH_RETA_GROUP_SIZE] = queues[i];
	}
	return rte_eth_dev_rss_reta_update(port.id, table, size);
}

static void check_reta(void)
{
	struct rte_eth_rss_reta_entry64 table[RETA_SIZE / RTE_ETH_RETA_GROUP_SIZE];

	memset(table, 0xff, sizeof(table));
	assert_int_equal(rte_eth_dev_rss_reta_query(port.id, table, RETA_SIZE), 0);
	for (size_t i = 0; i < RTE_DIM(table); i++)
		assert_memory_equal(table[i].reta, reta + i * RTE_ETH_RETA_GROUP_SIZE,
				    sizeof(table[i].reta));
}

TEST(any_number_of_queues_as_with_the_stock_driver)
{
	static const uint16_t counts[] = { 1, 3, 8 };
	uint8_t rss_key[RSS_KEY_BYTES], stock_rss_key[RSS_KEY_BYTES];

	for (size_t i = 0; i < RTE_DIM(counts); i++) {
		test_port_open(&port, &(struct test_setup){ .rx_queues = counts[i],
							    .rss_types = RSS_PLAIN_TYPES });
		assert_int_equal(port.info.reta_size, RETA_SIZE);
		steer_read_rss_key(&port, rss_key);
		expect_even_spread(counts[i]);
		check_reta();
		check_spread(RSS_PLAIN_TYPES, rss_key);
		test_port_close(&port);
	}
	test_port_open(&port, &(struct test_setup){ .stock = true,
						    .rx_queues = 3,
						    .rss_types = RTE_ETH_RSS_IP,
						    .rx_offloads = RTE_ETH_RX_OFFLOAD_RSS_HASH });
	steer_read_rss_key(&port, stock_rss_key);
	assert_memory_equal(rss_key, stock_rss_key, sizeof(rss_key));
	expect_even_spread(3);
	check_spread(RTE_ETH_RSS_IP, rss_key);
	test_port_close(&port);
}

TEST(the_rss_key_and_types_change_with_no_rule_touched)
{
	static const uint64_t choices[] = {
		RSS_PLAIN_TYPES,
		RTE_ETH_RSS_IP,
		RTE_ETH_RSS_TCP,
		RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_NONFRAG_IPV6_UDP,
		RSS_PLAIN_TYPES | RTE_ETH_RSS_L3_SRC_ONLY | RTE_ETH_RSS_L4_DST_ONLY,
		RSS_PLAIN_TYPES | RTE_ETH_RSS_L3_DST_ONLY | RTE_ETH_RSS_L4_SRC_ONLY,
		0,
	};
	uint32_t before[64], after[64];
	uint8_t rss_key[RSS_KEY_BYTES], read[RSS_KEY_BYTES];
	int rules;

	steer_open(&port, RTE_ETH_RSS_IP);
	expect_even_spread(RIG_QUEUES);
	rules = mlxk_sim_objects(port.wire, "root_rule", before, RTE_DIM(before));
	assert_in_range(rules, 1, RTE_DIM(before));
	for (size_t i = 0; i < RTE_DIM(choices); i++) {
		struct rte_eth_rss_conf conf = { .rss_key = i % 2 ? NULL : rss_key,
						 .rss_key_len = sizeof(rss_key),
						 .rss_hf = choices[i] };

		if (conf.rss_key)
			test_random_fill(&seed, rss_key, sizeof(rss_key));
		assert_int_equal(rte_eth_dev_rss_hash_update(port.id, &conf), 0);
		check_spread(choices[i], rss_key);
		conf = (struct rte_eth_rss_conf){ .rss_key = read,
						  .rss_key_len = sizeof(read),
						  .rss_hf = 1 };
		assert_int_equal(rte_eth_dev_rss_hash_conf_get(port.id, &conf), 0);
		assert_int_equal(conf.rss_hf, choices[i]);
		assert_memory_equal(read, rss_key, sizeof(rss_key));
	}
	assert_int_equal(mlxk_sim_objects(port.wire, "root_rule", after, RTE_DIM(after)), rules);
	assert_memory_equal(before, after, rules * sizeof(*before));
	test_port_close(&port);
}

TEST(the_redirection_table_changes_and_outlives_a_stop)
{
	uint16_t wanted[2 * RETA_SIZE];
	uint8_t rss_key[RSS_KEY_BYTES];

	steer_open(&port, RSS_PLAIN_TYPES);
	steer_read_rss_key(&port, rss_key);
	for (size_t i = 0; i < RTE_DIM(wanted); i++)
		wanted[i] = test_random_in(&seed, 0, RIG_QUEUES - 1);
	assert_int_equal(update_reta(wanted, 192, UINT64_MAX), 0);
	for (unsigned int i = 0; i < RETA_SIZE; i++)
		reta[i] = wanted[i % 192];
	check_spread(RSS_PLAIN_TYPES, rss_key);
	assert_int_equal(update_reta(wanted, 64, UINT64_MAX), 0);
	for (unsigned int i = 0; i < RETA_SIZE; i++)
		reta[i] = wanted[i % 64];
	check_spread(RSS_PLAIN_TYPES, rss_key);
	assert_int_equal(update_reta(wanted, RETA_SIZE, 0x5555555555555555), 0);
	for (unsigned int i = 0; i < RETA_SIZE; i += 2)
		reta[i] = wanted[i];
	test_log_begin();
	assert_int_equal(update_reta(wanted, 2 * RETA_SIZE, UINT64_MAX), -EINVAL);
	test_assert_logged("up to 512");
	check_spread(RSS_PLAIN_TYPES, rss_key);
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	test_port_start(&port);
	check_reta();
	check_spread(RSS_PLAIN_TYPES, rss_key);
	test_port_close(&port);
}

TEST(a_missing_rss_key_is_the_default_and_a_short_one_refused)
{
	struct rte_eth_conf conf = {
		.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS,
		.rx_adv_conf.rss_conf = { NULL, RSS_KEY_BYTES, RTE_ETH_RSS_IP },
	};
	uint8_t rss_key[RSS_KEY_BYTES];

	steer_open(&port, RTE_ETH_RSS_IP);
	steer_read_rss_key(&port, rss_key);
	test_log_begin();
	assert_int_equal(rte_eth_dev_rss_hash_update(
				 port.id, &(struct rte_eth_rss_conf){ .rss_key = rss_key,
								      .rss_key_len = 16,
								      .rss_hf = RTE_ETH_RSS_TCP }),
			 -EINVAL);
	test_assert_logged(MLXK_ETHDEV_CHECKS_RSS_KEY ? "len: 16, valid value: 40" : "40 bytes");
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_int_equal(rte_eth_dev_configure(port.id, RIG_QUEUES, 1, &conf), 0);
	test_port_start(&port);
	expect_even_spread(RIG_QUEUES);
	check_spread(RTE_ETH_RSS_IP, rss_key);
	steer_rule(&port, ATTR(), PATTERN(ANY(ETH)),
		   ACTIONS(RSS(.types = RSS_PLAIN_TYPES, .key_len = RSS_KEY_BYTES, ALL_QUEUES)));
	check_spread(RSS_PLAIN_TYPES, rss_key);
	test_port_close(&port);
}

static void check_symmetry(void)
{
	unsigned int used = 0;

	for (int i = 0; i < FRAMES; i++) {
		struct test_spec there = any_frame(), back = there;
		struct fate fate = steer_fate(&port, &there);

		memcpy(back.ip.source, there.ip.destination, sizeof(back.ip.source));
		memcpy(back.ip.destination, there.ip.source, sizeof(back.ip.source));
		RTE_SWAP(back.source_port, back.destination_port);
		assert_int_equal(steer_fate(&port, &back).hash, fate.hash);
		assert_int_equal(fate.queue, fate.hash % RIG_QUEUES);
		used |= 1u << fate.queue;
	}
	assert_int_equal(used, (1u << RIG_QUEUES) - 1);
}

/* The second way is Suricata's: a bare eth rule, with an RSS key that repeats. */
TEST(the_hash_is_symmetric_by_function_or_by_rss_key)
{
	uint8_t rss_key[RSS_KEY_BYTES];

	steer_open(&port, RSS_PLAIN_TYPES);
	steer_rule(&port, ATTR(), PATTERN(ANY(ETH)),
		   ACTIONS(RSS(.func = RTE_ETH_HASH_FUNCTION_SYMMETRIC_TOEPLITZ,
			       .types = RSS_PLAIN_TYPES, ALL_QUEUES)));
	check_symmetry();
	assert_int_equal(rte_flow_flush(port.id, NULL), 0);
	for (size_t i = 0; i < sizeof(rss_key); i++)
		rss_key[i] = i % 2 ? 0x5a : 0x6d;
	steer_rule(&port, ATTR(), PATTERN(ANY(ETH)),
		   ACTIONS(RSS(.func = RTE_ETH_HASH_FUNCTION_TOEPLITZ,
			       .types = RTE_ETH_RSS_IPV4 | RTE_ETH_RSS_IPV6, .key = rss_key,
			       .key_len = sizeof(rss_key), ALL_QUEUES)));
	check_symmetry();
	expect_even_spread(RIG_QUEUES);
	check_spread(RTE_ETH_RSS_IP, rss_key);
	test_port_close(&port);
}

TEST(rss_hashes_inside_a_tunnel)
{
	uint8_t rss_key[RSS_KEY_BYTES];

	steer_open(&port, RSS_PLAIN_TYPES);
	steer_read_rss_key(&port, rss_key);
	steer_rule(&port, ATTR(), PATTERN(ANY(IPV4), ANY(UDP), ANY(VXLAN)),
		   ACTIONS(RSS(.level = 2, .types = RSS_PLAIN_TYPES, ALL_QUEUES)));
	for (int i = 0; i < FRAMES; i++) {
		struct test_spec spec = any_frame();

		spec.tunnel = i % 2 ? TEST_VXLAN : TEST_GRE;
		spec.outer.source[3] = i;
		assert_int_equal(steer_fate(&port, &spec).hash,
				 steer_hash(&spec, RSS_PLAIN_TYPES, rss_key, i % 2));
	}
	test_port_close(&port);
}

TEST(esp_is_hashed_on_its_spi)
{
	/* The two ports lie where the SPI does. */
	const struct test_spec *spec = FRAME(.destination = OWN_MAC, .ip.source = { 1, 2, 3, 4 },
					     .source_port = 0x1234, .destination_port = 0x5678);
	static struct test_frame frame;
	uint8_t rss_key[RSS_KEY_BYTES];

	steer_open(&port, RTE_ETH_RSS_IP | RTE_ETH_RSS_ESP);
	steer_read_rss_key(&port, rss_key);
	test_frame_build(spec, &frame);
	frame.bytes[frame.l2_len + offsetof(struct rte_ipv4_hdr, next_proto_id)] = IPPROTO_ESP;
	assert_int_equal(steer_send(&port, &frame).hash,
			 steer_hash(spec, RSS_PLAIN_TYPES, rss_key, false));
	test_port_close(&port);
}

static void *poll_queue_2(void *stop)
{
	struct rte_mbuf *packets[32];

	while (!__atomic_load_n((bool *)stop, __ATOMIC_RELAXED)) {
		rte_pktmbuf_free_bulk(packets,
				      rte_eth_rx_burst(port.id, 2, packets, RTE_DIM(packets)));
		sched_yield();
	}
	return NULL;
}

TEST(a_rule_outlives_a_new_redirection_table)
{
	static const uint16_t zeros[RETA_SIZE];
	pthread_t poller;
	bool stop = false;
	int err = 0;

	steer_open(&port, RSS_PLAIN_TYPES);
	steer_rule(&port, ATTR(), UDP_PATTERN(53), ACTIONS(MARK(7), QUEUE(1)));
	expect_even_spread(RIG_QUEUES);
	assert_int_equal(pthread_create(&poller, NULL, poll_queue_2, &stop), 0);
	for (int i = 0; i < 100; i++)
		err |= update_reta(i % 2 ? zeros : reta, RETA_SIZE, UINT64_MAX);
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	pthread_join(poller, NULL);
	assert_int_equal(err, 0);
	assert_queue(&port, 1, .destination = OWN_MAC, .destination_port = 53);
	assert_mark(&port, 7, .destination = OWN_MAC, .destination_port = 53);
	for (int i = 0; i < FRAMES; i++) {
		struct test_spec spec = any_frame();

		assert_int_equal(steer_fate(&port, &spec).queue, 0);
	}
	test_port_close(&port);
}

/* Such a rule moves the filters into a firmware table, and they move back when it goes. */
TEST(multicast_is_still_spread_after_a_rule_of_low_priority)
{
	uint8_t rss_key[RSS_KEY_BYTES];

	steer_open(&port, RSS_PLAIN_TYPES);
	steer_read_rss_key(&port, rss_key);
	expect_even_spread(RIG_QUEUES);
	/* With broadcast, that makes two filters of one mask. */
	assert_int_equal(rte_eth_dev_set_mc_addr_list(port.id, &GROUP_MAC(1), 1), 0);
	steer_rule(&port, ATTR(.priority = 4), UDP_PATTERN(53), ACTIONS(QUEUE(1)));
	check_spread(RSS_PLAIN_TYPES, rss_key);
	assert_int_equal(rte_flow_flush(port.id, NULL), 0);
	check_spread(RSS_PLAIN_TYPES, rss_key);
	test_port_close(&port);
}

MLXK_TEST_SUITE(rss_autotest, cmocka_unit_test(any_number_of_queues_as_with_the_stock_driver),
		cmocka_unit_test(the_rss_key_and_types_change_with_no_rule_touched),
		cmocka_unit_test(the_redirection_table_changes_and_outlives_a_stop),
		cmocka_unit_test(a_missing_rss_key_is_the_default_and_a_short_one_refused),
		cmocka_unit_test(the_hash_is_symmetric_by_function_or_by_rss_key),
		cmocka_unit_test(rss_hashes_inside_a_tunnel),
		cmocka_unit_test(esp_is_hashed_on_its_spi),
		cmocka_unit_test(a_rule_outlives_a_new_redirection_table),
		cmocka_unit_test(multicast_is_still_spread_after_a_rule_of_low_priority))

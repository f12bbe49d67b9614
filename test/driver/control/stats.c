/* SPDX-License-Identifier: BSD-3-Clause */
/* Basic and extended statistics. The kernel of this run lacks the counter tx_packets_phy. */

#include <pthread.h>
#include <sched.h>

#include "test/driver/control/outside.h"
#include "test/support/compat.h"

#define MAX_XSTATS 128
#define BURST 32

static const struct rte_ether_addr broadcast = { { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff } };

/* Also asserts that reading it by id and reading all of them agree. */
static uint64_t xstat(const struct test_port *port, const char *name)
{
	struct rte_eth_xstat_name names[MAX_XSTATS];
	struct rte_eth_xstat all[MAX_XSTATS];
	int count = rte_eth_xstats_get(port->id, NULL, 0);
	uint64_t id, value;

	if (rte_eth_xstats_get_id_by_name(port->id, name, &id))
		fail_msg("there is no %s", name);
	assert_int_equal(rte_eth_xstats_get_by_id(port->id, &id, &value, 1), 1);
	assert_int_equal(rte_eth_xstats_get_names(port->id, names, MAX_XSTATS), count);
	assert_int_equal(rte_eth_xstats_get(port->id, all, MAX_XSTATS), count);
	assert_string_equal(names[id].name, name);
	assert_int_equal(all[id].id, id);
	assert_int_equal(all[id].value, value);
	return value;
}

static void assert_all_zero(const struct test_port *port)
{
	struct rte_eth_xstat all[MAX_XSTATS];
	int count = rte_eth_xstats_get(port->id, all, MAX_XSTATS);

	assert_in_range(count, 20, MAX_XSTATS);
	for (int i = 0; i < count; i++)
		assert_int_equal(all[i].value, 0);
}

static void inject_many(const struct test_port *port, unsigned int count)
{
	static struct test_frame frame;

	test_frame_build(&(struct test_spec){ 0 }, &frame);
	while (count--)
		test_inject(port, &frame);
}

static void forward_many(const struct test_port *port, unsigned int count)
{
	struct rte_mbuf *packets[BURST];

	inject_many(port, count);
	assert_int_equal(test_receive(port, 0, packets, BURST), count);
	test_send(port, 0, packets, count);
}

TEST(names_and_values_stay_paired_past_a_missing_counter)
{
	for (int stock = 0; stock <= 1; stock++) {
		struct test_port port;
		uint64_t id;

		test_port_open(&port, &(struct test_setup){ .stock = stock });
		for (int i = 0; i < 5; i++)
			test_forward(&port, i < 3 ? NULL : &broadcast, i < 3 ? 64 : 100);
		assert_int_not_equal(rte_eth_xstats_get_id_by_name(port.id, "tx_phy_packets", &id),
				     0);
		assert_int_equal(xstat(&port, "rx_unicast_packets"), 3);
		assert_int_equal(xstat(&port, "tx_unicast_bytes"), 192);
		assert_int_equal(xstat(&port, "rx_multicast_packets"), 0);
		assert_int_equal(xstat(&port, "tx_broadcast_packets"), 2);
		assert_int_equal(xstat(&port, "rx_broadcast_bytes"), 200);
		assert_int_equal(xstat(&port, "rx_phy_packets"), 5);
		assert_int_equal(xstat(&port, "tx_phy_bytes"), 392 + 5 * RTE_ETHER_CRC_LEN);
		assert_int_equal(xstat(&port, "rx_q0_bytes"), 392);
		assert_int_equal(xstat(&port, "tx_q0_packets"), 5);
		assert_int_equal(rte_eth_xstats_reset(port.id), 0);
		if (!stock)
			assert_all_zero(&port);
		test_forward(&port, NULL, 70);
		assert_int_equal(xstat(&port, "tx_unicast_bytes"), 70);
		test_port_close(&port);
	}
}

TEST(the_names_that_trex_needs_are_always_there)
{
	static const char *const others[] = {
		"rx_wqe_errors",
		"rx_phy_crc_errors",
		"rx_phy_in_range_len_errors",
		"rx_phy_symbol_errors",
		"tx_phy_errors",
		"rx_out_of_buffer",
		"rx_missed_errors",
		"rx_mbuf_allocation_errors",
	};
	static const char *const casts[] = { "unicast", "multicast", "broadcast" };
	struct test_port port;
	char name[RTE_ETH_XSTATS_NAME_SIZE];
	int count;

	test_port_probe(&port, &(struct test_setup){ 0 });
	for (unsigned int i = 0; i < 12; i++) {
		snprintf(name, sizeof(name), "%s_%s_%s", i & 1 ? "tx" : "rx", casts[i / 4],
			 i & 2 ? "bytes" : "packets");
		assert_int_equal(xstat(&port, name), 0);
	}
	for (size_t i = 0; i < RTE_DIM(others); i++)
		assert_int_equal(xstat(&port, others[i]), 0);

	test_port_configure(&port, &(struct test_setup){ .not_promiscuous = true });
	count = rte_eth_xstats_get_names(port.id, NULL, 0);
	test_port_start(&port);
	assert_true(test_shell(0, "ip link set $IF down && ip link set $IF up"));
	assert_int_equal(rte_eth_xstats_get_names(port.id, NULL, 0), count);
	assert_int_equal(
		rte_eth_xstats_get(port.id, (struct rte_eth_xstat[MAX_XSTATS]){ 0 }, count - 1),
		count);
	test_port_close(&port);
}

TEST(each_frame_is_received_or_missed)
{
	struct rte_mbuf *packets[100];
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .descriptors = 64 });
	inject_many(&port, 100);
	assert_int_equal(test_receive(&port, 0, packets, 100), 64);
	rte_pktmbuf_free_bulk(packets, 64);
	assert_int_equal(xstat(&port, "rx_unicast_packets"), 100);
	assert_int_equal(test_stats(&port).ipackets, 64);
	assert_int_equal(test_stats(&port).imissed, 36);
	assert_int_equal(xstat(&port, "rx_out_of_buffer"), 36);

	/* A reset that cannot read the adapter's count says so, and resets nothing. */
	assert_int_equal(mlxk_sim_fault("cmd", 1), 0);
	assert_int_equal(rte_eth_stats_reset(port.id), -EIO);
	assert_int_equal(test_stats(&port).ipackets, 64);

	/* The two kinds start again separately, and outlast a stop. */
	assert_int_equal(rte_eth_stats_reset(port.id), 0);
	inject_many(&port, 70);
	test_step();
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_int_equal(test_stats(&port).imissed, 6);
	assert_int_equal(xstat(&port, "rx_out_of_buffer"), 42);
	assert_int_equal(rte_eth_xstats_reset(port.id), 0);
	assert_all_zero(&port);
	test_port_close(&port);
}

TEST(queues_add_up_to_the_port_after_a_new_setup)
{
	const struct test_setup setup = { .tx_queues = 3 };
	struct rte_eth_stats stats;
	struct test_port port;

	test_port_probe(&port, &setup);
	for (uint16_t round = 0; round < 3; round++) {
		struct rte_mbuf *packets[BURST];

		test_port_configure(&port, &setup);
		test_port_start(&port);
		inject_many(&port, round + 1);
		assert_int_equal(test_receive(&port, 0, packets, BURST), round + 1);
		test_send(&port, round, packets, round + 1);
		assert_int_equal(rte_eth_dev_stop(port.id), 0);
	}
	stats = test_stats(&port);
	assert_int_equal(stats.ipackets, 6);
	assert_int_equal(stats.opackets, 6);
	assert_int_equal(xstat(&port, "rx_q0_bytes"), stats.ibytes);
	assert_int_equal(xstat(&port, "tx_q0_packets"), 1);
	assert_int_equal(xstat(&port, "tx_q1_packets"), 2);
	assert_int_equal(xstat(&port, "tx_q2_packets"), 3);
	assert_int_equal(rte_eth_xstats_reset(port.id), 0);
	assert_all_zero(&port);
	test_port_close(&port);
}

struct meddler {
	uint16_t port_id;
	unsigned int stop;
	unsigned int rounds;
	uint64_t highest;
	int err;
};

static mlxk_thread_result reset_and_read(void *argument)
{
	struct meddler *meddler = argument;
	struct rte_eth_stats stats;

	while (!test_load(&meddler->stop)) {
		meddler->err |= rte_eth_stats_reset(meddler->port_id);
		meddler->err |= rte_eth_stats_get(meddler->port_id, &stats);
		meddler->highest = RTE_MAX(meddler->highest, stats.ipackets);
		meddler->highest = RTE_MAX(meddler->highest, stats.opackets);
		__atomic_add_fetch(&meddler->rounds, 1, __ATOMIC_RELEASE);
	}
	return 0;
}

TEST(a_reset_during_traffic_loses_nothing_afterwards)
{
	static struct meddler meddler;
	const unsigned int frames = 100000;
	struct test_port port;
	pthread_t thread;

	test_port_open(&port, &(struct test_setup){ 0 });
	assert_int_equal(mlxk_sim_route(port.wire, MLXK_SIM_DISCARD), 0);
	meddler = (struct meddler){ .port_id = port.id };
	/* Unlike a plain thread, it keeps off this one's CPU. */
	assert_int_equal(mlxk_control_thread_create(&thread, "meddler", reset_and_read, &meddler),
			 0);
	WAIT_UNTIL(test_load(&meddler.rounds));
	for (unsigned int sent = 0; sent < frames; sent += BURST) {
		struct rte_eth_stats stats;

		forward_many(&port, BURST);
		stats = test_stats(&port);
		assert_in_range(stats.ipackets, 0, sent + BURST);
		assert_in_range(stats.obytes, 0, (sent + BURST) * 60);
		assert_int_equal(stats.imissed, 0);
	}
	__atomic_store_n(&meddler.stop, 1, __ATOMIC_RELEASE);
	assert_int_equal(pthread_join(thread, NULL), 0);
	assert_int_equal(meddler.err, 0);
	assert_in_range(meddler.highest, 0, frames);
	assert_int_equal(rte_eth_stats_reset(port.id), 0);
	forward_many(&port, 10);
	assert_int_equal(test_stats(&port).ipackets, 10);
	assert_int_equal(test_stats(&port).opackets, 10);
	test_port_close(&port);
}

static mlxk_thread_result reset_once(void *argument)
{
	struct meddler *meddler = argument;

	meddler->err = rte_eth_stats_reset(meddler->port_id);
	__atomic_store_n(&meddler->rounds, 1, __ATOMIC_RELEASE);
	return 0;
}

TEST(a_reading_that_meets_a_reset_is_wholly_before_or_after_it)
{
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ 0 });
	assert_int_equal(mlxk_sim_route(port.wire, MLXK_SIM_DISCARD), 0);
	for (int round = 0; round < 100; round++) {
		struct meddler meddler = { .port_id = port.id };
		pthread_t thread;

		forward_many(&port, BURST);
		assert_int_equal(
			mlxk_control_thread_create(&thread, "meddler", reset_once, &meddler), 0);
		while (!test_load(&meddler.rounds)) {
			const struct rte_eth_stats stats = test_stats(&port);

			assert_int_equal(stats.ipackets % BURST, 0);
			assert_int_equal(stats.opackets, stats.ipackets);
			assert_int_equal(stats.obytes, stats.ipackets * 60);
			sched_yield();
		}
		assert_int_equal(pthread_join(thread, NULL), 0);
		assert_int_equal(meddler.err, 0);
	}
	test_port_close(&port);
}

MLXK_TEST_SUITE(stats_autotest,
		cmocka_unit_test(a_reading_that_meets_a_reset_is_wholly_before_or_after_it),
		cmocka_unit_test(names_and_values_stay_paired_past_a_missing_counter),
		cmocka_unit_test(the_names_that_trex_needs_are_always_there),
		cmocka_unit_test(each_frame_is_received_or_missed),
		cmocka_unit_test(queues_add_up_to_the_port_after_a_new_setup),
		cmocka_unit_test(a_reset_during_traffic_loses_nothing_afterwards))

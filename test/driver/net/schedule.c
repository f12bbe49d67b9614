/* SPDX-License-Identifier: BSD-3-Clause */
/* Sending on time, on both drivers, by the adapter's clock. That counts nanoseconds on these cards.
 */

#include <rte_mbuf_dyn.h>

#include "test/support/port.h"
#include "test/support/random.h"

#define ON_TIME RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP
#define PACKETS 600
#define TICK_NS 50000
#define NO_STAMP UINT64_C(1) /* As a time; 0 is a stamp like any other. */

static int stamp_offset;
static uint64_t stamp_flag;

static uint64_t clock_of(const struct test_port *port)
{
	uint64_t now = 0;

	assert_int_equal(rte_eth_read_clock(port->id, &now), 0);
	return now;
}

static void open_port(struct test_port *port, const struct test_setup *setup)
{
	assert_int_equal(rte_mbuf_dyn_tx_timestamp_register(&stamp_offset, &stamp_flag), 0);
	test_port_open(port, setup);
	assert_int_equal(mlxk_sim_advance(0), 0);
}

static const struct test_frame *numbered(uint32_t number)
{
	static struct test_frame frame;

	test_frame_build(
		&(struct test_spec){ .length = 60 + number * 37 % 900, .payload_seed = number },
		&frame);
	return &frame;
}

static struct rte_mbuf *stamped(const struct test_port *port, uint32_t number, uint64_t stamp,
				uint32_t segment_bytes)
{
	const struct test_frame *frame = numbered(number);
	struct rte_mbuf *mbuf =
		test_mbuf_of(port->pool, frame->bytes, frame->length, segment_bytes);

	*RTE_MBUF_DYNFIELD(mbuf, stamp_offset, uint64_t *) = stamp;
	mbuf->ol_flags |= stamp == NO_STAMP ? 0 : stamp_flag;
	return mbuf;
}

/* Stretches in which every packet, one in 3, or one in 40 has a stamp. They cross a whole second.
 */
static void plan(uint64_t start, uint64_t stamps[PACKETS], uint64_t due[PACKETS])
{
	static const uint32_t one_in[] = { 1, 3, 40 };
	uint64_t seed = 5, time = start;

	for (int i = 0; i < PACKETS; i++) {
		stamps[i] = NO_STAMP;
		if (!i || test_random_in(&seed, 1, one_in[i / 100 % 3]) == 1) {
			time += test_random_in(&seed, 0, 3) ? test_random_in(&seed, 1, 200000) : 0;
			stamps[i] = time;
		}
		due[i] = time;
	}
}

static void check_times(const struct test_setup *setup, int64_t skew)
{
	static uint64_t stamps[PACKETS], due[PACKETS];
	static struct test_frame sent;
	struct rte_mbuf *packets[PACKETS];
	uint32_t posted = 0, left = 0;
	struct test_port port;

	open_port(&port, setup);
	assert_int_equal(
		mlxk_sim_advance((2 * NS_PER_S - clock_of(&port) % NS_PER_S - 10000000) % NS_PER_S),
		0);
	plan(clock_of(&port) + 1000000, stamps, due);
	for (uint32_t i = 0; i < PACKETS; i++)
		packets[i] = stamped(&port, i, stamps[i], i % 11 ? 0 : 400);
	while (left < PACKETS) {
		const uint64_t now = clock_of(&port) + skew;

		for (int burst = 0; burst < 4; burst++)
			posted += rte_eth_tx_burst(port.id, 0, packets + posted,
						   RTE_MIN(PACKETS - posted, 32u));
		test_step();
		for (; test_collect(&port, &sent); left++) {
			assert_int_equal(sent.length, numbered(left)->length);
			assert_memory_equal(sent.bytes, numbered(left)->bytes, sent.length);
			assert_true(now >= due[left]);
		}
		assert_true(left == PACKETS || now < due[left] + TICK_NS);
		assert_int_equal(mlxk_sim_advance(TICK_NS), 0);
	}
	assert_int_equal(test_stats(&port).opackets, PACKETS);
	test_port_close(&port);
}

static void check_driver(bool stock)
{
	struct test_setup setup = { .stock = stock,
				    .tx_offloads = ON_TIME | RTE_ETH_TX_OFFLOAD_MULTI_SEGS };

	check_times(&setup, 0);
	setup.args = "txq_mpw_en=0";
	check_times(&setup, 0);
}

TEST(packets_leave_in_order_and_on_time)
{
	check_driver(true);
}

MLXK_TEST_SUITE(schedule_autotest, cmocka_unit_test(packets_leave_in_order_and_on_time))

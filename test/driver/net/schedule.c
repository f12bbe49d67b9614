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
	check_driver(false);
}

/* DPDK 22.11's stock driver heeds tx_skew only with its clock queue. */
TEST(tx_pp_stands_for_the_offload_and_tx_skew_shifts_the_times)
{
	struct test_setup setup = { .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS };

	setup.args = "tx_pp=500,tx_skew=300000";
	check_times(&setup, 300000);
	setup.args = "tx_pp=500,tx_skew=-300000,txqs_min_inline=1";
	check_times(&setup, -300000);
}

static uint64_t xstat(const struct test_port *port, const char *name)
{
	uint64_t id, value;

	assert_int_equal(rte_eth_xstats_get_id_by_name(port->id, name, &id), 0);
	assert_int_equal(rte_eth_xstats_get_by_id(port->id, &id, &value, 1), 1);
	return value;
}

static void send_one(const struct test_port *port, uint64_t stamp)
{
	struct rte_mbuf *packet = stamped(port, 1, stamp, 0);

	test_send(port, 0, &packet, 1);
}

static void assert_it_has_left(const struct test_port *port)
{
	test_step();
	test_assert_sent(port, numbered(1)->bytes, numbered(1)->length);
}

TEST(old_and_distant_stamps_are_counted_and_sent_at_once)
{
	const uint64_t horizon = UINT64_C(4) * NS_PER_S;
	struct test_port port;
	uint64_t now, count = 0;

	open_port(&port, &(struct test_setup){ .tx_offloads = ON_TIME });
	assert_int_equal(mlxk_sim_advance(10 * horizon), 0);
	now = clock_of(&port);
	for (uint64_t by = 1; by < 5 * horizon; by += NS_PER_S / 2, count++) {
		send_one(&port, now - by);
		assert_it_has_left(&port);
		send_one(&port, now + horizon - 1 + by);
		assert_it_has_left(&port);
	}
	send_one(&port, 0);
	assert_it_has_left(&port);
	send_one(&port, UINT64_MAX);
	assert_it_has_left(&port);
	send_one(&port, now + horizon - 1);
	assert_int_equal(mlxk_sim_advance(horizon - 2), 0);
	test_assert_nothing_sent(&port);
	assert_int_equal(mlxk_sim_advance(1), 0);
	assert_it_has_left(&port);
	assert_int_equal(xstat(&port, "tx_pp_timestamp_past_errors"), count + 1);
	assert_int_equal(xstat(&port, "tx_pp_timestamp_future_errors"), count + 1);
	assert_int_equal(rte_eth_xstats_reset(port.id), 0);
	assert_int_equal(xstat(&port, "tx_pp_timestamp_past_errors"), 0);
	test_port_close(&port);
}

/* At 1 Mbit/s these take 6 s, so the last would be reached with a stamp that reads as future. */
TEST(no_stamp_grows_old_behind_a_rate_limit)
{
	static struct test_frame sent;
	const uint64_t tick_ns = 1000000;
	uint64_t start, bytes = 0;
	uint32_t posted = 0, left = 0;
	struct test_port port;

	open_port(&port,
		  &(struct test_setup){ .tx_offloads = ON_TIME | RTE_ETH_TX_OFFLOAD_MULTI_SEGS,
					.descriptors = 4096 });
	assert_int_equal(rte_eth_set_queue_rate_limit(port.id, 0, 1), 0);
	start = clock_of(&port) + 10 * tick_ns;
	for (uint64_t now = clock_of(&port); left < 1500; now += tick_ns) {
		for (; posted < 1500; posted++) {
			struct rte_mbuf *packet =
				stamped(&port, posted, start, posted % 5 ? 0 : 400);

			if (!rte_eth_tx_burst(port.id, 0, &packet, 1)) {
				rte_pktmbuf_free(packet);
				break;
			}
		}
		test_step();
		for (; test_collect(&port, &sent); left++) {
			assert_int_equal(sent.length, numbered(left)->length);
			assert_true(now >= start);
			bytes += sent.length;
		}
		assert_true(now <= start + (bytes + bytes / 50) * 8000 + 2 * tick_ns);
		assert_int_equal(mlxk_sim_advance(tick_ns), 0);
	}
	test_port_close(&port);
}

/* The clock is held, so a stop that waited for the packet's time would never return. */
TEST(a_waiting_queue_stops_and_forgets_its_time)
{
	struct test_port port;

	open_port(&port, &(struct test_setup){ .tx_offloads = ON_TIME });
	send_one(&port, clock_of(&port) + NS_PER_S);
	assert_int_equal(rte_eth_dev_tx_queue_stop(port.id, 0), 0);
	assert_int_equal(rte_eth_dev_tx_queue_start(port.id, 0), 0);
	send_one(&port, NO_STAMP);
	assert_it_has_left(&port);
	send_one(&port, clock_of(&port) + NS_PER_S);
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_true(rte_mempool_full(port.pool));
	test_assert_nothing_sent(&port);
	test_port_close(&port);
}

TEST(a_queue_without_the_offload_takes_no_notice_of_stamps)
{
	const struct rte_eth_txconf conf = { .offloads = ON_TIME };
	struct test_port port;

	open_port(&port, &(struct test_setup){ .tx_queues = 2 });
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_int_equal(rte_eth_tx_queue_setup(port.id, 1, 256, SOCKET_ID_ANY, &conf), 0);
	test_port_start(&port);
	send_one(&port, clock_of(&port) + NS_PER_S);
	assert_it_has_left(&port);
	test_port_close(&port);
}

/* The stock driver then refuses it too, since the model has no clock queue. */
TEST(tx_pp_is_declined_where_the_adapter_cannot_wait)
{
	struct test_port port;

	test_port_probe(&port, &(struct test_setup){ 0 });
	assert_false(port.info.tx_offload_capa & ON_TIME);
	test_port_close(&port);
	test_log_begin();
	assert_int_not_equal(test_device_probe(0, "tx_pp=500"), 0);
	assert_non_null(strstr(test_log_end(), "cannot wait on time, and there is no clock queue"));
	test_assert_logged("Packet pacing is not supported");
}

MLXK_TEST_SUITE(schedule_autotest, cmocka_unit_test(packets_leave_in_order_and_on_time),
		cmocka_unit_test(tx_pp_stands_for_the_offload_and_tx_skew_shifts_the_times),
		cmocka_unit_test(old_and_distant_stamps_are_counted_and_sent_at_once),
		cmocka_unit_test(no_stamp_grows_old_behind_a_rate_limit),
		cmocka_unit_test(a_waiting_queue_stops_and_forgets_its_time),
		cmocka_unit_test(a_queue_without_the_offload_takes_no_notice_of_stamps))
MLXK_TEST_SUITE(no_schedule_autotest,
		cmocka_unit_test(tx_pp_is_declined_where_the_adapter_cannot_wait))

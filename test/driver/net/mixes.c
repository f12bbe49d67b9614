/* SPDX-License-Identifier: BSD-3-Clause */
/* Bursts whose packets differ in pool, flags and length, and the load that turns inlining on. */

#include "common/prm/command.h"
#include "test/driver/net/paths.h"
#include "test/support/random.h"

#define POOLS 5
#define MAX_BURST 100
#define BURST 32
#define MANY_QUEUES 8
#define OFFLOADS                                                         \
	(RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM |  \
	 RTE_ETH_TX_OFFLOAD_TCP_CKSUM | RTE_ETH_TX_OFFLOAD_VLAN_INSERT | \
	 RTE_ETH_TX_OFFLOAD_MULTI_SEGS)

static struct test_frame frames[MAX_BURST];

/* Both checksums are wrong in the mbuf. Only one that it asks for may be right in `due`. */
static struct rte_mbuf *random_packet(struct rte_mempool *pool, uint64_t *seed, unsigned int odds,
				      struct test_frame *due)
{
	struct test_spec spec = {
		.l4 = test_random_in(seed, TEST_UDP, TEST_TCP),
		.length = test_random_in(seed, 60, test_random_in(seed, 0, 3) ? 300 : 1514),
		.payload_seed = test_random(seed),
		.bad_ip_checksum = true,
		.bad_l4_checksum = true,
	};
	struct rte_mbuf *packet;

	test_frame_build(&spec, due);
	packet =
		test_mbuf_of(pool, due->bytes, due->length,
			     test_random_in(seed, 0, 4 * odds) ? 0 : test_random_in(seed, 50, 700));
	packet->tx_offload = rte_mbuf_tx_offload(due->l2_len, due->l3_len, 0, 0, 0, 0, 0);
	packet->ol_flags = RTE_MBUF_F_TX_IPV4;
	spec.bad_ip_checksum = test_random_in(seed, 0, odds);
	spec.bad_l4_checksum = test_random_in(seed, 0, odds);
	if (!spec.bad_ip_checksum)
		packet->ol_flags |= RTE_MBUF_F_TX_IP_CKSUM;
	if (!spec.bad_l4_checksum)
		packet->ol_flags |=
			spec.l4 == TEST_TCP ? RTE_MBUF_F_TX_TCP_CKSUM : RTE_MBUF_F_TX_UDP_CKSUM;
	if (!test_random_in(seed, 0, odds)) {
		packet->ol_flags |= RTE_MBUF_F_TX_VLAN;
		packet->vlan_tci = spec.vlan_tci = test_random_in(seed, 1, UINT16_MAX);
		spec.length += RTE_VLAN_HLEN;
	}
	test_frame_build(&spec, due);
	return packet;
}

static void send_mixes(const struct test_port *port, struct rte_mempool **pools)
{
	static const unsigned int odds[] = { 0, 1, 3, 30, 10000 };
	uint64_t seed = 1, packets = 0, bytes = 0;

	for (unsigned int round = 0; round < 400; round++) {
		const unsigned int count = test_random_in(&seed, 1, round % 2 ? BURST : MAX_BURST);
		const unsigned int last_pool = test_random_in(&seed, 0, 1) * (POOLS - 1);
		const unsigned int alike = odds[test_random_in(&seed, 0, RTE_DIM(odds) - 1)];
		struct rte_mbuf *burst[MAX_BURST];

		for (unsigned int i = 0; i < count; i++) {
			burst[i] = random_packet(pools[test_random_in(&seed, 0, last_pool)], &seed,
						 alike ? alike : test_random_in(&seed, 0, 1),
						 &frames[i]);
			bytes += frames[i].length;
		}
		test_send(port, 0, burst, count);
		for (unsigned int i = 0; i < count; i++)
			test_assert_sent(port, frames[i].bytes, frames[i].length);
		packets += count;
	}
	assert_int_equal(test_stats(port).opackets, packets);
	assert_int_equal(test_stats(port).obytes, bytes);
	assert_int_equal(test_stats(port).oerrors, 0);
}

TEST(each_packet_of_a_mixed_burst_gets_what_it_asks_for)
{
	struct rte_mempool *pools[POOLS];
	struct test_port port;

	FOREACH_TX_PATH (path) {
		if (path->offloads & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE)
			continue;
		for (unsigned int i = 0; i < POOLS; i++)
			pools[i] = test_pool_create(1200, RTE_MBUF_DEFAULT_BUF_SIZE);
		open_tx_path(&port, path,
			     (struct test_setup){ .tx_offloads = OFFLOADS, .descriptors = 128 });
		send_mixes(&port, pools);
		test_port_close(&port);
		for (unsigned int i = 0; i < POOLS; i++)
			test_pool_free(pools[i]);
	}
}

/* Sends a burst. The adapter reads an inline packet with its WQE, and any other by itself. */
static bool inlines(const struct test_port *port)
{
	const uint64_t before = test_adapter_counter(port, "bus_reads");
	struct rte_mbuf *burst[BURST];

	test_frame_build(&(struct test_spec){ .length = 64 }, frames);
	for (unsigned int i = 0; i < BURST; i++)
		burst[i] = test_mbuf_of(port->pool, frames->bytes, frames->length, 0);
	test_send(port, 0, burst, BURST);
	for (unsigned int i = 0; i < BURST; i++)
		test_assert_sent(port, frames->bytes, frames->length);
	return test_adapter_counter(port, "bus_reads") - before < BURST;
}

/* How many of 20 bursts it inlines, after 100 in which the queue may notice the load. */
static unsigned int inlined_bursts(const struct test_port *port, const char *load)
{
	unsigned int count = 0;

	assert_int_equal(mlxk_sim_set(load), 0);
	for (unsigned int i = 0; i < 120; i++)
		count += inlines(port) && i >= 100;
	return count;
}

TEST(many_queues_inline_while_the_adapter_is_behind)
{
	static const struct {
		const char *args;
		uint16_t queues;
		unsigned int keeping_up, behind;
	} cases[] = {
		{ "", MANY_QUEUES, 0, 20 },
		{ "", MANY_QUEUES - 1, 0, 0 },
		{ "txq_inline_max=0", MANY_QUEUES, 0, 0 },
		{ "txq_inline_mpw=60", MANY_QUEUES, 0, 0 },
		{ "txqs_min_inline=2", 2, 20, 20 },
		{ "txqs_min_inline=2,txq_inline_max=0", 2, 0, 0 },
		{ "txqs_min_inline=0,txq_inline_mpw=0", 1, 0, 0 },
		{ "txqs_min_inline=0,txq_max_inline_len=0", 1, 0, 0 },
		{ "txqs_min_inline=9", MANY_QUEUES, 0, 0 },
	};
	struct test_port port;

	for (unsigned int i = 0; i < RTE_DIM(cases); i++) {
		test_port_open(&port, &(struct test_setup){ .args = cases[i].args,
							    .tx_queues = cases[i].queues,
							    .descriptors = 512,
							    .mbufs = 2048 });
		assert_int_equal(inlined_bursts(&port, "late_completions=0"), cases[i].keeping_up);
		assert_int_equal(inlined_bursts(&port, "late_completions=1"), cases[i].behind);
		assert_int_equal(inlined_bursts(&port, "late_completions=0"), cases[i].keeping_up);
		test_port_close(&port);
	}
}

static bool is_padded(struct test_setup setup)
{
	uint8_t context[MLXK_SIZE(rqc)];
	struct test_port port;
	struct rte_mbuf *packet;
	uint32_t rqn = 0;

	test_port_open(&port, &setup);
	assert_int_equal(mlxk_sim_objects(port.wire, "rq", &rqn, 1), 1);
	assert_true(mlxk_sim_context(port.wire, "rq", rqn, context, sizeof(context)) > 0);
	test_frame_build(&(struct test_spec){ .length = 1501 }, frames);
	packet = test_receive_one(&port, 0, frames);
	test_assert_mbuf(packet, frames->bytes, frames->length);
	rte_pktmbuf_free(packet);
	test_port_close(&port);
	return MLXK_GET(wq, MLXK_ADDR(rqc, context, wq), end_padding_mode);
}

TEST(packets_are_padded_on_request_where_buffers_end_with_a_line)
{
	assert_false(is_padded((struct test_setup){ 0 }));
	assert_true(is_padded((struct test_setup){ .args = "rxq_pkt_pad_en=1" }));
	assert_true(is_padded(
		(struct test_setup){ .args = "rxq_pkt_pad_en=1," MPRQ, .buffer_bytes = 2000 }));
	test_log_begin();
	assert_false(
		is_padded((struct test_setup){ .args = "rxq_pkt_pad_en=1", .buffer_bytes = 2000 }));
	test_assert_logged("is not padded");
}

MLXK_TEST_SUITE(mixes_autotest,
		cmocka_unit_test(each_packet_of_a_mixed_burst_gets_what_it_asks_for),
		cmocka_unit_test(many_queues_inline_while_the_adapter_is_behind),
		cmocka_unit_test(packets_are_padded_on_request_where_buffers_end_with_a_line))

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The scalar and the vector path side by side, on two ports with the same traffic and the same
 * completions. Each is also held to the frames themselves, so they cannot agree on a mistake.
 */

#include <stdlib.h>

#include <rte_vect.h>

#include "common/prm/command.h"
#include "test/support/port.h"
#include "test/support/random.h"

#define DESCRIPTORS 128
#define MAX_ROUND (DESCRIPTORS - 32)
#define MAX_BURST 70
#define PATHS 2

struct rig {
	struct test_port ports[PATHS];
	uint64_t seed;
	struct test_frame frames[MAX_ROUND];
};

static void open_path(struct test_port *port, unsigned int vector, uint64_t tx_offloads)
{
	const struct test_setup setup = {
		.device = vector,
		.descriptors = DESCRIPTORS,
		.rx_offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_VLAN_STRIP,
		.tx_offloads = tx_offloads,
	};
	const char *wanted = getenv("MLXK_TEST_CQE_BYTES"), *name = vector ? "Vector" : "Scalar";
	uint8_t context[MLXK_SIZE(cqc)];
	struct rte_eth_burst_mode mode;
	uint32_t cqn = 0;

	assert_int_equal(
		rte_vect_set_max_simd_bitwidth(vector ? RTE_VECT_SIMD_256 : RTE_VECT_SIMD_DISABLED),
		0);
	test_port_open(port, &setup);
	assert_int_equal(rte_eth_rx_burst_mode_get(port->id, 0, &mode), 0);
	assert_memory_equal(mode.info, name, strlen(name));
	assert_int_equal(rte_eth_tx_burst_mode_get(port->id, 0, &mode), 0);
	assert_memory_equal(mode.info, name, strlen(name));

	assert_true(mlxk_sim_objects(port->wire, "cq", &cqn, 1) > 0);
	assert_true(mlxk_sim_context(port->wire, "cq", cqn, context, sizeof(context)) > 0);
	assert_int_equal(64 << MLXK_GET(cqc, context, cqe_sz),
			 wanted ? strtol(wanted, NULL, 10) : RTE_CACHE_LINE_SIZE);
}

/* Runs of one kind of frame, as in a flow, since only those are compressed. */
static void inject_round(struct rig *rig, unsigned int count)
{
	struct test_spec spec = { 0 };

	for (unsigned int i = 0, run = 0; i < count; i++, run--) {
		if (!run) {
			run = test_random_in(&rig->seed, 1, test_random_in(&rig->seed, 1, 50));
			spec = test_spec_random(&rig->seed, RTE_ETHER_MIN_LEN);
			spec.bad_ip_checksum = !test_random_in(&rig->seed, 0, 15);
			spec.bad_l4_checksum = !test_random_in(&rig->seed, 0, 15);
		}
		spec.length = test_random_in(&rig->seed, 60,
					     test_random_in(&rig->seed, 0, 15) ? 200 : 1514);
		spec.payload_seed = test_random(&rig->seed);
		test_frame_build(&spec, &rig->frames[i]);
		for (unsigned int path = 0; path < PATHS; path++)
			test_inject(&rig->ports[path], &rig->frames[i]);
	}
	test_step();
}

static void assert_same(const struct rig *rig, const struct rte_mbuf *scalar,
			const struct rte_mbuf *vector)
{
	assert_int_equal(scalar->port, rig->ports[0].id);
	assert_int_equal(vector->port, rig->ports[1].id);
	assert_int_equal(vector->data_off, scalar->data_off);
	assert_int_equal(vector->refcnt, scalar->refcnt);
	assert_int_equal(vector->nb_segs, scalar->nb_segs);
	assert_int_equal(vector->ol_flags, scalar->ol_flags);
	assert_int_equal(vector->packet_type, scalar->packet_type);
	assert_int_equal(vector->pkt_len, scalar->pkt_len);
	assert_int_equal(vector->data_len, scalar->data_len);
	if (scalar->ol_flags & RTE_MBUF_F_RX_VLAN)
		assert_int_equal(vector->vlan_tci, scalar->vlan_tci);
	if (scalar->ol_flags & RTE_MBUF_F_RX_RSS_HASH)
		assert_int_equal(vector->hash.rss, scalar->hash.rss);
}

/* Puts a stripped tag back, which must give the frame that arrived. */
static void restore(struct rte_mbuf **packet, const struct test_frame *frame)
{
	if ((*packet)->ol_flags & RTE_MBUF_F_RX_VLAN_STRIPPED)
		assert_int_equal(rte_vlan_insert(packet), 0);
	test_assert_mbuf(*packet, frame->bytes, frame->length);
}

static uint64_t forward_round(struct rig *rig, unsigned int count)
{
	uint64_t bytes = 0;

	for (unsigned int done = 0; done < count;) {
		unsigned int burst =
			test_random_in(&rig->seed, 1, test_random_in(&rig->seed, 1, MAX_BURST));
		unsigned int expected = RTE_MIN(burst, count - done);
		struct rte_mbuf *packets[PATHS][MAX_BURST];

		for (unsigned int path = 0; path < PATHS; path++)
			assert_int_equal(
				rte_eth_rx_burst(rig->ports[path].id, 0, packets[path], burst),
				expected);
		for (unsigned int i = 0; i < expected; i++) {
			assert_same(rig, packets[0][i], packets[1][i]);
			restore(&packets[0][i], &rig->frames[done + i]);
			restore(&packets[1][i], &rig->frames[done + i]);
			bytes += rig->frames[done + i].length;
		}
		for (unsigned int path = 0; path < PATHS; path++) {
			test_send(&rig->ports[path], 0, packets[path], expected);
			for (unsigned int i = done; i < done + expected; i++)
				test_assert_sent(&rig->ports[path], rig->frames[i].bytes,
						 rig->frames[i].length);
		}
		done += expected;
	}
	return bytes;
}

static void compare_paths(uint64_t frames, uint64_t tx_offloads, const char *property)
{
	static struct rig rig;
	uint64_t compressed, bytes = 0;

	rig.seed = frames;
	open_path(&rig.ports[0], false, tx_offloads);
	open_path(&rig.ports[1], true, tx_offloads);
	assert_int_equal(mlxk_sim_set(property), 0);
	assert_int_equal(mlxk_sim_seed(frames), 0);
	compressed = test_adapter_counter(&rig.ports[1], "rx_compressed");
	for (uint64_t left = frames; left;) {
		unsigned int count =
			RTE_MIN((uint64_t)test_random_in(&rig.seed, 1, MAX_ROUND), left);

		inject_round(&rig, count);
		bytes += forward_round(&rig, count);
		left -= count;
	}
	/* Both kinds of completion were met. */
	compressed = test_adapter_counter(&rig.ports[1], "rx_compressed") - compressed;
	assert_in_range(compressed, frames / 10, frames - frames / 100);
	assert_int_equal(test_stats(&rig.ports[0]).ibytes, test_stats(&rig.ports[1]).ibytes);
	for (unsigned int path = 0; path < PATHS; path++) {
		struct rte_eth_stats stats = test_stats(&rig.ports[path]);

		assert_int_equal(stats.ipackets, frames);
		assert_int_equal(stats.opackets, frames);
		assert_int_equal(stats.obytes, bytes);
		assert_int_equal(stats.ierrors + stats.oerrors + stats.imissed + stats.rx_nombuf,
				 0);
		test_assert_nothing_sent(&rig.ports[path]);
		test_port_close(&rig.ports[path]);
	}
}

TEST(a_million_frames_with_fast_free)
{
	compare_paths(1000000, RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE, "wrap_sessions=0");
}

TEST(compressed_runs_that_wrap_and_no_fast_free)
{
	compare_paths(300000, 0, "wrap_sessions=1");
}

MLXK_TEST_SUITE(equivalence_autotest, cmocka_unit_test(a_million_frames_with_fast_free),
		cmocka_unit_test(compressed_runs_that_wrap_and_no_fast_free))

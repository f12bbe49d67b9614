/* SPDX-License-Identifier: BSD-3-Clause */
/* Tx: what reaches the wire, against frames whose checksums DPDK's software worked out. */

#include <rte_gso.h>
#include <rte_tcp.h>

#include "test/driver/net/paths.h"
#include "test/support/random.h"

#define ROUND 40
#define EVERY_OFFLOAD (~RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE)

static struct test_frame frames[ROUND], scratch;

static const struct {
	uint64_t flag;
	uint64_t tso;
} tunnels[] = {
	[TEST_NO_TUNNEL] = { 0, RTE_ETH_TX_OFFLOAD_TCP_TSO },
	[TEST_VXLAN] = { RTE_MBUF_F_TX_TUNNEL_VXLAN, RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO },
	[TEST_GRE] = { RTE_MBUF_F_TX_TUNNEL_GRE, RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO },
	[TEST_GENEVE] = { RTE_MBUF_F_TX_TUNNEL_GENEVE, RTE_ETH_TX_OFFLOAD_GENEVE_TNL_TSO },
	[TEST_UDP_TUNNEL] = { RTE_MBUF_F_TX_TUNNEL_UDP, RTE_ETH_TX_OFFLOAD_UDP_TNL_TSO },
};

/* The frame as an application hands it over: tag left out, checksums spoiled, flags set. */
static struct rte_mbuf *unfinished(struct rte_mempool *pool, struct test_spec spec,
				   uint32_t segment_bytes)
{
	uint64_t flags = tunnels[spec.tunnel].flag;
	uint16_t tci = spec.vlan_tci;
	struct rte_mbuf *packet;

	test_frame_build(&spec, &scratch);
	spec.length = scratch.length - (tci ? RTE_VLAN_HLEN : 0);
	spec.vlan_tci = 0;
	spec.bad_ip_checksum = spec.ip.l3 == TEST_IPV4;
	spec.bad_l4_checksum = spec.ip.l3 != TEST_NOT_IP && spec.l4 <= TEST_TCP && !spec.fragment;
	test_frame_build(&spec, &scratch);
	if (spec.tunnel && spec.outer.l3 == TEST_IPV4) {
		scratch.bytes[scratch.outer_l2_len + offsetof(struct rte_ipv4_hdr, hdr_checksum)] ^=
			0x33;
		flags |= RTE_MBUF_F_TX_OUTER_IPV4 | RTE_MBUF_F_TX_OUTER_IP_CKSUM;
	} else if (spec.tunnel) {
		flags |= RTE_MBUF_F_TX_OUTER_IPV6;
	}
	if (spec.ip.l3 != TEST_NOT_IP)
		flags |= spec.bad_ip_checksum ? RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM :
						RTE_MBUF_F_TX_IPV6;
	if (spec.bad_l4_checksum)
		flags |= spec.l4 == TEST_TCP ? RTE_MBUF_F_TX_TCP_CKSUM : RTE_MBUF_F_TX_UDP_CKSUM;
	packet = test_mbuf_of(pool, scratch.bytes, scratch.length, segment_bytes);
	packet->ol_flags = flags | (tci ? RTE_MBUF_F_TX_VLAN : 0);
	packet->vlan_tci = tci;
	packet->tx_offload = rte_mbuf_tx_offload(scratch.l2_len, scratch.l3_len, scratch.l4_len, 0,
						 scratch.outer_l3_len, scratch.outer_l2_len, 0);
	return packet;
}

static void random_tunnel(const struct test_port *port, uint64_t *seed, struct test_spec *spec)
{
	enum test_tunnel tunnel = test_random_in(seed, TEST_VXLAN, TEST_UDP_TUNNEL);

	if (spec->ip.l3 == TEST_NOT_IP || !(port->info.tx_offload_capa & tunnels[tunnel].tso))
		return;
	spec->tunnel = tunnel;
	spec->outer.l3 = test_random_in(seed, TEST_IPV4, TEST_IPV6);
	spec->outer.id = test_random(seed);
	test_random_fill(seed, spec->outer.source, sizeof(spec->outer.source));
}

static uint64_t send_random_round(const struct test_port *port, uint64_t *seed, unsigned int count)
{
	struct rte_mbuf *packets[ROUND];
	struct test_spec spec = { 0 };
	uint32_t segment_bytes = 0;
	uint64_t bytes = 0;

	for (unsigned int i = 0; i < count; i++) {
		/* Long runs of one kind, which is what the vector path takes. */
		if (!i || !test_random_in(seed, 0, count % 2 ? 1 : 100)) {
			spec = test_spec_random(seed, 100);
			if (!test_random_in(seed, 0, 2))
				random_tunnel(port, seed, &spec);
			segment_bytes =
				test_random_in(seed, 0, 3) ? 0 : test_random_in(seed, 40, 700);
		}
		spec.length = test_random_in(seed, 64, test_random_in(seed, 64, 1514));
		test_frame_build(&spec, &frames[i]);
		packets[i] = unfinished(port->pool, spec, segment_bytes);
		bytes += frames[i].length;
	}
	assert_int_equal(rte_eth_tx_prepare(port->id, 0, packets, count), count);
	test_send(port, 0, packets, count);
	for (unsigned int i = 0; i < count; i++)
		test_assert_sent(port, frames[i].bytes, frames[i].length);
	return bytes;
}

TEST(checksums_tags_and_chains_in_every_path)
{
	struct test_port port;

	FOREACH_TX_PATH (path) {
		uint64_t seed = 1, packets = 0, bytes = 0;

		open_tx_path(&port, path,
			     (struct test_setup){ .tx_offloads = EVERY_OFFLOAD,
						  .descriptors = 128,
						  .mbufs = 2500 });
		for (unsigned int round = 0; round < 300; round++) {
			unsigned int count = test_random_in(&seed, 1, ROUND);

			bytes += send_random_round(&port, &seed, count);
			packets += count;
		}
		assert_int_equal(test_stats(&port).opackets, packets);
		assert_int_equal(test_stats(&port).obytes, bytes);
		assert_int_equal(test_stats(&port).oerrors, 0);
		test_port_close(&port);
	}
}

/* Each frame is built afresh, with the ids, sequence and payload that its segment must have. */
static void assert_segments(const struct test_port *port, const struct test_spec *whole,
			    uint32_t mss)
{
	uint32_t headers;

	test_frame_build(whole, &frames[0]);
	headers = test_frame_headers(&frames[0]);
	for (uint32_t at = 0, index = 0; at < frames[0].length - headers; at += mss, index++) {
		uint32_t part = RTE_MIN(mss, frames[0].length - headers - at);
		bool last = headers + at + part == frames[0].length;
		struct test_frame *expected = &frames[1];
		struct test_spec spec = *whole;
		struct rte_tcp_hdr *tcp;
		void *ip;

		spec.length = headers + part;
		spec.sequence += at;
		spec.ip.id += index;
		spec.outer.id += index;
		spec.tcp_flags &= last ? UINT8_MAX : ~(RTE_TCP_PSH_FLAG | RTE_TCP_FIN_FLAG);
		test_frame_build(&spec, expected);
		memcpy(expected->bytes + headers, frames[0].bytes + headers + at, part);
		tcp = (void *)(expected->bytes + headers - expected->l4_len);
		ip = RTE_PTR_SUB(tcp, expected->l3_len);
		tcp->cksum = 0;
		tcp->cksum = spec.ip.l3 == TEST_IPV4 ? rte_ipv4_udptcp_cksum(ip, tcp) :
						       rte_ipv6_udptcp_cksum(ip, tcp);
		test_assert_sent(port, expected->bytes, expected->length);
	}
}

static void check_tso(const struct test_port *port, const struct test_spec *spec, uint32_t mss,
		      uint32_t segment_bytes)
{
	struct rte_mbuf *packet = unfinished(port->pool, *spec, segment_bytes);

	packet->ol_flags |= RTE_MBUF_F_TX_TCP_SEG;
	packet->tso_segsz = mss;
	assert_int_equal(rte_eth_tx_prepare(port->id, 0, &packet, 1), 1);
	test_send(port, 0, &packet, 1);
	assert_segments(port, spec, mss);
	test_assert_nothing_sent(port);
}

TEST(tso_with_and_without_tunnels)
{
	struct test_port port;

	FOREACH_TX_PATH (path) {
		uint64_t seed = 2, frames_before = test_adapter_counter(&(struct test_port){ 0 },
									"tx_frames");

		open_tx_path(&port, path, (struct test_setup){ .tx_offloads = EVERY_OFFLOAD });
		for (unsigned int i = 0; i < 150; i++) {
			struct test_spec spec = test_spec_random(&seed, 100);
			uint32_t mss = test_random_in(&seed, 50, 160) * 8;

			spec.ip.l3 = i % 2;
			spec.l4 = TEST_TCP;
			spec.tcp_flags = RTE_TCP_ACK_FLAG | RTE_TCP_PSH_FLAG;
			spec.fragment = false;
			if (i % 3)
				random_tunnel(&port, &seed, &spec);
			/* The last segment stays long enough to need no padding. */
			test_frame_build(&spec, &scratch);
			spec.length =
				test_frame_headers(&scratch) + test_random_in(&seed, 2, 1500) * 8;
			check_tso(&port, &spec, mss,
				  test_random_in(&seed, 0, 1) * test_random_in(&seed, 400, 2000));
		}
		assert_int_equal(test_stats(&port).opackets,
				 test_adapter_counter(&port, "tx_frames") - frames_before);
		test_port_close(&port);
	}
}

TEST(a_bare_ack_that_asks_for_tso_leaves_as_one_frame)
{
	struct test_port port;
	uint64_t seed = 3;

	FOREACH_TX_PATH (path) {
		open_tx_path(&port, path, (struct test_setup){ .tx_offloads = EVERY_OFFLOAD });
		for (unsigned int i = 0; i < 20; i++) {
			/* Options make the headers as long as the shortest frame. */
			struct test_spec spec = { .ip = { .l3 = i % 2,
							  .option_words = i % 2 ? 0 : 2 },
						  .l4 = TEST_TCP,
						  .tcp_flags = RTE_TCP_ACK_FLAG };
			struct rte_mbuf *packet;

			if (i % 3)
				random_tunnel(&port, &seed, &spec);
			spec.length = 0;
			packet = unfinished(port.pool, spec, 0);
			packet->ol_flags &= ~(RTE_MBUF_F_TX_L4_MASK | RTE_MBUF_F_TX_IP_CKSUM);
			packet->ol_flags |= RTE_MBUF_F_TX_TCP_SEG;
			packet->tso_segsz = 1460;
			test_frame_build(&spec, frames);
			assert_int_equal(frames->length, test_frame_headers(frames));
			assert_int_equal(rte_eth_tx_prepare(port.id, 0, &packet, 1), 1);
			test_send(&port, 0, &packet, 1);
			test_assert_sent(&port, frames->bytes, frames->length);
		}
		assert_int_equal(test_stats(&port).opackets, 20);
		test_port_close(&port);
	}
}

TEST(tso_keeps_ip_options_on_both_sides_of_vxlan)
{
	const struct test_spec spec = { .tunnel = TEST_VXLAN,
					.outer.option_words = 10,
					.ip.option_words = 10,
					.l4 = TEST_TCP,
					.length = 184 + 4000 };
	struct test_port port;

	open_tx_path(&port, tx_paths, (struct test_setup){ .tx_offloads = EVERY_OFFLOAD });
	check_tso(&port, &spec, 1000, 1400);
	assert_int_equal(test_stats(&port).opackets, 4);
	test_port_close(&port);
}

/* DPDK's own segmentation fills in no checksums, so those are passed over. */
TEST(tso_cuts_as_dpdk_does)
{
	const struct test_spec spec = { .l4 = TEST_TCP,
					.length = 54 + 5500,
					.ip.id = 65534,
					.sequence = UINT32_MAX - 1500,
					.tcp_flags = RTE_TCP_ACK_FLAG | RTE_TCP_PSH_FLAG |
						     RTE_TCP_FIN_FLAG };
	struct rte_mbuf *packet, *copy, *segments[8];
	struct rte_gso_ctx gso = { .gso_types = RTE_ETH_TX_OFFLOAD_TCP_TSO, .gso_size = 54 + 1000 };
	struct test_port port;

	open_tx_path(&port, tx_paths, (struct test_setup){ .tx_offloads = EVERY_OFFLOAD });
	gso.direct_pool = gso.indirect_pool = port.pool;
	packet = unfinished(port.pool, spec, 0);
	copy = unfinished(port.pool, spec, 0);
	copy->ol_flags = packet->ol_flags |= RTE_MBUF_F_TX_TCP_SEG;
	packet->tso_segsz = 1000;
	test_send(&port, 0, &packet, 1);
	assert_int_equal(rte_gso_segment(copy, &gso, segments, RTE_DIM(segments)), 6);
	for (unsigned int i = 0; i < 6; i++) {
		uint8_t *headers = rte_pktmbuf_mtod(segments[i], uint8_t *);
		const size_t ip_sum = 14 + offsetof(struct rte_ipv4_hdr, hdr_checksum);
		const size_t tcp_sum = 34 + offsetof(struct rte_tcp_hdr, cksum);

		assert_true(test_collect(&port, &scratch));
		memcpy(headers + ip_sum, scratch.bytes + ip_sum, sizeof(uint16_t));
		memcpy(headers + tcp_sum, scratch.bytes + tcp_sum, sizeof(uint16_t));
		test_assert_mbuf(segments[i], scratch.bytes, scratch.length);
	}
	rte_pktmbuf_free_bulk(segments, 6);
	rte_pktmbuf_free(copy);
	test_port_close(&port);
}

TEST(a_tag_is_inserted_into_an_inlined_chain_round_the_ring)
{
	const struct test_spec spec = { .vlan_tci = 0x2005, .length = 292 };
	struct test_port port;

	FOREACH_TX_PATH (path) {
		open_tx_path(
			&port, path,
			(struct test_setup){ .tx_offloads = EVERY_OFFLOAD, .descriptors = 128 });
		test_frame_build(&spec, frames);
		for (unsigned int i = 0; i < 600; i++) {
			struct rte_mbuf *packet = unfinished(port.pool, spec, 156);

			test_send(&port, 0, &packet, 1);
			test_assert_sent(&port, frames->bytes, 292);
		}
		test_port_close(&port);
	}
}

TEST(stacked_tags_tiny_and_empty_segments)
{
	struct test_port port;

	FOREACH_TX_PATH (path) {
		open_tx_path(&port, path,
			     (struct test_setup){ .tx_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS });
		test_frame_build(&(struct test_spec){ .vlan_tci = 1, .outer_vlan_tci = 2 }, frames);
		for (uint32_t segment_bytes = 2; segment_bytes <= 60; segment_bytes++) {
			struct rte_mbuf *packet = rte_pktmbuf_alloc(port.pool);

			assert_int_equal(
				rte_pktmbuf_chain(packet, test_mbuf_of(port.pool, frames->bytes, 60,
								       segment_bytes)),
				0);
			assert_int_equal(rte_pktmbuf_chain(packet, rte_pktmbuf_alloc(port.pool)),
					 0);
			test_send(&port, 0, &packet, 1);
			test_assert_sent(&port, frames->bytes, 60);
		}
		test_port_close(&port);
	}
}

enum flaw {
	EMPTY,
	RUNT,
	TOO_LONG,
	TOO_MANY_SEGMENTS,
	WRONG_LENGTH,
	LONGER_THAN_IT_SAYS,
	TSO_NO_MSS,
	TSO_SHORT_HEADER,
	TSO_LONG_HEADER,
	TSO_SEGMENT_PAST_MTU,
	FLAWS
};

static struct rte_mbuf *flawed(struct rte_mempool *pool, enum flaw flaw)
{
	struct test_spec spec = { .l4 = TEST_TCP,
				  .length = flaw == TOO_LONG   ? 1519 :
					    flaw >= TSO_NO_MSS ? 4000 :
								 400 };
	struct rte_mbuf *packet = unfinished(pool, spec,
					     flaw == TOO_MANY_SEGMENTS ? 5 :
					     flaw == WRONG_LENGTH      ? 200 :
									 0);

	if (flaw >= TSO_NO_MSS) {
		packet->ol_flags |= RTE_MBUF_F_TX_TCP_SEG;
		packet->tso_segsz = flaw == TSO_NO_MSS		 ? 0 :
				    flaw == TSO_SEGMENT_PAST_MTU ? 2000 :
								   1000;
	}
	if (flaw == EMPTY || flaw == RUNT)
		packet->pkt_len = packet->data_len = flaw == EMPTY ? 0 : 13;
	packet->pkt_len += flaw == WRONG_LENGTH;
	if (flaw == TSO_SHORT_HEADER || flaw == TSO_LONG_HEADER)
		packet->l4_len = flaw == TSO_SHORT_HEADER ? 0 : 200;
	for (unsigned int i = 0; flaw == LONGER_THAN_IT_SAYS && i < 3; i++) {
		assert_int_equal(
			rte_pktmbuf_chain(packet, test_mbuf_of(pool, scratch.bytes, 1000, 0)), 0);
		packet->data_len = 1000;
		packet->pkt_len = 100;
	}
	return packet;
}

TEST(a_bad_packet_is_refused_or_dropped_alone)
{
	const struct test_spec good = { .l4 = TEST_TCP, .length = 400 };
	struct test_port port;

	FOREACH_TX_PATH (path) {
		open_tx_path(&port, path, (struct test_setup){ .tx_offloads = EVERY_OFFLOAD });
		test_frame_build(&good, frames);
		for (enum flaw flaw = 0; flaw < FLAWS; flaw++) {
			struct rte_mbuf *packets[] = { unfinished(port.pool, good, 0),
						       flawed(port.pool, flaw),
						       unfinished(port.pool, good, 0) };

			assert_int_equal(rte_eth_tx_prepare(port.id, 0, packets, 3), 1);
			assert_int_equal(rte_errno, EINVAL);
			test_send(&port, 0, packets, 3);
			test_assert_sent(&port, frames->bytes, frames->length);
			test_assert_sent(&port, frames->bytes, frames->length);
			test_assert_nothing_sent(&port);
			assert_int_equal(test_stats(&port).oerrors, flaw + 1);
		}
		test_port_close(&port);
	}
}

TEST(prepare_refuses_an_offload_that_is_off)
{
	struct rte_mbuf *packet;
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ 0 });
	packet = unfinished(port.pool, (struct test_spec){ 0 }, 0);
	assert_int_equal(rte_eth_tx_prepare(port.id, 0, &packet, 1), 0);
	assert_int_equal(rte_errno, ENOTSUP);
	rte_pktmbuf_free(packet);
	test_port_close(&port);
}

/* Leaves the right frame in frames[0], and the one that was sent, if any, in frames[1]. */
static bool sends_in_a_generic_tunnel(bool stock)
{
	const struct test_spec spec = { .tunnel = TEST_UDP_TUNNEL, .l4 = TEST_TCP, .length = 200 };
	struct rte_mbuf *packet;
	struct test_port port;
	bool sent;

	test_port_open(&port,
		       &(struct test_setup){ .stock = stock,
					     .tx_offloads = RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM |
							    RTE_ETH_TX_OFFLOAD_IPV4_CKSUM |
							    RTE_ETH_TX_OFFLOAD_TCP_CKSUM });
	assert_int_equal(!!(port.info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_UDP_TNL_TSO), stock);
	packet = unfinished(port.pool, spec, 0);
	assert_int_equal(rte_eth_tx_prepare(port.id, 0, &packet, 1), stock);
	test_send(&port, 0, &packet, 1);
	sent = test_collect(&port, &frames[1]);
	assert_int_equal(test_stats(&port).oerrors, !sent);
	test_port_close(&port);
	test_frame_build(&spec, frames);
	return sent;
}

/* The stock driver does not read the capability, and so shows what the adapter would do. */
TEST(an_l4_checksum_that_the_parser_would_get_wrong_is_refused)
{
	assert_true(sends_in_a_generic_tunnel(true));
	assert_memory_not_equal(frames[0].bytes, frames[1].bytes, frames->length);
	assert_false(sends_in_a_generic_tunnel(false));
}

MLXK_TEST_SUITE(partial_checksum_autotest,
		cmocka_unit_test(an_l4_checksum_that_the_parser_would_get_wrong_is_refused))
MLXK_TEST_SUITE(send_autotest, cmocka_unit_test(checksums_tags_and_chains_in_every_path),
		cmocka_unit_test(tso_with_and_without_tunnels),
		cmocka_unit_test(tso_keeps_ip_options_on_both_sides_of_vxlan),
		cmocka_unit_test(a_bare_ack_that_asks_for_tso_leaves_as_one_frame),
		cmocka_unit_test(tso_cuts_as_dpdk_does),
		cmocka_unit_test(a_tag_is_inserted_into_an_inlined_chain_round_the_ring),
		cmocka_unit_test(stacked_tags_tiny_and_empty_segments),
		cmocka_unit_test(a_bad_packet_is_refused_or_dropped_alone),
		cmocka_unit_test(prepare_refuses_an_offload_that_is_off))

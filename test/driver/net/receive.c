/* SPDX-License-Identifier: BSD-3-Clause */
/* Rx: what a packet's mbuf says, against DPDK's software parser, in every layout and path. */

#include <rte_mbuf_dyn.h>
#include <rte_net.h>
#include <rte_vect.h>

#include "test/driver/flow/rig.h"
#include "test/driver/net/paths.h"
#include "test/support/compat.h"
#include "test/support/random.h"

#define ROUND 24

static struct test_frame frames[ROUND];

/* The adapter does not tell IP options or extension headers, nor any L4 but TCP and UDP. */
static uint32_t expected_type(const struct rte_mbuf *packet)
{
	uint32_t parsed = rte_net_get_ptype(packet, NULL, RTE_PTYPE_ALL_MASK);
	uint32_t l4 = parsed & RTE_PTYPE_L4_MASK;

	if (l4 != RTE_PTYPE_L4_TCP && l4 != RTE_PTYPE_L4_UDP && l4 != RTE_PTYPE_L4_FRAG)
		l4 = RTE_PTYPE_L4_NONFRAG;
	if (RTE_ETH_IS_IPV4_HDR(parsed))
		return RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV4_EXT_UNKNOWN | l4;
	if (RTE_ETH_IS_IPV6_HDR(parsed))
		return RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV6_EXT_UNKNOWN | l4;
	return RTE_PTYPE_L2_ETHER;
}

static void assert_checksum_flags(const struct rte_mbuf *packet, const struct test_spec *spec)
{
	bool has_l4 = spec->ip.l3 != TEST_NOT_IP && spec->l4 <= TEST_TCP && !spec->fragment;

	if (spec->ip.l3 == TEST_IPV4)
		assert_int_equal(packet->ol_flags & RTE_MBUF_F_RX_IP_CKSUM_MASK,
				 spec->bad_ip_checksum ? RTE_MBUF_F_RX_IP_CKSUM_UNKNOWN :
							 RTE_MBUF_F_RX_IP_CKSUM_GOOD);
	assert_int_equal(packet->ol_flags & RTE_MBUF_F_RX_L4_CKSUM_MASK,
			 has_l4 && !spec->bad_l4_checksum ? RTE_MBUF_F_RX_L4_CKSUM_GOOD :
							    RTE_MBUF_F_RX_L4_CKSUM_UNKNOWN);
}

static void assert_stripped(const struct rte_mbuf *packet, struct test_spec spec)
{
	const uint64_t both = RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_VLAN_STRIPPED;
	static struct test_frame tagged, bare;

	assert_int_equal(packet->ol_flags & both, spec.vlan_tci ? both : 0);
	test_frame_build(&spec, &tagged);
	if (spec.vlan_tci) {
		assert_int_equal(packet->vlan_tci, spec.vlan_tci);
		spec.length = tagged.length - RTE_VLAN_HLEN;
	}
	spec.vlan_tci = 0;
	test_frame_build(&spec, &bare);
	test_assert_mbuf(packet, bare.bytes, bare.length);
}

static void check_random_frames(const struct test_port *port, uint32_t max_length,
				unsigned int rounds)
{
	uint64_t seed = max_length;

	for (unsigned int round = 0; round < rounds; round++) {
		unsigned int count = test_random_in(&seed, 1, max_length > 2000 ? 8 : ROUND);
		struct rte_mbuf *packets[2 * ROUND];
		struct test_spec specs[ROUND];

		for (unsigned int i = 0; i < count; i++) {
			specs[i] = i && test_random_in(&seed, 0, 3) ?
					   specs[i - 1] :
					   test_spec_random(&seed, max_length);
			specs[i].length = test_random_in(&seed, 64, max_length);
			specs[i].bad_ip_checksum = !test_random_in(&seed, 0, 31);
			specs[i].bad_l4_checksum = !test_random_in(&seed, 0, 31);
			test_frame_build(&specs[i], &frames[i]);
			test_inject(port, &frames[i]);
		}
		assert_int_equal(test_receive(port, 0, packets, RTE_DIM(packets)), count);
		for (unsigned int i = 0; i < count; i++) {
			assert_stripped(packets[i], specs[i]);
			assert_checksum_flags(packets[i], &specs[i]);
			assert_int_equal(packets[i]->packet_type, expected_type(packets[i]));
			assert_int_equal(packets[i]->port, port->id);
		}
		rte_pktmbuf_free_bulk(packets, count);
	}
}

#define USUAL (RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_VLAN_STRIP)

TEST(types_checksums_and_tags_in_every_path)
{
	struct test_port port;

	FOREACH_RX_PATH (path) {
		open_rx_path(&port, path, (struct test_setup){ .rx_offloads = USUAL });
		check_random_frames(&port, 1514, 200);
		test_port_close(&port);
	}
}

#define MARKED_PORT 53
#define MARK_ID 0xabcdef

static void mark_one_udp_port(const struct test_port *port)
{
	const struct rte_flow_item_udp spec = { .hdr.dst_port = RTE_BE16(MARKED_PORT) };
	const struct rte_flow_item_udp mask = { .hdr.dst_port = UINT16_MAX };
	const struct rte_flow_item pattern[] = { { .type = RTE_FLOW_ITEM_TYPE_ETH },
						 { .type = RTE_FLOW_ITEM_TYPE_IPV4 },
						 { RTE_FLOW_ITEM_TYPE_UDP, &spec, NULL, &mask },
						 { 0 } };
	const struct rte_flow_action actions[] = {
		{ RTE_FLOW_ACTION_TYPE_MARK, &(struct rte_flow_action_mark){ MARK_ID } },
		{ RTE_FLOW_ACTION_TYPE_RSS,
		  &(struct rte_flow_action_rss){
			  .types = RSS_PLAIN_TYPES, .queue_num = 1, .queue = &(uint16_t){ 0 } } },
		{ 0 },
	};

	assert_non_null(rte_flow_create(port->id, &(struct rte_flow_attr){ .ingress = 1 }, pattern,
					actions, NULL));
}

/* Runs of frames that differ only in their hash are what the adapter compresses. */
static void check_hashes_and_marks(const struct test_port *port, uint64_t *seed,
				   const uint8_t *rss_key)
{
	struct rte_mbuf *packets[2 * ROUND];
	struct test_spec specs[ROUND];
	bool marked = false;

	for (unsigned int i = 0; i < ROUND; i++) {
		marked ^= !test_random_in(seed, 0, 7);
		specs[i] = (struct test_spec){ .source_port = test_random_in(seed, 20000, 30000),
					       .destination_port = MARKED_PORT + !marked };
		test_frame_build(&specs[i], &frames[i]);
		test_inject(port, &frames[i]);
	}
	assert_int_equal(test_receive(port, 0, packets, RTE_DIM(packets)), ROUND);
	for (unsigned int i = 0; i < ROUND; i++) {
		const uint64_t both = RTE_MBUF_F_RX_FDIR | RTE_MBUF_F_RX_FDIR_ID;

		marked = specs[i].destination_port == MARKED_PORT;
		assert_true(packets[i]->ol_flags & RTE_MBUF_F_RX_RSS_HASH);
		assert_int_equal(packets[i]->hash.rss,
				 steer_hash(&specs[i], RSS_PLAIN_TYPES, rss_key, false));
		assert_int_equal(packets[i]->ol_flags & both, marked ? both : 0);
		if (marked)
			assert_int_equal(packets[i]->hash.fdir.hi, MARK_ID);
	}
	rte_pktmbuf_free_bulk(packets, ROUND);
}

TEST(hashes_and_marks_in_every_path)
{
	uint8_t key[RSS_KEY_BYTES];
	struct test_port port;
	uint64_t seed = 1;

	FOREACH_RX_PATH (path) {
		open_rx_path(&port, path, (struct test_setup){ .rss_types = RSS_PLAIN_TYPES });
		steer_read_rss_key(&port, key);
		mark_one_udp_port(&port);
		for (unsigned int round = 0; round < 50; round++)
			check_hashes_and_marks(&port, &seed, key);
		test_port_close(&port);
	}
}

/* The port hashes TCP alone, and a rule takes one TCP port past that. */
TEST(only_a_hashed_packet_has_the_hash_flag)
{
	const uint64_t types = RTE_ETH_RSS_NONFRAG_IPV4_TCP;
	struct rte_mbuf *packets[ROUND];
	struct test_spec specs[ROUND];
	uint8_t key[RSS_KEY_BYTES];
	struct test_port port;
	uint64_t seed = 1;

	FOREACH_RX_PATH (path) {
		open_rx_path(&port, path, (struct test_setup){ .rss_types = types });
		steer_read_rss_key(&port, key);
		steer_rule(&port, ATTR(),
			   PATTERN(ANY(IPV4),
				   ITEM(TCP, tcp, hdr.dst_port, RTE_BE16(MARKED_PORT), UINT16_MAX)),
			   ACTIONS(QUEUE(0)));
		for (unsigned int round = 0, kind = 0; round < 100; round++) {
			unsigned int count = test_random_in(&seed, 1, ROUND);

			for (unsigned int i = 0; i < count; i++) {
				kind = test_random_in(&seed, 0, 7) ? kind :
								     test_random_in(&seed, 0, 3);
				specs[i] = (struct test_spec){
					.l4 = kind ? TEST_TCP : TEST_UDP,
					.source_port = test_random_in(&seed, 20000, 30000),
					.destination_port = kind == 1 ? MARKED_PORT : 80
				};
				test_frame_build(&specs[i], frames);
				test_inject(&port, frames);
			}
			assert_int_equal(test_receive(&port, 0, packets, ROUND), count);
			for (unsigned int i = 0; i < count; i++) {
				bool hashed =
					specs[i].l4 == TEST_TCP && specs[i].destination_port == 80;

				assert_int_equal(!!(packets[i]->ol_flags & RTE_MBUF_F_RX_RSS_HASH),
						 hashed);
				assert_int_equal(rte_mbuf_refcnt_read(packets[i]), 1);
				if (hashed)
					assert_int_equal(packets[i]->hash.rss,
							 steer_hash(&specs[i], types, key, false));
			}
			rte_pktmbuf_free_bulk(packets, count);
		}
		test_port_close(&port);
	}
}

static void assert_strips(const struct test_port *port, bool strips)
{
	struct rte_eth_rxq_info info;
	struct rte_mbuf *packet;

	test_frame_build(&(struct test_spec){ .vlan_tci = 5, .length = 100 }, frames);
	packet = test_receive_one(port, 0, frames);
	assert_int_equal(packet->pkt_len, strips ? 96 : 100);
	rte_pktmbuf_free(packet);
	assert_int_equal(rte_eth_rx_queue_info_get(port->id, 0, &info), 0);
	assert_int_equal(!!(info.conf.offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP), strips);
}

TEST(a_queue_that_keeps_its_tags_does_so_after_a_restart)
{
	struct rte_eth_conf conf = { .rxmode.offloads = USUAL };
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .rx_offloads = USUAL });
	assert_int_equal(rte_eth_dev_set_vlan_strip_on_queue(port.id, 0, false), 0);
	assert_strips(&port, false);
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	test_port_start(&port);
	assert_strips(&port, false);
	/* A new configuration is the last word, also for a queue that is not set up again. */
	assert_int_equal(rte_eth_dev_stop(port.id), 0);
	assert_int_equal(rte_eth_dev_configure(port.id, 1, 1, &conf), 0);
	test_port_start(&port);
	assert_strips(&port, true);
	test_port_close(&port);
}

TEST(jumbo_frames_are_chained)
{
	static const uint16_t buffers[] = { RTE_MBUF_DEFAULT_BUF_SIZE, 512 };
	struct test_port port;

	FOREACH_RX_PATH (path) {
		for (unsigned int i = 0; i < RTE_DIM(buffers); i++) {
			open_rx_path(
				&port,
				&(struct path){ .args = path->args, .offloads = path->offloads },
				(struct test_setup){ .rx_offloads =
							     USUAL | RTE_ETH_RX_OFFLOAD_SCATTER,
						     .mtu = 9000,
						     .descriptors = 512,
						     .buffer_bytes = buffers[i] });
			check_random_frames(&port, 9014, 40);
			test_port_close(&port);
		}
	}
}

/* The same expectations hold for the stock driver, so they are not ours alone. */
TEST(the_stock_driver_reports_the_same)
{
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .stock = true, .rx_offloads = USUAL });
	check_random_frames(&port, 1514, 200);
	test_port_close(&port);
	test_port_open(&port,
		       &(struct test_setup){ .stock = true,
					     .args = "rx_vec_en=0",
					     .mtu = 9000,
					     .rx_offloads = USUAL | RTE_ETH_RX_OFFLOAD_SCATTER });
	check_random_frames(&port, 9014, 40);
	test_port_close(&port);
}

static void name_the_tunnels(const struct test_port *port, enum test_tunnel last)
{
	static const enum rte_flow_item_type ips[] = { RTE_FLOW_ITEM_TYPE_IPV4,
						       RTE_FLOW_ITEM_TYPE_IPV6 };

	for (size_t i = 0; i < RTE_DIM(ips); i++) {
		const struct rte_flow_item ip = { .type = ips[i] };

		steer_rule(port, ATTR(), PATTERN(ip, ANY(UDP), ANY(VXLAN)), ACTIONS(QUEUE(0)));
		steer_rule(port, ATTR(), PATTERN(ip, ANY(GRE)), ACTIONS(QUEUE(0)));
		if (last == TEST_GENEVE)
			steer_rule(port, ATTR(), PATTERN(ip, ANY(UDP), ANY(GENEVE)),
				   ACTIONS(QUEUE(0)));
	}
}

/* A tunnel endpoint drops a frame by these flags, before it looks inside. */
static void check_outer_headers(const struct test_port *port)
{
	const size_t ip_sum = RTE_ETHER_HDR_LEN + offsetof(struct rte_ipv4_hdr, hdr_checksum);
	struct rte_ipv4_hdr *ip = (void *)(frames->bytes + RTE_ETHER_HDR_LEN);
	struct rte_udp_hdr *udp = (void *)(ip + 1);

	for (unsigned int flaws = 0; flaws < 8; flaws++) {
		const struct test_spec outer = { .bad_ip_checksum = flaws & 1,
						 .bad_l4_checksum = flaws & 2 };
		struct rte_mbuf *packet;

		test_frame_build(&(struct test_spec){ .tunnel = TEST_VXLAN,
						      .l4 = TEST_TCP,
						      .bad_ip_checksum = flaws & 4,
						      .bad_l4_checksum = flaws & 4 },
				 frames);
		udp->dgram_cksum = 0;
		udp->dgram_cksum = rte_ipv4_udptcp_cksum(ip, udp) ^ outer.bad_l4_checksum;
		frames->bytes[ip_sum] ^= outer.bad_ip_checksum;
		packet = test_receive_one(port, 0, frames);
		assert_int_equal(packet->packet_type, RTE_PTYPE_L2_ETHER |
							      RTE_PTYPE_L3_IPV4_EXT_UNKNOWN |
							      RTE_PTYPE_L4_UDP);
		assert_checksum_flags(packet, &outer);
		rte_pktmbuf_free(packet);
	}
}

TEST(a_tunnel_that_no_rule_names_is_reported_by_its_outer_headers)
{
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .stock = true, .rx_offloads = USUAL });
	check_outer_headers(&port);
	test_port_close(&port);
	FOREACH_RX_PATH (path) {
		open_rx_path(
			&port, path,
			(struct test_setup){ .rx_offloads = USUAL, .rss_types = RSS_PLAIN_TYPES });
		check_outer_headers(&port);
		/* A rule for other frames shares the queue, and must not share its TIR. */
		steer_rule(&port, ATTR(), PATTERN(ANY(IPV4), ANY(GRE)), ACTIONS(QUEUE(0)));
		steer_rule(&port, ATTR(), PATTERN(ANY(IPV4), ANY(UDP)), ACTIONS(QUEUE(0)));
		check_outer_headers(&port);
		test_port_close(&port);
	}
}

TEST(a_tunnel_that_a_rule_names_is_reported_by_what_is_inside)
{
	static const uint32_t outer[] = { RTE_PTYPE_L3_IPV4_EXT_UNKNOWN,
					  RTE_PTYPE_L3_IPV6_EXT_UNKNOWN };
	static const uint32_t inner[] = { RTE_PTYPE_INNER_L3_IPV4_EXT_UNKNOWN,
					  RTE_PTYPE_INNER_L3_IPV6_EXT_UNKNOWN };
	struct test_port port;

	FOREACH_RX_PATH (path) {
		enum test_tunnel last;

		open_rx_path(&port, path, (struct test_setup){ .rx_offloads = USUAL });
		last = caps_of(&port).eth.geneve_rx ? TEST_GENEVE : TEST_GRE;
		name_the_tunnels(&port, last);
		for (unsigned int kind = 0; kind < 8u * last; kind++) {
			const struct test_spec spec = { .tunnel = TEST_VXLAN + kind / 8,
							.outer.l3 = kind & 1,
							.ip.l3 = kind >> 1 & 1,
							.l4 = kind >> 2 & 1 };
			unsigned int count = kind % 3 ? 12 : 1; /* Compressed, and plain. */
			struct rte_mbuf *packets[ROUND];

			test_frame_build(&spec, frames);
			for (unsigned int i = 0; i < count; i++)
				test_inject(&port, frames);
			assert_int_equal(test_receive(&port, 0, packets, ROUND), count);
			for (unsigned int i = 0; i < count; i++) {
				assert_int_equal(
					packets[i]->packet_type,
					RTE_PTYPE_L2_ETHER | outer[spec.outer.l3] |
						RTE_PTYPE_TUNNEL_GRENAT | inner[spec.ip.l3] |
						(spec.l4 == TEST_TCP ? RTE_PTYPE_INNER_L4_TCP :
								       RTE_PTYPE_INNER_L4_UDP));
				assert_checksum_flags(packets[i], &spec);
			}
			rte_pktmbuf_free_bulk(packets, count);
		}
		test_port_close(&port);
	}
}

TEST(alternating_tags_in_every_mode_of_compression)
{
	static const char *const modes[] = { "rxq_cqe_comp_en=0", "rxq_cqe_comp_en=1",
					     "rxq_cqe_comp_en=4" };
	struct rte_mbuf *packets[32];
	struct test_port port;

	for (unsigned int mode = 0; mode < RTE_DIM(modes); mode++) {
		test_port_open(&port,
			       &(struct test_setup){ .args = modes[mode], .rx_offloads = USUAL });
		for (unsigned int i = 0; i < RTE_DIM(packets); i++) {
			test_frame_build(
				&(struct test_spec){ .vlan_tci = i % 2 * 5, .length = 100 },
				frames);
			test_inject(&port, frames);
		}
		assert_int_equal(test_receive(&port, 0, packets, RTE_DIM(packets)),
				 RTE_DIM(packets));
		for (unsigned int i = 0; i < RTE_DIM(packets); i++)
			assert_stripped(packets[i],
					(struct test_spec){ .vlan_tci = i % 2 * 5, .length = 100 });
		rte_pktmbuf_free_bulk(packets, RTE_DIM(packets));
		test_port_close(&port);
	}
}

static uint32_t length_after_rx(const struct test_port *port)
{
	struct rte_mbuf *packet = test_receive_one(port, 0, frames);
	uint32_t length = packet->pkt_len;

	rte_pktmbuf_free(packet);
	return length;
}

TEST(stripping_changes_on_a_running_or_stopped_queue)
{
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ 0 });
	test_frame_build(&(struct test_spec){ .vlan_tci = 7, .length = 100 }, frames);
	assert_int_equal(length_after_rx(&port), 100);
	assert_int_equal(rte_eth_dev_set_vlan_strip_on_queue(port.id, 0, 1), 0);
	assert_int_equal(length_after_rx(&port), 96);
	assert_int_equal(rte_eth_dev_rx_queue_stop(port.id, 0), 0);
	assert_int_equal(rte_eth_dev_set_vlan_strip_on_queue(port.id, 0, 0), 0);
	assert_int_equal(rte_eth_dev_rx_queue_start(port.id, 0), 0);
	assert_int_equal(length_after_rx(&port), 100);
	test_port_close(&port);
}

TEST(a_kept_crc_follows_the_packet)
{
	struct test_port port;

	FOREACH_RX_PATH (path) {
		open_rx_path(&port, &(struct path){ .args = path->args },
			     (struct test_setup){ .rx_offloads = RTE_ETH_RX_OFFLOAD_KEEP_CRC });
		for (uint32_t length = 60; length <= 1514; length += 727) {
			struct rte_mbuf *packet;
			rte_le32_t crc;

			test_frame_build(&(struct test_spec){ .length = length }, frames);
			crc = rte_cpu_to_le_32(mlxk_ethernet_crc(frames->bytes, length));
			packet = test_receive_one(&port, 0, frames);
			test_assert_mbuf(packet, frames->bytes, length);
			assert_memory_equal(rte_pktmbuf_mtod_offset(packet, void *, length), &crc,
					    sizeof(crc));
			rte_pktmbuf_free(packet);
		}
		test_port_close(&port);
	}
}

TEST(each_packet_has_its_own_timestamp)
{
	struct rte_mbuf *packets[ROUND];
	struct test_port port;
	uint64_t flag, compressed, previous = 0;
	int offset;

	test_port_open(&port, &(struct test_setup){ .rx_offloads = RTE_ETH_RX_OFFLOAD_TIMESTAMP });
	assert_int_equal(rte_mbuf_dyn_rx_timestamp_register(&offset, &flag), 0);
	test_frame_build(&(struct test_spec){ 0 }, frames);
	compressed = test_adapter_counter(&port, "rx_compressed");
	for (unsigned int i = 0; i < ROUND; i++) {
		test_inject(&port, frames);
		if (i % 8 == 7)
			test_step();
	}
	assert_int_equal(test_adapter_counter(&port, "rx_compressed"), compressed);
	assert_int_equal(test_receive(&port, 0, packets, ROUND), ROUND);
	for (unsigned int i = 0; i < ROUND; i++) {
		uint64_t stamp = *RTE_MBUF_DYNFIELD(packets[i], offset, rte_mbuf_timestamp_t *);

		assert_true(packets[i]->ol_flags & flag);
		assert_true(i % 8 ? stamp >= previous : stamp > previous);
		previous = stamp;
	}
	rte_pktmbuf_free_bulk(packets, ROUND);
	test_port_close(&port);
}

/* The packets of an MPRQ buffer are neighbours, and each may be grown at both ends. */
TEST(mprq_packets_own_their_headroom_and_tailroom)
{
	static const char *const sizes[] = { MPRQ ",mprq_log_stride_size=6",
					     MPRQ ",mprq_log_stride_size=8", MPRQ };
	static const uint32_t lengths[] = { 60, 200, 1500, 129, 370 };
	struct rte_mbuf *packets[ROUND];
	struct test_port port;

	for (unsigned int size = 0; size < RTE_DIM(sizes); size++) {
		test_port_open(&port, &(struct test_setup){ .args = sizes[size] });
		for (unsigned int i = 0; i < ROUND; i++) {
			test_frame_build(
				&(struct test_spec){ .length = lengths[i % RTE_DIM(lengths)],
						     .payload_seed = i },
				&frames[i]);
			test_inject(&port, &frames[i]);
		}
		assert_int_equal(test_receive(&port, 0, packets, ROUND), ROUND);
		for (unsigned int i = 0; i < ROUND; i++) {
			assert_int_equal(rte_pktmbuf_headroom(packets[i]), RTE_PKTMBUF_HEADROOM);
			memset(packets[i]->buf_addr, 0xee, RTE_PKTMBUF_HEADROOM);
			memset(rte_pktmbuf_mtod_offset(packets[i], void *, packets[i]->data_len),
			       0xee, rte_pktmbuf_tailroom(packets[i]));
		}
		for (unsigned int i = 0; i < ROUND; i++)
			test_assert_mbuf(packets[i], frames[i].bytes, frames[i].length);
		rte_pktmbuf_free_bulk(packets, ROUND);
		test_port_close(&port);
	}
}

TEST(mprq_packets_outlive_traffic_and_the_port)
{
	enum {
		HELD = 2000
	};
	static struct rte_mbuf *held[HELD];
	struct rte_mempool *pool = test_pool_create(HELD + 100, RTE_MBUF_DEFAULT_BUF_SIZE);
	struct test_port port;

	test_port_open(&port, &(struct test_setup){ .args = MPRQ, .rx_pool = pool });
	for (unsigned int i = 0; i < HELD; i++) {
		test_frame_build(&(struct test_spec){ .length = 1000, .payload_seed = i }, frames);
		held[i] = test_receive_one(&port, 0, frames);
	}
	test_port_close(&port);
	for (unsigned int i = 0; i < HELD; i++) {
		test_frame_build(&(struct test_spec){ .length = 1000, .payload_seed = i }, frames);
		test_assert_mbuf(held[i], frames->bytes, frames->length);
	}
	rte_pktmbuf_free_bulk(held, HELD);
	test_pool_free(pool);
}

MLXK_TEST_SUITE(receive_autotest, cmocka_unit_test(types_checksums_and_tags_in_every_path),
		cmocka_unit_test(hashes_and_marks_in_every_path),
		cmocka_unit_test(jumbo_frames_are_chained),
		cmocka_unit_test(the_stock_driver_reports_the_same),
		cmocka_unit_test(a_tunnel_that_no_rule_names_is_reported_by_its_outer_headers),
		cmocka_unit_test(a_tunnel_that_a_rule_names_is_reported_by_what_is_inside),
		cmocka_unit_test(only_a_hashed_packet_has_the_hash_flag),
		cmocka_unit_test(a_queue_that_keeps_its_tags_does_so_after_a_restart),
		cmocka_unit_test(alternating_tags_in_every_mode_of_compression),
		cmocka_unit_test(stripping_changes_on_a_running_or_stopped_queue),
		cmocka_unit_test(a_kept_crc_follows_the_packet),
		cmocka_unit_test(each_packet_has_its_own_timestamp),
		cmocka_unit_test(mprq_packets_own_their_headroom_and_tailroom),
		cmocka_unit_test(mprq_packets_outlive_traffic_and_the_port))

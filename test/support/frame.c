/* SPDX-License-Identifier: BSD-3-Clause */
/* Lays out a frame's headers, then fills in lengths and checksums from the inside out. */

#include "test/support/frame.h"

#include <rte_geneve.h>
#include <rte_icmp.h>
#include <rte_ip.h>
#include <rte_tcp.h>
#include <rte_udp.h>
#include <rte_vxlan.h>

#include "common/compat.h"
#include "test/support/random.h"
#include "test/support/suite.h"

#define MIN_LENGTH (RTE_ETHER_MIN_LEN - RTE_ETHER_CRC_LEN)
#define FRAGMENT_HEADER_BYTES 8
#define EXPERIMENTAL_PROTOCOL 253
#define EXPERIMENTAL_ETHERTYPE 0x88b5
#define UNKNOWN_TUNNEL_PORT 7777
#define MPLS_BOTTOM_TTL_9 0x109

/* The first word, unless 0; then the id, shifted, with `id_bits` set. */
static const struct tunnel {
	uint16_t port;
	uint8_t bytes, id_shift;
	uint32_t first_word, id_bits;
} tunnels[] = {
	[TEST_VXLAN] = { RTE_VXLAN_DEFAULT_PORT, 8, 8, 0x08000000, 0 },
	[TEST_GRE] = { 0, 8, 0, 0x20000000 | RTE_ETHER_TYPE_TEB, 0 },
	[TEST_GENEVE] = { RTE_GENEVE_DEFAULT_PORT, 8, 8, RTE_ETHER_TYPE_TEB, 0 },
	[TEST_UDP_TUNNEL] = { UNKNOWN_TUNNEL_PORT, 8, 8, 0x08000000, 0 },
	[TEST_VXLAN_GPE] = { RTE_VXLAN_GPE_DEFAULT_PORT, 8, 8, 0x0c000003, 0 },
	[TEST_GRE_OPTIONS] = { 0, 16, 0, 0xb0000000 | RTE_ETHER_TYPE_TEB, 0 },
	[TEST_GTP] = { 2152, 8, 0, 0x30ff0000, 0 },
	[TEST_MPLS_OVER_UDP] = { 6635, 4, 12, 0, MPLS_BOTTOM_TTL_9 },
	[TEST_MPLS_OVER_GRE] = { 0, 8, 12, RTE_ETHER_TYPE_MPLS, MPLS_BOTTOM_TTL_9 },
};

uint16_t test_tunnel_port(enum test_tunnel tunnel)
{
	return tunnels[tunnel].port;
}

static uint8_t *put16(uint8_t *at, uint16_t value)
{
	at[0] = value >> 8;
	at[1] = value;
	return at + sizeof(value);
}

static uint8_t *put32(uint8_t *at, uint32_t value)
{
	return put16(put16(at, value >> 16), value);
}

static uint8_t *put_ethernet(uint8_t *at, const struct test_spec *spec, bool tagged,
			     enum test_l3 l3)
{
	static const struct rte_ether_addr source = { { 2, 0, 0, 0, 0, 1 } },
					   other = { { 2, 0, 0, 0, 0, 2 } };
	static const uint16_t types[] = { RTE_ETHER_TYPE_IPV4, RTE_ETHER_TYPE_IPV6,
					  EXPERIMENTAL_ETHERTYPE };

	at = mempcpy(at, rte_is_zero_ether_addr(&spec->destination) ? &other : &spec->destination,
		     sizeof(other));
	at = mempcpy(at, &source, sizeof(source));
	if (tagged && spec->outer_vlan_tci)
		at = put16(put16(at, RTE_ETHER_TYPE_QINQ), spec->outer_vlan_tci);
	if (tagged && spec->vlan_tci)
		at = put16(put16(at, RTE_ETHER_TYPE_VLAN), spec->vlan_tci);
	return put16(at, types[l3]);
}

static uint16_t ip_bytes(const struct test_ip *ip, bool fragment)
{
	if (ip->l3 == TEST_IPV4)
		return sizeof(struct rte_ipv4_hdr) + ip->option_words * sizeof(uint32_t);
	return ip->l3 == TEST_IPV6 ?
		       sizeof(struct rte_ipv6_hdr) + (fragment ? FRAGMENT_HEADER_BYTES : 0) :
		       0;
}

static void put_ip(uint8_t *at, const struct test_ip *ip, uint8_t protocol, bool fragment,
		   uint32_t length)
{
	if (ip->l3 == TEST_IPV4) {
		struct rte_ipv4_hdr header = {
			.version_ihl = RTE_IPV4_VHL_DEF + ip->option_words,
			.type_of_service = ip->tos,
			.total_length = rte_cpu_to_be_16(length),
			.packet_id = rte_cpu_to_be_16(ip->id),
			.fragment_offset = fragment ? RTE_BE16(RTE_IPV4_HDR_MF_FLAG) : 0,
			.time_to_live = 64 - ip->hops,
			.next_proto_id = protocol,
		};

		memcpy(&header.src_addr, ip->source, sizeof(header.src_addr));
		memcpy(&header.dst_addr, ip->destination, sizeof(header.dst_addr));
		memset(mempcpy(at, &header, sizeof(header)), IPOPT_NOP,
		       ip->option_words * sizeof(uint32_t));
		((struct rte_ipv4_hdr *)at)->hdr_checksum = rte_ipv4_cksum((void *)at);
	} else {
		at = put32(at, 6u << 28 | (uint32_t)ip->tos << 20);
		at = put16(at, length - sizeof(struct rte_ipv6_hdr));
		at = put16(at, (fragment ? IPPROTO_FRAGMENT : protocol) << 8 |
				       (uint8_t)(64 - ip->hops));
		at = mempcpy(mempcpy(at, ip->source, sizeof(ip->source)), ip->destination,
			     sizeof(ip->destination));
		if (fragment)
			put32(put32(at, (uint32_t)protocol << 24 | 1), ip->id);
	}
}

static void put_l4(const struct test_spec *spec, uint8_t *ip, uint8_t *at, uint32_t length)
{
	uint8_t *checksum = at + offsetof(struct rte_udp_hdr, dgram_cksum);
	uint16_t sum;

	if (spec->l4 == TEST_ICMP)
		put32(put32(at, (uint32_t)RTE_ICMP_TYPE_ECHO_REQUEST << 24), spec->sequence);
	if (spec->l4 == TEST_ESP)
		put32(put32(at, spec->sequence), 1);
	if (spec->l4 != TEST_UDP && spec->l4 != TEST_TCP)
		return;
	put16(put16(at, spec->source_port), spec->destination_port);
	if (spec->l4 == TEST_UDP) {
		put32(at + offsetof(struct rte_udp_hdr, dgram_len), length << 16);
	} else {
		uint8_t *rest = put32(
			put32(at + offsetof(struct rte_tcp_hdr, sent_seq), spec->sequence), 1);

		put32(put16(put16(rest, sizeof(struct rte_tcp_hdr) << 10 | spec->tcp_flags), 1000),
		      0);
		checksum = at + offsetof(struct rte_tcp_hdr, cksum);
	}
	if (spec->fragment)
		return;
	sum = spec->ip.l3 == TEST_IPV4 ? rte_ipv4_udptcp_cksum((void *)ip, at) :
					 rte_ipv6_udptcp_cksum((void *)ip, at);
	if (spec->bad_l4_checksum)
		sum = sum == 0x1234 ? 0x4321 : 0x1234;
	memcpy(checksum, &sum, sizeof(sum));
}

/* The outer UDP checksum stays 0, as tunnels leave it. */
static void put_tunnel(const struct test_spec *spec, struct test_frame *frame)
{
	const struct tunnel *tunnel = &tunnels[spec->tunnel];
	uint8_t *ip = frame->bytes + frame->outer_l2_len, *at = ip + frame->outer_l3_len;
	uint32_t length = frame->length - frame->outer_l2_len;

	put_ip(ip, &spec->outer, tunnel->port ? IPPROTO_UDP : IPPROTO_GRE, false, length);
	if (tunnel->port)
		at = put32(put16(put16(at, spec->tunnel_source_port ?: 50000), tunnel->port),
			   (length - frame->outer_l3_len) << 16);
	if (tunnel->first_word)
		at = put32(at, tunnel->first_word);
	if (spec->tunnel == TEST_GRE_OPTIONS)
		at = put32(put32(put32(at, 7 << 16), spec->tunnel_id), 2 * spec->tunnel_id);
	else
		at = put32(at, spec->tunnel_id << tunnel->id_shift | tunnel->id_bits);
	if (spec->tunnel < TEST_GTP)
		put_ethernet(at, spec, false, spec->ip.l3);
}

static void measure(const struct test_spec *spec, struct test_frame *frame)
{
	static const uint16_t l4_bytes[] = { sizeof(struct rte_udp_hdr), sizeof(struct rte_tcp_hdr),
					     sizeof(struct rte_icmp_hdr), 0, 8 };
	uint16_t first =
		RTE_ETHER_HDR_LEN + (!!spec->vlan_tci + !!spec->outer_vlan_tci) * RTE_VLAN_HLEN;

	frame->outer_l2_len = spec->tunnel ? first : 0;
	frame->outer_l3_len = spec->tunnel ? ip_bytes(&spec->outer, false) : 0;
	frame->l2_len = first;
	if (spec->tunnel)
		frame->l2_len = (tunnels[spec->tunnel].port ? sizeof(struct rte_udp_hdr) : 0) +
				tunnels[spec->tunnel].bytes +
				(spec->tunnel < TEST_GTP ? RTE_ETHER_HDR_LEN : 0);
	frame->l3_len = ip_bytes(&spec->ip, spec->fragment);
	frame->l4_len = spec->ip.l3 == TEST_NOT_IP ? 0 : l4_bytes[spec->l4];
	frame->length =
		RTE_MAX(RTE_MAX(spec->length, test_frame_headers(frame)), (uint32_t)MIN_LENGTH);
	assert_in_range(frame->length, MIN_LENGTH, sizeof(frame->bytes));
}

void test_frame_build(const struct test_spec *spec, struct test_frame *frame)
{
	const uint8_t protocols[] = { IPPROTO_UDP, IPPROTO_TCP,
				      spec->ip.l3 == TEST_IPV6 ? IPPROTO_ICMPV6 : IPPROTO_ICMP,
				      EXPERIMENTAL_PROTOCOL, IPPROTO_ESP };
	uint64_t seed = spec->payload_seed;
	uint32_t headers, at;

	measure(spec, frame);
	headers = test_frame_headers(frame);
	test_random_fill(&seed, frame->bytes + headers, frame->length - headers);
	put_ethernet(frame->bytes, spec, true, spec->tunnel ? spec->outer.l3 : spec->ip.l3);
	if (spec->tunnel)
		put_tunnel(spec, frame);
	if (spec->ip.l3 == TEST_NOT_IP)
		return;
	at = headers - frame->l4_len - frame->l3_len;
	put_ip(frame->bytes + at, &spec->ip, protocols[spec->l4], spec->fragment,
	       frame->length - at);
	put_l4(spec, frame->bytes + at, frame->bytes + at + frame->l3_len,
	       frame->length - at - frame->l3_len);
	if (spec->bad_ip_checksum && spec->ip.l3 == TEST_IPV4)
		frame->bytes[at + offsetof(struct rte_ipv4_hdr, hdr_checksum)] ^= 0x55;
}

struct test_spec test_spec_random(uint64_t *seed, uint32_t max_length)
{
	struct test_spec spec = { 0 };

	spec.vlan_tci = test_random_in(seed, 0, 3) ? 0 : test_random_in(seed, 1, UINT16_MAX);
	spec.ip.l3 = test_random_in(seed, 0, 15) ? test_random_in(seed, TEST_IPV4, TEST_IPV6) :
						   TEST_NOT_IP;
	spec.ip.option_words = test_random_in(seed, 0, 15) ? 0 : test_random_in(seed, 1, 10);
	spec.l4 = test_random_in(seed, 0, test_random_in(seed, 0, 3) ? TEST_TCP : TEST_OTHER_L4);
	/* Clear of the tunnels' ports. */
	spec.source_port = test_random_in(seed, 10000, UINT16_MAX);
	spec.destination_port = test_random_in(seed, 10000, UINT16_MAX);
	spec.sequence = test_random(seed);
	spec.tcp_flags = test_random_in(seed, 0, 1) ? RTE_TCP_ACK_FLAG : RTE_TCP_SYN_FLAG;
	spec.fragment = !test_random_in(seed, 0, 15);
	spec.length = test_random_in(seed, MIN_LENGTH, max_length);
	spec.payload_seed = test_random(seed);
	test_random_fill(seed, spec.ip.source, sizeof(spec.ip.source));
	test_random_fill(seed, spec.ip.destination, sizeof(spec.ip.destination));
	return spec;
}

struct rte_mbuf *test_mbuf_of(struct rte_mempool *pool, const void *bytes, uint32_t length,
			      uint32_t segment_bytes)
{
	struct rte_mbuf *head = NULL;
	uint32_t at = 0;

	do {
		struct rte_mbuf *mbuf = rte_pktmbuf_alloc(pool);
		uint32_t part;

		assert_non_null(mbuf);
		part = RTE_MIN(length - at,
			       segment_bytes ? segment_bytes : rte_pktmbuf_tailroom(mbuf));
		memcpy(rte_pktmbuf_append(mbuf, part), RTE_PTR_ADD(bytes, at), part);
		at += part;
		if (head)
			assert_int_equal(rte_pktmbuf_chain(head, mbuf), 0);
		else
			head = mbuf;
	} while (at < length);
	return head;
}

void test_assert_mbuf(const struct rte_mbuf *mbuf, const void *bytes, uint32_t length)
{
	const char *reason = NULL;

	if (rte_mbuf_check(mbuf, 1, &reason))
		fail_msg("bad mbuf: %s", reason);
	assert_int_equal(mbuf->pkt_len, length);
	for (; mbuf; mbuf = mbuf->next) {
		/* cmocka compares byte by byte, so it is asked only to show a difference. */
		if (memcmp(rte_pktmbuf_mtod(mbuf, void *), bytes, mbuf->data_len) != 0)
			assert_memory_equal(rte_pktmbuf_mtod(mbuf, void *), bytes, mbuf->data_len);
		bytes = RTE_PTR_ADD(bytes, mbuf->data_len);
	}
}

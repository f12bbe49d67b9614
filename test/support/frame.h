/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds Ethernet frames from a description. Their checksums come from DPDK's software. */
#ifndef MLXK_TEST_SUPPORT_FRAME_H
#define MLXK_TEST_SUPPORT_FRAME_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_ether.h>
#include <rte_mbuf.h>

#define TEST_FRAME_MAX_BYTES 16384

enum test_l3 {
	TEST_IPV4,
	TEST_IPV6,
	TEST_NOT_IP
};
enum test_l4 {
	TEST_UDP,
	TEST_TCP,
	TEST_ICMP,
	TEST_OTHER_L4,
	TEST_ESP, /* Its SPI is `sequence`. */
};
/* TEST_UDP_TUNNEL looks like VXLAN, on a port that no adapter knows. */
enum test_tunnel {
	TEST_NO_TUNNEL,
	TEST_VXLAN,
	TEST_GRE,
	TEST_GENEVE,
	TEST_UDP_TUNNEL,
	TEST_VXLAN_GPE,
	TEST_GRE_OPTIONS, /* A checksum of 7, the key, and a sequence number of twice the key. */
	/* These carry IP with no Ethernet header. */
	TEST_GTP,
	TEST_MPLS_OVER_UDP,
	TEST_MPLS_OVER_GRE,
};

struct test_ip {
	enum test_l3 l3;
	uint8_t source[16]; /* IPv4 takes the first four bytes. */
	uint8_t destination[16];
	uint8_t tos;
	uint8_t hops; /* Taken off a TTL of 64. */
	uint8_t option_words; /* IPv4 only. */
	uint16_t id;
};

/* Zeroed, it is a UDP frame over IPv4, of 60 bytes, to 02:00:00:00:00:02. */
struct test_spec {
	struct rte_ether_addr destination;
	uint16_t vlan_tci; /* 0: no tag. */
	uint16_t outer_vlan_tci; /* A service tag before that one. */
	enum test_tunnel tunnel;
	uint32_t tunnel_id; /* The VNI, or GRE's key. */
	uint16_t tunnel_source_port; /* 0: 50000. */
	struct test_ip outer; /* Only with a tunnel. */
	struct test_ip ip;
	enum test_l4 l4;
	uint16_t source_port;
	uint16_t destination_port;
	uint32_t sequence;
	uint8_t tcp_flags;
	bool fragment;
	bool bad_ip_checksum;
	bool bad_l4_checksum;
	uint32_t length; /* Raised to hold the headers, and to 60. */
	uint64_t payload_seed;
};

/* The header lengths mean what an mbuf's do. */
/* 0 for a tunnel in GRE. */
uint16_t test_tunnel_port(enum test_tunnel tunnel);

struct test_frame {
	uint32_t length;
	uint16_t outer_l2_len, outer_l3_len, l2_len, l3_len, l4_len;
	uint8_t bytes[TEST_FRAME_MAX_BYTES];
};

static inline uint32_t test_frame_headers(const struct test_frame *frame)
{
	return frame->outer_l2_len + frame->outer_l3_len + frame->l2_len + frame->l3_len +
	       frame->l4_len;
}

void test_frame_build(const struct test_spec *spec, struct test_frame *frame);

/* Any kind of frame with sound checksums, and no tunnel, of up to `max_length` bytes. */
struct test_spec test_spec_random(uint64_t *seed, uint32_t max_length);

/* The bytes in mbufs of at most `segment_bytes` each; with 0, of as much as one holds. */
struct rte_mbuf *test_mbuf_of(struct rte_mempool *pool, const void *bytes, uint32_t length,
			      uint32_t segment_bytes);

/* Asserts that the chain is well formed and holds exactly these bytes. */
void test_assert_mbuf(const struct rte_mbuf *mbuf, const void *bytes, uint32_t length);

#endif

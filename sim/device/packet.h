/* SPDX-License-Identifier: BSD-3-Clause */
/* The card's parser: where a frame's headers lie, and whether its checksums hold. */
#ifndef SIM_DEVICE_PACKET_H
#define SIM_DEVICE_PACKET_H

#include <endian.h>
#include <stdbool.h>
#include <string.h>

#include "sim/device/model.h"

#define SIM_ETHERNET_BYTES 14
#define SIM_ETHERTYPE_AT 12
#define SIM_VLAN_BYTES 4
#define SIM_ETHERTYPE_IPV4 0x0800
#define SIM_ETHERTYPE_IPV6 0x86dd
#define SIM_ETHERTYPE_CVLAN 0x8100
#define SIM_ETHERTYPE_SVLAN 0x88a8
#define SIM_ETHERTYPE_MPLS 0x8847
#define SIM_MPLS_BYTES 4

#define SIM_IPV4_BYTES 20
#define SIM_IPV4_LENGTH_AT 2
#define SIM_IPV4_ID_AT 4
#define SIM_IPV4_TTL_AT 8
#define SIM_IPV4_CHECKSUM_AT 10
#define SIM_IPV6_BYTES 40
#define SIM_IPV6_LENGTH_AT 4
#define SIM_IPV6_HOPS_AT 7

#define SIM_UDP_LENGTH_AT 4
#define SIM_UDP_CHECKSUM_AT 6
#define SIM_TCP_SEQUENCE_AT 4
#define SIM_TCP_FLAGS_AT 13
#define SIM_TCP_CHECKSUM_AT 16
#define SIM_TCP_FIN 0x01
#define SIM_TCP_PSH 0x08
#define SIM_TCP_ACK 0x10
#define SIM_TCP_CWR 0x80

/* In a GRE header's first byte. */
#define SIM_GRE_CHECKSUM 0x80
#define SIM_GRE_KEY 0x20
#define SIM_GRE_SEQUENCE 0x10

/* The outer or the inner headers. Offsets count from the frame's start. */
struct sim_headers {
	uint32_t l2;
	uint32_t l3; /* Equals l2 in a tunnel that carries no Ethernet header. */
	uint32_t l4;
	uint32_t payload; /* After a whole TCP or UDP header; 0 if there is none, or in a fragment.
			   */
	uint32_t end; /* Of the IP packet, which padding may follow. */
	uint16_t ethertype; /* After the VLAN tags. */
	uint8_t vlans;
	uint8_t ip_version; /* 0 unless a whole IP header is there. */
	uint8_t protocol;
	bool fragment;
	bool options;
	bool cut; /* The IP header's length does not fit the frame. */
};

enum sim_tunnel {
	SIM_TUNNEL_NONE,
	SIM_TUNNEL_VXLAN,
	SIM_TUNNEL_GENEVE,
	SIM_TUNNEL_GRE,
	SIM_TUNNEL_IP,
	SIM_TUNNEL_VXLAN_GPE,
	SIM_TUNNEL_GTP,
	SIM_TUNNEL_MPLS, /* Over UDP. Over GRE, the tunnel is GRE. */
};

/* The metadata registers. reg_a comes from the send WQE, and reg_b goes to the CQE. */
enum {
	SIM_REG_A,
	SIM_REG_B,
	SIM_REG_C,
	SIM_REGISTERS = SIM_REG_C + 8,
};

/* The vport by which a frame came to an e-switch. STEs know it by its function's vhca_id. */
struct sim_source {
	uint16_t vport;
	uint16_t vhca_id;
};

struct sim_packet {
	const uint8_t *data;
	uint32_t length;
	enum sim_tunnel tunnel;
	uint32_t tunnel_at;
	uint32_t mpls_at; /* The first label over UDP or GRE, or 0. */
	uint32_t source_sqn; /* The SQ that sent it, or 0. */
	const struct sim_source *source; /* NULL unless it has come through an e-switch. */
	struct sim_headers outer;
	struct sim_headers inner; /* All zero outside a tunnel. */
	uint32_t registers[SIM_REGISTERS];
};

/* For `how`: the packet runs to the frame's end whatever its IP header says, as under TSO. */
#define SIM_IGNORE_LENGTHS 0x1

/* Finds the headers from `data` and `length`, which is at least an Ethernet header's. */
void sim_parse(struct sim_packet *packet, const struct sim_model *model, unsigned int how);

/* The steps of sim_parse(). Each calls the next. */
void sim_parse_ethernet(struct sim_headers *headers, const uint8_t *frame, uint32_t at,
			uint32_t end, unsigned int how);
void sim_parse_ip(struct sim_headers *headers, const uint8_t *frame, uint32_t end,
		  unsigned int how);
void sim_parse_l4(struct sim_headers *headers, const uint8_t *frame);

/* The ones' complement sum of big-endian words; 0xffff over data whose checksum holds. */
uint16_t sim_sum(const uint8_t *data, size_t length);
/* The same over a TCP or UDP packet and its pseudo-header. */
uint16_t sim_l4_sum(const uint8_t *frame, const struct sim_headers *headers);

static inline uint16_t sim_get16(const uint8_t *at)
{
	uint16_t value;

	memcpy(&value, at, sizeof(value));
	return be16toh(value);
}

static inline uint32_t sim_get32(const uint8_t *at)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return be32toh(value);
}

static inline void sim_put16(uint8_t *at, uint16_t value)
{
	value = htobe16(value);
	memcpy(at, &value, sizeof(value));
}

static inline void sim_put32(uint8_t *at, uint32_t value)
{
	value = htobe32(value);
	memcpy(at, &value, sizeof(value));
}

static inline uint32_t sim_ipv4_header_bytes(const uint8_t *ip)
{
	return (ip[0] & 0xfu) * 4;
}

static inline size_t sim_address_bytes(const struct sim_headers *headers)
{
	return headers->ip_version == 4 ? 4 : 16;
}

/* The source address, which the destination follows. */
static inline const uint8_t *sim_addresses(const uint8_t *frame, const struct sim_headers *headers)
{
	return frame + headers->l3 + (headers->ip_version == 4 ? 12 : 8);
}

/* Whether the first `size` bytes after the IP header are there to be read. */
static inline bool sim_has_l4_bytes(const struct sim_headers *headers, uint32_t size)
{
	return headers->ip_version && !headers->fragment && headers->l4 + size <= headers->end;
}

#endif

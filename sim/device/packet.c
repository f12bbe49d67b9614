/* SPDX-License-Identifier: BSD-3-Clause */
/* Parses Ethernet, VLAN tags, IP, TCP, UDP and tunnels, never reading past the frame. */
#include "sim/device/packet.h"

#include <netinet/in.h>
#include <sys/param.h>

#define MAX_VLANS 2
#define IPV4_FRAGMENT_MASK 0x3fff
#define IPV6_EXTENSION_UNIT 8
#define UDP_BYTES 8
#define TCP_BYTES 20
#define VXLAN_PORT 4789
#define GENEVE_PORT 6081
#define VXLAN_GPE_PORT 4790
#define GTP_U_PORT 2152
#define MPLS_PORT 6635
#define UDP_TUNNEL_BYTES 8
#define GRE_BYTES 4
#define ETHERTYPE_BRIDGED 0x6558
#define GPE_NEXT_PROTOCOL 0x04
#define GTP_EXTENSION 0x04
#define GTP_OPTIONS 0x07
#define GTP_OPTION_BYTES 4
#define GTP_G_PDU 0xff
#define MPLS_BOTTOM 0x100

void sim_parse_l4(struct sim_headers *headers, const uint8_t *frame)
{
	headers->payload = 0;
	if (headers->protocol == IPPROTO_UDP && sim_has_l4_bytes(headers, UDP_BYTES)) {
		headers->payload = headers->l4 + UDP_BYTES;
	} else if (headers->protocol == IPPROTO_TCP && sim_has_l4_bytes(headers, TCP_BYTES)) {
		uint32_t size = (frame[headers->l4 + 12] >> 4) * 4u;

		if (size >= TCP_BYTES && sim_has_l4_bytes(headers, size))
			headers->payload = headers->l4 + size;
	}
}

static void set_end(struct sim_headers *headers, uint32_t claimed, uint32_t end, unsigned int how)
{
	headers->end = end;
	if (how & SIM_IGNORE_LENGTHS)
		return;
	headers->cut = claimed > end || claimed < headers->l4;
	if (!headers->cut)
		headers->end = claimed;
}

static void skip_ipv6_extensions(struct sim_headers *headers, const uint8_t *frame)
{
	while (sim_has_l4_bytes(headers, IPV6_EXTENSION_UNIT)) {
		const uint8_t *extension = frame + headers->l4;
		uint32_t size = (extension[1] + 1u) * IPV6_EXTENSION_UNIT;

		if (headers->protocol == IPPROTO_FRAGMENT) {
			headers->fragment = true;
			size = IPV6_EXTENSION_UNIT;
		} else if ((headers->protocol != IPPROTO_HOPOPTS &&
			    headers->protocol != IPPROTO_ROUTING &&
			    headers->protocol != IPPROTO_DSTOPTS) ||
			   !sim_has_l4_bytes(headers, size)) {
			return;
		}
		headers->options = true;
		headers->protocol = extension[0];
		headers->l4 += size;
	}
}

void sim_parse_ip(struct sim_headers *headers, const uint8_t *frame, uint32_t end, unsigned int how)
{
	const uint8_t *ip = frame + headers->l3;
	uint32_t room = end > headers->l3 ? end - headers->l3 : 0;

	if (headers->ethertype == SIM_ETHERTYPE_IPV4 && room >= SIM_IPV4_BYTES && ip[0] >> 4 == 4) {
		uint32_t size = sim_ipv4_header_bytes(ip);

		if (size < SIM_IPV4_BYTES || size > room)
			return;
		headers->ip_version = 4;
		headers->l4 = headers->l3 + size;
		headers->protocol = ip[9];
		headers->options = size > SIM_IPV4_BYTES;
		headers->fragment = sim_get16(ip + 6) & IPV4_FRAGMENT_MASK;
		set_end(headers, headers->l3 + sim_get16(ip + SIM_IPV4_LENGTH_AT), end, how);
	} else if (headers->ethertype == SIM_ETHERTYPE_IPV6 && room >= SIM_IPV6_BYTES &&
		   ip[0] >> 4 == 6) {
		headers->ip_version = 6;
		headers->l4 = headers->l3 + SIM_IPV6_BYTES;
		headers->protocol = ip[6];
		set_end(headers, headers->l4 + sim_get16(ip + SIM_IPV6_LENGTH_AT), end, how);
		skip_ipv6_extensions(headers, frame);
	}
	sim_parse_l4(headers, frame);
}

void sim_parse_ethernet(struct sim_headers *headers, const uint8_t *frame, uint32_t at,
			uint32_t end, unsigned int how)
{
	*headers = (struct sim_headers){ .l2 = at,
					 .l3 = at + SIM_ETHERNET_BYTES,
					 .ethertype = sim_get16(frame + at + SIM_ETHERTYPE_AT) };
	while ((headers->ethertype == SIM_ETHERTYPE_CVLAN ||
		headers->ethertype == SIM_ETHERTYPE_SVLAN) &&
	       headers->vlans < MAX_VLANS && headers->l3 + SIM_VLAN_BYTES <= end) {
		headers->ethertype = sim_get16(frame + headers->l3 + 2);
		headers->l3 += SIM_VLAN_BYTES;
		headers->vlans++;
	}
	sim_parse_ip(headers, frame, end, how);
}

static void enter_tunnel(struct sim_packet *packet, enum sim_tunnel tunnel, uint32_t at,
			 uint32_t size, uint16_t carried, unsigned int how)
{
	uint32_t end = packet->outer.end;
	uint32_t inner = at + size;

	if (inner > end)
		return;
	packet->tunnel = tunnel;
	packet->tunnel_at = at;
	if (carried != ETHERTYPE_BRIDGED) {
		packet->inner =
			(struct sim_headers){ .l2 = inner, .l3 = inner, .ethertype = carried };
		sim_parse_ip(&packet->inner, packet->data, end, how);
	} else if (inner + SIM_ETHERNET_BYTES <= end) {
		sim_parse_ethernet(&packet->inner, packet->data, inner, end, how);
	}
}

/* GTP and MPLS do not name what they carry, so an IP header's version tells. */
static uint16_t ethertype_by_version(const struct sim_packet *packet, uint32_t at)
{
	unsigned int version = at < packet->outer.end ? packet->data[at] >> 4 : 0;

	return version == 4 ? SIM_ETHERTYPE_IPV4 : version == 6 ? SIM_ETHERTYPE_IPV6 : 0;
}

/* After the labels comes IP, or a control word and Ethernet (RFC 4385). */
static void enter_mpls(struct sim_packet *packet, enum sim_tunnel tunnel, uint32_t at,
		       uint32_t size, unsigned int how)
{
	uint32_t end = packet->outer.end, next = at + size;
	bool bottom = false;

	if (next + SIM_MPLS_BYTES <= end)
		packet->mpls_at = next;
	for (; !bottom && next + SIM_MPLS_BYTES <= end; next += SIM_MPLS_BYTES)
		bottom = sim_get32(packet->data + next) & MPLS_BOTTOM;
	if (bottom && next + SIM_MPLS_BYTES <= end && !(packet->data[next] >> 4))
		enter_tunnel(packet, tunnel, at, next + SIM_MPLS_BYTES - at, ETHERTYPE_BRIDGED,
			     how);
	else
		enter_tunnel(packet, tunnel, at, next - at,
			     bottom ? ethertype_by_version(packet, next) : 0, how);
}

/* An extension header starts with its length in words, and ends with the next one's type. */
static void enter_gtp(struct sim_packet *packet, uint32_t at, unsigned int how)
{
	const uint8_t *frame = packet->data;
	uint32_t end = packet->outer.end, next = at + UDP_TUNNEL_BYTES;
	bool more;

	if (frame[at] & GTP_OPTIONS)
		next += GTP_OPTION_BYTES;
	more = frame[at] & GTP_EXTENSION && next <= end && frame[next - 1];
	while (more && next < end && frame[next]) {
		next += frame[next] * 4u;
		more = next <= end && frame[next - 1];
	}
	enter_tunnel(packet, SIM_TUNNEL_GTP, at, MIN(next, end) - at,
		     frame[at + 1] == GTP_G_PDU ? ethertype_by_version(packet, next) : 0, how);
}

static uint16_t carried_by_gpe(const uint8_t *header)
{
	static const uint16_t types[] = { 0, SIM_ETHERTYPE_IPV4, SIM_ETHERTYPE_IPV6,
					  ETHERTYPE_BRIDGED };

	if (!(header[0] & GPE_NEXT_PROTOCOL))
		return ETHERTYPE_BRIDGED;
	return header[3] < sizeof(types) / sizeof(types[0]) ? types[header[3]] : 0;
}

static void parse_udp_tunnel(struct sim_packet *packet, const struct sim_model *model,
			     unsigned int how)
{
	uint32_t at = packet->outer.payload;
	const uint8_t *header = packet->data + at;
	uint16_t port = sim_get16(packet->data + packet->outer.l4 + 2);

	if (port == VXLAN_PORT && model->tunnels)
		enter_tunnel(packet, SIM_TUNNEL_VXLAN, at, UDP_TUNNEL_BYTES, ETHERTYPE_BRIDGED,
			     how);
	else if (port == GENEVE_PORT && model->geneve && !(header[0] >> 6))
		enter_tunnel(packet, SIM_TUNNEL_GENEVE, at, UDP_TUNNEL_BYTES + header[0] * 4u,
			     sim_get16(header + 2), how);
	else if (port == VXLAN_GPE_PORT && model->vxlan_gpe)
		enter_tunnel(packet, SIM_TUNNEL_VXLAN_GPE, at, UDP_TUNNEL_BYTES,
			     carried_by_gpe(header), how);
	else if (port == GTP_U_PORT && model->gtp)
		enter_gtp(packet, at, how);
	else if (port == MPLS_PORT && model->mpls)
		enter_mpls(packet, SIM_TUNNEL_MPLS, at, 0, how);
}

void sim_parse(struct sim_packet *packet, const struct sim_model *model, unsigned int how)
{
	const struct sim_headers *outer = &packet->outer;

	packet->tunnel = SIM_TUNNEL_NONE;
	packet->mpls_at = 0;
	packet->inner = (struct sim_headers){ 0 };
	sim_parse_ethernet(&packet->outer, packet->data, 0, packet->length, how);
	if (outer->protocol == IPPROTO_UDP &&
	    sim_has_l4_bytes(outer, UDP_BYTES + UDP_TUNNEL_BYTES)) {
		parse_udp_tunnel(packet, model, how);
	} else if (outer->protocol == IPPROTO_GRE && model->tunnels &&
		   sim_has_l4_bytes(outer, GRE_BYTES)) {
		const uint8_t *header = packet->data + outer->l4;
		unsigned int words = __builtin_popcount(
			header[0] & (SIM_GRE_CHECKSUM | SIM_GRE_KEY | SIM_GRE_SEQUENCE));

		if (sim_get16(header + 2) == SIM_ETHERTYPE_MPLS && model->mpls)
			enter_mpls(packet, SIM_TUNNEL_GRE, outer->l4, GRE_BYTES + 4 * words, how);
		else
			enter_tunnel(packet, SIM_TUNNEL_GRE, outer->l4, GRE_BYTES + 4 * words,
				     sim_get16(header + 2), how);
	} else if ((outer->protocol == IPPROTO_IPIP || outer->protocol == IPPROTO_IPV6) &&
		   model->ip_in_ip && sim_has_l4_bytes(outer, SIM_IPV4_BYTES)) {
		enter_tunnel(packet, SIM_TUNNEL_IP, outer->l4, 0,
			     outer->protocol == IPPROTO_IPIP ? SIM_ETHERTYPE_IPV4 :
							       SIM_ETHERTYPE_IPV6,
			     how);
	}
}

static uint16_t fold(uint64_t sum)
{
	sum = (sum & UINT32_MAX) + (sum >> 32);
	sum = (sum & UINT16_MAX) + (sum >> 16);
	sum = (sum & UINT16_MAX) + (sum >> 16);
	return (sum & UINT16_MAX) + (sum >> 16);
}

/* A ones' complement sum can be taken in CPU byte order and swapped at the end (RFC 1071). */
uint16_t sim_sum(const uint8_t *data, size_t length)
{
	uint64_t sum = 0;
	uint64_t wide;
	uint16_t half;

	for (; length >= sizeof(wide); data += sizeof(wide), length -= sizeof(wide)) {
		memcpy(&wide, data, sizeof(wide));
		sum += (wide & UINT32_MAX) + (wide >> 32);
	}
	for (; length >= sizeof(half); data += sizeof(half), length -= sizeof(half)) {
		memcpy(&half, data, sizeof(half));
		sum += half;
	}
	if (length)
		sum += htobe16(data[0] << 8);
	return be16toh(fold(sum));
}

uint16_t sim_l4_sum(const uint8_t *frame, const struct sim_headers *headers)
{
	uint64_t length = headers->end - headers->l4;

	return fold(length + headers->protocol + sim_sum(frame + headers->l4, length) +
		    sim_sum(sim_addresses(frame, headers), 2 * sim_address_bytes(headers)));
}

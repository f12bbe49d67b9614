/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Builds the 16 bytes that a lookup type takes from a frame, out of its fte_match_param. Only the
 * fields that rdma-core can mask are filled in.
 */
#include <netinet/in.h>

#include "sim/device/ste/ste.h"

#define FLEX_TUNNEL_HEADER_BYTES 8
#define FLEX_PARSERS_PER_TAG 4

enum lookup {
	L2_TUNNEL = 0x002,
	L2_DESTINATION = 0x003,
	L2_SOURCE = 0x005,
	IPV4_5_TUPLE = 0x007,
	L4 = 0x009,
	L2_BOTH = 0x00b,
	IPV4_MISC = 0x00d,
	FLEX_TUNNEL_HEADER = 0x00e,
	INNER_IPV4_MISC = 0x00f,
	SOURCE = 0x104,
	IPV6_DESTINATION = 0x107,
	IPV6_SOURCE = 0x109,
	MPLS = 0x10b,
	GRE = 0x10d,
	GENERAL_PURPOSE = 0x10e,
	REGISTERS_0 = 0x10f,
	REGISTERS_1 = 0x110,
	FLEX_PARSERS_0 = 0x111,
	FLEX_PARSERS_1 = 0x112,
	L4_MISC = 0x113,
	TUNNEL_HEADER = 0x117,
};

/* Most lookup types for inner headers follow those for outer ones. */
#define INNER(lookup) ((lookup) + 1)

/* The tag that is being built, and the blocks of fte_match_param that it comes from. */
struct source {
	uint8_t *tag;
	bool is_inner;
	const uint8_t *headers;
	const uint8_t *misc;
	const uint8_t *misc2;
};

#define PUT(offset, width, value) mlxk_bits_set(from->tag, offset, width, value)
#define HEADER(field) MLXK_GET(fte_match_set_lyr_2_4, from->headers, field)
#define ADDRESS(field) ((const uint8_t *)MLXK_ADDR(fte_match_set_lyr_2_4, from->headers, field))
#define MISC(field) MLXK_GET(fte_match_set_misc, from->misc, field)
#define LABEL(field) MLXK_GET(fte_match_set_misc2, from->misc2, field)
#define LEVEL(field) (from->is_inner ? MISC(inner_##field) : MISC(outer_##field))

static unsigned int l3_type(const struct source *from)
{
	return HEADER(ip_version) == 6 ? 2 : HEADER(ip_version) == 4;
}

/* A tag's qualifier (1 for an S-tag, 2 for a C-tag), above its TCI. */
static uint32_t first_vlan(const struct source *from)
{
	return HEADER(cvlan_tag) << 17 | HEADER(svlan_tag) << 16 | sim_get16(ADDRESS(first_prio));
}

static uint32_t second_vlan(const struct source *from)
{
	return LEVEL(second_cvlan_tag) << 17 | LEVEL(second_svlan_tag) << 16 |
	       LEVEL(second_prio) << 13 | LEVEL(second_cfi) << 12 | LEVEL(second_vid);
}

/* `flags_at` is where the word with the first VLAN goes. */
static void put_l2(const struct source *from, const uint8_t *mac, unsigned int flags_at)
{
	PUT(flags_at + 0x3, 1, HEADER(frag));
	PUT(flags_at + 0xa, 2, l3_type(from));
	PUT(flags_at + 0xe, 18, first_vlan(from));
	memcpy(from->tag + 4, mac, SIM_MAC_SIZE);
	PUT(0x50, 16, HEADER(ethertype));
}

static void put_one_mac(const struct source *from, const uint8_t *mac)
{
	put_l2(from, mac, 0x0);
	PUT(0x6e, 18, second_vlan(from));
}

static void put_both_macs(const struct source *from)
{
	PUT(0x0, 32, HEADER(dmac_47_16));
	PUT(0x20, 32, HEADER(smac_47_16));
	PUT(0x40, 16, HEADER(dmac_15_0));
	PUT(0x5a, 2, l3_type(from));
	PUT(0x5e, 2, first_vlan(from) >> 16);
	PUT(0x60, 16, first_vlan(from));
	PUT(0x70, 16, HEADER(smac_15_0));
}

/* TCP and UDP share the ports' place. */
static void put_l4(const struct source *from, unsigned int ports_at)
{
	PUT(ports_at, 16, HEADER(tcp_sport) | HEADER(udp_sport));
	PUT(ports_at + 0x10, 16, HEADER(tcp_dport) | HEADER(udp_dport));
	PUT(0x66, 1, HEADER(frag));
	PUT(0x67, 9, HEADER(tcp_flags));
}

static void put_5_tuple(const struct source *from)
{
	memcpy(from->tag, ADDRESS(src_ipv4_src_ipv6) + 12, 4);
	memcpy(from->tag + 4, ADDRESS(dst_ipv4_dst_ipv6) + 12, 4);
	put_l4(from, 0x40);
	PUT(0x70, 6, HEADER(ip_dscp));
	PUT(0x76, 2, HEADER(ip_ecn));
	PUT(0x78, 8, HEADER(ip_protocol));
}

static void put_ipv6_and_l4(const struct source *from)
{
	PUT(0x8, 6, HEADER(ip_dscp));
	PUT(0xe, 2, HEADER(ip_ecn));
	PUT(0x10, 8, HEADER(ttl_hoplimit));
	PUT(0x18, 8, HEADER(ip_protocol));
	put_l4(from, 0x20);
	PUT(0x4c, 20, LEVEL(ipv6_flow_label));
}

static void put_gre(const struct source *from)
{
	PUT(0x0, 1, MISC(gre_c_present));
	PUT(0x2, 1, MISC(gre_k_present));
	PUT(0x3, 1, MISC(gre_s_present));
	PUT(0x10, 16, MISC(gre_protocol));
	PUT(0x40, 32, MISC(gre_key));
}

/* The ICMP fields of the innermost packet lie over the outer TCP header's numbers. */
static void put_l4_misc(const struct source *from, struct sim_match_value *match)
{
	const struct sim_packet *packet = match->packet;
	const uint8_t *icmp =
		MLXK_ADDR(fte_match_param, (uint8_t *)match->words, misc_parameters_3);
	const uint8_t *tcp = packet->data + packet->outer.l4;

	if (packet->outer.payload && packet->outer.protocol == IPPROTO_TCP) {
		PUT(0x20, 32, sim_get32(tcp + SIM_TCP_SEQUENCE_AT + 4));
		PUT(0x40, 32, sim_get32(tcp + SIM_TCP_SEQUENCE_AT));
		return;
	}
	sim_match_value_build(match, MLXK_MATCH_MISC3);
#define ICMP(field)                                          \
	(MLXK_GET(fte_match_set_misc3, icmp, icmp_##field) | \
	 MLXK_GET(fte_match_set_misc3, icmp, icmpv6_##field))
	PUT(0x20, 32, ICMP(header_data));
	PUT(0x40, 8, ICMP(type));
	PUT(0x48, 8, ICMP(code));
#undef ICMP
}

/* The wire's vhca_id is 0, which a function can have too; one more bit tells them apart. */
static void put_source(const struct source *from, const struct sim_packet *packet)
{
	PUT(0x28, 24, packet->source_sqn);
	if (!packet->source)
		return;
	PUT(0xf, 1, packet->source->vport != SIM_VPORT_UPLINK);
	PUT(0x10, 16, packet->source->vhca_id);
}

static void put_registers(const struct source *from, const uint32_t *registers, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		PUT(i * 32, 32, registers[i]);
}

/* A tag has four flex parsers' words, the highest parser first. */
static void put_flex_parser(const struct source *from, unsigned int lookup, unsigned int parser,
			    uint32_t word)
{
	if (parser / FLEX_PARSERS_PER_TAG == lookup - FLEX_PARSERS_0)
		PUT((FLEX_PARSERS_PER_TAG - 1 - parser % FLEX_PARSERS_PER_TAG) * 32, 32, word);
}

static void put_labels(const struct source *from, unsigned int lookup)
{
	if (lookup == MPLS) {
		PUT(0x20, 32, LABEL(outer_first_mpls));
		return;
	}
	put_flex_parser(from, lookup, SIM_FLEX_PARSER_MPLS_OVER_GRE,
			LABEL(outer_first_mpls_over_gre));
	put_flex_parser(from, lookup, SIM_FLEX_PARSER_MPLS_OVER_UDP,
			LABEL(outer_first_mpls_over_udp));
}

static bool is_inner(unsigned int lookup)
{
	switch (lookup) {
	case L2_TUNNEL:
	case INNER(L2_DESTINATION):
	case INNER(L2_SOURCE):
	case INNER(L2_BOTH):
	case INNER(IPV4_5_TUPLE):
	case INNER_IPV4_MISC:
	case INNER(L4):
	case INNER(IPV6_DESTINATION):
	case INNER(IPV6_SOURCE):
		return true;
	default:
		return false;
	}
}

static bool put_headers(const struct source *from, unsigned int lookup)
{
	switch (lookup) {
	case L2_TUNNEL:
		PUT(0x0, 24, MISC(vxlan_vni));
		put_l2(from, ADDRESS(dmac_47_16), 0x60);
		return true;
	case L2_DESTINATION:
	case INNER(L2_DESTINATION):
		put_one_mac(from, ADDRESS(dmac_47_16));
		return true;
	case L2_SOURCE:
	case INNER(L2_SOURCE):
		put_one_mac(from, ADDRESS(smac_47_16));
		return true;
	case L2_BOTH:
	case INNER(L2_BOTH):
		put_both_macs(from);
		return true;
	case IPV4_5_TUPLE:
	case INNER(IPV4_5_TUPLE):
		put_5_tuple(from);
		return true;
	case IPV4_MISC:
	case INNER_IPV4_MISC:
		PUT(0x44, 4, HEADER(ipv4_ihl));
		PUT(0x48, 8, HEADER(ttl_hoplimit));
		return true;
	case L4:
	case INNER(L4):
		put_ipv6_and_l4(from);
		return true;
	case IPV6_DESTINATION:
	case INNER(IPV6_DESTINATION):
		memcpy(from->tag, ADDRESS(dst_ipv4_dst_ipv6), SIM_STE_TAG_BYTES);
		return true;
	case IPV6_SOURCE:
	case INNER(IPV6_SOURCE):
		memcpy(from->tag, ADDRESS(src_ipv4_src_ipv6), SIM_STE_TAG_BYTES);
		return true;
	case GRE:
		put_gre(from);
		return true;
	default:
		return false;
	}
}

bool sim_ste_tag(struct sim_match_value *match, unsigned int lookup, uint8_t tag[SIM_STE_TAG_BYTES])
{
	const struct sim_packet *packet = match->packet;
	const uint8_t *param = (const uint8_t *)match->words;
	const struct source from = {
		.tag = memset(tag, 0, SIM_STE_TAG_BYTES),
		.is_inner = is_inner(lookup),
		.headers =
			is_inner(lookup) ? MLXK_ADDR(fte_match_param, param, inner_headers) : param,
		.misc = MLXK_ADDR(fte_match_param, param, misc_parameters),
		.misc2 = MLXK_ADDR(fte_match_param, param, misc_parameters_2),
	};

	switch (lookup) {
	case FLEX_TUNNEL_HEADER:
	case TUNNEL_HEADER:
		sim_match_value_build(match, MLXK_MATCH_MISC5);
		memcpy(tag,
		       MLXK_ADDR(fte_match_set_misc5,
				 MLXK_ADDR(fte_match_param, param, misc_parameters_5),
				 tunnel_header_0),
		       lookup == TUNNEL_HEADER ? SIM_STE_TAG_BYTES : FLEX_TUNNEL_HEADER_BYTES);
		return true;
	case MPLS:
	case FLEX_PARSERS_0:
	case FLEX_PARSERS_1:
		sim_match_value_build(match, MLXK_MATCH_MISC2);
		put_labels(&from, lookup);
		return true;
	case SOURCE:
		put_source(&from, packet);
		return true;
	case GENERAL_PURPOSE:
		put_registers(&from, &packet->registers[SIM_REG_A], 1);
		return true;
	case REGISTERS_0:
	case REGISTERS_1:
		put_registers(&from, &packet->registers[SIM_REG_C + 4 * (lookup - REGISTERS_0)], 4);
		return true;
	case L4_MISC:
		put_l4_misc(&from, match);
		return true;
	default:
		sim_match_value_build(match, MLXK_MATCH_MISC | (from.is_inner ? MLXK_MATCH_INNER :
										MLXK_MATCH_OUTER));
		return put_headers(&from, lookup);
	}
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns an rte_flow pattern into a match. Each kind of item is one row of `rows`. */

#include <netinet/in.h>

#include <rte_geneve.h>
#include <rte_gtp.h>

#include "drivers/net/flow/flow.h"

#define FRAGMENT_BITS (RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK)
#define MAX_HEADER_BYTES sizeof(struct rte_ipv6_hdr)
#define MAX_FIELDS 7
#define ESP_UDP_PORT 4500 /* RFC 3948 */
#define MPLS_UDP_PORT 6635 /* RFC 7510 */
#define VXLAN_GPE_FLAGS 0x0c /* It has a VNI and a next protocol. */

/* What an item may follow. */
enum layer {
	START = 0x001,
	ETH = 0x002,
	VLAN = 0x004,
	IPV4 = 0x008,
	IPV6 = 0x010,
	FRAGMENT = 0x020,
	UDP = 0x040,
	VXLAN = 0x080,
	GRE = 0x100,
	GRE_KEY = 0x200,
	GENEVE = 0x400,
	LAST = 0x800,
	NVGRE = 0x1000,
	VXLAN_GPE = 0x2000,
	GTP = 0x4000,
	MPLS = 0x8000,
};
#define IP (IPV4 | IPV6)
#define TUNNEL (VXLAN | GRE | GRE_KEY | GENEVE | VXLAN_GPE | MPLS)

struct parser {
	struct mlxk_request *request;
	struct mlxk_match *match;
	const struct mlxk_port *port;
	const struct rte_flow_item *item;
	enum layer before;
	uint32_t side;
	unsigned int vlans; /* How many tags this side has had. */
	bool contradicts;
	bool has_port;
	/* The words of the header's mask, from which what has been dealt with is cleared. */
	uint32_t mask[MAX_HEADER_BYTES / sizeof(uint32_t)];
	unsigned int masked; /* A bit for each of them that is not zero. */
	const void *whole_mask; /* NULL if the item has no spec. */
};

/* A part of a header, from bit `at` on, and the adapter's fields for it. */
struct field {
	uint16_t at;
	uint32_t outer;
	uint32_t inner;
};

struct row {
	enum layer layer;
	unsigned int follows;
	uint16_t ethertype; /* How the header before announces this one. */
	uint8_t protocol;
	uint16_t udp_port;
	bool whole_packet; /* Its fields are not read in fragments. */
	unsigned int needs; /* An MLXK_CAP() for the item, and one for its fields. */
	unsigned int fields_need;
	size_t bytes;
	const void *default_mask;
	int (*special)(struct parser *parser); /* For what is no plain copy of bits. */
	struct field implies; /* A bit that is set wherever this header is. */
	struct field fields[MAX_FIELDS + 1]; /* One of zeros ends them. */
};

static int refuse(const struct parser *parser, int code, enum rte_flow_error_type type,
		  const char *message)
{
	return rte_flow_error_set(parser->request->error, code, type, parser->item, message);
}

static int refuse_mask(const struct parser *parser)
{
	return refuse(parser, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM_MASK,
		      "the mask has a field that the adapter cannot match on");
}

static int refuse_range(const struct parser *parser)
{
	return refuse(parser, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM_LAST, "ranges are not supported");
}

static __rte_always_inline void put(struct parser *parser, uint32_t field, uint32_t value,
				    uint32_t mask)
{
	parser->contradicts |= !mlxk_match_put(parser->match, field, value, mask);
}

static __rte_always_inline void demand(struct parser *parser, uint32_t field, uint32_t value)
{
	put(parser, field, value, UINT32_MAX);
}

/* A side is whole words away, so the compiler can work out the shift. */
static __rte_always_inline void demand_header(struct parser *parser, uint32_t field, uint32_t value)
{
	demand(parser, field + (parser->side & MLXK_INNER), value);
}

struct bits {
	uint32_t value, last, mask;
};

/* In the low bits, under whatever precedes them. Every item's structure has whole words. */
static inline uint32_t read_bits(const void *header, unsigned int at, unsigned int width)
{
	return mlxk_bits_get(header, at / 32 * 32, 32) >> (32 - at % 32 - width);
}

/* The mask of bits that lie within one 32-bit word of the header. */
static inline uint32_t peek(const struct parser *parser, unsigned int at, unsigned int width)
{
	return parser->masked & RTE_BIT32(at / 32) ?
		       parser->mask[at / 32] << at % 32 >> (32 - width) :
		       0;
}

static inline struct bits take(struct parser *parser, unsigned int at, unsigned int width)
{
	const struct rte_flow_item *item = parser->item;
	const uint32_t mask = peek(parser, at, width);

	if (!mask)
		return (struct bits){ 0 };
	parser->mask[at / 32] ^= mask << (32 - at % 32 - width);
	if (!parser->mask[at / 32])
		parser->masked ^= RTE_BIT32(at / 32);
	return (struct bits){ read_bits(item->spec, at, width) & mask,
			      item->last ? read_bits(item->last, at, width) & mask : 0, mask };
}

static bool is_range(struct bits bits)
{
	return bits.last && bits.last != bits.value;
}

static bool is_tag(struct bits type)
{
	return type.mask == UINT16_MAX &&
	       (type.value == RTE_ETHER_TYPE_VLAN || type.value == RTE_ETHER_TYPE_QINQ);
}

static bool is_register(const struct rte_flow_item *item)
{
	return item->type == RTE_FLOW_ITEM_TYPE_TAG || item->type == RTE_FLOW_ITEM_TYPE_META;
}

static bool is_port(const struct rte_flow_item *item)
{
	return item->type == RTE_FLOW_ITEM_TYPE_PORT_ID ||
	       item->type == RTE_FLOW_ITEM_TYPE_PORT_REPRESENTOR ||
	       item->type == RTE_FLOW_ITEM_TYPE_REPRESENTED_PORT;
}

static const struct rte_flow_item *next_item(const struct rte_flow_item *item)
{
	do
		item++;
	while (item->type == RTE_FLOW_ITEM_TYPE_VOID || is_register(item) || is_port(item));
	return item;
}

#define vlan_follows(item) (next_item(item)->type == RTE_FLOW_ITEM_TYPE_VLAN)

/* The two bits that tell whether the next tag, the first or second, is a C-VLAN or an S-VLAN. */
static uint32_t tag_bit(const struct parser *parser, bool service)
{
	if (!parser->vlans)
		return (service ? MLXK_HEADERS(svlan_tag) : MLXK_HEADERS(cvlan_tag)) + parser->side;
	if (parser->side == MLXK_INNER)
		return service ? MLXK_MISC(inner_second_svlan_tag) :
				 MLXK_MISC(inner_second_cvlan_tag);
	return service ? MLXK_MISC(outer_second_svlan_tag) : MLXK_MISC(outer_second_cvlan_tag);
}

/* A match is for C-VLAN or S-VLAN, never both. If an earlier item chose one, keep its choice. */
static void demand_tag(struct parser *parser, bool service)
{
	if (!mlxk_match_value(parser->match, tag_bit(parser, !service)))
		demand(parser, tag_bit(parser, service), 1);
}

/*
 * The type and the `has more` flag that end an Ethernet header or a tag. The adapter's only
 * EtherType is that after the last tag.
 */
static int parse_type(struct parser *parser, struct bits type, bool flag_counts, bool flag)
{
	bool tagged = is_tag(type) || (flag_counts && flag) || vlan_follows(parser->item);

	if (is_range(type))
		return refuse_range(parser);
	if (!is_tag(type))
		put(parser, MLXK_HEADERS(ethertype) + parser->side, type.value, type.mask);
	if (parser->vlans == 2 && (tagged || flag_counts))
		return refuse(parser, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM,
			      "only two VLAN tags can be matched");
	if (is_tag(type))
		demand_tag(parser, type.value == RTE_ETHER_TYPE_QINQ);
	else if (tagged && !vlan_follows(parser->item))
		demand_tag(parser, false);
	if (flag_counts ? !flag : !tagged && !parser->vlans && type.mask == UINT16_MAX) {
		demand(parser, tag_bit(parser, false), 0);
		demand(parser, tag_bit(parser, true), 0);
	}
	return 0;
}

static int parse_eth(struct parser *parser)
{
	const struct rte_flow_item_eth *spec = parser->item->spec, *mask = parser->whole_mask;
	struct bits type = take(parser, 8 * offsetof(struct rte_ether_hdr, ether_type), 16);
	const bool tagged = vlan_follows(parser->item), flag_counts = mask && mask->has_vlan;
	/* The stock PMD lets a vlan item, and the IP item after it, overrule this one. */
	const unsigned int l3 =
		tagged && !is_tag(type) ? next_item(next_item(parser->item))->type : 0;
	const bool overruled = l3 == RTE_FLOW_ITEM_TYPE_IPV4 || l3 == RTE_FLOW_ITEM_TYPE_IPV6;

	if (!mask && !tagged)
		return 0;
	if ((overruled && type.mask) || (tagged && flag_counts && !spec->has_vlan))
		MLXK_PORT_LOG(NOTICE, parser->port, "later items overrule eth's type or has_vlan");
	type = overruled ? (struct bits){ 0 } : type;
	return parse_type(parser, type, flag_counts, tagged || (mask && spec->has_vlan));
}

static int parse_vlan(struct parser *parser)
{
	const struct rte_flow_item_vlan *spec = parser->item->spec, *mask = parser->whole_mask;
	struct bits type = take(parser, 8 * offsetof(struct rte_vlan_hdr, eth_proto), 16);
	bool flag_counts = mask && mask->has_more_vlan, flag = mask && spec->has_more_vlan;
	bool more = is_tag(type) || (flag_counts && flag) || vlan_follows(parser->item);
	struct bits tci = take(parser, 0, 16);
	uint32_t first = MLXK_HEADERS(first_prio) + parser->side;

	if (is_range(tci))
		return refuse_range(parser);
	if (parser->vlans)
		first = parser->side ? MLXK_MISC(inner_second_prio) : MLXK_MISC(outer_second_prio);
	/* The adapter's prio, cfi and vid fields are adjacent, in the order of the TCI. */
	put(parser, MLXK_FIELD_AT(MLXK_FIELD_OFFSET(first), 16), tci.value, tci.mask);
	/* Unless the pattern says otherwise, the first of two tags is a service tag. */
	demand_tag(parser, !parser->vlans && more);
	parser->vlans++;
	return parse_type(parser, type, flag_counts, flag);
}

/* The adapter knows only whether a packet is a fragment. */
static int parse_ipv4(struct parser *parser)
{
	struct bits offset = take(parser, 8 * offsetof(struct rte_ipv4_hdr, fragment_offset), 16);
	bool any_fragment = offset.value == 1 && offset.last == FRAGMENT_BITS;

	if (!offset.mask)
		return 0;
	if (offset.mask != FRAGMENT_BITS || (!any_fragment && (offset.value || offset.last)))
		return refuse(
			parser, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM_MASK,
			"fragment_offset takes the mask 0x3fff, with 0 or the range 1 to 0x3fff");
	demand_header(parser, MLXK_HEADERS(frag), any_fragment);
	return 0;
}

static int parse_ipv6(struct parser *parser)
{
	const struct rte_flow_item_ipv6 *spec = parser->item->spec, *mask = parser->whole_mask;

	if (!mask)
		return 0;
	if (mask->has_hop_ext || mask->has_route_ext || mask->has_auth_ext || mask->has_esp_ext ||
	    mask->has_dest_ext || mask->has_mobil_ext || mask->has_hip_ext || mask->has_shim6_ext)
		return refuse_mask(parser);
	if (mask->hdr.proto == UINT8_MAX &&
	    (spec->hdr.proto == IPPROTO_HOPOPTS || spec->hdr.proto == IPPROTO_ROUTING ||
	     spec->hdr.proto == IPPROTO_FRAGMENT || spec->hdr.proto == IPPROTO_DSTOPTS))
		return refuse(parser, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM_SPEC,
			      "the adapter matches the protocol after all extension headers");
	if (mask->has_frag_ext)
		demand_header(parser, MLXK_HEADERS(frag), spec->has_frag_ext);
	return 0;
}

static int parse_esp(struct parser *parser)
{
	parser->request->matches_spi = parser->masked & 1;
	return 0;
}

/* RFC 7637 */
static int parse_nvgre(struct parser *parser)
{
	demand(parser, MLXK_MISC(gre_c_present), 0);
	demand(parser, MLXK_MISC(gre_k_present), 1);
	demand(parser, MLXK_MISC(gre_s_present), 0);
	demand(parser, MLXK_MISC(gre_protocol), RTE_ETHER_TYPE_TEB);
	return 0;
}

static int parse_vxlan_gpe(struct parser *parser)
{
	if (!peek(parser, 0, 8))
		demand(parser, MLXK_MISC3(outer_vxlan_gpe_flags), VXLAN_GPE_FLAGS);
	return 0;
}

/* Each option has a word of its own, whether the earlier ones are there or not. */
static int parse_gre_option(struct parser *parser)
{
	static const uint32_t present[] = { MLXK_MISC(gre_c_present), MLXK_MISC(gre_k_present),
					    MLXK_MISC(gre_s_present) };

	if (!parser->item->mask)
		return refuse(parser, EINVAL, RTE_FLOW_ERROR_TYPE_ITEM_MASK,
			      "gre_option needs a spec and a mask");
	for (unsigned int i = 0; i < RTE_DIM(present); i++) {
		if (!(parser->masked & RTE_BIT32(i)))
			continue;
		if (present[i] != MLXK_MISC(gre_k_present) &&
		    !parser->port->caps.flow.tunnel_header)
			return refuse_mask(parser);
		demand(parser, present[i], 1);
	}
	return 0;
}

static int enter_tunnel(struct parser *parser, unsigned int needs)
{
	if (parser->side == MLXK_INNER)
		return refuse(parser, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM,
			      "the adapter does not look into a second tunnel");
	if (!mlxk_has_cap(&parser->port->caps, needs))
		return refuse(parser, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM,
			      "this adapter does not parse that tunnel");
	mlxk_match_demand(parser->match, MLXK_HEADERS(frag) + parser->side, 0);
	parser->side = MLXK_INNER;
	parser->vlans = 0;
	return 0;
}

/* The first label. Over GRE, it is a part of that tunnel. */
static int parse_mpls(struct parser *parser)
{
	const bool over_udp = parser->before == UDP;
	const struct bits label = take(parser, 0, 32);

	if (is_range(label))
		return refuse_range(parser);
	put(parser,
	    over_udp ? MLXK_MISC2(outer_first_mpls_over_udp) :
		       MLXK_MISC2(outer_first_mpls_over_gre),
	    label.value, label.mask);
	if (!over_udp)
		parser->side = MLXK_OUTER;
	return enter_tunnel(parser, over_udp ? MLXK_CAP(flow.parses_mpls_over_udp) :
					       MLXK_CAP(flow.parses_mpls_over_gre));
}

/* clang-format off */
#define AT(type, member) (8 * offsetof(struct type, member))
#define SIDED(at, field) { at, field, (field) + MLXK_INNER }
#define HEADER(at, name) SIDED(at, MLXK_HEADERS(name))
/* Bytes, which start `skip` bits into the adapter's field. */
#define ADDRESS(at, name, skip, width) \
	SIDED(at, MLXK_FIELD_AT(MLXK_OFFSET_fte_match_set_lyr_2_4_##name + (skip), width))
#define SHARED(at, field) { at, field, field }

static const rte_be32_t gre_key_mask = RTE_BE32(UINT32_MAX);
static const struct rte_flow_item_ipv6_frag_ext no_fragment_fields;

static const struct row rows[] = {
	[RTE_FLOW_ITEM_TYPE_ETH] = {
		ETH, START | TUNNEL | NVGRE, .ethertype = RTE_ETHER_TYPE_TEB, .special = parse_eth,
		.bytes = sizeof(struct rte_ether_hdr), .default_mask = &rte_flow_item_eth_mask,
		.fields = { ADDRESS(AT(rte_ether_hdr, dst_addr), dmac_47_16, 0, 48),
			    ADDRESS(AT(rte_ether_hdr, src_addr), smac_47_16, 0, 48) } },
	[RTE_FLOW_ITEM_TYPE_VLAN] = {
		VLAN, START | ETH | VLAN, .special = parse_vlan,
		.bytes = sizeof(struct rte_vlan_hdr), .default_mask = &rte_flow_item_vlan_mask },
	[RTE_FLOW_ITEM_TYPE_IPV4] = {
		IPV4, START | ETH | VLAN | IP | TUNNEL | GTP, .special = parse_ipv4,
		.ethertype = RTE_ETHER_TYPE_IPV4, .protocol = IPPROTO_IPIP,
		.bytes = sizeof(struct rte_ipv4_hdr), .default_mask = &rte_flow_item_ipv4_mask,
		.fields = { HEADER(AT(rte_ipv4_hdr, type_of_service), ip_dscp),
			    HEADER(AT(rte_ipv4_hdr, type_of_service) + 6, ip_ecn),
			    HEADER(AT(rte_ipv4_hdr, time_to_live), ttl_hoplimit),
			    HEADER(AT(rte_ipv4_hdr, next_proto_id), ip_protocol),
			    ADDRESS(AT(rte_ipv4_hdr, src_addr), src_ipv4_src_ipv6, 96, 32),
			    ADDRESS(AT(rte_ipv4_hdr, dst_addr), dst_ipv4_dst_ipv6, 96, 32) } },
	[RTE_FLOW_ITEM_TYPE_IPV6] = {
		IPV6, START | ETH | VLAN | IP | TUNNEL | GTP, .special = parse_ipv6,
		.ethertype = RTE_ETHER_TYPE_IPV6, .protocol = IPPROTO_IPV6,
		.bytes = sizeof(struct rte_ipv6_hdr), .default_mask = &rte_flow_item_ipv6_mask,
		.fields = { HEADER(4, ip_dscp), HEADER(10, ip_ecn),
			    { 12, MLXK_MISC(outer_ipv6_flow_label), MLXK_MISC(inner_ipv6_flow_label) },
			    HEADER(AT(rte_ipv6_hdr, proto), ip_protocol),
			    HEADER(AT(rte_ipv6_hdr, hop_limits), ttl_hoplimit),
			    ADDRESS(AT(rte_ipv6_hdr, src_addr), src_ipv4_src_ipv6, 0, 128),
			    ADDRESS(AT(rte_ipv6_hdr, dst_addr), dst_ipv4_dst_ipv6, 0, 128) } },
	[RTE_FLOW_ITEM_TYPE_IPV6_FRAG_EXT] = {
		FRAGMENT, IPV6, .implies = HEADER(0, frag),
		.bytes = sizeof(struct rte_ipv6_fragment_ext), .default_mask = &no_fragment_fields,
		.fields = { HEADER(AT(rte_ipv6_fragment_ext, next_header), ip_protocol) } },
	[RTE_FLOW_ITEM_TYPE_TCP] = {
		LAST, IP | FRAGMENT, .protocol = IPPROTO_TCP, .whole_packet = true,
		.bytes = sizeof(struct rte_tcp_hdr), .default_mask = &rte_flow_item_tcp_mask,
		.fields = { HEADER(AT(rte_tcp_hdr, src_port), tcp_sport),
			    HEADER(AT(rte_tcp_hdr, dst_port), tcp_dport),
			    HEADER(AT(rte_tcp_hdr, tcp_flags) - 1, tcp_flags) } },
	[RTE_FLOW_ITEM_TYPE_UDP] = {
		UDP, IP | FRAGMENT, .protocol = IPPROTO_UDP, .whole_packet = true,
		.bytes = sizeof(struct rte_udp_hdr), .default_mask = &rte_flow_item_udp_mask,
		.fields = { HEADER(AT(rte_udp_hdr, src_port), udp_sport),
			    HEADER(AT(rte_udp_hdr, dst_port), udp_dport) } },
	[RTE_FLOW_ITEM_TYPE_SCTP] = {
		LAST, IP | FRAGMENT, .protocol = IPPROTO_SCTP,
		.bytes = sizeof(struct rte_sctp_hdr), .default_mask = &rte_flow_item_sctp_mask },
	[RTE_FLOW_ITEM_TYPE_ICMP] = {
		LAST, IPV4, .protocol = IPPROTO_ICMP, .whole_packet = true,
		.fields_need = MLXK_CAP(flow.parses_icmp),
		.bytes = sizeof(struct rte_icmp_hdr), .default_mask = &rte_flow_item_icmp_mask,
		.fields = { SHARED(AT(rte_icmp_hdr, icmp_type), MLXK_MISC3(icmp_type)),
			    SHARED(AT(rte_icmp_hdr, icmp_code), MLXK_MISC3(icmp_code)),
			    SHARED(AT(rte_icmp_hdr, icmp_ident), MLXK_MISC3(icmp_header_data)) } },
	[RTE_FLOW_ITEM_TYPE_ICMP6] = {
		LAST, IPV6 | FRAGMENT, .protocol = IPPROTO_ICMPV6, .whole_packet = true,
		.fields_need = MLXK_CAP(flow.parses_icmp6),
		.bytes = sizeof(struct rte_flow_item_icmp6), .default_mask = &rte_flow_item_icmp6_mask,
		.fields = { SHARED(AT(rte_flow_item_icmp6, type), MLXK_MISC3(icmpv6_type)),
			    SHARED(AT(rte_flow_item_icmp6, code), MLXK_MISC3(icmpv6_code)) } },
	[RTE_FLOW_ITEM_TYPE_VXLAN] = {
		VXLAN, UDP, .udp_port = RTE_VXLAN_DEFAULT_PORT, .needs = MLXK_CAP(eth.vxlan),
		.bytes = sizeof(struct rte_vxlan_hdr), .default_mask = &rte_flow_item_vxlan_mask,
		.fields = { SHARED(AT(rte_vxlan_hdr, vx_vni), MLXK_MISC(vxlan_vni)) } },
	[RTE_FLOW_ITEM_TYPE_GRE] = {
		GRE, IP, .protocol = IPPROTO_GRE, .needs = MLXK_CAP(eth.gre),
		.bytes = sizeof(struct rte_flow_item_gre), .default_mask = &rte_flow_item_gre_mask,
		.fields = { SHARED(0, MLXK_MISC(gre_c_present)), SHARED(2, MLXK_MISC(gre_k_present)),
			    SHARED(3, MLXK_MISC(gre_s_present)),
			    SHARED(AT(rte_flow_item_gre, protocol), MLXK_MISC(gre_protocol)) } },
	[RTE_FLOW_ITEM_TYPE_GRE_KEY] = {
		GRE_KEY, GRE, .implies = SHARED(0, MLXK_MISC(gre_k_present)),
		.bytes = sizeof(gre_key_mask), .default_mask = &gre_key_mask,
		.fields = { SHARED(0, MLXK_MISC(gre_key)) } },
	[RTE_FLOW_ITEM_TYPE_GENEVE] = {
		GENEVE, UDP, .udp_port = RTE_GENEVE_DEFAULT_PORT, .needs = MLXK_CAP(eth.geneve_rx),
		.bytes = sizeof(struct rte_flow_item_geneve), .default_mask = &rte_flow_item_geneve_mask,
		.fields = { SHARED(2, MLXK_MISC(geneve_opt_len)), SHARED(8, MLXK_MISC(geneve_oam)),
			    SHARED(AT(rte_flow_item_geneve, protocol), MLXK_MISC(geneve_protocol_type)),
			    SHARED(AT(rte_flow_item_geneve, vni), MLXK_MISC(geneve_vni)) } },
	[RTE_FLOW_ITEM_TYPE_GRE_OPTION] = {
		GRE_KEY, GRE, .special = parse_gre_option, .bytes = sizeof(struct rte_flow_item_gre_opt),
		.fields = { SHARED(0, MLXK_FIELD_AT(MLXK_FIELD_OFFSET(MLXK_MISC5(tunnel_header_1)), 16)),
			    SHARED(32, MLXK_MISC(gre_key)), SHARED(64, MLXK_MISC5(tunnel_header_3)) } },
	[RTE_FLOW_ITEM_TYPE_NVGRE] = {
		NVGRE, IP, .protocol = IPPROTO_GRE, .needs = MLXK_CAP(eth.gre), .special = parse_nvgre,
		.bytes = sizeof(struct rte_flow_item_nvgre), .default_mask = &rte_flow_item_nvgre_mask,
		.fields = { SHARED(0, MLXK_MISC(gre_c_present)), SHARED(2, MLXK_MISC(gre_k_present)),
			    SHARED(3, MLXK_MISC(gre_s_present)), SHARED(16, MLXK_MISC(gre_protocol)),
			    SHARED(AT(rte_flow_item_nvgre, tni), MLXK_MISC(gre_key)) } },
	[RTE_FLOW_ITEM_TYPE_VXLAN_GPE] = {
		VXLAN_GPE, UDP, .udp_port = RTE_VXLAN_GPE_DEFAULT_PORT, .special = parse_vxlan_gpe,
		.needs = MLXK_CAP(flow.parses_vxlan_gpe),
		.bytes = sizeof(struct rte_vxlan_gpe_hdr), .default_mask = &rte_flow_item_vxlan_gpe_mask,
		.fields = { SHARED(0, MLXK_MISC3(outer_vxlan_gpe_flags)),
			    SHARED(24, MLXK_MISC3(outer_vxlan_gpe_next_protocol)),
			    SHARED(32, MLXK_MISC3(outer_vxlan_gpe_vni)) } },
	[RTE_FLOW_ITEM_TYPE_GTP] = {
		GTP, UDP, .udp_port = RTE_GTPU_UDP_PORT, .needs = MLXK_CAP(flow.parses_gtp),
		.bytes = sizeof(struct rte_gtp_hdr), .default_mask = &rte_flow_item_gtp_mask,
		.fields = { SHARED(0, MLXK_MISC3(gtpu_msg_flags)), SHARED(8, MLXK_MISC3(gtpu_msg_type)),
			    SHARED(AT(rte_gtp_hdr, teid), MLXK_MISC3(gtpu_teid)) } },
	[RTE_FLOW_ITEM_TYPE_MPLS] = {
		MPLS, UDP | GRE | GRE_KEY, .ethertype = RTE_ETHER_TYPE_MPLS, .udp_port = MPLS_UDP_PORT,
		.special = parse_mpls,
		.bytes = sizeof(struct rte_flow_item_mpls), .default_mask = &rte_flow_item_mpls_mask },
	[RTE_FLOW_ITEM_TYPE_ESP] = {
		LAST, IP | FRAGMENT | UDP, .protocol = IPPROTO_ESP, .udp_port = ESP_UDP_PORT,
		.whole_packet = true, .fields_need = MLXK_CAP(flow.parses_esp), .special = parse_esp,
		.bytes = sizeof(struct rte_esp_hdr), .default_mask = &rte_flow_item_esp_mask,
		.fields = { { 0, MLXK_MISC(outer_esp_spi), MLXK_MISC(inner_esp_spi) } } },
};
/* clang-format on */

/* False for a range. In rte_flow, a `last` of zero or equal to the spec is none. */
static bool copy_field(struct parser *parser, const struct field *field)
{
	const uint32_t to = parser->side == MLXK_INNER ? field->inner : field->outer;
	const unsigned int width = MLXK_FIELD_WIDTH(to);
	bool has_last = false, differs = false;
	struct bits bits;

	if (width <= 32) {
		bits = take(parser, field->at, width);
		if (bits.mask)
			put(parser, to, bits.value, bits.mask);
		return !is_range(bits);
	}
	/* An address is copied in pieces, none of which crosses a word. */
	for (unsigned int at = 0, step = width % 32 ?: 32; at < width; at += step) {
		bits = take(parser, field->at + at, step);
		put(parser, MLXK_FIELD_AT(MLXK_FIELD_OFFSET(to) + at, step), bits.value, bits.mask);
		has_last |= bits.last != 0;
		differs |= bits.last != bits.value;
	}
	return !has_last || !differs;
}

static void load_mask(struct parser *parser, const void *mask, size_t bytes)
{
	const unsigned int words = mask ? bytes / sizeof(uint32_t) : 0;
	unsigned int masked = 0;

	/* Ethernet's header ends in the middle of a word. */
	if (mask && bytes % sizeof(uint32_t)) {
		parser->mask[words] = mlxk_bits_get(mask, words * 32, 16) << 16;
		masked = parser->mask[words] != 0;
	}
	for (size_t i = words; i--;) {
		parser->mask[i] = rte_be_to_cpu_32(((const unaligned_uint32_t *)mask)[i]);
		masked = 2 * masked + (parser->mask[i] != 0);
	}
	parser->whole_mask = mask;
	parser->masked = masked;
}

static int parse_fields(struct parser *parser, const struct row *row)
{
	const struct rte_flow_item *item = parser->item;
	int err;

	if (!item->spec && (item->mask || item->last))
		return refuse(parser, EINVAL, RTE_FLOW_ERROR_TYPE_ITEM_SPEC,
			      "a mask or a range needs a spec");
	load_mask(parser, item->spec ? item->mask ?: row->default_mask : NULL, row->bytes);
	if (row->implies.outer)
		demand(parser, parser->side ? row->implies.inner : row->implies.outer, 1);
	err = row->special ? row->special(parser) : 0;
	if (err || !parser->masked)
		return err;
	if (!mlxk_has_cap(&parser->port->caps, row->fields_need))
		return refuse_mask(parser);
	if (row->whole_packet) /* The stock PMD lets a pattern that asks for fragments stand. */
		mlxk_match_demand(parser->match, MLXK_HEADERS(frag) + parser->side, 0);
	for (const struct field *field = row->fields; parser->masked && field->outer; field++)
		if ((parser->masked & RTE_BIT32(field->at / 32) ||
		     MLXK_FIELD_WIDTH(field->outer) > 32) &&
		    !copy_field(parser, field))
			return refuse_range(parser);
	return parser->masked ? refuse_mask(parser) : 0;
}

/* Matches the EtherType, protocol or port by which the header before announces this one. */
static int announce(struct parser *parser, const struct row *row)
{
	const uint32_t port = MLXK_HEADERS(udp_dport) + parser->side;
	bool ip_in_ip = row->layer & IP && parser->before & IP;
	int err = 0;

	if (parser->before & (IP | FRAGMENT) && row->protocol)
		demand_header(parser, MLXK_HEADERS(ip_protocol), row->protocol);
	else if (parser->before & (GRE | GRE_KEY) && row->ethertype)
		demand(parser, MLXK_MISC(gre_protocol), row->ethertype);
	else if (parser->before == GENEVE)
		demand(parser, MLXK_MISC(geneve_protocol_type), row->ethertype);
	else if (parser->before == VXLAN_GPE)
		demand(parser, MLXK_MISC3(outer_vxlan_gpe_next_protocol),
		       row->layer == IPV4 ? RTE_VXLAN_GPE_TYPE_IPV4 :
		       row->layer == IPV6 ? RTE_VXLAN_GPE_TYPE_IPV6 :
					    RTE_VXLAN_GPE_TYPE_ETH);
	/* The kernel can set up more UDP ports for VXLAN, so a port in the pattern is kept. */
	else if (row->udp_port &&
		 (row->layer != VXLAN || mlxk_match_mask(parser->match, port) != UINT16_MAX))
		demand(parser, port, row->udp_port);
	if (ip_in_ip || row->needs)
		err = enter_tunnel(parser, ip_in_ip ? MLXK_CAP(eth.ip_in_ip) : row->needs);
	if (row->layer & IP) {
		demand_header(parser, MLXK_HEADERS(ethertype), row->ethertype);
		parser->request->ip_items[parser->side == MLXK_INNER] = row->ethertype;
	}
	return err;
}

static int parse_register(struct parser *parser)
{
	const struct rte_flow_item *item = parser->item;
	const bool is_tag = item->type == RTE_FLOW_ITEM_TYPE_TAG;
	const struct rte_flow_item_tag *tag = item->spec, *tag_mask = item->mask;
	/* Both items start with their data. */
	const uint32_t *data = item->spec, *last = item->last;
	const uint32_t mask = item->mask ? *(const uint32_t *)item->mask : UINT32_MAX;
	uint32_t field = parser->request->domain->type == MLXK_GLUE_NIC_TX ?
				 MLXK_MISC2(metadata_reg_a) :
				 MLXK_MISC2(metadata_reg_c_1);

	if (!data || !mask)
		return refuse(parser, EINVAL, RTE_FLOW_ERROR_TYPE_ITEM_SPEC,
			      "this item needs a spec, and a mask that is not empty");
	if (is_tag && (tag->index >= MLXK_TAGS || (tag_mask && tag_mask->index != UINT8_MAX)))
		return refuse(parser, EINVAL, RTE_FLOW_ERROR_TYPE_ITEM_SPEC,
			      "a tag's index is 0 to 3, under a whole mask");
	if (last && is_range((struct bits){ *data & mask, *last & mask, mask }))
		return refuse_range(parser);
	/* The higher registers come first. */
	if (is_tag)
		field = MLXK_MISC2(metadata_reg_c_2) - MLXK_FIELD_AT(32 * tag->index, 0);
	else
		mlxk_warn_of_late_metadata(parser->port);
	put(parser, field, *data, mask);
	parser->request->dr_item = parser->request->dr_item ?: item;
	return 0;
}

static void set_source(struct mlxk_request *request, const struct mlxk_port *port)
{
	mlxk_match_source(&request->match, &port->vport);
	request->source = port->data->port_id;
	request->ways = mlxk_port_is_representor(port) ? MLXK_FROM_FUNCTION : MLXK_FROM_WIRE;
}

/* As on the stock PMD, an id of all ones stands for the manager, on which all ports send. */
static int parse_port(struct parser *parser)
{
	struct mlxk_request *request = parser->request;
	const struct rte_flow_item *item = parser->item;
	const bool wide = item->type == RTE_FLOW_ITEM_TYPE_PORT_ID;
#define READ_ID(at) (wide ? *(const uint32_t *)(at) : *(const uint16_t *)(at))
	const uint32_t ones = wide ? UINT32_MAX : UINT16_MAX;
	const uint32_t mask = item->mask ? READ_ID(item->mask) : ones;
	const uint32_t id = item->spec ? READ_ID(item->spec) : parser->port->data->port_id;
	const struct mlxk_vport *vport = mlxk_vport_find(request->domain->resources, id);
	const bool sent = item->type == RTE_FLOW_ITEM_TYPE_PORT_REPRESENTOR;
	const bool any = !mask || (!item->spec && !wide);

	if (request->domain->type != MLXK_GLUE_FDB || parser->has_port)
		return refuse(parser, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM,
			      "only a transfer rule can match a port, and only one");
	parser->has_port = true;
	if (mask && mask != ones)
		return refuse_mask(parser);
	if (item->last && is_range((struct bits){ id & mask, READ_ID(item->last) & mask, mask }))
		return refuse_range(parser);
	if (!any && id != ones && !vport)
		return refuse(parser, EINVAL, RTE_FLOW_ERROR_TYPE_ITEM_SPEC, MLXK_NO_SUCH_PORT);
	if (sent || (!any && !vport)) {
		demand(parser, MLXK_MISC(source_port), parser->port->caps.flow.manager);
		request->ways = MLXK_FROM_FUNCTION;
		request->from_queues = true;
		request->source = !any && vport ? id : MLXK_NO_PORT;
	} else if (!any) {
		set_source(request, vport->port);
	}
	return 0;
}

static int parse_header(struct parser *parser)
{
	unsigned int type = parser->item->type;
	const struct row *row = type < RTE_DIM(rows) ? &rows[type] : NULL;
	int err;

	if (!row || !row->layer)
		return is_port(parser->item) ? parse_port(parser) :
					       refuse(parser, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM,
						      "this item is not supported");
	if (!(row->follows & parser->before))
		return refuse(parser, EINVAL, RTE_FLOW_ERROR_TYPE_ITEM,
			      "this item cannot come here: a header before it is missing or wrong");
	err = announce(parser, row) ?: parse_fields(parser, row);
	parser->before = row->layer;
	parser->request->vxlan |= row->layer == VXLAN;
	return err;
}

static int parse_item(struct parser *parser)
{
	const struct mlxk_origin *origin = parser->request->origin;
	int err = is_register(parser->item) ? parse_register(parser) : parse_header(parser);

	if (!err && parser->contradicts && !(origin && origin->masks_only))
		err = refuse(parser, EINVAL, RTE_FLOW_ERROR_TYPE_ITEM,
			     "this item contradicts the pattern so far: no frame could match");
	return err;
}

int mlxk_items_parse(struct mlxk_request *request)
{
	struct parser parser = { request, &request->match, request->port, request->items,
				 .before = START };
	int err = 0;

	if (!request->items)
		return rte_flow_error_set(request->error, EINVAL, RTE_FLOW_ERROR_TYPE_ITEM_NUM,
					  NULL, "the pattern is missing");
	request->match.count = 0;
	request->vxlan = false;
	request->matches_spi = false;
	request->dr_item = NULL;
	request->ways = request->domain->ways;
	request->from_queues = false;
	request->source = MLXK_NO_PORT;
	memset(request->ip_items, 0, sizeof(request->ip_items));
	for (; !err && parser.item->type != RTE_FLOW_ITEM_TYPE_END; parser.item++)
		if (parser.item->type != RTE_FLOW_ITEM_TYPE_VOID)
			err = parse_item(&parser);
	/* Open vSwitch relies on this. The stock PMD's templates imply no source. */
	if (request->attr->transfer && !parser.has_port && !request->origin)
		set_source(request, request->port);
	/* The stock PMD ranks a rule by its last item, whatever fields that names. */
	request->rank = parser.before & (START | ETH | VLAN) ? MLXK_RANK_L2 :
			parser.before & (IP | FRAGMENT)	     ? MLXK_RANK_L3 :
							       MLXK_RANK_L4;
	request->tunnel = parser.side == MLXK_INNER;
	return err;
}

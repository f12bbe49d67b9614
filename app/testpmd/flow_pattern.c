/* SPDX-License-Identifier: BSD-3-Clause */
/* The pattern of a flow rule: one table row for each item, and one for each of its fields. */
#include <arpa/inet.h>

#include "app/testpmd/flow.h"

#define MAX_ITEMS 32
#define MAX_FIELD_BYTES 16

enum notation {
	NUMBER,
	MAC,
	IPV4,
	IPV6,
};

/* `width` bits, which end `shift` bits before the end of a big-endian member. */
struct field {
	const char *name;
	enum notation notation;
	unsigned int offset;
	unsigned int size;
	unsigned int shift;
	unsigned int width;
};

union any_item {
	struct rte_flow_item_eth eth;
	struct rte_flow_item_vlan vlan;
	struct rte_flow_item_ipv4 ipv4;
	struct rte_flow_item_ipv6 ipv6;
	struct rte_flow_item_tcp tcp;
	struct rte_flow_item_udp udp;
	struct rte_flow_item_icmp icmp;
	struct rte_flow_item_icmp6 icmp6;
	struct rte_flow_item_vxlan vxlan;
	struct rte_flow_item_gre gre;
	struct rte_flow_item_geneve geneve;
	rte_be32_t gre_key;
};

#define SIZE_OF(member) RTE_SIZEOF_FIELD(union any_item, member)
#define BITS(member, shift, width) \
	NUMBER, offsetof(union any_item, member), SIZE_OF(member), shift, width
#define WHOLE(notation, member) \
	notation, offsetof(union any_item, member), SIZE_OF(member), 0, SIZE_OF(member) * CHAR_BIT
/* A bit-field has no offsetof. These follow the item's header, from a byte's lowest bit. */
#define FLAG(item, bit) NUMBER, SIZE_OF(item.hdr), 1, bit, 1
#define MAX_FIELDS 8

static const struct item {
	const char *name;
	enum rte_flow_item_type type;
	struct field fields[MAX_FIELDS];
} known_items[] = {
	{ "void", RTE_FLOW_ITEM_TYPE_VOID, { { 0 } } },
	{ "eth",
	  RTE_FLOW_ITEM_TYPE_ETH,
	  { { "dst", WHOLE(MAC, eth.hdr.dst_addr) },
	    { "src", WHOLE(MAC, eth.hdr.src_addr) },
	    { "type", WHOLE(NUMBER, eth.hdr.ether_type) },
	    { "has_vlan", FLAG(eth, 0) } } },
	{ "vlan",
	  RTE_FLOW_ITEM_TYPE_VLAN,
	  { { "tci", WHOLE(NUMBER, vlan.hdr.vlan_tci) },
	    { "pcp", BITS(vlan.hdr.vlan_tci, 13, 3) },
	    { "dei", BITS(vlan.hdr.vlan_tci, 12, 1) },
	    { "vid", BITS(vlan.hdr.vlan_tci, 0, 12) },
	    { "inner_type", WHOLE(NUMBER, vlan.hdr.eth_proto) },
	    { "has_more_vlan", FLAG(vlan, 0) } } },
	{ "ipv4",
	  RTE_FLOW_ITEM_TYPE_IPV4,
	  { { "version_ihl", WHOLE(NUMBER, ipv4.hdr.version_ihl) },
	    { "tos", WHOLE(NUMBER, ipv4.hdr.type_of_service) },
	    { "packet_id", WHOLE(NUMBER, ipv4.hdr.packet_id) },
	    { "fragment_offset", WHOLE(NUMBER, ipv4.hdr.fragment_offset) },
	    { "ttl", WHOLE(NUMBER, ipv4.hdr.time_to_live) },
	    { "proto", WHOLE(NUMBER, ipv4.hdr.next_proto_id) },
	    { "src", WHOLE(IPV4, ipv4.hdr.src_addr) },
	    { "dst", WHOLE(IPV4, ipv4.hdr.dst_addr) } } },
	{ "ipv6",
	  RTE_FLOW_ITEM_TYPE_IPV6,
	  { { "tc", BITS(ipv6.hdr.vtc_flow, 20, 8) },
	    { "flow", BITS(ipv6.hdr.vtc_flow, 0, 20) },
	    { "proto", WHOLE(NUMBER, ipv6.hdr.proto) },
	    { "hop", WHOLE(NUMBER, ipv6.hdr.hop_limits) },
	    { "src", WHOLE(IPV6, ipv6.hdr.src_addr) },
	    { "dst", WHOLE(IPV6, ipv6.hdr.dst_addr) },
	    { "has_frag_ext", FLAG(ipv6, 2) } } },
	{ "tcp",
	  RTE_FLOW_ITEM_TYPE_TCP,
	  { { "src", WHOLE(NUMBER, tcp.hdr.src_port) },
	    { "dst", WHOLE(NUMBER, tcp.hdr.dst_port) },
	    { "flags", WHOLE(NUMBER, tcp.hdr.tcp_flags) } } },
	{ "udp",
	  RTE_FLOW_ITEM_TYPE_UDP,
	  { { "src", WHOLE(NUMBER, udp.hdr.src_port) },
	    { "dst", WHOLE(NUMBER, udp.hdr.dst_port) } } },
	{ "icmp",
	  RTE_FLOW_ITEM_TYPE_ICMP,
	  { { "type", WHOLE(NUMBER, icmp.hdr.icmp_type) },
	    { "code", WHOLE(NUMBER, icmp.hdr.icmp_code) },
	    { "ident", WHOLE(NUMBER, icmp.hdr.icmp_ident) },
	    { "seq", WHOLE(NUMBER, icmp.hdr.icmp_seq_nb) } } },
	{ "icmp6",
	  RTE_FLOW_ITEM_TYPE_ICMP6,
	  { { "type", WHOLE(NUMBER, icmp6.type) }, { "code", WHOLE(NUMBER, icmp6.code) } } },
	{ "vxlan", RTE_FLOW_ITEM_TYPE_VXLAN, { { "vni", BITS(vxlan.hdr.vx_vni, 8, 24) } } },
	{ "gre",
	  RTE_FLOW_ITEM_TYPE_GRE,
	  { { "protocol", WHOLE(NUMBER, gre.protocol) },
	    { "c_rsvd0_ver", WHOLE(NUMBER, gre.c_rsvd0_ver) },
	    { "c_bit", BITS(gre.c_rsvd0_ver, 15, 1) },
	    { "k_bit", BITS(gre.c_rsvd0_ver, 13, 1) },
	    { "s_bit", BITS(gre.c_rsvd0_ver, 12, 1) } } },
	{ "gre_key", RTE_FLOW_ITEM_TYPE_GRE_KEY, { { "value", WHOLE(NUMBER, gre_key) } } },
	{ "geneve",
	  RTE_FLOW_ITEM_TYPE_GENEVE,
	  { { "vni", WHOLE(NUMBER, geneve.vni) },
	    { "protocol", WHOLE(NUMBER, geneve.protocol) },
	    { "optlen", BITS(geneve.ver_opt_len_o_c_rsvd0, 8, 6) } } },
};

struct item_values {
	union any_item spec, last, mask;
};

/* Copies the field's bits from the end of the big-endian `value`, and touches no others. */
static void store(const struct field *field, union any_item *item, const uint8_t *value)
{
	uint8_t *member = (uint8_t *)item + field->offset;

	for (unsigned int from = 0; from < field->width; from++) {
		unsigned int bit =
			value[MAX_FIELD_BYTES - 1 - from / CHAR_BIT] >> from % CHAR_BIT & 1;
		unsigned int to = from + field->shift;
		uint8_t *byte = &member[field->size - 1 - to / CHAR_BIT];

		*byte = (*byte & ~(1U << to % CHAR_BIT)) | bit << to % CHAR_BIT;
	}
}

static void store_prefix(const struct field *field, union any_item *mask, unsigned int length)
{
	uint8_t value[MAX_FIELD_BYTES] = { 0 };

	for (unsigned int bit = field->width - length; bit < field->width; bit++)
		value[MAX_FIELD_BYTES - 1 - bit / CHAR_BIT] |= 1U << bit % CHAR_BIT;
	store(field, mask, value);
}

static bool parse_value(struct parser *parser, const struct field *field, union any_item *item)
{
	uint8_t value[MAX_FIELD_BYTES] = { 0 };
	void *address = value + MAX_FIELD_BYTES - field->size;
	const char *word = parser_peek(parser);
	uint64_t number = 0;
	bool good;

	if (field->notation == MAC)
		good = parser_accept(parser, rte_ether_unformat_addr(word, address) == 0,
				     "<MAC address>");
	else if (field->notation == IPV6)
		good = parser_accept(parser, inet_pton(AF_INET6, word, address) == 1,
				     "<IPv6 address>");
	else /* An IPv4 address may also be one number, as masks often are. */
		good = (field->notation == IPV4 &&
			parser_accept(parser, inet_pton(AF_INET, word, address) == 1,
				      "<IPv4 address>")) ||
		       parser_number(parser, 0, RTE_BIT64(field->width) - 1, &number);
	for (int i = MAX_FIELD_BYTES - 1; number; i--, number >>= CHAR_BIT)
		value[i] = number;
	if (good)
		store(field, item, value);
	return good;
}

/* With `spec` alone the mask stays null, and the item's default mask applies. */
static bool parse_condition(struct parser *parser, const struct field *field,
			    struct rte_flow_item *item, struct item_values *values)
{
	uint64_t length;

	if (parser_keyword(parser, "is")) {
		item->spec = &values->spec;
		item->mask = &values->mask;
		store_prefix(field, &values->mask, field->width);
		return parse_value(parser, field, &values->spec);
	}
	if (parser_keyword(parser, "spec")) {
		item->spec = &values->spec;
		return parse_value(parser, field, &values->spec);
	}
	if (parser_keyword(parser, "last")) {
		item->last = &values->last;
		return parse_value(parser, field, &values->last);
	}
	item->mask = &values->mask;
	if (parser_keyword(parser, "mask"))
		return parse_value(parser, field, &values->mask);
	if (!parser_keyword(parser, "prefix") || !parser_number(parser, 0, field->width, &length))
		return false;
	store_prefix(field, &values->mask, length);
	return true;
}

static const struct field *parse_field_name(struct parser *parser, const struct item *known)
{
	for (unsigned int i = 0; i < MAX_FIELDS && known->fields[i].name; i++)
		if (parser_keyword(parser, known->fields[i].name))
			return &known->fields[i];
	return NULL;
}

static bool parse_item(struct parser *parser, struct rte_flow_item *item,
		       struct item_values *values)
{
	for (const struct item *known = known_items; known < known_items + RTE_DIM(known_items);
	     known++) {
		const struct field *field;

		if (!parser_keyword(parser, known->name))
			continue;
		*item = (struct rte_flow_item){ .type = known->type };
		memset(values, 0, sizeof(*values));
		while ((field = parse_field_name(parser, known)))
			if (!parse_condition(parser, field, item, values))
				return false;
		return parser_keyword(parser, "/");
	}
	return false;
}

bool flow_parse_pattern(struct parser *parser, const struct rte_flow_item **items)
{
	static struct rte_flow_item list[MAX_ITEMS + 1];
	static struct item_values values[MAX_ITEMS];
	unsigned int count;

	for (count = 0; !parser_keyword(parser, "end"); count++)
		if (count == MAX_ITEMS || !parse_item(parser, &list[count], &values[count]))
			return false;
	list[count] = (struct rte_flow_item){ .type = RTE_FLOW_ITEM_TYPE_END };
	*items = list;
	return true;
}

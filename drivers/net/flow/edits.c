/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Parses the actions that add and remove headers. The adapter changes a frame in one fixed order
 * (rdma-core's dr_action.c), so actions that would give another frame in that order are refused.
 */

#include <netinet/in.h>

#include "drivers/net/flow/flow.h"

#define STAGE(name) RTE_BIT32(MLXK_##name)
#define POPS (STAGE(POP) | STAGE(SECOND_POP))
#define PUSHES (STAGE(PUSH) | STAGE(SECOND_PUSH))
/* raw_decap and raw_encap are told apart by size: a tunnel takes Ethernet and IPv4 at least. */
#define TUNNEL_BYTES (RTE_ETHER_HDR_LEN + sizeof(struct rte_ipv4_hdr))
#define PCP_SHIFT 13
#define DEFAULT_TTL 64
#define DEFAULT_HOP_LIMIT 255
#define VXLAN_FLAGS 0x08
#define VXLAN_GPE_FLAGS 0x0c

/* Takes a stage, unless one of `too_late` has come before. */
static int add(struct mlxk_request *request, const struct rte_flow_action *given,
	       enum mlxk_stage stage, unsigned int too_late, enum mlxk_glue_dr_action_type type)
{
	struct mlxk_edit_spec *spec = &request->edits[stage];

	if (request->stages & (too_late | RTE_BIT32(stage)))
		return mlxk_refuse_action(request, given, ENOTSUP,
					  "a rule changes a frame in this order: a decap, two VLAN "
					  "pops, rewrites, two VLAN pushes, an encap");
	request->stages |= RTE_BIT32(stage);
	memset(spec, 0, offsetof(struct mlxk_edit_spec, data));
	spec->type = type;
	spec->domain_type = request->domain->type;
	return 0;
}

static int add_decap(struct mlxk_request *request, const struct rte_flow_action *given,
		     const struct rte_flow_action_raw_encap *ethernet)
{
	const struct mlxk_port *port = request->port;
	int err;

	if (request->ways != MLXK_FROM_WIRE)
		return mlxk_refuse_action(
			request, given, ENOTSUP,
			"an egress rule cannot decap, nor a transfer rule unless its source is the uplink");
	if (port->caps.eth.decap_loses_fcs && !port->args.decap)
		return mlxk_refuse_action(request, given, ENOTSUP, "decap_en=0 forbids a decap");
	if (ethernet && ethernet->size != RTE_ETHER_HDR_LEN &&
	    ethernet->size != RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN)
		return mlxk_refuse_action(request, given, ENOTSUP,
					  "the Ethernet header after a decap has 14 or 18 bytes");
	err = add(request, given, MLXK_DECAP, UINT_MAX,
		  ethernet ? MLXK_GLUE_DR_L3_DECAP : MLXK_GLUE_DR_L2_DECAP);
	if (!err && ethernet) {
		request->edits[MLXK_DECAP].bytes = ethernet->size;
		memcpy(request->edits[MLXK_DECAP].data, ethernet->data, ethernet->size);
	}
	return err;
}

static uint16_t read16(const uint8_t *at)
{
	return at[0] << 8 | at[1];
}

/* No adapter computes a tunnel's UDP checksum, and 0 says that there is none. */
static void clear_udp_checksum(uint8_t *header, size_t bytes)
{
	size_t at = RTE_ETHER_HDR_LEN;
	uint16_t type = read16(header + at - 2);
	uint8_t protocol = 0;

	for (; (type == RTE_ETHER_TYPE_VLAN || type == RTE_ETHER_TYPE_QINQ) &&
	       at + RTE_VLAN_HLEN <= bytes;
	     at += RTE_VLAN_HLEN)
		type = read16(header + at + 2);
	if (at + sizeof(struct rte_ipv4_hdr) > bytes)
		return;
	if (type == RTE_ETHER_TYPE_IPV4) {
		protocol = header[at + offsetof(struct rte_ipv4_hdr, next_proto_id)];
		at += (size_t)(header[at] & RTE_IPV4_HDR_IHL_MASK) * RTE_IPV4_IHL_MULTIPLIER;
	} else if (type == RTE_ETHER_TYPE_IPV6) {
		protocol = header[at + offsetof(struct rte_ipv6_hdr, proto)];
		at += sizeof(struct rte_ipv6_hdr);
	}
	if (protocol == IPPROTO_UDP && at + sizeof(struct rte_udp_hdr) <= bytes)
		memset(header + at + offsetof(struct rte_udp_hdr, dgram_cksum), 0, 2);
}

static int add_encap(struct mlxk_request *request, const struct rte_flow_action *given,
		     const uint8_t *header, size_t bytes, enum mlxk_glue_dr_action_type type)
{
	struct mlxk_edit_spec *spec = &request->edits[MLXK_ENCAP];
	const struct mlxk_dev_flow_caps *caps = &request->port->caps.flow;
	const size_t limit = request->domain->type == MLXK_GLUE_FDB ? caps->max_fdb_encap_bytes :
								      caps->max_encap_bytes;
	int err;

	if (request->domain->type == MLXK_GLUE_NIC_RX)
		return mlxk_refuse_action(request, given, ENOTSUP, "an ingress rule cannot encap");
	if (request->ways & MLXK_FROM_WIRE && !caps->vlan_both_ways && !request->domain->no_dr)
		return mlxk_refuse_action(request, given, ENOTSUP,
					  "a ConnectX-5 cannot encap the uplink's frames");
	/* An STE counts them in pairs. Without software steering, the rule is refused for that. */
	if (bytes < TUNNEL_BYTES || bytes % 2 || bytes > MLXK_MAX_EDIT_BYTES ||
	    (bytes > limit && !request->domain->no_dr))
		return mlxk_refuse_action(
			request, given, ENOTSUP,
			"a tunnel's headers take an even number of bytes, from 34 "
			"to the adapter's limit, usually 128");
	err = add(request, given, MLXK_ENCAP, 0, type);
	if (err)
		return err;
	spec->bytes = bytes;
	clear_udp_checksum(memcpy(spec->data, header, bytes), bytes);
	return 0;
}

enum layer {
	NOTHING,
	L2,
	L3,
	UDP,
	TUNNEL,
};

/* Where a header names the next, and how it is named. The defaults are the stock driver's. */
/* clang-format off */
static const struct header {
	uint8_t bytes;
	enum layer follows, layer;
	uint8_t next_at;
	uint16_t number;
	uint8_t first_byte;
	uint8_t ttl_at, ttl;
} headers[] = {
	[RTE_FLOW_ITEM_TYPE_ETH] = { 14, NOTHING, L2, .next_at = 12 },
	[RTE_FLOW_ITEM_TYPE_VLAN] = { 4, L2, L2, 2, .number = RTE_ETHER_TYPE_VLAN },
	[RTE_FLOW_ITEM_TYPE_IPV4] = { 20, L2, L3, 9, RTE_ETHER_TYPE_IPV4, RTE_IPV4_VHL_DEF, 8, DEFAULT_TTL },
	[RTE_FLOW_ITEM_TYPE_IPV6] = { 40, L2, L3, 6, RTE_ETHER_TYPE_IPV6, 0x60, 7, DEFAULT_HOP_LIMIT },
	[RTE_FLOW_ITEM_TYPE_UDP] = { 8, L3, UDP, 2, .number = IPPROTO_UDP },
	[RTE_FLOW_ITEM_TYPE_VXLAN] = { 8, UDP, TUNNEL, .number = RTE_VXLAN_DEFAULT_PORT, VXLAN_FLAGS },
	[RTE_FLOW_ITEM_TYPE_VXLAN_GPE] = { 8, UDP, TUNNEL, .number = RTE_VXLAN_GPE_DEFAULT_PORT, VXLAN_GPE_FLAGS },
	[RTE_FLOW_ITEM_TYPE_GRE] = { 4, L3, TUNNEL, .number = IPPROTO_GRE },
	[RTE_FLOW_ITEM_TYPE_NVGRE] = { 8, L3, TUNNEL, .number = IPPROTO_GRE, 0x20 },
};
/* clang-format on */

static void fill_zero(uint8_t *at, size_t bytes, uint16_t value)
{
	if (at[0] || at[bytes - 1])
		return;
	at[0] = value >> 8;
	at[bytes - 1] = value;
}

/* vxlan_encap and nvgre_encap: the headers are the specs of items, and zeros get defaults. */
static int parse_encap_items(struct mlxk_request *request, const struct rte_flow_action *given)
{
	const struct rte_flow_action_vxlan_encap *conf = given->conf;
	const struct rte_flow_item *item = conf->definition;
	uint8_t data[MLXK_MAX_EDIT_BYTES] = { 0 }, *next = NULL;
	enum layer before = NOTHING;
	size_t at = 0;

	for (; item && item->type != RTE_FLOW_ITEM_TYPE_END; item++) {
		const struct header *header =
			&headers[(unsigned int)item->type < RTE_DIM(headers) ? item->type : 0];

		if (item->type == RTE_FLOW_ITEM_TYPE_VOID)
			continue;
		if (!header->bytes || header->follows != before ||
		    at + header->bytes > sizeof(data))
			break;
		if (item->spec)
			memcpy(data + at, item->spec, header->bytes);
		if (next)
			fill_zero(next, before == L3 ? 1 : 2, header->number);
		fill_zero(data + at, 1, header->first_byte);
		fill_zero(data + at + header->ttl_at, 1, header->ttl);
		if (header->number == IPPROTO_GRE)
			fill_zero(data + at + 2, 2, RTE_ETHER_TYPE_TEB);
		next = data + at + header->next_at;
		at += header->bytes;
		before = header->layer;
	}
	if (before != TUNNEL || item->type != RTE_FLOW_ITEM_TYPE_END)
		return mlxk_refuse_action(request, given, EINVAL,
					  "an encap is defined by eth, any vlan, ipv4 or ipv6, and "
					  "then udp and vxlan, or nvgre");
	return add_encap(request, given, data, at, MLXK_GLUE_DR_L2_ENCAP);
}

/* With a raw_encap next, a small raw_decap makes an L3 encap, and a small raw_encap an L3 decap. */
static int parse_raw_decap(struct mlxk_request *request, const struct rte_flow_action **at)
{
	const struct rte_flow_action *given = *at, *next = given + 1;
	const struct rte_flow_action_raw_decap *decap = given->conf;
	const size_t bytes = decap ? decap->size : 0;
	const struct rte_flow_action_raw_encap *encap;

	while (next->type == RTE_FLOW_ACTION_TYPE_VOID)
		next++;
	encap = next->type == RTE_FLOW_ACTION_TYPE_RAW_ENCAP ? next->conf : NULL;
	if (encap && encap->data && (bytes < TUNNEL_BYTES) != (encap->size < TUNNEL_BYTES)) {
		*at = next;
		return bytes < TUNNEL_BYTES ? add_encap(request, next, encap->data, encap->size,
							MLXK_GLUE_DR_L3_ENCAP) :
					      add_decap(request, given, encap);
	}
	if (bytes && bytes < TUNNEL_BYTES)
		return mlxk_refuse_action(
			request, given, ENOTSUP,
			"an Ethernet header can be removed only for the raw_encap "
			"of a tunnel, which must come next");
	return add_decap(request, given, NULL);
}

static int check_vlan_way(const struct mlxk_request *request, const struct rte_flow_action *given,
			  enum mlxk_ways usual)
{
	if (request->ways == usual || request->port->caps.flow.vlan_both_ways ||
	    request->domain->no_dr)
		return 0;
	return mlxk_refuse_action(
		request, given, ENOTSUP,
		"a ConnectX-5 pops a VLAN tag only from the wire's frames, and pushes only onto others");
}

/* The adapter removes four bytes, whatever they are. */
static int parse_pop(struct mlxk_request *request, const struct rte_flow_action *given)
{
	const unsigned int too_late =
		PUSHES | STAGE(ENCAP) | (mlxk_rewrites_vlan(request) ? STAGE(REWRITE) : 0);

	if (!mlxk_edit_tags(request))
		return mlxk_refuse_action(request, given, ENOTSUP,
					  "the pattern must name each VLAN tag that is popped");
	return check_vlan_way(request, given, MLXK_FROM_WIRE) ?:
		       add(request, given, request->stages & POPS ? MLXK_SECOND_POP : MLXK_POP,
			   too_late, MLXK_GLUE_DR_POP_VLAN);
}

/* Changes bits of the last tag that is pushed. */
static void set_pushed(struct mlxk_request *request, uint32_t value, uint32_t mask)
{
	uint8_t *tag =
		request->edits[request->stages & STAGE(SECOND_PUSH) ? MLXK_SECOND_PUSH : MLXK_PUSH]
			.data;

	mlxk_bits_set(tag, 0, 32, (mlxk_bits_get(tag, 0, 32) & ~mask) | (value & mask));
}

/* As with the stock driver, the new tag starts with the VID and PCP that the pattern has. */
static int parse_push(struct mlxk_request *request, const struct rte_flow_action *given)
{
	const struct rte_flow_action_of_push_vlan *conf = given->conf;
	const enum mlxk_stage stage = request->stages & PUSHES ? MLXK_SECOND_PUSH : MLXK_PUSH;
	const uint32_t type = rte_be_to_cpu_16(conf->ethertype);
	const struct mlxk_match *match = &request->match;
	int err;

	if (type != RTE_ETHER_TYPE_VLAN && type != RTE_ETHER_TYPE_QINQ)
		return mlxk_refuse_action(request, given, EINVAL,
					  "a tag's type is 0x8100 or 0x88a8");
	if (request->stages & POPS && request->ways != MLXK_FROM_FUNCTION)
		return mlxk_refuse_action(
			request, given, ENOTSUP,
			"a rule on the wire's frames cannot both pop and push; jump between them");
	err = check_vlan_way(request, given, MLXK_FROM_FUNCTION) ?:
		      add(request, given, stage, STAGE(ENCAP), MLXK_GLUE_DR_PUSH_VLAN);
	if (err)
		return err;
	request->edits[stage].bytes = RTE_VLAN_HLEN;
	memset(request->edits[stage].data, 0, RTE_VLAN_HLEN);
	set_pushed(request, type << 16, UINT32_MAX);
	if (mlxk_match_mask(match, MLXK_HEADERS(first_vid)) == RTE_ETHER_MAX_VLAN_ID)
		set_pushed(request, mlxk_match_value(match, MLXK_HEADERS(first_vid)),
			   RTE_ETHER_MAX_VLAN_ID);
	if (mlxk_match_mask(match, MLXK_HEADERS(first_prio)) == 7)
		set_pushed(request, mlxk_match_value(match, MLXK_HEADERS(first_prio)) << PCP_SHIFT,
			   7 << PCP_SHIFT);
	return 0;
}

static int parse_tci(struct mlxk_request *request, const struct rte_flow_action *given)
{
	const bool is_vid = given->type == RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_VID;
	const struct rte_flow_action_of_set_vlan_vid *vid = given->conf;
	const struct rte_flow_action_of_set_vlan_pcp *pcp = given->conf;

	if (is_vid ? rte_be_to_cpu_16(vid->vlan_vid) > RTE_ETHER_MAX_VLAN_ID : pcp->vlan_pcp > 7)
		return mlxk_refuse_action(request, given, EINVAL, "a VID has 12 bits, and a PCP 3");
	if (is_vid && !(request->stages & PUSHES))
		return mlxk_rewrite_parse(request, given);
	if (!(request->stages & PUSHES) || request->stages & STAGE(ENCAP))
		return mlxk_refuse_action(
			request, given, ENOTSUP,
			"this must follow of_push_vlan, and come before an encap");
	if (is_vid)
		set_pushed(request, rte_be_to_cpu_16(vid->vlan_vid), RTE_ETHER_MAX_VLAN_ID);
	else
		set_pushed(request, pcp->vlan_pcp << PCP_SHIFT, 7 << PCP_SHIFT);
	return 0;
}

int mlxk_edit_parse(struct mlxk_request *request, const struct rte_flow_action **at)
{
	const struct rte_flow_action *given = *at;
	const struct rte_flow_action_raw_encap *raw = given->conf;

	request->dr_action = request->dr_action ?: given;
	switch (given->type) {
	case RTE_FLOW_ACTION_TYPE_VXLAN_DECAP:
		if (!request->vxlan)
			return mlxk_refuse_action(request, given, ENOTSUP,
						  "vxlan_decap needs vxlan in the pattern");
		return add_decap(request, given, NULL);
	case RTE_FLOW_ACTION_TYPE_NVGRE_DECAP:
		return add_decap(request, given, NULL);
	case RTE_FLOW_ACTION_TYPE_RAW_DECAP:
		return parse_raw_decap(request, at);
	case RTE_FLOW_ACTION_TYPE_OF_POP_VLAN:
		return parse_pop(request, given);
	case RTE_FLOW_ACTION_TYPE_OF_PUSH_VLAN:
		if (given->conf)
			return parse_push(request, given);
		break;
	case RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_VID:
	case RTE_FLOW_ACTION_TYPE_OF_SET_VLAN_PCP:
		if (given->conf)
			return parse_tci(request, given);
		break;
	case RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP:
	case RTE_FLOW_ACTION_TYPE_NVGRE_ENCAP:
		if (given->conf)
			return parse_encap_items(request, given);
		break;
	case RTE_FLOW_ACTION_TYPE_RAW_ENCAP:
		if (raw && raw->data)
			return add_encap(request, given, raw->data, raw->size,
					 MLXK_GLUE_DR_L2_ENCAP);
		break;
	default:
		return mlxk_rewrite_parse(request, given);
	}
	return mlxk_refuse_action(request, given, EINVAL, "this action needs a configuration");
}

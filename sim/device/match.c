/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds a frame's fte_match_param, and checks a mask against the card's capabilities. */
#include <netinet/in.h>

#include "sim/device/layout.h"
#include "sim/device/steering.h"

#define BLOCK_BYTES 64
#define ICMP_BYTES 8
#define TCP_FLAGS_MASK 0x1ff
#define GENEVE_OAM 0x80
#define ESP_BYTES 8
#define ESP_UDP_PORT 4500

#define HEADER(field, value) MLXK_SET(fte_match_set_lyr_2_4, block, field, value)
#define MISC(field, value) MLXK_SET(fte_match_set_misc, block, field, value)
#define MISC2(field, value) MLXK_SET(fte_match_set_misc2, block, field, value)
#define MISC3(field, value) MLXK_SET(fte_match_set_misc3, block, field, value)

static void fill_l2(uint8_t *block, const uint8_t *frame, const struct sim_headers *headers)
{
	const uint8_t *ethernet = frame + headers->l2;

	HEADER(ethertype, headers->ethertype);
	if (headers->l2 == headers->l3)
		return;
	memcpy(MLXK_ADDR(fte_match_set_lyr_2_4, block, dmac_47_16), ethernet, SIM_MAC_SIZE);
	memcpy(MLXK_ADDR(fte_match_set_lyr_2_4, block, smac_47_16), ethernet + SIM_MAC_SIZE,
	       SIM_MAC_SIZE);
	if (headers->vlans) {
		bool customer = sim_get16(ethernet + SIM_ETHERTYPE_AT) == SIM_ETHERTYPE_CVLAN;

		HEADER(cvlan_tag, customer);
		HEADER(svlan_tag, !customer);
		/* first_prio, first_cfi and first_vid have the layout of the TCI. */
		memcpy(MLXK_ADDR(fte_match_set_lyr_2_4, block, first_prio),
		       ethernet + SIM_ETHERNET_BYTES, 2);
	}
}

static void fill_l3(uint8_t *block, const uint8_t *frame, const struct sim_headers *headers)
{
	const uint8_t *ip = frame + headers->l3;
	const uint8_t *addresses = sim_addresses(frame, headers);
	bool v4 = headers->ip_version == 4;
	uint8_t class = v4 ? ip[1] : sim_get16(ip) >> 4;
	uint8_t *source = MLXK_ADDR(fte_match_set_lyr_2_4, block, src_ipv4_src_ipv6);
	uint8_t *destination = MLXK_ADDR(fte_match_set_lyr_2_4, block, dst_ipv4_dst_ipv6);

	HEADER(ip_version, headers->ip_version);
	HEADER(ip_protocol, headers->protocol);
	HEADER(ip_dscp, class >> 2);
	HEADER(ip_ecn, class);
	HEADER(frag, headers->fragment);
	HEADER(ttl_hoplimit, ip[v4 ? SIM_IPV4_TTL_AT : SIM_IPV6_HOPS_AT]);
	if (v4) {
		HEADER(ipv4_ihl, ip[0]);
		memcpy(source + 12, addresses, 4);
		memcpy(destination + 12, addresses + 4, 4);
	} else {
		memcpy(source, addresses, 16);
		memcpy(destination, addresses + 16, 16);
	}
}

static void fill_headers(uint8_t *block, const uint8_t *frame, const struct sim_headers *headers)
{
	const uint8_t *l4 = frame + headers->l4;

	fill_l2(block, frame, headers);
	if (headers->ip_version)
		fill_l3(block, frame, headers);
	if (!headers->payload)
		return;
	if (headers->protocol == IPPROTO_UDP) {
		HEADER(udp_sport, sim_get16(l4));
		HEADER(udp_dport, sim_get16(l4 + 2));
	} else {
		HEADER(tcp_sport, sim_get16(l4));
		HEADER(tcp_dport, sim_get16(l4 + 2));
		HEADER(tcp_flags, sim_get16(l4 + SIM_TCP_FLAGS_AT - 1) & TCP_FLAGS_MASK);
	}
}

static void fill_tunnel(uint8_t *block, const struct sim_packet *packet)
{
	const uint8_t *header = packet->data + packet->tunnel_at;

	if (packet->tunnel == SIM_TUNNEL_VXLAN) {
		MISC(vxlan_vni, sim_get32(header + 4) >> 8);
	} else if (packet->tunnel == SIM_TUNNEL_GENEVE) {
		MISC(geneve_opt_len, header[0]);
		MISC(geneve_oam, !!(header[1] & GENEVE_OAM));
		MISC(geneve_protocol_type, sim_get16(header + 2));
		MISC(geneve_vni, sim_get32(header + 4) >> 8);
	} else if (packet->tunnel == SIM_TUNNEL_GRE) {
		MISC(gre_c_present, !!(header[0] & SIM_GRE_CHECKSUM));
		MISC(gre_k_present, !!(header[0] & SIM_GRE_KEY));
		MISC(gre_s_present, !!(header[0] & SIM_GRE_SEQUENCE));
		MISC(gre_protocol, sim_get16(header + 2));
		if (header[0] & SIM_GRE_KEY)
			MISC(gre_key, sim_get32(header + (header[0] & SIM_GRE_CHECKSUM ? 8 : 4)));
	}
}

/* ESP follows the IP header or, behind a NAT, UDP (RFC 3948). */
static uint32_t spi_of(const uint8_t *frame, const struct sim_headers *headers)
{
	if (headers->protocol == IPPROTO_ESP && sim_has_l4_bytes(headers, ESP_BYTES))
		return sim_get32(frame + headers->l4);
	if (headers->protocol == IPPROTO_UDP && headers->payload &&
	    headers->payload + ESP_BYTES <= headers->end &&
	    sim_get16(frame + headers->l4 + 2) == ESP_UDP_PORT)
		return sim_get32(frame + headers->payload);
	return 0;
}

/* The misc block's fields that exist for both the outer and the inner headers. */
#define FILL_MISC_LEVEL(level)                                                                     \
	do {                                                                                       \
		const struct sim_headers *headers = &packet->level;                                \
                                                                                                   \
		if (headers->vlans > 1) {                                                          \
			const uint8_t *tag =                                                       \
				packet->data + headers->l2 + SIM_ETHERTYPE_AT + SIM_VLAN_BYTES;    \
                                                                                                   \
			MISC(level##_second_cvlan_tag, sim_get16(tag) == SIM_ETHERTYPE_CVLAN);     \
			MISC(level##_second_svlan_tag, sim_get16(tag) == SIM_ETHERTYPE_SVLAN);     \
			memcpy(MLXK_ADDR(fte_match_set_misc, block, level##_second_prio), tag + 2, \
			       2);                                                                 \
		}                                                                                  \
		if (headers->ip_version == 6)                                                      \
			MISC(level##_ipv6_flow_label, sim_get32(packet->data + headers->l3));      \
		MISC(level##_esp_spi, spi_of(packet->data, headers));                              \
	} while (0)

static void fill_misc(uint8_t *block, const struct sim_packet *packet)
{
	FILL_MISC_LEVEL(outer);
	FILL_MISC_LEVEL(inner);
	MISC(source_sqn, packet->source_sqn);
	if (packet->source)
		MISC(source_port, packet->source->vport);
	if (packet->tunnel)
		fill_tunnel(block, packet);
}

/* There is one set of ICMP fields, for the innermost packet. */
static void fill_icmp(uint8_t *block, const struct sim_packet *packet)
{
	const struct sim_headers *headers = packet->tunnel ? &packet->inner : &packet->outer;
	const uint8_t *icmp = packet->data + headers->l4;

	if (!sim_has_l4_bytes(headers, ICMP_BYTES))
		return;
	if (headers->ip_version == 4 && headers->protocol == IPPROTO_ICMP) {
		MISC3(icmp_type, icmp[0]);
		MISC3(icmp_code, icmp[1]);
		MISC3(icmp_header_data, sim_get32(icmp + 4));
	} else if (headers->ip_version == 6 && headers->protocol == IPPROTO_ICMPV6) {
		MISC3(icmpv6_type, icmp[0]);
		MISC3(icmpv6_code, icmp[1]);
		MISC3(icmpv6_header_data, sim_get32(icmp + 4));
	}
}

static void fill_misc3(uint8_t *block, const struct sim_packet *packet)
{
	const uint8_t *header = packet->data + packet->tunnel_at;

	fill_icmp(block, packet);
	if (packet->tunnel == SIM_TUNNEL_VXLAN_GPE) {
		MISC3(outer_vxlan_gpe_flags, header[0]);
		MISC3(outer_vxlan_gpe_next_protocol, header[3]);
		MISC3(outer_vxlan_gpe_vni, sim_get32(header + 4) >> 8);
	} else if (packet->tunnel == SIM_TUNNEL_GTP) {
		MISC3(gtpu_msg_flags, header[0]);
		MISC3(gtpu_msg_type, header[1]);
		MISC3(gtpu_teid, sim_get32(header + 4));
	}
}

static void fill_misc2(uint8_t *block, const struct sim_packet *packet)
{
	uint8_t *reg_c_0 = MLXK_ADDR(fte_match_set_misc2, block, metadata_reg_c_0);

	if (packet->outer.ethertype == SIM_ETHERTYPE_MPLS &&
	    packet->outer.l3 + SIM_MPLS_BYTES <= packet->length)
		MISC2(outer_first_mpls, sim_get32(packet->data + packet->outer.l3));
	if (packet->mpls_at && packet->tunnel == SIM_TUNNEL_GRE)
		MISC2(outer_first_mpls_over_gre, sim_get32(packet->data + packet->mpls_at));
	else if (packet->mpls_at)
		MISC2(outer_first_mpls_over_udp, sim_get32(packet->data + packet->mpls_at));
	MISC2(metadata_reg_a, packet->registers[SIM_REG_A]);
	for (size_t i = 0; i < SIM_REGISTERS - SIM_REG_C; i++)
		sim_put32(reg_c_0 - i * sizeof(uint32_t), packet->registers[SIM_REG_C + i]);
}

/*
 * GRE's checksum, key and sequence number each have a word, whether the earlier ones are there or
 * not (DPDK: net/mlx5/mlx5_flow_dv.c, flow_dv_translate_item_gre_option).
 */
static void fill_misc5(uint8_t *block, const struct sim_packet *packet)
{
	static const uint8_t options[] = { SIM_GRE_CHECKSUM, SIM_GRE_KEY, SIM_GRE_SEQUENCE };
	uint8_t *words = MLXK_ADDR(fte_match_set_misc5, block, tunnel_header_0);
	const uint8_t *header = packet->data + packet->tunnel_at;

	if (packet->tunnel == SIM_TUNNEL_GRE) {
		memcpy(words, header, 4);
		for (size_t i = 0, at = 4; i < sizeof(options); i++) {
			if (header[0] & options[i]) {
				memcpy(words + 4 * (i + 1), header + at, 4);
				at += 4;
			}
		}
	} else if (packet->tunnel && packet->tunnel != SIM_TUNNEL_IP) {
		memcpy(words, header, 8);
	}
}

void sim_match_value_build(struct sim_match_value *match, unsigned int blocks)
{
	const struct sim_packet *packet = match->packet;

	for (blocks &= ~match->blocks; blocks; blocks &= blocks - 1) {
		size_t number = __builtin_ctz(blocks);
		uint8_t *block =
			memset((uint8_t *)match->words + number * BLOCK_BYTES, 0, BLOCK_BYTES);

		match->blocks |= 1u << number;
		if (1u << number == MLXK_MATCH_OUTER)
			fill_headers(block, packet->data, &packet->outer);
		else if (1u << number == MLXK_MATCH_INNER)
			fill_headers(block, packet->data, &packet->inner);
		else if (1u << number == MLXK_MATCH_MISC)
			fill_misc(block, packet);
		else if (1u << number == MLXK_MATCH_MISC2)
			fill_misc2(block, packet);
		else if (1u << number == MLXK_MATCH_MISC3)
			fill_misc3(block, packet);
		else
			fill_misc5(block, packet);
	}
}

static const char *missing_capability(const struct sim_model *model, const uint8_t *mask,
				      unsigned int blocks)
{
	const uint8_t *outer = MLXK_ADDR(fte_match_param, mask, outer_headers);
	const uint8_t *inner = MLXK_ADDR(fte_match_param, mask, inner_headers);
	const uint8_t *misc = MLXK_ADDR(fte_match_param, mask, misc_parameters);
	const uint8_t *misc2 = MLXK_ADDR(fte_match_param, mask, misc_parameters_2);
	const uint8_t *misc3 = MLXK_ADDR(fte_match_param, mask, misc_parameters_3);

#define USES(field) MLXK_GET(fte_match_set_misc, misc, field)
#define USES2(field) MLXK_GET(fte_match_set_misc2, misc2, field)
#define USES3(field) MLXK_GET(fte_match_set_misc3, misc3, field)
	if (!model->match_ip_version && (MLXK_GET(fte_match_set_lyr_2_4, outer, ip_version) ||
					 MLXK_GET(fte_match_set_lyr_2_4, inner, ip_version)))
		return "ip_version";
	if (!model->flow_edits && blocks & MLXK_MATCH_MISC2)
		return "metadata";
	if (USES(source_port) && !sim_model_manages_switch(model))
		return "a vport";
	if (!model->match_icmp &&
	    (USES3(icmp_type) || USES3(icmp_code) || USES3(icmp_header_data) ||
	     USES3(icmpv6_type) || USES3(icmpv6_code) || USES3(icmpv6_header_data)))
		return "ICMP";
	if (!model->vxlan_gpe && (USES3(outer_vxlan_gpe_vni) || USES3(outer_vxlan_gpe_flags) ||
				  USES3(outer_vxlan_gpe_next_protocol)))
		return "VXLAN-GPE";
	if (!model->gtp && (USES3(gtpu_teid) || USES3(gtpu_msg_type) || USES3(gtpu_msg_flags)))
		return "GTP";
	if (!model->mpls && (USES2(outer_first_mpls_over_gre) || USES2(outer_first_mpls_over_udp)))
		return "MPLS in a tunnel";
	if (!model->match_esp && (USES(outer_esp_spi) || USES(inner_esp_spi)))
		return "ESP";
	if (!model->match_tunnel_header && blocks & MLXK_MATCH_MISC5)
		return "a tunnel header's words";
	if (!model->tunnels && (USES(vxlan_vni) || USES(gre_key) || USES(gre_protocol)))
		return "VXLAN or GRE";
	if (!model->geneve && (USES(geneve_vni) || USES(geneve_oam) || USES(geneve_opt_len) ||
			       USES(geneve_protocol_type)))
		return "Geneve";
#undef USES
#undef USES2
#undef USES3
	return NULL;
}

int sim_mask_check(struct sim_command *command, const uint8_t *mask, unsigned int criteria)
{
	long stray = sim_layout_stray_bit(SIM_LAYOUT_fte_match_param, mask, SIM_MATCH_BYTES);
	struct sim_group group;
	const char *missing;

	if (stray >= 0)
		return sim_bad_parameter(command, "bit %#lx of the mask cannot be matched on",
					 stray);
	sim_group_init(&group, mask);
	missing = missing_capability(&command->adapter->model, mask, group.blocks);
	if (missing)
		return sim_bad_parameter(command, "this card cannot match on %s", missing);
	if (group.blocks & ~criteria)
		return sim_decline_for_rule(
			command, SIM_RULE_MATCH_CRITERIA,
			"the mask uses the blocks %#x, and the card reads only %#x", group.blocks,
			criteria);
	return 0;
}

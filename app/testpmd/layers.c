/* SPDX-License-Identifier: BSD-3-Clause */
/* A header parser for the csum and icmpecho modes. DPDK's own knows neither VXLAN nor Geneve. */
#include "app/testpmd/layers.h"

#include <rte_ether.h>
#include <rte_geneve.h>
#include <rte_gre.h>
#include <rte_tcp.h>
#include <rte_udp.h>
#include <rte_vxlan.h>

#define MAX_VLAN_TAGS 2

void *layers_at(const struct rte_mbuf *packet, uint32_t offset, size_t size)
{
	if (offset + size > packet->data_len)
		return NULL;
	return rte_pktmbuf_mtod_offset(packet, void *, offset);
}

static void parse_ethernet(const struct rte_mbuf *packet, struct layers *layers)
{
	uint32_t type_offset = layers->l3 + offsetof(struct rte_ether_hdr, ether_type);

	for (int tags = 0; tags <= MAX_VLAN_TAGS; tags++) {
		const rte_be16_t *type = layers_at(packet, type_offset, sizeof(*type));

		layers->ether_type = type ? rte_be_to_cpu_16(*type) : 0;
		layers->l3 = type_offset + sizeof(*type);
		if (layers->ether_type != RTE_ETHER_TYPE_VLAN &&
		    layers->ether_type != RTE_ETHER_TYPE_QINQ)
			return;
		type_offset += sizeof(struct rte_vlan_hdr);
	}
}

static void parse_ip(const struct rte_mbuf *packet, struct layers *layers)
{
	struct rte_ipv4_hdr *ipv4 = layers_at(packet, layers->l3, sizeof(*ipv4));
	struct rte_ipv6_hdr *ipv6 = layers_at(packet, layers->l3, sizeof(*ipv6));
	uint8_t protocol;

	if (layers->ether_type == RTE_ETHER_TYPE_IPV4 && ipv4 && ipv4->version == 4) {
		bool fragment = ipv4->fragment_offset &
				RTE_BE16(RTE_IPV4_HDR_MF_FLAG | RTE_IPV4_HDR_OFFSET_MASK);

		layers->is_ipv4 = true;
		layers->l4 = layers->l3 + rte_ipv4_hdr_len(ipv4);
		layers->end = layers->l3 + rte_be_to_cpu_16(ipv4->total_length);
		protocol = fragment ? IPPROTO_NONE : ipv4->next_proto_id;
	} else if (layers->ether_type == RTE_ETHER_TYPE_IPV6 && ipv6) {
		layers->l4 = layers->l3 + sizeof(*ipv6);
		layers->end = layers->l4 + rte_be_to_cpu_16(ipv6->payload_len);
		protocol = ipv6->proto;
	} else {
		return;
	}
	if (layers->l4 >= layers->l3 + sizeof(*ipv4) && layers->l4 <= packet->data_len &&
	    layers->l4 <= layers->end && layers->end <= packet->pkt_len) {
		layers->ip = ipv4;
		layers->protocol = protocol;
	}
}

static void parse_transport(const struct rte_mbuf *packet, struct layers *layers)
{
	const struct rte_tcp_hdr *tcp = layers_at(packet, layers->l4, sizeof(*tcp));
	const struct rte_udp_hdr *udp = layers_at(packet, layers->l4, sizeof(*udp));
	bool sound;

	if (layers->protocol == IPPROTO_TCP) {
		layers->payload = layers->l4 + (tcp ? (tcp->data_off >> 4) * 4 : 0);
		sound = layers->payload >= layers->l4 + sizeof(*tcp);
	} else if (layers->protocol == IPPROTO_UDP) {
		layers->payload = layers->l4 + sizeof(*udp);
		sound = udp && layers->l4 + rte_be_to_cpu_16(udp->dgram_len) == layers->end;
	} else {
		return;
	}
	if (!sound || layers->payload > layers->end || layers->payload > packet->data_len)
		layers->protocol = IPPROTO_NONE;
}

void layers_parse(const struct rte_mbuf *packet, uint32_t offset, uint16_t ether_type,
		  struct layers *layers)
{
	*layers =
		(struct layers){ .ether_type = ether_type, .l3 = offset, .protocol = IPPROTO_NONE };
	if (ether_type == RTE_ETHER_TYPE_TEB)
		parse_ethernet(packet, layers);
	parse_ip(packet, layers);
	parse_transport(packet, layers);
}

uint64_t layers_parse_tunnel(const struct rte_mbuf *packet, const struct layers *outer,
			     struct layers *inner)
{
	const struct rte_udp_hdr *udp = layers_at(packet, outer->l4, sizeof(*udp));
	const struct rte_gre_hdr *gre = layers_at(packet, outer->l4, sizeof(*gre));
	const struct rte_geneve_hdr *geneve = layers_at(packet, outer->payload, sizeof(*geneve));
	uint16_t port = outer->protocol == IPPROTO_UDP ? rte_be_to_cpu_16(udp->dst_port) : 0;
	uint64_t kind;

	if (port == RTE_VXLAN_DEFAULT_PORT) {
		kind = RTE_MBUF_F_TX_TUNNEL_VXLAN;
		layers_parse(packet, outer->payload + sizeof(struct rte_vxlan_hdr),
			     RTE_ETHER_TYPE_TEB, inner);
	} else if (port == RTE_GENEVE_DEFAULT_PORT && geneve) {
		kind = RTE_MBUF_F_TX_TUNNEL_GENEVE;
		layers_parse(packet, outer->payload + sizeof(*geneve) + geneve->opt_len * 4,
			     rte_be_to_cpu_16(geneve->proto), inner);
	} else if (outer->protocol == IPPROTO_GRE && gre && gre->ver == 0 && !gre->c) {
		/* With a GRE checksum, which no offload renews, the inside is best left alone. */
		kind = RTE_MBUF_F_TX_TUNNEL_GRE;
		layers_parse(packet, outer->l4 + sizeof(*gre) + (gre->k + gre->s) * 4,
			     rte_be_to_cpu_16(gre->proto), inner);
	} else {
		return 0;
	}
	return inner->ip && inner->end == outer->end ? kind : 0;
}

uint16_t layers_checksum(const struct rte_mbuf *packet, const struct layers *layers, uint16_t seed)
{
	uint16_t body = 0;
	uint32_t sum;

	rte_raw_cksum_mbuf(packet, layers->l4, layers->end - layers->l4, &body);
	sum = (uint32_t)body + seed;
	return ~(sum + (sum >> 16));
}

uint16_t layers_pseudo_sum(const struct layers *layers, uint64_t flags)
{
	return layers->is_ipv4 ? rte_ipv4_phdr_cksum(layers->ipv4, flags) :
				 rte_ipv6_phdr_cksum(layers->ipv6, flags);
}

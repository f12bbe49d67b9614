/* SPDX-License-Identifier: BSD-3-Clause */
/* The icmpecho mode: answers ARP requests and IPv4 pings for any address, and drops the rest. */
#include <rte_arp.h>
#include <rte_icmp.h>

#include "app/testpmd/layers.h"
#include "app/testpmd/mode.h"
#include "common/compat.h"

#define REPLY_TTL 64

static bool answer_arp(const struct port *port, struct rte_mbuf *packet,
		       const struct layers *layers)
{
	struct rte_arp_hdr *arp = layers_at(packet, layers->l3, sizeof(*arp));
	struct rte_arp_ipv4 request;

	if (!arp || arp->arp_hardware != RTE_BE16(RTE_ARP_HRD_ETHER) ||
	    arp->arp_protocol != RTE_BE16(RTE_ETHER_TYPE_IPV4) ||
	    arp->arp_hlen != RTE_ETHER_ADDR_LEN || arp->arp_plen != sizeof(request.arp_sip) ||
	    arp->arp_opcode != RTE_BE16(RTE_ARP_OP_REQUEST))
		return false;
	request = arp->arp_data;
	/* Answering a probe or an announcement would report a conflict (RFC 5227). */
	if (request.arp_sip == 0 || request.arp_sip == request.arp_tip)
		return false;
	arp->arp_opcode = RTE_BE16(RTE_ARP_OP_REPLY);
	arp->arp_data = (struct rte_arp_ipv4){
		.arp_sha = port->address,
		.arp_sip = request.arp_tip,
		.arp_tha = request.arp_sha,
		.arp_tip = request.arp_sip,
	};
	return true;
}

static bool answer_ping(struct rte_mbuf *packet, const struct layers *layers)
{
	struct rte_icmp_hdr *icmp = layers_at(packet, layers->l4, sizeof(*icmp));
	struct rte_ipv4_hdr *ip = layers->ipv4;
	rte_be32_t asker = ip->src_addr;

	if (!icmp || layers->l4 + sizeof(*icmp) > layers->end ||
	    icmp->icmp_type != RTE_ICMP_TYPE_ECHO_REQUEST || icmp->icmp_code != 0 ||
	    rte_be_to_cpu_32(ip->dst_addr) >= RTE_IPV4(224U, 0, 0, 0))
		return false;
	ip->src_addr = ip->dst_addr;
	ip->dst_addr = asker;
	ip->time_to_live = REPLY_TTL;
	ip->hdr_checksum = 0;
	ip->hdr_checksum = rte_ipv4_cksum(ip);
	icmp->icmp_type = RTE_ICMP_TYPE_ECHO_REPLY;
	icmp->icmp_cksum = 0;
	icmp->icmp_cksum = layers_checksum(packet, layers, 0);
	return true;
}

static bool answer(const struct port *port, struct rte_mbuf *packet)
{
	struct layers layers;

	layers_parse(packet, 0, RTE_ETHER_TYPE_TEB, &layers);
	if (layers.ether_type == RTE_ETHER_TYPE_ARP)
		return answer_arp(port, packet, &layers);
	return layers.ip && layers.is_ipv4 && layers.protocol == IPPROTO_ICMP &&
	       answer_ping(packet, &layers);
}

static uint16_t answer_all(struct stream *stream, struct rte_mbuf **packets, uint16_t count)
{
	uint16_t kept = 0;

	for (uint16_t i = 0; i < count; i++) {
		struct rte_ether_hdr *header = rte_pktmbuf_mtod(packets[i], struct rte_ether_hdr *);

		if (!answer(stream->tx_port, packets[i])) {
			rte_pktmbuf_free(packets[i]);
			continue;
		}
		header->dst_addr = header->src_addr;
		header->src_addr = stream->tx_port->address;
		packets[kept++] = packets[i];
	}
	return kept;
}

const struct mode mode_icmpecho = { "icmpecho", .receives = true, .sends = true, .answers = true,
				    .edit = answer_all };

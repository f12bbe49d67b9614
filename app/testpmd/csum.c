/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The csum mode: renews IPv4, TCP and UDP checksums, in the port where its Tx offloads allow and
 * in software otherwise, and asks for TSO. Fragments, and IPv6 packets with extension headers,
 * keep their TCP or UDP checksum.
 */
#include <rte_tcp.h>
#include <rte_udp.h>

#include "app/testpmd/layers.h"
#include "app/testpmd/mode.h"

/* What the mbuf's l2_len can hold. */
#define MAX_L2_LENGTH ((1U << RTE_MBUF_L2_LEN_BITS) - 1)

static void renew_ip(const struct layers *layers, bool by_port)
{
	if (!layers->is_ipv4)
		return;
	layers->ipv4->hdr_checksum = 0;
	if (!by_port)
		layers->ipv4->hdr_checksum = rte_ipv4_cksum(layers->ipv4);
}

/* Null if there is none to renew: in UDP, zero says that the sender wants no checksum. */
static unaligned_uint16_t *l4_checksum_field(const struct rte_mbuf *packet,
					     const struct layers *layers)
{
	unaligned_uint16_t *field;

	if (layers->protocol == IPPROTO_TCP)
		return layers_at(packet, layers->l4 + offsetof(struct rte_tcp_hdr, cksum), 2);
	if (layers->protocol != IPPROTO_UDP)
		return NULL;
	field = layers_at(packet, layers->l4 + offsetof(struct rte_udp_hdr, dgram_cksum), 2);
	return *field ? field : NULL;
}

static void renew_l4(const struct rte_mbuf *packet, const struct layers *layers, bool by_port)
{
	unaligned_uint16_t *field = l4_checksum_field(packet, layers);

	if (!field)
		return;
	if (by_port) {
		*field = layers_pseudo_sum(layers, packet->ol_flags);
		return;
	}
	*field = 0;
	*field = layers_checksum(packet, layers, layers_pseudo_sum(layers, 0));
	if (*field == 0 && layers->protocol == IPPROTO_UDP)
		*field = UINT16_MAX;
}

/* Renews the innermost headers, and adds to the mbuf what the port must know to do its share. */
static void renew(struct rte_mbuf *packet, const struct layers *layers, uint64_t offloads,
		  uint16_t tso_size)
{
	bool is_tcp = layers->protocol == IPPROTO_TCP;
	bool tso = is_tcp && tso_size && layers->end - layers->payload > tso_size;
	bool ip_by_port = layers->is_ipv4 && (tso || offloads & RTE_ETH_TX_OFFLOAD_IPV4_CKSUM);
	uint64_t l4_offload = is_tcp ? RTE_ETH_TX_OFFLOAD_TCP_CKSUM : RTE_ETH_TX_OFFLOAD_UDP_CKSUM;
	bool l4_by_port = l4_checksum_field(packet, layers) && (tso || offloads & l4_offload);

	if (ip_by_port || l4_by_port) {
		packet->ol_flags |= layers->is_ipv4 ? RTE_MBUF_F_TX_IPV4 : RTE_MBUF_F_TX_IPV6;
		packet->l3_len = layers->l4 - layers->l3;
	}
	if (ip_by_port)
		packet->ol_flags |= RTE_MBUF_F_TX_IP_CKSUM;
	if (l4_by_port) {
		packet->ol_flags |= is_tcp ? RTE_MBUF_F_TX_TCP_CKSUM : RTE_MBUF_F_TX_UDP_CKSUM;
		packet->l4_len = layers->payload - layers->l4;
	}
	if (tso) {
		packet->ol_flags |= RTE_MBUF_F_TX_TCP_SEG;
		packet->tso_segsz = tso_size;
		/* Segmentation would take a trailer for payload. */
		rte_pktmbuf_trim(packet, packet->pkt_len - layers->end);
	}
	renew_ip(layers, ip_by_port);
	renew_l4(packet, layers, l4_by_port);
}

static void renew_tunnel(const struct port *port, struct rte_mbuf *packet, uint64_t kind,
			 const struct layers *outer, const struct layers *inner)
{
	unaligned_uint16_t *udp_checksum = l4_checksum_field(packet, outer);
	bool udp_by_port = udp_checksum && port->tx_offloads & RTE_ETH_TX_OFFLOAD_OUTER_UDP_CKSUM;
	bool ip_by_port = outer->is_ipv4 && port->tx_offloads & RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM;

	/* An outer checksum made in software has to cover the final inner ones. */
	renew(packet, inner, udp_checksum && !udp_by_port ? 0 : port->tx_offloads,
	      port->tunnel_tso_size);
	if (packet->ol_flags & RTE_MBUF_F_TX_TCP_SEG) {
		ip_by_port = outer->is_ipv4;
		/* Under TSO it differs for each segment, and a tunnel may omit it (RFC 6935). */
		if (udp_checksum && !udp_by_port)
			*udp_checksum = 0;
	}
	renew_ip(outer, ip_by_port);
	renew_l4(packet, outer, udp_by_port);
	if (!(packet->ol_flags & RTE_MBUF_F_TX_OFFLOAD_MASK) && !ip_by_port && !udp_by_port)
		return;
	packet->outer_l2_len = outer->l3;
	packet->outer_l3_len = outer->l4 - outer->l3;
	packet->l2_len = inner->l3 - outer->l4;
	packet->ol_flags |= kind |
			    (outer->is_ipv4 ? RTE_MBUF_F_TX_OUTER_IPV4 : RTE_MBUF_F_TX_OUTER_IPV6) |
			    (ip_by_port ? RTE_MBUF_F_TX_OUTER_IP_CKSUM : 0) |
			    (udp_by_port ? RTE_MBUF_F_TX_OUTER_UDP_CKSUM : 0);
}

static void renew_packet(const struct port *port, struct rte_mbuf *packet)
{
	struct layers outer, inner;
	uint64_t tunnel = 0;

	packet->ol_flags &= RTE_MBUF_F_EXTERNAL | RTE_MBUF_F_INDIRECT;
	packet->tx_offload = 0;
	layers_parse(packet, 0, RTE_ETHER_TYPE_TEB, &outer);
	if (!outer.ip)
		return;
	if (port->parse_tunnels)
		tunnel = layers_parse_tunnel(packet, &outer, &inner);
	if (tunnel && inner.l3 - outer.l4 <= MAX_L2_LENGTH) {
		renew_tunnel(port, packet, tunnel, &outer, &inner);
	} else {
		packet->l2_len = outer.l3;
		renew(packet, &outer, port->tx_offloads, port->tso_size);
	}
}

static uint16_t renew_checksums(struct stream *stream, struct rte_mbuf **packets, uint16_t count)
{
	struct stream_counters *counters = &stream->counters;
	const struct port *port = stream->tx_port;
	uint16_t kept = 0;

	for (uint16_t i = 0; i < count; i++) {
		struct rte_mbuf *packet = packets[i];
		uint64_t flags = packet->ol_flags;

		counter_add(&counters->bad_ip_checksums,
			    (flags & RTE_MBUF_F_RX_IP_CKSUM_MASK) == RTE_MBUF_F_RX_IP_CKSUM_BAD);
		counter_add(&counters->bad_l4_checksums,
			    (flags & RTE_MBUF_F_RX_L4_CKSUM_MASK) == RTE_MBUF_F_RX_L4_CKSUM_BAD);
		if (!port->keep_addresses)
			mode_address_to_peer(stream, rte_pktmbuf_mtod(packet, void *));
		renew_packet(port, packet);
		if (rte_eth_tx_prepare(port->id, stream->tx_queue, &packet, 1) == 1) {
			packets[kept++] = packet;
		} else {
			rte_pktmbuf_free(packet);
			counter_add(&counters->dropped, 1);
		}
	}
	return kept;
}

const struct mode mode_csum = { "csum", .receives = true, .sends = true, .edit = renew_checksums };

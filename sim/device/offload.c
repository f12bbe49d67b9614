/* SPDX-License-Identifier: BSD-3-Clause */
/* Tx offloads: checksums, TSO and VLAN insertion. */
#include <netinet/in.h>

#include "sim/device/packet.h"
#include "sim/device/port.h"
#include "sim/device/sq.h"

#define INNER_CHECKSUMS (MLXK_CSUM_INNER_L3 | MLXK_CSUM_INNER_L4)

/* `frame` needs 4 bytes of headroom, for a VLAN tag. */
static void emit(struct sim_send *send, uint8_t *frame, uint32_t length)
{
	if (be16toh(send->eth.inline_hdr_sz) & MLXK_ETH_INSERT_VLAN) {
		frame = memmove(frame - SIM_VLAN_BYTES, frame, SIM_ETHERTYPE_AT);
		length += SIM_VLAN_BYTES;
		sim_put16(frame + SIM_ETHERTYPE_AT, SIM_ETHERTYPE_CVLAN);
		memcpy(frame + SIM_ETHERTYPE_AT + 2, send->eth.inline_hdr_start, 2);
	}
	sim_port_send(send->sq->wq.object.adapter, frame, length, be32toh(send->eth.metadata),
		      send->sq->wq.object.id);
	send->frames++;
	send->frame_bytes += length;
}

/*
 * With `partial`, the driver has put the pseudo-header sum in the L4 checksum field (PRM:
 * swp_csum_l4_partial).
 */
static void set_checksums(uint8_t *frame, const struct sim_headers *headers, bool l3, bool l4,
			  bool partial)
{
	if (l3 && headers->ip_version == 4) {
		uint8_t *ip = frame + headers->l3;

		sim_put16(ip + SIM_IPV4_CHECKSUM_AT, 0);
		sim_put16(ip + SIM_IPV4_CHECKSUM_AT, ~sim_sum(ip, sim_ipv4_header_bytes(ip)));
	}
	if (l4 && headers->payload) {
		bool udp = headers->protocol == IPPROTO_UDP;
		uint8_t *field =
			frame + headers->l4 + (udp ? SIM_UDP_CHECKSUM_AT : SIM_TCP_CHECKSUM_AT);
		uint16_t checksum;

		if (partial) {
			checksum = ~sim_sum(frame + headers->l4, headers->end - headers->l4);
		} else {
			sim_put16(field, 0);
			checksum = ~sim_l4_sum(frame, headers);
		}
		sim_put16(field, udp && !checksum ? UINT16_MAX : checksum);
	}
}

/* Inner first, since the outer L4 checksum covers the inner checksums. */
static void set_all_checksums(uint8_t *frame, const struct sim_packet *packet,
			      const struct sim_send *send)
{
	const struct mlxk_eth_seg *eth = &send->eth;
	bool partial = send->sq->wq.object.adapter->model.swp_l4_partial;

	set_checksums(frame, &packet->inner, eth->cs_flags & MLXK_CSUM_INNER_L3,
		      eth->cs_flags & MLXK_CSUM_INNER_L4, partial && eth->swp_inner_l4);
	set_checksums(frame, &packet->outer, eth->cs_flags & MLXK_CSUM_L3,
		      eth->cs_flags & MLXK_CSUM_L4, partial && eth->swp_outer_l4);
}

/*
 * Overrides the parsed outer or inner headers with the WQE's software parser (SWP) offsets, which
 * count 2-byte words.
 */
static bool follow_offsets(const struct sim_packet *packet, struct sim_headers *headers,
			   unsigned int l3, unsigned int l4, bool ipv6, bool udp, unsigned int how)
{
	if (!l3)
		return !l4;
	*headers =
		(struct sim_headers){ .l3 = 2 * l3,
				      .ethertype = ipv6 ? SIM_ETHERTYPE_IPV6 : SIM_ETHERTYPE_IPV4 };
	sim_parse_ip(headers, packet->data, packet->length, how);
	if (!headers->ip_version || (l4 && 2 * l4 < headers->l3 + SIM_IPV4_BYTES))
		return false;
	if (!l4)
		return true;
	headers->l4 = 2 * l4;
	headers->protocol = udp ? IPPROTO_UDP : IPPROTO_TCP;
	sim_parse_l4(headers, packet->data);
	return headers->payload || headers->fragment;
}

static int parse(struct sim_send *send, struct sim_packet *packet, unsigned int how)
{
	const struct mlxk_eth_seg *eth = &send->eth;

	sim_parse(packet, &send->sq->wq.object.adapter->model, how);
	if (!follow_offsets(packet, &packet->outer, eth->swp_outer_l3, eth->swp_outer_l4,
			    eth->swp_flags & MLXK_SWP_OUTER_IPV6,
			    eth->swp_flags & MLXK_SWP_OUTER_UDP, how) ||
	    !follow_offsets(packet, &packet->inner, eth->swp_inner_l3, eth->swp_inner_l4,
			    eth->swp_flags & MLXK_SWP_INNER_IPV6,
			    eth->swp_flags & MLXK_SWP_INNER_UDP, how))
		return sim_send_violation(send, SWP_OFFSETS, "the frame has no such header there");
	return 0;
}

static void resize(uint8_t *frame, struct sim_headers *headers, uint32_t length, uint32_t ordinal)
{
	uint8_t *ip = frame + headers->l3;

	headers->end = length;
	if (headers->ip_version == 4) {
		sim_put16(ip + SIM_IPV4_LENGTH_AT, length - headers->l3);
		sim_put16(ip + SIM_IPV4_ID_AT, sim_get16(ip + SIM_IPV4_ID_AT) + ordinal);
	} else if (headers->ip_version == 6) {
		sim_put16(ip + SIM_IPV6_LENGTH_AT, length - headers->l3 - SIM_IPV6_BYTES);
	}
	if (headers->payload && headers->protocol == IPPROTO_UDP)
		sim_put16(frame + headers->l4 + SIM_UDP_LENGTH_AT, length - headers->l4);
}

static void segment(struct sim_send *send, struct sim_packet *packet, const struct sim_headers *tcp)
{
	static uint8_t buffer[SIM_VLAN_HEADROOM + SIM_LONGEST_FRAME];
	uint8_t *frame = buffer + SIM_VLAN_HEADROOM;
	uint8_t *header = frame + tcp->l4;
	uint32_t payload = packet->length - tcp->payload;
	uint32_t mss = be16toh(send->eth.mss);
	uint32_t sent = 0;

	do {
		uint32_t part = MIN(mss, payload - sent);
		uint32_t length = tcp->payload + part;

		memcpy(frame, packet->data, tcp->payload);
		memcpy(frame + tcp->payload, packet->data + tcp->payload + sent, part);
		resize(frame, &packet->outer, length, sent / mss);
		if (tcp == &packet->inner)
			resize(frame, &packet->inner, length, sent / mss);
		sim_put32(header + SIM_TCP_SEQUENCE_AT,
			  sim_get32(header + SIM_TCP_SEQUENCE_AT) + sent);
		if (sent)
			header[SIM_TCP_FLAGS_AT] &= ~SIM_TCP_CWR;
		sent += part;
		if (sent < payload)
			header[SIM_TCP_FLAGS_AT] &= ~(SIM_TCP_FIN | SIM_TCP_PSH);
		set_all_checksums(frame, packet, send);
		emit(send, frame, length);
	} while (sent < payload);
}

static int send_tso(struct sim_send *send, struct sim_packet *packet, uint32_t inlined)
{
	const struct sim_object *queue = &send->sq->wq.object;
	unsigned int flags = send->eth.cs_flags;
	bool tunnel = flags & INNER_CHECKSUMS;
	const struct sim_headers *tcp = tunnel ? &packet->inner : &packet->outer;
	unsigned int needed = tunnel ? MLXK_CSUM_INNER_L4 : MLXK_CSUM_L4;
	uint32_t mss = be16toh(send->eth.mss);

	if (tcp->ip_version == 4)
		needed |= tunnel ? MLXK_CSUM_INNER_L3 : MLXK_CSUM_L3;
	if (!tcp->payload || tcp->protocol != IPPROTO_TCP)
		return sim_send_violation(send, TSO_HEADER, "the card finds no %sTCP header",
					  tunnel ? "inner " : "");
	if (tunnel && tcp->l3 < MAX(packet->outer.l4, packet->outer.payload))
		return sim_send_violation(send, SWP_OFFSETS,
					  "the inner headers do not follow the outer");
	if (inlined != tcp->payload)
		return sim_send_violation(send, TSO_HEADER,
					  "%u bytes are inline; the headers have %u", inlined,
					  tcp->payload);
	if (!mss || (flags & needed) != needed)
		return sim_send_violation(send, TSO_HEADER,
					  "mss is %u and cs_flags %#x; %#x is needed", mss, flags,
					  needed);
	if (packet->length - inlined > 1u << queue->adapter->model.log_max_lso ||
	    MIN(packet->length, inlined + mss) > SIM_LONGEST_FRAME) {
		sim_error_answer(queue, &send->entry, "length error: too much for TSO");
		return MLXK_SYNDROME_LOCAL_LENGTH;
	}
	segment(send, packet, tcp);
	return 0;
}

int sim_send_with_offloads(struct sim_send *send, uint8_t *frame, uint32_t length, uint32_t inlined)
{
	bool tso = send->opcode == MLXK_OPCODE_TSO;
	struct sim_packet packet;
	int syndrome;

	packet.data = frame;
	packet.length = length;
	syndrome = parse(send, &packet, tso ? SIM_IGNORE_LENGTHS : 0);
	if (syndrome)
		return syndrome;
	if (tso)
		return send_tso(send, &packet, inlined);
	set_all_checksums(frame, &packet, send);
	emit(send, frame, length);
	return 0;
}

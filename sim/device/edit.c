/* SPDX-License-Identifier: BSD-3-Clause */
/* Inserts and removes a frame's headers. */
#include "sim/device/edit.h"

#include <netinet/in.h>

#include "sim/device/caps.h"
#include "sim/device/card.h"

#define HEADROOM 512
/* RFC 7348 asks for a source port from the dynamic range. */
#define DYNAMIC_PORTS 0xc000

uint16_t sim_packet_entropy(const struct sim_packet *packet)
{
	const struct sim_headers *headers = &packet->outer;
	uint64_t sum;

	if (!headers->ip_version)
		return sim_mix(sim_sum(packet->data, SIM_ETHERTYPE_AT));
	sum = sim_sum(sim_addresses(packet->data, headers), 2 * sim_address_bytes(headers));
	return sim_mix(sum << 32 | (headers->payload ? sim_get32(packet->data + headers->l4) : 0));
}

struct sim_copy *sim_copy_new(const struct sim_packet *packet, const struct sim_model *model)
{
	struct sim_copy *copy = sim_resize(NULL, sizeof(*copy) + HEADROOM + packet->length);

	*copy = (struct sim_copy){ .packet = *packet,
				   .model = model,
				   .entropy = sim_packet_entropy(packet) };
	copy->data = memcpy(copy->room + HEADROOM, packet->data, packet->length);
	copy->packet.data = copy->data;
	return copy;
}

uint32_t sim_anchor_offset(const struct sim_packet *packet, enum sim_anchor anchor)
{
	const struct sim_headers *inner = &packet->inner;

	switch (anchor) {
	case SIM_ANCHOR_VLAN:
		return packet->outer.vlans ? SIM_ETHERTYPE_AT : SIM_NO_HEADER;
	case SIM_ANCHOR_L3:
		return packet->outer.l3;
	case SIM_ANCHOR_INNER_MAC:
		return inner->l2 != inner->l3 ? inner->l2 : SIM_NO_HEADER;
	case SIM_ANCHOR_INNER_IP:
		return inner->ip_version ? inner->l3 : SIM_NO_HEADER;
	default:
		return 0;
	}
}

/* Moves the first `kept` bytes, so that the frame has this length. */
static void move_start(struct sim_copy *copy, uint32_t kept, uint32_t length)
{
	copy->data = memmove(copy->data + copy->packet.length - length, copy->data, kept);
	copy->packet.data = copy->data;
	copy->packet.length = length;
}

bool sim_edit_remove(struct sim_copy *copy, uint32_t at, uint32_t size)
{
	if ((uint64_t)at + size > copy->packet.length ||
	    copy->packet.length - size < SIM_ETHERNET_BYTES)
		return false;
	move_start(copy, at, copy->packet.length - size);
	sim_parse(&copy->packet, copy->model, 0);
	return true;
}

bool sim_edit_insert(struct sim_copy *copy, uint32_t at, const void *bytes, uint32_t size)
{
	if (at > copy->packet.length || size > copy->data - copy->room ||
	    copy->packet.length + size > SIM_LONGEST_FRAME)
		return false;
	move_start(copy, at, copy->packet.length + size);
	memcpy(copy->data + at, bytes, size);
	sim_parse(&copy->packet, copy->model, 0);
	return true;
}

/*
 * The card writes the lengths, the IPv4 id and checksum, and the UDP source port (rdma-core:
 * tests/test_mlx5_flow.py). It leaves the UDP checksum (DPDK: net/mlx5/mlx5_flow_dv.c,
 * flow_dv_zero_encap_udp_csum).
 */
bool sim_edit_encap(struct sim_copy *copy, const void *headers, uint32_t size)
{
	struct sim_headers outer;
	uint32_t length;
	uint8_t *ip;

	if (!sim_edit_insert(copy, 0, headers, size))
		return false;
	length = copy->packet.length;
	sim_parse_ethernet(&outer, copy->data, 0, MAX(size, SIM_ETHERNET_BYTES),
			   SIM_IGNORE_LENGTHS);
	ip = copy->data + outer.l3;
	if (outer.ip_version == 4) {
		sim_put16(ip + SIM_IPV4_LENGTH_AT, length - outer.l3);
		sim_put16(ip + SIM_IPV4_ID_AT, copy->entropy);
		sim_put16(ip + SIM_IPV4_CHECKSUM_AT, 0);
		sim_put16(ip + SIM_IPV4_CHECKSUM_AT, ~sim_sum(ip, outer.l4 - outer.l3));
	} else if (outer.ip_version == 6) {
		sim_put16(ip + SIM_IPV6_LENGTH_AT, length - outer.l3 - SIM_IPV6_BYTES);
	}
	if (outer.payload && outer.protocol == IPPROTO_UDP) {
		sim_put16(copy->data + outer.l4, DYNAMIC_PORTS | copy->entropy);
		sim_put16(copy->data + outer.l4 + SIM_UDP_LENGTH_AT, length - outer.l4);
	}
	sim_parse(&copy->packet, copy->model, 0);
	return true;
}

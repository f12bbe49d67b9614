/* SPDX-License-Identifier: BSD-3-Clause */
/* The frames of the Ethernet workload, and what must become of each. */
#include <rte_ether.h>
#include <rte_ip.h>
#include <rte_thash.h>
#include <rte_udp.h>

#include "app/bench/ethernet.h"

#define VLAN_ID 5
#define ADDRESSES_SIZE offsetof(struct rte_ether_hdr, ether_type)

uint8_t frames_rss_key[40];

static size_t tag_size(const struct ethernet_settings *settings)
{
	return settings->offloads ? sizeof(struct rte_vlan_hdr) : 0;
}

static void build_packet(struct frame *frame, size_t offset, uint16_t index)
{
	struct rte_ipv4_hdr *ip = (void *)(frame->bytes + offset);
	struct rte_udp_hdr *udp = (void *)(ip + 1);
	union rte_thash_tuple flow = { .v4 = { .src_addr = RTE_IPV4(198U, 18, 0, 0) + index,
					       .dst_addr = RTE_IPV4(198U, 19, 0, 1) } };

	*ip = (struct rte_ipv4_hdr){
		.version_ihl = RTE_IPV4_VHL_DEF,
		.total_length = rte_cpu_to_be_16(frame->length - offset),
		.time_to_live = 64,
		.next_proto_id = IPPROTO_UDP,
		.src_addr = rte_cpu_to_be_32(flow.v4.src_addr),
		.dst_addr = rte_cpu_to_be_32(flow.v4.dst_addr),
	};
	*udp = (struct rte_udp_hdr){
		.src_port = RTE_BE16(9),
		.dst_port = RTE_BE16(9),
		.dgram_len = rte_cpu_to_be_16(frame->length - offset - sizeof(*ip)),
	};
	/* DPDK sums these through other types. */
	rte_compiler_barrier();
	ip->hdr_checksum = rte_ipv4_cksum(ip);
	udp->dgram_cksum = rte_ipv4_udptcp_cksum(ip, udp);
	frame->rss_hash = rte_softrss((uint32_t *)&flow, RTE_THASH_V4_L3_LEN, frames_rss_key);
}

static void build_frame(const struct ethernet_settings *settings, struct frame *frame,
			uint16_t index)
{
	static const uint8_t addresses[ADDRESSES_SIZE] = { 2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 2 };
	const rte_be16_t types[] = { RTE_BE16(RTE_ETHER_TYPE_VLAN), RTE_BE16(VLAN_ID),
				     RTE_BE16(RTE_ETHER_TYPE_IPV4) };
	size_t types_size = tag_size(settings) + sizeof(types[0]);

	for (unsigned int i = 0; i < frame->length; i++)
		frame->bytes[i] = index + i;
	memcpy(frame->bytes, addresses, ADDRESSES_SIZE);
	memcpy(frame->bytes + ADDRESSES_SIZE, (const char *)types + sizeof(types) - types_size,
	       types_size);
	build_packet(frame, ADDRESSES_SIZE + types_size, index);
}

void frames_build(const struct ethernet_settings *settings, struct frame *frames)
{
	unsigned int sizes = 0;

	for (unsigned int i = 0; i < sizeof(frames_rss_key); i++)
		frames_rss_key[i] = i * 73 + 41;
	while (sizes < MAX_FRAME_SIZES && settings->sizes[sizes])
		sizes++;
	for (uint16_t i = 0; i < LAP; i++) {
		frames[i].length = sizes ? settings->sizes[i % sizes] : 64;
		build_frame(settings, &frames[i], i);
	}
}

uint16_t frame_sent_length(const struct ethernet_settings *settings, const struct frame *frame)
{
	return frame->length - tag_size(settings);
}

const char *frame_check_mbuf(const struct ethernet_settings *settings, const struct frame *frame,
			     const struct rte_mbuf *mbuf)
{
	const uint64_t good = RTE_MBUF_F_RX_IP_CKSUM_GOOD | RTE_MBUF_F_RX_L4_CKSUM_GOOD;
	uint64_t flags = mbuf->ol_flags;

	if (mbuf->pkt_len != frame_sent_length(settings, frame) || mbuf->data_len != mbuf->pkt_len)
		return "its mbuf has the wrong length";
	if (!RTE_ETH_IS_IPV4_HDR(mbuf->packet_type) ||
	    (mbuf->packet_type & RTE_PTYPE_L4_MASK) != RTE_PTYPE_L4_UDP)
		return "its mbuf has the wrong packet type";
	if (settings->mark && !(flags & RTE_MBUF_F_RX_FDIR_ID && mbuf->hash.fdir.hi == FRAME_MARK))
		return "its mbuf lacks the mark";
	if (!settings->offloads)
		return NULL;
	if ((flags & (RTE_MBUF_F_RX_IP_CKSUM_MASK | RTE_MBUF_F_RX_L4_CKSUM_MASK)) != good)
		return "its checksums are not reported good";
	if (!(flags & RTE_MBUF_F_RX_VLAN_STRIPPED) || mbuf->vlan_tci != VLAN_ID)
		return "its mbuf lacks the VLAN tag";
	if (!(flags & RTE_MBUF_F_RX_RSS_HASH) || mbuf->hash.rss != frame->rss_hash)
		return "its mbuf has the wrong RSS hash";
	return NULL;
}

const char *frame_check_sent(const struct ethernet_settings *settings, const struct frame *frame,
			     const uint8_t *sent, int length)
{
	const uint8_t *after_tag = frame->bytes + ADDRESSES_SIZE + tag_size(settings);

	if (length != frame_sent_length(settings, frame))
		return "it was not sent, or with another length";
	if (memcmp(sent, frame->bytes, ADDRESSES_SIZE) != 0 ||
	    memcmp(sent + ADDRESSES_SIZE, after_tag, length - ADDRESSES_SIZE) != 0)
		return "it was sent with other bytes";
	return NULL;
}

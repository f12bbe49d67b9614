/* SPDX-License-Identifier: BSD-3-Clause */
/* The frames of the Ethernet workloads, and what must become of each. */
#include <mlxk/sim.h>
#include <rte_ethdev.h>
#include <rte_ip.h>
#include <rte_mbuf_dyn.h>
#include <rte_tcp.h>
#include <rte_thash.h>
#include <rte_udp.h>

#include "app/bench/ethernet.h"
#include "app/common/cli.h"

#define VLAN_ID 5
#define GAP_NS UINT64_C(1000)
#define ADDRESSES_SIZE offsetof(struct rte_ether_hdr, ether_type)
#define DESTINATION RTE_IPV4(198U, 19, 0, 1)
#define DISCARD_PORT RTE_BE16(9)

uint8_t frames_rss_key[40];

static const struct ethernet_settings *const settings = &ethernet.settings;

static unsigned int tag_size(void)
{
	return settings->rx_offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP ? RTE_VLAN_HLEN : 0;
}

static unsigned int sent_tag_size(void)
{
	return settings->tx_offloads & RTE_ETH_TX_OFFLOAD_VLAN_INSERT ? RTE_VLAN_HLEN : 0;
}

static bool offloads_sums(void)
{
	return settings->tx_offloads & RTE_ETH_TX_OFFLOAD_UDP_CKSUM;
}

static void clear_sums(void *ip_header)
{
	struct rte_ipv4_hdr *ip = ip_header;

	ip->hdr_checksum = 0;
	((struct rte_udp_hdr *)(ip + 1))->dgram_cksum = 0;
}

/* Without a tag. */
static unsigned int headers_size(void)
{
	return RTE_ETHER_HDR_LEN + sizeof(struct rte_ipv4_hdr) +
	       (settings->tso_size ? sizeof(struct rte_tcp_hdr) : sizeof(struct rte_udp_hdr));
}

static unsigned int payload_size(const struct frame *frame)
{
	return frame->length - tag_size() - headers_size();
}

static unsigned int segment_size(const struct frame *frame)
{
	return settings->tso_size ? settings->tso_size : payload_size(frame);
}

static void write_transport(struct rte_ipv4_hdr *ip, unsigned int first, unsigned int size)
{
	struct rte_tcp_hdr *tcp = (void *)(ip + 1);
	struct rte_udp_hdr *udp = (void *)(ip + 1);
	uint16_t checksum;

	if (settings->tso_size)
		*tcp = (struct rte_tcp_hdr){ DISCARD_PORT, DISCARD_PORT, rte_cpu_to_be_32(first),
					     .data_off = 5 << 4, .tcp_flags = RTE_TCP_ACK_FLAG };
	else
		*udp = (struct rte_udp_hdr){ DISCARD_PORT, DISCARD_PORT,
					     rte_cpu_to_be_16(sizeof(*udp) + size), 0 };
	/* DPDK sums these through other types. */
	rte_compiler_barrier();
	ip->hdr_checksum = rte_ipv4_cksum(ip);
	checksum = rte_ipv4_udptcp_cksum(ip, ip + 1);
	if (settings->tso_size)
		tcp->cksum = checksum;
	else
		udp->dgram_cksum = checksum;
}

/* Writes the frame with `size` bytes of its payload from `first`, and returns that length. */
static unsigned int write_frame(const struct frame *frame, unsigned int tag, unsigned int first,
				unsigned int size, uint8_t *bytes)
{
	static const uint8_t addresses[ADDRESSES_SIZE] = { 2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 2 };
	const rte_be16_t types[] = { RTE_BE16(RTE_ETHER_TYPE_VLAN), RTE_BE16(VLAN_ID),
				     RTE_BE16(RTE_ETHER_TYPE_IPV4) };
	struct rte_ipv4_hdr *ip = (void *)(bytes + RTE_ETHER_HDR_LEN + tag);

	memcpy(bytes, addresses, ADDRESSES_SIZE);
	memcpy(bytes + ADDRESSES_SIZE, tag ? types : &types[2], tag + sizeof(types[0]));
	for (unsigned int i = 0; i < size; i++)
		bytes[tag + headers_size() + i] = frame->index + first + i;
	*ip = (struct rte_ipv4_hdr){
		.version_ihl = RTE_IPV4_VHL_DEF,
		.total_length = rte_cpu_to_be_16(headers_size() - RTE_ETHER_HDR_LEN + size),
		.packet_id =
			rte_cpu_to_be_16(frame->index + (first ? first / segment_size(frame) : 0)),
		.time_to_live = 64,
		.next_proto_id = settings->tso_size ? IPPROTO_TCP : IPPROTO_UDP,
		.src_addr = rte_cpu_to_be_32(frame->source),
		.dst_addr = RTE_BE32(DESTINATION),
	};
	write_transport(ip, first, size);
	return tag + headers_size() + size;
}

/* Both drivers fill their redirection tables with the queues in turn. */
static void choose_source(struct frame *frame, uint32_t *next)
{
	unsigned int queues = settings->queues, group = ethernet.round_queues;
	unsigned int round = frame->index / (settings->burst * group);
	unsigned int queue = (round * group + frame->index % group) % queues;

	do {
		uint32_t flow[RTE_THASH_V4_L3_LEN] = { frame->source = (*next)++, DESTINATION };

		frame->rss_hash = rte_softrss(flow, RTE_DIM(flow), frames_rss_key);
	} while (frame->rss_hash % queues != queue);
}

void frames_build(void)
{
	uint32_t source = RTE_IPV4(198U, 18, 0, 0);
	unsigned int sizes = 0;

	for (unsigned int i = 0; i < sizeof(frames_rss_key); i++)
		frames_rss_key[i] = i * 73 + 41;
	while (sizes < MAX_FRAME_SIZES && settings->sizes[sizes])
		sizes++;
	for (uint16_t i = 0; i < LAP; i++) {
		struct frame *frame = &ethernet.frames[i];

		frame->index = i;
		frame->length = sizes ? settings->sizes[i % sizes] : 64;
		choose_source(frame, &source);
		write_frame(frame, tag_size(), 0, payload_size(frame), frame->bytes);
	}
}

void frame_inject(enum side side, const struct frame *frame)
{
	unsigned int payload = payload_size(frame), segment = segment_size(frame);
	alignas(uint32_t) uint8_t bytes[MAX_FRAME];

	if (!(settings->rx_offloads & RTE_ETH_RX_OFFLOAD_TCP_LRO)) {
		mlxk_sim_inject(ethernet.wires[side], frame->bytes, frame->length);
		return;
	}
	for (unsigned int first = 0; first < payload; first += segment)
		mlxk_sim_inject(ethernet.wires[side], bytes,
				write_frame(frame, tag_size(), first,
					    RTE_MIN(segment, payload - first), bytes));
}

uint64_t frames_stamp(enum side side, struct rte_mbuf **mbufs, unsigned int count)
{
	uint64_t flag, now = 0;
	int offset;

	if (!(settings->tx_offloads & RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP) ||
	    rte_mbuf_dyn_tx_timestamp_register(&offset, &flag))
		return 0;
	mlxk_sim_advance(0);
	rte_eth_read_clock(ethernet.port_ids[side], &now);
	for (unsigned int i = 0; i < count; i++) {
		mbufs[i]->ol_flags |= flag;
		*RTE_MBUF_DYNFIELD(mbufs[i], offset, rte_mbuf_timestamp_t *) =
			now + (i + 1) * GAP_NS;
	}
	return count * GAP_NS;
}

uint64_t frames_sent_bytes(void)
{
	uint64_t bytes = 0;

	for (const struct frame *frame = ethernet.frames; frame < ethernet.frames + LAP; frame++) {
		unsigned int payload = payload_size(frame), segment = segment_size(frame);

		bytes += payload +
			 (payload + segment - 1) / segment * (sent_tag_size() + headers_size());
	}
	return bytes;
}

void frame_prepare_to_send(struct rte_mbuf *mbuf, bool sums, bool checked)
{
	if (sent_tag_size()) {
		mbuf->ol_flags |= RTE_MBUF_F_TX_VLAN;
		mbuf->vlan_tci = VLAN_ID;
	}
	if (offloads_sums() && checked)
		clear_sums(rte_pktmbuf_mtod_offset(mbuf, void *, RTE_ETHER_HDR_LEN));
	if (offloads_sums() && sums) {
		mbuf->ol_flags |=
			RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM | RTE_MBUF_F_TX_UDP_CKSUM;
		mbuf->tx_offload = rte_mbuf_tx_offload(RTE_ETHER_HDR_LEN,
						       sizeof(struct rte_ipv4_hdr), 0, 0, 0, 0, 0);
	}
	if (!settings->tso_size)
		return;
	mbuf->ol_flags |= RTE_MBUF_F_TX_TCP_SEG | RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IP_CKSUM;
	mbuf->tx_offload =
		rte_mbuf_tx_offload(RTE_ETHER_HDR_LEN, sizeof(struct rte_ipv4_hdr),
				    sizeof(struct rte_tcp_hdr), settings->tso_size, 0, 0, 0);
}

static int judge(enum side side, const struct frame *frame, const char *fault)
{
	if (!fault)
		return 0;
	return cli_fail(-EIO, "%s: frame %u is wrong: %s", side_names[side], frame->index, fault);
}

static bool has_timestamp(const struct rte_mbuf *mbuf)
{
	uint64_t flag;
	int offset;

	return !rte_mbuf_dyn_rx_timestamp_register(&offset, &flag) && mbuf->ol_flags & flag &&
	       *RTE_MBUF_DYNFIELD(mbuf, offset, const rte_mbuf_timestamp_t *);
}

static const char *fault_in_metadata(const struct frame *frame, const struct rte_mbuf *mbuf)
{
	const uint64_t good = RTE_MBUF_F_RX_IP_CKSUM_GOOD | RTE_MBUF_F_RX_L4_CKSUM_GOOD;
	uint32_t l4 = settings->tso_size ? RTE_PTYPE_L4_TCP : RTE_PTYPE_L4_UDP;
	uint64_t flags = mbuf->ol_flags, offloads = settings->rx_offloads;

	if (!RTE_ETH_IS_IPV4_HDR(mbuf->packet_type) ||
	    (mbuf->packet_type & RTE_PTYPE_L4_MASK) != l4)
		return "its mbuf has the wrong packet type";
	if (settings->mark && !(flags & RTE_MBUF_F_RX_FDIR_ID && mbuf->hash.fdir.hi == FRAME_MARK))
		return "its mbuf lacks the mark";
	if (offloads & RTE_ETH_RX_OFFLOAD_CHECKSUM &&
	    (flags & (RTE_MBUF_F_RX_IP_CKSUM_MASK | RTE_MBUF_F_RX_L4_CKSUM_MASK)) != good)
		return "its checksums are not reported good";
	if (tag_size() && (!(flags & RTE_MBUF_F_RX_VLAN_STRIPPED) || mbuf->vlan_tci != VLAN_ID))
		return "its mbuf lacks the VLAN tag";
	if (offloads & RTE_ETH_RX_OFFLOAD_RSS_HASH &&
	    (!(flags & RTE_MBUF_F_RX_RSS_HASH) || mbuf->hash.rss != frame->rss_hash))
		return "its mbuf has the wrong RSS hash";
	if (offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP && !has_timestamp(mbuf))
		return "its mbuf lacks a timestamp";
	return NULL;
}

int frame_check_mbuf(enum side side, const struct frame *frame, const struct rte_mbuf *mbuf)
{
	alignas(uint32_t) uint8_t due[MAX_FRAME], copy[MAX_FRAME];
	unsigned int length = write_frame(frame, 0, 0, payload_size(frame), due);
	const uint8_t *data = rte_pktmbuf_read(mbuf, 0, length, copy);
	const size_t sum =
		headers_size() - sizeof(struct rte_tcp_hdr) + offsetof(struct rte_tcp_hdr, cksum);

	/* The stock driver's LRO writes a checksum of 0 as all ones, which is the same number. */
	if (data && mbuf->ol_flags & RTE_MBUF_F_RX_LRO && !(due[sum] | due[sum + 1]) &&
	    (data[sum] & data[sum + 1]) == UINT8_MAX)
		due[sum] = due[sum + 1] = UINT8_MAX;
	if (mbuf->pkt_len != length || !data || memcmp(data, due, length) != 0)
		return judge(side, frame, "its mbuf holds other bytes");
	return judge(side, frame, fault_in_metadata(frame, mbuf));
}

int frame_check_sent(enum side side, const struct frame *frame, bool sums)
{
	unsigned int payload = payload_size(frame), segment = segment_size(frame);
	alignas(uint32_t) uint8_t due[MAX_FRAME], sent[MAX_FRAME];

	for (unsigned int first = 0; first < payload; first += segment) {
		unsigned int length = write_frame(frame, sent_tag_size(), first,
						  RTE_MIN(segment, payload - first), due);

		if (offloads_sums() && !sums)
			clear_sums(due + RTE_ETHER_HDR_LEN + sent_tag_size());
		if (mlxk_sim_collect(ethernet.wires[side], sent, sizeof(sent)) != (int)length)
			return judge(side, frame, "it was not sent, or with another length");
		if (memcmp(sent, due, length) != 0)
			return judge(side, frame, "it was sent with other bytes");
	}
	return 0;
}

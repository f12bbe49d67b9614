/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes the packets of txonly and tx_first: UDP to the discard port, with a payload of zeros. */
#include <rte_ip.h>
#include <rte_udp.h>

#include "app/common/cli.h"
#include "app/testpmd/mode.h"

#define BENCHMARK_NET RTE_IPV4(198U, 18, 0, 0) /* RFC 2544 */
#define DISCARD_PORT 9

struct headers {
	struct rte_ether_hdr ether;
	struct rte_ipv4_hdr ip;
	struct rte_udp_hdr udp;
} __attribute__((packed, aligned(2)));

int generate_check(const struct port *port)
{
	if (options.tx_segments > 1 && !(port->tx_offloads & RTE_ETH_TX_OFFLOAD_MULTI_SEGS))
		return cli_fail(-EINVAL, "port %u takes no chains: give txpkts one size%s",
				port->id,
				port->info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_MULTI_SEGS ?
					", or stop and start the port" :
					"");
	for (unsigned int i = 0; i < options.tx_segments; i++) {
		unsigned int needed = options.tx_segment_sizes[i] + RTE_PKTMBUF_HEADROOM;

		if (needed > options.mbuf_size)
			return cli_fail(
				-EINVAL,
				"a txpkts segment of %u bytes needs --mbuf-size=%u; or split it",
				options.tx_segment_sizes[i], needed);
	}
	return 0;
}

static void set_source(struct headers *headers, uint8_t subnet)
{
	struct rte_ipv4_hdr ip = headers->ip;

	ip.src_addr = rte_cpu_to_be_32(BENCHMARK_NET | subnet << 8 | 1);
	ip.hdr_checksum = 0;
	ip.hdr_checksum = rte_ipv4_cksum(&ip);
	headers->ip = ip;
}

static uint16_t make_headers(const struct stream *stream, struct headers *headers)
{
	uint16_t length = 0;

	for (unsigned int i = 0; i < options.tx_segments; i++)
		length += options.tx_segment_sizes[i];
	*headers = (struct headers){
		.ether.ether_type = RTE_BE16(RTE_ETHER_TYPE_IPV4),
		.ip.version_ihl = RTE_IPV4_VHL_DEF,
		.ip.total_length = rte_cpu_to_be_16(length - offsetof(struct headers, ip)),
		.ip.time_to_live = 64,
		.ip.next_proto_id = IPPROTO_UDP,
		.ip.dst_addr = RTE_BE32(BENCHMARK_NET | 2),
		.udp.src_port = RTE_BE16(DISCARD_PORT),
		.udp.dst_port = RTE_BE16(DISCARD_PORT),
		.udp.dgram_len = rte_cpu_to_be_16(length - offsetof(struct headers, udp)),
	};
	mode_address_to_peer(stream, &headers->ether);
	set_source(headers, 0);
	return length;
}

/* Chains the segments. The zeros keep what a buffer held before off the wire. */
static struct rte_mbuf *assemble(struct rte_mbuf **segments, const struct headers *headers,
				 uint16_t length)
{
	size_t copied = 0;

	for (unsigned int i = 0; i < options.tx_segments; i++) {
		char *data = rte_pktmbuf_mtod(segments[i], char *);
		size_t size = options.tx_segment_sizes[i];
		size_t part = RTE_MIN(size, sizeof(*headers) - copied);

		memcpy(data, (const char *)headers + copied, part);
		memset(data + part, 0, size - part);
		copied += part;
		segments[i]->data_len = size;
		if (i > 0)
			segments[i - 1]->next = segments[i];
	}
	segments[0]->nb_segs = options.tx_segments;
	segments[0]->pkt_len = length;
	return segments[0];
}

uint16_t generate_packets(struct stream *stream, struct rte_mbuf **packets, uint16_t count)
{
	struct headers headers;
	uint16_t length = make_headers(stream, &headers), made;

	for (made = 0; made < count; made++) {
		struct rte_mbuf *segments[MAX_TX_SEGMENTS];

		if (rte_pktmbuf_alloc_bulk(packet_pool, segments, options.tx_segments) != 0) {
			/* The Tx queue may hold every mbuf, and frees them only in a burst. */
			rte_eth_tx_done_cleanup(stream->tx_port->id, stream->tx_queue, 0);
			break;
		}
		if (options.txonly_multi_flow)
			set_source(&headers, stream->generated++);
		packets[made] = assemble(segments, &headers, length);
	}
	return made;
}

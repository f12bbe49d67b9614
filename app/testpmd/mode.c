/* SPDX-License-Identifier: BSD-3-Clause */
/* The list of forwarding modes, and those that touch no more than the Ethernet header. */
#include "app/testpmd/mode.h"

void mode_address_to_peer(const struct stream *stream, struct rte_ether_hdr *header)
{
	header->dst_addr = options.peers[stream->tx_port->id];
	header->src_addr = stream->tx_port->address;
}

static uint16_t readdress(struct stream *stream, struct rte_mbuf **packets, uint16_t count)
{
	for (uint16_t i = 0; i < count; i++)
		mode_address_to_peer(stream, rte_pktmbuf_mtod(packets[i], struct rte_ether_hdr *));
	return count;
}

static uint16_t swap_addresses(struct stream *stream __rte_unused, struct rte_mbuf **packets,
			       uint16_t count)
{
	for (uint16_t i = 0; i < count; i++) {
		struct rte_ether_hdr *header = rte_pktmbuf_mtod(packets[i], struct rte_ether_hdr *);

		RTE_SWAP(header->dst_addr, header->src_addr);
	}
	return count;
}

static uint16_t discard(struct stream *stream __rte_unused, struct rte_mbuf **packets,
			uint16_t count)
{
	rte_pktmbuf_free_bulk(packets, count);
	return 0;
}

const struct mode mode_io = { "io", .receives = true, .sends = true };
static const struct mode mac = { "mac", .receives = true, .sends = true, .edit = readdress };
static const struct mode macswap = { "macswap", .receives = true, .sends = true,
				     .edit = swap_addresses };
static const struct mode rxonly = { "rxonly", .receives = true, .edit = discard };
static const struct mode txonly = { "txonly", .sends = true };

const struct mode *const modes[] = {
	&mode_io, &mac, &macswap, &mode_csum, &mode_icmpecho, &rxonly, &txonly, NULL,
};

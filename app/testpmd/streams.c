/* SPDX-License-Identifier: BSD-3-Clause */
/* The topology, and the loop body that every mode shares. Each stream belongs to one lcore. */
#include "app/testpmd/streams.h"

#include <stdlib.h>

#include <rte_net.h>

#include "app/common/cli.h"

/* What txonly may still generate under --exit-after; shared by the lcores. */
static int64_t allowance;

static unsigned int peer_of(unsigned int index, unsigned int port_count)
{
	if (options.topology == TOPOLOGY_LOOP || options.mode->answers || !options.mode->receives)
		return index;
	if (options.topology == TOPOLOGY_CHAINED)
		return (index + 1) % port_count;
	return (index ^ 1) < port_count ? index ^ 1 : index;
}

static unsigned int choose_ports(const struct port **chosen)
{
	unsigned int count = 0;
	uint16_t id;

	RTE_ETH_FOREACH_DEV (id)
		if (id < 64 && options.port_mask >> id & 1)
			chosen[count++] = &ports[id];
	return count;
}

int streams_create(struct streams *streams)
{
	const struct mode *mode = options.mode;
	unsigned int queues = mode->receives ? options.rx_queues : options.tx_queues;
	/* Even rxonly has a Tx queue where it can, for tx_first. */
	unsigned int tx_queues = options.tx_queues ? options.tx_queues : queues;
	const struct port *chosen[RTE_MAX_ETHPORTS];
	unsigned int port_count = choose_ports(chosen);

	if (port_count == 0)
		return cli_fail(-ENODEV, "--portmask selects none of the ports");
	if (!queues || (mode->sends && !options.tx_queues))
		return cli_fail(-EINVAL, "the %s mode needs %s to be at least 1", mode->name,
				options.tx_queues ? "rxq" : "txq");
	streams->count = port_count * queues;
	streams->all = aligned_alloc(RTE_CACHE_LINE_SIZE, streams->count * sizeof(struct stream));
	if (!streams->all)
		return cli_fail(-ENOMEM, "no memory for %u streams", streams->count);
	for (unsigned int i = 0; i < streams->count; i++) {
		unsigned int index = i % port_count, queue = i / port_count;
		unsigned int peer = peer_of(index, port_count);
		/* Streams that share a Tx queue must share an lcore. */
		unsigned int group = mode->sends ? queue % tx_queues : queue;

		streams->all[i] = (struct stream){
			.rx_port = chosen[index],
			.rx_queue = queue,
			.tx_port = chosen[peer],
			.tx_queue = queue % tx_queues,
			.worker = (group * port_count + index) % options.cores,
		};
	}
	allowance = (int64_t)options.exit_after;
	return 0;
}

void streams_destroy(struct streams *streams)
{
	free(streams->all);
	*streams = (struct streams){ 0 };
}

static void describe(const struct stream *stream, const struct rte_mbuf *packet)
{
	const struct rte_ether_hdr *header = rte_pktmbuf_mtod(packet, const struct rte_ether_hdr *);
	char types[256], flags[256];

	rte_get_ptype_name(packet->packet_type, types, sizeof(types));
	rte_get_rx_ol_flag_list(packet->ol_flags, flags, sizeof(flags));
	flockfile(stdout);
	printf("port %u/queue %u: src=" RTE_ETHER_ADDR_PRT_FMT " - dst=" RTE_ETHER_ADDR_PRT_FMT
	       " - type=0x%04x - length=%u - nb_segs=%u",
	       stream->rx_port->id, stream->rx_queue, RTE_ETHER_ADDR_BYTES(&header->src_addr),
	       RTE_ETHER_ADDR_BYTES(&header->dst_addr), rte_be_to_cpu_16(header->ether_type),
	       packet->pkt_len, packet->nb_segs);
	if (packet->ol_flags & RTE_MBUF_F_RX_RSS_HASH)
		printf(" - RSS hash=0x%x", packet->hash.rss);
	if (packet->ol_flags & RTE_MBUF_F_RX_FDIR_ID)
		printf(" - FDIR matched ID=0x%x", packet->hash.fdir.hi);
	if (packet->ol_flags & RTE_MBUF_F_RX_VLAN)
		printf(" - VLAN tci=0x%x", packet->vlan_tci);
	printf(" - hw ptype: %s- ol_flags: %s\n", types, flags);
	funlockfile(stdout);
}

static uint16_t receive(struct stream *stream)
{
	uint16_t count = rte_eth_rx_burst(stream->rx_port->id, stream->rx_queue, stream->packets,
					  options.burst);

	counter_add(&stream->counters.received, count);
	for (uint16_t i = 0; unlikely(options.verbose) && i < count; i++)
		describe(stream, stream->packets[i]);
	return count;
}

static uint16_t generate(struct stream *stream)
{
	int64_t wanted = (int64_t)options.burst, left;
	uint16_t made;

	if (!options.exit_after)
		return generate_packets(stream, stream->packets, wanted);
	left = __atomic_fetch_sub(&allowance, wanted, __ATOMIC_RELAXED);
	made = left > 0 ? generate_packets(stream, stream->packets, RTE_MIN(left, wanted)) : 0;
	__atomic_fetch_add(&allowance, wanted - made, __ATOMIC_RELAXED);
	return made;
}

void stream_drop_pending(struct stream *stream)
{
	counter_add(&stream->counters.dropped, stream->pending);
	rte_pktmbuf_free_bulk(stream->packets, stream->pending);
	stream->pending = 0;
}

static bool send_pending(struct stream *stream)
{
	uint16_t sent = rte_eth_tx_burst(stream->tx_port->id, stream->tx_queue, stream->packets,
					 stream->pending);

	counter_add(&stream->counters.sent, sent);
	stream->pending -= sent;
	if (unlikely(stream->pending)) {
		memmove(stream->packets, stream->packets + sent, stream->pending * sizeof(void *));
		if (!options.exit_after)
			stream_drop_pending(stream);
	}
	return sent > 0;
}

void stream_send_generated(struct stream *stream)
{
	stream->pending = generate_packets(stream, stream->packets, options.burst);
	send_pending(stream);
	stream_drop_pending(stream);
}

bool stream_serve(struct stream *stream)
{
	const struct mode *mode = options.mode;
	uint16_t count;

	if (unlikely(stream->pending))
		return send_pending(stream);
	count = mode->receives ? receive(stream) : generate(stream);
	if (count == 0)
		return false;
	stream->pending = mode->edit ? mode->edit(stream, stream->packets, count) : count;
	return stream->pending == 0 || send_pending(stream);
}

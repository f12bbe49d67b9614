/* SPDX-License-Identifier: BSD-3-Clause */
/* Forwarding modes. Each works on a stream: one Rx queue and the Tx queue that it feeds. */
#ifndef MLXK_TESTPMD_MODE_H
#define MLXK_TESTPMD_MODE_H

#include <stdbool.h>

#include <rte_mbuf.h>

#include "app/testpmd/options.h"
#include "app/testpmd/ports.h"

/* Only the stream's lcore writes these; the main thread may read them meanwhile. */
struct stream_counters {
	uint64_t received;
	uint64_t sent;
	uint64_t dropped;
	uint64_t bad_ip_checksums;
	uint64_t bad_l4_checksums;
};

struct stream {
	const struct port *rx_port;
	const struct port *tx_port;
	uint16_t rx_queue;
	uint16_t tx_queue;
	unsigned int worker;
	uint64_t generated;
	struct stream_counters counters;
	uint16_t pending; /* how many of `packets` still wait for the Tx queue */
	struct rte_mbuf *packets[MAX_BURST];
} __rte_cache_aligned;

struct mode {
	const char *name;
	bool receives; /* if not, it generates */
	bool sends;
	bool answers; /* sends on the port of arrival, whatever the topology */
	/* Optional. Frees the packets not to be sent, closes the gaps, and counts the rest. */
	uint16_t (*edit)(struct stream *stream, struct rte_mbuf **packets, uint16_t count);
};

extern const struct mode mode_io, mode_csum, mode_icmpecho;
extern const struct mode *const modes[]; /* ends in null */

static inline void counter_add(uint64_t *counter, uint64_t amount)
{
	__atomic_store_n(counter, *counter + amount, __ATOMIC_RELAXED);
}

/* Addresses a frame from the stream's Tx port to that port's peer. */
void mode_address_to_peer(const struct stream *stream, struct rte_ether_hdr *header);

/* Checks that the pool and the port can take what generate_packets() makes. */
int generate_check(const struct port *port);

/* Makes up to `count` UDP packets and returns how many the pool allowed. */
uint16_t generate_packets(struct stream *stream, struct rte_mbuf **packets, uint16_t count);

#endif

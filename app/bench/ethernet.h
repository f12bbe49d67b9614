/* SPDX-License-Identifier: BSD-3-Clause */
/* The Ethernet workloads: each driver receives frames on its port and sends them out again. */
#ifndef MLXK_BENCH_ETHERNET_H
#define MLXK_BENCH_ETHERNET_H

#include <stdalign.h>

#include <rte_ethdev.h>

#include "app/bench/bench.h"

#define FULL_BURST 32
#define MAX_FRAME_SIZES 12
#define MAX_FRAME 4096
#define MAX_POOLS 4
#define MAX_REGIONS 1000
#define FRAME_MARK 7

#define TX_CHECKSUMS (RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM)

/* Zeros give the headline. */
struct ethernet_settings {
	uint16_t sizes[MAX_FRAME_SIZES]; /* without the FCS, used in turn; none: 64 */
	uint16_t burst; /* up to FULL_BURST, dividing LAP; 0: FULL_BURST */
	uint16_t queues; /* a power of two; they take bursts in turn */
	uint16_t tx_queues; /* any number; 0: as `queues` */
	uint16_t pools; /* Rx queues have them in turn, and each Tx burst mixes them at random */
	uint16_t regions; /* registered with each port, the pool among them */
	uint16_t backlog; /* frames that always wait in the Rx queue; a multiple of the burst */
	uint16_t tso_size; /* the frames are TCP, and are sent in segments of this size */
	uint16_t mtu;
	uint16_t split; /* so many bytes go to the first pool, and the rest to a second */
	/* With VLAN strip, the frames come tagged; with LRO, in the segments of `tso_size`. */
	uint64_t rx_offloads;
	/* With VLAN insertion, every packet asks for it; with UDP checksums, three in four. */
	uint64_t tx_offloads;
	bool no_fast_free;
	bool mark;
	bool representor;
	const char *model; /* for mlxk_sim_set() */
};

#define MIX_PREFIX "mix-"
/* The scenario of random settings that `mix-SEED` names, or null. Valid until the next call. */
const struct scenario *mix_scenario(const char *name);

/* The adapter is stepped between the bursts. */
extern const struct workload forward_workload;
/* The same between each side's VF and its representor. */
extern const struct workload representor_workload;
/* After some of that, an Rx queue with nothing in it is polled. */
extern const struct workload empty_poll_workload;
/* The adapter's thread runs on another CPU, and the frames go round a loopback wire. */
extern const struct workload threaded_workload;

struct frame {
	uint16_t length;
	uint16_t index;
	uint32_t source; /* the IPv4 address, chosen so that RSS picks the frame's queue */
	uint32_t rss_hash;
	alignas(uint32_t) uint8_t bytes[MAX_FRAME];
};

/* What ports_open() set up. The settings have their defaults filled in. */
extern struct ethernet {
	struct ethernet_settings settings;
	uint16_t port_ids[SIDES];
	unsigned int wires[SIDES]; /* the adapter's ports on which frames come and go */
	uint16_t round_queues; /* the Rx queues that give a burst each, before these are sent */
	struct frame frames[LAP];
} ethernet;

int ports_open(const void *given);
void ports_close(void);
json_t *ports_describe(enum side side);
uint64_t ports_read_counter(enum side side, const char *name);

uint16_t measured_rx(uint16_t port, uint16_t queue, struct rte_mbuf **mbufs, uint16_t count);
uint16_t measured_tx(uint16_t port, uint16_t queue, struct rte_mbuf **mbufs, uint16_t count);

/* Takes exactly one burst, which must be there already. `mbufs` has room for two. */
int ports_receive(enum side side, uint16_t queue, struct rte_mbuf **mbufs, struct stopwatch *watch);
int ports_send(enum side side, uint16_t queue, struct rte_mbuf **mbufs, struct stopwatch *watch);

extern uint8_t frames_rss_key[40];

/* Fills ethernet.frames with a lap of different frames. */
void frames_build(void);

void frame_inject(enum side side, const struct frame *frame);

/* Gives each packet its own time, if the settings ask for that. Returns the last one's delay. */
uint64_t frames_stamp(enum side side, struct rte_mbuf **mbufs, unsigned int count);

/* The bytes that a lap puts on the wire. */
uint64_t frames_sent_bytes(void);

/*
 * Asks for the settings' offloads, but for checksums only if `sums`. If `checked`, the packet's
 * checksums are cleared, so that the wire shows whether the adapter was asked for them.
 */
void frame_prepare_to_send(struct rte_mbuf *mbuf, bool sums, bool checked);

/* These report what is wrong. The second takes the frame, or its segments, from the adapter. */
int frame_check_mbuf(enum side side, const struct frame *frame, const struct rte_mbuf *mbuf);
int frame_check_sent(enum side side, const struct frame *frame, bool sums);

#endif

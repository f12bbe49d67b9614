/* SPDX-License-Identifier: BSD-3-Clause */
/* The Ethernet workload: each driver receives UDP frames on one queue and sends them on another. */
#ifndef MLXK_BENCH_ETHERNET_H
#define MLXK_BENCH_ETHERNET_H

#include <stdalign.h>

#include <rte_mbuf.h>

#include "app/bench/bench.h"

#define MAX_FRAME_SIZES 12
#define MAX_FRAME 1518
#define FRAME_MARK 7

/* Zeros give the headline. */
struct ethernet_settings {
	uint16_t sizes[MAX_FRAME_SIZES]; /* without the FCS, used in turn; none: 64 */
	uint16_t burst; /* up to 32, dividing LAP; 0: 32 */
	bool no_fast_free;
	bool offloads; /* checksums, RSS hash and VLAN strip, on tagged frames */
	bool mark;
	const char *compression; /* for mlxk_sim_set(); null: the model's mix */
};

extern const struct workload ethernet_workload;

struct frame {
	uint16_t length;
	uint32_t rss_hash;
	alignas(uint32_t) uint8_t bytes[MAX_FRAME];
};

extern uint8_t frames_rss_key[40];

/* Fills `frames` with a lap of different frames. */
void frames_build(const struct ethernet_settings *settings, struct frame *frames);

/* These return what is wrong, or null. */
const char *frame_check_mbuf(const struct ethernet_settings *settings, const struct frame *frame,
			     const struct rte_mbuf *mbuf);
const char *frame_check_sent(const struct ethernet_settings *settings, const struct frame *frame,
			     const uint8_t *sent, int length);

uint16_t frame_sent_length(const struct ethernet_settings *settings, const struct frame *frame);

#endif

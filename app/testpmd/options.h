/* SPDX-License-Identifier: BSD-3-Clause */
/* The settings of mlxk-testpmd. The command line fills them, and commands change them. */
#ifndef MLXK_TESTPMD_OPTIONS_H
#define MLXK_TESTPMD_OPTIONS_H

#include <stdbool.h>

#include <rte_ethdev.h>

#define MAX_BURST 512
#define MAX_TX_SEGMENTS 32

enum topology {
	TOPOLOGY_PAIRED,
	TOPOLOGY_CHAINED,
	TOPOLOGY_LOOP,
};

struct options {
	bool interactive;
	bool auto_start;
	bool tx_first;
	bool txonly_multi_flow;
	bool isolate_all;
	bool leave_ports_stopped;
	const char *cmdline_file;
	const struct mode *mode;
	enum topology topology;
	uint64_t port_mask;
	uint64_t cores;
	uint64_t rx_queues;
	uint64_t tx_queues;
	uint64_t rx_descriptors;
	uint64_t tx_descriptors;
	uint64_t burst;
	uint64_t stats_period_s;
	uint64_t exit_after;
	uint64_t verbose;
	uint64_t mbufs; /* 0: as many as the rings need */
	uint64_t mbuf_size;
	uint64_t mbuf_cache;
	uint64_t max_frame; /* with the CRC; 0 leaves the MTU alone */
	uint64_t rx_offloads;
	uint64_t tx_offloads;
	bool tx_offloads_given;
	uint64_t rss_types;
	uint16_t tx_segment_sizes[MAX_TX_SEGMENTS];
	unsigned int tx_segments;
	struct rte_ether_addr peers[RTE_MAX_ETHPORTS];
};

extern struct options options;

/*
 * Reads the words after "--". Returns the number of words that belong to EAL, 0 once it has
 * answered --help or --version, or -EINVAL after one line of complaint.
 */
int options_parse(int argc, char **argv);

/* Sets the option --`name` as the command line would. */
int options_set(const char *name, const char *value);

#endif

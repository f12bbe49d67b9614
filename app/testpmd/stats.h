/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints the counters of ports and of a run, under dpdk-testpmd's labels. Main thread only. */
#ifndef MLXK_TESTPMD_STATS_H
#define MLXK_TESTPMD_STATS_H

#include "app/testpmd/streams.h"

/* Rates are those since the previous call, or since the run began. */
int stats_print_port(struct port *port);
int stats_print_extended(struct port *port);
int stats_clear(struct port *port);
int stats_clear_extended(struct port *port);

/* A run lasts from the start of forwarding to its stop. */
void stats_begin_run(void);
void stats_end_run(void);
void stats_print_run(const struct streams *streams);

/* What the ports have missed, or received or sent in error, during the run. */
uint64_t stats_lost_by_ports(void);

/* The counters of one port's share of the streams, or with a null port of them all. */
struct stream_counters stats_sum_streams(const struct streams *streams, const struct port *port);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* The flow workload: a rule for each UDP connection is created, and later destroyed. */
#ifndef MLXK_BENCH_FLOW_H
#define MLXK_BENCH_FLOW_H

#include "app/bench/bench.h"

struct flow_settings {
	uint32_t group;
	bool rewrite; /* each rule sets its own source address and port, as a NAT does */
};

extern const struct workload flow_workload;

/* Instructions inside measured_PHASE. Both leave the model out, and `own` rdma-core too. */
struct flow_cost {
	uint64_t all;
	uint64_t own;
};

/* Adds what callgrind has counted since the last call. */
int flow_cost_add(const char *phase, struct flow_cost *cost);

#endif

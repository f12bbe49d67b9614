/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The offload workload: bursts of 4 KiB writes over a queue pair that is looped back, through
 * libmlxk and through rdma-core's own calls. Each write completes, and a burst has one doorbell.
 */
#ifndef MLXK_APP_BENCH_OFFLOAD_OFFLOAD_H
#define MLXK_APP_BENCH_OFFLOAD_OFFLOAD_H

#include <stdint.h>

#include "app/bench/bench.h"

#define OFFLOAD_BURST 32
#define OFFLOAD_BYTES 4096

struct offload_settings {
	bool encrypt; /* A UMR before each write sets its mkey's KLM list and tweak. */
};

extern const struct workload offload_workload;

struct offload_buffers {
	uint8_t from[OFFLOAD_BURST][OFFLOAD_BYTES];
	uint8_t to[OFFLOAD_BURST][OFFLOAD_BYTES];
};

extern const uint8_t offload_xts_key[64];

/* One side. After a failed open, close undoes what was done. */
struct offload_library {
	const char *name;
	int (*open)(const struct offload_settings *settings, struct offload_buffers *buffers);
	/* A burst whose ids and tweaks count from `first`. Not 0 if it failed. */
	int (*post)(uint64_t first);
	/* How many completions were good, and had those ids. */
	unsigned int (*poll)(uint64_t first);
	void (*close)(void);
};

extern const struct offload_library offload_ours, offload_verbs;

#endif

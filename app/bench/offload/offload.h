/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The offload workloads: bursts over a queue pair that is looped back, through libmlxk, beside
 * rdma-core's own calls or ISA-L. Each request completes, and a burst has one doorbell.
 */
#ifndef MLXK_APP_BENCH_OFFLOAD_OFFLOAD_H
#define MLXK_APP_BENCH_OFFLOAD_OFFLOAD_H

#include <stdint.h>

#include "app/bench/bench.h"

#define OFFLOAD_BURST 32
#define OFFLOAD_BYTES 4096 /* Of every request beside rdma-core. */
#define OFFLOAD_ROOM (5 * OFFLOAD_BYTES) /* For 16 KiB with its fields. */
/* T10 DIF, of type 1. */
#define OFFLOAD_BLOCK 512
#define OFFLOAD_FIELD 8
#define OFFLOAD_REFERENCE_TAG 1000
#define OFFLOAD_APPLICATION_TAG 7

enum offload_work {
	OFFLOAD_WRITE,
	OFFLOAD_XTS, /* A UMR before each write sets its mkey's KLM list and tweak. */
	OFFLOAD_COPY_CRC, /* From here on, our side is an accelerator. */
	OFFLOAD_DIF_INSERT,
	OFFLOAD_DIF_STRIP,
};

struct offload_settings {
	enum offload_work work;
	uint32_t bytes; /* Of data. */
};

static inline uint32_t offload_from_bytes(const struct offload_settings *settings)
{
	return settings->bytes + (settings->work == OFFLOAD_DIF_STRIP) * settings->bytes /
					 OFFLOAD_BLOCK * OFFLOAD_FIELD;
}

static inline uint32_t offload_to_bytes(const struct offload_settings *settings)
{
	return settings->bytes + (settings->work == OFFLOAD_DIF_INSERT) * settings->bytes /
					 OFFLOAD_BLOCK * OFFLOAD_FIELD;
}

/* Beside rdma-core, and beside ISA-L. */
extern const struct workload offload_workload, offload_isal_workload;

struct offload_buffers {
	uint8_t from[OFFLOAD_BURST][OFFLOAD_ROOM];
	uint8_t to[OFFLOAD_BURST][OFFLOAD_ROOM];
	uint32_t checksums[OFFLOAD_BURST];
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

extern const struct offload_library offload_ours, offload_accel, offload_verbs, offload_isal;

uint32_t offload_isal_copy_crc(uint8_t *to, uint8_t *from, uint32_t bytes);
void offload_isal_insert(uint8_t *to, uint8_t *from, uint32_t bytes);

#endif

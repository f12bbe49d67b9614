/* SPDX-License-Identifier: BSD-3-Clause */
/* The crypto, compress and DMA classes behind one face, each on device 0 with two queues or one. */
#ifndef MLXK_TEST_DRIVER_FAILURE_ENGINES_H
#define MLXK_TEST_DRIVER_FAILURE_ENGINES_H

#include "test/support/port.h"

#define ENGINE_DEPTH 32

enum engine_result {
	ENGINE_NOTHING,
	ENGINE_DONE,
	ENGINE_FAILED,
};

struct engine {
	const char *args;
	uint16_t queues;
	/* Takes the probed device as far as its start. An error is no failure of the test. */
	int (*open)(void);
	/* Stops and closes it, however far `open` came. */
	void (*close)(void);
	/* Up to ENGINE_DEPTH operations may be out, numbered in turn on each queue. */
	bool (*enqueue)(uint16_t queue, unsigned int number);
	/* Asserts that what comes back is that operation, and lies within its buffers. */
	enum engine_result (*dequeue)(uint16_t queue, unsigned int number);
	/* Counts DPDK's event for a failed adapter. NULL ends that. */
	void (*count_events)(unsigned int *count);
	uint64_t (*errors)(void);
};

extern const struct engine xts_engine, gcm_engine, compress_engine, dma_engine;

/* The buffers of all operations. */
void engines_begin(void);
void engines_end(void);
bool engine_output_is_right(uint16_t queue, unsigned int number);
bool engine_output_is_untouched(uint16_t queue, unsigned int number);

#endif

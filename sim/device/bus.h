/* SPDX-License-Identifier: BSD-3-Clause */
/* Counts the PCIe transactions that a card would make, for benchmarks. */
#ifndef SIM_DEVICE_BUS_H
#define SIM_DEVICE_BUS_H

#include "sim/device/card.h"

/* One access is one WQE, buffer segment, completion or array of mini-CQEs. */
static inline void sim_bus_read(struct sim_adapter *adapter, size_t bytes)
{
	adapter->counters.bus_reads++;
	adapter->counters.bus_read_bytes += bytes;
}

static inline void sim_bus_write(struct sim_adapter *adapter, size_t bytes)
{
	adapter->counters.bus_writes++;
	adapter->counters.bus_write_bytes += bytes;
}

/* Flushes a cache line, as a card's DMA write does on a machine without DDIO. */
static inline void sim_bus_evict(const void *line)
{
#if defined(__x86_64__)
	__builtin_ia32_clflush(line);
#elif defined(__aarch64__)
	__asm__ volatile("dc civac, %0" : : "r"(line) : "memory");
#else
	(void)line;
#endif
}

/* Takes a cache line that the model is about to write. No address faults. */
static inline void sim_bus_prefetch_write(const void *line)
{
#if defined(__x86_64__)
	/* Without -mprfchw the builtin only reads, and the line would cross between CPUs twice. */
	__asm__ volatile("prefetchw (%0)" : : "r"(line));
#else
	__builtin_prefetch(line, 1);
#endif
}

/* Starts or stops counting the stores to the doorbell pages that are mapped now. */
int sim_bus_count_doorbells(bool on);

#endif

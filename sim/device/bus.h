/* SPDX-License-Identifier: BSD-3-Clause */
/* What a card would pay for on PCIe, counted for benchmarks. */
#ifndef MLXK_SIM_DEVICE_BUS_H
#define MLXK_SIM_DEVICE_BUS_H

#include "sim/device/card.h"

/* One access is one WQE, buffer segment, completion or array of mini-CQEs. */
static inline void sim_bus_read(struct sim_adapter *adapter, size_t bytes)
{
	adapter->tally.bus_reads++;
	adapter->tally.bus_read_bytes += bytes;
}

static inline void sim_bus_write(struct sim_adapter *adapter, size_t bytes)
{
	adapter->tally.bus_writes++;
	adapter->tally.bus_write_bytes += bytes;
}

/* Takes a line out of the caches, as a card's write does where there is no DDIO. */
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

/* Starts or stops counting the stores to the doorbell pages that are mapped now. */
int sim_bus_count_doorbells(bool on);

#endif

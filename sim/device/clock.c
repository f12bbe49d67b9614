/* SPDX-License-Identifier: BSD-3-Clause */
/* The card's two clocks: free-running, which counts from boot, and real-time. */
#include <time.h>

#include "sim/device/card.h"

#define NS_PER_MS 1000000

static uint64_t now_ns;
static uint64_t real_time_offset_ns;

static uint64_t read_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SIM_NS_PER_S + now.tv_nsec;
}

static uint64_t ticks_at(const struct sim_adapter *adapter, uint64_t ns)
{
	uint64_t khz = adapter->model.frequency_khz;

	return ns / NS_PER_MS * khz + ns % NS_PER_MS * khz / NS_PER_MS;
}

/* The kernel's clock page shows the free-running clock, whatever the timestamp mode. */
static void show_clock(struct sim_adapter *adapter)
{
	uint64_t real_ns = now_ns + real_time_offset_ns;

	adapter->ticks = ticks_at(adapter, now_ns);
	adapter->real_time = real_ns / SIM_NS_PER_S << 32 | real_ns % SIM_NS_PER_S;
	if (adapter->clock_words)
		__atomic_store_n((uint64_t *)adapter->clock_words, htobe64(adapter->ticks),
				 __ATOMIC_RELAXED);
}

void sim_clock_advance(void)
{
	now_ns = read_ns(CLOCK_MONOTONIC);
	if (!real_time_offset_ns)
		real_time_offset_ns = read_ns(CLOCK_REALTIME) - now_ns;
	for (unsigned int port = 0; port < sim_adapter_count; port++)
		if (sim_adapters[port])
			show_clock(sim_adapters[port]);
}

uint64_t sim_clock_now_ns(void)
{
	return now_ns;
}

void sim_adapter_publish_clock(struct sim_adapter *adapter, void *words)
{
	sim_adapter_lock();
	adapter->clock_words = words;
	sim_clock_advance();
	sim_adapter_unlock();
}

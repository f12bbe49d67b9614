/* SPDX-License-Identifier: BSD-3-Clause */
/* The card's two clocks: free-running, which counts from boot, and real-time. */
#include <time.h>

#include "sim/device/card.h"

#define NS_PER_MS 1000000

static uint64_t now_ns;
static uint64_t real_time_offset_ns;
static uint64_t lead_ns; /* How far sim_clock_jump() has put it ahead of the machine's. */
static bool held;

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

static void show(void *word, uint64_t value)
{
	__atomic_store_n((uint64_t *)word, htobe64(value), __ATOMIC_RELAXED);
}

static void show_clocks(struct sim_adapter *adapter)
{
	uint64_t real_ns = now_ns + real_time_offset_ns;

	adapter->ticks = ticks_at(adapter, now_ns);
	adapter->real_time = real_ns / SIM_NS_PER_S << 32 | real_ns % SIM_NS_PER_S;
	if (!adapter->clock_words)
		return;
	show(adapter->clock_words, adapter->ticks);
	if (sim_model_keeps_real_time(&adapter->model))
		show((uint8_t *)adapter->clock_words + MLXK_BAR_REAL_TIME - MLXK_BAR_TICKS,
		     adapter->real_time);
}

void sim_clock_advance(void)
{
	if (!held)
		now_ns = read_ns(CLOCK_MONOTONIC) + lead_ns;
	if (!real_time_offset_ns)
		real_time_offset_ns = read_ns(CLOCK_REALTIME) - now_ns;
	for (unsigned int port = 0; port < sim_adapter_count; port++)
		if (sim_adapters[port])
			show_clocks(sim_adapters[port]);
}

void sim_clock_jump(uint64_t ns)
{
	sim_clock_advance();
	held = true;
	now_ns += ns;
	sim_clock_advance();
}

void sim_clock_release(void)
{
	uint64_t machine_ns = read_ns(CLOCK_MONOTONIC);

	if (held && now_ns > machine_ns + lead_ns)
		lead_ns = now_ns - machine_ns;
	held = false;
}

bool sim_clock_is_held(void)
{
	return held;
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

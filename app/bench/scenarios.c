/* SPDX-License-Identifier: BSD-3-Clause */
/* The benchmark's rows. Each differs from the headline only in what it names. */
#include "app/bench/bench.h"
#include "app/bench/ethernet.h"
#include "app/bench/offload/offload.h"

#define ETHERNET(...)                   \
	.workload = &ethernet_workload, \
	.settings = (&(const struct ethernet_settings){ __VA_ARGS__ })

const struct scenario scenarios[] = {
	{ "headline", "64 bytes, bursts of 32, fast free", ETHERNET(.sizes = { 64 }) },
	{ "no-fast-free", "no fast free", ETHERNET(.no_fast_free = true) },
	{ "offloads", "checksum, RSS hash and VLAN strip", ETHERNET(.offloads = true) },
	{ "mark", "checksum, RSS hash, VLAN strip and mark",
	  ETHERNET(.offloads = true, .mark = true) },
	{ "plain", "no completion is compressed", ETHERNET(.compression = "compression=never") },
	{ "compressed", "completions are compressed in the longest runs",
	  ETHERNET(.compression = "compression=full") },
	{ "imix", "60, 590 and 1514 bytes as 7:4:1",
	  ETHERNET(.sizes = { 60, 590, 60, 60, 590, 60, 1514, 60, 590, 60, 60, 590 }) },
	{ "1500", "1500 bytes", ETHERNET(.sizes = { 1500 }) },
	{ "burst-4", "bursts of 4", ETHERNET(.burst = 4) },
	{ "burst-1", "bursts of 1", ETHERNET(.burst = 1) },
	{ "rdma-write", "4 KiB loopback writes, beside rdma-core", .workload = &offload_workload,
	  .settings = &(const struct offload_settings){ false } },
	{ "xts-write", "the same through AES-XTS keys", .workload = &offload_workload,
	  .settings = &(const struct offload_settings){ true } },
	{ 0 },
};

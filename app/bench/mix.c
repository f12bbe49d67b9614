/* SPDX-License-Identifier: BSD-3-Clause */
/* Scenarios of random settings: programs mix what the fixed rows show one at a time. */
#include <ctype.h>
#include <stdlib.h>

#include "app/bench/ethernet.h"

#define MAX_QUEUES 16
#define STOCK_INLINE_QUEUES 8
#define JUMBO_MTU 9000

static unsigned int between(unsigned int low, unsigned int high)
{
	return low + (unsigned int)(drand48() * (high - low + 1));
}

static uint64_t one_in(unsigned int times, uint64_t offloads)
{
	return between(1, times) == 1 ? offloads : 0;
}

static void choose_offloads(struct ethernet_settings *settings)
{
	settings->rx_offloads |= one_in(2, RTE_ETH_RX_OFFLOAD_CHECKSUM);
	settings->rx_offloads |= one_in(2, RTE_ETH_RX_OFFLOAD_RSS_HASH);
	settings->rx_offloads |= one_in(2, RTE_ETH_RX_OFFLOAD_VLAN_STRIP);
	settings->rx_offloads |= one_in(3, RTE_ETH_RX_OFFLOAD_TIMESTAMP);
	settings->rx_offloads |= one_in(3, RTE_ETH_RX_OFFLOAD_SCATTER);
	settings->rx_offloads |= one_in(6, RTE_ETH_RX_OFFLOAD_KEEP_CRC);
	settings->tx_offloads |= one_in(2, TX_CHECKSUMS);
	settings->tx_offloads |= one_in(2, RTE_ETH_TX_OFFLOAD_MULTI_SEGS);
	settings->tx_offloads |= one_in(3, RTE_ETH_TX_OFFLOAD_TCP_TSO);
	settings->tx_offloads |= one_in(3, RTE_ETH_TX_OFFLOAD_VLAN_INSERT);
	settings->mtu = settings->rx_offloads & RTE_ETH_RX_OFFLOAD_SCATTER ? JUMBO_MTU : 0;
	/* The stock driver refuses fast free with chains. */
	settings->no_fast_free = between(0, 1) || settings->pools > 1 ||
				 settings->tx_offloads & RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
	/* Unless it inlines, it has no burst function for tags and checksums with chains or TSO. */
	if (settings->tx_queues < STOCK_INLINE_QUEUES && settings->tx_offloads & TX_CHECKSUMS &&
	    settings->tx_offloads & RTE_ETH_TX_OFFLOAD_VLAN_INSERT)
		settings->tx_offloads &= TX_CHECKSUMS | RTE_ETH_TX_OFFLOAD_VLAN_INSERT;
}

/* Half of the lengths are short enough to inline. */
static void choose_sizes(struct ethernet_settings *settings)
{
	/* A shorter one would be padded on the wire once its tag is stripped. */
	unsigned int least = settings->rx_offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP ? 64 : 60;

	for (unsigned int i = between(0, 1) ? 1 : MAX_FRAME_SIZES; i--;)
		settings->sizes[i] = between(least, between(0, 1) ? 256 : 1500);
}

const struct scenario *mix_scenario(const char *name)
{
	static struct ethernet_settings settings;
	static struct scenario scenario;
	static char description[160];
	const char *digits = name + strlen(MIX_PREFIX);
	char *end;

	if (strncmp(name, MIX_PREFIX, strlen(MIX_PREFIX)) != 0 || !isdigit(*digits))
		return NULL;
	/* Neighbouring seeds would start alike. */
	srand48((long)(strtoul(digits, &end, 10) * 2654435761u));
	if (*end)
		return NULL;
	settings = (struct ethernet_settings){ .tx_queues = between(1, MAX_QUEUES) };
	settings.queues = rte_align32prevpow2(settings.tx_queues);
	settings.pools = between(1, 3);
	choose_offloads(&settings);
	choose_sizes(&settings);
	snprintf(description, sizeof(description),
		 "%u Tx queues, %u pools, offloads %#" PRIx64 " and %#" PRIx64 ", %s, %u bytes%s",
		 settings.tx_queues, settings.pools, settings.rx_offloads, settings.tx_offloads,
		 settings.no_fast_free ? "no fast free" : "fast free", settings.sizes[0],
		 settings.sizes[1] ? " and others" : "");
	scenario = (struct scenario){ name, description, &forward_workload, &settings,
				      .instruction_target = 0.60 };
	return &scenario;
}

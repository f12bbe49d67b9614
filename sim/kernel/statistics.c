/* SPDX-License-Identifier: BSD-3-Clause */
/* What ethtool -S shows, under the names of Linux's mlx5 driver. */
#include <stddef.h>

#include "sim/kernel/netdev.h"

#define FCS_BYTES 4
#define AT(field) offsetof(struct sim_port_counters, field)

enum source {
	NEVER, /* The model has no such event, so it stays 0. */
	COUNTER,
	WIRE_PACKETS, /* The sum of unicast, multicast and broadcast. */
	WIRE_BYTES, /* The same, with each frame's FCS. */
};

static const struct statistic {
	const char *name;
	enum source source;
	size_t offset;
} statistics[] = {
	{ "rx_packets", COUNTER, AT(rx_unsteered) },
	{ "tx_packets", NEVER, 0 },
	{ "rx_wqe_err", NEVER, 0 },
	{ "rx_out_of_buffer", NEVER, 0 },
	{ "rx_vport_unicast_packets", COUNTER, AT(rx[SIM_UNICAST].packets) },
	{ "rx_vport_unicast_bytes", COUNTER, AT(rx[SIM_UNICAST].bytes) },
	{ "tx_vport_unicast_packets", COUNTER, AT(tx[SIM_UNICAST].packets) },
	{ "tx_vport_unicast_bytes", COUNTER, AT(tx[SIM_UNICAST].bytes) },
	{ "rx_vport_multicast_packets", COUNTER, AT(rx[SIM_MULTICAST].packets) },
	{ "rx_vport_multicast_bytes", COUNTER, AT(rx[SIM_MULTICAST].bytes) },
	{ "tx_vport_multicast_packets", COUNTER, AT(tx[SIM_MULTICAST].packets) },
	{ "tx_vport_multicast_bytes", COUNTER, AT(tx[SIM_MULTICAST].bytes) },
	{ "rx_vport_broadcast_packets", COUNTER, AT(rx[SIM_BROADCAST].packets) },
	{ "rx_vport_broadcast_bytes", COUNTER, AT(rx[SIM_BROADCAST].bytes) },
	{ "tx_vport_broadcast_packets", COUNTER, AT(tx[SIM_BROADCAST].packets) },
	{ "tx_vport_broadcast_bytes", COUNTER, AT(tx[SIM_BROADCAST].bytes) },
	{ "tx_packets_phy", WIRE_PACKETS, AT(tx) },
	{ "rx_packets_phy", WIRE_PACKETS, AT(rx) },
	{ "rx_crc_errors_phy", COUNTER, AT(rx_bad_fcs) },
	{ "tx_bytes_phy", WIRE_BYTES, AT(tx) },
	{ "rx_bytes_phy", WIRE_BYTES, AT(rx) },
	{ "rx_in_range_len_errors_phy", NEVER, 0 },
	{ "rx_oversize_pkts_phy", COUNTER, AT(rx_oversize) },
	{ "rx_symbol_err_phy", NEVER, 0 },
	{ "rx_discards_phy", COUNTER, AT(rx_discards) },
	{ "tx_discards_phy", COUNTER, AT(tx_discards) },
	{ "tx_errors_phy", NEVER, 0 },
};

const char *sim_statistic_name(unsigned int index)
{
	return index < sizeof(statistics) / sizeof(statistics[0]) ? statistics[index].name : NULL;
}

uint64_t sim_statistic_value(unsigned int index, const struct sim_port_counters *counters)
{
	const struct statistic *statistic = &statistics[index];
	const void *at = (const char *)counters + statistic->offset;
	const struct sim_traffic *by_cast = at;
	uint64_t sum = 0;

	if (statistic->source == NEVER)
		return 0;
	if (statistic->source == COUNTER)
		return *(const _Atomic uint64_t *)at;
	for (int i = 0; i < SIM_CAST_COUNT; i++)
		sum += statistic->source == WIRE_PACKETS ?
			       by_cast[i].packets :
			       by_cast[i].bytes + by_cast[i].packets * FCS_BYTES;
	return sum;
}

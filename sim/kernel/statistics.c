/* SPDX-License-Identifier: BSD-3-Clause */
/* What ethtool -S shows, under the names of Linux's mlx5 driver. */
#include <stddef.h>

#include "sim/kernel/netdev.h"

#define FCS_BYTES 4
#define AT(field) offsetof(struct sim_port_counters, field)

_Static_assert(AT(vport_tx) - AT(tx) == AT(vport_rx) - AT(rx), "VPORT adds one distance");

enum source {
	NEVER, /* The model has no such event, so it stays 0. */
	COUNTER,
	VPORT, /* A counter of rx or tx, which a switched port has in vport_rx or vport_tx. */
	PACKETS, /* The sum of unicast, multicast and broadcast. */
	BYTES,
	WIRE_BYTES, /* The same, with each frame's FCS. */
};

struct statistic {
	const char *name;
	enum source source;
	size_t offset;
};

static const struct statistic of_function[] = {
	{ "rx_packets", COUNTER, AT(rx_unsteered) },
	{ "tx_packets", NEVER, 0 },
	{ "rx_wqe_err", NEVER, 0 },
	{ "rx_out_of_buffer", NEVER, 0 },
	{ "rx_vport_unicast_packets", VPORT, AT(rx[SIM_UNICAST].packets) },
	{ "rx_vport_unicast_bytes", VPORT, AT(rx[SIM_UNICAST].bytes) },
	{ "tx_vport_unicast_packets", VPORT, AT(tx[SIM_UNICAST].packets) },
	{ "tx_vport_unicast_bytes", VPORT, AT(tx[SIM_UNICAST].bytes) },
	{ "rx_vport_multicast_packets", VPORT, AT(rx[SIM_MULTICAST].packets) },
	{ "rx_vport_multicast_bytes", VPORT, AT(rx[SIM_MULTICAST].bytes) },
	{ "tx_vport_multicast_packets", VPORT, AT(tx[SIM_MULTICAST].packets) },
	{ "tx_vport_multicast_bytes", VPORT, AT(tx[SIM_MULTICAST].bytes) },
	{ "rx_vport_broadcast_packets", VPORT, AT(rx[SIM_BROADCAST].packets) },
	{ "rx_vport_broadcast_bytes", VPORT, AT(rx[SIM_BROADCAST].bytes) },
	{ "tx_vport_broadcast_packets", VPORT, AT(tx[SIM_BROADCAST].packets) },
	{ "tx_vport_broadcast_bytes", VPORT, AT(tx[SIM_BROADCAST].bytes) },
	{ "tx_packets_phy", PACKETS, AT(tx) },
	{ "rx_packets_phy", PACKETS, AT(rx) },
	{ "rx_crc_errors_phy", COUNTER, AT(rx_bad_fcs) },
	{ "tx_bytes_phy", WIRE_BYTES, AT(tx) },
	{ "rx_bytes_phy", WIRE_BYTES, AT(rx) },
	{ "rx_in_range_len_errors_phy", NEVER, 0 },
	{ "rx_oversize_pkts_phy", COUNTER, AT(rx_oversize) },
	{ "rx_symbol_err_phy", NEVER, 0 },
	{ "rx_discards_phy", COUNTER, AT(rx_discards) },
	{ "tx_discards_phy", COUNTER, AT(tx_discards) },
	{ "tx_errors_phy", NEVER, 0 },
	{ 0 },
};

/* What the function sends, its representor receives (Linux: core/en_rep.c). */
static const struct statistic of_representor[] = {
	{ "rx_packets", COUNTER, AT(representor_rx.packets) },
	{ "rx_bytes", COUNTER, AT(representor_rx.bytes) },
	{ "tx_packets", NEVER, 0 },
	{ "tx_bytes", NEVER, 0 },
	{ "vport_rx_packets", PACKETS, AT(vport_tx) },
	{ "vport_rx_bytes", BYTES, AT(vport_tx) },
	{ "vport_tx_packets", PACKETS, AT(vport_rx) },
	{ "vport_tx_bytes", BYTES, AT(vport_rx) },
	{ 0 },
};

static const struct statistic *statistics_of(unsigned int interface)
{
	return sim_is_representor(interface) ? of_representor : of_function;
}

const char *sim_statistic_name(unsigned int interface, unsigned int index)
{
	return interface == SIM_BOND ? NULL : statistics_of(interface)[index].name;
}

uint64_t sim_statistic_value(unsigned int interface, unsigned int index)
{
	const struct statistic *statistic = &statistics_of(interface)[index];
	const unsigned int port = sim_interface_port(interface);
	const char *at = (const char *)&sim_run()->ports[port].counters + statistic->offset;
	const struct sim_traffic *by_cast = (const void *)at;
	uint64_t packets = 0, bytes = 0;

	if (statistic->source == NEVER)
		return 0;
	if (statistic->source == VPORT && sim_port_is_switched(port))
		at += AT(vport_rx) - AT(rx);
	if (statistic->source == COUNTER || statistic->source == VPORT)
		return *(const _Atomic uint64_t *)at;
	for (int i = 0; i < SIM_CAST_COUNT; i++) {
		packets += by_cast[i].packets;
		bytes += by_cast[i].bytes;
	}
	if (statistic->source == PACKETS)
		return packets;
	return bytes + (statistic->source == WIRE_BYTES ? packets * FCS_BYTES : 0);
}

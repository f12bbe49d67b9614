/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Extended statistics: the kernel's counters, under the stock PMD's names. They count the
 * kernel's own traffic too, and cannot be cleared, so a reset moves a baseline.
 */

#include "drivers/net/stats.h"

/* clang-format off */
#define BY_CAST(way, cast, unit) { #way "_" #cast "_" #unit, #way "_vport_" #cast "_" #unit, true }
#define ALL_CASTS(way, unit) \
	BY_CAST(way, unicast, unit), BY_CAST(way, multicast, unit), BY_CAST(way, broadcast, unit)
#define BY_PRIORITY(n, cause) \
	{ "rx_prio" #n "_" #cause "_discard_packets", "rx_prio" #n "_" #cause "_discard", false }
#define ALL_PRIORITIES(cause) \
	BY_PRIORITY(0, cause), BY_PRIORITY(1, cause), BY_PRIORITY(2, cause), BY_PRIORITY(3, cause), \
	BY_PRIORITY(4, cause), BY_PRIORITY(5, cause), BY_PRIORITY(6, cause), BY_PRIORITY(7, cause)
/* clang-format on */

static const struct row {
	const char *name;
	const char *kernel_name; /* NULL: our count. The kernel's covers only its own queues. */
	bool always; /* TRex insists on it, so it shows as 0 where the kernel lacks it. */
} rows[] = {
	ALL_CASTS(rx, bytes),
	ALL_CASTS(rx, packets),
	ALL_CASTS(tx, bytes),
	ALL_CASTS(tx, packets),
	{ "rx_wqe_errors", "rx_wqe_err", true },
	{ "rx_phy_crc_errors", "rx_crc_errors_phy", true },
	{ "rx_phy_in_range_len_errors", "rx_in_range_len_errors_phy", true },
	{ "rx_phy_symbol_errors", "rx_symbol_err_phy", true },
	{ "tx_phy_errors", "tx_errors_phy", true },
	{ "rx_out_of_buffer", NULL, true },
	{ "rx_phy_packets", "rx_packets_phy", false },
	{ "rx_phy_bytes", "rx_bytes_phy", false },
	{ "rx_phy_discard_packets", "rx_discards_phy", false },
	{ "tx_phy_packets", "tx_packets_phy", false },
	{ "tx_phy_bytes", "tx_bytes_phy", false },
	{ "tx_phy_discard_packets", "tx_discards_phy", false },
	ALL_PRIORITIES(buf),
	ALL_PRIORITIES(cong),
	{ "rx_vport_packets", "vport_rx_packets", false },
	{ "rx_vport_bytes", "vport_rx_bytes", false },
	{ "tx_vport_packets", "vport_tx_packets", false },
	{ "tx_vport_bytes", "vport_tx_bytes", false },
	{ "tx_pp_timestamp_past_errors", NULL, false },
	{ "tx_pp_timestamp_future_errors", NULL, false },
};

#define PAST_STAMPS (RTE_DIM(rows) - 2)
#define DISTANT_STAMPS (RTE_DIM(rows) - 1)

_Static_assert(RTE_DIM(rows) <= MLXK_MAX_XSTATS, "each row has a bit and a baseline");

struct reading {
	uint64_t found; /* A bit for each row. */
	uint64_t values[RTE_DIM(rows)];
};

static void take_counter(const char *name, uint64_t value, void *context)
{
	struct reading *reading = context;

	for (unsigned int i = 0; i < RTE_DIM(rows); i++) {
		if (rows[i].kernel_name && strcmp(rows[i].kernel_name, name) == 0) {
			reading->found |= RTE_BIT64(i);
			reading->values[i] += value;
		}
	}
}

static int read_all(struct mlxk_port *port, struct reading *reading)
{
	int err = 0;

	*reading = (struct reading){ 0 };
	if (port->caps.wait_on_time)
		reading->found = RTE_BIT64(PAST_STAMPS) | RTE_BIT64(DISTANT_STAMPS);
	reading->values[PAST_STAMPS] = __atomic_load_n(&port->stats.past_stamps, __ATOMIC_RELAXED);
	reading->values[DISTANT_STAMPS] =
		__atomic_load_n(&port->stats.distant_stamps, __ATOMIC_RELAXED);
	/* A bond has no counters but its members'. */
	for (unsigned int i = 0; !err && i < (port->bond.count ?: 1); i++) {
		const struct mlxk_netdev netdev = { .index = port->bond.members[i] ?:
								     port->netdev.index };

		err = mlxk_ethtool_read_counters(&netdev, take_counter, reading);
	}
	return err == -EOPNOTSUPP ? 0 : err;
}

void mlxk_xstats_choose(struct mlxk_port *port)
{
	struct reading reading;
	int err = read_all(port, &reading);

	if (err)
		MLXK_PORT_LOG(WARNING, port, "cannot read its interface's counters (%s)",
			      strerror(-err));
	for (unsigned int i = 0; i < RTE_DIM(rows); i++)
		reading.found |= rows[i].always ? RTE_BIT64(i) : 0;
	port->stats.xstats_shown = reading.found;
	memcpy(port->stats.xstats_at_reset, reading.values, sizeof(reading.values));
}

static bool is_shown(const struct mlxk_port *port, unsigned int row)
{
	return port->stats.xstats_shown & RTE_BIT64(row);
}

static bool is_missed(unsigned int row)
{
	return !rows[row].kernel_name && row < PAST_STAMPS;
}

static unsigned int count_shown(const struct mlxk_port *port)
{
	return __builtin_popcountll(port->stats.xstats_shown);
}

int mlxk_xstats_names(struct rte_eth_dev *eth, struct rte_eth_xstat_name *names, unsigned int size)
{
	const struct mlxk_port *port = mlxk_port_of(eth);

	for (unsigned int i = 0; names && size >= count_shown(port) && i < RTE_DIM(rows); i++)
		if (is_shown(port, i))
			rte_strlcpy(names++->name, rows[i].name, RTE_ETH_XSTATS_NAME_SIZE);
	return (int)count_shown(port);
}

int mlxk_xstats_get(struct rte_eth_dev *eth, struct rte_eth_xstat *xstats, unsigned int size)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	uint64_t base[RTE_DIM(rows)];
	struct reading reading;
	unsigned int id = 0;
	int err;

	if (!xstats || size < count_shown(port))
		return (int)count_shown(port);
	/* The baseline first: one that is newer than the counters would exceed them. */
	memcpy(base, port->stats.xstats_at_reset, sizeof(base));
	err = read_all(port, &reading);
	if (err)
		return err;
	for (unsigned int i = 0; i < RTE_DIM(rows); i++) {
		uint64_t value = is_missed(i) ? mlxk_stats_read_missed(port) : reading.values[i];

		if (!is_shown(port, i))
			continue;
		/* A firmware reset starts the counters again. */
		xstats[id] =
			(struct rte_eth_xstat){ id, value >= base[i] ? value - base[i] : value };
		id++;
	}
	return (int)id;
}

/* The basic statistics are among the extended ones, so they start again too. */
int mlxk_xstats_reset(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	struct reading reading;
	int err = read_all(port, &reading);

	if (!err)
		err = mlxk_stats_reset(eth);
	for (unsigned int i = 0; !err && i < RTE_DIM(rows); i++)
		port->stats.xstats_at_reset[i] =
			is_missed(i) ? port->stats.missed_at_reset : reading.values[i];
	return err;
}

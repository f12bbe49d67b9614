/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An Ethernet port: one of an adapter's, with its kernel interface. It lives in DPDK's shared
 * memory, as do its queues.
 *
 * The adapter's queues and rules exist only between start and stop, when the whole configuration
 * is known. Control calls come from one thread at a time; each queue has one thread of its own.
 */
#ifndef MLXK_NET_PORT_H
#define MLXK_NET_PORT_H

#include <ethdev_driver.h>

#include "common/compat.h"
#include "common/core/diagnosis.h"
#include "common/devx/object.h"
#include "common/devx/queue.h"
#include "common/log.h"
#include "drivers/bus/adapter.h"
#include "drivers/net/decoy.h"
#include "drivers/net/kernel/netdev.h"

/* The port passes frames of its MTU, an Ethernet header and one VLAN tag. */
#define MLXK_FRAME_OVERHEAD (RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN)

#define MLXK_MAX_XSTATS 64

enum mlxk_direction {
	MLXK_RX,
	MLXK_TX,
	MLXK_DIRECTIONS,
};

enum mlxk_wq_change {
	MLXK_QUEUE_TO_READY,
	MLXK_QUEUE_TO_RESET,
	MLXK_QUEUE_STRIP_VLAN,
	MLXK_QUEUE_KEEP_VLAN,
};

/* The device arguments, with the stock PMD's meanings. args.c has a row for each. */
struct mlxk_net_args {
	uint64_t rx_compression;
	uint64_t rx_vector;
	uint64_t rx_padding;
	uint64_t mprq;
	uint64_t mprq_min_queues;
	uint64_t mprq_log_strides;
	uint64_t mprq_log_stride_bytes;
	uint64_t tx_multi_packet;
	uint64_t tx_inline_min;
	uint64_t tx_inline_max;
	uint64_t tx_inline_multi_packet;
	uint64_t tx_inline_min_queues;
	uint64_t lro_timeout_us;
	int64_t tx_pacing;
	int64_t tx_skew_ns;
	uint64_t decap;
	uint64_t vf_netlink;
	const char *representor; /* Only during the probe. */
	uint64_t match_vport;
	uint64_t esw; /* These three are the same on all ports of an adapter. */
	uint64_t fdb_default_rule;
	uint64_t lacp_by_user;
};

extern const struct mlxk_devarg mlxk_net_devargs[];

/* Only a queue's own thread writes its counters, so a reset moves a baseline instead. */
struct mlxk_counters {
	uint64_t packets;
	uint64_t bytes;
	uint64_t errors;
	uint64_t no_mbuf;
};

struct mlxk_stats_sums {
	struct mlxk_counters all;
	struct mlxk_counters queues[RTE_ETHDEV_QUEUE_STAT_CNTRS];
};

struct mlxk_stats_reading {
	struct mlxk_stats_sums sums[MLXK_DIRECTIONS];
	uint64_t missed;
};

/* The queues of one direction. ethdev changes its own array of them under no lock. */
struct mlxk_port_queues {
	struct mlxk_queue *list[RTE_MAX_QUEUES_PER_PORT];
	unsigned int end;
	struct mlxk_stats_sums released; /* What queues had counted when they were released. */
};

struct mlxk_port_stats {
	/* Since the probe. Its low half is the adapter's own count, which wraps. */
	uint64_t missed;
	uint64_t missed_at_reset;
	uint64_t past_stamps; /* Any Tx queue adds to these two. */
	uint64_t distant_stamps;
	uint64_t xstats_shown; /* A bit for each row of their table. */
	uint64_t xstats_at_reset[MLXK_MAX_XSTATS];
};

struct mlxk_port {
	struct mlxk_decoy decoy; /* It must come first. */
	struct rte_eth_dev_data *data;
	struct mlxk_dev_caps caps;
	struct mlxk_net_args args;
	struct mlxk_mr_table *mr_table;
	struct mlxk_netdev netdev;
	struct mlxk_netdev wire; /* Whose speed it has: `netdev`, or a representor's uplink. */
	struct mlxk_dev_bond bond; /* Empty on a representor. */
	struct mlxk_glue_vport vport; /* Zero outside switchdev mode. */
	char switch_name[RTE_ETH_NAME_MAX_LEN];
	uint16_t switch_domain;
	struct mlxk_adapter_name adapter_name;
	struct mlxk_glue_uar uar;
	char firmware[sizeof(((struct mlxk_glue_device_attr *)0)->firmware)];
	uint16_t min_mtu;
	uint16_t max_mtu;
	uint32_t speeds; /* RTE_ETH_LINK_SPEED_ bits. They can change with the module. */
	bool running; /* From the end of a start to the beginning of a stop. */
	bool removed;
	struct mlxk_port_queues queues[MLXK_DIRECTIONS];
	struct mlxk_port_stats stats;

	/* The handles in the rest mean something only in the primary process. */
	struct mlxk_adapter *adapter;
	LIST_ENTRY(mlxk_port) link;
	struct mlxk_device *dev;
	struct mlxk_devx_object domain;
	/* One, or one for each member of a bond. Tx queues take them in turn. */
	struct mlxk_devx_object tis[MLXK_MAX_BOND_MEMBERS];
	uint8_t tis_count;
	struct mlxk_devx_object counter_set; /* Missing if the firmware would not give one. */
	struct mlxk_steering *steering;
	struct mlxk_events *events;
	struct mlxk_thresholds *thresholds; /* NULL until a queue has had one. */
};

/* Each port's doorbell register, where this process has mapped it. */
extern void *mlxk_send_registers[RTE_MAX_ETHPORTS];

static inline struct mlxk_port *mlxk_port_of(const struct rte_eth_dev *eth)
{
	return eth->data->dev_private;
}

static inline bool mlxk_port_is_in_switch(const struct mlxk_port *port)
{
	return port->vport.verbs_port;
}

static inline bool mlxk_port_is_representor(const struct mlxk_port *port)
{
	return mlxk_port_is_in_switch(port) && port->vport.number != MLXK_VPORT_UPLINK;
}

static inline bool mlxk_port_was_removed(const struct mlxk_port *port)
{
	return __atomic_load_n(&port->removed, __ATOMIC_RELAXED);
}

static inline struct mlxk_counters mlxk_counters_snapshot(const volatile struct mlxk_counters *now)
{
	return (struct mlxk_counters){ now->packets, now->bytes, now->errors, now->no_mbuf };
}

/* Passes over queues that are not set up. */
#define MLXK_FOREACH_QUEUE(type, queue, port, direction)                                \
	for (unsigned int i_ = 0; i_ < (port)->queues[direction].end; i_++)             \
		for (type *queue = (type *)(port)->queues[direction].list[i_]; (queue); \
		     (queue) = NULL)

#define MLXK_PORT_LOG(level, port, ...) MLXK_LOG(level, (port)->data->name, __VA_ARGS__)
#define MLXK_PORT_FAIL(err, port, ...) MLXK_FAIL(err, (port)->data->name, __VA_ARGS__)

/* Firmware refuses a TIS or an SQ to a program without the right, and does not say so. */
static inline int mlxk_port_suggest_net_raw(const struct mlxk_port *port, int err)
{
	return err == -EINVAL || err == -EPERM ? mlxk_dev_explain_net_raw(port->data->name, err) :
						 err;
}

#endif

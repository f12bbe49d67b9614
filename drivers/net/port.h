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

#include "common/core/diagnosis.h"
#include "common/devx/object.h"
#include "common/devx/queue.h"
#include "common/log.h"
#include "drivers/bus/adapter.h"
#include "drivers/net/args.h"
#include "drivers/net/kernel/netdev.h"
#include "drivers/net/stats.h"

/* The port passes frames of its MTU, an Ethernet header and one VLAN tag. */
#define MLXK_FRAME_OVERHEAD (RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN)

/* The most that one port can stand for, as a hardware bond. */
#define MLXK_MAX_PHYSICAL_PORTS 4

struct mlxk_port {
	struct rte_eth_dev_data *data;
	struct mlxk_dev_caps caps;
	struct mlxk_net_args args;
	struct mlxk_mr_table *mr_table;
	struct mlxk_netdev netdev;
	struct mlxk_adapter_name adapter_name;
	struct mlxk_glue_uar uar;
	char firmware[sizeof(((struct mlxk_glue_device_attr *)0)->firmware)];
	uint16_t min_mtu;
	uint16_t max_mtu;
	uint32_t speeds; /* RTE_ETH_LINK_SPEED_ bits. They can change with the module. */
	bool running; /* From the end of a start to the beginning of a stop. */
	bool removed;
	struct mlxk_port_stats stats;

	/* The handles in the rest mean something only in the primary process. */
	struct mlxk_adapter *adapter;
	LIST_ENTRY(mlxk_port) link;
	struct mlxk_device *dev;
	struct mlxk_devx_object domain;
	/* One for each physical port that it sends on. Tx queues take them in turn. */
	struct mlxk_devx_object tis[MLXK_MAX_PHYSICAL_PORTS];
	uint8_t physical_ports;
	struct mlxk_devx_object counter_set; /* Missing if the firmware would not give one. */
	struct mlxk_steering *steering;
	struct mlxk_events *events;
};

/* Each port's doorbell register, where this process has mapped it. */
extern void *mlxk_send_registers[RTE_MAX_ETHPORTS];

static inline struct mlxk_port *mlxk_port_of(const struct rte_eth_dev *eth)
{
	return eth->data->dev_private;
}

static inline bool mlxk_port_was_removed(const struct mlxk_port *port)
{
	return __atomic_load_n(&port->removed, __ATOMIC_RELAXED);
}

/* Passes over queues that are not set up. */
#define MLXK_FOREACH_QUEUE(type, queue, queues, count)                                         \
	for (type **at_ = (type **)(queues), *queue; at_ && at_ < (type **)(queues) + (count); \
	     at_++)                                                                            \
		if (((queue) = *at_))

#define MLXK_PORT_LOG(level, port, ...) MLXK_LOG(level, (port)->data->name, __VA_ARGS__)
#define MLXK_PORT_FAIL(err, port, ...) MLXK_FAIL(err, (port)->data->name, __VA_ARGS__)

/* Firmware refuses a TIS or an SQ to a program without the right, and does not say so. */
static inline int mlxk_port_suggest_net_raw(const struct mlxk_port *port, int err)
{
	return err == -EINVAL || err == -EPERM ? mlxk_dev_explain_net_raw(port->data->name, err) :
						 err;
}

int mlxk_port_info(struct rte_eth_dev *eth, struct rte_eth_dev_info *info);
int mlxk_port_configure(struct rte_eth_dev *eth);
int mlxk_port_set_mtu(struct rte_eth_dev *eth, uint16_t mtu);
int mlxk_port_start(struct rte_eth_dev *eth);
int mlxk_port_stop(struct rte_eth_dev *eth);
int mlxk_port_firmware(struct rte_eth_dev *eth, char *text, size_t size);
int mlxk_port_read_clock(struct rte_eth_dev *eth, uint64_t *ticks);

/* clang-format off */
#define MLXK_PORT_QUERY_OPS \
	.dev_infos_get = mlxk_port_info, \
	.fw_version_get = mlxk_port_firmware, \
	.read_clock = mlxk_port_read_clock
/* clang-format on */

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What passes between the primary process and the secondaries that use its ports.
 *
 * A secondary reads the port and its queues from shared memory. It asks the primary for whatever
 * takes one of rdma-core's handles, and the primary tells it before those queues go away.
 */
#ifndef MLXK_NET_SHARE_H
#define MLXK_NET_SHARE_H

#include "drivers/net/port.h"

#define MLXK_SHARE_ZONE "mlxk_net"
#define MLXK_SHARE_BUILD "mlxkit " MLXK_VERSION
#define MLXK_SHARE_NOTICE "mlxk_net_notice"

/* The memzone exists from the primary's first port on, and outlasts them all. */
struct mlxk_share_zone {
	char build[64];
	/* How many secondaries have each port. One that is killed stays counted. */
	uint32_t attached[RTE_MAX_ETHPORTS];
};

enum mlxk_share_question {
	MLXK_SHARE_ATTACH, /* Counts the secondary in, and lends the doorbell page's descriptor. */
	MLXK_SHARE_READ_MISSED,
	MLXK_SHARE_READ_CLOCK,
};

struct mlxk_share_request {
	enum mlxk_share_question question;
	struct rte_pci_addr address;
	uint64_t ticks;
	uint16_t port_id;
	char name[RTE_ETH_NAME_MAX_LEN]; /* The port's, as the primary's user spelled it. */
};

/* To every secondary, which answers once it has followed the port's new state. */
struct mlxk_share_notice {
	uint16_t port_id;
	bool closing;
};

/* In the primary. Each returns once the secondaries have followed. */
int mlxk_share_offer(struct mlxk_port *port);
void mlxk_share_set_running(struct mlxk_port *port, bool running);
void mlxk_share_withdraw(struct mlxk_port *port);

/* In a secondary. -ENODEV: the primary has no such port of ours. */
int mlxk_share_ask(struct mlxk_share_request *request, int *fd);

/* secondary.c. A result above 0 leaves the device to another driver. */
int mlxk_secondary_probe(struct mlxk_pci_function *function);

#endif

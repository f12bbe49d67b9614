/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What passes between the primary process and the secondaries that use its ports.
 *
 * A secondary asks the primary for whatever takes one of rdma-core's handles or a lock. The primary
 * asks nothing back: EAL would send that to every secondary in turn, and give up at the first that
 * is silent. Instead, each attachment of a secondary to a port has
 *
 * - a struct mlxk_mp_shared, where the primary says whether the port runs, and the secondary which
 *   queues it is in;
 * - a socket. It carries one byte when the port closes, and hangs up when the secondary has let go
 *   of the port, by its own will or by its death.
 */
#ifndef MLXK_NET_MP_MP_H
#define MLXK_NET_MP_MP_H

#include <unistd.h>

#include "drivers/net/port.h"
#include "drivers/net/queue_state.h"

/* Holds MLXK_MP_BUILD, from the primary's first port on. */
#define MLXK_MP_ZONE "mlxk_net"
#define MLXK_MP_BUILD "mlxkit " MLXK_VERSION
#define MLXK_MP_SERVICE "mlxk_net"

enum mlxk_direction {
	MLXK_RX,
	MLXK_TX,
	MLXK_DIRECTIONS,
};

struct mlxk_queue_guard {
	uint32_t users; /* The secondary's threads in the queue. The primary reads nothing else. */
	uint32_t generation; /* For which the next two were looked up. */
	void *queue;
	eth_rx_burst_t burst; /* Tx's has the same type. */
} __rte_cache_aligned;

enum mlxk_mp_state {
	MLXK_MP_OPEN,
	MLXK_MP_CLOSING, /* The primary waits for the socket to hang up. */
	MLXK_MP_CLOSED, /* It has gone on, and the port's memory is freed. */
};

struct mlxk_mp_shared {
	struct mlxk_queue_guard guards[MLXK_DIRECTIONS][RTE_MAX_QUEUES_PER_PORT];
	bool attached; /* The secondary writes all up to here, and the primary the rest. */
	uint32_t generation; /* New at each start, and 0 while the port is stopped. */
	enum mlxk_mp_state state;
	struct mlxk_stats_reading stats; /* The answer to MLXK_MP_READ_STATS. */
};

static inline bool mlxk_mp_has_users(const struct mlxk_mp_shared *shared)
{
	for (int direction = 0; direction < MLXK_DIRECTIONS; direction++)
		for (int i = 0; i < RTE_MAX_QUEUES_PER_PORT; i++)
			if (__atomic_load_n(&shared->guards[direction][i].users, __ATOMIC_SEQ_CST))
				return true;
	return false;
}

/* A secondary has one sparse file for all port ids, with this much for each. */
static inline size_t mlxk_mp_shared_bytes(void)
{
	return RTE_ALIGN_CEIL(sizeof(struct mlxk_mp_shared), (size_t)sysconf(_SC_PAGESIZE));
}

enum mlxk_mp_question {
	MLXK_MP_ATTACH, /* Brings that file and the socket, and gets the verbs descriptor. */
	MLXK_MP_CHANGE_QUEUE,
	MLXK_MP_READ_CLOCK,
	MLXK_MP_READ_MISSED,
	MLXK_MP_READ_STATS,
	MLXK_MP_RESET_STATS,
};

enum {
	MLXK_MP_FD_SHARED,
	MLXK_MP_FD_SOCKET,
};

struct mlxk_mp_request {
	enum mlxk_mp_question question;
	uint16_t port_id; /* An attach gets the adapter's first port from this id on, and its name.
			   */
	uint64_t process; /* The inode of the secondary's file: a pid belongs to one namespace. */
	struct mlxk_adapter_name adapter;
	char name[RTE_ETH_NAME_MAX_LEN]; /* As the primary's user spelled it. */
	enum mlxk_queue_change change;
	const struct mlxk_devx_wq *wq;
	uint64_t ticks;
};

/* mp.c, in the primary. */
int mlxk_mp_offer(struct mlxk_port *port);
void mlxk_mp_start(struct mlxk_port *port);
/* Keeps secondaries out of the queues. -EBUSY: one stays inside, and nothing has changed. */
int mlxk_mp_stop(struct mlxk_port *port);
/* Gives the secondaries a moment to close a stopped port. */
void mlxk_mp_withdraw(struct mlxk_port *port);

/* secondary.c. A result above 0 leaves the device to another driver. */
int mlxk_secondary_probe(struct mlxk_adapter *adapter);
int mlxk_secondary_remove(struct mlxk_adapter *adapter);
int mlxk_secondary_detach(struct rte_eth_dev *eth);
/* -ENODEV: the primary has no such port of ours. */
int mlxk_mp_ask(struct mlxk_mp_request *request, int *fds);

/* secondary_ops.c */
extern const struct eth_dev_ops mlxk_secondary_ops;

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What passes between the primary process and the secondaries that use its ports.
 *
 * A secondary asks the primary for whatever takes one of rdma-core's handles or a lock. The primary
 * asks nothing back: EAL would send that to every secondary in turn, and give up at the first that
 * is silent. Instead, each attachment of a secondary to a port has
 *
 * - a file with a struct mlxk_mp_shared, where the primary says whether the port runs, and the
 *   secondary which queues it is in. The secondary holds a POSIX lock on it for as long as it has
 *   the port. That ends with its death, and no child inherits it;
 * - an eventfd, which wakes the secondary when the port closes.
 *
 * Descriptors go only to the secondary: EAL's IPC thread ends for good if it cannot take one.
 */
#ifndef MLXK_NET_MP_MP_H
#define MLXK_NET_MP_MP_H

#include "drivers/bus/mp.h"
#include "drivers/net/port.h"

/* Holds MLXK_MP_BUILD, from the primary's first port on. */
#define MLXK_MP_ZONE "mlxk_net"
#define MLXK_MP_BUILD "mlxkit " MLXK_VERSION
#define MLXK_MP_SERVICE "mlxk_net"

struct mlxk_queue_guard {
	uint32_t users; /* The secondary's threads in the queue. The primary reads nothing else. */
	uint32_t generation; /* For which the next two were looked up. */
	void *queue;
	eth_rx_burst_t burst; /* Tx's has the same type. */
} __rte_cache_aligned;

enum mlxk_mp_state {
	MLXK_MP_OPEN,
	MLXK_MP_CLOSING, /* The primary waits for the lock to go. */
	MLXK_MP_CLOSED, /* It has gone on, and the port's memory is freed. */
};

struct mlxk_mp_shared {
	struct mlxk_queue_guard guards[MLXK_DIRECTIONS][RTE_MAX_QUEUES_PER_PORT];
	bool locked; /* Stays set, so that a lock that has gone differs from one not yet taken. */
	bool attached; /* The secondary writes all up to here, and the primary the rest. */
	uint64_t id;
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

enum mlxk_mp_question {
	MLXK_MP_ATTACH, /* Gets the descriptors below. */
	MLXK_MP_CHANGE_QUEUE,
	MLXK_MP_READ_CLOCK,
	MLXK_MP_READ_MISSED,
	MLXK_MP_READ_STATS,
	MLXK_MP_RESET_STATS,
};

enum {
	MLXK_MP_FD_VERBS,
	MLXK_MP_FD_SHARED,
	MLXK_MP_FD_CLOSING,
	MLXK_MP_FDS,
};

struct mlxk_mp_request {
	enum mlxk_mp_question question;
	uint16_t port_id; /* An attach gets the adapter's first port from this id on. */
	uint16_t end; /* And below this one. */
	uint64_t attachment;
	struct mlxk_adapter_name adapter;
	char name[RTE_ETH_NAME_MAX_LEN]; /* The port's, as the primary's user spelled it. */
	enum mlxk_wq_change change;
	struct mlxk_queue *queue;
	uint64_t ticks;
};

/* In a secondary, by port id. A mapping outlasts its attachment, since a late burst may come. */
extern struct mlxk_mp_shared *mlxk_mp_shared[RTE_MAX_ETHPORTS];

/* In a secondary. -ENODEV: the primary has no such port of ours. */
static inline int mlxk_mp_ask(struct mlxk_mp_request *request, int *fds)
{
	if (request->question != MLXK_MP_ATTACH)
		request->attachment = mlxk_mp_shared[request->port_id]->id;
	return mlxk_mp_call(MLXK_MP_SERVICE, request, sizeof(*request), fds);
}

/* primary.c */
int mlxk_mp_offer(struct mlxk_port *port);
void mlxk_mp_start(struct mlxk_port *port);
/* Keeps secondaries out of the queues. -EBUSY: one stays inside, and nothing has changed. */
int mlxk_mp_stop(struct mlxk_port *port);
/* Gives the secondaries a moment to close a stopped port. */
void mlxk_mp_withdraw(struct mlxk_port *port);

/* secondary.c. A result above 0 leaves the device to another driver. */
int mlxk_secondary_probe(struct mlxk_adapter *adapter, const struct eth_dev_ops *ops);
int mlxk_secondary_remove(struct mlxk_adapter *adapter);
int mlxk_secondary_detach(struct rte_eth_dev *eth);

/* secondary_ops.c */
extern const struct eth_dev_ops mlxk_secondary_ops;

/* queue_guard.c. Points ethdev's fast calls at the guards of an attached port. */
void mlxk_guards_install(struct rte_eth_dev *eth);
/* Once it returns, no thread of this process is in one of the port's queues. */
void mlxk_guards_close(uint16_t port_id);
/* Runs a queue's start or stop under its guard. -EINVAL if the port does not run. */
int mlxk_guard_change(struct rte_eth_dev *eth, enum mlxk_direction direction, uint16_t index,
		      int (*change)(struct mlxk_queue *queue));
/* ethdev gives this call the queue itself, although it belongs with the bursts. */
int mlxk_guard_tx_cleanup(void *unguarded, uint32_t wanted);

#endif

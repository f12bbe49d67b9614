/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The secondary queue guard. The primary may stop a port while a secondary polls it, so each call
 * counts itself into its queue, in memory that the primary reads, and looks whether the port runs.
 */

#include <rte_cycles.h>

#include "drivers/net/mp/mp.h"
#include "drivers/net/rx/rxq.h"
#include "drivers/net/tx/txq.h"

#define PAUSE_US 50

/* What ethdev takes for a queue. */
struct handle {
	struct mlxk_mp_shared *shared;
	struct mlxk_queue_guard *guard;
	uint16_t port_id;
	uint16_t index;
	enum mlxk_direction direction;
};

/* They last, since a late burst may still come. Unused ones take no memory. */
static struct handle handles[RTE_MAX_ETHPORTS][MLXK_DIRECTIONS][RTE_MAX_QUEUES_PER_PORT];
static void *handle_lists[RTE_MAX_ETHPORTS][MLXK_DIRECTIONS][RTE_MAX_QUEUES_PER_PORT];
struct mlxk_mp_shared *mlxk_mp_shared[RTE_MAX_ETHPORTS];

/* 0 unless the port runs and this process has it. */
static __rte_always_inline uint32_t generation_of(const struct handle *handle)
{
	return __atomic_load_n(&handle->shared->attached, __ATOMIC_SEQ_CST) ?
		       __atomic_load_n(&handle->shared->generation, __ATOMIC_SEQ_CST) :
		       0;
}

static __rte_always_inline void leave(const struct handle *handle)
{
	__atomic_sub_fetch(&handle->guard->users, 1, __ATOMIC_RELEASE);
}

/* Returns the port's generation, or 0 if the caller must stay out. */
static __rte_always_inline uint32_t enter(const struct handle *handle)
{
	uint32_t generation;

	/* A burst that overlaps an attach or a close may pair our function with ethdev's dummy. */
	if ((uintptr_t)handle - (uintptr_t)handles >= sizeof(handles) || !generation_of(handle))
		return 0;
	/* Either a stop sees this user, or this user sees the stop. */
	__atomic_add_fetch(&handle->guard->users, 1, __ATOMIC_SEQ_CST);
	generation = generation_of(handle);
	if (!generation)
		leave(handle);
	return generation;
}

/* Only inside the guard. NULL if the port has fewer queues. */
static void *queue_of(const struct handle *handle)
{
	return mlxk_queue_at(rte_eth_devices[handle->port_id].data, handle->direction,
			     handle->index);
}

/* Each start may bring other queues, and settings that take another burst function. */
static __rte_noinline void follow_start(const struct handle *handle, uint32_t generation)
{
	struct mlxk_queue_guard *guard = handle->guard;

	guard->queue = queue_of(handle);
	guard->burst = mlxk_queue_datapath(guard->queue)->burst;
	guard->generation = generation;
}

static uint16_t burst(void *opaque, struct rte_mbuf **packets, uint16_t count)
{
	const struct handle *handle = opaque;
	const uint32_t generation = enter(handle);

	if (!generation)
		return 0;
	if (unlikely(handle->guard->generation != generation))
		follow_start(handle, generation);
	count = handle->guard->burst(handle->guard->queue, packets, count);
	leave(handle);
	return count;
}

/* The result of `call`, which may name `queue`, or `closed`. */
#define GUARDED(handle, closed, call)                   \
	({                                              \
		int result = closed;                    \
		if (enter(handle)) {                    \
			void *queue = queue_of(handle); \
			if (queue)                      \
				result = call;          \
			leave(handle);                  \
		}                                       \
		result;                                 \
	})

static uint16_t tx_prepare(void *handle, struct rte_mbuf **packets, uint16_t count)
{
	return GUARDED(handle, count, mlxk_tx_prepare(queue, packets, count));
}

static mlxk_queue_count rx_count(void *handle)
{
	return GUARDED(handle, 0, (int)mlxk_rxq_count(queue));
}

static int rx_status(void *handle, uint16_t offset)
{
	return GUARDED(handle, RTE_ETH_RX_DESC_UNAVAIL, mlxk_rxq_descriptor_status(queue, offset));
}

static int tx_status(void *handle, uint16_t offset)
{
	return GUARDED(handle, RTE_ETH_TX_DESC_UNAVAIL, mlxk_txq_descriptor_status(queue, offset));
}

int mlxk_guard_change(struct rte_eth_dev *eth, enum mlxk_direction direction, uint16_t index,
		      int (*change)(struct mlxk_queue *queue))
{
	return GUARDED(&handles[eth - rte_eth_devices][direction][index], -EINVAL, change(queue));
}

int mlxk_guard_tx_cleanup(void *unguarded, uint32_t wanted)
{
	const struct mlxk_txq *txq = unguarded;
	const struct handle *handle;

	if (!txq)
		return -EINVAL;
	/* The primary may have freed it since ethdev looked, so its numbers are only a hint. */
	handle = &handles[txq->port_id % RTE_MAX_ETHPORTS][MLXK_TX]
			 [txq->base.index % RTE_MAX_QUEUES_PER_PORT];
	if (!handle->shared)
		return 0;
	return GUARDED(handle, 0, queue == txq ? mlxk_txq_cleanup(queue, wanted) : 0);
}

static void make_handles(uint16_t port_id, enum mlxk_direction direction)
{
	struct mlxk_mp_shared *shared = mlxk_mp_shared[port_id];

	for (uint16_t i = 0; i < RTE_MAX_QUEUES_PER_PORT && !handle_lists[port_id][direction][i];
	     i++) {
		struct handle *handle = &handles[port_id][direction][i];

		*handle = (struct handle){ shared, &shared->guards[direction][i], port_id, i,
					   direction };
		handle_lists[port_id][direction][i] = handle;
	}
}

void mlxk_guards_install(struct rte_eth_dev *eth)
{
	uint16_t id = eth - rte_eth_devices;
	struct rte_eth_fp_ops *fast = &rte_eth_fp_ops[id];

	make_handles(id, MLXK_RX);
	make_handles(id, MLXK_TX);
	__atomic_store_n(&mlxk_mp_shared[id]->attached, true, __ATOMIC_RELEASE);
	rte_smp_wmb(); /* The handles, before a polling thread finds them. */
	fast->rxq.data = handle_lists[id][MLXK_RX];
	fast->txq.data = handle_lists[id][MLXK_TX];
	fast->rxq.clbk = (void **)eth->post_rx_burst_cbs;
	fast->txq.clbk = (void **)eth->pre_tx_burst_cbs;
	fast->rx_pkt_burst = burst;
	fast->tx_pkt_burst = burst;
	fast->tx_pkt_prepare = tx_prepare;
	fast->rx_queue_count = rx_count;
	fast->rx_descriptor_status = rx_status;
	fast->tx_descriptor_status = tx_status;
}

void mlxk_guards_close(uint16_t port_id)
{
	struct mlxk_mp_shared *shared = mlxk_mp_shared[port_id];

	__atomic_store_n(&shared->attached, false, __ATOMIC_SEQ_CST);
	while (mlxk_mp_has_users(shared))
		rte_delay_us_sleep(PAUSE_US);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Counts a secondary's threads into a queue and out again. */

#include "drivers/net/lanes.h"

#include <rte_cycles.h>

#include "drivers/net/rx/queue.h"
#include "drivers/net/tx/queue.h"

#define PAUSE_US 50

enum way {
	RX,
	TX,
	WAYS
};

struct lane {
	void *queue; /* NULL while it is closed. */
	const struct rte_eth_dev *eth;
	uint32_t users;
} __rte_cache_aligned;

/* They last, since a late burst may still come. Those never used take no memory. */
static struct lane lanes[RTE_MAX_ETHPORTS][WAYS][RTE_MAX_QUEUES_PER_PORT];
static void *handles[RTE_MAX_ETHPORTS][WAYS][RTE_MAX_QUEUES_PER_PORT];
static uint16_t open_counts[RTE_MAX_ETHPORTS][WAYS];

static __rte_always_inline void leave(struct lane *lane)
{
	__atomic_sub_fetch(&lane->users, 1, __ATOMIC_RELEASE);
}

static __rte_always_inline void *enter(struct lane *lane)
{
	void *queue;

	/* A burst that overlaps an attach or a close may pair our function with ethdev's dummy. */
	if ((uintptr_t)lane - (uintptr_t)lanes >= sizeof(lanes) ||
	    !__atomic_load_n(&lane->queue, __ATOMIC_RELAXED))
		return NULL;
	/* Either the closer sees this user, or this user sees the lane closed. */
	__atomic_add_fetch(&lane->users, 1, __ATOMIC_SEQ_CST);
	queue = __atomic_load_n(&lane->queue, __ATOMIC_SEQ_CST);
	if (!queue)
		leave(lane);
	return queue;
}

/* The result of one of the port's own functions, or `closed`. */
#define THROUGH(handle, function, closed, ...)                              \
	({                                                                  \
		struct lane *lane = handle;                                 \
		void *queue = enter(lane);                                  \
		int result = closed;                                        \
		if (queue) {                                                \
			result = lane->eth->function(queue, ##__VA_ARGS__); \
			leave(lane);                                        \
		}                                                           \
		result;                                                     \
	})

static uint16_t rx_burst(void *handle, struct rte_mbuf **packets, uint16_t count)
{
	return THROUGH(handle, rx_pkt_burst, 0, packets, count);
}

static uint16_t tx_burst(void *handle, struct rte_mbuf **packets, uint16_t count)
{
	return THROUGH(handle, tx_pkt_burst, 0, packets, count);
}

static uint16_t tx_prepare(void *handle, struct rte_mbuf **packets, uint16_t count)
{
	return THROUGH(handle, tx_pkt_prepare, count, packets, count);
}

static mlxk_queue_count rx_count(void *handle)
{
	return THROUGH(handle, rx_queue_count, 0);
}

static int rx_status(void *handle, uint16_t offset)
{
	return THROUGH(handle, rx_descriptor_status, RTE_ETH_RX_DESC_UNAVAIL, offset);
}

static int tx_status(void *handle, uint16_t offset)
{
	return THROUGH(handle, tx_descriptor_status, RTE_ETH_TX_DESC_UNAVAIL, offset);
}

int mlxk_lanes_tx_cleanup(void *queue, uint32_t wanted)
{
	const struct mlxk_txq *txq = queue;
	struct lane *lane;
	int freed;

	if (!txq)
		return -EINVAL;
	lane = &lanes[txq->port_id][TX][txq->index];
	queue = enter(lane);
	if (!queue)
		return 0;
	freed = mlxk_txq_cleanup(queue, wanted);
	leave(lane);
	return freed;
}

void mlxk_lanes_install(struct rte_eth_dev *eth)
{
	uint16_t id = eth - rte_eth_devices;
	struct rte_eth_fp_ops *fast = &rte_eth_fp_ops[id];

	for (int way = 0; way < WAYS; way++)
		for (int i = 0; i < RTE_MAX_QUEUES_PER_PORT; i++)
			handles[id][way][i] = &lanes[id][way][i];
	rte_smp_wmb(); /* The handles, before a polling thread finds them. */
	fast->rxq.data = handles[id][RX];
	fast->txq.data = handles[id][TX];
	fast->rxq.clbk = (void **)eth->post_rx_burst_cbs;
	fast->txq.clbk = (void **)eth->pre_tx_burst_cbs;
	fast->rx_pkt_burst = rx_burst;
	fast->tx_pkt_burst = tx_burst;
	fast->tx_pkt_prepare = tx_prepare;
	fast->rx_queue_count = rx_count;
	fast->rx_descriptor_status = rx_status;
	fast->tx_descriptor_status = tx_status;
}

static void open_way(struct rte_eth_dev *eth, enum way way, void **queues, uint16_t count)
{
	uint16_t id = eth - rte_eth_devices;

	open_counts[id][way] = count;
	for (uint16_t i = 0; i < count; i++) {
		lanes[id][way][i].eth = eth;
		__atomic_store_n(&lanes[id][way][i].queue, queues[i], __ATOMIC_RELEASE);
	}
}

void mlxk_lanes_open(struct rte_eth_dev *eth)
{
	mlxk_lanes_close(eth - rte_eth_devices);
	mlxk_rx_install(eth);
	mlxk_tx_install(eth);
	/* ethdev calls the port started only after the primary has told us. */
	mlxk_rx_choose_path(eth);
	mlxk_tx_choose_path(eth);
	open_way(eth, RX, eth->data->rx_queues, eth->data->nb_rx_queues);
	open_way(eth, TX, eth->data->tx_queues, eth->data->nb_tx_queues);
}

void mlxk_lanes_close(uint16_t port_id)
{
	for (int way = 0; way < WAYS; way++) {
		struct lane *first = lanes[port_id][way], *end = first + open_counts[port_id][way];

		for (struct lane *lane = first; lane < end; lane++)
			__atomic_store_n(&lane->queue, NULL, __ATOMIC_SEQ_CST);
		for (struct lane *lane = first; lane < end; lane++)
			while (__atomic_load_n(&lane->users, __ATOMIC_SEQ_CST))
				rte_delay_us_sleep(PAUSE_US);
		open_counts[port_id][way] = 0;
	}
}

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What Rx and Tx queues share: a head, their states, and the choice of a datapath.
 *
 *   set up -> (port start) -> stopped <-> running -> (port stop) -> set up
 *
 * An error completion restarts the queue from inside a burst. A queue lies in DPDK's shared memory,
 * so it holds no function pointer: each process finds its operations by the queue's direction.
 */
#ifndef MLXK_NET_QUEUE_H
#define MLXK_NET_QUEUE_H

#include "drivers/net/batch.h"
#include "drivers/net/port.h"

/* A queue that met an error completion, until it runs again. */
struct mlxk_recovery {
	uint64_t next_try; /* In timer cycles. */
	uint64_t next_log;
	bool needed;
};

/* What rate.c and threshold.c keep for a queue. Each start passes it to the adapter again. */
struct mlxk_rate {
	struct mlx5dv_pp *entry;
	uint16_t index;
	bool was_set;
};

struct mlxk_threshold {
	uint8_t percent;
	bool subscribed; /* The RQ that now exists reports to the port's channel. */
};

/* The first member of every queue. What bursts use comes last, beside the queue's own fields. */
struct mlxk_queue {
	struct mlxk_port *port;
	enum mlxk_direction direction;
	uint16_t index;
	uint16_t descriptors;
	int socket;
	bool deferred_start;
	uint64_t offloads; /* Its own, without the port's. */
	uint32_t needs; /* What its datapath must serve. From a start on, what all the port's do. */
	struct mlxk_devx_cq cq;
	struct mlxk_devx_wq wq; /* The RQ or SQ. */
	struct mlxk_counters at_reset;
	struct mlxk_rate rate;
	uint32_t rate_mbps; /* For the burst. 0: no limit. */
	struct mlxk_threshold threshold;

	struct mlxk_recovery recovery;
	struct mlxk_mr_cache mr_cache;
	struct mlxk_counters counters;
};

/* A row of a direction's table. A port takes the first that serves all its queues. */
struct mlxk_datapath {
	const char *name;
	eth_rx_burst_t burst; /* Tx's has the same type. */
	uint32_t serves; /* enum mlxk_rx_need or mlxk_tx_need. The last row serves all. */
	bool vector;
};

struct mlxk_queue_ops {
	const char *name;
	const struct mlxk_datapath *datapaths;
	uint32_t (*needs)(struct mlxk_queue *queue);
	/* These two make and end the adapter's objects. Destroy passes over what does not exist. */
	int (*create)(struct mlxk_queue *queue, struct mlxk_devx_ring_batch *cqs,
		      struct mlxk_devx_ring_batch *wqs);
	int (*destroy)(struct mlxk_queue *queue);
	int (*start)(struct mlxk_queue *queue);
	int (*stop)(struct mlxk_queue *queue);
	int (*restart)(struct mlxk_queue *queue); /* After an error completion. */
};

/* Each direction enters its own, from a constructor. */
extern const struct mlxk_queue_ops *mlxk_queue_ops[MLXK_DIRECTIONS];

/* The stock PMD's, because command lines size their pools by it. */
static inline uint16_t mlxk_default_descriptors(const struct rte_eth_dev_data *data)
{
	return data->nb_rx_queues > 2 || data->nb_tx_queues > 2 ? 2048 : 256;
}

static inline uint64_t mlxk_queue_offloads(const struct mlxk_queue *queue)
{
	const struct rte_eth_conf *conf = &queue->port->data->dev_conf;

	return queue->offloads |
	       (queue->direction == MLXK_RX ? conf->rxmode.offloads : conf->txmode.offloads);
}

/* NULL if the port has fewer queues, or that one is not set up. */
static inline struct mlxk_queue *mlxk_queue_at(const struct rte_eth_dev_data *data,
					       enum mlxk_direction direction, uint16_t index)
{
	if (direction == MLXK_RX)
		return index < data->nb_rx_queues ? data->rx_queues[index] : NULL;
	return index < data->nb_tx_queues ? data->tx_queues[index] : NULL;
}

static inline struct mlxk_queue *mlxk_queue_first(const struct mlxk_port *port,
						  enum mlxk_direction direction)
{
	MLXK_FOREACH_QUEUE (struct mlxk_queue, queue, port, direction)
		return queue;
	return NULL;
}

/* A zeroed queue of `bytes` that starts with `head`, or NULL. Once filled, it is added. */
void *mlxk_queue_alloc(const struct mlxk_queue *head, size_t bytes);
void mlxk_queue_add(struct mlxk_queue *queue);
void mlxk_queue_release(struct mlxk_queue *queue);

/* For other threads than the control thread: keeps each port's `queues` as they are. */
void mlxk_queues_lock(void);
void mlxk_queues_unlock(void);

/* Adds what the queue has counted since the last reset. */
void mlxk_queue_add_counts(const struct mlxk_queue *queue, struct mlxk_stats_sums *sums);

/* At the port's start and stop. The second also undoes a first that failed. */
int mlxk_queues_create(struct mlxk_port *port, enum mlxk_direction direction);
int mlxk_queues_destroy(struct mlxk_port *port, enum mlxk_direction direction);

int mlxk_queue_start(struct mlxk_queue *queue);
int mlxk_queue_stop(struct mlxk_queue *queue);

/* The row for this process's CPU and SIMD limit. A NULL queue gets one that does nothing. */
const struct mlxk_datapath *mlxk_queue_datapath(const struct mlxk_queue *queue);

/* Changes the state of the RQ or SQ. A secondary asks the primary, which holds the handle. */
int mlxk_queue_change(struct mlxk_queue *queue, enum mlxk_wq_change change);

/* Notes an error completion, and logs at most one a second. */
void mlxk_queue_fail(struct mlxk_queue *queue, const struct mlxk_cqe *cqe);

/* Restarts it if a try is due. A dead adapter is asked once a second, not at every poll. */
void mlxk_queue_recover(struct mlxk_queue *queue);

/* rate.c. The second makes the SQ ready. */
int mlxk_rate_set(struct rte_eth_dev *eth, uint16_t index, uint32_t mbps);
int mlxk_rate_start_sq(const struct mlxk_queue *queue);
void mlxk_rate_release(struct mlxk_queue *queue);

/* threshold.c. The third makes the RQ ready. */
int mlxk_threshold_set(struct rte_eth_dev *eth, uint16_t index, uint8_t percent);
int mlxk_threshold_query(struct rte_eth_dev *eth, uint16_t *index, uint8_t *percent);
int mlxk_threshold_start_rq(struct mlxk_queue *queue);
/* No callback runs once it returns, other than one that called it. */
void mlxk_thresholds_close(struct rte_eth_dev *eth);

#endif

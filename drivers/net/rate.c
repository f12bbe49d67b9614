/* SPDX-License-Identifier: BSD-3-Clause */
/* Limits a Tx queue's rate, through an entry of the adapter's rate table. */

#include <pthread.h>

#include "drivers/net/queue.h"

#define KBPS_PER_MBPS 1000

/* A burst may restart its queue while the control thread changes the rate. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int take_entry(const struct mlxk_port *port, uint32_t mbps, struct mlxk_rate *rate)
{
	const struct mlxk_dev_eth_caps *caps = &port->caps.eth;
	uint8_t context[MLXK_SIZE(set_pp_rate_limit_context)] = { 0 };
	const uint64_t kbps = (uint64_t)mbps * KBPS_PER_MBPS;
	int err;

	if (!caps->max_rate_kbps)
		return MLXK_PORT_FAIL(-ENOTSUP, port, "the adapter cannot limit a queue's rate");
	if (kbps < caps->min_rate_kbps || kbps > caps->max_rate_kbps)
		return MLXK_PORT_FAIL(-EINVAL, port, "a rate limit is from %u to %u kbit/s",
				      caps->min_rate_kbps, caps->max_rate_kbps);
	MLXK_SET(set_pp_rate_limit_context, context, rate_limit, kbps);
	err = port->dev->glue->mlx5->rate_alloc(port->dev->context, context, sizeof(context),
						&rate->entry, &rate->index);
	if (err)
		MLXK_PORT_LOG(ERR, port, "cannot get a rate limit of %u Mbit/s (%s)%s", mbps,
			      strerror(-err), err == -ENOSPC ? "; use fewer different rates" : "");
	return err;
}

static void free_entry(const struct mlxk_port *port, const struct mlxk_rate *rate)
{
	if (rate->entry)
		port->dev->glue->mlx5->rate_free(rate->entry);
}

int mlxk_rate_set(struct rte_eth_dev *eth, uint16_t index, uint32_t mbps)
{
	struct mlxk_queue *queue =
		index < eth->data->nb_tx_queues ? eth->data->tx_queues[index] : NULL;
	const struct mlxk_port *port = mlxk_port_of(eth);
	struct mlxk_rate rate = { .was_set = true };
	int err;

	if (!queue)
		return MLXK_PORT_FAIL(-EINVAL, port, "Tx queue %u is not set up", index);
	if (!mbps && !queue->rate.entry)
		return 0;
	err = mbps ? take_entry(port, mbps, &rate) : 0;
	if (err)
		return err;
	pthread_mutex_lock(&lock);
	if (queue->wq.object.handle)
		err = mlxk_devx_sq_set_rate(&queue->wq, rate.index);
	if (!err) {
		RTE_SWAP(queue->rate, rate);
		__atomic_store_n(&queue->rate_mbps, mbps, __ATOMIC_RELAXED);
	}
	pthread_mutex_unlock(&lock);
	/* Only now: an entry that is freed stops limiting the SQs that name it. */
	free_entry(port, &rate);
	return err;
}

int mlxk_rate_start_sq(const struct mlxk_queue *queue)
{
	int err;

	pthread_mutex_lock(&lock);
	err = mlxk_devx_sq_start(&queue->wq,
				 queue->rate.was_set ? queue->rate.index : MLXK_DEVX_UNCHANGED);
	pthread_mutex_unlock(&lock);
	return err;
}

void mlxk_rate_release(struct mlxk_queue *queue)
{
	free_entry(queue->port, &queue->rate);
}

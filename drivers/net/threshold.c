/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * RTE_ETH_EVENT_RX_AVAIL_THRESH. An RQ with a low watermark (lwm) raises one event when fewer WQEs
 * than that are left. A port's RQs report to one channel, which EAL's interrupt thread reads.
 */

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>

#include "drivers/bus/removal.h"
#include "drivers/net/queue.h"

struct mlxk_thresholds {
	struct mlx5dv_devx_event_channel *channel;
	struct rte_intr_handle *watch;
	bool fired[RTE_MAX_QUEUES_PER_PORT];
};

/* A burst may restart its queue while the control thread, or a callback, sets the threshold. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* From an alarm: the callback may close the port, which no descriptor's handler could do. */
static void announce(void *eth)
{
	rte_eth_dev_callback_process(eth, RTE_ETH_EVENT_RX_AVAIL_THRESH, NULL);
}

static void on_event(void *eth)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	struct mlxk_thresholds *thresholds = port->thresholds;
	uint64_t index;
	int err = port->dev->glue->mlx5->devx_event_get(thresholds->channel, &index);

	if (!err) {
		__atomic_store_n(&thresholds->fired[index], true, __ATOMIC_RELAXED);
		rte_eal_alarm_set(MLXK_AT_ONCE_US, announce, eth);
	} else if (err != -EAGAIN) {
		/* The channel of an adapter that has gone stays ready for good. */
		rte_intr_callback_unregister_pending(thresholds->watch, on_event, eth, NULL);
	}
}

static void close_channel(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	struct mlxk_thresholds *thresholds = port->thresholds;

	if (!thresholds)
		return;
	rte_intr_instance_free(thresholds->watch);
	if (thresholds->channel)
		port->dev->glue->mlx5->devx_channel_destroy(thresholds->channel);
	free(thresholds);
	port->thresholds = NULL;
}

static int open_channel(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	int fd, err = -ENOMEM;

	port->thresholds = calloc(1, sizeof(*port->thresholds));
	if (port->thresholds)
		err = port->dev->glue->mlx5->devx_channel_create(port->dev->context,
								 &port->thresholds->channel, &fd);
	if (!err && fcntl(fd, F_SETFL, O_NONBLOCK))
		err = -errno;
	if (!err)
		err = mlxk_watch_fd(&port->thresholds->watch, fd, on_event, eth);
	if (!err)
		return 0;
	close_channel(eth);
	return MLXK_PORT_FAIL(err, port, "cannot wait for threshold events (%s)", strerror(-err));
}

void mlxk_thresholds_close(struct rte_eth_dev *eth)
{
	const struct mlxk_thresholds *thresholds = mlxk_port_of(eth)->thresholds;

	if (!thresholds)
		return;
	rte_intr_callback_unregister_sync(thresholds->watch, on_event, eth);
	rte_eal_alarm_cancel(announce, eth);
	close_channel(eth);
}

static int subscribe(struct mlxk_queue *queue)
{
	const struct mlxk_port *port = queue->port;
	int err;

	if (queue->threshold.subscribed)
		return 0;
	err = port->dev->glue->mlx5->devx_subscribe(port->thresholds->channel,
						    queue->wq.object.handle, MLXK_EVENT_RQ_LIMIT,
						    queue->index);
	if (err)
		return MLXK_PORT_FAIL(err, port, "cannot get the events of Rx queue %u (%s)",
				      queue->index, strerror(-err));
	queue->threshold.subscribed = true;
	return 0;
}

/* Rounded up as the stock PMD does, but short of the whole ring. */
static uint16_t lwm_of(const struct mlxk_queue *queue, uint8_t percent)
{
	const uint32_t wqes = RTE_BIT32(queue->wq.log_size);

	return RTE_MIN((percent * wqes + 99) / 100, wqes - 1);
}

/* ethdev has checked the index and the percentage. */
int mlxk_threshold_set(struct rte_eth_dev *eth, uint16_t index, uint8_t percent)
{
	struct mlxk_queue *queue = eth->data->rx_queues[index];
	const struct mlxk_port *port = mlxk_port_of(eth);
	int err = 0;

	if (!queue)
		return MLXK_PORT_FAIL(-EINVAL, port, "Rx queue %u is not set up", index);
	if (!percent && !queue->threshold.percent)
		return 0;
	pthread_mutex_lock(&lock);
	if (!port->thresholds)
		err = open_channel(eth);
	if (!err && queue->wq.object.handle)
		err = subscribe(queue) ?: mlxk_devx_rq_set_lwm(&queue->wq, lwm_of(queue, percent));
	if (!err)
		queue->threshold.percent = percent;
	pthread_mutex_unlock(&lock);
	return err;
}

int mlxk_threshold_start_rq(struct mlxk_queue *queue)
{
	int err;

	pthread_mutex_lock(&lock);
	err = queue->threshold.percent ? subscribe(queue) : 0;
	if (!err)
		err = mlxk_devx_rq_start(&queue->wq,
					 queue->threshold.subscribed ?
						 lwm_of(queue, queue->threshold.percent) :
						 MLXK_DEVX_UNCHANGED);
	pthread_mutex_unlock(&lock);
	return err;
}

int mlxk_threshold_query(struct rte_eth_dev *eth, uint16_t *index, uint8_t *percent)
{
	struct mlxk_thresholds *thresholds = mlxk_port_of(eth)->thresholds;
	const uint16_t count = eth->data->nb_rx_queues;

	for (uint16_t i = 0; thresholds && i < count; i++) {
		const uint16_t next = (*index + i) % count;
		const struct mlxk_queue *queue = eth->data->rx_queues[next];

		if (!__atomic_exchange_n(&thresholds->fired[next], false, __ATOMIC_RELAXED) ||
		    !queue)
			continue;
		*index = next;
		if (percent)
			*percent = queue->threshold.percent;
		return 1;
	}
	return 0;
}

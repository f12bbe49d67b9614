/* SPDX-License-Identifier: BSD-3-Clause */
/* Rx interrupts: each queue's CQ reports to an event channel, whose descriptor EAL waits on. */

#include <fcntl.h>

#include <rte_errno.h>
#include <rte_interrupts.h>

#include "drivers/net/rx/rxq.h"

#define EVENT_COMPLETION 0

static int open_channel(struct mlxk_rxq *rxq, struct rte_intr_handle *handle)
{
	const struct mlxk_device *dev = rxq->port->dev;
	int fd, err = dev->glue->devx_channel_create(dev->context, &rxq->channel, &fd);

	if (!err)
		err = dev->glue->devx_subscribe(rxq->channel, rxq->cq.object.handle,
						EVENT_COMPLETION, rxq->index);
	if (!err && fcntl(fd, F_SETFL, O_NONBLOCK))
		err = -errno;
	if (!err)
		err = rte_intr_efds_index_set(handle, rxq->index, fd);
	if (!err)
		err = rte_intr_vec_list_index_set(handle, rxq->index,
						  RTE_INTR_VEC_RXTX_OFFSET + rxq->index);
	return err;
}

int mlxk_rx_interrupts_start(struct rte_eth_dev *eth)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	struct rte_intr_handle *handle = eth->intr_handle;
	uint16_t count = eth->data->nb_rx_queues;
	int err;

	if (!eth->data->dev_conf.intr_conf.rxq || !count)
		return 0;
	if (count > RTE_MAX_RXTX_INTR_VEC_ID)
		return MLXK_PORT_FAIL(-EINVAL, port, "EAL has interrupts for %d queues, not %u",
				      RTE_MAX_RXTX_INTR_VEC_ID, count);
	/* External: EAL waits on the descriptors, and leaves reading them to us. */
	err = rte_intr_type_set(handle, RTE_INTR_HANDLE_EXT);
	if (!err)
		err = rte_intr_vec_list_alloc(handle, NULL, count);
	if (!err)
		err = rte_intr_nb_efd_set(handle, count);
	for (uint16_t i = 0; !err && i < count; i++)
		err = open_channel(eth->data->rx_queues[i], handle);
	if (err)
		MLXK_PORT_LOG(ERR, port, "cannot set up Rx interrupts (%s)", strerror(-err));
	return err;
}

void mlxk_rx_interrupts_stop(struct rte_eth_dev *eth)
{
	if (rte_intr_nb_efd_get(eth->intr_handle) > 0) {
		rte_intr_free_epoll_fd(eth->intr_handle);
		rte_intr_nb_efd_set(eth->intr_handle, 0);
		rte_intr_vec_list_free(eth->intr_handle);
	}
	MLXK_FOREACH_RXQ (rxq, eth->data) {
		if (rxq->channel)
			rxq->port->dev->glue->devx_channel_destroy(rxq->channel);
		rxq->channel = NULL;
	}
}

/* The arm sequence counts events received, not arms, and a stale one arms nothing. */
static void take_events(struct mlxk_rxq *rxq)
{
	uint64_t cookie;

	while (rxq->port->dev->glue->devx_event_get(rxq->channel, &cookie) == 0)
		rxq->events++;
}

int mlxk_rxq_interrupt_enable(struct rte_eth_dev *eth, uint16_t index)
{
	struct mlxk_rxq *rxq = eth->data->rx_queues[index];

	if (!rxq->channel)
		return -EINVAL;
	/* A queue that has failed would never wake the program. */
	if (rxq->recovery.needed)
		mlxk_rxq_recover(rxq);
	take_events(rxq);
	/* The bursts publish the index only when they post, and the record must not lag this one.
	 */
	mlxk_cq_release(rxq->cq_record, rxq->cq_index);
	mlxk_doorbell_arm(mlxk_send_registers[eth->data->port_id], rxq->cq_record,
			  rxq->cq.object.id, rxq->cq_index, rxq->events);
	return 0;
}

/* A CQ cannot be disarmed, so one more event may follow. */
int mlxk_rxq_interrupt_disable(struct rte_eth_dev *eth, uint16_t index)
{
	struct mlxk_rxq *rxq = eth->data->rx_queues[index];

	if (!rxq->channel)
		return -EINVAL;
	take_events(rxq);
	return 0;
}

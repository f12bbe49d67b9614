/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * For programs that wait for packets: counts completions without taking them, and wakes the program
 * by a power monitor or an Rx interrupt. For that, each CQ reports to an event channel of its own.
 */

#include <fcntl.h>

#include <rte_errno.h>
#include <rte_interrupts.h>
#include <rte_power_intrinsics.h>

#include "drivers/net/rx/cqe.h"

/* For a queue that is not set up. EAL refuses to wait on it. */
#define NO_VECTOR (RTE_INTR_VEC_RXTX_OFFSET + RTE_MAX_RXTX_INTR_VEC_ID)
#define EVENT_COMPLETION 0

static uint32_t capacity(const struct mlxk_rxq *rxq)
{
	return rxq->base.needs & MLXK_RX_MPRQ ? rxq->cq_mask + 1 :
						(rxq->wqe_mask + 1) << rxq->log_segments;
}

/* Counts descriptors: a scattered packet takes all of its WQE's, and one in MPRQ counts as one. */
static uint32_t in_descriptors(const struct mlxk_rxq *rxq, uint32_t packets)
{
	return rxq->base.needs & MLXK_RX_MPRQ ? packets : packets << rxq->log_segments;
}

mlxk_queue_count mlxk_rxq_count(void *queue)
{
	const struct mlxk_rxq *rxq = queue;
	uint32_t waiting;

	if (!rxq) /* ethdev passes on a queue that is not set up. */
		return -EINVAL;
	if (rxq->posted == rxq->taken)
		return 0;
	waiting = rxq->run.left;
	while (waiting <= rxq->cq_mask) {
		uint32_t index = rxq->cq_index + waiting;
		const struct mlxk_cqe *cqe = mlxk_rx_slot(rxq, index);
		uint8_t op_own = mlxk_cqe_op_own(cqe);

		if (!mlxk_cqe_is_ours(op_own, mlxk_rx_lap(rxq, index)))
			break;
		rte_io_rmb(); /* The owner, before a title CQE's count. */
		if ((op_own & MLXK_CQE_FORMAT_MASK) == MLXK_CQE_COMPRESSED)
			waiting += RTE_MAX(
				RTE_MIN(rte_be_to_cpu_32(cqe->byte_cnt), rxq->cq_mask + 1), 1u);
		else
			waiting++;
	}
	return RTE_MIN(in_descriptors(rxq, waiting), capacity(rxq));
}

int mlxk_rxq_descriptor_status(void *queue, uint16_t offset)
{
	const struct mlxk_rxq *rxq = queue;

	if (offset >= RTE_MAX(capacity(rxq), rxq->base.descriptors))
		return -EINVAL;
	if (offset < mlxk_rxq_count(queue))
		return RTE_ETH_RX_DESC_DONE;
	/* An MPRQ is never partly posted. */
	if (rxq->posted == rxq->taken ||
	    (rxq->refill_below && offset >= in_descriptors(rxq, rxq->posted - rxq->taken)))
		return RTE_ETH_RX_DESC_UNAVAIL;
	return RTE_ETH_RX_DESC_AVAIL;
}

enum {
	OPAQUE_LAP,
	OPAQUE_IN_RUN
};

/* -1 keeps the core awake. */
static int has_packets(uint64_t op_own, const uint64_t opaque[RTE_POWER_MONITOR_OPAQUE_SZ])
{
	return opaque[OPAQUE_IN_RUN] || mlxk_cqe_is_ours(op_own, opaque[OPAQUE_LAP]) ? -1 : 0;
}

int mlxk_rxq_monitor(void *queue, struct rte_power_monitor_cond *condition)
{
	/* The power library also asks before the start, to learn whether this is supported. */
	static uint8_t never_written = MLXK_CQE_EMPTY;
	const struct mlxk_rxq *rxq = queue;

	if (!rxq)
		return -EINVAL;
	condition->addr = rxq->base.cq.object.handle ? &mlxk_rx_slot(rxq, rxq->cq_index)->op_own :
						       &never_written;
	condition->size = sizeof(uint8_t);
	condition->fn = has_packets;
	condition->opaque[OPAQUE_LAP] = mlxk_rx_lap(rxq, rxq->cq_index);
	condition->opaque[OPAQUE_IN_RUN] = rxq->run.left;
	return 0;
}

static int open_channel(struct mlxk_rxq *rxq, struct rte_intr_handle *handle)
{
	const struct mlxk_device *dev = rxq->base.port->dev;
	int fd, err = dev->glue->mlx5->devx_channel_create(dev->context, &rxq->channel, &fd);

	if (!err)
		err = dev->glue->mlx5->devx_subscribe(rxq->channel, rxq->base.cq.object.handle,
						      EVENT_COMPLETION, rxq->base.index);
	if (!err && fcntl(fd, F_SETFL, O_NONBLOCK))
		err = -errno;
	if (!err)
		err = rte_intr_efds_index_set(handle, rxq->base.index, fd);
	if (!err)
		err = rte_intr_vec_list_index_set(handle, rxq->base.index,
						  RTE_INTR_VEC_RXTX_OFFSET + rxq->base.index);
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
		err = eth->data->rx_queues[i] ? open_channel(eth->data->rx_queues[i], handle) :
						rte_intr_vec_list_index_set(handle, i, NO_VECTOR);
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
	MLXK_FOREACH_RXQ (rxq, mlxk_port_of(eth)) {
		if (rxq->channel)
			rxq->base.port->dev->glue->mlx5->devx_channel_destroy(rxq->channel);
		rxq->channel = NULL;
	}
}

/* The arm sequence counts events received, not arms, and a stale one arms nothing. */
static void take_events(struct mlxk_rxq *rxq)
{
	uint64_t cookie;

	while (rxq->base.port->dev->glue->mlx5->devx_event_get(rxq->channel, &cookie) == 0)
		rxq->events++;
}

int mlxk_rxq_interrupt_enable(struct rte_eth_dev *eth, uint16_t index)
{
	struct mlxk_rxq *rxq = eth->data->rx_queues[index];

	if (!rxq->channel)
		return -EINVAL;
	/* A queue that has failed would never wake the program. */
	if (rxq->base.recovery.needed)
		mlxk_queue_recover(&rxq->base);
	take_events(rxq);
	/* Bursts publish the index only when they post, and it must not lag the doorbell's. */
	mlxk_cq_release(rxq->cq_record, rxq->cq_index);
	mlxk_doorbell_arm(mlxk_send_registers[eth->data->port_id], rxq->cq_record,
			  rxq->base.cq.object.id, rxq->cq_index, rxq->events);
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

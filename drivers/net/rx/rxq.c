/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates a receive queue on the adapter, starts it, stops it and destroys it. */

#include <rte_errno.h>
#include <rte_mbuf_dyn.h>

#include "drivers/net/rx/next.h"

static const struct mlxk_rx_layout *const layouts[] = {
	[MLXK_RX_FLAT] = &mlxk_rx_flat,
	[MLXK_RX_CHAINED] = &mlxk_rx_chained,
	[MLXK_RX_STRIDED] = &mlxk_rx_strided,
};

static enum mlxk_rx_layout_id choose_layout(const struct mlxk_port *port)
{
	const uint64_t rare = RTE_ETH_RX_OFFLOAD_TIMESTAMP | RTE_ETH_RX_OFFLOAD_KEEP_CRC;
	uint32_t frame = port->data->mtu + MLXK_FRAME_OVERHEAD;

	if (port->args.mprq && port->caps.striding_rq &&
	    port->data->nb_rx_queues >= port->args.mprq_min_queues)
		return MLXK_RX_STRIDED;
	MLXK_FOREACH_RXQ (rxq, port->data) {
		if (mlxk_rxq_offloads(rxq) & rare ||
		    RTE_PKTMBUF_HEADROOM + frame > rxq->buffer_bytes)
			return MLXK_RX_CHAINED;
	}
	return MLXK_RX_FLAT;
}

static int create_cq(struct mlxk_rxq *rxq, unsigned int log_size,
		     struct mlxk_devx_ring_batch *batch)
{
	const struct mlxk_port *port = rxq->port;
	const struct mlxk_devx_cq_attr attr = {
		.log_size = log_size,
		.entry_bytes = MLXK_CQE_BYTES,
		.uar_page = port->uar.page_id,
		/* The packets of a session would share one timestamp. */
		.compress = port->args.rx_compression && !rxq->timestamp_offset &&
			    (MLXK_CQE_BYTES == 128 ? port->caps.compression_128 :
						     port->caps.compression),
		.mini_format = MLXK_MINI_HASH,
		.batch = batch,
	};
	int err = mlxk_devx_cq_create(port->dev, &attr, &rxq->cq);

	rxq->cqes = rxq->cq.first;
	rxq->cq_record = rxq->cq.record;
	rxq->log_cq_size = log_size;
	rxq->cq_mask = RTE_BIT32(log_size) - 1;
	rxq->last_cqe = err ? NULL : mlxk_cqe_after(rxq->cqes, rxq->cq_mask);
	rxq->cq_index = 0;
	rxq->session.left = 0;
	rxq->events = 0;
	return err;
}

static int create(struct mlxk_rxq *rxq, enum mlxk_rx_layout_id layout,
		  struct mlxk_devx_ring_batch *cqs, struct mlxk_devx_ring_batch *rqs)
{
	uint64_t offloads = mlxk_rxq_offloads(rxq);
	struct mlxk_devx_rq_attr attr = {
		.counter_set = rxq->port->counter_set.id,
		.strip_vlan = offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP,
		.keep_fcs = offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC,
		.batch = rqs,
	};
	int err = mlxk_rxq_destroy(rxq); /* What an earlier stop could not. */

	if (err)
		return err;
	rxq->layout = layout;
	rxq->strips = attr.strip_vlan;
	rxq->fcs_bytes = attr.keep_fcs ? RTE_ETHER_CRC_LEN : 0;
	rxq->timestamp_offset = 0;
	if (offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP &&
	    rte_mbuf_dyn_rx_timestamp_register(&rxq->timestamp_offset, &rxq->timestamp_flag))
		return MLXK_PORT_FAIL(-rte_errno, rxq->port, "mbufs have no room for a timestamp");
	mlxk_rx_fill_kinds(rxq);
	err = layouts[layout]->create(rxq, &attr);
	/* A slot for each packet that the RQ can hold, so the CQ cannot overrun. */
	if (!err)
		err = create_cq(rxq, attr.log_wqes + attr.log_strides, cqs);
	attr.cqn = rxq->cq.object.id;
	if (!err)
		err = mlxk_devx_rq_create(rxq->port->dev, &attr, &rxq->rq);
	rxq->wqes = rxq->rq.wqes;
	rxq->rq_record = rxq->rq.record;
	rxq->wqe_mask = RTE_BIT32(attr.log_wqes) - 1;
	rxq->log_segments = attr.log_segments;
	return err;
}

static void take_buffers_back(struct mlxk_rxq *rxq)
{
	layouts[rxq->layout]->reclaim(rxq);
	rxq->taken = 0;
	rxq->posted = 0;
}

static int reset(struct mlxk_rxq *rxq)
{
	struct mlxk_rx_completion completion;
	int err = mlxk_queue_change(MLXK_RQ_RESET, &rxq->rq);

	if (err)
		return err;
	rxq->refill_below = 0;
	/* The CQ's index outlives the reset, so catch up with the adapter's. */
	for (uint32_t i = 0; i <= rxq->cq_mask; i++)
		if (mlxk_rx_next(rxq, &completion) == MLXK_RX_NOTHING)
			break;
	rxq->session.left = 0;
	mlxk_cq_release(rxq->cq_record, rxq->cq_index);
	return 0;
}

/* The RQ takes this change only while it is ready. One that has failed gets it at its restart. */
static int apply_strip(struct mlxk_rxq *rxq)
{
	const bool on = rxq->wants_strip;
	int err;

	if (rxq->strips == on)
		return 0;
	err = mlxk_queue_change(on ? MLXK_RQ_STRIP_VLAN : MLXK_RQ_KEEP_VLAN, &rxq->rq);
	if (!err)
		rxq->strips = on;
	return err == -ENETDOWN ? 0 : err;
}

static int make_ready(struct mlxk_rxq *rxq)
{
	int err = mlxk_queue_change(MLXK_RQ_START, &rxq->rq);

	if (err)
		return err;
	err = apply_strip(rxq);
	if (err)
		mlxk_queue_change(MLXK_RQ_RESET, &rxq->rq);
	return err;
}

static int start(struct mlxk_rxq *rxq)
{
	int err = make_ready(rxq);

	if (err)
		return err;
	err = layouts[rxq->layout]->post(rxq);
	if (err) {
		mlxk_queue_change(MLXK_RQ_RESET, &rxq->rq);
		return MLXK_PORT_FAIL(
			err, rxq->port, "cannot fill Rx queue %u from pool %s (%s)%s", rxq->index,
			rxq->pool->name, strerror(-err),
			err == -ENOBUFS ? "; give it more mbufs, or the queue fewer descriptors" :
					  "");
	}
	return 0;
}

static int restart(void *queue)
{
	struct mlxk_rxq *rxq = queue;
	const struct mlxk_rx_layout *layout = layouts[rxq->layout];
	int err = reset(rxq);

	if (!err)
		err = make_ready(rxq);
	if (err)
		return err;
	if (layout->repost) {
		layout->repost(rxq);
		return 0;
	}
	take_buffers_back(rxq);
	return layout->post(rxq);
}

void mlxk_rxq_recover(struct mlxk_rxq *rxq)
{
	mlxk_recovery_try(&rxq->recovery, restart, rxq);
}

int mlxk_rxq_destroy(struct mlxk_rxq *rxq)
{
	/* While the RQ exists, the adapter may write to its buffers. */
	int err = mlxk_devx_destroy(&rxq->rq.object);

	if (err)
		return err;
	rxq->refill_below = 0;
	rxq->recovery.needed = false;
	take_buffers_back(rxq);
	layouts[rxq->layout]->destroy(rxq);
	return mlxk_devx_destroy(&rxq->cq.object);
}

int mlxk_rxq_start(struct rte_eth_dev *eth, uint16_t index)
{
	struct mlxk_rxq *rxq = eth->data->rx_queues[index];
	int err = start(rxq);

	if (err)
		return err;
	eth->data->rx_queue_state[index] = RTE_ETH_QUEUE_STATE_STARTED;
	return 0;
}

int mlxk_rxq_stop(struct rte_eth_dev *eth, uint16_t index)
{
	struct mlxk_rxq *rxq = eth->data->rx_queues[index];
	int err = reset(rxq);

	if (err)
		return err;
	take_buffers_back(rxq);
	rxq->recovery.needed = false;
	eth->data->rx_queue_state[index] = RTE_ETH_QUEUE_STATE_STOPPED;
	return 0;
}

int mlxk_rx_start(struct rte_eth_dev *eth)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	enum mlxk_rx_layout_id layout = choose_layout(port);
	struct mlxk_devx_ring_batch cqs = { .left = eth->data->nb_rx_queues }, rqs = cqs;

	eth->data->scattered_rx = 0;
	for (uint16_t i = 0; i < eth->data->nb_rx_queues; i++) {
		struct mlxk_rxq *rxq = eth->data->rx_queues[i];
		int err;

		if (!rxq)
			return MLXK_PORT_FAIL(-EINVAL, port, "Rx queue %u is not set up", i);
		err = create(rxq, layout, &cqs, &rqs);
		if (!err && !rxq->conf.rx_deferred_start)
			err = mlxk_rxq_start(eth, i);
		if (err)
			return err;
	}
	mlxk_rx_choose_path(eth);
	return mlxk_rx_interrupts_start(eth);
}

int mlxk_rx_stop(struct rte_eth_dev *eth)
{
	int first_err = 0;

	mlxk_rx_interrupts_stop(eth);
	MLXK_FOREACH_RXQ (rxq, eth->data) {
		int err = mlxk_rxq_destroy(rxq);

		first_err = first_err ? first_err : err;
		eth->data->rx_queue_state[rxq->index] = RTE_ETH_QUEUE_STATE_STOPPED;
	}
	return first_err;
}

static int strip_vlan(struct mlxk_rxq *rxq, bool on)
{
	rxq->wants_strip = on;
	if (rxq->port->data->rx_queue_state[rxq->index] != RTE_ETH_QUEUE_STATE_STARTED)
		return 0;
	return apply_strip(rxq);
}

void mlxk_rxq_strip_vlan(struct rte_eth_dev *eth, uint16_t index, int on)
{
	struct mlxk_rxq *rxq = eth->data->rx_queues[index];

	if (!rxq || !rxq->port->caps.eth.vlan_strip)
		return;
	rxq->conf.offloads &= ~RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	rxq->conf.offloads |= on ? RTE_ETH_RX_OFFLOAD_VLAN_STRIP : 0;
	strip_vlan(rxq, on);
}

int mlxk_rx_update_vlan_strip(struct mlxk_port *port)
{
	bool on = port->data->dev_conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	bool before[RTE_MAX_QUEUES_PER_PORT] = { 0 };
	int err = 0;

	MLXK_FOREACH_RXQ (rxq, port->data) {
		before[rxq->index] = rxq->wants_strip;
		err = err ? err : strip_vlan(rxq, on);
	}
	MLXK_FOREACH_RXQ (rxq, port->data) {
		if (err)
			strip_vlan(rxq, before[rxq->index]);
		else if (!on)
			rxq->conf.offloads &= ~RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	}
	return err;
}

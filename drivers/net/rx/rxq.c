/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets a receive queue up, creates it on the adapter, and starts and stops it. */

#include <rte_errno.h>
#include <rte_flow.h>
#include <rte_malloc.h>
#include <rte_mbuf_dyn.h>

#include "drivers/net/rx/cqe.h"
#include "drivers/net/rx/lro.h"
#include "drivers/net/rx/split.h"

#define MIN_DESCRIPTORS (2 * MLXK_RX_BATCH) /* One batch stays posted while one is refilled. */
#define MIN_BUFFER_BYTES 32 /* The stock PMD's. */

static const struct mlxk_datapath datapaths[] = {
#if defined(RTE_ARCH_X86_64)
	{ "Vector AVX2", mlxk_rx_burst_avx2, .vector = true },
#elif defined(RTE_ARCH_ARM64)
	{ "Vector NEON", mlxk_rx_burst_neon, .vector = true },
#endif
	{ "Scalar", mlxk_rx_burst_scalar, .serves = MLXK_RX_SCALAR },
#if defined(RTE_ARCH_X86_64)
	{ "Vector AVX2 MPRQ", mlxk_rx_burst_mprq_avx2, .serves = MLXK_RX_MPRQ, .vector = true },
#elif defined(RTE_ARCH_ARM64)
	{ "Vector NEON MPRQ", mlxk_rx_burst_mprq_neon, .serves = MLXK_RX_MPRQ, .vector = true },
#endif
	{ "Scalar MPRQ", mlxk_rx_burst_mprq_scalar, .serves = UINT32_MAX },
};

/* The layout depends only on the needs, so each process may take a datapath for its own CPU. */
static const struct mlxk_rx_layout *layout_of(const struct mlxk_rxq *rxq)
{
	return rxq->base.needs & MLXK_RX_MPRQ ? &mlxk_rx_mprq : &mlxk_rx_single;
}

/* LRO and buffer split need a WQE for each packet, and a port's queues share one layout. */
static bool takes_mprq(const struct mlxk_rxq *rxq)
{
	const struct mlxk_port *port = rxq->base.port;

	if (!port->args.mprq || !port->caps.striding_rq ||
	    port->data->nb_rx_queues < port->args.mprq_min_queues)
		return false;
	MLXK_FOREACH_RXQ (other, port)
		if (other->split || mlxk_rx_has_lro(&other->base))
			return false;
	return !rxq->split && !mlxk_rx_has_lro(&rxq->base);
}

static uint32_t needs(struct mlxk_queue *queue)
{
	struct mlxk_rxq *rxq = (struct mlxk_rxq *)queue;
	const struct mlxk_port *port = queue->port;
	const bool mprq = takes_mprq(rxq);

	/* The MTU may go back up to what it was at setup. */
	rxq->frame_bytes = mlxk_rx_longest(queue, RTE_MAX(port->data->mtu, rxq->setup_mtu));
	return (port->args.rx_vector ? 0 : MLXK_RX_SCALAR) | (mprq ? MLXK_RX_MPRQ : 0);
}

static int create_cq(struct mlxk_rxq *rxq, unsigned int log_size,
		     struct mlxk_devx_ring_batch *batch)
{
	const struct mlxk_port *port = rxq->base.port;
	const struct mlxk_devx_cq_attr attr = {
		.log_size = log_size,
		.entry_bytes = MLXK_CQE_BYTES,
		.uar_page = port->uar.page_id,
		/* The packets of a compressed run would share one timestamp, and LRO's fields. */
		.compress = port->args.rx_compression && !rxq->timestamp_offset && !rxq->lro &&
			    (MLXK_CQE_BYTES == 128 ? port->caps.compression_128 :
						     port->caps.compression),
		.mini_format = MLXK_MINI_CQE_HASH,
		.batch = batch,
	};
	int err = mlxk_devx_cq_create(port->dev, &attr, &rxq->base.cq);

	rxq->cqes = rxq->base.cq.first;
	rxq->cq_record = rxq->base.cq.record;
	rxq->log_cq_size = log_size;
	rxq->cq_mask = RTE_BIT32(log_size) - 1;
	rxq->last_cqe = err ? NULL : mlxk_cqe_after(rxq->cqes, rxq->cq_mask);
	rxq->cq_index = 0;
	rxq->run.left = 0;
	rxq->events = 0;
	return err;
}

/* Nothing says that padding stops at a buffer's end, so that must be the end of a cache line. */
static bool pads(const struct mlxk_rxq *rxq)
{
	const struct mlxk_port *port = rxq->base.port;
	const uint32_t layout = rxq->buffer_bytes | rte_pktmbuf_priv_size(rxq->pool);

	if (!port->args.rx_padding)
		return false;
	if (port->caps.end_padding &&
	    (rxq->base.needs & MLXK_RX_MPRQ ||
	     (!rxq->split && layout % RTE_CACHE_LINE_SIZE == 0 &&
	      !(rxq->pool->flags & RTE_MEMPOOL_F_NO_CACHE_ALIGN) &&
	      !(rte_pktmbuf_priv_flags(rxq->pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF))))
		return true;
	MLXK_PORT_LOG(NOTICE, port, "Rx queue %u is not padded: %s", rxq->base.index,
		      port->caps.end_padding ? "its buffers may end inside a cache line" :
					       "the adapter cannot");
	return false;
}

static int create(struct mlxk_queue *queue, struct mlxk_devx_ring_batch *cqs,
		  struct mlxk_devx_ring_batch *rqs)
{
	struct mlxk_rxq *rxq = (struct mlxk_rxq *)queue;
	uint64_t offloads = mlxk_queue_offloads(queue);
	struct mlxk_devx_rq_attr attr = {
		.counter_set = queue->port->counter_set.id,
		.strip_vlan = rxq->wants_strip,
		.pad_end = pads(rxq),
		.keep_fcs = offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC,
		.batch = rqs,
	};
	uint64_t timestamp_flag = 0;
	int err;

	/* The port's offloads may have changed since the queue was set up. */
	rxq->lro = mlxk_rx_has_lro(queue);
	err = rxq->lro ? mlxk_rx_lro_check(rxq) ?: mlxk_rx_check_buffers(rxq) : 0;
	if (err)
		return err;
	rxq->strips = attr.strip_vlan;
	rxq->fcs_bytes = attr.keep_fcs ? RTE_ETHER_CRC_LEN : 0;
	rxq->timestamp_offset = 0;
	if (offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP &&
	    rte_mbuf_dyn_rx_timestamp_register(&rxq->timestamp_offset, &timestamp_flag))
		return MLXK_PORT_FAIL(-rte_errno, rxq->base.port,
				      "mbufs have no room for a timestamp");
	rxq->metadata_flag = rte_flow_dynf_metadata_mask;
	rxq->metadata_offset = rte_flow_dynf_metadata_offs;
	mlxk_rx_fill_templates(rxq, timestamp_flag);
	memset(&rxq->ceiling, UINT8_MAX, sizeof(rxq->ceiling));
	rxq->ceiling.rearm = MLXK_RX_ONE_HASH;
	err = layout_of(rxq)->create(rxq, &attr);
	/* A slot for each packet that the RQ can hold, so the CQ cannot overrun. */
	if (!err)
		err = create_cq(rxq, attr.log_wqes + attr.log_strides, cqs);
	attr.cqn = rxq->base.cq.object.id;
	if (!err)
		err = mlxk_devx_rq_create(rxq->base.port->dev, &attr, &rxq->base.wq);
	rxq->wqes = rxq->base.wq.wqes;
	rxq->rq_record = rxq->base.wq.record;
	rxq->wqe_mask = RTE_BIT32(attr.log_wqes) - 1;
	rxq->log_segments = attr.log_segments;
	return err;
}

static void take_buffers_back(struct mlxk_rxq *rxq)
{
	layout_of(rxq)->reclaim(rxq);
	rxq->span = 0;
	rxq->taken = 0;
	rxq->posted = 0;
}

static int destroy(struct mlxk_queue *queue)
{
	struct mlxk_rxq *rxq = (struct mlxk_rxq *)queue;
	/* While the RQ exists, the adapter may write to its buffers. */
	int err = mlxk_devx_destroy(&queue->wq.object);

	if (err)
		return err;
	rxq->refill_below = 0;
	take_buffers_back(rxq);
	layout_of(rxq)->destroy(rxq);
	return mlxk_devx_destroy(&queue->cq.object);
}

static int reset(struct mlxk_rxq *rxq)
{
	int err = mlxk_queue_change(&rxq->base, MLXK_QUEUE_TO_RESET);

	if (err)
		return err;
	rxq->refill_below = 0;
	rxq->span = 0;
	/* The CQ's index outlives the reset, so catch up with the adapter's. */
	mlxk_rx_skip_completions(rxq);
	return 0;
}

/* The RQ takes this change only while it is ready. One that has failed gets it at its restart. */
static int apply_strip(struct mlxk_rxq *rxq)
{
	const bool on = rxq->wants_strip;
	int err;

	if (rxq->strips == on)
		return 0;
	err = mlxk_queue_change(&rxq->base, on ? MLXK_QUEUE_STRIP_VLAN : MLXK_QUEUE_KEEP_VLAN);
	if (!err)
		rxq->strips = on;
	return err == -ENETDOWN ? 0 : err;
}

static int make_ready(struct mlxk_rxq *rxq)
{
	int err = mlxk_queue_change(&rxq->base, MLXK_QUEUE_TO_READY);

	if (err)
		return err;
	err = apply_strip(rxq);
	if (err)
		mlxk_queue_change(&rxq->base, MLXK_QUEUE_TO_RESET);
	return err;
}

static int start(struct mlxk_queue *queue)
{
	struct mlxk_rxq *rxq = (struct mlxk_rxq *)queue;
	int err = make_ready(rxq);

	if (err)
		return err;
	err = layout_of(rxq)->post(rxq);
	if (err) {
		mlxk_queue_change(&rxq->base, MLXK_QUEUE_TO_RESET);
		return MLXK_PORT_FAIL(
			err, rxq->base.port, "cannot fill Rx queue %u from pool %s%s (%s)%s",
			rxq->base.index, rxq->pool->name, rxq->split ? " and the others" : "",
			strerror(-err),
			err == -ENOBUFS ? "; give it more mbufs, or the queue fewer descriptors" :
					  "");
	}
	return 0;
}

static int stop(struct mlxk_queue *queue)
{
	struct mlxk_rxq *rxq = (struct mlxk_rxq *)queue;
	int err = reset(rxq);

	if (!err)
		take_buffers_back(rxq);
	return err;
}

static int restart(struct mlxk_queue *queue)
{
	struct mlxk_rxq *rxq = (struct mlxk_rxq *)queue;
	int err = reset(rxq);

	if (!err)
		err = make_ready(rxq);
	if (!err)
		layout_of(rxq)->repost(rxq);
	return err;
}

RTE_INIT(register_ops)
{
	static const struct mlxk_queue_ops ops = { "Rx",    datapaths, needs, create,
						   destroy, start,     stop,  restart };

	mlxk_queue_ops[MLXK_RX] = &ops;
}

void mlxk_rx_describe(const struct mlxk_port *port, struct rte_eth_dev_info *info)
{
	const struct mlxk_dev_caps *caps = &port->caps;
	uint64_t offloads = RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_TIMESTAMP |
			    RTE_ETH_RX_OFFLOAD_RSS_HASH | RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT;

	if (caps->eth.checksum)
		offloads |= RTE_ETH_RX_OFFLOAD_CHECKSUM;
	if (caps->eth.vlan_strip)
		offloads |= RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	if (caps->eth.keep_fcs)
		offloads |= RTE_ETH_RX_OFFLOAD_KEEP_CRC;
	if (caps->eth.lro)
		offloads |= RTE_ETH_RX_OFFLOAD_TCP_LRO;
	info->max_lro_pkt_size = MLXK_RX_MAX_LRO;
	info->rx_seg_capa = (struct rte_eth_rxseg_capa){ .multi_pools = 1,
							 .offset_allowed = 1,
							 .max_nseg = mlxk_rx_max_segments(port) };
	info->rx_queue_offload_capa |= offloads;
	info->rx_offload_capa |= offloads;
	info->max_rx_queues =
		RTE_MIN(UINT64_C(1) << caps->log_max_rqs, (uint64_t)RTE_MAX_QUEUES_PER_PORT);
	info->min_rx_bufsize = MIN_BUFFER_BYTES;
	info->rx_desc_lim.nb_max = 1 << RTE_MIN(caps->log_max_wq_size, MLXK_LOG_MAX_WQ_SIZE);
	info->default_rxportconf.ring_size = mlxk_default_descriptors(port->data);
	info->default_rxportconf.burst_size = MLXK_RX_BATCH;
}

static void reset_strip(struct mlxk_rxq *rxq)
{
	rxq->wants_strip = mlxk_queue_offloads(&rxq->base) & RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
}

void mlxk_rx_configure(const struct mlxk_port *port)
{
	MLXK_FOREACH_RXQ (rxq, port)
		reset_strip(rxq);
}

int mlxk_rxq_setup(struct rte_eth_dev *eth, uint16_t index, uint16_t descriptors,
		   unsigned int socket, const struct rte_eth_rxconf *conf, struct rte_mempool *pool)
{
	const struct mlxk_queue head = {
		.port = mlxk_port_of(eth),
		.direction = MLXK_RX,
		.index = index,
		.descriptors = rte_align32pow2(RTE_MAX(descriptors, MIN_DESCRIPTORS)),
		.socket = (int)socket,
		.deferred_start = conf->rx_deferred_start,
		.offloads = conf->offloads,
	};
	struct mlxk_rxq *rxq;
	int err;

	if (conf->rx_nmempool)
		return MLXK_PORT_FAIL(-ENOTSUP, head.port,
				      "Rx queue %u cannot choose among mempools by length", index);
	rxq = mlxk_queue_alloc(&head, sizeof(*rxq) + (pool ? 0 : sizeof(*rxq->split)));
	if (!rxq)
		return -ENOMEM;
	rxq->conf = *conf;
	rxq->setup_mtu = eth->data->mtu;
	if (pool) {
		rxq->pool = pool;
		rxq->headroom = RTE_PKTMBUF_HEADROOM;
		rxq->buffer_bytes = rte_pktmbuf_data_room_size(pool);
	}
	err = pool ? 0 : mlxk_rx_split_setup(rxq, (struct mlxk_rx_split *)(rxq + 1));
	if (!err)
		err = mlxk_rx_lro_check(rxq) ?: mlxk_rx_check_buffers(rxq);
	if (err) {
		rte_free(rxq);
		return err;
	}
	reset_strip(rxq);
	mlxk_queue_add(&rxq->base);
	return 0;
}

void mlxk_rxq_info(struct rte_eth_dev *eth, uint16_t index, struct rte_eth_rxq_info *info)
{
	const struct mlxk_rxq *rxq = eth->data->rx_queues[index];

	info->mp = rxq->pool;
	info->conf = rxq->conf;
	info->conf.offloads = (mlxk_queue_offloads(&rxq->base) & ~RTE_ETH_RX_OFFLOAD_VLAN_STRIP) |
			      (rxq->wants_strip ? RTE_ETH_RX_OFFLOAD_VLAN_STRIP : 0);
	info->conf.rx_free_thresh = MLXK_RX_BATCH;
	info->conf.rx_drop_en = 1;
	info->scattered_rx = eth->data->scattered_rx;
	info->nb_desc = rxq->base.descriptors;
	info->avail_thresh = rxq->base.threshold.percent;
	info->rx_buf_size = rxq->buffer_bytes - rxq->headroom;
}

int mlxk_rx_burst_mode(struct rte_eth_dev *eth, uint16_t index, struct rte_eth_burst_mode *mode)
{
	rte_strlcpy(mode->info, mlxk_queue_datapath(eth->data->rx_queues[index])->name,
		    sizeof(mode->info));
	return 0;
}

void mlxk_rx_check_mtu(const struct mlxk_port *port, uint16_t mtu)
{
	uint32_t room = UINT16_MAX;

	MLXK_FOREACH_RXQ (rxq, port)
		room = RTE_MIN(room, rxq->max_frame - MLXK_FRAME_OVERHEAD);
	if (mtu > room)
		MLXK_PORT_LOG(WARNING, port,
			      "Rx has room for an MTU of %u; restart with scatter on", room);
}

static int strip_vlan(struct mlxk_rxq *rxq, bool on)
{
	rxq->wants_strip = on;
	if (rxq->base.port->data->rx_queue_state[rxq->base.index] != RTE_ETH_QUEUE_STATE_STARTED)
		return 0;
	return apply_strip(rxq);
}

void mlxk_rxq_strip_vlan(struct rte_eth_dev *eth, uint16_t index, int on)
{
	struct mlxk_rxq *rxq = eth->data->rx_queues[index];

	if (!rxq || !rxq->base.port->caps.eth.vlan_strip)
		return;
	rxq->base.offloads &= ~RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	rxq->base.offloads |= on ? RTE_ETH_RX_OFFLOAD_VLAN_STRIP : 0;
	strip_vlan(rxq, on);
}

int mlxk_rx_update_vlan_strip(struct mlxk_port *port)
{
	bool on = port->data->dev_conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	bool before[RTE_MAX_QUEUES_PER_PORT] = { 0 };
	int err = 0;

	MLXK_FOREACH_RXQ (rxq, port) {
		before[rxq->base.index] = rxq->wants_strip;
		err = err ? err : strip_vlan(rxq, on);
	}
	MLXK_FOREACH_RXQ (rxq, port) {
		if (err)
			strip_vlan(rxq, before[rxq->base.index]);
		else if (!on)
			rxq->base.offloads &= ~RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	}
	return err;
}

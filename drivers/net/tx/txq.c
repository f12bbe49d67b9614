/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets a send queue up, creates it on the adapter, and starts and stops it. */

#include <rte_cycles.h>
#include <rte_flow.h>
#include <rte_malloc.h>

#include "common/mr/registry.h"
#include "drivers/net/tx/complete.h"
#include "drivers/net/tx/wqe.h"

#define DRAIN_MS 100
#define DRAIN_PAUSE_US 50
/* Room for the packets and blocks that wait for a signal, and for the longest WQE beside them. */
#define MIN_DESCRIPTORS (4 * MLXK_TX_SIGNAL_EVERY)
/* The stock PMD inlines from this many queues on: then PCIe reads, not the CPUs, may set the pace.
 */
#define INLINE_QUEUES 8
#define INLINE_BEHIND 128u

#define CHECKSUMS                                                       \
	(RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM | \
	 RTE_ETH_TX_OFFLOAD_TCP_CKSUM)
#define GENERIC_TUNNEL_TSO (RTE_ETH_TX_OFFLOAD_IP_TNL_TSO | RTE_ETH_TX_OFFLOAD_UDP_TNL_TSO)
#define ANY_TSO                                                          \
	(RTE_ETH_TX_OFFLOAD_TCP_TSO | RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO | \
	 RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO | RTE_ETH_TX_OFFLOAD_GENEVE_TNL_TSO | GENERIC_TUNNEL_TSO)

static const struct mlxk_datapath datapaths[] = {
#if defined(RTE_ARCH_X86_64)
	{ "Vector AVX2 eMPW", mlxk_tx_burst_avx2, .vector = true },
	{ "Vector AVX2 eMPW Scheduled", mlxk_tx_burst_scheduled_avx2, MLXK_TX_SCHEDULE, true },
#elif defined(RTE_ARCH_ARM64)
	{ "Vector NEON eMPW", mlxk_tx_burst_neon, .vector = true },
	{ "Vector NEON eMPW Scheduled", mlxk_tx_burst_scheduled_neon, MLXK_TX_SCHEDULE, true },
#endif
	{ "Scalar eMPW", mlxk_tx_burst_scalar, .serves = 0 },
	{ "Scalar", mlxk_tx_burst_scalar, .serves = MLXK_TX_NO_EMPW },
	{ "Scalar Scheduled", mlxk_tx_burst_scheduled_scalar, .serves = UINT32_MAX },
};

static uint64_t offered(const struct mlxk_port *port)
{
	const struct mlxk_dev_eth_caps *eth = &port->caps.eth;
	uint64_t offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_VLAN_INSERT |
			    RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;

	if (port->caps.wait_on_time)
		offloads |= RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP;
	if (!eth->checksum)
		return offloads;
	offloads |= CHECKSUMS;
	if (eth->vxlan || eth->gre || eth->geneve_tx || eth->software_parser_checksum)
		offloads |= RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM;
	if (!eth->log_max_tso)
		return offloads;
	return offloads | RTE_ETH_TX_OFFLOAD_TCP_TSO |
	       (eth->vxlan ? RTE_ETH_TX_OFFLOAD_VXLAN_TNL_TSO : 0) |
	       (eth->gre ? RTE_ETH_TX_OFFLOAD_GRE_TNL_TSO : 0) |
	       (eth->geneve_tx ? RTE_ETH_TX_OFFLOAD_GENEVE_TNL_TSO : 0) |
	       (eth->software_parser_tso && !eth->software_parser_partial ? GENERIC_TUNNEL_TSO : 0);
}

static unsigned int log_max_ring(const struct mlxk_port *port)
{
	return RTE_MIN(port->caps.log_max_wq_size, MLXK_LOG_MAX_WQ_SIZE);
}

static unsigned int max_segs(const struct mlxk_port *port)
{
	return RTE_MIN(port->caps.max_send_wqe_bytes / MLXK_SEG_BYTES, MLXK_ETH_WQE_MAX_SEGS);
}

static unsigned int max_chain(const struct mlxk_port *port)
{
	return MLXK_TX_MAX_CHAIN - (MLXK_ETH_WQE_MAX_SEGS - max_segs(port));
}

void mlxk_tx_describe(const struct mlxk_port *port, struct rte_eth_dev_info *info)
{
	info->tx_queue_offload_capa |= offered(port);
	info->tx_offload_capa |= offered(port);
	info->max_tx_queues =
		RTE_MIN(RTE_BIT64(port->caps.log_max_sqs), (uint64_t)RTE_MAX_QUEUES_PER_PORT);
	info->tx_desc_lim.nb_max = RTE_BIT32(log_max_ring(port));
	info->tx_desc_lim.nb_seg_max = max_chain(port);
	info->tx_desc_lim.nb_mtu_seg_max = info->tx_desc_lim.nb_seg_max;
	info->default_txportconf.ring_size = mlxk_default_descriptors(port->data);
	info->default_txportconf.burst_size = MLXK_TX_PACKETS_PER_WQE;
}

static void tune_inlining(struct mlxk_txq *txq)
{
	const struct mlxk_port *port = txq->base.port;
	const struct mlxk_net_args *args = &port->args;
	/* One segment stays free for what is not inline. */
	uint64_t limit = (txq->max_segs - MLXK_TX_HEAD_SEGS - 1) * MLXK_SEG_BYTES - RTE_VLAN_HLEN;
	/* What every packet copies must leave room for the longest chain. */
	const uint64_t beside_chain =
		(MLXK_ETH_WQE_MAX_SEGS - MLXK_TX_HEAD_SEGS - MLXK_TX_MAX_CHAIN) * MLXK_SEG_BYTES -
		RTE_VLAN_HLEN;
	const bool by_load = args->tx_inline_min_queues == MLXK_DEVARG_UNSET;
	const bool copies =
		args->tx_inline_max &&
		port->data->nb_tx_queues >= (by_load ? INLINE_QUEUES : args->tx_inline_min_queues);

	txq->inline_mode = port->caps.eth.min_inline;
	txq->min_inline = RTE_MIN(args->tx_inline_min, beside_chain);
	txq->inline_single = copies ? RTE_MIN(args->tx_inline_max, limit) : 0;
	txq->inline_packed = copies ? RTE_MIN(args->tx_inline_multi_packet, limit) : 0;
	txq->inline_from = !copies ? UINT32_MAX :
			   by_load ? RTE_MIN(INLINE_BEHIND, txq->base.descriptors / 2u) :
				     0;
	txq->inlines_headers = txq->min_inline || txq->inline_mode != MLXK_INLINE_NONE;
	/* A multi-packet WQE has no place for headers beside a pointer. */
	txq->multi_packet = port->caps.eth.empw && args->tx_multi_packet && !txq->inlines_headers &&
			    txq->max_segs >= MLXK_TX_HEAD_SEGS + MLXK_TX_PACKETS_PER_WQE;
}

static void choose_flags(struct mlxk_txq *txq, uint64_t offloads)
{
	txq->metadata_flag = rte_flow_dynf_metadata_mask;
	txq->metadata_offset = rte_flow_dynf_metadata_offs;
	txq->flags = txq->metadata_flag;
	if (offloads & RTE_ETH_TX_OFFLOAD_VLAN_INSERT)
		txq->flags |= RTE_MBUF_F_TX_VLAN;
	if (offloads & (CHECKSUMS | RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM | ANY_TSO))
		txq->flags |= MLXK_TX_FLAGS & ~RTE_MBUF_F_TX_VLAN;
	txq->compared[1] = txq->flags & ~(RTE_MBUF_F_TX_UDP_CKSUM ^ RTE_MBUF_F_TX_TCP_CKSUM);
	txq->alone_flags = txq->flags & ~(MLXK_TX_PLAIN_FLAGS | txq->metadata_flag |
					  (txq->inserts_vlan ? RTE_MBUF_F_TX_VLAN : 0));
}

/* Works out the queue's settings from the port's. */
static uint32_t needs(struct mlxk_queue *queue)
{
	struct mlxk_txq *txq = (struct mlxk_txq *)queue;
	const struct mlxk_port *port = queue->port;
	const struct mlxk_dev_eth_caps *eth = &port->caps.eth;
	uint64_t offloads = mlxk_queue_offloads(queue);

	txq->max_segs = max_segs(port);
	txq->max_chain = max_chain(port);
	txq->max_tso_payload = offloads & ANY_TSO ? RTE_BIT32(RTE_MIN(eth->log_max_tso, 30)) : 0;
	txq->fast_free = offloads & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	txq->inserts_vlan = eth->vlan_insert;
	txq->software_parser =
		eth->software_parser &&
		offloads & (GENERIC_TUNNEL_TSO | RTE_ETH_TX_OFFLOAD_OUTER_IPV4_CKSUM);
	choose_flags(txq, offloads);
	tune_inlining(txq);
	return (txq->multi_packet ? 0 : MLXK_TX_NO_EMPW) |
	       (mlxk_tx_schedules(queue) ? MLXK_TX_SCHEDULE : 0);
}

/* A plain packet takes at most one block. Others take more, and may fill the SQ first. */
static unsigned int log_blocks_for(const struct mlxk_txq *txq)
{
	unsigned int log_blocks = rte_log2_u32(txq->base.descriptors);

	if (txq->inline_single || txq->inline_packed || txq->min_inline)
		log_blocks += 2;
	else if (mlxk_queue_offloads(&txq->base) & (ANY_TSO | RTE_ETH_TX_OFFLOAD_MULTI_SEGS) ||
		 mlxk_tx_schedules(&txq->base))
		log_blocks += 1;
	return RTE_MIN(log_blocks, log_max_ring(txq->base.port));
}

static int create_cq(struct mlxk_txq *txq, uint32_t blocks, struct mlxk_devx_ring_batch *batch)
{
	/* A completion for each batch of packets or of blocks, a flush and an error. */
	uint32_t signals = (txq->base.descriptors + blocks) / MLXK_TX_SIGNAL_EVERY + 2;
	const struct mlxk_devx_cq_attr attr = {
		.log_size = rte_log2_u32(signals),
		.entry_bytes = MLXK_CQE_BYTES,
		.uar_page = txq->base.port->uar.page_id,
		.batch = batch,
	};
	int err = mlxk_devx_cq_create(txq->base.port->dev, &attr, &txq->base.cq);

	txq->cqes = txq->base.cq.first;
	txq->cq_record = txq->base.cq.record;
	txq->cqe = txq->cqes;
	txq->cqe_due = MLXK_CQE_TX << MLXK_CQE_OPCODE_SHIFT;
	txq->cq_mask = RTE_BIT32(attr.log_size) - 1;
	txq->cq_index = txq->signals = 0;
	return err;
}

static int create(struct mlxk_queue *queue, struct mlxk_devx_ring_batch *cqs,
		  struct mlxk_devx_ring_batch *sqs)
{
	struct mlxk_txq *txq = (struct mlxk_txq *)queue;
	struct mlxk_port *port = txq->base.port;
	struct mlxk_devx_sq_attr attr = {
		.tisn = port->tis[txq->base.index % port->tis_count].id,
		.uar_page = port->uar.page_id,
		.log_blocks = log_blocks_for(txq),
		.multi_packet = txq->multi_packet,
		.software_parser = txq->software_parser,
		.batch = sqs,
	};
	const size_t blocks = RTE_BIT64(attr.log_blocks);
	int err = mlxk_tx_schedule_setup(txq);

	if (err)
		return err;
	txq->tails_mr_cache = (struct mlxk_mr_cache){ .mr_table = queue->mr_cache.mr_table };
	txq->packets = rte_zmalloc_socket(
		"mlxk", txq->base.descriptors * sizeof(void *) + blocks * sizeof(*txq->notes),
		RTE_CACHE_LINE_SIZE, txq->base.socket);
	if (!txq->packets)
		return MLXK_PORT_FAIL(-ENOMEM, port, "no memory for Tx queue %u", txq->base.index);
	txq->notes = (struct mlxk_tx_note *)(txq->packets + txq->base.descriptors);
	txq->mask = txq->base.descriptors - 1;
	txq->blocks_mask = blocks - 1;
	mlxk_tx_forget_window(txq);
	err = create_cq(txq, blocks, cqs);
	attr.cqn = txq->base.cq.object.id;
	if (!err)
		err = mlxk_port_suggest_net_raw(
			port, mlxk_devx_sq_create(port->dev, &attr, &txq->base.wq));
	txq->blocks = txq->base.wq.wqes;
	txq->sq_record = txq->base.wq.record;
	txq->sqn_shifted = txq->base.wq.object.id << 8;
	return err;
}

/* Once the adapter has let go. It will start again at block 0. */
static void free_all(struct mlxk_txq *txq)
{
	txq->capacity = txq->plain_room = 0;
	txq->done = txq->head;
	mlxk_tx_free(txq, txq->done - txq->tail);
	txq->mixed = true;
	txq->signalled = txq->head;
	txq->signals = txq->cq_index;
	txq->inlines = false;
	txq->blocks_head = 0;
	txq->blocks_tail = 0;
	txq->blocks_signalled = 0;
}

static int destroy(struct mlxk_queue *queue)
{
	struct mlxk_txq *txq = (struct mlxk_txq *)queue;
	/* While the SQ exists, the adapter may read its packets. */
	int err = mlxk_devx_destroy(&txq->base.wq.object);

	if (err)
		return err;
	free_all(txq);
	rte_free(txq->packets);
	txq->packets = NULL;
	return mlxk_devx_destroy(&txq->base.cq.object);
}

static int reset(struct mlxk_txq *txq)
{
	int err = mlxk_queue_change(&txq->base, MLXK_QUEUE_TO_RESET);

	if (err)
		return err;
	/* The CQ's index outlives the reset, so catch up with the adapter's. */
	for (uint32_t i = 0;
	     i <= txq->cq_mask && mlxk_tx_cqe_is_ours(txq, mlxk_cqe_op_own(txq->cqe)); i++)
		mlxk_tx_release_cqe(txq);
	free_all(txq);
	return 0;
}

static int start(struct mlxk_queue *queue)
{
	struct mlxk_txq *txq = (struct mlxk_txq *)queue;
	int err = mlxk_queue_change(&txq->base, MLXK_QUEUE_TO_READY);

	if (!err)
		txq->capacity = txq->base.descriptors;
	return err;
}

static int restart(struct mlxk_queue *queue)
{
	int err = reset((struct mlxk_txq *)queue);

	return err ? err : start(queue);
}

static uint64_t drain_deadline(void)
{
	return rte_get_timer_cycles() + rte_get_timer_hz() * DRAIN_MS / MS_PER_S;
}

/* A burst has reported these packets as sent, so the adapter gets a moment to send them. */
static void drain(struct mlxk_txq *txq, uint64_t deadline)
{
	bool late = false;

	while (txq->capacity && (txq->tail != txq->head || !mlxk_tx_is_idle(txq)) &&
	       !mlxk_mr_is_abandoned(txq->base.mr_cache.mr_table)) {
		const uint32_t completions = txq->cq_index;

		if (mlxk_txq_cleanup(txq, 0) || txq->cq_index != completions)
			continue;
		if (late)
			return;
		/* One pause and one more look, even if the time went before this queue's turn. */
		late = rte_get_timer_cycles() >= deadline;
		rte_delay_us_sleep(DRAIN_PAUSE_US);
	}
}

void mlxk_tx_drain(const struct mlxk_port *port)
{
	uint64_t deadline = drain_deadline();

	MLXK_FOREACH_TXQ (txq, port)
		drain(txq, deadline);
}

static int stop(struct mlxk_queue *queue)
{
	struct mlxk_txq *txq = (struct mlxk_txq *)queue;

	drain(txq, drain_deadline());
	return reset(txq);
}

RTE_INIT(register_ops)
{
	static const struct mlxk_queue_ops ops = { "Tx",    datapaths, needs, create,
						   destroy, start,     stop,  restart };

	mlxk_queue_ops[MLXK_TX] = &ops;
}

void mlxk_tx_follow_mtu(const struct mlxk_port *port)
{
	bool changed = false;
	uint16_t mtu;

	/* The reading too is under the lock, so that an older one never replaces a newer. */
	mlxk_queues_lock();
	if (!mlxk_netdev_get_mtu(&port->netdev, &mtu))
		MLXK_FOREACH_TXQ (txq, port)
			changed |= mlxk_txq_set_mtu(txq, mtu);
	mlxk_queues_unlock();
	/* Each burst checks the MR table's version, and at a new one works out its window again. */
	if (changed)
		mlxk_mr_republish(port->mr_table);
}

int mlxk_txq_setup(struct rte_eth_dev *eth, uint16_t index, uint16_t descriptors,
		   unsigned int socket, const struct rte_eth_txconf *conf)
{
	const struct mlxk_queue head = {
		.port = mlxk_port_of(eth),
		.direction = MLXK_TX,
		.index = index,
		.descriptors = rte_align32pow2(RTE_MAX(descriptors, MIN_DESCRIPTORS)),
		.socket = (int)socket,
		.deferred_start = conf->tx_deferred_start,
		.offloads = conf->offloads,
	};
	struct mlxk_txq *txq = mlxk_queue_alloc(&head, sizeof(*txq));

	if (!txq)
		return -ENOMEM;
	txq->port_id = eth->data->port_id;
	txq->conf = *conf;
	mlxk_txq_set_mtu(txq, eth->data->mtu);
	mlxk_queue_add(&txq->base);
	return 0;
}

void mlxk_txq_info(struct rte_eth_dev *eth, uint16_t index, struct rte_eth_txq_info *info)
{
	const struct mlxk_txq *txq = eth->data->tx_queues[index];

	info->conf = txq->conf;
	info->conf.offloads = mlxk_queue_offloads(&txq->base);
	info->conf.tx_rs_thresh = MLXK_TX_SIGNAL_EVERY;
	info->nb_desc = txq->base.descriptors;
}

int mlxk_tx_burst_mode(struct rte_eth_dev *eth, uint16_t index, struct rte_eth_burst_mode *mode)
{
	rte_strlcpy(mode->info, mlxk_queue_datapath(eth->data->tx_queues[index])->name,
		    sizeof(mode->info));
	return 0;
}

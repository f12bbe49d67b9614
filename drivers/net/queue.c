/* SPDX-License-Identifier: BSD-3-Clause */
/* Takes an Rx or Tx queue from set-up to release, through its direction's operations. */

#include "drivers/net/queue.h"

#include <pthread.h>

#include <rte_cpuflags.h>
#include <rte_cycles.h>
#include <rte_malloc.h>
#include <rte_vect.h>

#include "drivers/bus/mp.h"
#include "drivers/net/mp/mp.h"

const struct mlxk_queue_ops *mlxk_queue_ops[MLXK_DIRECTIONS];

static const unsigned int no_lcore = LCORE_ID_ANY;
__thread const unsigned int *mlxk_lcore_id = &no_lcore;
void *mlxk_send_registers[RTE_MAX_ETHPORTS];

/* Only the primary process takes it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const struct mlxk_queue_ops *ops_of(const struct mlxk_queue *queue)
{
	return mlxk_queue_ops[queue->direction];
}

void mlxk_queues_lock(void)
{
	pthread_mutex_lock(&lock);
}

void mlxk_queues_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static void add(struct mlxk_counters *sum, const struct mlxk_counters *now,
		const struct mlxk_counters *before)
{
	sum->packets += now->packets - before->packets;
	sum->bytes += now->bytes - before->bytes;
	sum->errors += now->errors - before->errors;
	sum->no_mbuf += now->no_mbuf - before->no_mbuf;
}

void mlxk_queue_add_counts(const struct mlxk_queue *queue, struct mlxk_stats_sums *sums)
{
	/* One reading, so that the queue's own figures and the sum agree. */
	const struct mlxk_counters now = mlxk_counters_snapshot(&queue->counters);

	add(&sums->all, &now, &queue->at_reset);
	if (queue->index < RTE_DIM(sums->queues))
		add(&sums->queues[queue->index], &now, &queue->at_reset);
}

void *mlxk_queue_alloc(const struct mlxk_queue *head, size_t bytes)
{
	struct mlxk_queue *queue =
		rte_zmalloc_socket("mlxk", bytes, RTE_CACHE_LINE_SIZE, head->socket);

	if (!queue) {
		MLXK_PORT_LOG(ERR, head->port, "no memory for %s queue %u on socket %d",
			      ops_of(head)->name, head->index, head->socket);
		return NULL;
	}
	*queue = *head;
	queue->mr_cache.mr_table = head->port->mr_table;
	return queue;
}

/* Enters `entry` in the queue's place, for ethdev and for ourselves. */
static void set_entry(const struct mlxk_queue *queue, struct mlxk_queue *entry)
{
	struct rte_eth_dev_data *data = queue->port->data;
	struct mlxk_port_queues *queues = &queue->port->queues[queue->direction];

	(queue->direction == MLXK_RX ? data->rx_queues : data->tx_queues)[queue->index] = entry;
	pthread_mutex_lock(&lock);
	if (!entry)
		mlxk_queue_add_counts(queue, &queues->released);
	queues->list[queue->index] = entry;
	queues->end = RTE_MAX(queues->end, queue->index + 1u);
	pthread_mutex_unlock(&lock);
}

void mlxk_queue_add(struct mlxk_queue *queue)
{
	queue->needs = ops_of(queue)->needs(queue);
	set_entry(queue, queue);
}

void mlxk_queue_release(struct mlxk_queue *queue)
{
	if (!queue)
		return;
	set_entry(queue, NULL);
	ops_of(queue)->destroy(queue);
	mlxk_rate_release(queue);
	rte_free(queue);
}

static void set_state(struct mlxk_queue *queue, uint8_t state)
{
	struct rte_eth_dev_data *data = queue->port->data;

	(queue->direction == MLXK_RX ? data->rx_queue_state : data->tx_queue_state)[queue->index] =
		state;
}

int mlxk_queue_start(struct mlxk_queue *queue)
{
	int err = ops_of(queue)->start(queue);

	if (!err)
		set_state(queue, RTE_ETH_QUEUE_STATE_STARTED);
	return err;
}

int mlxk_queue_stop(struct mlxk_queue *queue)
{
	int err = ops_of(queue)->stop(queue);

	if (err)
		return err;
	queue->recovery.needed = false;
	set_state(queue, RTE_ETH_QUEUE_STATE_STOPPED);
	return 0;
}

int mlxk_queues_create(struct mlxk_port *port, enum mlxk_direction direction)
{
	const struct mlxk_queue_ops *ops = mlxk_queue_ops[direction];
	const uint16_t count =
		direction == MLXK_RX ? port->data->nb_rx_queues : port->data->nb_tx_queues;
	struct mlxk_devx_ring_batch cqs = { 0 }, wqs = { 0 };
	struct mlxk_queue **queues = port->queues[direction].list;
	uint32_t needs = 0;
	int err = 0;

	for (uint16_t i = 0; !err && i < count; i++) {
		if (!queues[i])
			MLXK_PORT_LOG(NOTICE, port, "%s queue %u is not set up", ops->name, i);
		else
			err = ops->destroy(queues[i]); /* What an earlier stop could not. */
		needs |= queues[i] && !err ? ops->needs(queues[i]) : 0;
		wqs.left = cqs.left += queues[i] != NULL;
	}
	for (uint16_t i = 0; !err && i < count; i++) {
		if (!queues[i])
			continue;
		queues[i]->needs = needs;
		queues[i]->recovery.needed = false;
		queues[i]->threshold.subscribed = false;
		err = ops->create(queues[i], &cqs, &wqs);
		if (!err && !queues[i]->deferred_start)
			err = mlxk_queue_start(queues[i]);
	}
	return err;
}

int mlxk_queues_destroy(struct mlxk_port *port, enum mlxk_direction direction)
{
	int first_err = 0;

	MLXK_FOREACH_QUEUE (struct mlxk_queue, queue, port, direction) {
		int err = ops_of(queue)->destroy(queue);

		first_err = first_err ? first_err : err;
		queue->recovery.needed = false;
		set_state(queue, RTE_ETH_QUEUE_STATE_STOPPED);
	}
	return first_err;
}

/* Whether the CPU has what the vector kernels are compiled with, and EAL's limit allows them. */
static bool has_vectors(void)
{
#if defined(RTE_ARCH_X86_64)
	/* DPDK's flags ask only the CPU, and not whether the kernel saves the registers. */
	return rte_vect_get_max_simd_bitwidth() >= RTE_VECT_SIMD_256 &&
	       __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
	       __builtin_cpu_supports("bmi2") && rte_cpu_get_flag_enabled(RTE_CPUFLAG_MOVBE) == 1;
#else
	return rte_vect_get_max_simd_bitwidth() >= RTE_VECT_SIMD_128;
#endif
}

const struct mlxk_datapath *mlxk_queue_datapath(const struct mlxk_queue *queue)
{
	static const struct mlxk_datapath none = { "None", rte_eth_pkt_burst_dummy, 0, false };
	const struct mlxk_datapath *row = queue ? ops_of(queue)->datapaths : &none;

	while (queue && (queue->needs & ~row->serves || (row->vector && !has_vectors())))
		row++;
	return row;
}

int mlxk_queue_change(struct mlxk_queue *queue, enum mlxk_wq_change change)
{
	const struct mlxk_devx_wq *wq = &queue->wq;

	if (mlxk_is_secondary()) {
		struct mlxk_mp_request request = { MLXK_MP_CHANGE_QUEUE, queue->port->data->port_id,
						   .change = change, .queue = queue };

		return mlxk_mp_ask(&request, NULL);
	}
	if (!wq->object.handle || mlxk_dev_has_failed(wq->object.dev))
		return -ENODEV;
	if (change == MLXK_QUEUE_TO_READY)
		return queue->direction == MLXK_RX ? mlxk_threshold_start_rq(queue) :
						     mlxk_rate_start_sq(queue);
	if (change == MLXK_QUEUE_TO_RESET)
		return queue->direction == MLXK_RX ? mlxk_devx_rq_reset(wq) :
						     mlxk_devx_sq_reset(wq);
	return mlxk_devx_rq_strip_vlan(wq, change == MLXK_QUEUE_STRIP_VLAN);
}

void mlxk_queue_fail(struct mlxk_queue *queue, const struct mlxk_cqe *cqe)
{
	const struct mlxk_error_cqe *error = (const void *)cqe;
	struct mlxk_recovery *recovery = &queue->recovery;
	uint64_t now = rte_get_timer_cycles();

	/* A new error is tried at once, even if the last one's restart had to wait. */
	if (!recovery->needed)
		recovery->next_try = 0;
	recovery->needed = true;
	if (now < recovery->next_log)
		return;
	recovery->next_log = now + rte_get_timer_hz();
	MLXK_PORT_LOG(
		WARNING, queue->port,
		"%s queue %u failed (opcode %#x, syndrome %#x, vendor's %#x) and is being restarted",
		ops_of(queue)->name, queue->index, error->op_own >> MLXK_CQE_OPCODE_SHIFT,
		error->syndrome, error->vendor_syndrome);
}

void mlxk_queue_recover(struct mlxk_queue *queue)
{
	struct mlxk_recovery *recovery = &queue->recovery;

	if (rte_get_timer_cycles() < recovery->next_try)
		return;
	recovery->needed = ops_of(queue)->restart(queue) != 0;
	if (recovery->needed)
		recovery->next_try = rte_get_timer_cycles() + rte_get_timer_hz();
}

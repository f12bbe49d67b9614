/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns packets' stamps into WAIT WQEs on the adapter's clock. */

#include <rte_errno.h>
#include <rte_mbuf_dyn.h>

#include "drivers/net/tx/wqe.h"

/* The adapter compares 8 seconds' worth of bits, as for the stock PMD, and takes half as past. */
#define HORIZON_S UINT64_C(4)
#define BYTES_PER_MS_AT_1_MBPS 125
#define WAIT_OPCODE (MLXK_WAIT_ON_TIME << 24 | MLXK_OPCODE_WAIT)
#define WAIT_SEGS (1 + sizeof(struct mlxk_wait_seg) / MLXK_SEG_BYTES)

/* Programs that are written for the stock PMD's clock queue may give only tx_pp. */
bool mlxk_tx_schedules(const struct mlxk_queue *queue)
{
	return queue->port->args.tx_pacing ||
	       mlxk_queue_offloads(queue) & RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP;
}

int mlxk_tx_schedule_setup(struct mlxk_txq *txq)
{
	const struct mlxk_port *port = txq->base.port;
	const bool real_time = port->caps.real_time;
	const int64_t per_ms = real_time ? NS_PER_S / MS_PER_S : port->caps.clock_khz;
	const uint64_t horizon = HORIZON_S * MS_PER_S * per_ms;
	struct mlxk_tx_schedule *schedule = &txq->schedule;

	*schedule = (struct mlxk_tx_schedule){
		.real_time = real_time,
		.skew = port->args.tx_skew_ns * per_ms / (NS_PER_S / MS_PER_S),
		.horizon = horizon,
		.mask = rte_cpu_to_be_64(
			rte_align64pow2(2 * (real_time ? HORIZON_S << 32 : horizon)) - 1),
	};
	if (mlxk_tx_schedules(&txq->base) &&
	    rte_mbuf_dyn_tx_timestamp_register(&schedule->offset, &schedule->flag))
		return MLXK_PORT_FAIL(-rte_errno, port, "mbufs have no room for a timestamp");
	return 0;
}

static __rte_always_inline uint64_t stamp_of(const struct mlxk_tx_schedule *schedule,
					     const struct rte_mbuf *packet)
{
	return *RTE_MBUF_DYNFIELD(packet, schedule->offset, const rte_mbuf_timestamp_t *);
}

static __rte_always_inline void fill_wait(const struct mlxk_tx_schedule *schedule,
					  struct mlxk_tx_wqe *wqe, uint64_t stamp)
{
	struct mlxk_wait_seg *wait = RTE_PTR_ADD(wqe, sizeof(wqe->ctrl));
	uint64_t time = stamp - schedule->skew;

	if (schedule->real_time)
		time += time / NS_PER_S * (RTE_BIT64(32) - NS_PER_S);
	*wait = (struct mlxk_wait_seg){ .operation = RTE_BE32(MLXK_WAIT_CYCLIC_SMALLER),
					.value = rte_cpu_to_be_64(time),
					.mask = schedule->mask };
}

static uint32_t rate_of(const struct mlxk_txq *txq)
{
	return __atomic_load_n(&txq->base.rate_mbps, __ATOMIC_RELAXED);
}

/*
 * Whether a rate limit may keep the adapter from a WAIT until its stamp is older than the horizon,
 * and so reads as future. Half of the time is kept as a margin.
 */
static bool may_age(const struct mlxk_txq *txq, uint64_t stamp)
{
	const struct mlxk_tx_schedule *schedule = &txq->schedule;
	const uint64_t overtaken =
		RTE_MIN(RTE_MAX(schedule->latest, stamp) - stamp, schedule->horizon);
	const uint64_t ms =
		(schedule->horizon - overtaken) * HORIZON_S * MS_PER_S / schedule->horizon;
	const uint64_t most = ms * rate_of(txq) * BYTES_PER_MS_AT_1_MBPS / 2;
	uint64_t bytes = (uint64_t)(txq->blocks_head - txq->blocks_tail) * MLXK_BLOCK_BYTES;

	if (bytes + (uint64_t)(txq->head - txq->done) * UINT16_MAX <= most)
		return false;
	for (uint32_t slot = txq->done; slot != txq->head; slot++)
		bytes += txq->packets[slot & txq->mask]->data_len;
	return bytes > most;
}

bool mlxk_tx_post_wait(struct mlxk_txq *txq, const struct rte_mbuf *packet, uint64_t earliest)
{
	struct mlxk_port_stats *stats = &txq->base.port->stats;
	const uint64_t stamp = stamp_of(&txq->schedule, packet);
	struct mlxk_tx_wqe *wqe = mlxk_tx_next_wqe(txq);

	/* A WAIT that went without its packet would hold back another. */
	if (mlxk_tx_free_blocks(txq) <= MLXK_ETH_WQE_MAX_SEGS / MLXK_SEGS_PER_BLOCK ||
	    mlxk_tx_free_slots(txq) <
		    RTE_MIN((uint32_t)packet->nb_segs, (uint32_t)MLXK_TX_MAX_CHAIN))
		return false;
	if (stamp - earliest >= txq->schedule.horizon) {
		__atomic_fetch_add(stamp < earliest ? &stats->past_stamps : &stats->distant_stamps,
				   1, __ATOMIC_RELAXED);
		return true;
	}
	if (rate_of(txq)) {
		if (may_age(txq, stamp))
			return false;
		txq->schedule.latest = RTE_MAX(txq->schedule.latest, stamp);
	}
	fill_wait(&txq->schedule, wqe, stamp);
	mlxk_tx_commit(txq, wqe, WAIT_OPCODE, WAIT_SEGS, 0);
	return true;
}

/* Each takes two blocks, which it finds in a row. */
size_t mlxk_tx_post_stamped(struct mlxk_txq *restrict txq, struct rte_mbuf **packets, size_t count,
			    uint64_t earliest)
{
	const struct mlxk_tx_schedule *schedule = &txq->schedule;
	const struct mlxk_mr_range *range = &txq->base.mr_cache.range;
	const uint64_t shape = (txq->flags & ~MLXK_TX_CHECKSUM_FLAGS) | schedule->flag;
	const uint32_t index = txq->blocks_head, head = txq->head, block = index & txq->blocks_mask;
	const uint32_t blocks = RTE_MIN(mlxk_tx_free_blocks(txq), txq->blocks_mask + 1 - block);
	struct mlxk_tx_wqe *wqe = mlxk_tx_next_wqe(txq);
	struct rte_mbuf **kept = txq->packets + (head & txq->mask);
	struct mlxk_tx_note *notes = txq->notes + block;
	uint64_t bytes = 0;
	size_t i;

	if (txq->inlines || txq->inlines_headers || rate_of(txq))
		return 0;
	count = RTE_MIN(count, (size_t)mlxk_tx_room(txq));
	count = RTE_MIN(count, (size_t)blocks / 2);
	for (i = 0; i < count; i++) {
		struct rte_mbuf *packet = packets[i];
		const uintptr_t address = rte_pktmbuf_mtod(packet, uintptr_t);
		const uint64_t flags = packet->ol_flags, stamp = stamp_of(schedule, packet);
		const uint32_t length = packet->data_len;

		if ((flags & shape) != schedule->flag || packet->nb_segs != 1 ||
		    length - RTE_ETHER_HDR_LEN > txq->max_frame - RTE_ETHER_HDR_LEN ||
		    !mlxk_mr_range_holds(range, address, length) ||
		    stamp - earliest >= schedule->horizon)
			break;
		mlxk_tx_fill_control(wqe, index + 2 * i, WAIT_OPCODE, txq->sqn_shifted + WAIT_SEGS);
		fill_wait(schedule, wqe, stamp);
		wqe = RTE_PTR_ADD(wqe, MLXK_BLOCK_BYTES);
		mlxk_tx_fill_control(wqe, index + 2 * i + 1, MLXK_OPCODE_SEND,
				     txq->sqn_shifted + MLXK_TX_HEAD_SEGS + 1);
		mlxk_tx_fill_ethernet(
			wqe, mlxk_tx_checksums(flags & txq->flags & MLXK_TX_CHECKSUM_FLAGS), 0);
		wqe->data[0] = (struct mlxk_data_seg){ rte_cpu_to_be_32(length), range->lkey,
						       rte_cpu_to_be_64(address) };
		wqe = RTE_PTR_ADD(wqe, MLXK_BLOCK_BYTES);
		*notes++ = (struct mlxk_tx_note){ head + i, head + i };
		*notes++ = (struct mlxk_tx_note){ head + i, head + i + 1 };
		kept[i] = packet;
		bytes += length;
	}
	if (i)
		txq->last = RTE_PTR_SUB(wqe, MLXK_BLOCK_BYTES);
	txq->head = head + i;
	txq->blocks_head = index + 2 * i;
	txq->base.counters.packets += i;
	txq->base.counters.bytes += bytes;
	return i;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The Rx fast path, written once. A file for each instruction set defines these, includes this
 * file, and calls rx_burst():
 *
 *   rx_totals                       sums bytes, and notices tunnels and marks
 *   rx_totals_start                 also takes the ceiling, to which every length is cut
 *   rx_totals_bytes, _has_extras
 *   rx_totals_all_hashed            false if a hash may be 0
 *   rx_fill                         fills an mbuf from a plain CQE
 *   rx_decode_title_cqe             gives the fields that a compressed run shares
 *   rx_fill_mini_cqe                fills an mbuf from those and a mini-CQE
 *   rx_post                         posts a batch by the queue's buffer_offset and segment
 *
 * Packets use up slots and WQEs one for one. A burst is cut into spans that end where either ring
 * does, so that the loops need neither masks nor a change of lap.
 */
#ifndef MLXK_NET_RX_BURST_H
#define MLXK_NET_RX_BURST_H

#include "drivers/net/rx/single.h"

#define RX_PLAIN (MLXK_CQE_RX << MLXK_CQE_OPCODE_SHIFT)

/* The next packet's slot and buffer. */
struct rx_cursor {
	struct mlxk_cqe *cqe;
	struct rte_mbuf **mbuf;
};

static __rte_always_inline void rx_advance(struct rx_cursor *at, size_t packets)
{
	at->cqe = mlxk_cqe_after(at->cqe, packets);
	at->mbuf += packets;
}

static __rte_always_inline void rx_take_mini_cqe(const struct mlxk_rx_fields *shared,
						 const struct mlxk_mini_cqe *mini_cqes,
						 const struct rx_cursor *at, size_t i,
						 rx_totals *totals)
{
	rx_fill_mini_cqe(shared, &mini_cqes[i], at->mbuf[i], totals);
	/* The adapter left this slot's owner bit stale, and next lap it would look right. */
	mlxk_cqe_after(at->cqe, i)->op_own = MLXK_CQE_EMPTY;
}

/* Takes up to 7 packets with no loop: one jump picks how many. */
static __rte_always_inline void rx_take_few(const struct mlxk_rx_fields *shared,
					    const struct mlxk_mini_cqe *mini_cqes,
					    struct rx_cursor *at, size_t count, rx_totals *totals)
{
#define TAKE(n)                                                         \
	case n:                                                         \
		rx_take_mini_cqe(shared, mini_cqes, at, (n)-1, totals); \
		__attribute__((fallthrough))
	switch (count % MLXK_MINI_CQES_PER_ARRAY) {
		TAKE(7);
		TAKE(6);
		TAKE(5);
		TAKE(4);
		TAKE(3);
		TAKE(2);
		TAKE(1);
	case 0:
		break;
	}
#undef TAKE
	rx_advance(at, count);
}

/* Takes `count` packets of the compressed run, from the start of the array that it holds. */
static __rte_always_inline void rx_take_arrays(struct mlxk_rx_run *run,
					       const struct mlxk_rx_fields *shared,
					       struct rx_cursor *at, size_t count,
					       rx_totals *totals)
{
	while (count >= MLXK_MINI_CQES_PER_ARRAY) {
#pragma GCC unroll 8
		for (size_t i = 0; i < MLXK_MINI_CQES_PER_ARRAY; i++)
			rx_take_mini_cqe(shared, run->mini_cqes, at, i, totals);
		rx_advance(at, MLXK_MINI_CQES_PER_ARRAY);
		count -= MLXK_MINI_CQES_PER_ARRAY;
		if (!count) {
			run->next = MLXK_MINI_CQES_PER_ARRAY;
			return;
		}
		mlxk_copy_wide(run->mini_cqes, at->cqe, sizeof(run->mini_cqes));
	}
	run->next = count;
	rx_take_few(shared, run->mini_cqes, at, count, totals);
}

/* Takes the compressed run's packets before `end`, gives them its mark, and counts them. */
static __rte_always_inline size_t rx_claim(struct mlxk_rx_run *run, const struct rx_cursor *at,
					   struct rte_mbuf **end)
{
	size_t count = RTE_MIN((size_t)run->left, (size_t)(end - at->mbuf));

	run->left -= count;
	if (unlikely(run->tag)) {
		uint32_t mark = rte_be_to_cpu_32(run->tag) - 1;

		for (size_t i = 0; i < count; i++)
			at->mbuf[i]->hash.fdir.hi = mark;
	}
	return count;
}

/* Goes on with a compressed run, perhaps from the middle of an array of mini-CQEs. */
static __rte_always_inline void rx_resume_run(struct mlxk_rx_run *run, struct rx_cursor *at,
					      struct rte_mbuf **end, rx_totals *totals)
{
	const struct mlxk_rx_fields shared = run->shared;
	size_t count = rx_claim(run, at, end), next = run->next;
	size_t held = RTE_MIN(MLXK_MINI_CQES_PER_ARRAY - next, count);

	rx_take_few(&shared, run->mini_cqes + next, at, held, totals);
	run->next = next + held;
	if (count > held) {
		mlxk_copy_wide(run->mini_cqes, at->cqe, sizeof(run->mini_cqes));
		rx_take_arrays(run, &shared, at, count - held, totals);
	}
}

static __rte_always_inline bool rx_begin_run(struct mlxk_rxq *rxq, struct rx_cursor *at,
					     struct rte_mbuf **end, rx_totals *totals)
{
	struct mlxk_rx_run *run = &rxq->run;
	struct mlxk_rx_fields shared;

	rte_io_rmb(); /* The owner, before the title CQE and its arrays. */
	if (!mlxk_rx_open_run(rxq, at->cqe))
		return false;
	rx_decode_title_cqe(rxq, at->cqe, &run->shared);
	run->tag = at->cqe->sop_drop_qpn & RTE_BE32(MLXK_CQE_TAG_MASK);
	if (unlikely(run->tag) || unlikely(at->cqe->pkt_info & MLXK_CQE_TUNNELLED))
		mlxk_rx_single_title_cqe_extras(rxq, at->cqe);
	shared = run->shared;
	rx_take_arrays(run, &shared, at, rx_claim(run, at, end), totals);
	return true;
}

static __rte_always_inline void rx_hand_over(struct rte_mbuf **to, struct rte_mbuf *const *from,
					     size_t count)
{
	const size_t four = 4 * sizeof(void *);

	if (likely(count == MLXK_RX_BATCH)) {
		mlxk_copy_wide(to, from, MLXK_RX_BATCH * sizeof(void *));
	} else if (count >= 4) {
		for (size_t i = 0; i + 4 < count; i += 4)
			mlxk_copy_wide(to + i, from + i, four);
		mlxk_copy_wide(to + count - 4, from + count - 4, four);
	} else if (count) {
		to[0] = from[0];
		to[count / 2] = from[count / 2];
		to[count - 1] = from[count - 1];
	}
}

/*
 * Takes up to `count` packets that lie in a row in both rings. If it stops at an entry that is
 * ours but unusual, it says so: a second look might find one that has arrived since.
 */
static __rte_always_inline size_t rx_take_span(struct mlxk_rxq *rxq, struct rx_cursor at,
					       struct rte_mbuf **packets, size_t count,
					       bool *unusual)
{
	const uint8_t plain = RX_PLAIN | mlxk_rx_lap(rxq, rxq->cq_index);
	struct rte_mbuf **first = at.mbuf, **end = first + count;
	rx_totals totals = rx_totals_start(rxq);

	if (rxq->run.left)
		rx_resume_run(&rxq->run, &at, end, &totals);
	while (at.mbuf < end) {
		uint8_t difference = mlxk_cqe_op_own(at.cqe) ^ plain;

		if (likely(!difference)) {
			rte_io_rmb(); /* The owner, before the rest. */
			rx_fill(rxq, at.cqe, *at.mbuf, &totals);
			rx_advance(&at, 1);
		} else if (difference != MLXK_CQE_COMPRESSED ||
			   !rx_begin_run(rxq, &at, end, &totals)) {
			*unusual = mlxk_cqe_is_ours(difference ^ plain, plain & MLXK_CQE_OWNER);
			break;
		}
	}
	count = at.mbuf - first;
	if (!count)
		return 0;
	rx_hand_over(packets, first, count);
	if (unlikely(rx_totals_has_extras(totals)))
		mlxk_rx_single_add_extras(mlxk_rx_slot(rxq, rxq->cq_index), packets, count);
	if (unlikely(rxq->reports_hash && !rx_totals_all_hashed(totals, count)))
		mlxk_rx_single_check_hashes(packets, count);
	rxq->cq_index += count;
	rxq->taken += count;
	rxq->base.counters.packets += count;
	rxq->base.counters.bytes += rx_totals_bytes(totals);
	return count;
}

static __rte_always_inline void rx_refill(struct mlxk_rxq *rxq)
{
	while (rxq->posted - rxq->taken < rxq->refill_below) {
		uint32_t position = rxq->posted & rxq->wqe_mask;
		struct rte_mbuf **mbufs = rxq->mbufs + position;
		struct rte_mbuf *const *fresh = mlxk_batch_get(rxq->pool);

		if (unlikely(!fresh))
			fresh = mlxk_rx_single_allocate(rxq->pool, mbufs);
		if (unlikely(!fresh)) {
			rxq->base.counters.no_mbuf += MLXK_RX_BATCH;
			return;
		}
		if (likely(rxq->buffer_offset))
			rx_post(rxq, fresh, mbufs, rxq->wqes + position);
		else
			mlxk_rx_single_post_each(rxq, position, fresh);
		rxq->posted += MLXK_RX_BATCH;
		mlxk_rx_ring(rxq);
	}
}

/* `again` is the function that calls this one. It takes what lies beyond the first span. */
static __rte_always_inline uint16_t rx_burst(struct mlxk_rxq *rxq, struct rte_mbuf **packets,
					     uint16_t wanted, eth_rx_burst_t again)
{
	uint32_t slot = rxq->cq_index & rxq->cq_mask, position = rxq->taken & rxq->cq_mask;
	/* Whatever the adapter says, only posted buffers are handed out. */
	uint32_t room = RTE_MIN((uint32_t)wanted, rxq->posted - rxq->taken);
	uint32_t span = RTE_MIN(room, rxq->cq_mask + 1 - RTE_MAX(slot, position));
	const struct rx_cursor at = { mlxk_cqe_after(rxq->cqes, slot), rxq->mbufs + position };
	bool unusual = false;
	size_t count = rx_take_span(rxq, at, packets, span, &unusual);

	if (unlikely(unusual) ? mlxk_rx_single_unusual(rxq) :
				unlikely(count == span && span < room))
		return count + again(rxq, packets + count, room - count);
	if (unlikely(rxq->base.recovery.needed))
		mlxk_queue_recover(&rxq->base);
	rx_refill(rxq);
	return count;
}

#endif

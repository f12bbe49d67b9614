/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Fills mbufs from a span of completions, for every layout. A file for each instruction set defines
 * these kernels, and includes burst.h and mprq.h:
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
 * A span ends where the ring does, so that the loops need neither masks nor a change of lap.
 */
#ifndef MLXK_NET_RX_SPAN_H
#define MLXK_NET_RX_SPAN_H

#include "drivers/net/rx/cqe.h"

static __rte_always_inline void rx_advance(struct mlxk_rx_cursor *at, size_t packets)
{
	at->cqe = mlxk_cqe_after(at->cqe, packets);
	at->mbuf += packets;
}

static __rte_always_inline void rx_take_mini_cqe(const struct mlxk_rx_fields *shared,
						 const struct mlxk_mini_cqe *mini_cqes,
						 const struct mlxk_rx_cursor *at, size_t i,
						 rx_totals *totals)
{
	rx_fill_mini_cqe(shared, &mini_cqes[i], at->mbuf[i], totals);
	/* The adapter left this slot's owner bit stale, and next lap it would look right. */
	mlxk_cqe_after(at->cqe, i)->op_own = MLXK_CQE_EMPTY;
}

/* Takes up to 7 packets with no loop: one jump picks how many. */
static __rte_always_inline void rx_take_few(const struct mlxk_rx_fields *shared,
					    const struct mlxk_mini_cqe *mini_cqes,
					    struct mlxk_rx_cursor *at, size_t count,
					    rx_totals *totals)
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
					       struct mlxk_rx_cursor *at, size_t count,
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

/* Takes as many of a compressed run's `left` packets as lie before `end`. */
static __rte_always_inline size_t rx_claim(struct mlxk_rx_run *run, size_t left,
					   const struct mlxk_rx_cursor *at, struct rte_mbuf **end)
{
	size_t count = RTE_MIN(left, (size_t)(end - at->mbuf));

	run->left = left - count;
	return count;
}

static __rte_always_inline void rx_mark_run(const struct mlxk_rxq *rxq, struct rte_mbuf **mbufs,
					    size_t count)
{
	const uint32_t tag = rxq->run.tag, metadata = rxq->run.metadata;

	for (size_t i = 0; tag && i < count; i++)
		mbufs[i]->hash.fdir.hi = tag - 1;
	for (size_t i = 0; metadata && i < count; i++)
		*RTE_MBUF_DYNFIELD(mbufs[i], rxq->metadata_offset, uint32_t *) = metadata;
}

/* Goes on with a compressed run, perhaps from the middle of an array of mini-CQEs. */
static __rte_always_inline void rx_resume_run(struct mlxk_rxq *rxq, struct mlxk_rx_cursor *at,
					      struct rte_mbuf **end, rx_totals *totals)
{
	struct mlxk_rx_run *run = &rxq->run;
	const struct mlxk_rx_fields shared = run->shared;
	size_t count = rx_claim(run, run->left, at, end), next = run->next;
	size_t held = RTE_MIN(MLXK_MINI_CQES_PER_ARRAY - next, count);

	if (unlikely(run->tag | run->metadata))
		rx_mark_run(rxq, at->mbuf, count);
	rx_take_few(&shared, run->mini_cqes + next, at, held, totals);
	run->next = next + held;
	if (count > held) {
		mlxk_copy_wide(run->mini_cqes, at->cqe, sizeof(run->mini_cqes));
		rx_take_arrays(run, &shared, at, count - held, totals);
	}
}

static __rte_always_inline void rx_title_cqe_extras(struct mlxk_rxq *rxq,
						    const struct mlxk_cqe *title_cqe)
{
	struct mlxk_rx_run *run = &rxq->run;

	run->tag = mlxk_rx_tag(title_cqe);
	run->metadata = mlxk_rx_metadata(rxq, title_cqe);
	if (title_cqe->pkt_info & MLXK_CQE_TUNNELLED)
		run->shared.packet_type =
			mlxk_rx_tunnel_type(title_cqe->pkt_info, run->shared.packet_type);
	if (run->tag)
		run->shared.ol_flags |= mlxk_rx_tag_flags(run->tag);
	if (run->metadata)
		run->shared.ol_flags |= rxq->metadata_flag;
}

static __rte_always_inline bool rx_begin_run(struct mlxk_rxq *rxq, struct mlxk_rx_cursor *at,
					     struct rte_mbuf **end, rx_totals *totals)
{
	struct mlxk_rx_run *run = &rxq->run;
	struct mlxk_cqe *title_cqe = at->cqe;
	struct mlxk_rx_fields shared;
	size_t count;

	rte_io_rmb(); /* The owner, before the title CQE and its arrays. */
	count = mlxk_rx_run_size(rxq, title_cqe);
	if (unlikely(!count))
		return false;
	count = rx_claim(run, count, at, end);
	/* The first array follows the title CQE; later ones lie in their first slot. */
	mlxk_copy_wide(run->mini_cqes,
		       likely(title_cqe != rxq->last_cqe) ? mlxk_cqe_after(title_cqe, 1) :
							    rxq->cqes,
		       sizeof(run->mini_cqes));
	rx_decode_title_cqe(rxq, title_cqe, &run->shared);
	run->tag = run->metadata = 0;
	if (unlikely((title_cqe->sop_drop_qpn & RTE_BE32(MLXK_CQE_TAG_MASK)) |
		     title_cqe->metadata) ||
	    unlikely(title_cqe->pkt_info & MLXK_CQE_TUNNELLED)) {
		rx_title_cqe_extras(rxq, title_cqe);
		rx_mark_run(rxq, at->mbuf, count);
	}
	shared = run->shared;
	rx_take_arrays(run, &shared, at, count, totals);
	return true;
}

/*
 * Moves `at` on, up to `end`. If it stops at an entry that is ours but unusual, it says so: a
 * second look might find one that has arrived since.
 */
static __rte_always_inline unsigned int rx_take_span(struct mlxk_rxq *rxq,
						     struct mlxk_rx_cursor *at,
						     struct rte_mbuf **end, rx_totals *totals)
{
	if (rxq->run.left)
		rx_resume_run(rxq, at, end, totals);
	while (at->mbuf < end) {
		const uint8_t difference = mlxk_cqe_op_own(at->cqe) ^ rxq->cqe_due;

		if (likely(!difference)) {
			rte_io_rmb(); /* The owner, before the rest. */
			rx_fill(rxq, at->cqe, *at->mbuf, totals);
			rx_advance(at, 1);
		} else if (difference != MLXK_CQE_COMPRESSED ||
			   !rx_begin_run(rxq, at, end, totals)) {
			return mlxk_cqe_is_ours(difference ^ rxq->cqe_due,
						rxq->cqe_due & MLXK_CQE_OWNER) ?
				       MLXK_RX_UNUSUAL :
				       0;
		}
	}
	return 0;
}

static __rte_always_inline unsigned int rx_pending(const struct mlxk_rxq *rxq, size_t count,
						   rx_totals totals)
{
	unsigned int pending = 0;

	if (unlikely(rx_totals_has_extras(totals)))
		pending |= MLXK_RX_FROM_RULES;
	if (rxq->reports_hash && unlikely(!rx_totals_all_hashed(totals, count)))
		pending |= MLXK_RX_UNHASHED;
	return pending;
}

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The Rx fast path, written once. A file for each instruction set defines these, includes this
 * file, and calls rx_burst():
 *
 *   rx_tally                           sums bytes, and notices tunnels and marks
 *   rx_tally_zero, _bytes, _has_extras
 *   rx_fill(rxq, cqe, mbuf, tally)     fills an mbuf from a plain completion
 *   rx_decode_title(rxq, title, shared)
 *   rx_fill_mini(shared, mini, mbuf, tally)
 *   rx_post(rxq, fresh, mbufs, wqes)   posts a batch by the queue's buffer_offset and segment
 *
 * Packets use up slots and WQEs one for one. A burst is cut into spans that end where either ring
 * does, so that the loops need neither masks nor a change of lap.
 */
#ifndef MLXK_NET_RX_BURST_H
#define MLXK_NET_RX_BURST_H

#include "drivers/net/rx/flat.h"

#define RX_PLAIN (MLXK_CQE_RX << MLXK_CQE_OPCODE_SHIFT)

/* The next packet's slot, buffer and place in the caller's array. */
struct rx_cursor {
	struct mlxk_cqe *cqe;
	struct rte_mbuf **from;
	struct rte_mbuf **to;
};

static __rte_always_inline void rx_advance(struct rx_cursor *at, size_t packets)
{
	at->cqe = mlxk_cqe_after(at->cqe, packets);
	at->from += packets;
	at->to += packets;
}

static __rte_always_inline void rx_take_mini(const struct mlxk_rx_fields *shared,
					     const struct mlxk_mini_cqe *minis,
					     const struct rx_cursor *at, size_t i, rx_tally *tally)
{
	struct rte_mbuf *mbuf = at->from[i];

	rx_fill_mini(shared, &minis[i], mbuf, tally);
	at->to[i] = mbuf;
	/* The adapter left this slot's owner bit stale, and next lap it would look right. */
	mlxk_cqe_after(at->cqe, i)->op_own = MLXK_CQE_EMPTY;
}

/* Takes `count` packets, from 1 to 8, with no loop: one jump picks how many. */
static __rte_always_inline void rx_take_minis(const struct mlxk_rx_fields *shared,
					      const struct mlxk_mini_cqe *minis,
					      struct rx_cursor *at, size_t count, rx_tally *tally)
{
#define TAKE(n)                                                \
	case n:                                                \
		rx_take_mini(shared, minis, at, (n)-1, tally); \
		__attribute__((fallthrough))
	switch (count) {
		TAKE(8);
		TAKE(7);
		TAKE(6);
		TAKE(5);
		TAKE(4);
		TAKE(3);
		TAKE(2);
	case 1:
		rx_take_mini(shared, minis, at, 0, tally);
		break;
	default:
		__builtin_unreachable();
	}
#undef TAKE
	rx_advance(at, count);
}

/* Takes what is left of the session, up to `end`. */
static __rte_always_inline void rx_take_session(struct mlxk_rx_session *session,
						struct rx_cursor *at, struct rte_mbuf **end,
						rx_tally *tally)
{
	const struct mlxk_rx_fields shared = session->shared;
	size_t wanted = RTE_MIN((size_t)session->left, (size_t)(end - at->to));
	size_t next = session->next, count = RTE_MIN(MLXK_MINIS_PER_ARRAY - next, wanted);

	session->left -= wanted;
	if (unlikely(session->tag))
		for (size_t i = 0; i < wanted; i++)
			at->from[i]->hash.fdir.hi = session->tag - 1;
	for (;;) {
		if (count)
			rx_take_minis(&shared, session->minis + next, at, count, tally);
		wanted -= count;
		if (!wanted)
			break;
		memcpy(session->minis, at->cqe, sizeof(session->minis));
		next = 0;
		count = RTE_MIN((size_t)MLXK_MINIS_PER_ARRAY, wanted);
	}
	session->next = next + count;
}

static __rte_always_inline bool rx_open_session(struct mlxk_rxq *rxq, const struct mlxk_cqe *title,
						uint32_t index)
{
	struct mlxk_rx_session *session = &rxq->session;

	rte_io_rmb(); /* The owner, before the title and its arrays. */
	if (!mlxk_rx_open_session(rxq, title, index))
		return false;
	rx_decode_title(rxq, title, &session->shared);
	session->tag = mlxk_rx_tag(title);
	if (unlikely(session->tag | (title->pkt_info & MLXK_CQE_TUNNELLED)))
		mlxk_rx_flat_title_extras(rxq, title);
	return true;
}

/*
 * Takes up to `count` packets that lie in a row in both rings. If it stops at an entry that is
 * ours but unusual, it says so: a second look might find one that has arrived since.
 */
static __rte_always_inline size_t rx_take_span(struct mlxk_rxq *rxq, struct rx_cursor at,
					       size_t count, bool *unusual)
{
	const uint8_t plain = RX_PLAIN | mlxk_rx_lap(rxq, rxq->cq_index);
	struct rte_mbuf **packets = at.to, **end = packets + count;
	rx_tally tally = rx_tally_zero();

	if (rxq->session.left)
		rx_take_session(&rxq->session, &at, end, &tally);
	while (at.to < end) {
		uint8_t op_own = mlxk_cqe_op_own(at.cqe);

		if (likely(op_own == plain)) {
			struct rte_mbuf *mbuf = *at.from;

			rte_io_rmb(); /* The owner, before the rest. */
			rx_fill(rxq, at.cqe, mbuf, &tally);
			*at.to = mbuf;
			rx_advance(&at, 1);
		} else if (op_own == (plain | MLXK_CQE_COMPRESSED) &&
			   rx_open_session(rxq, at.cqe, rxq->cq_index + (at.to - packets))) {
			rx_take_session(&rxq->session, &at, end, &tally);
		} else {
			*unusual = mlxk_cqe_is_ours(op_own, plain & MLXK_CQE_OWNER);
			break;
		}
	}
	count = at.to - packets;
	if (unlikely(rx_tally_has_extras(tally)))
		mlxk_rx_flat_add_extras(mlxk_rx_slot(rxq, rxq->cq_index), packets, count);
	rxq->cq_index += count;
	rxq->taken += count;
	rxq->stats.now.packets += count;
	rxq->stats.now.bytes += rx_tally_bytes(tally);
	return count;
}

/* A batch of mbufs: straight from this lcore's cache if it has enough, else through `room`. */
static __rte_always_inline struct rte_mbuf *const *rx_allocate(struct rte_mempool *pool,
							       struct rte_mbuf **room)
{
#if !defined(RTE_LIBRTE_MEMPOOL_DEBUG) && !defined(RTE_LIBRTE_MEMPOOL_STATS)
	struct rte_mempool_cache *cache = rte_mempool_default_cache(pool, rte_lcore_id());

	if (likely(cache && cache->len >= MLXK_RX_BATCH)) {
		cache->len -= MLXK_RX_BATCH;
		return (struct rte_mbuf *const *)&cache->objs[cache->len];
	}
#endif
	return mlxk_rx_flat_allocate(pool, room);
}

static __rte_always_inline void rx_refill(struct mlxk_rxq *rxq)
{
	while (rxq->posted - rxq->taken < rxq->refill_below) {
		uint32_t position = rxq->posted & rxq->wqe_mask;
		struct rte_mbuf **mbufs = rxq->mbufs + position;
		struct rte_mbuf *const *fresh = rx_allocate(rxq->pool, mbufs);

		if (unlikely(!fresh)) {
			rxq->stats.now.no_mbuf += MLXK_RX_BATCH;
			return;
		}
		if (likely(rxq->buffer_offset))
			rx_post(rxq, fresh, mbufs, rxq->wqes + position);
		else
			mlxk_rx_flat_post_each(rxq, position, fresh);
		rxq->posted += MLXK_RX_BATCH;
		mlxk_rx_ring(rxq);
	}
}

static __rte_always_inline uint16_t rx_burst(struct mlxk_rxq *rxq, struct rte_mbuf **packets,
					     uint16_t wanted)
{
	size_t got = 0;

	for (;;) {
		uint32_t slot = rxq->cq_index & rxq->cq_mask, position = rxq->taken & rxq->cq_mask;
		/* Whatever the adapter says, only posted buffers are handed out. */
		uint32_t room = RTE_MIN((uint32_t)(wanted - got), rxq->posted - rxq->taken);
		uint32_t span = RTE_MIN(room, rxq->cq_mask + 1 - RTE_MAX(slot, position));
		const struct rx_cursor at = { mlxk_cqe_after(rxq->cqes, slot),
					      rxq->mbufs + position, packets + got };
		bool unusual = false;
		size_t count = rx_take_span(rxq, at, span, &unusual);

		got += count;
		if (likely(count == room))
			break;
		if (count < span && (likely(!unusual) || !mlxk_rx_flat_unusual(rxq)))
			break;
	}
	if (unlikely(rxq->recovery.needed))
		mlxk_rxq_recover(rxq);
	rx_refill(rxq);
	return got;
}

#endif

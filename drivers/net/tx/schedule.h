/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The burst that sends on time. A WAIT WQE goes before each stamped packet, and holds the whole SQ.
 * The adapter's comparison is cyclic: to it, an old stamp may lie ahead and a distant one behind.
 * So a burst reads the clock once, and only stamps between then and the horizon wait.
 */
#ifndef MLXK_NET_TX_SCHEDULE_H
#define MLXK_NET_TX_SCHEDULE_H

#include "drivers/net/clock.h"
#include "drivers/net/tx/burst.h"

/* The first stamped packet from `from` on, or `end`. */
static __rte_always_inline struct rte_mbuf **tx_next_stamped(struct rte_mbuf **from,
							     struct rte_mbuf **end, uint64_t flag)
{
	while (from < end && !((*from)->ol_flags & flag))
		from++;
	return from;
}

static __rte_noinline uint32_t tx_post_between_stamps(struct mlxk_txq *txq,
						      struct rte_mbuf **packets, uint32_t count)
{
	return tx_post_any(txq, packets, count);
}

/* Returns the first packet that found no room, or `end`. */
static __rte_always_inline struct rte_mbuf **
tx_post_scheduled(struct mlxk_txq *txq, struct rte_mbuf **at, struct rte_mbuf **end)
{
	const volatile void *clock = mlxk_clock_pages[txq->port_id];
	const uint64_t earliest =
		txq->schedule.skew + (txq->schedule.real_time ? mlxk_clock_read_real_time(clock) :
								mlxk_clock_read_ticks(clock));

	while ((at += mlxk_tx_post_stamped(txq, at, end - at, earliest)) < end) {
		struct rte_mbuf **next = tx_next_stamped(at + 1, end, txq->schedule.flag);

		if ((*at)->ol_flags & txq->schedule.flag && !mlxk_tx_post_wait(txq, *at, earliest))
			break;
		if ((at += tx_post_between_stamps(txq, at, next - at)) != next)
			break;
	}
	return at;
}

/* `ordinary` takes the bursts with no stamp. */
static __rte_always_inline uint16_t tx_burst_scheduled(struct mlxk_txq *txq,
						       struct rte_mbuf **packets, uint16_t count,
						       eth_tx_burst_t ordinary)
{
	struct rte_mbuf **end = packets + count;

	if (tx_next_stamped(packets, end, txq->schedule.flag) == end)
		return ordinary(txq, packets, count);
	if (unlikely(!tx_begin(txq)))
		return 0;
	end = tx_post_scheduled(txq, packets, end);
	tx_end(txq);
	return end - packets;
}

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Buffer split: scatter in which each segment of a WQE has its own pool, offset and length. The
 * first is the queue's ordinary mbuf, which the kernels fill. No buffer's data is ever touched.
 */
#ifndef MLXK_NET_RX_SPLIT_H
#define MLXK_NET_RX_SPLIT_H

#include "drivers/bus/memory.h"
#include "drivers/net/rx/rxq.h"

struct mlxk_rx_segment {
	struct rte_mempool *pool;
	struct rte_mempool_cache *cache; /* The pool's, for the thread of this burst. */
	struct mlxk_mr_cache mr_cache;
	uint64_t ol_flags;
	uint32_t offset;
	uint32_t length;
};

struct mlxk_rx_split {
	uint32_t described; /* By the program. The others are whole buffers of the last pool. */
	uint32_t count; /* In use. A WQE's list ends after them. */
	struct mlxk_rx_segment segments[MLXK_RX_MAX_SEGMENTS];
};

/* Takes the segments from rxq->conf into `split`, and gives the queue the first. */
int mlxk_rx_split_setup(struct mlxk_rxq *rxq, struct mlxk_rx_split *split);
uint32_t mlxk_rx_split_bytes(const struct mlxk_rx_split *split, uint32_t count);
uint32_t mlxk_rx_split_segments_for(const struct mlxk_rx_split *split, uint32_t bytes);
int mlxk_rx_split_register(const struct mlxk_rxq *rxq);

/* Gives each WQE's later segments their lengths, and counts their mbufs as missing. */
void mlxk_rx_split_lay_out(struct mlxk_rxq *rxq);

/* As mlxk_rx_scatter_post_tails(). */
size_t mlxk_rx_split_post_tails(struct mlxk_rxq *rxq, size_t position, size_t count);

/* Once in a burst, before the next two. */
static __rte_always_inline void mlxk_rx_split_begin(struct mlxk_rx_split *split)
{
	for (uint32_t i = 1; i < split->count; i++) {
		split->segments[i].cache = mlxk_batch_cache(split->segments[i].pool);
		mlxk_mr_cache_sync(&split->segments[i].mr_cache);
	}
}

/* The pool is registered. If it has been unmapped since, a bad lkey fails the queue. */
static __rte_always_inline void mlxk_rx_split_point(struct mlxk_rx_segment *segment,
						    struct mlxk_data_seg *seg,
						    struct rte_mbuf *mbuf)
{
	const uintptr_t address = (uintptr_t)mbuf->buf_addr + segment->offset;

	seg->addr = rte_cpu_to_be_64(address);
	if (unlikely(mlxk_mr_cache_get(&segment->mr_cache, address, segment->length, mbuf)))
		seg->lkey = UINT32_MAX;
	else
		seg->lkey = segment->mr_cache.range.lkey;
}

/* Chains the segments that a packet has filled, and replaces those whose pools have mbufs. */
static __rte_always_inline void mlxk_rx_split_take_tails(struct mlxk_rxq *rxq,
							 struct mlxk_data_seg *seg,
							 struct rte_mbuf **tail,
							 struct rte_mbuf *head)
{
	struct mlxk_rx_segment *segment = rxq->split->segments + 1;
	uint32_t left = head->pkt_len - head->data_len;

	for (struct rte_mbuf *last = head; left; left -= last->data_len, segment++) {
		struct rte_mbuf *fresh = mlxk_batch_take_one(segment->pool, segment->cache);

		last = last->next = *tail;
		*tail++ = fresh;
		seg++;
		if (likely(fresh))
			mlxk_rx_split_point(segment, seg, fresh);
		else
			rxq->missing_tails++;
		head->nb_segs++;
		last->ol_flags = segment->ol_flags;
		last->data_off = segment->offset;
		last->data_len = RTE_MIN(left, segment->length);
	}
}

#endif

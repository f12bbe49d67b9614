/* SPDX-License-Identifier: BSD-3-Clause */
/* Lays out a queue's segments for buffer split. */

#include "drivers/net/rx/split.h"

#include "drivers/net/rx/segments.h"

/* ethdev has checked the count and the pools. Only later releases check for an empty rest. */
int mlxk_rx_split_setup(struct mlxk_rxq *rxq, struct mlxk_rx_split *split)
{
	split->described = rxq->conf.rx_nseg;
	for (uint32_t i = 0; i < MLXK_RX_MAX_SEGMENTS; i++) {
		const struct rte_eth_rxseg_split *given =
			&rxq->conf.rx_seg[RTE_MIN(i, split->described - 1)].split;
		const uint32_t room = rte_pktmbuf_data_room_size(given->mp);
		const bool described = i < split->described;
		const uint32_t offset =
			(i ? 0 : RTE_PKTMBUF_HEADROOM) + (described ? given->offset : 0);

		if (offset >= room)
			return MLXK_PORT_FAIL(-EINVAL, rxq->base.port,
					      "segment %u of Rx queue %u starts past its buffer", i,
					      rxq->base.index);
		split->segments[i] = (struct mlxk_rx_segment){
			.pool = given->mp,
			.mr_cache.mr_table = rxq->base.mr_cache.mr_table,
			.offset = offset,
			.length = described && given->length ? given->length : room - offset,
		};
		if (rte_pktmbuf_priv_flags(given->mp) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF)
			split->segments[i].ol_flags = RTE_MBUF_F_EXTERNAL;
	}
	/* The array is the caller's. */
	rxq->conf.rx_seg = NULL;
	rxq->conf.rx_nseg = 0;
	rxq->split = split;
	rxq->pool = split->segments[0].pool;
	rxq->headroom = split->segments[0].offset;
	rxq->buffer_bytes = rxq->headroom + split->segments[0].length;
	return 0;
}

uint32_t mlxk_rx_split_bytes(const struct mlxk_rx_split *split, uint32_t count)
{
	uint32_t bytes = 0;

	while (count--)
		bytes += split->segments[count].length;
	return bytes;
}

uint32_t mlxk_rx_split_segments_for(const struct mlxk_rx_split *split, uint32_t bytes)
{
	const uint32_t room =
		rte_pktmbuf_data_room_size(split->segments[split->described - 1].pool);
	const uint32_t held = mlxk_rx_split_bytes(split, split->described);

	return split->described + (bytes - RTE_MIN(bytes, held) + room - 1) / room;
}

int mlxk_rx_split_register(const struct mlxk_rxq *rxq)
{
	int err = 0;

	for (uint32_t i = 1; !err && i < rxq->split->described; i++)
		err = mlxk_mr_add_pool(rxq->base.mr_cache.mr_table, rxq->split->segments[i].pool);
	return err;
}

void mlxk_rx_split_lay_out(struct mlxk_rxq *rxq)
{
	const size_t per_wqe = RTE_BIT64(rxq->log_segments);
	const struct mlxk_rx_split *split = rxq->split;

	for (size_t at = 0; at < (rxq->wqe_mask + 1) * per_wqe; at++) {
		struct mlxk_data_seg *seg = &rxq->wqes[at];

		if (at % per_wqe >= split->count)
			*seg = (struct mlxk_data_seg){ .lkey = RTE_BE32(MLXK_LKEY_END_OF_LIST) };
		else if (at % per_wqe)
			seg->byte_count = rte_cpu_to_be_32(split->segments[at % per_wqe].length);
	}
	rxq->missing_tails = (rxq->wqe_mask + 1) * (split->count - 1);
}

size_t mlxk_rx_split_post_tails(struct mlxk_rxq *rxq, size_t position, size_t count)
{
	struct mlxk_rx_split *split = rxq->split;

	mlxk_rx_split_begin(split);
	for (size_t wqe = 0; wqe < count; wqe++) {
		struct rte_mbuf **tail = mlxk_rx_tails(rxq, position + wqe);

		for (uint32_t i = 1; i < split->count; i++, tail++) {
			if (*tail)
				continue;
			*tail = rte_mbuf_raw_alloc(split->segments[i].pool);
			if (!*tail)
				return wqe;
			rxq->missing_tails--;
			mlxk_rx_split_point(&split->segments[i],
					    mlxk_rx_wqe(rxq, position + wqe) + i, *tail);
		}
	}
	return count;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* The Rx fast path's kernels in plain C. The others are tested against these. */

#include "drivers/net/rx/cqe.h"

typedef struct {
	uint32_t bytes;
	uint32_t extras;
	uint32_t pkt_len; /* These two are the ceiling's. */
	uint16_t data_len;
	bool unhashed;
} rx_totals;

static __rte_always_inline rx_totals rx_totals_start(const struct mlxk_rxq *rxq)
{
	return (rx_totals){ .pkt_len = rxq->ceiling.pkt_len, .data_len = rxq->ceiling.data_len };
}

static __rte_always_inline uint32_t rx_totals_bytes(rx_totals totals)
{
	return totals.bytes;
}

static __rte_always_inline bool rx_totals_has_extras(rx_totals totals)
{
	return totals.extras;
}

static __rte_always_inline bool rx_totals_all_hashed(rx_totals totals, size_t count __rte_unused)
{
	return !totals.unhashed;
}

static __rte_always_inline void fill(const struct mlxk_rx_fields *fields, rte_be32_t byte_count,
				     rte_be32_t hash, struct rte_mbuf *mbuf, rx_totals *totals)
{
	uint32_t count = rte_be_to_cpu_32(byte_count);
	uint16_t length = RTE_MIN((uint16_t)count, (uint16_t)totals->pkt_len);

	memcpy(RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, rearm_data)), fields, sizeof(*fields));
	mbuf->pkt_len = length | (count & totals->pkt_len & ~MLXK_CQE_LENGTH_MASK);
	mbuf->data_len = RTE_MIN(length, totals->data_len);
	mbuf->hash.rss = rte_be_to_cpu_32(hash);
	totals->bytes += length;
	totals->unhashed |= !hash;
}

static __rte_always_inline void rx_fill(const struct mlxk_rxq *rxq, const struct mlxk_cqe *cqe,
					struct rte_mbuf *mbuf, rx_totals *totals)
{
	fill(mlxk_rx_template(rxq, cqe), cqe->byte_cnt, cqe->rss_hash, mbuf, totals);
	mbuf->vlan_tci = rte_be_to_cpu_16(cqe->vlan_tci);
	totals->extras |= (cqe->pkt_info & MLXK_CQE_TUNNELLED) | mlxk_rx_tag(cqe);
}

#define rx_decode_title_cqe mlxk_rx_decode_title_cqe

static __rte_always_inline void rx_fill_mini_cqe(const struct mlxk_rx_fields *shared,
						 const struct mlxk_mini_cqe *mini_cqe,
						 struct rte_mbuf *mbuf, rx_totals *totals)
{
	fill(shared, mini_cqe->byte_cnt, mini_cqe->rss_hash, mbuf, totals);
}

static __rte_always_inline void rx_post(const struct mlxk_rxq *rxq, struct rte_mbuf *const *fresh,
					struct rte_mbuf **mbufs, struct mlxk_data_seg *wqes)
{
	struct mlxk_data_seg segment = rxq->segment;
	uintptr_t offset = rxq->buffer_offset;

	for (size_t i = 0; i < MLXK_RX_BATCH; i++) {
		mbufs[i] = fresh[i];
		segment.addr = rte_cpu_to_be_64((uintptr_t)fresh[i] + offset);
		wqes[i] = segment;
	}
}

#include "drivers/net/rx/burst.h"
#include "drivers/net/rx/mprq.h"

uint16_t mlxk_rx_burst_scalar(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return rx_burst(queue, packets, count, mlxk_rx_burst_scalar);
}

uint16_t mlxk_rx_burst_mprq_scalar(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return rx_burst_mprq(queue, packets, count);
}

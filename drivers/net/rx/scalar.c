/* SPDX-License-Identifier: BSD-3-Clause */
/* The Rx fast path's kernels in plain C. The others are tested against these. */

#include "drivers/net/rx/fields.h"

typedef struct {
	uint32_t bytes;
	uint32_t extras;
	uint16_t longest;
	bool unhashed;
} rx_tally;

static __rte_always_inline rx_tally rx_tally_start(const struct mlxk_rxq *rxq)
{
	return (rx_tally){ .longest = rxq->ceiling.data_len };
}

static __rte_always_inline uint32_t rx_tally_bytes(rx_tally tally)
{
	return tally.bytes;
}

static __rte_always_inline bool rx_tally_has_extras(rx_tally tally)
{
	return tally.extras;
}

static __rte_always_inline bool rx_tally_all_hashed(rx_tally tally, size_t count __rte_unused)
{
	return !tally.unhashed;
}

static __rte_always_inline void fill(const struct mlxk_rx_fields *fields, rte_be32_t byte_count,
				     rte_be32_t hash, struct rte_mbuf *mbuf, rx_tally *tally)
{
	uint16_t length = RTE_MIN((uint16_t)rte_be_to_cpu_32(byte_count), tally->longest);

	memcpy(RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, rearm_data)), fields, sizeof(*fields));
	mbuf->pkt_len = length;
	mbuf->data_len = length;
	mbuf->hash.rss = rte_be_to_cpu_32(hash);
	tally->bytes += length;
	tally->unhashed |= !hash;
}

static __rte_always_inline void rx_fill(const struct mlxk_rxq *rxq, const struct mlxk_cqe *cqe,
					struct rte_mbuf *mbuf, rx_tally *tally)
{
	fill(mlxk_rx_kind(rxq, cqe), cqe->byte_cnt, cqe->rss_hash, mbuf, tally);
	mbuf->vlan_tci = rte_be_to_cpu_16(cqe->vlan_tci);
	tally->extras |= (cqe->pkt_info & MLXK_CQE_TUNNELLED) | mlxk_rx_tag(cqe);
}

static __rte_always_inline void rx_decode_title(const struct mlxk_rxq *rxq,
						const struct mlxk_cqe *title,
						struct mlxk_rx_fields *shared)
{
	mlxk_rx_decode_title(rxq, title, shared);
}

static __rte_always_inline void rx_fill_mini(const struct mlxk_rx_fields *shared,
					     const struct mlxk_mini_cqe *mini,
					     struct rte_mbuf *mbuf, rx_tally *tally)
{
	fill(shared, mini->byte_cnt, mini->rss_hash, mbuf, tally);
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

uint16_t mlxk_rx_burst_scalar(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return rx_burst(queue, packets, count, mlxk_rx_burst_scalar);
}

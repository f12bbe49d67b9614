/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The Rx fast path's kernels for NEON. The first half of struct mlxk_rx_fields is copied from the
 * table. A lookup drops the completion's bytes into the second, beside the table's packet type.
 */

#include <arm_neon.h>

#include "drivers/net/rx/cqe.h"

#define X 0xff /* In a lookup: keep the byte that is there. */
#define PKT_LEN_WORD 1
#define HASH_WORD 3

typedef struct {
	uint32x4_t sums;
	uint32x4_t least;
	uint8x16_t starts; /* The first 16 bytes of all entries, ORed, for pkt_info. */
	uint8x16_t ends; /* The last 16, for the tag. */
	uint16x8_t ceiling; /* Its second half. */
} rx_totals;

static __rte_always_inline rx_totals rx_totals_start(const struct mlxk_rxq *rxq)
{
	return (rx_totals){ vdupq_n_u32(0), vdupq_n_u32(UINT32_MAX), vdupq_n_u8(0), vdupq_n_u8(0),
			    vld1q_u16((const void *)&rxq->ceiling.packet_type) };
}

static __rte_always_inline uint32_t rx_totals_bytes(rx_totals totals)
{
	return vgetq_lane_u32(totals.sums, PKT_LEN_WORD);
}

static __rte_always_inline bool rx_totals_has_extras(rx_totals totals)
{
	return (vgetq_lane_u8(totals.starts, 0) & MLXK_CQE_TUNNELLED) |
	       (vgetq_lane_u32(vreinterpretq_u32_u8(totals.ends), 2) & RTE_BE32(MLXK_CQE_TAG_MASK));
}

static __rte_always_inline bool rx_totals_all_hashed(rx_totals totals, size_t count __rte_unused)
{
	return vgetq_lane_u32(totals.least, HASH_WORD);
}

static __rte_always_inline uint8x16_t half(const struct mlxk_rx_fields *fields, size_t which)
{
	return vld1q_u8((const uint8_t *)fields + which * sizeof(uint8x16_t));
}

static __rte_always_inline void store(struct rte_mbuf *mbuf, uint8x16_t first, uint8x16_t second,
				      rx_totals *totals)
{
	uint8_t *fields = RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, rearm_data));

	second = vreinterpretq_u8_u16(vminq_u16(vreinterpretq_u16_u8(second), totals->ceiling));
	vst1q_u8(fields, first);
	vst1q_u8(fields + sizeof(first), second);
	totals->sums = vaddq_u32(totals->sums, vreinterpretq_u32_u8(second));
	totals->least = vminq_u32(totals->least, vreinterpretq_u32_u8(second));
}

static __rte_always_inline void rx_fill(const struct mlxk_rxq *rxq, const struct mlxk_cqe *cqe,
					struct rte_mbuf *mbuf, rx_totals *totals)
{
	const uint8x16_t own = { X, X, X, X, 47, 46, 45, 44, 47, 46, 31, 30, 15, 14, 13, 12 };
	const struct mlxk_rx_fields *kind = mlxk_rx_template(rxq, cqe);
	uint8x16x3_t entry = vld1q_u8_x3((const uint8_t *)cqe);

	totals->starts = vorrq_u8(totals->starts, entry.val[0]);
	totals->ends = vorrq_u8(totals->ends, vld1q_u8((const uint8_t *)&cqe->timestamp));
	store(mbuf, half(kind, 0), vqtbx3q_u8(half(kind, 1), entry, own), totals);
}

#define rx_decode_title_cqe mlxk_rx_decode_title_cqe

static __rte_always_inline void rx_fill_mini_cqe(const struct mlxk_rx_fields *shared,
						 const struct mlxk_mini_cqe *mini_cqe,
						 struct rte_mbuf *mbuf, rx_totals *totals)
{
	const uint8x16_t own = { X, X, X, X, 7, 6, 5, 4, 7, 6, X, X, 3, 2, 1, 0 };
	uint8x16_t bytes = vcombine_u8(vld1_u8((const uint8_t *)mini_cqe), vdup_n_u8(0));

	store(mbuf, half(shared, 0), vqtbx1q_u8(half(shared, 1), bytes, own), totals);
}

static __rte_always_inline void rx_post(const struct mlxk_rxq *rxq, struct rte_mbuf *const *fresh,
					struct rte_mbuf **mbufs, struct mlxk_data_seg *wqes)
{
	const uint64x2_t count_and_lkey =
		vreinterpretq_u64_u8(vld1q_u8((const uint8_t *)&rxq->segment));
	const uint64x2_t offset = vdupq_n_u64(rxq->buffer_offset);

#pragma GCC unroll 16
	for (size_t i = 0; i < MLXK_RX_BATCH; i += 2) {
		uint8x16_t two = vld1q_u8((const uint8_t *)(fresh + i));
		uint64x2_t addresses = vreinterpretq_u64_u8(vrev64q_u8(
			vreinterpretq_u8_u64(vaddq_u64(vreinterpretq_u64_u8(two), offset))));

		vst1q_u8((uint8_t *)(mbufs + i), two);
		vst1q_u8((uint8_t *)(wqes + i),
			 vreinterpretq_u8_u64(vzip1q_u64(count_and_lkey, addresses)));
		vst1q_u8((uint8_t *)(wqes + i + 1),
			 vreinterpretq_u8_u64(vcopyq_laneq_u64(addresses, 0, count_and_lkey, 0)));
	}
}

#include "drivers/net/rx/burst.h"
#include "drivers/net/rx/mprq.h"

uint16_t mlxk_rx_burst_neon(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return rx_burst(queue, packets, count, mlxk_rx_burst_neon);
}

uint16_t mlxk_rx_burst_mprq_neon(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return rx_burst_mprq(queue, packets, count);
}

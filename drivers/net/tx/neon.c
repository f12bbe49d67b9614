/* SPDX-License-Identifier: BSD-3-Clause */
/* The Tx fast path's kernel for NEON. A vector holds one packet, as mlxk_tx_window describes. */

#include <arm_neon.h>

#include "drivers/net/tx/txq.h"

#define X 0xff /* In a lookup: zero. */

static __rte_always_inline int32_t tx_point(const struct mlxk_txq *txq,
					    struct rte_mbuf *const *packets, size_t count,
					    struct rte_mbuf **kept, struct mlxk_data_seg *segs)
{
	const uint8x16_t data_off = { 0, 1, X, X, X, X, X, X, X, X, X, X, X, X, X, X };
	const uint8x16_t swap = { X, X, 9, 8, X, X, X, X, 7, 6, 5, 4, 3, 2, 1, 0 };
	const uint8x16_t lkey = vld1q_u8((const uint8_t *)&txq->window.segment);
	const int64x2_t span = vreinterpretq_s64_u64(vld1q_u64(txq->window.span));
	uint8x16_t pick = { 0, 1, 2, 3, 4, 5, 6, 7, 40, 41, 20, 21, X, X, X, X };
	uint64x2_t low = vld1q_u64(txq->window.low), outside = vdupq_n_u64(0),
		   sums = vdupq_n_u64(0);

	if (txq->flags) {
		pick = (uint8x16_t){ 0, 1, 2, 3, 4, 5, 6, 7, 40, 41, 20, 21, X, 29, 30, 31 };
		low = vaddq_u64(low, (uint64x2_t){ 0, packets[0]->ol_flags & MLXK_TX_FLAG_BYTES });
	}
#pragma GCC unroll 2
	for (size_t i = 0; i < count; i++) {
		uint8x16x3_t mbuf = vld1q_u8_x3((const uint8_t *)packets[i]);
		uint64x2_t packet =
			vaddq_u64(vreinterpretq_u64_u8(vqtbl3q_u8(mbuf, pick)),
				  vreinterpretq_u64_u8(vqtbl1q_u8(mbuf.val[1], data_off)));

		kept[i] = packets[i];
		sums = vaddq_u64(sums, packet);
		outside = vorrq_u64(outside,
				    vcgtq_s64(vreinterpretq_s64_u64(vsubq_u64(packet, low)), span));
		vst1q_u8((uint8_t *)(segs + i),
			 vqtbx1q_u8(lkey, vreinterpretq_u8_u64(packet), swap));
	}
	if (vmaxvq_u32(vreinterpretq_u32_u64(outside)))
		return -1;
	return (int32_t)(vgetq_lane_u64(sums, 1) - count * MLXK_TX_ONE_SEGMENT);
}

#include "drivers/net/tx/burst.h"

uint16_t mlxk_tx_burst_neon(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return tx_burst(queue, packets, count);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* The Tx bursts' kernels for NEON. A vector holds one packet. */

#include <arm_neon.h>

#include "drivers/net/tx/txq.h"

#define TX_LANES 1
#include "drivers/net/tx/vector.h"

#define X 0xff /* In a lookup: zero, or the byte that is there. */

static __rte_always_inline struct tx_view
tx_gather(const struct rte_mbuf *first, const struct rte_mbuf *last __rte_unused, tx_vector key)
{
	const uint8x16_t pick = { 0, 1, 2, 3, 4, 5, 6, 7, 40, 41, 20, 21, X, X, X, X };
	const uint8x16_t data_off = { 0, 1, X, X, X, X, X, X, X, X, X, X, X, X, X, X };
	uint8x16x3_t mbuf = vld1q_u8_x3((const uint8_t *)first);

	return (struct tx_view){
		.buffers = (tx_vector)vqtbx3q_u8((uint8x16_t)key, mbuf, pick) +
			   (tx_vector)vqtbl1q_u8(mbuf.val[1], data_off),
		.flags = (tx_vector)mbuf.val[1],
	};
}

static __rte_always_inline tx_vector tx_segments(tx_vector buffers)
{
	const uint8x16_t swap = { X, X, 9, 8, 12, 13, 14, 15, 7, 6, 5, 4, 3, 2, 1, 0 };

	return (tx_vector)vqtbl1q_u8((uint8x16_t)buffers, swap);
}

#include "drivers/net/tx/schedule.h"

uint16_t mlxk_tx_burst_neon(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return tx_burst(queue, packets, count);
}

uint16_t mlxk_tx_burst_scheduled_neon(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return tx_burst_scheduled(queue, packets, count, mlxk_tx_burst_neon);
}

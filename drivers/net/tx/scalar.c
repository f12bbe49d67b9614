/* SPDX-License-Identifier: BSD-3-Clause */
/* The Tx bursts' kernels in plain C. The others are tested against these. */

#include "drivers/net/tx/txq.h"

#define TX_LANES 1
#include "drivers/net/tx/vector.h"

static __rte_always_inline struct tx_view
tx_gather(const struct rte_mbuf *first, const struct rte_mbuf *last __rte_unused, tx_vector key)
{
	return (struct tx_view){
		.buffers = { rte_pktmbuf_mtod(first, uintptr_t),
			     first->data_len | first->nb_segs * MLXK_TX_ONE_SEGMENT | key[1] },
		.flags = { 0, first->ol_flags },
	};
}

static __rte_always_inline tx_vector tx_segments(tx_vector buffers)
{
	uint64_t lkey = buffers[1] & ~(uint64_t)UINT32_MAX;

	return (tx_vector){ rte_cpu_to_be_32((uint16_t)buffers[1]) | lkey,
			    rte_cpu_to_be_64(buffers[0]) };
}

#include "drivers/net/tx/schedule.h"

uint16_t mlxk_tx_burst_scalar(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return tx_burst(queue, packets, count);
}

uint16_t mlxk_tx_burst_scheduled_scalar(void *queue, struct rte_mbuf **packets, uint16_t count)
{
	return tx_burst_scheduled(queue, packets, count, mlxk_tx_burst_scalar);
}

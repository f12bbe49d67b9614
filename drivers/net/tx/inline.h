/* SPDX-License-Identifier: BSD-3-Clause */
/* Copies short packets into a multi-packet WQE, which spares the adapter a PCIe read for each. */
#ifndef MLXK_NET_TX_INLINE_H
#define MLXK_NET_TX_INLINE_H

#include "drivers/net/tx/complete.h"
#include "drivers/net/tx/wqe.h"

static __rte_always_inline void mlxk_tx_copy_tagged(uint8_t *to, const uint8_t *from, size_t bytes,
						    uint16_t tci)
{
	const rte_be16_t tag[2] = { RTE_BE16(RTE_ETHER_TYPE_VLAN), rte_cpu_to_be_16(tci) };

	mlxk_tx_copy(to + sizeof(tag), from, bytes);
	memcpy(to, from, MLXK_TX_ADDRESSES_BYTES);
	memcpy(to + MLXK_TX_ADDRESSES_BYTES, tag, sizeof(tag));
}

static __rte_always_inline size_t mlxk_tx_inline_run(struct mlxk_txq *restrict txq,
						     const struct mlxk_tx_run *restrict run,
						     uint32_t tag)
{
	const uint32_t longest = txq->inline_packed;
	struct mlxk_tx_wqe *wqe = mlxk_tx_next_wqe(txq);
	struct mlxk_data_seg *seg = wqe->data, *next;
	const struct mlxk_data_seg *limit =
		seg - MLXK_TX_HEAD_SEGS +
		RTE_MIN((uint32_t)txq->max_segs, mlxk_tx_free_blocks(txq) * MLXK_SEGS_PER_BLOCK);
	struct rte_mbuf *copied[MLXK_TX_PACKETS_PER_WQE];
	size_t i, slots = 0;

	for (i = 0; i < run->count; i++, seg = next) {
		const uint8_t *from = (const void *)run->buffers[i].address;
		const size_t length = (uint16_t)run->buffers[i].shape;
		uint8_t *to = (uint8_t *)seg + sizeof(seg->byte_count);

		/* An external buffer may be a GPU's, which the CPU cannot read. */
		if (length + tag > longest || RTE_MBUF_HAS_EXTBUF(run->packets[i])) {
			if (tag || seg == limit)
				break;
			txq->packets[(txq->head + slots++) & txq->mask] = run->packets[i];
			*seg = run->segs[i];
			next = seg + 1;
			continue;
		}
		next = (void *)RTE_PTR_ALIGN_CEIL(to + length + tag, MLXK_SEG_BYTES);
		if (next > limit)
			break;
		copied[i - slots] = run->packets[i];
		seg->byte_count = rte_cpu_to_be_32(MLXK_DATA_INLINE | (length + tag));
		if (tag)
			mlxk_tx_copy_tagged(to, from, length, run->packets[i]->vlan_tci);
		else
			mlxk_tx_copy(to, from, length);
	}
	if (i) {
		mlxk_tx_fill_ethernet(wqe, run->checksums, run->metadata);
		mlxk_tx_commit(txq, wqe, MLXK_OPCODE_EMPW, MLXK_TX_HEAD_SEGS + (seg - wqe->data),
			       slots);
	}
	if (i > slots)
		mlxk_tx_free_copied(txq, copied, i - slots);
	return i;
}

/*
 * One WQE for the run's first packets, of which the longer ones keep their data segment. With a tag
 * they cannot, and end the WQE. Returns how many it took.
 */
static __rte_always_inline size_t mlxk_tx_post_inline(struct mlxk_txq *txq,
						      const struct mlxk_tx_run *run)
{
	return run->tag ? mlxk_tx_inline_run(txq, run, RTE_VLAN_HLEN) :
			  mlxk_tx_inline_run(txq, run, 0);
}

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* Puts WQEs on a send queue, and rings its doorbell. */
#ifndef MLXK_NET_TX_POST_H
#define MLXK_NET_TX_POST_H

#include "drivers/net/tx/txq.h"

struct mlxk_tx_wqe {
	struct mlxk_ctrl_seg ctrl;
	struct mlxk_eth_seg eth;
	struct mlxk_data_seg data[];
};

/* Any packet, to its own WQE or, where it can be, with its neighbours. Returns how many it took. */
uint16_t mlxk_tx_post_any(struct mlxk_txq *txq, struct rte_mbuf **packets, uint16_t count);

static __rte_always_inline uint32_t mlxk_tx_free_blocks(const struct mlxk_txq *txq)
{
	return txq->blocks_mask + 1u - (txq->blocks_head - txq->blocks_tail);
}

static __rte_always_inline uint32_t mlxk_tx_free_slots(const struct mlxk_txq *txq)
{
	return RTE_MAX((int32_t)(txq->capacity - (txq->head - txq->tail)), 0);
}

/* How many packets of one mbuf and at most one block each still fit. */
static __rte_always_inline uint32_t mlxk_tx_room(const struct mlxk_txq *txq)
{
	return RTE_MIN(mlxk_tx_free_slots(txq), mlxk_tx_free_blocks(txq));
}

/* Where the next WQE is built. It may run past the ring's end. */
static __rte_always_inline struct mlxk_tx_wqe *mlxk_tx_next_wqe(const struct mlxk_txq *txq)
{
	return (void *)(txq->blocks +
			(size_t)(txq->blocks_head & txq->blocks_mask) * MLXK_BLOCK_BYTES);
}

/* Finishes the WQE at mlxk_tx_next_wqe(), whose packets stand in the ring from `head` on. */
static __rte_always_inline void mlxk_tx_commit(struct mlxk_txq *txq, enum mlxk_wqe_opcode opcode,
					       uint32_t segs, uint32_t slots)
{
	uint32_t block = txq->blocks_head & txq->blocks_mask, size = txq->blocks_mask + 1u;
	uint32_t blocks = (segs + MLXK_SEGS_PER_BLOCK - 1) / MLXK_SEGS_PER_BLOCK;
	struct mlxk_tx_wqe *wqe = mlxk_tx_next_wqe(txq);

	/* After an error only the first WQE completes; one entry for each would overrun the CQ. */
	wqe->ctrl = (struct mlxk_ctrl_seg){
		.opmod_idx_opcode =
			rte_cpu_to_be_32((uint32_t)(uint16_t)txq->blocks_head << 8 | opcode),
		.qpn_ds = rte_cpu_to_be_32(txq->sqn_shifted | segs),
		.flags = MLXK_CTRL_CQE_ON_FIRST_ERROR,
	};
	if (unlikely(block + blocks > size))
		memcpy(txq->blocks, txq->blocks + (size_t)size * MLXK_BLOCK_BYTES,
		       (size_t)(block + segs / MLXK_SEGS_PER_BLOCK - size) * MLXK_BLOCK_BYTES +
			       (size_t)segs % MLXK_SEGS_PER_BLOCK * MLXK_SEG_BYTES);
	txq->notes[block] = (struct mlxk_tx_note){ txq->head, txq->head + slots };
	txq->head += slots;
	txq->blocks_head += blocks;
	txq->last = &wqe->ctrl;
}

static __rte_always_inline void mlxk_tx_signal(struct mlxk_txq *txq)
{
	txq->last->flags = MLXK_CTRL_CQE_ALWAYS;
	txq->signalled = txq->head;
	txq->blocks_signalled = txq->blocks_head;
}

/* Hands the adapter what has been committed, if anything has. */
static __rte_always_inline void mlxk_tx_ring(struct mlxk_txq *txq)
{
	if (unlikely(!txq->last))
		return;
	if (txq->head - txq->signalled >= MLXK_TX_SIGNAL_EVERY ||
	    txq->blocks_head - txq->blocks_signalled >= MLXK_TX_SIGNAL_EVERY)
		mlxk_tx_signal(txq);
	mlxk_doorbell_send(mlxk_send_registers[txq->port_id], txq->sq_record, txq->blocks_head,
			   txq->last);
	txq->last = NULL;
}

#endif

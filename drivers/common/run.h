/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Posts many WQEs at once, for a fast path that knows their sizes. It writes them whole from
 * mlxk_wqe_begin() on, sets the slot of each one's first block, and then says how far it got.
 */
#ifndef MLXK_COMMON_RUN_H
#define MLXK_COMMON_RUN_H

#include "common/offload/qp.h"

/* A struct mlxk_qp_slot, in a vector register. Its id has 32 bits. */
typedef uint32_t mlxk_slot_value __attribute__((vector_size(16), may_alias, aligned(8)));

_Static_assert(sizeof(struct mlxk_qp_slot) == 16 && offsetof(struct mlxk_qp_slot, posted) == 8,
	       "a slot is an id, then a count");

static __rte_always_inline mlxk_slot_value mlxk_slot_of(uint32_t id, uint32_t posted)
{
	return RTE_BYTE_ORDER == RTE_LITTLE_ENDIAN ? (mlxk_slot_value){ id, 0, posted } :
						     (mlxk_slot_value){ 0, id, posted };
}

/* Blocks before the ring's end. Only mlxk_qp_free_slots() says whether they are free. */
static __rte_always_inline uint32_t mlxk_qp_blocks_in_a_row(const struct mlxk_qp *qp)
{
	return qp->limit ? qp->mask + 1 - (qp->head & qp->mask) : 0;
}

static __rte_always_inline void mlxk_qp_posted_run(struct mlxk_qp *qp, uint32_t wqes,
						   uint32_t blocks, uint32_t last_wqe_blocks)
{
	qp->posted += wqes;
	qp->head += blocks;
	qp->newest = qp->head - last_wqe_blocks;
	qp->next += (size_t)blocks * MLXK_BLOCK_BYTES;
	if (unlikely((uintptr_t)qp->next > qp->limit))
		mlxk_offload_qp_wrap(qp);
}

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* A completion queue: a ring that the adapter fills, and the record of how far we have read. */
#ifndef MLXK_DEVX_CQ_H
#define MLXK_DEVX_CQ_H

#include <rte_atomic.h>
#include <rte_byteorder.h>

#include "common/devx/object.h"
#include "common/prm/cqe.h"

/* An entry fills a cache line, so that the adapter never has to read one in order to write it. */
#ifndef MLXK_CQE_BYTES
#define MLXK_CQE_BYTES (RTE_CACHE_LINE_SIZE == 128 ? 128 : 64)
#endif

struct mlxk_devx_cq_attr {
	unsigned int log_size;
	unsigned int entry_bytes; /* 64 or 128. */
	uint32_t uar_page;
	uint32_t vector;
	bool compress;
	enum mlxk_mini_cqe_format mini_format;
	struct mlxk_devx_ring_batch *batch; /* Or NULL. */
};

struct mlxk_devx_cq {
	struct mlxk_devx_object object;
	struct mlxk_cqe *first; /* In a 128-byte entry, the second half. */
	volatile struct mlxk_cq_record *record;
};

int mlxk_devx_cq_create(struct mlxk_device *dev, const struct mlxk_devx_cq_attr *attr,
			struct mlxk_devx_cq *cq);

/* The entry `slots` after `cqe`, in a ring of MLXK_CQE_BYTES entries. */
static __rte_always_inline struct mlxk_cqe *mlxk_cqe_after(struct mlxk_cqe *cqe, size_t slots)
{
	return cqe + slots * (MLXK_CQE_BYTES / sizeof(*cqe));
}

/*
 * The adapter writes this byte last. Read nothing else of an entry until it shows the entry to be
 * ours and rte_io_rmb() has followed: a wide load may pair a new owner with old fields.
 */
static __rte_always_inline uint8_t mlxk_cqe_op_own(const struct mlxk_cqe *cqe)
{
	return *(const volatile uint8_t *)&cqe->op_own;
}

/* `lap` is the parity of the consumer's trips round the ring. */
static __rte_always_inline bool mlxk_cqe_is_ours(uint8_t op_own, unsigned int lap)
{
	return (op_own & MLXK_CQE_OWNER) == lap &&
	       op_own >> MLXK_CQE_OPCODE_SHIFT != MLXK_CQE_INVALID;
}

/* Returns every entry below `consumer` to the adapter. */
static __rte_always_inline void mlxk_cq_release(volatile struct mlxk_cq_record *record,
						uint32_t consumer)
{
	rte_io_rmb(); /* Our reads of the entries, before the adapter may reuse them. */
	rte_io_wmb(); /* Our stores to them, likewise. */
	record->consumer = rte_cpu_to_be_32(consumer & MLXK_CQ_INDEX_MASK);
}

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Registered memory that operations borrow, and return in the same order. An MMO engine takes one
 * piece of input and one of output, so this is where scattered data is joined; its report goes
 * here too. It belongs to one thread at a time.
 */
#ifndef MLXK_COMMON_STAGE_H
#define MLXK_COMMON_STAGE_H

#include <mlxk/region.h>
#include <rte_byteorder.h>

struct mlxk_stage {
	uint8_t *memory;
	size_t size; /* A power of 2. */
	size_t head; /* These two run freely. */
	size_t tail;
	rte_be32_t key;
	struct mlxk_device *dev;
	struct mlxk_region *region;
};

struct mlxk_loan {
	uint8_t *memory;
	size_t end;
};

/* The memory is aligned to a page. A failure leaves the stage zeroed. */
int mlxk_stage_create(struct mlxk_device *dev, size_t bytes, struct mlxk_stage *stage);

/* Wipes it too. The adapter must be done with it. */
int mlxk_stage_destroy(struct mlxk_stage *stage);

/*
 * Loans stay aligned to any power of 2, up to a page, that divides all their sizes. -EAGAIN: not
 * until more is returned. A stage that is too small grows once it is empty, which changes its key
 * and may fail.
 */
int mlxk_stage_borrow(struct mlxk_stage *stage, size_t bytes, struct mlxk_loan *loan);

/* Returns the oldest loan. */
static inline void mlxk_stage_return(struct mlxk_stage *stage, const struct mlxk_loan *loan)
{
	stage->tail = loan->end;
}

#endif

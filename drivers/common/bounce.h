/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Bounce buffers: registered memory that operations take, and put back in the same order. An MMO
 * engine takes one piece of input and one of output, so this is where scattered data is joined; its
 * report goes here too. A pool belongs to one thread at a time.
 */
#ifndef MLXK_COMMON_BOUNCE_H
#define MLXK_COMMON_BOUNCE_H

#include <mlxk/region.h>
#include <rte_byteorder.h>

struct mlxk_bounce_pool {
	uint8_t *memory;
	size_t size; /* A power of 2. */
	size_t head; /* These two run freely. */
	size_t tail;
	rte_be32_t lkey;
	struct mlxk_device *dev;
	struct mlxk_region *region;
};

struct mlxk_bounce {
	uint8_t *memory; /* NULL if there is none. */
	size_t end;
};

/* The memory is aligned to a page. A failure leaves the pool empty. */
int mlxk_bounce_pool_create(struct mlxk_device *dev, size_t bytes, struct mlxk_bounce_pool *pool);

/* Wipes it too. The adapter must be done with it. */
int mlxk_bounce_pool_destroy(struct mlxk_bounce_pool *pool);

/*
 * Buffers stay aligned to any power of 2, up to a page, that divides all their sizes. An operation
 * that is posted again keeps the buffer that it has. -EAGAIN: not until more is put back. A pool
 * that is too small grows once all is back, which changes its lkey and may fail. So a pool may
 * start with only `dev` set, and register no memory until it is used.
 */
int mlxk_bounce_get(struct mlxk_bounce_pool *pool, size_t bytes, struct mlxk_bounce *bounce);

/* Puts back the oldest buffer, if the operation has one. */
static inline void mlxk_bounce_put(struct mlxk_bounce_pool *pool, struct mlxk_bounce *bounce)
{
	if (bounce->memory)
		pool->tail = bounce->end;
	bounce->memory = NULL;
}

#endif

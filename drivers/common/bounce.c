/* SPDX-License-Identifier: BSD-3-Clause */
/* Allocates bounce buffers, first in, first out. */

#include "drivers/common/bounce.h"

#include <errno.h>
#include <string.h>

#include <rte_bitops.h>
#include <rte_common.h>

#include "common/core/device.h"
#include "common/log.h"

#define MIN_GROWN_BYTES ((size_t)1 << 20)

int mlxk_bounce_pool_create(struct mlxk_device *dev, size_t bytes, struct mlxk_bounce_pool *pool)
{
	size_t size = rte_align64pow2(bytes);
	uint8_t *memory = mlxk_dev_alloc(dev, size);
	int err;

	*pool = (struct mlxk_bounce_pool){ .dev = dev };
	if (!memory)
		return MLXK_FAIL(-ENOMEM, dev->name, "no memory for %zu bytes of bounce buffers",
				 size);
	err = mlxk_region_register(dev, memory, size, MLXK_ACCESS_READ_WRITE, &pool->region);
	if (err) {
		mlxk_dev_free(dev, memory);
		return err;
	}
	pool->memory = memory;
	pool->size = size;
	pool->lkey = rte_cpu_to_be_32(mlxk_region_local_key(pool->region));
	return 0;
}

int mlxk_bounce_pool_destroy(struct mlxk_bounce_pool *pool)
{
	int err = mlxk_region_deregister(pool->region);

	if (err || !pool->memory)
		return err;
	explicit_bzero(pool->memory, pool->size);
	mlxk_dev_free(pool->dev, pool->memory);
	*pool = (struct mlxk_bounce_pool){ 0 };
	return 0;
}

static int grow(struct mlxk_bounce_pool *pool, size_t bytes)
{
	struct mlxk_bounce_pool larger;
	int err = mlxk_bounce_pool_create(pool->dev, RTE_MAX(bytes, MIN_GROWN_BYTES), &larger);

	if (!err)
		err = mlxk_bounce_pool_destroy(pool);
	if (err)
		mlxk_bounce_pool_destroy(&larger);
	else
		*pool = larger;
	return err;
}

int mlxk_bounce_get(struct mlxk_bounce_pool *pool, size_t bytes, struct mlxk_bounce *bounce)
{
	size_t start;

	if (bounce->memory || !bytes)
		return 0;
	if (pool->head == pool->tail) {
		int err = bytes > pool->size ? grow(pool, bytes) : 0;

		if (err)
			return err;
		pool->head = pool->tail = 0;
	}
	start = pool->head;
	/* A bounce buffer is one piece, so it skips what is left before the end. */
	if ((start & (pool->size - 1)) + bytes > pool->size)
		start = RTE_ALIGN_CEIL(start, pool->size);
	if (start + bytes - pool->tail > pool->size)
		return -EAGAIN;
	pool->head = start + bytes;
	*bounce = (struct mlxk_bounce){ pool->memory + (start & (pool->size - 1)), pool->head };
	return 0;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Lends out registered memory, first in, first out. */

#include "drivers/common/stage.h"

#include <errno.h>
#include <string.h>

#include <rte_bitops.h>
#include <rte_common.h>

#include "common/core/device.h"
#include "common/log.h"

int mlxk_stage_create(struct mlxk_device *dev, size_t bytes, struct mlxk_stage *stage)
{
	size_t size = rte_align64pow2(bytes);
	uint8_t *memory = mlxk_dev_alloc(dev, size);
	int err;

	*stage = (struct mlxk_stage){ 0 };
	if (!memory)
		return MLXK_FAIL(-ENOMEM, dev->name, "no memory to stage %zu bytes", size);
	err = mlxk_region_register(dev, memory, size, MLXK_ACCESS_READ_WRITE, &stage->region);
	if (err) {
		mlxk_dev_free(dev, memory);
		return err;
	}
	stage->memory = memory;
	stage->size = size;
	stage->key = rte_cpu_to_be_32(mlxk_region_local_key(stage->region));
	stage->dev = dev;
	return 0;
}

int mlxk_stage_destroy(struct mlxk_stage *stage)
{
	int err = mlxk_region_deregister(stage->region);

	if (err || !stage->memory)
		return err;
	explicit_bzero(stage->memory, stage->size);
	mlxk_dev_free(stage->dev, stage->memory);
	*stage = (struct mlxk_stage){ 0 };
	return 0;
}

static int grow(struct mlxk_stage *stage, size_t bytes)
{
	struct mlxk_stage larger;
	int err = mlxk_stage_create(stage->dev, bytes, &larger);

	if (!err)
		err = mlxk_stage_destroy(stage);
	if (err)
		mlxk_stage_destroy(&larger);
	else
		*stage = larger;
	return err;
}

int mlxk_stage_borrow(struct mlxk_stage *stage, size_t bytes, struct mlxk_loan *loan)
{
	size_t start;

	if (stage->head == stage->tail) {
		int err = bytes > stage->size ? grow(stage, bytes) : 0;

		if (err)
			return err;
		stage->head = stage->tail = 0;
	}
	start = stage->head;
	/* A loan is one piece, so it skips what is left before the end. */
	if ((start & (stage->size - 1)) + bytes > stage->size)
		start = RTE_ALIGN_CEIL(start, stage->size);
	if (start + bytes - stage->tail > stage->size)
		return -EAGAIN;
	stage->head = start + bytes;
	*loan = (struct mlxk_loan){ stage->memory + (start & (stage->size - 1)), stage->head };
	return 0;
}

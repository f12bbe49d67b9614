/* SPDX-License-Identifier: BSD-3-Clause */
/* Registers memory for DevX objects. */

#include "common/devx/umem.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_common.h>

#include "common/core/diagnosis.h"
#include "common/log.h"

struct mlxk_devx_ring_block {
	struct mlxk_devx_umem umem;
	uint64_t used;
	uint32_t rings;
};

int mlxk_devx_umem_register(struct mlxk_device *dev, void *start, uint64_t bytes,
			    unsigned int access, struct mlxk_devx_umem *umem)
{
	int err;

	*umem = (struct mlxk_devx_umem){ .dev = dev, .start = start, .bytes = bytes };
	if (!bytes || bytes > UINTPTR_MAX - (uintptr_t)start)
		return MLXK_FAIL(-EINVAL, dev->name,
				 "%" PRIu64 " bytes at %p are no range of memory", bytes, start);
	err = dev->glue->umem_register(dev->context, start, bytes, access, &umem->handle,
				       &umem->id);
	return err ? mlxk_dev_explain_pinning(dev->name, bytes, err) : 0;
}

static int create_block(struct mlxk_device *dev, uint64_t bytes, unsigned int access,
			struct mlxk_devx_ring_block **created)
{
	struct mlxk_devx_ring_block *block = calloc(1, sizeof(*block));
	void *memory = block ? mlxk_dev_alloc(dev, bytes) : NULL;
	int err = memory ? mlxk_devx_umem_register(dev, memory, bytes, access, &block->umem) :
			   MLXK_FAIL(-ENOMEM, dev->name,
				     "no memory for %" PRIu64
				     " bytes of rings; give EAL more, or ask for smaller queues",
				     bytes);

	if (err) {
		mlxk_dev_free(dev, memory);
		free(block);
		return err;
	}
	*created = block;
	return 0;
}

/*
 * A ring must start on a page of its umem, whose page size the kernel picks. It picks the CPU's if
 * the length is no multiple of a larger one (mlx5_ib's devx.c), so a block ends with a record.
 */
int mlxk_devx_umem_create_ring(struct mlxk_device *dev, uint64_t ring_bytes, unsigned int access,
			       struct mlxk_devx_ring_batch *batch, struct mlxk_devx_umem *umem,
			       uint64_t *record_offset)
{
	struct mlxk_devx_ring_batch alone = { .left = 1 };
	uint64_t offset = RTE_ALIGN_CEIL(RTE_MIN(ring_bytes, SIZE_MAX / 2), RTE_CACHE_LINE_SIZE);
	uint64_t bytes = offset + RTE_CACHE_LINE_SIZE;
	uint64_t stride = RTE_ALIGN_CEIL(bytes, (uint64_t)sysconf(_SC_PAGESIZE));
	struct mlxk_devx_ring_block *block;

	batch = batch ? batch : &alone;
	if (!batch->block || batch->block->used + bytes > batch->block->umem.bytes) {
		/* Blocks double, so that little is wasted if the later rings are smaller. */
		uint64_t others = RTE_MIN(batch->left - UINT64_C(1), batch->bytes / stride);
		int err = create_block(dev, others * stride + bytes, access, &batch->block);

		if (err)
			return err;
	}
	block = batch->block;
	*umem = block->umem;
	umem->block = block;
	umem->offset = block->used;
	umem->start = RTE_PTR_ADD(umem->start, umem->offset);
	umem->bytes = bytes;
	block->used += stride;
	block->rings++;
	batch->bytes += stride;
	batch->left--;
	*record_offset = offset;
	return 0;
}

int mlxk_devx_umem_destroy(struct mlxk_devx_umem *umem)
{
	struct mlxk_devx_ring_block *block = umem->block;

	if (umem->handle && (!block || block->rings == 1)) {
		int err = umem->dev->glue->umem_deregister(umem->handle);

		if (err && !mlxk_dev_has_gone(umem->dev))
			return MLXK_FAIL(err, umem->dev->name, "cannot release umem %#x (%s)",
					 umem->id, strerror(-err));
	}
	if (block && !--block->rings) {
		mlxk_dev_free(umem->dev, block->umem.start);
		free(block);
	}
	*umem = (struct mlxk_devx_umem){ 0 };
	return 0;
}

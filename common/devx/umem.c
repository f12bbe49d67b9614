/* SPDX-License-Identifier: BSD-3-Clause */
/* Registers memory for DevX objects. */

#include "common/devx/umem.h"

#include <errno.h>
#include <inttypes.h>

#include <rte_common.h>

#include "common/device/obstacle.h"
#include "common/log.h"
#include "common/memory/registry.h"

int mlxk_devx_umem_register(struct mlxk_device *dev, void *start, uint64_t bytes,
			    unsigned int access, struct mlxk_devx_umem *umem)
{
	int err;

	*umem = (struct mlxk_devx_umem){ .dev = dev, .start = start, .bytes = bytes };
	if (!bytes || bytes > UINTPTR_MAX - (uintptr_t)start)
		return MLXK_FAIL(-EINVAL, dev->name,
				 "%" PRIu64 " bytes at %p are no range of memory", bytes, start);
	do
		err = dev->glue->umem_register(dev->context, start, bytes, access, &umem->handle,
					       &umem->id);
	while (err == -ENOMEM && mlxk_mem_make_room(bytes));
	return err ? mlxk_dev_explain_pinning(dev->name, bytes, err) : 0;
}

int mlxk_devx_umem_create_ring(struct mlxk_device *dev, uint64_t ring_bytes, unsigned int access,
			       struct mlxk_devx_umem *umem, uint64_t *record_offset)
{
	uint64_t offset = RTE_ALIGN_CEIL(ring_bytes, RTE_CACHE_LINE_SIZE);
	uint64_t bytes = offset + RTE_CACHE_LINE_SIZE;
	void *memory = ring_bytes < SIZE_MAX / 2 ? mlxk_dev_alloc(dev, bytes) : NULL;
	int err;

	if (!memory)
		return MLXK_FAIL(-ENOMEM, dev->name,
				 "no memory for a ring of %" PRIu64
				 " bytes; give EAL more, or ask for smaller queues",
				 ring_bytes);
	err = mlxk_devx_umem_register(dev, memory, bytes, access, umem);
	if (err) {
		mlxk_dev_free(dev, memory);
		return err;
	}
	umem->owns_memory = true;
	*record_offset = offset;
	return 0;
}

int mlxk_devx_umem_destroy(struct mlxk_devx_umem *umem)
{
	int err;

	if (!umem->handle)
		return 0;
	err = umem->dev->glue->umem_deregister(umem->handle);
	if (err && !mlxk_dev_has_gone(umem->dev))
		return MLXK_FAIL(err, umem->dev->name, "cannot release umem %#x (%s)", umem->id,
				 strerror(-err));
	if (umem->owns_memory)
		mlxk_dev_free(umem->dev, umem->start);
	*umem = (struct mlxk_devx_umem){ 0 };
	return 0;
}

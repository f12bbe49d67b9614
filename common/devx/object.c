/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates, changes and destroys DevX objects, and registers the memory that they use. */

#include "common/devx/object.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_common.h>

#include "common/core/diagnosis.h"

/* The reply to a create or a modify. The new object's number ends its third word. */
#define REPLY_BYTES MLXK_SIZE(create_cq_out)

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
				 "invalid memory range: address %p, length %" PRIu64, start, bytes);
	err = dev->glue->mlx5->umem_register(dev->context, start, bytes, access, &umem->handle,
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
		int err = umem->dev->glue->mlx5->umem_deregister(umem->handle);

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

int mlxk_devx_create_with_reply(struct mlxk_device *dev, const void *in, size_t in_bytes, void *out,
				size_t out_bytes, struct mlxk_devx_object *object)
{
	int err = -E2BIG;

	memset(out, 0, out_bytes);
	if (in_bytes <= MLXK_CMD_MAX_BYTES)
		err = dev->glue->mlx5->devx_create(dev->context, in, in_bytes, out, out_bytes,
						   &object->handle);
	err = mlxk_dev_command_result(dev, in, out, err);
	if (err) {
		mlxk_devx_umem_destroy(&object->ring);
		return err;
	}
	object->dev = dev;
	if (MLXK_GET(cmd_in, in, opcode) == MLXK_CMD_ALLOC_FLOW_COUNTER)
		object->id = MLXK_GET(alloc_flow_counter_out, out, flow_counter_id);
	else
		object->id = MLXK_GET(create_cq_out, out, cqn);
	return 0;
}

int mlxk_devx_create(struct mlxk_device *dev, const void *in, size_t in_bytes,
		     struct mlxk_devx_object *object)
{
	uint8_t out[REPLY_BYTES];

	return mlxk_devx_create_with_reply(dev, in, in_bytes, out, sizeof(out), object);
}

int mlxk_devx_modify_verbs_qp(struct mlxk_device *dev, struct ibv_qp *qp, const void *in,
			      size_t in_bytes)
{
	uint8_t out[REPLY_BYTES] = { 0 };

	return mlxk_dev_command_result(
		dev, in, out, dev->glue->mlx5->devx_qp_modify(qp, in, in_bytes, out, sizeof(out)));
}

int mlxk_devx_modify(const struct mlxk_devx_object *object, const void *in, size_t in_bytes)
{
	struct mlxk_device *dev = object->dev;
	uint8_t out[REPLY_BYTES] = { 0 };

	return mlxk_dev_command_result(
		dev, in, out,
		dev->glue->mlx5->devx_modify(object->handle, in, in_bytes, out, sizeof(out)));
}

int mlxk_devx_query(const struct mlxk_devx_object *object, const void *in, size_t in_bytes,
		    void *out, size_t out_bytes)
{
	struct mlxk_device *dev = object->dev;

	memset(out, 0, out_bytes);
	return mlxk_dev_command_result(
		dev, in, out,
		dev->glue->mlx5->devx_query(object->handle, in, in_bytes, out, out_bytes));
}

int mlxk_devx_destroy(struct mlxk_devx_object *object)
{
	int err;

	if (object->handle) {
		err = object->dev->glue->mlx5->devx_destroy(object->handle);
		if (err && !mlxk_dev_has_gone(object->dev))
			return MLXK_FAIL(err, object->dev->name, "cannot destroy object %#x (%s)",
					 object->id, strerror(-err));
		object->handle = NULL;
	}
	err = object->ring.start ? mlxk_dev_await_reset(object->ring.dev) : 0;
	return err ? err : mlxk_devx_umem_destroy(&object->ring);
}

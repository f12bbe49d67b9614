/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * DevX objects, and the umems that hold their rings.
 *
 * Every kind of object is a struct mlxk_devx_object, and mlxk_devx_destroy() ends any of them. A
 * zeroed object does not exist, and a failed create leaves it so. Each failure is logged here.
 */
#ifndef MLXK_DEVX_OBJECT_H
#define MLXK_DEVX_OBJECT_H

#include "common/core/device.h"

/* Pages that the kernel has pinned, so that firmware commands can name them. */
struct mlxk_devx_umem {
	struct mlxk_device *dev;
	struct mlx5dv_devx_umem *handle;
	uint32_t id;
	void *start;
	uint64_t bytes;
	/* For a ring: the registration that it is a part of, and where. */
	struct mlxk_devx_ring_block *block;
	uint64_t offset;
};

/*
 * Rings that are made in a row share umems: with fork protection on, rdma-core reads
 * /proc/self/smaps for each umem, and each makes that file longer. A batch ends at a failure.
 */
struct mlxk_devx_ring_batch {
	uint32_t left; /* Rings yet to come. */
	uint64_t bytes; /* Of those so far. */
	struct mlxk_devx_ring_block *block;
};

struct mlxk_devx_object {
	struct mlxk_device *dev;
	struct mlx5dv_devx_obj *handle;
	uint32_t id;
	struct mlxk_devx_umem ring; /* A queue's own memory, which goes with it. */
};

/* Registers the caller's memory. `access` holds MLXK_GLUE_* rights. */
int mlxk_devx_umem_register(struct mlxk_device *dev, void *start, uint64_t bytes,
			    unsigned int access, struct mlxk_devx_umem *umem);

/*
 * Allocates and registers a zeroed ring, alone if `batch` is NULL. Its doorbell record follows, in
 * a cache line of its own, `*record_offset` bytes from the ring's start.
 */
int mlxk_devx_umem_create_ring(struct mlxk_device *dev, uint64_t ring_bytes, unsigned int access,
			       struct mlxk_devx_ring_batch *batch, struct mlxk_devx_umem *umem,
			       uint64_t *record_offset);

/* Does nothing to a zeroed umem. After a failure the memory stays. */
int mlxk_devx_umem_destroy(struct mlxk_devx_umem *umem);

/* If this fails, it also frees object->ring. */
int mlxk_devx_create(struct mlxk_device *dev, const void *in, size_t in_bytes,
		     struct mlxk_devx_object *object);
int mlxk_devx_create_with_reply(struct mlxk_device *dev, const void *in, size_t in_bytes, void *out,
				size_t out_bytes, struct mlxk_devx_object *object);
int mlxk_devx_modify_verbs_qp(struct mlxk_device *dev, struct ibv_qp *qp, const void *in,
			      size_t in_bytes);
int mlxk_devx_modify(const struct mlxk_devx_object *object, const void *in, size_t in_bytes);
int mlxk_devx_query(const struct mlxk_devx_object *object, const void *in, size_t in_bytes,
		    void *out, size_t out_bytes);

/* After a failure the object lives on, with its ring: the adapter may still write to it. */
int mlxk_devx_destroy(struct mlxk_devx_object *object);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* A umem: pages that the kernel has pinned, so that firmware commands can name them. */
#ifndef MLXK_DEVX_UMEM_H
#define MLXK_DEVX_UMEM_H

#include "common/core/device.h"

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
 * Rings that are made in a row, and so can share umems. With its protection against fork() on,
 * rdma-core reads /proc/self/smaps for each umem, and each makes that file longer. A batch ends at
 * its first failure.
 */
struct mlxk_devx_ring_batch {
	uint32_t left; /* Rings yet to come. */
	uint64_t bytes; /* Of those so far. */
	struct mlxk_devx_ring_block *block;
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

#endif

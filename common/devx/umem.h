/* SPDX-License-Identifier: BSD-3-Clause */
/* A umem: pages that the kernel has pinned, so that firmware commands can name them. */
#ifndef MLXK_DEVX_UMEM_H
#define MLXK_DEVX_UMEM_H

#include "common/device/device.h"

struct mlxk_devx_umem {
	struct mlxk_device *dev;
	struct mlx5dv_devx_umem *handle;
	uint32_t id;
	bool owns_memory;
	void *start;
	uint64_t bytes;
};

/* Registers the caller's memory. `access` holds MLXK_GLUE_* rights. */
int mlxk_devx_umem_register(struct mlxk_device *dev, void *start, uint64_t bytes,
			    unsigned int access, struct mlxk_devx_umem *umem);

/*
 * Allocates and registers a zeroed ring. The kernel picks a umem's page size, so a ring must lie
 * at offset 0. Its doorbell record follows, in a cache line of its own, at `*record_offset`.
 */
int mlxk_devx_umem_create_ring(struct mlxk_device *dev, uint64_t ring_bytes, unsigned int access,
			       struct mlxk_devx_umem *umem, uint64_t *record_offset);

/* Does nothing to a zeroed umem. After a failure the memory stays. */
int mlxk_devx_umem_destroy(struct mlxk_devx_umem *umem);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/**
 * @file
 * Registered memory, and the scatter entries that point into it.
 *
 * The adapter reaches only memory that is registered. A region pins its pages, which counts against
 * `ulimit -l`; deregister it before freeing them. Any thread may call these functions.
 */
#ifndef MLXK_REGION_H
#define MLXK_REGION_H

#include <mlxk/device.h>

MLXK_BEGIN_DECLS

struct mlxk_region;

enum mlxk_access {
	MLXK_ACCESS_READ_WRITE,
	/** Linux 6.1 still refuses a file that is mapped read-only and shared; map it privately. */
	MLXK_ACCESS_READ_ONLY,
};

/** One piece of a scatter list, laid out as struct ibv_sge. An empty piece is skipped. */
struct mlxk_sge {
	uint64_t address; /**< In a region, a virtual address; in an mkey, an offset. */
	uint32_t length;
	uint32_t key; /**< A region's lkey, or an mkey's value. */
};

/** @return 0, -EINVAL, -EFAULT (not mapped with that access), or -ENOMEM (`ulimit -l`). */
MLXK_CHECKED int mlxk_region_register(struct mlxk_device *device, void *start, size_t length,
				      enum mlxk_access access, struct mlxk_region **region);

/** No request in flight may use the region. */
int mlxk_region_deregister(struct mlxk_region *region);

/** The lkey, for scatter entries. */
uint32_t mlxk_region_local_key(const struct mlxk_region *region);

/** The rkey, for the far side of a read or write. */
uint32_t mlxk_region_remote_key(const struct mlxk_region *region);

/** A scatter entry for bytes of the region. */
static inline struct mlxk_sge mlxk_region_sge(const struct mlxk_region *region, const void *start,
					      uint32_t length)
{
	struct mlxk_sge sge = { (uintptr_t)start, length, mlxk_region_local_key(region) };

	return sge;
}

MLXK_END_DECLS

#endif

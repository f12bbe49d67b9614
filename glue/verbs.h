/* SPDX-License-Identifier: BSD-3-Clause */
/* What passes between the shared verbs (verbs.c) and a provider's file. */
#ifndef MLXK_GLUE_VERBS_H
#define MLXK_GLUE_VERBS_H

#include <errno.h>

#include <infiniband/verbs.h>

#include "glue/glue.h"

/* rdma-core fails in three ways: NULL and errno, -1 and errno, or a positive errno. */
static inline int glue_errno(void)
{
	int err = errno;

	return err > 0 ? -err : -EIO;
}

static inline int glue_pointer(const void *result)
{
	return result ? 0 : glue_errno();
}

static inline int glue_status(int result)
{
	if (result == -1)
		return glue_errno();
	return result > 0 ? -result : result;
}

/* Defines an entry that ends an object. */
#define GLUE_DESTROY(entry, type, call)           \
	static int entry(struct type *object)     \
	{                                         \
		return glue_status(call(object)); \
	}

/* Each provider defines these. The table is weak: mlx4 leaves it out, and its address is NULL. */
bool glue_is_supported(struct ibv_device *device);
int glue_cq_export(struct ibv_cq *cq, struct mlxk_glue_cq_ring *ring);
extern const struct mlxk_glue_mlx5 glue_mlx5 __attribute__((weak, visibility("hidden")));

#endif

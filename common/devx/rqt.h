/* SPDX-License-Identifier: BSD-3-Clause */
/* An RQT: the table of receive queues that a hash chooses from. */
#ifndef MLXK_DEVX_RQT_H
#define MLXK_DEVX_RQT_H

#include "common/devx/object.h"

#define MLXK_RQT_MAX_SIZE 512

/* Both sizes are powers of two. `max_size` bounds every later change. */
int mlxk_devx_rqt_create(struct mlxk_device *dev, const uint32_t *rqns, unsigned int size,
			 unsigned int max_size, struct mlxk_devx_object *rqt);
int mlxk_devx_rqt_modify(const struct mlxk_devx_object *rqt, const uint32_t *rqns,
			 unsigned int size);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Takes steering objects apart. One that the adapter will not give up is kept for another try,
 * with all that is thrown away after it, since that may be what it uses. So undoing never fails.
 */
#ifndef MLXK_NET_FLOW_TRASH_H
#define MLXK_NET_FLOW_TRASH_H

#include <sys/queue.h>

#include "common/devx/object.h"

struct mlxk_trash {
	struct mlxk_device *dev;
	STAILQ_HEAD(, mlxk_litter) litter;
};

/* It passes over an object that does not exist, and leaves it zeroed. */
void mlxk_trash_object(struct mlxk_trash *trash, struct mlxk_devx_object *object);
void mlxk_trash_flow(struct mlxk_trash *trash, struct ibv_flow *flow);
void mlxk_trash_matcher(struct mlxk_trash *trash, struct mlx5dv_flow_matcher *matcher);

/* Tries again. It fails if anything is left. */
int mlxk_trash_empty(struct mlxk_trash *trash);

/* Leaves the rest to the kernel, which destroys it when the device is closed. */
void mlxk_trash_abandon(struct mlxk_trash *trash);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* The glue's calls into libmlx4. A ConnectX-3 serves only <mlxk/direct_cq.h>. */

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <infiniband/mlx4dv.h>

#include "glue/verbs.h"

/* libmlx4 does not tell whether a device is its own, and a verbs name can be changed. */
bool glue_is_supported(struct ibv_device *device)
{
	char link[PATH_MAX], driver[PATH_MAX] = "";

	snprintf(link, sizeof(link), "%s/device/driver", device->ibdev_path);
	return readlink(link, driver, sizeof(driver) - 1) > 0 &&
	       strcmp(basename(driver), "mlx4_core") == 0;
}

int glue_cq_export(struct ibv_cq *cq, struct mlxk_glue_cq_ring *ring)
{
	struct mlx4dv_cq exported = { .comp_mask = MLX4DV_CQ_MASK_UAR };
	struct mlx4dv_obj object = { .cq = { .in = cq, .out = &exported } };
	int err = glue_status(mlx4dv_init_obj(&object, MLX4DV_OBJ_CQ));

	*ring = (struct mlxk_glue_cq_ring){
		.entries = exported.buf.buf,
		.count = exported.cqe_cnt,
		.entry_bytes = exported.cqe_size,
		.number = exported.cqn,
		.arm_sequence = exported.arm_sn,
		.record = exported.set_ci_db,
		.uar = exported.comp_mask & MLX4DV_CQ_MASK_UAR ? exported.cq_uar : NULL,
	};
	return err;
}

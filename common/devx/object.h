/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Firmware commands, and the objects that they create.
 *
 * Every kind of object is a struct mlxk_devx_object, and mlxk_devx_destroy() ends any of them. A
 * zeroed object does not exist, and a failed create leaves it so. Each failure is logged here.
 */
#ifndef MLXK_DEVX_OBJECT_H
#define MLXK_DEVX_OBJECT_H

#include "common/core/device.h"
#include "common/devx/umem.h"
#include "common/prm/command.h"

struct mlxk_devx_object {
	struct mlxk_device *dev;
	struct mlx5dv_devx_obj *handle;
	uint32_t id;
	struct mlxk_devx_umem ring; /* A queue's own memory, which goes with it. */
};

/* Declares `name` as an empty command. */
#define MLXK_COMMAND_IN(name, layout, command)                            \
	uint8_t name[MLXK_SIZE(layout##_in)] = { MLXK_CMD_##command >> 8, \
						 MLXK_CMD_##command & 0xff }

/* Runs a command that names no object. */
int mlxk_devx_command(struct mlxk_device *dev, const void *in, size_t in_bytes, void *out,
		      size_t out_bytes);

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

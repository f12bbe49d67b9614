/* SPDX-License-Identifier: BSD-3-Clause */
/* The glue's calls into libmlx4, and the table of libmlxk_glue_mlx4. */

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <infiniband/mlx4dv.h>

#include "glue/verbs.h"

/* libmlx4 does not tell whether a device is its own, and a verbs name can be changed. */
static void device_describe(struct ibv_device *device, struct mlxk_glue_device *info)
{
	char link[PATH_MAX], driver[PATH_MAX] = "";

	snprintf(link, sizeof(link), "%s/device/driver", device->ibdev_path);
	glue_describe(device,
		      readlink(link, driver, sizeof(driver) - 1) > 0 &&
			      strcmp(basename(driver), "mlx4_core") == 0,
		      info);
}

static int open_device(struct ibv_device *device, struct ibv_context **context)
{
	*context = ibv_open_device(device);
	return glue_pointer(*context);
}

static int set_allocator(struct ibv_context *context, const struct mlxk_glue_allocator *allocator)
{
	struct mlx4dv_ctx_allocators calls = {
		.alloc = allocator->alloc,
		.free = allocator->free,
		.data = allocator->context,
	};

	return glue_status(
		mlx4dv_set_context_attr(context, MLX4DV_SET_CTX_ATTR_BUF_ALLOCATORS, &calls));
}

static int cq_create(struct ibv_context *context, const struct mlxk_glue_cq_attr *attr,
		     struct ibv_cq **cq)
{
	/* The kernel sets one size of entry for the whole adapter. */
	if (attr->entry_bytes)
		return -ENOTSUP;
	*cq = ibv_create_cq(context, (int)attr->entries, attr->user, attr->channel,
			    (int)attr->vector);
	return glue_pointer(*cq);
}

static int cq_export(struct ibv_cq *cq, struct mlxk_glue_cq_ring *ring)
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

/* A ConnectX-3 has no DevX, no matchers and no UMR. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define LACKS(entry, ...)             \
	static int entry(__VA_ARGS__) \
	{                             \
		return -ENOTSUP;      \
	}
#define COMMAND const void *in, size_t in_bytes, void *out, size_t out_bytes

/* clang-format off */
LACKS(pd_number, struct ibv_pd *pd, uint32_t *pdn)
LACKS(matcher_create, struct ibv_context *context, uint16_t priority, uint8_t criteria,
      const void *mask, size_t bytes, struct mlx5dv_flow_matcher **matcher)
LACKS(matcher_destroy, struct mlx5dv_flow_matcher *matcher)
LACKS(flow_create, struct mlx5dv_flow_matcher *matcher, const void *value, size_t bytes,
      const struct mlxk_glue_actions *actions, struct ibv_flow **flow)
LACKS(uar_alloc, struct ibv_context *context, bool write_combining, struct mlxk_glue_uar *uar)
LACKS(umem_register, struct ibv_context *context, void *start, size_t bytes, unsigned int access,
      struct mlx5dv_devx_umem **umem, uint32_t *id)
LACKS(umem_deregister, struct mlx5dv_devx_umem *umem)
LACKS(eq_number, struct ibv_context *context, uint32_t vector, uint32_t *eqn)
LACKS(devx_command, struct ibv_context *context, COMMAND)
LACKS(devx_create, struct ibv_context *context, COMMAND, struct mlx5dv_devx_obj **object)
LACKS(devx_modify, struct mlx5dv_devx_obj *object, COMMAND)
LACKS(devx_query, struct mlx5dv_devx_obj *object, COMMAND)
LACKS(devx_destroy, struct mlx5dv_devx_obj *object)
LACKS(devx_channel_create, struct ibv_context *context, struct mlx5dv_devx_event_channel **channel,
      int *fd)
LACKS(devx_subscribe, struct mlx5dv_devx_event_channel *channel, struct mlx5dv_devx_obj *object,
      uint16_t event, uint64_t cookie)
LACKS(devx_event_get, struct mlx5dv_devx_event_channel *channel, uint64_t *cookie)
LACKS(qp_create, struct ibv_pd *pd, const struct mlxk_glue_qp_attr *attr, struct ibv_qp **qp)
LACKS(qp_export, struct ibv_qp *qp, struct mlxk_glue_qp_ring *ring)
LACKS(devx_qp_modify, struct ibv_qp *qp, COMMAND)
LACKS(query_vport, struct ibv_context *context, uint32_t port, bool *has_vport)

/* These two free what cannot have been made. */
static void uar_free(struct mlx5dv_devx_uar *uar) {}
static void devx_channel_destroy(struct mlx5dv_devx_event_channel *channel) {}
/* clang-format on */

#include "glue/table.h"

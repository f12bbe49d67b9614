/* SPDX-License-Identifier: BSD-3-Clause */
/* The table of shared verbs: the glue's calls into libibverbs. */

#include "glue/verbs.h"

#include <stdio.h>

_Static_assert(MLXK_GLUE_LOCAL_WRITE == IBV_ACCESS_LOCAL_WRITE &&
		       MLXK_GLUE_REMOTE_WRITE == IBV_ACCESS_REMOTE_WRITE &&
		       MLXK_GLUE_REMOTE_READ == IBV_ACCESS_REMOTE_READ &&
		       MLXK_GLUE_RELAXED_ORDERING == IBV_ACCESS_RELAXED_ORDERING,
	       "access rights are passed on as they are");

static int fork_init(void)
{
	/* A recent kernel copies pinned pages at fork by itself. */
	if (ibv_is_fork_initialized() != IBV_FORK_DISABLED)
		return 0;
	return glue_status(ibv_fork_init());
}

static int device_list(struct ibv_device ***list)
{
	*list = ibv_get_device_list(NULL);
	return glue_pointer(*list);
}

static void device_describe(struct ibv_device *device, struct mlxk_glue_device *info)
{
	*info = (struct mlxk_glue_device){
		.name = ibv_get_device_name(device),
		.sysfs_path = device->ibdev_path,
		.node_name = device->dev_name,
		.supported = glue_is_supported(device),
	};
}

static void context_describe(struct ibv_context *context, struct mlxk_glue_context *info)
{
	*info = (struct mlxk_glue_context){
		.device = context->device,
		.command_fd = context->cmd_fd,
		.async_fd = context->async_fd,
		.vectors = context->num_comp_vectors,
	};
}

static int query_device(struct ibv_context *context, struct mlxk_glue_device_attr *attr)
{
	struct ibv_device_attr got;
	int err = glue_status(ibv_query_device(context, &got));

	if (err)
		return err;
	*attr = (struct mlxk_glue_device_attr){
		.ports = got.phys_port_cnt,
		.max_cqe = got.max_cqe,
	};
	snprintf(attr->firmware, sizeof(attr->firmware), "%s", got.fw_ver);
	return 0;
}

static int read_clock(struct ibv_context *context, uint64_t *ticks)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };
	int err = glue_status(ibv_query_rt_values_ex(context, &values));

	/* The providers return the whole count of ticks as the nanoseconds. */
	if (!err)
		*ticks = values.raw_clock.tv_nsec;
	return err;
}

static int async_event_get(struct ibv_context *context, bool *is_fatal)
{
	struct ibv_async_event got;
	int err = glue_status(ibv_get_async_event(context, &got));

	if (err)
		return err;
	*is_fatal = got.event_type == IBV_EVENT_DEVICE_FATAL;
	ibv_ack_async_event(&got);
	return 0;
}

static int pd_alloc(struct ibv_context *context, struct ibv_pd **pd)
{
	*pd = ibv_alloc_pd(context);
	return glue_pointer(*pd);
}

static int mr_register(struct ibv_pd *pd, void *start, size_t bytes, unsigned int access,
		       struct mlxk_glue_mr *mr)
{
	struct ibv_mr *got = ibv_reg_mr(pd, start, bytes, access);

	if (!got)
		return glue_errno();
	*mr = (struct mlxk_glue_mr){ .handle = got, .lkey = got->lkey, .rkey = got->rkey };
	return 0;
}

static int channel_create(struct ibv_context *context, struct ibv_comp_channel **channel, int *fd)
{
	*channel = ibv_create_comp_channel(context);
	if (!*channel)
		return glue_errno();
	*fd = (*channel)->fd;
	return 0;
}

static int cq_event_get(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **user)
{
	errno = 0; /* A short read fails without setting it. */
	return glue_status(ibv_get_cq_event(channel, cq, user));
}

static struct ibv_context *pd_context(struct ibv_pd *pd)
{
	return pd->context;
}

static struct ibv_device *cq_device(struct ibv_cq *cq)
{
	return cq->context->device;
}

GLUE_DESTROY(close_context, ibv_context, ibv_close_device)
GLUE_DESTROY(pd_free, ibv_pd, ibv_dealloc_pd)
GLUE_DESTROY(mr_deregister, ibv_mr, ibv_dereg_mr)
GLUE_DESTROY(channel_destroy, ibv_comp_channel, ibv_destroy_comp_channel)
GLUE_DESTROY(cq_destroy, ibv_cq, ibv_destroy_cq)
GLUE_DESTROY(qp_destroy, ibv_qp, ibv_destroy_qp)
GLUE_DESTROY(flow_destroy, ibv_flow, ibv_destroy_flow)

const struct mlxk_glue mlxk_glue_table = {
	.abi = MLXK_GLUE_ABI,
	.size = sizeof(struct mlxk_glue),
	.mlx5 = &glue_mlx5,
	.fork_init = fork_init,
	.device_list = device_list,
	.device_list_free = ibv_free_device_list,
	.device_describe = device_describe,
	.close = close_context,
	.context_describe = context_describe,
	.query_device = query_device,
	.read_clock = read_clock,
	.async_event_get = async_event_get,
	.pd_alloc = pd_alloc,
	.pd_free = pd_free,
	.pd_context = pd_context,
	.mr_register = mr_register,
	.mr_deregister = mr_deregister,
	.channel_create = channel_create,
	.channel_destroy = channel_destroy,
	.cq_event_get = cq_event_get,
	.cq_events_ack = ibv_ack_cq_events,
	.cq_device = cq_device,
	.cq_export = glue_cq_export,
	.cq_destroy = cq_destroy,
	.qp_destroy = qp_destroy,
	.flow_destroy = flow_destroy,
};

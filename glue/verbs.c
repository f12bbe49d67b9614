/* SPDX-License-Identifier: BSD-3-Clause */
/* The glue's calls into libibverbs. */

#include "glue/verbs.h"

#include <stdio.h>

_Static_assert(MLXK_GLUE_LOCAL_WRITE == IBV_ACCESS_LOCAL_WRITE &&
		       MLXK_GLUE_REMOTE_WRITE == IBV_ACCESS_REMOTE_WRITE &&
		       MLXK_GLUE_REMOTE_READ == IBV_ACCESS_REMOTE_READ &&
		       MLXK_GLUE_RELAXED_ORDERING == IBV_ACCESS_RELAXED_ORDERING,
	       "access rights are passed on as they are");

int glue_fork_init(void)
{
	/* A recent kernel copies pinned pages at fork by itself. */
	if (ibv_is_fork_initialized() != IBV_FORK_DISABLED)
		return 0;
	return glue_status(ibv_fork_init());
}

int glue_device_list(struct ibv_device ***list)
{
	*list = ibv_get_device_list(NULL);
	return glue_pointer(*list);
}

void glue_describe(struct ibv_device *device, bool supported, struct mlxk_glue_device *info)
{
	*info = (struct mlxk_glue_device){
		.name = ibv_get_device_name(device),
		.sysfs_path = device->ibdev_path,
		.node_name = device->dev_name,
		.supported = supported,
	};
}

int glue_close(struct ibv_context *context)
{
	return glue_status(ibv_close_device(context));
}

void glue_context_describe(struct ibv_context *context, struct mlxk_glue_context *info)
{
	*info = (struct mlxk_glue_context){
		.device = context->device,
		.command_fd = context->cmd_fd,
		.async_fd = context->async_fd,
		.vectors = context->num_comp_vectors,
	};
}

int glue_query_device(struct ibv_context *context, struct mlxk_glue_device_attr *attr)
{
	struct ibv_device_attr got;
	int err = glue_status(ibv_query_device(context, &got));

	if (err)
		return err;
	*attr = (struct mlxk_glue_device_attr){
		.vendor_id = got.vendor_id,
		.part_id = got.vendor_part_id,
		.ports = got.phys_port_cnt,
		.max_qp_wr = got.max_qp_wr,
		.max_sge = got.max_sge,
		.max_cqe = got.max_cqe,
	};
	snprintf(attr->firmware, sizeof(attr->firmware), "%s", got.fw_ver);
	return 0;
}

int glue_query_port(struct ibv_context *context, uint8_t port, struct mlxk_glue_port_attr *attr)
{
	struct ibv_port_attr got;
	int err = glue_status(ibv_query_port(context, port, &got));

	if (err)
		return err;
	attr->ethernet = got.link_layer == IBV_LINK_LAYER_ETHERNET;
	attr->active = got.state == IBV_PORT_ACTIVE;
	return 0;
}

int glue_read_clock(struct ibv_context *context, uint64_t *ticks)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };
	int err = glue_status(ibv_query_rt_values_ex(context, &values));

	/* The providers return the whole count of ticks as the nanoseconds. */
	if (!err)
		*ticks = values.raw_clock.tv_nsec;
	return err;
}

int glue_async_event_get(struct ibv_context *context, enum mlxk_glue_event *event)
{
	struct ibv_async_event got;
	int err = glue_status(ibv_get_async_event(context, &got));

	if (err)
		return err;
	switch (got.event_type) {
	case IBV_EVENT_DEVICE_FATAL:
		*event = MLXK_GLUE_EVENT_FATAL;
		break;
	case IBV_EVENT_PORT_ACTIVE:
		*event = MLXK_GLUE_EVENT_PORT_UP;
		break;
	case IBV_EVENT_PORT_ERR:
		*event = MLXK_GLUE_EVENT_PORT_DOWN;
		break;
	default:
		*event = MLXK_GLUE_EVENT_OTHER;
	}
	ibv_ack_async_event(&got);
	return 0;
}

int glue_pd_alloc(struct ibv_context *context, struct ibv_pd **pd)
{
	*pd = ibv_alloc_pd(context);
	return glue_pointer(*pd);
}

int glue_pd_free(struct ibv_pd *pd)
{
	return glue_status(ibv_dealloc_pd(pd));
}

int glue_mr_register(struct ibv_pd *pd, void *start, size_t bytes, unsigned int access,
		     struct mlxk_glue_mr *mr)
{
	struct ibv_mr *got = ibv_reg_mr(pd, start, bytes, access);

	if (!got)
		return glue_errno();
	*mr = (struct mlxk_glue_mr){ .handle = got, .lkey = got->lkey, .rkey = got->rkey };
	return 0;
}

int glue_mr_deregister(struct ibv_mr *mr)
{
	return glue_status(ibv_dereg_mr(mr));
}

int glue_channel_create(struct ibv_context *context, struct ibv_comp_channel **channel, int *fd)
{
	*channel = ibv_create_comp_channel(context);
	if (!*channel)
		return glue_errno();
	*fd = (*channel)->fd;
	return 0;
}

int glue_channel_destroy(struct ibv_comp_channel *channel)
{
	return glue_status(ibv_destroy_comp_channel(channel));
}

int glue_cq_event_get(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **user)
{
	errno = 0; /* A short read fails without setting it. */
	return glue_status(ibv_get_cq_event(channel, cq, user));
}

int glue_flow_destroy(struct ibv_flow *flow)
{
	return glue_status(ibv_destroy_flow(flow));
}

struct ibv_context *glue_pd_context(struct ibv_pd *pd)
{
	return pd->context;
}

struct ibv_device *glue_cq_device(struct ibv_cq *cq)
{
	return cq->context->device;
}

int glue_cq_destroy(struct ibv_cq *cq)
{
	return glue_status(ibv_destroy_cq(cq));
}

int glue_qp_destroy(struct ibv_qp *qp)
{
	return glue_status(ibv_destroy_qp(qp));
}

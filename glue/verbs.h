/* SPDX-License-Identifier: BSD-3-Clause */
/* The glue's entries that are the same for every provider. */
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

void glue_describe(struct ibv_device *device, bool supported, struct mlxk_glue_device *info);

int glue_fork_init(void);
int glue_device_list(struct ibv_device ***list);
int glue_close(struct ibv_context *context);
void glue_context_describe(struct ibv_context *context, struct mlxk_glue_context *info);
int glue_query_device(struct ibv_context *context, struct mlxk_glue_device_attr *attr);
int glue_query_port(struct ibv_context *context, uint8_t port, struct mlxk_glue_port_attr *attr);
int glue_read_clock(struct ibv_context *context, uint64_t *ticks);
int glue_async_event_get(struct ibv_context *context, enum mlxk_glue_event *event);
int glue_pd_alloc(struct ibv_context *context, struct ibv_pd **pd);
int glue_pd_free(struct ibv_pd *pd);
int glue_mr_register(struct ibv_pd *pd, void *start, size_t bytes, unsigned int access,
		     struct mlxk_glue_mr *mr);
int glue_mr_deregister(struct ibv_mr *mr);
int glue_channel_create(struct ibv_context *context, struct ibv_comp_channel **channel, int *fd);
int glue_channel_destroy(struct ibv_comp_channel *channel);
int glue_cq_event_get(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **user);
int glue_flow_destroy(struct ibv_flow *flow);
struct ibv_context *glue_pd_context(struct ibv_pd *pd);
struct ibv_device *glue_cq_device(struct ibv_cq *cq);
int glue_cq_destroy(struct ibv_cq *cq);
int glue_qp_destroy(struct ibv_qp *qp);

#endif

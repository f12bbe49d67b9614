/* SPDX-License-Identifier: BSD-3-Clause */
/* The table itself. Each provider's file ends by including it, so none can leave an entry out. */
#ifndef MLXK_GLUE_TABLE_H
#define MLXK_GLUE_TABLE_H

#include "glue/verbs.h"

const struct mlxk_glue mlxk_glue_table = {
	.abi = MLXK_GLUE_ABI,
	.size = sizeof(struct mlxk_glue),
	.fork_init = glue_fork_init,
	.device_list = glue_device_list,
	.device_list_free = ibv_free_device_list,
	.close = glue_close,
	.context_describe = glue_context_describe,
	.query_device = glue_query_device,
	.query_port = glue_query_port,
	.read_clock = glue_read_clock,
	.async_event_get = glue_async_event_get,
	.pd_alloc = glue_pd_alloc,
	.pd_free = glue_pd_free,
	.mr_register = glue_mr_register,
	.mr_deregister = glue_mr_deregister,
	.channel_create = glue_channel_create,
	.channel_destroy = glue_channel_destroy,
	.cq_event_get = glue_cq_event_get,
	.cq_events_ack = ibv_ack_cq_events,
	.flow_destroy = glue_flow_destroy,
	.pd_context = glue_pd_context,
	.cq_device = glue_cq_device,
	.cq_destroy = glue_cq_destroy,
	.qp_destroy = glue_qp_destroy,

	/* The provider's own. */
	.device_describe = device_describe,
	.open = open_device,
	.set_allocator = set_allocator,
	.pd_number = pd_number,
	.matcher_create = matcher_create,
	.matcher_destroy = matcher_destroy,
	.flow_create = flow_create,
	.uar_alloc = uar_alloc,
	.uar_free = uar_free,
	.umem_register = umem_register,
	.umem_deregister = umem_deregister,
	.eq_number = eq_number,
	.devx_command = devx_command,
	.devx_create = devx_create,
	.devx_modify = devx_modify,
	.devx_query = devx_query,
	.devx_destroy = devx_destroy,
	.devx_channel_create = devx_channel_create,
	.devx_channel_destroy = devx_channel_destroy,
	.devx_subscribe = devx_subscribe,
	.devx_event_get = devx_event_get,
	.cq_create = cq_create,
	.cq_export = cq_export,
	.qp_create = qp_create,
	.qp_export = qp_export,
	.devx_qp_modify = devx_qp_modify,
	.query_vport = query_vport,
};

#endif

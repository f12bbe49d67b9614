/* SPDX-License-Identifier: BSD-3-Clause */
/* Entries of the adapter's table of rate limits (Linux: hw/mlx5/qos.c). */
#include "common/prm/command.h"
#include "sim/device/object.h"
#include "sim/kernel/uverbs.h"

#define CONTEXT_BYTES MLXK_SIZE(set_pp_rate_limit_context)

static const struct sim_handle_type rate_type = { .name = "rate limit" };

static int alloc_rate(struct sim_call *call)
{
	uint64_t flags = sim_number(call, MLX5_IB_ATTR_PP_OBJ_ALLOC_FLAGS);
	uint8_t context[CONTEXT_BYTES] = { 0 };
	struct sim_handle *handle;
	struct sim_object *rate;
	uint16_t index;
	int err;

	if (!sim_run()->model.packet_pacing)
		return -EPROTONOSUPPORT;
	err = sim_need_devx(call);
	if (err)
		return err;
	if (flags & ~(uint64_t)MLX5_IB_UAPI_PP_ALLOC_FLAGS_DEDICATED_INDEX)
		return sim_refuse(call, EINVAL, "flags %#lx are unknown", flags);
	sim_read(call, MLX5_IB_ATTR_PP_OBJ_ALLOC_CTX, context, sizeof(context));
	/* Only a dedicated entry is the context's own. */
	err = sim_adapter_add_rate(call->context->adapter,
				   flags ? call->context->uid : SIM_SHARED_UID, context, flags,
				   &rate);
	if (err)
		return err;
	handle = sim_handle_add(call->context, &rate_type, rate, 0);
	if (!handle)
		return -ENOMEM;
	index = sim_object_id(rate);
	sim_write(call, MLX5_IB_ATTR_PP_OBJ_ALLOC_INDEX, &index, sizeof(index));
	sim_give(call, MLX5_IB_ATTR_PP_OBJ_ALLOC_HANDLE, handle->number);
	return 0;
}

/* clang-format off */
const struct sim_method sim_pacing_methods[] = {
	{ "PP_ALLOC", MLX5_IB_OBJECT_PP, MLX5_IB_METHOD_PP_OBJ_ALLOC, alloc_rate,
	  { SIM_NEW(MLX5_IB_ATTR_PP_OBJ_ALLOC_HANDLE),
	    SIM_IN(MLX5_IB_ATTR_PP_OBJ_ALLOC_CTX, 1, CONTEXT_BYTES),
	    SIM_FLAGS(MLX5_IB_ATTR_PP_OBJ_ALLOC_FLAGS),
	    SIM_OUT(MLX5_IB_ATTR_PP_OBJ_ALLOC_INDEX, 2) } },
	{ "PP_DESTROY", MLX5_IB_OBJECT_PP, MLX5_IB_METHOD_PP_OBJ_DESTROY, sim_handle_destroy,
	  { SIM_HANDLE(MLX5_IB_ATTR_PP_OBJ_DESTROY_HANDLE, rate_type) } },
	{ 0 },
};
/* clang-format on */

/* SPDX-License-Identifier: BSD-3-Clause */
/* UARs: each is a page of the command file, which the process writes and the device reads. */
#include <string.h>
#include <unistd.h>

#include "sim/kernel/uverbs.h"

static void release_uar(struct sim_context *context, struct sim_handle *handle)
{
	context->uar_used[*(unsigned int *)handle->data] = false;
}

static const struct sim_handle_type uar_type = { .name = "UAR", .release = release_uar };

static int alloc_uar(struct sim_call *call)
{
	uint64_t type = sim_number(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE);
	struct sim_context *context = call->context;
	uint32_t length = getpagesize(), page_id;
	struct sim_handle *handle;
	struct sim_object *uar;
	unsigned int index = 0;
	uint64_t offset;
	int err;

	if (type != MLX5_IB_UAPI_UAR_ALLOC_TYPE_BF && type != MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC)
		return sim_refuse(call, EOPNOTSUPP, "type %lu is unknown", type);
	if (type == MLX5_IB_UAPI_UAR_ALLOC_TYPE_BF && !sim_run()->model.blueflame)
		return -EOPNOTSUPP;
	while (index < SIM_MAX_UARS && context->uar_used[index])
		index++;
	if (index == SIM_MAX_UARS)
		return sim_refuse(call, ENOMEM, "a context has at most %d UARs", SIM_MAX_UARS);
	offset = (uint64_t)(SIM_FIRST_UAR_PAGE + index) * length;
	memset(context->pages + offset, 0, length);
	err = sim_adapter_alloc_uar(context->adapter, context->uid, context->pages + offset, &uar);
	if (err)
		return err;
	handle = sim_handle_add(context, &uar_type, uar, sizeof(index));
	if (!handle)
		return -ENOMEM;
	*(unsigned int *)handle->data = index;
	context->uar_used[index] = true;
	page_id = sim_object_id(uar);
	sim_write(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET, &offset, sizeof(offset));
	sim_write(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH, &length, sizeof(length));
	sim_write(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, &page_id, sizeof(page_id));
	sim_give(call, MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE, handle->number);
	return 0;
}

/* clang-format off */
const struct sim_method sim_uar_methods[] = {
	{ "UAR_ALLOC", MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_ALLOC, alloc_uar,
	  { SIM_NEW(MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE),
	    SIM_NUMBER(MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE, uint64_t),
	    SIM_OUT(MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET, 8),
	    SIM_OUT(MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH, 4),
	    SIM_OUT(MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, 4) } },
	{ "UAR_DESTROY", MLX5_IB_OBJECT_UAR, MLX5_IB_METHOD_UAR_OBJ_DESTROY, sim_handle_destroy,
	  { SIM_HANDLE(MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE, uar_type) } },
	{ 0 },
};
/* clang-format on */

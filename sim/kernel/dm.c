/* SPDX-License-Identifier: BSD-3-Clause */
/* Device memory, of which only ICM is modelled (Linux: hw/mlx5/dm.c). */
#include "sim/device/caps.h"
#include "sim/kernel/uverbs.h"

#define MR_ACCESS                                                       \
	(IB_UVERBS_ACCESS_LOCAL_WRITE | IB_UVERBS_ACCESS_REMOTE_WRITE | \
	 IB_UVERBS_ACCESS_REMOTE_READ | IB_UVERBS_ACCESS_ZERO_BASED)

static const struct sim_handle_type dm_type = { .name = "device memory" };

static int alloc_dm(struct sim_call *call)
{
	uint64_t type = sim_number(call, MLX5_IB_ATTR_ALLOC_DM_REQ_TYPE);
	uint64_t length = sim_number(call, UVERBS_ATTR_ALLOC_DM_LENGTH), address;
	const struct sim_model *model = sim_port_model(call->context->port);
	struct sim_handle *handle;
	struct sim_object *icm;
	int err;

	if (type < SIM_ICM_STEERING || type > SIM_ICM_PATTERN || !sim_has_sw_steering(model))
		return sim_refuse(call, EOPNOTSUPP, "the adapter has no memory of type %lu", type);
	if (!model->sys_rawio || !model->net_raw)
		return -EPERM;
	if (!length)
		return sim_refuse(call, EINVAL, "its length is 0");
	err = sim_adapter_alloc_icm(call->context->adapter, call->context->uid, type, length, &icm,
				    &address);
	if (err)
		return err;
	handle = sim_handle_add(call->context, &dm_type, icm, 0);
	if (!handle)
		return -ENOMEM;
	sim_write(call, MLX5_IB_ATTR_ALLOC_DM_RESP_START_OFFSET, &address, sizeof(address));
	sim_give(call, UVERBS_ATTR_ALLOC_DM_HANDLE, handle->number);
	return 0;
}

static int reg_dm_mr(struct sim_call *call)
{
	struct sim_handle *pd = sim_handle_of(call, UVERBS_ATTR_REG_DM_MR_PD_HANDLE), *handle;
	uint64_t access = sim_number(call, UVERBS_ATTR_REG_DM_MR_ACCESS_FLAGS);
	struct sim_object *mr;
	uint32_t lkey;
	int err;

	if (access & ~(uint64_t)MR_ACCESS || !(access & IB_UVERBS_ACCESS_ZERO_BASED))
		return sim_refuse(call, EINVAL, "access %#lx is not for ICM, or not zero-based",
				  access);
	err = sim_adapter_reg_icm_mr(
		pd->object, sim_handle_of(call, UVERBS_ATTR_REG_DM_MR_DM_HANDLE)->object,
		sim_number(call, UVERBS_ATTR_REG_DM_MR_OFFSET),
		sim_number(call, UVERBS_ATTR_REG_DM_MR_LENGTH), access, &mr, &lkey);
	if (err)
		return err;
	handle = sim_handle_add(call->context, &sim_mr_type, mr, sizeof(struct sim_mr_data));
	if (!handle)
		return -ENOMEM;
	*(struct sim_mr_data *)handle->data =
		(struct sim_mr_data){ .length = sim_number(call, UVERBS_ATTR_REG_DM_MR_LENGTH),
				      .key = lkey };
	sim_handle_set_parent(handle, pd);
	sim_write(call, UVERBS_ATTR_REG_DM_MR_RESP_LKEY, &lkey, sizeof(lkey));
	sim_write(call, UVERBS_ATTR_REG_DM_MR_RESP_RKEY, &lkey, sizeof(lkey));
	sim_give(call, UVERBS_ATTR_REG_DM_MR_HANDLE, handle->number);
	return 0;
}

/* clang-format off */
const struct sim_method sim_dm_methods[] = {
	{ "DM_ALLOC", UVERBS_OBJECT_DM, UVERBS_METHOD_DM_ALLOC, alloc_dm,
	  { SIM_NEW(UVERBS_ATTR_ALLOC_DM_HANDLE),
	    SIM_NUMBER(UVERBS_ATTR_ALLOC_DM_LENGTH, uint64_t),
	    SIM_NUMBER(UVERBS_ATTR_ALLOC_DM_ALIGNMENT, uint32_t),
	    SIM_NUMBER(MLX5_IB_ATTR_ALLOC_DM_REQ_TYPE, uint64_t, .optional = true),
	    SIM_OUT(MLX5_IB_ATTR_ALLOC_DM_RESP_START_OFFSET, 8),
	    SIM_OUT(MLX5_IB_ATTR_ALLOC_DM_RESP_PAGE_INDEX, 2, .optional = true) } },
	{ "DM_FREE", UVERBS_OBJECT_DM, UVERBS_METHOD_DM_FREE, sim_handle_destroy,
	  { SIM_HANDLE(UVERBS_ATTR_FREE_DM_HANDLE, dm_type) } },
	{ "DM_MR_REG", UVERBS_OBJECT_MR, UVERBS_METHOD_DM_MR_REG, reg_dm_mr,
	  { SIM_NEW(UVERBS_ATTR_REG_DM_MR_HANDLE),
	    SIM_NUMBER(UVERBS_ATTR_REG_DM_MR_OFFSET, uint64_t),
	    SIM_NUMBER(UVERBS_ATTR_REG_DM_MR_LENGTH, uint64_t),
	    SIM_HANDLE(UVERBS_ATTR_REG_DM_MR_PD_HANDLE, sim_pd_type),
	    SIM_FLAGS(UVERBS_ATTR_REG_DM_MR_ACCESS_FLAGS),
	    SIM_HANDLE(UVERBS_ATTR_REG_DM_MR_DM_HANDLE, dm_type),
	    SIM_OUT(UVERBS_ATTR_REG_DM_MR_RESP_LKEY, 4),
	    SIM_OUT(UVERBS_ATTR_REG_DM_MR_RESP_RKEY, 4) } },
	{ 0 },
};
/* clang-format on */

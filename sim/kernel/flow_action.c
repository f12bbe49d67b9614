/* SPDX-License-Identifier: BSD-3-Clause */
/* The actions with which root rules change frames (Linux: hw/mlx5/fs.c). */
#include "sim/kernel/flow.h"
#include "sim/kernel/rdma/verbs.h"

#define MAX_ACTIONS 2
#define MAX_DATA_BYTES 2040

/* A handle's data is its bit of flow_context.action. A decap has no firmware object. */
static const struct sim_handle_type action_type = { .name = "flow action" };

static int add_handle(const struct sim_call *call, struct sim_object *object, unsigned int action)
{
	struct sim_handle *handle =
		sim_handle_add(call->context, &action_type, object, sizeof(action));

	if (!handle)
		return -ENOMEM;
	memcpy(handle->data, &action, sizeof(action));
	sim_give(call, call->method->attrs[0].id, handle->number);
	return 0;
}

static int create_modify_header(struct sim_call *call)
{
	uint8_t in[MLXK_SIZE(alloc_modify_header_context_in) + MAX_DATA_BYTES] = { 0 };
	uint8_t out[MLXK_SIZE(alloc_modify_header_context_out)];
	int table = sim_flow_table_type(
		call, sim_number(call, MLX5_IB_ATTR_CREATE_MODIFY_HEADER_FT_TYPE));
	size_t size = sim_size(call, MLX5_IB_ATTR_CREATE_MODIFY_HEADER_ACTIONS_PRM);
	struct sim_object *object;
	int err;

	if (!sim_run()->model.flow_edits)
		return -EOPNOTSUPP;
	if (table < 0)
		return table;
	if (size % MLXK_SIZE(set_action_in))
		return sim_refuse(call, EINVAL, "an action is cut");
	MLXK_SET(alloc_modify_header_context_in, in, table_type, table);
	MLXK_SET(alloc_modify_header_context_in, in, num_of_actions,
		 size / MLXK_SIZE(set_action_in));
	sim_read(call, MLX5_IB_ATTR_CREATE_MODIFY_HEADER_ACTIONS_PRM,
		 MLXK_ADDR(alloc_modify_header_context_in, &in[0], actions), size);
	err = sim_verbs_command(call, MLXK_CMD_ALLOC_MODIFY_HEADER_CONTEXT, in,
				MLXK_SIZE(alloc_modify_header_context_in) + size, out, sizeof(out),
				&object);
	return err ? err : add_handle(call, object, SIM_FLOW_CONTEXT_ACTION_MOD_HDR);
}

static int alloc_packet_reformat(const struct sim_call *call, unsigned int type,
				 struct sim_object **object)
{
	uint8_t in[MLXK_SIZE(alloc_packet_reformat_context_in) + MAX_DATA_BYTES] = { 0 };
	uint8_t out[MLXK_SIZE(alloc_packet_reformat_context_out)];
	uint8_t *context =
		MLXK_ADDR(alloc_packet_reformat_context_in, &in[0], packet_reformat_context);
	size_t size = sim_size(call, MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_DATA_BUF);

	if (size > SIM_MAX_ENCAP_BYTES)
		return sim_refuse(call, EINVAL, "its headers have over %u bytes",
				  SIM_MAX_ENCAP_BYTES);
	MLXK_SET(packet_reformat_context_in, context, reformat_type, type);
	MLXK_SET(packet_reformat_context_in, context, reformat_data_size, size);
	sim_read(call, MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_DATA_BUF,
		 MLXK_ADDR(packet_reformat_context_in, context, reformat_data), size);
	return sim_verbs_command(call, MLXK_CMD_ALLOC_PACKET_REFORMAT_CONTEXT, in,
				 MLXK_SIZE(alloc_packet_reformat_context_in) + size, out,
				 sizeof(out), object);
}

static int create_packet_reformat(struct sim_call *call)
{
	/* By mlx5_ib_uapi_flow_action_packet_reformat_type. */
	static const struct {
		unsigned int table;
		unsigned int firmware_type;
	} types[] = {
		{ MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_RX, 0 },
		{ MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX, SIM_REFORMAT_TYPE_L2_TO_L2_TUNNEL },
		{ MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_RX, SIM_REFORMAT_TYPE_L3_TUNNEL_TO_L2 },
		{ MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX, SIM_REFORMAT_TYPE_L2_TO_L3_TUNNEL },
	};
	uint64_t type = sim_number(call, MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_TYPE);
	struct sim_object *object = NULL;
	int err;

	if (!sim_run()->model.flow_edits)
		return -EOPNOTSUPP;
	if (type >= sizeof(types) / sizeof(types[0]) ||
	    types[type].table != sim_number(call, MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_FT_TYPE))
		return sim_refuse(call, EOPNOTSUPP, "only NIC Tx can encap, and only NIC Rx decap");
	if (!types[type].firmware_type)
		return add_handle(call, NULL, SIM_FLOW_CONTEXT_ACTION_DECAP);
	err = alloc_packet_reformat(call, types[type].firmware_type, &object);
	return err ? err : add_handle(call, object, SIM_FLOW_CONTEXT_ACTION_PACKET_REFORMAT);
}

int sim_flow_read_edits(const struct sim_call *call, struct sim_edits *edits)
{
	size_t size = sim_size(call, MLX5_IB_ATTR_CREATE_FLOW_ARR_FLOW_ACTIONS);
	uint32_t numbers[MAX_ACTIONS];

	if (size > sizeof(numbers) || size % sizeof(*numbers))
		return sim_refuse(call, EINVAL, "a rule takes up to %u actions that change frames",
				  MAX_ACTIONS);
	sim_read(call, MLX5_IB_ATTR_CREATE_FLOW_ARR_FLOW_ACTIONS, numbers, sizeof(numbers));
	for (size_t i = 0; i < size / sizeof(*numbers); i++) {
		const struct sim_handle *handle =
			sim_handle_find(call->context, numbers[i], &action_type);
		unsigned int action;

		if (!handle)
			return sim_refuse(call, ENOENT, "%u is not the handle of a flow action",
					  numbers[i]);
		memcpy(&action, handle->data, sizeof(action));
		if (edits->actions & action)
			return sim_refuse(call, EINVAL, "it has two actions of one kind");
		edits->actions |= action;
		if (action == SIM_FLOW_CONTEXT_ACTION_MOD_HDR)
			edits->modify_header = handle->object;
		else if (action == SIM_FLOW_CONTEXT_ACTION_PACKET_REFORMAT)
			edits->packet_reformat = handle->object;
	}
	return 0;
}

/* clang-format off */
const struct sim_method sim_flow_action_methods[] = {
	{ "CREATE_MODIFY_HEADER", UVERBS_OBJECT_FLOW_ACTION,
	  MLX5_IB_METHOD_FLOW_ACTION_CREATE_MODIFY_HEADER, create_modify_header,
	  { SIM_NEW(MLX5_IB_ATTR_CREATE_MODIFY_HEADER_HANDLE),
	    SIM_IN(MLX5_IB_ATTR_CREATE_MODIFY_HEADER_ACTIONS_PRM, 8, MAX_DATA_BYTES),
	    SIM_NUMBER(MLX5_IB_ATTR_CREATE_MODIFY_HEADER_FT_TYPE, uint64_t) } },
	{ "CREATE_PACKET_REFORMAT", UVERBS_OBJECT_FLOW_ACTION,
	  MLX5_IB_METHOD_FLOW_ACTION_CREATE_PACKET_REFORMAT, create_packet_reformat,
	  { SIM_NEW(MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_HANDLE),
	    SIM_IN(MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_DATA_BUF, 1, UINT16_MAX, .optional = true),
	    SIM_NUMBER(MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_TYPE, uint64_t),
	    SIM_NUMBER(MLX5_IB_ATTR_CREATE_PACKET_REFORMAT_FT_TYPE, uint64_t) } },
	{ "FLOW_ACTION_DESTROY", UVERBS_OBJECT_FLOW_ACTION, UVERBS_METHOD_FLOW_ACTION_DESTROY,
	  sim_handle_destroy, { SIM_HANDLE(UVERBS_ATTR_DESTROY_FLOW_ACTION_HANDLE, action_type) } },
	{ 0 },
};
/* clang-format on */

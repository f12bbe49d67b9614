/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * DevX: firmware commands from the process. As in Linux (drivers/infiniband/hw/mlx5/devx.c), each
 * method takes only its own opcodes, a handle's commands must name its object, and the kernel
 * overwrites the uid and the *_umem_valid bits.
 */
#include <string.h>

#include "sim/kernel/uverbs.h"
#include "sim/layout/layout.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define HEADER_BYTES 16

enum use {
	USE_CREATE,
	USE_MODIFY,
	USE_QUERY,
	USE_GENERAL,
};

/*
 * Linux's allow-lists (devx_is_obj_create_cmd, devx_is_general_cmd and their like). They include
 * opcodes that the modelled firmware refuses.
 */
#define SET_FLOW_TABLE_ENTRY 0x936
#define FIRST_OPEN_OPCODE 0xb00
#define LAST_OPEN_OPCODE 0xcff
#define MKEY_KSM 3

/* clang-format off */
static const struct {
	uint16_t create;
	uint16_t query;
	uint16_t modify[8];
} object_opcodes[] = {
	{ 0x200, 0x201, { 0 } }, /* mkey */
	{ 0x400, 0x402, { 0x403 } }, /* CQ */
	{ 0x500, 0x50b, { 0x502, 0x503, 0x504, 0x505, 0x506, 0x507, 0x50a, 0x50e } }, /* QP */
	{ 0x600, 0, { 0 } }, /* PSV */
	{ 0x771, 0x773, { 0 } }, /* queue counter */
	{ 0x800, 0, { 0 } }, /* PD */
	{ 0x816, 0, { 0 } }, /* transport domain */
	{ 0x900, 0x903, { 0x901 } }, /* TIR */
	{ 0x904, 0x907, { 0x905 } }, /* SQ */
	{ 0x908, 0x90b, { 0x909 } }, /* RQ */
	{ 0x90c, 0x90f, { 0x90d } }, /* RMP */
	{ 0x912, 0x915, { 0x913 } }, /* TIS */
	{ 0x916, 0x919, { 0x917 } }, /* RQT */
	{ 0x930, 0x932, { 0x93c } }, /* flow table */
	{ 0x933, 0x935, { 0 } }, /* flow group */
	{ 0x936, 0x937, { 0x936 } }, /* flow table entry */
	{ 0x939, 0x93b, { 0 } }, /* flow counter */
	{ 0x93d, 0x93f, { 0 } }, /* packet reformat */
	{ 0x940, 0x942, { 0 } }, /* header rewrite */
	{ 0xa00, 0xa02, { 0xa01 } }, /* general object */
};

static const uint16_t general_opcodes[] = {
	0x100, 0x101, 0x10a, /* capabilities, adapter, interface step */
	0x740, 0x750, 0x752, 0x754, 0x760, 0x762, 0x76f, 0x770, /* functions and vports */
	0x80a, 0x80d, /* dropped packet log, NOP */
	0x822, 0x824, 0x826, 0x842, /* congestion, LAG */
};
/* clang-format on */

const struct sim_handle_type sim_devx_object_type = { .name = "DevX object" };

/* The adapter's lock guards both. */
static uint8_t command[MLXK_CMD_MAX_BYTES];
static _Alignas(8) uint8_t answer[sizeof(uint64_t) + MLXK_CMD_MAX_BYTES];

static bool listed(uint16_t opcode, const uint16_t *list, size_t count)
{
	for (size_t i = 0; opcode && i < count; i++)
		if (list[i] == opcode)
			return true;
	return false;
}

static bool allowed(enum use use, uint16_t opcode, uint16_t op_mod)
{
	if (use == USE_GENERAL)
		return listed(opcode, general_opcodes, COUNT(general_opcodes)) ||
		       (opcode >= FIRST_OPEN_OPCODE && opcode <= LAST_OPEN_OPCODE);
	if (opcode == SET_FLOW_TABLE_ENTRY && op_mod != (use == USE_MODIFY))
		return false;
	for (size_t i = 0; i < COUNT(object_opcodes); i++) {
		if (use == USE_MODIFY ? listed(opcode, object_opcodes[i].modify,
					       COUNT(object_opcodes[i].modify)) :
					listed(opcode,
					       use == USE_CREATE ? &object_opcodes[i].create :
								   &object_opcodes[i].query,
					       1))
			return true;
	}
	return false;
}

static void force_wq_umems(uint8_t *wq)
{
	MLXK_SET(wq, wq, dbr_umem_valid, 1);
	MLXK_SET(wq, wq, wq_umem_valid, 1);
}

/*
 * A process may never name physical pages (Linux: devx_set_umem_valid). Bits that this sets past
 * the end of a short command are not sent.
 */
static void force_umems(uint16_t opcode)
{
	uint8_t *mkc = MLXK_ADDR(create_mkey_in, &command[0], memory_key_mkey_entry);
	uint8_t *in = command;
	uint64_t mode;

	switch (opcode) {
	case MLXK_CMD_CREATE_CQ:
		MLXK_SET(create_cq_in, in, cq_umem_valid, 1);
		MLXK_SET(cqc, MLXK_ADDR(create_cq_in, in, cq_context), dbr_umem_valid, 1);
		break;
	case MLXK_CMD_CREATE_QP:
		MLXK_SET(create_qp_in, in, wq_umem_valid, 1);
		MLXK_SET(qpc, MLXK_ADDR(create_qp_in, in, qpc), dbr_umem_valid, 1);
		break;
	case MLXK_CMD_CREATE_SQ:
		force_wq_umems(MLXK_ADDR(sqc, MLXK_ADDR(create_sq_in, in, ctx), wq));
		break;
	case MLXK_CMD_CREATE_RQ:
	case MLXK_CMD_CREATE_RMP: /* Its WQ context is at the same offset as an RQ's. */
		force_wq_umems(MLXK_ADDR(rqc, MLXK_ADDR(create_rq_in, in, ctx), wq));
		break;
	case MLXK_CMD_CREATE_MKEY:
		mode = MLXK_GET(mkc, mkc, access_mode_4_2) << 2 |
		       MLXK_GET(mkc, mkc, access_mode_1_0);
		if (mode != MLXK_MKEY_KLM && mode != MKEY_KSM)
			MLXK_SET(create_mkey_in, in, mkey_umem_valid, 1);
		break;
	default:
		break;
	}
}

/* Checks the command in attribute `id` and leaves it, as firmware gets it, in `command`. */
static int prepare(const struct sim_call *call, enum use use, uint16_t id,
		   const struct sim_handle *handle)
{
	size_t size = sim_size(call, id);
	int err = sim_need_devx(call);
	uint16_t opcode;

	if (err)
		return err;
	memcpy(command, sim_bytes(call, id), size);
	opcode = MLXK_GET(cmd_in, command, opcode);
	if (!allowed(use, opcode, MLXK_GET(cmd_in, command, op_mod)))
		return sim_refuse(call, EINVAL, "this method does not take opcode %#x (%s)", opcode,
				  sim_cmd_name(opcode));
	if (use != USE_GENERAL && (command[4] || command[5]))
		return sim_refuse(call, EINVAL, "%s sets vhca_tunnel_id", sim_cmd_name(opcode));
	if (handle && !sim_object_named_by(handle->object, command, size))
		return sim_refuse(call, EINVAL, "%s does not name its handle's object, %s %#x",
				  sim_cmd_name(opcode), sim_object_type_name(handle->object),
				  sim_object_id(handle->object));
	/* Linux adds the CQ to its EQ's table first (core/cq.c, mlx5_create_cq). */
	if (opcode == MLXK_CMD_CREATE_CQ && size >= MLXK_SIZE(create_cq_in) &&
	    !sim_eqn_exists(call->context->adapter,
			    MLXK_GET(cqc, MLXK_ADDR(create_cq_in, &command[0], cq_context),
				     c_eqn_or_apu_element)))
		return sim_refuse(call, ENOENT, "the CQ names no completion EQ");
	MLXK_SET(cmd_in, command, uid, call->context->uid);
	force_umems(opcode);
	return 0;
}

/* The reply reaches the process even if firmware refuses: it holds the status and the syndrome. */
static int run_command(const struct sim_call *call, enum use use, uint16_t in_id, uint16_t out_id,
		       struct sim_object **created)
{
	bool has_handle = use == USE_MODIFY || use == USE_QUERY;
	size_t out_size = sim_size(call, out_id);
	int err = prepare(call, use, in_id,
			  has_handle ? sim_handle_of(call, call->method->attrs[0].id) : NULL);

	if (err)
		return err;
	memset(answer, 0, out_size);
	err = sim_adapter_command(call->context->adapter, command, sim_size(call, in_id), answer,
				  out_size, created);
	if (!err || err == -EREMOTEIO)
		sim_write(call, out_id, answer, out_size);
	return err;
}

static int general_command(struct sim_call *call)
{
	return run_command(call, USE_GENERAL, MLX5_IB_ATTR_DEVX_OTHER_CMD_IN,
			   MLX5_IB_ATTR_DEVX_OTHER_CMD_OUT, NULL);
}

static int create_object(struct sim_call *call)
{
	struct sim_object *object = NULL;
	struct sim_handle *handle;
	int err = run_command(call, USE_CREATE, MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_IN,
			      MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_OUT, &object);

	if (err)
		return err;
	handle = sim_handle_add(call->context, &sim_devx_object_type, object, 0);
	if (!handle)
		return -ENOMEM;
	sim_give(call, MLX5_IB_ATTR_DEVX_OBJ_CREATE_HANDLE, handle->number);
	return 0;
}

static int modify_object(struct sim_call *call)
{
	return run_command(call, USE_MODIFY, MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_IN,
			   MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_OUT, NULL);
}

static int query_object(struct sim_call *call)
{
	return run_command(call, USE_QUERY, MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_IN,
			   MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_OUT, NULL);
}

/* The completion record is the caller's id, then the reply. Only its status shows a failure. */
static int query_object_async(struct sim_call *call)
{
	uint64_t request_id = sim_number(call, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_WR_ID);
	uint64_t out_size = sim_number(call, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_OUT_LEN);
	int err = prepare(call, USE_QUERY, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_CMD_IN,
			  sim_handle_of(call, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_HANDLE));

	if (err)
		return err;
	if (out_size < HEADER_BYTES || out_size > MLXK_CMD_MAX_BYTES)
		return sim_refuse(call, EINVAL, "a reply cannot have %lu bytes", out_size);
	memcpy(answer, &request_id, sizeof(request_id));
	memset(answer + sizeof(request_id), 0, out_size);
	sim_adapter_command(call->context->adapter, command,
			    sim_size(call, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_CMD_IN),
			    answer + sizeof(request_id), out_size, NULL);
	return sim_complete_command(call, MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_FD, answer,
				    sizeof(request_id) + out_size);
}

static int query_eqn(struct sim_call *call)
{
	uint32_t vector = sim_number(call, MLX5_IB_ATTR_DEVX_QUERY_EQN_USER_VEC);
	uint32_t eqn;

	if (sim_adapter_eqn(call->context->adapter, vector, &eqn))
		return sim_refuse(call, EINVAL, "there is no completion vector %u", vector);
	sim_write(call, MLX5_IB_ATTR_DEVX_QUERY_EQN_DEV_EQN, &eqn, sizeof(eqn));
	return 0;
}

#define COMMAND_IN(id) SIM_IN(id, HEADER_BYTES, MLXK_CMD_MAX_BYTES)
#define COMMAND_OUT(id) SIM_OUT(id, HEADER_BYTES)

/* clang-format off */
const struct sim_method sim_devx_methods[] = {
	{ "DEVX_OTHER", MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_OTHER, general_command,
	  { COMMAND_IN(MLX5_IB_ATTR_DEVX_OTHER_CMD_IN),
	    COMMAND_OUT(MLX5_IB_ATTR_DEVX_OTHER_CMD_OUT) } },
	{ "DEVX_QUERY_EQN", MLX5_IB_OBJECT_DEVX, MLX5_IB_METHOD_DEVX_QUERY_EQN, query_eqn,
	  { SIM_NUMBER(MLX5_IB_ATTR_DEVX_QUERY_EQN_USER_VEC, uint32_t),
	    SIM_OUT(MLX5_IB_ATTR_DEVX_QUERY_EQN_DEV_EQN, 4) } },
	{ "DEVX_OBJ_CREATE", MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_CREATE, create_object,
	  { SIM_NEW(MLX5_IB_ATTR_DEVX_OBJ_CREATE_HANDLE),
	    COMMAND_IN(MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_IN),
	    COMMAND_OUT(MLX5_IB_ATTR_DEVX_OBJ_CREATE_CMD_OUT) } },
	{ "DEVX_OBJ_DESTROY", MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_DESTROY,
	  sim_handle_destroy,
	  { SIM_HANDLE(MLX5_IB_ATTR_DEVX_OBJ_DESTROY_HANDLE, sim_devx_object_type) } },
	{ "DEVX_OBJ_MODIFY", MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_MODIFY, modify_object,
	  { SIM_HANDLE(MLX5_IB_ATTR_DEVX_OBJ_MODIFY_HANDLE, sim_any_object_type),
	    COMMAND_IN(MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_IN),
	    COMMAND_OUT(MLX5_IB_ATTR_DEVX_OBJ_MODIFY_CMD_OUT) } },
	{ "DEVX_OBJ_QUERY", MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_QUERY, query_object,
	  { SIM_HANDLE(MLX5_IB_ATTR_DEVX_OBJ_QUERY_HANDLE, sim_any_object_type),
	    COMMAND_IN(MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_IN),
	    COMMAND_OUT(MLX5_IB_ATTR_DEVX_OBJ_QUERY_CMD_OUT) } },
	{ "DEVX_OBJ_ASYNC_QUERY", MLX5_IB_OBJECT_DEVX_OBJ, MLX5_IB_METHOD_DEVX_OBJ_ASYNC_QUERY,
	  query_object_async,
	  { SIM_HANDLE(MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_HANDLE, sim_any_object_type),
	    COMMAND_IN(MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_CMD_IN),
	    SIM_FD(MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_FD),
	    SIM_NUMBER(MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_WR_ID, uint64_t),
	    SIM_NUMBER(MLX5_IB_ATTR_DEVX_OBJ_QUERY_ASYNC_OUT_LEN, uint64_t) } },
	{ 0 },
};
/* clang-format on */

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The commands with which Linux sets up its vports in switchdev mode. The FDB is sim/device/'s.
 *
 * A vport's ingress ACL has one entry, which writes the vport's metadata to reg_c_0 (Linux:
 * core/esw/acl/ingress_ofld.c). Its objects are made as those of an FDB table that no frame
 * reaches, and the vport keeps what the entry writes. The table of RoCE frames, whose one entry
 * allows the manager's own (core/rdma.c), is made likewise.
 */
#include "sim/device/eswitch.h"
#include "sim/guest/pci.h"

#define OP_MOD_ESW_VPORT 1
#define ADMIN_STATE_DOWN 0

void sim_switch_reset(struct sim_eswitch *eswitch)
{
	eswitch->is_legacy = true;
	eswitch->uplink.metadata = eswitch->own.metadata = 0;
	for (unsigned int i = 0; i < eswitch->vport_count; i++) {
		eswitch->vports[i].metadata = 0;
		eswitch->vports[i].function->shared->representor.flags &= ~IFF_UP;
	}
}

static struct sim_vport *get_vport(struct sim_command *command, unsigned int number)
{
	struct sim_vport *vport = sim_vport_find(command->adapter, command->adapter->index, number);

	if (!vport)
		sim_bad_parameter(command, "it manages no vport %#x", number);
	return vport;
}

/* Linux sets an ACL while it is empty. */
int sim_switch_set_acl(struct sim_command *command)
{
	struct sim_vport *vport =
		get_vport(command, MLXK_GET(set_flow_table_root_in, command->in, vport_number));

	if (vport)
		vport->metadata = 0;
	return command->status;
}

static int dispatch(struct sim_command *command, uint8_t *table_type)
{
	if (command->uid && command->uid != SIM_SHARED_UID)
		return sim_command_dispatch(command);
	if (*table_type == SIM_TABLE_TYPE_INGRESS_ACL || *table_type == SIM_TABLE_TYPE_RDMA_RX)
		*table_type = MLXK_FLOW_TABLE_FDB;
	return sim_dispatch_for_linux(command);
}

/* A group and an entry have their table's type at the same place. */
static int create_in_table(struct sim_command *command)
{
	return dispatch(command,
			MLXK_ADDR(create_flow_table_in, (uint8_t *)command->in, table_type));
}

static int create_table(struct sim_command *command)
{
	uint8_t *context =
		MLXK_ADDR(create_flow_table_in, (uint8_t *)command->in, flow_table_context);

	if (MLXK_GET(create_flow_table_in, command->in, table_type) == SIM_TABLE_TYPE_RDMA_RX)
		MLXK_SET(flow_table_context, context, table_miss_action, 0);
	return create_in_table(command);
}

static int alloc_modify_header(struct sim_command *command)
{
	return dispatch(command, MLXK_ADDR(alloc_modify_header_context_in, (uint8_t *)command->in,
					   table_type));
}

/* What the table leaves in reg_c_0 of a blank frame. */
static uint32_t metadata_from(struct sim_object *table)
{
	static const uint8_t blank[SIM_FRAME_MIN];
	struct sim_packet packet = { .data = blank, .length = sizeof(blank) };
	struct sim_verdict verdict = { .adapter = table->adapter };
	struct sim_match_value match = { .packet = &packet };
	uint32_t metadata;

	sim_parse(&packet, &table->adapter->model, 0);
	sim_verdict_forward(&verdict, table, &match, 0);
	metadata = verdict.unclaimed ? verdict.unclaimed->registers[SIM_REG_C] : 0;
	sim_verdict_release(&verdict);
	return metadata;
}

static int set_entry(struct sim_command *command)
{
	const uint8_t *in = command->in;
	unsigned int type = MLXK_GET(set_fte_in, in, table_type);
	struct sim_vport *vport;

	if (type == SIM_TABLE_TYPE_RDMA_RX &&
	    MLXK_GET(flow_context, MLXK_ADDR(set_fte_in, in, flow_context), action) !=
		    MLXK_FLOW_ALLOW)
		return sim_bad_parameter(command, "the steering of RoCE is not modelled");
	if (type != SIM_TABLE_TYPE_INGRESS_ACL)
		return create_in_table(command);
	vport = get_vport(command, MLXK_GET(set_fte_in, in, vport_number));
	if (vport && !create_in_table(command))
		vport->metadata = metadata_from(sim_object_get(command, SIM_TYPE_flow_table,
							       MLXK_GET(set_fte_in, in, table_id)));
	return command->status;
}

/* A function's link follows its representor (core/en_rep.c, mlx5e_rep_open). */
static int modify_vport_state(struct sim_command *command)
{
	struct sim_adapter *function = sim_function_get(command);

	if (!function)
		return command->status;
	if (command->op_mod != OP_MOD_ESW_VPORT)
		return sim_bad_parameter(command, "op_mod %#x is not offered", command->op_mod);
	if (MLXK_GET(modify_vport_state_in, command->in, admin_state) == ADMIN_STATE_DOWN)
		function->shared->representor.flags &= ~IFF_UP;
	else
		function->shared->representor.flags |= IFF_UP;
	return 0;
}

const struct sim_handler sim_switch_handlers[] = {
	{ MLXK_CMD_CREATE_FLOW_TABLE, create_table, 0 },
	{ MLXK_CMD_CREATE_FLOW_GROUP, create_in_table, 0 },
	{ MLXK_CMD_SET_FLOW_TABLE_ENTRY, set_entry, 0 },
	{ MLXK_CMD_ALLOC_MODIFY_HEADER_CONTEXT, alloc_modify_header, 0 },
	{ MLXK_CMD_MODIFY_VPORT_STATE, modify_vport_state, 0 },
	{ 0 },
};

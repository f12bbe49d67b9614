/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Takes a guest's commands. Those of a DevX user go to sim/device/ as they are. Of those that Linux
 * builds, the files of this folder carry out what sim/kernel/ has calls for, and the rest go on
 * without the fields that the model has no use for.
 */
#include <stdlib.h>

#include "sim/device/uar.h"
#include "sim/guest/pci.h"

#define UCTX_CAP_RAW_TX 0x1
#define DEFAULT_PKEY 0xffff
#define ISSI 1

static int succeed(struct sim_command *command)
{
	(void)command;
	return 0;
}

static int query_issi(struct sim_command *command)
{
	MLXK_SET(query_issi_out, command->out, current_issi, ISSI);
	MLXK_SET(query_issi_out, command->out, supported_issi_dw0, 1 << ISSI);
	return 0;
}

static int query_pkey(struct sim_command *command)
{
	if (command->out_size > MLXK_SIZE(query_hca_vport_pkey_out))
		mlxk_bits_set(command->out + MLXK_SIZE(query_hca_vport_pkey_out), 16, 16,
			      DEFAULT_PKEY);
	return 0;
}

/* One reference to each object lets them go in any order. */
void sim_firmware_reset(struct sim_pci *pci)
{
	struct sim_object holder = { 0 }, *object;

	for (int type = 0; type < SIM_TYPE_COUNT; type++) {
		TAILQ_FOREACH (object, &pci->adapter->objects[type], link) {
			sim_steering_forget(object);
			sim_object_hold(&holder, object);
			object->abandoned = true;
		}
	}
	sim_object_release(&holder, 0, holder.held_count);
	free(holder.held);
	sim_eqs_reset(pci);
	if (pci->adapter->eswitch)
		sim_switch_reset(pci->adapter->eswitch);
}

static bool has_failed_a_command(void)
{
	for (unsigned int i = 0; i < SIM_MAX_FAULTS; i++) {
		const struct sim_fault *fault = &sim_run()->faults[i];

		if (fault->struck && fault->name.kind == SIM_FAULT_cmd)
			return true;
	}
	return false;
}

/* Linux gives up on an object whose destroy command fails. */
static int disable_hca(struct sim_command *command)
{
	struct sim_adapter *adapter = command->adapter;

	/* A BlueField also enables and disables its host's function (core/ecpf.c). */
	if (MLXK_GET(disable_hca_in, command->in, embedded_cpu_function) !=
	    sim_is_embedded(adapter))
		return 0;
	for (int type = 0; type < SIM_TYPE_COUNT && !has_failed_a_command(); type++) {
		if (!adapter->live[type])
			continue;
		sim_say("port %u: Linux has left %u objects of type %s", adapter->index,
			adapter->live[type], sim_types[type]->name);
		sim_run()->violations++;
	}
	sim_firmware_reset(sim_pci_of(adapter));
	return 0;
}

static int create_uctx(struct sim_command *command)
{
	uint32_t rights = MLXK_GET(uctx, MLXK_ADDR(create_uctx_in, command->in, uctx), cap);

	MLXK_SET(create_uctx_out, command->out, uid,
		 sim_adapter_new_uid(command->adapter, rights & UCTX_CAP_RAW_TX));
	return 0;
}

/* A UAR's number is its page in the BAR. */
static int alloc_uar(struct sim_command *command)
{
	for (uint32_t id = SIM_FIRST_UAR; id < SIM_BAR_BYTES / SIM_PAGE_BYTES; id++) {
		if (sim_object_find(command->adapter, SIM_TYPE_uar, 0, id))
			continue;
		sim_object_new_named(command, SIM_TYPE_uar, 0, id);
		return sim_uar_init(command,
				    sim_pci_of(command->adapter)->uar_pages + id * SIM_PAGE_BYTES);
	}
	return sim_decline(command, MLXK_STATUS_LIMIT_EXCEEDED, "every UAR is taken");
}

/* mlx5_ib names its own SRQs and XRC domains in queue pairs that never use them. */
static int create_stand_in(struct sim_command *command)
{
	if (command->uid)
		return sim_command_dispatch(command);
	MLXK_SET(create_rmp_out, command->out, rmpn, ++sim_pci_of(command->adapter)->stand_ins);
	return 0;
}

static sim_handler_fn destroy;

static int destroy_rmp(struct sim_command *command)
{
	return command->uid ? destroy(command) : 0;
}

static const struct sim_handler function_handlers[] = {
	{ MLXK_CMD_ENABLE_HCA, succeed, 0 },
	{ MLXK_CMD_DISABLE_HCA, disable_hca, 0 },
	{ MLXK_CMD_INIT_HCA, succeed, 0 },
	{ MLXK_CMD_TEARDOWN_HCA, succeed, 0 },
	{ MLXK_CMD_QUERY_ISSI, query_issi, SIM_READS },
	{ MLXK_CMD_SET_ISSI, succeed, 0 },
	{ MLXK_CMD_QUERY_PAGES, succeed,
	  SIM_READS }, /* The model needs no memory of the guest's. */
	{ MLXK_CMD_MANAGE_PAGES, succeed, 0 },
	{ MLXK_CMD_QUERY_HCA_CAP, sim_guest_query_caps, SIM_READS },
	{ MLXK_CMD_SET_HCA_CAP, succeed, 0 },
	{ MLXK_CMD_QUERY_ADAPTER, succeed, SIM_READS },
	{ MLXK_CMD_QUERY_HCA_VPORT_PKEY, query_pkey, SIM_READS },
	{ MLXK_CMD_ADD_VXLAN_UDP_DPORT, succeed, 0 },
	{ MLXK_CMD_DELETE_VXLAN_UDP_DPORT, succeed, 0 },
	{ MLXK_CMD_SET_L2_TABLE_ENTRY, succeed, 0 },
	{ MLXK_CMD_DELETE_L2_TABLE_ENTRY, succeed, 0 },
	{ MLXK_CMD_SET_ROCE_ADDRESS, succeed, 0 },
	{ MLXK_CMD_MODIFY_ESW_VPORT_CONTEXT, succeed, 0 },
	{ MLXK_CMD_CREATE_UCTX, create_uctx, 0 },
	{ MLXK_CMD_DESTROY_UCTX, succeed, 0 },
	{ MLXK_CMD_ALLOC_UAR, alloc_uar, 0 },
	{ MLXK_CMD_ALLOC_XRCD, create_stand_in, 0 },
	{ MLXK_CMD_DEALLOC_XRCD, succeed, 0 },
	{ MLXK_CMD_CREATE_XRC_SRQ, create_stand_in, 0 },
	{ MLXK_CMD_DESTROY_XRC_SRQ, succeed, 0 },
	{ MLXK_CMD_CREATE_RMP, create_stand_in, 0 },
	{ MLXK_CMD_DESTROY_RMP, destroy_rmp, 0 },
	{ 0 },
};

static struct sim_object *find_named(const struct sim_command *command, enum sim_type type)
{
	uint8_t in[MLXK_SIZE(delete_fte_in)] = { 0 }, own[sizeof(in)] = { 0 };
	uint32_t scope = 0, id;
	struct sim_object *object;

	memcpy(in, command->in, MIN(command->in_size, sizeof(in)));
	id = MLXK_GET(general_obj_in, in, obj_id);
	if (type == SIM_TYPE_flow_table)
		id = MLXK_GET(destroy_flow_table_in, in, table_id);
	if (type == SIM_TYPE_flow_group)
		id = MLXK_GET(destroy_flow_group_in, in, group_id);
	if (type == SIM_TYPE_flow_entry) {
		scope = MLXK_GET(delete_fte_in, in, table_id);
		id = MLXK_GET(delete_fte_in, in, flow_index);
	}
	object = sim_object_find(command->adapter, type, scope, id);
	if (!object || object->abandoned)
		return NULL;
	/* General objects share their opcode, and have their type in place of op_mod. */
	if (sim_types[type]->name_in)
		sim_types[type]->name_in(object, own);
	return MLXK_GET(cmd_in, own, op_mod) == command->op_mod ? object : NULL;
}

static int destroy(struct sim_command *command)
{
	uint16_t opcode = MLXK_GET(cmd_in, command->in, opcode);
	struct sim_object *object = NULL;

	for (int type = 0; type < SIM_TYPE_COUNT && !object; type++)
		if (sim_types[type]->destroy_opcode == opcode)
			object = find_named(command, type);
	if (!object)
		return sim_decline(command, MLXK_STATUS_BAD_RESOURCE, "there is no such object");
	if (!object->users)
		sim_steering_forget(object);
	/* When a process ends, Linux finds the order by trying (core/rdma_core.c). */
	command->excused = true;
	command->argument = object;
	return sim_object_destroy_unused(command);
}

static const struct sim_handler *find_handler(uint16_t opcode)
{
	static const struct sim_handler *const tables[] = {
		function_handlers,  sim_eq_handlers,	   sim_memory_handlers, sim_port_handlers,
		sim_queue_handlers, sim_steering_handlers, sim_switch_handlers,
	};
	static const struct sim_handler destroyer = { 0, destroy, 0 };
	const struct sim_handler *handler = NULL;

	for (size_t i = 0; i < SIM_COUNT(tables) && !handler; i++)
		handler = sim_handler_find(tables[i], opcode);
	for (int type = 0; type < SIM_TYPE_COUNT && !handler && opcode; type++)
		if (sim_types[type]->destroy_opcode == opcode)
			handler = &destroyer;
	return handler;
}

int sim_dispatch_for_linux(struct sim_command *command)
{
	sim_command_clear_unnamed((uint8_t *)command->in, command->in_size);
	return sim_command_dispatch(command);
}

/* Handlers get a copy that they may change, with zeros up to the size of any fixed structure. */
static int run(struct sim_command *command)
{
	const struct sim_handler *handler = find_handler(MLXK_GET(cmd_in, command->in, opcode));
	const uint8_t *in = command->in;
	size_t in_size = command->in_size;
	uint8_t *copy = memcpy(sim_zalloc(in_size + SIM_PAGE_BYTES), in, in_size);

	if (!handler || handler->flags & SIM_READS)
		command->adapter->changed_ns = *(const uint64_t *)command->argument;
	command->argument = NULL;
	command->in = copy;
	if (!handler && (!command->uid || command->uid == SIM_SHARED_UID))
		sim_command_clear_unnamed(copy, in_size);
	command->status = handler ? handler->run(command) : sim_command_dispatch(command);
	command->in = in;
	command->in_size = in_size;
	explicit_bzero(copy, in_size);
	free(copy);
	return command->status;
}

void sim_firmware_run(struct sim_pci *pci, const uint8_t *in, size_t in_size, uint8_t *out,
		      size_t out_size)
{
	uint64_t changed_ns = pci->adapter->changed_ns;
	struct sim_command command = { .adapter = pci->adapter,
				       .in = in,
				       .in_size = in_size,
				       .out = out,
				       .out_size = out_size,
				       .argument = &changed_ns };

	sim_command_execute(&command, run);
	sim_port_watch(pci);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* What firmware says of an e-switch, and how commands name its vports. */
#include "sim/device/eswitch.h"
#include "sim/device/ste/ste.h"
#include "sim/kernel/switchdev.h"

/* In host_params_context. Only rdma-core names them (providers/mlx5/mlx5_ifc.h). */
#define HOST_PF_VHCA_ID_VALID 0xe, 1
#define HOST_PF_VHCA_ID 0x40, 16

static struct sim_vport *get_vport(struct sim_command *command, unsigned int owner,
				   unsigned int number)
{
	struct sim_vport *vport = sim_vport_find(command->adapter, owner, number);

	if (!vport)
		sim_bad_parameter(command, "it manages no vport %#x of function %u", number, owner);
	return vport;
}

/* In a shared FDB both members have a vport of each number, so the owner tells them apart. */
struct sim_object *sim_vport_get_destination(struct sim_command *command, const uint8_t *element)
{
	unsigned int number = MLXK_GET(dest_format_struct, element, destination_id);
	unsigned int owner = command->adapter->index;

	if (MLXK_GET(dest_format_struct, element, destination_eswitch_owner_vhca_id_valid))
		owner = MLXK_GET(dest_format_struct, element, destination_eswitch_owner_vhca_id);
	if (MLXK_GET(dest_format_struct, element, destination_type) ==
	    SIM_IFC_FLOW_DESTINATION_TYPE_UPLINK)
		number = SIM_VPORT_UPLINK;
	return (struct sim_object *)get_vport(command, owner, number);
}

/* Every such query has the two fields at the same place. */
struct sim_adapter *sim_function_get(struct sim_command *command)
{
	const struct sim_vport *vport;

	if (!MLXK_GET(query_vport_state_in, command->in, other_vport))
		return command->adapter;
	vport = get_vport(command, command->adapter->index,
			  MLXK_GET(query_vport_state_in, command->in, vport_number));
	if (vport && !vport->function)
		sim_bad_parameter(command, "the uplink is no function");
	return vport ? vport->function : NULL;
}

static void fill_fdb_addresses(const struct sim_adapter *adapter, uint8_t *page)
{
#define ADDRESS(field, value) MLXK_SET(flow_table_eswitch_cap, page, sw_steering_##field, value)
	ADDRESS(fdb_action_drop_icm_address_rx, sim_icm_start(SIM_ICM_FDB_RX_DROP));
	ADDRESS(fdb_action_drop_icm_address_tx, sim_icm_start(SIM_ICM_FDB_TX_DROP));
	ADDRESS(uplink_icm_address_rx,
		sim_vport_icm_address(&adapter->eswitch->uplink.object, true));
	ADDRESS(uplink_icm_address_tx,
		sim_vport_icm_address(&adapter->eswitch->uplink.object, false));
#undef ADDRESS
}

void sim_eswitch_fill_caps(const struct sim_adapter *adapter, unsigned int number, uint8_t *page)
{
	const struct sim_model *model = &adapter->model;
	const bool is_bonded = sim_model_is_bonded(model, adapter->index);

	if (number == MLXK_CAP_GENERAL) {
		MLXK_SET(cmd_hca_cap, page, eswitch_manager, sim_model_manages_switch(model));
		MLXK_SET(cmd_hca_cap, page, lag_tx_port_affinity, is_bonded);
		MLXK_SET(cmd_hca_cap, page, num_lag_ports, is_bonded ? SIM_BOND_MEMBERS : 0);
	}
	if (!sim_model_manages_switch(model))
		return;
	if (number == MLXK_CAP_ESWITCH_FLOW_TABLE) {
		fill_fdb_addresses(adapter, page);
	} else if (number == MLXK_CAP_ESWITCH) {
		MLXK_SET(e_switch_cap, page, merged_eswitch, is_bonded);
		MLXK_SET(e_switch_cap, page, log_max_packet_reformat_context,
			 model->flow_edits ? sim_packet_reformat_class.log_max : 0);
		MLXK_SET(e_switch_cap, page, max_encap_header_size,
			 model->flow_edits ? SIM_MAX_ENCAP_BYTES : 0);
		MLXK_SET(esw_cap, page, esw_manager_vport_number_valid, 1);
		MLXK_SET(esw_cap, page, esw_manager_vport_number, adapter->shared->vport);
	}
}

static int query_esw_vport_context(struct sim_command *command)
{
	uint8_t *context = MLXK_ADDR(query_esw_vport_context_out, command->out, esw_vport_context);
	const struct sim_adapter *function = sim_function_get(command);
	const struct sim_vport *vport =
		function ? get_vport(command, command->adapter->index, function->shared->vport) :
			   NULL;

	if (!vport)
		return command->status;
	MLXK_SET(esw_vport_context, context, sw_steering_vport_icm_address_rx,
		 sim_vport_icm_address(&vport->object, true));
	MLXK_SET(esw_vport_context, context, sw_steering_vport_icm_address_tx,
		 sim_vport_icm_address(&vport->object, false));
	return 0;
}

/* Vport 0 is the manager's own function, unless the manager is a BlueField's. */
static int query_esw_functions(struct sim_command *command)
{
	uint8_t *host = MLXK_ADDR(query_esw_functions_out, command->out, host_params_context);
	const unsigned int index = command->adapter->index;
	const struct sim_vport *pf = get_vport(command, index, SIM_VPORT_PF);
	unsigned int vfs = 0;

	if (!pf)
		return command->status;
	while (sim_vport_find(command->adapter, index, SIM_VPORT_FIRST_VF + vfs))
		vfs++;
	MLXK_SET(host_params_context, host, host_num_of_vfs, vfs);
	MLXK_SET(host_params_context, host, host_total_vfs,
		 sim_switchdev_total_vfs(sim_run(), index));
	mlxk_bits_set(host, HOST_PF_VHCA_ID_VALID, 1);
	mlxk_bits_set(host, HOST_PF_VHCA_ID, pf->source.vhca_id);
	return 0;
}

static const struct sim_handler handlers[] = {
	{ MLXK_CMD_QUERY_ESW_FUNCTIONS, query_esw_functions, SIM_READS },
	{ MLXK_CMD_QUERY_ESW_VPORT_CONTEXT, query_esw_vport_context, SIM_READS },
	{ MLXK_CMD_QUERY_LAG, sim_bond_query, SIM_READS },
	{ 0 },
};

const struct sim_object_type sim_vport_class = {
	.name = "vport",
	.handlers = handlers,
};

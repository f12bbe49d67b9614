/* SPDX-License-Identifier: BSD-3-Clause */
/* Adds the capabilities that only Linux reads to those of sim/device/. */
#include "sim/device/caps.h"
#include "common/prm/offload.h"
#include "sim/guest/pci.h"

#define GENERAL(field, value) MLXK_SET(cmd_hca_cap, page, field, value)
#define ASYNC_EQS 4
#define LOG_MAX_ADDRESSES 7
#define LOG_MAX_VLANS 12
#define ROCE_IPV4_AND_IPV6 0x6
#define REG_C_0 0x1
#define UCTX_CAP_RAW_TX 0x1
#define UCTX_CAP_INTERNAL_DEV_RES 0x2

static void add_general(const struct sim_model *model, uint8_t *page)
{
	GENERAL(log_max_eq, __builtin_ctz(SIM_MAX_EQS));
	GENERAL(log_max_eq_sz, SIM_LOG_MAX_EQ_SIZE);
	GENERAL(max_num_eqs, model->vectors + ASYNC_EQS);
	GENERAL(uar_sz, SIM_LOG_BAR_MB);
	GENERAL(cq_moderation, 1);
	GENERAL(log_max_current_uc_list, LOG_MAX_ADDRESSES);
	GENERAL(log_max_current_mc_list, LOG_MAX_ADDRESSES);
	GENERAL(log_max_vlan_list, LOG_MAX_VLANS);
	GENERAL(vport_group_manager, !model->vf);
	GENERAL(pcam_reg, 1);
	GENERAL(uctx_cap, UCTX_CAP_RAW_TX | UCTX_CAP_INTERNAL_DEV_RES);
	GENERAL(device_memory, sim_has_sw_steering(model));
	/* mlx5_ib makes two SRQs and two XRC domains of its own, and fails without them. */
	GENERAL(xrc, 1);
	GENERAL(log_max_srq, 1);
	GENERAL(log_max_srq_sz, model->log_max_wq_sz);
	/* Linux then lists an MR's pages in CREATE_MKEY, not in a UMR (hw/mlx5/umr.h). */
	GENERAL(umr_modify_entity_size_disabled, 1);
}

/* Linux has no tables for users without these (core/fs_core.c, FS_CHAINING_CAPS). */
static void add_chaining(uint8_t *table)
{
	MLXK_SET(flow_table_prop_layout, table, modify_root, 1);
	MLXK_SET(flow_table_prop_layout, table, flow_table_modify, 1);
}

/* Linux stamps a vport's metadata on its frames with an ingress ACL (core/esw/acl/). */
static void add_switch_tables(const struct sim_model *model, uint8_t *page)
{
	uint8_t *acl =
		MLXK_ADDR(flow_table_eswitch_cap, page, flow_table_properties_esw_acl_ingress);

	add_chaining(MLXK_ADDR(flow_table_eswitch_cap, page, flow_table_properties_nic_esw_fdb));
	if (!model->port_metadata)
		return;
	MLXK_SET(flow_table_eswitch_cap, page, fdb_to_vport_reg_c_id, REG_C_0);
	MLXK_SET(flow_table_eswitch_cap, page, flow_source, 1); /* 6.1 demands it too. */
	MLXK_SET(flow_table_prop_layout, acl, ft_support, 1);
	MLXK_SET(flow_table_prop_layout, acl, log_max_ft_size, model->log_max_ft_size);
	MLXK_SET(flow_table_prop_layout, acl, max_modify_header_actions, 1);
}

/* With RoCE, Linux enters switchdev mode only if it can make this table (core/rdma.c). */
static void add_roce_table(const struct sim_model *model, uint8_t *table)
{
	MLXK_SET(flow_table_prop_layout, table, ft_support, 1);
	MLXK_SET(flow_table_prop_layout, table, table_miss_action_domain, 1);
	MLXK_SET(flow_table_prop_layout, table, log_max_ft_size, model->log_max_ft_size);
	MLXK_SET(flow_table_prop_layout, table, max_ft_level, SIM_MAX_TABLE_LEVEL);
	add_chaining(table);
}

int sim_guest_query_caps(struct sim_command *command)
{
	uint8_t *page = MLXK_ADDR(query_hca_cap_out, command->out, capability);

	if (sim_command_dispatch(command))
		return command->status;
	if (command->op_mod >> 1 == MLXK_CAP_GENERAL)
		add_general(&command->adapter->model, page);
	/* mlx5_ib cannot register a RoCE port that lacks one (hw/mlx5/main.c, get_core_cap_flags).
	 */
	if (command->op_mod >> 1 == MLXK_CAP_ROCE)
		MLXK_SET(roce_cap, page, l3_type, ROCE_IPV4_AND_IPV6);
	if (command->op_mod >> 1 == MLXK_CAP_FLOW_TABLE) {
		add_chaining(
			MLXK_ADDR(flow_table_nic_cap, page, flow_table_properties_nic_receive));
		add_chaining(
			MLXK_ADDR(flow_table_nic_cap, page, flow_table_properties_nic_transmit));
	}
	if (!command->adapter->eswitch)
		return 0;
	if (command->op_mod >> 1 == MLXK_CAP_FLOW_TABLE)
		add_roce_table(&command->adapter->model,
			       MLXK_ADDR(flow_table_nic_cap, page,
					 flow_table_properties_nic_receive_rdma));
	if (command->op_mod >> 1 == MLXK_CAP_ESWITCH_FLOW_TABLE)
		add_switch_tables(&command->adapter->model, page);
	if (command->op_mod >> 1 == MLXK_CAP_ESWITCH)
		MLXK_SET(e_switch_cap, page, esw_uplink_ingress_acl,
			 command->adapter->model.port_metadata);
	return 0;
}

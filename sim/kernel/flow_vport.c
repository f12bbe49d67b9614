/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * In switchdev mode Linux ties a verbs flow and a raw-packet queue pair to their port's vport. It
 * does neither for DevX.
 */
#include "sim/kernel/flow.h"
#include "sim/kernel/interface.h"
#include "sim/kernel/switchdev.h"
#include "sim/kernel/verbs_device.h"
#include "sim/layout/layout.h"

#define SET_MISC(match, field, value)                                                           \
	MLXK_SET(fte_match_set_misc, MLXK_ADDR(fte_match_param, match, misc_parameters), field, \
		 value)
#define SET_REG_C_0(match, value)                                                           \
	MLXK_SET(fte_match_set_misc2, MLXK_ADDR(fte_match_param, match, misc_parameters_2), \
		 metadata_reg_c_0, value)

int sim_vport_of(const struct sim_context *context, unsigned int number,
		 struct sim_vport_info *info)
{
	int interface = sim_verbs_port_interface(context->port, number);
	const struct sim_run_port *port;

	if (interface < 0)
		return -EOPNOTSUPP;
	port = &sim_run()->ports[sim_interface_port(interface)];
	*info = (struct sim_vport_info){ .number = SIM_VPORT_UPLINK,
					 .owner_vhca_id = port->parent,
					 .metadata = sim_switchdev_uplink_metadata() };
	if (sim_is_representor(interface)) {
		info->number = port->vport;
		info->vhca_id = sim_interface_port(interface);
		info->metadata = port->metadata;
	}
	info->object = sim_adapter_vport(context->adapter, port->parent, info->number);
	return 0;
}

static int get_vport(const struct sim_call *call, unsigned int number, struct sim_vport_info *info)
{
	if (!sim_vport_of(call->context, number, info))
		return 0;
	sim_refuse(call, EINVAL, "port %u stands for no vport", number);
	return -EINVAL;
}

/* Linux: hw/mlx5/fs.c, mlx5_ib_set_rule_source_port */
int sim_flow_match_vport(const struct sim_call *call, unsigned int number,
			 struct sim_root_rule *rule)
{
	struct sim_vport_info vport;
	int err = get_vport(call, number, &vport);

	if (!err && vport.metadata) {
		rule->criteria |= MLXK_MATCH_MISC2;
		SET_REG_C_0(&rule->mask[0], SIM_METADATA_MASK);
		SET_REG_C_0(&rule->value[0], vport.metadata);
	} else if (!err) {
		rule->criteria |= MLXK_MATCH_MISC;
		SET_MISC(&rule->mask[0], source_port, UINT16_MAX);
		SET_MISC(&rule->value[0], source_port, vport.number);
	}
	return err;
}

/* Linux: core/eswitch_offloads.c, mlx5_eswitch_add_send_to_vport_rule */
int sim_flow_send_to_vport(const struct sim_call *call, unsigned int number,
			   const struct sim_object *sq, struct sim_object **handle)
{
	struct sim_root_rule rule = { .criteria = MLXK_MATCH_MISC,
				      .table_type = MLXK_FLOW_TABLE_FDB,
				      .fate = SIM_ROOT_FORWARD };
	struct sim_vport_info vport;
	int err = get_vport(call, number, &vport);

	if (err)
		return err;
	rule.destination = vport.object;
	SET_MISC(&rule.mask[0], source_sqn, UINT32_MAX);
	SET_MISC(&rule.mask[0], source_port, UINT16_MAX);
	SET_MISC(&rule.value[0], source_sqn, sim_object_id(sq));
	SET_MISC(&rule.value[0], source_port, sim_run()->ports[call->context->port].vport);
	return sim_adapter_add_root_rule(call->context->adapter, &rule, handle);
}

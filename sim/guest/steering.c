/* SPDX-License-Identifier: BSD-3-Clause */
/* The commands with which Linux chains its flow tables, and puts the first at the root. */
#include "sim/device/eswitch.h"
#include "sim/guest/pci.h"

#define DISCONNECT 1
#define MODIFY_MISS_TABLE 0x1

static void put_at_root(struct sim_adapter *adapter, unsigned int type,
			const struct sim_table *table)
{
	sim_root_set(adapter, type, table);
	if (type == MLXK_FLOW_TABLE_FDB)
		adapter->eswitch->is_legacy = !table;
}

static int set_root(struct sim_command *command)
{
	unsigned int type = MLXK_GET(set_flow_table_root_in, command->in, table_type);
	struct sim_flow_table *table;

	if (type == SIM_TABLE_TYPE_INGRESS_ACL)
		return sim_switch_set_acl(command);
	if (type == SIM_TABLE_TYPE_RDMA_RX && command->adapter->eswitch)
		return 0;
	if (!sim_has_table_type(&command->adapter->model, type))
		return sim_bad_parameter(command, "tables of type %u are not offered", type);
	if (command->op_mod == DISCONNECT) {
		put_at_root(command->adapter, type, NULL);
		return 0;
	}
	table = sim_object_get(command, SIM_TYPE_flow_table,
			       MLXK_GET(set_flow_table_root_in, command->in, table_id));
	if (table)
		put_at_root(command->adapter, type, &table->table);
	return command->status;
}

/* Linux 6.1 destroys its last table without disconnecting it. */
void sim_steering_forget(const struct sim_object *object)
{
	const struct sim_flow_table *table = (const struct sim_flow_table *)object;

	if (object->type == SIM_TYPE_flow_table &&
	    sim_root_table(object->adapter, table->type) == &table->table)
		put_at_root(object->adapter, table->type, NULL);
}

static int modify_table(struct sim_command *command)
{
	const uint8_t *in = command->in;
	const uint8_t *context = MLXK_ADDR(modify_flow_table_in, in, flow_table_context);
	struct sim_flow_table *table, *next = NULL;

	if (command->uid ||
	    MLXK_GET(modify_flow_table_in, in, modify_field_select) != MODIFY_MISS_TABLE)
		return sim_command_dispatch(command);
	table = sim_object_get(command, SIM_TYPE_flow_table,
			       MLXK_GET(modify_flow_table_in, in, table_id));
	if (MLXK_GET(flow_table_context, context, table_miss_action) == MLXK_MISS_GO_TO_TABLE)
		next = sim_object_get(command, SIM_TYPE_flow_table,
				      MLXK_GET(flow_table_context, context, table_miss_id));
	if (command->status)
		return command->status;
	if (next && (next->type != table->type || next->level <= table->level))
		return sim_bad_parameter(command,
					 "a miss leads to a higher level of the same type");
	sim_object_release(&table->object, 0, table->object.held_count);
	if (next)
		sim_object_hold(&table->object, &next->object);
	table->table.on_miss = next ? &next->table : NULL;
	return 0;
}

const struct sim_handler sim_steering_handlers[] = {
	{ MLXK_CMD_SET_FLOW_TABLE_ROOT, set_root, 0 },
	{ MLXK_CMD_MODIFY_FLOW_TABLE, modify_table, 0 },
	{ 0 },
};

/* SPDX-License-Identifier: BSD-3-Clause */
/* Flow samplers: every frame goes on to one table, and one in N also to another. */
#include "common/prm/offload.h"
#include "sim/device/layout.h"
#include "sim/device/steering.h"

/* Its object.held[] has these tables. */
enum {
	SAMPLE_TABLE,
	DEFAULT_TABLE,
};

struct sampler {
	struct sim_object object;
	uint8_t context[MLXK_SIZE(sampler_obj)];
	struct sim_flow_count seen;
};

void sim_sampler_forward(struct sim_verdict *verdict, struct sim_object *object,
			 struct sim_match_value *match, uint32_t tag)
{
	struct sampler *sampler = (struct sampler *)object;

	sim_verdict_add_count(verdict, &sampler->seen, 0);
	if (sampler->seen.packets % MLXK_GET(sampler_obj, sampler->context, sample_ratio) == 0)
		sim_verdict_forward(verdict, object->held[SAMPLE_TABLE], match, tag);
	sim_verdict_forward(verdict, object->held[DEFAULT_TABLE], match, tag);
}

static int use_table(struct sim_command *command, const uint8_t *given, uint32_t id)
{
	const struct sim_flow_table *table = sim_object_use(command, SIM_TYPE_flow_table, id);

	if (!table)
		return command->status;
	if (table->type != MLXK_GET(sampler_obj, given, table_type) ||
	    (table->level <= MLXK_GET(sampler_obj, given, level) &&
	     !MLXK_GET(sampler_obj, given, ignore_flow_level)))
		return sim_bad_parameter(command,
					 "table %#x is of another type, or too low a level", id);
	return 0;
}

static int create_sampler(struct sim_command *command)
{
	const uint8_t *given = command->in + MLXK_SIZE(general_obj_in);
	struct sampler *sampler = sim_object_new(command, SIM_TYPE_sampler);

	if (!sampler ||
	    sim_check_list(command, MLXK_SIZE(general_obj_in), 1, MLXK_SIZE(sampler_obj)))
		return command->status;
	if (!sim_has_sw_steering(&command->adapter->model) ||
	    MLXK_GET(sampler_obj, given, table_type) == MLXK_FLOW_TABLE_NIC_TX)
		return sim_bad_parameter(command,
					 "only STEs of NIC Rx or the FDB can lead to a sampler");
	if (!MLXK_GET(sampler_obj, given, sample_ratio) ||
	    sim_layout_stray_bit(SIM_LAYOUT_sampler_obj, given, MLXK_SIZE(sampler_obj)) >= 0)
		return sim_bad_parameter(command, "its ratio is 0, or a reserved bit is set");
	if (use_table(command, given, MLXK_GET(sampler_obj, given, sample_table_id)) ||
	    use_table(command, given, MLXK_GET(sampler_obj, given, default_table_id)))
		return command->status;
	sim_object_keep_context(&sampler->object, sampler->context, given,
				sizeof(sampler->context));
	MLXK_SET(sampler_obj, sampler->context, sw_steering_icm_address_rx,
		 sim_object_icm_address(&sampler->object));
	if (MLXK_GET(sampler_obj, given, table_type) == MLXK_FLOW_TABLE_FDB)
		MLXK_SET(sampler_obj, sampler->context, sw_steering_icm_address_tx,
			 sim_object_icm_address(&sampler->object));
	MLXK_SET(general_obj_out, command->out, obj_id, sampler->object.id);
	return 0;
}

static int query_sampler(struct sim_command *command)
{
	const struct sampler *sampler = sim_object_get(
		command, SIM_TYPE_sampler, MLXK_GET(general_obj_in, command->in, obj_id));

	if (!sampler)
		return command->status;
	if (command->out_size < MLXK_SIZE(general_obj_out) + sizeof(sampler->context))
		return sim_decline(command, MLXK_STATUS_BAD_OUTPUT_LENGTH,
				   "its reply has no room for the object");
	memcpy(command->out + MLXK_SIZE(general_obj_out), sampler->context,
	       sizeof(sampler->context));
	return 0;
}

static void name_sampler(const struct sim_object *object, void *in)
{
	MLXK_SET(general_obj_in, in, obj_type, SIM_GENERAL_OBJECT_TYPES_SAMPLER);
	MLXK_SET(general_obj_in, in, obj_id, object->id);
}

static bool sampler_named_by(const struct sim_object *object, const void *in)
{
	return MLXK_GET(general_obj_in, in, obj_type) == SIM_GENERAL_OBJECT_TYPES_SAMPLER &&
	       MLXK_GET(general_obj_in, in, obj_id) == object->id;
}

static const struct sim_handler handlers[] = {
	{ MLXK_CMD_CREATE_GENERAL_OBJECT, create_sampler, SIM_HAS_OP_MOD },
	{ MLXK_CMD_QUERY_GENERAL_OBJECT, query_sampler, SIM_HAS_OP_MOD | SIM_READS },
	{ 0 },
};

const struct sim_object_type sim_sampler_class = {
	.name = "sampler",
	.size = sizeof(struct sampler),
	.id_bits = 24,
	.log_max = 16,
	.handlers = handlers,
	.destroy_opcode = MLXK_CMD_DESTROY_GENERAL_OBJECT,
	.name_in = name_sampler,
	.named_by = sampler_named_by,
};

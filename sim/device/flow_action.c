/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates modify-header and packet-reformat objects, and checks and applies a rule's edits. */
#include "sim/device/flow_action.h"

#include "sim/device/layout.h"

struct modify_header {
	struct sim_object object;
	unsigned int table_type;
	unsigned int count;
	struct sim_rewrite rewrites[SIM_MAX_REWRITES];
};

static int need_flow_edits(struct sim_command *command)
{
	if (command->adapter->model.flow_edits)
		return 0;
	command->excused = true;
	return sim_bad_parameter(command, "rules that change frames are not offered");
}

static struct sim_rewrite read_rewrite(const uint8_t *action)
{
	struct sim_rewrite rewrite = {
		.type = MLXK_GET(set_action_in, action, action_type),
		.to = { MLXK_GET(set_action_in, action, field),
			MLXK_GET(set_action_in, action, offset),
			MLXK_GET(set_action_in, action, length) },
		.data = MLXK_GET(set_action_in, action, data),
	};

	/* A length of 0 means 32. An addition takes the whole field, whatever these two say. */
	if (rewrite.type == MLXK_ACTION_TYPE_ADD)
		rewrite.to = (struct sim_bits){ rewrite.to.field, 0, 1 };
	else if (!rewrite.to.length)
		rewrite.to.length = 32;
	if (rewrite.type == MLXK_ACTION_TYPE_COPY) {
		rewrite.from = rewrite.to;
		rewrite.to.field = MLXK_GET(copy_action_in, action, dst_field);
		rewrite.to.offset = MLXK_GET(copy_action_in, action, dst_offset);
	}
	return rewrite;
}

static int alloc_modify_header(struct sim_command *command)
{
	const uint8_t *action = MLXK_ADDR(alloc_modify_header_context_in, command->in, actions);
	struct modify_header *list = sim_object_new(command, SIM_TYPE_modify_header);

	if (!list || need_flow_edits(command))
		return command->status;
	list->table_type = MLXK_GET(alloc_modify_header_context_in, command->in, table_type);
	list->count = MLXK_GET(alloc_modify_header_context_in, command->in, num_of_actions);
	if (!sim_has_table_type(&command->adapter->model, list->table_type) || !list->count ||
	    list->count > SIM_MAX_REWRITES)
		return sim_bad_parameter(command, "a table of type %u takes no list of %u actions",
					 list->table_type, list->count);
	if (sim_check_list(command, MLXK_SIZE(alloc_modify_header_context_in), list->count,
			   MLXK_SIZE(set_action_in)))
		return command->status;
	for (unsigned int i = 0; i < list->count; i++, action += MLXK_SIZE(set_action_in)) {
		const char *refusal;

		list->rewrites[i] = read_rewrite(action);
		refusal = sim_rewrite_refusal(&list->rewrites[i], list->table_type);
		if (list->rewrites[i].type == MLXK_ACTION_TYPE_COPY &&
		    sim_layout_stray_bit(SIM_LAYOUT_copy_action_in, action,
					 MLXK_SIZE(copy_action_in)) >= 0)
			refusal = "it has a reserved bit set";
		if (refusal)
			return sim_bad_parameter(command, "action %u: %s", i, refusal);
	}
	MLXK_SET(alloc_modify_header_context_out, command->out, modify_header_id, list->object.id);
	return 0;
}

static const struct sim_handler modify_header_handlers[] = {
	{ MLXK_CMD_ALLOC_MODIFY_HEADER_CONTEXT, alloc_modify_header, 0 },
	{ 0 },
};

const struct sim_object_type sim_modify_header_class = {
	.name = "modify_header",
	.size = sizeof(struct modify_header),
	.id_bits = 24,
	.log_max = 20,
	.handlers = modify_header_handlers,
	.destroy_opcode = MLXK_CMD_DEALLOC_MODIFY_HEADER_CONTEXT,
};

static int alloc_packet_reformat(struct sim_command *command)
{
	const uint8_t *context =
		MLXK_ADDR(alloc_packet_reformat_context_in, command->in, packet_reformat_context);
	const uint8_t *data = MLXK_ADDR(packet_reformat_context_in, context, reformat_data);
	struct sim_packet_reformat *reformat = sim_object_new(command, SIM_TYPE_packet_reformat);

	if (!reformat || need_flow_edits(command))
		return command->status;
	reformat->type = MLXK_GET(packet_reformat_context_in, context, reformat_type);
	reformat->size = MLXK_GET(packet_reformat_context_in, context, reformat_data_size);
	if (reformat->type < SIM_REFORMAT_TYPE_L2_TO_L2_TUNNEL ||
	    reformat->type > SIM_REFORMAT_TYPE_L2_TO_L3_TUNNEL)
		return sim_bad_parameter(command, "reformat_type %u is not offered",
					 reformat->type);
	/* An STE counts these bytes in pairs. */
	if (reformat->size < SIM_ETHERNET_BYTES || reformat->size > SIM_MAX_ENCAP_BYTES ||
	    reformat->size % 2)
		return sim_bad_parameter(command, "%u bytes are not an even number from %u to %u",
					 reformat->size, SIM_ETHERNET_BYTES, SIM_MAX_ENCAP_BYTES);
	if (reformat->type == SIM_REFORMAT_TYPE_L3_TUNNEL_TO_L2 &&
	    reformat->size != SIM_ETHERNET_BYTES &&
	    reformat->size != SIM_ETHERNET_BYTES + SIM_VLAN_BYTES)
		return sim_bad_parameter(command, "%u bytes are no Ethernet header",
					 reformat->size);
	if (sim_check_list(command, data - command->in, reformat->size, 1))
		return command->status;
	memcpy(reformat->data, data, reformat->size);
	MLXK_SET(alloc_packet_reformat_context_out, command->out, packet_reformat_id,
		 reformat->object.id);
	return 0;
}

static const struct sim_handler packet_reformat_handlers[] = {
	{ MLXK_CMD_ALLOC_PACKET_REFORMAT_CONTEXT, alloc_packet_reformat, 0 },
	{ 0 },
};

const struct sim_object_type sim_packet_reformat_class = {
	.name = "packet_reformat",
	.size = sizeof(struct sim_packet_reformat),
	.id_bits = 24,
	.log_max = 20,
	.handlers = packet_reformat_handlers,
	.destroy_opcode = MLXK_CMD_DEALLOC_PACKET_REFORMAT_CONTEXT,
};

static const struct sim_packet_reformat *reformat_of(const struct sim_edits *edits)
{
	return (const struct sim_packet_reformat *)edits->packet_reformat;
}

static bool decaps_to_l3(const struct sim_edits *edits)
{
	return edits->packet_reformat &&
	       reformat_of(edits)->type == SIM_REFORMAT_TYPE_L3_TUNNEL_TO_L2;
}

static bool encaps(const struct sim_edits *edits)
{
	return edits->packet_reformat && !decaps_to_l3(edits);
}

int sim_edits_check(struct sim_command *command, const struct sim_edits *edits,
		    unsigned int table_type, unsigned int fate)
{
	const struct modify_header *list = (const struct modify_header *)edits->modify_header;
	bool decaps = edits->actions & SIM_FLOW_CONTEXT_ACTION_DECAP;
	bool removes = decaps || decaps_to_l3(edits) || edits->actions & SIM_FLOW_POPS;
	bool adds = encaps(edits) || edits->actions & SIM_FLOW_PUSHES;

	if (!edits->actions || need_flow_edits(command))
		return command->status;
	if ((table_type == MLXK_FLOW_TABLE_NIC_RX && adds) ||
	    (table_type == MLXK_FLOW_TABLE_NIC_TX && removes))
		return sim_bad_parameter(command,
					 "NIC Rx only removes headers, and NIC Tx only adds them");
	if (list && list->table_type != table_type)
		return sim_bad_parameter(command, "its rewrite is for another type of table");
	if (fate == MLXK_FLOW_DROP)
		return sim_bad_parameter(command, "it both changes and drops its frames");
	if ((decaps && decaps_to_l3(edits)) ||
	    (edits->actions & SIM_FLOW_POPS) == SIM_FLOW_CONTEXT_ACTION_VLAN_POP_2 ||
	    (edits->actions & SIM_FLOW_PUSHES) == SIM_FLOW_CONTEXT_ACTION_VLAN_PUSH_2)
		return sim_bad_parameter(command,
					 "it has two decaps, or a second VLAN with no first");
	return 0;
}

void sim_edits_hold(struct sim_object *holder, const struct sim_edits *edits)
{
	if (edits->modify_header)
		sim_object_hold(holder, edits->modify_header);
	if (edits->packet_reformat)
		sim_object_hold(holder, edits->packet_reformat);
}

static bool remove_up_to(struct sim_copy *copy, enum sim_anchor anchor)
{
	return sim_edit_remove(copy, 0, sim_anchor_offset(&copy->packet, anchor));
}

bool sim_edits_remove(struct sim_copy *copy, const struct sim_edits *edits)
{
	const struct sim_packet_reformat *reformat = reformat_of(edits);

	if (edits->actions & SIM_FLOW_CONTEXT_ACTION_DECAP &&
	    !remove_up_to(copy, SIM_ANCHOR_INNER_MAC))
		return false;
	if (decaps_to_l3(edits) && (!remove_up_to(copy, SIM_ANCHOR_INNER_IP) ||
				    !sim_edit_insert(copy, 0, reformat->data, reformat->size)))
		return false;
	for (int pops = __builtin_popcount(edits->actions & SIM_FLOW_POPS); pops; pops--)
		if (!sim_edit_remove(copy, sim_anchor_offset(&copy->packet, SIM_ANCHOR_VLAN),
				     SIM_VLAN_BYTES))
			return false;
	return true;
}

bool sim_edits_add(struct sim_copy *copy, const struct sim_edits *edits)
{
	const struct modify_header *list = (const struct modify_header *)edits->modify_header;
	const struct sim_packet_reformat *reformat = reformat_of(edits);

	for (unsigned int i = 0; list && i < list->count; i++)
		sim_edit_rewrite(copy, &list->rewrites[i]);
	for (int i = 0; i < __builtin_popcount(edits->actions & SIM_FLOW_PUSHES); i++) {
		uint32_t tag = htobe32(edits->vlans[i]);

		if (!sim_edit_insert(copy, SIM_ETHERTYPE_AT, &tag, sizeof(tag)))
			return false;
	}
	if (!encaps(edits))
		return true;
	if (reformat->type == SIM_REFORMAT_TYPE_L2_TO_L3_TUNNEL &&
	    !remove_up_to(copy, SIM_ANCHOR_L3))
		return false;
	return sim_edit_encap(copy, reformat->data, reformat->size);
}

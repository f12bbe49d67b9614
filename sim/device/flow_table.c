/* SPDX-License-Identifier: BSD-3-Clause */
/* The commands for flow tables, groups and entries that a user makes through DevX. */
#include "sim/device/steering.h"

#include <search.h>

#include "sim/device/eswitch.h"
#include "sim/device/ste/ste.h"

#define FATES (MLXK_FLOW_ALLOW | MLXK_FLOW_DROP | MLXK_FLOW_FORWARD)
#define MODIFIABLE                                                                     \
	(MLXK_MODIFY_FTE_ACTION | MLXK_MODIFY_FTE_TAG | MLXK_MODIFY_FTE_DESTINATIONS | \
	 MLXK_MODIFY_FTE_COUNTERS)
#define MAX_DESTINATIONS (1 << SIM_LOG_MAX_DESTINATIONS)

struct flow_group {
	struct sim_object object;
	struct sim_group group;
	struct sim_flow_table *table; /* NULL until the group is in it. */
	uint32_t first;
	uint32_t last;
	struct flow_group
		*next; /* Set by compare_ranges(): the group whose range follows this one's. */
};

/* Its object.held[] lists its group, its destinations, its counters and what its edits name. */
struct flow_entry {
	struct sim_object object;
	struct sim_action action;
	const struct sim_flow_table *table;
	uint32_t destination_count;
	uint32_t counter_count;
};

/* An entry's action, before it is known to be valid. */
struct draft {
	unsigned int action;
	uint32_t tag;
	uint32_t destination_count;
	uint32_t counter_count;
	struct sim_object *destinations[MAX_DESTINATIONS];
	struct sim_object *counters[SIM_MAX_ENTRY_COUNTERS];
	struct sim_flow_count *counts[SIM_MAX_ENTRY_COUNTERS];
	struct sim_edits edits;
};

static struct sim_flow_table *get_table(struct sim_command *command, unsigned int type, uint32_t id)
{
	struct sim_flow_table *table = sim_object_get(command, SIM_TYPE_flow_table, id);

	if (!table || table->type == type)
		return table;
	sim_bad_parameter(command, "table %#x is of type %u, not %u", id, table->type, type);
	return NULL;
}

static struct sim_flow_table *get_next_table(struct sim_command *command,
					     const struct sim_flow_table *from, uint32_t id)
{
	struct sim_flow_table *to = get_table(command, from->type, id);

	if (!to || to->level > from->level)
		return to;
	sim_bad_parameter(command, "a table of level %u cannot lead to one of level %u",
			  from->level, to->level);
	return NULL;
}

/* sw_owner_icm_root_1, for the FDB's Tx side. */
static uint8_t *icm_tx_root(uint8_t *context)
{
	return MLXK_ADDR(flow_table_context, context, sws);
}

/* sw_owner_icm_root_0 */
static uint8_t *icm_root(uint8_t *context)
{
	return icm_tx_root(context) + sizeof(uint64_t);
}

static bool is_ste(const struct sim_adapter *adapter, uint64_t address)
{
	return !(address % SIM_STE_BYTES) &&
	       sim_icm_find(adapter, SIM_ICM_STEERING, address, SIM_STE_BYTES);
}

static int set_owner(struct sim_command *command, struct sim_flow_table *table)
{
	const struct sim_model *model = &command->adapter->model;
	uint64_t address = mlxk_bits_get(icm_root(table->context), 0, 64);

	if ((MLXK_GET(flow_table_context, table->context, reformat_en) ||
	     MLXK_GET(flow_table_context, table->context, decap_en)) &&
	    !model->flow_edits)
		return sim_bad_parameter(command, "encap and decap are not offered");
	if (!MLXK_GET(flow_table_context, table->context, sw_owner))
		return address ? sim_bad_parameter(command,
						   "only a table with sw_owner has an ICM root") :
				 0;
	table->table.first_tx_ste = mlxk_bits_get(icm_tx_root(table->context), 0, 64);
	if (!is_ste(command->adapter, address) ||
	    (table->type == MLXK_FLOW_TABLE_FDB &&
	     !is_ste(command->adapter, table->table.first_tx_ste)))
		return sim_bad_parameter(command, "there is no STE at its ICM root");
	table->table.first_ste = address;
	table->table.object = &table->object;
	return 0;
}

static int create_table(struct sim_command *command)
{
	const uint8_t *context = MLXK_ADDR(create_flow_table_in, command->in, flow_table_context);
	unsigned int miss = MLXK_GET(flow_table_context, context, table_miss_action);
	struct sim_flow_table *table, *next;

	if (command->uid && !sim_has_flow_tables(&command->adapter->model)) {
		command->excused = true;
		return sim_bad_parameter(command, "this function may use only the root table");
	}
	table = sim_object_new(command, SIM_TYPE_flow_table);
	if (!table)
		return command->status;
	sim_object_keep_context(&table->object, table->context, context, sizeof(table->context));
	TAILQ_INIT(&table->table.groups);
	table->type = MLXK_GET(create_flow_table_in, command->in, table_type);
	table->level = MLXK_GET(flow_table_context, context, level);
	if (!sim_has_table_type(&command->adapter->model, table->type) ||
	    miss > MLXK_MISS_GO_TO_TABLE)
		return sim_bad_parameter(command, "type %u or miss action %u is not offered",
					 table->type, miss);
	if (MLXK_GET(flow_table_context, context, log_size) >
	    command->adapter->model.log_max_ft_size)
		return sim_bad_parameter(command, "log_size is above %u",
					 command->adapter->model.log_max_ft_size);
	if (!table->level && command->uid)
		return sim_bad_parameter(command, "no root rule could lead to a table of level 0");
	if (miss == MLXK_MISS_GO_TO_TABLE) {
		next = get_next_table(command, table,
				      MLXK_GET(flow_table_context, context, table_miss_id));
		if (!next)
			return command->status;
		sim_object_hold(&table->object, &next->object);
		table->table.on_miss = &next->table;
	}
	MLXK_SET(create_flow_table_out, command->out, table_id, table->object.id);
	return set_owner(command, table);
}

static int query_table(struct sim_command *command)
{
	uint8_t *context = MLXK_ADDR(query_flow_table_out, command->out, flow_table_context);
	const struct sim_flow_table *table =
		get_table(command, MLXK_GET(query_flow_table_in, command->in, table_type),
			  MLXK_GET(query_flow_table_in, command->in, table_id));

	if (!table)
		return command->status;
	memcpy(context, table->context, sizeof(table->context));
	if (table->table.first_ste)
		return 0;
	mlxk_bits_set(icm_root(context), 0, 64, sim_object_icm_address(&table->object));
	if (table->type == MLXK_FLOW_TABLE_FDB)
		memcpy(icm_tx_root(context), icm_root(context), sizeof(uint64_t));
	return 0;
}

static bool table_named_by(const struct sim_object *object, const void *in)
{
	return MLXK_GET(query_flow_table_in, in, table_id) == object->id;
}

static void name_table(const struct sim_object *object, void *in)
{
	MLXK_SET(destroy_flow_table_in, in, table_type,
		 ((const struct sim_flow_table *)object)->type);
	MLXK_SET(destroy_flow_table_in, in, table_id, object->id);
}

static const struct sim_handler table_handlers[] = {
	{ MLXK_CMD_CREATE_FLOW_TABLE, create_table, 0 },
	{ MLXK_CMD_QUERY_FLOW_TABLE, query_table, SIM_READS },
	{ 0 },
};

const struct sim_object_type sim_flow_table_class = {
	.name = "flow_table",
	.size = sizeof(struct sim_flow_table),
	.id_bits = 24,
	.log_max = 16,
	.handlers = table_handlers,
	.destroy_opcode = MLXK_CMD_DESTROY_FLOW_TABLE,
	.name_in = name_table,
	.named_by = table_named_by,
};

static int compare_ranges(const void *left, const void *right)
{
	struct flow_group *wanted = (struct flow_group *)left, *other = (struct flow_group *)right;

	if (wanted->last >= other->first)
		return wanted->first > other->last;
	wanted->next = other;
	return -1;
}

/*
 * The lowest flow index wins (Linux relies on it: core/lib/fs_ttc.c), so groups are kept sorted by
 * their ranges.
 */
static int place_group(struct sim_command *command, struct flow_group *group,
		       struct sim_flow_table *table)
{
	uint32_t size = 1u << MLXK_GET(flow_table_context, table->context, log_size);
	struct flow_group **found;

	if (table->table.first_ste)
		return sim_bad_parameter(command, "a table with sw_owner has no groups");
	if (group->first > group->last || group->last >= size)
		return sim_bad_parameter(command, "%u to %u is no range in a table of %u",
					 group->first, group->last, size);
	found = tsearch(group, &table->ranges, compare_ranges);
	if (!found)
		return sim_decline(command, MLXK_STATUS_NO_RESOURCES, "out of memory");
	if (*found != group)
		return sim_bad_parameter(command, "its range overlaps that of group %#x",
					 (*found)->object.id);
	if (group->next)
		TAILQ_INSERT_BEFORE(&group->next->group, &group->group, link);
	else
		TAILQ_INSERT_TAIL(&table->table.groups, &group->group, link);
	group->table = table;
	sim_object_hold(&group->object, &table->object);
	return 0;
}

static int create_group(struct sim_command *command)
{
	const uint8_t *in = command->in;
	const uint8_t *mask = MLXK_ADDR(create_flow_group_in, in, match_criteria);
	struct sim_flow_table *table =
		get_table(command, MLXK_GET(create_flow_group_in, in, table_type),
			  MLXK_GET(create_flow_group_in, in, table_id));
	struct flow_group *group;

	if (!table || sim_mask_check(command, mask,
				     MLXK_GET(create_flow_group_in, in, match_criteria_enable)))
		return command->status;
	group = sim_object_new(command, SIM_TYPE_flow_group);
	if (!group)
		return command->status;
	sim_group_init(&group->group, mask);
	group->first = MLXK_GET(create_flow_group_in, in, start_flow_index);
	group->last = MLXK_GET(create_flow_group_in, in, end_flow_index);
	MLXK_SET(create_flow_group_out, command->out, group_id, group->object.id);
	return place_group(command, group, table);
}

static void destroy_group(struct sim_object *object)
{
	struct flow_group *group = (struct flow_group *)object;

	if (!group->table)
		return;
	tdelete(group, &group->table->ranges, compare_ranges);
	TAILQ_REMOVE(&group->table->table.groups, &group->group, link);
}

static void name_group(const struct sim_object *object, void *in)
{
	name_table(&((const struct flow_group *)object)->table->object, in);
	MLXK_SET(destroy_flow_group_in, in, group_id, object->id);
}

static const struct sim_handler group_handlers[] = {
	{ MLXK_CMD_CREATE_FLOW_GROUP, create_group, 0 },
	{ 0 },
};

const struct sim_object_type sim_flow_group_class = {
	.name = "flow_group",
	.size = sizeof(struct flow_group),
	.id_bits = 24,
	.log_max = 20,
	.handlers = group_handlers,
	.destroy_opcode = MLXK_CMD_DESTROY_FLOW_GROUP,
	.destroy = destroy_group,
	.name_in = name_group,
};

static struct sim_object *get_destination(struct sim_command *command,
					  const struct sim_flow_table *table,
					  const uint8_t *element)
{
	unsigned int type = MLXK_GET(dest_format_struct, element, destination_type);
	uint32_t id = MLXK_GET(dest_format_struct, element, destination_id);

	if (type == MLXK_DESTINATION_TABLE &&
	    !MLXK_GET(flow_table_context, table->context, termination_table))
		return (struct sim_object *)get_next_table(command, table, id);
	if (type == MLXK_DESTINATION_TIR && table->type == MLXK_FLOW_TABLE_NIC_RX)
		return sim_object_get(command, SIM_TYPE_tir, id);
	if ((type == MLXK_DESTINATION_VPORT || type == SIM_IFC_FLOW_DESTINATION_TYPE_UPLINK) &&
	    table->type == MLXK_FLOW_TABLE_FDB)
		return sim_vport_get_destination(command, element);
	sim_bad_parameter(command, "this table has no destinations of type %u", type);
	return NULL;
}

static int read_edits(struct sim_command *command, const struct sim_flow_table *table,
		      const uint8_t *context, struct sim_edits *edits)
{
	*edits = (struct sim_edits){
		.actions = MLXK_GET(flow_context, context, action) & SIM_FLOW_EDITS,
		.vlans = { MLXK_GET(flow_context, context, push_vlan),
			   MLXK_GET(flow_context, context, push_vlan_2) },
	};
	if ((edits->actions & SIM_FLOW_CONTEXT_ACTION_PACKET_REFORMAT &&
	     !MLXK_GET(flow_table_context, table->context, reformat_en)) ||
	    (edits->actions & SIM_FLOW_CONTEXT_ACTION_DECAP &&
	     !MLXK_GET(flow_table_context, table->context, decap_en)))
		return sim_bad_parameter(command, "its table lacks reformat_en or decap_en");
	if (edits->actions & SIM_FLOW_CONTEXT_ACTION_MOD_HDR)
		edits->modify_header =
			sim_object_get(command, SIM_TYPE_modify_header,
				       MLXK_GET(flow_context, context, modify_header_id));
	if (edits->actions & SIM_FLOW_CONTEXT_ACTION_PACKET_REFORMAT)
		edits->packet_reformat =
			sim_object_get(command, SIM_TYPE_packet_reformat,
				       MLXK_GET(flow_context, context, packet_reformat_id));
	return command->status;
}

/* Overwrites the chosen MODIFIABLE parts of a draft with the command's. */
static int read_draft(struct sim_command *command, const struct sim_flow_table *table,
		      unsigned int parts, struct draft *draft)
{
	const uint8_t *context = MLXK_ADDR(set_fte_in, command->in, flow_context);
	const uint8_t *list = MLXK_ADDR(flow_context, context, destination);
	size_t destinations = MLXK_GET(flow_context, context, destination_list_size);
	size_t counters = MLXK_GET(flow_context, context, flow_counter_list_size);
	const size_t step = MLXK_SIZE(dest_format_struct);

	if (destinations > MAX_DESTINATIONS || counters > SIM_MAX_ENTRY_COUNTERS)
		return sim_bad_parameter(command, "it has over %u destinations or %u counters",
					 MAX_DESTINATIONS, SIM_MAX_ENTRY_COUNTERS);
	if (sim_check_list(command, MLXK_SIZE(set_fte_in), destinations + counters, step))
		return command->status;
	if (parts & MLXK_MODIFY_FTE_ACTION) {
		draft->action = MLXK_GET(flow_context, context, action) & ~SIM_FLOW_EDITS;
		if (read_edits(command, table, context, &draft->edits))
			return command->status;
	}
	if (parts & MLXK_MODIFY_FTE_TAG)
		draft->tag = MLXK_GET(flow_context, context, flow_tag);
	if (parts & MLXK_MODIFY_FTE_DESTINATIONS) {
		draft->destination_count = destinations;
		for (size_t i = 0; i < destinations; i++)
			draft->destinations[i] = get_destination(command, table, list + i * step);
	}
	if (parts & MLXK_MODIFY_FTE_COUNTERS) {
		draft->counter_count = counters;
		for (size_t i = 0; i < counters; i++)
			draft->counts[i] = sim_flow_count_get(
				command,
				MLXK_GET(flow_counter_list, list + (destinations + i) * step,
					 flow_counter_id),
				&draft->counters[i]);
	}
	return command->status;
}

static struct draft draft_of(const struct flow_entry *entry)
{
	struct sim_object **held = entry->object.held + 1;
	struct draft draft = { .action = entry->action.fate,
			       .tag = entry->action.tag,
			       .destination_count = entry->destination_count,
			       .counter_count = entry->counter_count,
			       .edits = entry->action.edits };

	if (draft.counter_count)
		draft.action |= MLXK_FLOW_COUNT;
	memcpy(draft.destinations, held, draft.destination_count * sizeof(*held));
	memcpy(draft.counters, held + draft.destination_count, draft.counter_count * sizeof(*held));
	memcpy(draft.counts, entry->action.counts, sizeof(draft.counts));
	return draft;
}

static int set_action(struct sim_command *command, struct flow_entry *entry, unsigned int parts)
{
	struct draft draft = draft_of(entry);
	uint32_t old_count = entry->object.held_count - 1;

	if (read_draft(command, entry->table, parts, &draft))
		return command->status;
	if (draft.action & ~(FATES | MLXK_FLOW_COUNT) ||
	    __builtin_popcount(draft.action & FATES) != 1)
		return sim_bad_parameter(
			command, "action %#x is not one of allow, drop and forward", draft.action);
	if (!(draft.action & MLXK_FLOW_FORWARD) != !draft.destination_count ||
	    !(draft.action & MLXK_FLOW_COUNT) != !draft.counter_count)
		return sim_bad_parameter(
			command, "action %#x does not go with %u destinations and %u counters",
			draft.action, draft.destination_count, draft.counter_count);
	if (sim_edits_check(command, &draft.edits, entry->table->type, draft.action & FATES))
		return command->status;
	entry->action.edits = draft.edits;
	entry->counter_count = draft.counter_count;
	entry->action.fate = draft.action & FATES;
	entry->action.tag = draft.tag;
	entry->destination_count = draft.destination_count;
	for (uint32_t i = 0; i < draft.destination_count; i++)
		sim_object_hold(&entry->object, draft.destinations[i]);
	for (uint32_t i = 0; i < SIM_MAX_ENTRY_COUNTERS; i++) {
		entry->action.counts[i] = i < draft.counter_count ? draft.counts[i] : NULL;
		if (i < draft.counter_count)
			sim_object_hold(&entry->object, draft.counters[i]);
	}
	sim_edits_hold(&entry->object, &draft.edits);
	sim_object_release(&entry->object, 1, old_count);
	return 0;
}

static int create_entry(struct sim_command *command, const struct sim_flow_table *table,
			uint32_t index)
{
	const uint8_t *context = MLXK_ADDR(set_fte_in, command->in, flow_context);
	const uint8_t *value = MLXK_ADDR(flow_context, context, match_value);
	struct flow_group *group = sim_object_get(command, SIM_TYPE_flow_group,
						  MLXK_GET(flow_context, context, group_id));
	struct flow_entry *entry;

	if (!group)
		return command->status;
	if (group->table != table || index < group->first || index > group->last)
		return sim_bad_parameter(command, "index %u of this table is not in group %#x",
					 index, group->object.id);
	if (!sim_group_covers(&group->group, value))
		return sim_bad_parameter(command, "its value has a bit outside the group's mask");
	if (sim_group_find(&group->group, value))
		return sim_bad_parameter(command, "the group has an entry with the same value");
	entry = sim_object_new_named(command, SIM_TYPE_flow_entry, table->object.id, index);
	if (!entry)
		return command->status;
	entry->table = table;
	entry->action.owner = &entry->object;
	sim_object_hold(&entry->object, &group->object);
	if (set_action(command, entry, MODIFIABLE))
		return command->status;
	sim_action_add(&entry->action, &group->group, value);
	return 0;
}

static int set_entry(struct sim_command *command)
{
	const uint8_t *in = command->in;
	const struct sim_flow_table *table = get_table(
		command, MLXK_GET(set_fte_in, in, table_type), MLXK_GET(set_fte_in, in, table_id));
	unsigned int parts = MLXK_GET(set_fte_in, in, modify_enable_mask);
	uint32_t index = MLXK_GET(set_fte_in, in, flow_index);
	struct flow_entry *entry;

	if (!table)
		return command->status;
	if (command->op_mod > MLXK_FTE_MODIFY || parts & ~MODIFIABLE)
		return sim_bad_parameter(command, "its op_mod or modify_enable_mask is reserved");
	entry = sim_object_find(command->adapter, SIM_TYPE_flow_entry, table->object.id, index);
	if (!entry != (command->op_mod == MLXK_FTE_CREATE))
		return sim_decline(command, MLXK_STATUS_BAD_RESOURCE_STATE, "index %u is %s", index,
				   entry ? "taken" : "free");
	return entry ? set_action(command, entry, parts) : create_entry(command, table, index);
}

static void destroy_entry(struct sim_object *object)
{
	sim_action_remove(&((struct flow_entry *)object)->action);
}

static void name_entry(const struct sim_object *object, void *in)
{
	name_table(&((const struct flow_entry *)object)->table->object, in);
	MLXK_SET(delete_fte_in, in, flow_index, object->id);
}

static bool entry_named_by(const struct sim_object *object, const void *in)
{
	return MLXK_GET(set_fte_in, in, flow_index) == object->id;
}

static const struct sim_handler entry_handlers[] = {
	{ MLXK_CMD_SET_FLOW_TABLE_ENTRY, set_entry, SIM_HAS_OP_MOD },
	{ 0 },
};

const struct sim_object_type sim_flow_entry_class = {
	.name = "flow_entry",
	.size = sizeof(struct flow_entry),
	.log_max = 24,
	.handlers = entry_handlers,
	.destroy_opcode = MLXK_CMD_DELETE_FLOW_TABLE_ENTRY,
	.destroy = destroy_entry,
	.name_in = name_entry,
	.named_by = entry_named_by,
};

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The root flow tables, as Linux manages them (hw/mlx5/fs.c, _get_flow_table): one for each
 * priority, then one for all multicast rules. In the FDB, the last is the kernel's slow path.
 */
#include <errno.h>
#include <stdlib.h>

#include "common/prm/cqe.h"
#include "sim/device/eswitch.h"

#define PRIORITIES 16
#define MULTICAST_LEVEL PRIORITIES
#define SLOW_PATH_LEVEL PRIORITIES
#define LEVELS (PRIORITIES + 1)
#define TABLE_ENTRIES 65536
#define IPV4_IN_ADDRESS 12

struct sim_root {
	struct sim_table tables[LEVELS];
	uint32_t entries[LEVELS];
	const struct sim_table *first;
	const struct sim_table *miss; /* What follows them all, or NULL. */
};

/* Linux gives a new mask the first free range of its table (core/fs_core.c, alloc_auto_flow_group).
 */
struct root_group {
	struct sim_group group;
	unsigned int range;
};

struct root_rule {
	struct sim_object object;
	struct sim_action action;
	unsigned int type;
	unsigned int level;
};

/* A root rule that is being added, and the table and group chosen for it. */
struct placing {
	const struct sim_root_rule *rule;
	unsigned int type;
	unsigned int level;
	unsigned int fate;
	struct sim_group wanted;
	struct sim_group *group; /* The table's group with that mask, if it has one. */
};

const struct sim_table *sim_root_table(const struct sim_adapter *adapter, unsigned int type)
{
	return adapter->root[type] ? adapter->root[type]->first : NULL;
}

void sim_root_set(struct sim_adapter *adapter, unsigned int type, const struct sim_table *table)
{
	free(adapter->root[type]);
	adapter->root[type] = table ? sim_zalloc(sizeof(struct sim_root)) : NULL;
	if (table)
		adapter->root[type]->first = table;
}

/* A miss goes straight to the next table that has rules. */
static void chain_tables(struct sim_root *root)
{
	root->first = root->miss;
	for (int level = LEVELS - 1; level >= 0; level--) {
		root->tables[level].on_miss = root->first;
		if (!TAILQ_EMPTY(&root->tables[level].groups))
			root->first = &root->tables[level];
	}
}

static bool is_multicast(const uint8_t *match, bool by_ip)
{
	const uint8_t *ip = MLXK_ADDR(fte_match_set_lyr_2_4, match, dst_ipv4_dst_ipv6);
	const uint8_t *mac = MLXK_ADDR(fte_match_set_lyr_2_4, match, dmac_47_16);

	return by_ip ? ip[IPV4_IN_ADDRESS] >> 4 == 0xe : mac[0] & 1;
}

/* A rule is multicast if both its mask and its value are (Linux: raw_fs_is_multicast). */
static unsigned int level_of(const struct sim_root_rule *rule)
{
	if (rule->table_type == MLXK_FLOW_TABLE_FDB)
		return rule->destination && rule->destination->type == SIM_TYPE_vport ?
			       SLOW_PATH_LEVEL :
			       rule->priority;
	if ((is_multicast(rule->mask, false) && is_multicast(rule->value, false)) ||
	    (is_multicast(rule->mask, true) && is_multicast(rule->value, true)))
		return MULTICAST_LEVEL;
	return rule->priority;
}

/* In the NIC, Linux keeps a level before each priority's for rules that do not trap. */
static unsigned int firmware_level(const struct placing *placing)
{
	if (placing->type == MLXK_FLOW_TABLE_FDB)
		return placing->level;
	return 2 * placing->level + (placing->level != MULTICAST_LEVEL);
}

static bool has_valid_objects(const struct sim_adapter *adapter, const struct placing *placing)
{
	const struct sim_object *counter = placing->rule->counter;
	const struct sim_object *to = placing->rule->destination;

	if (counter && (counter->adapter != adapter || counter->type != SIM_TYPE_flow_counter))
		return false;
	if (placing->fate != MLXK_FLOW_FORWARD)
		return true;
	if (!to || to->adapter != adapter)
		return false;
	if (to->type == SIM_TYPE_flow_table)
		return ((const struct sim_flow_table *)to)->type == placing->type &&
		       ((const struct sim_flow_table *)to)->level > firmware_level(placing);
	if (to->type == SIM_TYPE_vport)
		return placing->type == MLXK_FLOW_TABLE_FDB;
	return to->type == SIM_TYPE_tir && placing->type == MLXK_FLOW_TABLE_NIC_RX;
}

/*
 * Returns NULL, or the reason why Linux would refuse the rule, with the errno in `err`
 * (core/fs_core.c: check_valid_spec, check_conflicting_ftes).
 */
static const char *find_place(const struct sim_adapter *adapter, struct placing *placing, int *err)
{
	const struct sim_root_rule *rule = placing->rule;
	const struct sim_root *root = adapter->root[placing->type];
	const struct sim_entry *entry = NULL;
	const struct sim_action *old;

	*err = -ENOMEM;
	if (rule->priority >= PRIORITIES)
		return "its priority is above 15";
	*err = -EINVAL;
	if (!sim_group_covers(&placing->wanted, rule->value))
		return "its value has a bit outside its mask";
	if (rule->tag > MLXK_CQE_TAG_MASK || !has_valid_objects(adapter, placing))
		return "its tag, destination or counter is not valid";
	if (!root)
		return NULL;
	TAILQ_FOREACH (placing->group, &root->tables[placing->level].groups, link)
		if (sim_group_has_mask(placing->group, &placing->wanted))
			break;
	if (placing->group)
		entry = sim_group_find(placing->group, rule->value);
	*err = entry ? -EEXIST : -ENOMEM;
	if (!entry)
		return root->entries[placing->level] == TABLE_ENTRIES ? "its table is full" : NULL;
	old = LIST_FIRST(&entry->actions);
	if (old->fate != placing->fate || old->tag != rule->tag)
		return "a rule with the same match has another fate or tag";
	if (old->edits.actions != rule->edits.actions ||
	    old->edits.modify_header != rule->edits.modify_header ||
	    old->edits.packet_reformat != rule->edits.packet_reformat)
		return "a rule with the same match changes its frames in another way";
	return NULL;
}

static struct sim_group *add_group(struct sim_table *table, const struct sim_group *wanted)
{
	struct root_group *made = sim_zalloc(sizeof(*made));
	struct sim_group *next = TAILQ_FIRST(&table->groups);

	made->group = *wanted;
	for (; next && ((struct root_group *)next)->range == made->range; made->range++)
		next = TAILQ_NEXT(next, link);
	if (next)
		TAILQ_INSERT_BEFORE(next, &made->group, link);
	else
		TAILQ_INSERT_TAIL(&table->groups, &made->group, link);
	return &made->group;
}

static void insert(struct sim_adapter *adapter, struct root_rule *rule, struct placing *placing)
{
	struct sim_root *root = adapter->root[rule->type];
	struct sim_group *group = placing->group;
	size_t before;

	if (!root) {
		root = adapter->root[rule->type] = sim_zalloc(sizeof(*root));
		for (int level = 0; level < LEVELS; level++)
			TAILQ_INIT(&root->tables[level].groups);
		if (rule->type == MLXK_FLOW_TABLE_FDB)
			root->miss = &adapter->eswitch->miss.table;
	}
	if (!group) {
		group = add_group(&root->tables[rule->level], &placing->wanted);
		chain_tables(root);
	}
	before = group->entries.count;
	sim_action_add(&rule->action, group, placing->rule->value);
	root->entries[rule->level] += group->entries.count - before;
}

static int set_entry(struct sim_command *command)
{
	struct placing *placing = command->argument;
	const struct sim_root_rule *wanted = placing->rule;
	struct sim_object *counter = NULL;
	struct root_rule *rule;

	if (sim_mask_check(command, wanted->mask, wanted->criteria) ||
	    sim_edits_check(command, &wanted->edits, placing->type, placing->fate))
		return command->status;
	/* Linux then makes the NIC's root tables without reformat_en and decap_en. */
	if (wanted->edits.actions & ~SIM_FLOW_CONTEXT_ACTION_MOD_HDR &&
	    placing->type != MLXK_FLOW_TABLE_FDB &&
	    sim_model_manages_switch(&command->adapter->model))
		return sim_bad_parameter(command, "the e-switch has taken encap and decap");
	rule = sim_object_new(command, SIM_TYPE_root_rule);
	if (!rule)
		return command->status;
	rule->type = placing->type;
	rule->level = placing->level;
	rule->action = (struct sim_action){ .owner = &rule->object,
					    .fate = placing->fate,
					    .tag = wanted->tag,
					    .edits = wanted->edits };
	if (placing->fate == MLXK_FLOW_FORWARD)
		sim_object_hold(&rule->object, wanted->destination);
	if (wanted->counter) {
		rule->action.counts[0] = sim_flow_count_get(
			command, wanted->counter->id + wanted->counter_offset, &counter);
		if (counter != wanted->counter)
			return sim_bad_parameter(command, "the counter's offset is past its bulk");
		sim_object_hold(&rule->object, counter);
	}
	sim_edits_hold(&rule->object, &wanted->edits);
	insert(command->adapter, rule, placing);
	return 0;
}

/* Runs SET_FLOW_TABLE_ENTRY so that the rule shows in a trace, with its level as the table id. */
static int run_set_entry(struct sim_adapter *adapter, struct placing *placing,
			 struct sim_object **handle)
{
	const struct sim_root_rule *rule = placing->rule;
	uint8_t in[MLXK_SIZE(set_fte_in)] = { 0 };
	uint8_t *context = MLXK_ADDR(set_fte_in, in, flow_context);

	MLXK_SET(set_fte_in, in, table_type, placing->type);
	MLXK_SET(set_fte_in, in, table_id, placing->level);
	MLXK_SET(flow_context, context, flow_tag, rule->tag);
	MLXK_SET(flow_context, context, action,
		 placing->fate | rule->edits.actions | (rule->counter ? MLXK_FLOW_COUNT : 0));
	if (rule->edits.modify_header)
		MLXK_SET(flow_context, context, modify_header_id, rule->edits.modify_header->id);
	if (rule->edits.packet_reformat)
		MLXK_SET(flow_context, context, packet_reformat_id,
			 rule->edits.packet_reformat->id);
	memcpy(MLXK_ADDR(flow_context, context, match_value), rule->value, SIM_MATCH_BYTES);
	return sim_kernel_command(adapter, rule->counter ? rule->counter->uid : 0,
				  MLXK_CMD_SET_FLOW_TABLE_ENTRY, in, set_entry, placing, handle);
}

int sim_adapter_add_root_rule(struct sim_adapter *adapter, const struct sim_root_rule *rule,
			      struct sim_object **handle)
{
	static const unsigned int fates[] = {
		[SIM_ROOT_FORWARD] = MLXK_FLOW_FORWARD,
		[SIM_ROOT_DROP] = MLXK_FLOW_DROP,
		[SIM_ROOT_DEFAULT_MISS] = MLXK_FLOW_ALLOW,
	};
	struct placing placing = {
		.rule = rule,
		.type = rule->table_type,
		.level = level_of(rule),
		.fate = fates[rule->fate],
	};
	const char *refusal;
	int err;

	/* Past any bulk. Each probe of the stock driver tries it, to see whether offsets are read.
	 */
	if (rule->counter && rule->counter_offset == UINT16_MAX)
		return -EINVAL;
	sim_group_init(&placing.wanted, rule->mask);
	sim_adapter_lock();
	refusal = find_place(adapter, &placing, &err);
	/*
	 * Not an error under --strict: the kernel refuses these, and drivers probe its limits so.
	 */
	if (refusal)
		sim_say("port %u: a root rule is refused: %s", adapter->index, refusal);
	else
		err = run_set_entry(adapter, &placing, handle);
	sim_adapter_unlock();
	return err;
}

static void destroy_rule(struct sim_object *object)
{
	struct root_rule *rule = (struct root_rule *)object;
	struct sim_root *root = object->adapter->root[rule->type];
	struct sim_group *group;
	size_t before;

	if (!rule->action.entry)
		return;
	group = rule->action.entry->group;
	before = group->entries.count;
	sim_action_remove(&rule->action);
	root->entries[rule->level] -= before - group->entries.count;
	if (group->entries.count)
		return;
	TAILQ_REMOVE(&root->tables[rule->level].groups, group, link);
	free(group);
	chain_tables(root);
	if (root->first == root->miss) {
		free(root);
		object->adapter->root[rule->type] = NULL;
	}
}

static void name_rule(const struct sim_object *object, void *in)
{
	const struct root_rule *rule = (const struct root_rule *)object;

	MLXK_SET(delete_fte_in, in, table_type, rule->type);
	MLXK_SET(delete_fte_in, in, table_id, rule->level);
}

const struct sim_object_type sim_root_rule_class = {
	.name = "root_rule",
	.size = sizeof(struct root_rule),
	.id_bits = 24,
	.log_max = 23,
	.destroy_opcode = MLXK_CMD_DELETE_FLOW_TABLE_ENTRY,
	.destroy = destroy_rule,
	.name_in = name_rule,
};

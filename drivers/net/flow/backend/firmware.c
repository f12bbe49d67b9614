/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The backend of the firmware's flow tables, which keep any order and hold millions of entries.
 * The lowest index wins, and a flow group is a range of indexes for the entries of one matcher.
 *
 * A flow table cannot grow, nor a flow group move. So jumps lead to an anchor table, whose one
 * entry leads on to the rule table. When that has no room where a flow group belongs, a new rule
 * table is filled, and the anchor's entry changed to it in one command.
 *
 * In the FDB a table's own miss goes to the wire (Linux adds a rule against that:
 * esw_add_fdb_miss_rule). So there both tables miss to a third, which leads to the manager.
 */

#include <stdlib.h>

#include "drivers/net/flow/backend/backend.h"

/* The root tables take the levels below 33 (Linux's fs_core.c), and a jump must lead higher. */
#define FIRST_TABLE_LEVEL 40
#define LEVELS_PER_GROUP 2
#define ANCHOR_LEVEL(group) (FIRST_TABLE_LEVEL + LEVELS_PER_GROUP * (group))
#define RULES_LEVEL(group) (ANCHOR_LEVEL(group) + 1)
#define MISS_LEVEL(group) (ANCHOR_LEVEL(group) + 2)
/* Firmware keeps tables in pools of a few sizes, and has hundreds of this one. */
#define FIRST_CAPACITY 65536u
#define FIRST_GROUP_SIZE 16u
/* A frame is looked up in each flow group, so they grow fast to stay few. */
#define GROUP_GROWTH 3
/* A new rule table is this many times its flow groups, and has some places more for each. */
#define TABLE_SLACK 4
#define GROUP_SLACK 512
#define ROOM_PER_LEVEL FIRST_GROUP_SIZE
/* SET_FLOW_TABLE_ENTRY ends with a list: one destination, then one counter. */
#define LIST_ITEM_BYTES MLXK_SIZE(dest_format_struct)
#define SET_FTE_MAX_BYTES (MLXK_SIZE(set_fte_in) + 2 * LIST_ITEM_BYTES)

/* A matcher's handle is its newest flow group. */
struct flow_group {
	TAILQ_ENTRY(flow_group) link;
	struct mlxk_matcher *matcher;
	struct flow_group *older; /* Of the same matcher. */
	uint32_t first;
	uint32_t size;
	struct mlxk_devx_object object;
	uint32_t next_first; /* These two are for the rule table that is being filled. */
	struct mlxk_devx_object next_object;
	uint32_t free_count;
	uint32_t free_slots[]; /* They count from `first`. */
};

/* A flow table entry: the hardware handle. */
struct fte {
	struct flow_group *group;
	uint32_t slot;
	struct mlxk_devx_object object, next_object;
};

/* A table whose one entry takes every frame. */
struct hop {
	struct mlxk_devx_object table, group, entry;
};

struct firmware_table {
	struct mlxk_table base;
	struct hop anchor, miss;
	struct mlxk_devx_object rules;
	uint32_t capacity;
	TAILQ_HEAD(, flow_group) groups; /* By level, and so by index. */
};

/* Each matcher has one oldest flow group. */
#define FOREACH_ENTRY(entry, group, table)            \
	TAILQ_FOREACH (group, &(table)->groups, link) \
		if (!(group)->older)                  \
			LIST_FOREACH (entry, &(group)->matcher->entries, link)

static struct firmware_table *firmware_of(struct mlxk_table *table)
{
	return container_of(table, struct firmware_table, base);
}

static void destroy(const struct firmware_table *table, struct mlxk_devx_object *object)
{
	mlxk_destroy_or_defer(table->base.domain->resources, object);
}

static uint32_t max_capacity(const struct firmware_table *table)
{
	return RTE_BIT32(RTE_MIN(table->base.domain->port->caps.flow.log_max_table_size, 24));
}

static int create_flow_table(const struct firmware_table *table, unsigned int level,
			     uint32_t capacity, struct mlxk_devx_object *object)
{
	const struct mlxk_domain *domain = table->base.domain;

	return mlxk_devx_flow_table_create(
		domain->port->dev, domain->table_type, level, rte_log2_u32(capacity),
		table->miss.entry.handle ? &table->miss.table : NULL, object);
}

static int create_group(const struct mlxk_devx_object *rules, const struct flow_group *group,
			uint32_t first, struct mlxk_devx_object *object)
{
	uint8_t mask[MLXK_MATCH_BYTES];

	mlxk_match_write_mask(group->matcher->mask, mask);
	return mlxk_devx_flow_group_create(rules, group->matcher->table->domain->table_type, mask,
					   first, group->size, object);
}

/* Starts a SET_FLOW_TABLE_ENTRY, and returns its flow context. */
static void *begin_fte(uint8_t *in, const struct mlxk_domain *domain, uint32_t table_id,
		       uint32_t group_id, uint32_t index)
{
	void *context = MLXK_ADDR(set_fte_in, in, flow_context);

	MLXK_SET(cmd_in, in, opcode, MLXK_CMD_SET_FLOW_TABLE_ENTRY);
	MLXK_SET(set_fte_in, in, table_type, domain->table_type);
	MLXK_SET(set_fte_in, in, table_id, table_id);
	MLXK_SET(set_fte_in, in, flow_index, index);
	MLXK_SET(flow_context, context, group_id, group_id);
	return context;
}

/* Returns the bit for the flow context's `action`. */
static uint32_t forward(void *context, enum mlxk_destination_type type, uint32_t id)
{
	void *destination = MLXK_ADDR(flow_context, context, destination);

	MLXK_SET(flow_context, context, destination_list_size, 1);
	MLXK_SET(dest_format_struct, destination, destination_type, type);
	MLXK_SET(dest_format_struct, destination, destination_id, id);
	return MLXK_FLOW_FORWARD;
}

/* In a bond, both members have a vport of each number. */
static uint32_t forward_to_vport(void *context, const struct mlxk_port *port)
{
	void *to = MLXK_ADDR(flow_context, context, destination);

	if (port->caps.flow.merged_eswitch) {
		MLXK_SET(dest_format_struct, to, destination_eswitch_owner_vhca_id_valid, 1);
		MLXK_SET(dest_format_struct, to, destination_eswitch_owner_vhca_id,
			 port->vport.owner_vhca_id);
	}
	return forward(context, MLXK_DESTINATION_VPORT, port->vport.number);
}

/* Fills a flow context. Returns the length of its list, or a negative errno. */
static int translate_actions(const struct mlxk_entry *entry, void *context)
{
	const struct mlxk_domain *domain = entry->table->domain;
	uint32_t bits = 0, counter_id = 0;
	int items;

	for (const struct mlxk_action *action = entry->actions;
	     action->type != RTE_FLOW_ACTION_TYPE_END; action++) {
		switch (action->type) {
		case RTE_FLOW_ACTION_TYPE_MARK:
		case RTE_FLOW_ACTION_TYPE_FLAG:
			MLXK_SET(flow_context, context, flow_tag, action->value);
			break;
		case RTE_FLOW_ACTION_TYPE_COUNT:
			bits |= MLXK_FLOW_COUNT;
			counter_id = action->counter->bulk->object.id +
				     mlxk_counter_offset(action->counter);
			break;
		case RTE_FLOW_ACTION_TYPE_AGE:
			break;
		case MLXK_ACTION_SEND:
			bits |= MLXK_FLOW_ALLOW;
			break;
		case MLXK_ACTION_MANAGER:
			bits |= forward(context, MLXK_DESTINATION_VPORT,
					domain->port->caps.flow.manager);
			break;
		case MLXK_ACTION_VPORT:
			bits |= forward_to_vport(context,
						 domain->resources->vports[action->value]->port);
			break;
		case RTE_FLOW_ACTION_TYPE_QUEUE:
		case RTE_FLOW_ACTION_TYPE_RSS:
			bits |= forward(context, MLXK_DESTINATION_TIR,
					action->rss->tirs[entry->kind].id);
			break;
		case RTE_FLOW_ACTION_TYPE_JUMP:
			bits |= forward(context, MLXK_DESTINATION_TABLE,
					action->table->destination->id);
			break;
		case RTE_FLOW_ACTION_TYPE_DROP:
			bits |= MLXK_FLOW_DROP;
			break;
		default:
			return -ENOTSUP;
		}
	}
	MLXK_SET(flow_context, context, action, bits);
	items = bits & MLXK_FLOW_FORWARD ? 1 : 0;
	if (bits & MLXK_FLOW_COUNT) {
		void *at =
			MLXK_ADDR(flow_context, context, destination) + items++ * LIST_ITEM_BYTES;

		MLXK_SET(flow_context, context, flow_counter_list_size, 1);
		MLXK_SET(flow_counter_list, at, flow_counter_id, counter_id);
	}
	return items;
}

static int create_fte(const struct mlxk_entry *entry, const struct mlxk_devx_object *rules,
		      uint32_t group_id, uint32_t index, struct mlxk_devx_object *object)
{
	uint8_t in[SET_FTE_MAX_BYTES] = { 0 };
	void *context = begin_fte(in, entry->table->domain, rules->id, group_id, index);
	int items = translate_actions(entry, context);

	if (items < 0)
		return items;
	mlxk_match_write_value(entry->match, MLXK_ADDR(flow_context, context, match_value));
	return mlxk_devx_create(rules->dev, in, MLXK_SIZE(set_fte_in) + items * LIST_ITEM_BYTES,
				object);
}

/* Creates the entry, or changes its destination. */
static int set_hop(const struct firmware_table *table, struct hop *hop,
		   enum mlxk_destination_type type, uint32_t id)
{
	uint8_t in[MLXK_SIZE(set_fte_in) + LIST_ITEM_BYTES] = { 0 };
	void *context = begin_fte(in, table->base.domain, hop->table.id, hop->group.id, 0);
	uint32_t bits = forward(context, type, id);

	MLXK_SET(flow_context, context, action, bits);
	if (!hop->entry.handle)
		return mlxk_devx_create(hop->table.dev, in, sizeof(in), &hop->entry);
	MLXK_SET(cmd_in, in, op_mod, MLXK_FTE_MODIFY);
	MLXK_SET(set_fte_in, in, modify_enable_mask, MLXK_MODIFY_FTE_DESTINATIONS);
	return mlxk_devx_modify(&hop->entry, in, sizeof(in));
}

static int create_hop(const struct firmware_table *table, struct hop *hop, unsigned int level,
		      enum mlxk_destination_type type, uint32_t id)
{
	static const uint8_t anything[MLXK_MATCH_BYTES];
	int err = create_flow_table(table, level, 1, &hop->table);

	if (!err)
		err = mlxk_devx_flow_group_create(&hop->table, table->base.domain->table_type,
						  anything, 0, 1, &hop->group);
	return err ?: set_hop(table, hop, type, id);
}

static void destroy_hop(const struct firmware_table *table, struct hop *hop)
{
	destroy(table, &hop->entry);
	destroy(table, &hop->group);
	destroy(table, &hop->table);
}

/* Half of the free room goes round the added flow group, where more are likely to follow. */
static void plan_groups(struct firmware_table *table, const struct flow_group *added, uint32_t room,
			uint32_t groups)
{
	struct flow_group *group;
	uint32_t at = 0;

	TAILQ_FOREACH (group, &table->groups, link) {
		uint32_t margin = room / 4 / groups + (group == added ? room / 4 : 0);

		group->next_first = at + margin;
		at = group->next_first + group->size + margin;
	}
}

static int fill_rule_table(struct firmware_table *table, const struct mlxk_devx_object *rules)
{
	const struct mlxk_entry *entry;
	struct flow_group *group;
	int err = 0;

	TAILQ_FOREACH (group, &table->groups, link)
		if (!err)
			err = create_group(rules, group, group->next_first, &group->next_object);
	FOREACH_ENTRY(entry, group, table)
	{
		struct fte *fte = entry->handle;

		if (!err)
			err = create_fte(entry, rules, fte->group->next_object.id,
					 fte->group->next_first + fte->slot, &fte->next_object);
	}
	return err ? err : set_hop(table, &table->anchor, MLXK_DESTINATION_TABLE, rules->id);
}

static void keep_one(const struct firmware_table *table, struct mlxk_devx_object *object,
		     struct mlxk_devx_object *next, bool moved)
{
	if (moved)
		RTE_SWAP(*object, *next);
	destroy(table, next);
}

/* Destroys the old rule table if the anchor now leads to the new one, and otherwise the new. */
static void end_rebuild(struct firmware_table *table, struct mlxk_devx_object *rules, bool moved)
{
	const struct mlxk_entry *entry;
	struct flow_group *group;

	FOREACH_ENTRY(entry, group, table)
	{
		struct fte *fte = entry->handle;

		keep_one(table, &fte->object, &fte->next_object, moved);
	}
	TAILQ_FOREACH (group, &table->groups, link) {
		keep_one(table, &group->object, &group->next_object, moved);
		if (moved)
			group->first = group->next_first;
	}
	keep_one(table, &table->rules, rules, moved);
}

/* Moves everything to a new rule table, which also has room for `added`, already in the list. */
static int rebuild(struct firmware_table *table, const struct flow_group *added)
{
	uint32_t groups = 0, total = 0, capacity;
	struct mlxk_devx_object rules;
	struct flow_group *group;
	uint64_t wanted;
	int err;

	TAILQ_FOREACH (group, &table->groups, link) {
		groups++;
		total += group->size;
	}
	wanted = (uint64_t)total * TABLE_SLACK + (uint64_t)groups * GROUP_SLACK;
	capacity = RTE_MAX(table->capacity, rte_align32pow2(RTE_MIN(wanted, max_capacity(table))));
	if (total > capacity)
		return MLXK_PORT_FAIL(-ENOSPC, table->base.domain->port,
				      "flow group %u is full: its table has at most %u places",
				      table->base.group, capacity);
	plan_groups(table, added, capacity - total, groups);
	err = create_flow_table(table, RULES_LEVEL(table->base.group), capacity, &rules);
	if (!err)
		err = fill_rule_table(table, &rules);
	if (!err)
		table->capacity = capacity;
	end_rebuild(table, &rules, !err);
	return err;
}

/* Places a flow group between two others, either of which may be NULL. False: no room. */
static bool fit(const struct firmware_table *table, struct flow_group *group,
		const struct flow_group *before, const struct flow_group *after)
{
	uint32_t start = before ? before->first + before->size : 0;
	uint32_t end = after ? after->first : table->capacity;
	uint64_t below = before ? group->matcher->level - before->matcher->level : UINT64_MAX;
	uint64_t above = after ? after->matcher->level - group->matcher->level : UINT64_MAX;
	uint32_t spare = end - start - group->size, margin;

	if (end - start < group->size)
		return false;
	/* Near the neighbour of the nearer level, with room for the levels between the two. */
	margin = RTE_MIN(RTE_MIN(below, above), spare / 2 / ROOM_PER_LEVEL) * ROOM_PER_LEVEL;
	group->first = start + (below <= above ? margin : spare - margin);
	return true;
}

/* Links a flow group into the list somewhere after `before`, or NULL, and gives it its indexes. */
static int place_group(struct firmware_table *table, struct flow_group *group,
		       struct flow_group *before)
{
	struct flow_group *after = before ? TAILQ_NEXT(before, link) : TAILQ_FIRST(&table->groups);
	bool fits;

	for (;; before = after, after = TAILQ_NEXT(after, link)) {
		if (after && after->matcher->level < group->matcher->level)
			continue;
		fits = fit(table, group, before, after);
		if (fits || !after || after->matcher->level > group->matcher->level)
			break;
	}
	if (after)
		TAILQ_INSERT_BEFORE(after, group, link);
	else
		TAILQ_INSERT_TAIL(&table->groups, group, link);
	return fits ? create_group(&table->rules, group, group->first, &group->object) :
		      rebuild(table, group);
}

static void remove_group(struct flow_group *group)
{
	struct firmware_table *table = firmware_of(group->matcher->table);
	struct flow_group *newest = group->matcher->handle, **at = &newest;

	while (*at != group)
		at = &(*at)->older;
	*at = group->older;
	group->matcher->handle = newest;
	TAILQ_REMOVE(&table->groups, group, link);
	destroy(table, &group->object);
	free(group);
}

static int add_group(struct mlxk_matcher *matcher, uint32_t size, struct flow_group *before)
{
	struct flow_group *group = malloc(sizeof(*group) + size * sizeof(*group->free_slots));
	int err;

	if (!group)
		return -ENOMEM;
	*group = (struct flow_group){ .matcher = matcher, .older = matcher->handle, .size = size };
	matcher->handle = group;
	while (size)
		group->free_slots[group->free_count++] = --size;
	err = place_group(firmware_of(matcher->table), group, before);
	if (err)
		remove_group(group);
	return err;
}

static int matcher_create(struct mlxk_matcher *matcher)
{
	return add_group(matcher, FIRST_GROUP_SIZE,
			 matcher->previous ? matcher->previous->handle : NULL);
}

static void matcher_destroy(struct mlxk_matcher *matcher)
{
	remove_group(matcher->handle);
}

/* Finds or adds a flow group with a free slot. */
static int find_room(struct mlxk_matcher *matcher, struct flow_group **result)
{
	uint32_t size = 0;
	int err;

	for (*result = matcher->handle; *result; *result = (*result)->older) {
		if ((*result)->free_count)
			return 0;
		size += (*result)->size;
	}
	size = RTE_MIN(size * GROUP_GROWTH, max_capacity(firmware_of(matcher->table)) / 16);
	err = add_group(matcher, RTE_MAX(size, FIRST_GROUP_SIZE), matcher->handle);
	*result = matcher->handle;
	return err;
}

/* An empty flow group goes at once, but a matcher's last goes with the matcher. */
static void entry_destroy(struct mlxk_entry *entry)
{
	struct fte *fte = entry->handle;
	struct flow_group *group = fte->group;

	destroy(firmware_of(entry->table), &fte->object);
	group->free_slots[group->free_count++] = fte->slot;
	if (group->free_count == group->size && (group->older || group != group->matcher->handle))
		remove_group(group);
	free(fte);
	entry->handle = NULL;
}

static int entry_create(struct mlxk_entry *entry)
{
	struct fte *fte = calloc(1, sizeof(*fte));
	int err = fte ? find_room(entry->matcher, &fte->group) : -ENOMEM;

	if (err) {
		free(fte);
		return err;
	}
	fte->slot = fte->group->free_slots[--fte->group->free_count];
	entry->handle = fte;
	err = create_fte(entry, &firmware_of(entry->table)->rules, fte->group->object.id,
			 fte->group->first + fte->slot, &fte->object);
	if (err)
		entry_destroy(entry);
	return err;
}

static uint32_t domain_max_groups(const struct mlxk_domain *domain)
{
	const int levels = domain->port->caps.flow.max_level - (domain->type == MLXK_GLUE_FDB);

	return levels < FIRST_TABLE_LEVEL ? 0 : (levels - FIRST_TABLE_LEVEL) / LEVELS_PER_GROUP;
}

/* Only a refusal shows an untrusted VF: Linux, rdma-core and DPDK all ignore trusted_vnic_vhca. */
static int domain_probe(struct mlxk_domain *domain)
{
	struct mlxk_devx_object trial;
	int err = mlxk_devx_flow_table_create(domain->port->dev, domain->table_type,
					      ANCHOR_LEVEL(0), 0, NULL, &trial);

	mlxk_destroy_or_defer(domain->resources, &trial);
	return err == -EINVAL || err == -EPERM ? -ENOTSUP : err;
}

static void table_destroy(struct mlxk_table *base)
{
	struct firmware_table *table = firmware_of(base);

	destroy_hop(table, &table->anchor);
	destroy(table, &table->rules);
	destroy_hop(table, &table->miss);
}

static int table_create(struct mlxk_table *base)
{
	struct firmware_table *table = firmware_of(base);
	int err = 0;

	base->destination = &table->anchor.table;
	TAILQ_INIT(&table->groups);
	table->capacity = RTE_MIN(FIRST_CAPACITY, max_capacity(table));
	if (base->domain->type == MLXK_GLUE_FDB)
		err = create_hop(table, &table->miss, MISS_LEVEL(base->group),
				 MLXK_DESTINATION_VPORT, base->domain->port->caps.flow.manager);
	if (!err)
		err = create_flow_table(table, RULES_LEVEL(base->group), table->capacity,
					&table->rules);
	if (!err)
		err = create_hop(table, &table->anchor, ANCHOR_LEVEL(base->group),
				 MLXK_DESTINATION_TABLE, table->rules.id);
	return err;
}

const struct mlxk_backend mlxk_firmware_backend = {
	.name = "firmware",
	.table_bytes = sizeof(struct firmware_table),
	.domain_max_groups = domain_max_groups,
	.domain_probe = domain_probe,
	.table_create = table_create,
	.table_destroy = table_destroy,
	.matcher_create = matcher_create,
	.matcher_destroy = matcher_destroy,
	.entry_create = entry_create,
	.entry_destroy = entry_destroy,
};

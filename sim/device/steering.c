/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps the entries of flow groups, and looks a frame up in the flow tables. */
#include "sim/device/steering.h"

#include <stdlib.h>

#include "sim/device/ste/ste.h"

#define WORDS_PER_BLOCK 8

static uint64_t word_at(const uint8_t *bytes, size_t place)
{
	uint64_t word;

	memcpy(&word, bytes + place * sizeof(word), sizeof(word));
	return word;
}

/* A card has one field for the VLAN type, so masking cvlan_tag or svlan_tag compares both. */
#define JOIN_TAG_BITS(type, block, prefix)                          \
	do {                                                        \
		void *at = MLXK_ADDR(fte_match_param, mask, block); \
		bool any = MLXK_GET(type, at, prefix##cvlan_tag) || \
			   MLXK_GET(type, at, prefix##svlan_tag);   \
                                                                    \
		MLXK_SET(type, at, prefix##cvlan_tag, any);         \
		MLXK_SET(type, at, prefix##svlan_tag, any);         \
	} while (0)

static void join_tag_bits(uint8_t *mask)
{
	JOIN_TAG_BITS(fte_match_set_lyr_2_4, outer_headers, );
	JOIN_TAG_BITS(fte_match_set_lyr_2_4, inner_headers, );
	JOIN_TAG_BITS(fte_match_set_misc, misc_parameters, outer_second_);
	JOIN_TAG_BITS(fte_match_set_misc, misc_parameters, inner_second_);
}

void sim_group_init(struct sim_group *group, const uint8_t *mask)
{
	uint8_t compared[sizeof(group->compared)];

	memcpy(compared, mask, sizeof(compared));
	join_tag_bits(compared);
	*group = (struct sim_group){ 0 };
	for (unsigned int place = 0; place < SIM_MATCH_WORDS; place++) {
		if (!word_at(mask, place))
			continue;
		group->blocks |= 1u << place / WORDS_PER_BLOCK;
		group->places[group->count] = place;
		group->compared[group->count] = word_at(compared, place);
		group->masks[group->count++] = word_at(mask, place);
	}
}

bool sim_group_has_mask(const struct sim_group *group, const struct sim_group *other)
{
	return group->count == other->count &&
	       !memcmp(group->places, other->places, group->count) &&
	       !memcmp(group->masks, other->masks, group->count * sizeof(*group->masks));
}

bool sim_group_covers(const struct sim_group *group, const uint8_t *value)
{
	for (unsigned int place = 0, i = 0; place < SIM_MATCH_WORDS; place++) {
		uint64_t mask =
			i < group->count && group->places[i] == place ? group->masks[i++] : 0;

		if (word_at(value, place) & ~mask)
			return false;
	}
	return true;
}

static inline uint64_t reduce(const struct sim_group *group, const uint8_t *value, uint64_t *values)
{
	uint64_t hash = 0;

	for (unsigned int i = 0; i < group->count; i++) {
		values[i] = word_at(value, group->places[i]) & group->compared[i];
		hash = sim_mix(hash ^ values[i]);
	}
	return hash;
}

struct sim_entry *sim_group_find(const struct sim_group *group, const uint8_t *value)
{
	uint64_t values[SIM_MATCH_WORDS];
	uint64_t hash = reduce(group, value, values);

	for (struct sim_hash_node *node = sim_hash_chain(&group->entries, hash); node;
	     node = node->next) {
		struct sim_entry *entry = (struct sim_entry *)node;

		if (node->hash == hash &&
		    (!group->count ||
		     !memcmp(entry->values, values, group->count * sizeof(*values))))
			return entry;
	}
	return NULL;
}

void sim_action_add(struct sim_action *action, struct sim_group *group, const uint8_t *value)
{
	struct sim_entry *entry = sim_group_find(group, value);

	if (!entry) {
		entry = sim_zalloc(sizeof(*entry) + group->count * sizeof(*entry->values));
		entry->group = group;
		sim_hash_add(&group->entries, &entry->node, reduce(group, value, entry->values));
	}
	action->entry = entry;
	LIST_INSERT_HEAD(&entry->actions, action, link);
}

void sim_action_remove(struct sim_action *action)
{
	struct sim_entry *entry = action->entry;

	if (!entry)
		return;
	LIST_REMOVE(action, link);
	if (LIST_EMPTY(&entry->actions)) {
		sim_hash_remove(&entry->group->entries, &entry->node);
		free(entry);
	}
}

static const struct sim_entry *look_up(const struct sim_table *table, struct sim_match_value *match)
{
	const struct sim_group *group;

	TAILQ_FOREACH (group, &table->groups, link) {
		const struct sim_entry *entry;

		if (!group->entries.count)
			continue;
		if (group->blocks & ~match->blocks)
			sim_match_value_build(match, group->blocks);
		entry = sim_group_find(group, (const uint8_t *)match->words);
		if (entry)
			return entry;
	}
	return NULL;
}

/* Merged rules with the same destination deliver only one copy to it. */
static bool repeats(const struct sim_action *action, const struct sim_object *destination)
{
	for (action = LIST_NEXT(action, link); action; action = LIST_NEXT(action, link))
		if (action->fate == MLXK_FLOW_FORWARD && action->owner->held[0] == destination)
			return true;
	return false;
}

void sim_verdict_add_count(struct sim_verdict *verdict, struct sim_flow_count *count,
			   uint32_t length)
{
	if (verdict->count_count == SIM_MAX_VERDICT)
		return;
	verdict->counts[verdict->count_count].count = count;
	verdict->counts[verdict->count_count++].length = length;
}

struct sim_copy *sim_verdict_copy(struct sim_verdict *verdict, const struct sim_packet *packet,
				  struct sim_match_value *match)
{
	struct sim_copy *copy = sim_copy_new(packet, &verdict->adapter->model);

	copy->next = verdict->copies;
	verdict->copies = copy;
	match->packet = &copy->packet;
	match->blocks = 0;
	return copy;
}

static inline void count_hit(const struct sim_action *action, uint32_t length,
			     struct sim_verdict *verdict)
{
	for (int i = 0; i < SIM_MAX_ENTRY_COUNTERS && action->counts[i]; i++)
		sim_verdict_add_count(verdict, action->counts[i], length);
}

static inline void meet_fate(const struct sim_action *action, struct sim_match_value *match,
			     uint32_t tag, struct sim_verdict *verdict)
{
	verdict->dropped |= action->fate == MLXK_FLOW_DROP;
	if (action->fate == MLXK_FLOW_ALLOW)
		verdict->unclaimed = match->packet;
	for (uint32_t i = 0; i < action->owner->held_count; i++)
		if (!repeats(action, action->owner->held[i]))
			sim_verdict_forward(verdict, action->owner->held[i], match,
					    action->tag ? action->tag : tag);
}

static void edit(const struct sim_action *action, const struct sim_packet *packet, uint32_t tag,
		 struct sim_verdict *verdict)
{
	struct sim_match_value match;
	struct sim_copy *copy = sim_verdict_copy(verdict, packet, &match);
	bool fits = sim_edits_remove(copy, &action->edits);

	count_hit(action, copy->packet.length, verdict);
	if (fits && sim_edits_add(copy, &action->edits))
		meet_fate(action, &match, tag, verdict);
	else
		verdict->dropped = true;
}

/* Each jump leads to a table of a higher level, and STE walks count, so the recursion ends. */
static void follow(const struct sim_table *table, struct sim_match_value *match, uint32_t tag,
		   struct sim_verdict *verdict)
{
	const struct sim_entry *entry = NULL;
	const struct sim_action *action;

	while (table && !table->first_ste && !(entry = look_up(table, match)))
		table = table->on_miss;
	if (!entry) {
		if (table)
			sim_ste_walk(verdict, table, match->packet, tag);
		else
			verdict->unclaimed = match->packet;
		return;
	}
	LIST_FOREACH (action, &entry->actions, link) {
		if (action->edits.actions) {
			edit(action, match->packet, tag, verdict);
		} else {
			count_hit(action, match->packet->length, verdict);
			meet_fate(action, match, tag, verdict);
		}
	}
}

void sim_verdict_forward(struct sim_verdict *verdict, struct sim_object *to,
			 struct sim_match_value *match, uint32_t tag)
{
	if ((to->type == SIM_TYPE_tir || to->type == SIM_TYPE_vport) &&
	    verdict->tir_count < SIM_MAX_VERDICT) {
		verdict->tirs[verdict->tir_count].tir = to;
		verdict->tirs[verdict->tir_count].packet = match->packet;
		verdict->tirs[verdict->tir_count++].tag = tag;
	} else if (to->type == SIM_TYPE_flow_table) {
		follow(&((struct sim_flow_table *)to)->table, match, tag, verdict);
	} else if (to->type == SIM_TYPE_sampler) {
		sim_sampler_forward(verdict, to, match, tag);
	}
}

void sim_steer(struct sim_adapter *adapter, unsigned int table_type,
	       const struct sim_packet *packet, struct sim_verdict *verdict)
{
	struct sim_match_value match;

	match.packet = packet;
	match.blocks = 0;
	memset(verdict, 0, offsetof(struct sim_verdict, tirs));
	verdict->adapter = adapter;
	verdict->table_type = table_type;
	follow(sim_root_table(adapter, table_type), &match, 0, verdict);
}

void sim_verdict_count(const struct sim_verdict *verdict, uint32_t least)
{
	for (unsigned int i = 0; i < verdict->count_count; i++) {
		verdict->counts[i].count->packets++;
		verdict->counts[i].count->octets += MAX(verdict->counts[i].length, least);
	}
}

void sim_verdict_release(struct sim_verdict *verdict)
{
	while (verdict->copies) {
		struct sim_copy *copy = verdict->copies;

		verdict->copies = copy->next;
		free(copy);
	}
}

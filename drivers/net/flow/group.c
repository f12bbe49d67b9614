/* SPDX-License-Identifier: BSD-3-Clause */
/* Lays a group's entries out in a firmware table, in the order of their levels. */

#include <search.h>
#include <stdlib.h>

#include "drivers/net/flow/state.h"

/* The kernel's root tables take the levels below 33. A door and a body take one each. */
#define FIRST_TABLE_LEVEL 40
#define LEVELS_PER_GROUP 2
/* Firmware keeps tables in pools of a few sizes, and has hundreds of this one. */
#define LOG_FIRST_BODY 16
#define FIRST_SPAN 16u
/* A frame is looked up in each span, so they grow fast to stay few. */
#define SPAN_GROWTH 3
/* A new body is this many times its spans, and has some places more for each. */
#define BODY_SLACK 4
#define SPAN_SLACK 512
#define ROOM_PER_LEVEL FIRST_SPAN

/* A range of indexes for entries of one level and mask: a flow group, to the firmware. */
struct mlxk_span {
	TAILQ_ENTRY(mlxk_span) link;
	uint64_t level;
	const struct mlxk_match *mask;
	struct mlxk_span *older; /* Of the same level and mask. */
	struct mlxk_span **below; /* In a search key: gets the nearest span that sorts before it. */
	uint32_t first;
	uint32_t size;
	struct mlxk_devx_object object;
	uint32_t next_first; /* These two are for the body that is being filled. */
	struct mlxk_devx_object next_object;
	uint32_t free_count;
	uint32_t free_slots[]; /* They count from `first`. */
};

static int compare(const void *left, const void *right)
{
	const struct mlxk_span *key = left, *span = right;
	int order = (key->level > span->level) - (key->level < span->level);

	order = order ? order : mlxk_match_compare_masks(key->mask, span->mask);
	if (order >= 0 && key->below)
		*key->below = (struct mlxk_span *)span;
	return order;
}

static struct mlxk_port *port_of(const struct mlxk_group *group)
{
	return group->table.steering->port;
}

static void discard(const struct mlxk_group *group, struct mlxk_devx_object *object)
{
	mlxk_trash_object(&group->table.steering->trash, object);
}

static unsigned int door_level(const struct mlxk_group *group)
{
	return FIRST_TABLE_LEVEL + LEVELS_PER_GROUP * group->number;
}

static uint32_t max_capacity(const struct mlxk_group *group)
{
	return RTE_BIT32(RTE_MIN(port_of(group)->caps.flow.log_max_table_size, 24));
}

static int create_body(const struct mlxk_group *group, uint32_t capacity,
		       struct mlxk_devx_object *body)
{
	return mlxk_devx_flow_table_create(port_of(group)->dev, door_level(group) + 1,
					   rte_log2_u32(capacity), body);
}

static int create_range(const struct mlxk_devx_object *body, const struct mlxk_span *span,
			uint32_t first, struct mlxk_devx_object *object)
{
	uint8_t mask[MLXK_MATCH_BYTES];

	mlxk_match_write_mask(span->mask, mask);
	return mlxk_devx_flow_group_create(body, mask, first, span->size, object);
}

static int create_entry(const struct mlxk_devx_object *body, const struct mlxk_devx_object *range,
			uint32_t index, const struct mlxk_entry *entry,
			struct mlxk_devx_object *object)
{
	uint8_t value[MLXK_MATCH_BYTES];

	mlxk_match_write_value(entry->match, value);
	return mlxk_devx_flow_entry_create(body, range, index, value, &entry->action, object);
}

/* Half of the free room goes round the newcomer, where more are likely to follow. */
static void plan_spans(struct mlxk_group *group, const struct mlxk_span *newcomer, uint32_t room,
		       uint32_t spans)
{
	struct mlxk_span *span;
	uint32_t at = 0;

	TAILQ_FOREACH (span, &group->spans, link) {
		uint32_t margin = room / 4 / spans + (span == newcomer ? room / 4 : 0);

		span->next_first = at + margin;
		at = span->next_first + span->size + margin;
	}
}

/* `copies` has room for one object for each leader. */
static int fill_body(struct mlxk_group *group, const struct mlxk_devx_object *body,
		     struct mlxk_devx_object *copies)
{
	const struct mlxk_devx_flow_action onward = { body, .type = MLXK_DESTINATION_TABLE };
	const struct mlxk_entry *entry;
	struct mlxk_span *span;
	int err;

	TAILQ_FOREACH (span, &group->spans, link) {
		err = create_range(body, span, span->next_first, &span->next_object);
		if (err)
			return err;
	}
	LIST_FOREACH (entry, &group->table.leaders, link) {
		if (!entry->seat.taken)
			continue;
		span = entry->seat.span;
		err = create_entry(body, &span->next_object,
				   entry->seat.object.id - span->first + span->next_first, entry,
				   copies++);
		if (err)
			return err;
	}
	return mlxk_devx_flow_entry_redirect(&group->door, &group->door_group, &group->door_entry,
					     &onward);
}

/* Exchanges the present objects for the new ones. */
static void swap_bodies(struct mlxk_group *group, struct mlxk_devx_object *body,
			struct mlxk_devx_object *copies)
{
	struct mlxk_entry *entry;
	struct mlxk_span *span;

	LIST_FOREACH (entry, &group->table.leaders, link) {
		if (!entry->seat.taken)
			continue;
		RTE_SWAP(entry->seat.object, *copies);
		copies++;
	}
	TAILQ_FOREACH (span, &group->spans, link) {
		RTE_SWAP(span->object, span->next_object);
		span->first = span->next_first;
	}
	RTE_SWAP(group->body, *body);
}

/* Moves everything to a new body, which also has room for `newcomer`, already in the list. */
static int rebuild(struct mlxk_group *group, const struct mlxk_span *newcomer)
{
	uint32_t spans = 0, total = 0, entries = 0, capacity;
	struct mlxk_devx_object body, *copies;
	struct mlxk_span *span;
	int err;

	TAILQ_FOREACH (span, &group->spans, link) {
		spans++;
		total += span->size;
		entries += span->size - span->free_count;
	}
	capacity = RTE_MAX(
		group->capacity,
		rte_align32pow2(RTE_MIN((uint64_t)total * BODY_SLACK + (uint64_t)spans * SPAN_SLACK,
					max_capacity(group))));
	if (total > capacity)
		return MLXK_PORT_FAIL(-ENOSPC, port_of(group),
				      "flow group %u is full: its table has at most %u places",
				      group->number, capacity);
	copies = calloc(entries + 1, sizeof(*copies));
	if (!copies)
		return -ENOMEM;
	plan_spans(group, newcomer, capacity - total, spans);
	err = create_body(group, capacity, &body);
	if (!err)
		err = fill_body(group, &body, copies);
	if (!err) {
		swap_bodies(group, &body, copies);
		group->capacity = capacity;
	}
	for (uint32_t i = 0; i < entries; i++)
		discard(group, &copies[i]);
	TAILQ_FOREACH (span, &group->spans, link)
		discard(group, &span->next_object);
	discard(group, &body);
	free(copies);
	return err;
}

/* Whether a span fits between two others, either of which may be missing. If so, places it. */
static bool fit(const struct mlxk_group *group, struct mlxk_span *span,
		const struct mlxk_span *before, const struct mlxk_span *after)
{
	uint32_t start = before ? before->first + before->size : 0;
	uint32_t end = after ? after->first : group->capacity;
	uint64_t below = before ? span->level - before->level : UINT64_MAX;
	uint64_t above = after ? after->level - span->level : UINT64_MAX;
	uint32_t spare = end - start - span->size, margin;

	if (end - start < span->size)
		return false;
	/* Near the neighbour of the nearer level, with room for the levels between the two. */
	margin = RTE_MIN(RTE_MIN(below, above), spare / 2 / ROOM_PER_LEVEL) * ROOM_PER_LEVEL;
	span->first = start + (below <= above ? margin : spare - margin);
	return true;
}

/* Links the span into the list somewhere after `before`, or NULL, and gives it its indexes. */
static int place_span(struct mlxk_group *group, struct mlxk_span *span, struct mlxk_span *before)
{
	struct mlxk_span *after = before ? TAILQ_NEXT(before, link) : TAILQ_FIRST(&group->spans);
	bool fits;

	for (;; before = after, after = TAILQ_NEXT(after, link)) {
		if (after && after->level < span->level)
			continue;
		fits = fit(group, span, before, after);
		if (fits || !after || after->level > span->level)
			break;
	}
	if (after)
		TAILQ_INSERT_BEFORE(after, span, link);
	else
		TAILQ_INSERT_TAIL(&group->spans, span, link);
	return fits ? create_range(&group->body, span, span->first, &span->object) :
		      rebuild(group, span);
}

static void remove_span(struct mlxk_group *group, struct mlxk_span *span)
{
	struct mlxk_span **at = tfind(span, &group->span_index, compare);

	if (*at == span && !span->older) {
		tdelete(span, &group->span_index, compare);
	} else {
		while (*at != span)
			at = &(*at)->older;
		*at = span->older;
	}
	TAILQ_REMOVE(&group->spans, span, link);
	discard(group, &span->object);
	free((void *)span->mask);
	free(span);
}

static int add_span(struct mlxk_group *group, const struct mlxk_entry *entry, uint32_t size,
		    struct mlxk_span *before, struct mlxk_span **result)
{
	struct mlxk_span *span = calloc(1, sizeof(*span) + size * sizeof(*span->free_slots));
	struct mlxk_match *mask = mlxk_match_clone(entry->match);
	struct mlxk_span **newest = NULL;
	int err;

	if (span && mask) {
		*span = (struct mlxk_span){ .level = entry->level, .mask = mask, .size = size };
		newest = tsearch(span, &group->span_index, compare);
	}
	if (!newest) {
		free(span);
		free(mask);
		return -ENOMEM;
	}
	span->older = *newest == span ? NULL : *newest;
	*newest = span;
	while (size)
		span->free_slots[span->free_count++] = --size;
	err = place_span(group, span, before);
	if (err)
		remove_span(group, span);
	else
		*result = span;
	return err;
}

static int find_span(struct mlxk_group *group, const struct mlxk_entry *entry,
		     struct mlxk_span **result)
{
	struct mlxk_span *below = NULL;
	const struct mlxk_span key = { .level = entry->level,
				       .mask = entry->match,
				       .below = &below };
	struct mlxk_span **newest = tfind(&key, &group->span_index, compare);
	uint32_t alike = 0;

	for (struct mlxk_span *span = newest ? *newest : NULL; span; span = span->older) {
		if (span->free_count) {
			*result = span;
			return 0;
		}
		alike += span->size;
	}
	alike = RTE_MIN(alike * SPAN_GROWTH, max_capacity(group) / 16);
	return add_span(group, entry, RTE_MAX(alike, FIRST_SPAN), below, result);
}

static void free_slot(struct mlxk_group *group, struct mlxk_span *span, uint32_t slot)
{
	span->free_slots[span->free_count++] = slot;
	if (span->free_count == span->size)
		remove_span(group, span);
}

static int install(struct mlxk_table *table, struct mlxk_entry *entry)
{
	struct mlxk_group *group = container_of(table, struct mlxk_group, table);
	struct mlxk_span *span;
	uint32_t slot;
	int err = find_span(group, entry, &span);

	if (err)
		return err;
	slot = span->free_slots[--span->free_count];
	entry->seat.span = span;
	err = create_entry(&group->body, &span->object, span->first + slot, entry,
			   &entry->seat.object);
	if (err)
		free_slot(group, span, slot);
	return err;
}

static void uninstall(struct mlxk_table *table, struct mlxk_entry *entry)
{
	struct mlxk_group *group = container_of(table, struct mlxk_group, table);
	struct mlxk_span *span = entry->seat.span;
	uint32_t slot = entry->seat.object.id - span->first;

	discard(group, &entry->seat.object);
	free_slot(group, span, slot);
}

uint32_t mlxk_group_limit(const struct mlxk_steering *steering)
{
	unsigned int levels = steering->port->caps.flow.max_level;

	if (steering->root_only || levels < FIRST_TABLE_LEVEL)
		return 0;
	return (levels - FIRST_TABLE_LEVEL) / LEVELS_PER_GROUP;
}

static int create_tables(struct mlxk_group *group)
{
	static const uint8_t anything[MLXK_MATCH_BYTES];
	const struct mlxk_devx_flow_action onward = { &group->body,
						      .type = MLXK_DESTINATION_TABLE };
	int err = mlxk_devx_flow_table_create(port_of(group)->dev, door_level(group), 0,
					      &group->door);

	/* The refusal decides: neither Linux, rdma-core nor DPDK goes by trusted_vnic_vhca. */
	if ((err == -EINVAL || err == -ENOTSUP || err == -EPERM) && !LIST_NEXT(group, link)) {
		group->table.steering->root_only = true;
		return -ENOTSUP;
	}
	group->capacity = RTE_MIN(RTE_BIT32(LOG_FIRST_BODY), max_capacity(group));
	if (!err)
		err = create_body(group, group->capacity, &group->body);
	if (!err)
		err = mlxk_devx_flow_group_create(&group->door, anything, 0, 1, &group->door_group);
	if (!err)
		err = mlxk_devx_flow_entry_create(&group->door, &group->door_group, 0, anything,
						  &onward, &group->door_entry);
	return err;
}

int mlxk_group_get(struct mlxk_steering *steering, uint32_t number, struct mlxk_group **result)
{
	struct mlxk_group *group;
	int err;

	LIST_FOREACH (group, &steering->groups, link) {
		if (group->number == number) {
			group->users++;
			*result = group;
			return 0;
		}
	}
	if (number >= mlxk_group_limit(steering))
		return -ENOTSUP;
	group = malloc(sizeof(*group));
	if (!group)
		return -ENOMEM;
	*group = (struct mlxk_group){
		.table = { .install = install, .uninstall = uninstall, .steering = steering },
		.number = number,
		.users = 1,
	};
	TAILQ_INIT(&group->spans);
	LIST_INSERT_HEAD(&steering->groups, group, link);
	err = create_tables(group);
	if (err)
		mlxk_group_put(&group);
	*result = group;
	return err;
}

void mlxk_group_put(struct mlxk_group **held)
{
	struct mlxk_group *group = *held;

	*held = NULL;
	if (!group || --group->users)
		return;
	discard(group, &group->door_entry);
	discard(group, &group->door_group);
	discard(group, &group->door);
	discard(group, &group->body);
	LIST_REMOVE(group, link);
	free(group);
}

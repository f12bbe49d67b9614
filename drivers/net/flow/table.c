/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps a domain's tables, with their matchers and entries, and tells each table's backend. */

#include <search.h>
#include <stdlib.h>

#include "drivers/net/flow/backend/backend.h"
#include "drivers/net/queue.h"

int mlxk_table_get(struct mlxk_domain *domain, const struct mlxk_backend *backend, uint32_t group,
		   struct mlxk_table **result)
{
	struct mlxk_table *table;
	int err;

	LIST_FOREACH (table, &domain->tables, link) {
		if (table->group == group && table->backend == backend) {
			table->users++;
			*result = table;
			return 0;
		}
	}
	table = calloc(1, backend->table_bytes);
	if (!table)
		return -ENOMEM;
	*table = (struct mlxk_table){ backend, domain, .group = group, .users = 1 };
	table->jump[0] = (struct mlxk_action){ RTE_FLOW_ACTION_TYPE_JUMP, group, .table = table };
	LIST_INSERT_HEAD(&domain->tables, table, link);
	err = backend->table_create ? backend->table_create(table) : 0;
	if (err)
		mlxk_table_put(table);
	else
		*result = table;
	return err;
}

void mlxk_table_put(struct mlxk_table *table)
{
	if (!table || --table->users)
		return;
	if (table->backend->table_destroy)
		table->backend->table_destroy(table);
	LIST_REMOVE(table, link);
	free(table);
}

static int compare_matchers(const void *left, const void *right)
{
	const struct mlxk_matcher *a = left, *b = right;
	int order = (a->level > b->level) - (a->level < b->level);

	order = order ? order : mlxk_match_compare_masks(a->mask, b->mask);
	order = order ? order : a->by_dr - b->by_dr;
	if (order && a->neighbours)
		a->neighbours[order < 0] = (struct mlxk_matcher *)b;
	return order;
}

static void free_matcher(struct mlxk_matcher *matcher)
{
	if (matcher->previous)
		matcher->previous->next = matcher->next;
	if (matcher->next)
		matcher->next->previous = matcher->previous;
	matcher->table->last_matcher = NULL;
	tdelete(matcher, &matcher->table->matchers, compare_matchers);
	free(matcher);
}

static int find_matcher(struct mlxk_matcher *wanted, struct mlxk_matcher **result)
{
	struct mlxk_table *table = wanted->table;
	struct mlxk_matcher *matcher, **found, *neighbours[2] = { NULL, NULL };
	int err = -ENOMEM;

	wanted->neighbours = neighbours;
	found = tfind(wanted, &table->matchers, compare_matchers);
	wanted->neighbours = NULL;
	if (found) {
		*result = *found;
		return 0;
	}
	matcher = malloc(sizeof(*matcher) + mlxk_match_bytes(wanted->mask));
	if (!matcher)
		return err;
	*matcher = *wanted;
	matcher->mask = mlxk_match_copy(matcher + 1, wanted->mask);
	matcher->previous = neighbours[0];
	matcher->next = neighbours[1];
	if (matcher->previous)
		matcher->previous->next = matcher;
	if (matcher->next)
		matcher->next->previous = matcher;
	if (tsearch(matcher, &table->matchers, compare_matchers))
		err = table->backend->matcher_create(matcher);
	if (err)
		free_matcher(matcher);
	else
		*result = matcher;
	return err;
}

static void put_matcher(struct mlxk_matcher *matcher)
{
	if (!LIST_EMPTY(&matcher->entries))
		return;
	matcher->table->backend->matcher_destroy(matcher);
	free_matcher(matcher);
}

static int install(struct mlxk_entry *entry)
{
	struct mlxk_table *table = entry->table;
	const struct mlxk_matcher *last = table->last_matcher;
	const bool by_dr = table == table->domain->root && mlxk_dr_is_needed(entry);
	int err = 0;

	if (!last || last->level != entry->level || last->by_dr != by_dr ||
	    mlxk_match_compare_masks(last->mask, entry->match))
		err = find_matcher(
			&(struct mlxk_matcher){ table, entry->level, entry->match, .by_dr = by_dr },
			&table->last_matcher);
	if (err)
		return err;
	entry->matcher = table->last_matcher;
	err = table->backend->entry_create(entry);
	if (err)
		put_matcher(entry->matcher);
	else
		LIST_INSERT_HEAD(&entry->matcher->entries, entry, link);
	return err;
}

/* Finds the active entry that this one would duplicate. Leaves the hash in its node. */
static struct mlxk_entry *find_active(struct mlxk_entry *entry, uint64_t level)
{
	uint64_t state = level;

	for (uint32_t i = 0; i < entry->match->count; i++)
		state = mlxk_hash_mix(state, (uint64_t)entry->match->words[i].mask << 32 ^
						     entry->match->words[i].value);
	entry->node.hash = mlxk_hash_mix(state, 0);
	MLXK_HASH_FOREACH(node, &entry->table->index, entry->node.hash)
	{
		struct mlxk_entry *other = container_of(node, struct mlxk_entry, node);

		if (other->level == level && !mlxk_match_compare(other->match, entry->match))
			return other;
	}
	return NULL;
}

static void activate(struct mlxk_entry *entry)
{
	entry->active = true;
	mlxk_hash_add(&entry->table->index, &entry->node, entry->node.hash);
}

static void queue_behind(struct mlxk_entry *active, struct mlxk_entry *entry)
{
	entry->newer = active;
	entry->older = active->older;
	entry->older->newer = entry;
	entry->newer->older = entry;
}

static int add_at(struct mlxk_entry *entry, uint64_t level)
{
	struct mlxk_entry *active = find_active(entry, level);
	int err;

	entry->level = level;
	if (active) {
		queue_behind(active, entry);
		return 0;
	}
	entry->older = entry;
	entry->newer = entry;
	err = install(entry);
	if (!err)
		activate(entry);
	return err;
}

static int add_at_any_level(struct mlxk_entry *entry)
{
	struct mlxk_table *table = entry->table;
	uint64_t levels[MLXK_RANKS] = { entry->priority * MLXK_RANKS + entry->rank };
	const unsigned int count =
		table->backend->levels ? table->backend->levels(entry, levels) : 1;

	/* An older duplicate may have overflowed into another level. */
	for (unsigned int i = 0; table->overflowed && count > 1 && i < count; i++)
		if (find_active(entry, levels[i]))
			return add_at(entry, levels[i]);
	for (unsigned int i = 0; i < count; i++) {
		int err = add_at(entry, levels[i]);

		if (err != -ENOSPC)
			return err;
		table->overflowed = true;
	}
	if (table->backend->no_room)
		MLXK_PORT_LOG(ERR, table->domain->port, "%s", table->backend->no_room);
	return -ENOSPC;
}

int mlxk_table_add(struct mlxk_table *table, const struct mlxk_entry *wanted,
		   struct mlxk_entry **list)
{
	struct mlxk_entry *entry = mlxk_slab_alloc(
		&table->domain->resources->slabs, sizeof(*entry) + mlxk_match_bytes(wanted->match));
	int err;

	if (!entry)
		return -ENOMEM;
	*entry = *wanted;
	entry->match = mlxk_match_copy(entry + 1, wanted->match);
	entry->table = table;
	entry->next = *list;
	err = add_at_any_level(entry);
	if (err)
		mlxk_slab_free(entry);
	else
		*list = entry;
	return err;
}

int mlxk_table_add_per_sq(struct mlxk_table *table, const struct mlxk_port *port,
			  struct mlxk_entry wanted, struct mlxk_entry **list)
{
	const struct mlxk_match none = { 0 }, *rest = wanted.match ?: &none;
	struct mlxk_match match;
	int err = 0;

	MLXK_FOREACH_QUEUE (const struct mlxk_queue, queue, port, MLXK_TX) {
		wanted.match = mlxk_match_copy(&match, rest);
		mlxk_match_demand(&match, MLXK_MISC(source_sqn), queue->wq.object.id);
		/* Each function numbers its own SQs. */
		if (table->domain->type == MLXK_GLUE_FDB)
			mlxk_match_demand(&match, MLXK_MISC(source_port), port->caps.flow.manager);
		err = err ?: mlxk_table_add(table, &wanted, list);
	}
	return err;
}

static bool act_alike(const struct mlxk_entry *left, const struct mlxk_entry *right)
{
	const struct mlxk_action *a = left->actions, *b = right->actions;

	for (; a->type == b->type && a->value == b->value && a->rss == b->rss &&
	       a->resource == b->resource;
	     a++, b++)
		if (a->type == RTE_FLOW_ACTION_TYPE_END)
			return left->kind == right->kind;
	return false;
}

static void install_or_wait(struct mlxk_entry *entry)
{
	if (install(entry))
		LIST_INSERT_HEAD(&entry->table->domain->waiting, entry, link);
}

/* A successor that acts alike inherits the hardware handle, so the adapter sees no change. */
static void deactivate(struct mlxk_entry *entry, struct mlxk_entry *successor)
{
	LIST_REMOVE(entry, link);
	mlxk_hash_remove(&entry->table->index, &entry->node);
	if (successor)
		activate(successor);
	if (successor && entry->handle && act_alike(entry, successor)) {
		successor->matcher = entry->matcher;
		successor->handle = entry->handle;
		successor->tag = entry->tag;
		LIST_INSERT_HEAD(&entry->matcher->entries, successor, link);
		return;
	}
	if (entry->handle) {
		entry->table->backend->entry_destroy(entry);
		put_matcher(entry->matcher);
	}
	if (successor)
		install_or_wait(successor);
}

void mlxk_table_remove(struct mlxk_entry **list)
{
	while (*list) {
		struct mlxk_entry *entry = *list;

		*list = entry->next;
		entry->older->newer = entry->newer;
		entry->newer->older = entry->older;
		if (entry->active)
			deactivate(entry, entry->newer == entry ? NULL : entry->newer);
		mlxk_slab_free(entry);
	}
}

void mlxk_table_sort(struct mlxk_entry *list, uint32_t pass)
{
	for (struct mlxk_entry *entry = list; entry; entry = entry->next) {
		struct mlxk_entry *active;

		entry->pass = pass;
		if (entry->active)
			continue;
		active = find_active(entry, entry->level);
		entry->older->newer = entry->newer;
		entry->newer->older = entry->older;
		queue_behind(active, entry);
		if (active->pass == pass)
			continue;
		deactivate(active, entry);
		active->active = false;
		active->handle = NULL;
		active->tag = NULL;
	}
}

void mlxk_tables_retry(struct mlxk_domain *domain)
{
	struct mlxk_entry *entry;

	while ((entry = LIST_FIRST(&domain->waiting))) {
		LIST_REMOVE(entry, link);
		install_or_wait(entry);
		if (!entry->handle)
			return;
	}
}

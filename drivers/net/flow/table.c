/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps a domain's tables, with their matchers and entries, and tells each table's backend. */

#include <search.h>
#include <stdlib.h>

#include "drivers/net/flow/backend/backend.h"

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
	if (order > 0 && a->before)
		*a->before = (struct mlxk_matcher *)b;
	return order;
}

static int get_matcher(struct mlxk_entry *entry)
{
	struct mlxk_table *table = entry->table;
	struct mlxk_matcher *matcher, *before = NULL;
	const struct mlxk_matcher wanted = { table, entry->level, entry->match, .before = &before };
	struct mlxk_matcher **found = tfind(&wanted, &table->matchers, compare_matchers);
	int err = -ENOMEM;

	if (found) {
		entry->matcher = *found;
		entry->matcher->users++;
		return 0;
	}
	matcher = malloc(sizeof(*matcher) + mlxk_match_bytes(entry->match));
	if (!matcher)
		return err;
	*matcher = (struct mlxk_matcher){ table, entry->level,
					  mlxk_match_copy(matcher + 1, entry->match), .users = 1 };
	if (tsearch(matcher, &table->matchers, compare_matchers))
		err = table->backend->matcher_create(matcher, before);
	if (err) {
		tdelete(matcher, &table->matchers, compare_matchers);
		free(matcher);
		return err;
	}
	entry->matcher = matcher;
	return 0;
}

static void put_matcher(struct mlxk_matcher *matcher)
{
	if (--matcher->users)
		return;
	matcher->table->backend->matcher_destroy(matcher);
	tdelete(matcher, &matcher->table->matchers, compare_matchers);
	free(matcher);
}

static int install(struct mlxk_entry *entry)
{
	int err = get_matcher(entry);

	if (err)
		return err;
	err = entry->table->backend->entry_create(entry);
	if (err)
		put_matcher(entry->matcher);
	return err;
}

static int compare_entries(const void *left, const void *right)
{
	const struct mlxk_entry *a = left, *b = right;

	if (a->level != b->level)
		return a->level < b->level ? -1 : 1;
	return mlxk_match_compare(a->match, b->match);
}

static void activate(struct mlxk_entry *entry)
{
	entry->active = true;
	LIST_INSERT_HEAD(&entry->table->active, entry, link);
}

static int add_at(struct mlxk_entry *entry, uint64_t level)
{
	struct mlxk_entry **active;
	int err;

	entry->level = level;
	active = tsearch(entry, &entry->table->index, compare_entries);
	if (!active)
		return -ENOMEM;
	if (*active != entry) {
		entry->newer = *active;
		entry->older = (*active)->older;
		entry->older->newer = entry;
		entry->newer->older = entry;
		return 0;
	}
	entry->older = entry;
	entry->newer = entry;
	err = install(entry);
	if (err)
		tdelete(entry, &entry->table->index, compare_entries);
	else
		activate(entry);
	return err;
}

static int add_at_any_level(struct mlxk_entry *entry)
{
	struct mlxk_table *table = entry->table;
	uint64_t levels[MLXK_RANKS];
	const unsigned int count = table->backend->levels(entry, levels);

	/* An older duplicate may have overflowed into another level. */
	for (unsigned int i = 0; table->overflowed && count > 1 && i < count; i++) {
		entry->level = levels[i];
		if (tfind(entry, &table->index, compare_entries))
			return add_at(entry, levels[i]);
	}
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
	struct mlxk_entry *entry = malloc(sizeof(*entry) + mlxk_match_bytes(wanted->match));
	int err;

	if (!entry)
		return -ENOMEM;
	*entry = *wanted;
	entry->match = mlxk_match_copy(entry + 1, wanted->match);
	entry->table = table;
	entry->next = *list;
	err = add_at_any_level(entry);
	if (err)
		free(entry);
	else
		*list = entry;
	return err;
}

/* A tag on a frame that is then dropped has no effect. */
static const struct mlxk_action *skip_unseen_tag(const struct mlxk_action *action)
{
	bool tags = action->type == RTE_FLOW_ACTION_TYPE_MARK ||
		    action->type == RTE_FLOW_ACTION_TYPE_FLAG;

	return tags && action[1].type == RTE_FLOW_ACTION_TYPE_DROP ? action + 1 : action;
}

static bool act_alike(const struct mlxk_entry *left, const struct mlxk_entry *right)
{
	const struct mlxk_action *a = skip_unseen_tag(left->actions);
	const struct mlxk_action *b = skip_unseen_tag(right->actions);

	for (; a->type == b->type && a->value == b->value && a->rss == b->rss &&
	       a->resource == b->resource;
	     a++, b++)
		if (a->type == RTE_FLOW_ACTION_TYPE_END)
			return left->kind == right->kind;
	return false;
}

/* A successor that acts alike inherits the hardware handle, so the adapter sees no change. */
static void deactivate(struct mlxk_entry *entry, struct mlxk_entry *successor)
{
	struct mlxk_table *table = entry->table;

	LIST_REMOVE(entry, link);
	if (successor && act_alike(entry, successor)) {
		successor->matcher = entry->matcher;
		successor->handle = entry->handle;
	} else if (entry->handle) {
		table->backend->entry_destroy(entry);
		put_matcher(entry->matcher);
	}
	if (!successor) {
		tdelete(entry, &table->index, compare_entries);
		return;
	}
	*(struct mlxk_entry **)tfind(entry, &table->index, compare_entries) = successor;
	activate(successor);
	if (!successor->handle && install(successor))
		table->successor_failed = true;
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
		free(entry);
	}
}

void mlxk_tables_retry(struct mlxk_domain *domain)
{
	struct mlxk_table *table;
	struct mlxk_entry *entry;

	LIST_FOREACH (table, &domain->tables, link) {
		if (!table->successor_failed)
			continue;
		table->successor_failed = false;
		LIST_FOREACH (entry, &table->active, link)
			if (!entry->handle && !table->successor_failed)
				table->successor_failed = install(entry) != 0;
	}
}

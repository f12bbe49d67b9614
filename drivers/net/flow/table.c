/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps a table's entries, and lets one of each set of twins onto the adapter. */

#include "drivers/net/flow/table.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>

static int compare(const void *left, const void *right)
{
	const struct mlxk_entry *a = left, *b = right;

	if (a->level != b->level)
		return a->level < b->level ? -1 : 1;
	return mlxk_match_compare(a->match, b->match);
}

bool mlxk_table_has(const struct mlxk_table *table, uint64_t level, const struct mlxk_match *match)
{
	const struct mlxk_entry wanted = { .level = level, .match = match };

	return tfind(&wanted, &table->index, compare) != NULL;
}

static int install(struct mlxk_entry *entry)
{
	int err = entry->table->install(entry->table, entry);

	entry->seat.taken = !err;
	return err;
}

static void lead(struct mlxk_entry *entry)
{
	entry->leads = true;
	LIST_INSERT_HEAD(&entry->table->leaders, entry, link);
}

static int enter(struct mlxk_entry *entry)
{
	struct mlxk_entry **leader = tsearch(entry, &entry->table->index, compare);
	int err;

	if (!leader)
		return -ENOMEM;
	if (*leader != entry) {
		entry->newer = *leader;
		entry->older = (*leader)->older;
		entry->older->newer = entry;
		entry->newer->older = entry;
		return 0;
	}
	entry->older = entry;
	entry->newer = entry;
	err = install(entry);
	if (err)
		tdelete(entry, &entry->table->index, compare);
	else
		lead(entry);
	return err;
}

static void free_entry(struct mlxk_entry *entry)
{
	free((void *)entry->match);
	free(entry);
}

int mlxk_table_add(struct mlxk_table *table, uint64_t level, const struct mlxk_match *match,
		   const struct mlxk_devx_flow_action *action, struct mlxk_entry **list)
{
	struct mlxk_entry *entry = malloc(sizeof(*entry));
	int err;

	if (!entry)
		return -ENOMEM;
	*entry = (struct mlxk_entry){ .level = level,
				      .match = mlxk_match_clone(match),
				      .action = *action,
				      .table = table,
				      .next = *list };
	err = entry->match ? enter(entry) : -ENOMEM;
	if (err)
		free_entry(entry);
	else
		*list = entry;
	return err;
}

static bool act_alike(const struct mlxk_devx_flow_action *a, const struct mlxk_devx_flow_action *b)
{
	return a->destination == b->destination && a->counter == b->counter && a->tag == b->tag;
}

static void step_down(struct mlxk_entry *entry, struct mlxk_entry *heir)
{
	struct mlxk_table *table = entry->table;

	LIST_REMOVE(entry, link);
	if (heir && act_alike(&entry->action, &heir->action))
		heir->seat = entry->seat;
	else if (entry->seat.taken)
		table->uninstall(table, entry);
	if (!heir) {
		tdelete(entry, &table->index, compare);
		return;
	}
	*(struct mlxk_entry **)tfind(entry, &table->index, compare) = heir;
	lead(heir);
	if (!heir->seat.taken && install(heir))
		table->unsettled = true;
}

void mlxk_table_remove(struct mlxk_entry **list)
{
	while (*list) {
		struct mlxk_entry *entry = *list;

		*list = entry->next;
		entry->older->newer = entry->newer;
		entry->newer->older = entry->older;
		if (entry->leads)
			step_down(entry, entry->newer == entry ? NULL : entry->newer);
		free_entry(entry);
	}
}

void mlxk_table_settle(struct mlxk_table *table)
{
	struct mlxk_entry *entry;

	if (!table->unsettled)
		return;
	LIST_FOREACH (entry, &table->leaders, link)
		if (!entry->seat.taken && install(entry))
			return;
	table->unsettled = false;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Puts entries into the kernel's root table. */

#include <search.h>
#include <stdlib.h>

#include "drivers/net/flow/state.h"

#define KERNEL_PRIORITIES 16
#define MULTICAST_LEVEL KERNEL_PRIORITIES

/* The kernel's handle for a priority and a mask, which entries share. */
struct mlxk_matcher {
	uint64_t level;
	const struct mlxk_match *mask;
	struct mlx5dv_flow_matcher *handle;
	uint32_t users;
};

static int compare(const void *left, const void *right)
{
	const struct mlxk_matcher *a = left, *b = right;

	if (a->level != b->level)
		return a->level < b->level ? -1 : 1;
	return mlxk_match_compare_masks(a->mask, b->mask);
}

static void free_matcher(struct mlxk_root *root, struct mlxk_matcher *matcher)
{
	if (matcher->handle)
		mlxk_trash_matcher(&root->table.steering->trash, matcher->handle);
	free((void *)matcher->mask);
	free(matcher);
}

static int get_matcher(struct mlxk_root *root, const struct mlxk_entry *entry,
		       struct mlxk_matcher **result)
{
	const struct mlxk_device *dev = root->table.steering->port->dev;
	const struct mlxk_matcher wanted = { .level = entry->level, .mask = entry->match };
	struct mlxk_matcher **found = tfind(&wanted, &root->matchers, compare), *matcher;
	uint8_t mask[MLXK_MATCH_BYTES];
	int err;

	if (found) {
		*result = *found;
		(*found)->users++;
		return 0;
	}
	matcher = malloc(sizeof(*matcher));
	if (!matcher)
		return -ENOMEM;
	*matcher =
		(struct mlxk_matcher){ entry->level, mlxk_match_clone(entry->match), .users = 1 };
	mlxk_match_write_mask(entry->match, mask);
	err = dev->glue->matcher_create(dev->context, RTE_MIN(entry->level, KERNEL_PRIORITIES - 1u),
					mlxk_devx_flow_criteria(mask), mask, sizeof(mask),
					&matcher->handle);
	if (!err && (!matcher->mask || !tsearch(matcher, &root->matchers, compare)))
		err = -ENOMEM;
	if (err)
		free_matcher(root, matcher);
	else
		*result = matcher;
	return err;
}

static void put_matcher(struct mlxk_root *root, struct mlxk_matcher *matcher)
{
	if (--matcher->users)
		return;
	tdelete(matcher, &root->matchers, compare);
	free_matcher(root, matcher);
}

static bool means_full(int err)
{
	return err == -ENOMEM || err == -ENOSPC;
}

static int install(struct mlxk_table *table, struct mlxk_entry *entry)
{
	struct mlxk_root *root = container_of(table, struct mlxk_root, table);
	const struct mlxk_port *port = table->steering->port;
	const struct mlxk_devx_flow_action *action = &entry->action;
	const struct mlxk_glue_actions actions = {
		.fate = action->destination ? MLXK_GLUE_FORWARD : MLXK_GLUE_DROP,
		.tag = action->tag,
		.destination = action->destination ? action->destination->handle : NULL,
		.counter = action->counter ? action->counter->handle : NULL,
	};
	uint8_t value[MLXK_MATCH_BYTES];
	int err = get_matcher(root, entry, &entry->seat.matcher);

	if (!err) {
		mlxk_match_write_value(entry->match, value);
		err = port->dev->glue->flow_create(entry->seat.matcher->handle, value,
						   sizeof(value), &actions, &entry->seat.flow);
		if (err)
			put_matcher(root, entry->seat.matcher);
	}
	if (!err || means_full(err))
		return err;
	if (err == -EPERM)
		return mlxk_dev_explain_net_raw(port->data->name, err);
	return MLXK_PORT_FAIL(err, port, "cannot add a steering rule (%s)%s", strerror(-err),
			      err == -EEXIST ? "; another program has one with the same match" :
					       "");
}

static void uninstall(struct mlxk_table *table, struct mlxk_entry *entry)
{
	struct mlxk_root *root = container_of(table, struct mlxk_root, table);

	mlxk_trash_flow(&table->steering->trash, entry->seat.flow);
	put_matcher(root, entry->seat.matcher);
	root->full_levels &= ~RTE_BIT32(entry->level);
}

void mlxk_root_init(struct mlxk_root *root, struct mlxk_steering *steering)
{
	*root = (struct mlxk_root){
		.table = { .install = install, .uninstall = uninstall, .steering = steering },
	};
}

/* The rank to try first: that of a twin, which may have spilled, or else one with room. */
static unsigned int first_rank(const struct mlxk_root *root, unsigned int base, unsigned int rank,
			       const struct mlxk_match *match)
{
	if (!root->spilled)
		return rank;
	for (unsigned int other = 0; other < MLXK_RANKS; other++)
		if (mlxk_table_has(&root->table, base + other, match))
			return other;
	for (unsigned int i = 0; i < MLXK_RANKS; i++)
		if (!(root->full_levels & RTE_BIT32(base + (rank + i) % MLXK_RANKS)))
			return (rank + i) % MLXK_RANKS;
	return rank;
}

int mlxk_root_add(struct mlxk_root *root, unsigned int priority, unsigned int rank, bool any_rank,
		  const struct mlxk_match *match, const struct mlxk_devx_flow_action *action,
		  struct mlxk_entry **list)
{
	bool multicast = mlxk_match_is_multicast(match);
	unsigned int base = priority * MLXK_RANKS, tries = any_rank && !multicast ? MLXK_RANKS : 1;

	if (tries > 1)
		rank = first_rank(root, base, rank, match);
	for (unsigned int i = 0; i < tries; i++) {
		unsigned int level = multicast ? MULTICAST_LEVEL : base + (rank + i) % MLXK_RANKS;
		int err = mlxk_table_add(&root->table, level, match, action, list);

		if (!means_full(err))
			return err;
		root->full_levels |= RTE_BIT32(level);
		root->spilled = true;
	}
	return MLXK_PORT_FAIL(
		-ENOSPC, root->table.steering->port,
		"the kernel has no room for another steering rule; each of its tables holds 65536, and groups above 0 hold more");
}

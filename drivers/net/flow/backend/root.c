/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The backend of the kernel's root table. Linux's rules are in drivers/infiniband/hw/mlx5/fs.c:
 *
 * - There are 16 levels of 65536 entries. Inside a level, the order of different masks is chance.
 * - An entry on a multicast destination goes to one more level, after all the others.
 *
 * Each of our priorities takes one level for each rank. The last three levels hold the filters, and
 * the root jump rules of the later priorities.
 */

#include "drivers/net/flow/backend/backend.h"

#define KERNEL_PRIORITIES 16
#define MULTICAST_LEVEL KERNEL_PRIORITIES

struct root_table {
	struct mlxk_table base;
	uint32_t full_levels; /* A bit each. */
};

static struct root_table *root_of(struct mlxk_table *table)
{
	return container_of(table, struct root_table, base);
}

/* An entry that may take any rank of its priority starts with one that is not known to be full. */
static unsigned int list_levels(const struct mlxk_entry *entry, uint64_t *levels)
{
	const unsigned int base =
		RTE_MIN(entry->priority, (uint64_t)MLXK_ROOT_PRIORITIES) * MLXK_RANKS;
	const uint32_t full_ranks = root_of(entry->table)->full_levels >> base;
	unsigned int rank = entry->rank;

	if (entry->multicast || !entry->any_rank) {
		levels[0] = entry->multicast ? MULTICAST_LEVEL : base + rank;
		return 1;
	}
	for (unsigned int i = 0; i < MLXK_RANKS && full_ranks & RTE_BIT32(rank); i++)
		rank = (rank + 1) % MLXK_RANKS;
	for (unsigned int i = 0; i < MLXK_RANKS; i++, rank = rank + 1 < MLXK_RANKS ? rank + 1 : 0)
		levels[i] = base + rank;
	return MLXK_RANKS;
}

static int explain(const struct mlxk_matcher *matcher, int err)
{
	const struct mlxk_port *port = matcher->table->domain->port;

	if (err == -ENOMEM || err == -ENOSPC) {
		root_of(matcher->table)->full_levels |= RTE_BIT32(matcher->level);
		return -ENOSPC;
	}
	if (err == -EPERM)
		return mlxk_dev_explain_net_raw(port->data->name, err);
	return MLXK_PORT_FAIL(err, port, "cannot add a steering rule (%s)%s", strerror(-err),
			      err == -EEXIST ? "; another program has one with the same match" :
					       "");
}

static int matcher_create(struct mlxk_matcher *matcher)
{
	const struct mlxk_domain *domain = matcher->table->domain;
	const struct mlxk_device *dev = domain->port->dev;
	const uint16_t priority = RTE_MIN(matcher->level, KERNEL_PRIORITIES - 1u);
	struct mlx5dv_flow_matcher *handle = NULL;
	uint8_t mask[MLXK_MATCH_BYTES];
	int err;

	if (matcher->by_dr) {
		err = mlxk_dr_matcher_create(matcher, domain->dr->root, priority);
	} else {
		const size_t bytes = mlxk_match_write_mask(matcher->mask, mask);

		err = dev->glue->mlx5->matcher_create_in(dev->context, domain->type, priority,
							 mlxk_devx_flow_criteria(mask), mask, bytes,
							 &handle);
		matcher->handle = handle;
	}
	return err ? explain(matcher, err) : 0;
}

static void matcher_destroy(struct mlxk_matcher *matcher)
{
	mlxk_destroy_handle(matcher->table->domain->resources,
			    matcher->by_dr ? MLXK_DR_MATCHER : MLXK_ROOT_MATCHER, matcher->handle);
}

static int translate_actions(const struct mlxk_entry *entry, struct mlxk_glue_actions *result)
{
	for (const struct mlxk_action *action = entry->actions;; action++) {
		switch (action->type) {
		case RTE_FLOW_ACTION_TYPE_MARK:
		case RTE_FLOW_ACTION_TYPE_FLAG:
			result->tag = action->value;
			break;
		case RTE_FLOW_ACTION_TYPE_COUNT:
			result->counter = action->counter->bulk->object.handle;
			break;
		case RTE_FLOW_ACTION_TYPE_AGE:
			break;
		case RTE_FLOW_ACTION_TYPE_QUEUE:
		case RTE_FLOW_ACTION_TYPE_RSS:
			result->destination = action->rss->tirs[entry->kind].handle;
			break;
		case RTE_FLOW_ACTION_TYPE_JUMP:
			result->destination = action->table->destination->handle;
			break;
		case RTE_FLOW_ACTION_TYPE_DROP:
			result->fate = MLXK_GLUE_DROP;
			break;
		case MLXK_ACTION_SEND:
			result->fate = MLXK_GLUE_DEFAULT_MISS;
			break;
		case RTE_FLOW_ACTION_TYPE_END:
			return 0;
		default:
			return -ENOTSUP;
		}
	}
}

static int create_flow(struct mlxk_entry *entry)
{
	const struct mlxk_device *dev = entry->table->domain->port->dev;
	struct mlxk_glue_actions actions = { .fate = MLXK_GLUE_FORWARD };
	uint8_t value[MLXK_MATCH_BYTES];
	const size_t bytes = mlxk_match_write_value(entry->match, value);
	struct ibv_flow *flow = NULL;
	int err = translate_actions(entry, &actions);

	if (!err)
		err = dev->glue->mlx5->flow_create(entry->matcher->handle, value, bytes, &actions,
						   &flow);
	entry->handle = flow;
	return err;
}

static int entry_create(struct mlxk_entry *entry)
{
	int err = entry->matcher->by_dr ? mlxk_dr_entry_create(entry) : create_flow(entry);

	return err ? explain(entry->matcher, err) : 0;
}

static void entry_destroy(struct mlxk_entry *entry)
{
	if (entry->matcher->by_dr)
		mlxk_dr_entry_destroy(entry);
	else
		mlxk_destroy_handle(entry->table->domain->resources, MLXK_ROOT_FLOW, entry->handle);
	root_of(entry->table)->full_levels &= ~RTE_BIT32(entry->level);
}

const struct mlxk_backend mlxk_root_backend = {
	.name = "root",
	.table_bytes = sizeof(struct root_table),
	.no_room = "the kernel has no room for another steering rule; "
		   "each of its tables holds 65536, and groups above 0 hold more",
	.levels = list_levels,
	.matcher_create = matcher_create,
	.matcher_destroy = matcher_destroy,
	.entry_create = entry_create,
	.entry_destroy = entry_destroy,
};

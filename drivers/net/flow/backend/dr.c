/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The backend of software steering: rdma-core's mlx5dv_dr writes steering entries (STEs) into the
 * adapter's memory itself, so a rule takes no firmware command. Its tables grow by themselves.
 *
 * A change reaches the adapter some time after its call returns; see mlxk_resources_sync().
 */

#include <stdlib.h>

#include "drivers/net/flow/backend/backend.h"

/* A matcher's priority has 16 bits. Our lower levels are their own, and the filters take the last.
 */
#define DIRECT_LEVELS (16384 * MLXK_RANKS)
#define FILTER_PRIORITY (UINT16_MAX + 1 - MLXK_RANKS)
#define FILTER_LEVEL (MLXK_FILTER_PRIORITY * MLXK_RANKS)

struct dr_table {
	struct mlxk_table base;
	struct mlx5dv_dr_table *handle;
};

static struct dr_table *dr_of(struct mlxk_table *table)
{
	return container_of(table, struct dr_table, base);
}

static const struct mlxk_glue_mlx5 *glue_of(const struct mlxk_domain *domain)
{
	return domain->port->dev->glue->mlx5;
}

/* On a failed adapter rdma-core reports success, so that a program can free everything. */
static int explain(const struct mlxk_domain *domain, const char *what, int err)
{
	if (!err && mlxk_dev_has_failed(domain->port->dev))
		err = -EIO;
	return err ? MLXK_PORT_FAIL(err, domain->port, "software steering cannot add a %s (%s)",
				    what, strerror(-err)) :
		     0;
}

bool mlxk_dr_is_needed(const struct mlxk_entry *entry)
{
	for (const struct mlxk_action *action = entry->actions;
	     action->type != RTE_FLOW_ACTION_TYPE_END; action++)
		if ((action->type == RTE_FLOW_ACTION_TYPE_JUMP && action->table->dr_action) ||
		    (action->type == RTE_FLOW_ACTION_TYPE_COUNT && action->counter->bulk->size > 1))
			return true;
	return false;
}

/* Finds or makes rdma-core's action. Leaves `*result` alone if ours needs none. */
static int translate(struct mlxk_entry *entry, const struct mlxk_action *action,
		     struct mlx5dv_dr_action **result)
{
	const struct mlxk_domain *domain = entry->table->domain;
	struct mlxk_glue_dr_action attr = { 0 };
	struct mlx5dv_dr_action **kept;
	struct mlxk_vport *vport;
	int err;

	switch (action->type) {
	case RTE_FLOW_ACTION_TYPE_MARK:
	case RTE_FLOW_ACTION_TYPE_FLAG:
		attr = (struct mlxk_glue_dr_action){ MLXK_GLUE_DR_TAG, .value = action->value };
		kept = &entry->tag;
		break;
	case RTE_FLOW_ACTION_TYPE_COUNT:
		attr = (struct mlxk_glue_dr_action){ MLXK_GLUE_DR_COUNTER,
						     mlxk_counter_offset(action->counter),
						     .object =
							     action->counter->bulk->object.handle };
		kept = &action->counter->dr_action;
		break;
	case RTE_FLOW_ACTION_TYPE_QUEUE:
	case RTE_FLOW_ACTION_TYPE_RSS:
		attr = (struct mlxk_glue_dr_action){
			MLXK_GLUE_DR_TIR, .object = action->rss->tirs[entry->kind].handle
		};
		kept = &action->rss->dr_actions[entry->kind];
		break;
	case RTE_FLOW_ACTION_TYPE_JUMP:
		kept = &action->table->dr_action;
		break;
	case MLXK_ACTION_VPORT:
		vport = domain->resources->vports[action->value];
		/* In a bond, only the verbs port tells the members' vports apart. */
		attr = (struct mlxk_glue_dr_action){ MLXK_GLUE_DR_PORT,
						     vport->port->vport.verbs_port,
						     .object = domain->dr->domain };
		kept = &vport->dr_action;
		break;
	case RTE_FLOW_ACTION_TYPE_DROP:
		kept = &domain->dr->drop;
		break;
	case MLXK_ACTION_EDIT:
		kept = &action->edit->dr_action;
		break;
	case RTE_FLOW_ACTION_TYPE_AGE:
	case MLXK_ACTION_MANAGER:
	case MLXK_ACTION_SEND: /* A frame with no fate goes where a miss does. */
		return 0;
	default:
		return -ENOTSUP;
	}
	err = *kept ? 0 : mlxk_dr_action_open(domain->resources, attr, kept);
	*result = *kept;
	return err;
}

static int create_rule(struct mlxk_entry *entry, struct mlx5dv_dr_matcher *matcher, void **result)
{
	struct mlxk_domain *domain = entry->table->domain;
	struct mlx5dv_dr_action *list[MLXK_MAX_ACTIONS];
	uint8_t value[MLXK_MATCH_BYTES];
	const size_t bytes = mlxk_match_write_value(entry->match, value);
	struct mlx5dv_dr_rule *rule = NULL;
	size_t count = 0;
	int err = 0;

	for (const struct mlxk_action *action = entry->actions;
	     !err && action->type != RTE_FLOW_ACTION_TYPE_END; action++) {
		list[count] = NULL;
		err = translate(entry, action, &list[count]);
		count += list[count] != NULL;
	}
	if (!err)
		err = glue_of(domain)->dr_rule_create(matcher, value, bytes, list, count, &rule);
	domain->dr->unsynced |= entry->table != domain->root;
	*result = rule;
	return err;
}

void mlxk_dr_entry_destroy(struct mlxk_entry *entry)
{
	struct mlxk_domain *domain = entry->table->domain;

	mlxk_destroy_handle(domain->resources, MLXK_DR_RULE, entry->handle);
	domain->dr->unsynced |= entry->table != domain->root;
	if (entry->tag)
		mlxk_destroy_handle(domain->resources, MLXK_DR_ACTION, entry->tag);
	entry->handle = NULL;
	entry->tag = NULL;
}

int mlxk_dr_entry_create(struct mlxk_entry *entry)
{
	int err = create_rule(entry, entry->matcher->handle, &entry->handle);

	if (err)
		mlxk_dr_entry_destroy(entry);
	return err;
}

static int entry_create(struct mlxk_entry *entry)
{
	int err = create_rule(entry, entry->matcher->handle, &entry->handle);

	err = explain(entry->table->domain, "rule", err);
	if (err)
		mlxk_dr_entry_destroy(entry);
	return err;
}

static int create_matcher(const struct mlxk_matcher *matcher, struct mlx5dv_dr_table *table,
			  uint16_t priority, void **result)
{
	uint8_t mask[MLXK_MATCH_BYTES];
	const size_t bytes = mlxk_match_write_mask(matcher->mask, mask);
	struct mlx5dv_dr_matcher *handle = NULL;
	int err = glue_of(matcher->table->domain)
			  ->dr_matcher_create(table, priority, mlxk_devx_flow_criteria(mask), mask,
					      bytes, &handle);

	*result = handle;
	return err;
}

int mlxk_dr_matcher_create(struct mlxk_matcher *matcher, struct mlx5dv_dr_table *table,
			   uint16_t priority)
{
	return create_matcher(matcher, table, priority, &matcher->handle);
}

static void matcher_destroy(struct mlxk_matcher *matcher)
{
	mlxk_destroy_handle(matcher->table->domain->resources, MLXK_DR_MATCHER, matcher->handle);
}

/*
 * Of equal priorities, the newest matcher comes first (dr_matcher.c). So the `count` matchers that
 * belong before a new one are made again, last first. They are filled first first, and the old ones
 * go only then, so no frame changes its fate meanwhile. `copies` has room for each, and each entry.
 */
static int renew(struct mlxk_matcher *added, size_t count, void **copies)
{
	struct mlxk_resources *resources = added->table->domain->resources;
	struct mlxk_matcher *first = added, *matcher;
	struct mlxk_entry *entry;
	void **rule = copies + count, **copy;
	int err = 0;

	for (size_t i = count; i--;) {
		first = first->previous;
		err = err   ?:
			      create_matcher(first, dr_of(first->table)->handle, first->priority,
					     &copies[i]);
	}
	for (matcher = first, copy = copies; matcher != added; matcher = matcher->next, copy++)
		LIST_FOREACH (entry, &matcher->entries, link)
			err = err ?: create_rule(entry, *copy, rule++);
	rule = copies + count;
	for (matcher = first, copy = copies; matcher != added; matcher = matcher->next, copy++) {
		LIST_FOREACH (entry, &matcher->entries, link) {
			if (!err)
				RTE_SWAP(entry->handle, *rule);
			rule++;
		}
		if (!err)
			RTE_SWAP(matcher->handle, *copy);
	}
	/* What is left over is the old, or after a failure the new. */
	while (rule > copies + count)
		mlxk_destroy_handle(resources, MLXK_DR_RULE, *--rule);
	while (count)
		mlxk_destroy_handle(resources, MLXK_DR_MATCHER, copies[--count]);
	return err;
}

static int move_into_order(struct mlxk_matcher *added)
{
	const struct mlxk_matcher *first = added;
	size_t count = 0, entries = 0;
	const struct mlxk_entry *entry;
	void **copies;
	int err;

	for (; first->previous && first->previous->priority == added->priority; count++)
		first = first->previous;
	if (first->level == added->level)
		return 0;
	for (; first != added; first = first->next)
		LIST_FOREACH (entry, &first->entries, link)
			entries++;
	copies = calloc(count + entries, sizeof(*copies));
	err = copies ? renew(added, count, copies) : -ENOMEM;
	free(copies);
	return err;
}

/*
 * A higher level goes near the neighbour of the nearer level, with room for the levels between the
 * two. Where there is no gap, it shares the priority of the one before.
 */
static uint16_t choose_priority(const struct mlxk_matcher *matcher)
{
	const struct mlxk_matcher first = { .level = DIRECT_LEVELS, .priority = DIRECT_LEVELS };
	const struct mlxk_matcher last = { .level = FILTER_LEVEL, .priority = FILTER_PRIORITY };
	const struct mlxk_matcher *low = matcher->previous, *high = matcher->next;
	uint64_t below, above, half;

	if (matcher->level < DIRECT_LEVELS)
		return matcher->level;
	if (matcher->level >= FILTER_LEVEL)
		return FILTER_PRIORITY + (matcher->level - FILTER_LEVEL);
	low = low && low->level >= DIRECT_LEVELS ? low : &first;
	high = high && high->level < FILTER_LEVEL ? high : &last;
	below = matcher->level - low->level;
	above = high->level - matcher->level;
	half = (high->priority - low->priority) / 2;
	if (below <= above || (above && !half))
		return low->priority + RTE_MIN(below, half);
	return high->priority - RTE_MIN(above, half);
}

static int matcher_create(struct mlxk_matcher *matcher)
{
	int err;

	matcher->priority = choose_priority(matcher);
	err = mlxk_dr_matcher_create(matcher, dr_of(matcher->table)->handle, matcher->priority);
	if (!err && matcher->level >= DIRECT_LEVELS)
		err = move_into_order(matcher);
	err = explain(matcher->table->domain, "matcher", err);
	if (err)
		matcher_destroy(matcher);
	return err;
}

static void table_destroy(struct mlxk_table *table)
{
	mlxk_destroy_handle(table->domain->resources, MLXK_DR_ACTION, table->dr_action);
	mlxk_destroy_handle(table->domain->resources, MLXK_DR_TABLE, dr_of(table)->handle);
}

/* Level 0 is the root table, and rdma-core 44 lets a jump lead only to a higher level. */
static int table_create(struct mlxk_table *table)
{
	const struct mlxk_domain *domain = table->domain;
	struct mlx5dv_dr_table **handle = &dr_of(table)->handle;
	int err = glue_of(domain)->dr_table_create(domain->dr->domain, table->group + 1, handle);

	return explain(domain, "table", err) ?:
					       mlxk_dr_action_open(domain->resources,
								   (struct mlxk_glue_dr_action){ MLXK_GLUE_DR_TABLE,
												 .object = *handle },
								   &table->dr_action);
}

static uint32_t domain_max_groups(const struct mlxk_domain *domain __rte_unused)
{
	return UINT32_MAX;
}

void mlxk_dr_close(struct mlxk_resources *resources, struct mlxk_dr *dr)
{
	mlxk_destroy_handle(resources, MLXK_DR_ACTION, dr->drop);
	mlxk_destroy_handle(resources, MLXK_DR_TABLE, dr->root);
	if (dr->domain) {
		mlxk_destroy_deferred(resources);
		resources->port->dev->glue->mlx5->dr_domain_destroy(dr->domain);
	}
	mlxk_watchdog_stop(dr->watchdog);
	*dr = (struct mlxk_dr){ 0 };
}

/* A domain is made even where no table can be, so only a table shows that it works. */
static int open_domain(struct mlxk_domain *domain)
{
	const struct mlxk_glue_mlx5 *glue = glue_of(domain);
	struct mlx5dv_dr_table *trial = NULL;
	struct mlxk_dr *dr = domain->dr;
	int err = mlxk_watchdog_start(domain->port->dev, &dr->watchdog);

	if (!err)
		err = glue->dr_domain_create(domain->port->dev->context, domain->type, &dr->domain);
	if (!err)
		err = glue->dr_table_create(dr->domain, 1, &trial);
	mlxk_destroy_handle(domain->resources, MLXK_DR_TABLE, trial);
	if (!err)
		err = glue->dr_table_create(dr->domain, 0, &dr->root);
	if (err)
		mlxk_dr_close(domain->resources, dr);
	return err;
}

/* rdma-core takes one failed query for a lack of support (dr_domain.c), so it is asked twice. */
static int domain_probe(struct mlxk_domain *domain)
{
	int err = domain->dr->domain ? 0 : open_domain(domain);

	if (err && err != -EPERM)
		err = open_domain(domain);
	if (!err)
		return 0;
	if (mlxk_dev_has_failed(domain->port->dev))
		return explain(domain, "domain", err);
	if (err == -EPERM)
		domain->no_dr = MLXK_NEEDS_DR "the program lacks CAP_SYS_RAWIO; grant it";
	else if (err == -ENOMEM)
		domain->no_dr = MLXK_NEEDS_DR "it got no memory; raise RLIMIT_MEMLOCK by 8 MiB, or "
					      "stop other programs that use it on this adapter";
	else
		domain->no_dr = MLXK_NEEDS_DR "rdma-core or the firmware refuses it; update them, "
					      "turn RoCE on, and trust a VF";
	MLXK_PORT_LOG(NOTICE, domain->port,
		      "going on without software steering (%s): rules are slow to make, and cannot "
		      "change frames",
		      strerror(-err));
	return -ENOTSUP;
}

const struct mlxk_backend mlxk_dr_backend = {
	.name = "software",
	.table_bytes = sizeof(struct dr_table),
	.domain_max_groups = domain_max_groups,
	.domain_probe = domain_probe,
	.table_create = table_create,
	.table_destroy = table_destroy,
	.matcher_create = matcher_create,
	.matcher_destroy = matcher_destroy,
	.entry_create = entry_create,
	.entry_destroy = mlxk_dr_entry_destroy,
};

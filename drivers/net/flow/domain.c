/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps a domain's rules, chooses each one's table, and turns it into entries there. */

#include <inttypes.h>

#include "drivers/net/flow/backend/backend.h"
#include "drivers/net/queue.h"

const struct mlxk_action *mlxk_rule_fate(const struct mlxk_rule *rule)
{
	const struct mlxk_action *action = rule->actions;

	while (action[1].type != RTE_FLOW_ACTION_TYPE_END)
		action++;
	return action;
}

struct mlxk_rss_context *mlxk_rule_rss(const struct mlxk_rule *rule)
{
	return mlxk_rule_fate(rule)->rss;
}

static bool is_filter(const struct mlxk_rule *rule)
{
	return rule->priority == MLXK_FILTER_PRIORITY;
}

/* Where the adapter has ip_version, Linux (fs_ttc.c) and the stock driver match on that. */
static void use_ip_version(const struct mlxk_domain *domain, struct mlxk_match *match)
{
	if (domain->port->caps.flow.outer_ip_version)
		mlxk_match_use_ip_version(match, MLXK_OUTER);
	if (domain->port->caps.flow.inner_ip_version)
		mlxk_match_use_ip_version(match, MLXK_INNER);
}

/* Narrow before wide: in the kernel's multicast table, only the order of creation counts. */
static int add_entries(struct mlxk_table *table, const struct mlxk_rule *rule,
		       struct mlxk_entry **list)
{
	struct mlxk_rss_context *rss = mlxk_rule_rss(rule);
	const uint32_t side = rss && rss->rss.hash.inner ? MLXK_INNER : MLXK_OUTER;
	struct mlxk_match match;
	struct mlxk_entry entry = { rule->priority, .match = &match, .actions = rule->actions };
	bool covered = false;
	int err = 0;

	for (entry.kind = rss ? 0 : MLXK_PACKET_ANY; !err && !covered; entry.kind++) {
		if (rss && !mlxk_rss_context_tells_apart(rss, entry.kind))
			continue;
		mlxk_match_copy(&match, rule->match);
		if (!mlxk_packet_kind_narrow(entry.kind, side, &match))
			continue;
		covered = mlxk_match_compare(&match, rule->match) == 0;
		entry.any_rank = covered && !*list;
		entry.rank = entry.any_rank ? rule->rank : mlxk_packet_kind_rank(entry.kind);
		use_ip_version(table->domain, &match);
		err = rss ? mlxk_rss_context_open(table->domain->port, rss, entry.kind) : 0;
		if (!err)
			err = mlxk_table_add(table, &entry, list);
	}
	return err;
}

/*
 * The root table has all multicast entries in one level, where the mask that came first wins. An
 * RSS filter that moves back there needs its narrow masks (TCP, UDP) before its wide one, so its
 * root jump rule must not bring that wide mask in early. It gets two root jump rules with another
 * mask instead: one for each value of a bit of the source address.
 */
static int add_root_jumps(const struct mlxk_table *table, const struct mlxk_rule *rule,
			  struct mlxk_entry **list)
{
	const struct mlxk_rss_context *rss = mlxk_rule_rss(rule);
	const bool split = rss && rss->all_kinds && mlxk_match_is_multicast(rule->match);
	struct mlxk_match match;
	const struct mlxk_entry entry = { .priority = rule->priority,
					  .rank = rule->rank,
					  .any_rank = true,
					  .match = &match,
					  .actions = table->jump };
	int err = 0;

	for (uint32_t bit = 0; !err && bit <= split; bit++) {
		mlxk_match_copy(&match, rule->match);
		if (split)
			mlxk_match_put(&match, MLXK_HEADERS(smac_15_0), bit, 1);
		use_ip_version(table->domain, &match);
		err = mlxk_table_add(table->domain->root, &entry, list);
	}
	return err;
}

/* Makes a rule's entries, or moves them to where group 0 now is. A failure changes nothing. */
static int install(struct mlxk_domain *domain, struct mlxk_rule *rule)
{
	struct mlxk_table *table = rule->group ? rule->table : domain->group0;
	struct mlxk_entry *entries = NULL;
	int err;

	if (!domain->started || (rule->entries && rule->table == table))
		return 0;
	/* A port with no Rx queue leaves everything to the kernel. */
	if (is_filter(rule) && !mlxk_queue_first(domain->port, MLXK_RX))
		return 0;
	table->users++;
	err = rule->copies ? 0 : add_entries(table, rule, &entries);
	if (!err && !rule->group && table != domain->root)
		err = add_root_jumps(table, rule, &entries);
	if (!err) {
		RTE_SWAP(rule->entries, entries);
		RTE_SWAP(rule->table, table);
	}
	mlxk_table_remove(&entries);
	mlxk_table_put(table);
	return err;
}

static void uninstall(struct mlxk_rule *rule)
{
	mlxk_table_remove(&rule->entries);
	mlxk_table_remove(&rule->copies);
	if (rule->group)
		return;
	mlxk_table_put(rule->table);
	rule->table = NULL;
}

static int install_all(struct mlxk_domain *domain, const struct mlxk_rules *rules)
{
	struct mlxk_rule *rule;
	int err = 0;

	TAILQ_FOREACH (rule, rules, link)
		err = err ? err : install(domain, rule);
	return err;
}

/* Copies the flow rules oldest first, which is the order of duplicates. No frame comes here yet. */
static int create_group0_table(struct mlxk_domain *domain)
{
	struct mlxk_table *table = NULL;
	struct mlxk_rule *rule;
	int err = mlxk_table_get(domain, domain->backend, 0, &table);

	TAILQ_FOREACH (rule, &domain->flows, link)
		if (!err && domain->started && !rule->group)
			err = add_entries(table, rule, &rule->copies);
	if (!err) {
		domain->group0 = table;
		return 0;
	}
	TAILQ_FOREACH (rule, &domain->flows, link)
		mlxk_table_remove(&rule->copies);
	mlxk_table_put(table);
	return err;
}

/*
 * The table has every flow rule before the first root jump rule leads there. The newest leaves the
 * root table first, so no duplicate takes over. A move that fails half way changes no frame's fate.
 */
static int move_group0_from_root(struct mlxk_domain *domain)
{
	struct mlxk_rule *rule = TAILQ_LAST(&domain->flows, mlxk_rules);
	int err = domain->group0 == domain->root ? create_group0_table(domain) : 0;

	for (; !err && rule; rule = TAILQ_PREV(rule, mlxk_rules, link))
		err = install(domain, rule);
	if (!err)
		err = install_all(domain, &domain->filters);
	domain->group0_moved = !err;
	return err;
}

/* Moving costs as much as making every rule again, so the way back waits until none is left. */
static void return_group0_if_empty(struct mlxk_domain *domain)
{
	if (domain->group0 == domain->root || !TAILQ_EMPTY(&domain->flows))
		return;
	mlxk_table_put(domain->group0);
	domain->group0 = domain->root;
	domain->group0_moved = false;
	install_all(domain, &domain->filters);
}

static bool root_would_misplace(const struct mlxk_rule *rule)
{
	return !rule->group && !is_filter(rule) &&
	       (rule->priority >= MLXK_ROOT_PRIORITIES || mlxk_match_is_multicast(rule->match));
}

/* Whether the root table would let `b` take frames that belong to `a`, or the other way round. */
static bool would_swap(const struct mlxk_rule *a, const struct mlxk_rule *b)
{
	return a->priority != b->priority &&
	       root_would_misplace(a->priority < b->priority ? a : b) &&
	       mlxk_match_overlaps(a->match, b->match);
}

bool mlxk_domain_would_reorder(const struct mlxk_domain *domain, const struct mlxk_rule *rule)
{
	/* A filter of one entry waits behind the flow rule that it duplicates. */
	const bool may_wait = is_filter(rule) && !mlxk_rule_rss(rule)->all_kinds;
	const struct mlxk_rule *other;
	bool swaps = false;

	LIST_FOREACH (other, &domain->misplaced, misplaced_link)
		if (!may_wait || mlxk_match_compare(rule->match, other->match))
			swaps = swaps || would_swap(rule, other);
	if (!root_would_misplace(rule))
		return swaps;
	TAILQ_FOREACH (other, &domain->filters, link)
		swaps = swaps || would_swap(rule, other);
	TAILQ_FOREACH (other, &domain->flows, link)
		swaps = swaps || would_swap(rule, other);
	return swaps;
}

int mlxk_domain_probe(struct mlxk_domain *domain, const struct mlxk_rule *rule)
{
	int err;

	if (domain->probed || !domain->max_groups ||
	    !(rule->group || root_would_misplace(rule) ||
	      mlxk_rule_fate(rule)->type == RTE_FLOW_ACTION_TYPE_JUMP))
		return 0;
	err = domain->backend->domain_probe(domain);
	domain->probed = !err;
	if (err == -ENOTSUP)
		domain->max_groups = 0;
	return err;
}

int mlxk_domain_insert(struct mlxk_domain *domain, struct mlxk_rule *rule)
{
	const bool misfit = root_would_misplace(rule);
	int err = 0;

	if (rule->group)
		err = mlxk_table_get(domain, domain->backend, rule->group, &rule->table);
	else if (misfit && domain->max_groups && !domain->group0_moved)
		err = move_group0_from_root(domain);
	if (!err)
		err = install(domain, rule);
	if (err) {
		mlxk_table_put(rule->table);
		return_group0_if_empty(domain);
		return err;
	}
	TAILQ_INSERT_TAIL(is_filter(rule) ? &domain->filters : &domain->flows, rule, link);
	rule->misplaced = misfit && !domain->max_groups;
	if (rule->misplaced)
		LIST_INSERT_HEAD(&domain->misplaced, rule, misplaced_link);
	return 0;
}

void mlxk_domain_remove(struct mlxk_domain *domain, struct mlxk_rule *rule)
{
	if (rule->misplaced)
		LIST_REMOVE(rule, misplaced_link);
	TAILQ_REMOVE(is_filter(rule) ? &domain->filters : &domain->flows, rule, link);
	uninstall(rule);
	mlxk_table_put(rule->table);
	return_group0_if_empty(domain);
}

/* The filters come last, so that they take no frame that is a flow rule's. */
int mlxk_domain_start(struct mlxk_domain *domain)
{
	domain->started = true;
	return install_all(domain, &domain->flows) ?: install_all(domain, &domain->filters);
}

/* In reverse order, so that no duplicate is installed only to be destroyed. */
void mlxk_domain_stop(struct mlxk_domain *domain)
{
	struct mlxk_rule *rule;

	domain->started = false;
	TAILQ_FOREACH (rule, &domain->filters, link)
		uninstall(rule);
	for (rule = TAILQ_LAST(&domain->flows, mlxk_rules); rule;
	     rule = TAILQ_PREV(rule, mlxk_rules, link))
		uninstall(rule);
}

void mlxk_domain_print(const struct mlxk_domain *domain, const struct mlxk_rule *rule, FILE *file)
{
	const struct mlxk_table *table = rule->table ? rule->table : domain->root;
	unsigned int entries = 0, installed = 0;

	for (const struct mlxk_entry *entry = rule->entries; entry; entry = entry->next) {
		entries++;
		installed += entry->handle != NULL;
	}
	fprintf(file, "group %u, priority %" PRIu64 ", %s table, %u of %u entries on the adapter\n",
		rule->group, rule->priority, table->backend->name, installed, entries);
	mlxk_match_print(rule->match, file);
}

int mlxk_domain_init(struct mlxk_domain *domain, struct mlxk_resources *resources)
{
	*domain = (struct mlxk_domain){ resources->port, resources, MLXK_FLOW_TABLE_NIC_RX,
					.backend = &mlxk_firmware_backend };
	TAILQ_INIT(&domain->flows);
	TAILQ_INIT(&domain->filters);
	domain->max_groups = domain->backend->domain_max_groups(domain);
	if (mlxk_table_get(domain, &mlxk_root_backend, 0, &domain->root))
		return MLXK_PORT_FAIL(-ENOMEM, domain->port, "out of memory");
	domain->group0 = domain->root;
	return 0;
}

void mlxk_domain_fini(struct mlxk_domain *domain)
{
	mlxk_table_put(domain->root);
}

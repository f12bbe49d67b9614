/* SPDX-License-Identifier: BSD-3-Clause */
/* Keeps a domain's rules, chooses each one's table, and turns it into entries there. */

#include <inttypes.h>

#include "drivers/net/flow/backend/backend.h"
#include "drivers/net/queue.h"

/* Up to so many, counters are not worth a domain of software steering. */
#define FEW_COUNTERS 64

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

static void adapt_to_table(const struct mlxk_table *table, struct mlxk_match *match)
{
	const struct mlxk_domain *domain = table->domain;
	const struct mlxk_dev_flow_caps *caps = &domain->port->caps.flow;
	const bool dr = table->backend == &mlxk_dr_backend;

	if (domain->by_source && table == domain->root)
		mlxk_match_source(match, &domain->port->vport);
	/* Where the adapter has ip_version, Linux (fs_ttc.c) and the stock driver match on that. */
	if (dr || caps->outer_ip_version)
		mlxk_match_use_ip_version(match, MLXK_OUTER, dr);
	if ((dr || caps->inner_ip_version) && mlxk_match_reaches(match, MLXK_INNER))
		mlxk_match_use_ip_version(match, MLXK_INNER, dr);
}

/* Narrow before wide: in the kernel's multicast table, only the order of creation counts. */
static int add_entries(struct mlxk_table *table, const struct mlxk_rule *rule,
		       struct mlxk_entry **list)
{
	const struct mlxk_action *fate = mlxk_rule_fate(rule);
	struct mlxk_rss_context *rss = fate->rss;
	struct mlxk_match match;
	struct mlxk_entry entry = { rule->priority, .multicast = rule->multicast, .match = &match,
				    .actions = rule->actions };
	bool covered = false;
	int err = 0;

	entry.kind = rss && (rss->all_kinds || rss->rss.types) ? 0 : MLXK_PACKET_ANY;
	for (; !err && !covered; entry.kind++) {
		if (rss && !mlxk_rss_context_tells_apart(rss, entry.kind))
			continue;
		mlxk_match_copy(&match, rule->match);
		if (entry.kind != MLXK_PACKET_ANY &&
		    !mlxk_packet_kind_narrow(entry.kind, fate->value, &match))
			continue;
		covered = entry.kind == MLXK_PACKET_ANY ||
			  mlxk_match_compare(&match, rule->match) == 0;
		entry.any_rank = covered && !*list;
		entry.rank = entry.any_rank ? rule->rank : mlxk_packet_kind_rank(entry.kind);
		adapt_to_table(table, &match);
		err = rss && !rss->tirs[entry.kind].handle ?
			      mlxk_rss_context_open(table->domain->port, rss, entry.kind) :
			      0;
		if (!err)
			err = mlxk_table_add(table, &entry, list);
	}
	return err;
}

static bool jumps_per_vport(const struct mlxk_domain *domain, const struct mlxk_rule *rule)
{
	return domain->type == MLXK_GLUE_FDB && domain->by_rule && !rule->group &&
	       !rule->from_queues && rule->source == MLXK_NO_PORT;
}

static int add_vport_jump(const struct mlxk_domain *fdb, const struct mlxk_rule *rule,
			  const struct mlxk_port *port, struct mlxk_entry **list)
{
	struct mlxk_match match;
	const struct mlxk_entry entry = { .priority = rule->priority,
					  .rank = rule->rank,
					  .any_rank = true,
					  .multicast = rule->multicast,
					  .match = &match,
					  .actions = fdb->group0->jump };

	mlxk_match_source(mlxk_match_copy(&match, rule->match), &port->vport);
	adapt_to_table(fdb->root, &match);
	return mlxk_table_add(fdb->root, &entry, list);
}

/* A transfer rule on any source leaves the kernel's frames alone, and a stopped port's. */
static int add_vport_jumps(const struct mlxk_domain *fdb, const struct mlxk_rule *rule,
			   struct mlxk_entry **list)
{
	int err = 0;

	for (uint16_t id = 0; !err && id < RTE_MAX_ETHPORTS; id++) {
		const struct mlxk_vport *vport = fdb->resources->vports[id];

		if (vport && vport->started)
			err = add_vport_jump(fdb, rule, vport->port, list);
	}
	return err;
}

int mlxk_domain_add_source(const struct mlxk_domain *fdb, struct mlxk_rule *rule,
			   const struct mlxk_port *port)
{
	return jumps_per_vport(fdb, rule) ? add_vport_jump(fdb, rule, port, &rule->entries) : 0;
}

void mlxk_domain_remove_source(const struct mlxk_domain *fdb, struct mlxk_rule *rule,
			       const struct mlxk_port *port)
{
	struct mlxk_match source = { 0 };
	struct mlxk_entry **at = &rule->entries, *entry;

	if (!jumps_per_vport(fdb, rule))
		return;
	mlxk_match_source(&source, &port->vport);
	while ((entry = *at) &&
	       (entry->table != fdb->root || !mlxk_match_overlaps(&source, entry->match)))
		at = &entry->next;
	if (!entry)
		return;
	*at = entry->next;
	entry->next = NULL;
	mlxk_table_remove(&entry);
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
	const bool split = rss && rss->all_kinds && rule->multicast;
	struct mlxk_match match;
	const struct mlxk_entry entry = { .priority = rule->priority,
					  .rank = rule->rank,
					  .any_rank = true,
					  .multicast = rule->multicast,
					  .match = &match,
					  .actions = table->jump };
	int err = 0;

	if (jumps_per_vport(table->domain, rule))
		return add_vport_jumps(table->domain, rule, list);
	for (uint32_t bit = 0; !err && bit <= split; bit++) {
		mlxk_match_copy(&match, rule->match);
		if (split)
			mlxk_match_put(&match, MLXK_HEADERS(smac_15_0), bit, 1);
		adapt_to_table(table->domain->root, &match);
		err = mlxk_table_add(table->domain->root, &entry, list);
	}
	return err;
}

static int add_queue_jumps(struct mlxk_domain *domain)
{
	const struct mlxk_entry entry = { .any_rank = true, .actions = domain->group0->jump };
	int err;

	if (!domain->started || domain->queue_jumps || domain->group0 == domain->root)
		return 0;
	err = mlxk_resources_sync(domain->resources);
	err = err ?: mlxk_table_add_per_sq(domain->root, domain->port, entry, &domain->queue_jumps);
	if (err)
		mlxk_table_remove(&domain->queue_jumps);
	return err;
}

static int add_queue_entries(struct mlxk_table *table, const struct mlxk_rule *rule,
			     struct mlxk_entry **list)
{
	const struct mlxk_port *source = table->domain->resources->vports[rule->source]->port;
	struct mlxk_match match;
	const struct mlxk_entry entry = { rule->priority, rule->rank, .match = &match,
					  .actions = rule->actions };

	adapt_to_table(table, mlxk_match_copy(&match, rule->match));
	return mlxk_table_add_per_sq(table, source, entry, list);
}

/* Makes a rule's entries, or moves them to where group 0 now is. A failure changes nothing. */
static int install(struct mlxk_domain *domain, struct mlxk_rule *rule)
{
	struct mlxk_table *table = rule->group	? rule->table :
				   rule->pinned ? domain->root :
						  domain->group0;
	struct mlxk_entry *entries = NULL;
	int err;

	if (!domain->started || rule->idle || (rule->entries && rule->table == table))
		return 0;
	/* A port with no Rx queue leaves everything to the kernel. */
	if (is_filter(rule) && !mlxk_queue_first(domain->port, MLXK_RX))
		return 0;
	table->users++;
	if (rule->from_queues && rule->source != MLXK_NO_PORT)
		err = add_queue_entries(table, rule, &entries);
	else
		err = rule->copies ? 0 : add_entries(table, rule, &entries);
	if (!err && !rule->group && table != domain->root && domain->by_rule &&
	    !rule->from_queues) {
		/* A rule that moves must be in its new table before its frames go there. */
		err = rule->entries ? mlxk_resources_sync(domain->resources) : 0;
		err = err ?: add_root_jumps(table, rule, &entries);
	}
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

int mlxk_domain_set_idle(struct mlxk_domain *domain, struct mlxk_rule *rule, bool idle)
{
	rule->idle = idle;
	if (idle)
		uninstall(rule);
	return install(domain, rule);
}

static int install_all(struct mlxk_domain *domain, const struct mlxk_rules *rules)
{
	struct mlxk_rule *rule;
	int err = 0;

	TAILQ_FOREACH (rule, rules, link)
		err = err ?: install(domain, rule);
	return err;
}

/* Copies the flow rules oldest first, which is the order of duplicates. No frame comes here yet. */
static int create_group0_table(struct mlxk_domain *domain)
{
	struct mlxk_table *table = NULL;
	struct mlxk_rule *rule;
	int err = mlxk_table_get(domain, domain->backend, 0, &table);

	TAILQ_FOREACH (rule, &domain->flows, link)
		if (!err && domain->started && !rule->group && !rule->pinned)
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
	if (domain->group0 == domain->root || !TAILQ_EMPTY(&domain->flows) ||
	    domain->type == MLXK_GLUE_FDB)
		return;
	mlxk_table_remove(&domain->queue_jumps);
	mlxk_table_put(domain->group0);
	domain->group0 = domain->root;
	domain->group0_moved = false;
	install_all(domain, &domain->filters);
}

static bool root_would_misplace(const struct mlxk_rule *rule)
{
	return !rule->group && !is_filter(rule) &&
	       (rule->priority >= MLXK_ROOT_PRIORITIES || rule->multicast);
}

static bool moves_group0(const struct mlxk_domain *domain, const struct mlxk_rule *rule)
{
	return !rule->group &&
	       (domain->type != MLXK_GLUE_NIC_RX || rule->needs_dr || root_would_misplace(rule));
}

static bool stays_in_root(const struct mlxk_domain *domain, const struct mlxk_rule *rule)
{
	return !domain->max_groups ||
	       (rule->matches_spi && !rule->group && !moves_group0(domain, rule));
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

	if (stays_in_root(domain, rule))
		LIST_FOREACH (other, &domain->misplaced, misplaced_link)
			if (!may_wait || mlxk_match_compare(rule->match, other->match))
				swaps = swaps || would_swap(rule, other);
	if ((domain->max_groups && !domain->pinned_rules) || !root_would_misplace(rule))
		return swaps;
	TAILQ_FOREACH (other, &domain->filters, link)
		swaps = swaps || (stays_in_root(domain, other) && would_swap(rule, other));
	TAILQ_FOREACH (other, &domain->flows, link)
		swaps = swaps || (stays_in_root(domain, other) && would_swap(rule, other));
	return swaps;
}

bool mlxk_domain_needs_tables(const struct mlxk_domain *domain, const struct mlxk_rule *rule)
{
	return rule->group || moves_group0(domain, rule) ||
	       mlxk_rule_fate(rule)->type == RTE_FLOW_ACTION_TYPE_JUMP;
}

bool mlxk_domain_cannot_match(const struct mlxk_domain *domain, const struct mlxk_rule *rule)
{
	return rule->matches_spi && domain->probed && !domain->no_dr &&
	       !stays_in_root(domain, rule);
}

bool mlxk_domain_has_bulks(const struct mlxk_domain *domain)
{
	return domain->type != MLXK_GLUE_NIC_RX || (domain->probed && !domain->no_dr);
}

bool mlxk_domain_wants_bulks(const struct mlxk_domain *domain)
{
	return !domain->no_dr && domain->counters->used >= FEW_COUNTERS;
}

static void choose_backend(struct mlxk_domain *domain)
{
	domain->backend = domain->no_dr ? &mlxk_firmware_backend : &mlxk_dr_backend;
	domain->max_groups = domain->backend->domain_max_groups(domain);
}

int mlxk_domain_probe(struct mlxk_domain *domain)
{
	int err = domain->probed || !domain->max_groups ? 0 : domain->backend->domain_probe(domain);

	if (err == -ENOTSUP && domain->backend == &mlxk_dr_backend) {
		choose_backend(domain);
		err = domain->max_groups ? domain->backend->domain_probe(domain) : 0;
	}
	if (err == -ENOTSUP)
		domain->max_groups = 0;
	else if (err)
		return err;
	domain->probed = true;
	return 0;
}

int mlxk_domain_open_group0(struct mlxk_domain *domain)
{
	int err = mlxk_domain_probe(domain);

	if (!err && !domain->max_groups)
		return MLXK_PORT_FAIL(-ENOTSUP, domain->port,
				      "the firmware gives no table in the e-switch; update it");
	return err || domain->group0_moved ? err : move_group0_from_root(domain);
}

int mlxk_domain_insert(struct mlxk_domain *domain, struct mlxk_rule *rule)
{
	const bool moves = moves_group0(domain, rule);
	int err = 0;

	rule->pinned = rule->matches_spi && domain->max_groups && stays_in_root(domain, rule);
	if (rule->group)
		err = mlxk_table_get(domain, domain->backend, rule->group, &rule->table);
	else if (moves && domain->max_groups && !domain->group0_moved)
		err = move_group0_from_root(domain);
	err = err ?: install(domain, rule);
	if (!err && domain->by_queue)
		err = add_queue_jumps(domain);
	if (err) {
		uninstall(rule);
		mlxk_table_put(rule->table);
		return_group0_if_empty(domain);
		return err;
	}
	TAILQ_INSERT_TAIL(is_filter(rule) ? &domain->filters : &domain->flows, rule, link);
	domain->pinned_rules += rule->pinned;
	rule->misplaced = moves && !is_filter(rule) && rule->multicast;
	if (rule->misplaced)
		LIST_INSERT_HEAD(&domain->misplaced, rule, misplaced_link);
	return 0;
}

void mlxk_domain_remove(struct mlxk_domain *domain, struct mlxk_rule *rule)
{
	if (rule->misplaced)
		LIST_REMOVE(rule, misplaced_link);
	domain->pinned_rules -= rule->pinned;
	TAILQ_REMOVE(is_filter(rule) ? &domain->filters : &domain->flows, rule, link);
	uninstall(rule);
	mlxk_table_put(rule->table);
	return_group0_if_empty(domain);
}

/* The filters come last, so that they take no frame that is a flow rule's. */
int mlxk_domain_start(struct mlxk_domain *domain)
{
	int err;

	domain->started = true;
	err = install_all(domain, &domain->flows);
	err = err ?: mlxk_resources_sync(domain->resources);
	err = err ?: install_all(domain, &domain->filters);
	return err || !domain->by_queue ? err : add_queue_jumps(domain);
}

/* In reverse order, so that no duplicate is installed only to be destroyed. */
void mlxk_domain_stop(struct mlxk_domain *domain)
{
	struct mlxk_rule *rule;

	domain->started = false;
	mlxk_table_remove(&domain->queue_jumps);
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

int mlxk_domain_init(struct mlxk_domain *domain, enum mlxk_glue_domain_type type,
		     struct mlxk_counter_pool *counters)
{
	static const uint8_t table_types[] = { [MLXK_GLUE_NIC_RX] = MLXK_FLOW_TABLE_NIC_RX,
					       [MLXK_GLUE_NIC_TX] = MLXK_FLOW_TABLE_NIC_TX,
					       [MLXK_GLUE_FDB] = MLXK_FLOW_TABLE_FDB };
	struct mlxk_resources *resources = counters->resources;
	struct mlxk_port *port = resources->port;
	const bool rx = type == MLXK_GLUE_NIC_RX, tx = type == MLXK_GLUE_NIC_TX, fdb = !rx && !tx;

	*domain = (struct mlxk_domain){ port,
					resources,
					counters,
					type,
					table_types[type],
					.ways = !tx * MLXK_FROM_WIRE | !rx * MLXK_FROM_FUNCTION,
					.by_queue = tx,
					.by_rule = rx || (fdb && !port->args.fdb_default_rule),
					.by_source = rx && mlxk_port_is_in_switch(port),
					.started = fdb,
					.dr = &resources->dr[type] };
	TAILQ_INIT(&domain->flows);
	TAILQ_INIT(&domain->filters);
	if (!port->caps.flow.software_steering)
		domain->no_dr = MLXK_NEEDS_DR "this adapter has none; use a ConnectX-5 to 8";
	if (fdb && !port->args.esw)
		domain->no_dr = MLXK_NEEDS_DR "dv_esw_en=0 forbids it";
	choose_backend(domain);
	if (mlxk_table_get(domain, &mlxk_root_backend, 0, &domain->root))
		return MLXK_PORT_FAIL(-ENOMEM, domain->port, "out of memory");
	domain->group0 = domain->root;
	return 0;
}

void mlxk_domain_fini(struct mlxk_domain *domain)
{
	if (domain->group0 != domain->root)
		mlxk_table_put(domain->group0);
	mlxk_table_put(domain->root);
}

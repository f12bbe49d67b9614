/* SPDX-License-Identifier: BSD-3-Clause */
/* The flow commands, and the numbered list of rules that they keep for each port. */
#include "app/testpmd/flow.h"

#include <stdlib.h>
#include <sys/queue.h>

#include <rte_errno.h>

#include "app/common/cli.h"

struct entry {
	TAILQ_ENTRY(entry) link;
	uint32_t id;
	struct rte_flow *handle;
	struct rte_flow_attr attr;
	struct rte_flow_action_count count;
	char outline[]; /* the names of its items and actions */
};

TAILQ_HEAD(entries, entry);

static struct entries *entries_of(const struct port *port)
{
	static struct entries lists[RTE_MAX_ETHPORTS];

	if (TAILQ_EMPTY(&lists[port->id]))
		TAILQ_INIT(&lists[port->id]);
	return &lists[port->id];
}

static const char *name_of(enum rte_flow_conv_op what, uintptr_t type)
{
	const char *name = "?";

	rte_flow_conv(what, &name, sizeof(name), (void *)type, NULL);
	return name;
}

/* Names the item or action that the driver pointed at, if it did. */
static const char *find_culprit(const struct rte_flow_error *error, const struct flow_rule *rule)
{
	if (!rule || !error->cause)
		return NULL;
	for (const struct rte_flow_item *item = rule->items; item->type; item++)
		if (error->cause == item || error->cause == item->spec ||
		    error->cause == item->mask || error->cause == item->last)
			return name_of(RTE_FLOW_CONV_OP_ITEM_NAME_PTR, item->type);
	for (const struct rte_flow_action *action = rule->actions; action->type; action++)
		if (error->cause == action || error->cause == action->conf)
			return name_of(RTE_FLOW_CONV_OP_ACTION_NAME_PTR, action->type);
	return NULL;
}

static int refused(const struct port *port, const char *what, const struct rte_flow_error *error,
		   const struct flow_rule *rule)
{
	int err = rte_errno ? rte_errno : EINVAL;
	const char *culprit = find_culprit(error, rule);

	return cli_fail(-err, "port %u refuses %s%s%s: %s (%s)", port->id, what,
			culprit ? " at " : "", culprit ? culprit : "",
			error->message ? error->message : "no reason given", rte_strerror(err));
}

/* A refusal is a valid answer to "flow validate", so it does not stop a script. */
static int validate(const struct arguments *arguments)
{
	const struct flow_rule *rule = arguments->values[0].data;
	struct rte_flow_error error = { 0 };

	if (rte_flow_validate(arguments->port->id, &rule->attr, rule->items, rule->actions, &error))
		refused(arguments->port, "the rule", &error, rule);
	else
		puts("Flow rule validated");
	return 0;
}

static struct entry *new_entry(const struct flow_rule *rule)
{
	struct rte_flow_action_count count = { 0 };
	char *outline = NULL;
	size_t length;
	FILE *text = open_memstream(&outline, &length);
	struct entry *entry;

	if (!text)
		return NULL;
	for (const struct rte_flow_item *item = rule->items; item->type; item++)
		fprintf(text, "%s ", name_of(RTE_FLOW_CONV_OP_ITEM_NAME_PTR, item->type));
	fputs("=>", text);
	for (const struct rte_flow_action *action = rule->actions; action->type; action++) {
		fprintf(text, " %s", name_of(RTE_FLOW_CONV_OP_ACTION_NAME_PTR, action->type));
		if (action->type == RTE_FLOW_ACTION_TYPE_COUNT)
			count = *(const struct rte_flow_action_count *)action->conf;
	}
	entry = fclose(text) == 0 ? calloc(1, sizeof(*entry) + length + 1) : NULL;
	if (entry) {
		entry->attr = rule->attr;
		entry->count = count;
		memcpy(entry->outline, outline, length);
	}
	free(outline);
	return entry;
}

static int create(const struct arguments *arguments)
{
	const struct flow_rule *rule = arguments->values[0].data;
	struct entries *list = entries_of(arguments->port);
	struct entry *entry = new_entry(rule);
	struct rte_flow_error error = { 0 };

	if (!entry)
		return cli_fail(-ENOMEM, "no memory for one more rule");
	entry->handle = rte_flow_create(arguments->port->id, &rule->attr, rule->items,
					rule->actions, &error);
	if (!entry->handle) {
		free(entry);
		return refused(arguments->port, "the rule", &error, rule);
	}
	entry->id = TAILQ_EMPTY(list) ? 0 : TAILQ_LAST(list, entries)->id + 1;
	TAILQ_INSERT_TAIL(list, entry, link);
	printf("Flow rule #%u created\n", entry->id);
	return 0;
}

static struct entry *find(const struct port *port, uint64_t id)
{
	struct entry *entry;

	TAILQ_FOREACH (entry, entries_of(port), link)
		if (entry->id == id)
			return entry;
	cli_fail(-ENOENT, "port %u has no rule %" PRIu64 ": see 'flow list %u'", port->id, id,
		 port->id);
	return NULL;
}

static int destroy(const struct arguments *arguments)
{
	const struct value *ids = &arguments->values[0];
	const struct port *port = arguments->port;

	for (unsigned int i = 1; i < ids->word_count; i += 2) {
		struct rte_flow_error error = { 0 };
		struct entry *entry;
		uint64_t id = 0;

		cli_parse_number(ids->words[i], 0, UINT32_MAX, &id);
		entry = find(port, id);
		if (!entry)
			return -ENOENT;
		if (rte_flow_destroy(port->id, entry->handle, &error))
			return refused(port, "to destroy the rule", &error, NULL);
		printf("Flow rule #%u destroyed\n", entry->id);
		TAILQ_REMOVE(entries_of(port), entry, link);
		free(entry);
	}
	return 0;
}

int flow_flush(struct port *port)
{
	struct entries *list = entries_of(port);
	struct rte_flow_error error = { 0 };

	if (!TAILQ_EMPTY(list) && rte_flow_flush(port->id, &error))
		return refused(port, "to flush its rules", &error, NULL);
	for (struct entry *entry = TAILQ_FIRST(list), *next; entry; entry = next) {
		next = TAILQ_NEXT(entry, link);
		free(entry);
	}
	TAILQ_INIT(list);
	return 0;
}

static int list_rules(const struct arguments *arguments)
{
	const struct value *group = &arguments->values[0];
	const struct entry *entry;

	puts("ID\tGroup\tPrio\tAttr\tRule");
	TAILQ_FOREACH (entry, entries_of(arguments->port), link) {
		const struct rte_flow_attr *attr = &entry->attr;

		if (!group->words || group->number == attr->group)
			printf("%u\t%u\t%u\t%c%c%c\t%s\n", entry->id, attr->group, attr->priority,
			       attr->ingress ? 'i' : '-', attr->egress ? 'e' : '-',
			       attr->transfer ? 't' : '-', entry->outline);
	}
	return 0;
}

static int query(const struct arguments *arguments)
{
	const struct entry *entry = find(arguments->port, arguments->values[0].number);
	struct rte_flow_action actions[2] = { { .type = RTE_FLOW_ACTION_TYPE_COUNT } };
	struct rte_flow_query_count count = { 0 };
	struct rte_flow_error error = { 0 };

	if (!entry)
		return -ENOENT;
	actions[0].conf = &entry->count;
	if (rte_flow_query(arguments->port->id, entry->handle, actions, &count, &error))
		return refused(arguments->port, "the query", &error, NULL);
	printf("COUNT:\n hits_set: %u\n bytes_set: %u\n hits: %" PRIu64 "\n bytes: %" PRIu64 "\n",
	       count.hits_set, count.bytes_set, count.hits, count.bytes);
	return 0;
}

static int save(const char *path, const char *text, size_t length)
{
	FILE *file = fopen(path, "we");
	bool written = file && fwrite(text, 1, length, file) == length;

	if (file && fclose(file) == 0 && written)
		return 0;
	return cli_fail(-EIO, "cannot write %s: %s", path, strerror(errno));
}

/* The dump is gathered first, so that a refusal leaves an existing file as it was. */
static int dump(const struct port *port, struct rte_flow *handle, const struct value *path)
{
	struct rte_flow_error error = { 0 };
	char *text = NULL;
	size_t length = 0;
	FILE *file = open_memstream(&text, &length);
	int err = 0;

	if (!file)
		return cli_fail(-ENOMEM, "no memory for the dump");
	if (rte_flow_dev_dump(port->id, handle, file, &error))
		err = refused(port, "the dump", &error, NULL);
	fclose(file);
	if (!err && path->words)
		err = save(path->words[0], text, length);
	else if (!err)
		fwrite(text, 1, length, stdout);
	free(text);
	if (!err)
		puts("Flow dump finished");
	return err;
}

static int dump_all(const struct arguments *arguments)
{
	return dump(arguments->port, NULL, &arguments->values[0]);
}

static int dump_one(const struct arguments *arguments)
{
	const struct entry *entry = find(arguments->port, arguments->values[0].number);

	return entry ? dump(arguments->port, entry->handle, &arguments->values[1]) : -ENOENT;
}

int flow_isolate(struct port *port, bool on)
{
	struct rte_flow_error error = { 0 };

	if (rte_flow_isolate(port->id, on, &error))
		return refused(port, "to change isolation", &error, NULL);
	printf("Port %u receives %s\n", port->id,
	       on ? "only what flow rules ask for" : "its usual traffic");
	return 0;
}

static int isolate(const struct arguments *arguments)
{
	return flow_isolate(arguments->port, arguments->values[0].number);
}

const struct command flow_commands[] = {
	{ "flow validate <port> <rule>", "ask whether the port would take a rule",
	  .run = validate },
	{ "flow create <port> <rule>",
	  "add a rule: ATTRIBUTE... pattern ITEM / ... / end actions ACTION / ... / end",
	  .run = create },
	{ "flow destroy <port> <rule-ids>", "remove rules: rule N [rule N]...", .run = destroy },
	{ "flow flush <port>", "remove all rules", .on_port = flow_flush },
	{ "flow list <port> [ group <number>", "list the rules", .run = list_rules },
	{ "flow query <port> <number> count", "read a rule's counter", .run = query },
	{ "flow dump <port> all [ <file>", "print the driver's view of all rules",
	  .run = dump_all },
	{ "flow dump <port> rule <number> [ <file>", "print its view of one", .run = dump_one },
	{ "flow isolate <port> <on|off>", "receive only what rules ask for", .run = isolate },
	{ 0 },
};

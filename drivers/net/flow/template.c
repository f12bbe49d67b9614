/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * rte_flow's templates and their tables. They are only records: a rule's values are joined with
 * its templates into a pattern and actions, which flow.c takes like any others.
 */

#include <stdlib.h>

#include <rte_flow_driver.h>

#include "drivers/net/flow/flow.h"

#define MAX_LENGTH 64 /* Items or actions, with the END. */

enum kind {
	PATTERN,
	ACTIONS,
	TABLE,
};

/* What each of the application's three handles is. It never changes, but for `users`. */
struct mlxk_template {
	struct mlxk_hash_node node;
	LIST_ENTRY(mlxk_template) link;
	enum kind kind;
	uint32_t users; /* A template's tables, or a table's rules. */
	uint32_t length; /* Of `list`. */
	uint32_t matched; /* A pattern: the items that count; a table: its patterns. */
	uint64_t fixed; /* A bit for each action whose value the template gives. */
	struct rte_flow_template_table_attr attr;
	void *list[]; /* Items, actions or templates, and what they point to. */
};

/* The spec of an item that a rule gives none. */
static const uint64_t zeros[8];

static void *refuse(struct rte_flow_error *error, int code, enum rte_flow_error_type type,
		    const void *cause, const char *message)
{
	rte_flow_error_set(error, code, type, cause, message);
	return NULL;
}

static struct mlxk_template *allocate(enum kind kind, uint32_t length, size_t bytes,
				      struct rte_flow_error *error)
{
	struct mlxk_template *template = malloc(sizeof(*template) + bytes);

	if (template)
		*template = (struct mlxk_template){ .kind = kind, .length = length };
	else
		mlxk_flow_report(error, -ENOMEM);
	return template;
}

static bool is_known(struct mlxk_steering *steering, const void *handle, enum kind kind,
		     struct rte_flow_error *error)
{
	return (mlxk_handles_has(&steering->templates, handle) &&
		((const struct mlxk_template *)handle)->kind == kind) ||
	       refuse(error, ENOENT, RTE_FLOW_ERROR_TYPE_HANDLE, handle,
		      "this port has no such template or table");
}

/* A table takes hold of its templates. A failure frees it. */
static void *publish(const struct rte_eth_dev *eth, struct mlxk_template *template,
		     struct rte_flow_error *error)
{
	struct mlxk_steering *steering = mlxk_flow_lock(mlxk_port_of(eth));
	const uint32_t held = template->kind == TABLE ? template->length : 0;
	bool good = true;

	for (uint32_t i = 0; good && i < held; i++)
		good = is_known(steering, template->list[i],
				i < template->matched ? PATTERN : ACTIONS, error);
	for (uint32_t i = 0; good && i < held; i++)
		((struct mlxk_template *)template->list[i])->users++;
	if (good) {
		mlxk_handles_add(&steering->templates, template);
		LIST_INSERT_HEAD(&steering->template_list, template, link);
	} else {
		free(template);
	}
	mlxk_flow_unlock(steering);
	return good ? template : NULL;
}

static void withdraw(struct mlxk_steering *steering, struct mlxk_template *template)
{
	for (uint32_t i = 0; template->kind == TABLE && i < template->length; i++)
		((struct mlxk_template *)template->list[i])->users--;
	mlxk_hash_remove(&steering->templates, &template->node);
	LIST_REMOVE(template, link);
	free(template);
}

static int destroy(const struct rte_eth_dev *eth, void *handle, enum kind kind,
		   struct rte_flow_error *error)
{
	struct mlxk_steering *steering = mlxk_flow_lock(mlxk_port_of(eth));
	int err = is_known(steering, handle, kind, error) ? 0 : -ENOENT;

	if (!err && ((struct mlxk_template *)handle)->users)
		err = rte_flow_error_set(error, EBUSY, RTE_FLOW_ERROR_TYPE_HANDLE, handle,
					 "a table still uses this template, or a rule this table");
	if (!err)
		withdraw(steering, handle);
	mlxk_flow_unlock(steering);
	return err;
}

/* Newest first, so a table goes before its templates. */
void mlxk_templates_destroy_all(struct mlxk_steering *steering)
{
	struct mlxk_template *template, *next;

	for (template = LIST_FIRST(&steering->template_list); template; template = next) {
		next = LIST_NEXT(template, link);
		withdraw(steering, template);
	}
}

/* An error's cause must outlive the call, so one in a joined list moves to the caller's list. */
static void move_cause(struct rte_flow_error *error, const void *from, const void *to, size_t bytes)
{
	const uintptr_t offset = error ? (uintptr_t)error->cause - (uintptr_t)from : bytes;

	if (offset < bytes)
		error->cause = to ? (const char *)to + offset : NULL;
}

/* The template gives the mask, and a tag's index. `tag` is room for a spec and a mask. */
static struct rte_flow_item join_item(const struct rte_flow_item *template, const void *spec,
				      const void *last, struct rte_flow_item_tag *tag)
{
	if (!template->mask)
		return (struct rte_flow_item){ .type = template->type };
	if (template->type != RTE_FLOW_ITEM_TYPE_TAG)
		return (struct rte_flow_item){ template->type, spec ?: zeros, last,
					       template->mask };
	tag[0] = *(const struct rte_flow_item_tag *)(spec ?: zeros);
	tag[1] = *(const struct rte_flow_item_tag *)template->mask;
	if (template->spec)
		tag[0].index = ((const struct rte_flow_item_tag *)template->spec)->index;
	tag[1].index = UINT8_MAX;
	return (struct rte_flow_item){ template->type, &tag[0], last, &tag[1] };
}

static struct rte_flow_pattern_template *
create_pattern(struct rte_eth_dev *eth, const struct rte_flow_pattern_template_attr *attr,
	       const struct rte_flow_item pattern[], struct rte_flow_error *error)
{
	const struct rte_flow_attr flow_attr = { .ingress = attr->ingress,
						 .egress = attr->egress && !attr->ingress,
						 .transfer = attr->transfer };
	struct rte_flow_item_tag tags[MAX_LENGTH][2];
	struct rte_flow_item items[MAX_LENGTH];
	struct mlxk_template *template;
	uint32_t length = 0, masked = 0;
	int bytes;

	/* Values to try the masks with: all ones, but 0 for a fragment_offset or a tag's index. */
	for (const struct rte_flow_item *item = pattern; !length || item[-1].type; item++) {
		if (length == MAX_LENGTH)
			return refuse(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ITEM_NUM, pattern,
				      "a template has at most 63 items");
		items[length] = join_item(item,
					  item->type == RTE_FLOW_ITEM_TYPE_IPV4 ||
							  item->type == RTE_FLOW_ITEM_TYPE_TAG ?
						  NULL :
						  item->mask,
					  NULL, tags[length]);
		length++;
		masked = item->mask && item->type ? length : masked;
	}
	if (mlxk_flow_submit(eth, &flow_attr, items, NULL,
			     &(struct mlxk_origin){ .masks_only = true }, error, NULL)) {
		move_cause(error, items, pattern, sizeof(items));
		return NULL;
	}
	bytes = rte_flow_conv(RTE_FLOW_CONV_OP_PATTERN, NULL, 0, pattern, error);
	template = bytes < 0 ? NULL : allocate(PATTERN, length, bytes, error);
	if (!template)
		return NULL;
	rte_flow_conv(RTE_FLOW_CONV_OP_PATTERN, template->list, bytes, pattern, error);
	template->matched = attr->relaxed_matching ? masked : length - 1;
	return publish(eth, template, error);
}

/* Whether an action's mask makes its value the template's. It reads the masks as the stock PMD
 * does. */
static bool is_fixed(const struct rte_flow_action *action, const struct rte_flow_action *mask)
{
	const struct rte_flow_action_modify_field *field = action->conf, *field_mask = mask->conf;
	const void *value = mask->conf;
	size_t bytes = sizeof(uint32_t);

	if (!action->conf || action->type == RTE_FLOW_ACTION_TYPE_RAW_DECAP)
		return action->conf;
	if (action->type == RTE_FLOW_ACTION_TYPE_MODIFY_FIELD &&
	    field->src.field != RTE_FLOW_FIELD_VALUE && field->src.field != RTE_FLOW_FIELD_POINTER)
		return true;
	if (!value)
		return false;
	switch (action->type) {
	case RTE_FLOW_ACTION_TYPE_INDIRECT:
	case RTE_FLOW_ACTION_TYPE_RSS:
	case RTE_FLOW_ACTION_TYPE_VXLAN_ENCAP:
	case RTE_FLOW_ACTION_TYPE_NVGRE_ENCAP:
		return true;
	case RTE_FLOW_ACTION_TYPE_RAW_ENCAP:
		return ((const struct rte_flow_action_raw_encap *)value)->data;
	case RTE_FLOW_ACTION_TYPE_AGE:
		return ((const struct rte_flow_action_age *)value)->timeout;
	case RTE_FLOW_ACTION_TYPE_MODIFY_FIELD:
		value = field_mask->src.value;
		bytes = sizeof(field_mask->src.value);
		break;
	case RTE_FLOW_ACTION_TYPE_SET_TAG:
	case RTE_FLOW_ACTION_TYPE_SET_META: /* These start with their data. */
		break;
	default:
		bytes = rte_flow_conv(RTE_FLOW_CONV_OP_ACTION, NULL, 0, action, NULL) -
			sizeof(*action);
	}
	return memcmp(value, zeros, bytes) != 0;
}

/* Copies what rte_flow_conv() leaves a pointer to. Returns the end of the room that it took. */
static uint8_t *copy_data(const struct rte_flow_action *action, uint8_t *room)
{
	struct rte_flow_action_raw_encap *raw = (void *)(uintptr_t)action->conf;
	struct rte_flow_action_modify_field *field = (void *)raw;

	if (action->type == RTE_FLOW_ACTION_TYPE_RAW_ENCAP && raw->data) {
		raw->data =
			memcpy(room, raw->data, RTE_MIN(raw->size, (size_t)MLXK_MAX_EDIT_BYTES));
		return room + MLXK_MAX_EDIT_BYTES;
	}
	if (action->type == RTE_FLOW_ACTION_TYPE_MODIFY_FIELD &&
	    field->src.field == RTE_FLOW_FIELD_POINTER && field->src.pvalue) {
		field->src.field = RTE_FLOW_FIELD_VALUE;
		memcpy(field->src.value, field->src.pvalue, mlxk_field_bytes(field->dst.field));
	}
	return room;
}

static struct rte_flow_actions_template *
create_actions(struct rte_eth_dev *eth,
	       const struct rte_flow_actions_template_attr *attr __rte_unused,
	       const struct rte_flow_action actions[], const struct rte_flow_action masks[],
	       struct rte_flow_error *error)
{
	struct rte_flow_action kept[MAX_LENGTH] = { 0 };
	struct mlxk_template *template;
	size_t data_bytes = 0;
	uint64_t fixed = 0;
	uint32_t at;
	uint8_t *room;
	int bytes;

	for (at = 0; actions[at].type != RTE_FLOW_ACTION_TYPE_END; at++) {
		const struct rte_flow_action *action = &actions[at];
		const struct rte_flow_action_rss *rss = action->conf;

		if (at == MAX_LENGTH - 1 || !mlxk_action_is_known(action->type))
			return refuse(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ACTION, action,
				      "this action is not supported, or comes after 63 others");
		if (!masks || !masks[at].type ||
		    (masks[at].type != action->type &&
		     action->type != RTE_FLOW_ACTION_TYPE_INDIRECT))
			return refuse(error, EINVAL, RTE_FLOW_ERROR_TYPE_ACTION, action,
				      "each action needs a mask of its type");
		fixed |= (uint64_t)is_fixed(action, &masks[at]) << at;
		kept[at].type = action->type;
		if (fixed >> at || action->type == RTE_FLOW_ACTION_TYPE_MODIFY_FIELD)
			kept[at].conf = action->conf;
		if (kept[at].conf && action->type == RTE_FLOW_ACTION_TYPE_RSS && !rss->queue)
			return refuse(error, EINVAL, RTE_FLOW_ERROR_TYPE_ACTION_CONF, rss,
				      "RSS needs at least one queue");
		data_bytes +=
			action->type == RTE_FLOW_ACTION_TYPE_RAW_ENCAP ? MLXK_MAX_EDIT_BYTES : 0;
	}
	bytes = rte_flow_conv(RTE_FLOW_CONV_OP_ACTIONS, NULL, 0, kept, error);
	template = bytes < 0 ? NULL : allocate(ACTIONS, at + 1, bytes + data_bytes, error);
	if (!template)
		return NULL;
	rte_flow_conv(RTE_FLOW_CONV_OP_ACTIONS, template->list, bytes, kept, error);
	template->fixed = fixed;
	room = (uint8_t *)template->list + bytes;
	for (; fixed; fixed &= fixed - 1)
		room = copy_data((struct rte_flow_action *)template->list + rte_bsf64(fixed), room);
	return publish(eth, template, error);
}

static struct rte_flow_template_table *
create_table(struct rte_eth_dev *eth, const struct rte_flow_template_table_attr *attr,
	     struct rte_flow_pattern_template *patterns[], uint8_t pattern_count,
	     struct rte_flow_actions_template *actions[], uint8_t actions_count,
	     struct rte_flow_error *error)
{
	static const struct rte_flow_action drop[2] = { { RTE_FLOW_ACTION_TYPE_DROP, NULL } };
	static const struct rte_flow_item everything[1];
	const uint32_t length = pattern_count + actions_count;
	struct mlxk_template *table;

	if (!MLXK_TABLE_IS_BY_PATTERN(attr))
		return refuse(error, ENOTSUP, RTE_FLOW_ERROR_TYPE_ATTR, attr,
			      "rules are inserted by pattern, not by index");
	if (!pattern_count || !actions_count || !attr->nb_flows)
		return refuse(error, EINVAL, RTE_FLOW_ERROR_TYPE_ATTR, attr,
			      "a table needs a size, and a template of each kind");
	if (mlxk_flow_submit(eth, &attr->flow_attr, everything, drop, NULL, error, NULL))
		return NULL;
	table = allocate(TABLE, length, length * sizeof(void *), error);
	if (!table)
		return NULL;
	table->attr = *attr;
	table->matched = pattern_count;
	for (uint32_t i = 0; i < length; i++)
		table->list[i] =
			i < pattern_count ? (void *)patterns[i] : actions[i - pattern_count];
	return publish(eth, table, error);
}

/* A rule as flow.c takes it. */
struct joined {
	struct rte_flow_item items[MAX_LENGTH], matched[MAX_LENGTH];
	struct rte_flow_action actions[MAX_LENGTH];
	struct rte_flow_item_tag tags[MAX_LENGTH][2];
	union {
		struct rte_flow_action_modify_field field;
		struct rte_flow_action_age age;
	} confs[MAX_LENGTH];
};

/* The rule's lists may end once the templates need nothing more of them. */
static int join_pattern(const struct mlxk_template *template, const struct rte_flow_item *given,
			struct joined *rule, struct rte_flow_error *error)
{
	const struct rte_flow_item *item = (const void *)template->list;

	for (uint32_t i = 0; i < template->length; i++, item++) {
		if (item->mask && item->type != given->type)
			return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ITEM, given,
						  "the template has another item here");
		rule->items[i] = join_item(item, given->spec, given->last, rule->tags[i]);
		given += item->type && given->type;
	}
	for (; given->type; given++)
		if (given->type != RTE_FLOW_ITEM_TYPE_VOID)
			return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ITEM, given,
						  "the template ends before this item");
	memcpy(rule->matched, rule->items, template->matched * sizeof(*item));
	rule->matched[template->matched].type = RTE_FLOW_ITEM_TYPE_END;
	return 0;
}

static int join_actions(const struct mlxk_template *template, const struct rte_flow_action *given,
			struct joined *rule, struct rte_flow_error *error)
{
	memcpy(rule->actions, template->list, template->length * sizeof(*given));
	for (uint32_t i = 0; i + 1 < template->length; i++, given += !!given->type) {
		struct rte_flow_action *action = &rule->actions[i];
		const struct rte_flow_action_modify_field *field = given->conf;
		const struct rte_flow_action_age *age = given->conf;
		const bool alike = given->type == action->type;

		if (template->fixed >> i & 1) {
			if (!alike || !age || action->type != RTE_FLOW_ACTION_TYPE_AGE)
				continue;
			rule->confs[i].age = *(const struct rte_flow_action_age *)action->conf;
			rule->confs[i].age.context = age->context;
			action->conf = &rule->confs[i];
		} else if (alike && action->conf && field) {
			/* Only modify_field has a conf here. The rule gives its value, or the
			 * pointer. */
			rule->confs[i].field = *(typeof(field))action->conf;
			memcpy(rule->confs[i].field.src.value, field->src.value,
			       sizeof(field->src.value));
			action->conf = &rule->confs[i];
		} else if (alike || given->type == RTE_FLOW_ACTION_TYPE_INDIRECT) {
			*action = *given;
		} else if (given->type || action->conf) {
			return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ACTION, given,
						  "the template has another action here");
		}
	}
	for (; given->type; given++)
		if (given->type != RTE_FLOW_ACTION_TYPE_VOID)
			return rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_ACTION, given,
						  "the template ends before this action");
	return 0;
}

/* Like the stock PMD's, a table's size is rounded up to a power of two. */
static int reserve(const struct rte_eth_dev *eth, struct mlxk_template *table, uint8_t pattern,
		   uint8_t actions, struct rte_flow_error *error)
{
	struct mlxk_steering *steering = mlxk_flow_lock(mlxk_port_of(eth));
	int err = is_known(steering, table, TABLE, error) ? 0 : -ENOENT;

	if (!err && (pattern >= table->matched || actions >= table->length - table->matched))
		err = rte_flow_error_set(error, EINVAL, RTE_FLOW_ERROR_TYPE_HANDLE, table,
					 "the table has no template of that index");
	else if (!err && table->users >= rte_align64pow2(table->attr.nb_flows))
		err = mlxk_flow_report(error, -ENOSPC);
	if (!err)
		table->users++;
	pthread_mutex_unlock(&steering->shared->lock);
	return err;
}

struct rte_flow *mlxk_template_rule(const struct rte_eth_dev *eth, void *handle,
				    const struct rte_flow_item *items, uint8_t pattern_index,
				    const struct rte_flow_action *actions, uint8_t actions_index,
				    struct rte_flow_error *error)
{
	struct mlxk_template *table = handle, *pattern;
	struct mlxk_origin origin = { 0 };
	struct rte_flow *flow = NULL;
	struct joined rule;

	if (reserve(eth, table, pattern_index, actions_index, error))
		return NULL;
	pattern = table->list[pattern_index];
	origin.table_rules = &table->users;
	origin.matched = pattern->matched + 1 < pattern->length ? rule.matched : NULL;
	if (!join_pattern(pattern, items ?: (const void *)zeros, &rule, error) &&
	    !join_actions(table->list[table->matched + actions_index],
			  actions ?: (const void *)zeros, &rule, error) &&
	    !mlxk_flow_submit(eth, &table->attr.flow_attr, rule.items, rule.actions, &origin, error,
			      &flow))
		return flow;
	move_cause(error, rule.items, items, sizeof(rule.items));
	move_cause(error, rule.actions, actions, sizeof(rule.actions));
	move_cause(error, &rule, NULL, sizeof(rule));
	mlxk_flow_lock(mlxk_port_of(eth));
	table->users--;
	mlxk_flow_unlock(mlxk_port_of(eth)->steering);
	return NULL;
}

#define DESTROY(name, type, kind)                                     \
	static int name(struct rte_eth_dev *eth, struct type *handle, \
			struct rte_flow_error *error)                 \
	{                                                             \
		return destroy(eth, handle, kind, error);             \
	}
DESTROY(destroy_pattern, rte_flow_pattern_template, PATTERN)
DESTROY(destroy_actions, rte_flow_actions_template, ACTIONS)
DESTROY(destroy_table, rte_flow_template_table, TABLE)

RTE_INIT(add_template_ops)
{
	mlxk_flow_ops.pattern_template_create = create_pattern;
	mlxk_flow_ops.pattern_template_destroy = destroy_pattern;
	mlxk_flow_ops.actions_template_create = create_actions;
	mlxk_flow_ops.actions_template_destroy = destroy_actions;
	mlxk_flow_ops.template_table_create = create_table;
	mlxk_flow_ops.template_table_destroy = destroy_table;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints a flow rule as the adapter sees it, with the fields' names from the layout table. */

#include <inttypes.h>

#include "drivers/net/flow/state.h"
#include "drivers/net/rx/rxq.h"

static const struct name {
	const char *type;
	const char *field;
	uint32_t offset;
	uint32_t width;
} names[] = {
#define MLXK_STRUCT(type, bits)
#define MLXK_NESTED(type, field, offset, inner)
#define MLXK_FIELD(type, field, offset, width) { #type, #field, offset, width },
#define MLXK_BYTES MLXK_FIELD
#include "common/prm/layout/steering.def"
};

static const struct block {
	const char *prefix;
	const char *type;
	uint32_t offset;
} blocks[] = {
	{ "", "fte_match_set_lyr_2_4", MLXK_OFFSET_fte_match_param_outer_headers },
	{ "", "fte_match_set_misc", MLXK_OFFSET_fte_match_param_misc_parameters },
	{ "inner_", "fte_match_set_lyr_2_4", MLXK_OFFSET_fte_match_param_inner_headers },
	{ "", "fte_match_set_misc3", MLXK_OFFSET_fte_match_param_misc_parameters_3 },
};

/* A field wider than a word takes a line for each word in use. */
static void print_field(const struct mlxk_match *match, const struct block *block,
			const struct name *name, FILE *file)
{
	for (uint32_t at = 0; at < name->width; at += 32) {
		uint32_t field =
			MLXK_FIELD_AT(block->offset + name->offset + at, RTE_MIN(name->width, 32u));

		if (!mlxk_match_mask(match, field))
			continue;
		fprintf(file, "  %s%s", block->prefix, name->field);
		if (name->width > 32)
			fprintf(file, "[%u]", at / 32);
		fprintf(file, " 0x%x/0x%x\n", mlxk_match_value(match, field),
			mlxk_match_mask(match, field));
	}
}

static void print_fate(const struct mlxk_rule *rule, FILE *file)
{
	const struct mlxk_rss *rss = rule->target ? &rule->target->rss : NULL;

	if (rule->jump) {
		fprintf(file, " jump %u", rule->jump->number);
	} else if (!rss) {
		fprintf(file, " drop");
	} else if (!rss->types && rss->count == 1) {
		fprintf(file, " queue %u", rss->queues[0]);
	} else {
		fprintf(file, " rss%s%s types 0x%" PRIx64 " queues", rss->inner ? " inner" : "",
			rss->symmetric ? " symmetric" : "", rss->types);
		for (unsigned int i = 0; i < rss->count; i++)
			fprintf(file, " %u", rss->queues[i]);
	}
}

void mlxk_flow_dump(const struct rte_flow *flow, FILE *file)
{
	const struct mlxk_rule *rule = &flow->rule;
	unsigned int entries = 0, installed = 0;

	for (const struct mlxk_entry *entry = rule->entries; entry; entry = entry->next) {
		entries++;
		installed += entry->seat.taken;
	}
	fprintf(file,
		"rule %p: group %u, priority %" PRIu64
		", %s table, %u of %u entries on the adapter\n",
		(const void *)flow, rule->group ? rule->group->number : 0, rule->priority,
		rule->group || rule->front ? "firmware" : "root", installed, entries);
	for (size_t b = 0; b < RTE_DIM(blocks); b++)
		for (size_t n = 0; n < RTE_DIM(names); n++)
			if (!strcmp(names[n].type, blocks[b].type))
				print_field(rule->match, &blocks[b], &names[n], file);
	fprintf(file, "  ->%s", rule->counter ? " count" : "");
	if (rule->tag == MLXK_TAG_FLAG)
		fprintf(file, " flag");
	else if (rule->tag)
		fprintf(file, " mark %u", rule->tag - 1);
	print_fate(rule, file);
	fputc('\n', file);
}

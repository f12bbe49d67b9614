/* SPDX-License-Identifier: BSD-3-Clause */
/* The report is built as JSON, and the text is printed from that, so the two cannot disagree. */
#include <stdlib.h>
#include <string.h>

#include <rte_version.h>

#include "app/bench/bench.h"

static const struct column {
	const char *key;
	const char *title;
} columns[] = {
	{ "instructions", "instructions" },
	{ "lowest_ns", "ns, lowest" },
	{ "median_ns", "ns, median" },
};

static json_t *cpu_name(void)
{
	FILE *info = fopen("/proc/cpuinfo", "re");
	char line[256], name[128] = "unknown";

	while (info && fgets(line, sizeof(line), info))
		if (sscanf(line, "model name : %127[^\n]", name) == 1)
			break;
	if (info)
		fclose(info);
	return json_string(name);
}

json_t *report_create(void)
{
	return json_pack("{ss ss so s[]}", "version", MLXK_VERSION, "dpdk", rte_version(), "cpu",
			 cpu_name(), "scenarios");
}

static const char *text_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

void report_print_heading(const json_t *report)
{
	printf("mlxkit %s beside the mlx5 driver of %s, on %s.\n"
	       "Both run on the software adapter: this is their CPU cost, not a card's speed.\n",
	       text_of(report, "version"), text_of(report, "dpdk"), text_of(report, "cpu"));
}

static const char *part_name(const struct scenario *scenario, unsigned int part)
{
	return part < PHASES ? scenario->workload->phases[part] : "total";
}

static const json_t *figure(const json_t *entry, const char *row, const char *part, const char *key)
{
	return json_object_get(json_object_get(json_object_get(entry, row), part), key);
}

static json_t *ratios_of(const json_t *entry, const char *part)
{
	json_t *ratios = json_object();

	for (const struct column *column = columns; column < columns + RTE_DIM(columns); column++) {
		const json_t *ours = figure(entry, side_names[OURS], part, column->key);
		const json_t *stock = figure(entry, side_names[STOCK], part, column->key);

		if (ours && stock)
			json_object_set_new(
				ratios, column->key,
				json_real(json_real_value(ours) / json_real_value(stock)));
	}
	return ratios;
}

const json_t *report_add(json_t *report, const struct scenario *scenario, json_t *results[MEASURES])
{
	json_t *entry = json_pack("{ss ss ss}", "name", scenario->name, "description",
				  scenario->description, "unit", scenario->workload->unit);
	json_t *ratios = json_object();

	for (enum measure measure = 0; measure < MEASURES; measure++)
		if (results[measure])
			json_object_update_recursive(entry, results[measure]);
	for (unsigned int part = 0; part <= PHASES; part++)
		json_object_set_new(ratios, part_name(scenario, part),
				    ratios_of(entry, part_name(scenario, part)));
	json_object_set_new(entry, "ratio", ratios);
	json_array_append_new(json_object_get(report, "scenarios"), entry);
	return entry;
}

static void print_row(const struct scenario *scenario, const json_t *entry, const char *row,
		      int decimals)
{
	printf("  %-12s", row);
	for (unsigned int i = 0; i < RTE_DIM(columns); i++) {
		fputs("  ", stdout);
		for (unsigned int part = 0; part <= PHASES; part++) {
			const json_t *value =
				figure(entry, row, part_name(scenario, part), columns[i].key);

			if (value)
				printf("%7.*f", decimals, json_real_value(value));
			else
				printf("%7s", "-");
		}
	}
	putchar('\n');
}

static void print_what_ran(const char *side, json_t *runs)
{
	const char *measure, *key;
	json_t *facts, *value;

	json_object_foreach(runs, measure, facts)
	{
		const char *separator = ":";

		printf("  %s, for %s", side, measure);
		json_object_foreach(facts, key, value)
		{
			if (json_is_string(value))
				printf("%s %s \"%s\"", separator, key, json_string_value(value));
			else
				printf("%s %s %.*f", separator, key, json_is_real(value) ? 2 : 0,
				       json_number_value(value));
			separator = ",";
		}
		putchar('\n');
	}
}

void report_print_entry(const struct scenario *scenario, const json_t *entry)
{
	printf("\n%s: %s\n  per %-8s", scenario->name, scenario->description,
	       scenario->workload->unit);
	for (unsigned int i = 0; i < RTE_DIM(columns); i++)
		printf("%23s", columns[i].title);
	printf("\n%14s", "");
	for (unsigned int i = 0; i < RTE_DIM(columns); i++)
		printf("%9s%7s%7s", part_name(scenario, 0), part_name(scenario, 1), "total");
	putchar('\n');
	for (enum side side = 0; side < SIDES; side++)
		print_row(scenario, entry, side_names[side], 1);
	print_row(scenario, entry, "ratio", 2);
	for (enum side side = 0; side < SIDES; side++)
		print_what_ran(side_names[side],
			       json_object_get(json_object_get(entry, side_names[side]), "ran"));
	fflush(stdout);
}

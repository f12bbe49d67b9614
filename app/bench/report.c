/* SPDX-License-Identifier: BSD-3-Clause */
/* The report is built as JSON, and the text is printed from that, so the two cannot disagree. */
#include <stdlib.h>
#include <string.h>

#include <rte_version.h>

#include "app/bench/bench.h"

static const struct column {
	const char *field;
	const char *heading;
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

static const char *text_of(const json_t *object, const char *field)
{
	return json_string_value(json_object_get(object, field));
}

void report_print_heading(const json_t *report)
{
	printf("mlxkit %s beside the mlx5 driver of %s, on %s.\n"
	       "Both run on the software adapter: this is their CPU cost, not a card's speed.\n",
	       text_of(report, "version"), text_of(report, "dpdk"), text_of(report, "cpu"));
}

static const char *part_name(const struct scenario *scenario, unsigned int part)
{
	const char *name = part < PHASES ? scenario->workload->phases[part] : "total";

	return name ? name : "";
}

static const json_t *figure(const json_t *entry, const char *row, const char *part,
			    const char *field)
{
	return json_object_get(json_object_get(json_object_get(entry, row), part), field);
}

/* The worker has given the ratios of the median times. The others follow from the two sides. */
static json_t *ratios_of(const json_t *entry, const char *part)
{
	static const char *const fields[] = { "instructions", "own_instructions", "lowest_ns" };
	json_t *ratios = json_object();

	for (unsigned int i = 0; i < RTE_DIM(fields); i++) {
		const json_t *ours = figure(entry, side_names[OURS], part, fields[i]);
		const json_t *stock = figure(entry, side_names[STOCK], part, fields[i]);

		if (ours && stock)
			json_object_set_new(
				ratios, fields[i],
				json_real(json_real_value(ours) / json_real_value(stock)));
	}
	return ratios;
}

static void merge(json_t *entry, json_t *addition)
{
	json_object_update_recursive(entry, addition);
	json_decref(addition);
}

const json_t *report_add(json_t *report, const struct scenario *scenario, json_t *results[MEASURES])
{
	json_t *entry =
		json_pack("{ss ss ss s{}}", "name", scenario->name, "description",
			  scenario->description, "unit", scenario->workload->unit, "target");

	if (scenario->instruction_target > 0)
		merge(entry,
		      json_pack("{s{sf}}", "target", "instructions", scenario->instruction_target));
	if (scenario->time_target > 0)
		merge(entry, json_pack("{s{sf}}", "target", "median_ns", scenario->time_target));
	if (scenario->own_target > 0)
		merge(entry,
		      json_pack("{s{sf}}", "target", "own_instructions", scenario->own_target));
	for (enum side side = 0; side < SIDES; side++)
		merge(entry, json_pack("{s{ss*}}", side_names[side], "arguments",
				       scenario->device_arguments[side]));
	for (enum measure measure = 0; measure < MEASURES; measure++)
		if (results[measure])
			json_object_update_recursive(entry, results[measure]);
	for (unsigned int part = 0; part <= PHASES; part++) {
		const char *name = part_name(scenario, part);

		if (*name)
			merge(entry, json_pack("{s{so}}", "ratio", name, ratios_of(entry, name)));
	}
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
				figure(entry, row, part_name(scenario, part), columns[i].field);

			if (value)
				printf("%7.*f", decimals, json_real_value(value));
			else
				printf("%7s", "-");
		}
	}
	putchar('\n');
}

static void print_own_row(const struct scenario *scenario, const json_t *entry, const char *row,
			  int decimals)
{
	if (!figure(entry, row, "total", "own_instructions"))
		return;
	printf("  %-14s", row);
	for (unsigned int part = 0; part <= PHASES; part++)
		printf("%7.*f", decimals,
		       json_real_value(
			       figure(entry, row, part_name(scenario, part), "own_instructions")));
	puts("  without rdma-core");
}

static void print_facts(const char *side, const char *heading, json_t *facts)
{
	const char *separator = ":", *field;
	json_t *value;

	if (!facts)
		return;
	printf("  %s, %s", side, heading);
	json_object_foreach (facts, field, value) {
		if (json_is_string(value))
			printf("%s %s \"%s\"", separator, field, json_string_value(value));
		else
			printf("%s %s %.*f", separator, field, json_is_real(value) ? 3 : 0,
			       json_number_value(value));
		separator = ",";
	}
	putchar('\n');
}

/* Prints what ran for a measure only if that differs from the first measure. */
static void print_what_ran(const char *side, json_t *runs)
{
	const char *measure;
	json_t *facts, *first = NULL;

	json_object_foreach (runs, measure, facts) {
		bool same = first != NULL;
		const char *field;
		json_t *value;

		json_object_foreach (facts, field, value)
			same &= json_is_real(value) ||
				json_equal(value, json_object_get(first, field));
		if (!same)
			print_facts(side, first ? measure : "ran", facts);
		first = first ? first : facts;
	}
}

void report_print_entry(const struct scenario *scenario, const json_t *entry)
{
	printf("\n%s: %s\n  per %-8s", scenario->name, scenario->description,
	       scenario->workload->unit);
	for (unsigned int i = 0; i < RTE_DIM(columns); i++)
		printf("%23s", columns[i].heading);
	printf("\n%14s", "");
	for (unsigned int i = 0; i < RTE_DIM(columns); i++)
		printf("%9s%7s%7s", part_name(scenario, 0), part_name(scenario, 1), "total");
	putchar('\n');
	for (enum side side = 0; side < SIDES; side++)
		print_row(scenario, entry, side_names[side], scenario->workload->count ? 0 : 1);
	print_row(scenario, entry, "ratio", 2);
	for (enum side side = 0; side < SIDES; side++)
		print_own_row(scenario, entry, side_names[side], 0);
	print_own_row(scenario, entry, "ratio", 2);
	for (enum side side = 0; side < SIDES; side++)
		print_facts(side_names[side], "bus",
			    json_object_get(json_object_get(entry, side_names[side]), "bus"));
	for (enum side side = 0; side < SIDES; side++) {
		const json_t *figures = json_object_get(entry, side_names[side]);

		print_what_ran(side_names[side], json_object_get(figures, "ran"));
		if (text_of(figures, "arguments"))
			printf("  %s, arguments: %s\n", side_names[side],
			       text_of(figures, "arguments"));
	}
	fflush(stdout);
}

static void print_against_target(const json_t *entry, const char *field)
{
	const json_t *ratio = figure(entry, "ratio", "total", field);
	const json_t *target = json_object_get(json_object_get(entry, "target"), field);

	if (ratio)
		printf("%9.3f", json_real_value(ratio));
	else
		printf("%9s", "-");
	if (ratio && target)
		printf(" %2s %.2f", json_real_value(ratio) <= json_real_value(target) ? "<=" : ">",
		       json_real_value(target));
	else
		printf("%8s", "");
}

static void print_bus_verdict(const json_t *entry)
{
	bool higher = false;

	if (!figure(entry, side_names[OURS], "bus", bus_counters[0].field))
		return;
	for (unsigned int i = 0; i < BUS_COUNTERS; i++) {
		const char *field = bus_counters[i].field;

		if (json_real_value(figure(entry, side_names[OURS], "bus", field)) >
		    json_real_value(figure(entry, side_names[STOCK], "bus", field))) {
			printf("%s %s", higher ? "," : "   more", field);
			higher = true;
		}
	}
	if (!higher)
		fputs("   no more", stdout);
}

void report_print_summary(const json_t *report)
{
	const json_t *entry;
	size_t i;

	printf("\nOurs divided by the stock driver's, beside the targets\n"
	       "%-16s%17s%17s%14s   bus\n",
	       "", "instructions", "median time", "quartiles");
	json_array_foreach (json_object_get(report, "scenarios"), i, entry) {
		const json_t *q1 = figure(entry, "ratio", "total", "q1_ns");

		printf("%-16s", text_of(entry, "name"));
		print_against_target(entry, "instructions");
		print_against_target(entry, "median_ns");
		if (q1)
			printf("  %.2f to %.2f", json_real_value(q1),
			       json_real_value(figure(entry, "ratio", "total", "q3_ns")));
		else
			printf("%14s", "");
		print_bus_verdict(entry);
		putchar('\n');
	}
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* mlxk-bench: the CPU cost of our drivers beside the stock ones. See doc/performance.md. */
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "app/bench/ethernet.h"
#include "app/common/cli.h"

#define GO_ON (-1) /* instead of an exit status */

const char *const side_names[SIDES] = { "ours", "stock" };
const char *const side_addresses[SIDES] = { "0000:08:00.0", "0000:08:00.1" };
const char *const measure_names[MEASURES] = { "time", "instructions", "bus" };

struct request {
	bool json;
	bool is_worker;
	enum measure only; /* MEASURES for all */
	const char *device_arguments[SIDES];
	unsigned int begun, scenario_count;
};

static void print_help(void)
{
	puts("Usage: mlxk-bench [OPTION]... [SCENARIO]...\n"
	     "Measures mlxkit's driver beside DPDK's own, on the software adapter.\n"
	     "It starts mlxk-sim and callgrind itself.\n\n"
	     "  --only=time|instructions|bus  take one measure; only instructions needs valgrind\n"
	     "  --ours=LIST, --stock=LIST     device arguments, in place of the scenario's\n"
	     "  --json                        print the report as JSON\n"
	     "  --help, --version\n\n"
	     "All scenarios run by default. Each is described by how it differs from the first.\n"
	     "Beside them, mix-1, mix-2 and so on are Ethernet settings chosen at random.\n\n"
	     "Scenarios:");
	for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
		printf("  %-15s  %s\n", scenario->name, scenario->description);
}

static const struct scenario *find_scenario(const char *name)
{
	for (const struct scenario *scenario = scenarios; scenario->name; scenario++)
		if (strcmp(name, scenario->name) == 0)
			return scenario;
	return mix_scenario(name);
}

static int parse_measure(const char *name, enum measure *measure)
{
	for (*measure = 0; *measure < MEASURES; (*measure)++)
		if (strcmp(name, measure_names[*measure]) == 0)
			return GO_ON;
	return cli_fail(CLI_EXIT_USAGE, "--only takes time, instructions or bus, not '%s'", name);
}

static int parse_options(int argc, char **argv, struct request *request)
{
	static const struct option known[] = {
		{ "only", required_argument, NULL, 'o' },
		{ "ours", required_argument, NULL, OURS },
		{ "stock", required_argument, NULL, STOCK },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'v' },
		{ "worker", required_argument, NULL, 'w' }, /* internal: see launch.c */
		{ 0 },
	};
	int found, status = GO_ON;

	while (status == GO_ON && (found = getopt_long(argc, argv, "h", known, NULL)) != -1) {
		request->json |= found == 'j';
		request->is_worker |= found == 'w';
		if (found == OURS || found == STOCK)
			request->device_arguments[found] = optarg;
		else if (found == 'o' || found == 'w')
			status = parse_measure(optarg, &request->only);
		else if (found == 'h')
			print_help();
		else if (found == 'v')
			cli_print_version("mlxk-bench");
		if (found == 'h' || found == 'v')
			status = EXIT_SUCCESS;
		else if (found == '?') /* getopt has said why */
			status = CLI_EXIT_USAGE;
	}
	for (int i = optind; status == GO_ON && i < argc; i++)
		if (!find_scenario(argv[i]))
			status = cli_fail(CLI_EXIT_USAGE, "no scenario '%s'; --help lists them",
					  argv[i]);
	return status;
}

static struct scenario as_requested(const struct request *request, const struct scenario *row)
{
	struct scenario scenario = *row;

	for (enum side side = 0; side < SIDES; side++)
		if (request->device_arguments[side])
			scenario.device_arguments[side] = request->device_arguments[side];
	return scenario;
}

static bool is_wanted(const struct request *request, const struct scenario *scenario,
		      enum measure measure)
{
	return (request->only == MEASURES || request->only == measure) &&
	       (measure == MEASURE_TIME || !scenario->workload->time_only) &&
	       (measure != MEASURE_TIME || !scenario->workload->count) &&
	       (measure != MEASURE_BUS || scenario->workload->counts_bus);
}

static bool run_scenario(struct request *request, const struct scenario *row, json_t *report)
{
	struct scenario scenario = as_requested(request, row);
	json_t *results[MEASURES] = { 0 };
	bool good = true, measured = false;

	request->begun++;
	for (enum measure measure = 0; good && measure < MEASURES; measure++) {
		if (is_wanted(request, &scenario, measure)) {
			cli_progress("%u of %u: %s, %s", request->begun, request->scenario_count,
				     scenario.name, measure_names[measure]);
			results[measure] = launch_worker(&scenario, measure);
			good = measured = results[measure] != NULL;
		}
	}
	if (measured) {
		const json_t *entry = report_add(report, &scenario, results);

		if (!request->json)
			report_print_entry(&scenario, entry);
	}
	for (enum measure measure = 0; measure < MEASURES; measure++)
		json_decref(results[measure]);
	return good;
}

int main(int argc, char **argv)
{
	struct request request = { .only = MEASURES };
	int status = parse_options(argc, argv, &request);
	json_t *report;
	bool good = true;

	if (status != GO_ON)
		return status;
	if (request.is_worker && optind < argc) {
		struct scenario scenario = as_requested(&request, find_scenario(argv[optind]));

		return measure_run(&scenario, request.only) ? EXIT_FAILURE : EXIT_SUCCESS;
	}
	request.scenario_count = argc - optind;
	while (optind == argc && scenarios[request.scenario_count].name)
		request.scenario_count++;
	report = report_create();
	if (!request.json)
		report_print_heading(report);
	for (int i = optind; i < argc; i++)
		good &= run_scenario(&request, find_scenario(argv[i]), report);
	for (const struct scenario *row = scenarios; optind == argc && row->name; row++)
		good &= run_scenario(&request, row, report);
	if (request.json) {
		json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
		putchar('\n');
	} else {
		report_print_summary(report);
	}
	json_decref(report);
	if (fflush(stdout) != 0)
		return cli_fail(EXIT_FAILURE, "cannot write the report: %s", strerror(errno));
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

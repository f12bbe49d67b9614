/* SPDX-License-Identifier: BSD-3-Clause */
/* The worker process: both drivers in one EAL, on one CPU, taking turns at one scenario. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include <mlxk/sim.h>
#include <rte_eal.h>
#include <valgrind/callgrind.h>

#include "app/bench/bench.h"
#include "app/common/cli.h"

#define WARM_UP_LAPS 2
#define COUNTED_LAPS 8
#define TURNS 50
#define LAPS_A_TURN 8
#define SAMPLES (TURNS * LAPS_A_TURN)
#define TOTAL PHASES /* the index after the phases */

const struct bus_counter bus_counters[BUS_COUNTERS] = {
	{ "doorbells", "doorbells" },	      { "reads", "bus_reads" },
	{ "read_bytes", "bus_read_bytes" },   { "writes", "bus_writes" },
	{ "write_bytes", "bus_write_bytes" },
};

static const struct workload *workload;
static unsigned int bus_laps;

static const char *part_name(unsigned int part)
{
	return part == TOTAL ? "total" : workload->phases[part];
}

static double lap_length(void)
{
	return workload->lap_length ? workload->lap_length : LAP;
}

static int run_laps(enum side side, unsigned int laps)
{
	struct stopwatch unused[PHASES] = { 0 };
	int err = 0;

	while (!err && laps--)
		err = workload->lap(side, unused);
	return err;
}

static int compare(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

static double sort_for_median(double *samples, size_t count)
{
	qsort(samples, count, sizeof(*samples), compare);
	return samples[count / 2];
}

static double ticks_of_empty_call(void)
{
	double samples[15];

	for (unsigned int i = 0; i < RTE_DIM(samples); i++) {
		struct stopwatch watch = { 0 };

		while (watch.calls < 256) {
			stopwatch_start(&watch);
			stopwatch_stop(&watch);
		}
		samples[i] = (double)watch.ticks / (double)watch.calls;
	}
	return sort_for_median(samples, RTE_DIM(samples));
}

/* The first lap of a turn only warms the caches after the other driver's turn. */
static int take_turn(enum side side, unsigned int turn, double samples[][SAMPLES])
{
	double ns_a_tick = NS_PER_S / (double)rte_get_tsc_hz(), empty = ticks_of_empty_call();
	int err;

	mlxk_sim_seed(turn);
	err = run_laps(side, 1);
	for (unsigned int at = turn * LAPS_A_TURN; !err && at < (turn + 1) * LAPS_A_TURN; at++) {
		struct stopwatch watches[PHASES] = { 0 };

		err = workload->lap(side, watches);
		for (unsigned int phase = 0; phase < PHASES; phase++) {
			const struct stopwatch *watch = &watches[phase];
			double ticks = (double)watch->ticks - (double)watch->calls * empty;

			samples[phase][at] = ticks * ns_a_tick / lap_length();
			samples[TOTAL][at] += samples[phase][at];
		}
	}
	return err;
}

static json_t *summarise(double *samples, size_t count)
{
	double median = sort_for_median(samples, count);

	return json_pack("{sf sf sf sf}", "lowest_ns", samples[0], "q1_ns", samples[count / 4],
			 "median_ns", median, "q3_ns", samples[count * 3 / 4]);
}

/* Two consecutive turns see the same machine state, so the ratio is taken for each pair. */
static json_t *summarise_ratio(double *ours, double *stock)
{
	double ratios[TURNS];
	json_t *summary;

	for (size_t turn = 0; turn < TURNS; turn++)
		ratios[turn] = sort_for_median(&ours[turn * LAPS_A_TURN], LAPS_A_TURN) /
			       sort_for_median(&stock[turn * LAPS_A_TURN], LAPS_A_TURN);
	summary = summarise(ratios, TURNS);
	json_object_del(summary, "lowest_ns");
	return summary;
}

static int measure_time(json_t *figures[SIDES], json_t *result)
{
	static double samples[SIDES][PHASES + 1][SAMPLES];
	json_t *ratio = json_object();
	int err = 0;

	for (unsigned int turn = 0; turn < TURNS; turn++)
		for (enum side side = 0; !err && side < SIDES; side++)
			err = take_turn(side, turn, samples[side]);
	for (unsigned int part = 0; !err && part <= TOTAL; part++) {
		if (!part_name(part))
			continue;
		json_object_set_new(ratio, part_name(part),
				    summarise_ratio(samples[OURS][part], samples[STOCK][part]));
		for (enum side side = 0; side < SIDES; side++)
			json_object_set_new(figures[side], part_name(part),
					    summarise(samples[side][part], SAMPLES));
	}
	json_object_set_new(result, "ratio", ratio);
	return err;
}

static int count_bus(enum side side, json_t *figures)
{
	uint64_t before[BUS_COUNTERS] = { 0 }, after = 0;
	json_t *bus = json_object();
	int err;

	for (unsigned int i = 0; i < BUS_COUNTERS; i++)
		mlxk_sim_counter(side, bus_counters[i].name, &before[i]);
	mlxk_sim_seed(0);
	err = run_laps(side, bus_laps);
	for (unsigned int i = 0; i < BUS_COUNTERS; i++) {
		mlxk_sim_counter(side, bus_counters[i].name, &after);
		json_object_set_new(
			bus, bus_counters[i].field,
			json_real((double)(after - before[i]) / (bus_laps * lap_length())));
	}
	json_object_set_new(figures, "bus", bus);
	return err;
}

static int measure_bus(json_t *figures[SIDES])
{
	int err = mlxk_sim_set("count_doorbells=1");

	if (err)
		return cli_fail(err, "the software adapter cannot count doorbells: %s",
				strerror(-err));
	for (enum side side = 0; !err && side < SIDES; side++)
		err = count_bus(side, figures[side]);
	mlxk_sim_set("count_doorbells=0");
	return err;
}

/* In a dump, a call is three lines: cfn=NAME, calls=COUNT TARGET, and LINE INCLUSIVE_COST. */
static uint64_t instructions_inside(FILE *dump, const char *phase)
{
	char wanted[64], *line = NULL;
	uint64_t sum = 0;
	size_t room;

	snprintf(wanted, sizeof(wanted), "cfn=measured_%s\n", phase);
	rewind(dump);
	while (getline(&line, &room, dump) > 0)
		if (strcmp(line, wanted) == 0 && getline(&line, &room, dump) > 0 &&
		    getline(&line, &room, dump) > 0)
			sum += strtoull(line + strcspn(line, " "), NULL, 10);
	free(line);
	return sum;
}

static int read_dump(unsigned int number, json_t *figures)
{
	uint64_t counts[PHASES + 1] = { 0 };
	char path[64];
	FILE *dump;

	snprintf(path, sizeof(path), CALLGRIND_FILE ".%u", number);
	dump = fopen(path, "re");
	if (!dump)
		return cli_fail(-EIO, "callgrind wrote no %s", path);
	for (unsigned int phase = 0; phase < PHASES && part_name(phase); phase++) {
		counts[phase] = instructions_inside(dump, part_name(phase));
		counts[TOTAL] += counts[phase];
	}
	fclose(dump);
	for (unsigned int part = 0; part <= TOTAL; part++) {
		if (!part_name(part))
			continue;
		if (counts[part] == 0)
			return cli_fail(-EIO, "callgrind saw no measured_%s", part_name(part));
		json_object_set_new(
			figures, part_name(part),
			json_pack("{sf}", "instructions",
				  (double)counts[part] / (COUNTED_LAPS * lap_length())));
	}
	return 0;
}

static int measure_instructions(json_t *figures[SIDES])
{
	int err = 0;

	CALLGRIND_START_INSTRUMENTATION;
	for (enum side side = 0; !err && side < SIDES; side++) {
		mlxk_sim_seed(0);
		if (workload->count) {
			err = workload->count(side, figures[side]);
			continue;
		}
		CALLGRIND_ZERO_STATS;
		err = run_laps(side, COUNTED_LAPS);
		CALLGRIND_DUMP_STATS;
		if (!err)
			err = read_dump(side + 1, figures[side]);
	}
	CALLGRIND_STOP_INSTRUMENTATION;
	return err;
}

static int verify_and_warm_up(void)
{
	int err = 0;

	for (enum side side = 0; !err && side < SIDES; side++) {
		mlxk_sim_seed(0);
		err = workload->verify(side);
		if (!err)
			err = run_laps(side, WARM_UP_LAPS);
	}
	return err;
}

static int measure_and_write(enum measure measure)
{
	json_t *figures[SIDES] = { json_object(), json_object() }, *result = json_object();
	int err = verify_and_warm_up();

	if (!err && measure == MEASURE_TIME)
		err = measure_time(figures, result);
	else if (!err)
		err = measure == MEASURE_BUS ? measure_bus(figures) : measure_instructions(figures);
	if (!err)
		err = verify_and_warm_up();
	for (enum side side = 0; side < SIDES; side++) {
		if (!err)
			json_object_set_new(figures[side], "ran",
					    json_pack("{so}", measure_names[measure],
						      workload->describe(side)));
		json_object_set_new(result, side_names[side], figures[side]);
	}
	if (!err && json_dump_file(result, RESULT_FILE, 0) != 0)
		err = cli_fail(-EIO, "cannot write " RESULT_FILE);
	json_decref(result);
	return err;
}

static int start_eal(const struct scenario *scenario)
{
	char lcores[32], devices[SIDES][256];
	const char *words[] = { "mlxk-bench",	  "--no-huge", "-m512",	      "--no-shconf",
				"--no-telemetry", lcores,      devices[OURS], devices[STOCK] };

	snprintf(lcores, sizeof(lcores), "--lcores=0@%d", sched_getcpu());
	for (enum side side = 0; side < SIDES; side++) {
		const char *given = scenario->device_arguments[side];
		const char *arguments = given && *given ? given : NULL;

		snprintf(devices[side], sizeof(devices[side]), "--allow=%s%s%s",
			 side_addresses[side], arguments ? "," : "", arguments ? arguments : "");
	}
	if (rte_eal_init(RTE_DIM(words), (char **)(uintptr_t)words) < 0)
		return cli_fail(-EIO, "EAL cannot start");
	return 0;
}

int measure_run(const struct scenario *scenario, enum measure measure)
{
	int err;

	/* This also keeps EAL away from a real device at the model's addresses. */
	if (mlxk_sim_park() != 0)
		return cli_fail(-ENODEV, "a worker must run under mlxk-sim");
	err = start_eal(scenario);
	if (err)
		return err;
	workload = scenario->workload;
	bus_laps = scenario->bus_laps ? scenario->bus_laps : COUNTED_LAPS;
	err = workload->open(scenario->settings);
	if (!err)
		err = measure_and_write(measure);
	mlxk_sim_resume();
	workload->close();
	rte_eal_cleanup();
	return err;
}

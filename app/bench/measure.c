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

static const struct workload *workload;

static const char *part_name(unsigned int part)
{
	return part == TOTAL ? "total" : workload->phases[part];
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

/* The first lap of a turn only wins the caches back from the other driver. */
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

			samples[phase][at] = ticks * ns_a_tick / LAP;
			samples[TOTAL][at] += samples[phase][at];
		}
	}
	return err;
}

static int measure_time(json_t *figures[SIDES])
{
	static double samples[SIDES][PHASES + 1][SAMPLES];
	int err = 0;

	for (unsigned int turn = 0; turn < TURNS; turn++)
		for (enum side side = 0; !err && side < SIDES; side++)
			err = take_turn(side, turn, samples[side]);
	for (enum side side = 0; !err && side < SIDES; side++) {
		for (unsigned int part = 0; part <= TOTAL; part++) {
			double median = sort_for_median(samples[side][part], SAMPLES);

			json_object_set_new(figures[side], part_name(part),
					    json_pack("{sf sf}", "lowest_ns",
						      samples[side][part][0], "median_ns", median));
		}
	}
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
	for (unsigned int phase = 0; phase < PHASES; phase++) {
		counts[phase] = instructions_inside(dump, part_name(phase));
		counts[TOTAL] += counts[phase];
	}
	fclose(dump);
	for (unsigned int part = 0; part <= TOTAL; part++) {
		if (counts[part] == 0)
			return cli_fail(-EIO, "callgrind saw no measured_%s", part_name(part));
		json_object_set_new(figures, part_name(part),
				    json_pack("{sf}", "instructions",
					      (double)counts[part] / (COUNTED_LAPS * LAP)));
	}
	return 0;
}

static int measure_instructions(json_t *figures[SIDES])
{
	int err = 0;

	CALLGRIND_START_INSTRUMENTATION;
	for (enum side side = 0; !err && side < SIDES; side++) {
		mlxk_sim_seed(0);
		CALLGRIND_ZERO_STATS;
		err = run_laps(side, COUNTED_LAPS);
		CALLGRIND_DUMP_STATS;
		if (!err)
			err = read_dump(side + 1, figures[side]);
	}
	CALLGRIND_STOP_INSTRUMENTATION;
	return err;
}

static int warm_up_and_verify(void)
{
	int err = 0;

	for (enum side side = 0; !err && side < SIDES; side++) {
		mlxk_sim_seed(0);
		err = run_laps(side, WARM_UP_LAPS);
		if (!err)
			err = workload->verify(side);
	}
	return err;
}

static int measure_and_write(enum measure measure)
{
	json_t *figures[SIDES] = { json_object(), json_object() }, *result = json_object();
	int err = warm_up_and_verify();

	if (!err)
		err = measure == MEASURE_TIME ? measure_time(figures) :
						measure_instructions(figures);
	if (!err)
		err = warm_up_and_verify();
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
	const char *words[] = { "mlxk-bench",	  "--no-huge", "-m256",	      "--no-shconf",
				"--no-telemetry", lcores,      devices[OURS], devices[STOCK] };

	snprintf(lcores, sizeof(lcores), "--lcores=0@%d", sched_getcpu());
	for (enum side side = 0; side < SIDES; side++) {
		const char *arguments = scenario->device_arguments[side];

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
	err = workload->open(scenario->settings);
	if (!err)
		err = measure_and_write(measure);
	mlxk_sim_resume();
	workload->close();
	rte_eal_cleanup();
	return err;
}

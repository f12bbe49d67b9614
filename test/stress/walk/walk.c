/* SPDX-License-Identifier: BSD-3-Clause */
/* Chooses the steps, and reports. doc/developing.md has the variables. */

#include "test/stress/walk/walk.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_STEPS 20000
#define LOG_LONGEST_CYCLE 13
#define STEPS_AFTER_DEATH 16
#define HISTORY_BYTES 4000

enum needs {
	NOTHING,
	ADAPTER,
	TRAFFIC /* A started port on a live adapter. */
};

#define STEP(action, weight, needs)                   \
	{                                             \
#action, walk_##action, weight, needs \
	}

static const struct step {
	const char *name;
	void (*take)(void);
	unsigned int weight;
	enum needs needs;
} steps[] = {
	STEP(arrive, 400, TRAFFIC),	 STEP(arrive_damaged, 10, TRAFFIC),
	STEP(poll, 600, TRAFFIC),	 STEP(starve, 20, TRAFFIC),
	STEP(send, 500, TRAFFIC),	 STEP(fail_send, 30, TRAFFIC),
	STEP(clean_up, 40, TRAFFIC),	 STEP(wire, 40, ADAPTER),
	STEP(free_held, 10, NOTHING),	 STEP(configure, 20, NOTHING),
	STEP(set_up_rx, 20, NOTHING),	 STEP(set_up_tx, 20, NOTHING),
	STEP(start, 20, NOTHING),	 STEP(stop, 30, NOTHING),
	STEP(toggle_rx, 60, NOTHING),	 STEP(toggle_tx, 60, NOTHING),
	STEP(set_mtu, 30, NOTHING),	 STEP(set_link, 20, ADAPTER),
	STEP(reset_stats, 10, ADAPTER),	 STEP(change_address, 80, NOTHING),
	STEP(change_mode, 60, NOTHING),	 STEP(change_vlans, 80, NOTHING),
	STEP(change_rss, 60, NOTHING),	 STEP(create_flow, 120, NOTHING),
	STEP(destroy_flow, 80, NOTHING), STEP(query_flow, 40, ADAPTER),
	STEP(use_class, 100, ADAPTER),	 STEP(stall, 20, ADAPTER),
	STEP(pull_cable, 20, ADAPTER),	 STEP(kill_adapter, 1, ADAPTER),
	STEP(set_rate, 10, ADAPTER),	 STEP(set_threshold, 20, NOTHING),
};

struct walk walk;
uint64_t walk_counts[WALK_COUNTS];

static uint64_t cycle_seed;
static unsigned int cycle_step;
static bool finished;

static bool is_possible(const struct step *step)
{
	return step->needs == NOTHING || (!walk.dead && (step->needs == ADAPTER || walk.started));
}

static const struct step *choose(void)
{
	static const struct step mend = STEP(mend, 0, NOTHING);
	const struct step *chosen = NULL;
	unsigned int total = 0;

	if (!walk.started && !ONE_IN(4))
		return &mend;
	for (const struct step *step = steps; step < steps + RTE_DIM(steps); step++) {
		if (!is_possible(step))
			continue;
		total += step->weight;
		if (PICK(1, total) <= step->weight)
			chosen = step;
	}
	return chosen;
}

static void take(const struct step *step)
{
	cycle_step++;
	walk_counts[WALK_STEPS]++;
	NOTE("step %u: %s", cycle_step, step->name);
	step->take();
	walk.hides_objects |= walk.has_rates && walk.struck;
	walk_collect();
	assert_int_equal(test_adapter_counter(&walk.port, "violations"), 0);
}

static void run_cycle(uint64_t seed)
{
	static const struct step probe = STEP(probe, 0, NOTHING), end = STEP(remove, 0, NOTHING);
	unsigned int length;

	walk = (struct walk){ .random = seed };
	cycle_seed = seed;
	cycle_step = 0;
	assert_int_equal(mlxk_sim_seed(seed), 0);
	length = 50 + walk_amount(LOG_LONGEST_CYCLE);
	take(&probe);
	while (cycle_step < length) {
		take(choose());
		if (walk.dead)
			length = RTE_MIN(length, cycle_step + STEPS_AFTER_DEATH);
		else
			walk_check_stats();
	}
	take(&end);
	walk_counts[WALK_CYCLES]++;
	test_log_begin();
}

static uint64_t setting(const char *name, uint64_t preset)
{
	const char *text = getenv(name);
	uint64_t value;
	char *end;

	if (!text)
		return preset;
	errno = 0;
	value = strtoull(text, &end, 10);
	if (*text < '0' || *text > '9' || *end || errno)
		fail_msg("%s is '%s'; give a whole number", name, text);
	return value;
}

static uint64_t seconds_of(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec;
}

static void report(uint64_t first_seed)
{
	static const char *const texts[] = {
#define COUNT(name, text) text,
#include "test/stress/walk/counts.def"
#undef COUNT
	};

	print_message("# seeds %" PRIu64 " to %" PRIu64 ", in %" PRIu64 " s of CPU time\n",
		      first_seed, cycle_seed, seconds_of(CLOCK_PROCESS_CPUTIME_ID));
	for (int i = 0; i < WALK_COUNTS; i++)
		print_message("# %12" PRIu64 " %s\n", walk_counts[i], texts[i]);
	walk_memory_report();
	/* A full-length walk must reach each of these outcomes, or it tests too little. */
	for (int i = 0; walk_counts[WALK_STEPS] >= DEFAULT_STEPS && i < WALK_OPERATIONS; i++)
		if (!walk_counts[i])
			fail_msg("there were no %s", texts[i]);
}

TEST(every_frame_is_accounted_for_and_no_memory_leaks)
{
	const uint64_t first_seed = setting("MLXK_TEST_SEED", 1);
	const uint64_t seconds = setting("MLXK_WALK_SECONDS", 0);
	const uint64_t most = setting("MLXK_WALK_STEPS", seconds ? UINT64_MAX : DEFAULT_STEPS);
	const uint64_t began = seconds_of(CLOCK_MONOTONIC);
	const bool shows_progress = isatty(STDERR_FILENO);
	uint64_t seed = first_seed, spent = 0;

	test_needs_model();
	assert_int_equal(mlxk_sim_park(), 0);
	assert_int_equal(mlxk_sim_route(0, MLXK_SIM_COLLECT), 0);
	test_log_begin();
	walk_pools_create();
	walk_classes_discover();
	walk_memory_note();
	do {
		run_cycle(seed++);
		walk_memory_check(walk.dead || walk.hides_objects);
		if (spent == seconds_of(CLOCK_MONOTONIC) - began)
			continue;
		spent = seconds_of(CLOCK_MONOTONIC) - began;
		if (shows_progress)
			fprintf(stderr,
				"\r%" PRIu64 " s, %" PRIu64 " steps, %" PRIu64
				" faults, seed %" PRIu64,
				spent, walk_counts[WALK_STEPS], walk_counts[WALK_FAULTS],
				cycle_seed);
	} while (walk_counts[WALK_STEPS] < most && (!seconds || spent < seconds));
	if (shows_progress)
		fputc('\n', stderr);
	finished = true;
	report(first_seed);
}

/* cmocka calls it after a failure too, and after a crash. */
static int explain(void **state __rte_unused)
{
	const char *history = test_log_end();
	size_t length = strlen(history);
	/* Show the whole history if the first cycle failed, as it does when a seed is replayed. */
	size_t shown = walk_counts[WALK_CYCLES] ? RTE_MIN(length, (size_t)HISTORY_BYTES) : length;

	if (finished || !cycle_step)
		return 0;
	fprintf(stderr, "\n...%s", history + length - shown);
	fprintf(stderr,
		"The walk failed at step %u of seed %" PRIu64
		". To repeat that cycle on bf2, or with --model:\n"
		"    buildtools/walk --minutes 0 --seed %" PRIu64 "\n",
		cycle_step, cycle_seed, cycle_seed);
	return 0;
}

MLXK_TEST_SUITE(walk, cmocka_unit_test_teardown(every_frame_is_accounted_for_and_no_memory_leaks,
						explain))

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a benchmark is. A scenario is a row of a table, and names the workload that runs it. A
 * workload drives one class of device on both drivers; the timing, counting and reporting are
 * shared. To add a row, see scenarios.c. To add a class, write a struct workload.
 */
#ifndef MLXK_BENCH_H
#define MLXK_BENCH_H

#include <errno.h>
#include <stdbool.h>
#include <string.h>

#include <jansson.h>
#include <rte_atomic.h>
#include <rte_cycles.h>

#include "app/common/cli.h"

#define PHASES 2
#define LAP 1024 /* operations per pass; also the rings' size, so a lap includes every refill */

/* A side's number is also that of its port on the software adapter. */
enum side {
	OURS,
	STOCK,
	SIDES,
};

/* A device that our driver declines goes to the stock one, which must not be measured as ours. */
static inline int bench_check_driver(enum side side, const char *driver)
{
	if (side != OURS || strstr(driver, "mlxk"))
		return 0;
	return cli_fail(-ENODEV, "the mlxk driver left its device to %s; see mlxk-info", driver);
}

extern const char *const side_names[SIDES];
extern const char *const side_addresses[SIDES];

struct stopwatch {
	uint64_t ticks;
	uint64_t calls;
	uint64_t started;
};

/* rte_rdtsc_precise() would drain the store buffer, which a running pipeline never waits for. */
static __rte_always_inline uint64_t fenced_ticks(void)
{
	uint64_t now;

	rte_rmb();
	now = rte_rdtsc();
	rte_rmb();
	return now;
}

/* The fence here keeps the adapter's last stores out of the driver's time. */
static __rte_always_inline void stopwatch_start(struct stopwatch *watch)
{
	rte_mb();
	watch->started = fenced_ticks();
}

static __rte_always_inline void stopwatch_stop(struct stopwatch *watch)
{
	watch->ticks += fenced_ticks() - watch->started;
	watch->calls++;
}

/* Each function reports its own failure. The adapter is parked, and the workload steps it. */
struct workload {
	const char *unit;
	unsigned int lap_length; /* in operations; 0: LAP */
	/*
	 * The two halves of the work. Phase P is a function measured_P, never inlined, that holds
	 * the driver's call and nothing else: callgrind counts what runs inside it. The
	 * second may be null.
	 */
	const char *phases[PHASES];
	bool time_only; /* it does not repeat exactly, so nothing is counted */
	bool counts_bus; /* the adapter counts all accesses of its kind of queue */
	bool needs_sw_steering;
	bool needs_switch; /* with one VF on each side */
	int (*open)(const void *settings);
	/* Does a lap of operations, with each measured call on its phase's stopwatch. */
	int (*lap)(enum side side, struct stopwatch watches[PHASES]);
	/* Does a lap and checks every result. */
	int (*verify)(enum side side);
	/* Only if the model runs inside the measured calls: counts without it. Nothing is timed. */
	int (*count)(enum side side, json_t *figures);
	/* Names what ran: an object of strings and numbers, for the report. */
	json_t *(*describe)(enum side side);
	void (*close)(void);
};

struct scenario {
	const char *name;
	const char *description;
	const struct workload *workload;
	const void *settings;
	const char *model; /* an option for mlxk-sim; null for its default adapter */
	const char *device_arguments[SIDES]; /* null for the driver's defaults */
	/* The most that the ratios of the totals should be; 0 for no target. */
	double instruction_target;
	double time_target;
	unsigned int bus_laps; /* where the usual few would miss accesses that are rare */
	double own_target; /* for the instructions outside rdma-core, in each phase */
};

extern const struct scenario scenarios[]; /* ends in a row of zeros */

enum measure {
	MEASURE_TIME,
	MEASURE_INSTRUCTIONS,
	MEASURE_BUS,
	MEASURES,
};

extern const char *const measure_names[MEASURES];

/* A bus counter: its JSON field in the report, and its name for mlxk_sim_counter(). */
#define BUS_COUNTERS 5
extern const struct bus_counter {
	const char *field;
	const char *name;
} bus_counters[BUS_COUNTERS];

/* The files through which a worker process answers, in the folder where it runs. */
#define RESULT_FILE "result.json"
#define CALLGRIND_FILE "callgrind.out"

/* The worker: starts EAL, takes one measure of one scenario, and writes RESULT_FILE. */
int measure_run(const struct scenario *scenario, enum measure measure);

/* Runs a worker under mlxk-sim, and callgrind if need be. Returns its result, or null. */
json_t *launch_worker(const struct scenario *scenario, enum measure measure);

/* A report starts with the machine, and gains one entry for each scenario. */
json_t *report_create(void);
void report_print_heading(const json_t *report);

/* Joins the workers' results, of which some may be null, and adds the ratios. */
const json_t *report_add(json_t *report, const struct scenario *scenario,
			 json_t *results[MEASURES]);
void report_print_entry(const struct scenario *scenario, const json_t *entry);
/* One line for each entry, beside its targets. */
void report_print_summary(const json_t *report);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The workload with the adapter's thread on another CPU, so that completions, descriptors and
 * doorbells pass between two caches. The adapter is slower than either driver: a driver is called
 * only once a whole burst awaits it, and the waiting is not timed.
 */
#include <dirent.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include <mlxk/sim.h>

#include "app/bench/ethernet.h"
#include "app/common/cli.h"

#define IN_FLIGHT 512
#define PAUSE_US 5
#define MAX_PAUSES (60 * US_PER_S / PAUSE_US)

static uint64_t taken[SIDES], arrived[SIDES];

/* Reading the counter takes the adapter's lock, so it is read seldom. */
static int await_burst(enum side side)
{
	for (unsigned int pauses = 0; arrived[side] < taken[side] + FULL_BURST; pauses++) {
		if (pauses == MAX_PAUSES)
			return cli_fail(-EIO, "%s: frames were lost", side_names[side]);
		rte_delay_us_block(PAUSE_US);
		arrived[side] = ports_read_counter(side, "rx_frames");
	}
	return 0;
}

static int circulate(enum side side, struct stopwatch watches[PHASES], bool checked)
{
	struct rte_mbuf *mbufs[2 * FULL_BURST];
	int err = 0;

	for (unsigned int done = 0; !err && done < LAP; done += FULL_BURST) {
		const struct frame *frames = &ethernet.frames[taken[side] % IN_FLIGHT];

		err = await_burst(side);
		if (!err)
			err = ports_receive(side, 0, mbufs, &watches[0]);
		for (unsigned int i = 0; !err && checked && i < FULL_BURST; i++)
			err = frame_check_mbuf(side, &frames[i], mbufs[i]);
		if (!err)
			err = ports_send(side, 0, mbufs, &watches[1]);
		taken[side] += FULL_BURST;
	}
	return err;
}

static int run_lap(enum side side, struct stopwatch watches[PHASES])
{
	return circulate(side, watches, false);
}

/* What is received was sent before, so this checks both. */
static int verify_lap(enum side side)
{
	return circulate(side, (struct stopwatch[PHASES]){ 0 }, true);
}

/* EAL has pinned this thread, but the parent still has every CPU that the run may use. */
static int move_other_threads_away(void)
{
	const struct dirent *task;
	cpu_set_t others;
	DIR *tasks;

	CPU_ZERO(&others);
	sched_getaffinity(getppid(), sizeof(others), &others);
	CPU_CLR(sched_getcpu(), &others);
	tasks = CPU_COUNT(&others) ? opendir("/proc/self/task") : NULL;
	if (!tasks)
		return cli_fail(-ENOTSUP, "this scenario needs two CPUs");
	while ((task = readdir(tasks))) {
		pid_t thread = (pid_t)strtol(task->d_name, NULL, 10);

		if (thread > 0 && thread != gettid())
			sched_setaffinity(thread, sizeof(others), &others);
	}
	closedir(tasks);
	return 0;
}

static int open_threaded(const void *given)
{
	int err = ports_open(given);

	if (err)
		return err;
	for (enum side side = 0; side < SIDES; side++)
		for (unsigned int i = 0; i < IN_FLIGHT; i++)
			mlxk_sim_inject(side, ethernet.frames[i].bytes, ethernet.frames[i].length);
	mlxk_sim_resume();
	return move_other_threads_away();
}

const struct workload threaded_workload = {
	.unit = "packet",
	.phases = { "rx", "tx" },
	.time_only = true,
	.open = open_threaded,
	.lap = run_lap,
	.verify = verify_lap,
	.describe = ports_describe,
	.close = ports_close,
};

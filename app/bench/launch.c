/* SPDX-License-Identifier: BSD-3-Clause */
/* Starts this program again as a worker, and shows the worker's output only if it fails. */
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <mlxk/sim.h>

#include "app/bench/bench.h"
#include "app/common/cli.h"

#define LOG_FILE "log"
#define NOT_FOUND W_EXITCODE(127, 0) /* mlxk-sim found no such command */
#define MAX_PATH (PATH_MAX + 64)

static volatile sig_atomic_t worker, interruption;

static void pass_on(int number)
{
	interruption = number;
	if (worker > 0)
		kill(worker, number);
}

/* An interrupted run must still end its worker and remove its folder. */
static void handle_signals(void (*handler)(int))
{
	signal(SIGINT, handler);
	signal(SIGTERM, handler);
}

/* Installed, mlxk-sim is beside this program; in a build folder it is in ../sim. */
static const char *find_launcher(const char *self, char *path, size_t size)
{
	static const char *const places[] = { "", "/../sim" };

	for (unsigned int i = 0; i < RTE_DIM(places); i++) {
		snprintf(path, size, "%.*s%s/mlxk-sim", (int)(strrchr(self, '/') - self), self,
			 places[i]);
		if (access(path, X_OK) == 0)
			return path;
	}
	return "mlxk-sim";
}

/* Returns the wait status. The worker runs in `folder`, so no option has to quote that path. */
static int spawn_and_wait(const char **words, const char *folder)
{
	posix_spawn_file_actions_t actions;
	int status = 0, err;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addchdir_np(&actions, folder);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, LOG_FILE, O_WRONLY | O_CREAT,
					 0600);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	err = posix_spawnp(&pid, words[0], &actions, NULL, (char **)(uintptr_t)words, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (err)
		return cli_fail(-err, "cannot run %s: %s", words[0], strerror(err));
	worker = pid;
	if (interruption)
		kill(pid, interruption);
	err = waitpid(pid, &status, 0) < 0 ? -errno : 0;
	worker = 0;
	return err ? err : status;
}

static int run_worker(const struct scenario *scenario, enum measure measure, const char *folder)
{
	char self[PATH_MAX] = "", launcher[MAX_PATH], role[64], arguments[SIDES][256];
	const char *words[32];
	unsigned int count = 0;

	if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
		return cli_fail(-errno, "cannot find its own file: /proc must be mounted");
	if (!mlxk_sim_present()) {
		words[count++] = find_launcher(self, launcher, sizeof(launcher));
		if (scenario->model)
			words[count++] = scenario->model;
		/* With it, the adapter's thread would run and be measured even while it is parked.
		 */
		if (!scenario->workload->needs_sw_steering)
			words[count++] = "--set=sw_steering=none";
		for (enum side side = 0; side < SIDES; side++) {
			words[count++] = "--wire=loopback";
			if (scenario->workload->needs_switch)
				words[count++] = "--vf=none";
		}
		words[count++] = "--";
	}
	if (measure == MEASURE_INSTRUCTIONS) {
		words[count++] = "valgrind";
		words[count++] = "--quiet";
		words[count++] = "--tool=callgrind";
		words[count++] = "--instr-atstart=no";
		words[count++] = "--compress-strings=no";
		words[count++] = "--read-inline-info=no";
		words[count++] = "--vgdb=no";
		/* rdma-core spins until the adapter's thread has run, which could starve. */
		words[count++] = "--fair-sched=yes";
		words[count++] = "--callgrind-out-file=" CALLGRIND_FILE;
	}
	snprintf(role, sizeof(role), "--worker=%s", measure_names[measure]);
	words[count++] = self;
	words[count++] = role;
	for (enum side side = 0; side < SIDES; side++) {
		if (!scenario->device_arguments[side])
			continue;
		snprintf(arguments[side], sizeof(arguments[side]), "--%s=%s", side_names[side],
			 scenario->device_arguments[side]);
		words[count++] = arguments[side];
	}
	words[count++] = scenario->name;
	words[count] = NULL;
	setenv("MLXK_SKIP", side_addresses[STOCK], 1);
	unsetenv("MLXK_DRIVER_NAME");
	unsetenv("MALLOC_PERTURB_"); /* Meson sets it for tests, and libc then fills each block. */
	return spawn_and_wait(words, folder);
}

static void show_log(const char *folder)
{
	char path[MAX_PATH];
	FILE *log;

	snprintf(path, sizeof(path), "%s/" LOG_FILE, folder);
	log = fopen(path, "re");
	if (!log)
		return;
	for (int byte; (byte = getc(log)) != EOF;)
		putc(byte, stderr);
	fclose(log);
}

static int remove_entry(const char *path, const struct stat *status __rte_unused,
			int kind __rte_unused, struct FTW *place __rte_unused)
{
	return remove(path);
}

json_t *launch_worker(const struct scenario *scenario, enum measure measure)
{
	const char *temporary = getenv("TMPDIR");
	char folder[PATH_MAX], path[MAX_PATH];
	json_t *result = NULL;
	int status;

	snprintf(folder, sizeof(folder), "%s/mlxk-bench.XXXXXX",
		 temporary && *temporary ? temporary : P_tmpdir);
	if (!mkdtemp(folder)) {
		cli_progress_clear();
		cli_fail(0, "cannot make %s: %s; set TMPDIR", folder, strerror(errno));
		return NULL;
	}
	handle_signals(pass_on);
	snprintf(path, sizeof(path), "%s/" RESULT_FILE, folder);
	status = run_worker(scenario, measure, folder);
	cli_progress_clear();
	if (status == 0)
		result = json_load_file(path, 0, NULL);
	if (!result && !interruption) {
		show_log(folder);
		cli_fail(0, "%s: cannot measure %s%s", scenario->name, measure_names[measure],
			 status == NOT_FOUND ? "; install valgrind, or use --only=time" : "");
	}
	nftw(folder, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
	handle_signals(SIG_DFL);
	if (interruption)
		raise(interruption);
	return result;
}

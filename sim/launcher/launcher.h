/* SPDX-License-Identifier: BSD-3-Clause */
/* The parts of mlxk-sim. Each function prints the reason for its own failure. */
#ifndef SIM_LAUNCHER_LAUNCHER_H
#define SIM_LAUNCHER_LAUNCHER_H

#include <signal.h>

#include "sim/run/run.h"
#include "sim/wire/far_end.h"

/* The launcher's own exit statuses. The last two are a shell's. */
enum {
	SIM_EXIT_FAILURE = 1,
	SIM_EXIT_USAGE = 2,
	SIM_EXIT_VIOLATION = 70,
	SIM_EXIT_CANNOT_RUN = 126,
	SIM_EXIT_NOT_FOUND = 127,
};

struct sim_options {
	struct sim_run run;
	struct sim_far_end ends[SIM_MAX_PORTS];
	const char *trace;
	bool guest;
	const char *kernel; /* NULL: the latest. */
	unsigned int guest_timeout_s;
	char **command; /* NULL for --setup-guest. */
};

/* Fills in zeroed options. Exits after --help, --version or a mistake. */
void sim_options_parse(struct sim_options *options, int argc, char **argv);

/* Finds a file of mlxkit's own library folder. `found` has PATH_MAX bytes. It prints nothing. */
bool sim_find_private(const char *name, char *found);

/* Makes the command one that runs COMMAND in a guest. */
int sim_guest_prepare(struct sim_options *options);
/* Becomes the script that fetches QEMU and the kernels. */
_Noreturn void sim_guest_set_up(void);

/* Sets the variables through which COMMAND gets the adapter. */
int sim_environment_prepare(void);

/*
 * Applies --set rdma_core=0 and glue=foreign. `any_library` stands in for the foreign glue. Returns
 * 0, or -1 and errno.
 */
int sim_break_libraries(const char *any_library);

/* Blocks the signals that are meant for COMMAND, so that none kills the launcher before cleanup. */
void sim_signals_hold(void);

/* Runs COMMAND and serves the wires until it ends. Returns a status in the form of waitpid(). */
int sim_supervise(struct sim_options *options);

/* Kills the launcher with the signal that killed COMMAND. */
_Noreturn void sim_die_of(int signal_number);

#endif

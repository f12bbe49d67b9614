/* SPDX-License-Identifier: BSD-3-Clause */
/* The parts of mlxk-sim. Whatever fails in them has said why. */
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
	char **command;
};

/* Fills in zeroed options. Exits after --help, --version or a mistake. */
void sim_options_parse(struct sim_options *options, int argc, char **argv);

/* Sets the variables through which COMMAND gets the adapter. */
int sim_environment_prepare(void);

/* Its part for rdma_core and glue, which needs some shared library. Returns 0, or -1 and errno. */
int sim_stage_libraries(const char *any_library);

/* Holds the signals that are meant for COMMAND, so that none keeps the launcher from tidying up. */
void sim_signals_hold(void);

/* Runs COMMAND and serves the wires until it ends. Returns a status in the form of waitpid(). */
int sim_supervise(struct sim_options *options);

/* Ends the launcher the way that the signal ended COMMAND. */
_Noreturn void sim_die_of(int signal_number);

#endif

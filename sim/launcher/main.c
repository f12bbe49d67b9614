/* SPDX-License-Identifier: BSD-3-Clause */
/* mlxk-sim: makes the run folder, runs COMMAND on the software adapter, and tidies up. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/kernel/sysfs.h"
#include "sim/launcher/launcher.h"

#define LONGEST_TMPDIR 1024

static int make_folder(char *folder)
{
	const char *parent = getenv("TMPDIR");
	char resolved[PATH_MAX];

	/* Neither LD_PRELOAD nor DPDK's parser of /proc/mounts accepts these characters. */
	if (!parent || !*parent || strpbrk(parent, " \t\n:") || strlen(parent) > LONGEST_TMPDIR)
		parent = "/tmp";
	if (realpath(parent, resolved)) {
		snprintf(folder, PATH_MAX, "%.*s/mlxk-sim.XXXXXX", 2 * LONGEST_TMPDIR, resolved);
		if (mkdtemp(folder))
			return 0;
	}
	sim_say("cannot make a folder in %s: %s; point TMPDIR at one that you can write to", parent,
		strerror(errno));
	return -EIO;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status;
	(void)kind;
	(void)place;
	remove(path);
	return 0;
}

static int fill_folder(const struct sim_run *config)
{
	int err = sim_run_publish(config);

	if (!err)
		err = sim_sysfs_build();
	if (err)
		sim_say("cannot write to %s: %s; point TMPDIR at a folder with room",
			config->folder, strerror(-err));
	return err;
}

/* Creates the trace file, and saves its absolute path: processes may change directory. */
static int start_trace(const char *path)
{
	char *absolute = sim_run()->trace_path;
	int fd;

	if (sim_pcap_uses(path)) {
		sim_say("%s is a wire's capture; choose another path for --trace", path);
		return -EINVAL;
	}
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (fd < 0 || (path[0] != '/' && !realpath(path, absolute))) {
		sim_say("cannot write %s: %s; choose another path for --trace", path,
			strerror(errno));
		return -EIO;
	}
	if (path[0] == '/')
		snprintf(absolute, PATH_MAX, "%s", path);
	close(fd);
	return 0;
}

static int prepare(struct sim_options *options)
{
	int err = fill_folder(&options->run);

	if (!err && options->guest)
		err = sim_guest_prepare(options);
	for (unsigned int i = 0; !err && i < options->run.port_count; i++)
		err = sim_far_end_open(&options->ends[i], i);
	if (!err && !options->guest)
		err = sim_environment_prepare();
	return err || !options->trace ? err : start_trace(options->trace);
}

int main(int argc, char **argv)
{
	static struct sim_options options;
	int status = W_EXITCODE(SIM_EXIT_FAILURE, 0);
	bool lost_frames = false;

	sim_options_parse(&options, argc, argv);
	if (!options.command)
		sim_guest_set_up();
	sim_signals_hold();
	if (make_folder(options.run.folder))
		return SIM_EXIT_FAILURE;
	if (!prepare(&options))
		status = sim_supervise(&options);
	for (unsigned int i = 0; i < options.run.port_count; i++) {
		/*
		 * Most DPDK programs are stopped with SIGINT or SIGTERM, so those count as success.
		 */
		bool stopped = WIFSIGNALED(status) &&
			       (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGTERM);

		sim_far_end_close(&options.ends[i], !status || stopped);
		lost_frames |= options.ends[i].failed;
	}
	sim_faults_report();
	nftw(options.run.folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	if (sim_run() && sim_run()->violations)
		return SIM_EXIT_VIOLATION;
	if (WIFSIGNALED(status))
		sim_die_of(WTERMSIG(status));
	return !status && lost_frames ? SIM_EXIT_FAILURE : WEXITSTATUS(status);
}

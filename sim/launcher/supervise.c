/* SPDX-License-Identifier: BSD-3-Clause */
/* Starts COMMAND, passes signals on to it, and serves the wires while it runs. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/launcher/launcher.h"

/* A port does not signal that it has sent, so its ring is polled, with a backoff. */
#define SHORTEST_NAP_NS 50000L
#define LONGEST_NAP_NS 2000000L

static sigset_t held, held_before;

void sim_signals_hold(void)
{
	static const int meant_for_command[] = { SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1,
						 SIGUSR2, SIGALRM, SIGWINCH, SIGCHLD, SIGPIPE };

	sigemptyset(&held);
	for (size_t i = 0; i < sizeof(meant_for_command) / sizeof(meant_for_command[0]); i++)
		sigaddset(&held, meant_for_command[i]);
	sigprocmask(SIG_BLOCK, &held, &held_before);
	signal(SIGCHLD, SIG_DFL); /* If it were ignored, COMMAND's status would be lost. */
}

static _Noreturn void become_command(char **command, pid_t launcher)
{
	/* Without the launcher, COMMAND would poll its wires for ever. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != launcher)
		_exit(SIM_EXIT_FAILURE);
	sigprocmask(SIG_SETMASK, &held_before, NULL);
	execvp(command[0], command);
	sim_say("cannot run %s: %s; check its name and PATH", command[0], strerror(errno));
	_exit(errno == ENOENT ? SIM_EXIT_NOT_FOUND : SIM_EXIT_CANNOT_RUN);
}

static void pass_signals_on(int signals, pid_t child, bool child_is_new)
{
	struct signalfd_siginfo info;

	while (read(signals, &info, sizeof(info)) == sizeof(info)) {
		/* Ctrl-C and Ctrl-\ reach the whole process group, so COMMAND has them already. */
		bool from_terminal = !child_is_new && info.ssi_code == SI_KERNEL &&
				     getpgid(child) == getpgrp() &&
				     (info.ssi_signo == SIGINT || info.ssi_signo == SIGQUIT);

		if (info.ssi_signo != SIGCHLD && info.ssi_signo != SIGPIPE && !from_terminal)
			kill(child, (int)info.ssi_signo);
	}
}

/* Returns whether a signal has come. */
static bool nap(const struct sim_options *options, int signals, long nap_ns)
{
	struct pollfd fds[1 + SIM_MAX_PORTS] = { { .fd = signals, .events = POLLIN } };
	struct timespec timeout = { .tv_nsec = nap_ns };
	nfds_t count = 1;

	for (unsigned int i = 0; i < options->run.port_count; i++) {
		const struct sim_far_end *end = &options->ends[i];

		if (end->ops)
			fds[count++] = (struct pollfd){
				.fd = sim_far_end_can_read(end) ? end->wake_fd : -1,
				.events = POLLIN,
			};
	}
	return ppoll(fds, count, count > 1 || sim_port_is_switched(0) ? &timeout : NULL, NULL) >
		       0 &&
	       fds[0].revents;
}

static int serve(struct sim_options *options, int signals, pid_t child)
{
	long nap_ns = 0;
	int status;

	pass_signals_on(signals, child, true); /* Such as a Ctrl-C while a capture was checked. */
	while (waitpid(child, &status, WNOHANG) != child) {
		bool moved = false;

		/* Linux removes the rules of a process that dies, and then gets its frames. */
		for (unsigned int i = 0; i < options->run.port_count; i++)
			if (sim_port_is_switched(i))
				sim_port_forget_dead_owner(i);
		for (unsigned int i = 0; i < options->run.port_count; i++)
			moved |= sim_far_end_pump(&options->ends[i]);
		nap_ns = moved ? 0 : 2 * nap_ns + SHORTEST_NAP_NS;
		if (nap_ns > LONGEST_NAP_NS)
			nap_ns = LONGEST_NAP_NS;
		if (nap(options, signals, nap_ns))
			pass_signals_on(signals, child, false);
	}
	return status;
}

int sim_supervise(struct sim_options *options)
{
	int signals = signalfd(-1, &held, SFD_NONBLOCK | SFD_CLOEXEC);
	pid_t launcher = getpid();
	pid_t child = signals < 0 ? -1 : fork();
	int status = W_EXITCODE(SIM_EXIT_CANNOT_RUN, 0);

	if (!child)
		become_command(options->command, launcher);
	if (child < 0)
		sim_say("cannot start %s: %s", options->command[0], strerror(errno));
	else
		status = serve(options, signals, child);
	if (signals >= 0)
		close(signals);
	return status;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Usage: mlxk-sim-guest INIT KERNEL TIMEOUT COMMAND [ARGUMENT]... Only mlxk-sim runs it. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/guest/machine.h"
#include "sim/launcher/launcher.h"

#define FIRST_WORD 4

static int catch_signals(void)
{
	static const int passed_on[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
					 SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH };
	sigset_t caught, blocked;

	sigemptyset(&caught);
	for (size_t i = 0; i < sizeof(passed_on) / sizeof(passed_on[0]); i++)
		sigaddset(&caught, passed_on[i]);
	blocked = caught;
	sigaddset(&blocked, SIGPIPE);
	/* In the background, a terminal's input then ends where it would stop the whole guest. */
	sigaddset(&blocked, SIGTTIN);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	return signalfd(-1, &caught, SFD_CLOEXEC);
}

int main(int argc, char **argv)
{
	struct sim_machine machine = { 0 };
	int signals, status, fd;

	if (argc <= FIRST_WORD || !sim_run()) {
		sim_say("this program is a part of mlxk-sim --guest");
		return SIM_EXIT_USAGE;
	}
	/* No socket may take the place of a closed standard descriptor. */
	while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
		continue;
	close(fd);
	signals = catch_signals();
	machine.init = argv[1];
	machine.kernel = argv[2];
	machine.timeout_s = strtoul(argv[3], NULL, 10);
	machine.command = argv + FIRST_WORD;
	if (sim_initrd_make(&machine))
		return SIM_EXIT_FAILURE;
	status = sim_relay(&machine, signals);
	if (WIFSIGNALED(status))
		sim_die_of(WTERMSIG(status));
	_exit(WEXITSTATUS(status));
}

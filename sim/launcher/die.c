/* SPDX-License-Identifier: BSD-3-Clause */
/* Ends a process as its child has ended. */
#include <stdlib.h>
#include <sys/resource.h>

#include "sim/launcher/launcher.h"

void sim_die_of(int signal_number)
{
	struct rlimit no_core = { 0, 0 };
	sigset_t only;

	setrlimit(RLIMIT_CORE, &no_core); /* Our core file would overwrite COMMAND's. */
	signal(signal_number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, signal_number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(signal_number);
	exit(128 + signal_number);
}

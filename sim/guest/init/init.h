/* SPDX-License-Identifier: BSD-3-Clause */
/* The guest's first process. It is linked statically, since it runs before any file is mounted. */
#ifndef SIM_GUEST_INIT_INIT_H
#define SIM_GUEST_INIT_INIT_H

#include "sim/guest/channel.h"

/* Ends init, and with it the kernel. The reason goes to the kernel's log. */
_Noreturn void sim_init_fail(const char *what);

static inline void sim_init_check(bool failed, const char *what)
{
	if (failed)
		sim_init_fail(what);
}

/* Returns whether all of the text was taken. */
bool sim_init_write(const char *text, const char *path_format, ...)
	__attribute__((format(printf, 2, 3)));

/* system.c. The first ends in the host's root folder. */
void sim_system_start(const struct sim_job *job);
/* Gives each new interface its name and settings, as udev would. */
void sim_system_adopt_interfaces(const struct sim_job *job);
/* Waits until the interfaces that are up have heard of their link. */
void sim_system_settle(const struct sim_job *job);
/* Unloads the card, and returns the kernel's taint flags. */
int sim_system_stop(const struct sim_job *job);

#endif

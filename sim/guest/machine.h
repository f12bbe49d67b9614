/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * mlxk-sim-guest, which mlxk-sim --guest runs in COMMAND's place. It is the card, starts QEMU, and
 * ends as COMMAND does in the guest. Each function prints the reason for its own failure.
 */
#ifndef SIM_GUEST_MACHINE_H
#define SIM_GUEST_MACHINE_H

#include "sim/run/run.h"

#define SIM_QEMU "qemu-system-x86_64"
#define SIM_GUEST_MEMORY_MB 2048

struct sim_machine {
	const char *init; /* The program */
	const char *kernel; /* The folder that buildtools/setup-guest made */
	unsigned int timeout_s;
	char **command;
	int initrd_fd;
	int log_fd; /* The kernel's console */
	int channel_fd;
	pid_t qemu;
};

static inline uint64_t sim_machine_memory_mb(void)
{
	return SIM_GUEST_MEMORY_MB + (uint64_t)sim_run()->hugepage_mb;
}

int sim_initrd_make(struct sim_machine *machine);
int sim_qemu_start(struct sim_machine *machine);

/* Passes input, output and signals until the guest ends. Returns a status as waitpid() does. */
int sim_relay(struct sim_machine *machine, int signals);

#endif

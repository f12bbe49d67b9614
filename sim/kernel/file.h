/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The open files that the modelled kernel implements. Each is a real file (a memfd, a pipe, a
 * socket), so poll, read and mmap need no hook. It is identified by its inode, not by a
 * descriptor's number, and released when the process that made it closes its last descriptor.
 */
#ifndef SIM_KERNEL_FILE_H
#define SIM_KERNEL_FILE_H

#include <sys/queue.h>
#include <sys/types.h>

#include "sim/device/adapter.h"

struct sim_file;

/* The function's address also identifies the type of file. */
typedef void sim_file_release_fn(struct sim_file *file);

/* The first member of each file type's own structure. */
struct sim_file {
	LIST_ENTRY(sim_file) link;
	dev_t device;
	ino_t inode;
	pid_t maker;
	sim_file_release_fn *release;
};

void sim_file_add(struct sim_file *file, int fd, sim_file_release_fn *release);

/* The file of that kind behind a descriptor, or NULL. Both keep errno. */
void *sim_file_find(int fd, sim_file_release_fn *kind);
void *sim_file_find_inode(dev_t device, ino_t inode, sim_file_release_fn *kind);

/* To be called before any descriptor is closed. */
void sim_file_closing(int fd);

/*
 * A sim_event_fn that closes a pipe's write end, and sets it to -1. That wakes whoever sleeps on
 * the file, as Linux does when the adapter is removed.
 */
void sim_file_hang_up(void *write_fd, const uint8_t eqe[SIM_EQE_BYTES]);

#endif

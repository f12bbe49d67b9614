/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The modelled kernel's entry points, which the libc hooks call from any thread. Functions return a
 * result or -errno. Some return SIM_NOT_OURS for a call that does not concern the adapter, and the
 * real kernel then gets it.
 */
#ifndef SIM_KERNEL_KERNEL_H
#define SIM_KERNEL_KERNEL_H

#include <limits.h>
#include <net/if.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define SIM_NOT_OURS INT_MIN

/* Returns `path`, or its stand-in within the run folder, written to PATH_MAX bytes at `buffer`. */
const char *sim_sysfs_redirect(const char *path, char *buffer);
/* The reverse of sim_sysfs_redirect(), for the result of realpath(). */
void sim_sysfs_conceal(char *path);

/* To be called before any file is mapped. Fails if it needs a hugepage and none is left. */
int sim_hugepage_take(int fd, size_t length, off_t offset);

int sim_uverbs_open(const char *path, int flags);
int sim_uverbs_ioctl(int fd, void *request);
/* Makes a command file look like the character device that it stands for. */
void sim_uverbs_disguise(struct stat *status);
/* The same for the file that stands for its node. UCX passes over any but a character device. */
void sim_uverbs_disguise_node(const char *path, struct stat *status);
/*
 * If `offset` is a command file's clock page, returns a descriptor to map instead and then close.
 */
int sim_uverbs_open_clock(int fd, off_t *offset);

int sim_netdev_ioctl(unsigned long request, void *argument);
/* An interface's number, or SIM_NOT_OURS. */
int sim_netdev_by_name(const char *name);
int sim_netdev_by_index(unsigned int ifindex);

/* To be called once the real kernel has made, or bound, a NETLINK_ROUTE socket. */
void sim_netlink_adopt(int fd, int protocol_asked_for);
void sim_netlink_bound(int fd, unsigned int groups);
ssize_t sim_netlink_send(int fd, const struct msghdr *message);
ssize_t sim_netlink_receive(int fd, struct msghdr *message, int flags);

#endif

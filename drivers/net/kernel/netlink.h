/* SPDX-License-Identifier: BSD-3-Clause */
/* What only the kernel's routing netlink can tell or do. `index` is an interface's. */
#ifndef MLXK_NET_KERNEL_NETLINK_H
#define MLXK_NET_KERNEL_NETLINK_H

#include <errno.h>
#include <stdbool.h>

#include <rte_ether.h>

struct mnl_socket;

/* Whether a call failed for a passing want, not because a sandbox forbids netlink. */
static inline bool mlxk_netlink_is_shortage(int err)
{
	return err == -EMFILE || err == -ENFILE || err == -ENOMEM || err == -ENOBUFS;
}

/* Leaves a limit that the kernel does not tell as it was. */
int mlxk_netlink_get_mtu_limits(unsigned int index, uint16_t *min, uint16_t *max);

/* Changes the interface's list of further addresses. Adding one that it has is -EEXIST. */
int mlxk_netlink_change_address(unsigned int index, const struct rte_ether_addr *address, bool add);

/* Opens a socket that hears of every change to an interface, and never blocks. */
int mlxk_netlink_listen(struct mnl_socket **socket);

/* Empties that socket. True if the interface may have changed. */
bool mlxk_netlink_take_news(struct mnl_socket *socket, unsigned int index);

#endif

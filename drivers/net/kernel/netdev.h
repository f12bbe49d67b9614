/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel keeps its network interface, and with it the port's address, MTU and link. */
#ifndef MLXK_NET_KERNEL_NETDEV_H
#define MLXK_NET_KERNEL_NETDEV_H

#include <errno.h>
#include <net/if.h>
#include <stdbool.h>

#include <rte_ether.h>

/* Whether a switch before the port drops what the interface has not asked for. */
enum mlxk_netdev_filter {
	MLXK_NETDEV_LEFT_ALONE, /* With vf_nl_en=0 the interface is prepared from outside. */
	MLXK_NETDEV_VIRTUAL, /* It does. */
	MLXK_NETDEV_PHYSICAL, /* It may, if the port is shared with other functions. */
};

struct mlxk_netdev {
	unsigned int index; /* The name may change under us. */
	const char *subject; /* For messages. */
	enum mlxk_netdev_filter filter;
	bool warned;
	unsigned int raised_flags;
	unsigned int added_count;
	/* These two are in the primary's own memory. */
	struct rte_ether_addr *added;
	union mlxk_ethtool_settings *found_settings;
};

/*
 * Opens the socket for the calls below, under the PCI driver's lock. The process keeps it, so that
 * they work while it is out of descriptors.
 */
int mlxk_netdev_prepare(void);

int mlxk_netdev_get_address(const struct mlxk_netdev *netdev, struct rte_ether_addr *address);
int mlxk_netdev_get_mtu(const struct mlxk_netdev *netdev, uint16_t *mtu);
int mlxk_netdev_set_mtu(const struct mlxk_netdev *netdev, uint16_t mtu);
int mlxk_netdev_get_flags(const struct mlxk_netdev *netdev, unsigned int *flags);

/* `command` is one of the structures of <linux/ethtool.h>. */
int mlxk_netdev_ethtool(const struct mlxk_netdev *netdev, void *command);

/* It needs CAP_NET_ADMIN only if it changes something. */
int mlxk_netdev_set_flag(const struct mlxk_netdev *netdev, unsigned int flag, bool on);

/* What to add to the message about a change that failed. */
static inline const char *mlxk_netdev_cure(int err)
{
	return err == -EPERM ? "; that takes CAP_NET_ADMIN" : "";
}

/*
 * admit.c. These need CAP_NET_ADMIN only to change something. They log a failure, which changes
 * nothing. On a physical function it is only a warning: most have no switch before them.
 */

/* Takes the port's whole list, unicast and multicast. Zero addresses and repeats may be in it. */
int mlxk_netdev_filter_addresses(struct mlxk_netdev *netdev, const struct rte_ether_addr *addresses,
				 unsigned int count);

/* On an untrusted VF it succeeds, to no effect. A failure may leave one of the two changed. */
int mlxk_netdev_filter_modes(struct mlxk_netdev *netdev, bool promiscuous, bool all_multicast);

/* Takes back all that those two have asked for. */
void mlxk_netdev_withdraw(struct mlxk_netdev *netdev);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel keeps its network interface, and with it the port's address, MTU and link. */
#ifndef MLXK_NET_NETDEV_H
#define MLXK_NET_NETDEV_H

#include <errno.h>
#include <net/if.h>
#include <stdbool.h>

#include <rte_ether.h>

struct mlxk_netdev {
	unsigned int index; /* The name may change under us. */
	const char *subject; /* For messages. */
	/* The adapter's switch drops what the interface has not asked for: a VF, with vf_nl_en. */
	bool filtered;
	unsigned int raised_flags;
	unsigned int added_count;
	struct rte_ether_addr *added; /* In the primary's own memory. */
};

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
 * admit.c. These do nothing unless the interface is `filtered`, and need CAP_NET_ADMIN only to
 * change something. They log a failure, which changes nothing.
 */

/* Takes the port's whole list, unicast and multicast. Zero addresses and repeats may be in it. */
int mlxk_netdev_admit_addresses(struct mlxk_netdev *netdev, const struct rte_ether_addr *addresses,
				unsigned int count);

/* `flag` is IFF_PROMISC or IFF_ALLMULTI. On an untrusted VF it succeeds, to no effect. */
int mlxk_netdev_admit_all(struct mlxk_netdev *netdev, unsigned int flag, bool on);

/* Takes back all that those two have asked for. */
void mlxk_netdev_withdraw(struct mlxk_netdev *netdev);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel keeps its network interface, and with it the port's address, MTU and link. */
#ifndef MLXK_NET_NETDEV_H
#define MLXK_NET_NETDEV_H

#include <net/if.h>
#include <stdbool.h>

#include <rte_ether.h>

struct mlxk_netdev {
	unsigned int index; /* The name may change under us. */
};

struct mlxk_netdev_link {
	bool up;
	bool full_duplex;
	bool autonegotiated;
	uint32_t mbps; /* 0: unknown. */
};

int mlxk_netdev_find(const char *verbs_name, struct mlxk_netdev *netdev);
int mlxk_netdev_get_address(const struct mlxk_netdev *netdev, struct rte_ether_addr *address);
int mlxk_netdev_get_mtu(const struct mlxk_netdev *netdev, uint16_t *mtu);
int mlxk_netdev_set_mtu(const struct mlxk_netdev *netdev, uint16_t mtu);
int mlxk_netdev_get_link(const struct mlxk_netdev *netdev, struct mlxk_netdev_link *link);

/* It needs CAP_NET_ADMIN only if it changes something. */
int mlxk_netdev_set_flag(const struct mlxk_netdev *netdev, unsigned int flag, bool on);

#endif

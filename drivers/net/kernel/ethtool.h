/* SPDX-License-Identifier: BSD-3-Clause */
/* What ethtool's ioctl tells of the interface: its link, pause, module and counters. */
#ifndef MLXK_NET_KERNEL_ETHTOOL_H
#define MLXK_NET_KERNEL_ETHTOOL_H

#include "drivers/net/kernel/netdev.h"

struct mlxk_ethtool_link {
	bool full_duplex;
	bool autonegotiated;
	uint32_t mbps; /* 0: unknown. */
	uint32_t speeds; /* Those that it can have, as RTE_ETH_LINK_SPEED_ bits. */
};

int mlxk_ethtool_get_link(const struct mlxk_netdev *netdev, struct mlxk_ethtool_link *link);

/* Takes ethdev's link_speeds, of speeds that the link can have. It changes only what differs. */
int mlxk_ethtool_set_speeds(struct mlxk_netdev *netdev, uint32_t link_speeds);

/* Puts back the settings from before the first change, if there was one. */
int mlxk_ethtool_restore_speeds(struct mlxk_netdev *netdev);

typedef void mlxk_ethtool_visitor(const char *name, uint64_t value, void *context);

/* Shows `visit` each counter. Their number and order change with the kernel's own queues. */
int mlxk_ethtool_read_counters(const struct mlxk_netdev *netdev, mlxk_ethtool_visitor *visit,
			       void *context);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* Which ports a probe asks for, and the names and ids that the stock PMD gives them. */
#ifndef MLXK_NET_REPRESENTOR_H
#define MLXK_NET_REPRESENTOR_H

#include "drivers/net/port.h"

struct mlxk_port_plan {
	char name[RTE_ETH_NAME_MAX_LEN];
	unsigned int interface;
	struct mlxk_glue_vport vport;
	struct mlxk_dev_represented function;
	uint16_t representor_id;
};

/* The function's own port comes first. Representors follow in the order of their numbers. */
struct mlxk_port_plans {
	struct mlxk_dev_ethernet own;
	unsigned int count;
	struct mlxk_port_plan list[RTE_MAX_ETHPORTS];
};

/* Fills the list from `own`. It also has the ports that exist already. */
int mlxk_plan_ports(const struct mlxk_adapter *adapter, const struct mlxk_net_args *args,
		    struct mlxk_port_plans *plans);

int mlxk_representor_info(struct rte_eth_dev *eth, struct rte_eth_representor_info *info);

/* A VF's representor also gives the address to the VF. */
int mlxk_port_set_address(struct rte_eth_dev *eth, struct rte_ether_addr *address);

#endif

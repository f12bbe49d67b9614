/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Which received frames the port takes from the kernel, and which queue gets each. A queue gets
 * nothing until a rule leads to it, so even the port's own address is a rule.
 *
 * This is the only header of flow/ for the rest of the driver. Inside, calls go down:
 *
 *   steering.c           ethdev's calls
 *   flow.c, filters.c    rte_flow's calls and the filters, which both make rules
 *   indirect.c, age.c    indirect actions, and the alarm that ages rules
 *   items.c, actions.c   the parser, with edits.c and rewrite.c for what changes a frame
 *   eswitch.c            a port's own entries in the FDB and on a bond
 *   call.c               the lock
 *   domain.c, table.c    rules become entries in tables
 *   backend/             entries go onto the adapter
 *   counters.c           counters and their bulks
 *   resources.c, match.c RSS contexts, edits and deferred destroy; matches
 *   hash.c, slab.c       finding and allocating
 *
 * Settings and flow rules outlive a stop. Only their entries, TIRs and RQTs go.
 */
#ifndef MLXK_NET_FLOW_STEERING_H
#define MLXK_NET_FLOW_STEERING_H

#include "drivers/net/port.h"

#define MLXK_MAX_MAC_ADDRS 128

int mlxk_steering_create(struct mlxk_port *port);
void mlxk_steering_destroy(struct mlxk_port *port);
void mlxk_steering_describe(const struct mlxk_port *port, struct rte_eth_dev_info *info);
int mlxk_steering_configure(struct mlxk_port *port);

/*
 * The queues exist from before start until after stop. Some firmware keeps a port's own multicast
 * from it only if the TIRs are made after the SQs (tis_tir_td_order, in the PRM). Stop also undoes
 * a failed start.
 */
int mlxk_steering_start(struct mlxk_port *port);
int mlxk_steering_stop(struct mlxk_port *port);
/* After the Tx queues have drained, so that no frame leaves past its egress rules. */
void mlxk_steering_stop_egress(struct mlxk_port *port);

int mlxk_promiscuous_enable(struct rte_eth_dev *eth);
int mlxk_promiscuous_disable(struct rte_eth_dev *eth);
int mlxk_all_multicast_enable(struct rte_eth_dev *eth);
int mlxk_all_multicast_disable(struct rte_eth_dev *eth);
int mlxk_mac_add(struct rte_eth_dev *eth, struct rte_ether_addr *address, uint32_t index,
		 uint32_t pool);
void mlxk_mac_remove(struct rte_eth_dev *eth, uint32_t index);
int mlxk_multicast_list_set(struct rte_eth_dev *eth, struct rte_ether_addr *list, uint32_t count);
int mlxk_vlan_filter_set(struct rte_eth_dev *eth, uint16_t id, int on);
int mlxk_vlan_offload_set(struct rte_eth_dev *eth, int changed);

int mlxk_rss_hash_update(struct rte_eth_dev *eth, struct rte_eth_rss_conf *conf);
int mlxk_rss_hash_get(struct rte_eth_dev *eth, struct rte_eth_rss_conf *conf);
int mlxk_reta_update(struct rte_eth_dev *eth, struct rte_eth_rss_reta_entry64 *table,
		     uint16_t size);
int mlxk_reta_query(struct rte_eth_dev *eth, struct rte_eth_rss_reta_entry64 *table, uint16_t size);

int mlxk_flow_ops_get(struct rte_eth_dev *eth, const struct rte_flow_ops **ops);
int mlxk_rx_metadata_negotiate(struct rte_eth_dev *eth, uint64_t *features);

/* clang-format off */
#define MLXK_STEERING_OPS \
	.promiscuous_enable = mlxk_promiscuous_enable, \
	.promiscuous_disable = mlxk_promiscuous_disable, \
	.allmulticast_enable = mlxk_all_multicast_enable, \
	.allmulticast_disable = mlxk_all_multicast_disable, \
	.mac_addr_add = mlxk_mac_add, \
	.mac_addr_remove = mlxk_mac_remove, \
	.set_mc_addr_list = mlxk_multicast_list_set, \
	.vlan_filter_set = mlxk_vlan_filter_set, \
	.vlan_offload_set = mlxk_vlan_offload_set, \
	.rss_hash_update = mlxk_rss_hash_update, \
	.rss_hash_conf_get = mlxk_rss_hash_get, \
	.reta_update = mlxk_reta_update, \
	.reta_query = mlxk_reta_query, \
	.flow_ops_get = mlxk_flow_ops_get, \
	.rx_metadata_negotiate = mlxk_rx_metadata_negotiate
/* clang-format on */

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* The filters: the rules that take the port's own traffic, by its addresses, VLANs and modes. */
#ifndef MLXK_NET_FLOW_FILTERS_H
#define MLXK_NET_FLOW_FILTERS_H

#include "drivers/net/flow/rule.h"
#include "drivers/net/flow/steering.h"

#define MLXK_MAX_MULTICAST 512

struct mlxk_filter_settings {
	/* ethdev's list, with zeros for its gaps, and after it the multicast list. */
	struct rte_ether_addr addresses[MLXK_MAX_MAC_ADDRS + MLXK_MAX_MULTICAST];
	uint32_t address_count;
	uint64_t vlans[(RTE_ETHER_MAX_VLAN_ID + 1) / 64];
	bool vlan_filter;
	bool promiscuous;
	bool all_multicast;
	bool isolated;
};

struct mlxk_filter {
	uint64_t address;
	uint64_t address_mask;
	int vlan;
	struct mlxk_rule rule;
};

struct mlxk_filters {
	struct mlxk_filter_settings settings;
	struct mlxk_filter *list; /* Sorted. */
	size_t count;
};

/*
 * Makes the filters follow new settings. Those that are still wanted stay, and the new ones come
 * before the old go. A failure changes nothing. The caller holds the lock.
 */
int mlxk_filters_apply(struct mlxk_steering *steering, const struct mlxk_filter_settings *settings);

/* The same for clearing one address. It cannot fail, since ethdev could not be told. */
void mlxk_filters_remove(struct mlxk_steering *steering, uint32_t index);

int mlxk_filters_place(struct mlxk_steering *steering);
void mlxk_filters_unplace(struct mlxk_steering *steering);
void mlxk_filters_free(struct mlxk_steering *steering);

#endif

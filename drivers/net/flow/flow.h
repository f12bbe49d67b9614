/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A port's steering, with its two sources of rules: rte_flow (flow.c, which parses with items.c and
 * actions.c) and the filters (filters.c). It is in shared memory, so that a secondary process can
 * read the RSS settings, but all that it points to is the primary's. One lock covers every change.
 */
#ifndef MLXK_NET_FLOW_FLOW_H
#define MLXK_NET_FLOW_FLOW_H

#include <pthread.h>

#include "drivers/net/flow/domain.h"
#include "drivers/net/flow/steering.h"

#define MLXK_MAX_MULTICAST 512
#define MLXK_MAX_ADDRESSES (MLXK_MAX_MAC_ADDRS + MLXK_MAX_MULTICAST)
#define MLXK_MAX_ACTIONS 8 /* With the END. */

enum mlxk_filter_mode {
	MLXK_PROMISCUOUS,
	MLXK_ALL_MULTICAST,
	MLXK_VLAN_FILTER,
	MLXK_ISOLATED,
	MLXK_FILTER_MODES,
};

struct mlxk_filter_settings {
	/* ethdev's list, with zeros for its gaps, and after it the multicast list. */
	struct rte_ether_addr addresses[MLXK_MAX_ADDRESSES];
	uint32_t address_count;
	uint64_t vlans[(RTE_ETHER_MAX_VLAN_ID + 1) / 64];
	bool modes[MLXK_FILTER_MODES];
};

struct mlxk_steering {
	struct mlxk_port *port;
	pthread_mutex_t lock;
	struct mlxk_resources resources;
	struct mlxk_domain rx;
	void *flows; /* The application's handles, for tsearch(). */

	struct mlxk_filter_settings settings;
	bool filters_applied; /* Until then no filter exists, whatever the settings. */
	struct mlxk_rss_context port_rss;
	bool reta_updated; /* Since the last configure. */
	struct mlxk_action filter_actions[2]; /* They lead to `port_rss`. */
};

/* An rte_flow rule while it is parsed. The parser touches neither the adapter nor any state. */
struct mlxk_request {
	const struct mlxk_port *port;
	const struct rte_flow_attr *attr;
	const struct rte_flow_item *items;
	struct rte_flow_error *error; /* Its cause is the attribute, item or action at fault. */
	struct mlxk_match match;
	bool tunnel; /* The pattern has one. */
	uint16_t ip_items[2]; /* The EtherType of its outer and inner IP item, or 0. */
	enum mlxk_rank rank;
	struct mlxk_rss rss; /* If the fate leads to Rx queues. */
	struct mlxk_action actions[MLXK_MAX_ACTIONS];
	unsigned int action_count; /* With the END. */
};

/* flow.c */
extern const struct rte_flow_ops mlxk_flow_ops;
struct mlxk_steering *mlxk_flow_lock(const struct mlxk_port *port);
/* First tries again what the adapter has refused to do while something was being removed. */
void mlxk_flow_unlock(struct mlxk_steering *steering);
void mlxk_flow_destroy_all(struct mlxk_steering *steering);

/* items.c */
int mlxk_items_parse(struct mlxk_request *request);

/* actions.c. Get takes the shared resources that actions need. Call put even after a failed get. */
int mlxk_actions_parse(struct mlxk_request *request, const struct rte_flow_action *list);
int mlxk_actions_get(struct mlxk_domain *domain, struct mlxk_action *actions);
void mlxk_actions_put(struct mlxk_domain *domain, const struct mlxk_action *actions);
void mlxk_actions_print(const struct mlxk_action *actions, FILE *file);

/*
 * filters.c: makes the filters follow new settings. The new ones come before the old go. A failure
 * changes nothing, and a change that only takes filters away cannot fail.
 */
int mlxk_filters_apply(struct mlxk_steering *steering, const struct mlxk_filter_settings *settings);

#endif

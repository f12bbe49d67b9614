/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A port's steering. It is in shared memory, so that a secondary process can read the RSS settings,
 * but all that it points to is the primary's. One lock covers every change.
 */
#ifndef MLXK_NET_FLOW_STATE_H
#define MLXK_NET_FLOW_STATE_H

#include <pthread.h>

#include "drivers/net/flow/filters.h"
#include "drivers/net/flow/root.h"
#include "drivers/net/flow/trash.h"

/* Headers that only some adapters can match on. */
enum mlxk_parses {
	MLXK_CAN_VXLAN = 0x01,
	MLXK_CAN_GRE = 0x02,
	MLXK_CAN_GENEVE = 0x04,
	MLXK_CAN_IP_IN_IP = 0x08,
	MLXK_CAN_ICMP = 0x10,
	MLXK_CAN_ICMP6 = 0x20,
};

struct rte_flow {
	TAILQ_ENTRY(rte_flow) link;
	struct mlxk_rule rule;
	struct mlxk_devx_object counter;
	struct mlxk_devx_flow_count count_at_reset;
	LIST_ENTRY(rte_flow) misplaced_link;
	bool misplaced; /* A multicast rule that had to stay in the root table. */
};

struct mlxk_steering {
	struct mlxk_port *port;
	unsigned int parses;
	pthread_mutex_t lock;
	bool started;
	struct mlxk_trash trash;

	struct mlxk_root root;
	bool root_only; /* The firmware has refused a table. */
	LIST_HEAD(, mlxk_group) groups;
	struct mlxk_group *front; /* See rule.h. */
	bool all_in_front;

	struct mlxk_filters filters;
	struct mlxk_target own_target;

	TAILQ_HEAD(mlxk_flows, rte_flow) flows; /* Oldest first. */
	void *handles; /* The same flows, for tsearch(). */
	LIST_HEAD(, rte_flow) misplaced_flows;
	void *targets; /* Those of the flows, for tsearch(). */
};

static inline uint16_t mlxk_reta_size(const struct mlxk_port *port)
{
	return RTE_MIN(RTE_BIT32(port->caps.eth.log_max_rqt_size), (uint32_t)MLXK_RQT_MAX_SIZE);
}

struct mlxk_steering *mlxk_steering_lock(const struct rte_eth_dev *eth);
/* First tries again what the adapter has refused to do while something was being removed. */
void mlxk_steering_unlock(struct mlxk_steering *steering);

/* rss.c */
int mlxk_rss_check(const struct mlxk_port *port, const struct rte_eth_rss_conf *conf);
/* Takes the settings from ethdev's configuration. The port is stopped. */
void mlxk_rss_reset(struct mlxk_steering *steering);

/* flow.c */
void mlxk_flows_destroy(struct mlxk_steering *steering);
/* Whether the root table would give `rule` the frames of a multicast rule that comes before it. */
bool mlxk_flows_would_lose_to(const struct mlxk_steering *steering, const struct mlxk_rule *rule);

/* dump.c */
void mlxk_flow_dump(const struct rte_flow *flow, FILE *file);

#endif

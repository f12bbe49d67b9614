/* SPDX-License-Identifier: BSD-3-Clause */
/* The life of a port's steering: probe, configure, start, stop and close. */

#include <rte_malloc.h>

#include "drivers/net/flow/state.h"

/* From ConnectX-6 Dx on, the adapter parses ICMP by itself. */
#define FORMAT_WITH_ICMP 1

static struct mlxk_steering *lock(struct mlxk_steering *steering)
{
	pthread_mutex_lock(&steering->lock);
	return steering;
}

struct mlxk_steering *mlxk_steering_lock(const struct rte_eth_dev *eth)
{
	return lock(mlxk_port_of(eth)->steering);
}

void mlxk_steering_unlock(struct mlxk_steering *steering)
{
	struct mlxk_group *group;

	if (!mlxk_trash_empty(&steering->trash)) {
		mlxk_table_settle(&steering->root.table);
		LIST_FOREACH (group, &steering->groups, link)
			mlxk_table_settle(&group->table);
	}
	pthread_mutex_unlock(&steering->lock);
}

/* The filters come last, so that they take no frame that is a flow rule's. */
static int place_all(struct mlxk_steering *steering)
{
	struct rte_flow *flow;

	TAILQ_FOREACH (flow, &steering->flows, link) {
		int err = mlxk_rule_place(steering, &flow->rule);

		if (err)
			return err;
	}
	return mlxk_filters_place(steering);
}

static int check_flow_queues(const struct mlxk_steering *steering)
{
	const struct rte_flow *flow;

	TAILQ_FOREACH (flow, &steering->flows, link) {
		const struct mlxk_target *target = flow->rule.target;

		for (unsigned int i = 0; target && i < target->rss.count; i++)
			if (target->rss.queues[i] >= steering->port->data->nb_rx_queues)
				return MLXK_PORT_FAIL(
					-EBUSY, steering->port,
					"a flow rule still leads to Rx queue %u; flush the rules first",
					target->rss.queues[i]);
	}
	return 0;
}

int mlxk_steering_check_start(struct mlxk_port *port)
{
	int err = check_flow_queues(lock(port->steering));

	pthread_mutex_unlock(&port->steering->lock);
	return err;
}

int mlxk_steering_start(struct mlxk_port *port)
{
	struct mlxk_steering *steering = lock(port->steering);
	int err;

	steering->started = true;
	err = place_all(steering);
	mlxk_steering_unlock(steering);
	return err;
}

int mlxk_steering_stop(struct mlxk_port *port)
{
	struct mlxk_steering *steering = lock(port->steering);
	struct rte_flow *flow;
	int err;

	steering->started = false;
	mlxk_filters_unplace(steering);
	/* Newest first, so that no twin takes over just to be removed. */
	TAILQ_FOREACH_REVERSE(flow, &steering->flows, mlxk_flows, link)
	mlxk_rule_unplace(&flow->rule);
	TAILQ_FOREACH (flow, &steering->flows, link)
		if (flow->rule.target)
			mlxk_target_close(steering, flow->rule.target);
	mlxk_target_close(steering, &steering->own_target);
	err = mlxk_trash_empty(&steering->trash);
	pthread_mutex_unlock(&steering->lock);
	return err;
}

int mlxk_steering_configure(struct mlxk_port *port)
{
	const struct rte_eth_conf *conf = &port->data->dev_conf;
	struct mlxk_filter_settings settings;
	struct mlxk_steering *steering;
	int err = mlxk_rss_check(port, &conf->rx_adv_conf.rss_conf);

	if (err)
		return err;
	if (conf->rxmode.mq_mode & ~RTE_ETH_MQ_RX_RSS_FLAG)
		return MLXK_PORT_FAIL(-ENOTSUP, port, "DCB and VMDq are not supported");
	steering = lock(port->steering);
	settings = steering->filters.settings;
	settings.vlan_filter = conf->rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	err = mlxk_filters_apply(steering, &settings);
	if (!err)
		mlxk_rss_reset(steering);
	mlxk_steering_unlock(steering);
	return err;
}

void mlxk_steering_describe(const struct mlxk_port *port, struct rte_eth_dev_info *info)
{
	info->max_mac_addrs = MLXK_MAX_MAC_ADDRS;
	info->rx_offload_capa |= RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	info->hash_key_size = MLXK_RSS_KEY_BYTES;
	info->reta_size = mlxk_reta_size(port);
	info->flow_type_rss_offloads = MLXK_RSS_TYPES;
	info->dev_capa |= RTE_ETH_DEV_CAPA_FLOW_RULE_KEEP;
}

static int query_parsers(const struct mlxk_port *port, unsigned int *parses)
{
	const struct mlxk_dev_eth_caps *caps = &port->caps.eth;
	uint8_t page[MLXK_CAP_PAGE_BYTES];
	uint32_t flexible;
	int err = mlxk_dev_query_cap_page(port->dev, MLXK_CAP_GENERAL, page);

	if (err)
		return err;
	flexible = MLXK_GET(cmd_hca_cap, page, flex_parser_protocols);
	if (MLXK_GET(cmd_hca_cap, page, steering_format_version) >= FORMAT_WITH_ICMP)
		flexible |= MLXK_PARSES_ICMP | MLXK_PARSES_ICMPV6;
	*parses = (caps->vxlan ? MLXK_CAN_VXLAN : 0) | (caps->gre ? MLXK_CAN_GRE : 0) |
		  (caps->geneve_rx ? MLXK_CAN_GENEVE : 0) |
		  (flexible & MLXK_PARSES_ICMP ? MLXK_CAN_ICMP : 0) |
		  (flexible & MLXK_PARSES_ICMPV6 ? MLXK_CAN_ICMP6 : 0);
	err = mlxk_dev_query_cap_page(port->dev, MLXK_CAP_ETHERNET, page);
	if (!err &&
	    (MLXK_GET(per_protocol_networking_offload_caps, page, tunnel_stateless_ip_over_ip) ||
	     MLXK_GET(per_protocol_networking_offload_caps, page, tunnel_stateless_ip_over_ip_rx)))
		*parses |= MLXK_CAN_IP_IN_IP;
	return err;
}

int mlxk_steering_create(struct mlxk_port *port)
{
	struct mlxk_steering *steering = rte_zmalloc("mlxk", sizeof(*steering), 0);

	if (!steering)
		return MLXK_PORT_FAIL(-ENOMEM, port, "out of memory");
	port->steering = steering;
	steering->port = port;
	pthread_mutex_init(&steering->lock, NULL);
	steering->trash.dev = port->dev;
	STAILQ_INIT(&steering->trash.litter);
	TAILQ_INIT(&steering->flows);
	mlxk_root_init(&steering->root, steering);
	steering->filters.settings.addresses[0] = port->data->mac_addrs[0];
	steering->filters.settings.address_count = MLXK_MAX_MAC_ADDRS;
	mlxk_rss_reset(steering);
	return query_parsers(port, &steering->parses);
}

void mlxk_steering_destroy(struct mlxk_port *port)
{
	struct mlxk_steering *steering = port->steering;

	if (!steering)
		return;
	mlxk_flows_destroy(steering);
	mlxk_filters_free(steering);
	mlxk_trash_empty(&steering->trash);
	mlxk_trash_abandon(&steering->trash);
	pthread_mutex_destroy(&steering->lock);
	rte_free(steering);
	port->steering = NULL;
}

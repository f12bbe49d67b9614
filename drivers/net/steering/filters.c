/* SPDX-License-Identifier: BSD-3-Clause */
/* Root rules that bring the port's address, broadcast, or in promiscuous mode all, to queue 0. */

#include <stdlib.h>

#include "common/devx/rqt.h"
#include "common/devx/tir.h"
#include "drivers/net/rx/queue.h"
#include "drivers/net/steering/steering.h"

/* Old kernels have eight priorities. The last leaves room for others' rules. */
#define PRIORITY 7
#define MATCH_BYTES MLXK_SIZE(fte_match_set_lyr_2_4)

struct rule {
	struct mlx5dv_flow_matcher *matcher;
	struct ibv_flow *flow;
};

struct mlxk_steering {
	struct mlxk_devx_object rqt;
	struct mlxk_devx_object tir;
	struct rule own, broadcast, everything;
};

static void match_destination(void *match, const struct rte_ether_addr *address)
{
	memcpy(MLXK_ADDR(fte_match_set_lyr_2_4, match, dmac_47_16), address, sizeof(*address));
}

static void remove_rule(const struct mlxk_port *port, struct rule *rule)
{
	if (rule->flow)
		port->dev->glue->flow_destroy(rule->flow);
	if (rule->matcher)
		port->dev->glue->matcher_destroy(rule->matcher);
	*rule = (struct rule){ 0 };
}

static const struct rte_ether_addr all_ones = { { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff } };

/* With no address, the rule takes every frame. */
static int add_rule(const struct mlxk_port *port, const struct rte_ether_addr *address,
		    struct rule *rule)
{
	const struct mlxk_glue_actions actions = { .destination = port->steering->tir.handle };
	uint8_t mask[MATCH_BYTES] = { 0 }, value[MATCH_BYTES] = { 0 };
	const struct mlxk_device *dev = port->dev;
	int err;

	if (rule->flow || !actions.destination)
		return 0;
	if (address) {
		match_destination(mask, &all_ones);
		match_destination(value, address);
	}
	err = dev->glue->matcher_create(dev->context, PRIORITY, address ? MLXK_MATCH_OUTER : 0,
					mask, sizeof(mask), &rule->matcher);
	if (!err)
		err = dev->glue->flow_create(rule->matcher, value, sizeof(value), &actions,
					     &rule->flow);
	if (!err)
		return 0;
	remove_rule(port, rule);
	return MLXK_PORT_FAIL(err, port, "cannot add a steering rule (%s); that takes CAP_NET_RAW",
			      strerror(-err));
}

int mlxk_promiscuous_enable(struct rte_eth_dev *eth)
{
	const struct mlxk_port *port = mlxk_port_of(eth);

	return add_rule(port, NULL, &port->steering->everything);
}

int mlxk_promiscuous_disable(struct rte_eth_dev *eth)
{
	const struct mlxk_port *port = mlxk_port_of(eth);

	remove_rule(port, &port->steering->everything);
	return 0;
}

int mlxk_steering_start(struct mlxk_port *port)
{
	struct mlxk_steering *steering = port->steering;
	const struct mlxk_devx_hash none = { 0 };
	uint32_t rqn;
	int err;

	if (!port->data->nb_rx_queues)
		return 0;
	rqn = mlxk_rxq_number(port, 0);
	err = mlxk_devx_rqt_create(port->dev, &rqn, 1, 1, &steering->rqt);
	if (!err)
		err = mlxk_devx_tir_create(&port->domain, &steering->rqt, &none, &steering->tir);
	if (!err)
		err = add_rule(port, port->data->mac_addrs, &steering->own);
	if (!err)
		err = add_rule(port, &all_ones, &steering->broadcast);
	if (!err && port->data->promiscuous)
		err = add_rule(port, NULL, &steering->everything);
	return err;
}

int mlxk_steering_stop(struct mlxk_port *port)
{
	struct mlxk_steering *steering = port->steering;
	int err;

	remove_rule(port, &steering->everything);
	remove_rule(port, &steering->broadcast);
	remove_rule(port, &steering->own);
	err = mlxk_devx_destroy(&steering->tir);
	return err ? err : mlxk_devx_destroy(&steering->rqt);
}

int mlxk_steering_configure(struct mlxk_port *port)
{
	if (port->data->dev_conf.rxmode.mq_mode & ~RTE_ETH_MQ_RX_RSS_FLAG)
		return MLXK_PORT_FAIL(-ENOTSUP, port, "DCB and VMDq are not supported");
	return 0;
}

void mlxk_steering_describe(const struct mlxk_port *port __rte_unused,
			    struct rte_eth_dev_info *info)
{
	info->max_mac_addrs = MLXK_MAX_MAC_ADDRS;
}

int mlxk_steering_create(struct mlxk_port *port)
{
	port->steering = calloc(1, sizeof(*port->steering));
	return port->steering ? 0 : -ENOMEM;
}

void mlxk_steering_destroy(struct mlxk_port *port)
{
	free(port->steering);
	port->steering = NULL;
}

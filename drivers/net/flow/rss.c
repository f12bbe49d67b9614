/* SPDX-License-Identifier: BSD-3-Clause */
/* The port's own RSS, which the filters lead to: its key, hash types and redirection table. */

#include "drivers/net/flow/state.h"

int mlxk_rss_check(const struct mlxk_port *port, const struct rte_eth_rss_conf *conf)
{
	if (conf->rss_key && conf->rss_key_len != MLXK_RSS_KEY_BYTES)
		return MLXK_PORT_FAIL(-EINVAL, port, "an RSS key has %zu bytes, not %u",
				      MLXK_RSS_KEY_BYTES, conf->rss_key_len);
	return 0;
}

void mlxk_rss_reset(struct mlxk_steering *steering)
{
	const struct rte_eth_dev_data *data = steering->port->data;
	const struct rte_eth_rss_conf *conf = &data->dev_conf.rx_adv_conf.rss_conf;
	bool on = data->dev_conf.rxmode.mq_mode & RTE_ETH_MQ_RX_RSS_FLAG && data->nb_rx_queues;
	struct mlxk_rss *rss = &steering->own_target.rss;

	steering->own_target.all_kinds = on;
	rss->types = on ? conf->rss_hf : 0;
	memcpy(rss->key, conf->rss_key ? conf->rss_key : mlxk_default_rss_key, sizeof(rss->key));
	rss->count = on ? mlxk_reta_size(steering->port) : 1;
	for (unsigned int i = 0; i < rss->count; i++)
		rss->queues[i] = on ? i % data->nb_rx_queues : 0;
}

int mlxk_rss_hash_update(struct rte_eth_dev *eth, struct rte_eth_rss_conf *conf)
{
	struct mlxk_steering *steering;
	struct mlxk_rss rss;
	int err = mlxk_rss_check(mlxk_port_of(eth), conf);

	if (err)
		return err;
	steering = mlxk_steering_lock(eth);
	rss = steering->own_target.rss;
	rss.types = conf->rss_hf;
	if (conf->rss_key)
		memcpy(rss.key, conf->rss_key, sizeof(rss.key));
	err = mlxk_target_set_hash(&steering->own_target, &rss);
	if (!err)
		eth->data->dev_conf.rx_adv_conf.rss_conf.rss_hf = conf->rss_hf;
	mlxk_steering_unlock(steering);
	return err;
}

int mlxk_rss_hash_get(struct rte_eth_dev *eth, struct rte_eth_rss_conf *conf)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	const struct mlxk_rss *rss = &port->steering->own_target.rss;

	if (conf->rss_key && conf->rss_key_len < sizeof(rss->key))
		return MLXK_PORT_FAIL(-EINVAL, port, "the RSS key needs room for %zu bytes, not %u",
				      sizeof(rss->key), conf->rss_key_len);
	if (conf->rss_key)
		memcpy(conf->rss_key, rss->key, sizeof(rss->key));
	conf->rss_key_len = sizeof(rss->key);
	conf->rss_hf = rss->types;
	return 0;
}

static int check_reta_size(const struct mlxk_port *port, uint16_t size)
{
	if (rte_is_power_of_2(size) && size <= mlxk_reta_size(port))
		return 0;
	return MLXK_PORT_FAIL(-EINVAL, port,
			      "a redirection table's size is a power of two up to %u, not %u",
			      mlxk_reta_size(port), size);
}

static bool is_chosen(const struct rte_eth_rss_reta_entry64 *table, unsigned int i)
{
	return table[i / RTE_ETH_RETA_GROUP_SIZE].mask & RTE_BIT64(i % RTE_ETH_RETA_GROUP_SIZE);
}

/* A smaller table is repeated, which sends each hash where that table would. */
int mlxk_reta_update(struct rte_eth_dev *eth, struct rte_eth_rss_reta_entry64 *table, uint16_t size)
{
	struct mlxk_steering *steering;
	struct mlxk_rss rss;
	int err = check_reta_size(mlxk_port_of(eth), size);

	if (err)
		return err;
	steering = mlxk_steering_lock(eth);
	rss = steering->own_target.rss;
	for (unsigned int i = 0; i < rss.count; i++) {
		unsigned int from = i & (size - 1);

		if (is_chosen(table, from))
			rss.queues[i] = table[from / RTE_ETH_RETA_GROUP_SIZE]
						.reta[from % RTE_ETH_RETA_GROUP_SIZE];
	}
	err = mlxk_target_set_queues(steering, &steering->own_target, &rss);
	mlxk_steering_unlock(steering);
	return err;
}

int mlxk_reta_query(struct rte_eth_dev *eth, struct rte_eth_rss_reta_entry64 *table, uint16_t size)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	const struct mlxk_rss *rss = &port->steering->own_target.rss;
	int err = check_reta_size(port, size);

	for (unsigned int i = 0; !err && i < size; i++)
		if (is_chosen(table, i))
			table[i / RTE_ETH_RETA_GROUP_SIZE].reta[i % RTE_ETH_RETA_GROUP_SIZE] =
				rss->queues[i % rss->count];
	return err;
}

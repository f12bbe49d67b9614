/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * ethdev's calls into a port's steering: its life, its filters and its own RSS. ethdev repeats the
 * filter calls at each start, so one that changes nothing must succeed with no privilege.
 */

#include <stdlib.h>

#include <rte_malloc.h>

#include "drivers/net/flow/flow.h"
#include "drivers/net/rx/rxq.h"

static int check_rss(const struct mlxk_port *port, const struct rte_eth_rss_conf *conf)
{
	if (conf->rss_key && conf->rss_key_len != MLXK_RSS_KEY_BYTES)
		return MLXK_PORT_FAIL(-EINVAL, port, "an RSS key has %zu bytes, not %u",
				      MLXK_RSS_KEY_BYTES, conf->rss_key_len);
	return 0;
}

/* Deals the redirection table out to all queues, or only to those that are set up. */
static void spread_reta(struct mlxk_steering *steering, bool all)
{
	const struct mlxk_port *port = steering->port;
	struct mlxk_rss *rss = &steering->port_rss.rss;

	for (unsigned int i = 0, next = 0; i < rss->count; next++) {
		const uint16_t queue = next % RTE_MAX(port->data->nb_rx_queues, 1);

		if (all || mlxk_queue_at(port->data, MLXK_RX, queue))
			rss->queues[i++] = queue;
	}
}

/* Takes the settings from ethdev's configuration. The port is stopped. */
static void reset_rss(struct mlxk_steering *steering)
{
	const struct rte_eth_dev_data *data = steering->port->data;
	const struct rte_eth_rss_conf *conf = &data->dev_conf.rx_adv_conf.rss_conf;
	bool on = data->dev_conf.rxmode.mq_mode & RTE_ETH_MQ_RX_RSS_FLAG && data->nb_rx_queues;
	struct mlxk_rss *rss = &steering->port_rss.rss;

	steering->port_rss.all_kinds = on;
	rss->types = on ? conf->rss_hf : 0;
	memcpy(rss->hash.rss_key, conf->rss_key ? conf->rss_key : mlxk_default_rss_key,
	       MLXK_RSS_KEY_BYTES);
	rss->count = on ? mlxk_reta_size(steering->port) : 1;
	steering->reta_updated = false;
	spread_reta(steering, true);
}

/* A probe holds the bus's lock, which covers the count of ports. */
static int get_shared(struct mlxk_steering *steering)
{
	struct mlxk_port *port = steering->port;
	struct mlxk_shared_steering *shared = port->adapter->steering ?: calloc(1, sizeof(*shared));

	if (!shared)
		return MLXK_PORT_FAIL(-ENOMEM, port, "out of memory");
	port->adapter->steering = steering->shared = shared;
	port->steering = steering;
	if (shared->ports++)
		return 0;
	pthread_mutex_init(&shared->lock, NULL);
	mlxk_resources_init(&shared->resources, port);
	mlxk_counters_init(&shared->counters, &shared->resources);
	return mlxk_domain_init(&shared->fdb, MLXK_GLUE_FDB, &shared->counters);
}

static void free_shared(struct mlxk_shared_steering *shared, struct mlxk_port *last)
{
	/* The port that had the lock before may be gone. */
	shared->resources.port = shared->fdb.port = last;
	mlxk_domain_fini(&shared->fdb);
	for (size_t type = 0; type < RTE_DIM(shared->resources.dr); type++)
		mlxk_dr_close(&shared->resources, &shared->resources.dr[type]);
	mlxk_resources_fini(&shared->resources);
	pthread_mutex_destroy(&shared->lock);
	free(shared);
	last->adapter->steering = NULL;
}

int mlxk_steering_create(struct mlxk_port *port)
{
	struct mlxk_steering *steering = rte_zmalloc("mlxk", sizeof(*steering), 0);
	int err;

	if (!steering)
		return MLXK_PORT_FAIL(-ENOMEM, port, "out of memory");
	steering->vport.port = steering->port = port;
	err = get_shared(steering);
	if (!port->steering) {
		rte_free(steering);
		return err;
	}
	mlxk_ages_init(steering);
	steering->settings.addresses[0] = port->data->mac_addrs[0];
	steering->settings.address_count = MLXK_MAX_MAC_ADDRS;
	steering->filter_actions[0] =
		(struct mlxk_action){ RTE_FLOW_ACTION_TYPE_RSS, .rss = &steering->port_rss };
	reset_rss(steering);
	mlxk_flow_lock(port);
	if (mlxk_port_is_in_switch(port))
		steering->shared->resources.vports[port->data->port_id] = &steering->vport;
	err = mlxk_domain_init(&steering->rx, MLXK_GLUE_NIC_RX, &steering->shared->counters) ?: err;
	err = mlxk_domain_init(&steering->tx, MLXK_GLUE_NIC_TX, &steering->shared->counters) ?: err;
	mlxk_flow_unlock(steering);
	return err;
}

void mlxk_steering_destroy(struct mlxk_port *port)
{
	struct mlxk_steering *steering = port->steering;

	if (!steering)
		return;
	mlxk_ages_stop(steering);
	mlxk_flow_lock(port);
	mlxk_flow_destroy_all(steering);
	mlxk_eswitch_leave(steering);
	mlxk_indirect_destroy_all(steering);
	mlxk_templates_destroy_all(steering);
	free(steering->queues);
	mlxk_filters_apply(steering, &(struct mlxk_filter_settings){ .modes[MLXK_ISOLATED] = 1 });
	mlxk_domain_fini(&steering->rx);
	mlxk_domain_fini(&steering->tx);
	mlxk_flow_unlock(steering);
	mlxk_bus_lock();
	if (!--steering->shared->ports)
		free_shared(steering->shared, port);
	mlxk_bus_unlock();
	rte_free(steering);
	port->steering = NULL;
}

void mlxk_steering_describe(const struct mlxk_port *port, struct rte_eth_dev_info *info)
{
	info->max_mac_addrs = MLXK_MAX_MAC_ADDRS;
	info->rx_offload_capa |= RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	info->hash_key_size = MLXK_RSS_KEY_BYTES;
	info->reta_size = mlxk_reta_size(port);
	info->flow_type_rss_offloads = MLXK_RSS_TYPES;
	info->dev_capa |=
		RTE_ETH_DEV_CAPA_FLOW_RULE_KEEP | RTE_ETH_DEV_CAPA_FLOW_SHARED_OBJECT_KEEP;
}

int mlxk_steering_configure(struct mlxk_port *port)
{
	const struct rte_eth_conf *conf = &port->data->dev_conf;
	struct mlxk_filter_settings settings;
	struct mlxk_steering *steering;
	int err = check_rss(port, &conf->rx_adv_conf.rss_conf);

	if (err)
		return err;
	steering = mlxk_flow_lock(port);
	settings = steering->settings;
	settings.modes[MLXK_VLAN_FILTER] = conf->rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	err = mlxk_filters_apply(steering, &settings);
	if (!err)
		reset_rss(steering);
	mlxk_flow_unlock(steering);
	return err;
}

int mlxk_steering_start(struct mlxk_port *port)
{
	struct mlxk_steering *steering = mlxk_flow_lock(port);
	int err;

	__atomic_store_n(&steering->lacks_metadata, !rte_flow_dynf_metadata_avail(),
			 __ATOMIC_RELAXED);
	if (!steering->reta_updated)
		spread_reta(steering, !mlxk_queue_first(port, MLXK_RX));
	err = mlxk_domain_start(&steering->tx) ?: mlxk_eswitch_start(steering);
	err = err ?: mlxk_domain_start(&steering->rx);
	mlxk_flow_unlock(steering);
	return err;
}

int mlxk_steering_stop(struct mlxk_port *port)
{
	struct mlxk_steering *steering = mlxk_flow_lock(port);
	struct mlxk_rss_context *context;
	int err;

	mlxk_domain_stop(&steering->rx);
	LIST_FOREACH (context, &steering->shared->resources.rss_contexts, link)
		if (context->port == port)
			mlxk_rss_context_close(&steering->shared->resources, context);
	mlxk_rss_context_close(&steering->shared->resources, &steering->port_rss);
	err = mlxk_destroy_deferred(&steering->shared->resources);
	pthread_mutex_unlock(&steering->shared->lock);
	return err;
}

void mlxk_steering_stop_egress(struct mlxk_port *port)
{
	struct mlxk_steering *steering = mlxk_flow_lock(port);

	mlxk_eswitch_stop(steering);
	mlxk_domain_stop(&steering->tx);
	mlxk_flow_unlock(steering);
}

/* The adapter's switch filters first, and only the kernel can tell it what to let through. */
static int set_vf_filter(struct mlxk_port *port, const struct mlxk_filter_settings *settings)
{
	struct mlxk_netdev *netdev = &port->netdev;
	int err =
		mlxk_netdev_filter_addresses(netdev, settings->addresses, settings->address_count);

	if (err)
		return err;
	return mlxk_netdev_filter_modes(netdev, settings->modes[MLXK_PROMISCUOUS],
					settings->modes[MLXK_ALL_MULTICAST]);
}

/* Locks the port's steering, and returns its settings for `commit`. */
static struct mlxk_filter_settings begin(const struct rte_eth_dev *eth)
{
	return mlxk_flow_lock(mlxk_port_of(eth))->settings;
}

static int commit(const struct rte_eth_dev *eth, const struct mlxk_filter_settings *settings)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	int err = set_vf_filter(port, settings);

	if (!err)
		err = mlxk_filters_apply(port->steering, settings);
	if (err)
		set_vf_filter(port, &port->steering->settings);
	mlxk_flow_unlock(port->steering);
	return err;
}

static int set_mode(const struct rte_eth_dev *eth, enum mlxk_filter_mode mode, bool on)
{
	struct mlxk_filter_settings settings = begin(eth);

	settings.modes[mode] = on;
	return commit(eth, &settings);
}

int mlxk_promiscuous_enable(struct rte_eth_dev *eth)
{
	return set_mode(eth, MLXK_PROMISCUOUS, true);
}

int mlxk_promiscuous_disable(struct rte_eth_dev *eth)
{
	return set_mode(eth, MLXK_PROMISCUOUS, false);
}

int mlxk_all_multicast_enable(struct rte_eth_dev *eth)
{
	return set_mode(eth, MLXK_ALL_MULTICAST, true);
}

int mlxk_all_multicast_disable(struct rte_eth_dev *eth)
{
	return set_mode(eth, MLXK_ALL_MULTICAST, false);
}

int mlxk_mac_add(struct rte_eth_dev *eth, struct rte_ether_addr *address, uint32_t index,
		 uint32_t pool __rte_unused)
{
	struct mlxk_filter_settings settings = begin(eth);

	settings.addresses[index] = *address;
	return commit(eth, &settings);
}

/* ethdev could not be told of a failure, so the filter goes whatever the kernel answers. */
void mlxk_mac_remove(struct rte_eth_dev *eth, uint32_t index)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	struct mlxk_filter_settings settings = begin(eth);

	settings.addresses[index] = (struct rte_ether_addr){ 0 };
	mlxk_filters_apply(port->steering, &settings);
	set_vf_filter(port, &settings);
	mlxk_flow_unlock(port->steering);
}

int mlxk_multicast_list_set(struct rte_eth_dev *eth, struct rte_ether_addr *list, uint32_t count)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	struct mlxk_filter_settings settings;

	if (count > MLXK_MAX_MULTICAST)
		return MLXK_PORT_FAIL(
			-ENOSPC, port,
			"the multicast list takes at most %u addresses, not %u; turn all-multicast on",
			MLXK_MAX_MULTICAST, count);
	if (count && !list)
		return MLXK_PORT_FAIL(-EINVAL, port, "the multicast list is missing");
	for (uint32_t i = 0; i < count; i++)
		if (rte_is_zero_ether_addr(&list[i]))
			return MLXK_PORT_FAIL(-EINVAL, port, "multicast address %u is zero", i);
	settings = begin(eth);
	settings.address_count = MLXK_MAX_MAC_ADDRS;
	for (uint32_t i = 0; i < count; i++)
		settings.addresses[settings.address_count++] = list[i];
	return commit(eth, &settings);
}

int mlxk_vlan_filter_set(struct rte_eth_dev *eth, uint16_t id, int on)
{
	struct mlxk_filter_settings settings = begin(eth);

	settings.vlans[id / 64] &= ~RTE_BIT64(id % 64);
	settings.vlans[id / 64] |= on ? RTE_BIT64(id % 64) : 0;
	return commit(eth, &settings);
}

/* ethdev has already changed the offloads, and changes them back after a failure. */
int mlxk_vlan_offload_set(struct rte_eth_dev *eth, int changed)
{
	const bool on = eth->data->dev_conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_FILTER;
	int err = changed & RTE_ETH_VLAN_FILTER_MASK ? set_mode(eth, MLXK_VLAN_FILTER, on) : 0;

	if (err || !(changed & RTE_ETH_VLAN_STRIP_MASK))
		return err;
	err = mlxk_rx_update_vlan_strip(mlxk_port_of(eth));
	if (err && changed & RTE_ETH_VLAN_FILTER_MASK)
		set_mode(eth, MLXK_VLAN_FILTER, !on);
	return err;
}

int mlxk_rss_hash_update(struct rte_eth_dev *eth, struct rte_eth_rss_conf *conf)
{
	struct mlxk_steering *steering;
	struct mlxk_rss rss;
	int err = conf->rss_key_len ? check_rss(mlxk_port_of(eth), conf) : 0; /* 0 keeps it. */

	if (err)
		return err;
	steering = mlxk_flow_lock(mlxk_port_of(eth));
	rss = steering->port_rss.rss;
	rss.types = conf->rss_hf;
	if (conf->rss_key && conf->rss_key_len)
		memcpy(rss.hash.rss_key, conf->rss_key, MLXK_RSS_KEY_BYTES);
	err = mlxk_rss_context_set_hash(&steering->port_rss, &rss);
	if (!err)
		eth->data->dev_conf.rx_adv_conf.rss_conf.rss_hf = conf->rss_hf;
	mlxk_flow_unlock(steering);
	return err;
}

int mlxk_rss_hash_get(struct rte_eth_dev *eth, struct rte_eth_rss_conf *conf)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	const struct mlxk_rss *rss = &port->steering->port_rss.rss;

	/* A caller with too little room learns the length, as from the stock PMD. */
	if (conf->rss_key && conf->rss_key_len >= MLXK_RSS_KEY_BYTES)
		memcpy(conf->rss_key, rss->hash.rss_key, MLXK_RSS_KEY_BYTES);
	conf->rss_key_len = MLXK_RSS_KEY_BYTES;
	conf->rss_hf = rss->types;
	return 0;
}

static int check_reta_size(const struct mlxk_port *port, uint16_t size)
{
	if (size && size <= mlxk_reta_size(port))
		return 0;
	return MLXK_PORT_FAIL(-EINVAL, port, "a redirection table's size is up to %u, not %u",
			      mlxk_reta_size(port), size);
}

static bool is_chosen(const struct rte_eth_rss_reta_entry64 *table, unsigned int i)
{
	return table[i / RTE_ETH_RETA_GROUP_SIZE].mask & RTE_BIT64(i % RTE_ETH_RETA_GROUP_SIZE);
}

/* A smaller table is repeated. If its size is a power of two, each hash goes where it says. */
int mlxk_reta_update(struct rte_eth_dev *eth, struct rte_eth_rss_reta_entry64 *table, uint16_t size)
{
	struct mlxk_steering *steering;
	struct mlxk_rss rss;
	int err = check_reta_size(mlxk_port_of(eth), size);

	if (err)
		return err;
	steering = mlxk_flow_lock(mlxk_port_of(eth));
	rss = steering->port_rss.rss;
	for (unsigned int i = 0; i < rss.count; i++) {
		unsigned int from = i % size;

		rss.queues[i] = rss.queues[from];
		if (is_chosen(table, from))
			rss.queues[i] = table[from / RTE_ETH_RETA_GROUP_SIZE]
						.reta[from % RTE_ETH_RETA_GROUP_SIZE];
	}
	err = mlxk_rss_context_set_queues(steering->port, &steering->port_rss, &rss);
	steering->reta_updated |= !err;
	mlxk_flow_unlock(steering);
	return err;
}

int mlxk_reta_query(struct rte_eth_dev *eth, struct rte_eth_rss_reta_entry64 *table, uint16_t size)
{
	const struct mlxk_port *port = mlxk_port_of(eth);
	const struct mlxk_rss *rss = &port->steering->port_rss.rss;
	int err = check_reta_size(port, size);

	for (unsigned int i = 0; !err && i < size; i++)
		if (is_chosen(table, i))
			table[i / RTE_ETH_RETA_GROUP_SIZE].reta[i % RTE_ETH_RETA_GROUP_SIZE] =
				rss->queues[i % rss->count];
	return err;
}

int mlxk_flow_ops_get(struct rte_eth_dev *eth __rte_unused, const struct rte_flow_ops **ops)
{
	*ops = &mlxk_flow_ops;
	return 0;
}

/* Marks and flags cost nothing until a rule sets one, so they are always delivered. */
int mlxk_rx_metadata_negotiate(struct rte_eth_dev *eth __rte_unused, uint64_t *features)
{
	*features &= RTE_ETH_RX_METADATA_USER_FLAG | RTE_ETH_RX_METADATA_USER_MARK;
	return 0;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* The calls that a secondary process may make on a port, and those that it may not. */

#include <pthread.h>

#include "drivers/net/control.h"
#include "drivers/net/flow/steering.h"
#include "drivers/net/kernel/link.h"
#include "drivers/net/mp/mp.h"
#include "drivers/net/representor.h"
#include "drivers/net/rx/rxq.h"
#include "drivers/net/stats.h"
#include "drivers/net/tx/txq.h"

static int refuse(struct rte_eth_dev *eth)
{
	return MLXK_FAIL(-ENOTSUP, eth->data->name, "only the primary process can change the port");
}

static int refuse_stop(struct rte_eth_dev *eth)
{
	mlxk_guards_install(eth); /* ethdev has already taken the bursts away. */
	return refuse(eth);
}

static int refuse_mtu(struct rte_eth_dev *eth, uint16_t mtu __rte_unused)
{
	return refuse(eth);
}

static int refuse_address(struct rte_eth_dev *eth, struct rte_ether_addr *address __rte_unused)
{
	return refuse(eth);
}

static int refuse_flows(struct rte_eth_dev *eth, const struct rte_flow_ops **ops __rte_unused)
{
	return -refuse(eth); /* rte_flow takes this one result as an errno. */
}

static int start_unchanged_rx_queue(struct mlxk_queue *queue)
{
	const struct mlxk_rxq *rxq = (struct mlxk_rxq *)queue;

	/* A change of VLAN stripping that waits for the queue's start is the primary's to make. */
	return rxq->strips == rxq->wants_strip ?
		       mlxk_queue_start(queue) :
		       refuse(&rte_eth_devices[queue->port->data->port_id]);
}

static int start_rx_queue(struct rte_eth_dev *eth, uint16_t index)
{
	return mlxk_guard_change(eth, MLXK_RX, index, start_unchanged_rx_queue);
}

static int stop_rx_queue(struct rte_eth_dev *eth, uint16_t index)
{
	return mlxk_guard_change(eth, MLXK_RX, index, mlxk_queue_stop);
}

static int start_tx_queue(struct rte_eth_dev *eth, uint16_t index)
{
	return mlxk_guard_change(eth, MLXK_TX, index, mlxk_queue_start);
}

static int stop_tx_queue(struct rte_eth_dev *eth, uint16_t index)
{
	return mlxk_guard_change(eth, MLXK_TX, index, mlxk_queue_stop);
}

/* A process that was suspended during a close may call before its interrupt thread follows. */
static bool is_closed(const struct rte_eth_dev *eth)
{
	return __atomic_load_n(&mlxk_mp_shared[eth - rte_eth_devices]->state, __ATOMIC_ACQUIRE) ==
	       MLXK_MP_CLOSED;
}

static int was_removed(struct rte_eth_dev *eth)
{
	return !is_closed(eth) && mlxk_port_was_removed(mlxk_port_of(eth));
}

static int read_clock(struct rte_eth_dev *eth, uint64_t *ticks)
{
	struct mlxk_mp_request request = { MLXK_MP_READ_CLOCK, .port_id = eth - rte_eth_devices };
	int err = mlxk_mp_ask(&request, NULL);

	if (!err)
		*ticks = request.ticks;
	return err;
}

/* The primary reads and resets, under the lock that it also holds to release a queue. */
static int get_stats(struct rte_eth_dev *eth, MLXK_STATS_PARAMETERS(stats, queues))
{
	static pthread_mutex_t one_answer = PTHREAD_MUTEX_INITIALIZER;
	struct mlxk_mp_request request = { MLXK_MP_READ_STATS, .port_id = eth - rte_eth_devices };
	struct mlxk_stats_reading reading;
	int err;

	pthread_mutex_lock(&one_answer);
	err = mlxk_mp_ask(&request, NULL);
	if (!err)
		reading = mlxk_mp_shared[request.port_id]->stats;
	pthread_mutex_unlock(&one_answer);
	if (err && (err != -ECONNABORTED || is_closed(eth)))
		return -ENODEV;
	/* A primary that is dead or suspended changes nothing meanwhile. */
	if (err)
		mlxk_stats_sum(mlxk_port_of(eth), &reading);
	mlxk_stats_report(&reading, stats, MLXK_QUEUE_STATS(stats, queues));
	return 0;
}

#define WHILE_OPEN(function, ...) (is_closed(eth) ? -ENODEV : function(eth, __VA_ARGS__))

static int get_info(struct rte_eth_dev *eth, struct rte_eth_dev_info *info)
{
	return WHILE_OPEN(mlxk_port_info, info);
}

static int get_firmware(struct rte_eth_dev *eth, char *text, size_t size)
{
	return WHILE_OPEN(mlxk_port_firmware, text, size);
}

static int update_link(struct rte_eth_dev *eth, int wait)
{
	return WHILE_OPEN(mlxk_link_update, wait);
}

static int get_pause(struct rte_eth_dev *eth, struct rte_eth_fc_conf *conf)
{
	return WHILE_OPEN(mlxk_link_get_pause, conf);
}

static int get_module_info(struct rte_eth_dev *eth, struct rte_eth_dev_module_info *info)
{
	return WHILE_OPEN(mlxk_link_module_info, info);
}

static int get_module_eeprom(struct rte_eth_dev *eth, struct rte_dev_eeprom_info *info)
{
	return WHILE_OPEN(mlxk_link_module_eeprom, info);
}

static int get_xstats_names(struct rte_eth_dev *eth, struct rte_eth_xstat_name *names,
			    unsigned int size)
{
	return WHILE_OPEN(mlxk_xstats_names, names, size);
}

static int get_xstats(struct rte_eth_dev *eth, struct rte_eth_xstat *xstats, unsigned int size)
{
	return WHILE_OPEN(mlxk_xstats_get, xstats, size);
}

static int reset_xstats(struct rte_eth_dev *eth)
{
	return is_closed(eth) ? -ENODEV : mlxk_xstats_reset(eth);
}

static int get_rss_hash(struct rte_eth_dev *eth, struct rte_eth_rss_conf *conf)
{
	return WHILE_OPEN(mlxk_rss_hash_get, conf);
}

static int query_reta(struct rte_eth_dev *eth, struct rte_eth_rss_reta_entry64 *table,
		      uint16_t size)
{
	return WHILE_OPEN(mlxk_reta_query, table, size);
}

/*
 * ethdev answers -ENOTSUP for the rest. Configure and queue setup must be among those: before it
 * called them, ethdev would free the primary's queues.
 */
const struct eth_dev_ops mlxk_secondary_ops = {
	.dev_close = mlxk_secondary_detach,
	.is_removed = was_removed,
	.rx_queue_start = start_rx_queue,
	.rx_queue_stop = stop_rx_queue,
	.tx_queue_start = start_tx_queue,
	.tx_queue_stop = stop_tx_queue,
	.tx_done_cleanup = mlxk_guard_tx_cleanup,
	.dev_infos_get = get_info,
	.fw_version_get = get_firmware,
	.representor_info_get = mlxk_representor_info,
	.read_clock = read_clock,
	.link_update = update_link,
	.flow_ctrl_get = get_pause,
	.get_module_info = get_module_info,
	.get_module_eeprom = get_module_eeprom,
	.stats_get = get_stats,
	.stats_reset = mlxk_stats_reset,
	.xstats_get_names = get_xstats_names,
	.xstats_get = get_xstats,
	.xstats_reset = reset_xstats,
	.rss_hash_conf_get = get_rss_hash,
	.reta_query = query_reta,
	/* ethdev lets none of these through once the port's data counts no queue. */
	MLXK_RX_QUERY_OPS,
	MLXK_TX_QUERY_OPS,
	.dev_start = refuse,
	.dev_stop = refuse_stop,
	.dev_set_link_up = refuse,
	.dev_set_link_down = refuse,
	.promiscuous_enable = refuse,
	.promiscuous_disable = refuse,
	.allmulticast_enable = refuse,
	.allmulticast_disable = refuse,
	.mtu_set = refuse_mtu,
	.mac_addr_set = refuse_address,
	.flow_ops_get = refuse_flows,
};

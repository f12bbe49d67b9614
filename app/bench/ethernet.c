/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets up one port for each driver, alike and on one pool, and forwards laps of frames. */
#include "app/bench/ethernet.h"

#include <mlxk/sim.h>
#include <rte_errno.h>
#include <rte_ethdev.h>
#include <rte_flow.h>

#include "app/common/cli.h"
#include "app/common/pool.h"

#define FULL_BURST 32
#define POOL_CACHE 256
#define POOL_SIZE (SIDES * 2 * LAP + 2 * POOL_CACHE)
#define RSS_TYPES RTE_ETH_RSS_IP
/* The stock driver's vector Rx rounds the room that it is offered down to a multiple of 4. */
#define LEAST_RX_ROOM 4

static const struct ethernet_settings *settings;
static struct rte_mempool *pool;
static struct frame frames[LAP];
static uint16_t port_ids[SIDES];
static uint16_t burst;

uint16_t measured_rx(uint16_t port, struct rte_mbuf **mbufs, uint16_t count);
uint16_t measured_tx(uint16_t port, struct rte_mbuf **mbufs, uint16_t count);

__rte_noinline uint16_t measured_rx(uint16_t port, struct rte_mbuf **mbufs, uint16_t count)
{
	return rte_eth_rx_burst(port, 0, mbufs, count);
}

__rte_noinline uint16_t measured_tx(uint16_t port, struct rte_mbuf **mbufs, uint16_t count)
{
	return rte_eth_tx_burst(port, 0, mbufs, count);
}

static int add_mark_rule(uint16_t port)
{
	const struct rte_flow_item pattern[] = {
		{ .type = RTE_FLOW_ITEM_TYPE_ETH },
		{ .type = RTE_FLOW_ITEM_TYPE_VLAN },
		{ .type = RTE_FLOW_ITEM_TYPE_IPV4 },
		{ .type = RTE_FLOW_ITEM_TYPE_END },
	};
	const struct rte_flow_action_rss rss = {
		.types = RSS_TYPES,
		.key = frames_rss_key,
		.key_len = sizeof(frames_rss_key),
		.queue = (const uint16_t[]){ 0 },
		.queue_num = 1,
	};
	const struct rte_flow_action actions[] = {
		{ RTE_FLOW_ACTION_TYPE_MARK, &(struct rte_flow_action_mark){ FRAME_MARK } },
		{ RTE_FLOW_ACTION_TYPE_RSS, &rss },
		{ RTE_FLOW_ACTION_TYPE_END, NULL },
	};
	const struct rte_flow_attr attr = { .ingress = 1 };
	struct rte_flow_error error;

	return rte_flow_create(port, &attr, pattern, actions, &error) ? 0 : -rte_errno;
}

static int start_port(uint16_t port)
{
	struct rte_eth_conf conf = {
		.txmode.offloads = settings->no_fast_free ? 0 : RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE,
	};
	int err;

	if (settings->offloads) {
		conf.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
		conf.rxmode.offloads = RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_RSS_HASH |
				       RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
		conf.rx_adv_conf.rss_conf.rss_hf = RSS_TYPES;
		conf.rx_adv_conf.rss_conf.rss_key = frames_rss_key;
		conf.rx_adv_conf.rss_conf.rss_key_len = sizeof(frames_rss_key);
	}
	err = rte_eth_dev_configure(port, 1, 1, &conf);
	if (!err)
		err = rte_eth_rx_queue_setup(port, 0, LAP, SOCKET_ID_ANY, NULL, pool);
	if (!err)
		err = rte_eth_tx_queue_setup(port, 0, LAP, SOCKET_ID_ANY, NULL);
	if (!err)
		err = rte_eth_promiscuous_enable(port);
	if (!err)
		err = rte_eth_dev_start(port);
	return err || !settings->mark ? err : add_mark_rule(port);
}

static int open_side(enum side side)
{
	static const char *const prefixes[SIDES] = { "mlxk", "mlx5" };
	struct rte_eth_dev_info info;
	int err;

	if (rte_eth_dev_get_port_by_name(side_addresses[side], &port_ids[side]) != 0 ||
	    rte_eth_dev_info_get(port_ids[side], &info) != 0 ||
	    strncmp(info.driver_name, prefixes[side], strlen(prefixes[side])) != 0)
		return cli_fail(-ENODEV, "the %s driver did not take %s%s", prefixes[side],
				side_addresses[side],
				side == STOCK ? "; is DPDK's mlx5 driver installed?" : "");
	err = start_port(port_ids[side]);
	if (err)
		return cli_fail(err, "%s cannot run this scenario: %s", info.driver_name,
				rte_strerror(-err));
	return mlxk_sim_route(side, MLXK_SIM_DISCARD);
}

static int open_ports(const void *given)
{
	int err = pool_create(POOL_SIZE, POOL_CACHE, RTE_MBUF_DEFAULT_BUF_SIZE, &pool);

	settings = given;
	burst = settings->burst ? settings->burst : FULL_BURST;
	frames_build(settings, frames);
	if (!err && settings->compression && mlxk_sim_set(settings->compression) != 0)
		err = cli_fail(-EINVAL, "the software adapter refuses %s", settings->compression);
	for (enum side side = 0; !err && side < SIDES; side++)
		err = open_side(side);
	return err;
}

static void close_ports(void)
{
	uint16_t port;

	RTE_ETH_FOREACH_DEV (port) {
		rte_flow_flush(port, &(struct rte_flow_error){ 0 });
		rte_eth_dev_stop(port);
		rte_eth_dev_close(port);
	}
	rte_mempool_free(pool);
}

/* A driver may hand a burst over in parts, as at its ring's end. It pays for every call. */
static int receive_burst(enum side side, unsigned int first, struct rte_mbuf **mbufs,
			 struct stopwatch *watch)
{
	uint16_t room = RTE_MAX(burst, LEAST_RX_ROOM), count = 0;

	for (unsigned int i = first; i < first + burst; i++)
		mlxk_sim_inject(side, frames[i].bytes, frames[i].length);
	mlxk_sim_step();
	for (unsigned int calls = 0; count < burst && calls <= burst; calls++) {
		stopwatch_start(watch);
		count += measured_rx(port_ids[side], mbufs + count, room);
		stopwatch_stop(watch);
	}
	if (count != burst)
		return cli_fail(-EIO, "%s: received %u frames of %u", side_names[side], count,
				burst);
	return 0;
}

static int send_burst(enum side side, struct rte_mbuf **mbufs, struct stopwatch *watch)
{
	uint16_t count;

	stopwatch_start(watch);
	count = measured_tx(port_ids[side], mbufs, burst);
	stopwatch_stop(watch);
	if (count != burst)
		return cli_fail(-EIO, "%s: sent %u frames of %u", side_names[side], count, burst);
	mlxk_sim_step();
	return 0;
}

static uint64_t read_counter(enum side side, const char *name)
{
	uint64_t value = 0;

	mlxk_sim_counter(side, name, &value);
	return value;
}

static int run_lap(enum side side, struct stopwatch watches[PHASES])
{
	uint64_t due = read_counter(side, "tx_bytes");
	struct rte_mbuf *mbufs[2 * FULL_BURST];
	int err = 0;

	for (unsigned int first = 0; !err && first < LAP; first += burst) {
		err = receive_burst(side, first, mbufs, &watches[0]);
		if (!err)
			err = send_burst(side, mbufs, &watches[1]);
		for (unsigned int i = first; i < first + burst; i++)
			due += frame_sent_length(settings, &frames[i]);
	}
	if (!err && read_counter(side, "tx_bytes") != due)
		return cli_fail(-EIO, "%s: a lap's frames did not all reach the wire",
				side_names[side]);
	return err;
}

static int judge(enum side side, unsigned int index, const char *fault)
{
	return fault ? cli_fail(-EIO, "%s: frame %u is wrong: %s", side_names[side], index, fault) :
		       0;
}

static int verify_burst(enum side side, unsigned int first)
{
	struct rte_mbuf *mbufs[2 * FULL_BURST];
	struct stopwatch unused = { 0 };
	uint8_t sent[MAX_FRAME];
	int err = receive_burst(side, first, mbufs, &unused);

	for (unsigned int i = first; !err && i < first + burst; i++)
		err = judge(side, i, frame_check_mbuf(settings, &frames[i], mbufs[i - first]));
	if (!err)
		err = send_burst(side, mbufs, &unused);
	for (unsigned int i = first; !err && i < first + burst; i++) {
		int length = mlxk_sim_collect(side, sent, sizeof(sent));

		err = judge(side, i, frame_check_sent(settings, &frames[i], sent, length));
	}
	if (!err && mlxk_sim_collect(side, sent, sizeof(sent)) != 0)
		err = judge(side, first + burst - 1, "an extra frame followed it");
	return err;
}

static int verify_lap(enum side side)
{
	int err = mlxk_sim_route(side, MLXK_SIM_COLLECT);

	for (unsigned int first = 0; !err && first < LAP; first += burst)
		err = verify_burst(side, first);
	mlxk_sim_route(side, MLXK_SIM_DISCARD);
	return err;
}

static json_t *describe(enum side side)
{
	struct rte_eth_burst_mode rx = { .info = "unknown" }, tx = rx;
	struct rte_eth_dev_info info = { .driver_name = "unknown" };
	double compressed = (double)read_counter(side, "rx_compressed");

	rte_eth_dev_info_get(port_ids[side], &info);
	rte_eth_rx_burst_mode_get(port_ids[side], 0, &rx);
	rte_eth_tx_burst_mode_get(port_ids[side], 0, &tx);
	return json_pack("{ss ss ss sf si}", "driver", info.driver_name, "rx_burst", rx.info,
			 "tx_burst", tx.info, "compressed_share",
			 compressed / (double)read_counter(side, "rx_frames"), "pool_stride",
			 (int)pool_stride(pool));
}

const struct workload ethernet_workload = {
	.unit = "packet",
	.phases = { "rx", "tx" },
	.open = open_ports,
	.lap = run_lap,
	.verify = verify_lap,
	.describe = describe,
	.close = close_ports,
};

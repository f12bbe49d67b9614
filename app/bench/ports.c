/* SPDX-License-Identifier: BSD-3-Clause */
/* Sets up one port for each driver, alike and on the same pools, and makes the measured calls. */
#include <mlxk/sim.h>
#include <rte_errno.h>
#include <rte_ethdev.h>
#include <rte_flow.h>
#include <rte_mbuf_dyn.h>

#include "app/bench/ethernet.h"
#include "app/common/cli.h"
#include "app/common/pool.h"

#define POOL_CACHE 256
#define RSS_TYPES RTE_ETH_RSS_IP
#define REGION_SIZE 4096
/* The stock driver's vector Rx rounds the requested burst size down to a multiple of 4. */
#define LEAST_RX_ROOM 4

struct ethernet ethernet;

static struct ethernet_settings *const settings = &ethernet.settings;
static struct rte_mempool *pools[MAX_POOLS];

__rte_noinline uint16_t measured_rx(uint16_t port, uint16_t queue, struct rte_mbuf **mbufs,
				    uint16_t count)
{
	return rte_eth_rx_burst(port, queue, mbufs, count);
}

__rte_noinline uint16_t measured_tx(uint16_t port, uint16_t queue, struct rte_mbuf **mbufs,
				    uint16_t count)
{
	return rte_eth_tx_burst(port, queue, mbufs, count);
}

/*
 * A driver may hand a burst over in parts, as at its ring's end, and pays for every call. Where
 * more frames are waiting, the last part may bring a few that belong to the next burst.
 */
int ports_receive(enum side side, uint16_t queue, struct rte_mbuf **mbufs, struct stopwatch *watch)
{
	static struct rte_mbuf *surplus[SIDES][LEAST_RX_ROOM];
	static uint16_t surplus_count[SIDES];
	uint16_t burst = settings->burst, count = surplus_count[side];

	memcpy(mbufs, surplus[side], count * sizeof(void *));
	for (unsigned int calls = 0; count < burst && calls <= burst; calls++) {
		uint16_t room = RTE_MIN(RTE_ALIGN_CEIL(burst - count, LEAST_RX_ROOM), (int)burst);

		stopwatch_start(watch);
		count += measured_rx(ethernet.port_ids[side], queue, mbufs + count, room);
		stopwatch_stop(watch);
	}
	if (count < burst)
		return cli_fail(-EIO, "%s: received %u frames of %u", side_names[side], count,
				burst);
	surplus_count[side] = count - burst;
	memcpy(surplus[side], mbufs + burst, surplus_count[side] * sizeof(void *));
	return 0;
}

int ports_send(enum side side, uint16_t queue, struct rte_mbuf **mbufs, struct stopwatch *watch)
{
	uint16_t burst = settings->burst, count;

	stopwatch_start(watch);
	count = measured_tx(ethernet.port_ids[side], queue, mbufs, burst);
	stopwatch_stop(watch);
	if (count != burst)
		return cli_fail(-EIO, "%s: sent %u frames of %u", side_names[side], count, burst);
	return 0;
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

static struct rte_eth_conf port_conf(const struct rte_eth_dev_info *info)
{
	struct rte_eth_conf conf = {
		.rxmode = { .mtu = settings->mtu, .offloads = settings->rx_offloads },
		.txmode.offloads = settings->tx_offloads,
	};

	if (settings->rx_offloads & RTE_ETH_RX_OFFLOAD_TCP_LRO)
		conf.rxmode.max_lro_pkt_size = MAX_FRAME;
	if (settings->rx_offloads & RTE_ETH_RX_OFFLOAD_RSS_HASH || settings->queues > 1) {
		conf.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
		conf.rx_adv_conf.rss_conf.rss_hf = RSS_TYPES;
		conf.rx_adv_conf.rss_conf.rss_key = frames_rss_key;
		conf.rx_adv_conf.rss_conf.rss_key_len = sizeof(frames_rss_key);
	}
	/* The stock driver does not offer it with MPRQ. */
	if (!settings->no_fast_free)
		conf.txmode.offloads |= info->tx_offload_capa & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	return conf;
}

static int set_up_rx_queue(uint16_t port, uint16_t queue)
{
	union rte_eth_rxseg segments[] = {
		{ .split = { .mp = pools[0], .length = settings->split } }, { .split.mp = pools[1] }
	};
	const struct rte_eth_rxconf split = { .rx_seg = segments, .rx_nseg = RTE_DIM(segments) };

	if (settings->split)
		return rte_eth_rx_queue_setup(port, queue, LAP, SOCKET_ID_ANY, &split, NULL);
	return rte_eth_rx_queue_setup(port, queue, LAP, SOCKET_ID_ANY, NULL,
				      pools[queue % settings->pools]);
}

static int start_port(uint16_t port, const struct rte_eth_dev_info *info)
{
	struct rte_eth_conf conf = port_conf(info);
	int err = rte_eth_dev_configure(port, settings->queues, settings->tx_queues, &conf);

	if (!err && conf.rxmode.mtu)
		err = rte_eth_dev_set_mtu(port, conf.rxmode.mtu);
	for (uint16_t queue = 0; !err && queue < settings->queues; queue++)
		err = set_up_rx_queue(port, queue);
	for (uint16_t queue = 0; !err && queue < settings->tx_queues; queue++)
		err = rte_eth_tx_queue_setup(port, queue, LAP, SOCKET_ID_ANY, NULL);
	/* The stock driver looks for the stamp's field when it starts. */
	if (!err && settings->tx_offloads & RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP)
		err = rte_mbuf_dyn_tx_timestamp_register(NULL, NULL) ? -rte_errno : 0;
	if (!err)
		err = rte_eth_promiscuous_enable(port);
	if (!err)
		err = rte_eth_dev_start(port);
	return err || !settings->mark ? err : add_mark_rule(port);
}

/*
 * For each registration rdma-core reads /proc/self/smaps up to the address. So the regions are
 * static and side by side, where they stay one of the first mappings; otherwise this takes minutes.
 */
static int register_regions(enum side side, struct rte_device *device)
{
	static alignas(REGION_SIZE) char regions[MAX_REGIONS][REGION_SIZE];

	if (side == 0 && rte_extmem_register(regions, sizeof(regions), NULL, 0, REGION_SIZE) != 0)
		return -rte_errno;
	for (unsigned int i = 1; i < settings->regions; i++)
		if (rte_dev_dma_map(device, regions[i], (uintptr_t)regions[i], REGION_SIZE) != 0)
			return -rte_errno;
	return 0;
}

static int open_side(enum side side)
{
	static const char *const prefixes[SIDES] = { "mlxk", "mlx5" };
	uint16_t *port = &ethernet.port_ids[side];
	struct rte_eth_dev_info info;
	char name[RTE_ETH_NAME_MAX_LEN];
	int err;

	snprintf(name, sizeof(name), "%s%s", side_addresses[side],
		 settings->representor ? "_representor_vf0" : "");
	ethernet.wires[side] = settings->representor ? SIDES + side : side;
	if (rte_eth_dev_get_port_by_name(name, port) != 0 ||
	    rte_eth_dev_info_get(*port, &info) != 0 ||
	    strncmp(info.driver_name, prefixes[side], strlen(prefixes[side])) != 0)
		return cli_fail(-ENODEV, "the %s driver did not take %s%s", prefixes[side], name,
				side == STOCK ? "; is DPDK's mlx5 driver installed?" : "");
	err = settings->regions ? register_regions(side, info.device) : 0;
	if (!err)
		err = start_port(*port, &info);
	if (err)
		return cli_fail(err, "%s cannot run this scenario: %s", info.driver_name,
				rte_strerror(-err));
	return 0;
}

/* Enough to fill its share of the rings. */
static unsigned int pool_size(void)
{
	unsigned int rings = settings->queues + settings->tx_queues;

	return SIDES * (rings / settings->pools + (settings->pools > 1)) * LAP + 2 * POOL_CACHE;
}

int ports_open(const void *given)
{
	int err = 0;

	*settings = *(const struct ethernet_settings *)given;
	settings->burst = settings->burst ? settings->burst : FULL_BURST;
	settings->queues = settings->queues ? settings->queues : 1;
	settings->tx_queues = settings->tx_queues ? settings->tx_queues : settings->queues;
	settings->pools = settings->pools ? settings->pools : 1;
	ethernet.round_queues = rte_align32pow2(settings->pools);
	settings->queues = RTE_MAX(settings->queues, ethernet.round_queues);
	frames_build();
	for (unsigned int i = 0; !err && i < (settings->split ? 2u : settings->pools); i++)
		err = pool_create(pool_size(), POOL_CACHE, RTE_MBUF_DEFAULT_BUF_SIZE, &pools[i]);
	if (!err && settings->model && mlxk_sim_set(settings->model) != 0)
		err = cli_fail(-EINVAL, "the software adapter refuses %s", settings->model);
	for (enum side side = 0; !err && side < SIDES; side++)
		err = open_side(side);
	return err;
}

void ports_close(void)
{
	uint16_t port;

	RTE_ETH_FOREACH_DEV (port) {
		rte_flow_flush(port, &(struct rte_flow_error){ 0 });
		rte_eth_dev_stop(port);
		rte_eth_dev_close(port);
	}
	for (unsigned int i = 0; i < MAX_POOLS; i++)
		rte_mempool_free(pools[i]);
}

uint64_t ports_read_counter(enum side side, const char *name)
{
	uint64_t value = 0;

	mlxk_sim_counter(side, name, &value);
	return value;
}

json_t *ports_describe(enum side side)
{
	struct rte_eth_burst_mode rx = { .info = "unknown" }, tx = rx;
	struct rte_eth_dev_info info;
	double compressed = (double)ports_read_counter(side, "rx_compressed");
	uint16_t port = ethernet.port_ids[side];

	if (rte_eth_dev_info_get(port, &info))
		info.driver_name = "unknown";
	rte_eth_rx_burst_mode_get(port, 0, &rx);
	rte_eth_tx_burst_mode_get(port, 0, &tx);
	return json_pack("{ss ss ss sf si si}", "driver", info.driver_name, "rx_burst", rx.info,
			 "tx_burst", tx.info, "compressed_share",
			 compressed / (double)ports_read_counter(side, "rx_frames"), "pool_stride",
			 (int)pool_stride(pools[0]), "memory_keys",
			 mlxk_sim_objects(side, "mkey", NULL, 0));
}

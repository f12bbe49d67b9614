/* SPDX-License-Identifier: BSD-3-Clause */
/* The verbs that configure the port and read its counters. */
#include <inttypes.h>

#include "test/model/script/script.h"

#define RSS_KEY_BYTES 40

struct rte_mempool *pool;
uint16_t queue_count;

static uint64_t offloads(const char *list, const char *(*name_of)(uint64_t))
{
	uint64_t flags = 0;

	for (char *rest = text(list); rest;) {
		const char *name = strsep(&rest, ",");
		uint64_t flag = 1;

		while (flag && strcasecmp(name_of(flag), name) != 0)
			flag <<= 1;
		MUST(flag ? 0 : -EINVAL);
		flags |= flag;
	}
	return flags;
}

static struct rte_eth_rss_conf rss_conf(void)
{
	static uint8_t rss_key[RSS_KEY_BYTES];

	from_hex(text("key"), rss_key, sizeof(rss_key));
	return (struct rte_eth_rss_conf){ .rss_key = rss_key,
					  .rss_key_len = sizeof(rss_key),
					  .rss_hf = RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP |
						    RTE_ETH_RSS_UDP };
}

/* rx= and tx= list offloads; also queues=, descriptors=, mtu=, promiscuous=, and key= for RSS. */
void do_start(void)
{
	struct rte_eth_conf conf = {
		.rxmode.offloads = offloads("rx", rte_eth_dev_rx_offload_name),
		.txmode.offloads = offloads("tx", rte_eth_dev_tx_offload_name),
	};
	uint16_t descriptors = number("descriptors", 256);
	struct rte_eth_burst_mode mode;

	if (text("key")) {
		conf.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
		conf.rx_adv_conf.rss_conf = rss_conf();
	}
	queue_count = number("queues", 1);
	pool = rte_pktmbuf_pool_create("pool", 4095, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE,
				       SOCKET_ID_ANY);
	MUST(pool ? 0 : -rte_errno);
	MUST(rte_eth_dev_configure(PORT, queue_count, 1, &conf));
	MUST(rte_eth_dev_set_mtu(PORT, number("mtu", RTE_ETHER_MTU)));
	for (uint16_t queue = 0; queue < queue_count; queue++)
		MUST(rte_eth_rx_queue_setup(PORT, queue, descriptors, SOCKET_ID_ANY, NULL, pool));
	MUST(rte_eth_tx_queue_setup(PORT, 0, descriptors, SOCKET_ID_ANY, NULL));
	MUST(rte_eth_dev_start(PORT));
	if (number("promiscuous", 1))
		MUST(rte_eth_promiscuous_enable(PORT));
	MUST(rte_eth_rx_burst_mode_get(PORT, 0, &mode));
	printf("{\"rx_path\": \"%s\"}\n", mode.info);
}

void do_stop(void)
{
	MUST(rte_eth_dev_stop(PORT));
	MUST(rte_eth_dev_close(PORT));
}

/* key= changes the RSS key, and table= the queues, which are repeated to fill the table. */
void do_rss(void)
{
	struct rte_eth_rss_reta_entry64 table[RTE_ETH_RSS_RETA_SIZE_512 / RTE_ETH_RETA_GROUP_SIZE];
	uint16_t queues[RTE_ETH_RETA_GROUP_SIZE];
	size_t count = numbers("table", queues, RTE_DIM(queues));
	struct rte_eth_rss_conf conf = rss_conf();
	struct rte_eth_dev_info info;

	if (text("key"))
		MUST(rte_eth_dev_rss_hash_update(PORT, &conf));
	if (!count)
		return;
	MUST(rte_eth_dev_info_get(PORT, &info));
	for (size_t i = 0; i < info.reta_size; i++) {
		table[i / RTE_ETH_RETA_GROUP_SIZE].mask = UINT64_MAX;
		table[i / RTE_ETH_RETA_GROUP_SIZE].reta[i % RTE_ETH_RETA_GROUP_SIZE] =
			queues[i % count];
	}
	MUST(rte_eth_dev_rss_reta_update(PORT, table, info.reta_size));
}

void do_strip(void)
{
	MUST(rte_eth_dev_set_vlan_strip_on_queue(PORT, 0, number("on", 1)));
}

void do_mtu(void)
{
	MUST(rte_eth_dev_set_mtu(PORT, number("bytes", RTE_ETHER_MTU)));
}

void do_restart_queues(void)
{
	MUST(rte_eth_dev_rx_queue_stop(PORT, 0));
	MUST(rte_eth_dev_tx_queue_stop(PORT, 0));
	MUST(rte_eth_dev_rx_queue_start(PORT, 0));
	MUST(rte_eth_dev_tx_queue_start(PORT, 0));
}

void do_stats(void)
{
	struct rte_eth_stats stats;
	uint64_t compressed = 0, clock = 0;

	MUST(rte_eth_stats_get(PORT, &stats));
	MUST(mlxk_sim_counter(PORT, "rx_compressed", &compressed));
	MUST(-abs(rte_eth_read_clock(PORT, &clock)));
	printf("{\"missed\": %" PRIu64 ", \"rx_errors\": %" PRIu64 ", \"tx_errors\": %" PRIu64
	       ", \"compressed\": %" PRIu64 ", \"clock\": %" PRIu64 "}\n",
	       stats.imissed, stats.ierrors, stats.oerrors, compressed, clock);
}

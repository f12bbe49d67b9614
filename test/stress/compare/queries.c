/* SPDX-License-Identifier: BSD-3-Clause */
/* The steps that read what the ports say of themselves, and their statistics. */

#include "test/stress/compare/compare.h"

#define MAX_XSTATS 256

static void compare_queues(uint16_t index)
{
	struct rte_eth_rxq_info rx[SIDES];
	struct rte_eth_txq_info tx[SIDES];

	if (AGREE(rte_eth_rx_queue_info_get(id, index, &rx[side]))) {
		SAME(rx[side].nb_desc);
		SAME(rx[side].queue_state);
		/* With MPRQ, the stock driver names its pool of strides. */
		if (!strstr(both.args, "mprq"))
			SAME(rte_pktmbuf_data_room_size(rx[side].mp));
	}
	if (AGREE(rte_eth_tx_queue_info_get(id, index, &tx[side]))) {
		SAME(tx[side].nb_desc);
		SAME(tx[side].queue_state);
		SAME(tx[side].conf.offloads);
	}
}

void step_info(void)
{
	struct rte_eth_dev_info info[SIDES];
	char firmware[SIDES][64];

	AGREE(rte_eth_dev_info_get(id, &info[side]));
	if (strcmp(info[STOCK].driver_name, info[OURS].driver_name) != 0)
		notice("The driver's name");
	if (info[STOCK].reta_size != info[OURS].reta_size)
		notice("RSS");
	SAME(*info[side].dev_flags);
	SAME(info[side].min_mtu);
	SAME(info[side].max_mtu);
	SAME(info[side].min_rx_bufsize);
	SAME(info[side].max_rx_pktlen);
	SAME(info[side].speed_capa);
	SAME(info[side].flow_type_rss_offloads);
	/* With MPRQ, only we offer fast free and buffer split. */
	SAME(info[side].tx_offload_capa |
	     (strstr(both.args, "mprq") ? RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE : 0));
	SAME(info[side].rx_offload_capa |
	     (strstr(both.args, "mprq") ? RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT : 0));
	SAME(info[side].default_rxportconf.ring_size);
	SAME(info[side].default_txportconf.ring_size);
	AGREE(rte_eth_dev_fw_version_get(id, firmware[side], sizeof(firmware[side])));
	SAME(strcmp(firmware[side], firmware[STOCK]) != 0);
	compare_queues(PICK(0, QUEUES - 1));
}

static void reset_stats(void)
{
	AGREE(rte_eth_stats_reset(id));
	both.counted = (struct rte_eth_stats){ 0 };
	both.rx_miscounted = both.tx_miscounted = both.overflowed = false;
}

/* Ours must be true. The stock driver's may be otherwise only for a cause that a step has seen. */
static void compare_count(const char *name, const uint64_t *counts, uint64_t truth, bool excused)
{
	if (counts[OURS] != truth)
		differ("our %s is %" PRIu64 ", and the truth %" PRIu64, name, counts[OURS], truth);
	if (excused && counts[STOCK] != truth)
		notice("Statistics");
	else
		same(name, counts[STOCK], truth);
}

#define COMPARE_COUNT(member, excused)                                                  \
	compare_count(#member, (uint64_t[]){ stats[STOCK].member, stats[OURS].member }, \
		      both.counted.member, excused)

void step_stats(void)
{
	struct rte_eth_stats stats[SIDES];

	AGREE(rte_eth_stats_get(id, &stats[side]));
	COMPARE_COUNT(ipackets, both.rx_miscounted);
	COMPARE_COUNT(ibytes, both.rx_miscounted);
	COMPARE_COUNT(opackets, both.tx_miscounted);
	COMPARE_COUNT(obytes, both.tx_miscounted);
	SAME(stats[side].imissed);
	if (both.overflowed && stats[STOCK].ierrors != stats[OURS].ierrors)
		notice("Statistics");
	else
		SAME(stats[side].ierrors);
	SAME(stats[side].oerrors);
	SAME(stats[side].rx_nombuf);
	if (ONE_IN(4) || both.rx_miscounted || both.tx_miscounted || both.overflowed)
		reset_stats();
}

/* Each of the stock driver's, but those of scheduled sending. */
void step_xstats(void)
{
	static struct rte_eth_xstat_name names[MAX_XSTATS];
	static struct rte_eth_xstat values[MAX_XSTATS];
	const int count = rte_eth_xstats_get_names(ID(STOCK), names, MAX_XSTATS);

	step_stats();
	assert_in_range(count, 1, MAX_XSTATS);
	assert_int_equal(rte_eth_xstats_get(ID(STOCK), values, MAX_XSTATS), count);
	for (int i = 0; i < count; i++) {
		uint64_t id, value;

		if (strncmp(names[i].name, "tx_pp_", strlen("tx_pp_")) == 0)
			continue;
		if (rte_eth_xstats_get_id_by_name(ID(OURS), names[i].name, &id))
			differ("only the stock driver has %s", names[i].name);
		assert_int_equal(rte_eth_xstats_get_by_id(ID(OURS), &id, &value, 1), 1);
		if (!both.steered_apart || !strstr(names[i].name, "discard"))
			same(names[i].name, values[i].value, value);
	}
	if (ONE_IN(2))
		reset_xstats();
}

void reset_xstats(void)
{
	AGREE(rte_eth_xstats_reset(id));
	both.steered_apart = false;
	if (test_stats(&both.ports[STOCK]).ipackets && !test_stats(&both.ports[OURS]).ipackets)
		notice("Statistics");
	reset_stats();
}

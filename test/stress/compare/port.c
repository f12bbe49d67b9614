/* SPDX-License-Identifier: BSD-3-Clause */
/* The steps that configure, start and stop the ports and their queues, and that set the link. */

#include "test/stress/compare/compare.h"

#define RX_OFFLOADS                                                    \
	(RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_VLAN_STRIP | \
	 RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_VLAN_FILTER | \
	 RTE_ETH_RX_OFFLOAD_RSS_HASH)
#define RARE_RX_OFFLOADS (RTE_ETH_RX_OFFLOAD_TIMESTAMP | RTE_ETH_RX_OFFLOAD_KEEP_CRC)

static uint16_t any_mtu(void)
{
	return ONE_IN(2) ? RTE_ETHER_MTU :
			   ONE_OF(68, PICK(200, 600), PICK(2026, 2034), 9000, PICK(68, 9978), 9979);
}

static struct rte_eth_conf any_conf(void)
{
	static uint8_t rss_key[RSS_KEY_BYTES];
	struct rte_eth_conf conf = { .rxmode.mtu = ONE_IN(4) ? 0 : any_mtu() };
	struct rte_eth_rss_conf *rss = &conf.rx_adv_conf.rss_conf;

	conf.rxmode.offloads = SOME_OF(RX_OFFLOADS);
	conf.rxmode.offloads |= ONE_IN(4) ? SOME_OF(RARE_RX_OFFLOADS) : 0;
	conf.rxmode.offloads |=
		conf.rxmode.mtu > RTE_ETHER_MTU && !ONE_IN(8) ? RTE_ETH_RX_OFFLOAD_SCATTER : 0;
	conf.txmode.offloads = ONE_IN(4) ? 0 :
					   SOME_OF(both.ports[STOCK].info.tx_offload_capa &
						   both.ports[OURS].info.tx_offload_capa);
	conf.rxmode.mq_mode = ONE_IN(8) ? PICK(0, RTE_ETH_MQ_RX_VMDQ_DCB_RSS) : RTE_ETH_MQ_RX_RSS;
	conf.txmode.mq_mode = ONE_IN(8) ? PICK(0, RTE_ETH_MQ_TX_VMDQ_ONLY) : RTE_ETH_MQ_TX_NONE;
	conf.dcb_capability_en = ONE_IN(16);
	conf.intr_conf.lsc = ONE_IN(4);
	conf.intr_conf.rxq = ONE_IN(8);
	rss->rss_hf = any_rss_types();
	if (ONE_IN(3)) {
		test_random_fill(&both.random, rss_key, sizeof(rss_key));
		rss->rss_key = rss_key;
		rss->rss_key_len = ONE_IN(16) ? 16 : sizeof(rss_key);
	}
	return conf;
}

static void set_up_rx(uint16_t index)
{
	const uint16_t descriptors = ONE_OF(128, 256, 200, 512);
	const bool scatters = both.conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_SCATTER;
	const enum pool pool = ONE_IN(scatters ? 3 : 50) ? POOL_SMALL : POOL_PLAIN;
	const uint32_t bytes = rte_pktmbuf_data_room_size(pools[STOCK][pool]);
	const uint32_t segments =
		rte_align32pow2((RTE_PKTMBUF_HEADROOM + both.mtu + FRAME_OVERHEAD - 1) / bytes + 1);
	struct rte_eth_rxconf conf = { .offloads = ONE_IN(6) ? RTE_ETH_RX_OFFLOAD_VLAN_STRIP : 0 };
	bool done;

	both.rx_miscounted = true; /* The stock driver forgets the old queue's counts. */
	conf.rx_deferred_start = ONE_IN(24);
	note("Rx queue %u: %u descriptors of %u bytes, offloads %#" PRIx64 ", deferred %u", index,
	     descriptors, bytes, conf.offloads, conf.rx_deferred_start);
	done = agree_but_for_code(
		ON_BOTH(rte_eth_rx_queue_setup(id, index, descriptors, SOCKET_ID_ANY, &conf,
					       pools[side][pool])),
		"rte_eth_rx_queue_setup");
	if (both.started || index >= both.rx_count)
		return;
	both.rx[index] = (struct queue){
		.set_up = done,
		.offloads = conf.offloads,
		.room = bytes * segments - RTE_PKTMBUF_HEADROOM,
		.depth = rte_align32pow2(descriptors) / segments,
	};
}

static void set_up_tx(uint16_t index)
{
	const uint16_t descriptors = ONE_OF(0, 256, 300, 1024);
	const struct rte_eth_txconf conf = { .tx_deferred_start = ONE_IN(24) };

	both.tx_miscounted = true;
	note("Tx queue %u: %u descriptors, deferred %u", index, descriptors,
	     conf.tx_deferred_start);
	if (AGREE(rte_eth_tx_queue_setup(id, index, descriptors, SOCKET_ID_ANY, &conf)))
		both.tx[index] =
			(struct queue){ .set_up = true, .offloads = both.conf.txmode.offloads };
}

void step_set_up(void)
{
	const uint16_t index = PICK(0, QUEUES - 1);

	ONE_IN(2) && !both.queues_fixed ? set_up_rx(index) : set_up_tx(index);
}

void step_configure(void)
{
	const struct rte_eth_conf conf = any_conf();
	const uint16_t rx = PICK(1, QUEUES), tx = PICK(1, QUEUES);
	bool done;

	if (both.queues_fixed)
		return;
	note("%u and %u queues, MTU %u, mq_mode %u, offloads %#" PRIx64 " and %#" PRIx64
	     ", RSS %#" PRIx64,
	     rx, tx, conf.rxmode.mtu, conf.rxmode.mq_mode, conf.rxmode.offloads,
	     conf.txmode.offloads, conf.rx_adv_conf.rss_conf.rss_hf);
	done = AGREE(rte_eth_dev_configure(id, rx, tx, &conf));
	if (both.started)
		return;
	both.configured = done;
	if (!done)
		return;
	both.conf = conf;
	both.mtu = conf.rxmode.mtu ?: RTE_ETHER_MTU;
	both.rx_count = rx;
	both.tx_count = tx;
	both.reta_updated = false;
	both.queues_fixed = strstr(both.args, "mprq");
	for (uint16_t i = 0; i < QUEUES; i++) {
		both.rx[i].set_up &= i < rx;
		both.tx[i].set_up &= i < tx;
		if (i < rx && (both.rx[i].set_up || !ONE_IN(30)))
			set_up_rx(i);
		if (i < tx && (both.tx[i].set_up || !ONE_IN(10)))
			set_up_tx(i);
	}
}

/* The stock driver starts a queue that was to be deferred. */
static void start_deferred(uint16_t index)
{
	struct rte_eth_rxq_info rx[SIDES];
	struct rte_eth_txq_info tx[SIDES];

	if (both.rx[index].set_up && AGREE(rte_eth_rx_queue_info_get(id, index, &rx[side])) &&
	    rx[OURS].conf.rx_deferred_start && rx[STOCK].queue_state != rx[OURS].queue_state) {
		notice("Settings are not ignored");
		assert_int_equal(rte_eth_dev_rx_queue_start(ID(OURS), index), 0);
	}
	if (both.tx[index].set_up && AGREE(rte_eth_tx_queue_info_get(id, index, &tx[side])) &&
	    tx[OURS].conf.tx_deferred_start && tx[STOCK].queue_state != tx[OURS].queue_state) {
		notice("Settings are not ignored");
		assert_int_equal(rte_eth_dev_tx_queue_start(ID(OURS), index), 0);
	}
}

void step_start(void)
{
	const struct results results = ON_BOTH(rte_eth_dev_start(id));
	bool any_rx = false;

	for (uint16_t i = 0; i < QUEUES; i++)
		any_rx |= both.rx[i].set_up;
	if (!any_rx && only_we_take(results)) {
		assert_int_equal(rte_eth_dev_stop(ID(OURS)), 0);
		return;
	}
	if (!agree_but_for_code(results, "rte_eth_dev_start") || both.started)
		return;
	both.started = true;
	step_stats();
	reset_xstats(); /* A start resets the stock driver's. */
	for (uint16_t i = 0; i < QUEUES; i++) {
		start_deferred(i);
		both.rx[i].started = both.rx[i].set_up;
		both.tx[i].started = both.tx[i].set_up;
	}
}

void step_stop(void)
{
	finish_sending();
	AGREE(rte_eth_dev_stop(id));
	both.started = false;
	for (uint16_t i = 0; i < QUEUES; i++)
		both.rx[i].started = both.tx[i].started = false;
	flows_stopped();
}

static void toggle_rx(uint16_t index)
{
	struct queue *queue = &both.rx[index];
	struct results results = ON_BOTH((queue->started ? rte_eth_dev_rx_queue_stop :
							   rte_eth_dev_rx_queue_start)(id, index));

	/* Only the stock driver's plainest burst lets a queue stop. */
	if (queue->started && only_we_take(results))
		assert_int_equal(rte_eth_dev_rx_queue_start(ID(OURS), index), 0);
	else if (agree(results, "an Rx queue's start or stop"))
		queue->started = !queue->started;
}

void step_toggle_queue(void)
{
	const uint16_t index = PICK(0, QUEUES - 1);
	struct queue *tx = &both.tx[index];

	note("queue %u", index);
	if (ONE_IN(2)) {
		toggle_rx(index);
		return;
	}
	finish_sending();
	if (AGREE((tx->started ? rte_eth_dev_tx_queue_stop : rte_eth_dev_tx_queue_start)(id,
											 index)))
		tx->started = !tx->started;
}

void step_mtu(void)
{
	const uint16_t mtu = any_mtu();
	uint16_t got[SIDES];

	if (both.queues_fixed)
		return;
	note("MTU %u", mtu);
	if (AGREE(rte_eth_dev_set_mtu(id, mtu)))
		both.mtu = mtu;
	AGREE(rte_eth_dev_get_mtu(id, &got[side]));
	SAME(got[side]);
}

static void compare_links(void)
{
	struct rte_eth_link links[SIDES];

	AGREE(rte_eth_link_get_nowait(id, &links[side]));
	SAME(links[side].link_status);
	SAME(links[side].link_speed);
	SAME(links[side].link_duplex);
	SAME(links[side].link_autoneg);
}

void step_link(void)
{
	/* With link interrupts, what ethdev reports depends on when EAL's thread runs. */
	if (both.conf.intr_conf.lsc)
		return;
	AGREE(rte_eth_dev_set_link_down(id));
	compare_links();
	step_receive();
	AGREE(rte_eth_dev_set_link_up(id));
	compare_links();
}

void step_pause(void)
{
	struct rte_eth_fc_conf conf = { .mode = PICK(RTE_ETH_FC_NONE, RTE_ETH_FC_FULL) },
			       got[SIDES];

	conf.autoneg = ONE_IN(8);
	note("pause mode %u, autoneg %u", conf.mode, conf.autoneg);
	if (!AGREE(rte_eth_dev_flow_ctrl_set(id, &conf)))
		return;
	AGREE(rte_eth_dev_flow_ctrl_get(id, &got[side]));
	SAME(got[side].mode);
	SAME(got[side].autoneg);
}

void step_tunnel_port(void)
{
	struct rte_eth_udp_tunnel tunnel = { .udp_port = ONE_OF(4789, 4790, 6081) };
	struct results results;

	tunnel.prot_type = ONE_OF(RTE_ETH_TUNNEL_TYPE_VXLAN, RTE_ETH_TUNNEL_TYPE_VXLAN_GPE,
				  RTE_ETH_TUNNEL_TYPE_GENEVE);
	note("tunnel %u on port %u", tunnel.prot_type, tunnel.udp_port);
	results = ON_BOTH(rte_eth_dev_udp_tunnel_port_add(id, &tunnel));
	if (!both.isolated || !only_we_take(results))
		agree(results, "rte_eth_dev_udp_tunnel_port_add");
	AGREE(rte_eth_dev_udp_tunnel_port_delete(id, &tunnel));
}

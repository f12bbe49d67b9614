/* SPDX-License-Identifier: BSD-3-Clause */
/* The steps that configure, start and stop the port and its queues. */

#include "test/stress/walk/walk.h"

#define RX_OFFLOADS                                                    \
	(RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_VLAN_STRIP | \
	 RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_VLAN_FILTER)
#define RARE_RX_OFFLOADS (RTE_ETH_RX_OFFLOAD_TIMESTAMP | RTE_ETH_RX_OFFLOAD_KEEP_CRC)
#define TX_OFFLOADS                                                       \
	(RTE_ETH_TX_OFFLOAD_VLAN_INSERT | RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | \
	 RTE_ETH_TX_OFFLOAD_UDP_CKSUM | RTE_ETH_TX_OFFLOAD_TCP_CKSUM |    \
	 RTE_ETH_TX_OFFLOAD_TCP_TSO | RTE_ETH_TX_OFFLOAD_MULTI_SEGS |     \
	 RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE | RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP)

static uint16_t any_mtu(void)
{
	return ONE_OF(PICK(200, 600), RTE_ETHER_MTU, RTE_ETHER_MTU, RTE_ETHER_MTU, PICK(2020, 2035),
		      PICK(200, walk.port.info.max_mtu), walk.port.info.max_mtu);
}

static uint64_t some_of(uint64_t bits)
{
	return bits & test_random(&walk.random);
}

static struct rte_eth_conf any_conf(void)
{
	struct rte_eth_conf conf = { .rxmode.mtu = any_mtu() };

	conf.rxmode.offloads = some_of(ONE_IN(4) ? RX_OFFLOADS | RARE_RX_OFFLOADS : RX_OFFLOADS) &
			       walk.port.info.rx_offload_capa;
	if (conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_SCATTER &&
	    !(conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC) && ONE_IN(4)) {
		conf.rxmode.offloads |= RTE_ETH_RX_OFFLOAD_TCP_LRO;
		conf.rxmode.max_lro_pkt_size = PICK(RTE_ETHER_MIN_LEN, 9000);
	}
	conf.txmode.offloads =
		some_of(ONE_IN(4) ? 0 : TX_OFFLOADS) & walk.port.info.tx_offload_capa;
	conf.intr_conf.rxq = ONE_IN(4);
	conf.intr_conf.lsc = ONE_IN(2);
	conf.intr_conf.rmv = ONE_IN(2);
	if (!ONE_IN(4)) {
		conf.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
		conf.rx_adv_conf.rss_conf.rss_hf = ONE_OF(RTE_ETH_RSS_IP, RSS_PLAIN_TYPES);
	}
	return conf;
}

/* ethdev releases the queues past the new counts, and all of them if the driver refuses. */
static void follow_queue_counts(void)
{
	assert_int_equal(rte_eth_dev_info_get(walk.port.id, &walk.port.info), 0);
	walk.rx_count = walk.port.info.nb_rx_queues;
	walk.tx_count = walk.port.info.nb_tx_queues;
	for (uint16_t i = 0; i < WALK_QUEUES; i++) {
		walk.rx[i].state.set_up &= i < walk.rx_count;
		walk.tx[i].set_up &= i < walk.tx_count;
	}
}

static void reset_strip(struct walk_rx_queue *queue)
{
	queue->strips =
		queue->own_strip || walk.conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
}

void walk_configure(void)
{
	struct rte_eth_conf conf = any_conf();
	uint16_t rx = PICK(!ONE_IN(8), WALK_QUEUES), tx = PICK(!rx || !ONE_IN(8), WALK_QUEUES);
	bool right = !walk.started, done;

	if (ONE_IN(16)) {
		conf.txmode.hw_vlan_insert_pvid = 1;
		right = false;
	}
	NOTE("  %u and %u queues, MTU %u, offloads %#" PRIx64 " and %#" PRIx64, rx, tx,
	     conf.rxmode.mtu, conf.rxmode.offloads, conf.txmode.offloads);
	done = ATTEMPT(right, rte_eth_dev_configure(walk.port.id, rx, tx, &conf));
	if (walk.started)
		return;
	walk.configured = done;
	follow_queue_counts();
	if (done) {
		walk.conf = conf;
		walk.mtu = conf.rxmode.mtu;
		walk_rss_reset();
		for (uint16_t i = 0; i < walk.rx_count; i++)
			reset_strip(&walk.rx[i]);
		walk_configure_flow_queue();
	}
}

static bool may_set_up(uint16_t index, uint16_t count, uint16_t descriptors)
{
	return !walk.started && index < count && descriptors <= WALK_MAX_DESCRIPTORS;
}

static uint16_t any_descriptors(void)
{
	return ONE_IN(32) ? UINT16_MAX : ONE_OF(64, PICK(1, WALK_MAX_DESCRIPTORS));
}

static bool holds(struct rte_mempool *pool, uint32_t mtu)
{
	return RTE_PKTMBUF_HEADROOM + mtu + WALK_FRAME_OVERHEAD <= rte_pktmbuf_data_room_size(pool);
}

static bool scatters(void)
{
	return walk.conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_SCATTER;
}

static void set_up_rx(uint16_t index)
{
	const uint16_t descriptors = any_descriptors();
	const bool right = may_set_up(index, walk.rx_count, descriptors);
	struct walk_rx_queue queue = {
		.pool = walk_pools[ONE_IN(8) ? WALK_POOL_RX_SMALL : WALK_POOL_RX]
	};
	union rte_eth_rxseg segments[] = { { .split.mp = queue.pool }, { .split.mp = queue.pool } };
	struct rte_eth_rxconf conf = { .offloads = ONE_IN(4) ? RTE_ETH_RX_OFFLOAD_VLAN_STRIP : 0 };

	conf.rx_deferred_start = queue.state.deferred = ONE_IN(12);
	queue.own_strip = conf.offloads & ~walk.conf.rxmode.offloads;
	reset_strip(&queue);
	if (scatters() && queue.pool == walk_pools[WALK_POOL_RX] && ONE_IN(6)) {
		segments[0].split.length = PICK(122, 300);
		segments[0].split.offset = PICK(0, 64);
		conf.offloads |= RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT;
		conf.rx_seg = segments;
		conf.rx_nseg = RTE_DIM(segments);
	}
	NOTE("  Rx queue %u: %u descriptors from %s", index, descriptors, queue.pool->name);
	queue.state.set_up =
		ATTEMPT(right && (scatters() || holds(queue.pool, walk.mtu)),
			rte_eth_rx_queue_setup(walk.port.id, index, descriptors, SOCKET_ID_ANY,
					       &conf, conf.rx_nseg ? NULL : queue.pool));
	if (right)
		walk.rx[index] = queue;
}

static void set_up_tx(uint16_t index)
{
	const uint16_t descriptors = any_descriptors();
	const bool right = may_set_up(index, walk.tx_count, descriptors);
	const struct rte_eth_txconf conf = { .tx_deferred_start = ONE_IN(12) };
	struct walk_queue queue = { .deferred = conf.tx_deferred_start };

	NOTE("  Tx queue %u: %u descriptors", index, descriptors);
	queue.set_up = ATTEMPT(right, rte_eth_tx_queue_setup(walk.port.id, index, descriptors,
							     SOCKET_ID_ANY, &conf));
	if (right)
		walk.tx[index] = queue;
}

void walk_set_up_rx(void)
{
	set_up_rx(PICK(0, WALK_QUEUES));
}

void walk_set_up_tx(void)
{
	set_up_tx(PICK(0, WALK_QUEUES));
}

static bool fits_one_mbuf(uint32_t mtu)
{
	if (walk.conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC)
		mtu += RTE_ETHER_CRC_LEN;
	for (uint16_t i = 0; i < walk.rx_count; i++)
		if (!holds(walk.rx[i].state.set_up ? walk.rx[i].pool : walk_pools[WALK_POOL_RX],
			   mtu))
			return false;
	return true;
}

static bool frames_fit(void)
{
	return scatters() || fits_one_mbuf(walk.mtu);
}

static uint16_t first_missing_rx(void)
{
	uint16_t i = 0;

	while (i < walk.rx_count && walk.rx[i].state.set_up)
		i++;
	return i;
}

static uint16_t first_missing_tx(void)
{
	uint16_t i = 0;

	while (i < walk.tx_count && walk.tx[i].set_up)
		i++;
	return i;
}

void walk_start(void)
{
	bool right = walk.configured && walk_flows_fit(walk.rx_count);

	/* A port also starts without some queues, or with short mbufs. mlxk-compare judges that. */
	if (right && (first_missing_rx() < walk.rx_count || first_missing_tx() < walk.tx_count ||
		      !frames_fit()))
		return;
	if (!ATTEMPT(right, rte_eth_dev_start(walk.port.id)))
		walk_check_pools();
	else if (!walk.started) {
		walk.started = true;
		walk.mtu_at_start = walk.mtu;
		walk_counts[WALK_STARTS]++;
		for (uint16_t i = 0; i < walk.rx_count; i++)
			walk.rx[i].state.started = !walk.rx[i].state.deferred;
		for (uint16_t i = 0; i < walk.tx_count; i++)
			walk.tx[i].started = !walk.tx[i].deferred;
	}
}

void walk_mend(void)
{
	bool whole = first_missing_rx() == walk.rx_count;

	if (!walk.configured || !frames_fit() || !walk_flows_fit(walk.rx_count))
		walk_configure();
	else if (!whole)
		set_up_rx(first_missing_rx());
	else if (first_missing_tx() < walk.tx_count)
		set_up_tx(first_missing_tx());
	else
		walk_start();
}

void walk_stopped(void)
{
	walk.started = false;
	for (uint16_t i = 0; i < WALK_QUEUES; i++) {
		walk_rx_stopped(i);
		walk_tx_stopped(i);
	}
}

/* Stopping a stalled queue waits out the driver's timeout, in real time. */
static void seldom_stay_stalled(void)
{
	if (walk.stalled && !walk.dead && !ONE_IN(4))
		walk_stall();
}

void walk_stop(void)
{
	static const char *const types[] = { "rq", "sq", "rqt", "tir", "root_rule" };

	seldom_stay_stalled();
	if (!ATTEMPT(true, rte_eth_dev_stop(walk.port.id)))
		assert_int_equal(rte_eth_dev_stop(walk.port.id), 0);
	walk_stopped();
	walk_check_pools();
	for (size_t i = 0; !walk.dead && i < RTE_DIM(types); i++)
		assert_int_equal(steer_objects(&walk.port, types[i]), 0);
}

/* Mostly starts a queue. It stops none on a stopped port, where DPDK's releases differ. */
void walk_toggle_rx(void)
{
	uint16_t index = PICK(0, WALK_QUEUES - 1);
	bool right = walk.started && index < walk.rx_count;

	NOTE("  Rx queue %u", index);
	if (!walk.started || !ONE_IN(4))
		walk.rx[index].state.started |=
			ATTEMPT(right, rte_eth_dev_rx_queue_start(walk.port.id, index));
	else if (ATTEMPT(right, rte_eth_dev_rx_queue_stop(walk.port.id, index)))
		walk_rx_stopped(index);
}

void walk_toggle_tx(void)
{
	uint16_t index = PICK(0, WALK_QUEUES - 1);
	bool right = walk.started && index < walk.tx_count;

	NOTE("  Tx queue %u", index);
	if (!walk.started || !ONE_IN(4)) {
		walk.tx[index].started |=
			ATTEMPT(right, rte_eth_dev_tx_queue_start(walk.port.id, index));
		return;
	}
	seldom_stay_stalled();
	if (ATTEMPT(right, rte_eth_dev_tx_queue_stop(walk.port.id, index)))
		walk_tx_stopped(index);
	else
		walk_heed_failure(index, 0);
}

void walk_set_mtu(void)
{
	uint16_t mtu = ONE_IN(8) ? ONE_OF(walk.port.info.min_mtu - 1, walk.port.info.max_mtu + 1) :
				   any_mtu();
	bool right =
		walk.configured && mtu >= walk.port.info.min_mtu && mtu <= walk.port.info.max_mtu;

	/* What waits on a queue has to leave under the old MTU. */
	if (walk.stalled || walk.dead)
		return;
	/* A running port takes any MTU, but which longer frames then arrive is not predicted. */
	if (right && walk.started && mtu > walk.mtu_at_start && !fits_one_mbuf(mtu))
		return;
	walk_wire();
	NOTE("  %u", mtu);
	if (ATTEMPT(right, rte_eth_dev_set_mtu(walk.port.id, mtu)))
		walk.mtu = mtu;
}

/* Rates so high that the adapter's credit covers all that a queue can hold. */
void walk_set_rate(void)
{
	const uint16_t index = PICK(0, WALK_QUEUES - 1);
	struct rte_eth_link link;

	assert_int_equal(rte_eth_link_get_nowait(walk.port.id, &link), 0);
	if (!link.link_status || link.link_speed < RTE_ETH_SPEED_NUM_100G)
		return;
	walk.has_rates = true;
	ATTEMPT(index < walk.tx_count && walk.tx[index].set_up,
		rte_eth_set_queue_rate_limit(walk.port.id, index, ONE_OF(0, PICK(90000, 100000))));
}

void walk_set_threshold(void)
{
	const uint16_t index = PICK(0, WALK_QUEUES - 1);
	const uint8_t percent = ONE_OF(0, PICK(1, 99), PICK(1, 99), 100);

	ATTEMPT(index < walk.rx_count && walk.rx[index].state.set_up && percent < 100,
		rte_eth_rx_avail_thresh_set(walk.port.id, index, percent));
}

void walk_set_link(void)
{
	struct rte_eth_link link;

	walk.down = !walk.down && ONE_IN(8);
	NOTE("  %s", walk.down ? "down" : "up");
	assert_int_equal(walk.down ? rte_eth_dev_set_link_down(walk.port.id) :
				     rte_eth_dev_set_link_up(walk.port.id),
			 0);
	assert_int_equal(rte_eth_link_get_nowait(walk.port.id, &link), 0);
	assert_int_equal(link.link_status, walk_has_link());
}

void walk_reset_stats(void)
{
	if (ATTEMPT(true, ONE_IN(2) ? rte_eth_stats_reset(walk.port.id) :
				      rte_eth_xstats_reset(walk.port.id)))
		walk.stats = (struct rte_eth_stats){ 0 };
}

void walk_check_stats(void)
{
	const struct rte_eth_stats stats = test_stats(&walk.port);

	assert_int_equal(stats.ipackets, walk.stats.ipackets);
	assert_int_equal(stats.ibytes, walk.stats.ibytes);
	assert_int_equal(stats.ierrors, walk.stats.ierrors);
	assert_int_equal(stats.imissed, walk.counts_missed ? walk.stats.imissed : 0);
	assert_int_equal(stats.rx_nombuf, walk.stats.rx_nombuf);
	assert_int_equal(stats.opackets, walk.stats.opackets);
	assert_int_equal(stats.obytes, walk.stats.obytes);
	assert_int_equal(stats.oerrors, walk.stats.oerrors);
}

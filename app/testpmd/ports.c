/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Configures, starts and stops ports. A port is configured again only when a setting has changed,
 * so that what commands told the driver (RSS, addresses) outlives a stop. Main thread only.
 */
#include "app/testpmd/ports.h"

#include <rte_devargs.h>
#include <rte_errno.h>

#include "app/common/cli.h"
#include "app/common/pool.h"
#include "app/testpmd/flow.h"
#include "app/testpmd/options.h"

#define FRAME_OVERHEAD (RTE_ETHER_HDR_LEN + RTE_ETHER_CRC_LEN)

struct port ports[RTE_MAX_ETHPORTS];
struct rte_mempool *packet_pool;

int port_check(const struct port *port, int result, const char *action)
{
	if (result >= 0)
		return 0;
	return cli_fail(result, "port %u: cannot %s: %s", port->id, action, rte_strerror(-result));
}

/* Full rings (a driver may round them up to a power of two), full caches and bursts in hand. */
static uint64_t mbufs_needed(void)
{
	uint64_t rx = options.rx_queues * rte_align32pow2(options.rx_descriptors);
	uint64_t tx = options.tx_queues * rte_align32pow2(options.tx_descriptors);
	uint64_t per_core = options.mbuf_cache * 3 / 2 + options.burst * options.tx_segments;
	uint64_t cores = RTE_MIN(options.cores + 1, rte_lcore_count());

	return rte_eth_dev_count_avail() * (rx + tx) + cores * per_core + options.burst;
}

/* A pool that has become too small stays allocated: stopped queues still refer to it. */
static int provide_pool(void)
{
	uint64_t rx = rte_eth_dev_count_avail() * options.rx_queues * options.rx_descriptors;
	uint64_t mbufs =
		options.mbufs ? options.mbufs : RTE_MIN(mbufs_needed(), (uint64_t)INT32_MAX);
	struct rte_mempool *pool;
	bool in_use = false;
	uint16_t id;
	int err;

	if (mbufs <= rx)
		return cli_fail(-ENOMEM,
				"the Rx rings alone hold %" PRIu64
				" mbufs: raise --total-num-mbufs to %" PRIu64 ", or leave it out",
				rx, mbufs_needed());
	RTE_ETH_FOREACH_DEV (id)
		in_use |= ports[id].started;
	if (packet_pool && (in_use || packet_pool->size >= mbufs))
		return 0;
	err = pool_create(mbufs, options.mbuf_cache, options.mbuf_size, &pool);
	if (err)
		return err;
	/* Fast free needs every port on one pool. */
	RTE_ETH_FOREACH_DEV (id)
		ports[id].configured = false;
	packet_pool = pool;
	printf("Pool: %u mbufs of %" PRIu64 " bytes, stride %zu\n", pool->size, options.mbuf_size,
	       pool_stride(pool));
	return 0;
}

static int refuse_offload(const struct port *port, const char *side, uint64_t missing,
			  const char *(*name_of)(uint64_t))
{
	uint64_t first = missing & -missing;

	return cli_fail(-ENOTSUP, "port %u lacks the %s offload %s (0x%" PRIx64 "): leave it out",
			port->id, side, name_of(first), first);
}

static int change_offloads(struct port *port, uint64_t *in_use, uint64_t offloads, bool on)
{
	*in_use = on ? *in_use | offloads : *in_use & ~offloads;
	port->configured = false;
	return 0;
}

int port_set_rx_offload(struct port *port, uint64_t offloads, bool on)
{
	uint64_t missing = offloads & ~port->info.rx_offload_capa;

	if (on && missing)
		return refuse_offload(port, "Rx", missing, rte_eth_dev_rx_offload_name);
	return change_offloads(port, &port->rx_offloads, offloads, on);
}

int port_set_tx_offload(struct port *port, uint64_t offloads, bool on)
{
	uint64_t missing = offloads & ~port->info.tx_offload_capa;

	if (on && missing)
		return refuse_offload(port, "Tx", missing, rte_eth_dev_tx_offload_name);
	return change_offloads(port, &port->tx_offloads, offloads, on);
}

static int check_limit(const struct port *port, const char *option, uint64_t value, uint64_t limit)
{
	if (value <= limit)
		return 0;
	return cli_fail(-EINVAL, "port %u: %s is %" PRIu64 ", but can be at most %" PRIu64,
			port->id, option, value, limit);
}

static int check_settings(const struct port *port)
{
	const struct rte_eth_dev_info *info = &port->info;
	uint64_t room = options.mbuf_size - RTE_PKTMBUF_HEADROOM;

	if (!options.rx_queues && !options.tx_queues)
		return cli_fail(-EINVAL, "rxq and txq cannot both be 0");
	if (port->mtu && port->mtu + (uint64_t)FRAME_OVERHEAD > room &&
	    !(port->rx_offloads & RTE_ETH_RX_OFFLOAD_SCATTER))
		return cli_fail(
			-EINVAL,
			"port %u: its longest frame does not fit an mbuf: add --enable-scatter, or --mbuf-size=%u",
			port->id, port->mtu + FRAME_OVERHEAD + RTE_PKTMBUF_HEADROOM);
	if (check_limit(port, "rxq", options.rx_queues, info->max_rx_queues) ||
	    check_limit(port, "txq", options.tx_queues, info->max_tx_queues) ||
	    check_limit(port, "rxd", options.rx_descriptors, info->rx_desc_lim.nb_max) ||
	    check_limit(port, "txd", options.tx_descriptors, info->tx_desc_lim.nb_max))
		return -EINVAL;
	return 0;
}

static int set_up_queues(const struct port *port)
{
	uint16_t rx_size = options.rx_descriptors, tx_size = options.tx_descriptors;
	int socket = rte_eth_dev_socket_id(port->id);
	int err = port_check(port, rte_eth_dev_adjust_nb_rx_tx_desc(port->id, &rx_size, &tx_size),
			     "size the rings");

	for (unsigned int queue = 0; !err && queue < options.rx_queues; queue++)
		err = port_check(
			port,
			rte_eth_rx_queue_setup(port->id, queue, rx_size, socket, NULL, packet_pool),
			"set up an Rx queue");
	for (unsigned int queue = 0; !err && queue < options.tx_queues; queue++)
		err = port_check(port,
				 rte_eth_tx_queue_setup(port->id, queue, tx_size, socket, NULL),
				 "set up a Tx queue");
	return err;
}

/* Multi-segment packets need MULTI_SEGS and rule out fast free, however they arise. */
static void allow_for_chains(struct port *port)
{
	bool chains = options.tx_segments > 1;
	uint64_t wanted = port->tx_offloads;
	uint16_t id;

	RTE_ETH_FOREACH_DEV (id)
		chains |= (ports[id].rx_offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0;
	if (chains)
		wanted |= port->info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
	if (wanted & RTE_ETH_TX_OFFLOAD_MULTI_SEGS)
		wanted &= ~RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	port->configured &= wanted == port->tx_offloads;
	port->tx_offloads = wanted;
}

int port_configure(struct port *port)
{
	struct rte_eth_conf conf = { .rxmode = { .mtu = port->mtu,
						 .offloads = port->rx_offloads } };
	uint64_t rss_types = port->rss_types & port->info.flow_type_rss_offloads;
	int err = check_settings(port);

	allow_for_chains(port);
	if (!err)
		err = provide_pool();
	if (err || port->configured)
		return err;
	conf.txmode.offloads = port->tx_offloads;
	if (rss_types &&
	    (options.rx_queues > 1 || port->rx_offloads & RTE_ETH_RX_OFFLOAD_RSS_HASH)) {
		conf.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
		conf.rx_adv_conf.rss_conf.rss_hf = rss_types;
	}
	err = port_check(
		port, rte_eth_dev_configure(port->id, options.rx_queues, options.tx_queues, &conf),
		"configure");
	/* Not every driver passes the configured MTU on to the device. */
	if (!err && port->mtu) {
		err = rte_eth_dev_set_mtu(port->id, port->mtu);
		err = port_check(port, err == -ENOTSUP ? 0 : err, "set the MTU");
	}
	if (!err)
		err = set_up_queues(port);
	port->configured = !err;
	return err;
}

int port_start(struct port *port)
{
	int err;

	if (port->started)
		return 0;
	err = port_configure(port);
	if (!err)
		err = port_check(port, rte_eth_dev_start(port->id), "start");
	if (err)
		return err;
	port->started = true;
	rte_eth_macaddr_get(port->id, &port->address);
	port_print_summary(port);
	return 0;
}

int port_stop(struct port *port)
{
	int err;

	if (!port->started)
		return 0;
	/* Whether rules outlive a stop is up to the driver, so keep none. */
	err = flow_flush(port);
	if (!err)
		err = port_check(port, rte_eth_dev_stop(port->id), "stop");
	port->started = err != 0;
	return err;
}

int port_apply_max_frame(struct port *port)
{
	uint64_t limit =
		RTE_MIN(port->info.max_rx_pktlen, (uint32_t)port->info.max_mtu + FRAME_OVERHEAD);
	int err = check_limit(port, "max-pkt-len", options.max_frame, limit);

	if (!err && options.max_frame) {
		port->mtu = options.max_frame - FRAME_OVERHEAD;
		port->configured = false;
	}
	return err;
}

static int port_open(struct port *port)
{
	int err = port_check(port, rte_eth_dev_info_get(port->id, &port->info), "read its limits");

	if (err)
		return err;
	rte_eth_macaddr_get(port->id, &port->address);
	port->rss_types = options.rss_types;
	if (!options.tx_offloads_given)
		port->tx_offloads = port->info.tx_offload_capa & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	err = port_set_rx_offload(port, options.rx_offloads, true);
	if (!err)
		err = port_set_tx_offload(port, options.tx_offloads, true);
	if (!err)
		err = port_apply_max_frame(port);
	if (err)
		return err;
	if (options.isolate_all)
		return flow_isolate(port, true);
	/* Before the start, so that the very first frame is let in. An untrusted VF may refuse. */
	err = rte_eth_promiscuous_enable(port->id);
	if (err && err != -ENOTSUP)
		port_check(port, err, "become promiscuous (going on without)");
	return 0;
}

static bool has_port(const struct rte_devargs *device)
{
	struct rte_eth_dev_info info;
	uint16_t id;

	RTE_ETH_FOREACH_DEV (id)
		if (rte_eth_dev_info_get(id, &info) == 0 && rte_dev_devargs(info.device) == device)
			return true;
	return false;
}

/* EAL says nothing of an address where it finds no device. The other ports, if any, go on. */
static int check_ports_found(void)
{
	const struct rte_devargs *device;
	bool said = false;

	RTE_EAL_DEVARGS_FOREACH("pci", device)
	{
		if (device->policy == RTE_DEV_ALLOWED && !has_port(device)) {
			cli_fail(
				0,
				"no port was found at %s: check the address with lspci -D; if its probe failed, the lines above say why",
				device->name);
			said = true;
		}
	}
	if (rte_eth_dev_count_avail() > 0)
		return 0;
	if (!said)
		cli_fail(
			0,
			"no port was found: name an adapter with -a PCI_ADDRESS, or run under mlxk-sim");
	return -ENODEV;
}

int ports_open(void)
{
	int err = check_ports_found();
	uint16_t id;

	RTE_ETH_FOREACH_DEV (id) {
		ports[id].id = id;
		if (!err)
			err = port_open(&ports[id]);
	}
	RTE_ETH_FOREACH_DEV (id)
		if (!err && !options.leave_ports_stopped)
			err = port_start(&ports[id]);
	return err;
}

int ports_close(void)
{
	bool failed = false;
	uint16_t id;

	RTE_ETH_FOREACH_DEV (id)
		failed |= port_stop(&ports[id]) != 0;
	RTE_ETH_FOREACH_DEV (id) {
		failed |= flow_flush(&ports[id]) != 0;
		failed |= port_check(&ports[id], rte_eth_dev_close(id), "close") != 0;
	}
	return failed ? -EIO : 0;
}

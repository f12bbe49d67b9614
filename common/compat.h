/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What differs between DPDK's releases, for drivers, programs and tests. No other file asks for
 * DPDK's version. Each part names the release that brought the change.
 */
#ifndef MLXK_COMPAT_H
#define MLXK_COMPAT_H

#include <pthread.h>

#include <rte_ethdev.h>
#include <rte_icmp.h>
#include <rte_net_crc.h>
#include <rte_version.h>

#define MLXK_DPDK_SINCE(year, month) (RTE_VERSION >= RTE_VERSION_NUM(year, month, 0, 0))

/* Whether the DPDK that is loaded is the point release that we were built with. */
#define MLXK_DPDK_BUILT RTE_STR(RTE_VER_YEAR) "." RTE_STR(RTE_VER_MONTH) "." RTE_STR(RTE_VER_MINOR)
static inline bool mlxk_dpdk_is_as_built(void)
{
	return rte_version_year() == RTE_VER_YEAR && rte_version_month() == RTE_VER_MONTH &&
	       rte_version_minor() == RTE_VER_MINOR;
}

/* A thread that keeps off the lcores' CPUs. pthread_join() ends it. */
#if MLXK_DPDK_SINCE(23, 11)
typedef uint32_t mlxk_thread_result;

static inline int mlxk_control_thread_create(pthread_t *thread, const char *name,
					     mlxk_thread_result (*run)(void *), void *argument)
{
	rte_thread_t created = { 0 };
	int err = rte_thread_create_control(&created, name, run, argument);

	*thread = (pthread_t)created.opaque_id;
	return err;
}
#else
typedef void *mlxk_thread_result;

static inline int mlxk_control_thread_create(pthread_t *thread, const char *name,
					     mlxk_thread_result (*run)(void *), void *argument)
{
	return rte_ctrl_thread_create(thread, name, NULL, run, argument);
}
#endif

/* ethdev refuses an RSS key of the wrong length before the driver sees it. */
#define MLXK_ETHDEV_CHECKS_RSS_KEY MLXK_DPDK_SINCE(23, 11)

/* dev_supported_ptypes_get tells its list's length. Before, RTE_PTYPE_UNKNOWN ended the list. */
#if MLXK_DPDK_SINCE(24, 3)
#define MLXK_PTYPES_PARAMETERS(eth, count) struct rte_eth_dev *eth, size_t *count
#define MLXK_PTYPES_RESULT(ended_list, count) (*(count) = RTE_DIM(ended_list) - 1, ended_list)
#else
#define MLXK_PTYPES_PARAMETERS(eth, count) struct rte_eth_dev *eth
#define MLXK_PTYPES_RESULT(ended_list, count) (ended_list)
#endif

/* ICMP's types have new names. */
#if !MLXK_DPDK_SINCE(24, 11)
#define RTE_ICMP_TYPE_ECHO_REPLY RTE_IP_ICMP_ECHO_REPLY
#define RTE_ICMP_TYPE_ECHO_REQUEST RTE_IP_ICMP_ECHO_REQUEST
#endif

/* The longest arguments for rte_eal_hotplug_add(): 128 bytes, with the device's bus and name. */
#define MLXK_HOTPLUG_ARGS_MAX \
	(MLXK_DPDK_SINCE(24, 11) ? 128 - sizeof("pci:0000:00:00.0,") : SIZE_MAX)

/* DPDK's CRC takes a context. */
static inline uint32_t mlxk_ethernet_crc(const void *frame, uint32_t bytes)
{
#if MLXK_DPDK_SINCE(25, 3)
	struct rte_net_crc *context = rte_net_crc_set_alg(RTE_NET_CRC_SCALAR, RTE_NET_CRC32_ETH);
	uint32_t crc = rte_net_crc_calc(context, frame, bytes);

	rte_net_crc_free(context);
	return crc;
#else
	return rte_net_crc_calc(frame, bytes, RTE_NET_CRC32_ETH);
#endif
}

/* stats_get has each queue's counters in a structure of their own, or NULL if nobody wants them. */
#if MLXK_DPDK_SINCE(25, 11)
typedef struct eth_queue_stats mlxk_eth_queue_stats;
#define MLXK_STATS_PARAMETERS(stats, queues) \
	struct rte_eth_stats *stats, mlxk_eth_queue_stats *queues
#define MLXK_QUEUE_STATS(stats, queues) (queues)
#else
typedef struct rte_eth_stats mlxk_eth_queue_stats;
#define MLXK_STATS_PARAMETERS(stats, queues) struct rte_eth_stats *stats
#define MLXK_QUEUE_STATS(stats, queues) (stats)
#endif

/* What rx_queue_count returns. */
#if MLXK_DPDK_SINCE(25, 11)
typedef int mlxk_queue_count;
#else
typedef uint32_t mlxk_queue_count;
#endif

/* The tx_pkt_prepare of a port with nothing to prepare. ethdev no longer looks for NULL. */
#if MLXK_DPDK_SINCE(25, 11)
#define MLXK_NO_TX_PREPARE rte_eth_tx_pkt_prepare_dummy
#else
#define MLXK_NO_TX_PREPARE NULL
#endif

#endif

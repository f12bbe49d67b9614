/* SPDX-License-Identifier: BSD-3-Clause */
/* What differs between DPDK's releases, in calls that only the tests make. */
#ifndef MLXK_TEST_SUPPORT_COMPAT_H
#define MLXK_TEST_SUPPORT_COMPAT_H

#include <pthread.h>

#include <rte_net_crc.h>

#include "common/compat.h"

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

/* The tx_pkt_prepare of a port with nothing to prepare. ethdev no longer looks for NULL. */
#if MLXK_DPDK_SINCE(25, 11)
#define MLXK_NO_TX_PREPARE rte_eth_tx_pkt_prepare_dummy
#else
#define MLXK_NO_TX_PREPARE NULL
#endif

#endif

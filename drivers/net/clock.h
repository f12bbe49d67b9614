/* SPDX-License-Identifier: BSD-3-Clause */
/* The adapter's clock. It counts nanoseconds in real-time mode, and otherwise ticks. */
#ifndef MLXK_NET_CLOCK_H
#define MLXK_NET_CLOCK_H

#include "drivers/net/port.h"

/* Each port's page of BAR 0 with the clocks, where this process has mapped it; or NULL. */
extern const volatile void *mlxk_clock_pages[RTE_MAX_ETHPORTS];

/* Maps it from a verbs descriptor, if the port has a use for it and the kernel can. */
int mlxk_clock_map(const struct mlxk_port *port, int fd);
void mlxk_clock_unmap(uint16_t port_id);

/* At probe: drops wait_on_time if the clock cannot be read, and then declines tx_pp. */
int mlxk_clock_check(struct mlxk_device *dev, const struct mlxk_net_args *args);

int mlxk_port_read_clock(struct rte_eth_dev *eth, uint64_t *time);

/* Real time comes as seconds and nanoseconds, which could not be subtracted. */
static inline uint64_t mlxk_real_time_to_ns(uint64_t stamp)
{
	return (stamp >> 32) * NS_PER_S + (uint32_t)stamp;
}

/* One read across PCIe. The adapter answers it whole (DPDK: net/mlx5/mlx5_tx.h). */
static inline uint64_t mlxk_clock_read_real_time(const volatile void *page)
{
	return mlxk_real_time_to_ns(rte_be_to_cpu_64(
		rte_read64_relaxed(RTE_PTR_ADD(page, MLXK_BAR_REAL_TIME - MLXK_BAR_TICKS))));
}

/* In two halves, as rdma-core reads it. */
static inline uint64_t mlxk_clock_read_ticks(const volatile void *page)
{
	const volatile rte_be32_t *words = page;
	rte_be32_t high = words[0], low = words[1], high_again = words[0];

	if (high != high_again)
		low = words[1];
	return (uint64_t)rte_be_to_cpu_32(high_again) << 32 | rte_be_to_cpu_32(low);
}

#endif

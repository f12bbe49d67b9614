/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Maps and reads the adapter's clock. The page that the kernel gives any verbs program for the
 * free-running clock holds real time too (Linux: hw/mlx5/main.c, mlx5_ib_mmap).
 */

#include "drivers/net/clock.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE_BYTES 4096
/* MLX5_IB_MMAP_CORE_CLOCK, as a verbs descriptor's offset. */
#define CLOCK_OFFSET ((off_t)(5 << 8) * PAGE_BYTES)

const volatile void *mlxk_clock_pages[RTE_MAX_ETHPORTS];

int mlxk_clock_check(struct mlxk_device *dev, const struct mlxk_net_args *args)
{
	struct mlxk_dev_caps *caps = &dev->caps;

	if (sysconf(_SC_PAGESIZE) != PAGE_BYTES || !caps->clock_khz ||
	    caps->sq_timestamps != caps->rq_timestamps)
		caps->wait_on_time = false;
	if (args->tx_pacing < 0 || (args->tx_pacing && !caps->wait_on_time))
		return MLXK_DECLINE(
			NULL, -ENOTSUP, dev->name,
			"the device argument tx_pp=%" PRId64
			" is not supported: %s, and there is no clock queue; remove it, or use DPDK's mlx5 driver",
			args->tx_pacing,
			args->tx_pacing < 0 ? "it asks for test frames" :
					      "the port cannot wait on time");
	return 0;
}

int mlxk_clock_map(const struct mlxk_port *port, int fd)
{
	void *page;

	/* A larger page would show other registers, so the kernel refuses it. */
	if (!(port->caps.real_time || port->caps.wait_on_time) ||
	    sysconf(_SC_PAGESIZE) != PAGE_BYTES)
		return 0;
	page = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, fd, CLOCK_OFFSET);
	if (page == MAP_FAILED)
		return MLXK_PORT_FAIL(-errno, port, "cannot map its clock (%s)", strerror(errno));
	mlxk_clock_pages[port->data->port_id] = page;
	return 0;
}

void mlxk_clock_unmap(uint16_t port_id)
{
	if (mlxk_clock_pages[port_id])
		munmap((void *)(uintptr_t)mlxk_clock_pages[port_id], PAGE_BYTES);
	mlxk_clock_pages[port_id] = NULL;
}

int mlxk_port_read_clock(struct rte_eth_dev *eth, uint64_t *time)
{
	const volatile void *page = mlxk_clock_pages[eth->data->port_id];
	const struct mlxk_port *port = mlxk_port_of(eth);

	/* Linux then puts a page of zeros in the clock's place. */
	if (mlxk_port_was_removed(port))
		return -ENODEV;
	if (!port->caps.real_time)
		return port->dev->glue->read_clock(port->dev->context, time);
	if (!page)
		return -ENOTSUP;
	*time = mlxk_clock_read_real_time(page);
	return 0;
}

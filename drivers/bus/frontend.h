/* SPDX-License-Identifier: BSD-3-Clause */
/* What the buses' front ends share: how a device is taken, or left to the stock PMD. */
#ifndef MLXK_BUS_FRONTEND_H
#define MLXK_BUS_FRONTEND_H

#include <string.h>

#include "common/compat.h"
#include "common/core/diagnosis.h"
#include "drivers/bus/adapter.h"

/* MLXK_DRIVER_NAME as it was when the drivers were loaded, or NULL. */
const char *mlxk_frontend_name(void);

/* A device's first probe. A result above 0 passes it on to the next driver. */
int mlxk_frontend_probe(const struct mlxk_adapter *found, bool has_stock);
int mlxk_frontend_remove(const struct mlxk_adapter *found);

/* The adapter uses virtual addresses, not IOVAs. Like the bus, this fails with -1 and rte_errno. */
int mlxk_frontend_map(const struct mlxk_adapter *found, void *start, size_t bytes, bool map);

/*
 * Defines the rest of the front end for `bus`, whose types and calls differ only in that word. The
 * file has `driver` and describe().
 *
 * find_stock() walks from our own entry, since the head of the bus's list is private.
 *
 * The stock PMD finds its ports by driver name, so under its name it would take ours for its own.
 * probe_first() removes it: by then every PMD is loaded, and the bus has not yet tried that one. It
 * unregisters itself once more at exit, which must reach no other entry.
 *
 * The bus tries its drivers in order, and a program that links the stock one has it first. What
 * drivers share with DPDK changes between point releases, `driver` included.
 */
#define MLXK_DEFINE_FRONTEND(bus)                                                                  \
	static struct rte_##bus##_driver *find_stock(void)                                         \
	{                                                                                          \
		TAILQ_HEAD(driver_list, rte_##bus##_driver);                                       \
		struct rte_##bus##_driver *other = &driver;                                        \
                                                                                                   \
		while (TAILQ_PREV(other, driver_list, next))                                       \
			other = TAILQ_PREV(other, driver_list, next);                              \
		while (other &&                                                                    \
		       (other == &driver || strcmp(other->driver.name, "mlx5_" #bus) != 0))        \
			other = TAILQ_NEXT(other, next);                                           \
		return other;                                                                      \
	}                                                                                          \
                                                                                                   \
	static int probe_first(const struct mlxk_adapter *found)                                   \
	{                                                                                          \
		struct rte_##bus##_driver *stock = find_stock();                                   \
                                                                                                   \
		if (stock && mlxk_frontend_name()) {                                               \
			rte_##bus##_unregister(stock);                                             \
			stock->next.tqe_next = stock;                                              \
			stock->next.tqe_prev = &stock->next.tqe_next;                              \
		}                                                                                  \
		return mlxk_frontend_probe(found, find_stock());                                   \
	}                                                                                          \
                                                                                                   \
	static int remove_device(struct rte_##bus##_device *device)                                \
	{                                                                                          \
		const struct mlxk_adapter found = describe(device);                                \
                                                                                                   \
		return mlxk_frontend_remove(&found);                                               \
	}                                                                                          \
                                                                                                   \
	static int map(struct rte_##bus##_device *device, void *start, uint64_t iova __rte_unused, \
		       size_t bytes)                                                               \
	{                                                                                          \
		const struct mlxk_adapter found = describe(device);                                \
                                                                                                   \
		return mlxk_frontend_map(&found, start, bytes, true);                              \
	}                                                                                          \
                                                                                                   \
	static int unmap(struct rte_##bus##_device *device, void *start,                           \
			 uint64_t iova __rte_unused, size_t bytes)                                 \
	{                                                                                          \
		const struct mlxk_adapter found = describe(device);                                \
                                                                                                   \
		return mlxk_frontend_map(&found, start, bytes, false);                             \
	}                                                                                          \
                                                                                                   \
	RTE_INIT(register_##bus##_driver)                                                          \
	{                                                                                          \
		struct rte_##bus##_driver *stock;                                                  \
                                                                                                   \
		if (mlxk_dev_check_dpdk("mlxk_" #bus))                                             \
			return;                                                                    \
		driver.driver.name = mlxk_frontend_name() ?: "mlxk_" #bus;                         \
		driver.remove = remove_device;                                                     \
		driver.dma_map = map;                                                              \
		driver.dma_unmap = unmap;                                                          \
		rte_##bus##_register(&driver);                                                     \
		stock = find_stock();                                                              \
		if (stock) {                                                                       \
			rte_##bus##_unregister(stock);                                             \
			rte_##bus##_register(stock);                                               \
		}                                                                                  \
	}

#endif

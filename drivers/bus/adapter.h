/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An adapter: one device of any bus, with what its classes and ports share.
 *
 * Each PMD registers its class from a constructor. The adapter is opened for the first class that
 * is probed, and closed with the last. Control threads only.
 */
#ifndef MLXK_BUS_ADAPTER_H
#define MLXK_BUS_ADAPTER_H

#include <sys/queue.h>

#include <dev_driver.h>

#include "common/core/device.h"
#include "common/devx/queue.h"
#include "common/mr/cache.h"
#include "drivers/bus/devargs.h"

enum mlxk_class_id {
	MLXK_CLASS_ETH,
	MLXK_CLASS_CRYPTO,
	MLXK_CLASS_COMPRESS,
	MLXK_CLASS_DMA,
	MLXK_CLASS_COUNT,
};

/* The device's name in sysfs, such as 0000:08:00.0, however the user spelled it. */
struct mlxk_adapter_name {
	char text[RTE_DEV_NAME_MAX_LEN];
};

/* It is private to a process. */
struct mlxk_adapter {
	/* A bus's front end fills these three. */
	struct rte_device *device;
	struct mlxk_adapter_name name;
	bool is_virtual; /* No capability tells, nor does sysfs in a virtual machine. */

	LIST_ENTRY(mlxk_adapter) link;
	unsigned int classes; /* A bit for each that is probed. */
	unsigned int holds; /* One for each class, and for each probe or removal under way. */

	/* The rest exists only in the primary process. */
	struct mlxk_device *dev;
	struct mlxk_mr_table *mr_table;
	struct mlxk_removal *removal;
	LIST_HEAD(, mlxk_port) ports;
	struct mlxk_shared_steering *steering;
	struct mlxk_devx_uar uar; /* The ports' doorbell page, while there are any. */
	uint16_t switch_domain; /* Theirs too. */
	struct mlxk_glue_vport uplink; /* Zero outside switchdev mode. */
	bool is_bonded;
};

struct mlxk_class {
	enum mlxk_class_id id;
	const struct mlxk_devarg *args;
	size_t args_bytes;
	bool probes_again; /* A later probe may add devices. -EEXIST says that it has added none. */
	/* A failed probe leaves nothing behind. Above 0, it leaves the device to other PMDs. */
	int (*probe)(struct mlxk_adapter *adapter, const void *args);
	/* Closes the class's devices, which ends in mlxk_class_closed(). */
	int (*remove)(struct mlxk_adapter *adapter);
};

void mlxk_class_register(const struct mlxk_class *class);

/* Says that the class's last device is gone. This may close and free the adapter. */
void mlxk_class_closed(struct mlxk_adapter *adapter, enum mlxk_class_id id);

/* Probing and mlxk_class_closed() hold this lock. A thread may take it again. */
void mlxk_bus_lock(void);
void mlxk_bus_unlock(void);

/*
 * For a bus's front end. A second probe adds the classes and ports that it names. Of two
 * removals at once, the second gets -ENOENT. Mapping is rte_dev_dma_map() or its opposite, from any
 * process.
 */
int mlxk_adapter_probe(const struct mlxk_adapter *found);
int mlxk_adapter_remove(struct rte_device *device);
int mlxk_adapter_map(const struct mlxk_adapter_name *name, void *start, size_t bytes, bool map);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The classes of device that one PCI function can offer, and what they share of it.
 *
 * Each driver registers its class from a constructor. The adapter is opened for the first class
 * that is probed, and closed with the last. Control threads only.
 */
#ifndef MLXK_PCI_CLASSES_H
#define MLXK_PCI_CLASSES_H

#include <sys/queue.h>

#include <bus_pci_driver.h>

#include "common/device/device.h"
#include "common/memory/keys.h"
#include "common/pci/args.h"

enum mlxk_class_id {
	MLXK_CLASS_ETH,
	MLXK_CLASS_CRYPTO,
	MLXK_CLASS_COMPRESS,
	MLXK_CLASS_DMA,
	MLXK_CLASS_COUNT,
};

/* It is private to a process. In a secondary, `dev`, `mem` and `removal` are NULL. */
struct mlxk_pci_function {
	LIST_ENTRY(mlxk_pci_function) link;
	struct rte_pci_device *pci;
	struct mlxk_device *dev;
	struct mlxk_mem *mem;
	struct mlxk_removal *removal;
	unsigned int classes; /* A bit for each that is probed. */
	unsigned int holds;
};

struct mlxk_class {
	enum mlxk_class_id id;
	const struct mlxk_devarg *args;
	size_t args_bytes;
	/* A failed probe leaves nothing behind. Above 0, it leaves the device to other drivers. */
	int (*probe)(struct mlxk_pci_function *function, const void *args);
	/* Closes the class's device, which ends in mlxk_pci_class_closed(). */
	int (*remove)(struct mlxk_pci_function *function);
};

void mlxk_pci_class_register(const struct mlxk_class *class);

/* Whether it is a virtual function. No capability tells, nor does sysfs in a virtual machine. */
bool mlxk_pci_is_virtual(const struct rte_pci_device *pci);

/* Says that the class's device is gone. This may close the adapter and free `function`. */
void mlxk_pci_class_closed(struct mlxk_pci_function *function, enum mlxk_class_id id);

/* Probing and mlxk_pci_class_closed() hold this lock. A thread may take it again. */
void mlxk_pci_lock(void);
void mlxk_pci_unlock(void);

/* Calls `visit` while the function cannot close, or returns -ENODEV. It must not use rte_malloc. */
int mlxk_function_visit(const struct rte_pci_addr *address,
			int (*visit)(struct mlxk_pci_function *function, const void *argument),
			const void *argument);

/*
 * For the PCI driver. A second probe adds the classes that it names. Of two removals at once, the
 * second gets -ENOENT.
 */
int mlxk_classes_probe(struct rte_pci_device *pci);
int mlxk_classes_remove(struct rte_pci_device *pci);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* rte_dev_dma_map() and its opposite, from any process. Like the bus, they fail with -1 and
 * rte_errno. */
#ifndef MLXK_PCI_MAP_H
#define MLXK_PCI_MAP_H

#include <bus_pci_driver.h>

/* In the primary: does them for secondaries from now on. */
int mlxk_map_serve(void);

int mlxk_map(struct rte_pci_device *pci, void *start, uint64_t iova, size_t bytes);
int mlxk_unmap(struct rte_pci_device *pci, void *start, uint64_t iova, size_t bytes);

#endif

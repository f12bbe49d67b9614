/* SPDX-License-Identifier: BSD-3-Clause */
/* The PCI front end: one rte_pci_driver, placed before the stock mlx5 PMD on the bus. */

#include <bus_pci_driver.h>

#include "drivers/bus/frontend.h"

static const struct rte_pci_id ids[] = {
#define MLXK_ADAPTER(id, model, is_virtual) { RTE_PCI_DEVICE(MLXK_VENDOR_ID, id) },
#include "common/core/adapters.def"
#undef MLXK_ADAPTER
	{ 0 },
};

static rte_pci_probe_t probe;

static struct rte_pci_driver driver = {
	.id_table = ids,
	.probe = probe,
	.drv_flags = RTE_PCI_DRV_INTR_LSC | RTE_PCI_DRV_INTR_RMV | RTE_PCI_DRV_PROBE_AGAIN,
};

static struct mlxk_adapter describe(struct rte_pci_device *pci)
{
	struct mlxk_adapter found = { .device = &pci->device };

	rte_pci_device_name(&pci->addr, found.name.text, sizeof(found.name.text));
#define MLXK_ADAPTER(number, model, virtual) \
	found.is_virtual |= (virtual) && pci->id.device_id == (number);
#include "common/core/adapters.def"
#undef MLXK_ADAPTER
	return found;
}

MLXK_DEFINE_FRONTEND(pci)

static int probe(struct rte_pci_driver *ours, struct rte_pci_device *pci)
{
	const struct mlxk_adapter found = describe(pci);

	/* It stays with the driver that has it, whatever a second probe asks for. */
	if (rte_dev_is_probed(&pci->device))
		return pci->driver == ours ? mlxk_adapter_probe(&found) : 1;
	return probe_first(&found);
}

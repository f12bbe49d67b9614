/* SPDX-License-Identifier: BSD-3-Clause */
/* The one PCI driver, and how it comes to stand before the stock one. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <rte_errno.h>

#include "common/log.h"
#include "common/memory/registry.h"
#include "common/pci/classes.h"

#define VENDOR 0x15b3
#define OUR_NAME "mlxk_pci"
#define STOCK_NAME "mlx5_pci"

MLXK_LOG_DEFINE("pmd.common.mlxk")

static const struct rte_pci_id ids[] = {
	{ RTE_PCI_DEVICE(VENDOR, 0x1013) }, /* ConnectX-4 */
	{ RTE_PCI_DEVICE(VENDOR, 0x1014) }, /* Its virtual function */
	{ RTE_PCI_DEVICE(VENDOR, 0x1015) }, /* ConnectX-4 Lx */
	{ RTE_PCI_DEVICE(VENDOR, 0x1016) }, /* Its virtual function */
	{ RTE_PCI_DEVICE(VENDOR, 0x1017) }, /* ConnectX-5 */
	{ RTE_PCI_DEVICE(VENDOR, 0x1018) }, /* Its virtual function */
	{ RTE_PCI_DEVICE(VENDOR, 0x1019) }, /* ConnectX-5 Ex */
	{ RTE_PCI_DEVICE(VENDOR, 0x101a) }, /* Its virtual function */
	{ RTE_PCI_DEVICE(VENDOR, 0x101b) }, /* ConnectX-6 */
	{ RTE_PCI_DEVICE(VENDOR, 0x101c) }, /* Its virtual function */
	{ RTE_PCI_DEVICE(VENDOR, 0x101d) }, /* ConnectX-6 Dx */
	{ RTE_PCI_DEVICE(VENDOR, 0x101e) }, /* The virtual function of every later adapter */
	{ RTE_PCI_DEVICE(VENDOR, 0x101f) }, /* ConnectX-6 Lx */
	{ RTE_PCI_DEVICE(VENDOR, 0x1021) }, /* ConnectX-7 */
	{ RTE_PCI_DEVICE(VENDOR, 0x1023) }, /* ConnectX-8 */
	{ RTE_PCI_DEVICE(VENDOR, 0xa2d2) }, /* BlueField */
	{ RTE_PCI_DEVICE(VENDOR, 0xa2d3) }, /* Its virtual function */
	{ RTE_PCI_DEVICE(VENDOR, 0xa2d6) }, /* BlueField-2 */
	{ RTE_PCI_DEVICE(VENDOR, 0xa2dc) }, /* BlueField-3 */
	{ 0 },
};

bool mlxk_pci_is_virtual(const struct rte_pci_device *pci)
{
	static const uint16_t virtual_ids[] = { 0x1014, 0x1016, 0x1018, 0x101a,
						0x101c, 0x101e, 0xa2d3 };

	for (size_t i = 0; i < RTE_DIM(virtual_ids); i++)
		if (pci->id.device_id == virtual_ids[i])
			return true;
	return false;
}

/* 1 if MLXK_SKIP names the device, 0 if not, or -EINVAL. */
static int is_skipped(const struct rte_pci_device *pci)
{
	const char *list = getenv("MLXK_SKIP");
	bool named = false;

	while (list && *list) {
		int length = (int)strcspn(list, ",");
		char text[2 * PCI_PRI_STR_SIZE];
		struct rte_pci_addr address;

		snprintf(text, sizeof(text), "%.*s", length, list);
		if (rte_pci_addr_parse(text, &address))
			return MLXK_FAIL(
				-EINVAL, pci->name,
				"'%s' in MLXK_SKIP is no PCI address; write them as 0000:08:00.0,0000:08:00.1",
				text);
		named |= rte_pci_addr_cmp(&address, &pci->addr) == 0;
		list += length + (list[length] == ',');
	}
	return named;
}

/* A result above 0 passes the device on to the next driver. */
static int probe(struct rte_pci_driver *driver, struct rte_pci_device *pci)
{
	int skipped;

	if (rte_dev_is_probed(&pci->device))
		skipped = pci->driver != driver;
	else
		skipped = is_skipped(pci);
	return skipped ? skipped : mlxk_classes_probe(pci);
}

/* The bus wants -1 and rte_errno. */
static int bus_result(int err)
{
	if (err)
		rte_errno = -err;
	return err ? -1 : 0;
}

static int table_of(const struct rte_pci_device *pci, struct mlxk_mem **mem)
{
	const struct mlxk_pci_function *function = mlxk_function_of(pci);

	if (!function)
		return -ENODEV;
	*mem = function->mem;
	if (!*mem)
		return MLXK_FAIL(-ENOTSUP, pci->name, "only the primary process can map memory");
	return 0;
}

static int dma_map(struct rte_pci_device *pci, void *start, uint64_t iova __rte_unused,
		   size_t bytes)
{
	struct mlxk_mem *mem;
	int err = table_of(pci, &mem);

	return bus_result(err ? err : mlxk_mem_add(mem, (uintptr_t)start, bytes, NULL));
}

static int dma_unmap(struct rte_pci_device *pci, void *start, uint64_t iova __rte_unused,
		     size_t bytes)
{
	struct mlxk_mem *mem;
	int err = table_of(pci, &mem);

	return bus_result(err ? err : mlxk_mem_forget(mem, (uintptr_t)start, bytes));
}

static struct rte_pci_driver driver = {
	.driver.name = OUR_NAME,
	.id_table = ids,
	.probe = probe,
	.remove = mlxk_classes_remove,
	.dma_map = dma_map,
	.dma_unmap = dma_unmap,
	.drv_flags = RTE_PCI_DRV_INTR_LSC | RTE_PCI_DRV_INTR_RMV | RTE_PCI_DRV_PROBE_AGAIN,
};

/* The head of the bus's list is private, so walk back from our own entry. */
static struct rte_pci_driver *registered_before_us(const char *name)
{
	TAILQ_HEAD(driver_list, rte_pci_driver);
	struct rte_pci_driver *other = &driver;

	do
		other = TAILQ_PREV(other, driver_list, next);
	while (other && strcmp(other->driver.name, name) != 0);
	return other;
}

/* The bus tries its drivers in order, and a program that links the stock one has it first. */
RTE_INIT(register_driver)
{
	struct rte_pci_driver *stock;

	rte_pci_register(&driver);
	stock = registered_before_us(STOCK_NAME);
	if (stock) {
		rte_pci_unregister(stock);
		rte_pci_register(stock);
	}
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* The PCI front end: one rte_pci_driver, placed before the stock mlx5 PMD on the bus. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <bus_pci_driver.h>
#include <rte_errno.h>
#include <rte_memzone.h>

#include "common/compat.h"
#include "common/core/diagnosis.h"
#include "common/core/sysfs.h"
#include "drivers/bus/adapter.h"
#include "drivers/bus/mp.h"

#define OUR_NAME "mlxk_pci"
#define STOCK_NAME "mlx5_pci"

MLXK_LOG_DEFINE("pmd.common.mlxk")

static bool replaces_stock; /* MLXK_DRIVER_NAME is set. */

static const struct rte_pci_id ids[] = {
#define MLXK_ADAPTER(id, model, is_virtual) { RTE_PCI_DEVICE(MLXK_VENDOR_ID, id) },
#include "common/core/adapters.def"
#undef MLXK_ADAPTER
	{ 0 },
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

/* The head of the bus's list is private, so walk from our own entry. */
static struct rte_pci_driver *find_stock(struct rte_pci_driver *ours)
{
	TAILQ_HEAD(driver_list, rte_pci_driver);
	struct rte_pci_driver *other = ours;

	while (TAILQ_PREV(other, driver_list, next))
		other = TAILQ_PREV(other, driver_list, next);
	while (other && (other == ours || strcmp(other->driver.name, STOCK_NAME) != 0))
		other = TAILQ_NEXT(other, next);
	return other;
}

/*
 * The stock PMD finds its ports by driver name, so under its name it would take ours for its own.
 * This runs at probe time: every PMD has been loaded, and the bus has not yet tried the stock one.
 */
static void unregister_stock(struct rte_pci_driver *ours)
{
	struct rte_pci_driver *stock = find_stock(ours);

	if (!stock)
		return;
	rte_pci_unregister(stock);
	/* It unregisters itself once more at exit, which must reach no other entry. */
	stock->next.tqe_next = stock;
	stock->next.tqe_prev = &stock->next.tqe_next;
}

/* A memzone of this name tells secondary processes that the device is ours in the primary. */
static void name_claim(const struct rte_pci_device *pci, char name[RTE_MEMZONE_NAMESIZE])
{
	char address[PCI_PRI_STR_SIZE];

	rte_pci_device_name(&pci->addr, address, sizeof(address));
	snprintf(name, RTE_MEMZONE_NAMESIZE, OUR_NAME "_%s", address);
}

static const struct rte_memzone *find_claim(const struct rte_pci_device *pci)
{
	char name[RTE_MEMZONE_NAMESIZE];

	name_claim(pci, name);
	return rte_memzone_lookup(name);
}

static int claim(const struct rte_pci_device *pci)
{
	char name[RTE_MEMZONE_NAMESIZE];

	name_claim(pci, name);
	if (mlxk_is_secondary() || rte_memzone_reserve(name, 1, SOCKET_ID_ANY, 0))
		return 0;
	return MLXK_FAIL(-rte_errno, pci->name, "cannot reserve a memzone (%s)",
			 rte_strerror(rte_errno));
}

static void unclaim(const struct rte_pci_device *pci)
{
	if (!mlxk_is_secondary())
		rte_memzone_free(find_claim(pci));
}

static int probe_first(struct rte_pci_driver *driver, struct rte_pci_device *pci,
		       const struct mlxk_adapter *found)
{
	int err = claim(pci);

	if (err)
		return err;
	mlxk_dev_take_diagnosis();
	err = mlxk_adapter_probe(found);
	if (!err)
		return 0;
	unclaim(pci);
	/* In a secondary, the stock PMD must not attach to a port that is ours in the primary. */
	if (!mlxk_dev_take_diagnosis().declined || !find_stock(driver) || find_claim(pci))
		return err;
	MLXK_LOG(WARNING, pci->name, "leaving it to the stock driver");
	return 1;
}

/* A result above 0 passes the device on to the next driver. */
static int probe(struct rte_pci_driver *driver, struct rte_pci_device *pci)
{
	const struct mlxk_adapter found = describe(pci);
	int skipped;

	if (replaces_stock)
		unregister_stock(driver);
	/* It stays with the driver that has it, whatever a second probe asks for. */
	if (rte_dev_is_probed(&pci->device))
		return pci->driver == driver ? mlxk_adapter_probe(&found) : 1;
	skipped = find_claim(pci) ? 0 : is_skipped(pci);
	if (skipped > 0 && replaces_stock)
		MLXK_LOG(
			WARNING, pci->name,
			"MLXK_SKIP leaves it to the stock driver, which MLXK_DRIVER_NAME has removed");
	return skipped ? skipped : probe_first(driver, pci, &found);
}

static int remove_device(struct rte_pci_device *pci)
{
	int err = mlxk_adapter_remove(&pci->device);

	if (!err)
		unclaim(pci);
	return err;
}

/* The adapter uses virtual addresses, not IOVAs. Like the bus, this fails with -1 and rte_errno. */
static int change_mapping(struct rte_pci_device *pci, void *start, size_t bytes, bool map)
{
	const struct mlxk_adapter found = describe(pci);
	int err = mlxk_adapter_map(&found.name, start, bytes, map);

	if (err)
		rte_errno = -err;
	return err ? -1 : 0;
}

static int map(struct rte_pci_device *pci, void *start, uint64_t iova __rte_unused, size_t bytes)
{
	return change_mapping(pci, start, bytes, true);
}

static int unmap(struct rte_pci_device *pci, void *start, uint64_t iova __rte_unused, size_t bytes)
{
	return change_mapping(pci, start, bytes, false);
}

static struct rte_pci_driver driver = {
	.driver.name = OUR_NAME,
	.id_table = ids,
	.probe = probe,
	.remove = remove_device,
	.dma_map = map,
	.dma_unmap = unmap,
	.drv_flags = RTE_PCI_DRV_INTR_LSC | RTE_PCI_DRV_INTR_RMV | RTE_PCI_DRV_PROBE_AGAIN,
};

/* The bus tries its drivers in order, and a program that links the stock one has it first. */
RTE_INIT(register_driver)
{
	const char *given = getenv("MLXK_DRIVER_NAME");
	struct rte_pci_driver *stock;

	/* What drivers share with DPDK changes between point releases, this structure included. */
	if (mlxk_dev_check_dpdk(OUR_NAME))
		return;
	replaces_stock = given && *given;
	if (replaces_stock)
		driver.driver.name = strdup(given) ?: OUR_NAME;
	rte_pci_register(&driver);
	stock = find_stock(&driver);
	if (stock) {
		rte_pci_unregister(stock);
		rte_pci_register(stock);
	}
}

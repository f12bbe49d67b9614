/* SPDX-License-Identifier: BSD-3-Clause */
/* Takes a device of any bus for all processes, unless MLXK_SKIP names it or its probe declines. */

#include "drivers/bus/frontend.h"

#include <errno.h>
#include <stdlib.h>

#include <rte_errno.h>
#include <rte_memzone.h>
#include <rte_pci.h>

#include "drivers/bus/mp.h"

MLXK_LOG_DEFINE("pmd.common.mlxk")

const char *mlxk_frontend_name(void)
{
	static const char *name;

	if (!name)
		name = strdup(getenv("MLXK_DRIVER_NAME") ?: "") ?: "";
	return *name ? name : NULL;
}

/* 1 if MLXK_SKIP names the device, 0 if not, or -EINVAL. */
static int is_skipped(const struct mlxk_adapter *found)
{
	const char *list = getenv("MLXK_SKIP");
	bool named = false;

	while (list && *list) {
		int length = (int)strcspn(list, ",");
		char text[RTE_DEV_NAME_MAX_LEN];
		struct rte_pci_addr address;

		snprintf(text, sizeof(text), "%.*s", length, list);
		if (!rte_pci_addr_parse(text, &address))
			rte_pci_device_name(&address, text, sizeof(text));
		else if (!mlxk_is_subfunction(text))
			return MLXK_FAIL(
				-EINVAL, found->device->name,
				"'%s' in MLXK_SKIP is no PCI address; write them as 0000:08:00.0,0000:08:00.1",
				text);
		named |= strcmp(text, found->name.text) == 0;
		list += length + (list[length] == ',');
	}
	return named;
}

/* A memzone of this name tells secondary processes that the device is ours in the primary. */
static const char *name_claim(const struct mlxk_adapter *found, char name[RTE_MEMZONE_NAMESIZE])
{
	snprintf(name, RTE_MEMZONE_NAMESIZE, "mlxk_%.26s", found->name.text);
	return name;
}

int mlxk_frontend_probe(const struct mlxk_adapter *found, bool has_stock)
{
	const char *subject = found->device->name;
	char claim[RTE_MEMZONE_NAMESIZE];
	int err = rte_memzone_lookup(name_claim(found, claim)) ? 0 : is_skipped(found);

	if (err > 0 && mlxk_frontend_name())
		MLXK_LOG(
			WARNING, subject,
			"MLXK_SKIP leaves it to the stock driver, which MLXK_DRIVER_NAME has removed");
	if (err)
		return err;
	if (!mlxk_is_secondary() && !rte_memzone_reserve(claim, 1, SOCKET_ID_ANY, 0))
		return MLXK_FAIL(-rte_errno, subject, "cannot reserve a memzone (%s)",
				 rte_strerror(rte_errno));
	mlxk_dev_take_diagnosis();
	err = mlxk_adapter_probe(found);
	if (!err)
		return 0;
	if (!mlxk_is_secondary())
		rte_memzone_free(rte_memzone_lookup(claim));
	/* In a secondary, the stock PMD must not attach to a port that is ours in the primary. */
	if (!mlxk_dev_take_diagnosis().declined || !has_stock || rte_memzone_lookup(claim))
		return err;
	MLXK_LOG(WARNING, subject, "leaving it to the stock driver");
	return 1;
}

int mlxk_frontend_remove(const struct mlxk_adapter *found)
{
	char claim[RTE_MEMZONE_NAMESIZE];
	int err = mlxk_adapter_remove(found->device);

	if (!err && !mlxk_is_secondary())
		rte_memzone_free(rte_memzone_lookup(name_claim(found, claim)));
	return err;
}

int mlxk_frontend_map(const struct mlxk_adapter *found, void *start, size_t bytes, bool map)
{
	int err = mlxk_adapter_map(&found->name, start, bytes, map);

	if (err)
		rte_errno = -err;
	return err ? -1 : 0;
}

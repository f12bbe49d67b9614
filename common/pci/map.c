/* SPDX-License-Identifier: BSD-3-Clause */
/* Registers memory that the program maps for a device. The adapter goes by virtual addresses. */

#include "common/pci/map.h"

#include <errno.h>

#include <rte_errno.h>
#include <rte_memory.h>

#include "common/device/primary.h"
#include "common/log.h"
#include "common/memory/registry.h"
#include "common/pci/classes.h"

#define SERVICE "mlxk_dma_map"

struct request {
	struct rte_pci_addr address;
	uintptr_t start;
	size_t bytes;
	bool map;
};

static int change(struct mlxk_pci_function *function, const void *argument)
{
	const struct request *request = argument;

	if (request->map)
		return mlxk_mem_add(function->mem, request->start, request->bytes, NULL);
	return mlxk_mem_forget(function->mem, request->start, request->bytes);
}

static int serve(void *message, int *fd __rte_unused)
{
	const struct request *request = message;

	return mlxk_function_visit(&request->address, change, request);
}

int mlxk_map_serve(void)
{
	return mlxk_primary_serve(SERVICE, serve);
}

static bool is_shared(uintptr_t start, size_t bytes)
{
	const struct rte_memseg_list *list = rte_mem_virt2memseg_list((void *)start);

	return list && bytes <= list->len - (start - (uintptr_t)list->base_va);
}

static int submit(const struct rte_pci_device *pci, void *start, size_t bytes, bool map)
{
	struct request request = { pci->addr, (uintptr_t)start, bytes, map };
	int err;

	if (!mlxk_is_secondary())
		err = serve(&request, NULL);
	else if (is_shared(request.start, bytes))
		err = mlxk_primary_call(SERVICE, &request, sizeof(request), NULL);
	else /* The primary would register whatever it has at that address. */
		err = MLXK_FAIL(
			-EFAULT, pci->name,
			"a secondary process can map only memory that it shares with the primary; see rte_extmem_attach()");
	if (err)
		rte_errno = -err;
	return err ? -1 : 0;
}

int mlxk_map(struct rte_pci_device *pci, void *start, uint64_t iova __rte_unused, size_t bytes)
{
	return submit(pci, start, bytes, true);
}

int mlxk_unmap(struct rte_pci_device *pci, void *start, uint64_t iova __rte_unused, size_t bytes)
{
	return submit(pci, start, bytes, false);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Registers memory that the program maps for a device. The adapter goes by virtual addresses. */

#include "common/pci/map.h"

#include <rte_errno.h>

#include "common/device/primary.h"
#include "common/memory/dpdk.h"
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
		return mlxk_mem_map(function->mem, request->start, request->bytes);
	return mlxk_mem_forget(function->mem, request->start, request->bytes);
}

static int serve(void *message, int *fd __rte_unused)
{
	const struct request *request = message;

	if (request->map && !mlxk_mem_is_shared(request->start, request->bytes))
		return -EFAULT;
	return mlxk_function_visit(&request->address, change, request);
}

int mlxk_map_serve(void)
{
	return mlxk_primary_serve(SERVICE, serve);
}

static int submit(const struct rte_pci_device *pci, void *start, size_t bytes, bool map)
{
	struct request request = { pci->addr, (uintptr_t)start, bytes, map };
	int err = mlxk_is_secondary() ?
			  mlxk_primary_call(SERVICE, &request, sizeof(request), NULL) :
			  mlxk_function_visit(&request.address, change, &request);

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

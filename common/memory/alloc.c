/* SPDX-License-Identifier: BSD-3-Clause */
/* The one allocator of what an adapter touches. */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_malloc.h>

#include "common/device/device.h"

void *mlxk_dev_alloc(const struct mlxk_device *dev, size_t bytes)
{
	size_t page = sysconf(_SC_PAGESIZE);
	void *memory;

	if (bytes > SIZE_MAX - page)
		return NULL;
	/* Whole pages: registering keeps a page from a forked child, with all else that is on it.
	 */
	bytes = RTE_ALIGN_CEIL(bytes, page);
	if (!dev->has_eal) {
		memory = aligned_alloc(page, bytes);
		return memory ? memset(memory, 0, bytes) : NULL;
	}
	memory = rte_zmalloc_socket("mlxk", bytes, page, dev->socket);
	return memory ? memory : rte_zmalloc("mlxk", bytes, page);
}

void mlxk_dev_free(const struct mlxk_device *dev, void *memory)
{
	if (dev->has_eal)
		rte_free(memory);
	else
		free(memory);
}

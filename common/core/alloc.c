/* SPDX-License-Identifier: BSD-3-Clause */
/* The one allocator of what an adapter touches. */

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_malloc.h>

#include "common/core/device.h"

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
	if (!memory)
		memory = rte_zmalloc("mlxk", bytes, page);
	/* rdma-core reports errno as it finds it, and DPDK sets only its own. */
	if (!memory)
		errno = ENOMEM;
	return memory;
}

void mlxk_dev_free(const struct mlxk_device *dev, void *memory)
{
	if (dev->has_eal)
		rte_free(memory);
	else
		free(memory);
}

struct mlxk_verbs_block {
	struct mlxk_verbs_block *next;
	void *memory;
};

static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;

void *mlxk_dev_lend(size_t bytes, void *opaque)
{
	struct mlxk_device *dev = opaque;
	struct mlxk_verbs_block *block = malloc(sizeof(*block));
	void *memory = block ? mlxk_dev_alloc(dev, bytes) : NULL;

	if (!memory) {
		free(block);
		return NULL;
	}
	pthread_mutex_lock(&blocks_lock);
	*block = (struct mlxk_verbs_block){ dev->verbs_blocks, memory };
	dev->verbs_blocks = block;
	pthread_mutex_unlock(&blocks_lock);
	return memory;
}

void mlxk_dev_take_back(void *memory, void *opaque)
{
	struct mlxk_device *dev = opaque;
	struct mlxk_verbs_block **at = &dev->verbs_blocks, *block;

	pthread_mutex_lock(&blocks_lock);
	while (*at && (*at)->memory != memory)
		at = &(*at)->next;
	block = *at;
	if (block)
		*at = block->next;
	pthread_mutex_unlock(&blocks_lock);
	free(block);
	mlxk_dev_free(dev, memory);
}

void mlxk_dev_take_all_back(struct mlxk_device *dev)
{
	while (dev->verbs_blocks) {
		struct mlxk_verbs_block *block = dev->verbs_blocks;

		dev->verbs_blocks = block->next;
		/* A secondary's descriptor can keep the queues of a living adapter at work. */
		if (mlxk_dev_is_removed(dev))
			mlxk_dev_free(dev, block->memory);
		free(block);
	}
}

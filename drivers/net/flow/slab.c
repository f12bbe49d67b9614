/* SPDX-License-Identifier: BSD-3-Clause */
/* Cuts blocks of one size out of each slab. */

#include "drivers/net/flow/slab.h"

#include <stdlib.h>

#include <rte_common.h>

/* AddressSanitizer sees only what libc hands out. gcc and clang announce it differently. */
#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define BLOCKS 1
#else
#define BLOCKS 64
#endif

/* It precedes each block. */
union head {
	struct mlxk_slab *slab;
	union head *next_free;
};

struct mlxk_slab {
	LIST_ENTRY(mlxk_slab) link;
	struct mlxk_slab_list *list;
	union head *free;
	size_t used;
};

static struct mlxk_slab *add_slab(struct mlxk_slab_list *list, size_t stride)
{
	struct mlxk_slab *slab = malloc(sizeof(*slab) + BLOCKS * stride);

	if (!slab)
		return NULL;
	*slab = (struct mlxk_slab){ .list = list };
	for (size_t i = BLOCKS; i--;) {
		union head *head = RTE_PTR_ADD(slab + 1, i * stride);

		head->next_free = slab->free;
		slab->free = head;
	}
	LIST_INSERT_HEAD(list, slab, link);
	return slab;
}

void *mlxk_slab_alloc(struct mlxk_slabs *slabs, size_t bytes)
{
	const size_t steps = (bytes + MLXK_SLAB_STEP - 1) / MLXK_SLAB_STEP;
	struct mlxk_slab_list *list = &slabs->sizes[steps];
	struct mlxk_slab *slab =
		LIST_FIRST(list) ?: add_slab(list, sizeof(union head) + steps * MLXK_SLAB_STEP);
	union head *head = slab ? slab->free : NULL;

	if (!head)
		return NULL;
	slab->free = head->next_free;
	slab->used++;
	if (!slab->free)
		LIST_REMOVE(slab, link);
	head->slab = slab;
	return head + 1;
}

void mlxk_slab_free(void *memory)
{
	union head *head = (union head *)memory - 1;
	struct mlxk_slab *slab = head->slab;

	if (!slab->free)
		LIST_INSERT_HEAD(slab->list, slab, link);
	head->next_free = slab->free;
	slab->free = head;
	if (--slab->used)
		return;
	LIST_REMOVE(slab, link);
	free(slab);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory for rules and entries. libc's would cost a third of a rule's destruction. */
#ifndef MLXK_NET_FLOW_SLAB_H
#define MLXK_NET_FLOW_SLAB_H

#include <stddef.h>
#include <sys/queue.h>

#define MLXK_SLAB_MAX_BYTES 2048
#define MLXK_SLAB_STEP 16

/* For each size, the slabs that have room. Zeroed, it is empty; an empty slab is freed. */
struct mlxk_slabs {
	LIST_HEAD(mlxk_slab_list, mlxk_slab) sizes[MLXK_SLAB_MAX_BYTES / MLXK_SLAB_STEP + 1];
};

void *mlxk_slab_alloc(struct mlxk_slabs *slabs, size_t bytes);
void mlxk_slab_free(void *memory);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* Pools of mbufs that are laid out as densely without hugepages as with them. */
#ifndef MLXK_APP_POOL_H
#define MLXK_APP_POOL_H

#include <rte_mempool.h>

/* `buffer_size` includes the headroom. A failure is reported, with its remedy. */
int pool_create(unsigned int mbufs, unsigned int cache_size, uint16_t buffer_size,
		struct rte_mempool **pool);

/* The distance in bytes from the pool's first mbuf to its second. */
size_t pool_stride(const struct rte_mempool *pool);

#endif

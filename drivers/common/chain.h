/* SPDX-License-Identifier: BSD-3-Clause */
/* A range of bytes in a chain of mbufs: as a list for the adapter, or copied by the CPU. */
#ifndef MLXK_COMMON_CHAIN_H
#define MLXK_COMMON_CHAIN_H

#include <mlxk/region.h>

#include "drivers/bus/memory.h"

/*
 * Lists the range with big-endian lkeys, leaving out empty mbufs. Returns how many it set, or
 * -ERANGE (the chain is too short), -E2BIG (more than `room`), or -EFAULT and the like (memory that
 * cannot be registered).
 */
int mlxk_chain_list(struct mlxk_mr_cache *mrs, struct rte_mbuf *chain, uint32_t offset,
		    uint32_t bytes, struct mlxk_sge *list, unsigned int room);

/* Whether the chain's mbufs hold the range. It does not trust pkt_len. */
bool mlxk_chain_holds(const struct rte_mbuf *chain, uint32_t offset, uint32_t bytes);

/* The chain must hold the range. */
void mlxk_chain_read(const struct rte_mbuf *chain, uint32_t offset, uint32_t bytes, void *to);
void mlxk_chain_write(struct rte_mbuf *chain, uint32_t offset, uint32_t bytes, const void *from);

/* Whether the range lies in the chain's first mbuf. */
static __rte_always_inline bool mlxk_chain_in_first(const struct rte_mbuf *chain, uint32_t offset,
						    size_t bytes)
{
	return (uint64_t)offset + bytes <= chain->data_len;
}

#endif

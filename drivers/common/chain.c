/* SPDX-License-Identifier: BSD-3-Clause */
/* Walks chains of mbufs. */

#include "drivers/common/chain.h"

struct walk {
	const struct rte_mbuf *next;
	uint32_t skip;
	uint32_t left;
	/* The piece that step() found. */
	const struct rte_mbuf *mbuf;
	uint8_t *data;
	uint32_t bytes;
};

/* False at the end of the range, or of the chain: then `left` tells which. */
static __rte_always_inline bool step(struct walk *walk)
{
	const struct rte_mbuf *mbuf = walk->next;

	if (!walk->left)
		return false;
	for (; mbuf && walk->skip >= mbuf->data_len; mbuf = mbuf->next)
		walk->skip -= mbuf->data_len;
	if (!mbuf)
		return false;
	walk->mbuf = mbuf;
	walk->data = rte_pktmbuf_mtod_offset(mbuf, uint8_t *, walk->skip);
	walk->bytes = RTE_MIN(mbuf->data_len - walk->skip, walk->left);
	walk->left -= walk->bytes;
	walk->skip = 0;
	walk->next = mbuf->next;
	return true;
}

int mlxk_chain_list(struct mlxk_mr_cache *mrs, struct rte_mbuf *chain, uint32_t offset,
		    uint32_t bytes, struct mlxk_sge *list, unsigned int room)
{
	struct walk walk = { .next = chain, .skip = offset, .left = bytes };
	unsigned int count = 0;

	while (step(&walk)) {
		int err;

		if (unlikely(count == room))
			return -E2BIG;
		err = mlxk_mr_cache_get(mrs, (uintptr_t)walk.data, walk.bytes,
					(struct rte_mbuf *)walk.mbuf);
		if (unlikely(err))
			return err;
		list[count++] =
			(struct mlxk_sge){ (uintptr_t)walk.data, walk.bytes, mrs->range.lkey };
	}
	return walk.left ? -ERANGE : (int)count;
}

bool mlxk_chain_holds(const struct rte_mbuf *chain, uint32_t offset, uint32_t bytes)
{
	struct walk walk = { .next = chain, .skip = offset, .left = bytes };

	while (step(&walk))
		;
	return !walk.left;
}

void mlxk_chain_read(const struct rte_mbuf *chain, uint32_t offset, uint32_t bytes, void *to)
{
	struct walk walk = { .next = chain, .skip = offset, .left = bytes };

	for (; step(&walk); to = RTE_PTR_ADD(to, walk.bytes))
		memcpy(to, walk.data, walk.bytes);
}

void mlxk_chain_write(struct rte_mbuf *chain, uint32_t offset, uint32_t bytes, const void *from)
{
	struct walk walk = { .next = chain, .skip = offset, .left = bytes };

	for (; step(&walk); from = RTE_PTR_ADD(from, walk.bytes))
		memcpy(walk.data, from, walk.bytes);
}

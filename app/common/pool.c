/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Makes pools of mbufs. Under --no-huge, DPDK's usual pool gives each mbuf a 4 kB page of its own,
 * so all headers share one set of the L1 cache, and a buffer larger than a page is refused.
 */
#include "app/common/pool.h"

#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_malloc.h>
#include <rte_mbuf.h>
#include <rte_mbuf_pool_ops.h>

#include "app/common/cli.h"

static void free_block(struct rte_mempool_memhdr *chunk __rte_unused, void *block)
{
	rte_free(block);
}

/*
 * Left to itself, a pool whose objects may cross pages gets no I/O addresses and is marked as not
 * for I/O, and the stock mlx5 driver then refuses it. With IOVA as VA, both can be avoided.
 */
static int populate_from_one_block(struct rte_mempool *pool)
{
	size_t stride = (size_t)pool->header_size + pool->elt_size + pool->trailer_size;
	size_t size = stride * pool->size;
	char *block = rte_malloc("mbufs", size, RTE_CACHE_LINE_SIZE);
	int count;

	if (!block)
		return -ENOMEM;
	pool->flags &= ~RTE_MEMPOOL_F_NON_IO;
	count = rte_mempool_populate_iova(pool, block, (uintptr_t)block, size, free_block, block);
	if (count <= 0)
		rte_free(block);
	return count == (int)pool->size ? 0 : -ENOMEM;
}

static int fill(struct rte_mempool *pool, uint16_t buffer_size)
{
	struct rte_pktmbuf_pool_private layout = { .mbuf_data_room_size = buffer_size };
	int err = rte_mempool_set_ops_byname(pool, rte_mbuf_best_mempool_ops(), NULL);

	if (err)
		return err;
	rte_pktmbuf_pool_init(pool, &layout);
	err = pool->flags & RTE_MEMPOOL_F_NO_IOVA_CONTIG ? populate_from_one_block(pool) :
							   rte_mempool_populate_default(pool);
	if (err < 0)
		return err;
	rte_mempool_obj_iter(pool, rte_pktmbuf_init, NULL);
	return 0;
}

int pool_create(unsigned int mbufs, unsigned int cache_size, uint16_t buffer_size,
		struct rte_mempool **pool)
{
	static unsigned int serial;
	bool small_pages = !rte_eal_has_hugepages() && rte_eal_iova_mode() == RTE_IOVA_VA;
	unsigned int flags = small_pages ? RTE_MEMPOOL_F_NO_IOVA_CONTIG : 0;
	unsigned int object_size = sizeof(struct rte_mbuf) + buffer_size;
	uint64_t bytes = (uint64_t)mbufs * rte_mempool_calc_obj_size(object_size, flags, NULL);
	char name[RTE_MEMPOOL_NAMESIZE];
	int err;

	snprintf(name, sizeof(name), "mb_pool_%u", serial++);
	*pool = rte_mempool_create_empty(name, mbufs, object_size, RTE_MIN(cache_size, mbufs / 2),
					 sizeof(struct rte_pktmbuf_pool_private), SOCKET_ID_ANY,
					 flags);
	err = *pool ? fill(*pool, buffer_size) : -rte_errno;
	if (!err)
		return 0;
	rte_mempool_free(*pool);
	*pool = NULL;
	return cli_fail(err,
			"cannot make a pool of %u mbufs (%" PRIu64
			" MB): %s; give EAL more memory with -m, or use fewer or smaller rings",
			mbufs, (bytes >> 20) + 1, rte_strerror(-err));
}

size_t pool_stride(const struct rte_mempool *pool)
{
	const struct rte_mempool_objhdr *first = STAILQ_FIRST(&pool->elt_list);

	return (uintptr_t)STAILQ_NEXT(first, next) - (uintptr_t)first;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Works out which ranges stand for a pool or a heap buffer, and drops them when DPDK frees them. */

#include "common/memory/dpdk.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include <rte_eal_memconfig.h>
#include <rte_errno.h>
#include <rte_fbarray.h>

#include "common/device/primary.h"
#include "common/memory/registry.h"

#define SERVICE "mlxk_memory"
/* Between two mapped bytes this close, no page can be missing. */
#define MAX_GAP 4096
/* A heap is registered in windows: few ranges, yet freed pages do not stay pinned for long. */
#define HEAP_WINDOW ((uintptr_t)64 << 20)
/* How often to look again at a table that another thread is rewriting. */
#define MAX_YIELDS 100000
#define YIELDS_PER_SIGN_OF_LIFE 256

struct request {
	struct mlxk_mem *mem; /* NULL: the owner has gone. */
	uintptr_t start;
	uintptr_t end;
	const void *owner;
};

static int serve(void *message, int *fd __rte_unused)
{
	const struct request *request = message;

	if (!request->mem) {
		mlxk_mem_forget_owner(request->owner);
		return 0;
	}
	return mlxk_mem_add(request->mem, request->start, request->end - request->start,
			    request->owner);
}

static int submit(struct request *request)
{
	if (!mlxk_is_secondary())
		return serve(request, NULL);
	/* Outside DPDK's shared memory, the primary would register its own pages at that address.
	 */
	if (!rte_mem_virt2memseg_list((void *)request->start) ||
	    !rte_mem_virt2memseg_list((void *)(request->end - 1)))
		return -EFAULT;
	return mlxk_primary_call(SERVICE, request, sizeof(*request), NULL);
}

/* Joins a pool's memory into runs. DPDK lists it mostly in order of address. */
struct run {
	struct request range;
	int err;
};

static void end_run(struct run *run)
{
	if (run->range.end && !run->err)
		run->err = submit(&run->range);
}

static void extend_run(struct run *run, const void *memory, size_t bytes)
{
	uintptr_t start = (uintptr_t)memory;

	if (!run->range.end || start < run->range.end || start - run->range.end >= MAX_GAP) {
		end_run(run);
		run->range.start = start;
	}
	run->range.end = start + bytes;
}

static void visit_chunk(struct rte_mempool *pool __rte_unused, void *run,
			struct rte_mempool_memhdr *chunk, unsigned int index __rte_unused)
{
	extend_run(run, chunk->addr, chunk->len);
}

static void visit_pinned(struct rte_mempool *pool __rte_unused, void *run, void *object,
			 unsigned int index __rte_unused)
{
	const struct rte_mbuf *mbuf = object;

	extend_run(run, mbuf->buf_addr, mbuf->buf_len);
}

static bool is_pinned(struct rte_mempool *pool)
{
	return rte_pktmbuf_priv_flags(pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF;
}

static int add_pool(struct mlxk_mem *mem, struct rte_mempool *pool, bool pinned)
{
	struct run run = { .range = { .mem = mem, .owner = pool } };

	if (pinned)
		rte_mempool_obj_iter(pool, visit_pinned, &run);
	else
		rte_mempool_mem_iter(pool, visit_chunk, &run);
	end_run(&run);
	return run.err;
}

int mlxk_mem_add_pool(struct mlxk_mem *mem, struct rte_mempool *pool)
{
	return add_pool(mem, pool, is_pinned(pool));
}

static bool is_mapped(const struct rte_memseg_list *list, uintptr_t page)
{
	uintptr_t offset = page - (uintptr_t)list->base_va;

	return offset < list->len && rte_fbarray_is_used((struct rte_fbarray *)&list->memseg_arr,
							 offset / list->page_sz) > 0;
}

/* The mapped pages around the bytes, within their window. The caller keeps the heap still. */
static int find_heap_run(uintptr_t address, size_t bytes, struct request *run)
{
	const struct rte_memseg_list *list = rte_mem_virt2memseg_list((void *)address);
	uintptr_t floor = RTE_ALIGN_FLOOR(address, HEAP_WINDOW);
	uintptr_t ceiling = RTE_ALIGN_CEIL(address + bytes, HEAP_WINDOW);

	/* Outside the heaps, no event would tell us that the memory has gone. */
	if (!list || !list->heap)
		return -EFAULT;
	run->start = address - (address - (uintptr_t)list->base_va) % list->page_sz;
	for (run->end = run->start; run->end < ceiling && is_mapped(list, run->end);)
		run->end += list->page_sz;
	while (run->start > floor && is_mapped(list, run->start - list->page_sz))
		run->start -= list->page_sz;
	return run->end >= address + bytes ? 0 : -EFAULT;
}

/*
 * A secondary that was killed while it waited for the primary would leave the heap locked for
 * good. So it takes no lock, and asks only for pages that cannot go while the bytes are in use:
 * their own, or in an external heap, which is given up as a whole, their window.
 */
static int add_heap_from_secondary(struct mlxk_mem *mem, uintptr_t address, size_t bytes)
{
	const struct rte_memseg_list *list = rte_mem_virt2memseg_list((void *)address);
	uintptr_t base, unit;

	if (!list || !list->heap)
		return -EFAULT;
	base = (uintptr_t)list->base_va;
	unit = list->external ? RTE_MAX(HEAP_WINDOW, (uintptr_t)list->page_sz) : list->page_sz;
	return submit(&(struct request){
		.mem = mem,
		.start = base + RTE_ALIGN_FLOOR(address - base, unit),
		.end = base + RTE_MIN(RTE_ALIGN_CEIL(address + bytes - base, unit), list->len),
	});
}

static int add_heap(struct mlxk_mem *mem, uintptr_t address, size_t bytes)
{
	struct request run = { .mem = mem };
	int err;

	if (mlxk_is_secondary())
		return add_heap_from_secondary(mem, address, bytes);
	rte_mcfg_mem_read_lock();
	err = find_heap_run(address, bytes, &run);
	if (!err)
		err = submit(&run);
	rte_mcfg_mem_read_unlock();
	return err;
}

/* The pool whose memory holds the mbuf's buffer, if there is one. */
static struct rte_mempool *pool_of_buffer(struct rte_mbuf *mbuf)
{
	if (!mbuf || !mbuf->pool)
		return NULL;
	if (RTE_MBUF_HAS_EXTBUF(mbuf))
		return is_pinned(mbuf->pool) ? mbuf->pool : NULL;
	return RTE_MBUF_CLONED(mbuf) ? rte_mbuf_from_indirect(mbuf)->pool : mbuf->pool;
}

/* A miss counts only if the table stood still. Its writer may have died, so the wait is bounded. */
static bool find_settled(struct mlxk_key_cache *cache, uintptr_t address, size_t bytes)
{
	for (unsigned int i = 0; i < MAX_YIELDS; i++) {
		uint32_t version = __atomic_load_n(&cache->mem->version, __ATOMIC_ACQUIRE);

		if (mlxk_key_cache_find(cache, address, bytes))
			return true;
		if (!(version & 1) &&
		    version == __atomic_load_n(&cache->mem->version, __ATOMIC_ACQUIRE))
			break;
		if (i % YIELDS_PER_SIGN_OF_LIFE == 1 && mlxk_is_secondary() &&
		    !rte_eal_primary_proc_alive(NULL))
			break;
		sched_yield();
	}
	return false;
}

int mlxk_key_cache_load(struct mlxk_key_cache *cache, uintptr_t address, size_t bytes,
			struct rte_mbuf *mbuf)
{
	struct rte_mempool *pool;
	int err;

	if (likely(mlxk_key_cache_find(cache, address, bytes)) ||
	    find_settled(cache, address, bytes))
		return 0;
	if (mlxk_mem_is_abandoned(cache->mem))
		return -ENODEV;
	pool = pool_of_buffer(mbuf);
	/* Not the pool's own flag: an mbuf may be embedded in a pool of other objects. */
	err = pool ? add_pool(cache->mem, pool, RTE_MBUF_HAS_EXTBUF(mbuf)) : 0;
	if (err || (pool && find_settled(cache, address, bytes)))
		return err;
	err = add_heap(cache->mem, address, bytes);
	if (err)
		return err;
	return find_settled(cache, address, bytes) ? 0 : -EFAULT;
}

static void on_memory_event(enum rte_mem_event event, const void *start, size_t bytes,
			    void *unused __rte_unused)
{
	if (event == RTE_MEM_EVENT_FREE)
		mlxk_mem_forget_everywhere((uintptr_t)start, bytes);
}

static void on_pool_event(enum rte_mempool_event event, struct rte_mempool *pool,
			  void *unused __rte_unused)
{
	if (event == RTE_MEMPOOL_EVENT_DESTROY)
		mlxk_mem_forget_owner(pool);
}

static void on_secondary_pool_event(enum rte_mempool_event event, struct rte_mempool *pool,
				    void *unused __rte_unused)
{
	struct request request = { .owner = pool };

	if (event == RTE_MEMPOOL_EVENT_DESTROY)
		mlxk_primary_call(SERVICE, &request, sizeof(request), NULL);
}

int mlxk_mem_report_freed_pools(void)
{
	int err = rte_mempool_event_callback_register(on_secondary_pool_event, NULL);

	return err == -EEXIST ? 0 : err;
}

int mlxk_mem_watch_dpdk(void)
{
	/* ENOTSUP: legacy memory gives no page back, nor tells of an external heap's removal. */
	if (rte_mem_event_callback_register(SERVICE, on_memory_event, NULL) &&
	    rte_errno != EEXIST && rte_errno != ENOTSUP)
		return -rte_errno;
	if (rte_mempool_event_callback_register(on_pool_event, NULL) && rte_errno != EEXIST)
		return -rte_errno;
	return mlxk_primary_serve(SERVICE, serve);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Works out which ranges to register for a pool or a heap buffer, and drops them when DPDK frees
 * them. A heap buffer is registered with a window of its neighbours, so that few MRs serve a heap.
 *
 * Nothing here takes DPDK's memory lock: a process killed with it would block all the others.
 */

#include "drivers/bus/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <rte_errno.h>

#include "common/mr/registry.h"
#include "drivers/bus/mp.h"

#define SERVICE "mlxk_memory"
/* Between two mapped bytes this close, no page can be missing. */
#define MAX_GAP 4096
/* How often to look again at a table that another thread is rewriting. */
#define MAX_YIELDS 100000
#define YIELDS_PER_ALIVE_CHECK 256

struct request {
	struct mlxk_mr_table *mr_table; /* NULL: the range's owner has gone. */
	struct mlxk_mr_request range;
	bool in_heap; /* The range is one heap buffer, whose window is wanted. */
};

/* With legacy memory, DPDK has no memory events. */
static bool has_events;

/*
 * No event says that rte_extmem_unregister() was called, nor with legacy memory that an external
 * heap has gone. But either zeroes the memseg list, whose version EAL uses only for its own pages
 * (malloc_heap_destroy_external_seg() and sync_segment_list()).
 */
static int add_range(struct mlxk_mr_table *mr_table, struct mlxk_mr_request range)
{
	struct rte_memseg_list *list = rte_mem_virt2memseg_list((void *)range.start);

	if (list && list->external)
		range.stamp_at = &list->version;
	return mlxk_mr_register(mr_table, &range);
}

int mlxk_mr_map(struct mlxk_mr_table *mr_table, uintptr_t start, size_t bytes)
{
	return add_range(mr_table,
			 (struct mlxk_mr_request){ .start = start, .end = start + bytes });
}

static bool is_mapped(const struct rte_memseg_list *list, uintptr_t page)
{
	const struct rte_memseg *segment = rte_mem_virt2memseg((void *)page, list);

	return segment && segment->addr;
}

/*
 * Narrows the window to the mapped pages around `address`. An external heap is mapped as a whole.
 * A neighbouring page may be freed meanwhile, which on_memory_event() makes harmless.
 */
static void fit_window(const struct rte_memseg_list *list, uintptr_t address,
		       struct mlxk_mr_request *window)
{
	uintptr_t start = (uintptr_t)list->base_va, end = start + list->len;

	if (!list->external) {
		start += RTE_ALIGN_FLOOR(address - start, list->page_sz);
		for (end = start; end < window->end && is_mapped(list, end);)
			end += list->page_sz;
		while (start > window->start && is_mapped(list, start - list->page_sz))
			start -= list->page_sz;
	}
	window->start = RTE_MAX(window->start, start);
	window->end = RTE_MIN(window->end, end);
}

static struct mlxk_mr_request round_out(struct mlxk_mr_request range, uintptr_t unit)
{
	range.start = RTE_ALIGN_FLOOR(range.start, unit);
	range.end = RTE_ALIGN_CEIL(range.end, unit);
	return range;
}

/* Registers the window around a heap buffer, or failing that, only the buffer's pages. */
static int add_window(struct mlxk_mr_table *mr_table, const struct mlxk_mr_request *buffer)
{
	const struct rte_memseg_list *list = rte_mem_virt2memseg_list((void *)buffer->start);
	struct mlxk_mr_request window = round_out(*buffer, mlxk_mr_window());
	struct mlxk_mr_request pages = round_out(*buffer, getpagesize());
	int err;

	/* Outside the heaps, nothing would tell us that the memory has gone. */
	if (!list || !list->heap)
		return -EFAULT;
	fit_window(list, buffer->start, &window);
	if (window.end < buffer->end)
		return -EFAULT;
	pages.start = RTE_MAX(pages.start, window.start);
	pages.end = RTE_MIN(pages.end, window.end);
	window.check_each_burst = pages.check_each_burst = list->external && !has_events;
	window.tentative = window.start != pages.start || window.end != pages.end;
	err = add_range(mr_table, window);
	return err && window.tentative ? add_range(mr_table, pages) : err;
}

/* Whether this process has the list's array of pages. Reading it through a pipe cannot fault. */
static bool is_attached(const struct rte_memseg_list *list)
{
	struct rte_memseg first;
	bool attached;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return false;
	attached = write(ends[1], list->memseg_arr.data, sizeof(first)) == sizeof(first) &&
		   read(ends[0], &first, sizeof(first)) == sizeof(first) &&
		   first.addr == list->base_va;
	close(ends[0]);
	close(ends[1]);
	return attached;
}

static bool is_shared_byte(uintptr_t address)
{
	const struct rte_memseg_list *list = rte_mem_virt2memseg_list((void *)address);

	return list && (!list->external || is_attached(list));
}

bool mlxk_mr_is_shared(uintptr_t start, size_t bytes)
{
	return is_shared_byte(start) && is_shared_byte(start + bytes - 1);
}

static int add(const struct request *request)
{
	return request->in_heap ? add_window(request->mr_table, &request->range) :
				  add_range(request->mr_table, request->range);
}

/* In the primary: answers a secondary's request. */
static int serve(void *message, struct rte_mp_msg *reply __rte_unused)
{
	const struct request *request = message;
	const struct mlxk_mr_request *range = &request->range;

	if (!request->mr_table) {
		mlxk_mr_forget_owner(range->owner);
		return 0;
	}
	if (!mlxk_mr_is_shared(range->start, range->end - range->start))
		return -EFAULT;
	return add(request);
}

static int submit(struct request request)
{
	if (!mlxk_is_secondary())
		return add(&request);
	if (!rte_mem_virt2memseg_list((void *)request.range.start))
		return -EFAULT;
	return mlxk_mp_call(SERVICE, &request, sizeof(request), NULL);
}

/* Small buffers share a window. A large one gets its own MR, which is unpinned with its queue. */
int mlxk_mr_hold_heap(struct mlxk_mr_table *mr_table, const void *start, size_t bytes,
		      const void *owner)
{
	const bool is_small = bytes < mlxk_mr_window();

	return add(&(struct request){
		mr_table,
		{ (uintptr_t)start, (uintptr_t)start + bytes, .owner = is_small ? NULL : owner },
		is_small });
}

/* Joins a pool's memory into runs. DPDK lists it mostly in order of address. */
struct run {
	struct request request;
	int err;
};

static void end_run(struct run *run)
{
	if (run->request.range.end && !run->err)
		run->err = submit(run->request);
}

static void extend_run(struct run *run, const void *memory, size_t bytes, bool across_gap)
{
	struct mlxk_mr_request *range = &run->request.range;
	uintptr_t start = (uintptr_t)memory;

	if (!range->end || start < range->end || (start - range->end >= MAX_GAP && !across_gap)) {
		end_run(run);
		range->start = start;
	}
	range->end = start + bytes;
}

static int add_chunks(struct run run, const struct rte_mempool *pool)
{
	const struct rte_mempool_memhdr *chunk;

	STAILQ_FOREACH (chunk, &pool->mem_list, next)
		extend_run(&run, chunk->addr, chunk->len, false);
	end_run(&run);
	return run.err;
}

static const struct rte_mbuf *mbuf_of(const struct rte_mempool_objhdr *header)
{
	return (const struct rte_mbuf *)(header + 1);
}

/*
 * A pool of pinned external buffers does not record its rte_pktmbuf_extmem areas. But the buffers
 * of an area lie a 16-bit elt_size apart, so two equal steps of such a size are taken for one area.
 */
static int add_buffers(struct run run, const struct rte_mempool *pool, bool by_area)
{
	const struct rte_mempool_objhdr *header;
	uintptr_t step_before = 0, step = 0;

	STAILQ_FOREACH (header, &pool->elt_list, next) {
		const struct rte_mempool_objhdr *next = STAILQ_NEXT(header, next);
		const struct rte_mbuf *mbuf = mbuf_of(header);
		uintptr_t step_after =
			next ? RTE_PTR_DIFF(mbuf_of(next)->buf_addr, mbuf->buf_addr) : 0;

		extend_run(&run, mbuf->buf_addr, mbuf->buf_len,
			   by_area && step <= UINT16_MAX &&
				   (step == step_before || step == step_after));
		step_before = step;
		step = step_after;
	}
	end_run(&run);
	return run.err;
}

static bool is_pinned(struct rte_mempool *pool)
{
	return rte_pktmbuf_priv_flags(pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF;
}

static int add_pool(struct mlxk_mr_table *mr_table, struct rte_mempool *pool, bool pinned)
{
	struct run run = { .request = { mr_table, .range.owner = pool } };
	struct run first_try = run;
	int err;

	if (!pinned)
		return add_chunks(run, pool);
	first_try.request.range.tentative = true;
	err = add_buffers(first_try, pool, true);
	if (!err)
		return 0;
	/* The gaps may be holes, or too much to pin. But a large pool must not fill the table. */
	return add_buffers(run, pool, err != -EFAULT && pool->size > MLXK_MR_MAX_RANGES / 2);
}

int mlxk_mr_add_pool(struct mlxk_mr_table *mr_table, struct rte_mempool *pool)
{
	return add_pool(mr_table, pool, is_pinned(pool));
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

/* Searches again while the table is being rewritten, but not for ever: the writer may be dead. */
static bool find_settled(struct mlxk_mr_cache *cache, uintptr_t address, size_t bytes)
{
	for (unsigned int i = 0; i < MAX_YIELDS; i++) {
		uint32_t version = __atomic_load_n(&cache->mr_table->version, __ATOMIC_ACQUIRE);

		if (mlxk_mr_cache_find(cache, address, bytes))
			return true;
		if (!(version & 1) &&
		    version == __atomic_load_n(&cache->mr_table->version, __ATOMIC_ACQUIRE))
			break;
		if (i % YIELDS_PER_ALIVE_CHECK == 1 && mlxk_is_secondary() &&
		    !rte_eal_primary_proc_alive(NULL))
			break;
		sched_yield();
	}
	return false;
}

static __rte_noinline int handle_miss(struct mlxk_mr_cache *cache, uintptr_t address, size_t bytes,
				      struct rte_mbuf *mbuf)
{
	struct rte_mempool *pool;
	int err;

	if (find_settled(cache, address, bytes))
		return 0;
	if (mlxk_mr_is_abandoned(cache->mr_table))
		return -ENODEV;
	pool = pool_of_buffer(mbuf);
	/* Not the pool's own flag: an mbuf may be embedded in a pool of other objects. */
	err = pool ? add_pool(cache->mr_table, pool, RTE_MBUF_HAS_EXTBUF(mbuf)) : 0;
	if (pool && find_settled(cache, address, bytes))
		return 0;
	if (!err)
		err = submit((struct request){
			cache->mr_table, { .start = address, .end = address + bytes }, true });
	if (err)
		return err;
	return find_settled(cache, address, bytes) ? 0 : -EFAULT;
}

/* A burst that mixes pools comes here for each packet, so a hit makes no further call. */
int mlxk_mr_cache_load(struct mlxk_mr_cache *cache, uintptr_t address, size_t bytes,
		       struct rte_mbuf *mbuf)
{
	if (likely(mlxk_mr_cache_find(cache, address, bytes)))
		return 0;
	return handle_miss(cache, address, bytes, mbuf);
}

/*
 * DPDK announces a free before it unmaps the pages, so a window that is registered in between can
 * still pin them. Forgetting the range again when DPDK maps new pages there, which it announces
 * before it hands them out (malloc_heap.c, malloc_mp.c), keeps that lkey from ever being used.
 */
static void on_memory_event(enum rte_mem_event event, const void *start, size_t bytes,
			    void *unused __rte_unused)
{
	const struct rte_memseg_list *list = rte_mem_virt2memseg_list(start);

	if (event == RTE_MEM_EVENT_FREE || (list && !list->external))
		mlxk_mr_forget_everywhere((uintptr_t)start, bytes);
	mlxk_mr_forget_stale();
}

static void on_pool_event(enum rte_mempool_event event, struct rte_mempool *pool,
			  void *unused __rte_unused)
{
	if (event == RTE_MEMPOOL_EVENT_DESTROY)
		mlxk_mr_forget_owner(pool);
	else /* A queue may still remember a range that lay where the new pool does. */
		mlxk_mr_forget_stale();
}

static void on_secondary_pool_event(enum rte_mempool_event event, struct rte_mempool *pool,
				    void *unused __rte_unused)
{
	struct request request = { .range.owner = pool };

	if (event == RTE_MEMPOOL_EVENT_DESTROY)
		mlxk_mp_call(SERVICE, &request, sizeof(request), NULL);
}

int mlxk_mr_report_freed_pools(void)
{
	int err = rte_mempool_event_callback_register(on_secondary_pool_event, NULL);

	return err == -EEXIST ? 0 : err;
}

int mlxk_mr_watch_dpdk(void)
{
	has_events = !rte_mem_event_callback_register(SERVICE, on_memory_event, NULL) ||
		     rte_errno == EEXIST;
	if (!has_events && rte_errno != ENOTSUP)
		return -rte_errno;
	if (rte_mempool_event_callback_register(on_pool_event, NULL) && rte_errno != EEXIST)
		return -rte_errno;
	return mlxk_mp_serve(SERVICE, serve);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Works out which ranges stand for a pool or a heap buffer, and drops them when DPDK frees them. */

#include "drivers/bus/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <rte_eal_memconfig.h>
#include <rte_errno.h>
#include <rte_fbarray.h>

#include "common/mr/registry.h"
#include "drivers/bus/mp.h"

#define SERVICE "mlxk_memory"
/* Between two mapped bytes this close, no page can be missing. */
#define MAX_GAP 4096
/* How often to look again at a table that another thread is rewriting. */
#define MAX_YIELDS 100000
#define YIELDS_PER_SIGN_OF_LIFE 256

struct request {
	struct mlxk_mr_table *mr_table; /* NULL: the range's owner has gone. */
	struct mlxk_mr_request range; /* If it is evictable, just the bytes of a heap buffer. */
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

	if (list && list->external) {
		range.stamp_at = &list->version;
		range.check_each_burst = range.evictable && !has_events;
	}
	return mlxk_mr_register(mr_table, &range);
}

int mlxk_mr_map(struct mlxk_mr_table *mr_table, uintptr_t start, size_t bytes)
{
	return add_range(mr_table,
			 (struct mlxk_mr_request){ start, start + bytes, .may_wait = true });
}

static bool is_mapped(const struct rte_memseg_list *list, uintptr_t page)
{
	uintptr_t offset = page - (uintptr_t)list->base_va;

	return offset < list->len && rte_fbarray_is_used((struct rte_fbarray *)&list->memseg_arr,
							 offset / list->page_sz) > 0;
}

/*
 * Narrows the window to pages that stay while it is registered: the buffer's own, and if the heap
 * is locked their mapped neighbours. An external heap goes only as a whole.
 */
static void fit_window(const struct rte_memseg_list *list, const struct mlxk_mr_request *buffer,
		       bool is_locked, struct mlxk_mr_request *window)
{
	uintptr_t start = (uintptr_t)list->base_va, end = start + list->len;

	if (!list->external) {
		uintptr_t ceiling = is_locked ? window->end : buffer->end;

		start += RTE_ALIGN_FLOOR(buffer->start - start, list->page_sz);
		for (end = start; end < ceiling && is_mapped(list, end);)
			end += list->page_sz;
		while (is_locked && start > window->start && is_mapped(list, start - list->page_sz))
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
static int add_window(struct mlxk_mr_table *mr_table, const struct mlxk_mr_request *buffer,
		      bool is_locked)
{
	const struct rte_memseg_list *list = rte_mem_virt2memseg_list((void *)buffer->start);
	struct mlxk_mr_request window = round_out(*buffer, mlxk_mr_window());
	struct mlxk_mr_request pages = round_out(*buffer, getpagesize());
	int err;

	/* Outside the heaps, nothing would tell us that the memory has gone. */
	if (!list || !list->heap)
		return -EFAULT;
	fit_window(list, buffer, is_locked, &window);
	if (window.end < buffer->end)
		return -EFAULT;
	pages.start = RTE_MAX(pages.start, window.start);
	pages.end = RTE_MIN(pages.end, window.end);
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

/* The heap is not locked: a secondary may hold that lock while it waits for this thread. */
static int serve(void *message, int *fd __rte_unused)
{
	const struct request *request = message;
	const struct mlxk_mr_request *range = &request->range;

	if (!request->mr_table) {
		mlxk_mr_forget_owner(range->owner);
		return 0;
	}
	if (!mlxk_mr_is_shared(range->start, range->end - range->start))
		return -EFAULT;
	return range->evictable ? add_window(request->mr_table, range, false) :
				  add_range(request->mr_table, *range);
}

/* A secondary takes no lock: if it were killed while it waited, the heap would stay locked. */
static int submit(struct request request)
{
	int err;

	if (mlxk_is_secondary()) {
		if (!rte_mem_virt2memseg_list((void *)request.range.start))
			return -EFAULT;
		return mlxk_mp_call(SERVICE, &request, sizeof(request), NULL);
	}
	if (!request.range.evictable)
		return add_range(request.mr_table, request.range);
	rte_mcfg_mem_read_lock();
	err = add_window(request.mr_table, &request.range, true);
	rte_mcfg_mem_read_unlock();
	return err;
}

int mlxk_mr_hold_heap(struct mlxk_mr_table *mr_table, const void *start, size_t bytes,
		      const void *owner)
{
	return submit((struct request){ mr_table,
					{ (uintptr_t)start, (uintptr_t)start + bytes, owner,
					  .evictable = true, .may_wait = true } });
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
 * A pinned pool does not keep its areas. But rte_pktmbuf_extmem's 16-bit elt_size is the step from
 * each buffer of an area to the next, so a step of that size that comes twice is taken for one.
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

static int add_pool(struct mlxk_mr_table *mr_table, struct rte_mempool *pool, bool pinned,
		    bool may_wait)
{
	struct run run = { .request = { mr_table, { .owner = pool, .may_wait = may_wait } } };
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
	return add_pool(mr_table, pool, is_pinned(pool), true);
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
static bool find_settled(struct mlxk_mr_cache *cache, uintptr_t address, size_t bytes)
{
	for (unsigned int i = 0; i < MAX_YIELDS; i++) {
		uint32_t version = __atomic_load_n(&cache->mr_table->version, __ATOMIC_ACQUIRE);

		if (mlxk_mr_cache_find(cache, address, bytes))
			return true;
		if (!(version & 1) &&
		    version == __atomic_load_n(&cache->mr_table->version, __ATOMIC_ACQUIRE))
			break;
		if (i % YIELDS_PER_SIGN_OF_LIFE == 1 && mlxk_is_secondary() &&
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
	err = pool ? add_pool(cache->mr_table, pool, RTE_MBUF_HAS_EXTBUF(mbuf), false) : 0;
	if (pool && find_settled(cache, address, bytes))
		return 0;
	if (!err)
		err = submit((struct request){ cache->mr_table,
					       { address, address + bytes, .evictable = true } });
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

static void on_memory_event(enum rte_mem_event event, const void *start, size_t bytes,
			    void *unused __rte_unused)
{
	if (event == RTE_MEM_EVENT_FREE)
		mlxk_mr_forget_everywhere((uintptr_t)start, bytes);
	else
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

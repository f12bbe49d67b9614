/* SPDX-License-Identifier: BSD-3-Clause */
/* Wraps libc's and DPDK's allocators, to fail and to count our libraries' allocations. */

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sched.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include <rte_errno.h>
#include <rte_interrupts.h>
#include <rte_malloc.h>
#include <rte_memzone.h>

#include "test/support/sweep.h"

#define MAX_BLOCKS 4096
/* A sanitizer's runtime allocates before it has its shadow memory. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))
#define EXPORTED __attribute__((visibility("default"))) UNCHECKED
#define NEXT(name)                                      \
	({                                              \
		static __typeof__(name) *next;          \
		if (!next)                              \
			next = dlsym(RTLD_NEXT, #name); \
		next;                                   \
	})

/* Other threads are left alone: which allocation is the Nth would depend on their timing. */
static __thread bool watching;
static uint64_t countdown;
static void *blocks[MAX_BLOCKS];
static unsigned int block_count;
/* For those two: after a removal, EAL's interrupt thread frees some of the blocks. */
static bool locked;

static UNCHECKED void lock(void)
{
	while (__atomic_exchange_n(&locked, true, __ATOMIC_ACQUIRE))
		sched_yield();
}

static UNCHECKED void unlock(void)
{
	__atomic_store_n(&locked, false, __ATOMIC_RELEASE);
}

bool sweep_fail_allocation(uint64_t nth)
{
	bool was_due = countdown;

	watching = true;
	countdown = nth;
	return was_due;
}

unsigned int sweep_blocks(void)
{
	unsigned int count;

	lock();
	count = block_count;
	unlock();
	return count;
}

static UNCHECKED bool is_ours(const void *caller)
{
	struct dl_find_object found;
	const char *name;

	if (!watching || _dl_find_object((void *)caller, &found))
		return false;
	name = basename(found.dlfo_link_map->l_name);
	return !strncmp(name, "libmlxk", strlen("libmlxk")) && !strstr(name, "sim");
}

static UNCHECKED bool fails(bool ours)
{
	if (!ours || !countdown || --countdown)
		return false;
	errno = rte_errno = ENOMEM;
	return true;
}

static UNCHECKED void *note(bool ours, void *block)
{
	if (ours && block) {
		assert_true(sweep_blocks() < MAX_BLOCKS);
		lock();
		blocks[block_count++] = block;
		unlock();
	}
	return block;
}

static UNCHECKED void forget(const void *block)
{
	lock();
	for (unsigned int i = 0; i < block_count; i++)
		if (blocks[i] == block)
			blocks[i] = blocks[--block_count];
	unlock();
}

#define OURS is_ours(__builtin_return_address(0))
#define FAILING(type, name, parameters, arguments)                \
	EXPORTED type name parameters                             \
	{                                                         \
		return fails(OURS) ? NULL : NEXT(name) arguments; \
	}
#define COUNTED(type, name, parameters, arguments)                            \
	EXPORTED type name parameters                                         \
	{                                                                     \
		bool ours = OURS;                                             \
		return fails(ours) ? NULL : note(ours, NEXT(name) arguments); \
	}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
/* clang-format off */
COUNTED(void *, malloc, (size_t bytes), (bytes))
COUNTED(void *, calloc, (size_t count, size_t bytes), (count, bytes))
COUNTED(void *, aligned_alloc, (size_t align, size_t bytes), (align, bytes))
COUNTED(char *, strdup, (const char *text), (text))
FAILING(void *, reallocarray, (void *old, size_t count, size_t bytes), (old, count, bytes))
FAILING(void *, tsearch, (const void *key, void **root, __compar_fn_t compare), (key, root, compare))
FAILING(void *, rte_zmalloc, (const char *name, size_t bytes, unsigned int align), (name, bytes, align))
FAILING(void *, rte_malloc_socket, (const char *name, size_t bytes, unsigned int align, int socket),
	(name, bytes, align, socket))
FAILING(void *, rte_zmalloc_socket, (const char *name, size_t bytes, unsigned int align, int socket),
	(name, bytes, align, socket))
FAILING(void *, rte_calloc_socket,
	(const char *name, size_t count, size_t bytes, unsigned int align, int socket),
	(name, count, bytes, align, socket))
FAILING(const struct rte_memzone *, rte_memzone_reserve,
	(const char *name, size_t bytes, int socket, unsigned int flags), (name, bytes, socket, flags))
FAILING(struct rte_intr_handle *, rte_intr_instance_alloc, (uint32_t flags), (flags))
/* clang-format on */

EXPORTED void free(void *block)
{
	static __thread volatile bool inside;

	/* To find the next free(), dlsym() may free the text of an earlier error. */
	if (inside)
		return;
	inside = true;
	forget(block);
	NEXT(free)(block);
	inside = false;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * AddressSanitizer does not know DPDK's heap. These stand before DPDK's functions, and poison the
 * bytes on both sides of each of our blocks: DPDK's header, which only DPDK reads, and a tail.
 */
#include <dlfcn.h>
#include <sanitizer/asan_interface.h>
#include <string.h>

#include <rte_malloc.h>

#define HEAD_BYTES 64
#define TAIL_BYTES 256

#define NEXT(name)                                       \
	({                                               \
		static __typeof__(name) *next_;          \
		if (!next_)                              \
			next_ = dlsym(RTLD_NEXT, #name); \
		next_;                                   \
	})

static void *guarded(__typeof__(rte_malloc_socket) *allocate, const char *type, size_t size,
		     unsigned int align, int socket)
{
	char *block;

	if (!type || strcmp(type, "mlxk") != 0)
		return allocate(type, size, align, socket);
	block = allocate(NULL, size + TAIL_BYTES, align, socket);
	if (block) {
		__asan_poison_memory_region(block - HEAD_BYTES, HEAD_BYTES);
		__asan_poison_memory_region(block + size, TAIL_BYTES);
	}
	return block;
}

void *rte_malloc_socket(const char *type, size_t size, unsigned int align, int socket)
{
	return guarded(NEXT(rte_malloc_socket), type, size, align, socket);
}

void *rte_zmalloc_socket(const char *type, size_t size, unsigned int align, int socket)
{
	return guarded(NEXT(rte_zmalloc_socket), type, size, align, socket);
}

void rte_free(void *ptr)
{
	size_t size;

	if (ptr && rte_malloc_validate(ptr, &size) == 0)
		__asan_unpoison_memory_region((char *)ptr - HEAD_BYTES, HEAD_BYTES + size);
	NEXT(rte_free)(ptr);
}

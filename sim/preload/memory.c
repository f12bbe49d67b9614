/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The libc functions that map memory. The model cannot pin pages, so it tells the device before any
 * go away. With --hugepages, requests for huge pages get ordinary ones.
 */
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/device/adapter.h"
#include "sim/kernel/kernel.h"
#include "sim/preload/hook.h"
#include "sim/run/run.h"

#define HUGE_SIZE_BITS ((unsigned int)MAP_HUGE_MASK << MAP_HUGE_SHIFT)

static bool fakes_hugepages(void)
{
	return sim_run() && sim_run()->hugepage_mb;
}

SIM_HOOK(void *, mmap, void *start, size_t length, int protection, int flags, int fd, off_t offset)
{
	int clock_fd = offset ? sim_uverbs_open_clock(fd, &offset) : SIM_NOT_OURS;
	void *mapped;

	if (sim_libc_result(sim_hugepage_take(fd, length, offset)))
		return MAP_FAILED;
	if (flags & MAP_FIXED)
		sim_adapter_pages_lost(start, length);
	if (flags & MAP_HUGETLB && fakes_hugepages())
		flags &= (int)~(MAP_HUGETLB | HUGE_SIZE_BITS);
	if (clock_fd == SIM_NOT_OURS)
		return SIM_NEXT(mmap)(start, length, protection, flags, fd, offset);
	if (sim_libc_result(clock_fd) < 0)
		return MAP_FAILED;
	mapped = SIM_NEXT(mmap)(start, length, protection, flags, clock_fd, offset);
	close(clock_fd);
	return mapped;
}
SIM_ALIAS_64(mmap);

SIM_HOOK(int, munmap, void *start, size_t length)
{
	sim_adapter_pages_lost(start, length);
	return SIM_NEXT(munmap)(start, length);
}

SIM_HOOK(void *, mremap, void *start, size_t old_length, size_t length, int flags, ...)
{
	void *target = NULL;
	va_list arguments;

	if (flags & MREMAP_FIXED) {
		va_start(arguments, flags);
		target = va_arg(arguments, void *);
		va_end(arguments);
		sim_adapter_pages_lost(target, length);
	}
	if (flags & MREMAP_FIXED || (flags & MREMAP_MAYMOVE && length > old_length))
		sim_adapter_pages_lost(start, old_length);
	else if (length < old_length)
		sim_adapter_pages_lost((char *)start + length, old_length - length);
	return SIM_NEXT(mremap)(start, old_length, length, flags, target);
}

SIM_HOOK(int, memfd_create, const char *name, unsigned int flags)
{
	if (flags & MFD_HUGETLB && fakes_hugepages())
		flags &= ~(MFD_HUGETLB | HUGE_SIZE_BITS);
	return SIM_NEXT(memfd_create)(name, flags);
}

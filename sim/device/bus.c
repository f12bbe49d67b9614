/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Counts stores to UAR pages. Polling cannot, since a later store overwrites an earlier one. So the
 * program's mapping of each page is made read-only: a store faults, is counted and is
 * single-stepped, and then the page is made read-only again.
 */
#include "sim/device/bus.h"

#include <errno.h>

#if defined(__x86_64__)

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "sim/device/uar.h"

#define PAGE_BYTES 4096
#define TRAP_FLAG 0x100

struct mapping {
	uintptr_t start, end;
	unsigned long offset, inode;
};

static struct trap {
	uint8_t *page;
	struct sim_adapter *adapter;
} * traps;
static size_t trap_count;
static bool counting;
static struct sigaction old_fault, old_step;
static __thread __attribute__((tls_model("initial-exec"))) uint8_t *open_page;

static void on_fault(int number, siginfo_t *info, void *context)
{
	for (size_t i = 0; i < trap_count; i++) {
		if ((uintptr_t)info->si_addr - (uintptr_t)traps[i].page >= PAGE_BYTES)
			continue;
		traps[i].adapter->counters.doorbells++;
		open_page = traps[i].page;
		mprotect(open_page, PAGE_BYTES, PROT_READ | PROT_WRITE);
		((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
		return;
	}
	/* Not a UAR store: restore the previous handler, which gets the fault when it repeats. */
	sigaction(number, &old_fault, NULL);
}

static void on_step(int number, siginfo_t *info, void *context)
{
	(void)info;
	if (!open_page) {
		sigaction(number, &old_step, NULL);
		raise(number);
		return;
	}
	mprotect(open_page, PAGE_BYTES, PROT_READ);
	open_page = NULL;
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

static size_t read_mappings(struct mapping **mappings)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	struct mapping one;
	size_t count = 0;

	while (maps && fscanf(maps, "%lx-%lx %*s %lx %*s %lu%*[^\n]", &one.start, &one.end,
			      &one.offset, &one.inode) == 4) {
		*mappings = sim_resize(*mappings, (count + 1) * sizeof(one));
		(*mappings)[count++] = one;
	}
	if (maps)
		fclose(maps);
	return count;
}

/* Finds the program's mappings of a UAR: those of the same file offset as the adapter's own. */
static void find_aliases(struct sim_object *uar, const struct mapping *all, size_t count)
{
	uintptr_t page = (uintptr_t)sim_uar_page(uar);
	const struct mapping *own = all, *end = all + count;

	while (own < end && page - own->start >= own->end - own->start)
		own++;
	for (const struct mapping *other = all; own < end && other < end; other++) {
		uintptr_t alias = other->start + (page - own->start + own->offset - other->offset);

		if (other == own || other->inode != own->inode || alias < other->start ||
		    alias >= other->end)
			continue;
		traps = sim_resize(traps, (trap_count + 1) * sizeof(*traps));
		traps[trap_count++] = (struct trap){ (uint8_t *)alias, uar->adapter };
	}
}

static void find_pages(void)
{
	struct mapping *mappings = NULL;
	size_t count = read_mappings(&mappings);
	struct sim_object *uar;

	for (unsigned int port = 0; port < sim_adapter_count; port++)
		if (sim_adapters[port])
			TAILQ_FOREACH (uar, &sim_adapters[port]->objects[SIM_TYPE_uar], link)
				if (!uar->abandoned)
					find_aliases(uar, mappings, count);
	free(mappings);
}

int sim_bus_count_doorbells(bool on)
{
	const struct sigaction fault = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO };
	const struct sigaction step = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO };

	if (on == counting)
		return 0;
	if (on) {
		find_pages();
		if (trap_count == 0)
			return -ENOENT;
	}
	sigaction(SIGSEGV, on ? &fault : &old_fault, on ? &old_fault : NULL);
	sigaction(SIGTRAP, on ? &step : &old_step, on ? &old_step : NULL);
	for (size_t i = 0; i < trap_count; i++)
		mprotect(traps[i].page, PAGE_BYTES, on ? PROT_READ : PROT_READ | PROT_WRITE);
	if (!on)
		trap_count = 0;
	counting = on;
	return 0;
}

#else

/* Only on x86-64 can a process single-step itself. */
int sim_bus_count_doorbells(bool on)
{
	return on ? -ENOTSUP : 0;
}

#endif

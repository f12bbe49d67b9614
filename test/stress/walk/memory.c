/* SPDX-License-Identifier: BSD-3-Clause */
/* Looks for leaks: compares what the process holds after each cycle and before the first. */

#include <malloc.h>
#include <unistd.h>

#include <rte_malloc.h>
#include <rte_mbuf_dyn.h>

#include "test/stress/walk/walk.h"
#include "test/support/sweep.h"

#define KIB 1024
/* For libc's caches, and the adapter's tables. */
#define HEAP_SLACK_KIB KIB
/* The adapter's frame FIFOs never shrink. They count only towards this limit. */
#define RESIDENT_SLACK_KIB (32 * KIB)

struct sizes {
	long dpdk, libc, resident; /* In KiB. */
};

static struct sweep_holdings first_holdings;
static struct sizes first, last, most;
static long excused_kib;

static struct sizes measure(void)
{
	const struct mallinfo2 libc = mallinfo2();
	FILE *file = fopen("/proc/self/statm", "re");
	struct rte_malloc_socket_stats heap;
	char line[128] = "";

	assert_non_null(file);
	assert_non_null(fgets(line, sizeof(line), file));
	fclose(file);
	assert_int_equal(rte_malloc_get_socket_stats((int)rte_socket_id(), &heap), 0);
	return (struct sizes){ (long)(heap.heap_allocsz_bytes / KIB), (long)(libc.uordblks / KIB),
			       strtol(strchr(line, ' '), NULL, 10) * getpagesize() / KIB };
}

void walk_memory_note(void)
{
	struct rte_malloc_socket_stats heap;

	mallopt(M_MMAP_THRESHOLD, 64 * KIB);
	/* DPDK keeps these for good. */
	assert_int_equal(rte_mbuf_dyn_rx_timestamp_register(NULL, NULL), 0);
	assert_int_equal(rte_mbuf_dyn_tx_timestamp_register(NULL, NULL), 0);
	/* Freeing clears it, so DPDK's whole heap is resident from now on. */
	assert_int_equal(rte_malloc_get_socket_stats((int)rte_socket_id(), &heap), 0);
	rte_free(rte_malloc(NULL, heap.greatest_free_size - RTE_PGSIZE_4K, 0));
	sweep_fail_allocation(0);
	first_holdings = sweep_holdings();
	first = last = most = measure();
}

void walk_memory_check(bool excused)
{
	const struct sizes now = measure();

	sweep_assert_holdings(&first_holdings);
	assert_int_equal(now.dpdk, first.dpdk);
	excused_kib += excused ? now.libc - last.libc : 0;
	last = now;
	most.libc = RTE_MAX(most.libc, now.libc);
	most.resident = RTE_MAX(most.resident, now.resident);
	/* A sanitizer's allocator reports nothing, and keeps what is freed. */
	if (!now.libc)
		return;
	assert_in_range(now.libc, 0, first.libc + excused_kib + HEAP_SLACK_KIB);
	assert_in_range(now.resident, 0, first.resident + excused_kib + RESIDENT_SLACK_KIB);
}

void walk_memory_report(void)
{
	print_message("# KiB at first, at last and at most: DPDK's heap %ld, %ld, %ld; "
		      "libc's %ld, %ld, %ld; resident %ld, %ld, %ld\n",
		      first.dpdk, last.dpdk, most.dpdk, first.libc, last.libc, most.libc,
		      first.resident, last.resident, most.resident);
	print_message(
		"# %ld KiB of libc's leaked in cycles whose adapter died or refused a destroy\n",
		excused_kib);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* The loop over the faults, and the search for leaks after each. */

#include "test/support/sweep.h"

#include <malloc.h>

#include <rte_dev.h>
#include <rte_malloc.h>

struct sweep_holdings sweep_holdings(void)
{
	struct sweep_holdings held = { .objects = mlxk_sim_objects(0, NULL, NULL, 0),
				       .libc_blocks = sweep_blocks() };
	struct rte_malloc_socket_stats heap;

	held.descriptors = test_open_files();
	assert_int_equal(rte_malloc_get_socket_stats((int)rte_socket_id(), &heap), 0);
	held.dpdk_blocks = heap.alloc_count;
	return held;
}

void sweep_assert_holdings(const struct sweep_holdings *before)
{
	const struct sweep_holdings after = sweep_holdings();

	assert_int_equal(after.objects, 0);
	assert_int_equal(after.dpdk_blocks, before->dpdk_blocks);
	assert_int_equal(after.libc_blocks, before->libc_blocks);
	assert_int_equal(after.descriptors, before->descriptors);
}

bool sweep_arm(const char *kind, uint64_t nth)
{
	int due;

	if (strcmp(kind, "allocation") == 0)
		return sweep_fail_allocation(nth);
	due = mlxk_sim_fault(kind, nth);
	assert_true(due >= 0);
	return due;
}

void sweep_open(int (*open)(void), void (*close)(void))
{
	if (open() == 0)
		return;
	close();
	assert_int_equal(open(), 0);
}

void sweep_probe(const char *args)
{
	TWICE(rte_eal_hotplug_add("pci", test_device_address(0), args));
}

void sweep_remove(void)
{
	TWICE(rte_eal_hotplug_remove("pci", test_device_address(0)));
}

static void sweep_kind(void (*life_cycle)(void), const char *kind)
{
	const struct sweep_holdings before = sweep_holdings();
	uint64_t nth = 0;

	do {
		fprintf(stderr, "failing %s %" PRIu64 "\n", kind, ++nth);
		sweep_arm(kind, nth);
		life_cycle();
		sweep_assert_holdings(&before);
	} while (!sweep_arm(kind, 0));
	assert_true(nth > 3);
}

void sweep_begin(void)
{
	/* Or libc would keep rdma-core's large blocks, and clear them for each life cycle. */
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
	sweep_fail_allocation(0);
}

void sweep(void (*life_cycle)(void))
{
	test_needs_model();
	assert_int_equal(mlxk_sim_park(), 0);
	assert_int_equal(mlxk_sim_route(0, MLXK_SIM_COLLECT), 0);
	test_device_remove(0);
	sweep_begin();
	life_cycle(); /* DPDK keeps some memory from the first device of each class. */
	sweep_kind(life_cycle, "allocation");
	sweep_kind(life_cycle, "cmd");
	sweep_kind(life_cycle, "call");
}

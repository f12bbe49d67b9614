/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Tells ThreadSanitizer of the order that DPDK keeps between threads. DPDK's libraries are not
 * instrumented, and use spinlocks and rings, which it cannot see. Preloaded, each function here
 * stands before DPDK's, and declares only what that one guarantees.
 */
#include <dlfcn.h>
#include <pthread.h>

#include <rte_launch.h>
#include <rte_lcore.h>
#include <rte_mempool.h>

/* Weak, since the tests' own Python loads this too. */
void __tsan_acquire(void *address) __attribute__((weak));
void __tsan_release(void *address) __attribute__((weak));

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static void acquire(void *address)
{
	if (__tsan_acquire)
		__tsan_acquire(address);
}

static void release(void *address)
{
	if (__tsan_release)
		__tsan_release(address);
}

/* Whoever has waited for an lcore sees what its function did. A pipe orders the launch. */
static struct launch {
	lcore_function_t *function;
	void *argument;
} launches[RTE_MAX_LCORE];

static int run_launch(void *argument)
{
	struct launch *launch = argument;
	int result = launch->function(launch->argument);

	release(launch);
	return result;
}

int rte_eal_remote_launch(lcore_function_t *function, void *argument, unsigned int worker_id)
{
	launches[worker_id] = (struct launch){ function, argument };
	return NEXT(rte_eal_remote_launch)(run_launch, &launches[worker_id], worker_id);
}

int rte_eal_wait_lcore(unsigned int worker_id)
{
	int result = NEXT(rte_eal_wait_lcore)(worker_id);

	acquire(&launches[worker_id]);
	return result;
}

/* Whoever takes an object from a pool sees what was done with it before it was put there. */
static struct rte_mempool_ops ring_ops;

static int enqueue(struct rte_mempool *pool, void *const *objects, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		release(objects[i]);
	return ring_ops.enqueue(pool, objects, count);
}

static int dequeue(struct rte_mempool *pool, void **objects, unsigned int count)
{
	int err = ring_ops.dequeue(pool, objects, count);

	for (unsigned int i = 0; !err && i < count; i++)
		acquire(objects[i]);
	return err;
}

int rte_mempool_register_ops(const struct rte_mempool_ops *ops)
{
	struct rte_mempool_ops ours = *ops;

	if (!strcmp(ops->name, "ring_mp_mc")) {
		ring_ops = *ops;
		ours.enqueue = enqueue;
		ours.dequeue = dequeue;
	}
	return NEXT(rte_mempool_register_ops)(&ours);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Tells ThreadSanitizer of the order that DPDK keeps between threads. DPDK's libraries are not
 * instrumented, and use spinlocks and rings, which it cannot see. Preloaded, each function here
 * wraps DPDK's, and declares only what that one guarantees.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include <ethdev_driver.h>
#include <rte_alarm.h>
#include <rte_interrupts.h>
#include <rte_launch.h>
#include <rte_lcore.h>
#include <rte_mempool.h>
#include <rte_spinlock.h>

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

/*
 * A callback on the interrupt thread sees what came before it was registered, and whoever has
 * withdrawn it sees what it did. DPDK knows a callback by its function and argument, so each such
 * pair keeps one record.
 */
struct callback {
	void (*function)(void *argument);
	void *argument;
	char ended;
};

static struct callback *callback_of(void (*function)(void *), void *argument)
{
	static struct callback records[8192];
	static rte_spinlock_t lock;
	struct callback *at = records;

	rte_spinlock_lock(&lock);
	while (at->function && (at->function != function || at->argument != argument))
		if (++at == records + RTE_DIM(records))
			abort();
	at->function = function;
	at->argument = argument;
	rte_spinlock_unlock(&lock);
	return at;
}

static void run_callback(void *argument)
{
	struct callback *callback = argument;

	acquire(callback);
	callback->function(callback->argument);
	release(&callback->ended);
}

static struct callback *registered(struct callback *callback)
{
	release(callback);
	return callback;
}

static int withdrawn(struct callback *callback, int result)
{
	if (result >= 0)
		acquire(&callback->ended);
	return result;
}

int rte_intr_callback_register(const struct rte_intr_handle *intr_handle, rte_intr_callback_fn cb,
			       void *cb_arg)
{
	return NEXT(rte_intr_callback_register)(intr_handle, run_callback,
						registered(callback_of(cb, cb_arg)));
}

/* rte_intr_callback_unregister_sync() calls this one. */
int rte_intr_callback_unregister(const struct rte_intr_handle *intr_handle, rte_intr_callback_fn cb,
				 void *cb_arg)
{
	struct callback *callback = callback_of(cb, cb_arg);

	return withdrawn(callback,
			 NEXT(rte_intr_callback_unregister)(intr_handle, run_callback, callback));
}

int rte_eal_alarm_set(uint64_t us, rte_eal_alarm_callback cb, void *cb_arg)
{
	return NEXT(rte_eal_alarm_set)(us, run_callback, registered(callback_of(cb, cb_arg)));
}

int rte_eal_alarm_cancel(rte_eal_alarm_callback cb_fn, void *cb_arg)
{
	struct callback *callback = callback_of(cb_fn, cb_arg);

	return withdrawn(callback, NEXT(rte_eal_alarm_cancel)(run_callback, callback));
}

/* A port's callbacks, too, see what came before they were registered. */
static char port_callbacks;

int rte_eth_dev_callback_register(uint16_t port_id, enum rte_eth_event_type event,
				  rte_eth_dev_cb_fn cb_fn, void *cb_arg)
{
	release(&port_callbacks);
	return NEXT(rte_eth_dev_callback_register)(port_id, event, cb_fn, cb_arg);
}

int rte_eth_dev_callback_process(struct rte_eth_dev *dev, enum rte_eth_event_type event,
				 void *ret_param)
{
	acquire(&port_callbacks);
	return NEXT(rte_eth_dev_callback_process)(dev, event, ret_param);
}

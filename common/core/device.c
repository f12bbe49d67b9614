/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Allocates the memory that an adapter touches, and finds out when a failed one has stopped
 * touching it. Linux gives two signs, IBV_EVENT_DEVICE_FATAL and EIO, and only both make it safe:
 *
 * - After a firmware error the event comes first, then the reset, then EIO (mlx5/core/health.c).
 *   Meanwhile commands that destroy succeed without reaching the adapter (mlx5/core/cmd.c).
 * - On an unbind EIO comes first (ib_uverbs_free_hw_resources). Then the kernel destroys the
 *   objects, newest first, and last raises the event (uverbs_async_event_destroy_uobj).
 */

#include "common/core/device.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/core/eal.h"
#include "common/log.h"

#define RESET_TIMEOUT_S 10
#define PAUSE_US 1000

/* Held from reading an event to recording it, so that no other thread misses both. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void *mlxk_dev_alloc(const struct mlxk_device *dev, size_t bytes)
{
	size_t page = sysconf(_SC_PAGESIZE);
	void *memory;

	if (bytes > SIZE_MAX - page)
		return NULL;
	/* Whole pages: a registered page is withheld from a forked child (MADV_DONTFORK). */
	bytes = RTE_ALIGN_CEIL(bytes, page);
	if (!dev->eal) {
		memory = aligned_alloc(page, bytes);
		return memory ? memset(memory, 0, bytes) : NULL;
	}
	memory = dev->eal->zmalloc_socket("mlxk", bytes, page, dev->socket);
	if (!memory)
		memory = dev->eal->zmalloc("mlxk", bytes, page);
	/* rdma-core reports errno as it finds it, and DPDK sets only its own. */
	if (!memory)
		errno = ENOMEM;
	return memory;
}

void mlxk_dev_free(const struct mlxk_device *dev, void *memory)
{
	if (dev->eal)
		dev->eal->free(memory);
	else
		free(memory);
}

/* The kernel answers this by itself, so its EIO cannot be a failed command's. */
static bool is_disassociated(struct mlxk_device *dev)
{
	uint32_t eqn;

	return dev->glue->mlx5->eq_number(dev->context, 0, &eqn) == -EIO;
}

static bool has_events(const struct mlxk_device *dev)
{
	return dev->on_failure || dev->watcher;
}

static void take_events(struct mlxk_device *dev)
{
	bool fatal = false, is_fatal;
	int err;

	while (!(err = dev->glue->async_event_get(dev->watcher ?: dev->context, &is_fatal)))
		fatal |= is_fatal;
	/* Older kernels close the descriptor of an unplugged adapter, which then gives EIO. */
	if (!fatal && err != -EIO && !mlxk_dev_has_failed(dev))
		return;
	if (!mlxk_dev_is_removed(dev) && (err == -EIO || is_disassociated(dev)))
		__atomic_store_n(&dev->removed, true, __ATOMIC_RELAXED);
	if (!__atomic_exchange_n(&dev->failed, true, __ATOMIC_RELAXED) && dev->on_failure)
		dev->on_failure(dev->on_failure_argument);
}

void mlxk_dev_take_events(struct mlxk_device *dev)
{
	pthread_mutex_lock(&lock);
	take_events(dev);
	pthread_mutex_unlock(&lock);
}

void mlxk_dev_own_events(struct mlxk_device *dev, void (*on_failure)(void *), void *argument)
{
	pthread_mutex_lock(&lock);
	dev->on_failure = on_failure;
	dev->on_failure_argument = argument;
	pthread_mutex_unlock(&lock);
}

/* One deadline serves all of a device's objects. */
static bool is_overdue(struct mlxk_device *dev)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (!dev->reset_deadline)
		dev->reset_deadline = now.tv_sec + RESET_TIMEOUT_S;
	return now.tv_sec > dev->reset_deadline;
}

/* After either sign, waits for the other. */
static int await_both_signs(struct mlxk_device *dev, bool disassociated)
{
	for (;;) {
		bool waits, overdue;

		pthread_mutex_lock(&lock);
		take_events(dev);
		waits = !mlxk_dev_is_removed(dev) && (disassociated || mlxk_dev_has_failed(dev));
		overdue = waits && is_overdue(dev);
		pthread_mutex_unlock(&lock);
		if (!waits || overdue)
			return overdue ? -ETIMEDOUT : 0;
		usleep(PAUSE_US);
	}
}

int mlxk_dev_await_reset(struct mlxk_device *dev)
{
	int err = has_events(dev) ? await_both_signs(dev, false) : 0;

	if (err)
		MLXK_LOG(
			ERR, dev->name,
			"keeping a queue's memory: the kernel has not reset the failed adapter in %d s",
			RESET_TIMEOUT_S);
	return err;
}

bool mlxk_dev_has_gone(struct mlxk_device *dev)
{
	if (mlxk_dev_is_removed(dev))
		return true;
	if (has_events(dev))
		await_both_signs(dev, is_disassociated(dev));
	else if (is_disassociated(dev))
		__atomic_store_n(&dev->removed, true, __ATOMIC_RELAXED);
	return mlxk_dev_is_removed(dev);
}

void mlxk_dev_check_removal(struct mlxk_device *dev)
{
	if (has_events(dev))
		mlxk_dev_take_events(dev);
	else
		mlxk_dev_has_gone(dev);
}

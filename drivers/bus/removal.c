/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads an adapter's asynchronous events, and tells its listeners when it fails or is removed. */

#include "drivers/bus/removal.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include <rte_string_fns.h>

#include "common/log.h"
#include "common/mr/registry.h"

struct listener {
	rte_eal_alarm_callback call; /* NULL once it has been made. */
	void *argument; /* NULL in a free slot. */
};

struct mlxk_removal {
	struct rte_intr_handle *events;
	bool announced;
	bool paused;
	bool tells_eal;
	bool told_eal;
	struct listener listeners[RTE_MAX_ETHPORTS + MLXK_CLASS_COUNT];
};

/* For each adapter's struct mlxk_removal. No program's code runs under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void check(void *adapter)
{
	mlxk_removal_check(adapter);
}

/* Another thread has read the event, so async_fd will not wake the interrupt thread: we must. */
static void on_failure(void *adapter)
{
	rte_eal_alarm_set(MLXK_AT_ONCE_US, check, adapter);
}

static void finish_watching(void *argument);

static void on_event(void *argument)
{
	struct mlxk_adapter *adapter = argument;

	/* The descriptor of a removed adapter stays readable, so stop polling it. */
	if (mlxk_removal_check(adapter) && mlxk_dev_is_removed(adapter->dev))
		rte_eal_alarm_set(MLXK_AT_ONCE_US, finish_watching, adapter);
}

static void finish_watching(void *argument)
{
	struct mlxk_adapter *adapter = argument;

	rte_intr_callback_unregister(adapter->removal->events, on_event, adapter);
}

static void tell_listener(void *argument)
{
	struct listener *listener = argument, taken;

	pthread_mutex_lock(&lock);
	taken = *listener;
	listener->call = NULL;
	pthread_mutex_unlock(&lock);
	if (taken.call)
		taken.call(taken.argument);
}

/* It needs only the bus's device, so that closing a class need not wait for it. */
static void tell_eal(void *argument)
{
	const struct rte_device *device = argument;
	char name[RTE_DEV_NAME_MAX_LEN];

	rte_strlcpy(name, device->name, sizeof(name)); /* A callback may free the device. */
	rte_dev_event_callback_process(name, RTE_DEV_EVENT_REMOVE);
}

/* Under the lock: tells all who have not heard yet. */
static void tell(struct mlxk_adapter *adapter)
{
	struct mlxk_removal *removal = adapter->removal;

	if (!removal->announced || removal->paused)
		return;
	for (size_t i = 0; i < RTE_DIM(removal->listeners); i++)
		if (removal->listeners[i].call)
			rte_eal_alarm_set(MLXK_AT_ONCE_US, tell_listener, &removal->listeners[i]);
	if (removal->tells_eal && !removal->told_eal)
		removal->told_eal = !rte_eal_alarm_set(MLXK_AT_ONCE_US, tell_eal, adapter->device);
}

bool mlxk_removal_check(struct mlxk_adapter *adapter)
{
	struct mlxk_removal *removal = adapter->removal;

	mlxk_dev_take_events(adapter->dev);
	if (!mlxk_dev_has_failed(adapter->dev))
		return false;
	pthread_mutex_lock(&lock);
	if (!removal->announced) {
		removal->announced = true;
		MLXK_LOG(
			WARNING, adapter->dev->name,
			"the adapter has failed or been removed; remove the device, and probe it again");
		mlxk_mr_abandon(adapter->mr_table);
		tell(adapter);
	}
	pthread_mutex_unlock(&lock);
	return true;
}

/* Replaces the slot that has `old` as its argument, if any, and returns it. */
static struct listener *replace(struct mlxk_adapter *adapter, const void *old, struct listener with)
{
	struct listener *slots = adapter->removal->listeners, *slot = NULL;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; !slot && i < RTE_DIM(adapter->removal->listeners); i++)
		slot = slots[i].argument == old ? &slots[i] : NULL;
	if (slot)
		*slot = with;
	tell(adapter);
	pthread_mutex_unlock(&lock);
	return slot;
}

void mlxk_removal_listen(struct mlxk_adapter *adapter, rte_eal_alarm_callback call, void *argument)
{
	replace(adapter, NULL, (struct listener){ call, argument });
}

void mlxk_removal_ignore(struct mlxk_adapter *adapter, void *argument)
{
	/* Keep the slot until its alarm is cancelled, or we might cancel the next listener's. */
	rte_eal_alarm_cancel(tell_listener,
			     replace(adapter, argument, (struct listener){ NULL, argument }));
	replace(adapter, argument, (struct listener){ 0 });
}

void mlxk_removal_tell_eal(struct mlxk_adapter *adapter)
{
	pthread_mutex_lock(&lock);
	adapter->removal->tells_eal = true;
	tell(adapter);
	pthread_mutex_unlock(&lock);
}

void mlxk_removal_pause(struct rte_device *device, struct mlxk_adapter *adapter)
{
	struct mlxk_removal *removal = adapter ? adapter->removal : NULL;

	if (removal) {
		pthread_mutex_lock(&lock);
		removal->paused = true;
		pthread_mutex_unlock(&lock);
		for (size_t i = 0; i < RTE_DIM(removal->listeners); i++)
			rte_eal_alarm_cancel(tell_listener, &removal->listeners[i]);
	}
	/* No lock: tell() leaves told_eal alone during the pause. */
	if (rte_eal_alarm_cancel(tell_eal, device) > 0 && removal)
		removal->told_eal = false;
}

void mlxk_removal_resume(struct mlxk_adapter *adapter)
{
	if (!adapter->removal)
		return;
	pthread_mutex_lock(&lock);
	adapter->removal->paused = false;
	tell(adapter);
	pthread_mutex_unlock(&lock);
}

int mlxk_watch_fd(struct rte_intr_handle **handle, int fd, rte_intr_callback_fn handler,
		  void *argument)
{
	int err;

	*handle = rte_intr_instance_alloc(RTE_INTR_INSTANCE_F_PRIVATE);
	if (!*handle)
		return -ENOMEM;
	err = rte_intr_type_set(*handle, RTE_INTR_HANDLE_EXT);
	if (!err)
		err = rte_intr_fd_set(*handle, fd);
	return err ? err : rte_intr_callback_register(*handle, handler, argument);
}

int mlxk_removal_watch(struct mlxk_adapter *adapter)
{
	struct mlxk_removal *removal = calloc(1, sizeof(*removal));
	int err = -ENOMEM;

	adapter->removal = removal;
	if (removal)
		err = mlxk_watch_fd(&removal->events, adapter->dev->async_fd, on_event, adapter);
	if (!err)
		mlxk_dev_own_events(adapter->dev, on_failure, adapter);
	return err ? MLXK_FAIL(err, adapter->dev->name, "cannot wait for its events (%s)",
			       strerror(-err)) :
		     0;
}

void mlxk_removal_unwatch(struct mlxk_adapter *adapter)
{
	struct mlxk_removal *removal = adapter->removal;

	if (!removal)
		return;
	if (removal->events)
		rte_intr_callback_unregister_sync(removal->events, on_event, adapter);
	mlxk_dev_own_events(adapter->dev, NULL, NULL);
	rte_eal_alarm_cancel(check, adapter);
	rte_eal_alarm_cancel(finish_watching, adapter);
	rte_intr_instance_free(removal->events);
	free(removal);
}

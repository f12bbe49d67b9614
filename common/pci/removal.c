/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads an adapter's asynchronous events, and spreads the news of its end. */

#include "common/pci/removal.h"

#include <pthread.h>
#include <stdlib.h>

#include <rte_interrupts.h>
#include <rte_string_fns.h>

#include "common/log.h"
#include "common/memory/registry.h"

struct listener {
	rte_eal_alarm_callback call; /* NULL once it has been made. */
	void *argument;
};

struct mlxk_removal {
	struct rte_intr_handle *events;
	bool announced;
	bool paused;
	bool tells_eal;
	bool told_eal;
	struct listener listeners[MLXK_CLASS_COUNT];
};

/* For each function's struct mlxk_removal. No program's code runs under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void check(void *function)
{
	mlxk_pci_removal_check(function);
}

/* Any thread may take the event, under any lock, and the descriptor then wakes nobody. */
static void on_failure(void *function)
{
	rte_eal_alarm_set(MLXK_AT_ONCE_US, check, function);
}

static void finish_watching(void *argument);

static void on_event(void *argument)
{
	struct mlxk_pci_function *function = argument;

	/* The descriptor of an adapter that has gone is ready for ever. */
	if (mlxk_pci_removal_check(function) && mlxk_dev_is_removed(function->dev))
		rte_eal_alarm_set(MLXK_AT_ONCE_US, finish_watching, function);
}

static void finish_watching(void *argument)
{
	struct mlxk_pci_function *function = argument;

	rte_intr_callback_unregister(function->removal->events, on_event, function);
}

static void tell_class(void *argument)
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
	const struct rte_pci_device *pci = argument;
	char name[RTE_DEV_NAME_MAX_LEN];

	rte_strlcpy(name, pci->name, sizeof(name)); /* A callback may free the device. */
	rte_dev_event_callback_process(name, RTE_DEV_EVENT_REMOVE);
}

/* Under the lock: tells all who have not heard yet. */
static void tell(struct mlxk_pci_function *function)
{
	struct mlxk_removal *removal = function->removal;

	if (!removal->announced || removal->paused)
		return;
	for (int id = 0; id < MLXK_CLASS_COUNT; id++)
		if (removal->listeners[id].call)
			rte_eal_alarm_set(MLXK_AT_ONCE_US, tell_class, &removal->listeners[id]);
	if (removal->tells_eal && !removal->told_eal)
		removal->told_eal = !rte_eal_alarm_set(MLXK_AT_ONCE_US, tell_eal, function->pci);
}

bool mlxk_pci_removal_check(struct mlxk_pci_function *function)
{
	struct mlxk_removal *removal = function->removal;

	mlxk_dev_take_events(function->dev);
	if (!mlxk_dev_has_failed(function->dev))
		return false;
	pthread_mutex_lock(&lock);
	if (!removal->announced) {
		removal->announced = true;
		MLXK_LOG(
			WARNING, function->dev->name,
			"the adapter has failed or been removed; remove the device, and probe it again");
		mlxk_mem_abandon(function->mem);
		tell(function);
	}
	pthread_mutex_unlock(&lock);
	return true;
}

void mlxk_pci_removal_listen(struct mlxk_pci_function *function, enum mlxk_class_id id,
			     rte_eal_alarm_callback listener, void *argument)
{
	pthread_mutex_lock(&lock);
	function->removal->listeners[id] = (struct listener){ listener, argument };
	tell(function);
	pthread_mutex_unlock(&lock);
}

void mlxk_pci_removal_ignore(struct mlxk_pci_function *function, enum mlxk_class_id id)
{
	mlxk_pci_removal_listen(function, id, NULL, NULL);
	rte_eal_alarm_cancel(tell_class, &function->removal->listeners[id]);
}

void mlxk_pci_removal_tell_eal(struct mlxk_pci_function *function)
{
	pthread_mutex_lock(&lock);
	function->removal->tells_eal = true;
	tell(function);
	pthread_mutex_unlock(&lock);
}

void mlxk_pci_removal_pause(struct rte_pci_device *pci, struct mlxk_pci_function *function)
{
	struct mlxk_removal *removal = function ? function->removal : NULL;

	if (removal) {
		pthread_mutex_lock(&lock);
		removal->paused = true;
		pthread_mutex_unlock(&lock);
		for (int id = 0; id < MLXK_CLASS_COUNT; id++)
			rte_eal_alarm_cancel(tell_class, &removal->listeners[id]);
	}
	/* Nobody else looks at it during the pause. */
	if (rte_eal_alarm_cancel(tell_eal, pci) > 0 && removal)
		removal->told_eal = false;
}

void mlxk_pci_removal_resume(struct mlxk_pci_function *function)
{
	if (!function->removal)
		return;
	pthread_mutex_lock(&lock);
	function->removal->paused = false;
	tell(function);
	pthread_mutex_unlock(&lock);
}

int mlxk_pci_watch_fd(struct rte_intr_handle **handle, int fd, rte_intr_callback_fn handler,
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

int mlxk_pci_removal_watch(struct mlxk_pci_function *function)
{
	struct mlxk_removal *removal = calloc(1, sizeof(*removal));
	int err = -ENOMEM;

	function->removal = removal;
	if (removal)
		err = mlxk_pci_watch_fd(&removal->events, function->dev->async_fd, on_event,
					function);
	if (!err)
		mlxk_dev_own_events(function->dev, on_failure, function);
	return err ? MLXK_FAIL(err, function->dev->name, "cannot wait for its events (%s)",
			       strerror(-err)) :
		     0;
}

void mlxk_pci_removal_unwatch(struct mlxk_pci_function *function)
{
	struct mlxk_removal *removal = function->removal;

	if (!removal)
		return;
	if (removal->events)
		rte_intr_callback_unregister_sync(removal->events, on_event, function);
	mlxk_dev_own_events(function->dev, NULL, NULL);
	rte_eal_alarm_cancel(check, function);
	rte_eal_alarm_cancel(finish_watching, function);
	rte_intr_instance_free(removal->events);
	free(removal);
}

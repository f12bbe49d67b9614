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
	rte_eal_alarm_callback call;
	void *argument;
};

struct mlxk_removal {
	struct rte_intr_handle *events;
	bool announced;
	bool tells_eal;
	struct listener listeners[MLXK_CLASS_COUNT];
};

/* For all functions' `announced` and listeners. No program's code runs under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void on_event(void *function)
{
	mlxk_pci_removal_check(function);
}

static void finish_watching(void *argument)
{
	struct mlxk_pci_function *function = argument;
	char name[RTE_DEV_NAME_MAX_LEN];

	/* The descriptor of an adapter that has gone is ready for ever. */
	rte_intr_callback_unregister(function->removal->events, on_event, function);
	rte_strlcpy(name, function->pci->name, sizeof(name)); /* A callback may free the device. */
	if (__atomic_load_n(&function->removal->tells_eal, __ATOMIC_RELAXED))
		rte_dev_event_callback_process(name, RTE_DEV_EVENT_REMOVE);
}

static void tell(const struct listener *listener)
{
	if (listener->call)
		rte_eal_alarm_set(MLXK_AT_ONCE_US, listener->call, listener->argument);
}

bool mlxk_pci_removal_check(struct mlxk_pci_function *function)
{
	struct mlxk_removal *removal = function->removal;

	mlxk_dev_take_events(function->dev);
	if (!mlxk_dev_is_removed(function->dev))
		return false;
	pthread_mutex_lock(&lock);
	if (!removal->announced) {
		removal->announced = true;
		MLXK_LOG(
			WARNING, function->dev->name,
			"the adapter has failed or been removed; remove the device, and probe it again");
		mlxk_mem_abandon(function->mem);
		for (int id = 0; id < MLXK_CLASS_COUNT; id++)
			tell(&removal->listeners[id]);
		rte_eal_alarm_set(MLXK_AT_ONCE_US, finish_watching, function);
	}
	pthread_mutex_unlock(&lock);
	return true;
}

void mlxk_pci_removal_listen(struct mlxk_pci_function *function, enum mlxk_class_id id,
			     rte_eal_alarm_callback listener, void *argument)
{
	struct mlxk_removal *removal = function->removal;

	pthread_mutex_lock(&lock);
	removal->listeners[id] = (struct listener){ listener, argument };
	if (removal->announced)
		tell(&removal->listeners[id]);
	pthread_mutex_unlock(&lock);
}

void mlxk_pci_removal_ignore(struct mlxk_pci_function *function, enum mlxk_class_id id)
{
	struct listener listener;

	pthread_mutex_lock(&lock);
	listener = function->removal->listeners[id];
	function->removal->listeners[id].call = NULL;
	pthread_mutex_unlock(&lock);
	if (listener.call)
		rte_eal_alarm_cancel(listener.call, listener.argument);
}

void mlxk_pci_removal_tell_eal(struct mlxk_pci_function *function)
{
	__atomic_store_n(&function->removal->tells_eal, true, __ATOMIC_RELAXED);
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
	rte_eal_alarm_cancel(finish_watching, function);
	rte_intr_instance_free(removal->events);
	free(removal);
}

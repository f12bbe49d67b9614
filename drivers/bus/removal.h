/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Watches an adapter for its failure or removal, in the primary process, and tells each listener
 * once. They hear of it from an alarm on EAL's interrupt thread, and so may remove the
 * device: a descriptor's handler could not be unregistered from inside itself.
 */
#ifndef MLXK_BUS_REMOVAL_H
#define MLXK_BUS_REMOVAL_H

#include <rte_alarm.h>
#include <rte_interrupts.h>

#include "drivers/bus/adapter.h"

/* The shortest alarm: it only moves a call to the interrupt thread. */
#define MLXK_AT_ONCE_US 1

/* Calls `handler` on EAL's interrupt thread while `fd` is ready. The caller frees `*handle`. */
int mlxk_watch_fd(struct rte_intr_handle **handle, int fd, rte_intr_callback_fn handler,
		  void *argument);

/* For adapter.c. Call unwatch after a failed watch too. */
int mlxk_removal_watch(struct mlxk_adapter *adapter);
void mlxk_removal_unwatch(struct mlxk_adapter *adapter);

/*
 * For a removal of the device, which must hold no lock: waits for the program's callbacks on other
 * threads, and holds back those to come. `adapter` is NULL if all its classes are closed.
 */
void mlxk_removal_pause(struct rte_device *device, struct mlxk_adapter *adapter);
void mlxk_removal_resume(struct mlxk_adapter *adapter);

/* Whether the adapter has failed or gone, by the events so far. Any thread may ask. */
bool mlxk_removal_check(struct mlxk_adapter *adapter);

/* Each port or class may listen once. Ignoring waits for a call on another thread to end. */
void mlxk_removal_listen(struct mlxk_adapter *adapter, rte_eal_alarm_callback call, void *argument);
void mlxk_removal_ignore(struct mlxk_adapter *adapter, void *argument);

/* For a class that has no event of its own: EAL's RTE_DEV_EVENT_REMOVE is raised instead. */
void mlxk_removal_tell_eal(struct mlxk_adapter *adapter);

#endif

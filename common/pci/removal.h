/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Watches a function for the adapter's failure or removal, in the primary process, and tells each
 * class once. They hear of it from an alarm on EAL's interrupt thread, and so may remove the
 * device: a descriptor's handler could not be unregistered from inside itself.
 */
#ifndef MLXK_PCI_REMOVAL_H
#define MLXK_PCI_REMOVAL_H

#include <rte_alarm.h>
#include <rte_interrupts.h>

#include "common/pci/classes.h"

/* The shortest alarm: it only moves a call to the interrupt thread. */
#define MLXK_AT_ONCE_US 1

/* Calls `handler` on EAL's interrupt thread while `fd` is ready. The caller frees `*handle`. */
int mlxk_pci_watch_fd(struct rte_intr_handle **handle, int fd, rte_intr_callback_fn handler,
		      void *argument);

/* For classes.c. The second also undoes a first that failed. */
int mlxk_pci_removal_watch(struct mlxk_pci_function *function);
void mlxk_pci_removal_unwatch(struct mlxk_pci_function *function);

/*
 * For a removal of the device, which must hold no lock: waits for the program's callbacks on other
 * threads, and holds back those to come. `function` is NULL if all its classes are closed.
 */
void mlxk_pci_removal_pause(struct rte_pci_device *pci, struct mlxk_pci_function *function);
void mlxk_pci_removal_resume(struct mlxk_pci_function *function);

/* Whether the adapter has failed or gone, by the events so far. Any thread may ask. */
bool mlxk_pci_removal_check(struct mlxk_pci_function *function);

/* The second waits for a call that is under way on another thread. */
void mlxk_pci_removal_listen(struct mlxk_pci_function *function, enum mlxk_class_id id,
			     rte_eal_alarm_callback listener, void *argument);
void mlxk_pci_removal_ignore(struct mlxk_pci_function *function, enum mlxk_class_id id);

/* For a class that has no event of its own: EAL's RTE_DEV_EVENT_REMOVE is raised instead. */
void mlxk_pci_removal_tell_eal(struct mlxk_pci_function *function);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Doorbell pages. A store to one is a plain store here, so a later one hides an earlier one. But a
 * record is written before its doorbell: once a register has changed, the records of all the
 * page's queues are read, and that covers the hidden stores.
 */
#ifndef MLXK_SIM_DEVICE_UAR_H
#define MLXK_SIM_DEVICE_UAR_H

#include "sim/device/command.h"

enum sim_bell_kind {
	SIM_BELL_SEND,
	SIM_BELL_ARM,
	SIM_BELL_KINDS
};

/* A queue's place on its UAR. */
struct sim_bell {
	LIST_ENTRY(sim_bell) link;
	struct mlxk_object *queue;
	/* `value` is the register's 8 bytes if they name this queue, else NULL. */
	void (*rung)(struct mlxk_object *queue, const uint32_t *value);
};

/* Puts the command's new object on a UAR. */
int sim_bell_hang(struct sim_command *command, uint32_t uar_page, enum sim_bell_kind kind,
		  struct sim_bell *bell, void (*rung)(struct mlxk_object *, const uint32_t *));
void sim_bell_remove(struct sim_bell *bell);

/* Takes note of the doorbells rung on all of a port's UARs; returns how many were found. */
unsigned int sim_uars_poll(struct sim_adapter *adapter);

/* The adapter's own mapping of it. */
void *sim_uar_page(const struct mlxk_object *uar);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * UARs (doorbell pages). A doorbell is a plain store here, so a later one can overwrite an earlier
 * one before it is seen. But drivers write the doorbell record first (DPDK:
 * common/mlx5/mlx5_common.h, mlx5_doorbell_ring). So when a register changes, we read the records
 * of all the UAR's queues, and no doorbell is lost.
 */
#ifndef SIM_DEVICE_UAR_H
#define SIM_DEVICE_UAR_H

#include "sim/device/command.h"

enum sim_doorbell_type {
	SIM_DOORBELL_SEND,
	SIM_DOORBELL_ARM,
	SIM_DOORBELL_TYPE_COUNT
};

/* Links a queue to its UAR. */
struct sim_doorbell {
	LIST_ENTRY(sim_doorbell) link;
	struct sim_object *queue;
	/* `value` is the register's 8 bytes if they name this queue, else NULL. */
	void (*rung)(struct sim_object *queue, const uint32_t *value);
};

/* Attaches the command's new queue to a UAR. */
int sim_doorbell_attach(struct sim_command *command, uint32_t uar_page, enum sim_doorbell_type type,
			struct sim_doorbell *doorbell,
			void (*rung)(struct sim_object *, const uint32_t *));
void sim_doorbell_detach(struct sim_doorbell *doorbell);

/* Process the doorbells rung on a UAR, and on all of a port's; return how many were found. */
unsigned int sim_uar_poll(struct sim_object *object);
unsigned int sim_uars_poll(struct sim_adapter *adapter);

/* The adapter's own mapping of the UAR. */
void *sim_uar_page(const struct sim_object *uar);

/* Finishes an ALLOC_UAR that has tried to create its object. */
int sim_uar_init(struct sim_command *command, void *page);

#endif

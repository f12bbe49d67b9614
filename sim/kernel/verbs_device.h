/* SPDX-License-Identifier: BSD-3-Clause */
/* The verbs devices of a run, and their ports. Each is named by its function's port. */
#ifndef SIM_KERNEL_VERBS_DEVICE_H
#define SIM_KERNEL_VERBS_DEVICE_H

#include "sim/run/run.h"

#define SIM_VERBS_NAME_SIZE 32

/* A port's states, as the InfiniBand specification numbers them. */
enum {
	SIM_PORT_DOWN = 1,
	SIM_PORT_ACTIVE = 4,
	SIM_PHYSICAL_DISABLED = 3,
	SIM_PHYSICAL_LINK_UP = 5,
};

/* Whether the function has one, unless it is removed. */
bool sim_verbs_device_exists(unsigned int port);
void sim_verbs_device_name(unsigned int port, char name[SIM_VERBS_NAME_SIZE]);

/* Verbs ports count from 1. */
unsigned int sim_verbs_port_count(unsigned int port);
/* The interface of a verbs port, or -1 if the port is not in use. */
int sim_verbs_port_interface(unsigned int port, unsigned int number);
bool sim_verbs_port_is_active(unsigned int port, unsigned int number);

/* The verbs port whose state follows the interface's, and its device; 0 if there is none. */
unsigned int sim_verbs_port_following(unsigned int interface, unsigned int *port);

#endif

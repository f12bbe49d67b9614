/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Which network interfaces a run has. A function's own has its port's number. The representors'
 * numbers follow, and the bond's comes last.
 */
#ifndef SIM_KERNEL_INTERFACE_H
#define SIM_KERNEL_INTERFACE_H

#include "sim/run/run.h"

#define SIM_REPRESENTOR_OF(port) (SIM_MAX_PORTS + (port))
#define SIM_BOND SIM_REPRESENTOR_OF(SIM_MAX_PORTS)
#define SIM_INTERFACES (SIM_BOND + 1)

static inline bool sim_is_representor(unsigned int interface)
{
	return interface >= SIM_MAX_PORTS && interface != SIM_BOND;
}

/* The port that it belongs to or represents; for the bond, its first member. */
static inline unsigned int sim_interface_port(unsigned int interface)
{
	return interface % SIM_MAX_PORTS;
}

static inline bool sim_is_bond_member(unsigned int interface)
{
	return sim_model_is_bonded(&sim_run()->model, interface);
}

struct sim_netdev *sim_netdev(unsigned int interface);

/* The first says whether the run starts with it, and the second whether it is there now. */
bool sim_interface_exists(unsigned int interface);
bool sim_interface_is_present(unsigned int interface);
bool sim_interface_is_running(unsigned int interface);

/* Whether it shows a phys_port_name and a phys_switch_id. */
bool sim_interface_is_switch_port(unsigned int interface);

#endif

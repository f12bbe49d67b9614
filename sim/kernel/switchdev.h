/* SPDX-License-Identifier: BSD-3-Clause */
/* The numbers and names that Linux gives to what is behind an e-switch in switchdev mode. */
#ifndef SIM_KERNEL_SWITCHDEV_H
#define SIM_KERNEL_SWITCHDEV_H

#include "sim/run/run.h"

/* The bits of reg_c_0 that tell a frame's vport (Linux: include/linux/mlx5/eswitch.h). */
#define SIM_METADATA_MASK 0xffff0000u

/* For the launcher: gives every port its vport, its verbs port and its metadata. */
void sim_switchdev_plan(struct sim_run *run);

/* How many VFs a physical port could have. */
unsigned int sim_switchdev_total_vfs(const struct sim_run *run, unsigned int port);
/* How many verbs ports the device of a switch's manager has. */
unsigned int sim_switchdev_verbs_ports(const struct sim_run *run, unsigned int manager);

/* What the uplink's frames have in reg_c_0, or 0. */
uint32_t sim_switchdev_uplink_metadata(void);

/* The phys_port_name of a physical port's interface, or of another's representor. */
void sim_switchdev_port_name(unsigned int port, char name[IF_NAMESIZE]);

/*
 * The slow path: counts a frame that the manager's own rules have left to the kernel. `from` is the
 * port by which it came, and `vport` that port's, or the uplink's.
 */
void sim_switchdev_receive(unsigned int from, uint16_t vport, uint32_t reg_c_0, uint32_t length);

#endif

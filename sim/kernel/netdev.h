/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A network interface, as ioctls, ethtool and netlink share it. A change needs CAP_NET_ADMIN
 * (-EPERM), and is announced to every process of the run.
 */
#ifndef SIM_KERNEL_NETDEV_H
#define SIM_KERNEL_NETDEV_H

#include "sim/kernel/interface.h"

/* The record that SIM_TOPIC_LINK carries. */
struct sim_link_event {
	uint32_t interface;
	uint32_t flags;
	uint32_t mtu;
	uint32_t removed;
};

struct sim_link_event sim_netdev_state(unsigned int interface);

int sim_netdev_set_flags(unsigned int interface, uint32_t flags, uint32_t mask);
int sim_netdev_set_carrier(unsigned int interface, bool on);
int sim_netdev_set_mtu(unsigned int interface, uint32_t mtu);
int sim_netdev_set_mac(unsigned int interface, const uint8_t *mac);
int sim_netdev_set_vf_mac(unsigned int interface, unsigned int vf, const uint8_t *mac);
int sim_netdev_add_mac(unsigned int interface, const uint8_t *mac);
int sim_netdev_delete_mac(unsigned int interface, const uint8_t *mac);

/* Takes the interface's function away, as a firmware failure and a hot unplug would. */
int sim_netdev_remove(unsigned int interface);

/* Applies any injected event but `stall` and `unstall`. It needs no CAP_NET_ADMIN. */
void sim_netdev_apply_event(unsigned int port, enum sim_injected_event event);

int sim_ethtool(unsigned int interface, void *request);

/* Copies bytes of the cable's EEPROM. False if it does not have them. */
bool sim_module_read(void *to, uint64_t offset, uint32_t size);

/* The ethtool statistics: their names, NULL past the last, and their values. */
const char *sim_statistic_name(unsigned int interface, unsigned int index);
uint64_t sim_statistic_value(unsigned int interface, unsigned int index);

#endif

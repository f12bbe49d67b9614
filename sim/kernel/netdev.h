/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A port's network interface, as ioctls, ethtool and netlink share it. A change needs
 * CAP_NET_ADMIN (-EPERM), and is announced to every process of the run.
 */
#ifndef SIM_KERNEL_NETDEV_H
#define SIM_KERNEL_NETDEV_H

#include "sim/run/run.h"

/* The record that SIM_TOPIC_LINK carries. */
struct sim_link_event {
	uint32_t port;
	uint32_t flags;
	uint32_t mtu;
	uint32_t removed;
};

static inline struct sim_netdev *sim_netdev(unsigned int port)
{
	return &sim_run()->ports[port].netdev;
}

struct sim_link_event sim_netdev_state(unsigned int port);

int sim_netdev_set_flags(unsigned int port, uint32_t flags, uint32_t mask);
int sim_netdev_set_carrier(unsigned int port, bool on);
int sim_netdev_set_mtu(unsigned int port, uint32_t mtu);
int sim_netdev_set_mac(unsigned int port, const uint8_t *mac);
int sim_netdev_add_mac(unsigned int port, const uint8_t *mac);
int sim_netdev_delete_mac(unsigned int port, const uint8_t *mac);

/* Takes the port's PCI function away, as a firmware failure and a hot unplug would. */
int sim_netdev_remove(unsigned int port);

/* Applies any injected event but `stall` and `unstall`. It needs no CAP_NET_ADMIN. */
void sim_netdev_apply_event(unsigned int port, enum sim_injected_event event);

int sim_ethtool(unsigned int port, void *request);

/* The ethtool statistics: their names, NULL past the last, and their values. */
const char *sim_statistic_name(unsigned int index);
uint64_t sim_statistic_value(unsigned int index, const struct sim_port_counters *counters);

#endif

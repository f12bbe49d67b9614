/* SPDX-License-Identifier: BSD-3-Clause */
/* The NETLINK_ROUTE messages that concern the ports' interfaces. */
#ifndef SIM_KERNEL_ROUTE_H
#define SIM_KERNEL_ROUTE_H

#include <linux/netlink.h>

#include "sim/kernel/netdev.h"

/* Messages for one datagram. The longest is the list of a port's addresses. */
struct sim_datagram {
	size_t size;
	_Alignas(NLMSG_ALIGNTO) char bytes[8192];
};

/*
 * Appends the answer to a request from the socket with that port id. Returns false if the real
 * kernel is to get the request too, as for a list of all interfaces.
 */
bool sim_route_answer(const struct nlmsghdr *request, uint32_t port_id,
		      struct sim_datagram *answer);

/* Appends the message that announces a change. */
void sim_route_announce(const struct sim_link_event *event, struct sim_datagram *message);

#endif

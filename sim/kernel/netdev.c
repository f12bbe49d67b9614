/* SPDX-License-Identifier: BSD-3-Clause */
/* The state of a port's network interface, and the SIOC* ioctls on it. */
#include "sim/kernel/netdev.h"

#include <errno.h>
#include <linux/sockios.h>
#include <net/if_arp.h>
#include <rdma/ib_user_verbs.h>
#include <string.h>

#include "sim/kernel/event_fifo.h"
#include "sim/kernel/kernel.h"

/* <linux/if.h> has it, but cannot be included beside <net/if.h>. */
#define LOWER_UP 0x10000
#define SETTABLE_FLAGS (IFF_UP | IFF_PROMISC | IFF_ALLMULTI | IFF_NOARP | IFF_MULTICAST)

/* enum ibv_event_type */
enum {
	EVENT_DEVICE_FATAL = 8,
	EVENT_PORT_ACTIVE = 9,
	EVENT_PORT_ERROR = 10,
};

/* Looks up by `name` or, if that is NULL, by `ifindex`. */
static int find_port(const char *name, unsigned int ifindex)
{
	const struct sim_run *run = sim_run();

	if (!run || !sim_model_has_interface(&run->model))
		return SIM_NOT_OURS;
	for (unsigned int i = 0; i < run->port_count; i++) {
		const struct sim_netdev *netdev = &run->ports[i].netdev;

		if (!run->ports[i].removed &&
		    (name ? !strncmp(name, netdev->name, IF_NAMESIZE) : ifindex == netdev->ifindex))
			return (int)i;
	}
	return SIM_NOT_OURS;
}

int sim_netdev_by_name(const char *name)
{
	return find_port(name, 0);
}

int sim_netdev_by_index(unsigned int ifindex)
{
	return find_port(NULL, ifindex);
}

struct sim_link_event sim_netdev_state(unsigned int port)
{
	return (struct sim_link_event){
		.port = port,
		.flags = sim_netdev(port)->flags |
			 (sim_port_link_is_up(port) ? IFF_RUNNING | LOWER_UP : 0),
		.mtu = sim_netdev(port)->mtu,
		.removed = sim_run()->ports[port].removed,
	};
}

static void send_verbs_event(unsigned int port, uint32_t type, uint64_t element)
{
	struct ib_uverbs_async_event_desc event = { .element = element, .event_type = type };

	sim_event_fifo_send(SIM_TOPIC_VERBS + port, &event, sizeof(event));
}

/* A change to one port can change the carrier of another, so all are compared. */
struct snapshot {
	struct sim_link_event ports[SIM_MAX_PORTS];
};

static int begin_change(struct snapshot *before)
{
	*before = (struct snapshot){ 0 };
	for (unsigned int i = 0; i < sim_run()->port_count; i++)
		before->ports[i] = sim_netdev_state(i);
	return sim_run()->net_admin ? 0 : -EPERM;
}

static void announce_change(const struct snapshot *before)
{
	for (unsigned int i = 0; i < sim_run()->port_count; i++) {
		struct sim_link_event now = sim_netdev_state(i);

		if ((before->ports[i].removed && now.removed) ||
		    !memcmp(&now, &before->ports[i], sizeof(now)))
			continue;
		sim_event_fifo_send(SIM_TOPIC_LINK, &now, sizeof(now));
		if ((now.flags ^ before->ports[i].flags) & IFF_RUNNING)
			send_verbs_event(
				i, now.flags & IFF_RUNNING ? EVENT_PORT_ACTIVE : EVENT_PORT_ERROR,
				1);
	}
}

int sim_netdev_set_flags(unsigned int port, uint32_t flags, uint32_t mask)
{
	struct snapshot before;
	int err = begin_change(&before);

	if (err)
		return err;
	mask &= SETTABLE_FLAGS;
	sim_netdev(port)->flags |= flags & mask;
	sim_netdev(port)->flags &= flags | ~mask;
	announce_change(&before);
	return 0;
}

static void set_carrier(unsigned int port, bool on)
{
	struct snapshot before;

	begin_change(&before);
	sim_netdev(port)->unplugged = !on;
	announce_change(&before);
}

int sim_netdev_set_carrier(unsigned int port, bool on)
{
	if (!sim_run()->net_admin)
		return -EPERM;
	set_carrier(port, on);
	return 0;
}

int sim_netdev_set_mtu(unsigned int port, uint32_t mtu)
{
	struct snapshot before;
	int err = begin_change(&before);

	if (err)
		return err;
	if (mtu < SIM_MTU_MIN || mtu > SIM_MTU_MAX)
		return -EINVAL;
	sim_netdev(port)->mtu = mtu;
	announce_change(&before);
	return 0;
}

static void end_generation(unsigned int port)
{
	sim_run()->ports[port].generation++;
	sim_run()->ports[port].stalled = false;
	/* Linux raises it when the firmware fails, and again when the verbs device leaves. */
	send_verbs_event(port, EVENT_DEVICE_FATAL, 0);
	send_verbs_event(port, EVENT_DEVICE_FATAL, 0);
}

static void set_presence(unsigned int port, bool present)
{
	struct snapshot before;

	begin_change(&before);
	sim_netdev(port)->unplugged = !present;
	sim_run()->ports[port].removed = !present;
	if (!present)
		end_generation(port);
	announce_change(&before);
}

/* Linux reloads the function. Its interface stays, and loses carrier meanwhile. */
static void fail_and_reset(unsigned int port)
{
	bool plugged = !sim_netdev(port)->unplugged;

	end_generation(port);
	set_carrier(port, false);
	set_carrier(port, plugged);
}

void sim_netdev_apply_event(unsigned int port, enum sim_injected_event event)
{
	/* A removed function accepts only `restore`, and a present one anything else. */
	if (sim_run()->ports[port].removed != (event == SIM_INJECT_restore))
		return;
	if (event == SIM_INJECT_fatal)
		fail_and_reset(port);
	else if (event == SIM_INJECT_remove || event == SIM_INJECT_restore)
		set_presence(port, event == SIM_INJECT_restore);
	else
		set_carrier(port, event == SIM_INJECT_link_up);
}

int sim_netdev_remove(unsigned int port)
{
	if (!sim_run()->net_admin)
		return -EPERM;
	sim_netdev_apply_event(port, SIM_INJECT_remove);
	return 0;
}

static uint64_t mac_to_u64(const uint8_t *mac)
{
	uint64_t address = 0;

	memcpy(&address, mac, SIM_MAC_SIZE);
	return address;
}

int sim_netdev_set_mac(unsigned int port, const uint8_t *mac)
{
	if (!sim_run()->net_admin)
		return -EPERM;
	if (mac[0] & 1 || !mac_to_u64(mac))
		return -EADDRNOTAVAIL;
	memcpy(sim_netdev(port)->mac, mac, SIM_MAC_SIZE);
	return 0;
}

static bool swap_mac(unsigned int port, uint64_t from, uint64_t to)
{
	for (unsigned int i = 0; i < SIM_MAX_MACS; i++) {
		uint64_t expected = from;

		if (atomic_compare_exchange_strong(&sim_netdev(port)->extra_macs[i], &expected, to))
			return true;
	}
	return false;
}

int sim_netdev_add_mac(unsigned int port, const uint8_t *mac)
{
	uint64_t address = mac_to_u64(mac);

	if (!sim_run()->net_admin)
		return -EPERM;
	if (!address)
		return -EINVAL;
	if (swap_mac(port, address, address))
		return -EEXIST;
	return swap_mac(port, 0, address) ? 0 : -ENOMEM;
}

int sim_netdev_delete_mac(unsigned int port, const uint8_t *mac)
{
	if (!sim_run()->net_admin)
		return -EPERM;
	return mac_to_u64(mac) && swap_mac(port, mac_to_u64(mac), 0) ? 0 : -ENOENT;
}

static int set_hardware_address(unsigned int port, struct sockaddr address)
{
	if (address.sa_family != ARPHRD_ETHER)
		return -EINVAL;
	return sim_netdev_set_mac(port, (const uint8_t *)address.sa_data);
}

static int port_ioctl(unsigned int port, unsigned long request, struct ifreq *interface)
{
	const struct sim_netdev *netdev = sim_netdev(port);

	switch (request) {
	case SIOCGIFNAME:
		memcpy(interface->ifr_name, netdev->name, IF_NAMESIZE);
		return 0;
	case SIOCGIFINDEX:
		interface->ifr_ifindex = (int)netdev->ifindex;
		return 0;
	case SIOCGIFFLAGS:
		interface->ifr_flags = (short)sim_netdev_state(port).flags;
		return 0;
	case SIOCSIFFLAGS:
		return sim_netdev_set_flags(port, (uint16_t)interface->ifr_flags, UINT16_MAX);
	case SIOCGIFMTU:
		interface->ifr_mtu = (int)netdev->mtu;
		return 0;
	case SIOCSIFMTU:
		return sim_netdev_set_mtu(port, interface->ifr_mtu);
	case SIOCGIFHWADDR:
		interface->ifr_hwaddr = (struct sockaddr){ .sa_family = ARPHRD_ETHER };
		memcpy(interface->ifr_hwaddr.sa_data, netdev->mac, SIM_MAC_SIZE);
		return 0;
	case SIOCSIFHWADDR:
		return set_hardware_address(port, interface->ifr_hwaddr);
	default:
		return sim_ethtool(port, interface->ifr_data);
	}
}

/* As Linux does, it works on a copy: the caller's need not be aligned. */
int sim_netdev_ioctl(unsigned long request, void *argument)
{
	struct ifreq interface;
	int port, result;

	switch (request) {
	case SIOCGIFNAME:
	case SIOCGIFINDEX:
	case SIOCGIFFLAGS:
	case SIOCSIFFLAGS:
	case SIOCGIFMTU:
	case SIOCSIFMTU:
	case SIOCGIFHWADDR:
	case SIOCSIFHWADDR:
	case SIOCETHTOOL:
		break;
	default:
		return SIM_NOT_OURS;
	}
	memcpy(&interface, argument, sizeof(interface));
	port = request == SIOCGIFNAME ? sim_netdev_by_index(interface.ifr_ifindex) :
					sim_netdev_by_name(interface.ifr_name);
	if (port < 0)
		return SIM_NOT_OURS;
	result = port_ioctl(port, request, &interface);
	memcpy(argument, &interface, sizeof(interface));
	return result;
}

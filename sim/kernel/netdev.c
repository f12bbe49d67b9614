/* SPDX-License-Identifier: BSD-3-Clause */
/* The state of a network interface, and the SIOC* ioctls on it. */
#include "sim/kernel/netdev.h"

#include <errno.h>
#include <linux/sockios.h>
#include <net/if_arp.h>
#include <rdma/ib_user_verbs.h>
#include <string.h>

#include "sim/kernel/event_fifo.h"
#include "sim/kernel/kernel.h"
#include "sim/kernel/verbs_device.h"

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
static int find_interface(const char *name, unsigned int ifindex)
{
	for (unsigned int i = 0; sim_run() && i < SIM_INTERFACES; i++)
		if (sim_interface_is_present(i) &&
		    (name ? !strncmp(name, sim_netdev(i)->name, IF_NAMESIZE) :
			    ifindex == sim_netdev(i)->ifindex))
			return (int)i;
	return SIM_NOT_OURS;
}

int sim_netdev_by_name(const char *name)
{
	return find_interface(name, 0);
}

int sim_netdev_by_index(unsigned int ifindex)
{
	return find_interface(NULL, ifindex);
}

struct sim_link_event sim_netdev_state(unsigned int interface)
{
	return (struct sim_link_event){
		.interface = interface,
		.flags = sim_netdev(interface)->flags |
			 (sim_interface_is_running(interface) ? IFF_RUNNING | LOWER_UP : 0),
		.mtu = sim_netdev(interface)->mtu,
		.removed = !sim_interface_is_present(interface),
	};
}

static void send_verbs_event(unsigned int port, uint32_t type, uint64_t element)
{
	struct ib_uverbs_async_event_desc event = { .element = element, .event_type = type };

	sim_event_fifo_send(SIM_TOPIC_VERBS + port, &event, sizeof(event));
}

/* A change to one interface can change the carrier of another, so all are compared. */
struct snapshot {
	struct sim_link_event interfaces[SIM_INTERFACES];
};

static int begin_change(struct snapshot *before)
{
	for (unsigned int i = 0; i < SIM_INTERFACES; i++)
		before->interfaces[i] = sim_netdev_state(i);
	return sim_run()->net_admin ? 0 : -EPERM;
}

static void announce_change(const struct snapshot *before)
{
	for (unsigned int i = 0; i < SIM_INTERFACES; i++) {
		const struct sim_link_event *then = &before->interfaces[i],
					    now = sim_netdev_state(i);
		unsigned int port, verbs_port = sim_verbs_port_following(i, &port);

		if ((then->removed && now.removed) || !memcmp(&now, then, sizeof(now)))
			continue;
		sim_event_fifo_send(SIM_TOPIC_LINK, &now, sizeof(now));
		if (verbs_port && (now.flags ^ then->flags) & IFF_RUNNING)
			send_verbs_event(port,
					 now.flags & IFF_RUNNING ? EVENT_PORT_ACTIVE :
								   EVENT_PORT_ERROR,
					 verbs_port);
	}
}

/* A bond hands its flags, MTU and address on to its members. */
static bool is_changed_with(unsigned int other, unsigned int interface)
{
	return other == interface || (interface == SIM_BOND && sim_is_bond_member(other));
}

int sim_netdev_set_flags(unsigned int interface, uint32_t flags, uint32_t mask)
{
	struct snapshot before;
	int err = begin_change(&before);

	if (err)
		return err;
	mask &= SETTABLE_FLAGS;
	for (unsigned int i = 0; i < SIM_INTERFACES; i++) {
		if (!is_changed_with(i, interface))
			continue;
		sim_netdev(i)->flags |= flags & mask;
		sim_netdev(i)->flags &= flags | ~mask;
	}
	announce_change(&before);
	return 0;
}

static void set_carrier(unsigned int interface, bool on)
{
	struct snapshot before;

	begin_change(&before);
	sim_netdev(interface)->unplugged = !on;
	announce_change(&before);
}

int sim_netdev_set_carrier(unsigned int interface, bool on)
{
	if (!sim_run()->net_admin)
		return -EPERM;
	if (interface == SIM_BOND)
		return -EOPNOTSUPP;
	set_carrier(interface, on);
	return 0;
}

int sim_netdev_set_mtu(unsigned int interface, uint32_t mtu)
{
	struct snapshot before;
	int err = begin_change(&before);

	if (err)
		return err;
	if (mtu < SIM_MTU_MIN || mtu > SIM_MTU_MAX)
		return -EINVAL;
	for (unsigned int i = 0; i < SIM_INTERFACES; i++)
		if (is_changed_with(i, interface))
			sim_netdev(i)->mtu = mtu;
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

static void apply_event(unsigned int port, enum sim_injected_event event)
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

/* VFs and subfunctions fail, go and come with their physical function. */
void sim_netdev_apply_event(unsigned int port, enum sim_injected_event event)
{
	const struct sim_run *run = sim_run();

	apply_event(port, event);
	if (event == SIM_INJECT_link_up || event == SIM_INJECT_link_down)
		return;
	for (unsigned int i = 0; i < run->port_count; i++)
		if (run->ports[i].function != SIM_PHYSICAL && run->ports[i].parent == port)
			apply_event(i, event);
}

int sim_netdev_remove(unsigned int interface)
{
	if (!sim_run()->net_admin)
		return -EPERM;
	if (interface >= SIM_MAX_PORTS)
		return -EOPNOTSUPP;
	sim_netdev_apply_event(interface, SIM_INJECT_remove);
	return 0;
}

static uint64_t mac_to_u64(const uint8_t *mac)
{
	uint64_t address = 0;

	memcpy(&address, mac, SIM_MAC_SIZE);
	return address;
}

int sim_netdev_set_mac(unsigned int interface, const uint8_t *mac)
{
	if (!sim_run()->net_admin)
		return -EPERM;
	if (mac[0] & 1 || !mac_to_u64(mac))
		return -EADDRNOTAVAIL;
	for (unsigned int i = 0; i < SIM_INTERFACES; i++)
		if (is_changed_with(i, interface))
			memcpy(sim_netdev(i)->mac, mac, SIM_MAC_SIZE);
	return 0;
}

/* The VF's interface takes the address at once; Linux's does when its driver is loaded again. */
int sim_netdev_set_vf_mac(unsigned int interface, unsigned int vf, const uint8_t *mac)
{
	const struct sim_run *run = sim_run();

	if (!run->net_admin)
		return -EPERM;
	/* Linux takes zeros too, for no address (core/eswitch.c, mlx5_esw_set_vport_mac_locked). */
	for (unsigned int i = 0; i < run->port_count && !(mac[0] & 1); i++) {
		if (run->ports[i].function != SIM_VF || run->ports[i].parent != interface ||
		    run->ports[i].number != vf)
			continue;
		memcpy(sim_netdev(i)->mac, mac, SIM_MAC_SIZE);
		return 0;
	}
	return -EINVAL;
}

static bool swap_mac(unsigned int interface, uint64_t from, uint64_t to)
{
	for (unsigned int i = 0; i < SIM_MAX_MACS; i++) {
		uint64_t expected = from;

		if (atomic_compare_exchange_strong(&sim_netdev(interface)->extra_macs[i], &expected,
						   to))
			return true;
	}
	return false;
}

int sim_netdev_add_mac(unsigned int interface, const uint8_t *mac)
{
	uint64_t address = mac_to_u64(mac);

	if (!sim_run()->net_admin)
		return -EPERM;
	if (!address)
		return -EINVAL;
	if (swap_mac(interface, address, address))
		return -EEXIST;
	return swap_mac(interface, 0, address) ? 0 : -ENOMEM;
}

int sim_netdev_delete_mac(unsigned int interface, const uint8_t *mac)
{
	if (!sim_run()->net_admin)
		return -EPERM;
	return mac_to_u64(mac) && swap_mac(interface, mac_to_u64(mac), 0) ? 0 : -ENOENT;
}

static int set_hardware_address(unsigned int interface, struct sockaddr address)
{
	if (address.sa_family != ARPHRD_ETHER)
		return -EINVAL;
	return sim_netdev_set_mac(interface, (const uint8_t *)address.sa_data);
}

static int interface_ioctl(unsigned int interface, unsigned long request, struct ifreq *ifreq)
{
	const struct sim_netdev *netdev = sim_netdev(interface);

	switch (request) {
	case SIOCGIFNAME:
		memcpy(ifreq->ifr_name, netdev->name, IF_NAMESIZE);
		return 0;
	case SIOCGIFINDEX:
		ifreq->ifr_ifindex = (int)netdev->ifindex;
		return 0;
	case SIOCGIFFLAGS:
		ifreq->ifr_flags = (short)sim_netdev_state(interface).flags;
		return 0;
	case SIOCSIFFLAGS:
		return sim_netdev_set_flags(interface, (uint16_t)ifreq->ifr_flags, UINT16_MAX);
	case SIOCGIFMTU:
		ifreq->ifr_mtu = (int)netdev->mtu;
		return 0;
	case SIOCSIFMTU:
		return sim_netdev_set_mtu(interface, ifreq->ifr_mtu);
	case SIOCGIFHWADDR:
		ifreq->ifr_hwaddr = (struct sockaddr){ .sa_family = ARPHRD_ETHER };
		memcpy(ifreq->ifr_hwaddr.sa_data, netdev->mac, SIM_MAC_SIZE);
		return 0;
	case SIOCSIFHWADDR:
		return set_hardware_address(interface, ifreq->ifr_hwaddr);
	default:
		return sim_ethtool(interface, ifreq->ifr_data);
	}
}

/* As Linux does, it works on a copy: the caller's need not be aligned. */
int sim_netdev_ioctl(unsigned long request, void *argument)
{
	struct ifreq ifreq;
	int interface, result;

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
	memcpy(&ifreq, argument, sizeof(ifreq));
	interface = request == SIOCGIFNAME ? sim_netdev_by_index(ifreq.ifr_ifindex) :
					     sim_netdev_by_name(ifreq.ifr_name);
	if (interface < 0)
		return SIM_NOT_OURS;
	result = interface_ioctl(interface, request, &ifreq);
	memcpy(argument, &ifreq, sizeof(ifreq));
	return result;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Answers link requests, and the forwarding-table requests by which a VF gets more addresses. */
#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <net/if_arp.h>
#include <string.h>

#include "sim/kernel/answer.h"
#include "sim/kernel/kernel.h"
#include "sim/kernel/netdev.h"
#include "sim/kernel/switchdev.h"
#include "sim/kernel/sysfs.h"

/* RFC 2863's operational states. */
#define STATE_DOWN 2
#define STATE_UP 6

static void put_switch_port(struct nlmsghdr *message, unsigned int port)
{
	char name[IF_NAMESIZE];
	uint8_t id[SIM_GUID_BYTES];

	sim_switchdev_port_name(port, name);
	sim_sysfs_switch_id(id);
	mnl_attr_put_strz(message, IFLA_PHYS_PORT_NAME, name);
	mnl_attr_put(message, IFLA_PHYS_SWITCH_ID, sizeof(id), id);
}

static void put_bond(struct nlmsghdr *message, bool is_member)
{
	struct nlattr *info;

	if (is_member)
		mnl_attr_put_u32(message, IFLA_MASTER, sim_netdev(SIM_BOND)->ifindex);
	info = mnl_attr_nest_start(message, IFLA_LINKINFO);
	mnl_attr_put_strz(message, is_member ? IFLA_INFO_SLAVE_KIND : IFLA_INFO_KIND, "bond");
	mnl_attr_nest_end(message, info);
	info->nla_type &= ~NLA_F_NESTED; /* rtnetlink is older than that flag. */
}

static void put_link(struct sim_answer *answer, const struct sim_link_event *state, uint16_t flags)
{
	struct nlmsghdr *message =
		sim_answer_begin(answer, state->removed ? RTM_DELLINK : RTM_NEWLINK, flags);
	struct ifinfomsg *link = mnl_nlmsg_put_extra_header(message, sizeof(*link));
	const struct sim_netdev *netdev = sim_netdev(state->interface);
	bool running = state->flags & IFF_RUNNING;

	link->ifi_type = ARPHRD_ETHER;
	link->ifi_index = (int)netdev->ifindex;
	link->ifi_flags = state->flags;
	mnl_attr_put_strz(message, IFLA_IFNAME, netdev->name);
	mnl_attr_put_u32(message, IFLA_TXQLEN, 1000);
	mnl_attr_put_u8(message, IFLA_OPERSTATE, running ? STATE_UP : STATE_DOWN);
	mnl_attr_put_u8(message, IFLA_CARRIER, running);
	mnl_attr_put_u32(message, IFLA_MTU, state->mtu);
	mnl_attr_put_u32(message, IFLA_MIN_MTU, SIM_MTU_MIN);
	mnl_attr_put_u32(message, IFLA_MAX_MTU, SIM_MTU_MAX);
	mnl_attr_put_u32(message, IFLA_PROMISCUITY, !!(state->flags & IFF_PROMISC));
	mnl_attr_put(message, IFLA_ADDRESS, SIM_MAC_SIZE, netdev->mac);
	mnl_attr_put(message, IFLA_BROADCAST, SIM_MAC_SIZE, "\xff\xff\xff\xff\xff\xff");
	if (sim_interface_is_switch_port(state->interface))
		put_switch_port(message, sim_interface_port(state->interface));
	if (state->interface == SIM_BOND || sim_is_bond_member(state->interface))
		put_bond(message, state->interface != SIM_BOND);
}

/* Looks within the attribute whose payload is `outer`, which may be NULL. */
static const void *nested(const char *outer, uint16_t type, size_t size)
{
	if (!outer)
		return NULL;
	return sim_attribute_find(outer,
				  mnl_attr_get_payload_len((const void *)(outer - MNL_ATTR_HDRLEN)),
				  type, size);
}

/* Of a VF's settings, only its address is modelled. */
static int change_vf(const void *list, unsigned int interface)
{
	const struct ifla_vf_mac *address =
		nested(nested(list, IFLA_VF_INFO, 0), IFLA_VF_MAC, sizeof(*address));

	return address ? sim_netdev_set_vf_mac(interface, address->vf, address->mac) : -EOPNOTSUPP;
}

static int change_link(const struct nlmsghdr *request, unsigned int interface)
{
	const struct ifinfomsg *link = mnl_nlmsg_get_payload(request);
	const uint8_t *mac =
		sim_request_attribute(request, sizeof(*link), IFLA_ADDRESS, SIM_MAC_SIZE);
	const uint32_t *mtu = sim_request_attribute(request, sizeof(*link), IFLA_MTU, sizeof(*mtu));
	const uint8_t *carrier = sim_request_attribute(request, sizeof(*link), IFLA_CARRIER, 1);
	const void *vfs = sim_request_attribute(request, sizeof(*link), IFLA_VFINFO_LIST, 0);
	int err = request->nlmsg_flags & NLM_F_EXCL ? -EEXIST : 0;

	if (!err && mac)
		err = sim_netdev_set_mac(interface, mac);
	if (!err && mtu)
		err = sim_netdev_set_mtu(interface, *mtu);
	if (!err && (link->ifi_flags || link->ifi_change))
		err = sim_netdev_set_flags(interface, link->ifi_flags,
					   link->ifi_change ? link->ifi_change : UINT32_MAX);
	if (!err && carrier)
		err = sim_netdev_set_carrier(interface, *carrier);
	if (!err && vfs)
		err = change_vf(vfs, interface);
	return err;
}

static bool is_dump(const struct nlmsghdr *request)
{
	return (request->nlmsg_type == RTM_GETLINK || request->nlmsg_type == RTM_GETNEIGH) &&
	       request->nlmsg_flags & NLM_F_DUMP;
}

static void list_links(struct sim_answer *answer)
{
	for (unsigned int i = 0; i < SIM_INTERFACES; i++) {
		struct sim_link_event state = sim_netdev_state(i);

		if (!state.removed)
			put_link(answer, &state, NLM_F_MULTI);
	}
}

static bool answer_link(struct sim_answer *answer)
{
	const struct nlmsghdr *request = answer->request;
	const struct ifinfomsg *link = mnl_nlmsg_get_payload(request);
	struct sim_link_event state;
	const char *name;
	int interface, err = 0;

	if (is_dump(request)) {
		list_links(answer);
		return false;
	}
	if (mnl_nlmsg_get_payload_len(request) < sizeof(*link))
		return false;
	name = sim_request_attribute(request, sizeof(*link), IFLA_IFNAME, 1);
	interface = name && !link->ifi_index ? sim_netdev_by_name(name) :
					       sim_netdev_by_index(link->ifi_index);
	if (interface < 0)
		return false;
	state = sim_netdev_state(interface);
	if (request->nlmsg_type == RTM_GETLINK)
		put_link(answer, &state, 0);
	else if (request->nlmsg_type == RTM_DELLINK)
		err = sim_netdev_remove(interface);
	else
		err = change_link(request, interface);
	sim_answer_result(answer, err);
	return true;
}

static void list_addresses(struct sim_answer *answer, const struct sim_netdev *netdev)
{
	struct nlmsghdr *message;

	for (unsigned int i = 0; i < SIM_MAX_MACS; i++) {
		uint64_t mac = netdev->extra_macs[i];
		struct ndmsg *entry;

		if (!mac)
			continue;
		message = sim_answer_begin(answer, RTM_NEWNEIGH, NLM_F_MULTI);
		entry = mnl_nlmsg_put_extra_header(message, sizeof(*entry));
		entry->ndm_family = AF_BRIDGE;
		entry->ndm_ifindex = (int)netdev->ifindex;
		entry->ndm_state = NUD_PERMANENT;
		entry->ndm_flags = NTF_SELF;
		mnl_attr_put(message, NDA_LLADDR, SIM_MAC_SIZE, &mac);
	}
	sim_answer_end_dump(answer);
}

static int change_address(const struct nlmsghdr *request, unsigned int interface)
{
	const struct ndmsg *entry = mnl_nlmsg_get_payload(request);
	const uint8_t *mac =
		sim_request_attribute(request, sizeof(*entry), NDA_LLADDR, SIM_MAC_SIZE);
	int err;

	if (entry->ndm_family != AF_BRIDGE || !(entry->ndm_flags & NTF_SELF) ||
	    request->nlmsg_type == RTM_GETNEIGH)
		return -EOPNOTSUPP;
	if (!mac || (entry->ndm_state && !(entry->ndm_state & NUD_PERMANENT)))
		return -EINVAL;
	if (request->nlmsg_type == RTM_DELNEIGH)
		return sim_netdev_delete_mac(interface, mac);
	err = sim_netdev_add_mac(interface, mac);
	return err == -EEXIST && !(request->nlmsg_flags & NLM_F_EXCL) ? 0 : err;
}

/* A dump may start with struct ifinfomsg instead, which has the index at the same place. */
static bool answer_neighbour(struct sim_answer *answer)
{
	const struct nlmsghdr *request = answer->request;
	const struct ndmsg *entry = mnl_nlmsg_get_payload(request);
	int interface;

	if (mnl_nlmsg_get_payload_len(request) < sizeof(*entry))
		return false;
	interface = sim_netdev_by_index(entry->ndm_ifindex);
	if (interface < 0)
		return false;
	if (is_dump(request))
		list_addresses(answer, sim_netdev(interface));
	else
		sim_answer_result(answer, change_address(request, interface));
	return true;
}

/* The interfaces have no IP address. */
static bool answer_ip_addresses(struct sim_answer *answer)
{
	const struct ifaddrmsg *filter = mnl_nlmsg_get_payload(answer->request);

	if (mnl_nlmsg_get_payload_len(answer->request) < sizeof(*filter) ||
	    sim_netdev_by_index((int)filter->ifa_index) < 0)
		return false;
	sim_answer_end_dump(answer);
	return true;
}

bool sim_route_answer(struct sim_answer *answer)
{
	switch (answer->request->nlmsg_type) {
	case RTM_GETLINK:
	case RTM_NEWLINK:
	case RTM_SETLINK:
	case RTM_DELLINK:
		return answer_link(answer);
	case RTM_GETNEIGH:
	case RTM_NEWNEIGH:
	case RTM_DELNEIGH:
		return answer_neighbour(answer);
	case RTM_GETADDR:
		return answer_ip_addresses(answer);
	default:
		return false;
	}
}

void sim_route_announce(const struct sim_link_event *event, struct sim_answer *answer)
{
	put_link(answer, event, 0);
}

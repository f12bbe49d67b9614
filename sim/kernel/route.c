/* SPDX-License-Identifier: BSD-3-Clause */
/* Answers link requests, and the forwarding-table requests by which a VF gets more addresses. */
#include "sim/kernel/route.h"

#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <net/if_arp.h>
#include <string.h>

#include "sim/kernel/kernel.h"

/* RFC 2863's operational states. */
#define STATE_DOWN 2
#define STATE_UP 6

struct exchange {
	const struct nlmsghdr *request;
	uint32_t port_id;
	struct sim_datagram *answer;
};

static struct nlmsghdr *begin(const struct exchange *exchange, uint16_t type, uint16_t flags)
{
	struct nlmsghdr *message =
		mnl_nlmsg_put_header(exchange->answer->bytes + exchange->answer->size);

	message->nlmsg_type = type;
	message->nlmsg_flags = flags;
	message->nlmsg_seq = exchange->request->nlmsg_seq;
	message->nlmsg_pid = exchange->port_id;
	return message;
}

static void put_link(const struct exchange *exchange, const struct sim_link_event *state,
		     uint16_t flags)
{
	struct nlmsghdr *message =
		begin(exchange, state->removed ? RTM_DELLINK : RTM_NEWLINK, flags);
	struct ifinfomsg *link = mnl_nlmsg_put_extra_header(message, sizeof(*link));
	const struct sim_netdev *netdev = sim_netdev(state->port);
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
	exchange->answer->size += message->nlmsg_len;
}

static void put_result(const struct exchange *exchange, int err)
{
	struct nlmsghdr *message;
	struct nlmsgerr *result;

	if (!err && !(exchange->request->nlmsg_flags & NLM_F_ACK))
		return;
	message = begin(exchange, NLMSG_ERROR, NLM_F_CAPPED);
	result = mnl_nlmsg_put_extra_header(message, sizeof(*result));
	result->error = err;
	result->msg = *exchange->request;
	exchange->answer->size += message->nlmsg_len;
}

/* The payload of the request's attribute of that type, if it has at least `size` bytes. */
static const void *find_attr(const struct nlmsghdr *request, size_t header_size, uint16_t type,
			     size_t size)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, request,
			  header_size) if (mnl_attr_get_type(attr) == type &&
					   mnl_attr_get_payload_len(attr) >=
						   size) return mnl_attr_get_payload(attr);
	return NULL;
}

static int change_link(const struct nlmsghdr *request, unsigned int port)
{
	const struct ifinfomsg *link = mnl_nlmsg_get_payload(request);
	const uint8_t *mac = find_attr(request, sizeof(*link), IFLA_ADDRESS, SIM_MAC_SIZE);
	const uint32_t *mtu = find_attr(request, sizeof(*link), IFLA_MTU, sizeof(*mtu));
	const uint8_t *carrier = find_attr(request, sizeof(*link), IFLA_CARRIER, 1);
	int err = request->nlmsg_flags & NLM_F_EXCL ? -EEXIST : 0;

	if (!err && mac)
		err = sim_netdev_set_mac(port, mac);
	if (!err && mtu)
		err = sim_netdev_set_mtu(port, *mtu);
	if (!err && (link->ifi_flags || link->ifi_change))
		err = sim_netdev_set_flags(port, link->ifi_flags,
					   link->ifi_change ? link->ifi_change : UINT32_MAX);
	if (!err && carrier)
		err = sim_netdev_set_carrier(port, *carrier);
	return err;
}

static bool is_dump(const struct nlmsghdr *request)
{
	return (request->nlmsg_type == RTM_GETLINK || request->nlmsg_type == RTM_GETNEIGH) &&
	       request->nlmsg_flags & NLM_F_DUMP;
}

static void list_links(const struct exchange *exchange)
{
	for (unsigned int i = 0; i < sim_run()->port_count; i++) {
		struct sim_link_event state = sim_netdev_state(i);

		if (!state.removed && sim_model_has_interface(&sim_run()->model))
			put_link(exchange, &state, NLM_F_MULTI);
	}
}

static bool answer_link(const struct exchange *exchange)
{
	const struct nlmsghdr *request = exchange->request;
	const struct ifinfomsg *link = mnl_nlmsg_get_payload(request);
	struct sim_link_event state;
	const char *name;
	int port, err = 0;

	if (is_dump(request)) {
		list_links(exchange);
		return false;
	}
	if (mnl_nlmsg_get_payload_len(request) < sizeof(*link))
		return false;
	name = find_attr(request, sizeof(*link), IFLA_IFNAME, 1);
	port = name && !link->ifi_index ? sim_netdev_by_name(name) :
					  sim_netdev_by_index(link->ifi_index);
	if (port < 0)
		return false;
	state = sim_netdev_state(port);
	if (request->nlmsg_type == RTM_GETLINK)
		put_link(exchange, &state, 0);
	else if (request->nlmsg_type == RTM_DELLINK)
		err = sim_netdev_remove(port);
	else
		err = change_link(request, port);
	put_result(exchange, err);
	return true;
}

static void end_dump(const struct exchange *exchange)
{
	struct nlmsghdr *message = begin(exchange, NLMSG_DONE, NLM_F_MULTI);

	mnl_nlmsg_put_extra_header(message, sizeof(int));
	exchange->answer->size += message->nlmsg_len;
}

static void list_addresses(const struct exchange *exchange, const struct sim_netdev *netdev)
{
	struct nlmsghdr *message;

	for (unsigned int i = 0; i < SIM_MAX_MACS; i++) {
		uint64_t mac = netdev->extra_macs[i];
		struct ndmsg *entry;

		if (!mac)
			continue;
		message = begin(exchange, RTM_NEWNEIGH, NLM_F_MULTI);
		entry = mnl_nlmsg_put_extra_header(message, sizeof(*entry));
		entry->ndm_family = AF_BRIDGE;
		entry->ndm_ifindex = (int)netdev->ifindex;
		entry->ndm_state = NUD_PERMANENT;
		entry->ndm_flags = NTF_SELF;
		mnl_attr_put(message, NDA_LLADDR, SIM_MAC_SIZE, &mac);
		exchange->answer->size += message->nlmsg_len;
	}
	end_dump(exchange);
}

static int change_address(const struct nlmsghdr *request, unsigned int port)
{
	const struct ndmsg *entry = mnl_nlmsg_get_payload(request);
	const uint8_t *mac = find_attr(request, sizeof(*entry), NDA_LLADDR, SIM_MAC_SIZE);
	int err;

	if (entry->ndm_family != AF_BRIDGE || !(entry->ndm_flags & NTF_SELF) ||
	    request->nlmsg_type == RTM_GETNEIGH)
		return -EOPNOTSUPP;
	if (!mac || (entry->ndm_state && !(entry->ndm_state & NUD_PERMANENT)))
		return -EINVAL;
	if (request->nlmsg_type == RTM_DELNEIGH)
		return sim_netdev_delete_mac(port, mac);
	err = sim_netdev_add_mac(port, mac);
	return err == -EEXIST && !(request->nlmsg_flags & NLM_F_EXCL) ? 0 : err;
}

/* A dump may start with struct ifinfomsg instead, which has the index at the same place. */
static bool answer_neighbour(const struct exchange *exchange)
{
	const struct nlmsghdr *request = exchange->request;
	const struct ndmsg *entry = mnl_nlmsg_get_payload(request);
	int port;

	if (mnl_nlmsg_get_payload_len(request) < sizeof(*entry))
		return false;
	port = sim_netdev_by_index(entry->ndm_ifindex);
	if (port < 0)
		return false;
	if (is_dump(request))
		list_addresses(exchange, sim_netdev(port));
	else
		put_result(exchange, change_address(request, port));
	return true;
}

/* The interfaces have no IP address. */
static bool answer_ip_addresses(const struct exchange *exchange)
{
	const struct ifaddrmsg *filter = mnl_nlmsg_get_payload(exchange->request);

	if (mnl_nlmsg_get_payload_len(exchange->request) < sizeof(*filter) ||
	    sim_netdev_by_index((int)filter->ifa_index) < 0)
		return false;
	end_dump(exchange);
	return true;
}

bool sim_route_answer(const struct nlmsghdr *request, uint32_t port_id, struct sim_datagram *answer)
{
	struct exchange exchange = { request, port_id, answer };

	switch (request->nlmsg_type) {
	case RTM_GETLINK:
	case RTM_NEWLINK:
	case RTM_SETLINK:
	case RTM_DELLINK:
		return answer_link(&exchange);
	case RTM_GETNEIGH:
	case RTM_NEWNEIGH:
	case RTM_DELNEIGH:
		return answer_neighbour(&exchange);
	case RTM_GETADDR:
		return answer_ip_addresses(&exchange);
	default:
		return false;
	}
}

void sim_route_announce(const struct sim_link_event *event, struct sim_datagram *message)
{
	struct nlmsghdr nobody = { 0 };
	struct exchange exchange = { &nobody, 0, message };

	put_link(&exchange, event, 0);
}

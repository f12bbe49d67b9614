/* SPDX-License-Identifier: BSD-3-Clause */
/* Requests to the kernel's routing netlink, and its link events. */

#include "drivers/net/kernel/netdev.h"

#include <errno.h>
#include <pthread.h>

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>

/* The message about an interface grows with its virtual functions. */
#define BUFFER_BYTES 32768
#define REQUEST_BYTES 128

static int open_socket(int flags, unsigned int groups, struct mnl_socket **opened)
{
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC | flags);
	int err;

	if (!socket)
		return -errno;
	if (mnl_socket_bind(socket, groups, MNL_SOCKET_AUTOPID)) {
		err = -errno;
		mnl_socket_close(socket);
		return err;
	}
	*opened = socket;
	return 0;
}

/* Sends the request, and gives each answer to `visit` until the kernel acknowledges. */
static int converse(struct mnl_socket *socket, const struct nlmsghdr *request, mnl_cb_t visit,
		    void *context)
{
	char answer[BUFFER_BYTES] __rte_aligned(sizeof(uint32_t));
	int state = mnl_socket_sendto(socket, request, request->nlmsg_len) < 0 ? MNL_CB_ERROR :
										 MNL_CB_OK;

	while (state == MNL_CB_OK) {
		ssize_t bytes = mnl_socket_recvfrom(socket, answer, sizeof(answer));

		if (bytes < 0)
			state = errno == EINTR ? MNL_CB_OK : MNL_CB_ERROR;
		/* A request that failed may have left answers behind. */
		else if (((const struct nlmsghdr *)answer)->nlmsg_seq == request->nlmsg_seq)
			state = mnl_cb_run(answer, bytes, request->nlmsg_seq,
					   mnl_socket_get_portid(socket), visit, context);
	}
	return state == MNL_CB_ERROR ? -errno : 0;
}

/* The process keeps the socket from its first probe on: it may be out of descriptors later. */
static int exchange(struct nlmsghdr *request, mnl_cb_t visit, void *context)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct mnl_socket *socket;
	static uint32_t sequence;
	int err;

	pthread_mutex_lock(&lock);
	request->nlmsg_flags |= NLM_F_REQUEST | NLM_F_ACK;
	request->nlmsg_seq = ++sequence;
	err = socket ? 0 : open_socket(0, 0, &socket);
	if (!err)
		err = converse(socket, request, visit, context);
	pthread_mutex_unlock(&lock);
	return err;
}

struct mtu_limits {
	uint16_t min;
	uint16_t max;
};

static int visit_attribute(const struct nlattr *attribute, void *context)
{
	struct mtu_limits *limits = context;
	uint16_t type = mnl_attr_get_type(attribute);
	uint32_t mtu;

	if ((type != IFLA_MIN_MTU && type != IFLA_MAX_MTU) ||
	    mnl_attr_validate(attribute, MNL_TYPE_U32))
		return MNL_CB_OK;
	mtu = mnl_attr_get_u32(attribute);
	if (mtu && mtu <= UINT16_MAX)
		*(type == IFLA_MIN_MTU ? &limits->min : &limits->max) = mtu;
	return MNL_CB_OK;
}

static int visit_link(const struct nlmsghdr *message, void *limits)
{
	return mnl_attr_parse(message, sizeof(struct ifinfomsg), visit_attribute, limits);
}

int mlxk_netlink_get_mtu_limits(unsigned int index, uint16_t *min, uint16_t *max)
{
	char bytes[REQUEST_BYTES] __rte_aligned(sizeof(uint32_t)) = { 0 };
	struct nlmsghdr *request = mnl_nlmsg_put_header(bytes);
	struct ifinfomsg *link = mnl_nlmsg_put_extra_header(request, sizeof(*link));
	struct mtu_limits limits = { *min, *max };
	int err;

	request->nlmsg_type = RTM_GETLINK;
	link->ifi_index = (int)index;
	err = exchange(request, visit_link, &limits);
	*min = limits.min;
	*max = limits.max;
	return err;
}

int mlxk_netlink_change_address(unsigned int index, const struct rte_ether_addr *address, bool add)
{
	char bytes[REQUEST_BYTES] __rte_aligned(sizeof(uint32_t)) = { 0 };
	struct nlmsghdr *request = mnl_nlmsg_put_header(bytes);
	struct ndmsg *entry = mnl_nlmsg_put_extra_header(request, sizeof(*entry));

	request->nlmsg_type = add ? RTM_NEWNEIGH : RTM_DELNEIGH;
	request->nlmsg_flags = add ? NLM_F_CREATE | NLM_F_EXCL : 0;
	*entry = (struct ndmsg){
		.ndm_family = AF_BRIDGE,
		.ndm_ifindex = (int)index,
		.ndm_state = NUD_NOARP | NUD_PERMANENT,
		.ndm_flags = NTF_SELF,
	};
	mnl_attr_put(request, NDA_LLADDR, sizeof(*address), address);
	return exchange(request, NULL, NULL);
}

int mlxk_netlink_listen(struct mnl_socket **socket)
{
	return open_socket(SOCK_NONBLOCK, RTMGRP_LINK, socket);
}

static bool mentions(const struct nlmsghdr *message, int bytes, unsigned int index)
{
	for (; mnl_nlmsg_ok(message, bytes); message = mnl_nlmsg_next(message, &bytes)) {
		const struct ifinfomsg *link = mnl_nlmsg_get_payload(message);

		if (mnl_nlmsg_get_payload_len(message) >= sizeof(*link) &&
		    link->ifi_index == (int)index)
			return true;
	}
	return false;
}

bool mlxk_netlink_take_events(struct mnl_socket *socket, unsigned int index)
{
	char messages[BUFFER_BYTES] __rte_aligned(sizeof(uint32_t));
	bool changed = false;

	for (;;) {
		ssize_t bytes = mnl_socket_recvfrom(socket, messages, sizeof(messages));

		if (bytes >= 0)
			changed |= mentions((const void *)messages, (int)bytes, index);
		else if (errno == ENOBUFS || errno == ENOSPC) /* Events were lost, or cut. */
			changed = true;
		else if (errno != EINTR)
			return changed;
	}
}

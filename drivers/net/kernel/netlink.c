/* SPDX-License-Identifier: BSD-3-Clause */
/* Requests to the kernel's routing and RDMA netlink, and its link events. */

#include "drivers/net/kernel/netdev.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <rdma/rdma_netlink.h>

/* The message about an interface grows with its virtual functions. */
#define BUFFER_BYTES 32768
#define REQUEST_BYTES 128

static int open_socket(int bus, int flags, unsigned int groups, struct mnl_socket **opened)
{
	struct mnl_socket *socket = mnl_socket_open2(bus, SOCK_CLOEXEC | flags);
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

/* Sends the request, and gives each answer to `visit` until an acknowledgement or a dump's end. */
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
	err = socket ? 0 : open_socket(NETLINK_ROUTE, 0, 0, &socket);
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

int mlxk_netlink_set_vf_address(unsigned int index, uint32_t vf,
				const struct rte_ether_addr *address)
{
	char bytes[REQUEST_BYTES] __rte_aligned(sizeof(uint32_t)) = { 0 };
	struct nlmsghdr *request = mnl_nlmsg_put_header(bytes);
	struct ifinfomsg *link = mnl_nlmsg_put_extra_header(request, sizeof(*link));
	struct nlattr *list = mnl_attr_nest_start(request, IFLA_VFINFO_LIST);
	struct nlattr *info = mnl_attr_nest_start(request, IFLA_VF_INFO);
	struct ifla_vf_mac mac = { .vf = vf };

	request->nlmsg_type = RTM_NEWLINK;
	link->ifi_index = (int)index;
	memcpy(mac.mac, address, sizeof(*address));
	mnl_attr_put(request, IFLA_VF_MAC, sizeof(mac), &mac);
	mnl_attr_nest_end(request, info);
	mnl_attr_nest_end(request, list);
	return exchange(request, NULL, NULL);
}

struct listing {
	const char *verbs_name;
	uint32_t device;
	mlxk_verbs_port_visitor *visit;
	void *context;
};

static int keep_attribute(const struct nlattr *attribute, void *table)
{
	if (mnl_attr_get_type(attribute) < RDMA_NLDEV_ATTR_MAX)
		((const struct nlattr **)table)[mnl_attr_get_type(attribute)] = attribute;
	return MNL_CB_OK;
}

/* The messages about a device and about its ports all begin with its index and name. */
static int visit_verbs(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *table[RDMA_NLDEV_ATTR_MAX] = { 0 };
	struct listing *listing = context;

	mnl_attr_parse(message, 0, keep_attribute, table);
	if (strcmp(mnl_attr_get_str(table[RDMA_NLDEV_ATTR_DEV_NAME]), listing->verbs_name) != 0)
		return MNL_CB_OK;
	listing->device = mnl_attr_get_u32(table[RDMA_NLDEV_ATTR_DEV_INDEX]);
	if (!table[RDMA_NLDEV_ATTR_NDEV_INDEX])
		return MNL_CB_OK;
	errno = -listing->visit(mnl_attr_get_u32(table[RDMA_NLDEV_ATTR_PORT_INDEX]),
				mnl_attr_get_u32(table[RDMA_NLDEV_ATTR_NDEV_INDEX]),
				mnl_attr_get_str(table[RDMA_NLDEV_ATTR_NDEV_NAME]),
				listing->context);
	return errno ? MNL_CB_ERROR : MNL_CB_OK;
}

int mlxk_netlink_list_verbs_ports(const char *verbs_name, mlxk_verbs_port_visitor *visit,
				  void *context)
{
	char bytes[REQUEST_BYTES] __rte_aligned(sizeof(uint32_t)) = { 0 };
	struct nlmsghdr *request = mnl_nlmsg_put_header(bytes);
	struct listing listing = { verbs_name, UINT32_MAX, visit, context };
	struct mnl_socket *socket = NULL;
	int err = open_socket(NETLINK_RDMA, 0, 0, &socket);

	if (err)
		return err;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	request->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_GET);
	err = converse(socket, request, visit_verbs, &listing);
	request->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_PORT_GET);
	mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, listing.device);
	if (!err)
		err = converse(socket, request, visit_verbs, &listing);
	mnl_socket_close(socket);
	return err;
}

int mlxk_netlink_listen(struct mnl_socket **socket)
{
	return open_socket(NETLINK_ROUTE, SOCK_NONBLOCK, RTMGRP_LINK, socket);
}

static bool mentions(const struct nlmsghdr *message, int bytes, unsigned int index)
{
	for (; mnl_nlmsg_ok(message, bytes); message = mnl_nlmsg_next(message, &bytes)) {
		const struct ifinfomsg *link = mnl_nlmsg_get_payload(message);

		if (mnl_nlmsg_get_payload_len(message) >= sizeof(*link) &&
		    (!index || link->ifi_index == (int)index))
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

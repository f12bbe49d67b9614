/* SPDX-License-Identifier: BSD-3-Clause */
/* The libc functions for netlink sockets and for the names of interfaces. */
#include <linux/netlink.h>
#include <string.h>

#include "sim/kernel/kernel.h"
#include "sim/kernel/netdev.h"
#include "sim/preload/hook.h"

SIM_HOOK(int, socket, int domain, int type, int protocol)
{
	bool is_netlink = domain == AF_NETLINK && sim_run();
	int fd;

	if (!is_netlink || (protocol != NETLINK_ROUTE && protocol != NETLINK_RDMA))
		return SIM_NEXT(socket)(domain, type, protocol);
	if (protocol == NETLINK_RDMA && !sim_run()->model.rdma_netlink)
		return (int)sim_libc_result(-EPROTONOSUPPORT);
	/* The host may have no NETLINK_RDMA, or would list its own devices there. */
	fd = SIM_NEXT(socket)(domain, type, NETLINK_ROUTE);
	if (fd >= 0)
		sim_netlink_adopt(fd, protocol);
	return fd;
}

SIM_HOOK(int, bind, int fd, const struct sockaddr *address, socklen_t size)
{
	int result = SIM_NEXT(bind)(fd, address, size);

	if (!result && address->sa_family == AF_NETLINK)
		sim_netlink_bound(fd, ((const struct sockaddr_nl *)address)->nl_groups);
	return result;
}

SIM_HOOK(ssize_t, sendmsg, int fd, const struct msghdr *message, int flags)
{
	ssize_t result = sim_netlink_send(fd, message);

	return result == SIM_NOT_OURS ? SIM_NEXT(sendmsg)(fd, message, flags) :
					sim_libc_result(result);
}

SIM_HOOK(ssize_t, sendto, int fd, const void *data, size_t size, int flags,
	 const struct sockaddr *address, socklen_t address_size)
{
	struct iovec buffer = { (void *)data, size };
	struct msghdr message = { .msg_iov = &buffer, .msg_iovlen = 1 };
	ssize_t result = sim_netlink_send(fd, &message);

	if (result == SIM_NOT_OURS)
		return SIM_NEXT(sendto)(fd, data, size, flags, address, address_size);
	return sim_libc_result(result);
}

SIM_HOOK(ssize_t, send, int fd, const void *data, size_t size, int flags)
{
	return hook_sendto(fd, data, size, flags, NULL, 0);
}

SIM_HOOK(ssize_t, recvmsg, int fd, struct msghdr *message, int flags)
{
	ssize_t result = sim_netlink_receive(fd, message, flags);

	return result == SIM_NOT_OURS ? SIM_NEXT(recvmsg)(fd, message, flags) :
					sim_libc_result(result);
}

SIM_HOOK(ssize_t, recvfrom, int fd, void *data, size_t size, int flags, struct sockaddr *address,
	 socklen_t *address_size)
{
	struct iovec buffer = { data, size };
	struct msghdr message = { .msg_name = address,
				  .msg_namelen = address_size ? *address_size : 0,
				  .msg_iov = &buffer,
				  .msg_iovlen = 1 };
	ssize_t result = sim_netlink_receive(fd, &message, flags);

	if (result == SIM_NOT_OURS)
		return SIM_NEXT(recvfrom)(fd, data, size, flags, address, address_size);
	if (address_size)
		*address_size = message.msg_namelen;
	return sim_libc_result(result);
}

SIM_HOOK(ssize_t, recv, int fd, void *data, size_t size, int flags)
{
	return hook_recvfrom(fd, data, size, flags, NULL, NULL);
}

/* The _FORTIFY_SOURCE variants. libc's own versions abort if the buffer is too small. */
SIM_HOOK(ssize_t, __recvfrom_chk, int fd, void *data, size_t size, size_t room, int flags,
	 struct sockaddr *address, socklen_t *address_size)
{
	if (size > room)
		return SIM_NEXT(__recvfrom_chk)(fd, data, size, room, flags, address, address_size);
	return hook_recvfrom(fd, data, size, flags, address, address_size);
}

SIM_HOOK(ssize_t, __recv_chk, int fd, void *data, size_t size, size_t room, int flags)
{
	return hook___recvfrom_chk(fd, data, size, room, flags, NULL, NULL);
}

SIM_HOOK(unsigned int, if_nametoindex, const char *name)
{
	int interface = sim_netdev_by_name(name);

	return interface < 0 ? SIM_NEXT(if_nametoindex)(name) : sim_netdev(interface)->ifindex;
}

SIM_HOOK(char *, if_indextoname, unsigned int ifindex, char *name)
{
	int interface = sim_netdev_by_index(ifindex);

	if (interface < 0)
		return SIM_NEXT(if_indextoname)(ifindex, name);
	return memcpy(name, sim_netdev(interface)->name, IF_NAMESIZE);
}

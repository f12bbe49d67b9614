/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * NETLINK_ROUTE sockets stay real, so the host's interfaces still work; only messages about the
 * run's are intercepted. A NETLINK_RDMA socket is one of them too, but all its requests are ours.
 *
 * To deliver a datagram of ours, we queue it here and send the real kernel an NLMSG_NOOP with
 * NLM_F_ACK. The ACK wakes whoever polls, in the right order, and the receive hook replaces it with
 * our datagram.
 */
#include <errno.h>
#include <linux/rtnetlink.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sim/kernel/answer.h"
#include "sim/kernel/event_fifo.h"
#include "sim/kernel/file.h"
#include "sim/kernel/kernel.h"
#include "sim/kernel/netdev.h"

#define STAND_IN_SEQUENCE 0x6d6c786b
#define STOP_INTERFACE UINT32_MAX
#define LONGEST_REQUEST 8192

struct waiting {
	STAILQ_ENTRY(waiting) link;
	size_t size;
	char bytes[];
};

struct route_socket {
	struct sim_file file;
	pthread_mutex_t mutex; /* Guards the queue. */
	STAILQ_HEAD(, waiting) queue;
	bool is_rdma;
	int bound_fd;
	int event_fd; /* -1 unless the socket has joined RTMGRP_LINK. */
	pthread_t messenger;
};

static void drop_first(struct route_socket *route)
{
	struct waiting *first = STAILQ_FIRST(&route->queue);

	STAILQ_REMOVE_HEAD(&route->queue, link);
	free(first);
}

static void release_socket(struct sim_file *file)
{
	struct route_socket *route = (struct route_socket *)file;
	struct sim_link_event stop = { .interface = STOP_INTERFACE };

	if (route->event_fd >= 0) {
		if (write(route->event_fd, &stop, sizeof(stop)) < 0)
			pthread_cancel(route->messenger);
		pthread_join(route->messenger, NULL);
		close(route->event_fd);
	}
	while (!STAILQ_EMPTY(&route->queue))
		drop_first(route);
	free(route);
}

void sim_netlink_adopt(int fd, int protocol_asked_for)
{
	struct route_socket *route = calloc(1, sizeof(*route));

	if (!route)
		return;
	pthread_mutex_init(&route->mutex, NULL);
	STAILQ_INIT(&route->queue);
	route->event_fd = -1;
	route->is_rdma = protocol_asked_for == NETLINK_RDMA;
	sim_file_add(&route->file, fd, release_socket);
}

struct recipient {
	struct route_socket *route;
	int fd;
};

/* Here and below, raw system calls bypass our own libc hooks. */
static int deliver(void *socket, const char *bytes, size_t size)
{
	const struct recipient *recipient = socket;
	struct route_socket *route = recipient->route;
	struct nlmsghdr no_op = { .nlmsg_len = sizeof(no_op),
				  .nlmsg_type = NLMSG_NOOP,
				  .nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK,
				  .nlmsg_seq = STAND_IN_SEQUENCE };
	struct waiting *waiting = malloc(sizeof(*waiting) + size);
	int err = 0;

	if (!waiting)
		return -ENOMEM;
	waiting->size = size;
	memcpy(waiting->bytes, bytes, size);
	pthread_mutex_lock(&route->mutex);
	if (syscall(SYS_sendto, recipient->fd, &no_op, sizeof(no_op), 0, NULL, 0) < 0) {
		err = -errno;
		free(waiting);
	} else {
		STAILQ_INSERT_TAIL(&route->queue, waiting, link);
	}
	pthread_mutex_unlock(&route->mutex);
	return err;
}

static void *forward_link_events(void *arg)
{
	struct route_socket *route = arg;
	struct sim_link_event event;

	while (read(route->event_fd, &event, sizeof(event)) == sizeof(event) &&
	       event.interface != STOP_INTERFACE) {
		struct recipient recipient = { route, route->bound_fd };
		struct sim_answer answer = { .request = &(struct nlmsghdr){ 0 },
					     .send = deliver,
					     .socket = &recipient };

		sim_route_announce(&event, &answer);
		if (sim_file_find(route->bound_fd, release_socket) == route)
			sim_answer_flush(&answer);
	}
	return NULL;
}

void sim_netlink_bound(int fd, unsigned int groups)
{
	struct route_socket *route =
		groups & RTMGRP_LINK ? sim_file_find(fd, release_socket) : NULL;
	sigset_t all, before;
	int error;

	if (!route || route->is_rdma || route->event_fd >= 0)
		return;
	route->bound_fd = fd;
	route->event_fd = sim_event_fifo_listen(SIM_TOPIC_LINK);
	error = route->event_fd < 0 ? -route->event_fd : 0;
	if (!error) {
		sigfillset(&all);
		pthread_sigmask(SIG_BLOCK, &all, &before);
		error = pthread_create(&route->messenger, NULL, forward_link_events, route);
		pthread_sigmask(SIG_SETMASK, &before, NULL);
		if (error)
			close(route->event_fd);
	}
	if (error) {
		route->event_fd = -1;
		sim_say("this netlink socket will get no link events: %s", strerror(error));
	}
}

/* The real kernel would bind the socket at its first message, too. */
static uint32_t port_id_of(int fd)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK };
	socklen_t size = sizeof(address);

	if (!getsockname(fd, (struct sockaddr *)&address, &size) && !address.nl_pid &&
	    !syscall(SYS_bind, fd, &address, sizeof(address)))
		getsockname(fd, (struct sockaddr *)&address, &size);
	return address.nl_pid;
}

/* Copies between a datagram and a message's buffers, and returns the size of those. */
static size_t copy_buffers(const struct msghdr *message, char *bytes, size_t size, bool to_message)
{
	size_t total = 0;

	for (size_t i = 0; i < message->msg_iovlen; i++) {
		const struct iovec *buffer = &message->msg_iov[i];
		size_t part = total < size ? size - total : 0;

		if (part > buffer->iov_len)
			part = buffer->iov_len;
		if (part && to_message)
			memcpy(buffer->iov_base, bytes + total, part);
		else if (part)
			memcpy(bytes + total, buffer->iov_base, part);
		total += buffer->iov_len;
	}
	return total;
}

/* Only a datagram's first request is looked at: programs send these one by one. */
static ssize_t answer_request(struct recipient *recipient, const struct msghdr *message)
{
	_Alignas(NLMSG_ALIGNTO) char request[LONGEST_REQUEST] = { 0 };
	size_t size = copy_buffers(message, request, sizeof(request), false);
	struct sim_answer answer = { .request = (const struct nlmsghdr *)request,
				     .send = deliver,
				     .socket = recipient };
	bool answered = recipient->route->is_rdma;

	/* Linux ignores what is no request. */
	if (size > sizeof(request) || !NLMSG_OK(answer.request, size))
		return answered ? (ssize_t)size : SIM_NOT_OURS;
	answer.port_id = port_id_of(recipient->fd);
	if (answered)
		sim_nldev_answer(&answer);
	else
		answered = sim_route_answer(&answer);
	if (sim_answer_flush(&answer))
		return answer.error;
	return answered ? (ssize_t)size : SIM_NOT_OURS;
}

ssize_t sim_netlink_send(int fd, const struct msghdr *message)
{
	struct recipient recipient = { sim_file_find(fd, release_socket), fd };

	return recipient.route ? answer_request(&recipient, message) : SIM_NOT_OURS;
}

static ssize_t hand_over(const struct waiting *waiting, struct msghdr *message, int flags)
{
	size_t room = copy_buffers(message, (char *)waiting->bytes, waiting->size, true);
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };

	if (message->msg_name) {
		memcpy(message->msg_name, &kernel,
		       message->msg_namelen < sizeof(kernel) ? message->msg_namelen :
							       sizeof(kernel));
		message->msg_namelen = sizeof(kernel);
	}
	message->msg_controllen = 0;
	message->msg_flags = room < waiting->size ? MSG_TRUNC : 0;
	return (ssize_t)(room < waiting->size && !(flags & MSG_TRUNC) ? room : waiting->size);
}

ssize_t sim_netlink_receive(int fd, struct msghdr *message, int flags)
{
	struct route_socket *route = sim_file_find(fd, release_socket);
	struct {
		struct nlmsghdr header;
		struct nlmsgerr result;
	} next = { 0 };
	ssize_t result = SIM_NOT_OURS;

	if (!route)
		return SIM_NOT_OURS;
	if (syscall(SYS_recvfrom, fd, &next, sizeof(next), MSG_PEEK | (flags & MSG_DONTWAIT), NULL,
		    NULL) < 0)
		return -errno;
	if (next.header.nlmsg_type != NLMSG_ERROR || next.result.msg.nlmsg_type != NLMSG_NOOP ||
	    next.header.nlmsg_seq != STAND_IN_SEQUENCE)
		return SIM_NOT_OURS;
	pthread_mutex_lock(&route->mutex);
	if (!STAILQ_EMPTY(&route->queue)) {
		result = hand_over(STAILQ_FIRST(&route->queue), message, flags);
		if (!(flags & MSG_PEEK)) {
			syscall(SYS_recvfrom, fd, &next, sizeof(next), MSG_DONTWAIT, NULL, NULL);
			drop_first(route);
		}
	}
	pthread_mutex_unlock(&route->mutex);
	return result;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds the netlink messages that answer one request, and sends them in datagrams of a page. */
#ifndef SIM_KERNEL_ANSWER_H
#define SIM_KERNEL_ANSWER_H

#include <linux/netlink.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SIM_DATAGRAM_BYTES 4096

struct sim_answer {
	const struct nlmsghdr *request;
	uint32_t port_id; /* Of the socket that asked. */
	/* Hands a datagram to that socket. Returns 0 or -errno. */
	int (*send)(void *socket, const char *bytes, size_t size);
	void *socket;
	int error; /* Of the first datagram that was lost. */
	size_t last; /* Where the last message starts. */
	_Alignas(NLMSG_ALIGNTO) char bytes[SIM_DATAGRAM_BYTES];
};

/* Starts a message. The caller adds up to 512 bytes to it with libmnl. */
struct nlmsghdr *sim_answer_begin(struct sim_answer *answer, uint16_t type, uint16_t flags);
void sim_answer_end_dump(struct sim_answer *answer);
/* Adds an error, or the acknowledgement if one was asked for. */
void sim_answer_result(struct sim_answer *answer, int err);
/* Sends what is not sent yet. Returns `error`. */
int sim_answer_flush(struct sim_answer *answer);

/* The payload of the attribute of that type in a list, if it has at least `size` bytes. */
const void *sim_attribute_find(const void *list, size_t list_size, uint16_t type, size_t size);
/* The same among the request's attributes, which follow a header of `header_size` bytes. */
const void *sim_request_attribute(const struct nlmsghdr *request, size_t header_size, uint16_t type,
				  size_t size);

/* route.c. Returns false if the real kernel is to get the request too, as for a list of links. */
bool sim_route_answer(struct sim_answer *answer);
struct sim_link_event;
void sim_route_announce(const struct sim_link_event *event, struct sim_answer *answer);

/* nldev.c */
void sim_nldev_answer(struct sim_answer *answer);

#endif

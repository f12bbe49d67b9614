/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds a netlink request's attributes, and packs the answer's messages into datagrams. */
#include "sim/kernel/answer.h"

#include <libmnl/libmnl.h>
#include <string.h>

#define LONGEST_MESSAGE 512

static size_t size_of(const struct sim_answer *answer)
{
	return answer->last + ((const struct nlmsghdr *)(answer->bytes + answer->last))->nlmsg_len;
}

int sim_answer_flush(struct sim_answer *answer)
{
	size_t size = size_of(answer);

	if (size && !answer->error)
		answer->error = answer->send(answer->socket, answer->bytes, size);
	memset(answer->bytes, 0, size);
	answer->last = 0;
	return answer->error;
}

/* As in Linux, only the messages of a dump share a datagram. */
struct nlmsghdr *sim_answer_begin(struct sim_answer *answer, uint16_t type, uint16_t flags)
{
	struct nlmsghdr *message;

	if (!(flags & NLM_F_MULTI) || size_of(answer) > sizeof(answer->bytes) - LONGEST_MESSAGE)
		sim_answer_flush(answer);
	answer->last = size_of(answer);
	message = mnl_nlmsg_put_header(answer->bytes + answer->last);
	message->nlmsg_type = type;
	message->nlmsg_flags = flags;
	message->nlmsg_seq = answer->request->nlmsg_seq;
	message->nlmsg_pid = answer->port_id;
	return message;
}

void sim_answer_end_dump(struct sim_answer *answer)
{
	mnl_nlmsg_put_extra_header(sim_answer_begin(answer, NLMSG_DONE, NLM_F_MULTI), sizeof(int));
}

void sim_answer_result(struct sim_answer *answer, int err)
{
	struct nlmsgerr *result;

	if (!err && !(answer->request->nlmsg_flags & NLM_F_ACK))
		return;
	result = mnl_nlmsg_put_extra_header(sim_answer_begin(answer, NLMSG_ERROR, NLM_F_CAPPED),
					    sizeof(*result));
	result->error = err;
	result->msg = *answer->request;
}

const void *sim_attribute_find(const void *list, size_t list_size, uint16_t type, size_t size)
{
	const char *end = (const char *)list + list_size;

	for (const struct nlattr *attr = list; mnl_attr_ok(attr, (int)(end - (const char *)attr));
	     attr = mnl_attr_next(attr))
		if (mnl_attr_get_type(attr) == type && mnl_attr_get_payload_len(attr) >= size)
			return mnl_attr_get_payload(attr);
	return NULL;
}

const void *sim_request_attribute(const struct nlmsghdr *request, size_t header_size, uint16_t type,
				  size_t size)
{
	size_t length = mnl_nlmsg_get_payload_len(request);

	if (length < MNL_ALIGN(header_size))
		return NULL;
	return sim_attribute_find(mnl_nlmsg_get_payload_offset(request, header_size),
				  length - MNL_ALIGN(header_size), type, size);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Carries requests to the primary process over EAL's message channel. */

#include "common/device/primary.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_errno.h>
#include <rte_string_fns.h>

#define TIMEOUT_S 5
#define MAX_SERVICES 8

struct body {
	uint8_t request[MLXK_PRIMARY_MAX_REQUEST];
	int result;
	unsigned int serial;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct service {
	const char *name;
	mlxk_primary_handler *handler;
} services[MAX_SERVICES];

/* The service's row, or the first free one, or NULL. */
static struct service *row_of(const char *name)
{
	for (struct service *row = services; row < services + MAX_SERVICES; row++)
		if (!row->name || strcmp(row->name, name) == 0)
			return row;
	return NULL;
}

static int answer(const struct rte_mp_msg *message, const void *peer)
{
	struct rte_mp_msg reply = { .len_param = sizeof(struct body) };
	struct body body __rte_aligned(sizeof(uint64_t));
	mlxk_primary_handler *handler;

	pthread_mutex_lock(&lock);
	handler = row_of(message->name)->handler;
	pthread_mutex_unlock(&lock);
	memcpy(&body, message->param, sizeof(body));
	reply.fds[0] = -1;
	body.result = handler(body.request, &reply.fds[0]);
	reply.num_fds = reply.fds[0] >= 0;
	memcpy(reply.param, &body, sizeof(body));
	rte_strlcpy(reply.name, message->name, sizeof(reply.name));
	return rte_mp_reply(&reply, peer);
}

int mlxk_primary_serve(const char *service, mlxk_primary_handler *handler)
{
	struct service *row;

	pthread_mutex_lock(&lock);
	row = row_of(service);
	if (row)
		*row = (struct service){ service, handler };
	pthread_mutex_unlock(&lock);
	if (!row)
		return -ENOSPC;
	/* ENOTSUP: this EAL takes no secondaries. */
	if (rte_mp_action_register(service, answer) && rte_errno != EEXIST && rte_errno != ENOTSUP)
		return -rte_errno;
	return 0;
}

/* EAL lets a process wait for only one request of a name at a time. */
static int ask(struct rte_mp_msg *message, struct rte_mp_reply *reply)
{
	static pthread_mutex_t asking = PTHREAD_MUTEX_INITIALIZER;
	const struct timespec timeout = { .tv_sec = TIMEOUT_S };
	int result;

	/* EAL would find out by itself, but logs two errors each time. */
	if (!rte_eal_primary_proc_alive(NULL))
		return -1;
	pthread_mutex_lock(&asking);
	result = rte_mp_request_sync(message, reply, &timeout);
	pthread_mutex_unlock(&asking);
	return result;
}

/* EAL pairs them by name alone, so it may bring the reply to a request that has timed out. */
static bool answers(const struct rte_mp_msg *reply, const struct rte_mp_msg *message)
{
	const size_t at = offsetof(struct body, serial);

	return memcmp(reply->param + at, message->param + at, sizeof(unsigned int)) == 0;
}

int mlxk_primary_call(const char *service, void *request, size_t bytes, int *fd)
{
	static unsigned int last_serial;
	const unsigned int serial = __atomic_add_fetch(&last_serial, 1, __ATOMIC_RELAXED);
	struct rte_mp_msg message = { .len_param = sizeof(struct body) };
	struct rte_mp_reply reply = { 0 };
	struct body body = { .result = -ECONNABORTED };

	if (bytes > sizeof(body.request))
		return -E2BIG;
	rte_strlcpy(message.name, service, sizeof(message.name));
	memcpy(message.param, request, bytes);
	memcpy(message.param + offsetof(struct body, serial), &serial, sizeof(serial));
	if (ask(&message, &reply) == 0 && reply.nb_received == 1) {
		const bool ours = answers(reply.msgs, &message);

		if (ours) {
			memcpy(&body, reply.msgs->param, sizeof(body));
			memcpy(request, body.request, bytes);
		}
		if (reply.msgs->num_fds && fd && ours)
			*fd = reply.msgs->fds[0];
		else if (reply.msgs->num_fds)
			close(reply.msgs->fds[0]);
	}
	free(reply.msgs);
	return body.result;
}

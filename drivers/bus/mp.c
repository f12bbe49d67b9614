/* SPDX-License-Identifier: BSD-3-Clause */
/* Carries requests to the primary process over EAL's message channel. */

#include "drivers/bus/mp.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <rte_cycles.h>
#include <rte_errno.h>
#include <rte_string_fns.h>

#define TIMEOUT_S 5
#define MAX_SERVICES 8

struct payload {
	uint8_t request[MLXK_MP_MAX_REQUEST];
	uint64_t deadline_ms; /* When the caller gives up. */
	int result;
	unsigned int serial;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct service {
	const char *name;
	mlxk_mp_handler *handler;
} services[MAX_SERVICES];

/* The service's row, or the first free one, or NULL. */
static struct service *row_of(const char *name)
{
	for (struct service *row = services; row < services + MAX_SERVICES; row++)
		if (!row->name || strcmp(row->name, name) == 0)
			return row;
	return NULL;
}

static uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * MS_PER_S + now.tv_nsec / (NS_PER_S / MS_PER_S);
}

static int answer(const struct rte_mp_msg *message, const void *peer)
{
	struct rte_mp_msg reply = { .len_param = sizeof(struct payload) };
	struct payload payload;
	mlxk_mp_handler *handler;

	pthread_mutex_lock(&lock);
	handler = row_of(message->name)->handler;
	pthread_mutex_unlock(&lock);
	memcpy(&payload, message->param, sizeof(payload));
	/* A primary that was suspended must not do now what the caller was told had failed. */
	if (now_ms() >= payload.deadline_ms)
		return 0;
	payload.result = handler(payload.request, &reply);
	memcpy(reply.param, &payload, sizeof(payload));
	rte_strlcpy(reply.name, message->name, sizeof(reply.name));
	return rte_mp_reply(&reply, peer);
}

int mlxk_mp_serve(const char *service, mlxk_mp_handler *handler)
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

/* The one reply, which the caller frees, or NULL. */
static struct rte_mp_msg *ask(const char *service, struct payload *payload)
{
	/* EAL lets a process wait for only one request of a name at a time. */
	static pthread_mutex_t asking = PTHREAD_MUTEX_INITIALIZER;
	static unsigned int last_serial;
	struct rte_mp_msg message = { .len_param = sizeof(*payload) };
	struct rte_mp_reply reply = { 0 };

	/* EAL would find out by itself, but logs two errors each time. */
	if (!rte_eal_primary_proc_alive(NULL))
		return NULL;
	rte_strlcpy(message.name, service, sizeof(message.name));
	pthread_mutex_lock(&asking);
	payload->serial = ++last_serial;
	payload->deadline_ms = now_ms() + (uint64_t)TIMEOUT_S * MS_PER_S;
	memcpy(message.param, payload, sizeof(*payload));
	rte_mp_request_sync(&message, &reply, &(struct timespec){ .tv_sec = TIMEOUT_S });
	pthread_mutex_unlock(&asking);
	return reply.msgs;
}

int mlxk_mp_call(const char *service, void *request, size_t bytes, int *fds)
{
	struct payload asked = { 0 }, answered = { 0 };
	struct rte_mp_msg *reply;
	bool ours;

	if (bytes > sizeof(asked.request))
		return -E2BIG;
	memcpy(asked.request, request, bytes);
	reply = ask(service, &asked);
	if (reply)
		memcpy(&answered, reply->param, sizeof(answered));
	/* EAL matches replies by name alone, so it may answer an earlier request that timed out. */
	ours = reply && answered.serial == asked.serial;
	if (ours)
		memcpy(request, answered.request, bytes);
	for (int i = 0; reply && i < reply->num_fds; i++) {
		if (ours && fds)
			fcntl(fds[i] = reply->fds[i], F_SETFD, FD_CLOEXEC);
		else
			close(reply->fds[i]);
	}
	free(reply);
	return ours ? answered.result : -ECONNABORTED;
}

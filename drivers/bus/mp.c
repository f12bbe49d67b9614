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

struct body {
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

static void put_fds(struct rte_mp_msg *message, const int *fds)
{
	for (int i = 0; fds && i < MLXK_MP_MAX_FDS && fds[i] >= 0; i++)
		message->fds[message->num_fds++] = fds[i];
}

/* Moves the message's descriptors to `fds`, or closes them if that is NULL. */
static void take_fds(const struct rte_mp_msg *message, int *fds)
{
	for (int i = 0; fds && i < MLXK_MP_MAX_FDS; i++)
		fds[i] = -1;
	for (int i = 0; i < message->num_fds; i++) {
		if (fds && i < MLXK_MP_MAX_FDS) {
			fds[i] = message->fds[i];
			fcntl(fds[i], F_SETFD, FD_CLOEXEC);
		} else {
			close(message->fds[i]);
		}
	}
}

static int answer(const struct rte_mp_msg *message, const void *peer)
{
	struct rte_mp_msg reply = { .len_param = sizeof(struct body) };
	struct body body __rte_aligned(sizeof(uint64_t));
	mlxk_mp_handler *handler;
	int fds[MLXK_MP_MAX_FDS];

	pthread_mutex_lock(&lock);
	handler = row_of(message->name)->handler;
	pthread_mutex_unlock(&lock);
	memcpy(&body, message->param, sizeof(body));
	/* A primary that was suspended must not do now what the caller was told had failed. */
	if (now_ms() >= body.deadline_ms) {
		take_fds(message, NULL);
		return 0;
	}
	take_fds(message, fds);
	body.result = handler(body.request, fds);
	put_fds(&reply, fds);
	memcpy(reply.param, &body, sizeof(body));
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

/* EAL lets a process wait for only one request of a name at a time. */
static int ask(struct rte_mp_msg *message, struct rte_mp_reply *reply)
{
	static pthread_mutex_t asking = PTHREAD_MUTEX_INITIALIZER;
	const struct timespec timeout = { .tv_sec = TIMEOUT_S };
	uint64_t deadline_ms;
	int result;

	/* EAL would find out by itself, but logs two errors each time. */
	if (!rte_eal_primary_proc_alive(NULL))
		return -1;
	pthread_mutex_lock(&asking);
	deadline_ms = now_ms() + (uint64_t)TIMEOUT_S * MS_PER_S;
	memcpy(message->param + offsetof(struct body, deadline_ms), &deadline_ms,
	       sizeof(deadline_ms));
	result = rte_mp_request_sync(message, reply, &timeout);
	pthread_mutex_unlock(&asking);
	return result;
}

/* EAL matches replies by name alone, so this may answer an earlier request that timed out. */
static bool answers(const struct rte_mp_msg *reply, const struct rte_mp_msg *message)
{
	const size_t at = offsetof(struct body, serial);

	return memcmp(reply->param + at, message->param + at, sizeof(unsigned int)) == 0;
}

int mlxk_mp_call(const char *service, void *request, size_t bytes, int *fds)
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
	put_fds(&message, fds);
	if (ask(&message, &reply) == 0 && reply.nb_received == 1) {
		const bool ours = answers(reply.msgs, &message);

		if (ours) {
			memcpy(&body, reply.msgs->param, sizeof(body));
			memcpy(request, body.request, bytes);
		}
		take_fds(reply.msgs, ours ? fds : NULL);
	}
	free(reply.msgs);
	return body.result;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* The primary's side: answers secondaries, and knows which of them live and use a port. */

#include "drivers/net/mp/mp.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <rte_cycles.h>
#include <rte_memzone.h>

#include "drivers/bus/mp.h"

#define TIMEOUT_S 2
#define PAUSE_US 50

struct attachment {
	struct attachment *next;
	uint64_t process;
	uint16_t port_id;
	int socket;
	struct mlxk_mp_shared *shared;
};

#define FOREACH_ATTACHMENT(attachment, id)                              \
	for (struct attachment *attachment = attachments; (attachment); \
	     (attachment) = (attachment)->next)                         \
		if ((attachment)->port_id == (id))

/* EAL's message thread takes it, so its holder must wait for no message, nor for rte_malloc. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct attachment *attachments;
static struct mlxk_port *offered[RTE_MAX_ETHPORTS];
static uint32_t generations[RTE_MAX_ETHPORTS];

static void drop(struct attachment **link)
{
	struct attachment *attachment = *link;

	*link = attachment->next;
	munmap(attachment->shared, mlxk_mp_shared_bytes());
	close(attachment->socket);
	free(attachment);
}

/* The guards of a process that was killed stay as they were, and go with it. */
static void drop_departed(void)
{
	for (struct attachment **link = &attachments; *link;) {
		if (poll(&(struct pollfd){ .fd = (*link)->socket }, 1, 0) > 0)
			drop(link);
		else
			link = &(*link)->next;
	}
}

static struct mlxk_port *next_port(const struct mlxk_mp_request *request)
{
	for (unsigned int i = request->port_id; i < RTE_DIM(offered); i++)
		if (offered[i] && strcmp(offered[i]->adapter_name.text, request->adapter.text) == 0)
			return offered[i];
	return NULL;
}

static int attach(struct mlxk_mp_request *request, int file, int socket, int *lent)
{
	const struct mlxk_port *port = next_port(request);
	struct attachment *attachment;
	struct mlxk_mp_shared *shared;

	if (!port)
		return -ENODEV;
	drop_departed();
	request->port_id = port->data->port_id;
	shared = mmap(NULL, mlxk_mp_shared_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, file,
		      (off_t)(request->port_id * mlxk_mp_shared_bytes()));
	if (shared == MAP_FAILED)
		return -errno;
	attachment = malloc(sizeof(*attachment));
	if (!attachment) {
		munmap(shared, mlxk_mp_shared_bytes());
		return -ENOMEM;
	}
	*attachment = (struct attachment){ attachments, request->process, request->port_id, socket,
					   shared };
	attachments = attachment;
	__atomic_store_n(&shared->state, MLXK_MP_OPEN, __ATOMIC_RELEASE);
	__atomic_store_n(&shared->generation, generations[request->port_id], __ATOMIC_RELEASE);
	rte_strlcpy(request->name, port->data->name, sizeof(request->name));
	*lent = port->dev->command_fd;
	return 0;
}

static int answer(struct mlxk_mp_request *request, const struct attachment *attachment)
{
	struct mlxk_port *port = offered[attachment->port_id];

	if (!port)
		return -ENODEV;
	switch (request->question) {
	case MLXK_MP_READ_CLOCK:
		return mlxk_port_read_clock(&rte_eth_devices[attachment->port_id], &request->ticks);
	case MLXK_MP_READ_MISSED:
		mlxk_stats_read_missed(port);
		return 0;
	case MLXK_MP_READ_STATS:
		mlxk_stats_read(port, &attachment->shared->stats);
		return 0;
	case MLXK_MP_RESET_STATS:
		return mlxk_stats_reset(&rte_eth_devices[attachment->port_id]);
	default:
		return -ENOTSUP;
	}
}

/* A request can outlast its sender, whose guard then no longer keeps the queue from being freed. */
static int answer_if_attached(struct mlxk_mp_request *request)
{
	for (struct attachment *each = attachments; each; each = each->next) {
		if (each->process != request->process)
			continue;
		if (request->question == MLXK_MP_CHANGE_QUEUE)
			return mlxk_queue_change(request->change, request->wq);
		if (each->port_id == request->port_id)
			return answer(request, each);
	}
	return -ENODEV;
}

static int serve(void *message, int *fds)
{
	const int file = fds[MLXK_MP_FD_SHARED], socket = fds[MLXK_MP_FD_SOCKET];
	struct mlxk_mp_request *request = message;
	int err;

	fds[MLXK_MP_FD_SHARED] = -1;
	fds[MLXK_MP_FD_SOCKET] = -1;
	pthread_mutex_lock(&lock);
	err = request->question == MLXK_MP_ATTACH ? attach(request, file, socket, fds) :
						    answer_if_attached(request);
	pthread_mutex_unlock(&lock);
	if (file >= 0)
		close(file);
	if (socket >= 0 && err)
		close(socket);
	return err;
}

static int publish_build(void)
{
	const struct rte_memzone *zone;

	if (rte_memzone_lookup(MLXK_MP_ZONE))
		return 0;
	zone = rte_memzone_reserve(MLXK_MP_ZONE, sizeof(MLXK_MP_BUILD), SOCKET_ID_ANY, 0);
	if (!zone)
		return -ENOMEM;
	memcpy(zone->addr, MLXK_MP_BUILD, sizeof(MLXK_MP_BUILD));
	return 0;
}

int mlxk_mp_offer(struct mlxk_port *port)
{
	int err = mlxk_mp_serve(MLXK_MP_SERVICE, serve);

	if (!err)
		err = publish_build();
	if (err)
		return MLXK_PORT_FAIL(err, port, "cannot serve secondary processes (%s)",
				      strerror(-err));
	pthread_mutex_lock(&lock);
	offered[port->data->port_id] = port;
	pthread_mutex_unlock(&lock);
	return 0;
}

/* Returns the one before. */
static uint32_t set_generation(uint16_t port_id, uint32_t generation)
{
	uint32_t before;

	pthread_mutex_lock(&lock);
	before = generations[port_id];
	generations[port_id] = generation;
	FOREACH_ATTACHMENT (attachment, port_id)
		__atomic_store_n(&attachment->shared->generation, generation, __ATOMIC_SEQ_CST);
	pthread_mutex_unlock(&lock);
	return before;
}

void mlxk_mp_start(struct mlxk_port *port)
{
	static uint32_t starts;

	/* Odd, so never 0. */
	set_generation(port->data->port_id, __atomic_add_fetch(&starts, 2, __ATOMIC_RELAXED) | 1);
}

static bool is_in_a_queue(const struct attachment *attachment)
{
	return mlxk_mp_has_users(attachment->shared);
}

static bool is_any(const struct attachment *attachment __rte_unused)
{
	return true;
}

/* False if a live secondary of the port still `matches` at the timeout. */
static bool await_none(uint16_t port_id, bool (*matches)(const struct attachment *))
{
	const uint64_t deadline = rte_get_timer_cycles() + TIMEOUT_S * rte_get_timer_hz();

	for (;;) {
		const bool late = rte_get_timer_cycles() > deadline;
		bool found = false;

		pthread_mutex_lock(&lock);
		drop_departed();
		FOREACH_ATTACHMENT (attachment, port_id)
			found = found || matches(attachment);
		pthread_mutex_unlock(&lock);
		if (!found || late)
			return !found;
		rte_delay_us_sleep(PAUSE_US);
	}
}

int mlxk_mp_stop(struct mlxk_port *port)
{
	const uint16_t id = port->data->port_id;
	const uint32_t generation = set_generation(id, 0);

	if (!generation || await_none(id, is_in_a_queue))
		return 0;
	/* After a stop the program may free the pools, to which that burst will come back. */
	set_generation(id, generation);
	return MLXK_PORT_FAIL(
		-EBUSY, port,
		"cannot stop: a secondary process has been inside a burst for %d s; resume it or end it",
		TIMEOUT_S);
}

void mlxk_mp_withdraw(struct mlxk_port *port)
{
	const uint16_t id = port->data->port_id;

	pthread_mutex_lock(&lock);
	offered[id] = NULL;
	FOREACH_ATTACHMENT (attachment, id) {
		__atomic_store_n(&attachment->shared->state, MLXK_MP_CLOSING, __ATOMIC_RELEASE);
		send(attachment->socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
	}
	pthread_mutex_unlock(&lock);
	if (await_none(id, is_any))
		return;
	MLXK_PORT_LOG(NOTICE, port, "a secondary process will close the port when it runs again");
	pthread_mutex_lock(&lock);
	for (struct attachment **link = &attachments; *link;) {
		if ((*link)->port_id != id) {
			link = &(*link)->next;
			continue;
		}
		__atomic_store_n(&(*link)->shared->state, MLXK_MP_CLOSED, __ATOMIC_SEQ_CST);
		drop(link);
	}
	pthread_mutex_unlock(&lock);
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* The primary's side: answers secondaries, and knows which of them live and use a port. */

#include "drivers/net/mp/mp.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_cycles.h>
#include <rte_memzone.h>

#include "drivers/net/clock.h"
#include "drivers/net/queue.h"
#include "drivers/net/stats.h"

#define TIMEOUT_S 2
#define PAUSE_US 50

struct attachment {
	struct attachment *next;
	uint64_t id;
	uint16_t port_id;
	int file;
	int closing;
	struct mlxk_mp_shared *shared;
};

#define FOREACH_ATTACHMENT(attachment, id)                              \
	for (struct attachment *attachment = attachments; (attachment); \
	     (attachment) = (attachment)->next)                         \
		if ((attachment)->port_id == (id))

/* EAL's IPC thread takes it, so its holder must wait for no message, nor for rte_malloc. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct attachment *attachments;
static struct mlxk_port *offered[RTE_MAX_ETHPORTS];
static uint32_t generations[RTE_MAX_ETHPORTS];

/* Passes over what does not exist. A child of the secondary finds the port closed. */
static void drop(struct attachment **link)
{
	struct attachment *attachment = *link;

	*link = attachment->next;
	if (attachment->shared != MAP_FAILED) {
		__atomic_store_n(&attachment->shared->generation, 0, __ATOMIC_SEQ_CST);
		__atomic_store_n(&attachment->shared->state, MLXK_MP_CLOSED, __ATOMIC_SEQ_CST);
		munmap(attachment->shared, sizeof(*attachment->shared));
	}
	close(attachment->file);
	close(attachment->closing);
	free(attachment);
}

static bool has_departed(const struct attachment *attachment)
{
	struct flock wanted = { .l_type = F_WRLCK };

	return __atomic_load_n(&attachment->shared->locked, __ATOMIC_ACQUIRE) &&
	       !fcntl(attachment->file, F_GETLK, &wanted) && wanted.l_type == F_UNLCK;
}

/* The guards of a process that was killed stay as they were, and go with it. */
static void drop_departed(void)
{
	for (struct attachment **link = &attachments; *link;) {
		if (has_departed(*link))
			drop(link);
		else
			link = &(*link)->next;
	}
}

static struct mlxk_port *next_port(const struct mlxk_mp_request *request)
{
	for (unsigned int i = request->port_id; i < RTE_MIN(request->end, RTE_DIM(offered)); i++)
		if (offered[i] && strcmp(offered[i]->adapter_name.text, request->adapter.text) == 0)
			return offered[i];
	return NULL;
}

static int attach(struct mlxk_mp_request *request, struct rte_mp_msg *reply)
{
	static uint64_t last_id;
	const struct mlxk_port *port = next_port(request);
	struct attachment *added = port ? malloc(sizeof(*added)) : NULL;
	int err;

	if (!added)
		return port ? -ENOMEM : -ENODEV;
	drop_departed();
	*added = (struct attachment){ attachments, ++last_id, port->data->port_id,
				      .shared = MAP_FAILED };
	added->file = memfd_create("mlxk queue guards", MFD_CLOEXEC);
	added->closing = eventfd(0, EFD_CLOEXEC);
	attachments = added;
	if (added->file >= 0 && added->closing >= 0 &&
	    !ftruncate(added->file, sizeof(*added->shared)))
		added->shared = mmap(NULL, sizeof(*added->shared), PROT_READ | PROT_WRITE,
				     MAP_SHARED, added->file, 0);
	if (added->shared == MAP_FAILED) {
		err = -errno;
		drop(&attachments);
		return err;
	}
	added->shared->id = added->id;
	added->shared->generation = generations[added->port_id];
	request->port_id = added->port_id;
	rte_strlcpy(request->name, port->data->name, sizeof(request->name));
	reply->fds[MLXK_MP_FD_VERBS] = port->dev->command_fd;
	reply->fds[MLXK_MP_FD_SHARED] = added->file;
	reply->fds[MLXK_MP_FD_CLOSING] = added->closing;
	reply->num_fds = MLXK_MP_FDS;
	return 0;
}

static int answer(struct mlxk_mp_request *request, const struct attachment *attachment)
{
	struct mlxk_port *port = offered[attachment->port_id];

	if (!port)
		return -ENODEV;
	switch (request->question) {
	case MLXK_MP_CHANGE_QUEUE:
		return mlxk_queue_change(request->queue, request->change);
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

static int serve(void *message, struct rte_mp_msg *reply)
{
	struct mlxk_mp_request *request = message;
	int err = -ENODEV;

	pthread_mutex_lock(&lock);
	if (request->question == MLXK_MP_ATTACH)
		err = attach(request, reply);
	/* A request can outlast its sender, whose guard then keeps no queue from being freed. */
	FOREACH_ATTACHMENT (attachment, request->port_id)
		if (attachment->id == request->attachment)
			err = answer(request, attachment);
	pthread_mutex_unlock(&lock);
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
		eventfd_write(attachment->closing, 1);
	}
	pthread_mutex_unlock(&lock);
	if (await_none(id, is_any))
		return;
	MLXK_PORT_LOG(NOTICE, port, "a secondary process will close the port when it runs again");
	pthread_mutex_lock(&lock);
	for (struct attachment **link = &attachments; *link;) {
		if ((*link)->port_id == id)
			drop(link);
		else
			link = &(*link)->next;
	}
	pthread_mutex_unlock(&lock);
}

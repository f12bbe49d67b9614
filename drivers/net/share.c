/* SPDX-License-Identifier: BSD-3-Clause */
/* The primary's side: answers secondaries, and tells them when a port starts, stops or closes. */

#include "drivers/net/share.h"

#include <pthread.h>
#include <stdlib.h>

#include <rte_memzone.h>

#include "common/device/primary.h"

#define SERVICE "mlxk_net"
#define NOTICE_TIMEOUT_S 5

/* EAL's message thread takes it, so its holder must wait for no message, nor for rte_malloc. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct mlxk_port *offered[RTE_MAX_ETHPORTS];
static struct mlxk_share_zone *zone;

static int answer(struct mlxk_port *port, struct mlxk_share_request *request, int *fd)
{
	switch (request->question) {
	case MLXK_SHARE_ATTACH:
		request->port_id = port->data->port_id;
		__atomic_add_fetch(&zone->attached[request->port_id], 1, __ATOMIC_SEQ_CST);
		rte_strlcpy(request->name, port->data->name, sizeof(request->name));
		*fd = port->dev->command_fd;
		return 0;
	case MLXK_SHARE_READ_MISSED:
		mlxk_stats_read_missed(port);
		return 0;
	case MLXK_SHARE_READ_CLOCK:
		return port->dev->glue->read_clock(port->dev->context, &request->ticks);
	}
	return -ENOTSUP;
}

static int serve(void *message, int *fd)
{
	struct mlxk_share_request *request = message;
	int err = -ENODEV;

	pthread_mutex_lock(&lock);
	for (unsigned int i = 0; i < RTE_DIM(offered); i++)
		if (offered[i] && rte_pci_addr_cmp(&offered[i]->address, &request->address) == 0)
			err = answer(offered[i], request, fd);
	pthread_mutex_unlock(&lock);
	return err;
}

int mlxk_share_ask(struct mlxk_share_request *request, int *fd)
{
	return mlxk_primary_call(SERVICE, request, sizeof(*request), fd);
}

static bool has_secondaries(const struct mlxk_port *port)
{
	return __atomic_load_n(&zone->attached[port->data->port_id], __ATOMIC_SEQ_CST);
}

static void notify(const struct mlxk_port *port, bool closing)
{
	/* EAL carries one request of a name at a time. */
	static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
	const struct mlxk_share_notice notice = { port->data->port_id, closing };
	const struct timespec timeout = { .tv_sec = NOTICE_TIMEOUT_S };
	struct rte_mp_msg message = { .name = MLXK_SHARE_NOTICE, .len_param = sizeof(notice) };
	struct rte_mp_reply reply = { 0 };

	if (!has_secondaries(port))
		return;
	memcpy(message.param, &notice, sizeof(notice));
	pthread_mutex_lock(&one_at_a_time);
	/* One that detaches and exits meanwhile gives no answer, and owes none. */
	if (rte_mp_request_sync(&message, &reply, &timeout) && has_secondaries(port))
		MLXK_PORT_LOG(
			WARNING, port,
			"going on without the answer of a secondary process; each must load mlxkit's drivers");
	pthread_mutex_unlock(&one_at_a_time);
	free(reply.msgs);
}

/* Replaces the port's entry, and returns what it was. */
static struct mlxk_port *set_offer(const struct mlxk_port *port, struct mlxk_port *entry)
{
	struct mlxk_port *before;

	pthread_mutex_lock(&lock);
	before = offered[port->data->port_id];
	offered[port->data->port_id] = entry;
	pthread_mutex_unlock(&lock);
	return before;
}

static int create_zone(void)
{
	const struct rte_memzone *reserved =
		rte_memzone_reserve(MLXK_SHARE_ZONE, sizeof(*zone), SOCKET_ID_ANY, 0);

	if (!reserved)
		return -ENOMEM;
	zone = reserved->addr;
	*zone = (struct mlxk_share_zone){ .build = MLXK_SHARE_BUILD };
	return 0;
}

int mlxk_share_offer(struct mlxk_port *port)
{
	int err = mlxk_primary_serve(SERVICE, serve);

	if (!err && !zone)
		err = create_zone();
	if (err)
		return MLXK_PORT_FAIL(err, port, "cannot serve secondary processes (%s)",
				      strerror(-err));
	set_offer(port, port);
	return 0;
}

void mlxk_share_set_running(struct mlxk_port *port, bool running)
{
	if (__atomic_exchange_n(&port->running, running, __ATOMIC_SEQ_CST) != running)
		notify(port, false);
}

void mlxk_share_withdraw(struct mlxk_port *port)
{
	if (set_offer(port, NULL))
		notify(port, true);
}

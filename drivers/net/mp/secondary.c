/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A port in a secondary process: attaching to it, and letting go when either process closes it.
 * All that changes an attachment holds the bus lock.
 */

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <rte_memzone.h>

#include "drivers/bus/memory.h"
#include "drivers/bus/mp.h"
#include "drivers/bus/removal.h"
#include "drivers/net/mp/queue_guard.h"

#define NOT_OURS 1

static struct attachment {
	struct mlxk_adapter *adapter; /* NULL if the port is not attached. */
	void *doorbell_page;
	int socket;
	struct rte_intr_handle *watch;
} attachments[RTE_MAX_ETHPORTS];

static uint64_t this_process;

static size_t page_bytes(void)
{
	return sysconf(_SC_PAGESIZE);
}

int mlxk_mp_ask(struct mlxk_mp_request *request, int *fds)
{
	request->process = this_process;
	return mlxk_mp_call(MLXK_MP_SERVICE, request, sizeof(*request), fds);
}

static void close_withdrawn(void *unused __rte_unused)
{
	mlxk_bus_lock();
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
		int held;

		if (!attachments[id].adapter ||
		    __atomic_load_n(&mlxk_guards_of(id)->state, __ATOMIC_ACQUIRE) == MLXK_MP_OPEN)
			continue;
		/* The primary waits for the hangup, which must follow RTE_ETH_EVENT_DESTROY. */
		held = dup(attachments[id].socket);
		rte_eth_dev_close(id);
		close(held);
	}
	mlxk_bus_unlock();
}

/* The port is closing, or the primary has died. Either is the socket's last word. */
static void on_socket(void *argument)
{
	const struct attachment *attachment = argument;

	rte_intr_callback_unregister_pending(attachment->watch, on_socket, argument, NULL);
	rte_eal_alarm_set(MLXK_AT_ONCE_US, close_withdrawn, NULL);
}

/* Passes over what does not exist, so it also undoes an attach that failed. */
static void release(struct attachment *attachment)
{
	if (attachment->watch)
		rte_intr_callback_unregister_sync(attachment->watch, on_socket, attachment);
	rte_intr_instance_free(attachment->watch);
	/* The mapping would keep the primary's queues and rules alive after its exit. */
	if (attachment->doorbell_page)
		munmap(attachment->doorbell_page, page_bytes());
	mlxk_send_registers[attachment - attachments] = NULL;
	close(attachment->socket);
	*attachment = (struct attachment){ 0 };
}

/* ethdev goes on by the number in the port's data. Once wiped, that is 0: another port's. */
static void copy_data(struct rte_eth_dev *eth, uint16_t id)
{
	static struct rte_eth_dev_data copies[RTE_MAX_ETHPORTS];

	copies[id] = *eth->data;
	copies[id].port_id = id;
	copies[id].name[0] = '\0';
	eth->data = &copies[id];
}

static bool has_ports(const struct mlxk_adapter *adapter)
{
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++)
		if (attachments[id].adapter == adapter)
			return true;
	return false;
}

/* It reads nothing of the port, which a primary that did not wait for us has freed. */
int mlxk_secondary_detach(struct rte_eth_dev *eth)
{
	uint16_t id = eth - rte_eth_devices;
	struct attachment *attachment = &attachments[id];
	struct mlxk_adapter *adapter;

	mlxk_bus_lock();
	adapter = attachment->adapter;
	if (adapter) {
		mlxk_guards_close(id);
		copy_data(eth, id);
		release(attachment);
		if (!has_ports(adapter))
			mlxk_class_closed(adapter, MLXK_CLASS_ETH);
	}
	mlxk_bus_unlock();
	return 0;
}

int mlxk_secondary_remove(struct mlxk_adapter *adapter)
{
	mlxk_bus_lock();
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++)
		if (attachments[id].adapter == adapter)
			rte_eth_dev_close(id);
	mlxk_bus_unlock();
	return 0;
}

/* The kernel maps a doorbell page only for writing, and only in the descriptor that made it. */
static int map_doorbell(const struct mlxk_port *port, int fd, struct attachment *attachment)
{
	const struct mlxk_glue_uar *uar = &port->uar;
	void *page = mmap(NULL, page_bytes(), PROT_WRITE, MAP_SHARED, fd, uar->mmap_offset);

	if (page == MAP_FAILED)
		return MLXK_PORT_FAIL(-errno, port, "cannot map its doorbell page (%s)",
				      strerror(errno));
	attachment->doorbell_page = page;
	mlxk_send_registers[port->data->port_id] =
		RTE_PTR_ADD(page, (uintptr_t)uar->send_register % page_bytes());
	return 0;
}

/* Returns this process's end of the attachment's socket, or -errno. */
static int ask_to_attach(struct mlxk_mp_request *request, int *verbs_fd)
{
	int fds[MLXK_MP_MAX_FDS], ends[2], err;
	struct stat status;

	fds[MLXK_MP_FD_SHARED] = mlxk_guards_file();
	if (fds[MLXK_MP_FD_SHARED] < 0)
		return fds[MLXK_MP_FD_SHARED];
	if (fstat(fds[MLXK_MP_FD_SHARED], &status) ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -errno;
	if (!this_process)
		this_process = status.st_ino;
	fds[MLXK_MP_FD_SOCKET] = ends[1];
	err = mlxk_mp_ask(request, fds);
	close(ends[1]);
	if (err) {
		close(ends[0]);
		return err;
	}
	*verbs_fd = fds[0];
	return ends[0];
}

/* Attaches to the adapter's first port from `*port_id` on, and moves that past it. */
static int attach(struct mlxk_adapter *adapter, uint16_t *port_id)
{
	struct mlxk_mp_request request = { MLXK_MP_ATTACH, *port_id, .adapter = adapter->name };
	struct rte_eth_dev *eth;
	int verbs_fd = -1, socket = ask_to_attach(&request, &verbs_fd), err;
	struct attachment *attachment = &attachments[request.port_id];

	if (socket == -ENODEV)
		return NOT_OURS;
	if (socket == -ECONNABORTED)
		return MLXK_FAIL(socket, adapter->device->name,
				 "the primary process does not answer");
	if (socket < 0)
		return MLXK_FAIL(socket, adapter->device->name, "cannot attach to its port (%s)",
				 strerror(-socket));
	attachment->socket = socket;
	eth = rte_eth_dev_attach_secondary(request.name);
	err = eth ? map_doorbell(mlxk_port_of(eth), verbs_fd, attachment) : -ENODEV;
	close(verbs_fd);
	if (!err)
		err = mlxk_watch_fd(&attachment->watch, socket, on_socket, attachment);
	if (err) {
		release(attachment);
		return err;
	}
	*port_id = request.port_id + 1;
	attachment->adapter = adapter;
	eth->device = adapter->device;
	eth->dev_ops = &mlxk_secondary_ops;
	mlxk_guards_install(eth);
	/* Not rte_eth_dev_probing_finish(), which would lead the bursts past the guards. */
	rte_eth_dev_callback_process(eth, RTE_ETH_EVENT_NEW, NULL);
	eth->state = RTE_ETH_DEV_ATTACHED;
	return 0;
}

int mlxk_secondary_probe(struct mlxk_adapter *adapter)
{
	const struct rte_memzone *zone = rte_memzone_lookup(MLXK_MP_ZONE);
	const char *build = zone ? zone->addr : "";
	uint16_t port_id = 0;
	int err;

	if (!*build)
		return NOT_OURS;
	if (strcmp(build, MLXK_MP_BUILD) != 0)
		return MLXK_FAIL(
			-EPROTO, adapter->device->name,
			"the primary process runs %s; load the same here, not " MLXK_MP_BUILD,
			build);
	close_withdrawn(NULL); /* The new port may have the id of one of those. */
	err = mlxk_mr_report_freed_pools();
	while (!err)
		err = attach(adapter, &port_id);
	/* The ports that are attached stay so. A failure for a later one has been logged. */
	return port_id ? 0 : err;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A port in a secondary process: attaching to it, and letting go when either process closes it.
 * All that changes an attachment holds the bus lock.
 */

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rte_memzone.h>

#include "drivers/bus/memory.h"
#include "drivers/bus/mp.h"
#include "drivers/bus/removal.h"
#include "drivers/net/clock.h"
#include "drivers/net/mp/mp.h"

#define NOT_OURS 1

static struct attachment {
	struct mlxk_adapter *adapter; /* NULL if the port is not attached. */
	void *doorbell_page;
	int file; /* Closing it drops the lock. */
	int closing;
	struct rte_intr_handle *watch;
} attachments[RTE_MAX_ETHPORTS];

static size_t page_bytes(void)
{
	return sysconf(_SC_PAGESIZE);
}

static void close_withdrawn(void *unused __rte_unused)
{
	mlxk_bus_lock();
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
		int held;

		if (!attachments[id].adapter ||
		    __atomic_load_n(&mlxk_mp_shared[id]->state, __ATOMIC_ACQUIRE) == MLXK_MP_OPEN)
			continue;
		/* The primary waits for the lock to go, which must follow RTE_ETH_EVENT_DESTROY. */
		held = attachments[id].file;
		attachments[id].file = -1;
		rte_eth_dev_close(id);
		close(held);
	}
	mlxk_bus_unlock();
}

static void on_closing(void *argument)
{
	const struct attachment *attachment = argument;

	rte_intr_callback_unregister_pending(attachment->watch, on_closing, argument, NULL);
	rte_eal_alarm_set(MLXK_AT_ONCE_US, close_withdrawn, NULL);
}

/* Passes over what does not exist, so it also undoes an attach that failed. */
static void release(struct attachment *attachment)
{
	if (attachment->watch)
		rte_intr_callback_unregister_sync(attachment->watch, on_closing, attachment);
	rte_intr_instance_free(attachment->watch);
	/* The mapping would keep the primary's queues and rules alive after its exit. */
	if (attachment->doorbell_page)
		munmap(attachment->doorbell_page, page_bytes());
	mlxk_send_registers[attachment - attachments] = NULL;
	mlxk_clock_unmap(attachment - attachments);
	close(attachment->closing);
	if (attachment->file >= 0)
		close(attachment->file);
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

static unsigned int count_ports(const struct mlxk_adapter *adapter)
{
	unsigned int count = 0;

	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++)
		count += attachments[id].adapter == adapter;
	return count;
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
		if (!count_ports(adapter))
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

static int map_shared(uint16_t port_id, int file)
{
	struct mlxk_mp_shared *before = mlxk_mp_shared[port_id], *shared;

	shared = mmap(before, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | (before ? MAP_FIXED : 0), file, 0);
	if (shared == MAP_FAILED)
		return -errno;
	mlxk_mp_shared[port_id] = shared;
	if (fcntl(file, F_SETLK, &(struct flock){ .l_type = F_WRLCK }))
		return -errno;
	__atomic_store_n(&shared->locked, true, __ATOMIC_RELEASE);
	return 0;
}

/* Attaches to the adapter's first port from `*port_id` to before `end`, and moves that past it. */
static int attach(struct mlxk_adapter *adapter, const struct eth_dev_ops *ops, uint16_t *port_id,
		  uint16_t end)
{
	struct mlxk_mp_request request = { MLXK_MP_ATTACH, *port_id, end,
					   .adapter = adapter->name };
	int fds[MLXK_MP_FDS] = { -1, -1, -1 }, err = mlxk_mp_ask(&request, fds);
	struct attachment *attachment = &attachments[request.port_id];
	struct rte_eth_dev *eth = NULL;

	if (err == -ENODEV) {
		*port_id = end;
		return 0;
	}
	if (err == -ECONNABORTED)
		return MLXK_FAIL(err, adapter->device->name, "the primary process does not answer");
	if (err)
		return MLXK_FAIL(err, adapter->device->name,
				 "the primary process cannot share its port (%s)", strerror(-err));
	attachment->file = fds[MLXK_MP_FD_SHARED];
	attachment->closing = fds[MLXK_MP_FD_CLOSING];
	err = map_shared(request.port_id, attachment->file);
	if (!err)
		eth = rte_eth_dev_attach_secondary(request.name);
	if (!err)
		err = eth ? map_doorbell(mlxk_port_of(eth), fds[MLXK_MP_FD_VERBS], attachment) :
			    -ENODEV;
	if (!err)
		err = mlxk_clock_map(mlxk_port_of(eth), fds[MLXK_MP_FD_VERBS]);
	close(fds[MLXK_MP_FD_VERBS]);
	if (!err)
		err = mlxk_watch_fd(&attachment->watch, attachment->closing, on_closing,
				    attachment);
	if (err) {
		release(attachment);
		return err;
	}
	*port_id = request.port_id + 1;
	attachment->adapter = adapter;
	eth->device = adapter->device;
	eth->dev_ops = ops;
	mlxk_guards_install(eth);
	/* Not rte_eth_dev_probing_finish(), which would lead the bursts past the guards. */
	rte_eth_dev_callback_process(eth, RTE_ETH_EVENT_NEW, NULL);
	eth->state = RTE_ETH_DEV_ATTACHED;
	return 0;
}

int mlxk_secondary_probe(struct mlxk_adapter *adapter, const struct eth_dev_ops *ops)
{
	const struct rte_memzone *zone = rte_memzone_lookup(MLXK_MP_ZONE);
	const char *build = zone ? zone->addr : "";
	unsigned int before;
	int err;

	if (!*build)
		return NOT_OURS;
	if (strcmp(build, MLXK_MP_BUILD) != 0)
		return MLXK_FAIL(
			-EPROTO, adapter->device->name,
			"the primary process runs %s; load the same here, not " MLXK_MP_BUILD,
			build);
	close_withdrawn(NULL); /* The new port may have the id of one of those. */
	before = count_ports(adapter);
	err = mlxk_mr_report_freed_pools();
	/* A later probe passes over the ports that are attached. */
	for (uint16_t id = 0, end = 0; !err && id < RTE_MAX_ETHPORTS;) {
		while (end < RTE_MAX_ETHPORTS && !attachments[end].adapter)
			end++;
		if (id < end)
			err = attach(adapter, ops, &id, end);
		else
			id = ++end;
	}
	/* The ports that are attached stay so. A failure for a later one has been logged. */
	if (count_ports(adapter) > before)
		return 0;
	return err ?: before ? -EEXIST : NOT_OURS;
}

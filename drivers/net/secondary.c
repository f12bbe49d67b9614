/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A port in a secondary process: attaching to it, following its state, and the calls it may make.
 * All that changes an attachment holds the PCI driver's lock.
 */

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <ethdev_pci.h>
#include <rte_alarm.h>
#include <rte_memzone.h>

#include "common/memory/dpdk.h"
#include "common/pci/removal.h"
#include "drivers/net/lanes.h"
#include "drivers/net/link.h"
#include "drivers/net/rx/queue.h"
#include "drivers/net/share.h"
#include "drivers/net/steering/steering.h"
#include "drivers/net/tx/queue.h"

#define NOT_OURS 1

static struct attachment {
	struct mlxk_pci_function *function; /* NULL if the port is not attached. */
	void *doorbell_page;
} attachments[RTE_MAX_ETHPORTS];

static struct mlxk_share_zone *zone;

static size_t page_bytes(void)
{
	return sysconf(_SC_PAGESIZE);
}

/* ethdev goes by the number in the port's data. Once wiped, that is 0: another port's. */
static void replace_wiped_data(struct rte_eth_dev *eth, uint16_t id)
{
	static struct rte_eth_dev_data blank[RTE_MAX_ETHPORTS];
	static const struct eth_dev_ops none;

	if (eth->data->dev_private)
		return;
	blank[id].port_id = id;
	eth->data = &blank[id];
	eth->dev_ops = &none;
}

/* It reads nothing of the port, which a primary that did not wait for us has freed. */
static int detach(struct rte_eth_dev *eth)
{
	uint16_t id = eth - rte_eth_devices;
	struct attachment *attachment = &attachments[id];

	mlxk_pci_lock();
	if (attachment->function) {
		mlxk_lanes_close(id);
		/* The mapping would keep the primary's queues and rules alive after its exit. */
		munmap(attachment->doorbell_page, page_bytes());
		mlxk_send_registers[id] = NULL;
		mlxk_pci_class_closed(attachment->function, MLXK_CLASS_ETH);
		*attachment = (struct attachment){ 0 };
		__atomic_sub_fetch(&zone->attached[id], 1, __ATOMIC_RELEASE);
	}
	replace_wiped_data(eth, id);
	mlxk_pci_unlock();
	return 0;
}

static void follow(struct rte_eth_dev *eth)
{
	if (__atomic_load_n(&mlxk_port_of(eth)->running, __ATOMIC_SEQ_CST))
		mlxk_lanes_open(eth);
	else
		mlxk_lanes_close(eth - rte_eth_devices);
}

struct pending_notice {
	struct mlxk_share_notice notice;
	char peer[];
};

static void obey(void *argument)
{
	struct pending_notice *pending = argument;
	uint16_t id = pending->notice.port_id;

	mlxk_pci_lock();
	if (attachments[id].function && pending->notice.closing)
		rte_eth_dev_close(id);
	else if (attachments[id].function)
		follow(&rte_eth_devices[id]);
	mlxk_pci_unlock();
	rte_mp_reply(&(struct rte_mp_msg){ .name = MLXK_SHARE_NOTICE }, pending->peer);
	free(pending);
}

/* A burst that we wait for may itself wait for this thread, so the interrupt thread obeys. */
static int on_notice(const struct rte_mp_msg *message, const void *peer)
{
	size_t peer_bytes = strlen(peer) + 1;
	struct pending_notice *pending = malloc(sizeof(*pending) + peer_bytes);
	int err;

	if (!pending)
		return -ENOMEM;
	memcpy(&pending->notice, message->param, sizeof(pending->notice));
	memcpy(pending->peer, peer, peer_bytes);
	err = rte_eal_alarm_set(MLXK_AT_ONCE_US, obey, pending);
	if (err)
		free(pending);
	return err;
}

/* The primary waits for every secondary, also for one that uses none of its ports. */
RTE_INIT(listen_for_notices)
{
	rte_mp_action_register(MLXK_SHARE_NOTICE, on_notice);
}

static int refuse(struct rte_eth_dev *eth)
{
	return MLXK_FAIL(-ENOTSUP, eth->data->name, "only the primary process can change the port");
}

static int refuse_stop(struct rte_eth_dev *eth)
{
	mlxk_lanes_install(eth); /* ethdev has already taken the bursts away. */
	return refuse(eth);
}

static int refuse_mtu(struct rte_eth_dev *eth, uint16_t mtu __rte_unused)
{
	return refuse(eth);
}

static int refuse_address(struct rte_eth_dev *eth, struct rte_ether_addr *address __rte_unused)
{
	return refuse(eth);
}

static int refuse_flows(struct rte_eth_dev *eth, const struct rte_flow_ops **ops __rte_unused)
{
	return -refuse(eth); /* rte_flow takes this one result as an errno. */
}

static int start_rx_queue(struct rte_eth_dev *eth, uint16_t index)
{
	const struct mlxk_rxq *rxq = eth->data->rx_queues[index];

	/* A change that waited for the queue's start takes the primary's handle. */
	return rxq->strips == rxq->wants_strip ? mlxk_rxq_start(eth, index) : refuse(eth);
}

static int was_removed(struct rte_eth_dev *eth)
{
	return mlxk_port_was_removed(mlxk_port_of(eth));
}

/*
 * ethdev answers -ENOTSUP for the rest. Configure and queue setup must be among those: before it
 * called them, ethdev would free the primary's queues.
 */
static const struct eth_dev_ops ops = {
	.dev_close = detach,
	.is_removed = was_removed,
	.rx_queue_start = start_rx_queue,
	.rx_queue_stop = mlxk_rxq_stop,
	.tx_queue_start = mlxk_txq_start,
	.tx_queue_stop = mlxk_txq_stop,
	.tx_done_cleanup = mlxk_lanes_tx_cleanup,
	MLXK_PORT_QUERY_OPS,
	MLXK_LINK_QUERY_OPS,
	MLXK_STATS_OPS,
	MLXK_RX_QUERY_OPS,
	MLXK_TX_QUERY_OPS,
	MLXK_STEERING_QUERY_OPS,
	.dev_start = refuse,
	.dev_stop = refuse_stop,
	.dev_set_link_up = refuse,
	.dev_set_link_down = refuse,
	.promiscuous_enable = refuse,
	.promiscuous_disable = refuse,
	.allmulticast_enable = refuse,
	.allmulticast_disable = refuse,
	.mtu_set = refuse_mtu,
	.mac_addr_set = refuse_address,
	.flow_ops_get = refuse_flows,
};

/* The kernel maps a doorbell page only for writing, and only in the descriptor that made it. */
static int map_doorbell(const struct mlxk_port *port, int fd, struct attachment *attachment)
{
	const struct mlxk_glue_uar *uar = &port->uar.page;
	void *page = mmap(NULL, page_bytes(), PROT_WRITE, MAP_SHARED, fd, uar->mmap_offset);

	if (page == MAP_FAILED)
		return MLXK_PORT_FAIL(-errno, port, "cannot map its doorbell page (%s)",
				      strerror(errno));
	attachment->doorbell_page = page;
	mlxk_send_registers[port->data->port_id] =
		RTE_PTR_ADD(page, (uintptr_t)uar->send_register % page_bytes());
	return 0;
}

static int attach(struct mlxk_pci_function *function, struct rte_eth_dev **attached)
{
	struct mlxk_share_request request = { MLXK_SHARE_ATTACH, .address = function->pci->addr };
	struct rte_eth_dev *eth;
	int fd = -1, err = mlxk_share_ask(&request, &fd);

	if (err == -ENODEV)
		return NOT_OURS;
	if (err)
		return MLXK_FAIL(err, function->pci->name, "the primary process does not answer");
	eth = rte_eth_dev_attach_secondary(request.name);
	err = eth ? map_doorbell(mlxk_port_of(eth), fd, &attachments[eth - rte_eth_devices]) :
		    -ENODEV;
	close(fd);
	if (err)
		__atomic_sub_fetch(&zone->attached[request.port_id], 1, __ATOMIC_RELEASE);
	*attached = eth;
	return err;
}

int mlxk_secondary_probe(struct mlxk_pci_function *function)
{
	const struct rte_memzone *found = rte_memzone_lookup(MLXK_SHARE_ZONE);
	struct rte_eth_dev *eth = NULL;
	int err;

	zone = found ? found->addr : NULL;
	if (!zone || !*zone->build)
		return NOT_OURS;
	if (strcmp(zone->build, MLXK_SHARE_BUILD) != 0)
		return MLXK_FAIL(
			-EPROTO, function->pci->name,
			"the primary process runs %s; load the same here, not " MLXK_SHARE_BUILD,
			zone->build);
	err = mlxk_mem_report_freed_pools();
	if (!err)
		err = attach(function, &eth);
	if (err)
		return err;
	attachments[eth - rte_eth_devices].function = function;
	eth->device = &function->pci->device;
	rte_eth_copy_pci_info(eth, function->pci);
	eth->dev_ops = &ops;
	mlxk_lanes_install(eth);
	follow(eth);
	/* Not rte_eth_dev_probing_finish(), which would lead the bursts past the lanes. */
	rte_eth_dev_callback_process(eth, RTE_ETH_EVENT_NEW, NULL);
	eth->state = RTE_ETH_DEV_ATTACHED;
	return 0;
}

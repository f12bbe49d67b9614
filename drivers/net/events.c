/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Waits for the kernel's events on EAL's interrupt thread.
 *
 * The program's callbacks run from alarms, on that same thread. A callback may close the port, and
 * a descriptor's handler could not be unregistered from inside itself.
 */

#include "drivers/net/control.h"

#include <stdlib.h>

#include <libmnl/libmnl.h>

#include <rte_alarm.h>
#include <rte_interrupts.h>

#include "drivers/bus/removal.h"
#include "drivers/net/kernel/link.h"
#include "drivers/net/stats.h"
#include "drivers/net/tx/txq.h"

/* With its preamble and gap. A slower link may become as fast as SLOWEST_MBPS at any time. */
#define SHORTEST_FRAME_BITS UINT64_C(672)
#define SLOWEST_MBPS 100000u
#define FASTEST_MBPS 800000u

struct mlxk_events {
	struct mnl_socket *socket;
	struct rte_intr_handle *watch;
};

static void on_link_event(void *eth)
{
	const struct mlxk_port *port = mlxk_port_of(eth);

	/* A bond's speed changes with its members, and the kernel announces only those. */
	if (mlxk_netlink_take_events(port->events->socket,
				     port->bond.count ? 0 : port->netdev.index)) {
		/* The interface may be leaving with its adapter. */
		mlxk_events_check_removal(eth);
		mlxk_link_update(eth, 0);
		mlxk_tx_follow_mtu(port);
	}
}

static void announce_removal(void *argument)
{
	struct rte_eth_dev *eth = argument;

	mlxk_events_check_removal(eth);
	if (eth->data->dev_conf.intr_conf.rmv)
		rte_eth_dev_callback_process(eth, RTE_ETH_EVENT_INTR_RMV, NULL);
}

int mlxk_events_check_removal(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);

	if (!mlxk_removal_check(port->adapter))
		return false;
	if (!__atomic_exchange_n(&port->removed, true, __ATOMIC_RELAXED))
		mlxk_link_update(eth, 0);
	return true;
}

/* The adapter counts missed frames in 32 bits: read them before line rate can wrap them. */
static void read_missed_in_time(void *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	struct rte_eth_link link;
	uint64_t wrap_us;

	if (__atomic_load_n(&port->running, __ATOMIC_ACQUIRE))
		mlxk_stats_read_missed(port);
	rte_eth_linkstatus_get(eth, &link);
	wrap_us = (SHORTEST_FRAME_BITS << 32) /
		  RTE_MIN(RTE_MAX(link.link_speed, SLOWEST_MBPS), FASTEST_MBPS);
	rte_eal_alarm_set(wrap_us * 3 / 4, read_missed_in_time, eth);
}

int mlxk_events_start(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	struct mlxk_events *events = calloc(1, sizeof(*events));
	int err = events ? mlxk_netlink_listen(&events->socket) : -ENOMEM;

	port->events = events;
	if (events && err && !mlxk_netlink_is_shortage(err)) {
		MLXK_PORT_LOG(WARNING, port,
			      "going on without link interrupts: netlink is refused (%s)",
			      strerror(-err));
		eth->data->dev_flags &= ~RTE_ETH_DEV_INTR_LSC;
		err = 0;
	}
	if (!err && events->socket)
		err = mlxk_watch_fd(&events->watch, mnl_socket_get_fd(events->socket),
				    on_link_event, eth);
	if (err)
		return MLXK_PORT_FAIL(err, port, "cannot wait for its events (%s)", strerror(-err));
	mlxk_removal_listen(port->adapter, announce_removal, eth);
	mlxk_link_update(eth, 0);
	read_missed_in_time(eth);
	return 0;
}

void mlxk_events_stop(struct rte_eth_dev *eth)
{
	struct mlxk_port *port = mlxk_port_of(eth);
	struct mlxk_events *events = port->events;

	if (!events)
		return;
	if (events->watch)
		rte_intr_callback_unregister_sync(events->watch, on_link_event, eth);
	/* First, since the removal's listener may still raise a link event. */
	mlxk_removal_ignore(port->adapter, eth);
	mlxk_link_cancel_event(eth);
	mlxk_thresholds_close(eth);
	rte_eal_alarm_cancel(read_missed_in_time, eth);
	port->events = NULL;
	rte_intr_instance_free(events->watch);
	if (events->socket)
		mnl_socket_close(events->socket);
	free(events);
}

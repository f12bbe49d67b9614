/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Applies injected events: stalls, link changes, fatal errors and removal.
 *
 * An event only changes the state that the run's processes share, so any of them can inject it. The
 * process that serves the port checks that state before each WQE and frame.
 */
#include "sim/device/card.h"
#include "sim/device/late_reset.h"
#include "sim/kernel/netdev.h"

static void end_stalls(struct sim_run_port *port)
{
	port->stalled = false;
	port->stalls_ended++;
}

void sim_inject_event(unsigned int index, enum sim_injected_event event)
{
	struct sim_run_port *port = &sim_run()->ports[index];

	if (event == SIM_INJECT_stall)
		port->stalled = true;
	else if (event == SIM_INJECT_unstall)
		end_stalls(port);
	else if (event == SIM_INJECT_fatal && sim_run()->model.late_reset)
		sim_fail_before_reset(index);
	else
		sim_netdev_apply_event(index, event);
	for (unsigned int i = 0; i < sim_adapter_count; i++)
		if (sim_adapters[i])
			sim_adapter_read_link(sim_adapters[i]);
}

/* A port that is stalled or down never reaches a count, so these events apply to all ports. */
static bool is_recovery(enum sim_injected_event event)
{
	return event == SIM_INJECT_unstall || event == SIM_INJECT_link_up ||
	       event == SIM_INJECT_restore;
}

void sim_inject_due_events(struct sim_adapter *adapter, struct sim_object *queue,
			   enum sim_fault_kind counted)
{
	unsigned int due = sim_injected_events_due(counted);

	for (enum sim_injected_event event = 0; due; event++, due >>= 1) {
		if (!(due & 1))
			continue;
		if (event == SIM_INJECT_stall && queue) {
			queue->stall = adapter->shared->stalls_ended + 1;
			continue;
		}
		for (unsigned int port = 0; port < sim_run()->port_count; port++)
			if (port == adapter->index || is_recovery(event))
				sim_inject_event(port, event);
	}
}

void sim_adapter_read_link(struct sim_adapter *adapter)
{
	adapter->link_up = sim_adapter_is_alive(adapter) && sim_port_link_is_up(adapter->index);
}

void sim_adapter_restart(struct sim_adapter *adapter, uint32_t generation)
{
	if (adapter->generation != generation)
		sim_events_end(adapter);
	adapter->generation = generation;
}

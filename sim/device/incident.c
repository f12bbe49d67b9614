/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What befalls a port as a whole, and stalls. An incident only changes the run's shared state, so
 * any process can cause it; the one that runs the port's queues looks before each WQE and frame.
 */
#include "sim/device/card.h"
#include "sim/device/late_reset.h"
#include "sim/kernel/netdev.h"

static void end_stalls(struct sim_run_port *port)
{
	port->stalled = false;
	port->stalls_ended++;
}

void sim_incident_cause(unsigned int index, enum sim_incident incident)
{
	struct sim_run_port *port = &sim_run()->ports[index];

	if (incident == SIM_INCIDENT_stall)
		port->stalled = true;
	else if (incident == SIM_INCIDENT_unstall)
		end_stalls(port);
	else if (incident == SIM_INCIDENT_fatal && sim_run()->model.late_reset)
		sim_fail_before_reset(index);
	else
		sim_netdev_undergo(index, incident);
	for (int i = 0; i < SIM_MAX_PORTS; i++)
		if (sim_adapters[i])
			sim_adapter_read_link(sim_adapters[i]);
}

/* What is down counts nothing, so these must reach it from wherever something is counted. */
static bool is_cure(enum sim_incident incident)
{
	return incident == SIM_INCIDENT_unstall || incident == SIM_INCIDENT_link_up ||
	       incident == SIM_INCIDENT_restore;
}

void sim_incidents_count(struct sim_adapter *adapter, struct mlxk_object *queue,
			 enum sim_fault_kind counted)
{
	unsigned int due = sim_incidents_due(counted);

	for (enum sim_incident incident = 0; due; incident++, due >>= 1) {
		if (!(due & 1))
			continue;
		if (incident == SIM_INCIDENT_stall && queue) {
			queue->stall = adapter->shared->stalls_ended + 1;
			continue;
		}
		for (unsigned int port = 0; port < sim_run()->port_count; port++)
			if (port == adapter->index || is_cure(incident))
				sim_incident_cause(port, incident);
	}
}

void sim_adapter_read_link(struct sim_adapter *adapter)
{
	adapter->link_up = sim_adapter_lives(adapter) && sim_port_link_is_up(adapter->index);
}

void mlxk_adapter_restart(struct sim_adapter *adapter, uint32_t life)
{
	if (adapter->life != life)
		sim_events_end(adapter);
	adapter->life = life;
}

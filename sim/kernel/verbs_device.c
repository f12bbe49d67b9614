/* SPDX-License-Identifier: BSD-3-Clause */
/* Names the verbs devices, and pairs their ports with interfaces. */
#include "sim/kernel/verbs_device.h"

#include <stdio.h>

#include "sim/kernel/interface.h"
#include "sim/kernel/switchdev.h"

/* A bond has one verbs device, under its first function. */
bool sim_verbs_device_exists(unsigned int port)
{
	const struct sim_run *run = sim_run();

	return port < run->port_count && sim_model_has_verbs(&run->model) &&
	       !run->ports[port].is_external && !(port && sim_is_bond_member(port));
}

void sim_verbs_device_name(unsigned int port, char name[SIM_VERBS_NAME_SIZE])
{
	snprintf(name, SIM_VERBS_NAME_SIZE, "%s_%s%u", sim_model_family(&sim_run()->model),
		 sim_is_bond_member(port) ? "bond_" : "", port);
}

unsigned int sim_verbs_port_count(unsigned int port)
{
	const struct sim_model *model = sim_port_model(port);

	if (sim_model_manages_switch(model))
		return sim_switchdev_verbs_ports(sim_run(), port);
	return model->dual_port_roce ? 2 : 1;
}

static unsigned int own_verbs_port(unsigned int port)
{
	return sim_model_manages_switch(sim_port_model(port)) ? sim_run()->ports[port].verbs_port :
								1;
}

int sim_verbs_port_interface(unsigned int port, unsigned int number)
{
	const struct sim_run *run = sim_run();

	if (number == own_verbs_port(port))
		return (int)port;
	for (unsigned int i = 0; i < run->port_count; i++)
		if (run->ports[i].function != SIM_PHYSICAL && sim_port_manager(i) == port &&
		    run->ports[i].verbs_port == number)
			return (int)SIM_REPRESENTOR_OF(i);
	return -1;
}

/* A bond's port follows the bond, though it names a member (Linux: mlx5_query_port_roce). */
bool sim_verbs_port_is_active(unsigned int port, unsigned int number)
{
	int interface = sim_verbs_port_interface(port, number);

	if (interface < 0)
		return !sim_model_manages_switch(sim_port_model(port)) && sim_port_link_is_up(port);
	return sim_interface_is_running(sim_is_bond_member(interface) ? SIM_BOND : interface);
}

unsigned int sim_verbs_port_following(unsigned int interface, unsigned int *port)
{
	*port = sim_interface_port(interface);
	if (sim_is_representor(interface)) {
		unsigned int number = sim_run()->ports[*port].verbs_port;

		*port = sim_port_manager(*port);
		return number;
	}
	return sim_is_bond_member(interface) ? 0 : own_verbs_port(*port);
}

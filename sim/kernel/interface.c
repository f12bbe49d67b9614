/* SPDX-License-Identifier: BSD-3-Clause */
/* Says which interfaces a run has, and which of them have a link. */
#include "sim/kernel/interface.h"

struct sim_netdev *sim_netdev(unsigned int interface)
{
	struct sim_run_port *port = &sim_run()->ports[sim_interface_port(interface)];

	if (interface == SIM_BOND)
		return &sim_run()->bond;
	return sim_is_representor(interface) ? &port->representor : &port->netdev;
}

bool sim_interface_exists(unsigned int interface)
{
	const struct sim_run *run = sim_run();
	const struct sim_run_port *port = &run->ports[sim_interface_port(interface)];

	if (!sim_model_has_interface(&run->model) ||
	    sim_interface_port(interface) >= run->port_count)
		return false;
	if (interface == SIM_BOND)
		return sim_is_bond_member(0);
	return sim_is_representor(interface) ? port->function != SIM_PHYSICAL : !port->is_external;
}

/* A representor belongs to the physical function, and a bond to no function. */
bool sim_interface_is_present(unsigned int interface)
{
	const struct sim_run_port *ports = sim_run()->ports;
	unsigned int port = sim_interface_port(interface);

	return sim_interface_exists(interface) &&
	       (interface == SIM_BOND ||
		!ports[sim_is_representor(interface) ? ports[port].parent : port].removed);
}

bool sim_interface_is_running(unsigned int interface)
{
	const struct sim_netdev *netdev = sim_netdev(interface);

	if (interface < SIM_MAX_PORTS)
		return sim_port_link_is_up(interface);
	return netdev->flags & IFF_UP && !netdev->unplugged &&
	       (interface != SIM_BOND || sim_port_link_is_up(0) || sim_port_link_is_up(1));
}

/* A physical function's interface is one in legacy mode too (Linux: core/en/devlink.c). */
bool sim_interface_is_switch_port(unsigned int interface)
{
	const struct sim_model *model = sim_port_model(sim_interface_port(interface));

	return sim_is_representor(interface) ||
	       (interface != SIM_BOND && !model->vf && !sim_model_is_mlx4(model));
}

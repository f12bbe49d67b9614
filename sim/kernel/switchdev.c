/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A manager's verbs device has a port for every vport that could exist: the PF's, the VFs', the
 * subfunctions', a BlueField's own and the uplink (Linux: core/eswitch.c, mlx5_esw_vports_init). In
 * a bond the second member's follow, without its uplink (hw/mlx5/ib_rep.c).
 */
#include "sim/kernel/switchdev.h"

#include <stdio.h>

#include "sim/device/hash.h"
#include "sim/layout/layout.h"

#define FIRST_SF_VPORT 0x8000
#define MOST_SPARE_BY_SEED 7

/*
 * Metadata is 4 bits of PF and an id of 12. Every uplink has 1, and the other ids are allocated
 * (Linux: core/eswitch_offloads.c, mlx5_esw_match_metadata_alloc).
 */
#define METADATA_SHIFT 16
#define ID_BITS 12
#define UPLINK_ID 1
#define FIRST_ID 2
#define ID_COUNT 4093 /* A prime, so that any step gives each port another id. */

static uint64_t noise(const struct sim_run *run, unsigned int purpose)
{
	return sim_mix(sim_mix(run->seed + 1) + purpose);
}

static unsigned int count(const struct sim_run *run, unsigned int parent, enum sim_function kind)
{
	unsigned int found = 0;

	for (unsigned int i = 0; i < run->port_count; i++)
		found += run->ports[i].parent == parent && run->ports[i].function == kind;
	return found;
}

unsigned int sim_switchdev_total_vfs(const struct sim_run *run, unsigned int port)
{
	return count(run, port, SIM_VF) + run->model.spare_vfs +
	       noise(run, SIM_VF) % (MOST_SPARE_BY_SEED + 1);
}

static unsigned int total_sfs(const struct sim_run *run, unsigned int port)
{
	return count(run, port, SIM_SF) + noise(run, SIM_SF) % (MOST_SPARE_BY_SEED + 1);
}

/* Without the uplink. */
static unsigned int total_vports(const struct sim_run *run, unsigned int port)
{
	return 1 + sim_switchdev_total_vfs(run, port) + total_sfs(run, port) +
	       count(run, port, SIM_HOST_PF);
}

unsigned int sim_switchdev_verbs_ports(const struct sim_run *run, unsigned int manager)
{
	return run->ports[manager].verbs_port +
	       (sim_model_is_bonded(&run->model, manager) ? total_vports(run, 1) : 0);
}

static void place(const struct sim_run *run, struct sim_run_port *port)
{
	unsigned int parent = port->parent;
	bool follows = parent && sim_model_is_bonded(&run->model, parent);
	bool is_embedded = count(run, parent, SIM_HOST_PF);

	port->verbs_port = 1 + (follows ? total_vports(run, 0) + 1 : 0);
	port->vport = SIM_VPORT_PF;
	if (port->function == SIM_PHYSICAL) {
		port->vport = is_embedded ? SIM_VPORT_ECPF : SIM_VPORT_PF;
		port->verbs_port = total_vports(run, follows ? 0 : parent) + 1;
	} else if (port->function == SIM_VF) {
		port->vport = SIM_VPORT_FIRST_VF + port->number;
		port->verbs_port += port->vport;
	} else if (port->function == SIM_SF) {
		port->vport = FIRST_SF_VPORT + port->number;
		port->verbs_port += 1 + sim_switchdev_total_vfs(run, parent) + port->number;
	}
	port->is_external =
		is_embedded && (port->function == SIM_VF || port->function == SIM_HOST_PF);
}

void sim_switchdev_plan(struct sim_run *run)
{
	uint64_t first = noise(run, SIM_PHYSICAL) % ID_COUNT;
	uint64_t step = 1 + noise(run, SIM_HOST_PF) % (ID_COUNT - 1);

	for (unsigned int i = 0; i < run->port_count; i++) {
		struct sim_run_port *port = &run->ports[i];
		uint32_t id = FIRST_ID + (first + i * step) % ID_COUNT;

		place(run, port);
		if (run->model.port_metadata)
			port->metadata = (port->parent << ID_BITS | id) << METADATA_SHIFT;
	}
}

uint32_t sim_switchdev_uplink_metadata(void)
{
	const struct sim_model *model = &sim_run()->model;

	return sim_model_manages_switch(model) && model->port_metadata ?
		       UPLINK_ID << METADATA_SHIFT :
		       0;
}

/* Linux: net/devlink/port.c, __devlink_port_phys_port_name_get */
void sim_switchdev_port_name(unsigned int port, char name[IF_NAMESIZE])
{
	const struct sim_run_port *of = &sim_run()->ports[port];
	const char *controller = of->is_external ? "c1" : "";
	uint8_t parent = of->parent, number = of->number;

	if (of->function == SIM_PHYSICAL)
		snprintf(name, IF_NAMESIZE, "p%u", parent);
	else if (of->function == SIM_HOST_PF)
		snprintf(name, IF_NAMESIZE, "%spf%u", controller, parent);
	else
		snprintf(name, IF_NAMESIZE, "%spf%u%cf%u", controller, parent,
			 of->function == SIM_VF ? 'v' : 's', number);
}

/*
 * Each representor has a rule on its vport's metadata or, without that, on the vport itself (Linux:
 * core/eswitch_offloads.c, mlx5_eswitch_create_vport_rx_rule). The manager's own vport has none.
 */
void sim_switchdev_receive(unsigned int from, uint16_t vport, uint32_t reg_c_0, uint32_t length)
{
	const struct sim_run *run = sim_run();
	const bool by_metadata = sim_switchdev_uplink_metadata();
	const bool from_function = run->ports[from].function != SIM_PHYSICAL;

	reg_c_0 &= SIM_METADATA_MASK;
	if (by_metadata ? reg_c_0 == sim_switchdev_uplink_metadata() : vport == SIM_VPORT_UPLINK) {
		sim_port_count_slow_path(run->ports[from].parent, length);
		return;
	}
	for (unsigned int i = 0; i < run->port_count; i++)
		if (run->ports[i].function != SIM_PHYSICAL &&
		    sim_port_manager(i) == sim_port_manager(from) &&
		    (by_metadata ? reg_c_0 == run->ports[i].metadata : from_function && i == from))
			sim_port_count_slow_path(i, length);
}

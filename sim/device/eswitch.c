/* SPDX-License-Identifier: BSD-3-Clause */
/* Leads a frame through the FDB, and on to the vports that the FDB chooses. */
#include "sim/device/eswitch.h"

#include "sim/device/port.h"
#include "sim/kernel/switchdev.h"

/*
 * A capture waits until the rings are nearly empty. It could otherwise fill the ring to a program
 * whose answers wait for room in that ring.
 */
#define CAPTURE_ROOM (SIM_RING_BYTES - SIM_RING_BYTES / 8)

static void init_vport(struct sim_vport *vport, struct sim_adapter *manager,
		       struct sim_adapter *function)
{
	vport->object = (struct sim_object){ .adapter = manager, .type = SIM_TYPE_vport };
	vport->function = function;
	if (function) {
		vport->source = (struct sim_source){ function->shared->vport, function->index };
		vport->owner = function->shared->parent;
		vport->metadata = function->shared->metadata;
	} else {
		vport->source = (struct sim_source){ SIM_VPORT_UPLINK, 0 };
		vport->owner = manager->index;
		vport->metadata = sim_switchdev_uplink_metadata();
	}
}

/* It stands for Linux's rule (core/eswitch_offloads.c, esw_add_fdb_miss_rule). */
static void init_miss(struct sim_eswitch *eswitch)
{
	static const uint8_t nothing[SIM_MATCH_BYTES];

	sim_object_hold(&eswitch->miss.rule, &eswitch->own.object);
	eswitch->miss.action =
		(struct sim_action){ .owner = &eswitch->miss.rule, .fate = MLXK_FLOW_FORWARD };
	sim_group_init(&eswitch->miss.group, nothing);
	sim_action_add(&eswitch->miss.action, &eswitch->miss.group, nothing);
	TAILQ_INIT(&eswitch->miss.table.groups);
	TAILQ_INSERT_TAIL(&eswitch->miss.table.groups, &eswitch->miss.group, link);
}

void sim_eswitch_create(struct sim_adapter *manager)
{
	struct sim_eswitch *eswitch = sim_zalloc(sizeof(*eswitch));
	struct sim_adapter *adapter;

	eswitch->manager = manager;
	init_vport(&eswitch->uplink, manager, NULL);
	init_vport(&eswitch->own, manager, manager);
	init_miss(eswitch);
	for (unsigned int port = 0; port < sim_run()->port_count; port++) {
		if (sim_port_manager(port) != manager->index || sim_adapter_open(port, &adapter))
			continue;
		if (adapter->shared->function != SIM_PHYSICAL) {
			init_vport(&eswitch->vports[eswitch->vport_count++], manager, adapter);
			continue;
		}
		adapter->eswitch = eswitch;
		eswitch->members[eswitch->member_count++] = adapter;
	}
}

int sim_eswitch_attach(struct sim_eswitch *eswitch)
{
	struct sim_adapter *second = eswitch->members[1];
	int err = second ? sim_wire_open(second->index, &second->wire) : 0;

	return err ? err : sim_vports_open(eswitch);
}

void sim_eswitch_detach(struct sim_eswitch *eswitch)
{
	struct sim_adapter *second = eswitch->members[1];

	sim_vports_close(eswitch);
	if (second && second->wire) {
		sim_wire_close(second->wire);
		second->wire = NULL;
	}
}

unsigned int sim_eswitch_poll(struct sim_adapter *member)
{
	if (member == member->eswitch->manager)
		return sim_vports_take(member->eswitch);
	/* A second member has no context, whose opening would bring it back after a reset. */
	sim_adapter_restart(member, member->shared->generation);
	return 0;
}

static bool has_fdb(const struct sim_eswitch *eswitch)
{
	return sim_model_manages_switch(&eswitch->manager->model);
}

struct sim_vport *sim_vport_find(const struct sim_adapter *manager, unsigned int owner,
				 unsigned int number)
{
	struct sim_eswitch *eswitch = manager->eswitch;

	if (!eswitch || !has_fdb(eswitch))
		return NULL;
	if (owner == manager->index && number == SIM_VPORT_UPLINK)
		return &eswitch->uplink;
	if (owner == manager->index && number == eswitch->own.source.vport)
		return &eswitch->own;
	for (unsigned int i = 0; i < eswitch->vport_count; i++)
		if (eswitch->vports[i].owner == owner && eswitch->vports[i].source.vport == number)
			return &eswitch->vports[i];
	return NULL;
}

struct sim_object *sim_adapter_vport(struct sim_adapter *manager, unsigned int owner,
				     unsigned int number)
{
	return (struct sim_object *)sim_vport_find(manager, owner, number);
}

static bool has_room(struct sim_eswitch *eswitch, size_t bytes)
{
	for (unsigned int i = 0; i < eswitch->member_count; i++)
		if (!sim_port_has_room(eswitch->members[i]))
			return false;
	return sim_vports_have_room(eswitch, bytes);
}

bool sim_eswitch_can_send(struct sim_eswitch *eswitch)
{
	return has_room(eswitch, SIM_WQE_OUTPUT_MAX);
}

/* A frame that came too early would pass the FDB before its rule, so none comes early. */
bool sim_eswitch_takes_captures(struct sim_eswitch *eswitch)
{
	const struct sim_adapter *second = eswitch->members[1];

	return (eswitch->manager->link_up || (second && second->link_up)) &&
	       !eswitch->manager->shared->capture_held && sim_port_is_settled(eswitch->manager) &&
	       has_room(eswitch, CAPTURE_ROOM);
}

/*
 * A frame from the wire does not return there. That takes fdb_uplink_hairpin, which is not offered
 * (Linux: core/esw/bridge.c).
 */
static void send_to_uplink(struct sim_eswitch *eswitch, const struct sim_packet *packet)
{
	if (packet->source == &eswitch->uplink.source)
		eswitch->manager->counters.fdb_dropped++;
	else
		sim_port_transmit(sim_bond_choose(eswitch, packet), packet);
}

/* The manager comes first, since only its queues can make a frame wait. */
static bool deliver(struct sim_eswitch *eswitch, const struct sim_verdict *verdict,
		    unsigned int port, bool may_wait)
{
	for (unsigned int i = 0; i < verdict->tir_count; i++) {
		if (verdict->tirs[i].tir != &eswitch->own.object)
			continue;
		if (!sim_port_take_switched(eswitch->manager, verdict->tirs[i].packet, port,
					    may_wait))
			return false;
		may_wait = false;
	}
	for (unsigned int i = 0; i < verdict->tir_count; i++) {
		struct sim_vport *to = (struct sim_vport *)verdict->tirs[i].tir;

		if (to == &eswitch->uplink)
			send_to_uplink(eswitch, verdict->tirs[i].packet);
		else if (to != &eswitch->own)
			sim_vport_deliver(to, verdict->tirs[i].packet);
	}
	/*
	 * A firmware table's own miss leads to the wire: legacy mode has no other way there (Linux:
	 * core/esw/legacy.c), and switchdev mode adds a rule to prevent it.
	 */
	if (verdict->unclaimed)
		send_to_uplink(eswitch, verdict->unclaimed);
	else if (!verdict->tir_count)
		eswitch->manager->counters.fdb_dropped++;
	return true;
}

bool sim_eswitch_forward(struct sim_eswitch *eswitch, const struct sim_vport *from,
			 unsigned int port, struct sim_packet *packet, bool may_wait)
{
	struct sim_adapter *manager = eswitch->manager;
	uint32_t *reg_c_0 = &packet->registers[SIM_REG_C];
	struct sim_verdict verdict;
	bool taken;

	packet->source = &from->source;
	packet->registers[SIM_REG_A] = 0;
	if ((!has_fdb(eswitch) || eswitch->is_legacy) && from == &eswitch->own) {
		send_to_uplink(eswitch, packet);
		return true;
	}
	if (from->metadata)
		*reg_c_0 = (*reg_c_0 & ~SIM_METADATA_MASK) | from->metadata;
	if (!manager->root[MLXK_FLOW_TABLE_FDB])
		return sim_port_take_switched(manager, packet, port, may_wait);
	sim_steer(manager, MLXK_FLOW_TABLE_FDB, packet, &verdict);
	taken = deliver(eswitch, &verdict, port, may_wait);
	if (taken)
		sim_verdict_count(&verdict, SIM_FRAME_MIN);
	sim_verdict_release(&verdict);
	return taken;
}

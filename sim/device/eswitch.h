/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What stands between a physical function and its wire in switchdev mode, or in a bond. Other ports
 * have none. It runs in the process that serves that function, its manager.
 *
 * A frame comes from an uplink, from the manager's SQs or from another function. It passes the FDB,
 * and goes on to the manager's NIC Rx tables, to an uplink or to a function. A bond in legacy mode
 * has no FDB, and only joins the manager with both uplinks.
 *
 * eswitch.c leads frames through the FDB, vport.c from and to the other functions, and bond.c to
 * one of two uplinks. eswitch_query.c answers the commands.
 */
#ifndef SIM_DEVICE_ESWITCH_H
#define SIM_DEVICE_ESWITCH_H

#include "sim/device/steering.h"
#include "sim/wire/ring.h"

struct sim_vport {
	struct sim_object object; /* It has no name, and is here only for rules to hold. */
	struct sim_source source;
	unsigned int owner; /* The vhca_id of the function whose e-switch it is on. */
	uint32_t metadata;
	struct sim_adapter *function; /* NULL for the uplink. */
	struct sim_ring *rings[SIM_RING_SIDES]; /* Each is NULL until it is needed. */
};

struct sim_eswitch {
	struct sim_adapter *manager;
	struct sim_adapter *members[SIM_BOND_MEMBERS]; /* Each has one uplink's wire. */
	unsigned int member_count;
	struct sim_vport uplink;
	struct sim_vport own; /* The manager's. */
	/* What follows the FDB's root: one entry, which leads every frame to the manager. */
	struct {
		struct sim_table table;
		struct sim_group group;
		struct sim_action action;
		struct sim_object rule;
	} miss;
	bool is_legacy; /* A guest's Linux has not made its FDB. */
	unsigned int vport_count;
	struct sim_vport vports[SIM_MAX_PORTS]; /* Of the other functions. */
};

/* Gives a manager, and a bond's second member, their e-switch. It is never freed. */
void sim_eswitch_create(struct sim_adapter *manager);

/* These follow the opening of the manager's wire, and precede its closing. */
int sim_eswitch_attach(struct sim_eswitch *eswitch);
void sim_eswitch_detach(struct sim_eswitch *eswitch);

/* Follows each turn of a member's wire. Returns how many frames the other functions have sent. */
unsigned int sim_eswitch_poll(struct sim_adapter *member);

/* NULL unless the adapter manages an FDB with that vport. */
struct sim_vport *sim_vport_find(const struct sim_adapter *manager, unsigned int owner,
				 unsigned int number);

/* Whether every way out has room for what one WQE can send. */
bool sim_eswitch_can_send(struct sim_eswitch *eswitch);
/* Whether a capture's next frame may come in. */
bool sim_eswitch_takes_captures(struct sim_eswitch *eswitch);

/*
 * Switches a parsed frame. `port` is the member or function by which it came. Returns false if it
 * must be retried, which only `may_wait` allows.
 */
bool sim_eswitch_forward(struct sim_eswitch *eswitch, const struct sim_vport *from,
			 unsigned int port, struct sim_packet *packet, bool may_wait);

/* vport.c. Taking returns how many frames have come from the other functions. */
int sim_vports_open(struct sim_eswitch *eswitch);
void sim_vports_close(struct sim_eswitch *eswitch);
bool sim_vports_have_room(const struct sim_eswitch *eswitch, size_t bytes);
unsigned int sim_vports_take(struct sim_eswitch *eswitch);
void sim_vport_deliver(struct sim_vport *vport, const struct sim_packet *packet);

/* bond.c. The member by which a frame leaves; the only one, where there is no bond. */
struct sim_adapter *sim_bond_choose(const struct sim_eswitch *eswitch,
				    const struct sim_packet *packet);
int sim_bond_check_tis(struct sim_command *command, const uint8_t *tisc);
int sim_bond_query(struct sim_command *command);

/* eswitch_query.c. These two refuse the command when they return NULL. */
struct sim_object *sim_vport_get_destination(struct sim_command *command, const uint8_t *element);
/* The function that a query's other_vport and vport_number name; without them, its own. */
struct sim_adapter *sim_function_get(struct sim_command *command);
void sim_eswitch_fill_caps(const struct sim_adapter *adapter, unsigned int number, uint8_t *page);

#endif

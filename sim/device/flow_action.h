/* SPDX-License-Identifier: BSD-3-Clause */
/* The edits of root rules and firmware entries, and the objects that they name. */
#ifndef SIM_DEVICE_FLOW_ACTION_H
#define SIM_DEVICE_FLOW_ACTION_H

#include "sim/device/caps.h"
#include "sim/device/command.h"
#include "sim/device/edit.h"

#define SIM_FLOW_POPS (SIM_FLOW_CONTEXT_ACTION_VLAN_POP | SIM_FLOW_CONTEXT_ACTION_VLAN_POP_2)
#define SIM_FLOW_PUSHES (SIM_FLOW_CONTEXT_ACTION_VLAN_PUSH | SIM_FLOW_CONTEXT_ACTION_VLAN_PUSH_2)
#define SIM_FLOW_EDITS                                                             \
	(SIM_FLOW_CONTEXT_ACTION_PACKET_REFORMAT | SIM_FLOW_CONTEXT_ACTION_DECAP | \
	 SIM_FLOW_CONTEXT_ACTION_MOD_HDR | SIM_FLOW_POPS | SIM_FLOW_PUSHES)

struct sim_packet_reformat {
	struct sim_object object;
	unsigned int type;
	uint32_t size;
	uint8_t data[SIM_MAX_ENCAP_BYTES];
};

/* Refuses edits that do not go with that type of table, that fate, or each other. */
int sim_edits_check(struct sim_command *command, const struct sim_edits *edits,
		    unsigned int table_type, unsigned int fate);
void sim_edits_hold(struct sim_object *holder, const struct sim_edits *edits);

/* A card first removes headers, then counts, and then rewrites and adds. False drops the frame. */
bool sim_edits_remove(struct sim_copy *copy, const struct sim_edits *edits);
bool sim_edits_add(struct sim_copy *copy, const struct sim_edits *edits);

#endif

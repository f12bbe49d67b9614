/* SPDX-License-Identifier: BSD-3-Clause */
/* What the files that make root rules share. */
#ifndef SIM_KERNEL_FLOW_H
#define SIM_KERNEL_FLOW_H

#include "sim/device/caps.h"
#include "sim/kernel/uverbs.h"
#include "sim/layout/layout.h"

/* Adds the rule and its handle, which keeps `parent` from being destroyed. */
int sim_flow_add(const struct sim_call *call, const struct sim_root_rule *rule,
		 struct sim_handle *parent, uint32_t *number);

/* Makes the rule lead to a queue pair, which must be of raw packets and able to receive. */
int sim_flow_lead_to_qp(const struct sim_call *call, const struct sim_handle *qp,
			struct sim_root_rule *rule);

/* flow_action.c: collects the actions that CREATE_FLOW names. */
int sim_flow_read_edits(const struct sim_call *call, struct sim_edits *edits);

/* Firmware's number for a mlx5_ib_uapi_flow_table_type, or -errno. */
int sim_flow_table_type(const struct sim_call *call, uint64_t table);

/* flow_vport.c. `number` is a verbs port of an e-switch's manager. */
struct sim_vport_info {
	uint16_t number;
	uint16_t vhca_id;
	uint16_t owner_vhca_id;
	uint32_t metadata;
	struct sim_object *object;
};

/* Returns -EOPNOTSUPP for a port that is not in use; the other two refuse the call then. */
int sim_vport_of(const struct sim_context *context, unsigned int number,
		 struct sim_vport_info *info);
int sim_flow_match_vport(const struct sim_call *call, unsigned int number,
			 struct sim_root_rule *rule);
int sim_flow_send_to_vport(const struct sim_call *call, unsigned int number,
			   const struct sim_object *sq, struct sim_object **handle);

#endif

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

#endif

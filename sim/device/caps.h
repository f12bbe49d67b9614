/* SPDX-License-Identifier: BSD-3-Clause */
/* The limits that all models share. caps.c reports them, and the handlers enforce them. */
#ifndef SIM_DEVICE_CAPS_H
#define SIM_DEVICE_CAPS_H

#include "sim/device/model.h"
#include "sim/layout/layout.h"

/*
 * A frame may be this much longer than the MTU: an Ethernet header with one VLAN tag (Linux:
 * core/en_main.c, mlx5e_set_mtu).
 */
#define SIM_MTU_OVERHEAD 18
#define SIM_FCS_BYTES 4
/* No card sends or receives a longer frame, whatever its MTU. */
#define SIM_LONGEST_FRAME 16383

#define SIM_MAX_INDIRECTION 4
#define SIM_LOG_MAX_KLM_LIST 16
#define SIM_LOG_MIN_STRIDE 6
#define SIM_MAX_COMPRESSED_RUN 256
#define SIM_LRO_MIN_MSS 64
/* The largest size that a TIR can name, and the most that comes before a TCP header. */
#define SIM_LONGEST_LRO (255 * 256 + 62)
#define SIM_RATE_TABLE_SIZE 128
#define SIM_MAX_TABLE_LEVEL 255
#define SIM_LOG_MAX_DESTINATIONS 5
#define SIM_LOG_MAX_ENTRY_COUNTERS 1
#define SIM_LOG_MAX_COUNTER_BULK 14
#define SIM_MAX_REWRITES 16
#define SIM_MAX_ENCAP_BYTES 128

static inline int sim_has_flow_tables(const struct sim_model *model)
{
	return model->flow_tables && (!model->vf || model->trusted);
}

static inline bool sim_has_table_type(const struct sim_model *model, unsigned int type)
{
	return type <= MLXK_FLOW_TABLE_NIC_TX ||
	       (type == MLXK_FLOW_TABLE_FDB && sim_model_manages_switch(model));
}

static inline bool sim_has_sw_steering(const struct sim_model *model)
{
	return model->sw_steering && model->flow_edits && sim_has_flow_tables(model);
}

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the model knows of the hardware beyond common/prm/. The layout test holds each row to
 * Linux's headers, and each constant SIM_X to their MLX5_X.
 */
#ifndef SIM_LAYOUT_LAYOUT_H
#define SIM_LAYOUT_LAYOUT_H

#include "common/prm/command.h"

enum {
#define MLXK_STRUCT(type, bits) MLXK_BITS_##type = (bits),
#define MLXK_HEADER(type, bits, like) MLXK_STRUCT(type, bits)
#define MLXK_FIELD(type, field, offset, width) \
	MLXK_OFFSET_##type##_##field = (offset), MLXK_WIDTH_##type##_##field = (width),
#define MLXK_NESTED(type, field, offset, inner) MLXK_OFFSET_##type##_##field = (offset),
#define MLXK_LIST(type, field, offset, element) MLXK_OFFSET_##type##_##field = (offset),
#define MLXK_COMMAND(name, opcode, layout) MLXK_CMD_##name = (opcode),
#include "sim/layout/caps.def"
#include "sim/layout/commands.def"
#include "sim/layout/eswitch.def"
#include "sim/layout/function.def"
#include "sim/layout/qp.def"
#include "sim/layout/steering.def"
#undef MLXK_STRUCT
#undef MLXK_HEADER
#undef MLXK_FIELD
#undef MLXK_NESTED
#undef MLXK_LIST
#undef MLXK_COMMAND
};

static inline const char *sim_cmd_name(unsigned int opcode)
{
	switch (opcode) {
#define MLXK_COMMAND(name, number, layout) \
	case number:                       \
		return #name;
#include "sim/layout/commands.def"
#undef MLXK_COMMAND
	default:
		return mlxk_cmd_name(opcode);
	}
}

enum {
	SIM_CAP_DEV_MEM = 0xf,
	SIM_OBJ_TYPE_SW_ICM = 0x8,
	SIM_GENERAL_OBJECT_TYPES_SAMPLER = 0x20,
	SIM_MKC_ACCESS_MODE_SW_ICM = 0x4,
	SIM_RMPC_STATE_RDY = 0x1,
	SIM_WQ_TYPE_LINKED_LIST = 0x0,
};

enum {
	SIM_VPORT_PF = 0x0,
	SIM_VPORT_FIRST_VF = 0x1,
	SIM_VPORT_ECPF = 0xfffe,
	SIM_VPORT_UPLINK = 0xffff,
	SIM_IFC_FLOW_DESTINATION_TYPE_UPLINK = 0x8,
	SIM_LAG_PORT_SELECT_MODE_QUEUE_AFFINITY = 0x0,
	SIM_LAG_PORT_SELECT_MODE_PORT_SELECT_FT = 0x1,
};

enum {
	SIM_FLOW_CONTEXT_ACTION_PACKET_REFORMAT = 0x10,
	SIM_FLOW_CONTEXT_ACTION_DECAP = 0x20,
	SIM_FLOW_CONTEXT_ACTION_MOD_HDR = 0x40,
	SIM_FLOW_CONTEXT_ACTION_VLAN_POP = 0x80,
	SIM_FLOW_CONTEXT_ACTION_VLAN_PUSH = 0x100,
	SIM_FLOW_CONTEXT_ACTION_VLAN_POP_2 = 0x400,
	SIM_FLOW_CONTEXT_ACTION_VLAN_PUSH_2 = 0x800,
};

enum {
	SIM_REFORMAT_TYPE_L2_TO_L2_TUNNEL = 0x2,
	SIM_REFORMAT_TYPE_L3_TUNNEL_TO_L2 = 0x3,
	SIM_REFORMAT_TYPE_L2_TO_L3_TUNNEL = 0x4,
};

#endif

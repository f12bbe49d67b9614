/* SPDX-License-Identifier: BSD-3-Clause */
/* Firmware commands: their opcodes, their statuses, and the values that their fields take. */
#ifndef MLXK_PRM_COMMAND_H
#define MLXK_PRM_COMMAND_H

#include "common/prm/layout.h"

enum mlxk_cmd_opcode {
#define MLXK_COMMAND(name, opcode, layout) MLXK_CMD_##name = (opcode),
#include "common/prm/commands.def"
#undef MLXK_COMMAND
};

static inline const char *mlxk_cmd_name(unsigned int opcode)
{
	switch (opcode) {
#define MLXK_COMMAND(name, number, layout) \
	case number:                       \
		return #name;
#include "common/prm/commands.def"
#undef MLXK_COMMAND
	default:
		return "an unknown command";
	}
}

enum mlxk_cmd_status {
	MLXK_STATUS_OK = 0x00,
	MLXK_STATUS_INTERNAL_ERROR = 0x01,
	MLXK_STATUS_BAD_OPCODE = 0x02,
	MLXK_STATUS_BAD_PARAMETER = 0x03,
	MLXK_STATUS_BAD_SYSTEM_STATE = 0x04,
	MLXK_STATUS_BAD_RESOURCE = 0x05,
	MLXK_STATUS_RESOURCE_BUSY = 0x06,
	MLXK_STATUS_LIMIT_EXCEEDED = 0x08,
	MLXK_STATUS_BAD_RESOURCE_STATE = 0x09,
	MLXK_STATUS_NO_RESOURCES = 0x0f,
	MLXK_STATUS_BAD_INPUT_LENGTH = 0x50,
	MLXK_STATUS_BAD_OUTPUT_LENGTH = 0x51,
};

/* The uverbs ioctl carries a command's length in 16 bits. */
#define MLXK_CMD_MAX_BYTES 65535
/* log_page_size and log_wq_pg_sz count from 4 KiB, whatever the CPU's page size. */
#define MLXK_LOG_ADAPTER_PAGE 12

/* QUERY_HCA_CAP takes `page << 1 | MLXK_CAP_CURRENT` as its op_mod. */
#define MLXK_CAP_CURRENT 1
enum mlxk_cap_page {
	MLXK_CAP_GENERAL = 0x00,
	MLXK_CAP_ETHERNET = 0x01,
	MLXK_CAP_FLOW_TABLE = 0x07,
	MLXK_CAP_ESWITCH_FLOW_TABLE = 0x08,
	MLXK_CAP_ESWITCH = 0x09,
	MLXK_CAP_QOS = 0x0c,
};

#define MLXK_PORT_TYPE_ETHERNET 1

/* The wqe_inline_mode capability. Its 0 means the opposite of enum mlxk_inline_mode's. */
enum mlxk_inline_cap {
	MLXK_INLINE_CAP_L2 = 0,
	MLXK_INLINE_CAP_ASK_VPORT = 1,
	MLXK_INLINE_CAP_NOT_REQUIRED = 2,
};

/* The headers that a send WQE must carry itself: min_wqe_inline_mode. */
enum mlxk_inline_mode {
	MLXK_INLINE_NONE = 0,
	MLXK_INLINE_L2 = 1,
	MLXK_INLINE_IP = 2,
	MLXK_INLINE_TCP_UDP = 3,
};

/* The rq_ts_format and sq_ts_format capabilities. */
enum mlxk_ts_cap {
	MLXK_TS_CAP_FREE_RUNNING = 0,
	MLXK_TS_CAP_REAL_TIME = 1,
	MLXK_TS_CAP_BOTH = 2,
};

enum mlxk_timestamp_format {
	MLXK_TS_FREE_RUNNING = 0,
	MLXK_TS_DEFAULT = 1,
	MLXK_TS_REAL_TIME = 2,
};

enum mlxk_queue_state {
	MLXK_QUEUE_RESET = 0,
	MLXK_QUEUE_READY = 1,
	MLXK_QUEUE_ERROR = 3,
};

enum mlxk_wq_type {
	MLXK_WQ_CYCLIC = 1,
	MLXK_WQ_CYCLIC_STRIDING = 3,
};

/* modify_rq_in.modify_bitmask */
#define MLXK_MODIFY_RQ_LWM 0x1
#define MLXK_MODIFY_RQ_VSD 0x2
#define MLXK_MODIFY_RQ_SCATTER_FCS 0x4
#define MLXK_MODIFY_RQ_COUNTER_SET 0x8

/* modify_sq_in.modify_bitmask */
#define MLXK_MODIFY_SQ_RATE_LIMIT 0x1

enum mlxk_cqe_size {
	MLXK_CQE_SIZE_64 = 0,
	MLXK_CQE_SIZE_128 = 1,
};

enum mlxk_mini_cqe_format {
	MLXK_MINI_CQE_HASH = 0,
	MLXK_MINI_CQE_CHECKSUM = 1,
	MLXK_MINI_CQE_FLOW_TAG = 2,
	MLXK_MINI_CQE_CHECKSUM_STRIDE = 3,
};

enum mlxk_mkey_mode {
	MLXK_MKEY_MTT = 1,
	MLXK_MKEY_KLM = 2,
};

/* mkc.qpn of an mkey that any queue may use. */
#define MLXK_MKEY_ANY_QP 0xffffff

enum mlxk_tir_dispatch {
	MLXK_TIR_DIRECT = 0,
	MLXK_TIR_INDIRECT = 1,
};

/* tirc.packet_merge_mask, the unit of lro_max_ip_payload_size, and where that size starts. */
#define MLXK_LRO_IPV4 0x1
#define MLXK_LRO_IPV6 0x2
#define MLXK_LRO_SIZE_UNIT 256
#define MLXK_LRO_SIZE_FROM_L4 0
#define MLXK_LRO_SIZE_FROM_L2 1

enum mlxk_hash_function {
	MLXK_HASH_NONE = 0,
	MLXK_HASH_XOR8 = 1,
	MLXK_HASH_TOEPLITZ = 2,
};

/* rx_hash_field_select */
#define MLXK_HASH_L3_IPV4 0
#define MLXK_HASH_L3_IPV6 1
#define MLXK_HASH_L4_TCP 0
#define MLXK_HASH_L4_UDP 1
#define MLXK_HASH_SRC_IP 0x01
#define MLXK_HASH_DST_IP 0x02
#define MLXK_HASH_SRC_PORT 0x04
#define MLXK_HASH_DST_PORT 0x08
#define MLXK_HASH_SPI 0x10

/* match_criteria_enable: the 64-byte blocks of fte_match_param that a mask uses. */
#define MLXK_MATCH_OUTER 0x01
#define MLXK_MATCH_MISC 0x02
#define MLXK_MATCH_INNER 0x04
#define MLXK_MATCH_MISC2 0x08
#define MLXK_MATCH_MISC3 0x10
#define MLXK_MATCH_MISC5 0x40

/* cmd_hca_cap.flex_parser_protocols: headers that rules can match only with these bits. */
#define MLXK_PARSES_GENEVE 0x008
#define MLXK_PARSES_MPLS_OVER_GRE 0x010
#define MLXK_PARSES_MPLS_OVER_UDP 0x020
#define MLXK_PARSES_VXLAN_GPE 0x080
#define MLXK_PARSES_ICMP 0x100
#define MLXK_PARSES_ICMPV6 0x200
#define MLXK_PARSES_GTPU 0x800

#define MLXK_FLOW_TABLE_NIC_RX 0
#define MLXK_FLOW_TABLE_NIC_TX 1
#define MLXK_FLOW_TABLE_FDB 4

enum mlxk_table_miss {
	MLXK_MISS_DEFAULT = 0,
	MLXK_MISS_GO_TO_TABLE = 1,
};

/* SET_FLOW_TABLE_ENTRY's op_mod, and what its modify_enable_mask lets change. */
#define MLXK_FTE_CREATE 0
#define MLXK_FTE_MODIFY 1
#define MLXK_MODIFY_FTE_ACTION 0x1
#define MLXK_MODIFY_FTE_TAG 0x2
#define MLXK_MODIFY_FTE_DESTINATIONS 0x4
#define MLXK_MODIFY_FTE_COUNTERS 0x8

/* flow_context.action */
#define MLXK_FLOW_ALLOW 0x1
#define MLXK_FLOW_DROP 0x2
#define MLXK_FLOW_FORWARD 0x4
#define MLXK_FLOW_COUNT 0x8

enum mlxk_destination_type {
	MLXK_DESTINATION_VPORT = 0,
	MLXK_DESTINATION_TABLE = 1,
	MLXK_DESTINATION_TIR = 2,
};

/* set_action_in: what a rewrite does, and to which field. */
enum mlxk_action_type {
	MLXK_ACTION_TYPE_SET = 1,
	MLXK_ACTION_TYPE_ADD = 2,
	MLXK_ACTION_TYPE_COPY = 3,
};

enum mlxk_action_field {
	MLXK_ACTION_IN_FIELD_OUT_SMAC_47_16 = 0x1,
	MLXK_ACTION_IN_FIELD_OUT_SMAC_15_0 = 0x2,
	MLXK_ACTION_IN_FIELD_OUT_ETHERTYPE = 0x3,
	MLXK_ACTION_IN_FIELD_OUT_DMAC_47_16 = 0x4,
	MLXK_ACTION_IN_FIELD_OUT_DMAC_15_0 = 0x5,
	MLXK_ACTION_IN_FIELD_OUT_IP_DSCP = 0x6,
	MLXK_ACTION_IN_FIELD_OUT_TCP_FLAGS = 0x7,
	MLXK_ACTION_IN_FIELD_OUT_TCP_SPORT = 0x8,
	MLXK_ACTION_IN_FIELD_OUT_TCP_DPORT = 0x9,
	MLXK_ACTION_IN_FIELD_OUT_IP_TTL = 0xa,
	MLXK_ACTION_IN_FIELD_OUT_UDP_SPORT = 0xb,
	MLXK_ACTION_IN_FIELD_OUT_UDP_DPORT = 0xc,
	MLXK_ACTION_IN_FIELD_OUT_SIPV6_127_96 = 0xd,
	MLXK_ACTION_IN_FIELD_OUT_SIPV6_95_64 = 0xe,
	MLXK_ACTION_IN_FIELD_OUT_SIPV6_63_32 = 0xf,
	MLXK_ACTION_IN_FIELD_OUT_SIPV6_31_0 = 0x10,
	MLXK_ACTION_IN_FIELD_OUT_DIPV6_127_96 = 0x11,
	MLXK_ACTION_IN_FIELD_OUT_DIPV6_95_64 = 0x12,
	MLXK_ACTION_IN_FIELD_OUT_DIPV6_63_32 = 0x13,
	MLXK_ACTION_IN_FIELD_OUT_DIPV6_31_0 = 0x14,
	MLXK_ACTION_IN_FIELD_OUT_SIPV4 = 0x15,
	MLXK_ACTION_IN_FIELD_OUT_DIPV4 = 0x16,
	MLXK_ACTION_IN_FIELD_OUT_FIRST_VID = 0x17,
	MLXK_ACTION_IN_FIELD_OUT_IPV6_HOPLIMIT = 0x47,
	MLXK_ACTION_IN_FIELD_METADATA_REG_A = 0x49,
	MLXK_ACTION_IN_FIELD_METADATA_REG_B = 0x50,
	MLXK_ACTION_IN_FIELD_METADATA_REG_C_0 = 0x51,
	MLXK_ACTION_IN_FIELD_METADATA_REG_C_1 = 0x52,
	MLXK_ACTION_IN_FIELD_METADATA_REG_C_2 = 0x53,
	MLXK_ACTION_IN_FIELD_OUT_TCP_SEQ_NUM = 0x59,
	MLXK_ACTION_IN_FIELD_OUT_TCP_ACK_NUM = 0x5b,
};

/* flow_counter_bulk and its capability count in these units, one bit for each size. */
#define MLXK_FLOW_COUNTER_BULK_UNIT 128

/* ACCESS_REGISTER_USER: its op_mod, and the register that tells the clock's mode. */
#define MLXK_REGISTER_READ 1
#define MLXK_REGISTER_MTUTC 0x9055
#define MLXK_MTUTC_REAL_TIME 1

/* Where the two clocks lie in BAR 0. Real time is seconds << 32 | nanoseconds. */
#define MLXK_BAR_TICKS 0x1000
#define MLXK_BAR_REAL_TIME 0x1040

#define MLXK_CQ_STATUS_OVERRUN 9

enum mlxk_event_type {
	MLXK_EVENT_COMPLETION = 0x00,
	MLXK_EVENT_CQ_ERROR = 0x04,
	MLXK_EVENT_WQ_ERROR = 0x05,
	MLXK_EVENT_RQ_LIMIT = 0x14,
};

#endif

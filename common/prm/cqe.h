/* SPDX-License-Identifier: BSD-3-Clause */
/* Completion queue entries, as the adapter writes them. Every field is big-endian. */
#ifndef MLXK_PRM_CQE_H
#define MLXK_PRM_CQE_H

#include <stdint.h>

/* op_own: opcode << 4 | format << 2 | solicited << 1 | owner. The owner is the lap's parity. */
#define MLXK_CQE_OWNER 0x01
#define MLXK_CQE_SOLICITED 0x02
#define MLXK_CQE_FORMAT_MASK 0x0c
#define MLXK_CQE_COMPRESSED 0x0c
#define MLXK_CQE_OPCODE_SHIFT 4

enum mlxk_cqe_opcode {
	MLXK_CQE_TX = 0x0,
	MLXK_CQE_RX = 0x2,
	MLXK_CQE_TX_ERROR = 0xd,
	MLXK_CQE_RX_ERROR = 0xe,
	MLXK_CQE_INVALID = 0xf,
};

/* The op_own of an entry that software does not own, whatever the lap. */
#define MLXK_CQE_EMPTY (MLXK_CQE_INVALID << MLXK_CQE_OPCODE_SHIFT | MLXK_CQE_OWNER)

/* pkt_info. In a tunnel, checks and headers describe the inner packet. */
#define MLXK_CQE_TUNNELLED 0x01
#define MLXK_CQE_OUTER_IPV6 0x02

/* rss_hash_type; 0 means not hashed. */
#define MLXK_CQE_HASHED_IPV4 0x04
#define MLXK_CQE_HASHED_IPV6 0x08
#define MLXK_CQE_HASHED_TCP 0x40
#define MLXK_CQE_HASHED_UDP 0x80
#define MLXK_CQE_HASHED_SPI 0xc0

/* checks */
#define MLXK_CQE_L2_OK 0x01
#define MLXK_CQE_L3_OK 0x02
#define MLXK_CQE_L4_OK 0x04

/* headers */
#define MLXK_CQE_VLAN_STRIPPED 0x01
#define MLXK_CQE_IP_OPTIONS 0x02
#define MLXK_CQE_L3_MASK 0x0c
#define MLXK_CQE_L3_IPV6 0x04
#define MLXK_CQE_L3_IPV4 0x08
#define MLXK_CQE_L4_MASK 0x70
#define MLXK_CQE_L4_TCP 0x10
#define MLXK_CQE_L4_UDP 0x20
#define MLXK_CQE_L4_TCP_EMPTY_ACK 0x30
#define MLXK_CQE_L4_TCP_ACK 0x40
#define MLXK_CQE_IP_FRAGMENT 0x80

/* The low bits of sop_drop_qpn: the flow tag on Rx, the queue's number on Tx. */
#define MLXK_CQE_TAG_MASK 0xffffff

/* byte_cnt on an MPRQ. */
#define MLXK_CQE_FILLER 0x80000000u
#define MLXK_CQE_STRIDES_SHIFT 16
#define MLXK_CQE_STRIDES_MASK 0x7fff
#define MLXK_CQE_LENGTH_MASK 0xffff

/* LRO: a bit of lro_flags, and the count of segments, in the top byte of user_index. */
#define MLXK_CQE_LRO_PUSH 0x40
#define MLXK_CQE_LRO_SEGMENTS_SHIFT 24

/* A 128-byte entry holds this in its second half. */
struct mlxk_cqe {
	uint8_t pkt_info;
	uint8_t reserved1;
	uint16_t wqe_id; /* On an MPRQ, where wqe_counter names the stride. */
	uint8_t lro_flags; /* These four count only in a packet of several segments. */
	uint8_t lro_min_ttl;
	uint16_t lro_window;
	uint32_t lro_ack;
	uint32_t rss_hash;
	uint8_t rss_hash_type;
	uint8_t reserved17[3];
	uint16_t checksum; /* Of several segments: their TCP payload's sum. */
	uint8_t reserved22[6];
	uint8_t checks;
	uint8_t headers;
	uint16_t vlan_tci;
	uint32_t user_index;
	uint32_t metadata;
	uint8_t reserved40[4];
	uint32_t byte_cnt; /* In a title CQE: the packets of its compressed run. */
	uint64_t timestamp;
	uint32_t sop_drop_qpn;
	uint16_t wqe_counter;
	uint8_t signature;
	uint8_t op_own;
};

enum mlxk_cqe_syndrome {
	MLXK_SYNDROME_LOCAL_LENGTH = 0x01,
	MLXK_SYNDROME_LOCAL_QP_OPERATION = 0x02,
	MLXK_SYNDROME_LOCAL_PROTECTION = 0x04,
	MLXK_SYNDROME_FLUSHED = 0x05,
};

struct mlxk_error_cqe {
	uint8_t reserved0[32];
	uint32_t user_index;
	uint8_t reserved36[16];
	uint8_t hw_syndrome;
	uint8_t hw_syndrome_type;
	uint8_t vendor_syndrome;
	uint8_t syndrome;
	uint32_t opcode_qpn;
	uint16_t wqe_counter;
	uint8_t signature;
	uint8_t op_own;
};

/*
 * A compressed run of N packets takes N entries. Its title CQE, at index t, gives what they share.
 * Arrays of eight mini-CQEs lie at t + 1, t + 8, t + 16 and so on; the other entries are stale.
 */
#define MLXK_MINI_CQES_PER_ARRAY 8

struct mlxk_mini_cqe {
	union {
		uint32_t rss_hash;
		struct {
			uint16_t checksum; /* MLXK_MINI_CQE_FLOW_TAG: the tag's low 16 bits. */
			uint16_t stride_index;
		};
	};
	uint32_t byte_cnt; /* MLXK_MINI_CQE_FLOW_TAG: the top byte is the tag's. */
};

#define MLXK_CQ_INDEX_MASK 0xffffff
/* The arm word: sequence << 28 | command | consumer index. */
#define MLXK_CQ_ARM_SEQUENCE_SHIFT 28
#define MLXK_CQ_ARM_SOLICITED 0x01000000

struct mlxk_cq_record {
	uint32_t consumer;
	uint32_t arm;
};

_Static_assert(sizeof(struct mlxk_cqe) == 64, "completion");
_Static_assert(sizeof(struct mlxk_error_cqe) == 64, "error completion");
_Static_assert(sizeof(struct mlxk_mini_cqe) * MLXK_MINI_CQES_PER_ARRAY == 64, "array of mini-CQEs");
_Static_assert(sizeof(struct mlxk_cq_record) == 8, "doorbell record");

#endif

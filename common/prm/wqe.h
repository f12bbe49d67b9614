/* SPDX-License-Identifier: BSD-3-Clause */
/* Work queue entries and doorbells, as the adapter reads them. Every field is big-endian. */
#ifndef MLXK_PRM_WQE_H
#define MLXK_PRM_WQE_H

#include <stdint.h>

/* A send WQE is made of 16-byte segments, and takes a whole number of 64-byte blocks. */
#define MLXK_LOG_SEG_BYTES 4
#define MLXK_SEG_BYTES 16
#define MLXK_LOG_BLOCK_BYTES 6
#define MLXK_BLOCK_BYTES 64
#define MLXK_SEGS_PER_BLOCK 4
/* The size field could hold 63, but no working Ethernet driver goes past 60. */
#define MLXK_ETH_WQE_MAX_SEGS 60

enum mlxk_wqe_opcode {
	MLXK_OPCODE_NOP = 0x00,
	MLXK_OPCODE_SEND = 0x0a,
	MLXK_OPCODE_TSO = 0x0e,
	MLXK_OPCODE_WAIT = 0x0f,
	MLXK_OPCODE_EMPW = 0x29,
};

/* mlxk_ctrl_seg.flags, bits 3:2: when the WQE gets a completion. */
#define MLXK_CTRL_CQE_MASK 0x0c
#define MLXK_CTRL_CQE_ON_ERROR 0x00
#define MLXK_CTRL_CQE_ON_FIRST_ERROR 0x04
#define MLXK_CTRL_CQE_ALWAYS 0x08

struct mlxk_ctrl_seg {
	uint32_t opmod_idx_opcode; /* opmod << 24 | 16-bit count of earlier blocks << 8 | opcode */
	uint32_t qpn_ds; /* queue number << 8 | size in segments */
	uint8_t signature;
	uint8_t reserved[2];
	uint8_t flags;
	uint32_t imm;
};

/* mlxk_eth_seg.cs_flags: the checksums that the adapter fills in. */
#define MLXK_CSUM_INNER_L3 0x10
#define MLXK_CSUM_INNER_L4 0x20
#define MLXK_CSUM_L3 0x40
#define MLXK_CSUM_L4 0x80

/* mlxk_eth_seg.swp_flags: what lies at the software parser's offsets. */
#define MLXK_SWP_INNER_IPV6 0x01
#define MLXK_SWP_INNER_UDP 0x02
#define MLXK_SWP_OUTER_IPV6 0x10
#define MLXK_SWP_OUTER_UDP 0x20

/* In inline_hdr_sz: insert the VLAN tag whose TCI is in inline_hdr_start. */
#define MLXK_ETH_INSERT_VLAN 0x8000

struct mlxk_eth_seg {
	uint8_t swp_outer_l4; /* These four offsets count 2-byte words. */
	uint8_t swp_outer_l3;
	uint8_t swp_inner_l4;
	uint8_t swp_inner_l3;
	uint8_t cs_flags;
	uint8_t swp_flags;
	uint16_t mss;
	uint32_t metadata;
	uint16_t inline_hdr_sz;
	uint8_t inline_hdr_start[2]; /* The rest follows, padded to whole segments. */
};

/* In byte_count: the data itself follows the count, padded to whole segments. */
#define MLXK_DATA_INLINE 0x80000000u
/* With a count of 0, this lkey ends a receive WQE's list early. */
#define MLXK_LKEY_END_OF_LIST 0x100

struct mlxk_data_seg {
	uint32_t byte_count;
	uint32_t lkey;
	uint64_t addr;
};

/* A WAIT WQE with this opmod and operation holds its SQ until the clock has passed `value`. */
#define MLXK_WAIT_ON_TIME 2
#define MLXK_WAIT_CYCLIC_SMALLER 5

struct mlxk_wait_seg {
	uint32_t operation;
	uint32_t reserved[3];
	uint64_t value;
	uint64_t mask; /* The bits that are compared. Half their range counts as the past. */
};

/* Both counts run freely, and the adapter reads their low 16 bits. */
struct mlxk_wq_record {
	uint32_t rx_wqes;
	uint32_t tx_blocks;
};

/* Offsets in a UAR's 4 KiB page. */
#define MLXK_UAR_BYTES 4096
#define MLXK_UAR_CQ_ARM 0x20
#define MLXK_UAR_SEND 0x800

_Static_assert(sizeof(struct mlxk_ctrl_seg) == MLXK_SEG_BYTES, "control segment");
_Static_assert(sizeof(struct mlxk_eth_seg) == MLXK_SEG_BYTES, "Ethernet segment");
_Static_assert(sizeof(struct mlxk_data_seg) == MLXK_SEG_BYTES, "data segment");
_Static_assert(sizeof(struct mlxk_wait_seg) == 32, "wait segment");
_Static_assert(sizeof(struct mlxk_wq_record) == 8, "doorbell record");

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* What a ConnectX-3 reads and writes: doorbells, WQEs and CQEs. Every field is big-endian. */
#ifndef SIM_MLX4_LAYOUT_H
#define SIM_MLX4_LAYOUT_H

#include <stdint.h>

/*
 * The UAR's registers. Send takes qpn << 8. Arm takes the arm word with the cqn in its low bits,
 * then the consumer index (rdma-core: providers/mlx4, mlx4_post_send and mlx4_arm_cq).
 */
#define SIM_MLX4_SEND_REGISTER 0x14
#define SIM_MLX4_ARM_REGISTER 0x20

#define SIM_MLX4_NUMBER_MASK 0xffffff

/* The arm word: sequence << 28 | command << 24 | consumer index. */
#define SIM_MLX4_ARM_SEQUENCE_SHIFT 28
#define SIM_MLX4_ARM_COMMAND_MASK 0xcf000000
#define SIM_MLX4_ARM_SOLICITED 0x01000000
#define SIM_MLX4_ARM_ANY 0x02000000

struct sim_mlx4_cq_record {
	uint32_t consumer;
	uint32_t arm;
};

enum sim_mlx4_opcode {
	SIM_MLX4_NOP = 0x00,
	SIM_MLX4_WRITE = 0x08,
	SIM_MLX4_WRITE_IMMEDIATE = 0x09,
	SIM_MLX4_SEND = 0x0a,
	SIM_MLX4_SEND_IMMEDIATE = 0x0b,
	SIM_MLX4_READ = 0x10,
};

#define SIM_MLX4_OPCODE_MASK 0x1f
/* The card owns a send WQE when this bit equals the parity of its lap round the ring. */
#define SIM_MLX4_WQE_OWNER 0x80000000
#define SIM_MLX4_WQE_SIZE_MASK 0x3f
#define SIM_MLX4_WQE_SOLICITED 0x2
#define SIM_MLX4_WQE_SIGNALLED 0xc

/* The card fetches send WQEs in chunks, up to 2 KiB ahead. A stamp marks one as unwritten. */
#define SIM_MLX4_CHUNK_BYTES 64
#define SIM_MLX4_PREFETCH_BYTES 2048
#define SIM_MLX4_STAMP 0xffffffff

struct sim_mlx4_control {
	uint32_t owner_opcode;
	uint8_t reserved4[3];
	uint8_t fence_size; /* The size counts 16-byte segments. */
	uint32_t flags;
	uint32_t immediate;
};

struct sim_mlx4_remote {
	uint64_t address;
	uint32_t rkey;
	uint32_t reserved12;
};

/* In byte_count: that many bytes follow it, in place of the lkey and the address. */
#define SIM_MLX4_INLINE 0x80000000
#define SIM_MLX4_END_OF_LIST_LKEY 0x100

struct sim_mlx4_data {
	uint32_t byte_count;
	uint32_t lkey;
	uint64_t address;
};

/* owner_opcode holds the lap's parity, the send bit, and a send's opcode or one of these. */
#define SIM_MLX4_CQE_OWNER 0x80
#define SIM_MLX4_CQE_OF_SEND 0x40

enum sim_mlx4_cqe_opcode {
	SIM_MLX4_GOT_WRITE_IMMEDIATE = 0x00,
	SIM_MLX4_GOT_SEND = 0x01,
	SIM_MLX4_GOT_SEND_IMMEDIATE = 0x02,
	SIM_MLX4_ERROR = 0x1e,
};

enum sim_mlx4_syndrome {
	SIM_MLX4_LOCAL_LENGTH = 0x01,
	SIM_MLX4_LOCAL_OPERATION = 0x02,
	SIM_MLX4_LOCAL_PROTECTION = 0x04,
	SIM_MLX4_FLUSHED = 0x05,
	SIM_MLX4_REMOTE_REQUEST = 0x12,
	SIM_MLX4_REMOTE_ACCESS = 0x13,
	SIM_MLX4_REMOTE_OPERATION = 0x14,
	SIM_MLX4_NO_ANSWER = 0x15,
	SIM_MLX4_NOT_READY = 0x16,
};

/* A 64-byte entry holds this in its second half. */
struct sim_mlx4_cqe {
	uint32_t qpn;
	uint32_t immediate;
	uint32_t remote_qpn;
	uint8_t reserved12[8];
	uint32_t byte_count;
	uint16_t wqe_index;
	uint8_t vendor_syndrome;
	uint8_t syndrome;
	uint8_t reserved28[3];
	uint8_t owner_opcode;
};

_Static_assert(sizeof(struct sim_mlx4_control) == 16, "control segment");
_Static_assert(sizeof(struct sim_mlx4_remote) == 16, "remote segment");
_Static_assert(sizeof(struct sim_mlx4_data) == 16, "data segment");
_Static_assert(sizeof(struct sim_mlx4_cqe) == 32, "completion");

#endif

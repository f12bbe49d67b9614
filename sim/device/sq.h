/* SPDX-License-Identifier: BSD-3-Clause */
/* Send queues. sq.c has their commands and walks their rings; send.c turns a WQE into frames. */
#ifndef MLXK_SIM_DEVICE_SQ_H
#define MLXK_SIM_DEVICE_SQ_H

#include "sim/device/wq.h"

#define SIM_MAX_WQE_BLOCKS 16

struct sim_sq {
	struct sim_wq wq;
	uint8_t context[MLXK_SIZE(sqc)];
	struct sim_bell bell;
	uint16_t reported; /* The driver has been told that all before this block are done. */
	uint16_t unrung; /* The last record that was reported for lacking its doorbell. */
	enum mlxk_inline_mode min_inline;
	bool allows_swp;
};

/* A copy of one WQE, in one piece. */
struct sim_send {
	struct sim_sq *sq;
	struct mlxk_trace_entry entry;
	unsigned int opcode;
	unsigned int frames; /* How many it has sent. */
	size_t size;
	union {
		struct {
			struct mlxk_ctrl_seg ctrl;
			struct mlxk_eth_seg eth;
		};
		uint8_t bytes[SIM_MAX_WQE_BLOCKS * MLXK_BLOCK_BYTES];
	};
};

/* A queue pair's send ring is walked with these too. */
void sim_sq_rung(struct mlxk_object *object, const uint32_t *value);
void sim_sq_check_rung(struct sim_sq *sq);
/* Copies the WQE at `done`, as much of it as may be trusted. Returns its size in blocks. */
unsigned int sim_sq_fetch(struct sim_sq *sq, struct sim_send *send);
/* The operands are opmod and imm. Returns 0 or a syndrome. */
int sim_sq_check_control(struct sim_send *send, size_t max_segments, bool has_operands);

/* Returns 0, or the syndrome with which the WQE fails. */
int sim_send_execute(struct sim_send *send);

/* Reports a broken rule, and gives the syndrome of a malformed WQE. */
#define sim_send_violation(send, rule, ...)                                                   \
	(sim_violation(SIM_RULE_##rule, &(send)->sq->wq.object, &(send)->entry, __VA_ARGS__), \
	 MLXK_SYNDROME_LOCAL_QP_OPERATION)

/* offload.c: sends a frame with its checksums, VLAN tag or segmentation. It may change `frame`. */
#define SIM_VLAN_HEADROOM 4
int sim_send_with_offloads(struct sim_send *send, uint8_t *frame, uint32_t length,
			   uint32_t inlined);

#endif

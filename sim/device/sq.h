/* SPDX-License-Identifier: BSD-3-Clause */
/* Send queues. sq.c has their commands and walks their rings; send.c turns a WQE into frames. */
#ifndef SIM_DEVICE_SQ_H
#define SIM_DEVICE_SQ_H

#include "sim/device/wq.h"

#define SIM_MAX_WQE_BLOCKS 16
#define SIM_LATE_FRAMES 256

/* A completion that is held back. */
struct sim_late {
	uint32_t frames;
	uint16_t index;
	uint8_t opcode;
};

struct sim_sq {
	struct sim_wq wq;
	uint8_t context[MLXK_SIZE(sqc)];
	struct sim_doorbell doorbell;
	uint16_t reported; /* CQEs have told the driver that all WQEBBs before this one are done. */
	/* The last doorbell record seen, so that doorbell-missing is reported once. */
	uint16_t unrung;
	enum mlxk_inline_mode min_inline;
	bool allows_swp;
	uint64_t wait_value; /* Of the last WAIT WQE. The mask is 0 once it has ended. */
	uint64_t wait_mask;
	uint32_t kbps; /* 0: no rate limit. */
	uint32_t remainder; /* Of the division that gave the next. */
	uint64_t paid_until_ns; /* When what it has sent will have left, at that rate. */
	struct sim_late late[16];
	uint32_t late_frames;
	uint32_t late_count;
};

/* A contiguous copy of one WQE. */
struct sim_send {
	struct sim_sq *sq;
	struct sim_trace_entry entry;
	unsigned int opcode;
	unsigned int frames; /* How many it has sent, */
	uint64_t frame_bytes; /* and their lengths. */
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
void sim_sq_rung(struct sim_object *object, const uint32_t *value);
void sim_sq_check_rung(struct sim_sq *sq);
/* Copies the WQE at `done`, but nothing past the doorbell record. Returns its size in WQEBBs. */
unsigned int sim_sq_fetch(struct sim_sq *sq, struct sim_send *send);
/* `has_operands` allows opmod and imm to be non-zero. Returns 0 or a syndrome. */
int sim_sq_check_control(struct sim_send *send, size_t max_segments, bool has_operands);

/* Returns 0, or the syndrome with which the WQE fails. */
int sim_send_execute(struct sim_send *send);

/* Reports a broken rule, and gives the syndrome of a malformed WQE. */
#define sim_send_violation(send, rule, ...)                                                   \
	(sim_violation(SIM_RULE_##rule, &(send)->sq->wq.object, &(send)->entry, __VA_ARGS__), \
	 MLXK_SYNDROME_LOCAL_QP_OPERATION)

/* pacing.c */
/* SET_PP_RATE_LIMIT as Linux sends it, which shares the entries itself. A rate of 0 frees one. */
int sim_rate_command(struct sim_command *command);
int sim_sq_set_rate(struct sim_command *command, struct sim_sq *sq, const uint8_t *sqc);
void sim_sq_charge(struct sim_sq *sq, uint64_t bytes);
int sim_send_wait(struct sim_send *send);
/* Whether a WAIT WQE or the rate limit keeps the next WQE back. */
bool sim_sq_is_held(struct sim_sq *sq);

/* offload.c: sends a frame with its checksums, VLAN tag or segmentation. It may change `frame`. */
#define SIM_VLAN_HEADROOM 4
int sim_send_with_offloads(struct sim_send *send, uint8_t *frame, uint32_t length,
			   uint32_t inlined);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An accelerator's tasks, and the poster that turns them into WQEs.
 *
 * A task is one operation, and is cut into steps that the adapter can take. A step is one read,
 * with a UMR before it unless it only copies. Reads of one queue pair run in order, so after an
 * error no later step has begun, and the ring can post later tasks again, even those that encrypt
 * in place.
 */
#ifndef MLXK_OFFLOAD_TASK_H
#define MLXK_OFFLOAD_TASK_H

#include "common/offload/ring.h"
#include "common/offload/sgl.h"

/* Data that is only checked must be read to somewhere. It all lands in one sink. */
#define MLXK_SINK_BYTES 65536

/* What a task does besides copying. */
enum {
	MLXK_WORK_XTS = 0x01,
	MLXK_WORK_CRC = 0x02, /* With XTS: of the ciphertext. */
	MLXK_WORK_INSERT = 0x04,
	MLXK_WORK_STRIP = 0x08,
	MLXK_WORK_SINK = 0x10, /* It has no destination. */
	MLXK_WORK_CRC_FIRST = 0x20, /* A pass of its own checksums the source. */
	MLXK_WORK_DIF = MLXK_WORK_INSERT | MLXK_WORK_STRIP,
};

struct mlxk_task {
	struct mlxk_sgl to;
	struct mlxk_sgl from;
	uint64_t id;
	uint64_t bytes; /* Of the source. */
	uint32_t crc_before;
	uint16_t unit; /* A block's bytes in the source, and in the destination. 0 for no blocks. */
	uint16_t to_unit;
	uint8_t work;
	bool mismatched;
	union {
		struct mlxk_xts xts;
		struct {
			struct mlxk_dif dif;
			struct mlxk_dif_error *wants_error;
			struct mlxk_dif_error error; /* If `mismatched`. */
		};
	};
};

/* Its mkeys go by their BSFs: one made for both must be given both (rdma-core: mlx5/qp.c). */
struct mlxk_step {
	struct mlxk_devx_mkey crypto;
	struct mlxk_devx_mkey signature;
	struct mlxk_devx_mkey both;
	struct mlxk_devx_object
		crc_psv; /* Tasks take these in turn: one serves all steps of a task. */
	struct mlxk_devx_object dif_psv;
	uint32_t signature_errors;
	uint32_t task; /* The index of the last one that it checked, and at which of its blocks. */
	uint64_t first_block;
};

/* How far a pass over a task has come. */
struct mlxk_progress {
	struct mlxk_cursor to;
	struct mlxk_cursor from;
	uint64_t bytes;
};

struct mlxk_poster {
	struct mlxk_ring
		ring; /* First, for the tests. Its `partial` is in bytes, of both passes. */
	struct mlxk_task *tasks;
	struct mlxk_progress progress;

	/* Used in turn. The queue pair holds no more UMRs than there are steps. */
	struct mlxk_step *steps;
	uint32_t step_mask;
	uint32_t umrs;
	uint32_t checksums;

	uint8_t *sink; /* Then a checksum for each task. */
	rte_be32_t sink_lkey;
};

static inline rte_le32_t *mlxk_task_checksum(const struct mlxk_poster *poster, uint32_t index)
{
	return (rte_le32_t *)(poster->sink + MLXK_SINK_BYTES) + (index & poster->ring.mask);
}

/* Whether each step of the task will move on. If not, one block lies in too many pieces. */
bool mlxk_task_can_split(const struct mlxk_poster *poster, const struct mlxk_task *task);

/* Posts as much of the backlog as fits, and rings. */
void mlxk_task_post_backlog(struct mlxk_poster *poster);

/* For mlxk_cq.on_signature_error, with the poster as the context. */
void mlxk_task_note_mismatch(void *context, const struct mlxk_sigerr_cqe *cqe);

#endif

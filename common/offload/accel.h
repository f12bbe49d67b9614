/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An accelerator's insides.
 *
 * A task is one operation, and is done in steps. A step is one read, with a UMR before it unless it
 * copies. Reads of one queue pair run in order, so after an error no later step has begun, and the
 * tasks behind the failed one can start afresh, even those that encrypt in place.
 *
 * The counts of tasks run freely: reported <= finished <= posted <= started.
 */
#ifndef MLXK_OFFLOAD_ACCEL_H
#define MLXK_OFFLOAD_ACCEL_H

#include <mlxk/accel.h>

#include "common/offload/umr.h"

/* A checksum's data has to be read to somewhere. All of it lands here, so its source stays whole.
 */
#define MLXK_SINK_BYTES 65536

enum mlxk_task_kind {
	MLXK_TASK_COPY,
	MLXK_TASK_XTS,
	MLXK_TASK_CRC,
};

/* A place in a scatter list. */
struct mlxk_cursor {
	const struct mlxk_sge *sge;
	uint32_t offset;
};

struct mlxk_task {
	enum mlxk_task_kind kind;
	struct mlxk_sgl to;
	struct mlxk_sgl from;
	uint64_t bytes;
	struct mlxk_xts xts;
	uint32_t unit; /* The bytes of its block. */
	struct mlxk_accel_done done; /* Until it is finished, crc32c is that of the bytes before. */
};

/* How far the task that is being posted has come. */
struct mlxk_progress {
	struct mlxk_cursor to;
	struct mlxk_cursor from;
	uint64_t bytes;
};

struct mlxk_step {
	struct mlxk_mkey crypto;
	struct mlxk_mkey signature;
	struct mlxk_psv *psv; /* Tasks take these in turn, so one serves all steps of a task. */
};

struct mlxk_accel {
	struct mlxk_device *dev;
	struct mlxk_cq *cq;
	struct mlxk_qp *qp;
	bool broken; /* The queue pair is in error, and did not reconnect. */
	uint32_t max_sges;

	struct mlxk_task *tasks;
	uint32_t depth;
	uint32_t task_mask;
	uint32_t started, posted, finished, reported;
	struct mlxk_progress progress;

	struct mlxk_step *steps;
	uint32_t step_mask;
	uint32_t steps_posted, steps_finished;
	uint32_t checksums;

	uint8_t *sink; /* Then a checksum for each step. */
	struct mlxk_region *sink_region;
};

/* Whether each step of the task will move on. If not, one block lies in too many pieces. */
bool mlxk_accel_can_split(const struct mlxk_accel *accel, const struct mlxk_task *task);

/* Posts the next step of the task `posted`, and moves on to the next task after its last. */
void mlxk_accel_post_step(struct mlxk_accel *accel);

static inline rte_le32_t *mlxk_accel_checksum_of(const struct mlxk_accel *accel, uint32_t step)
{
	return (rte_le32_t *)(accel->sink + MLXK_SINK_BYTES) + (step & accel->step_mask);
}

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* Cuts an accelerator's tasks into steps that the adapter can take, and posts them. */

#include "common/offload/accel.h"

#include <rte_debug.h>

static void skip_used(struct mlxk_cursor *cursor)
{
	while (cursor->offset == cursor->sge->length)
		*cursor = (struct mlxk_cursor){ cursor->sge + 1, 0 };
}

/*
 * Moves on by `bytes`, which the list must have, or by `max` pieces if they hold less. Lists the
 * pieces in `sges`, and returns how far it came.
 */
static uint32_t take(struct mlxk_cursor *cursor, uint32_t bytes, unsigned int max,
		     struct mlxk_sge *sges, unsigned int *count)
{
	uint32_t left = bytes;

	for (*count = 0; left && *count < max; ++*count) {
		struct mlxk_sge *piece = &sges[*count];

		skip_used(cursor);
		*piece = *cursor->sge;
		piece->address += cursor->offset;
		piece->length = RTE_MIN(piece->length - cursor->offset, left);
		cursor->offset += piece->length;
		left -= piece->length;
	}
	return bytes - left;
}

struct cut {
	uint32_t bytes;
	unsigned int from_count, to_count;
	struct mlxk_sge from[MLXK_MAX_READ_SGES], to[MLXK_MAX_READ_SGES];
};

/* Lists the most of `bytes` that fits both lists, and says whether that is all of them. */
static bool try_cut(const struct mlxk_accel *accel, const struct mlxk_task *task,
		    struct mlxk_progress *progress, uint32_t bytes, struct cut *cut)
{
	/* A read has one far side, which only a UMR can gather. */
	unsigned int sources = task->kind == MLXK_TASK_COPY ? 1 : accel->max_sges;
	uint32_t gathered = take(&progress->from, bytes, sources, cut->from, &cut->from_count);

	cut->bytes = gathered;
	if (task->kind != MLXK_TASK_CRC)
		cut->bytes =
			take(&progress->to, gathered, accel->max_sges, cut->to, &cut->to_count);
	progress->bytes += cut->bytes;
	return cut->bytes == gathered;
}

static uint32_t most_bytes(const struct mlxk_accel *accel, const struct mlxk_task *task)
{
	/* The last piece of a read is kept for the checksum. */
	if (task->kind == MLXK_TASK_CRC)
		return (accel->max_sges - 1) * MLXK_SINK_BYTES;
	if (task->kind == MLXK_TASK_XTS && !accel->dev->offload.many_blocks)
		return task->unit;
	return MLXK_MAX_LENGTH;
}

/* Finds the next step, which is empty if the task cannot move on. */
static void cut_step(const struct mlxk_accel *accel, const struct mlxk_task *task,
		     struct mlxk_progress *progress, struct cut *cut)
{
	uint64_t left;
	struct mlxk_progress before;
	uint32_t bytes;
	bool even;

	if (!progress->bytes)
		*progress = (struct mlxk_progress){ .to.sge = task->to.sges,
						    .from.sge = task->from.sges };
	before = *progress;
	left = task->bytes - progress->bytes;
	even = try_cut(accel, task, progress, RTE_MIN(left, (uint64_t)most_bytes(accel, task)),
		       cut);
	bytes = cut->bytes;
	if (task->kind == MLXK_TASK_XTS &&
	    (bytes < left || !mlxk_xts_length_is_valid(bytes, task->unit)))
		bytes -= bytes % task->unit;
	if (!even || bytes != cut->bytes) {
		*progress = before;
		try_cut(accel, task, progress, bytes, cut);
	}
}

bool mlxk_accel_can_split(const struct mlxk_accel *accel, const struct mlxk_task *task)
{
	struct mlxk_progress progress = { 0 };
	struct cut cut;

	if (task->from.count <= accel->max_sges && task->to.count <= accel->max_sges)
		return true;
	do
		cut_step(accel, task, &progress, &cut);
	while (cut.bytes && progress.bytes < task->bytes);
	return cut.bytes;
}

static int configure_xts(struct mlxk_accel *accel, const struct mlxk_task *task,
			 const struct cut *cut, struct mlxk_mkey *mkey)
{
	uint64_t blocks = (accel->progress.bytes - cut->bytes) / task->unit;
	struct mlxk_xts xts = task->xts;

	xts.tweak.low += blocks;
	xts.tweak.high += xts.tweak.low < blocks;
	return mlxk_umr_xts(accel->qp, &(struct mlxk_request){ 0 }, mkey, cut->from,
			    cut->from_count, &xts);
}

static int configure_crc(struct mlxk_accel *accel, bool first, bool last, struct cut *cut,
			 struct mlxk_mkey *mkey)
{
	static const enum mlxk_crc_part parts[2][2] = { { MLXK_CRC_MIDDLE, MLXK_CRC_LAST },
							{ MLXK_CRC_FIRST, MLXK_CRC_WHOLE } };
	struct mlxk_crc crc = { .domain = MLXK_CRC_WIRE, .part = parts[first][last] };

	accel->checksums += first;
	crc.psv = accel->steps[accel->checksums & accel->step_mask].psv;
	cut->to_count = 0;
	for (uint32_t at = 0; at < cut->bytes; at += MLXK_SINK_BYTES)
		cut->to[cut->to_count++] =
			mlxk_region_sge(accel->sink_region, accel->sink,
					RTE_MIN(cut->bytes - at, (uint32_t)MLXK_SINK_BYTES));
	if (last)
		cut->to[cut->to_count++] = mlxk_region_sge(
			accel->sink_region, mlxk_accel_checksum_of(accel, accel->steps_posted),
			sizeof(rte_le32_t));
	return mlxk_umr_crc32c(accel->qp, &(struct mlxk_request){ 0 }, mkey, cut->from,
			       cut->from_count, &crc);
}

void mlxk_accel_post_step(struct mlxk_accel *accel)
{
	const struct mlxk_task *task = &accel->tasks[accel->posted & accel->task_mask];
	struct mlxk_step *step = &accel->steps[accel->steps_posted & accel->step_mask];
	struct mlxk_request read = { .fence = MLXK_FENCE_UMR, .signal = MLXK_SIGNAL_ALWAYS };
	struct mlxk_remote source = { 0 };
	bool first = !accel->progress.bytes, last;
	struct cut cut;
	int err = 0;

	cut_step(accel, task, &accel->progress, &cut);
	RTE_VERIFY(cut.from_count);
	last = accel->progress.bytes == task->bytes;
	read.id = last;
	if (task->kind == MLXK_TASK_XTS) {
		source.key = step->crypto.devx.key;
		err = configure_xts(accel, task, &cut, &step->crypto);
	} else if (task->kind == MLXK_TASK_CRC) {
		source.key = step->signature.devx.key;
		read.fence = MLXK_FENCE_ALL;
		err = configure_crc(accel, first, last, &cut, &step->signature);
	} else {
		/* On these adapters a region's two keys are the same. */
		source = (struct mlxk_remote){ cut.from[0].address, cut.from[0].key };
		read.fence = MLXK_FENCE_NONE;
	}
	if (!err)
		err = mlxk_qp_read(accel->qp, &read, cut.to, cut.to_count, source);
	/* The task was checked when it started, and the queue has two slots for each step. */
	RTE_VERIFY(!err);
	accel->steps_posted++;
	if (last) {
		accel->posted++;
		accel->progress.bytes = 0;
	}
}

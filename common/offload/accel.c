/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates accelerators, and takes their tasks from start to report. */

#include "common/offload/accel.h"

#include <stdlib.h>

#include <rte_bitops.h>

#include "common/log.h"
#include "common/offload/device.h"
#include "common/offload/overlap.h"

#define DEFAULT_DEPTH 64
#define MAX_DEPTH 65536
/* Each step costs three firmware commands, and more than these keep the adapter no busier. */
#define MIN_STEPS 8u
#define MAX_STEPS 128u
#define POLL_BATCH 32
/* CRC32C's polynomial, and x^8, with the highest power in the lowest bit. */
#define POLYNOMIAL 0x82f63b78
#define X_TO_THE_8 0x00800000

static bool has_kind(const struct mlxk_accel *accel, enum mlxk_mkey_kind kind)
{
	return mlxk_offload_mkey_check(accel->dev, kind) == 0;
}

static int create_step(struct mlxk_accel *accel, struct mlxk_step *step)
{
	int err = 0;

	if (has_kind(accel, MLXK_KIND_CRYPTO))
		err = mlxk_offload_mkey_create(accel->dev, MLXK_KIND_CRYPTO, &step->crypto);
	if (err || !has_kind(accel, MLXK_KIND_SIGNATURE))
		return err;
	err = mlxk_offload_mkey_create(accel->dev, MLXK_KIND_SIGNATURE, &step->signature);
	return err ? err : mlxk_psv_create(accel->dev, &step->psv);
}

static int build(struct mlxk_accel *accel)
{
	uint32_t steps = RTE_MAX(MIN_STEPS, RTE_MIN(accel->task_mask + 1, MAX_STEPS));
	size_t sink_bytes = MLXK_SINK_BYTES + steps * sizeof(rte_le32_t);
	const struct mlxk_qp_attr qp = { .depth = 2 * steps, .max_sges = accel->max_sges };
	int err;

	accel->tasks = calloc(accel->task_mask + 1, sizeof(*accel->tasks));
	accel->steps = calloc(steps, sizeof(*accel->steps));
	accel->step_mask = steps - 1;
	accel->sink = mlxk_dev_alloc(accel->dev, sink_bytes);
	if (!accel->tasks || !accel->steps || !accel->sink)
		return MLXK_FAIL(-ENOMEM, accel->dev->name, "no memory for an accelerator");
	err = mlxk_cq_create(accel->dev, &(struct mlxk_cq_attr){ .depth = qp.depth }, &accel->cq);
	if (!err)
		err = mlxk_qp_create(accel->cq, &qp, &accel->qp);
	if (!err)
		err = mlxk_region_register(accel->dev, accel->sink, sink_bytes,
					   MLXK_ACCESS_READ_WRITE, &accel->sink_region);
	for (uint32_t i = 0; !err && i < steps; i++)
		err = create_step(accel, &accel->steps[i]);
	return err;
}

/* Forgets a part once it is gone, so that a destroy that failed can be repeated. */
#define DESTROY_PART(destroy, part)          \
	({                                   \
		int refused = destroy(part); \
		if (!refused)                \
			(part) = NULL;       \
		refused;                     \
	})

static int destroy_step(struct mlxk_step *step)
{
	int err = mlxk_devx_destroy(&step->crypto.devx.object);

	if (!err)
		err = mlxk_devx_destroy(&step->signature.devx.object);
	return err ? err : DESTROY_PART(mlxk_psv_destroy, step->psv);
}

static int destroy_parts(struct mlxk_accel *accel)
{
	int err = DESTROY_PART(mlxk_qp_destroy, accel->qp);

	if (!err)
		err = DESTROY_PART(mlxk_cq_destroy, accel->cq);
	for (uint32_t i = 0; !err && accel->steps && i <= accel->step_mask; i++)
		err = destroy_step(&accel->steps[i]);
	if (!err)
		err = mlxk_region_deregister(accel->sink_region);
	if (!err)
		mlxk_dev_free(accel->dev, accel->sink);
	return err;
}

static void free_accel(struct mlxk_accel *accel)
{
	mlxk_offload_drop(accel->dev);
	free(accel->steps);
	free(accel->tasks);
	free(accel);
}

int mlxk_accel_create_sized(struct mlxk_device *device, const struct mlxk_accel_attr *given,
			    size_t attr_size, struct mlxk_accel **created)
{
	struct mlxk_accel_attr attr;
	struct mlxk_accel *accel;
	int err = mlxk_attr_read(&attr, sizeof(attr), given, attr_size);

	if (err)
		return err;
	if (attr.depth > MAX_DEPTH)
		return MLXK_FAIL(-EINVAL, device->name,
				 "an accelerator's depth is up to %d, not %u", MAX_DEPTH,
				 attr.depth);
	accel = calloc(1, sizeof(*accel));
	if (!accel)
		return -ENOMEM;
	accel->dev = device;
	mlxk_offload_hold(device);
	accel->depth = attr.depth ? attr.depth : DEFAULT_DEPTH;
	accel->task_mask = rte_align32pow2(accel->depth) - 1;
	accel->max_sges = RTE_MIN(device->offload.caps.max_sges, (uint32_t)MLXK_MAX_READ_SGES);
	err = build(accel);
	if (err) {
		destroy_parts(accel);
		free_accel(accel);
		return err;
	}
	*created = accel;
	return 0;
}

int mlxk_accel_destroy(struct mlxk_accel *accel)
{
	int err = accel ? destroy_parts(accel) : 0;

	if (accel && !err)
		free_accel(accel);
	return err;
}

static uint64_t bytes_of(struct mlxk_sgl list)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < list.count; i++)
		bytes += list.sges[i].length;
	return bytes;
}

static int check_overlap(const struct mlxk_task *task)
{
	if (task->kind == MLXK_TASK_CRC)
		return 0;
	if (task->to.count > 1 || task->from.count > 1)
		return mlxk_offload_check_overlap(task->to, task->from);
	return mlxk_overlaps_in_part(task->to.sges->address, task->from.sges->address,
				     task->bytes) ?
		       -EINVAL :
		       0;
}

static int start(struct mlxk_accel *accel, const struct mlxk_task *task)
{
	int err;

	if (!task->bytes || (task->kind != MLXK_TASK_CRC && bytes_of(task->to) != task->bytes))
		return -EMSGSIZE;
	if (task->kind == MLXK_TASK_XTS && !mlxk_accel_can_split(accel, task))
		return -E2BIG;
	if (mlxk_dev_is_removed(accel->dev))
		return -ENODEV;
	if (accel->started - accel->reported == accel->depth)
		return -EAGAIN;
	err = check_overlap(task);
	if (!err)
		accel->tasks[accel->started++ & accel->task_mask] = *task;
	return err;
}

static struct mlxk_task task_of(enum mlxk_task_kind kind, uint64_t id, struct mlxk_sgl to,
				struct mlxk_sgl from)
{
	return (struct mlxk_task){
		.kind = kind, .to = to, .from = from, .bytes = bytes_of(from), .done.id = id
	};
}

int mlxk_accel_copy(struct mlxk_accel *accel, uint64_t id, struct mlxk_sgl to, struct mlxk_sgl from)
{
	const struct mlxk_task task = task_of(MLXK_TASK_COPY, id, to, from);

	return start(accel, &task);
}

static int start_xts(struct mlxk_accel *accel, struct mlxk_task task,
		     const struct mlxk_cipher *cipher, enum mlxk_xts_order order)
{
	uint32_t unit = mlxk_xts_block_bytes(cipher->block);
	int err;

	if (!has_kind(accel, MLXK_KIND_CRYPTO))
		return -ENOTSUP;
	if (!unit || !cipher->key)
		return -EINVAL;
	/* Wherever the task is cut, a short last piece can be a step of its own. */
	if (!mlxk_xts_length_is_valid(task.bytes % unit, unit))
		return -EMSGSIZE;
	task.xts =
		(struct mlxk_xts){ .block = cipher->block, .order = order, .tweak = cipher->tweak };
	task.unit = unit;
	memcpy(task.xts.tag, cipher->tag, sizeof(task.xts.tag));
	err = mlxk_key_get_dek(cipher->key, accel->dev, &task.xts.dek);
	return err ? err : start(accel, &task);
}

int mlxk_accel_encrypt(struct mlxk_accel *accel, uint64_t id, const struct mlxk_cipher *cipher,
		       struct mlxk_sgl to, struct mlxk_sgl from)
{
	return start_xts(accel, task_of(MLXK_TASK_XTS, id, to, from), cipher, MLXK_XTS_WIRE);
}

int mlxk_accel_decrypt(struct mlxk_accel *accel, uint64_t id, const struct mlxk_cipher *cipher,
		       struct mlxk_sgl to, struct mlxk_sgl from)
{
	return start_xts(accel, task_of(MLXK_TASK_XTS, id, to, from), cipher, MLXK_XTS_MEMORY);
}

int mlxk_accel_crc32c(struct mlxk_accel *accel, uint64_t id, uint32_t before, struct mlxk_sgl from)
{
	struct mlxk_task task = task_of(MLXK_TASK_CRC, id, (struct mlxk_sgl){ 0 }, from);

	task.done.crc32c = before;
	return has_kind(accel, MLXK_KIND_SIGNATURE) ? start(accel, &task) : -ENOTSUP;
}

static uint32_t multiply(uint32_t a, uint32_t b)
{
	uint32_t product = 0;

	for (; a; a <<= 1) {
		product ^= a >> 31 ? b : 0;
		b = b >> 1 ^ (b & 1 ? POLYNOMIAL : 0);
	}
	return product;
}

/* The adapter starts from a fixed value. A CRC is linear, so earlier bytes add crc * x^(8 bytes).
 */
static uint32_t carry_over(uint32_t crc, uint64_t bytes)
{
	for (uint32_t power = X_TO_THE_8; crc && bytes; bytes >>= 1) {
		if (bytes & 1)
			crc = multiply(power, crc);
		power = multiply(power, power);
	}
	return crc;
}

static struct mlxk_task *finish_task(struct mlxk_accel *accel, enum mlxk_result result)
{
	struct mlxk_task *task = &accel->tasks[accel->finished++ & accel->task_mask];

	task->done.result = result;
	return task;
}

static void finish_step(struct mlxk_accel *accel, bool last)
{
	const rte_le32_t *checksum = mlxk_accel_checksum_of(accel, accel->steps_finished++);
	struct mlxk_task *task = last ? finish_task(accel, MLXK_RESULT_OK) : NULL;

	if (task && task->kind == MLXK_TASK_CRC)
		task->done.crc32c =
			carry_over(task->done.crc32c, task->bytes) ^ rte_le_to_cpu_32(*checksum);
}

/* If the queue pair will not come back, nothing may wait for it. */
static void restart(struct mlxk_accel *accel)
{
	accel->broken = mlxk_dev_is_removed(accel->dev) || mlxk_qp_reconnect(accel->qp) != 0;
	while (accel->broken && accel->finished != accel->started)
		finish_task(accel, MLXK_RESULT_FLUSHED);
	accel->posted = accel->finished;
	accel->progress.bytes = 0;
	accel->steps_finished = accel->steps_posted;
}

/* If no request is to blame, nobody knows how far each task had come, so none can start afresh. */
static void fail(struct mlxk_accel *accel, enum mlxk_result result)
{
	bool blameless = result == MLXK_RESULT_FLUSHED || result == MLXK_RESULT_RETRIES_EXCEEDED ||
			 result == MLXK_RESULT_OTHER;
	uint32_t begun = accel->posted + (accel->progress.bytes != 0);

	if (accel->finished != begun)
		finish_task(accel, result);
	while (blameless && accel->finished != begun)
		finish_task(accel, MLXK_RESULT_FLUSHED);
	restart(accel);
}

static void collect(struct mlxk_accel *accel)
{
	struct mlxk_completion completions[POLL_BATCH];
	unsigned int count;

	do {
		count = mlxk_cq_poll(accel->cq, completions, POLL_BATCH);
		for (unsigned int i = 0; i < count; i++) {
			if (completions[i].result != MLXK_RESULT_OK) {
				fail(accel, completions[i].result);
				return;
			}
			finish_step(accel, completions[i].id);
		}
	} while (count == POLL_BATCH);
}

void mlxk_accel_submit(struct mlxk_accel *accel)
{
	if (accel->broken && accel->posted != accel->started)
		restart(accel);
	while (accel->posted != accel->started && mlxk_qp_free_slots(accel->qp) >= 2 &&
	       accel->steps_posted - accel->steps_finished <= accel->step_mask)
		mlxk_accel_post_step(accel);
	mlxk_qp_ring(accel->qp);
}

unsigned int mlxk_accel_poll(struct mlxk_accel *accel, struct mlxk_accel_done *done,
			     unsigned int max)
{
	unsigned int count = 0;

	if (!accel->broken && accel->steps_finished != accel->steps_posted)
		collect(accel);
	mlxk_accel_submit(accel);
	while (count < max && accel->reported != accel->finished)
		done[count++] = accel->tasks[accel->reported++ & accel->task_mask].done;
	return count;
}

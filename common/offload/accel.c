/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The accelerator: copy, AES-XTS and CRC32C on scatter lists of any size, over a ring of
 * operations.
 *
 * A task is one operation, and is cut into steps that the adapter can take. A step is
 * one read, with a UMR before it unless it copies. Reads of one queue pair run in order, so after
 * an error no later step has begun, and the ring can post later tasks again, even those that
 * encrypt in place.
 */

#include <assert.h>
#include <stdlib.h>

#include <mlxk/accel.h>
#include <rte_bitops.h>

#include "common/log.h"
#include "common/offload/cq.h"
#include "common/offload/device.h"
#include "common/offload/ring.h"
#include "common/offload/sgl.h"

/* A CRC32C's data must be read to somewhere. It all lands in a sink, so the source is untouched. */
#define SINK_BYTES 65536
#define DEFAULT_DEPTH 64
#define MAX_DEPTH 65536
/* Each step costs three firmware commands, and more than these keep the adapter no busier. */
#define MIN_STEPS 8u
#define MAX_STEPS 128u
/* CRC32C's polynomial, and x^8, with the highest power in the lowest bit. */
#define POLYNOMIAL 0x82f63b78
#define X_TO_THE_8 0x00800000

enum task_kind {
	TASK_COPY,
	TASK_XTS,
	TASK_CRC,
};

struct task {
	enum task_kind kind;
	struct mlxk_sgl to;
	struct mlxk_sgl from;
	uint64_t bytes;
	struct mlxk_xts xts;
	uint32_t unit; /* The bytes of its block. */
	uint64_t id;
	uint32_t crc_before;
};

/* How far the task that is being posted has come. */
struct progress {
	struct mlxk_cursor to;
	struct mlxk_cursor from;
	uint64_t bytes;
};

struct step {
	struct mlxk_mkey crypto;
	struct mlxk_mkey signature;
	struct mlxk_psv psv; /* Tasks take these in turn, so one serves all steps of a task. */
};

struct mlxk_accel {
	struct mlxk_ring ring; /* First, for the tests. Its `partial` is in bytes. */
	struct mlxk_device *dev;
	struct task *tasks;
	uint32_t depth;
	struct progress progress;

	/* Used in turn. The queue pair holds no more UMRs than there are steps. */
	struct step *steps;
	uint32_t step_mask;
	uint32_t umrs;
	uint32_t checksums;

	uint8_t *sink; /* Then a checksum for each task. */
	struct mlxk_region *sink_region;
};

static rte_le32_t *checksum_of(const struct mlxk_accel *accel, uint32_t index)
{
	return (rte_le32_t *)(accel->sink + SINK_BYTES) + (index & accel->ring.mask);
}

static int create_step(struct mlxk_accel *accel, struct step *step)
{
	int err = 0;

	if (mlxk_offload_has_mkeys(accel->dev, MLXK_KIND_CRYPTO))
		err = mlxk_offload_mkey_create(accel->dev, MLXK_KIND_CRYPTO, &step->crypto);
	if (err || !mlxk_offload_has_mkeys(accel->dev, MLXK_KIND_SIGNATURE))
		return err;
	err = mlxk_offload_mkey_create(accel->dev, MLXK_KIND_SIGNATURE, &step->signature);
	return err ? err : mlxk_devx_psv_create(accel->dev, &step->psv.object);
}

static int build(struct mlxk_accel *accel)
{
	uint32_t tasks = rte_align32pow2(accel->depth);
	uint32_t steps = RTE_MAX(MIN_STEPS, RTE_MIN(tasks, MAX_STEPS));
	size_t sink_bytes = SINK_BYTES + tasks * sizeof(rte_le32_t);
	uint32_t sges = RTE_MIN(accel->dev->offload.caps.max_sges, (uint32_t)MLXK_MAX_READ_SGES);
	const struct mlxk_ring_attr ring = { tasks, .requests = 2 * steps, .max_sges = sges };
	int err;

	accel->tasks = calloc(tasks, sizeof(*accel->tasks));
	accel->steps = calloc(steps, sizeof(*accel->steps));
	accel->step_mask = steps - 1;
	accel->sink = mlxk_dev_alloc(accel->dev, sink_bytes);
	if (!accel->tasks || !accel->steps || !accel->sink)
		return MLXK_FAIL(-ENOMEM, accel->dev->name, "no memory for an accelerator");
	err = mlxk_ring_create(accel->dev, &ring, &accel->ring);
	if (!err)
		err = mlxk_region_register(accel->dev, accel->sink, sink_bytes,
					   MLXK_ACCESS_READ_WRITE, &accel->sink_region);
	for (uint32_t i = 0; !err && i < steps; i++)
		err = create_step(accel, &accel->steps[i]);
	return err;
}

/* Each part forgets what is gone, so that a destroy that failed can be repeated. */
static int destroy_parts(struct mlxk_accel *accel)
{
	int err = mlxk_ring_destroy(&accel->ring);

	for (uint32_t i = 0; !err && accel->steps && i <= accel->step_mask; i++) {
		err = mlxk_devx_destroy(&accel->steps[i].crypto.devx.object);
		if (!err)
			err = mlxk_devx_destroy(&accel->steps[i].signature.devx.object);
		if (!err)
			err = mlxk_devx_destroy(&accel->steps[i].psv.object);
	}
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

struct cut {
	uint32_t bytes;
	unsigned int from_count, to_count;
	struct mlxk_sge from[MLXK_MAX_READ_SGES], to[MLXK_MAX_READ_SGES];
};

/* Lists the most of `bytes` that fits both lists, and says whether that is all of them. */
static bool try_cut(const struct mlxk_accel *accel, const struct task *task,
		    struct progress *progress, uint32_t bytes, struct cut *cut)
{
	/* A read has one far side, which only a UMR can gather. */
	unsigned int sources = task->kind == TASK_COPY ? 1 : accel->ring.qp->max_sges;
	uint32_t gathered =
		mlxk_cursor_take(&progress->from, bytes, sources, cut->from, &cut->from_count);

	cut->bytes = gathered;
	if (task->kind != TASK_CRC)
		cut->bytes = mlxk_cursor_take(&progress->to, gathered, accel->ring.qp->max_sges,
					      cut->to, &cut->to_count);
	progress->bytes += cut->bytes;
	return cut->bytes == gathered;
}

static uint32_t most_bytes(const struct mlxk_accel *accel, const struct task *task)
{
	/* The last piece of a read is kept for the checksum. */
	if (task->kind == TASK_CRC)
		return (accel->ring.qp->max_sges - 1) * SINK_BYTES;
	if (task->kind == TASK_XTS && !accel->dev->offload.many_blocks)
		return task->unit;
	return MLXK_MAX_LENGTH;
}

/* Finds the next step, which is empty if the task cannot move on. */
static void cut_step(const struct mlxk_accel *accel, const struct task *task,
		     struct progress *progress, struct cut *cut)
{
	uint64_t left;
	struct progress before;
	uint32_t bytes;
	bool even;

	if (!progress->bytes)
		*progress =
			(struct progress){ .to.sge = task->to.sges, .from.sge = task->from.sges };
	before = *progress;
	left = task->bytes - progress->bytes;
	even = try_cut(accel, task, progress, RTE_MIN(left, (uint64_t)most_bytes(accel, task)),
		       cut);
	bytes = cut->bytes;
	if (task->kind == TASK_XTS &&
	    (bytes < left || !mlxk_xts_length_is_valid(bytes, task->unit)))
		bytes -= bytes % task->unit;
	if (!even || bytes != cut->bytes) {
		*progress = before;
		try_cut(accel, task, progress, bytes, cut);
	}
}

/* Whether each step of the task will move on. If not, one block lies in too many pieces. */
static bool can_split(const struct mlxk_accel *accel, const struct task *task)
{
	struct progress progress = { 0 };
	struct cut cut;

	if (task->from.count <= accel->ring.qp->max_sges &&
	    task->to.count <= accel->ring.qp->max_sges)
		return true;
	do
		cut_step(accel, task, &progress, &cut);
	while (cut.bytes && progress.bytes < task->bytes);
	return cut.bytes;
}

static int configure_xts(struct mlxk_accel *accel, const struct mlxk_request *umr,
			 const struct task *task, const struct cut *cut, struct mlxk_mkey *mkey)
{
	uint64_t blocks = accel->ring.partial / task->unit;
	struct mlxk_xts xts = task->xts;

	xts.tweak.low += blocks;
	xts.tweak.high += xts.tweak.low < blocks;
	return mlxk_umr_xts(accel->ring.qp, umr, mkey, cut->from, cut->from_count, &xts);
}

static int configure_crc(struct mlxk_accel *accel, const struct mlxk_request *umr, bool first,
			 bool last, struct cut *cut, struct mlxk_mkey *mkey)
{
	static const enum mlxk_crc_part parts[2][2] = { { MLXK_CRC_MIDDLE, MLXK_CRC_LAST },
							{ MLXK_CRC_FIRST, MLXK_CRC_WHOLE } };
	struct mlxk_crc crc = { .domain = MLXK_CRC_WIRE, .part = parts[first][last] };

	accel->checksums += first;
	crc.psv = &accel->steps[accel->checksums & accel->step_mask].psv;
	cut->to_count = 0;
	for (uint32_t at = 0; at < cut->bytes; at += SINK_BYTES)
		cut->to[cut->to_count++] =
			mlxk_region_sge(accel->sink_region, accel->sink,
					RTE_MIN(cut->bytes - at, (uint32_t)SINK_BYTES));
	if (last)
		cut->to[cut->to_count++] =
			mlxk_region_sge(accel->sink_region, checksum_of(accel, accel->ring.posted),
					sizeof(rte_le32_t));
	return mlxk_umr_crc32c(accel->ring.qp, umr, mkey, cut->from, cut->from_count, &crc);
}

/* Posts the next step of the task at `posted`, and moves on to the next task after its last. */
static void post_step(struct mlxk_accel *accel)
{
	struct mlxk_ring *ring = &accel->ring;
	const struct task *task = &accel->tasks[ring->posted & ring->mask];
	struct step *step = &accel->steps[accel->umrs & accel->step_mask];
	const struct mlxk_request umr = { .id = ring->posted | MLXK_RING_MORE };
	struct mlxk_request read = { .fence = MLXK_FENCE_UMR, .signal = MLXK_SIGNAL_ALWAYS };
	struct mlxk_remote source = { 0 };
	struct cut cut;
	int err = 0;
	bool last;

	accel->progress.bytes = ring->partial; /* The ring clears it when it recovers. */
	cut_step(accel, task, &accel->progress, &cut);
	assert(cut.from_count);
	last = accel->progress.bytes == task->bytes;
	read.id = last ? ring->posted : umr.id;
	if (task->kind == TASK_XTS) {
		source.key = step->crypto.devx.value;
		err = configure_xts(accel, &umr, task, &cut, &step->crypto);
	} else if (task->kind == TASK_CRC) {
		source.key = step->signature.devx.value;
		read.fence = MLXK_FENCE_ALL;
		err = configure_crc(accel, &umr, !ring->partial, last, &cut, &step->signature);
	} else {
		/* On these adapters a region's lkey and rkey are the same. */
		source = (struct mlxk_remote){ cut.from[0].address, cut.from[0].key };
		read.fence = MLXK_FENCE_NONE;
	}
	if (!err)
		err = mlxk_qp_read(ring->qp, &read, cut.to, cut.to_count, source);
	/* The task was checked when it started, and the queue pair has two free slots. */
	assert(!err);
	accel->umrs += task->kind != TASK_COPY;
	ring->posted += last;
	ring->partial = last ? 0 : accel->progress.bytes;
}

static uint64_t bytes_of(struct mlxk_sgl list)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < list.count; i++)
		bytes += list.sges[i].length;
	return bytes;
}

static int start(struct mlxk_accel *accel, const struct task *task)
{
	int err;

	if (!task->bytes || (task->kind != TASK_CRC && bytes_of(task->to) != task->bytes))
		return -EMSGSIZE;
	if (task->kind == TASK_XTS && !can_split(accel, task))
		return -E2BIG;
	if (mlxk_dev_is_removed(accel->dev))
		return -ENODEV;
	if (accel->ring.head - accel->ring.tail == accel->depth)
		return -EAGAIN;
	err = task->kind == TASK_CRC ? 0 : mlxk_offload_check_overlap(task->to, task->from);
	if (!err)
		accel->tasks[accel->ring.head++ & accel->ring.mask] = *task;
	return err;
}

int mlxk_accel_copy(struct mlxk_accel *accel, uint64_t id, struct mlxk_sgl to, struct mlxk_sgl from)
{
	return start(accel, &(struct task){ TASK_COPY, to, from, bytes_of(from), .id = id });
}

static int start_xts(struct mlxk_accel *accel, uint64_t id, const struct mlxk_cipher *cipher,
		     struct mlxk_sgl to, struct mlxk_sgl from, enum mlxk_xts_order order)
{
	uint32_t unit = mlxk_xts_block_bytes(cipher->block);
	struct task task = { TASK_XTS, to, from, bytes_of(from), .unit = unit, .id = id };
	int err;

	if (!mlxk_offload_has_mkeys(accel->dev, MLXK_KIND_CRYPTO))
		return -ENOTSUP;
	if (!unit || !cipher->key)
		return -EINVAL;
	/* Wherever the task is cut, a short last piece can be a step of its own. */
	if (!mlxk_xts_length_is_valid(task.bytes % unit, unit))
		return -EMSGSIZE;
	task.xts =
		(struct mlxk_xts){ .block = cipher->block, .order = order, .tweak = cipher->tweak };
	memcpy(task.xts.tag, cipher->tag, sizeof(task.xts.tag));
	err = mlxk_key_get_dek(cipher->key, accel->dev, &task.xts.dek);
	return err ? err : start(accel, &task);
}

int mlxk_accel_encrypt(struct mlxk_accel *accel, uint64_t id, const struct mlxk_cipher *cipher,
		       struct mlxk_sgl to, struct mlxk_sgl from)
{
	return start_xts(accel, id, cipher, to, from, MLXK_XTS_WIRE);
}

int mlxk_accel_decrypt(struct mlxk_accel *accel, uint64_t id, const struct mlxk_cipher *cipher,
		       struct mlxk_sgl to, struct mlxk_sgl from)
{
	return start_xts(accel, id, cipher, to, from, MLXK_XTS_MEMORY);
}

int mlxk_accel_crc32c(struct mlxk_accel *accel, uint64_t id, uint32_t before, struct mlxk_sgl from)
{
	const struct task task = { TASK_CRC, .from = from, .bytes = bytes_of(from), .id = id,
				   .crc_before = before };

	return mlxk_offload_has_mkeys(accel->dev, MLXK_KIND_SIGNATURE) ? start(accel, &task) :
									 -ENOTSUP;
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

/* The adapter's seed is fixed. A CRC is linear, so earlier bytes add crc * x^(8 * bytes). */
static uint32_t carry_over(uint32_t crc, uint64_t bytes)
{
	for (uint32_t power = X_TO_THE_8; crc && bytes; bytes >>= 1) {
		if (bytes & 1)
			crc = multiply(power, crc);
		power = multiply(power, power);
	}
	return crc;
}

static void post_backlog(struct mlxk_accel *accel)
{
	struct mlxk_ring *ring = &accel->ring;

	if (ring->state != MLXK_RING_READY)
		return;
	while (mlxk_ring_has_backlog(ring) && mlxk_qp_free_slots(ring->qp) >= 2)
		post_step(accel);
	mlxk_qp_ring(ring->qp);
}

void mlxk_accel_submit(struct mlxk_accel *accel)
{
	if (accel->ring.state != MLXK_RING_READY && mlxk_ring_has_backlog(&accel->ring))
		mlxk_ring_poll(&accel->ring);
	post_backlog(accel);
}

static struct mlxk_accel_done take_task(struct mlxk_accel *accel)
{
	const struct task *task = &accel->tasks[accel->ring.tail & accel->ring.mask];
	const rte_le32_t *checksum = checksum_of(accel, accel->ring.tail);
	struct mlxk_outcome outcome = mlxk_ring_take(&accel->ring);
	struct mlxk_accel_done done = { task->id, MLXK_RESULT_OK, task->crc_before };

	if (outcome.state != MLXK_OP_DONE)
		done.result = outcome.result;
	else if (task->kind == TASK_CRC)
		done.crc32c =
			carry_over(task->crc_before, task->bytes) ^ rte_le_to_cpu_32(*checksum);
	return done;
}

unsigned int mlxk_accel_poll(struct mlxk_accel *accel, struct mlxk_accel_done *done,
			     unsigned int max)
{
	struct mlxk_ring *ring = &accel->ring;
	unsigned int count = 0;

	if (ring->done != ring->head) {
		mlxk_ring_poll(ring);
		if (!mlxk_ring_finished(ring))
			mlxk_cq_check_removal_if_idle(ring->cq);
	}
	post_backlog(accel);
	while (count < max && mlxk_ring_finished(ring))
		done[count++] = take_task(accel);
	return count;
}

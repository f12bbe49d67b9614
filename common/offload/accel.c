/* SPDX-License-Identifier: BSD-3-Clause */
/* The accelerator: checks operations, keeps them as tasks in a ring, and reports their results. */

#include <fcntl.h>
#include <stdlib.h>

#include <mlxk/accel.h>
#include <rte_bitops.h>

#include "common/log.h"
#include "common/offload/cq.h"
#include "common/offload/device.h"
#include "common/offload/task.h"

#define DEFAULT_DEPTH 64
#define MAX_DEPTH 65536
/* Each step costs five firmware commands, and more than these keep the adapter no busier. */
#define MIN_STEPS 8u
#define MAX_STEPS 128u
/* CRC32C's polynomial, and x^8, with the highest power in the lowest bit. */
#define POLYNOMIAL 0x82f63b78
#define X_TO_THE_8 0x00800000
#define NOWHERE ((struct mlxk_sgl){ 0 })

struct mlxk_accel {
	struct mlxk_poster poster; /* First, for the tests. */
	struct mlxk_device *dev;
	uint32_t depth;
	struct mlxk_region *sink_region;
	struct mlxk_channel *channel;
	struct mlxk_task spare; /* Where an operation is checked while the ring is full. */
	uint32_t powers[64]; /* x^(8 * 2^i) */
};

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
static uint32_t carry_over(const struct mlxk_accel *accel, uint32_t crc, uint64_t bytes)
{
	for (; crc && bytes; bytes &= bytes - 1)
		crc = multiply(accel->powers[__builtin_ctzll(bytes)], crc);
	return crc;
}

static int create_step(struct mlxk_device *dev, struct mlxk_step *step)
{
	const struct mlxk_device_caps *caps = &dev->offload.caps;
	bool xts = mlxk_offload_has_mkeys(dev, MLXK_KIND_CRYPTO);
	int err = xts ? mlxk_devx_mkey_create_free(dev, caps->max_sges, 1, true, &step->crypto) : 0;

	if (!err && caps->t10dif)
		err = mlxk_devx_mkey_create_free(dev, caps->max_sges, 1, false, &step->signature) ?:
			      mlxk_devx_psv_create(dev, &step->dif_psv);
	if (!err && caps->crc32c)
		err = mlxk_devx_psv_create(dev, &step->crc_psv);
	if (!err && caps->crc32c && xts)
		err = mlxk_devx_mkey_create_free(dev, caps->max_sges, 2, true, &step->both);
	return err;
}

static int destroy_step(struct mlxk_step *step)
{
	struct mlxk_devx_object *objects[] = { &step->crypto.object, &step->signature.object,
					       &step->both.object, &step->crc_psv, &step->dif_psv };
	int err = 0;

	for (size_t i = 0; !err && i < RTE_DIM(objects); i++)
		err = mlxk_devx_destroy(objects[i]);
	return err;
}

static int create_ring(struct mlxk_accel *accel, uint32_t tasks, uint32_t steps)
{
	uint32_t sges = RTE_MIN(accel->dev->offload.caps.max_sges, (uint32_t)MLXK_MAX_READ_SGES);
	struct mlxk_ring_attr attr = { tasks, .requests = 2 * steps, .max_sges = sges };
	struct mlxk_ring *ring = &accel->poster.ring;
	int err = mlxk_channel_create(accel->dev, &accel->channel);

	if (!err && fcntl(accel->channel->fd, F_SETFL, O_NONBLOCK))
		err = -errno;
	attr.channel = accel->channel;
	if (!err)
		err = mlxk_ring_create(accel->dev, &attr, ring);
	if (err)
		return err;
	ring->cq->context = &accel->poster;
	ring->cq->on_signature_error = mlxk_task_note_mismatch;
	return 0;
}

static int build(struct mlxk_accel *accel)
{
	struct mlxk_poster *poster = &accel->poster;
	uint32_t tasks = rte_align32pow2(accel->depth);
	uint32_t steps = RTE_MAX(MIN_STEPS, RTE_MIN(tasks, MAX_STEPS));
	size_t sink_bytes = MLXK_SINK_BYTES + tasks * sizeof(rte_le32_t);
	int err;

	accel->powers[0] = X_TO_THE_8;
	for (size_t i = 1; i < RTE_DIM(accel->powers); i++)
		accel->powers[i] = multiply(accel->powers[i - 1], accel->powers[i - 1]);
	poster->tasks = calloc(tasks, sizeof(*poster->tasks));
	poster->steps = calloc(steps, sizeof(*poster->steps));
	poster->step_mask = steps - 1;
	poster->sink = mlxk_dev_alloc(accel->dev, sink_bytes);
	if (!poster->tasks || !poster->steps || !poster->sink)
		return MLXK_FAIL(-ENOMEM, accel->dev->name, "no memory for an accelerator");
	err = create_ring(accel, tasks, steps);
	if (!err)
		err = mlxk_region_register(accel->dev, poster->sink, sink_bytes,
					   MLXK_ACCESS_READ_WRITE, &accel->sink_region);
	if (!err)
		poster->sink_lkey = rte_cpu_to_be_32(mlxk_region_local_key(accel->sink_region));
	for (uint32_t i = 0; !err && i < steps; i++)
		err = create_step(accel->dev, &poster->steps[i]);
	return err;
}

/* Each part forgets what is gone, so that a destroy that failed can be repeated. */
static int destroy_parts(struct mlxk_accel *accel)
{
	struct mlxk_poster *poster = &accel->poster;
	int err = mlxk_ring_destroy(&poster->ring) ?: mlxk_channel_destroy(accel->channel);

	if (!err)
		accel->channel = NULL;
	for (uint32_t i = 0; !err && poster->steps && i <= poster->step_mask; i++)
		err = destroy_step(&poster->steps[i]);
	if (!err)
		err = mlxk_region_deregister(accel->sink_region);
	if (!err)
		mlxk_dev_free(accel->dev, poster->sink);
	return err;
}

static void free_accel(struct mlxk_accel *accel)
{
	mlxk_offload_drop(accel->dev);
	free(accel->poster.steps);
	free(accel->poster.tasks);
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

static __rte_always_inline uint64_t bytes_of(struct mlxk_sgl list)
{
	uint64_t bytes = 0;

	if (likely(list.count == 1))
		return list.sges->length;
	for (size_t i = 0; i < list.count; i++)
		bytes += list.sges[i].length;
	return bytes;
}

/* Fills in what all tasks have. */
static __rte_always_inline struct mlxk_task *
begin(struct mlxk_accel *accel, uint8_t work, uint64_t id, struct mlxk_sgl to, struct mlxk_sgl from)
{
	const struct mlxk_ring *ring = &accel->poster.ring;
	struct mlxk_task *task = ring->head - ring->tail == accel->depth ?
					 &accel->spare :
					 &accel->poster.tasks[ring->head & ring->mask];

	task->to = to;
	task->from = from;
	task->id = id;
	task->bytes = bytes_of(from);
	task->crc_before = 0;
	task->work = work;
	task->mismatched = false;
	return task;
}

/* Accepts a task whose destination must have `to_bytes`. */
static __rte_always_inline int start(struct mlxk_accel *accel, const struct mlxk_task *task,
				     uint64_t to_bytes)
{
	bool writes = !(task->work & MLXK_WORK_SINK);
	int err = 0;

	if (!task->bytes || (writes && bytes_of(task->to) != to_bytes))
		return -EMSGSIZE;
	if (task->work & (MLXK_WORK_XTS | MLXK_WORK_DIF) &&
	    (task->from.count | task->to.count) > 1 && !mlxk_task_can_split(&accel->poster, task))
		return -E2BIG;
	if (mlxk_dev_is_removed(accel->dev))
		return -ENODEV;
	if (task == &accel->spare)
		return -EAGAIN;
	if (writes)
		err = task->work & MLXK_WORK_DIF ? mlxk_offload_check_apart(task->to, task->from) :
						   mlxk_offload_check_overlap(task->to, task->from);
	accel->poster.ring.head += !err;
	return err;
}

int mlxk_accel_copy(struct mlxk_accel *accel, uint64_t id, struct mlxk_sgl to, struct mlxk_sgl from)
{
	const struct mlxk_task *task = begin(accel, 0, id, to, from);

	return start(accel, task, task->bytes);
}

static int start_xts(struct mlxk_accel *accel, struct mlxk_task *task,
		     const struct mlxk_cipher *cipher, enum mlxk_xts_order order)
{
	uint32_t unit = mlxk_xts_block_bytes(cipher->block);
	int err;

	if (!mlxk_offload_has_mkeys(accel->dev, MLXK_KIND_CRYPTO))
		return -ENOTSUP;
	if (!unit || !cipher->key)
		return -EINVAL;
	/* Wherever the task is cut, a short last piece can be a step of its own. */
	if (!mlxk_xts_length_is_valid(task->bytes % unit, unit))
		return -EMSGSIZE;
	task->unit = unit;
	task->xts =
		(struct mlxk_xts){ .block = cipher->block, .order = order, .tweak = cipher->tweak };
	memcpy(task->xts.tag, cipher->tag, sizeof(task->xts.tag));
	err = mlxk_key_get_dek(cipher->key, accel->dev, &task->xts.dek);
	return err ? err : start(accel, task, task->bytes);
}

int mlxk_accel_encrypt(struct mlxk_accel *accel, uint64_t id, const struct mlxk_cipher *cipher,
		       struct mlxk_sgl to, struct mlxk_sgl from)
{
	return start_xts(accel, begin(accel, MLXK_WORK_XTS, id, to, from), cipher, MLXK_XTS_WIRE);
}

int mlxk_accel_decrypt(struct mlxk_accel *accel, uint64_t id, const struct mlxk_cipher *cipher,
		       struct mlxk_sgl to, struct mlxk_sgl from)
{
	return start_xts(accel, begin(accel, MLXK_WORK_XTS, id, to, from), cipher, MLXK_XTS_MEMORY);
}

int mlxk_accel_encrypt_crc32c(struct mlxk_accel *accel, uint64_t id,
			      const struct mlxk_cipher *cipher, enum mlxk_checksum_of which,
			      uint32_t before, struct mlxk_sgl to, struct mlxk_sgl from)
{
	uint8_t crc = which == MLXK_CHECKSUM_OF_PLAINTEXT ? MLXK_WORK_CRC_FIRST : MLXK_WORK_CRC;
	struct mlxk_task *task = begin(accel, MLXK_WORK_XTS | crc, id, to, from);

	if (!accel->dev->offload.caps.crc32c)
		return -ENOTSUP;
	if (which != MLXK_CHECKSUM_OF_PLAINTEXT && which != MLXK_CHECKSUM_OF_CIPHERTEXT)
		return -EINVAL;
	task->crc_before = before;
	return start_xts(accel, task, cipher, MLXK_XTS_WIRE);
}

static __rte_always_inline int start_crc(struct mlxk_accel *accel, struct mlxk_task *task,
					 uint32_t before)
{
	task->crc_before = before;
	return accel->dev->offload.caps.crc32c ? start(accel, task, task->bytes) : -ENOTSUP;
}

int mlxk_accel_crc32c(struct mlxk_accel *accel, uint64_t id, uint32_t before, struct mlxk_sgl from)
{
	return start_crc(accel, begin(accel, MLXK_WORK_CRC | MLXK_WORK_SINK, id, NOWHERE, from),
			 before);
}

int mlxk_accel_copy_crc32c(struct mlxk_accel *accel, uint64_t id, uint32_t before,
			   struct mlxk_sgl to, struct mlxk_sgl from)
{
	return start_crc(accel, begin(accel, MLXK_WORK_CRC, id, to, from), before);
}

static __rte_always_inline int start_dif(struct mlxk_accel *accel, struct mlxk_task *task,
					 const struct mlxk_dif *dif, struct mlxk_dif_error *error)
{
	bool inserts = task->work & MLXK_WORK_INSERT;

	if (!accel->dev->offload.caps.t10dif)
		return -ENOTSUP;
	if ((dif->block_bytes != 512 && dif->block_bytes != 4096) ||
	    (dif->type != MLXK_DIF_TYPE_1 && dif->type != MLXK_DIF_TYPE_3) ||
	    dif->flags & ~(MLXK_DIF_ANY_APPLICATION_TAG | MLXK_DIF_ESCAPE))
		return -EINVAL;
	task->unit = dif->block_bytes + (inserts ? 0 : MLXK_DIF_BYTES);
	task->to_unit = dif->block_bytes + (inserts ? MLXK_DIF_BYTES : 0);
	task->dif = *dif;
	task->wants_error = error;
	if (task->bytes % task->unit)
		return -EMSGSIZE;
	return start(accel, task, task->bytes / task->unit * task->to_unit);
}

int mlxk_accel_dif_insert(struct mlxk_accel *accel, uint64_t id, const struct mlxk_dif *dif,
			  struct mlxk_sgl to, struct mlxk_sgl from)
{
	return start_dif(accel, begin(accel, MLXK_WORK_INSERT, id, to, from), dif, NULL);
}

int mlxk_accel_dif_verify(struct mlxk_accel *accel, uint64_t id, const struct mlxk_dif *dif,
			  struct mlxk_sgl from, struct mlxk_dif_error *error)
{
	return start_dif(accel, begin(accel, MLXK_WORK_STRIP | MLXK_WORK_SINK, id, NOWHERE, from),
			 dif, error);
}

int mlxk_accel_dif_strip(struct mlxk_accel *accel, uint64_t id, const struct mlxk_dif *dif,
			 struct mlxk_sgl to, struct mlxk_sgl from, struct mlxk_dif_error *error)
{
	return start_dif(accel, begin(accel, MLXK_WORK_STRIP, id, to, from), dif, error);
}

void mlxk_accel_submit(struct mlxk_accel *accel)
{
	struct mlxk_ring *ring = &accel->poster.ring;

	if (ring->state != MLXK_RING_READY && mlxk_ring_has_backlog(ring))
		mlxk_ring_poll(ring);
	mlxk_task_post_backlog(&accel->poster);
}

static __rte_always_inline struct mlxk_accel_done take_task(struct mlxk_accel *accel)
{
	struct mlxk_ring *ring = &accel->poster.ring;
	const uint32_t index = ring->tail;
	const struct mlxk_task *task = &accel->poster.tasks[index & ring->mask];
	struct mlxk_outcome outcome = mlxk_ring_take(ring);
	struct mlxk_accel_done done = { task->id, MLXK_RESULT_OK, task->crc_before };

	if (outcome.state != MLXK_OP_DONE) {
		done.result = outcome.result;
	} else if (task->work & (MLXK_WORK_CRC | MLXK_WORK_CRC_FIRST)) {
		done.crc32c = carry_over(accel, task->crc_before, task->bytes) ^
			      rte_le_to_cpu_32(*mlxk_task_checksum(&accel->poster, index));
	} else if (task->mismatched) {
		done.result = MLXK_RESULT_SIGNATURE;
		if (task->wants_error)
			*task->wants_error = task->error;
	}
	return done;
}

unsigned int mlxk_accel_poll(struct mlxk_accel *accel, struct mlxk_accel_done *done,
			     unsigned int max)
{
	struct mlxk_ring *ring = &accel->poster.ring;
	unsigned int count = 0;

	if (ring->done != ring->head) {
		mlxk_ring_poll(ring);
		if (!mlxk_ring_finished(ring))
			mlxk_cq_check_removal_if_idle(ring->cq);
	}
	mlxk_task_post_backlog(&accel->poster);
	while (count < max && mlxk_ring_finished(ring))
		done[count++] = take_task(accel);
	return count;
}

int mlxk_accel_fd(const struct mlxk_accel *accel)
{
	return accel->channel->fd;
}

int mlxk_accel_arm(struct mlxk_accel *accel)
{
	struct mlxk_ring *ring = &accel->poster.ring;
	struct mlxk_cq *cq;
	int err;

	/* Read on to EAGAIN or EIO: one edge may stand for an event and the adapter's end. */
	do
		err = mlxk_channel_take(accel->channel, &cq);
	while (!err);
	mlxk_ring_poll(ring);
	mlxk_task_post_backlog(&accel->poster);
	if (mlxk_ring_finished(ring))
		return -EAGAIN;
	if (mlxk_dev_is_removed(accel->dev))
		return -ENODEV;
	/* Only polls move a ring on that waits for the firmware's reset of its queue pair. */
	if (ring->state == MLXK_RING_UNMATCHED || err != -EAGAIN)
		return -EAGAIN;
	return mlxk_cq_arm(ring->cq);
}

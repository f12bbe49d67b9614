/* SPDX-License-Identifier: BSD-3-Clause */
/* Completion queues and their channels. A poll finds the queue pair and the request of each CQE. */

#include "common/offload/cq.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/log.h"
#include "common/offload/device.h"

#define IDLE_CHECK_MS 100

_Static_assert(sizeof(struct mlxk_cq_attr) == 2 * sizeof(void *) + 16, "no hidden padding");

static int check(const struct mlxk_device *dev, const struct mlxk_cq_attr *attr)
{
	if (attr->reserved)
		return -ENOTSUP;
	if (!attr->depth || attr->depth > dev->offload.caps.max_cq_depth)
		return MLXK_FAIL(-EINVAL, dev->name, "a CQ's depth is 1 to %u, not %u",
				 dev->offload.caps.max_cq_depth, attr->depth);
	if (attr->entry_bytes && attr->entry_bytes != 64 && attr->entry_bytes != 128)
		return MLXK_FAIL(-EINVAL, dev->name, "a completion takes 64 or 128 bytes, not %u",
				 attr->entry_bytes);
	if (attr->vector >= (uint32_t)dev->vectors)
		return MLXK_FAIL(-EINVAL, dev->name, "there is no vector %u among %d", attr->vector,
				 dev->vectors);
	if (attr->channel && attr->channel->dev != dev)
		return MLXK_FAIL(-EINVAL, dev->name, "the channel is of another device");
	return 0;
}

static int create_ring(struct mlxk_cq *cq, const struct mlxk_cq_attr *attr)
{
	const struct mlxk_glue *glue = cq->dev->glue;
	/* Each request may bring a signature error too. rdma-core adds one entry by itself. */
	const struct mlxk_glue_cq_attr verbs = {
		.entries = 2 * attr->depth - 1,
		.entry_bytes = attr->entry_bytes ? attr->entry_bytes : MLXK_CQE_BYTES,
		.vector = attr->vector,
		.channel = attr->channel ? attr->channel->verbs : NULL,
		.user = cq,
	};
	struct mlxk_glue_cq_ring ring;
	int err = glue->mlx5->cq_create(cq->dev->context, &verbs, &cq->verbs);

	if (err)
		return err;
	err = glue->cq_export(cq->verbs, &ring);
	if (err) {
		glue->cq_destroy(cq->verbs);
		return err;
	}
	cq->first = RTE_PTR_ADD(ring.entries, ring.entry_bytes - sizeof(struct mlxk_cqe));
	cq->count = ring.count;
	cq->entry_bytes = ring.entry_bytes;
	cq->record = ring.record;
	cq->uar = ring.uar;
	cq->number = ring.number;
	return 0;
}

int mlxk_cq_create_sized(struct mlxk_device *device, const struct mlxk_cq_attr *given,
			 size_t attr_size, struct mlxk_cq **created)
{
	struct mlxk_cq_attr attr;
	struct mlxk_cq *cq;
	int err = mlxk_attr_read(&attr, sizeof(attr), given, attr_size);

	if (!err)
		err = check(device, &attr);
	if (err)
		return err;
	cq = mlxk_dev_alloc(device, sizeof(*cq));
	if (!cq)
		return MLXK_FAIL(-ENOMEM, device->name, "no memory for a CQ");
	cq->dev = device;
	cq->channel = attr.channel;
	cq->context = attr.context;
	cq->depth = attr.depth;
	err = create_ring(cq, &attr);
	if (err) {
		mlxk_dev_free(device, cq);
		return MLXK_FAIL(err, device->name, "cannot create a CQ of depth %u (%s)",
				 attr.depth, strerror(-err));
	}
	if (cq->channel)
		__atomic_add_fetch(&cq->channel->queues, 1, __ATOMIC_RELAXED);
	mlxk_offload_hold(device);
	*created = cq;
	return 0;
}

int mlxk_cq_destroy(struct mlxk_cq *cq)
{
	struct mlxk_device *dev;
	int err;

	if (!cq)
		return 0;
	dev = cq->dev;
	if (cq->taken)
		return MLXK_FAIL(-EBUSY, dev->name, "destroy a CQ's queue pairs first");
	err = dev->glue->cq_destroy(cq->verbs);
	if (err && !mlxk_dev_has_gone(dev))
		return MLXK_FAIL(err, dev->name, "cannot destroy a CQ (%s)", strerror(-err));
	if (cq->channel)
		__atomic_sub_fetch(&cq->channel->queues, 1, __ATOMIC_RELAXED);
	mlxk_dev_free(dev, cq);
	mlxk_offload_drop(dev);
	return 0;
}

void *mlxk_cq_context(const struct mlxk_cq *cq)
{
	return cq->context;
}

int mlxk_cq_arm(struct mlxk_cq *cq)
{
	if (!cq->channel)
		return -EINVAL;
	mlxk_doorbell_arm(cq->uar, cq->record, cq->number, cq->consumer,
			  __atomic_load_n(&cq->events, __ATOMIC_RELAXED));
	return 0;
}

int mlxk_channel_create(struct mlxk_device *device, struct mlxk_channel **created)
{
	struct mlxk_channel *channel = calloc(1, sizeof(*channel));
	int err = -ENOMEM;

	if (channel)
		err = device->glue->channel_create(device->context, &channel->verbs, &channel->fd);
	if (err) {
		free(channel);
		return MLXK_FAIL(err, device->name, "cannot create a channel (%s)", strerror(-err));
	}
	channel->dev = device;
	mlxk_offload_hold(device);
	*created = channel;
	return 0;
}

int mlxk_channel_destroy(struct mlxk_channel *channel)
{
	int err;

	if (!channel)
		return 0;
	if (__atomic_load_n(&channel->queues, __ATOMIC_RELAXED))
		return MLXK_FAIL(-EBUSY, channel->dev->name, "destroy a channel's CQs first");
	err = channel->dev->glue->channel_destroy(channel->verbs);
	if (err && !mlxk_dev_has_gone(channel->dev))
		return err;
	/* rdma-core still counts the CQs that a vanished adapter would not destroy. */
	if (err)
		close(channel->fd);
	mlxk_offload_drop(channel->dev);
	free(channel);
	return 0;
}

int mlxk_channel_fd(const struct mlxk_channel *channel)
{
	return channel->fd;
}

int mlxk_channel_take(struct mlxk_channel *channel, struct mlxk_cq **woken)
{
	const struct mlxk_glue *glue = channel->dev->glue;
	struct ibv_cq *verbs;
	struct mlxk_cq *cq;
	void *user;
	int err = glue->cq_event_get(channel->verbs, &verbs, &user);

	if (err == -EIO)
		mlxk_dev_has_gone(channel->dev); /* So that the next poll flushes at once. */
	if (err)
		return err;
	cq = user;
	__atomic_add_fetch(&cq->events, 1, __ATOMIC_RELAXED);
	glue->cq_events_ack(verbs, 1);
	*woken = cq;
	return 0;
}

static const struct {
	uint8_t syndrome;
	const char *text;
} results[] = {
	[MLXK_RESULT_OK] = { 0, "done" },
	[MLXK_RESULT_SIGNATURE] = { 0, "wrong checksum" },
	[MLXK_RESULT_FLUSHED] = { MLXK_SYNDROME_FLUSHED, "flushed" },
	[MLXK_RESULT_LOCAL_LENGTH] = { MLXK_SYNDROME_LOCAL_LENGTH, "local length error" },
	[MLXK_RESULT_LOCAL_OPERATION] = { MLXK_SYNDROME_LOCAL_QP_OPERATION,
					  "local operation error" },
	[MLXK_RESULT_LOCAL_PROTECTION] = { MLXK_SYNDROME_LOCAL_PROTECTION,
					   "local protection error" },
	[MLXK_RESULT_BIND] = { MLXK_SYNDROME_BIND, "UMR refused" },
	[MLXK_RESULT_REMOTE_REQUEST] = { MLXK_SYNDROME_REMOTE_INVALID_REQUEST,
					 "invalid remote request" },
	[MLXK_RESULT_REMOTE_ACCESS] = { MLXK_SYNDROME_REMOTE_ACCESS, "remote access error" },
	[MLXK_RESULT_REMOTE_OPERATION] = { MLXK_SYNDROME_REMOTE_OPERATION,
					   "remote operation error" },
	[MLXK_RESULT_RETRIES_EXCEEDED] = { MLXK_SYNDROME_RETRIES_EXCEEDED, "retries exceeded" },
	[MLXK_RESULT_OTHER] = { 0, "other error" },
};

const char *mlxk_result_text(enum mlxk_result result)
{
	return results[(unsigned int)result < RTE_DIM(results) ? result : MLXK_RESULT_OTHER].text;
}

static __rte_always_inline uint32_t qp_number(const struct mlxk_cqe *cqe)
{
	return rte_be_to_cpu_32(cqe->sop_drop_qpn) & MLXK_CQE_TAG_MASK;
}

void mlxk_cq_attach(struct mlxk_cq *cq, struct mlxk_qp *qp)
{
	struct mlxk_qp **bucket = &cq->buckets[qp->devx.number % MLXK_CQ_BUCKETS];

	qp->in_bucket = *bucket;
	*bucket = qp;
	cq->taken += qp->depth;
}

void mlxk_cq_detach(struct mlxk_cq *cq, struct mlxk_qp *qp)
{
	struct mlxk_qp **at = &cq->buckets[qp->devx.number % MLXK_CQ_BUCKETS];

	while (*at != qp)
		at = &(*at)->in_bucket;
	*at = qp->in_bucket;
	cq->taken -= qp->depth;
}

static __rte_always_inline struct mlxk_qp *find_qp(const struct mlxk_cq *cq,
						   const struct mlxk_cqe *cqe)
{
	uint32_t number = qp_number(cqe);
	struct mlxk_qp *qp = cq->buckets[number % MLXK_CQ_BUCKETS];

	while (qp && unlikely(qp->devx.number != number))
		qp = qp->in_bucket;
	return qp;
}

/*
 * Reads the good completion at `consumer`, and those like it that follow in the same lap: up to
 * `max`, of the same queue pair. Returns how many, which is 0 if the first names no request.
 */
static __rte_always_inline unsigned int read_run(const struct mlxk_cq *cq, uint32_t consumer,
						 struct mlxk_qp *qp,
						 struct mlxk_completion *completion,
						 unsigned int max)
{
	const uint8_t good = MLXK_CQE_TX << MLXK_CQE_OPCODE_SHIFT | mlxk_cq_lap(cq, consumer);
	const uint32_t run = RTE_MIN(max, cq->count - (consumer & (cq->count - 1)));
	const struct mlxk_cqe *cqe = mlxk_cq_entry(cq, consumer);
	const rte_be32_t qpn = cqe->sop_drop_qpn;
	const size_t stride = cq->entry_bytes;
	struct mlxk_flight flight = mlxk_qp_flight(qp);
	uint32_t left = run;

	do {
		const struct mlxk_qp_slot *slot =
			mlxk_qp_answer(qp, &flight, rte_be_to_cpu_16(cqe->wqe_counter));

		if (unlikely(!slot))
			break;
		completion->id = slot->id;
		completion->qp = qp;
		completion->result = MLXK_RESULT_OK;
		completion->length = rte_be_to_cpu_32(cqe->byte_cnt);
		completion++;
		cqe = RTE_PTR_ADD(cqe, stride);
		if (!--left || mlxk_cqe_op_own(cqe) != good)
			break;
		rte_io_rmb(); /* The owner, before the rest of the entry and the data. */
	} while (((cqe->sop_drop_qpn ^ qpn) & RTE_BE32(MLXK_CQE_TAG_MASK)) == 0);
	mlxk_qp_keep_flight(qp, flight);
	return run - left;
}

/* Any request in flight may have been done in part, so fail the oldest and stop the queue pair. */
static bool handle_unmatched_cqe(struct mlxk_qp *qp, struct mlxk_completion *completion)
{
	struct mlxk_flight flight = mlxk_qp_flight(qp);
	const struct mlxk_qp_slot *oldest = NULL;

	for (const struct mlxk_qp_slot *slot = qp->slots; slot <= qp->slots + qp->mask; slot++)
		if (qp->posted - slot->posted < flight.pending &&
		    (!oldest || (int32_t)(slot->posted - oldest->posted) < 0))
			oldest = slot;
	if (!oldest)
		return false;
	mlxk_devx_qp_to_error(&qp->devx);
	mlxk_qp_answer(qp, &flight, oldest - qp->slots);
	mlxk_qp_keep_flight(qp, flight);
	*completion =
		(struct mlxk_completion){ .id = oldest->id, .qp = qp, .result = MLXK_RESULT_OTHER };
	return true;
}

/* WQEs may share a slot's count, so that the failure of the first answers for the others. */
static bool is_answered_already(const struct mlxk_qp *qp, const struct mlxk_error_cqe *error)
{
	return error->op_own >> MLXK_CQE_OPCODE_SHIFT == MLXK_CQE_TX_ERROR &&
	       error->syndrome == MLXK_SYNDROME_FLUSHED &&
	       qp->slots[rte_be_to_cpu_16(error->wqe_counter) & qp->mask].posted ==
		       qp->ceiling - qp->depth;
}

/* False if there is nothing to report. */
static __rte_noinline bool read_error(const struct mlxk_cq *cq, const struct mlxk_cqe *cqe,
				      struct mlxk_completion *completion)
{
	struct mlxk_sigerr_cqe signature;
	struct mlxk_error_cqe error;
	const struct mlxk_qp_slot *slot;
	struct mlxk_qp *qp;
	struct mlxk_flight flight;

	if (cqe->op_own >> MLXK_CQE_OPCODE_SHIFT == MLXK_CQE_SIGNATURE_ERROR) {
		memcpy(&signature, cqe, sizeof(signature));
		if (cq->on_signature_error) {
			cq->on_signature_error(cq->context, &signature);
			return false;
		}
		*completion = (struct mlxk_completion){ .result = MLXK_RESULT_SIGNATURE,
							.mkey = rte_be_to_cpu_32(signature.mkey) };
		mlxk_offload_count_signature_error(cq->dev, completion->mkey);
		return true;
	}
	qp = find_qp(cq, cqe);
	if (!qp)
		return false;
	memcpy(&error, cqe, sizeof(error));
	flight = mlxk_qp_flight(qp);
	slot = mlxk_qp_answer(qp, &flight, rte_be_to_cpu_16(cqe->wqe_counter));
	if (!slot)
		return !is_answered_already(qp, &error) && handle_unmatched_cqe(qp, completion);
	mlxk_qp_keep_flight(qp, flight);
	completion->id = slot->id;
	completion->qp = qp;
	completion->syndromes = (uint32_t)error.hw_syndrome << 24 | error.hw_syndrome_type << 16 |
				error.vendor_syndrome << 8 | error.syndrome;
	completion->result = MLXK_RESULT_FLUSHED;
	while (completion->result < MLXK_RESULT_OTHER &&
	       results[completion->result].syndrome != error.syndrome)
		completion->result++;
	return true;
}

static bool has_requests(const struct mlxk_cq *cq)
{
	for (size_t i = 0; i < RTE_DIM(cq->buckets); i++)
		for (const struct mlxk_qp *qp = cq->buckets[i]; qp; qp = qp->in_bucket)
			if (mlxk_qp_flight(qp).pending)
				return true;
	return false;
}

/*
 * An adapter that has failed or been removed writes no CQEs, and the context's events are the
 * program's to read. So a poll that makes no progress asks the kernel.
 */
void mlxk_cq_check_removal_if_idle(struct mlxk_cq *cq)
{
	uint64_t now_ms = mlxk_now_ms();
	bool idle = cq->ask_at_ms && cq->idle_at == cq->consumer;

	if (idle && now_ms < cq->ask_at_ms)
		return;
	if (idle && has_requests(cq))
		mlxk_dev_check_removal(cq->dev);
	cq->idle_at = cq->consumer;
	cq->ask_at_ms = now_ms + IDLE_CHECK_MS;
}

/* Does what the adapter does for a queue pair in error. */
static unsigned int flush(struct mlxk_qp *qp, struct mlxk_completion *completions, unsigned int max)
{
	struct mlxk_flight flight = mlxk_qp_flight(qp);
	unsigned int count = 0;

	if (!qp->connection) /* It has no room, and no requests either. */
		return 0;
	for (; flight.pending && count < max; qp->flushed++) {
		const uint32_t block = qp->flushed & qp->mask;
		const struct mlxk_ctrl_seg *ctrl =
			RTE_PTR_ADD(qp->ring, (size_t)block * MLXK_BLOCK_BYTES);

		/* Only the oldest request's first block has this count. */
		if (flight.posted - qp->slots[block].posted != flight.pending - 1)
			continue;
		flight.pending--;
		if ((ctrl->flags & MLXK_CTRL_CQE_MASK) != MLXK_CTRL_CQE_ON_FIRST_ERROR)
			completions[count++] =
				(struct mlxk_completion){ .id = qp->slots[block].id,
							  .qp = qp,
							  .result = MLXK_RESULT_FLUSHED,
							  .syndromes = MLXK_SYNDROME_FLUSHED };
	}
	mlxk_qp_keep_flight(qp, flight);
	return count;
}

/* For a poll that found nothing: flushes requests once the adapter has gone. Returns how many. */
static __rte_noinline unsigned int poll_idle(struct mlxk_cq *cq,
					     struct mlxk_completion *completions, unsigned int max)
{
	unsigned int count = 0;

	if (cq->of_ring)
		return 0;
	/* The next poll first takes what the adapter wrote before it failed. */
	if (!mlxk_dev_is_removed(cq->dev)) {
		mlxk_cq_check_removal_if_idle(cq);
		return 0;
	}
	for (size_t i = 0; i < RTE_DIM(cq->buckets); i++)
		for (struct mlxk_qp *qp = cq->buckets[i]; qp; qp = qp->in_bucket)
			count += flush(qp, completions + count, max - count);
	return count;
}

unsigned int mlxk_cq_poll(struct mlxk_cq *cq, struct mlxk_completion *completions, unsigned int max)
{
	uint32_t consumer = cq->consumer;
	unsigned int count = 0;

	while (count < max) {
		const struct mlxk_cqe *cqe = mlxk_cq_entry(cq, consumer);
		uint8_t op_own = mlxk_cqe_op_own(cqe);
		struct mlxk_qp *qp;
		unsigned int run;

		if (!mlxk_cqe_is_ours(op_own, mlxk_cq_lap(cq, consumer)))
			break;
		rte_io_rmb(); /* The owner, before the rest of the entry and the data. */
		qp = op_own >> MLXK_CQE_OPCODE_SHIFT == MLXK_CQE_TX ? find_qp(cq, cqe) : NULL;
		run = likely(qp) ? read_run(cq, consumer, qp, completions + count, max - count) : 0;
		if (likely(run)) {
			count += run;
			consumer += run;
		} else {
			count += read_error(cq, cqe, completions + count);
			consumer++;
		}
	}
	if (consumer == cq->consumer)
		return poll_idle(cq, completions, max);
	cq->consumer = consumer;
	mlxk_cq_release(cq->record, consumer);
	return count;
}

/* The CQEs that stay move towards the newest, so that the freed entries are the oldest. */
void mlxk_cq_purge(struct mlxk_cq *cq, const struct mlxk_qp *qp)
{
	uint32_t from = cq->consumer, to;

	while (from - cq->consumer < cq->count &&
	       mlxk_cqe_is_ours(mlxk_cqe_op_own(mlxk_cq_entry(cq, from)), mlxk_cq_lap(cq, from)))
		from++;
	rte_io_rmb(); /* The owners, before the rest of the entries. */
	for (to = from; from != cq->consumer;) {
		struct mlxk_cqe cqe = *mlxk_cq_entry(cq, --from);

		if (qp_number(&cqe) == qp->devx.number) {
			/* Reading it counts it, and an mkey's count must follow the adapter's. */
			if (cqe.op_own >> MLXK_CQE_OPCODE_SHIFT == MLXK_CQE_SIGNATURE_ERROR)
				read_error(cq, &cqe, &(struct mlxk_completion){ 0 });
			continue;
		}
		to--;
		cqe.op_own = (cqe.op_own & ~MLXK_CQE_OWNER) | mlxk_cq_lap(cq, to);
		*mlxk_cq_entry(cq, to) = cqe;
	}
	cq->consumer = to;
	mlxk_cq_release(cq->record, to);
}

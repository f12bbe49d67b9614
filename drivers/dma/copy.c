/* SPDX-License-Identifier: BSD-3-Clause */
/* Takes copies, posts them as RDMA writes, and reports how they ended. */

#include "common/offload/overlap.h"
#include "drivers/bus/memory.h"
#include "drivers/dma/dma.h"

/* The longest RDMA message. */
#define MAX_BYTES ((uint64_t)1 << 30)

static __rte_always_inline uint8_t fence_of(const struct mlxk_dma_job *job)
{
	return job->fence ? MLXK_CTRL_FENCE_STRONG : MLXK_CTRL_FENCE_NONE;
}

/* Whether the range has a key, which is then in `keys`. Addresses are virtual. */
static __rte_always_inline bool is_registered(struct mlxk_mr_cache *keys, uint64_t address,
					      uint32_t bytes)
{
	return address + bytes >= address && mlxk_mr_cache_get(keys, address, bytes, NULL) == 0;
}

static __rte_always_inline enum rte_dma_status_code post_copy(struct mlxk_dma_channel *channel,
							      const struct mlxk_dma_job *job)
{
	struct mlxk_ring *ring = &channel->ring;

	if (unlikely(job->length - 1u >= MAX_BYTES))
		return RTE_DMA_STATUS_INVALID_LENGTH;
	if (unlikely(!is_registered(&ring->keys, job->source, job->length)))
		return RTE_DMA_STATUS_INVALID_SRC_ADDR;
	if (unlikely(!is_registered(&channel->destination_keys, job->destination, job->length)))
		return RTE_DMA_STATUS_INVALID_DST_ADDR;
	if (unlikely(mlxk_overlaps_in_part(job->destination, job->source, job->length)))
		return RTE_DMA_STATUS_INVALID_ADDR;
	mlxk_data_seg_set(mlxk_transfer_list(ring->qp), job->source, job->length,
			  ring->keys.range.lkey);
	mlxk_transfer_post(ring->qp, MLXK_OPCODE_WRITE, 1, job->destination,
			   channel->destination_keys.range.lkey,
			   fence_of(job) | MLXK_CTRL_CQE_ON_ERROR, ring->posted);
	return RTE_DMA_STATUS_SUCCESSFUL;
}

/* A list without its empty pieces, and with the key of each. */
struct resolved {
	unsigned int count;
	uint64_t bytes;
	struct mlxk_sge pieces[MLXK_DMA_MAX_PIECES]; /* Their keys are big-endian. */
};

static bool resolve(struct mlxk_mr_cache *keys, const struct rte_dma_sge *pieces,
		    unsigned int count, struct resolved *list)
{
	list->count = 0;
	list->bytes = 0;
	for (; count--; pieces++) {
		if (!pieces->length)
			continue;
		if (!is_registered(keys, pieces->addr, pieces->length))
			return false;
		list->bytes += pieces->length;
		list->pieces[list->count++] =
			(struct mlxk_sge){ pieces->addr, pieces->length, keys->range.lkey };
	}
	return true;
}

/* Moves `bytes` from the front of the list, from piece `*next` on, into the WQE that is begun. */
static unsigned int gather(struct mlxk_qp *qp, struct resolved *from, unsigned int *next,
			   uint32_t bytes)
{
	unsigned int segs = 0;

	while (bytes && *next < from->count) {
		struct mlxk_sge *piece = &from->pieces[*next];
		uint32_t part = RTE_MIN(bytes, piece->length);

		mlxk_data_seg_set(mlxk_transfer_list(qp) + segs++, piece->address, part,
				  piece->key);
		piece->address += part;
		piece->length -= part;
		bytes -= part;
		*next += !piece->length;
	}
	return segs;
}

/* Everything is checked first, so a job that is refused has copied nothing. */
static __rte_noinline enum rte_dma_status_code post_lists(struct mlxk_dma_channel *channel,
							  const struct mlxk_dma_job *job,
							  const struct mlxk_dma_lists *lists)
{
	struct mlxk_ring *ring = &channel->ring;
	struct resolved from, to;
	unsigned int next = 0;

	if (!resolve(&ring->keys, lists->source, lists->sources, &from))
		return RTE_DMA_STATUS_INVALID_SRC_ADDR;
	if (!resolve(&channel->destination_keys, lists->destination, lists->destinations, &to))
		return RTE_DMA_STATUS_INVALID_DST_ADDR;
	if (from.bytes != to.bytes || from.bytes - 1 >= MAX_BYTES)
		return RTE_DMA_STATUS_INVALID_LENGTH;
	if (mlxk_offload_check_overlap((struct mlxk_sgl){ to.pieces, to.count },
				       (struct mlxk_sgl){ from.pieces, from.count }))
		return RTE_DMA_STATUS_INVALID_ADDR;
	for (unsigned int i = 0; i < to.count; i++) {
		uint8_t signal =
			i + 1 < to.count ? MLXK_CTRL_CQE_ON_FIRST_ERROR : MLXK_CTRL_CQE_ON_ERROR;
		unsigned int segs = gather(ring->qp, &from, &next, to.pieces[i].length);

		mlxk_transfer_post(
			ring->qp, MLXK_OPCODE_WRITE, segs, to.pieces[i].address, to.pieces[i].key,
			(i ? MLXK_CTRL_FENCE_NONE : fence_of(job)) | signal, ring->posted);
	}
	return RTE_DMA_STATUS_SUCCESSFUL;
}

static void post_backlog(struct mlxk_dma_channel *channel)
{
	struct mlxk_ring *ring = &channel->ring;

	mlxk_mr_cache_sync(&ring->keys);
	mlxk_mr_cache_sync(&channel->destination_keys);
	for (; mlxk_ring_has_backlog(ring) && mlxk_qp_free_slots(ring->qp); ring->posted++) {
		const struct mlxk_dma_job *job = &channel->jobs[ring->posted & ring->mask];
		const struct mlxk_dma_lists *lists = &channel->lists[ring->posted & ring->mask];
		enum rte_dma_status_code status;

		if (likely(!job->has_lists))
			status = post_copy(channel, job);
		else if (lists->destinations <= mlxk_qp_free_slots(ring->qp))
			status = post_lists(channel, job, lists);
		else
			break;
		if (unlikely(status != RTE_DMA_STATUS_SUCCESSFUL))
			mlxk_ring_refuse(ring, status);
	}
	mlxk_qp_ring(ring->qp);
}

void mlxk_dma_advance(struct mlxk_dma_channel *channel)
{
	mlxk_ring_poll(&channel->ring);
	if (unlikely(mlxk_ring_has_backlog(&channel->ring)))
		post_backlog(channel);
}

static int submit(void *opaque, uint16_t vchan __rte_unused)
{
	struct mlxk_dma_channel *channel = opaque;

	channel->stats.submitted += channel->enqueued - channel->ring.head;
	channel->ring.head = channel->enqueued;
	post_backlog(channel);
	return 0;
}

static uint16_t capacity(const void *opaque, uint16_t vchan __rte_unused)
{
	const struct mlxk_dma_channel *channel = opaque;

	if (unlikely(mlxk_dev_is_removed(channel->adapter->dev)))
		return 0;
	return channel->ring.mask + 1 - (channel->enqueued - channel->ring.tail);
}

static __rte_always_inline int enqueue(struct mlxk_dma_channel *channel, struct mlxk_dma_job job,
				       uint64_t flags)
{
	uint32_t index = channel->enqueued++;

	job.fence = flags & RTE_DMA_OP_FLAG_FENCE;
	channel->jobs[index & channel->ring.mask] = job;
	if (flags & RTE_DMA_OP_FLAG_SUBMIT)
		submit(channel, 0);
	return (uint16_t)(index - channel->started_at);
}

static int copy(void *opaque, uint16_t vchan, rte_iova_t source, rte_iova_t destination,
		uint32_t length, uint64_t flags)
{
	if (unlikely(!capacity(opaque, vchan)))
		return -ENOSPC;
	return enqueue(opaque,
		       (struct mlxk_dma_job){
			       .source = source, .destination = destination, .length = length },
		       flags);
}

static int copy_lists(void *opaque, uint16_t vchan, const struct rte_dma_sge *source,
		      const struct rte_dma_sge *destination, uint16_t sources,
		      uint16_t destinations, uint64_t flags)
{
	struct mlxk_dma_channel *channel = opaque;
	struct mlxk_dma_lists *lists = &channel->lists[channel->enqueued & channel->ring.mask];

	if (sources - 1u >= MLXK_DMA_MAX_PIECES || destinations - 1u >= MLXK_DMA_MAX_PIECES)
		return -EINVAL;
	if (!capacity(channel, vchan))
		return -ENOSPC;
	lists->sources = sources;
	lists->destinations = destinations;
	memcpy(lists->source, source, sources * sizeof(*source));
	memcpy(lists->destination, destination, destinations * sizeof(*destination));
	return enqueue(channel, (struct mlxk_dma_job){ .has_lists = true }, flags);
}

static uint16_t report(struct mlxk_dma_channel *channel, uint16_t count, uint16_t *last)
{
	channel->stats.completed += count;
	*last = channel->ring.tail - 1 - channel->started_at;
	return count;
}

/* It stops before a failed job, which only completed_with_status() takes. */
static uint16_t completed(void *opaque, uint16_t vchan __rte_unused, uint16_t most, uint16_t *last,
			  bool *has_error)
{
	struct mlxk_dma_channel *channel = opaque;
	struct mlxk_ring *ring = &channel->ring;
	uint16_t count;

	mlxk_dma_advance(channel);
	count = RTE_MIN((uint32_t)most, mlxk_ring_finished(ring));
	for (uint16_t i = 0; unlikely(ring->failures) && i < count; i++) {
		if (ring->outcomes[(ring->tail + i) & ring->mask].fate != MLXK_FATE_DONE) {
			*has_error = true;
			count = i;
		}
	}
	ring->tail += count;
	return report(channel, count, last);
}

static enum rte_dma_status_code status_of(struct mlxk_outcome outcome)
{
	if (outcome.fate != MLXK_FATE_FAILED)
		return outcome.fate == MLXK_FATE_DONE ? RTE_DMA_STATUS_SUCCESSFUL : outcome.reason;
	if (outcome.result == MLXK_RESULT_LOCAL_PROTECTION)
		return RTE_DMA_STATUS_INVALID_SRC_ADDR;
	if (outcome.result == MLXK_RESULT_REMOTE_ACCESS)
		return RTE_DMA_STATUS_INVALID_DST_ADDR;
	return RTE_DMA_STATUS_ERROR_UNKNOWN;
}

static uint16_t completed_with_status(void *opaque, uint16_t vchan __rte_unused, uint16_t most,
				      uint16_t *last, enum rte_dma_status_code *statuses)
{
	struct mlxk_dma_channel *channel = opaque;
	uint16_t count;

	mlxk_dma_advance(channel);
	count = RTE_MIN((uint32_t)most, mlxk_ring_finished(&channel->ring));
	for (uint16_t i = 0; i < count; i++) {
		statuses[i] = status_of(mlxk_ring_take(&channel->ring));
		channel->stats.errors += statuses[i] != RTE_DMA_STATUS_SUCCESSFUL;
	}
	return report(channel, count, last);
}

void mlxk_dma_set_calls(struct rte_dma_fp_object *calls)
{
	calls->copy = copy;
	calls->copy_sg = copy_lists;
	calls->submit = submit;
	calls->completed = completed;
	calls->completed_status = completed_with_status;
	calls->burst_capacity = capacity;
}

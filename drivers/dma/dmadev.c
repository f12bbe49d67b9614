/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The DMA class. A copy is an RDMA write on a queue pair that is looped back to itself, which
 * every adapter can do; a write has one destination, so a list of them takes one for each.
 * There is one channel, and only the primary process has the device.
 */

#include <rte_cycles.h>
#include <rte_dmadev_pmd.h>
#include <rte_malloc.h>

#include "common/log.h"
#include "common/offload/engines.h"
#include "common/offload/sgl.h"
#include "drivers/bus/memory.h"
#include "drivers/bus/mp.h"
#include "drivers/bus/removal.h"
#include "drivers/common/queue.h"

#define MAX_PIECES 16
#define MIN_JOBS 32
/* A program tells jobs apart by 16 bits. */
#define MAX_JOBS 32768
/* More jobs than this wait in the ring. */
#define MAX_REQUESTS 1024u
/* As many patterns as fit inline where a write has its list. */
#define INLINE_PATTERNS (MAX_PIECES * MLXK_SEG_BYTES / sizeof(uint64_t) - 1)
#define MAX_FILL_WQES 7
#define STOP_SECONDS 5
#define STOP_PAUSE_US 50

MLXK_LOG_DEFINE("pmd.dma.mlxk")

/* A list without its empty pieces. */
struct list {
	unsigned int count;
	uint64_t bytes;
	struct mlxk_sge pieces[MAX_PIECES]; /* Their lkeys are big-endian, and set for each post. */
};

enum job_kind {
	COPY,
	COPY_LISTS, /* They are at the same index of `lists`, and only the fence is set. */
	FILL,
};

struct job {
	uint64_t source; /* Or the pattern. */
	uint64_t destination;
	uint32_t length;
	uint8_t fence; /* An MLXK_CTRL_FENCE_*. */
	uint8_t kind;
};

struct channel {
	struct mlxk_op_queue base; /* Its ring holds what is submitted. */
	struct job *jobs;
	struct list (*lists)[2]; /* Source and destination. */
	uint32_t next; /* The next job to enqueue: at or after ring.head. */
	uint32_t started_at; /* Programs count jobs from 0 at each start. */
	struct mlxk_adapter *adapter;
};

/* Whether the range has an lkey, which is then in `mrs`. Addresses are virtual. */
static __rte_always_inline bool is_registered(struct mlxk_mr_cache *mrs, uint64_t address,
					      uint32_t bytes)
{
	return address + bytes >= address && mlxk_mr_cache_get(mrs, address, bytes, NULL) == 0;
}

static __rte_always_inline int post_copy(struct channel *channel, const struct job *job)
{
	struct mlxk_ring *ring = &channel->base.ring;

	if (unlikely(job->length - 1u >= MLXK_MAX_LENGTH))
		return RTE_DMA_STATUS_INVALID_LENGTH;
	if (unlikely(!is_registered(&channel->base.src_mrs, job->source, job->length)))
		return RTE_DMA_STATUS_INVALID_SRC_ADDR;
	if (unlikely(!is_registered(&channel->base.dst_mrs, job->destination, job->length)))
		return RTE_DMA_STATUS_INVALID_DST_ADDR;
	if (unlikely(mlxk_overlaps_in_part(job->destination, job->source, job->length)))
		return RTE_DMA_STATUS_INVALID_ADDR;
	mlxk_data_seg_set(mlxk_transfer_list(ring->qp), job->source, job->length,
			  channel->base.src_mrs.range.lkey);
	mlxk_transfer_post(ring->qp, MLXK_OPCODE_WRITE, 1, job->destination,
			   channel->base.dst_mrs.range.lkey, job->fence | MLXK_CTRL_CQE_ON_ERROR,
			   ring->posted);
	return MLXK_POSTED;
}

static bool find_lkeys(struct mlxk_mr_cache *mrs, struct list *list)
{
	for (struct mlxk_sge *piece = list->pieces; piece != list->pieces + list->count; piece++) {
		if (!is_registered(mrs, piece->address, piece->length))
			return false;
		piece->key = mrs->range.lkey;
	}
	return true;
}

/* Everything is checked first, so a job that is refused has copied nothing. */
static __rte_noinline int post_lists(struct channel *channel, const struct job *job,
				     struct list *from, struct list *to)
{
	struct mlxk_ring *ring = &channel->base.ring;
	struct mlxk_cursor next = { from->pieces, 0 };

	if (to->count > mlxk_qp_free_slots(ring->qp))
		return MLXK_NOT_YET;
	if (!find_lkeys(&channel->base.src_mrs, from))
		return RTE_DMA_STATUS_INVALID_SRC_ADDR;
	if (!find_lkeys(&channel->base.dst_mrs, to))
		return RTE_DMA_STATUS_INVALID_DST_ADDR;
	if (from->bytes != to->bytes || from->bytes - 1 >= MLXK_MAX_LENGTH)
		return RTE_DMA_STATUS_INVALID_LENGTH;
	if (mlxk_offload_check_overlap((struct mlxk_sgl){ to->pieces, to->count },
				       (struct mlxk_sgl){ from->pieces, from->count }))
		return RTE_DMA_STATUS_INVALID_ADDR;
	for (unsigned int i = 0; i < to->count; i++) {
		uint8_t signal =
			i + 1 < to->count ? MLXK_CTRL_CQE_ON_FIRST_ERROR : MLXK_CTRL_CQE_ON_ERROR;
		struct mlxk_sge sges[MAX_PIECES];
		unsigned int segs;

		mlxk_cursor_take(&next, to->pieces[i].length, MAX_PIECES, sges, &segs);
		mlxk_data_segs_set(mlxk_transfer_list(ring->qp), sges, segs);
		mlxk_transfer_post(ring->qp, MLXK_OPCODE_WRITE, segs, to->pieces[i].address,
				   to->pieces[i].key,
				   (i ? MLXK_CTRL_FENCE_NONE : job->fence) | signal, ring->posted);
	}
	return MLXK_POSTED;
}

/* Sets the list of a write to the first bytes of a fill. Returns its segments. */
static unsigned int inline_pattern(void *list, uint64_t pattern, uint32_t bytes)
{
	const rte_be32_t header = rte_cpu_to_be_32(MLXK_DATA_INLINE | bytes);

	memcpy(list, &header, sizeof(header));
	for (uint32_t at = 0; at < bytes; at += sizeof(pattern))
		memcpy(RTE_PTR_ADD(list, sizeof(header) + at), &pattern, sizeof(pattern));
	return (sizeof(header) + bytes + MLXK_SEG_BYTES - 1) / MLXK_SEG_BYTES;
}

/*
 * The first write has the pattern inline. Each further one waits for the last, and gathers what is
 * filled so far up to MAX_PIECES times. So no buffer holds patterns, and 1 GiB takes MAX_FILL_WQES.
 */
static __rte_noinline int post_fill(struct channel *channel, const struct job *job)
{
	struct mlxk_ring *ring = &channel->base.ring;
	struct mlxk_mr_cache *mrs = &channel->base.dst_mrs;
	uint32_t start = 0, end = RTE_MIN(job->length, INLINE_PATTERNS * sizeof(job->source));
	unsigned int segs;

	if (job->length - 1u >= MLXK_MAX_LENGTH)
		return RTE_DMA_STATUS_INVALID_LENGTH;
	if (!is_registered(mrs, job->destination, job->length))
		return RTE_DMA_STATUS_INVALID_DST_ADDR;
	if (mlxk_qp_free_slots(ring->qp) < MAX_FILL_WQES)
		return MLXK_NOT_YET;
	segs = inline_pattern(mlxk_transfer_list(ring->qp), job->source, end);
	for (;;) {
		uint8_t signal =
			end < job->length ? MLXK_CTRL_CQE_ON_FIRST_ERROR : MLXK_CTRL_CQE_ON_ERROR;

		mlxk_transfer_post(ring->qp, MLXK_OPCODE_WRITE, segs, job->destination + start,
				   mrs->range.lkey,
				   (start ? MLXK_CTRL_FENCE_STRONG : job->fence) | signal,
				   ring->posted);
		if (end == job->length)
			return MLXK_POSTED;
		for (start = end, segs = 0; segs < MAX_PIECES && end < job->length; segs++) {
			uint32_t bytes = RTE_MIN(start, job->length - end);

			mlxk_data_seg_set(mlxk_transfer_list(ring->qp) + segs, job->destination,
					  bytes, mrs->range.lkey);
			end += bytes;
		}
	}
}

static int post_one(void *queue, uint32_t index)
{
	struct channel *channel = queue;
	const struct job *job = &channel->jobs[index];

	if (likely(job->kind == COPY))
		return post_copy(channel, job);
	if (job->kind == FILL)
		return post_fill(channel, job);
	return post_lists(channel, job, &channel->lists[index][0], &channel->lists[index][1]);
}

static void post_backlog(void *queue)
{
	mlxk_op_queue_post(queue, 1, NULL, post_one);
}

/* Collects completions, and posts what has been waiting for room. */
static void advance(struct channel *channel)
{
	mlxk_ring_poll(&channel->base.ring);
	if (unlikely(mlxk_ring_has_backlog(&channel->base.ring)))
		post_backlog(channel);
}

static int submit(void *opaque, uint16_t vchan __rte_unused)
{
	struct channel *channel = opaque;

	channel->base.enqueued += channel->next - channel->base.ring.head;
	channel->base.ring.head = channel->next;
	post_backlog(channel);
	return 0;
}

static uint16_t capacity(const void *opaque, uint16_t vchan __rte_unused)
{
	const struct channel *channel = opaque;

	if (unlikely(mlxk_dev_is_removed(channel->adapter->dev)))
		return 0;
	return channel->base.ring.mask + 1 - (channel->next - channel->base.ring.tail);
}

static __rte_always_inline int enqueue(struct channel *channel, struct job job, uint64_t flags)
{
	uint32_t index = channel->next++;

	job.fence = flags & RTE_DMA_OP_FLAG_FENCE ? MLXK_CTRL_FENCE_STRONG : MLXK_CTRL_FENCE_NONE;
	channel->jobs[index & channel->base.ring.mask] = job;
	if (flags & RTE_DMA_OP_FLAG_SUBMIT)
		submit(channel, 0);
	return (uint16_t)(index - channel->started_at);
}

static int copy(void *opaque, uint16_t vchan, rte_iova_t source, rte_iova_t destination,
		uint32_t length, uint64_t flags)
{
	if (unlikely(!capacity(opaque, vchan)))
		return -ENOSPC;
	return enqueue(
		opaque,
		(struct job){ .source = source, .destination = destination, .length = length },
		flags);
}

static int fill(void *opaque, uint16_t vchan, uint64_t pattern, rte_iova_t destination,
		uint32_t length, uint64_t flags)
{
	if (unlikely(!capacity(opaque, vchan)))
		return -ENOSPC;
	return enqueue(opaque, (struct job){ pattern, destination, length, .kind = FILL }, flags);
}

static void keep_list(struct list *list, const struct rte_dma_sge *pieces, unsigned int count)
{
	list->bytes = list->count = 0;
	for (; count--; pieces++) {
		list->pieces[list->count] = (struct mlxk_sge){ pieces->addr, pieces->length, 0 };
		list->count += pieces->length != 0;
		list->bytes += pieces->length;
	}
}

static int copy_lists(void *opaque, uint16_t vchan, const struct rte_dma_sge *source,
		      const struct rte_dma_sge *destination, uint16_t sources,
		      uint16_t destinations, uint64_t flags)
{
	struct channel *channel = opaque;
	struct list *lists = channel->lists[channel->next & channel->base.ring.mask];

	if (sources - 1u >= MAX_PIECES || destinations - 1u >= MAX_PIECES)
		return -EINVAL;
	if (!capacity(channel, vchan))
		return -ENOSPC;
	keep_list(&lists[0], source, sources);
	keep_list(&lists[1], destination, destinations);
	return enqueue(channel, (struct job){ .kind = COPY_LISTS }, flags);
}

static uint16_t report(struct channel *channel, uint16_t count, uint16_t *last)
{
	channel->base.dequeued += count;
	*last = channel->base.ring.tail - 1 - channel->started_at;
	return count;
}

/* It stops before a failed job, which only completed_with_status() takes. */
static uint16_t completed(void *opaque, uint16_t vchan __rte_unused, uint16_t most, uint16_t *last,
			  bool *has_error)
{
	struct channel *channel = opaque;
	struct mlxk_ring *ring = &channel->base.ring;
	uint16_t count;

	advance(channel);
	count = RTE_MIN((uint32_t)most, mlxk_ring_finished(ring));
	for (uint16_t i = 0; unlikely(ring->failures) && i < count; i++) {
		if (ring->outcomes[(ring->tail + i) & ring->mask].state != MLXK_OP_DONE) {
			*has_error = true;
			count = i;
		}
	}
	ring->tail += count;
	return report(channel, count, last);
}

static enum rte_dma_status_code status_of(struct mlxk_outcome outcome)
{
	if (outcome.state != MLXK_OP_FAILED)
		return outcome.state == MLXK_OP_DONE ? RTE_DMA_STATUS_SUCCESSFUL : outcome.reason;
	if (outcome.result == MLXK_RESULT_LOCAL_PROTECTION)
		return RTE_DMA_STATUS_INVALID_SRC_ADDR;
	if (outcome.result == MLXK_RESULT_REMOTE_ACCESS)
		return RTE_DMA_STATUS_INVALID_DST_ADDR;
	return RTE_DMA_STATUS_ERROR_UNKNOWN;
}

static uint16_t completed_with_status(void *opaque, uint16_t vchan __rte_unused, uint16_t most,
				      uint16_t *last, enum rte_dma_status_code *statuses)
{
	struct channel *channel = opaque;
	uint16_t count;

	advance(channel);
	count = RTE_MIN((uint32_t)most, mlxk_ring_finished(&channel->base.ring));
	for (uint16_t i = 0; i < count; i++) {
		statuses[i] = status_of(mlxk_ring_take(&channel->base.ring));
		channel->base.errors += statuses[i] != RTE_DMA_STATUS_SUCCESSFUL;
	}
	return report(channel, count, last);
}

static struct channel *channel_of(const struct rte_dma_dev *dma)
{
	return dma->data->dev_private;
}

static int get_info(const struct rte_dma_dev *dma __rte_unused, struct rte_dma_info *info,
		    uint32_t size __rte_unused)
{
	info->dev_capa = RTE_DMA_CAPA_MEM_TO_MEM | RTE_DMA_CAPA_HANDLES_ERRORS |
			 RTE_DMA_CAPA_OPS_COPY | RTE_DMA_CAPA_OPS_COPY_SG | RTE_DMA_CAPA_OPS_FILL;
	info->max_vchans = 1;
	info->min_desc = MIN_JOBS;
	info->max_desc = MAX_JOBS;
	info->max_sges = MAX_PIECES;
	return 0;
}

static int configure(struct rte_dma_dev *dma __rte_unused,
		     const struct rte_dma_conf *conf __rte_unused, uint32_t size __rte_unused)
{
	return 0;
}

static int release_channel(struct channel *channel)
{
	int err = mlxk_ring_destroy(&channel->base.ring);

	if (err)
		return err;
	rte_free(channel->lists);
	*channel = (struct channel){ .adapter = channel->adapter };
	return 0;
}

static int setup_channel(struct rte_dma_dev *dma, uint16_t vchan __rte_unused,
			 const struct rte_dma_vchan_conf *conf, uint32_t conf_size __rte_unused)
{
	struct channel *channel = channel_of(dma);
	const struct mlxk_adapter *adapter = channel->adapter;
	uint32_t size = rte_align32pow2(conf->nb_desc);
	const struct mlxk_ring_attr attr = { size, RTE_MIN(size, MAX_REQUESTS),
					     .max_sges = MAX_PIECES };
	int err = release_channel(channel);

	if (err)
		return err;
	channel->lists =
		rte_calloc_socket("mlxk", size, sizeof(*channel->lists) + sizeof(*channel->jobs), 0,
				  dma->data->numa_node);
	if (!channel->lists)
		return MLXK_FAIL(-ENOMEM, adapter->dev->name, "no memory for %u copies", size);
	channel->jobs = (struct job *)(channel->lists + size);
	err = mlxk_op_queue_create(adapter, attr, &channel->base);
	if (err)
		release_channel(channel);
	return err;
}

static int start(struct rte_dma_dev *dma)
{
	struct channel *channel = channel_of(dma);

	if (!channel->base.ring.qp)
		return MLXK_FAIL(-EINVAL, dma->data->dev_name, "its channel is not set up");
	channel->started_at = channel->next;
	return 0;
}

static int get_status(const struct rte_dma_dev *dma, uint16_t vchan __rte_unused,
		      enum rte_dma_vchan_status *status)
{
	struct channel *channel = channel_of(dma);

	if (channel->base.ring.qp)
		advance(channel);
	if (channel->base.ring.state == MLXK_RING_DOWN)
		*status = RTE_DMA_VCHAN_HALTED_ERROR;
	else
		*status = channel->base.ring.done == channel->base.ring.head ? RTE_DMA_VCHAN_IDLE :
									       RTE_DMA_VCHAN_ACTIVE;
	return 0;
}

/* Waits for what was submitted, and forgets all jobs. */
static int stop(struct rte_dma_dev *dma)
{
	uint64_t deadline = rte_get_timer_cycles() + STOP_SECONDS * rte_get_timer_hz();
	struct channel *channel = channel_of(dma);
	struct mlxk_ring *ring = &channel->base.ring;

	for (advance(channel); ring->done != ring->head; advance(channel)) {
		if (rte_get_timer_cycles() > deadline) {
			MLXK_LOG(ERR, dma->data->dev_name,
				 "its copies did not end in %d s; set its channel up again",
				 STOP_SECONDS);
			return release_channel(channel);
		}
		/* This may be the thread that would hear of a removal. */
		if (!mlxk_removal_check(channel->adapter))
			rte_delay_us_sleep(STOP_PAUSE_US);
	}
	while (mlxk_ring_finished(ring))
		mlxk_ring_take(ring);
	channel->next = ring->head;
	return 0;
}

static int close_device(struct rte_dma_dev *dma)
{
	struct channel *channel = channel_of(dma);
	int err = release_channel(channel);

	if (!err)
		mlxk_class_closed(channel->adapter, MLXK_CLASS_DMA);
	return err;
}

static int get_stats(const struct rte_dma_dev *dma, uint16_t vchan __rte_unused,
		     struct rte_dma_stats *stats, uint32_t size __rte_unused)
{
	const struct mlxk_op_queue *queue = dma->data->dev_private;

	*stats = (struct rte_dma_stats){ queue->enqueued, queue->dequeued, queue->errors };
	return 0;
}

static int reset_stats(struct rte_dma_dev *dma, uint16_t vchan __rte_unused)
{
	mlxk_op_queue_reset_stats(&channel_of(dma)->base);
	return 0;
}

static const struct rte_dma_dev_ops ops = {
	.dev_info_get = get_info,
	.dev_configure = configure,
	.dev_start = start,
	.dev_stop = stop,
	.dev_close = close_device,
	.vchan_setup = setup_channel,
	.vchan_status = get_status,
	.stats_get = get_stats,
	.stats_reset = reset_stats,
};

static int probe(struct mlxk_adapter *adapter, const void *args __rte_unused)
{
	struct rte_dma_dev *dma;
	int err;

	/* To fail would cost the process its Ethernet port too. */
	if (mlxk_is_secondary()) {
		MLXK_LOG(NOTICE, adapter->device->name, "only the primary process has its dmadev");
		return 0;
	}
	if (rte_eal_iova_mode() != RTE_IOVA_VA)
		return MLXK_FAIL(-ENOTSUP, adapter->dev->name,
				 "the adapter copies by virtual address; give EAL --iova-mode=va");
	err = mlxk_offload_find_copy(adapter->dev);
	if (err)
		return err;
	dma = rte_dma_pmd_allocate(adapter->dev->name, adapter->device->numa_node,
				   sizeof(struct channel));
	if (!dma)
		return MLXK_FAIL(-ENOMEM, adapter->dev->name, "DPDK has no room for a dmadev");
	channel_of(dma)->adapter = adapter;
	dma->device = adapter->device;
	dma->dev_ops = &ops;
	dma->fp_obj->dev_private = channel_of(dma);
	dma->fp_obj->copy = copy;
	dma->fp_obj->copy_sg = copy_lists;
	dma->fp_obj->fill = fill;
	dma->fp_obj->submit = submit;
	dma->fp_obj->completed = completed;
	dma->fp_obj->completed_status = completed_with_status;
	dma->fp_obj->burst_capacity = capacity;
	dma->state = RTE_DMA_DEV_READY;
	mlxk_removal_tell_eal(adapter);
	return 0;
}

static int remove_device(struct mlxk_adapter *adapter)
{
	int16_t id;

	if (mlxk_is_secondary()) {
		mlxk_class_closed(adapter, MLXK_CLASS_DMA);
		return 0;
	}
	id = (int16_t)rte_dma_get_dev_id_by_name(adapter->dev->name);
	rte_dma_stop(id);
	return rte_dma_close(id);
}

RTE_INIT(register_dma)
{
	static const struct mlxk_devarg none[] = { { 0 } };
	static const struct mlxk_class class = {
		.id = MLXK_CLASS_DMA, .args = none, .probe = probe, .remove = remove_device
	};

	mlxk_class_register(&class);
}

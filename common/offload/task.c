/* SPDX-License-Identifier: BSD-3-Clause */
/* Cuts an accelerator's tasks into steps, posts their WQEs, and reads their signature errors. */

#include "common/offload/task.h"

#define BOTH_BSFS (MLXK_WORK_XTS | MLXK_WORK_CRC)

/* One step of a task. */
struct cut {
	const struct mlxk_sge *from, *to;
	unsigned int from_count, to_count;
	uint64_t offset; /* In the source, as is `bytes`. */
	uint32_t bytes;
	bool last; /* Of its pass. */
};

struct pieces {
	struct mlxk_sge from[MLXK_MAX_READ_SGES], to[MLXK_MAX_READ_SGES];
};

static __rte_always_inline bool has_both_bsfs(unsigned int work)
{
	return (work & BOTH_BSFS) == BOTH_BSFS;
}

static unsigned int most_sources(const struct mlxk_qp *qp, unsigned int work)
{
	/* A read has one far side, which only a UMR can gather. */
	if (!work)
		return 1;
	/* A second BSF takes the place of the list's last block. */
	return has_both_bsfs(work) ? MLXK_UMR_PADDED(qp->max_sges) - MLXK_BSF_OCTWORDS :
				     qp->max_sges;
}

/* The last piece of a read is kept for the checksum. */
static unsigned int most_destinations(const struct mlxk_qp *qp, unsigned int work)
{
	return qp->max_sges - !!(work & MLXK_WORK_CRC);
}

static __rte_always_inline uint32_t most_bytes(const struct mlxk_ring *ring,
					       const struct mlxk_task *task, unsigned int work)
{
	if (work & MLXK_WORK_SINK)
		return (ring->qp->max_sges - 1) * MLXK_SINK_BYTES;
	if (work & MLXK_WORK_XTS && !ring->dev->offload.many_blocks)
		return task->unit;
	/* The read is longer by its signatures. */
	return work & (MLXK_WORK_CRC | MLXK_WORK_INSERT) ? MLXK_MAX_LENGTH / 2 : MLXK_MAX_LENGTH;
}

/* Lists the most of `bytes` that fits both lists, and says whether both came equally far. */
static bool try_cut(const struct mlxk_qp *qp, const struct mlxk_task *task, unsigned int work,
		    struct mlxk_progress *progress, uint32_t bytes, struct cut *cut,
		    struct pieces *pieces)
{
	uint32_t gathered = mlxk_cursor_take(&progress->from, bytes, most_sources(qp, work),
					     pieces->from, &cut->from_count);
	bool resizes = work & MLXK_WORK_DIF;

	cut->bytes = gathered;
	if (!(work & MLXK_WORK_SINK)) {
		uint32_t scattered = mlxk_cursor_take(
			&progress->to, resizes ? gathered / task->unit * task->to_unit : gathered,
			most_destinations(qp, work), pieces->to, &cut->to_count);

		cut->bytes = resizes ? scattered / task->to_unit * task->unit : scattered;
	}
	progress->bytes += cut->bytes;
	return cut->bytes == gathered;
}

/* Finds the next step, which is empty if the task cannot move on. */
static struct cut cut_step(const struct mlxk_ring *ring, const struct mlxk_task *task,
			   unsigned int work, struct mlxk_progress *progress, struct pieces *pieces)
{
	struct cut cut = { pieces->from, pieces->to, .offset = progress->bytes };
	uint64_t left = task->bytes - progress->bytes;
	struct mlxk_progress before;
	uint32_t bytes;
	bool even;

	if (!progress->bytes)
		*progress = (struct mlxk_progress){ .to.sge = task->to.sges,
						    .from.sge = task->from.sges };
	before = *progress;
	bytes = RTE_MIN(left, (uint64_t)most_bytes(ring, task, work));
	even = try_cut(ring->qp, task, work, progress, bytes, &cut, pieces);
	bytes = cut.bytes;
	if (work & (MLXK_WORK_XTS | MLXK_WORK_DIF) &&
	    (bytes < left || !mlxk_xts_length_is_valid(bytes, task->unit)))
		bytes -= bytes % task->unit;
	if (!even || bytes != cut.bytes) {
		*progress = before;
		try_cut(ring->qp, task, work, progress, bytes, &cut, pieces);
	}
	cut.last = cut.bytes == left;
	return cut;
}

bool mlxk_task_can_split(const struct mlxk_poster *poster, const struct mlxk_task *task)
{
	struct mlxk_progress progress = { 0 };
	struct pieces pieces;

	if (task->from.count <= most_sources(poster->ring.qp, task->work) &&
	    task->to.count <= most_destinations(poster->ring.qp, task->work))
		return true;
	while (progress.bytes < task->bytes)
		if (!cut_step(&poster->ring, task, task->work, &progress, &pieces).bytes)
			return false;
	return true;
}

static __rte_always_inline void copy_pieces(struct mlxk_data_seg *segs, const struct mlxk_sge *sges,
					    unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		mlxk_data_seg_set(&segs[i], sges[i].address, sges[i].length,
				  rte_cpu_to_be_32(sges[i].key));
}

static __rte_always_inline void set_xts(struct mlxk_crypto_bsf *bsf, const struct mlxk_task *task,
					const struct cut *cut)
{
	uint64_t blocks = cut->offset / task->unit;
	struct mlxk_xts xts = task->xts;

	xts.tweak.low += blocks;
	xts.tweak.high += xts.tweak.low < blocks;
	mlxk_xts_bsf_set(bsf, &xts, cut->bytes);
}

static __rte_always_inline void set_crc(struct mlxk_signature_bsf *bsf, struct mlxk_poster *poster,
					const struct cut *cut)
{
	poster->checksums += !cut->offset;
	mlxk_crc_bsf_set(bsf, MLXK_CRC_WIRE, MLXK_CRC_SEED_ONES, !cut->offset, cut->last,
			 poster->steps[poster->checksums & poster->step_mask].crc_psv.id,
			 cut->bytes);
}

/* As rdma-core's mlx5_umr_fill_sig_bsf. A read inserts on the wire side, and strips from memory. */
static __rte_always_inline void set_dif(struct mlxk_signature_bsf *bsf, const struct mlxk_dif *dif,
					bool inserts, uint32_t reference_tag, uint32_t psv)
{
	const uint8_t selector = dif->block_bytes == 512 ? MLXK_SELECTOR_512 : MLXK_SELECTOR_4096;
	struct mlxk_dif_bsf *domain = inserts ? &bsf->wire_dif : &bsf->memory_dif;
	bool counts = dif->type == MLXK_DIF_TYPE_1;

	memset(bsf, 0, sizeof(*bsf));
	bsf->size_type = MLXK_BSF_SIZE_64 << MLXK_BSF_SIZE_SHIFT | MLXK_BSF_TYPE_SIGNATURE;
	bsf->check_mask =
		MLXK_SIG_CHECK_GUARD | (counts ? MLXK_SIG_CHECK_REFERENCE : 0) |
		(dif->flags & MLXK_DIF_ANY_APPLICATION_TAG ? 0 : MLXK_SIG_CHECK_APPLICATION);
	bsf->raw_data_size = UINT32_MAX;
	*(inserts ? &bsf->wire_selector : &bsf->memory_selector) = selector;
	*(inserts ? &bsf->wire_block : &bsf->memory_block) = rte_cpu_to_be_32(psv);
	domain->flags = RTE_BE16(MLXK_T10_VALID | MLXK_T10_REFRESH);
	domain->application_tag = rte_cpu_to_be_16(dif->application_tag);
	domain->reference_tag = rte_cpu_to_be_32(reference_tag);
	domain->guard_type = MLXK_T10_GUARD_CRC;
	domain->repeat_seed = MLXK_T10_REPEAT;
	domain->options = counts ? MLXK_T10_COUNTS : 0;
	if (dif->flags & MLXK_DIF_ESCAPE)
		domain->options |= counts ? MLXK_T10_APPLICATION_ESCAPE : MLXK_T10_BOTH_ESCAPE;
	domain->application_mask = UINT16_MAX;
}

/* Points an mkey at the step's source, and returns its value. */
static __rte_always_inline uint32_t post_umr(struct mlxk_poster *poster,
					     const struct mlxk_task *task, unsigned int work,
					     const struct cut *cut)
{
	struct mlxk_step *step = &poster->steps[poster->umrs++ & poster->step_mask];
	const uint64_t id = poster->ring.posted | MLXK_RING_MORE;
	struct mlxk_qp *qp = poster->ring.qp;
	struct mlxk_umr_wqe *wqe = mlxk_wqe_begin(qp);
	uint32_t mkey = step->signature.value, reference_tag = 0;
	struct mlxk_signature_bsf *signature;

	copy_pieces(wqe->list, cut->from, cut->from_count);
	signature = mlxk_umr_close_list(qp, cut->from_count, cut->bytes, true);
	if (work & MLXK_WORK_DIF) {
		step->task = poster->ring.posted;
		step->first_block = cut->offset / task->unit;
		reference_tag = task->dif.reference_tag +
				(task->dif.type == MLXK_DIF_TYPE_1 ? step->first_block : 0);
		set_dif(signature, &task->dif, work & MLXK_WORK_INSERT, reference_tag,
			step->dif_psv.id);
		mlxk_umr_set_parity(wqe, step->signature_errors);
	} else if (has_both_bsfs(work)) {
		struct mlxk_crypto_bsf *crypto = (struct mlxk_crypto_bsf *)(signature + 1);

		mkey = step->both.value;
		set_crc(signature, poster, cut);
		set_xts(crypto, task, cut);
		mlxk_umr_set_parity(wqe, 0);
		wqe->umr.bsf_octwords = RTE_BE16(2 * MLXK_BSF_OCTWORDS);
		signature->size_type |= MLXK_BSF_SIZE_128 << MLXK_BSF_SIZE_SHIFT;
		*(uint8_t *)crypto |= MLXK_BSF_SIZE_128 << MLXK_BSF_SIZE_SHIFT;
	} else if (work & MLXK_WORK_CRC) {
		set_crc(signature, poster, cut);
		mlxk_umr_set_parity(wqe, step->signature_errors);
	} else {
		mkey = step->crypto.value;
		set_xts((struct mlxk_crypto_bsf *)signature, task, cut);
	}
	mlxk_wqe_post(qp, MLXK_OPCODE_UMR, MLXK_UMR_SEGS(cut->from_count, 1 + has_both_bsfs(work)),
		      MLXK_CTRL_CQE_ON_ERROR, mkey, id);
	/* rdma-core and Linux load the PSV after each such UMR. That also clears its error. */
	if (work & MLXK_WORK_DIF)
		mlxk_psv_post(qp, step->dif_psv.id, task->dif.application_tag, reference_tag,
			      poster->ring.dev->offload.umr_fence, id);
	return mkey;
}

/* Lists where the step's read puts its data, and returns in how many pieces. */
static __rte_always_inline unsigned int list_destination(const struct mlxk_poster *poster,
							 const struct mlxk_task *task,
							 unsigned int work, const struct cut *cut)
{
	struct mlxk_data_seg *segs = mlxk_transfer_list(poster->ring.qp);
	unsigned int count = 0;

	if (work & MLXK_WORK_SINK) {
		uint32_t bytes = work & MLXK_WORK_STRIP ? cut->bytes / task->unit * task->to_unit :
							  cut->bytes;

		for (uint32_t at = 0; at < bytes; at += MLXK_SINK_BYTES)
			mlxk_data_seg_set(&segs[count++], (uintptr_t)poster->sink,
					  RTE_MIN(bytes - at, (uint32_t)MLXK_SINK_BYTES),
					  poster->sink_lkey);
	} else {
		count = cut->to_count;
		copy_pieces(segs, cut->to, count);
	}
	if (work & MLXK_WORK_CRC && cut->last)
		mlxk_data_seg_set(&segs[count++],
				  (uintptr_t)mlxk_task_checksum(poster, poster->ring.posted),
				  sizeof(rte_le32_t), poster->sink_lkey);
	return count;
}

static __rte_always_inline void post_step(struct mlxk_poster *poster, const struct mlxk_task *task,
					  unsigned int work, const struct cut *cut, bool ends_task)
{
	struct mlxk_ring *ring = &poster->ring;
	/* On these adapters a region's lkey and rkey are the same. */
	struct mlxk_remote source = { cut->from->address, cut->from->key };
	uint8_t fence = MLXK_CTRL_FENCE_NONE;

	if (work) {
		source = (struct mlxk_remote){ 0, post_umr(poster, task, work, cut) };
		fence = work & MLXK_WORK_CRC ? MLXK_CTRL_FENCE_STRONG :
					       ring->dev->offload.umr_fence;
	}
	mlxk_transfer_post(ring->qp, MLXK_OPCODE_READ, list_destination(poster, task, work, cut),
			   source.address, rte_cpu_to_be_32(source.key),
			   fence | MLXK_CTRL_CQE_ALWAYS,
			   ring->posted | (ends_task ? 0 : MLXK_RING_MORE));
	ring->posted += ends_task;
}

/*
 * With one BSF for each, the adapter checksums only ciphertext (NVIDIA's SPDK:
 * module/accel/mlx5/accel_mlx5.c). So plain data gets a pass of its own, before it is overwritten.
 */
static __rte_noinline void post_next_step(struct mlxk_poster *poster, const struct mlxk_task *task)
{
	struct mlxk_ring *ring = &poster->ring;
	uint64_t first_pass = task->work & MLXK_WORK_CRC_FIRST ? task->bytes : 0;
	bool in_first = ring->partial < first_pass, ends_task;
	unsigned int work = in_first ? MLXK_WORK_CRC | MLXK_WORK_SINK : task->work;
	struct pieces pieces;
	struct cut cut;

	/* The ring clears `partial` when it recovers. */
	poster->progress.bytes = ring->partial - (in_first ? 0 : first_pass);
	cut = cut_step(ring, task, work, &poster->progress, &pieces);
	ends_task = !in_first && cut.last;
	post_step(poster, task, work, &cut, ends_task);
	ring->partial = ends_task ? 0 : ring->partial + cut.bytes;
}

/* Where the task's own lists are a step, the compiler knows the whole shape of its WQEs. */
static __rte_always_inline void post_task(struct mlxk_poster *poster, const struct mlxk_task *task,
					  unsigned int work)
{
	const struct cut whole = { task->from.sges, task->to.sges, 1, 1, 0, task->bytes, true };

	if (likely(task->from.count == 1 && task->to.count <= 1 &&
		   task->bytes <= most_bytes(&poster->ring, task, work) &&
		   (!(work & MLXK_WORK_XTS) || mlxk_xts_length_is_valid(task->bytes, task->unit))))
		post_step(poster, task, work, &whole, true);
	else
		post_next_step(poster, task);
}

#define CASE(work)                             \
	case work:                             \
		post_task(poster, task, work); \
		break

static __rte_always_inline void post_by_work(struct mlxk_poster *poster,
					     const struct mlxk_task *task)
{
	switch (task->work) {
		CASE(0);
		CASE(MLXK_WORK_XTS);
		CASE(MLXK_WORK_XTS | MLXK_WORK_CRC);
		CASE(MLXK_WORK_CRC);
		CASE(MLXK_WORK_CRC | MLXK_WORK_SINK);
		CASE(MLXK_WORK_INSERT);
		CASE(MLXK_WORK_STRIP);
		CASE(MLXK_WORK_STRIP | MLXK_WORK_SINK);
	default:
		post_next_step(poster, task);
	}
}

void mlxk_task_post_backlog(struct mlxk_poster *poster)
{
	struct mlxk_ring *ring = &poster->ring;

	if (ring->state != MLXK_RING_READY)
		return;
	while (mlxk_ring_has_backlog(ring)) {
		const struct mlxk_task *task = &poster->tasks[ring->posted & ring->mask];

		if (mlxk_qp_free_slots(ring->qp) < (task->work & MLXK_WORK_DIF ? 3 : 2))
			break;
		post_by_work(poster, task);
	}
	mlxk_qp_ring(ring->qp);
}

/* The CQE's `actual` is the field as it was read, and its offset counts fields too. */
static struct mlxk_dif_error decode(const struct mlxk_sigerr_cqe *cqe, uint64_t block)
{
	uint32_t expected = rte_be_to_cpu_32(cqe->expected), actual = rte_be_to_cpu_32(cqe->actual);

	if (cqe->syndrome & RTE_BE16(MLXK_SIGERR_GUARD))
		return (struct mlxk_dif_error){ block, MLXK_DIF_GUARD, expected >> 16,
						actual >> 16 };
	if (cqe->syndrome & RTE_BE16(MLXK_SIGERR_APPLICATION))
		return (struct mlxk_dif_error){ block, MLXK_DIF_APPLICATION_TAG, (uint16_t)expected,
						(uint16_t)actual };
	return (struct mlxk_dif_error){ block, MLXK_DIF_REFERENCE_TAG,
					rte_be_to_cpu_32(cqe->expected_reference),
					rte_be_to_cpu_32(cqe->actual_reference) };
}

/* It comes before its read's completion, so the step has not been used again. */
void mlxk_task_note_mismatch(void *context, const struct mlxk_sigerr_cqe *cqe)
{
	struct mlxk_poster *poster = context;
	const struct mlxk_ring *ring = &poster->ring;
	struct mlxk_step *step = poster->steps;
	struct mlxk_task *task;

	while (step->signature.value != rte_be_to_cpu_32(cqe->mkey))
		if (step++ == &poster->steps[poster->step_mask])
			return;
	step->signature_errors++;
	task = &poster->tasks[step->task & ring->mask];
	if (step->task - ring->tail >= ring->head - ring->tail || !(task->work & MLXK_WORK_STRIP) ||
	    task->mismatched)
		return;
	task->mismatched = true;
	task->error = decode(cqe, step->first_block + rte_be_to_cpu_64(cqe->offset) / task->unit);
}

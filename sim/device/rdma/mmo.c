/* SPDX-License-Identifier: BSD-3-Clause */
/* The MMO WQE: gathers a job, hands it to its engine, and scatters the result. */
#include "sim/device/rdma/mmo.h"

#include <stdlib.h>
#include <zlib.h>

#include "sim/device/rdma/access.h"

static const struct sim_mmo_engine *const engines[] = {
#define ENGINE(name) &sim_##name##_engine,
#include "sim/device/rdma/engines.def"
#undef ENGINE
};

const struct sim_mmo_engine *sim_mmo_engine(const struct sim_model *model, unsigned int opmod)
{
	for (size_t i = 0; i < SIM_COUNT(engines); i++)
		if (engines[i]->opmod == opmod && engines[i]->log_max_bytes(model))
			return engines[i];
	return NULL;
}

bool sim_mmo_has_any(const struct sim_model *model)
{
	for (size_t i = 0; i < SIM_COUNT(engines); i++)
		if (engines[i]->log_max_bytes(model))
			return true;
	return false;
}

void sim_mmo_fill_caps(const struct sim_model *model, unsigned int number, uint8_t *page)
{
	for (size_t i = 0; i < SIM_COUNT(engines); i++)
		if (engines[i]->log_max_bytes(model))
			engines[i]->advertise(model, number, page);
}

int sim_job_fail(struct sim_job *job, uint8_t hw_syndrome, const char *reason)
{
	job->work->engine_error = hw_syndrome;
	return sim_work_error(job->work, LOCAL_QP_OPERATION, "%s", reason);
}

void sim_job_report(struct sim_job *job, const uint8_t *plain, uint32_t length)
{
	const struct sim_model *model = sim_qp_model(job->work->qp);
	bool moved = model->inflate == SIM_MODEL_INFLATE_V2 || model->lz4;
	uint32_t *words = (uint32_t *)job->opaque;
	uint64_t garble = sim_fault_hits(SIM_FAULT_garble);

	job->opaque->scattered = htobe32(garble ? sim_garble(sim_qp_object(job->work->qp)->adapter,
							     job->produced, 32, garble) :
						  job->produced);
	job->opaque->gathered = htobe32(job->in_length);
	*(moved ? words + MLXK_OPAQUE_V2_CRC32 / sizeof(*words) : &job->opaque->crc32) =
		htobe32(crc32(0, plain, length));
	*(moved ? words + MLXK_OPAQUE_V2_ADLER32 / sizeof(*words) : &job->opaque->adler32) =
		htobe32(adler32(1, plain, length));
}

static const struct mlxk_mmo_wqe *wqe_of(const struct sim_work *work)
{
	return (const struct mlxk_mmo_wqe *)work->wqe.bytes;
}

static const struct sim_mmo_engine *engine_of(const struct sim_work *work)
{
	return sim_mmo_engine(sim_qp_model(work->qp),
			      be32toh(work->wqe.ctrl.opmod_idx_opcode) >> 24);
}

static int check_wqe(struct sim_work *work)
{
	const struct sim_mmo_engine *engine = engine_of(work);
	const struct mlxk_mmo_wqe *wqe = wqe_of(work);

	if (!engine || !work->qp->has_mmo)
		return sim_work_violation(work, WQE_CAPABILITY,
					  "the card lacks that engine, or the queue pair `mmo`");
	if (work->wqe.size != sizeof(*wqe))
		return sim_work_violation(work, WQE_SIZE, "an MMO WQE is one block");
	if (!wqe->gather.byte_count || !wqe->scatter.byte_count)
		return sim_work_violation(work, EMPTY_SEGMENT, "a card may take 0 for 2 GiB");
	if (be64toh(wqe->opaque_addr) % engine->opaque_bytes)
		return sim_work_violation(work, MMO_OPAQUE, "its address is not a multiple of %zu",
					  engine->opaque_bytes);
	if (be32toh(wqe->gather.byte_count) >
		    1ull << engine->log_max_bytes(sim_qp_model(work->qp)) ||
	    be32toh(wqe->scatter.byte_count) & MLXK_DATA_INLINE)
		return sim_work_error(work, LOCAL_LENGTH,
				      "a segment is longer than the engine takes");
	return 0;
}

static bool copy_opaque(struct sim_access *access)
{
	struct sim_work *work = access->work;

	return sim_access_copy(access, be32toh(wqe_of(work)->opaque_lkey),
			       be64toh(wqe_of(work)->opaque_addr), &work->opaque,
			       engine_of(work)->opaque_bytes);
}

static int run(struct sim_work *work, uint8_t *in)
{
	const struct mlxk_mmo_wqe *wqe = wqe_of(work);
	struct sim_access access = sim_local_access(work, false);
	struct sim_job job = { .work = work,
			       .control1 = be32toh(wqe->ctrl.imm),
			       .control2 = be32toh(wqe->control2),
			       .in = in,
			       .in_length = be32toh(wqe->gather.byte_count),
			       .out_room = be32toh(wqe->scatter.byte_count),
			       .opaque = &work->opaque };
	int syndrome;

	if (!copy_opaque(&access) || !sim_access_copy(&access, be32toh(wqe->gather.lkey),
						      be64toh(wqe->gather.addr), in, job.in_length))
		return access.syndrome;
	sim_work_reserve(work, job.out_room);
	job.out = work->data;
	work->opaque.syndrome = 0;
	syndrome = engine_of(work)->run(&job);
	work->length = job.produced;
	if (work->engine_error)
		work->opaque.syndrome = htobe32(work->engine_error);
	/* An engine's error is reported at retirement, after the opaque area has been written. */
	return work->engine_error ? 0 : syndrome;
}

int sim_mmo_issue(struct sim_work *work)
{
	const struct mlxk_mmo_wqe *wqe = wqe_of(work);
	int syndrome = check_wqe(work);
	uint8_t *in;

	if (syndrome)
		return syndrome;
	sim_mkey_note_use(work, be32toh(wqe->gather.lkey), true);
	sim_mkey_note_use(work, be32toh(wqe->scatter.lkey), true);
	in = sim_resize(NULL, be32toh(wqe->gather.byte_count));
	syndrome = run(work, in);
	free(in);
	return syndrome;
}

int sim_mmo_retire(struct sim_work *work)
{
	const struct mlxk_data_seg *scatter = &wqe_of(work)->scatter;
	struct sim_access access = sim_local_access(work, true);

	if (sim_access_copy(&access, be32toh(scatter->lkey), be64toh(scatter->addr), work->data,
			    work->length) &&
	    copy_opaque(&access))
		return work->engine_error ? MLXK_SYNDROME_LOCAL_QP_OPERATION : 0;
	work->engine_error = 0;
	return access.syndrome;
}

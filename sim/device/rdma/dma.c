/* SPDX-License-Identifier: BSD-3-Clause */
/* The DMA engine: copies, and yields the data's checksums. */
#include "sim/device/rdma/mmo.h"

#define LOG_MAX_BYTES 21

static unsigned int log_max_bytes(const struct sim_model *model)
{
	return model->dma ? LOG_MAX_BYTES : 0;
}

static void advertise(const struct sim_model *model, unsigned int number, uint8_t *page)
{
	if (number != MLXK_CAP_GENERAL)
		return;
	MLXK_SET(cmd_hca_cap, page, dma_mmo_qp, 1);
	MLXK_SET(cmd_hca_cap, page, log_dma_mmo_size, log_max_bytes(model));
}

static int run(struct sim_job *job)
{
	if (job->control1 || job->control2)
		return sim_work_violation(job->work, WQE_RESERVED, "a copy has no control words");
	if (job->out_room < job->in_length)
		return sim_job_fail(job, MLXK_MMO_OUT_OF_SPACE,
				    "the destination is shorter than the source");
	job->produced = job->in_length;
	sim_job_report(job, memcpy(job->out, job->in, job->produced), job->produced);
	return 0;
}

const struct sim_mmo_engine sim_dma_engine = {
	.opmod = MLXK_MMO_DMA,
	.opaque_bytes = MLXK_BLOCK_BYTES,
	.log_max_bytes = log_max_bytes,
	.advertise = advertise,
	.run = run,
};

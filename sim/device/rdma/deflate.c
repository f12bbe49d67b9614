/* SPDX-License-Identifier: BSD-3-Clause */
/* The compress and decompress engines, on zlib. Both work on whole raw deflate streams. */
#include <stddef.h>
#include <zlib.h>

#include "sim/device/rdma/mmo.h"

#define LOG_MAX_BYTES 27
#define LOG_MIN_BLOCK 4
#define LOG_WINDOW_UNIT 10
#define MEMORY_LEVEL 8
#define NIBBLE 0xf
#define CONTROL_BITS                                                                \
	(NIBBLE << MLXK_DEFLATE_WINDOW_SHIFT | NIBBLE << MLXK_DEFLATE_BLOCK_SHIFT | \
	 NIBBLE << MLXK_DEFLATE_DYNAMIC_SHIFT)

/*
 * zlib's memory, for one job at a time. From malloc(), each job would grow and trim the program's
 * heap, and so empty its TLB as no card does.
 */
static struct {
	size_t used;
	max_align_t cells[(512 << 10) / sizeof(max_align_t)];
} arena;

static void *take_memory(void *unused, unsigned int items, unsigned int size)
{
	size_t first = arena.used;

	(void)unused;
	arena.used += (size_t)items * size / sizeof(arena.cells[0]) + 1;
	return arena.used <= SIM_COUNT(arena.cells) ? &arena.cells[first] : NULL;
}

static void leave_memory(void *unused, void *block)
{
	(void)unused;
	(void)block;
}

static z_stream stream_of(const struct sim_job *job)
{
	arena.used = 0;
	return (z_stream){ .next_in = (uint8_t *)job->in,
			   .avail_in = job->in_length,
			   .next_out = job->out,
			   .avail_out = job->out_room,
			   .zalloc = take_memory,
			   .zfree = leave_memory };
}

static unsigned int log_max_to_compress(const struct sim_model *model)
{
	return model->deflate ? LOG_MAX_BYTES : 0;
}

static void advertise_compress(const struct sim_model *model, unsigned int number, uint8_t *page)
{
	if (number != MLXK_CAP_GENERAL)
		return;
	MLXK_SET(cmd_hca_cap, page, compress_mmo_qp, 1);
	MLXK_SET(cmd_hca_cap, page, log_compress_mmo_size, log_max_to_compress(model));
	MLXK_SET(cmd_hca_cap, page, compress_min_block_size, LOG_MIN_BLOCK);
}

static int run_compress(struct sim_job *job)
{
	int log_window =
		(int)(job->control1 >> MLXK_DEFLATE_WINDOW_SHIFT & NIBBLE) + LOG_WINDOW_UNIT;
	bool dynamic = job->control1 >> MLXK_DEFLATE_DYNAMIC_SHIFT & NIBBLE;
	z_stream stream = stream_of(job);
	int result;

	if (job->control1 & ~CONTROL_BITS || job->control2 || log_window > MAX_WBITS + 1 ||
	    (job->control1 >> MLXK_DEFLATE_BLOCK_SHIFT & NIBBLE) < LOG_MIN_BLOCK)
		return sim_work_violation(job->work, WQE_RESERVED, "no such window, block or mode");
	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED,
			 log_window > MAX_WBITS ? -MAX_WBITS : -log_window, MEMORY_LEVEL,
			 dynamic ? Z_DEFAULT_STRATEGY : Z_FIXED) != Z_OK)
		return sim_job_fail(job, SIM_CORRUPT_STREAM, "zlib has no memory");
	result = deflate(&stream, Z_FINISH);
	/* With output that fits exactly, zlib needs one more call to say that it has ended. */
	if (result == Z_OK) {
		uint8_t beyond;

		stream.next_out = &beyond;
		stream.avail_out = 1;
		result = deflate(&stream, Z_FINISH);
	}
	deflateEnd(&stream);
	job->produced = stream.total_out < job->out_room ? stream.total_out : job->out_room;
	if (result != Z_STREAM_END || stream.total_out > job->out_room)
		return sim_job_fail(job, MLXK_MMO_OUT_OF_SPACE, "the stream does not fit");
	sim_job_report(job, job->in, job->in_length);
	return 0;
}

const struct sim_mmo_engine sim_compress_engine = {
	.opmod = MLXK_MMO_COMPRESS,
	.opaque_bytes = sizeof(struct mlxk_mmo_opaque),
	.log_max_bytes = log_max_to_compress,
	.advertise = advertise_compress,
	.run = run_compress,
};

static unsigned int log_max_to_decompress(const struct sim_model *model)
{
	return model->inflate || model->lz4 ? LOG_MAX_BYTES : 0;
}

static void advertise_decompress(const struct sim_model *model, unsigned int number, uint8_t *page)
{
	if (number != MLXK_CAP_GENERAL)
		return;
	if (model->inflate == SIM_MODEL_INFLATE_V2)
		mlxk_bits_set(page, MLXK_CAP_BIT_INFLATE_V2, 1, 1);
	MLXK_SET(cmd_hca_cap, page, decompress_mmo_qp, model->inflate == SIM_MODEL_INFLATE_V1);
	mlxk_bits_set(page, MLXK_CAP_BIT_LZ4_PLAIN, 1, model->lz4);
	mlxk_bits_set(page, MLXK_CAP_BIT_LZ4_CHECKSUM, 1, model->lz4);
	MLXK_SET(cmd_hca_cap, page, log_decompress_mmo_size, log_max_to_decompress(model));
}

static int run_decompress(struct sim_job *job)
{
	z_stream stream = stream_of(job);
	int result;

	if (job->control2)
		return sim_work_violation(job->work, WQE_RESERVED, "it has one control word");
	if (job->control1)
		return sim_lz4_run(job);
	if (!sim_qp_model(job->work->qp)->inflate)
		return sim_work_violation(job->work, WQE_CAPABILITY, "the card does not inflate");
	if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
		return sim_job_fail(job, SIM_CORRUPT_STREAM, "zlib has no memory");
	result = inflate(&stream, Z_FINISH);
	inflateEnd(&stream);
	job->produced = stream.total_out;
	if (result == Z_DATA_ERROR)
		return sim_job_fail(job, SIM_CORRUPT_STREAM, "the stream is corrupt");
	if (result != Z_STREAM_END && !stream.avail_out)
		return sim_job_fail(job, MLXK_MMO_OUT_OF_SPACE, "the data does not fit");
	if (result != Z_STREAM_END)
		return sim_job_fail(job, MLXK_MMO_NO_FINAL_BLOCK, "the stream has no end");
	sim_job_report(job, job->out, job->produced);
	return 0;
}

const struct sim_mmo_engine sim_decompress_engine = {
	.opmod = MLXK_MMO_DECOMPRESS,
	.opaque_bytes = sizeof(struct mlxk_mmo_opaque),
	.log_max_bytes = log_max_to_decompress,
	.advertise = advertise_decompress,
	.run = run_decompress,
};

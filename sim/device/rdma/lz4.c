/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * LZ4 in the decompress engine, on liblz4. As NVIDIA's doca_compress.h has it, the input is the
 * blocks of a frame without its header and end mark: each has its size, and may have a checksum.
 */
#include <lz4.h>
#include <stdlib.h>
#include <xxhash.h>

#include "sim/device/rdma/mmo.h"

/* From the LZ4 frame format. */
#define WORD_BYTES 4
#define STORED 0x80000000u
#define MAX_BLOCK_BYTES (4 << 20)
#define WINDOW_BYTES (64 << 10)

static uint32_t word_at(const uint8_t *place)
{
	uint32_t word;

	memcpy(&word, place, sizeof(word));
	return le32toh(word);
}

/* liblz4 fails alike on damage and on too little room, so it decodes into `spare`. */
static int decode(struct sim_job *job, const uint8_t *block, uint32_t header, char *spare)
{
	uint32_t window = job->produced < WINDOW_BYTES ? job->produced : WINDOW_BYTES;
	int bytes = (int)(header & ~STORED);

	if (job->control1 & MLXK_LZ4_INDEPENDENT)
		window = 0;
	if (!(header & STORED))
		bytes = LZ4_decompress_safe_usingDict(
			(const char *)block, spare, bytes, MAX_BLOCK_BYTES,
			(const char *)job->out + job->produced - window, (int)window);
	if (bytes < 0)
		return sim_job_fail(job, SIM_CORRUPT_STREAM, "an LZ4 block is corrupt");
	if ((uint32_t)bytes > job->out_room - job->produced)
		return sim_job_fail(job, MLXK_MMO_OUT_OF_SPACE, "the data does not fit");
	memcpy(job->out + job->produced, header & STORED ? (const char *)block : spare, bytes);
	job->produced += bytes;
	return 0;
}

static int decode_all(struct sim_job *job, char *spare)
{
	size_t framing = job->control1 & MLXK_LZ4_CHECKSUM ? 2 * WORD_BYTES : WORD_BYTES;
	int syndrome = 0;

	for (size_t at = 0; !syndrome && at < job->in_length;) {
		size_t left = job->in_length - at;
		uint32_t header = left < framing ? 0 : word_at(job->in + at),
			 bytes = header & ~STORED;
		const uint8_t *block;

		if (!header || bytes > MAX_BLOCK_BYTES || bytes > left - framing)
			return sim_job_fail(job, SIM_CORRUPT_STREAM,
					    "an LZ4 block's size is wrong");
		block = job->in + at + WORD_BYTES;
		if (framing > WORD_BYTES && word_at(block + bytes) != XXH32(block, bytes, 0))
			return sim_job_fail(job, SIM_CORRUPT_STREAM,
					    "an LZ4 block's checksum is wrong");
		syndrome = decode(job, block, header, spare);
		at += framing + bytes;
	}
	return syndrome;
}

int sim_lz4_run(struct sim_job *job)
{
	uint32_t mode = job->control1 & ~MLXK_LZ4_INDEPENDENT;
	char *spare;
	int syndrome;

	if (!sim_qp_model(job->work->qp)->lz4 ||
	    (mode != (MLXK_LZ4 | MLXK_LZ4_PLAIN) && mode != (MLXK_LZ4 | MLXK_LZ4_CHECKSUM)))
		return sim_work_violation(job->work, WQE_CAPABILITY,
					  "the card does not decompress that format");
	spare = sim_resize(NULL, MAX_BLOCK_BYTES);
	syndrome = decode_all(job, spare);
	free(spare);
	if (syndrome)
		return syndrome;
	sim_job_report(job, job->out, job->produced);
	((uint32_t *)job->opaque)[MLXK_OPAQUE_V2_XXHASH32 / WORD_BYTES] =
		htobe32(XXH32(job->out, job->produced, 0));
	return 0;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Joins operations into one stream with one checksum. The engines cannot: their WQE has no field
 * for a first checksum, and they make and take only streams that end.
 */

#include <zlib.h>

#include "common/compat.h"
#include "drivers/common/chain.h"
#include "drivers/compress/compress.h"

#define BLOCK_HEADER_BITS 3
#define SCRATCH_BYTES 16384
/* What inflate() tells in data_type, with Z_BLOCK. */
#define UNUSED_BITS 63
#define IN_LAST_BLOCK 64
#define AT_BLOCK_END 128

/* The length of an empty stored block, and its complement (RFC 1951, 3.2.4). */
static const uint8_t flush_marker[] = { 0x00, 0x00, 0xff, 0xff };

bool mlxk_compress_ends_in_flush(const struct rte_comp_op *op)
{
	uint8_t last[sizeof(flush_marker)];

	if (op->src.length <= sizeof(last))
		return false;
	mlxk_chain_read(op->m_src, op->src.offset + op->src.length - sizeof(last), sizeof(last),
			last);
	return memcmp(last, flush_marker, sizeof(last)) == 0;
}

/* In bits. Blocks have no length, so only decoding finds them. */
static bool find_last_block(uint8_t *stream, uint32_t bytes, uint64_t *start, uint64_t *end)
{
	z_stream walk = { .next_in = stream, .avail_in = bytes };
	uint8_t scratch[SCRATCH_BYTES];
	bool found = false;

	if (inflateInit2(&walk, -MAX_WBITS) != Z_OK)
		return false;
	*end = 0;
	while (!found) {
		walk.next_out = scratch;
		walk.avail_out = sizeof(scratch);
		if (inflate(&walk, Z_BLOCK) != Z_OK)
			break;
		if (!(walk.data_type & AT_BLOCK_END))
			continue;
		*start = *end;
		*end = (uint64_t)walk.total_in * CHAR_BIT - (walk.data_type & UNUSED_BITS);
		found = walk.data_type & IN_LAST_BLOCK;
	}
	inflateEnd(&walk);
	return found;
}

enum rte_comp_op_status mlxk_compress_reopen(uint8_t *stream, uint32_t *bytes, uint32_t room)
{
	uint64_t start, end;
	size_t marker_at;

	if (!find_last_block(stream, *bytes, &start, &end))
		return RTE_COMP_OP_STATUS_ERROR;
	marker_at = (end + BLOCK_HEADER_BITS + CHAR_BIT - 1) / CHAR_BIT;
	if (marker_at + sizeof(flush_marker) > room)
		return RTE_COMP_OP_STATUS_OUT_OF_SPACE_TERMINATED;
	stream[start / CHAR_BIT] &= ~(1u << start % CHAR_BIT); /* BFINAL */
	/* A stored block's header and padding are zeros, up to a byte's end. */
	stream[end / CHAR_BIT] &= (1u << end % CHAR_BIT) - 1;
	memset(stream + end / CHAR_BIT + 1, 0, marker_at - end / CHAR_BIT - 1);
	memcpy(stream + marker_at, flush_marker, sizeof(flush_marker));
	*bytes = marker_at + sizeof(flush_marker);
	return RTE_COMP_OP_STATUS_SUCCESS;
}

void mlxk_compress_carry_checksum(struct rte_comp_op *op)
{
	const struct mlxk_compress_xform *xform = op->private_xform;
	z_off_t bytes = xform->opmod == MLXK_MMO_DECOMPRESS ? op->produced : op->consumed;
	/* Programs begin with 0, though Adler-32 begins with 1. */
	uint64_t before = op->input_chksum ? op->input_chksum : xform->empty_checksum;
	uint64_t own = op->output_chksum, sum = 0;

	if (xform->checksum == RTE_COMP_CHECKSUM_XXHASH32) /* No two can be combined. */
		return;
	if (xform->checksum == RTE_COMP_CHECKSUM_ADLER32) {
		sum = adler32_combine((uint32_t)before, own, bytes);
		/* So a true 0 that is to be carried on needs a mark. */
		if (!sum && op->flush_flag == RTE_COMP_FLUSH_FULL)
			sum = UINT64_C(1) << 32;
	} else if (xform->checksum != RTE_COMP_CHECKSUM_NONE) {
		sum = crc32_combine((uint32_t)before, (uint32_t)own, bytes);
	}
	if (xform->checksum == RTE_COMP_CHECKSUM_CRC32_ADLER32)
		sum |= (uint64_t)adler32_combine(before >> 32, own >> 32, bytes) << 32;
	op->output_chksum = sum;
}

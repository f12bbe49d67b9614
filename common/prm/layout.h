/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Reads and writes the fields of firmware commands, by the table in layout/.
 *
 * Structures and fields carry the kernel's names, so that a test can hold every row against
 * mlx5_ifc.h. Offsets and sizes count bits, from the top bit of the first big-endian word.
 *
 *   MLXK_STRUCT(type, bits)                   a structure, without the list at its end
 *   MLXK_HEADER(type, bits, like)             a start that many structures share, as in `like`
 *   MLXK_FIELD(type, field, offset, width)    a number inside one 32-bit word, or of 64 bits
 *   MLXK_BYTES(type, field, offset, width)    a string of bytes
 *   MLXK_SECRET(type, field, offset, width)   bytes of a DEK or a credential, which no trace shows
 *   MLXK_NESTED(type, field, offset, inner)   another structure
 *   MLXK_LIST(type, field, offset, element)   structures that run on to the command's end
 */
#ifndef MLXK_PRM_LAYOUT_H
#define MLXK_PRM_LAYOUT_H

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Only numbers get a width, so MLXK_GET and MLXK_SET do not compile for anything else. */
enum {
#define MLXK_STRUCT(type, bits) MLXK_BITS_##type = (bits),
#define MLXK_FIELD(type, field, offset, width) \
	MLXK_OFFSET_##type##_##field = (offset), MLXK_WIDTH_##type##_##field = (width),
#define MLXK_BYTES(type, field, offset, width) \
	MLXK_OFFSET_##type##_##field = (offset), MLXK_LENGTH_##type##_##field = (width) / 8,
#define MLXK_NESTED(type, field, offset, inner) MLXK_OFFSET_##type##_##field = (offset),
#define MLXK_LIST(type, field, offset, element) MLXK_OFFSET_##type##_##field = (offset),
#include "common/prm/layout/all.def"
};

/* A structure's size, and a MLXK_BYTES field's, in bytes. */
#define MLXK_SIZE(type) ((size_t)MLXK_BITS_##type / 8)
#define MLXK_LENGTH(type, field) ((size_t)MLXK_LENGTH_##type##_##field)

/* Where a field starts. The result is const if `base` is. */
#define MLXK_ADDR(type, base, field) \
	((__typeof__(1 ? (base) : (void *)1))(base) + MLXK_OFFSET_##type##_##field / 8)

#define MLXK_GET(type, base, field) \
	mlxk_bits_get(base, MLXK_OFFSET_##type##_##field, MLXK_WIDTH_##type##_##field)
#define MLXK_SET(type, base, field, value) \
	mlxk_bits_set(base, MLXK_OFFSET_##type##_##field, MLXK_WIDTH_##type##_##field, value)

static inline uint64_t mlxk_bits_mask(unsigned int width)
{
	return UINT64_MAX >> (64 - width);
}

static inline uint64_t mlxk_bits_get(const void *base, unsigned int offset, unsigned int width)
{
	const uint8_t *at = (const uint8_t *)base + (size_t)offset / 32 * 4;
	uint64_t wide;
	uint32_t word;

	if (width == 64) {
		memcpy(&wide, at, sizeof(wide));
		return be64toh(wide);
	}
	memcpy(&word, at, sizeof(word));
	return be32toh(word) >> (32 - offset % 32 - width) & mlxk_bits_mask(width);
}

/* Bits of `value` beyond the width are dropped: callers check their ranges first. */
static inline void mlxk_bits_set(void *base, unsigned int offset, unsigned int width,
				 uint64_t value)
{
	uint8_t *at = (uint8_t *)base + (size_t)offset / 32 * 4;
	unsigned int shift;
	uint32_t word, mask;

	if (width == 64) {
		value = htobe64(value);
		memcpy(at, &value, sizeof(value));
		return;
	}
	shift = 32 - offset % 32 - width;
	mask = mlxk_bits_mask(width) << shift;
	memcpy(&word, at, sizeof(word));
	word = htobe32((be32toh(word) & ~mask) | ((uint32_t)value << shift & mask));
	memcpy(at, &word, sizeof(word));
}

#endif

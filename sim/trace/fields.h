/* SPDX-License-Identifier: BSD-3-Clause */
/* Prints a structure as " name=value" words, by the layout table and by entries.def. */
#ifndef SIM_TRACE_FIELDS_H
#define SIM_TRACE_FIELDS_H

#include <stdint.h>

#include "sim/trace/text.h"

/* A structure is known by the number of its row; its fields are the rows that follow. */
enum trace_layout {
#define MLXK_STRUCT(type, bits) LAYOUT_##type,
#define MLXK_FIELD(type, field, offset, width) LAYOUT_ROW_##type##_##field,
#define MLXK_BYTES MLXK_FIELD
#define MLXK_SECRET MLXK_FIELD
#define MLXK_NESTED MLXK_FIELD
#define MLXK_LIST MLXK_FIELD
#include "sim/trace/entries.def"
	LAYOUT_NONE /* Names no field. */
};

struct trace_bytes {
	const uint8_t *data;
	size_t size;
};

/* What is left after the first `count` bytes, which may be nothing. */
static inline struct trace_bytes trace_skip(struct trace_bytes bytes, size_t count)
{
	count = count < bytes.size ? count : bytes.size;
	return (struct trace_bytes){ count ? bytes.data + count : bytes.data, bytes.size - count };
}

static inline struct trace_bytes trace_first(struct trace_bytes bytes, size_t count)
{
	return (struct trace_bytes){ bytes.data, count < bytes.size ? count : bytes.size };
}

/* A field of one word or of 64 bits; bits past the end read as 0. */
uint64_t sim_trace_bits(struct trace_bytes bytes, size_t offset, unsigned int width);

/*
 * Prints the non-zero fields of two structures that both start at `bytes`. Other non-zero bits
 * come out word by word, as "@<bit offset>=<value>".
 */
void sim_trace_fields(struct trace_text *text, const char *prefix, enum trace_layout header,
		      enum trace_layout layout, struct trace_bytes bytes);

/* Prints a string of bytes, zero or not. */
void sim_trace_string(struct trace_text *text, const char *prefix, const char *name,
		      struct trace_bytes bytes);

#endif

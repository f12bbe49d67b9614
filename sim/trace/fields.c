/* SPDX-License-Identifier: BSD-3-Clause */
/* Walks the rows of a structure. Its input may be of any length, and is never read past its end. */
#include "sim/trace/fields.h"

#include <inttypes.h>
#include <stdbool.h>

#include "common/prm/offload.h"
#include "sim/mlx4/layout.h"

#define PREFIX_MAX 160

enum row_kind {
	ROW_STRUCT,
	ROW_NUMBER,
	ROW_BYTES,
	ROW_SECRET,
	ROW_NESTED,
	ROW_LIST,
};

struct row {
	enum row_kind kind;
	const char *name;
	unsigned int offset;
	unsigned int width;
	enum trace_layout inner;
};

static const struct row rows[] = {
#define MLXK_STRUCT(type, bits) { ROW_STRUCT, NULL, 0, bits, LAYOUT_NONE },
#define MLXK_FIELD(type, field, offset, width) { ROW_NUMBER, #field, offset, width, LAYOUT_NONE },
#define MLXK_BYTES(type, field, offset, width) { ROW_BYTES, #field, offset, width, LAYOUT_NONE },
#define MLXK_SECRET(type, field, offset, width) { ROW_SECRET, #field, offset, width, LAYOUT_NONE },
#define MLXK_NESTED(type, field, offset, inner) { ROW_NESTED, #field, offset, 0, LAYOUT_##inner },
#define MLXK_LIST(type, field, offset, inner) { ROW_LIST, #field, offset, 0, LAYOUT_##inner },
#include "sim/trace/entries.def"
	[LAYOUT_NONE] = { .kind = ROW_STRUCT },
	{ .kind = ROW_STRUCT }, /* Ends LAYOUT_NONE's fields. */
};

static const struct row *first_field(enum trace_layout layout)
{
	return &rows[layout + 1];
}

/* The bit after a field; SIZE_MAX if it is a list, or ends in one. */
static size_t field_end(const struct row *field)
{
	if (field->kind == ROW_LIST)
		return SIZE_MAX;
	if (field->kind != ROW_NESTED)
		return field->offset + field->width;
	for (const struct row *row = first_field(field->inner); row->kind != ROW_STRUCT; row++)
		if (field_end(row) == SIZE_MAX)
			return SIZE_MAX;
	return field->offset + rows[field->inner].width;
}

/* The bits of the word at `offset` that the structure's fields cover. */
static uint32_t named_bits(enum trace_layout layout, size_t offset)
{
	uint32_t mask = 0;

	for (const struct row *row = first_field(layout); row->kind != ROW_STRUCT; row++) {
		size_t start = row->offset > offset ? row->offset : offset;
		size_t end = field_end(row);

		if (end > offset + 32)
			end = offset + 32;
		if (start < end)
			mask |= mlxk_bits_mask(end - start) << (offset + 32 - end);
	}
	return mask;
}

uint64_t sim_trace_bits(struct trace_bytes bytes, size_t offset, unsigned int width)
{
	uint8_t words[8] = { 0 };

	bytes = trace_first(trace_skip(bytes, offset / 32 * 4), sizeof(words));
	if (bytes.size)
		memcpy(words, bytes.data, bytes.size);
	return mlxk_bits_get(words, offset % 32, width);
}

void sim_trace_string(struct trace_text *text, const char *prefix, const char *name,
		      struct trace_bytes bytes)
{
	trace_printf(text, " %s%s=", prefix, name);
	for (size_t i = 0; i < bytes.size; i++)
		trace_printf(text, "%02x", bytes.data[i]);
}

static bool all_zero(struct trace_bytes bytes)
{
	for (size_t i = 0; i < bytes.size; i++)
		if (bytes.data[i])
			return false;
	return true;
}

static void print_list(struct trace_text *text, const char *prefix, const struct row *list,
		       struct trace_bytes bytes)
{
	size_t stride = rows[list->inner].width / 8;
	char path[PREFIX_MAX];

	for (size_t i = 0; bytes.size; i++, bytes = trace_skip(bytes, stride)) {
		snprintf(path, sizeof(path), "%s%s[%zu].", prefix, list->name, i);
		sim_trace_fields(text, path, LAYOUT_NONE, list->inner, trace_first(bytes, stride));
	}
}

static void print_field(struct trace_text *text, const char *prefix, const struct row *field,
			struct trace_bytes whole)
{
	struct trace_bytes bytes;
	char path[PREFIX_MAX];

	if (field->kind == ROW_NUMBER) {
		uint64_t value = sim_trace_bits(whole, field->offset, field->width);

		if (value)
			trace_printf(text, " %s%s=%#" PRIx64, prefix, field->name, value);
		return;
	}
	bytes = trace_skip(trace_first(whole, field_end(field) / 8), field->offset / 8);
	if (all_zero(bytes))
		return;
	if (field->kind == ROW_SECRET) {
		trace_printf(text, " %s%s=secret", prefix, field->name);
	} else if (field->kind == ROW_BYTES) {
		sim_trace_string(text, prefix, field->name, bytes);
	} else if (field->kind == ROW_LIST) {
		print_list(text, prefix, field, bytes);
	} else {
		snprintf(path, sizeof(path), "%s%s.", prefix, field->name);
		sim_trace_fields(text, path, LAYOUT_NONE, field->inner, bytes);
	}
}

void sim_trace_fields(struct trace_text *text, const char *prefix, enum trace_layout header,
		      enum trace_layout layout, struct trace_bytes bytes)
{
	for (const struct row *row = first_field(header); row->kind != ROW_STRUCT; row++)
		print_field(text, prefix, row, bytes);
	for (const struct row *row = first_field(layout); row->kind != ROW_STRUCT; row++)
		print_field(text, prefix, row, bytes);

	for (size_t offset = 0; offset < bytes.size * 8; offset += 32) {
		uint32_t word = sim_trace_bits(bytes, offset, 32);

		if (word)
			word &= ~(named_bits(header, offset) | named_bits(layout, offset));
		if (word)
			trace_printf(text, " %s@0x%zx=0x%08" PRIx32, prefix, offset, word);
	}
}

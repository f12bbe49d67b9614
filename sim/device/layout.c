/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns the layout table into a mask of named bits for each structure, at its first use. */
#include "sim/device/layout.h"

#include "sim/device/card.h"

enum row_kind {
	ROW_FIELD,
	ROW_NESTED,
	ROW_LIST
};

static const struct row {
	enum sim_layout layout;
	enum row_kind kind;
	unsigned int offset;
	unsigned int detail; /* A field's width, else the inner structure. */
} rows[] = {
#define MLXK_FIELD(type, field, offset, width) { SIM_LAYOUT_##type, ROW_FIELD, offset, width },
#define MLXK_BYTES(type, field, offset, width) { SIM_LAYOUT_##type, ROW_FIELD, offset, width },
#define MLXK_NESTED(type, field, offset, inner) \
	{ SIM_LAYOUT_##type, ROW_NESTED, offset, SIM_LAYOUT_##inner },
#define MLXK_LIST(type, field, offset, element) \
	{ SIM_LAYOUT_##type, ROW_LIST, offset, SIM_LAYOUT_##element },
#include "sim/layout/all.def"
};

static const unsigned int sizes[] = {
#define MLXK_STRUCT(type, bits) (bits) / 8,
#include "sim/layout/all.def"
};

static bool is_command(enum sim_layout layout)
{
	static const enum sim_layout inputs[] = {
#define MLXK_COMMAND(name, opcode, layout) SIM_LAYOUT_##layout##_in,
#include "common/prm/commands.def"
#include "sim/layout/commands.def"
#undef MLXK_COMMAND
	};

	for (size_t i = 0; i < SIM_COUNT(inputs); i++)
		if (inputs[i] == layout)
			return true;
	return false;
}

struct shape {
	uint8_t *named;
	const struct row *list;
};

size_t sim_layout_size(enum sim_layout layout)
{
	return sizes[layout];
}

static void add_rows(struct shape *shape, enum sim_layout layout, unsigned int base)
{
	for (const struct row *row = rows; row < rows + SIM_COUNT(rows); row++) {
		unsigned int start = base + row->offset;

		if (row->layout != layout)
			continue;
		if (row->kind == ROW_LIST)
			shape->list = row;
		else if (row->kind == ROW_NESTED)
			add_rows(shape, row->detail, start);
		else
			for (unsigned int bit = start; bit < start + row->detail; bit++)
				shape->named[bit / 8] |= 0x80 >> bit % 8;
	}
}

static const struct shape *shape_of(enum sim_layout layout)
{
	static struct shape shapes[SIM_LAYOUT_COUNT];
	struct shape *shape = &shapes[layout];

	if (!shape->named) {
		shape->named = sim_zalloc(sizes[layout]);
		add_rows(shape, layout, 0);
		if (is_command(layout))
			add_rows(shape, SIM_LAYOUT_cmd_in, 0);
	}
	return shape;
}

static long first_stray(const uint8_t *data, size_t from, size_t to, enum sim_layout layout)
{
	const uint8_t *named = shape_of(layout)->named;

	for (size_t i = from, at = 0; i < to; i++) {
		unsigned int stray = data[i] & ~named[at];

		if (stray)
			return (long)i * 8 + __builtin_clz(stray) - 24;
		if (++at == sizes[layout])
			at = 0;
	}
	return -1;
}

long sim_layout_stray_bit(enum sim_layout layout, const void *data, size_t size)
{
	const struct row *list = shape_of(layout)->list;
	long bit = first_stray(data, 0, sizes[layout], layout);

	if (bit < 0 && list)
		bit = first_stray(data, sizes[layout], size, list->detail);
	return bit;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds set bits that the layout table does not name: reserved, or not modelled. */
#ifndef SIM_DEVICE_LAYOUT_H
#define SIM_DEVICE_LAYOUT_H

#include <stddef.h>

enum sim_layout {
#define MLXK_STRUCT(type, bits) SIM_LAYOUT_##type,
#include "sim/layout/all.def"
	SIM_LAYOUT_COUNT
};

size_t sim_layout_size(enum sim_layout layout);

/*
 * The offset of the first such bit that is set, or -1. `size` is at least the structure's, and
 * covers the list at its end. A command's common header is taken as named.
 */
long sim_layout_stray_bit(enum sim_layout layout, const void *data, size_t size);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Scatter lists: a cursor over one, and the rule for two that overlap.
 *
 * The adapter reads and writes a transfer piece by piece, in an order that it does not promise. So
 * a byte that is written may be in the source only at the same offset, and written only there.
 */
#ifndef MLXK_OFFLOAD_SGL_H
#define MLXK_OFFLOAD_SGL_H

#include <mlxk/accel.h>
#include <rte_common.h>

/* A place in a scatter list. */
struct mlxk_cursor {
	const struct mlxk_sge *sge;
	uint32_t offset;
};

/*
 * Moves on by `bytes`, which the list must have, or by `max` pieces if they hold less. Lists the
 * pieces in `sges`, and returns how far it came.
 */
static inline uint32_t mlxk_cursor_take(struct mlxk_cursor *cursor, uint32_t bytes,
					unsigned int max, struct mlxk_sge *sges,
					unsigned int *count)
{
	uint32_t left = bytes;

	for (*count = 0; left && *count < max; ++*count) {
		struct mlxk_sge *piece = &sges[*count];

		while (cursor->offset == cursor->sge->length)
			*cursor = (struct mlxk_cursor){ cursor->sge + 1, 0 };
		*piece = *cursor->sge;
		piece->address += cursor->offset;
		piece->length = RTE_MIN(piece->length - cursor->offset, left);
		cursor->offset += piece->length;
		left -= piece->length;
	}
	return bytes - left;
}

/* Whether two ranges, neither of them empty, share a byte. */
static __rte_always_inline bool mlxk_ranges_overlap(uint64_t a, uint64_t a_bytes, uint64_t b,
						    uint64_t b_bytes)
{
	return a - b + (a_bytes - 1) <= (a_bytes - 1) + (b_bytes - 1);
}

/* Whether a transfer of one piece would overwrite its source, other than in place. */
static __rte_always_inline bool mlxk_overlaps_in_part(uint64_t to, uint64_t from, uint64_t bytes)
{
	return mlxk_ranges_overlap(to, bytes, from, bytes) && to != from;
}

/*
 * For lists of one length, above 0. It compares addresses, not lkeys. Returns 0, -EINVAL, or
 * -ENOMEM for a destination of over 64 pieces.
 */
int mlxk_offload_check_overlap(struct mlxk_sgl to, struct mlxk_sgl from);

/* The same for lists of any lengths, which may share no byte. */
int mlxk_offload_check_apart(struct mlxk_sgl to, struct mlxk_sgl from);

#endif

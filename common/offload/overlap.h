/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The adapter reads and writes a transfer piece by piece, in an order that it does not promise. So
 * a byte that is written may be in the source only at the same offset, and written only there.
 */
#ifndef MLXK_OFFLOAD_OVERLAP_H
#define MLXK_OFFLOAD_OVERLAP_H

#include <mlxk/accel.h>
#include <rte_common.h>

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

/* Compares addresses, not keys. 0, -EINVAL, or -ENOMEM for a target of over 64 pieces. */
int mlxk_offload_check_overlap(struct mlxk_sgl to, struct mlxk_sgl from);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds scatter lists that overlap, in n log n steps. */

#include "common/offload/sgl.h"

#include <errno.h>
#include <stdlib.h>

#define EXTENTS_ON_STACK 64

struct extent {
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* In the transfer. */
	bool repeats; /* It stands for pieces that share bytes. */
};

static int compare_starts(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static size_t merge_repeats(struct extent *extents, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (kept && extents[i].start < extents[kept - 1].end) {
			extents[kept - 1].end = RTE_MAX(extents[kept - 1].end, extents[i].end);
			extents[kept - 1].repeats = true;
		} else {
			extents[kept++] = extents[i];
		}
	}
	return kept;
}

/* Lists the bytes as extents that lie apart, by address, and returns how many. */
static size_t sort_pieces(struct mlxk_sgl list, struct extent *extents)
{
	bool sorted = true;
	uint64_t offset = 0;
	size_t count = 0;

	for (const struct mlxk_sge *sge = list.sges; sge != list.sges + list.count; sge++) {
		if (!sge->length)
			continue;
		sorted &= !count || extents[count - 1].start < sge->address;
		extents[count++] =
			(struct extent){ sge->address, sge->address + sge->length, offset, false };
		offset += sge->length;
	}
	if (!sorted)
		qsort(extents, count, sizeof(*extents), compare_starts);
	return merge_repeats(extents, count);
}

static size_t first_ending_after(const struct extent *extents, size_t count, uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (extents[middle].end > address)
			count = middle;
		else
			low = middle + 1;
	}
	return low;
}

static bool overlaps(const struct extent *to, size_t count, struct mlxk_sgl from, bool in_place)
{
	uint64_t offset = 0;

	for (const struct mlxk_sge *sge = from.sges; sge != from.sges + from.count; sge++) {
		size_t i = sge->length ? first_ending_after(to, count, sge->address) : count;

		for (; i < count && to[i].start < sge->address + sge->length; i++)
			if (!in_place || to[i].repeats ||
			    to[i].start - to[i].offset != sge->address - offset)
				return true;
		offset += sge->length;
	}
	return false;
}

static int check_lists(struct mlxk_sgl to, struct mlxk_sgl from, bool in_place)
{
	struct extent few[EXTENTS_ON_STACK], *extents;
	bool found;

	extents = to.count > RTE_DIM(few) ? calloc(to.count, sizeof(*extents)) : few;
	if (!extents)
		return -ENOMEM;
	found = overlaps(extents, sort_pieces(to, extents), from, in_place);
	if (extents != few)
		free(extents);
	return found ? -EINVAL : 0;
}

int mlxk_offload_check_overlap(struct mlxk_sgl to, struct mlxk_sgl from)
{
	if (to.count != 1 || from.count != 1)
		return check_lists(to, from, true);
	return mlxk_overlaps_in_part(to.sges->address, from.sges->address, to.sges->length) ?
		       -EINVAL :
		       0;
}

int mlxk_offload_check_apart(struct mlxk_sgl to, struct mlxk_sgl from)
{
	if (to.count != 1 || from.count != 1)
		return check_lists(to, from, false);
	return mlxk_ranges_overlap(to.sges->address, to.sges->length, from.sges->address,
				   from.sges->length) ?
		       -EINVAL :
		       0;
}

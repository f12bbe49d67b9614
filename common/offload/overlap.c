/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds scatter lists that overlap, in n log n steps. */

#include "common/offload/overlap.h"

#include <errno.h>
#include <stdlib.h>

#define SPANS_ON_STACK 64

struct span {
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* In the transfer. */
	bool repeats; /* It stands for pieces that share bytes. */
};

static int compare_starts(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static size_t merge_repeats(struct span *spans, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (kept && spans[i].start < spans[kept - 1].end) {
			spans[kept - 1].end = RTE_MAX(spans[kept - 1].end, spans[i].end);
			spans[kept - 1].repeats = true;
		} else {
			spans[kept++] = spans[i];
		}
	}
	return kept;
}

/* Lists the bytes as spans that lie apart, by address, and returns how many. */
static size_t sort_pieces(struct mlxk_sgl list, struct span *spans)
{
	bool sorted = true;
	uint64_t offset = 0;
	size_t count = 0;

	for (const struct mlxk_sge *sge = list.sges; sge != list.sges + list.count; sge++) {
		if (!sge->length)
			continue;
		sorted &= !count || spans[count - 1].start < sge->address;
		spans[count++] =
			(struct span){ sge->address, sge->address + sge->length, offset, false };
		offset += sge->length;
	}
	if (!sorted)
		qsort(spans, count, sizeof(*spans), compare_starts);
	return merge_repeats(spans, count);
}

static size_t first_ending_after(const struct span *spans, size_t count, uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (spans[middle].end > address)
			count = middle;
		else
			low = middle + 1;
	}
	return low;
}

static bool overlaps(const struct span *to, size_t count, struct mlxk_sgl from)
{
	uint64_t offset = 0;

	for (const struct mlxk_sge *sge = from.sges; sge != from.sges + from.count; sge++) {
		size_t i = sge->length ? first_ending_after(to, count, sge->address) : count;

		for (; i < count && to[i].start < sge->address + sge->length; i++)
			if (to[i].repeats || to[i].start - to[i].offset != sge->address - offset)
				return true;
		offset += sge->length;
	}
	return false;
}

int mlxk_offload_check_overlap(struct mlxk_sgl to, struct mlxk_sgl from)
{
	struct span few[SPANS_ON_STACK];
	struct span *spans = to.count > RTE_DIM(few) ? calloc(to.count, sizeof(*spans)) : few;
	bool found;

	if (!spans)
		return -ENOMEM;
	found = overlaps(spans, sort_pieces(to, spans), from);
	if (spans != few)
		free(spans);
	return found ? -EINVAL : 0;
}

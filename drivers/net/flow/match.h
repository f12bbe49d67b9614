/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a rule asks of a frame: a mask and a value over the adapter's fte_match_param. Only the
 * 32-bit words in use are kept, in order, so equal matches have equal bytes.
 */
#ifndef MLXK_NET_FLOW_MATCH_H
#define MLXK_NET_FLOW_MATCH_H

#include <rte_ether.h>

#include "common/devx/steering.h"

/* A field is its bit offset in fte_match_param, and its width. */
#define MLXK_FIELD_AT(offset, width) ((uint32_t)(offset) << 8 | (width))
#define MLXK_FIELD_OFFSET(field) ((field) >> 8)
#define MLXK_FIELD_WIDTH(field) ((field)&0xff)

#define MLXK_FIELD_IN(block, type, name)                                                 \
	MLXK_FIELD_AT(MLXK_OFFSET_fte_match_param_##block + MLXK_OFFSET_##type##_##name, \
		      MLXK_WIDTH_##type##_##name)
#define MLXK_HEADERS(name) MLXK_FIELD_IN(outer_headers, fte_match_set_lyr_2_4, name)
#define MLXK_MISC(name) MLXK_FIELD_IN(misc_parameters, fte_match_set_misc, name)
#define MLXK_MISC2(name) MLXK_FIELD_IN(misc_parameters_2, fte_match_set_misc2, name)
#define MLXK_MISC5(name) MLXK_FIELD_IN(misc_parameters_5, fte_match_set_misc5, name)
#define MLXK_MISC3(name) MLXK_FIELD_IN(misc_parameters_3, fte_match_set_misc3, name)

/* Added to a field of MLXK_HEADERS, these choose the frame's own headers or those in its tunnel. */
#define MLXK_OUTER 0
#define MLXK_INNER MLXK_FIELD_AT(MLXK_OFFSET_fte_match_param_inner_headers, 0)

#define MLXK_MATCH_WORDS (MLXK_MATCH_BYTES / sizeof(uint32_t))

struct mlxk_match_word {
	uint32_t place;
	uint32_t mask;
	uint32_t value;
};

struct mlxk_match {
	uint32_t count;
	struct mlxk_match_word words[MLXK_MATCH_WORDS]; /* A copy on the heap has only `count`. */
};

/* Within a priority the lower rank wins: programs expect a rule on IP to beat one on anything. */
enum mlxk_rank {
	MLXK_RANK_L4,
	MLXK_RANK_L3,
	MLXK_RANK_L2,
	MLXK_RANKS,
};

/* Demands the bits of `mask`. False if the match already wants one of them otherwise. */
bool mlxk_match_put_word(struct mlxk_match *match, uint32_t place, uint32_t value, uint32_t mask);

static inline bool mlxk_match_put(struct mlxk_match *match, uint32_t field, uint32_t value,
				  uint32_t mask)
{
	/* The width is in the field's low bits. */
	const unsigned int shift = -(MLXK_FIELD_OFFSET(field) + field) % 32;

	mask = (mask & UINT32_MAX >> -field % 32) << shift;
	return !mask || mlxk_match_put_word(match, MLXK_FIELD_OFFSET(field) / 32,
					    value << shift & mask, mask);
}

static inline bool mlxk_match_demand(struct mlxk_match *match, uint32_t field, uint32_t value)
{
	return mlxk_match_put(match, field, value, UINT32_MAX);
}

/* Whether it has a word at or after the field's. */
static inline bool mlxk_match_reaches(const struct mlxk_match *match, uint32_t field)
{
	return match->count &&
	       match->words[match->count - 1].place >= MLXK_FIELD_OFFSET(field) / 32;
}

uint32_t mlxk_match_mask(const struct mlxk_match *match, uint32_t field);
uint32_t mlxk_match_value(const struct mlxk_match *match, uint32_t field);

/*
 * Says IPv4 and IPv6 by ip_version in place of the EtherType. Software steering wants the version
 * `as_mask` too (rdma-core's dr_ste.c), so there each version has matchers of its own.
 */
void mlxk_match_use_ip_version(struct mlxk_match *match, uint32_t side, bool as_mask);

/* Demands a frame that entered the e-switch by that vport. */
void mlxk_match_source(struct mlxk_match *match, const struct mlxk_glue_vport *vport);

/* Whether one frame could satisfy both. */
bool mlxk_match_overlaps(const struct mlxk_match *a, const struct mlxk_match *b);

/* Whether Linux files it as multicast, whatever its priority (raw_fs_is_multicast). */
bool mlxk_match_is_multicast(const struct mlxk_match *match);

int mlxk_match_compare(const struct mlxk_match *a, const struct mlxk_match *b);
int mlxk_match_compare_masks(const struct mlxk_match *a, const struct mlxk_match *b);

/* A copy takes mlxk_match_bytes(), and must not grow beyond the room that it has. Returns `to`. */
size_t mlxk_match_bytes(const struct mlxk_match *match);
struct mlxk_match *mlxk_match_copy(void *to, const struct mlxk_match *from);

/* Each returns how many of its MLXK_MATCH_BYTES are in use. A mask's others become zero too. */
size_t mlxk_match_write_mask(const struct mlxk_match *match, uint8_t *bytes);
size_t mlxk_match_write_value(const struct mlxk_match *match, uint8_t *bytes);

/* Prints a line for each field, under its name in the layout table. */
void mlxk_match_print(const struct mlxk_match *match, FILE *file);

#endif

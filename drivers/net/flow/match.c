/* SPDX-License-Identifier: BSD-3-Clause */
/* Builds, compares and prints matches. */

#include "drivers/net/flow/match.h"

#define GROUP_BIT (RTE_ETHER_GROUP_ADDR << 24)
#define LAST_ADDRESS_WORD (MLXK_OFFSET_fte_match_set_lyr_2_4_dst_ipv4_dst_ipv6 + 96)
#define IPV4_MULTICAST_NIBBLE 0xe

static uint32_t place_of(uint32_t field)
{
	return MLXK_FIELD_OFFSET(field) / 32;
}

static unsigned int shift_of(uint32_t field)
{
	return -(MLXK_FIELD_OFFSET(field) + field) % 32; /* The width is in the low bits. */
}

static uint32_t all_ones(uint32_t field)
{
	return UINT32_MAX >> -field % 32;
}

/* Where the word for `place` is, or belongs. */
static uint32_t seek(const struct mlxk_match *match, uint32_t place)
{
	uint32_t i = 0;

	while (i < match->count && match->words[i].place < place)
		i++;
	return i;
}

static struct mlxk_match_word word_at(const struct mlxk_match *match, uint32_t place)
{
	uint32_t i = seek(match, place);

	if (i < match->count && match->words[i].place == place)
		return match->words[i];
	return (struct mlxk_match_word){ .place = place };
}

/* From the end, since fields mostly come in order. */
bool mlxk_match_put_word(struct mlxk_match *match, uint32_t place, uint32_t value, uint32_t mask)
{
	struct mlxk_match_word *const end = &match->words[match->count], *word = end;

	while (word > match->words && word[-1].place >= place)
		word--;
	if (word == end || word->place != place) {
		struct mlxk_match_word held = { place, mask, value };

		/* Few words follow, so they are passed on one by one. */
		for (; word < end; word++)
			RTE_SWAP(*word, held);
		*end = held;
		match->count++;
		return true;
	}
	if ((word->value ^ value) & word->mask & mask)
		return false;
	word->mask |= mask;
	word->value |= value;
	return true;
}

uint32_t mlxk_match_mask(const struct mlxk_match *match, uint32_t field)
{
	return word_at(match, place_of(field)).mask >> shift_of(field) & all_ones(field);
}

uint32_t mlxk_match_value(const struct mlxk_match *match, uint32_t field)
{
	return word_at(match, place_of(field)).value >> shift_of(field) & all_ones(field);
}

void mlxk_match_use_ip_version(struct mlxk_match *match, uint32_t side, bool as_mask)
{
	const uint32_t i = seek(match, place_of(MLXK_HEADERS(ethertype) + side));
	struct mlxk_match_word *word = &match->words[i];
	uint32_t version;

	_Static_assert(MLXK_OFFSET_fte_match_set_lyr_2_4_ethertype % 32 == 16,
		       "it is the low half");
	if (i == match->count || word->place != place_of(MLXK_HEADERS(ethertype) + side) ||
	    (uint16_t)word->mask != UINT16_MAX)
		return;
	version = (uint16_t)word->value == RTE_ETHER_TYPE_IPV4 ? 4 : 6;
	if (version == 6 && (uint16_t)word->value != RTE_ETHER_TYPE_IPV6)
		return;
	word->mask &= ~(uint32_t)UINT16_MAX;
	word->value &= word->mask;
	if (!word->mask)
		memmove(word, word + 1, (--match->count - i) * sizeof(*word));
	mlxk_match_put(match, MLXK_HEADERS(ip_version) + side, version,
		       as_mask ? version : UINT32_MAX);
}

/* As Linux does (hw/mlx5/fs.c, mlx5_ib_set_rule_source_port). */
void mlxk_match_source(struct mlxk_match *match, const struct mlxk_glue_vport *vport)
{
	if (vport->mask)
		mlxk_match_put(match, MLXK_MISC2(metadata_reg_c_0), vport->tag, vport->mask);
	else
		mlxk_match_demand(match, MLXK_MISC(source_port), vport->number);
}

bool mlxk_match_overlaps(const struct mlxk_match *a, const struct mlxk_match *b)
{
	for (uint32_t i = 0; i < a->count; i++) {
		struct mlxk_match_word other = word_at(b, a->words[i].place);

		if ((a->words[i].value ^ other.value) & a->words[i].mask & other.mask)
			return false;
	}
	return true;
}

/* Linux also asks whether the mask, as well as the value, looks like an IPv4 multicast address. */
bool mlxk_match_is_multicast(const struct mlxk_match *match)
{
	const struct mlxk_match_word *first = match->words, *end = first + match->count;

	if (word_at(match, place_of(MLXK_HEADERS(dmac_47_16))).value & GROUP_BIT)
		return true;
	while (end > first && end[-1].place > LAST_ADDRESS_WORD / 32)
		end--;
	return end > first && end[-1].place == LAST_ADDRESS_WORD / 32 &&
	       end[-1].mask >> 28 == IPV4_MULTICAST_NIBBLE &&
	       end[-1].value >> 28 == IPV4_MULTICAST_NIBBLE;
}

size_t mlxk_match_bytes(const struct mlxk_match *match)
{
	return offsetof(struct mlxk_match, words) + match->count * sizeof(*match->words);
}

int mlxk_match_compare(const struct mlxk_match *a, const struct mlxk_match *b)
{
	if (a->count != b->count)
		return a->count < b->count ? -1 : 1;
	return memcmp(a, b, mlxk_match_bytes(a));
}

int mlxk_match_compare_masks(const struct mlxk_match *a, const struct mlxk_match *b)
{
	int order = (int)a->count - (int)b->count;

	for (uint32_t i = 0; !order && i < a->count; i++) {
		const struct mlxk_match_word *x = &a->words[i], *y = &b->words[i];

		if (x->place != y->place)
			return x->place < y->place ? -1 : 1;
		if (x->mask != y->mask)
			return x->mask < y->mask ? -1 : 1;
	}
	return order;
}

struct mlxk_match *mlxk_match_copy(void *to, const struct mlxk_match *from)
{
	return memcpy(to, from, mlxk_match_bytes(from));
}

static size_t bytes_in_use(const struct mlxk_match *match)
{
	const size_t last = match->count ? match->words[match->count - 1].place : 0;

	return RTE_ALIGN_CEIL((last + 1) * sizeof(uint32_t), MLXK_MATCH_BLOCK_BYTES);
}

/*
 * The adapter has one field for a tag's kind. To match "no tag", Linux and DPDK mask only the
 * C-VLAN bit, so the S-VLAN bit is left out of the mask unless it is set.
 */
size_t mlxk_match_write_mask(const struct mlxk_match *match, uint8_t *bytes)
{
	static const uint32_t svlan_bits[] = {
		MLXK_HEADERS(svlan_tag),
		MLXK_HEADERS(svlan_tag) + MLXK_INNER,
		MLXK_MISC(outer_second_svlan_tag),
		MLXK_MISC(inner_second_svlan_tag),
	};

	memset(bytes, 0, MLXK_MATCH_BYTES);
	for (uint32_t i = 0; i < match->count; i++)
		mlxk_bits_set(bytes, match->words[i].place * 32, 32, match->words[i].mask);
	for (size_t i = 0; i < RTE_DIM(svlan_bits); i++)
		if (!mlxk_match_value(match, svlan_bits[i]))
			mlxk_bits_set(bytes, MLXK_FIELD_OFFSET(svlan_bits[i]), 1, 0);
	return bytes_in_use(match);
}

size_t mlxk_match_write_value(const struct mlxk_match *match, uint8_t *bytes)
{
	const size_t used = bytes_in_use(match);

	memset(bytes, 0, used);
	for (const struct mlxk_match_word *word = match->words, *end = word + match->count;
	     word < end; word++)
		memcpy(bytes + word->place * sizeof(uint32_t),
		       &(rte_be32_t){ rte_cpu_to_be_32(word->value) }, sizeof(uint32_t));
	return used;
}

static const struct name {
	const char *type;
	const char *field;
	uint32_t offset;
	uint32_t width;
} names[] = {
#define MLXK_STRUCT(type, bits)
#define MLXK_NESTED(type, field, offset, inner)
#define MLXK_FIELD(type, field, offset, width) { #type, #field, offset, width },
#define MLXK_BYTES MLXK_FIELD
#include "common/prm/layout/steering.def"
};

static const struct block {
	const char *prefix;
	const char *type;
	uint32_t offset;
} blocks[] = {
	{ "", "fte_match_set_lyr_2_4", MLXK_OFFSET_fte_match_param_outer_headers },
	{ "", "fte_match_set_misc", MLXK_OFFSET_fte_match_param_misc_parameters },
	{ "inner_", "fte_match_set_lyr_2_4", MLXK_OFFSET_fte_match_param_inner_headers },
	{ "", "fte_match_set_misc2", MLXK_OFFSET_fte_match_param_misc_parameters_2 },
	{ "", "fte_match_set_misc3", MLXK_OFFSET_fte_match_param_misc_parameters_3 },
	{ "", "fte_match_set_misc5", MLXK_OFFSET_fte_match_param_misc_parameters_5 },
};

/* A field wider than a word takes a line for each word in use. */
static void print_field(const struct mlxk_match *match, const struct block *block,
			const struct name *name, FILE *file)
{
	for (uint32_t at = 0; at < name->width; at += 32) {
		uint32_t field =
			MLXK_FIELD_AT(block->offset + name->offset + at, RTE_MIN(name->width, 32u));

		if (!mlxk_match_mask(match, field))
			continue;
		fprintf(file, "  %s%s", block->prefix, name->field);
		if (name->width > 32)
			fprintf(file, "[%u]", at / 32);
		fprintf(file, " 0x%x/0x%x\n", mlxk_match_value(match, field),
			mlxk_match_mask(match, field));
	}
}

void mlxk_match_print(const struct mlxk_match *match, FILE *file)
{
	for (size_t b = 0; b < RTE_DIM(blocks); b++)
		for (size_t n = 0; n < RTE_DIM(names); n++)
			if (!strcmp(names[n].type, blocks[b].type))
				print_field(match, &blocks[b], &names[n], file);
}

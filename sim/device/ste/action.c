/* SPDX-License-Identifier: BSD-3-Clause */
/* Decodes an STE's actions, and the lists that they name, into calls of the frame editor. */
#include "sim/device/ste/ste.h"

enum action_id {
	NOP = 0x00,
	COPY = 0x05,
	SET = 0x06,
	ADD = 0x07,
	REMOVE_BY_SIZE = 0x08,
	REMOVE_HEADER_TO_HEADER = 0x09,
	INSERT_INLINE = 0x0a,
	INSERT_POINTER = 0x0b,
	FLOW_TAG = 0x0c,
	MODIFY_LIST = 0x0f,
};

/* Fields of the actions: their offset and width in bits. Offsets and sizes count 2-byte words. */
#define TAG_VALUE 0x8, 24
#define LIST_LENGTH 0x8, 8
#define LIST_INDEX 0x10, 16
#define START_ANCHOR 0xa, 6
#define END_ANCHOR 0x12, 6
#define REMOVE_OFFSET 0x12, 7
#define REMOVE_SIZE 0x1a, 6
#define INSERT_OFFSET 0x10, 7
#define INSERT_SIZE 0x17, 6
#define INSERT_ATTRIBUTES 0x1d, 3
#define REWRITE_WORD 0x8, 8
#define REWRITE_SHIFT 0x12, 6
#define REWRITE_LENGTH 0x1a, 6

#define SINGLE_BYTES 4
#define DOUBLE_BYTES 8
#define ATTRIBUTE_ENCAP 1
/* The card shifts within 64 bits, whose upper half is the named word. */
#define SHIFT_BASE 32

/* Format 2 has the words of reg_c further up. */
#define V1_FIRST_REG_C 0x8c
#define V2_FIRST_REG_C 0x90
#define REG_C_WORDS 6

static bool malformed(struct sim_walk *walk, const uint8_t *action)
{
	return sim_walk_violation(walk, SIM_RULE_STE_FORMAT, "has the unknown or wrong action",
				  sim_get32(action));
}

/* The frame, about to change. */
static struct sim_copy *edited(struct sim_walk *walk)
{
	if (!walk->copy)
		walk->copy = sim_verdict_copy(walk->verdict, walk->match.packet, &walk->match);
	walk->match.blocks = 0;
	return walk->copy;
}

/* Returns false if the anchor is unknown, or if the frame lacks it. */
static bool find_anchor(struct sim_walk *walk, unsigned int anchor, uint32_t *at)
{
	static const uint8_t anchors[] = {
		[SIM_ANCHOR_START] = 0x00,     [SIM_ANCHOR_VLAN] = 0x02,     [SIM_ANCHOR_L3] = 0x07,
		[SIM_ANCHOR_INNER_MAC] = 0x13, [SIM_ANCHOR_INNER_IP] = 0x19,
	};
	const uint8_t *found = memchr(anchors, (int)anchor, sizeof(anchors));

	if (!found)
		return sim_walk_violation(walk, SIM_RULE_STE_FORMAT, "has the unknown anchor",
					  anchor);
	*at = sim_anchor_offset(walk->match.packet, found - anchors);
	return *at != SIM_NO_HEADER;
}

static bool find_bits(struct sim_walk *walk, const uint8_t *half, unsigned int length,
		      struct sim_bits *bits)
{
	unsigned int word = mlxk_bits_get(half, REWRITE_WORD),
		     shift = mlxk_bits_get(half, REWRITE_SHIFT);

	if (walk->verdict->adapter->model.sw_steering == SIM_MODEL_STE_V2 &&
	    word >= V1_FIRST_REG_C) {
		if (word - V2_FIRST_REG_C >= REG_C_WORDS)
			return false;
		word -= V2_FIRST_REG_C - V1_FIRST_REG_C;
	}
	return shift >= SHIFT_BASE &&
	       sim_bits_of_word(walk->match.packet, word, shift - SHIFT_BASE, length, bits);
}

static bool rewrite(struct sim_walk *walk, const uint8_t *action, unsigned int type)
{
	struct sim_rewrite change = { .type = type, .data = sim_get32(action + SINGLE_BYTES) };
	unsigned int length = mlxk_bits_get(action, REWRITE_LENGTH);

	if (!find_bits(walk, action, length, &change.to) ||
	    (type == MLXK_ACTION_TYPE_COPY &&
	     !find_bits(walk, action + SINGLE_BYTES, length, &change.from)) ||
	    sim_rewrite_refusal(&change, walk->verdict->table_type))
		return malformed(walk, action);
	sim_edit_rewrite(edited(walk), &change);
	return true;
}

static bool encap(struct sim_walk *walk, const uint8_t *action)
{
	uint32_t id = sim_get32(action + SINGLE_BYTES);
	const struct sim_packet_reformat *reformat =
		sim_object_find(walk->verdict->adapter, SIM_TYPE_packet_reformat, 0, id);

	if (!reformat)
		return sim_walk_violation(walk, SIM_RULE_STE_TARGET,
					  "names the missing packet reformat", id);
	if (mlxk_bits_get(action, INSERT_ATTRIBUTES) != ATTRIBUTE_ENCAP ||
	    mlxk_bits_get(action, START_ANCHOR) || mlxk_bits_get(action, INSERT_OFFSET) ||
	    mlxk_bits_get(action, INSERT_SIZE) * 2 != reformat->size)
		return malformed(walk, action);
	return sim_edit_encap(edited(walk), reformat->data, reformat->size);
}

/* Runs an action that may also stand in a list. */
static bool edit(struct sim_walk *walk, const uint8_t *action)
{
	unsigned int anchor = mlxk_bits_get(action, START_ANCHOR);
	uint32_t at = 0, end = 0;

	switch (action[0]) {
	case NOP:
		return true;
	case COPY:
		return rewrite(walk, action, MLXK_ACTION_TYPE_COPY);
	case SET:
		return rewrite(walk, action, MLXK_ACTION_TYPE_SET);
	case ADD:
		return rewrite(walk, action, MLXK_ACTION_TYPE_ADD);
	case REMOVE_BY_SIZE:
		return find_anchor(walk, anchor, &at) &&
		       sim_edit_remove(edited(walk), at + 2 * mlxk_bits_get(action, REMOVE_OFFSET),
				       2 * mlxk_bits_get(action, REMOVE_SIZE));
	case REMOVE_HEADER_TO_HEADER:
		return find_anchor(walk, anchor, &at) &&
		       find_anchor(walk, mlxk_bits_get(action, END_ANCHOR), &end) &&
		       sim_edit_remove(edited(walk), at, end - at);
	case INSERT_INLINE:
		return find_anchor(walk, anchor, &at) &&
		       sim_edit_insert(edited(walk), at + 2 * mlxk_bits_get(action, INSERT_OFFSET),
				       action + SINGLE_BYTES, SINGLE_BYTES);
	case INSERT_POINTER:
		return encap(walk, action);
	default:
		return malformed(walk, action);
	}
}

/* In a list, every action takes 8 bytes. */
static bool run_list(struct sim_walk *walk, const uint8_t *action)
{
	uint64_t address = sim_icm_start(SIM_ICM_MODIFY_HEADER) +
			   mlxk_bits_get(action, LIST_INDEX) * SIM_STE_BYTES;
	size_t size = mlxk_bits_get(action, LIST_LENGTH) * DOUBLE_BYTES;
	const uint8_t *list =
		sim_icm_find(walk->verdict->adapter, SIM_ICM_MODIFY_HEADER, address, size);

	if (!list)
		return sim_walk_violation(walk, SIM_RULE_STE_TARGET, "names a list in free ICM, at",
					  address);
	for (size_t at = 0; at < size; at += DOUBLE_BYTES)
		if (!edit(walk, list + at))
			return false;
	return true;
}

static size_t action_size(unsigned int id)
{
	return id == COPY || id == SET || id == ADD || id == INSERT_INLINE || id == INSERT_POINTER ?
		       DOUBLE_BYTES :
		       SINGLE_BYTES;
}

bool sim_ste_act(struct sim_walk *walk, const uint8_t *actions, size_t size)
{
	for (size_t at = 0; at < size; at += action_size(actions[at])) {
		const uint8_t *action = actions + at;

		if (at + action_size(action[0]) > size)
			return malformed(walk, action);
		if (action[0] == FLOW_TAG)
			walk->tag = mlxk_bits_get(action, TAG_VALUE);
		else if (!(action[0] == MODIFY_LIST ? run_list : edit)(walk, action))
			return false;
	}
	return true;
}

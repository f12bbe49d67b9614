/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The frame editor, which root rules, firmware tables and STEs share. edit.c inserts and removes
 * headers, and rewrite.c changes fields. A rule edits its own copy of the frame.
 */
#ifndef SIM_DEVICE_EDIT_H
#define SIM_DEVICE_EDIT_H

#include "sim/device/packet.h"

struct sim_copy {
	struct sim_packet packet; /* Parsed anew after each edit. */
	struct sim_copy *next;
	const struct sim_model *model;
	uint8_t *data; /* packet.data, within `room`. */
	uint16_t entropy; /* A hash of the flow that the frame belonged to when it was copied. */
	uint8_t room[];
};

/* A hash of the flow that a frame belongs to. */
uint16_t sim_packet_entropy(const struct sim_packet *packet);

/* The caller frees it. */
struct sim_copy *sim_copy_new(const struct sim_packet *packet, const struct sim_model *model);

/* The offset of a header that the frame lacks. */
#define SIM_NO_HEADER UINT32_MAX

enum sim_anchor {
	SIM_ANCHOR_START,
	SIM_ANCHOR_VLAN,
	SIM_ANCHOR_L3,
	SIM_ANCHOR_INNER_MAC,
	SIM_ANCHOR_INNER_IP,
};

uint32_t sim_anchor_offset(const struct sim_packet *packet, enum sim_anchor anchor);

/* These return false if the frame is too short, or would be too long. It is then dropped. */
bool sim_edit_remove(struct sim_copy *copy, uint32_t at, uint32_t size);
bool sim_edit_insert(struct sim_copy *copy, uint32_t at, const void *bytes, uint32_t size);
/* Puts tunnel headers in front, and fills in what the card computes of them. */
bool sim_edit_encap(struct sim_copy *copy, const void *headers, uint32_t size);

/* Some bits of a field, counted from its lowest. */
struct sim_bits {
	uint16_t field; /* As in set_action_in. */
	uint8_t offset;
	uint8_t length;
};

struct sim_rewrite {
	unsigned int type; /* MLXK_ACTION_TYPE_* */
	struct sim_bits to;
	struct sim_bits from; /* For a copy. */
	uint32_t data;
};

/* NULL, or why a table of that type cannot do it. */
const char *sim_rewrite_refusal(const struct sim_rewrite *rewrite, unsigned int table_type);

/* Does nothing if the frame lacks a field's header. Checksums follow the change. */
void sim_edit_rewrite(struct sim_copy *copy, const struct sim_rewrite *rewrite);

/*
 * An STE names bits of a word of the parsed headers, which TCP and UDP share, as IPv4 and IPv6 do.
 * Finds the field that they are in this frame. Returns false if they are no field in any frame.
 */
bool sim_bits_of_word(const struct sim_packet *packet, unsigned int word, unsigned int shift,
		      unsigned int length, struct sim_bits *bits);

#endif

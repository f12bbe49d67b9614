/* SPDX-License-Identifier: BSD-3-Clause */
/* The edits of a random rule. They are made to a frame's description, which is then built anew. */
#ifndef MLXK_TEST_DRIVER_FLOW_RANDOM_EDITS_H
#define MLXK_TEST_DRIVER_FLOW_RANDOM_EDITS_H

#include "test/driver/flow/reference.h"

#define MAX_EDITS 6
#define REGISTERS 5 /* Four tags, and the metadata. */

/* A frame between two groups. */
struct edited {
	struct test_spec spec;
	uint32_t registers[REGISTERS];
};

struct edit {
	enum rte_flow_action_type type;
	union {
		uint8_t bytes[16];
		rte_be16_t be16;
		rte_be32_t be32;
		struct rte_flow_action_set_tag tag;
		struct rte_flow_action_set_meta meta;
		struct rte_flow_action_modify_field modify;
	} conf;
};

struct edits {
	unsigned int count;
	bool decaps;
	struct edit list[MAX_EDITS];
};

/* Chooses edits that suit every frame that the pattern matches. */
void edits_choose(struct edits *edits, const struct rte_flow_item *pattern, bool egress,
		  uint64_t *seed);
void edits_apply(const struct edits *edits, struct edited *frame);

/* Builds the frame with a payload whose length does not depend on its headers. */
void edits_build(const struct test_spec *spec, struct test_frame *frame);

#endif

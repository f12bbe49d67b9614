/* SPDX-License-Identifier: BSD-3-Clause */
/* A plain matcher, which walks a pattern along a frame. It shares nothing with the driver. */
#ifndef MLXK_TEST_DRIVER_FLOW_REFERENCE_H
#define MLXK_TEST_DRIVER_FLOW_REFERENCE_H

#include "test/driver/flow/rig.h"

#define MAX_LAYERS 12

struct layer {
	enum rte_flow_item_type type;
	size_t bytes;
	bool in_fragment;
	uint8_t header[sizeof(struct rte_ipv6_hdr)];
};

/* A frame's headers, as items would name them. The last has the type END. */
struct dissection {
	struct layer layers[MAX_LAYERS];
};

void reference_dissect(const struct test_frame *frame, struct dissection *dissection);

bool reference_is_tunnel(enum rte_flow_item_type type);

/* Each item of the pattern must have a spec and a mask, and the first be Ethernet. */
bool reference_matches(const struct rte_flow_item *pattern, const struct dissection *dissection);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* A ring of frames in a file of the run folder, with one producer and one consumer. */
#ifndef SIM_WIRE_RING_H
#define SIM_WIRE_RING_H

#include <stddef.h>

#include "sim/wire/wire.h"

#define SIM_RING_BYTES (UINT64_C(1) << 21)

enum sim_ring_side {
	SIM_RING_TO_PORT,
	SIM_RING_FROM_PORT,
	/* Behind an e-switch, those two end in the switch's process. These end in the function's.
	 */
	SIM_RING_TO_SWITCH,
	SIM_RING_FROM_SWITCH,
	SIM_RING_UNCLAIMED, /* To the launcher, as SIM_RING_FROM_PORT is. */
	SIM_RING_SIDES
};

struct sim_ring;

/* Maps one of a port's rings; whoever comes first makes it. */
int sim_ring_map(unsigned int port, enum sim_ring_side side, struct sim_ring **ring);
void sim_ring_unmap(struct sim_ring *ring);

/* Whether frames that take `bytes` in all will fit. */
bool sim_ring_has_room(const struct sim_ring *ring, size_t bytes);

/* Pads a short frame. False if the frame is too long or the ring is full. */
bool sim_ring_put(struct sim_ring *ring, const uint8_t *data, uint32_t length);

bool sim_ring_peek(struct sim_ring *ring, struct sim_frame *frame);
void sim_ring_consume(struct sim_ring *ring);

#endif

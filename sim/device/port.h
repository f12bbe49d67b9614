/* SPDX-License-Identifier: BSD-3-Clause */
/* The port: between the queues on one side, and the wire or a test's frames on the other. */
#ifndef SIM_DEVICE_PORT_H
#define SIM_DEVICE_PORT_H

#include "sim/device/caps.h"
#include "sim/device/card.h"

static inline bool sim_port_is_oversize(const struct sim_adapter *adapter, uint32_t length)
{
	return length > MIN(adapter->shared->netdev.mtu + SIM_MTU_OVERHEAD, SIM_LONGEST_FRAME);
}

/* Whether there is room for all that one WQE can send. */
bool sim_port_can_send(struct sim_adapter *adapter);
/* `metadata` is the WQE's, for reg_a. Rules see the SQ's number too. */
void sim_port_send(struct sim_adapter *adapter, const uint8_t *frame, uint32_t length,
		   uint32_t metadata, uint32_t sqn);

/* Takes in the injected frames, and a bounded number from the wire; returns how many. */
unsigned int sim_port_receive(struct sim_adapter *adapter);

/* The steps of those that an e-switch takes too. The first two concern only the port's own wire. */
struct sim_packet;
bool sim_port_has_room(struct sim_adapter *adapter);
void sim_port_transmit(struct sim_adapter *adapter, const struct sim_packet *packet);
/* Steers a frame that came by `port`. Returns false if it must be retried. */
bool sim_port_take_switched(struct sim_adapter *adapter, const struct sim_packet *packet,
			    unsigned int port, bool may_wait);
/* Completes what the frames since the last call have left open. */
void sim_port_end_turn(struct sim_adapter *adapter);
bool sim_port_is_settled(const struct sim_adapter *adapter);
uint32_t sim_port_capture_allowance(struct sim_adapter *adapter);

/* damage.c. The first counts the frame for --fault. A damaged copy is valid until the next call. */
struct sim_frame;
struct sim_damage sim_damage_choose(struct sim_adapter *adapter);
void sim_damage_apply(const struct sim_damage *damage, struct sim_frame *frame);

/* Appends a copy, padded to the least length of a frame. Returns 0 or -ENOMEM. */
int sim_frames_push(struct sim_frame_queue *queue, const void *frame, uint32_t length);
/* The oldest frame, or NULL. It stays valid until the next push. */
const uint8_t *sim_frames_peek(const struct sim_frame_queue *queue, uint32_t *length);
void sim_frames_pop(struct sim_frame_queue *queue);

#endif

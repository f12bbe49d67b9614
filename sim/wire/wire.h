/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A port's wire, as the device's engine sees it. Every wire is two rings of frames in shared
 * memory, and the launcher moves frames between those and files, TAP devices and sockets. So these
 * calls are cheap enough to poll. One thread at a time may use a wire, in the process that has
 * claimed its port.
 *
 * Frames carry no FCS. A wire pads short ones to 60 bytes; MTU, link state and counters are the
 * device's business.
 *
 * A VF or subfunction of an e-switch is cabled to that switch instead (device/vport.c).
 */
#ifndef SIM_WIRE_WIRE_H
#define SIM_WIRE_WIRE_H

#include <stdbool.h>
#include <stdint.h>

#define SIM_FRAME_MIN 60
#define SIM_FRAME_MAX 65535
#define SIM_WQE_OUTPUT_MAX ((size_t)512 * 1024)

struct sim_wire;

struct sim_frame {
	const uint8_t *data;
	uint32_t length;
};

/* Claims the port (sim_port_claim) and attaches to its wire: 0, -EBUSY or another -errno. */
int sim_wire_open(unsigned int port, struct sim_wire **wire);

/* Detaches and releases the port. What was sent still arrives. */
void sim_wire_close(struct sim_wire *wire);

/*
 * Whether the wire has room for all that one WQE can send (512 KiB). While it has not, leave the
 * send queues alone and go on receiving: the other end will catch up.
 */
bool sim_wire_can_send(struct sim_wire *wire);

/* Copies a frame to the wire. False if it was lost: too long, or sent with no room. */
bool sim_wire_send(struct sim_wire *wire, const uint8_t *data, uint32_t length);

/* For such a function: hands a frame that no rule has claimed to its own wire. */
void sim_wire_pass_on(struct sim_wire *wire, const uint8_t *data, uint32_t length);

/* Returns the next received frame without consuming it. It stays valid until it is consumed. */
bool sim_wire_peek(struct sim_wire *wire, struct sim_frame *frame);
void sim_wire_consume(struct sim_wire *wire);

/*
 * True for a capture, also behind an e-switch: a frame that the port cannot take yet (link down,
 * not started, no free descriptor) is to be left unconsumed. On other wires it is to be dropped.
 */
bool sim_wire_waits(const struct sim_wire *wire);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Moves frames between an e-switch and its VFs and subfunctions. A function's wire stands for its
 * kernel interface. A program that serves the function has two rings more, to and from the switch,
 * and passes what its rules leave on to that wire itself.
 */
#include "sim/device/eswitch.h"
#include "sim/device/port.h"

#define TURN_FRAMES 256

/* Maps a ring in each direction, or neither. */
static int map_rings(struct sim_vport *vport, enum sim_ring_side in, enum sim_ring_side out)
{
	int err = sim_ring_map(vport->function->index, in, &vport->rings[in]);

	if (!err)
		err = sim_ring_map(vport->function->index, out, &vport->rings[out]);
	if (err) {
		sim_ring_unmap(vport->rings[in]);
		vport->rings[in] = NULL;
	}
	return err;
}

/* The program has made its rings before it claims the port, so they take no more disk. */
static bool has_program_rings(struct sim_vport *vport)
{
	return vport->rings[SIM_RING_TO_SWITCH] ||
	       (vport->function->shared->had_queue &&
		!map_rings(vport, SIM_RING_TO_SWITCH, SIM_RING_FROM_SWITCH));
}

static bool has_capture(const struct sim_vport *vport)
{
	return vport->function->shared->wire == SIM_WIRE_PCAP;
}

static void leave_ring_to_kernel(const struct sim_vport *vport, struct sim_ring *ring)
{
	struct sim_frame frame;

	for (size_t bytes = 0; ring && bytes < SIM_RING_BYTES && sim_ring_peek(ring, &frame);
	     bytes += frame.length) {
		sim_port_count_unserved(vport->function->index, frame.data, frame.length);
		sim_ring_consume(ring);
	}
}

/* Frames that wait while the switch changes hands meet no rule of either owner. */
static void leave_to_kernel(struct sim_vport *vport)
{
	if (has_program_rings(vport))
		leave_ring_to_kernel(vport, vport->rings[SIM_RING_TO_SWITCH]);
	if (!has_capture(vport))
		leave_ring_to_kernel(vport, vport->rings[SIM_RING_TO_PORT]);
}

int sim_vports_open(struct sim_eswitch *eswitch)
{
	for (unsigned int i = 0; i < eswitch->vport_count; i++) {
		struct sim_vport *vport = &eswitch->vports[i];
		int err = 0;

		if (vport->function->shared->wire != SIM_WIRE_NONE &&
		    !vport->rings[SIM_RING_TO_PORT])
			err = map_rings(vport, SIM_RING_TO_PORT, SIM_RING_FROM_PORT);
		if (err)
			return err;
		leave_to_kernel(vport);
	}
	return 0;
}

void sim_vports_close(struct sim_eswitch *eswitch)
{
	for (unsigned int i = 0; i < eswitch->vport_count; i++) {
		struct sim_vport *vport = &eswitch->vports[i];

		leave_to_kernel(vport);
		for (int side = 0; side < SIM_RING_SIDES; side++) {
			sim_ring_unmap(vport->rings[side]);
			vport->rings[side] = NULL;
		}
	}
}

bool sim_vports_have_room(const struct sim_eswitch *eswitch, size_t bytes)
{
	for (unsigned int i = 0; i < eswitch->vport_count; i++) {
		const struct sim_vport *vport = &eswitch->vports[i];
		const struct sim_ring *ring =
			vport->rings[vport->function->shared->owner ? SIM_RING_FROM_SWITCH :
								      SIM_RING_FROM_PORT];

		if (ring && !sim_ring_has_room(ring, bytes))
			return false;
	}
	return true;
}

static bool give_to_kernel(struct sim_vport *vport, const struct sim_packet *packet)
{
	struct sim_adapter *function = vport->function;
	struct sim_ring *ring = vport->rings[SIM_RING_FROM_PORT];

	function->counters.rx_unclaimed++;
	function->shared->counters.rx_unsteered++;
	if (function->route == MLXK_SIM_COLLECT)
		return !sim_frames_push(&function->collected, packet->data, packet->length);
	return function->route == MLXK_SIM_DISCARD || !ring ||
	       sim_ring_put(ring, packet->data, packet->length);
}

static bool give_to_program(struct sim_vport *vport, const struct sim_packet *packet)
{
	return has_program_rings(vport) &&
	       sim_ring_put(vport->rings[SIM_RING_FROM_SWITCH], packet->data, packet->length);
}

void sim_vport_deliver(struct sim_vport *vport, const struct sim_packet *packet)
{
	struct sim_adapter *function = vport->function;
	struct sim_port_counters *counters = &function->shared->counters;

	if (!sim_port_link_is_up(function->index)) {
		function->counters.rx_lost++;
		return;
	}
	if (sim_port_is_oversize(function, packet->length)) {
		function->counters.rx_discarded++;
		return;
	}
	sim_traffic_count(counters->vport_rx, packet->data, MAX(packet->length, SIM_FRAME_MIN));
	if (!(function->shared->owner ? give_to_program : give_to_kernel)(vport, packet))
		function->counters.rx_no_buffer++;
}

/* Returns false if the frame must be retried. */
static bool take(struct sim_eswitch *eswitch, struct sim_vport *vport,
		 const struct sim_frame *frame, bool may_wait)
{
	struct sim_packet packet = { .data = frame->data, .length = frame->length };
	struct sim_adapter *function = vport->function;

	if (!sim_port_link_is_up(function->index) || !sim_adapter_is_alive(eswitch->manager)) {
		function->counters.tx_discarded += !may_wait;
		return !may_wait;
	}
	if (sim_port_is_oversize(function, frame->length)) {
		function->counters.tx_discarded++;
		return true;
	}
	sim_parse(&packet, &eswitch->manager->model, 0);
	if (!sim_eswitch_forward(eswitch, vport, function->index, &packet, may_wait))
		return false;
	sim_traffic_count(function->shared->counters.vport_tx, frame->data, frame->length);
	return true;
}

static unsigned int take_ring(struct sim_eswitch *eswitch, struct sim_vport *vport,
			      struct sim_ring *ring)
{
	struct sim_frame frame;
	unsigned int taken = 0;

	for (; taken < TURN_FRAMES && sim_ring_peek(ring, &frame) && sim_eswitch_can_send(eswitch);
	     taken++) {
		take(eswitch, vport, &frame, false);
		sim_ring_consume(ring);
	}
	return taken;
}

static unsigned int take_capture(struct sim_eswitch *eswitch, struct sim_vport *vport)
{
	struct sim_ring *ring = vport->rings[SIM_RING_TO_PORT];
	unsigned int taken = 0, turn;
	struct sim_frame frame;

	if (!sim_ring_peek(ring, &frame))
		return 0;
	turn = sim_port_capture_allowance(eswitch->manager);
	for (; taken < turn && sim_ring_peek(ring, &frame) && sim_eswitch_takes_captures(eswitch) &&
	       take(eswitch, vport, &frame, true);
	     taken++)
		sim_ring_consume(ring);
	/* The next capture's allowance must see these completions. */
	sim_port_end_turn(eswitch->manager);
	return taken;
}

/* Where this process serves the function too, what is injected arrives there instead. */
static unsigned int take_injected(struct sim_eswitch *eswitch, struct sim_vport *vport)
{
	struct sim_frame_queue *injected = &vport->function->injected;
	struct sim_frame frame;
	unsigned int taken = 0;

	for (; !vport->function->wire && (frame.data = sim_frames_peek(injected, &frame.length));
	     taken++) {
		take(eswitch, vport, &frame, false);
		sim_frames_pop(injected);
	}
	return taken;
}

unsigned int sim_vports_take(struct sim_eswitch *eswitch)
{
	unsigned int taken = 0;

	for (unsigned int i = 0; i < eswitch->vport_count; i++) {
		struct sim_vport *vport = &eswitch->vports[i];

		taken += take_injected(eswitch, vport);
		if (has_program_rings(vport))
			taken += take_ring(eswitch, vport, vport->rings[SIM_RING_TO_SWITCH]);
		if (has_capture(vport))
			taken += take_capture(eswitch, vport);
		else if (vport->rings[SIM_RING_TO_PORT])
			taken += take_ring(eswitch, vport, vport->rings[SIM_RING_TO_PORT]);
	}
	return taken;
}

/* SPDX-License-Identifier: BSD-3-Clause */
/* Moves frames between a port's rings and any kind of far end. */
#include "sim/wire/far_end.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define BATCH 1024
#define DRAIN_PATIENCE_MS 2000

int sim_far_end_open(struct sim_far_end *end, unsigned int port)
{
	int err;

	end->wake_fd = -1;
	if (!end->ops)
		return 0;
	end->port = &sim_run()->ports[port];
	err = sim_ring_map(port, SIM_RING_TO_PORT, &end->to_port);
	if (!err)
		err = sim_ring_map(port, SIM_RING_FROM_PORT, &end->from_port);
	if (!err && end->port->function != SIM_PHYSICAL)
		err = sim_ring_map(port, SIM_RING_UNCLAIMED, &end->unclaimed);
	if (err) {
		sim_say("cannot make a wire in %s: %s; point TMPDIR at a folder with room",
			sim_run()->folder, strerror(-err));
		return err;
	}
	return end->ops->open(end);
}

/* Frames for a port that no process serves are dropped, except those of a pcap input. */
static bool drops_arrivals(const struct sim_far_end *end)
{
	const struct sim_run_port *port = end->port;

	return port->wire != SIM_WIRE_PCAP &&
	       !(port->function == SIM_PHYSICAL ? port : &sim_run()->ports[port->peer])->owner;
}

bool sim_far_end_can_read(const struct sim_far_end *end)
{
	return drops_arrivals(end) || sim_ring_has_room(end->to_port, SIM_FRAME_MAX);
}

static bool pump_to_port(struct sim_far_end *end)
{
	struct sim_frame frame;
	unsigned int count = 0;

	while (count < BATCH && sim_far_end_can_read(end) && end->ops->read(end, &frame)) {
		if (!drops_arrivals(end))
			sim_ring_put(end->to_port, frame.data, frame.length);
		else if (frame.length >= SIM_MAC_SIZE)
			sim_port_count_unserved(end->port - sim_run()->ports, frame.data,
						MAX(frame.length, SIM_FRAME_MIN));
		count++;
	}
	return count > 0;
}

static bool pump_from(struct sim_far_end *end, struct sim_ring *ring)
{
	struct sim_frame frame;
	unsigned int count = 0;

	while (count < BATCH && sim_ring_peek(ring, &frame) && end->ops->write(end, &frame)) {
		sim_ring_consume(ring);
		count++;
	}
	if (count && end->ops->flush)
		end->ops->flush(end);
	return count > 0;
}

bool sim_far_end_pump(struct sim_far_end *end)
{
	bool moved;

	if (!end->ops)
		return false;
	moved = pump_to_port(end);
	if (end->unclaimed)
		moved |= pump_from(end, end->unclaimed);
	return pump_from(end, end->from_port) || moved;
}

static void drain(struct sim_far_end *end, struct sim_ring *ring)
{
	unsigned int waited_ms = 0;
	struct sim_frame frame;

	while (ring && sim_ring_peek(ring, &frame) && waited_ms < DRAIN_PATIENCE_MS) {
		if (pump_from(end, ring))
			continue;
		/* The other side of a socket may be waiting for us to read, too. */
		end->ops->read(end, &frame);
		usleep(1000);
		waited_ms++;
	}
}

void sim_far_end_close(struct sim_far_end *end, bool ran)
{
	if (end->from_port) {
		drain(end, end->unclaimed);
		drain(end, end->from_port);
		end->ops->close(end, ran);
	}
	sim_ring_unmap(end->to_port);
	sim_ring_unmap(end->from_port);
	sim_ring_unmap(end->unclaimed);
}

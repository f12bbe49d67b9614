/* SPDX-License-Identifier: BSD-3-Clause */
/* The port's end of a wire: which ring it reads, and which it writes. */
#include "sim/wire/wire.h"

#include <errno.h>
#include <stdlib.h>

#include "sim/run/run.h"
#include "sim/wire/ring.h"

struct sim_wire {
	unsigned int port;
	const struct sim_run_port *config;
	struct sim_run_port *peer; /* Only on a cable, or behind an e-switch. */
	bool waits;
	struct sim_ring *unclaimed;
	struct sim_ring *in;
	struct sim_ring *out;
};

static int join_switch(struct sim_wire *wire)
{
	struct sim_run *run = sim_run();
	int err = sim_ring_map(wire->port, SIM_RING_FROM_SWITCH, &wire->in);

	wire->peer = &run->ports[wire->config->peer];
	for (unsigned int i = 0; i < run->port_count; i++)
		wire->waits |= sim_port_manager(i) == wire->config->peer &&
			       run->ports[i].wire == SIM_WIRE_PCAP;
	if (!err && wire->config->wire != SIM_WIRE_NONE)
		err = sim_ring_map(wire->port, SIM_RING_UNCLAIMED, &wire->unclaimed);
	return err ? err : sim_ring_map(wire->port, SIM_RING_TO_SWITCH, &wire->out);
}

static void unmap_rings(struct sim_wire *wire)
{
	sim_ring_unmap(wire->in);
	sim_ring_unmap(wire->out);
	sim_ring_unmap(wire->unclaimed);
}

static int map_rings(struct sim_wire *wire)
{
	int err = sim_ring_map(wire->port, SIM_RING_TO_PORT, &wire->in);

	if (err)
		return err;
	if (wire->config->wire == SIM_WIRE_LOOPBACK)
		return sim_ring_map(wire->port, SIM_RING_TO_PORT, &wire->out);
	if (wire->peer)
		return sim_ring_map(wire->config->peer, SIM_RING_TO_PORT, &wire->out);
	return sim_ring_map(wire->port, SIM_RING_FROM_PORT, &wire->out);
}

int sim_wire_open(unsigned int port, struct sim_wire **wire)
{
	struct sim_run_port *ports = sim_run()->ports;
	struct sim_wire *made = calloc(1, sizeof(*made));
	struct sim_frame stale;
	int err;

	if (!made)
		return -ENOMEM;
	made->port = port;
	made->config = &ports[port];
	if (ports[port].wire == SIM_WIRE_CABLE)
		made->peer = &ports[ports[port].peer];
	made->waits = ports[port].wire == SIM_WIRE_PCAP;
	err = ports[port].function == SIM_PHYSICAL ? map_rings(made) : join_switch(made);
	if (!err)
		err = sim_port_claim(port);
	if (err) {
		unmap_rings(made);
		free(made);
		return err;
	}
	while (!sim_wire_waits(made) && sim_ring_peek(made->in, &stale))
		sim_ring_consume(made->in);
	*wire = made;
	return 0;
}

void sim_wire_close(struct sim_wire *wire)
{
	sim_port_release(wire->port);
	unmap_rings(wire);
	free(wire);
}

bool sim_wire_can_send(struct sim_wire *wire)
{
	pid_t owner = wire->peer ? wire->peer->owner : -1;

	if (!owner || sim_ring_has_room(wire->out, SIM_WQE_OUTPUT_MAX))
		return true;
	/*
	 * A peer that died without closing its port will never drain the ring, so clear its claim.
	 */
	return wire->peer && !sim_port_is_claimed(wire->config->peer) &&
	       atomic_compare_exchange_strong(&wire->peer->owner, &owner, 0);
}

bool sim_wire_send(struct sim_wire *wire, const uint8_t *data, uint32_t length)
{
	if (!wire->peer || wire->peer->owner)
		return sim_ring_put(wire->out, data, length);
	/* No process serves the peer, so the frame is sent and lost. */
	sim_port_count_unserved(wire->config->function == SIM_PHYSICAL ? wire->config->peer :
									 wire->port,
				data, length < SIM_FRAME_MIN ? SIM_FRAME_MIN : length);
	return true;
}

void sim_wire_pass_on(struct sim_wire *wire, const uint8_t *data, uint32_t length)
{
	if (wire->unclaimed && !sim_ring_put(wire->unclaimed, data, length))
		sim_run()->ports[wire->port].counters.rx_discards++;
}

bool sim_wire_peek(struct sim_wire *wire, struct sim_frame *frame)
{
	return !(wire->waits && wire->config->capture_held) && sim_ring_peek(wire->in, frame);
}

void sim_wire_consume(struct sim_wire *wire)
{
	sim_ring_consume(wire->in);
}

bool sim_wire_waits(const struct sim_wire *wire)
{
	return wire->waits;
}

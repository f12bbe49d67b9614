/* SPDX-License-Identifier: BSD-3-Clause */
/* The port's end of a wire: which ring it reads, and which it writes. */
#include "sim/wire/wire.h"

#include <errno.h>
#include <stdlib.h>

#include "sim/run/run.h"
#include "sim/wire/ring.h"

#define WQE_OUTPUT_MAX ((size_t)512 * 1024)

struct sim_wire {
	unsigned int port;
	const struct sim_run_port *config;
	struct sim_run_port *peer; /* Only on a cable. */
	struct sim_ring *in;
	struct sim_ring *out;
};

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
	err = map_rings(made);
	if (!err)
		err = sim_port_claim(port);
	if (err) {
		sim_ring_unmap(made->in);
		sim_ring_unmap(made->out);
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
	sim_ring_unmap(wire->in);
	sim_ring_unmap(wire->out);
	free(wire);
}

bool sim_wire_can_send(struct sim_wire *wire)
{
	pid_t owner = wire->peer ? wire->peer->owner : -1;

	if (!owner || sim_ring_has_room(wire->out, WQE_OUTPUT_MAX))
		return true;
	/*
	 * A peer that died without closing its port will never drain the ring, so clear its claim.
	 */
	return wire->peer && !sim_port_is_claimed(wire->config->peer) &&
	       atomic_compare_exchange_strong(&wire->peer->owner, &owner, 0);
}

bool sim_wire_send(struct sim_wire *wire, const uint8_t *data, uint32_t length)
{
	if (wire->peer && !wire->peer->owner)
		return true; /* No process serves the peer, so the frame is sent and lost. */
	return sim_ring_put(wire->out, data, length);
}

bool sim_wire_peek(struct sim_wire *wire, struct sim_frame *frame)
{
	return !wire->config->capture_held && sim_ring_peek(wire->in, frame);
}

void sim_wire_consume(struct sim_wire *wire)
{
	sim_ring_consume(wire->in);
}

bool sim_wire_waits(const struct sim_wire *wire)
{
	return wire->config->wire == SIM_WIRE_PCAP;
}

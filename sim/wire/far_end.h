/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The far end of a wire that leaves the run: capture files, a TAP device or another mlxk-sim. It
 * lives in the launcher, so what a port has sent arrives even if COMMAND crashes.
 */
#ifndef SIM_WIRE_FAR_END_H
#define SIM_WIRE_FAR_END_H

#include "sim/run/run.h"
#include "sim/wire/ring.h"

struct sim_far_end_ops;

struct sim_far_end {
	const struct sim_far_end_ops *ops;
	const char *argument; /* What follows the colon in --wire. */
	struct sim_run_port *port;
	struct sim_ring *to_port;
	struct sim_ring *from_port;
	struct sim_ring *unclaimed; /* Only for a function behind an e-switch. */
	int wake_fd; /* Readable when frames have come, or -1. */
	bool failed; /* Frames were lost to an error, which has been reported. */
	void *state;
};

/* Each operation prints the reason for its own failure. */
struct sim_far_end_ops {
	/* Checks the argument and takes what the wire needs, changing nothing that exists. */
	int (*open)(struct sim_far_end *end);
	/* Shows the next frame for the port, if one is there, and moves past it. */
	bool (*read)(struct sim_far_end *end, struct sim_frame *frame);
	/* Takes a frame from the port; false asks for it again later. */
	bool (*write)(struct sim_far_end *end, const struct sim_frame *frame);
	/* Optional: called after each batch of writes. */
	void (*flush)(struct sim_far_end *end);
	/* Also follows a failed open. `ran` is false if COMMAND failed or never started. */
	void (*close)(struct sim_far_end *end, bool ran);
};

extern const struct sim_far_end_ops sim_pcap_ops;
extern const struct sim_far_end_ops sim_socket_ops;
extern const struct sim_far_end_ops sim_tap_ops;

/* Whether an open pcap wire reads or writes that file. */
bool sim_pcap_uses(const char *path);

/* `ops` and `argument` are the caller's to set; an end with no `ops` does nothing. */
int sim_far_end_open(struct sim_far_end *end, unsigned int port);

/* Whether a frame that arrived now could be dealt with. */
bool sim_far_end_can_read(const struct sim_far_end *end);

/* Moves a batch of frames each way, and says whether there were any. */
bool sim_far_end_pump(struct sim_far_end *end);

/* Delivers what the port has sent, and closes. */
void sim_far_end_close(struct sim_far_end *end, bool ran);

#endif

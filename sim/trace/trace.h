/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Turns what crosses the adapter's interface (commands, WQEs, CQEs) into one line of text each,
 * for --trace and for violation reports. It keeps no state, so any thread or process may call it.
 */
#ifndef SIM_TRACE_H
#define SIM_TRACE_H

#include <stddef.h>
#include <stdint.h>

enum sim_trace_kind {
	SIM_TRACE_COMMAND,
	SIM_TRACE_SEND_WQE,
	SIM_TRACE_RECV_WQE,
	/* The 64 bytes that end with op_own: the upper half of a 128-byte entry. */
	SIM_TRACE_CQE,
	/* The used part of an array of 8-byte mini-CQEs. */
	SIM_TRACE_MINI_CQES,
	/* A ConnectX-3's send WQE, and the 32 bytes that end its CQE. */
	SIM_TRACE_MLX4_WQE,
	SIM_TRACE_MLX4_CQE,
	/* A queue pair's send WQE, which has no Ethernet segment. */
	SIM_TRACE_QP_WQE,
};

/* The bytes are as the hardware sees them, and contiguous: copy a WQE that wraps round its ring. */
struct sim_trace_entry {
	enum sim_trace_kind kind;
	unsigned int port; /* Which function of the adapter, from 0. */
	uint32_t queue; /* The number of the SQ, RQ or CQ; unused for a command. */
	uint32_t index; /* The entry's free-running position in that queue. */
	const void *data; /* The entry, or a command's input. */
	size_t size;
	const void *output; /* A command's output; NULL while there is none yet. */
	size_t output_size;
};

/* Opens the file for appending, which several processes may do. Returns a descriptor or -errno. */
int sim_trace_open(const char *path);

/* Appends the entry's line in one write. Does nothing if fd is negative. Returns 0 or -errno. */
int sim_trace_record(int fd, const struct sim_trace_entry *entry);

/* Writes the entry's line, without a newline, cut to size with "..." if need be. Returns text. */
const char *sim_trace_describe(const struct sim_trace_entry *entry, char *text, size_t size);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs the forwarding mode on the lcores. Only the main thread calls these. */
#ifndef MLXK_TESTPMD_FORWARD_H
#define MLXK_TESTPMD_FORWARD_H

#include <stdbool.h>
#include <stdint.h>

#define FORWARD_FOREVER UINT64_MAX

enum forward_event {
	FORWARD_TIMEOUT,
	FORWARD_INPUT,
	FORWARD_QUIT,
};

/* First sends `first_bursts` generated bursts on every stream. */
int forward_start(unsigned int first_bursts);

/* Prints the totals. Fails if --exit-after was not met without loss. */
int forward_stop(void);

bool forward_is_running(void);
int forward_print_streams(void);
void forward_print_totals(void);

/*
 * Every wait of the main thread goes through here, because with one lcore that thread is also the
 * one that forwards. `input` is a descriptor to watch, or -1.
 */
enum forward_event forward_wait(int input, uint64_t timeout_ms);

/* Ends the present wait and all later ones. Safe in a signal handler. */
void forward_request_quit(void);
bool forward_quit_requested(void);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Numbered frames from one port to another, on adapters that run by themselves. The receiver is
 * MLXK_TEST_CARD. The sender is MLXK_TEST_PEER, at the other end of a cable, or else the same port,
 * which may or may not have a loopback plug. Other people's frames are passed over.
 */
#ifndef MLXK_TEST_DRIVER_CARD_LINK_H
#define MLXK_TEST_DRIVER_CARD_LINK_H

#include "test/support/port.h"

#define LINK_FRAMES 4096
#define LINK_UDP_PORT 9 /* Discard. Odd frames go to the next one. */

struct link {
	struct test_port receiver;
	struct test_port *sender;
	/* A test may set these after link_open(). */
	uint16_t tx_burst;
	uint16_t rx_burst;
	bool tagged; /* With link_tag_of() each number. */
	bool broadcast;
	bool offload_checksums;
	void (*check)(const struct rte_mbuf *packet, uint16_t number);
};

extern struct link the_link;

/* Probes afresh, configures and starts. The receiver gets `setup`, and is not promiscuous. */
void link_open(struct test_setup setup);

/* As a cmocka fixture. Asserts that every mbuf is back. */
int link_close(void **state);
#define LINK_TEST(name) cmocka_unit_test_teardown(name, link_close)

/* Skips the test unless there is a peer, or frames are seen to come back. Call it first. */
void link_needs_return(void);
bool link_has_peer(void);

/* A packet between our two addresses, from the sender's pool. Any `spec.ip` is replaced. */
struct rte_mbuf *link_packet(struct test_spec spec);

/* Fails the test once it has been called for too long since `start`, a time(). */
void link_pause(time_t start);

/* Sends that many frames of mixed sizes, and does not look for them. */
void link_send(unsigned int count);

/* Checks and frees what the port holds now, and gives the number of our frames in it. */
unsigned int link_poll(const struct test_port *port);

/* Sends frames, `window` at a time, and asserts that each arrives once and intact. */
void link_carry(unsigned int count, unsigned int window);

/* After frames that may have been lost: waits until none of them is on its way any more. */
void link_settle(void);

static inline uint16_t link_tag_of(uint16_t number)
{
	return 100 + number % 2;
}

#endif

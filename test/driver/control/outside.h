/* SPDX-License-Identifier: BSD-3-Clause */
/* Acts on a port from outside the driver, as an administrator would, and hears its events. */
#ifndef MLXK_TEST_DRIVER_CONTROL_OUTSIDE_H
#define MLXK_TEST_DRIVER_CONTROL_OUTSIDE_H

#include "test/support/port.h"

/* Only a hang should run out of time, however loaded the machine is. */
#define WAIT_UNTIL(condition)                               \
	for (unsigned int tries = 0; !(condition); tries++) \
	test_pause(tries, #condition)
void test_pause(unsigned int tries, const char *what);

/* Runs a shell command in which $IF is the device's interface. True if it succeeds. */
bool test_shell(unsigned int device, const char *command);

/* Opens files until only `spare` more can be, as a server's clients would; and closes them. */
void test_use_up_descriptors(unsigned int spare);
void test_free_descriptors(void);

/* Counts the port's events of one type in `*count`, until the opposite call. */
void test_count_events(const struct test_port *port, enum rte_eth_event_type type,
		       unsigned int *count);
void test_stop_counting(const struct test_port *port, enum rte_eth_event_type type);

static inline unsigned int test_load(const unsigned int *count)
{
	return __atomic_load_n(count, __ATOMIC_ACQUIRE);
}

/* Returns once EAL's interrupt thread has done all that was waiting for it. */
void test_settle(void);

/* Configures a probed port with link and removal interrupts. */
void test_configure_with_events(struct test_port *port);

/* Takes a frame of that length in and sends it out again, and asserts that it is whole. */
void test_forward(const struct test_port *port, const struct rte_ether_addr *to, uint32_t length);

#endif

/* SPDX-License-Identifier: BSD-3-Clause */
/* A secondary process that runs this program's functions when the primary, the test, says so. */
#ifndef MLXK_TEST_DRIVER_CONTROL_PEER_H
#define MLXK_TEST_DRIVER_CONTROL_PEER_H

#include <stdbool.h>

void test_peer_start(void);

/* The test fails if the function fails an assertion there, or if the process dies. */
void test_peer_run(void (*function)(void));

/* Lets it clean up and exit, and asserts that it did so well. */
void test_peer_finish(void);

/* Returns once it is suspended, as by Ctrl-Z. */
void test_peer_suspend(void);
bool test_peer_is_suspended(void);
void test_peer_resume(void);

/* Ends it with no warning. It does nothing if there is none. */
void test_peer_kill(void);

#endif
